"""Each attempt's result on each test inside an item, such as a program's on its test cases.

An attempt is one row of the responses, known by its `KEY`: subject, item and trial. The table of
tests is keyed by those ids, so a selection of responses need not touch it. It is made only when it
is first asked for, so that a command that does not use tests pays nothing for them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from irt.arrays import Bools, Ints
from irt.data.cells import starts_cell
from irt.data.columns.known import KEY
from irt.data.columns.secrets import without_credentials
from irt.data.storage.responses import sort_key
from irt.io.ids import TEXT, as_categories, codes_of, recoded

TEST_COLUMNS = [*KEY, "test", "passed"]
# The optional columns, all of text.
DETAILS = [
    "reason",  # Why the test failed.
    "output",  # What the attempt gave.
    "resemblance",  # How a wrong output resembles the expected one: one of the two values below.
    "text",  # The test's input, or its wording.
    "expected",  # The output that passes.
]
# An optional column of true and false: whether doing nothing passes the test.
PASSES_BY_DEFAULT = "passes_by_default"
OUTCOME_COLUMNS = [*TEST_COLUMNS, PASSES_BY_DEFAULT]  # These hold no text of a task.
REORDERED = "reordered"  # It has the same words in another order.
SAME_SHAPE = "same shape"  # It has other words, but as many on each line.
REJECTED = "the checker rejects it"  # The reason, where a checking program judges the output.
CRASH_OR_TIME_OUT = "runtime error or time-out"  # The reason, where the grader does not say which.
ROW = "row"  # The column that `Tests.on` adds: the attempt's position in the responses.

_ID_COLUMNS = ["subject", "item", "test"]
_ABSENT = -1  # In place of a row, for an attempt that the responses lack.


@dataclass(frozen=True, eq=False)
class Tests:
    """A table of tests that is made when it is first needed.

    `make` returns the `TEST_COLUMNS` and any of the optional ones, with the rows of each attempt
    together and in the order of its tests.
    """

    make: Callable[[], pd.DataFrame]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Return the tests in a table that has not been tidied yet."""
        return cls(partial(tidy_tests, table))

    @cached_property
    def table(self) -> pd.DataFrame:
        """All of the tests, including those of attempts that a matrix has since lost."""
        return self.make()

    def on(self, responses: pd.DataFrame) -> pd.DataFrame:
        """Return the tests of the attempts in `responses`, in the same order, with a `ROW`.

        `responses` must be ordered by `KEY`. The subject and item columns get its categories.
        """
        table = self.table
        if self is NONE:
            return table.assign(**{ROW: 0})
        rows = _rows_of_attempts(table, responses)
        n_absent = np.count_nonzero(rows == _ABSENT)
        if n_absent or (rows[1:] < rows[:-1]).any():
            order = np.argsort(rows, kind="stable")[n_absent:]  # The absent ones sort first.
            return _with_keys_of(table.take(order).reset_index(drop=True), responses, rows[order])
        if _has_same_categories(table, responses):
            return table.assign(**{ROW: rows})
        return _with_keys_of(table, responses, rows)

    def moved(self, old: pd.DataFrame, new: pd.DataFrame) -> "Tests":
        """Return the tests under new ids. `old` and `new` hold the same attempts, row for row."""
        if self is NONE:
            return self
        return Tests(partial(_moved_table, self, old[KEY], new[KEY]))


def tidy_tests(table: pd.DataFrame) -> pd.DataFrame:
    """Give a table of tests its types, mask credentials in reasons, and drop empty details.

    `PASSES_BY_DEFAULT` stays only if it is true of some test. A gap in it is false.
    """
    details = [name for name in DETAILS if name in table]
    typed = table.assign(**{name: as_categories(table[name]) for name in _ID_COLUMNS + details})
    typed = typed.astype({"trial": np.int16, "passed": bool}).reset_index(drop=True)
    if "reason" in typed:
        typed = without_credentials(typed, ["reason"])
    used_details = [name for name in details if len(typed[name].cat.categories)]
    if PASSES_BY_DEFAULT in typed:
        typed[PASSES_BY_DEFAULT] = typed[PASSES_BY_DEFAULT].isin([True])
        if typed[PASSES_BY_DEFAULT].any():
            return typed[OUTCOME_COLUMNS + used_details]
    return typed[TEST_COLUMNS + used_details]


NONE = Tests.of(pd.DataFrame(columns=TEST_COLUMNS))  # What a matrix without tests has.


def stacked_tests(parts: Sequence[tuple[Tests, pd.DataFrame]]) -> Tests:
    """Join the tests of several matrices, each given with its responses.

    An attempt that has tests in several of them keeps those of the first.
    """
    with_tests = [(tests, responses) for tests, responses in parts if tests is not NONE]
    return Tests(partial(_stacked_table, with_tests)) if with_tests else NONE


def described(tests: Tests, descriptions: Mapping[tuple[str, str], tuple[str, str]]) -> Tests:
    """Add the columns `text` and `expected`, from a map of (item, test) to those two."""
    if tests is NONE or not descriptions:
        return tests
    table = tests.table
    described_tests = pd.MultiIndex.from_tuples(list(descriptions))
    positions = described_tests.get_indexer(pd.MultiIndex.from_frame(table[["item", "test"]]))
    words = pd.DataFrame(list(descriptions.values()), columns=["text", "expected"], dtype=TEXT)
    columns = {
        name: as_categories(words[name]).take(positions, allow_fill=True) for name in words.columns
    }
    return Tests.of(table.assign(**columns))


def _rows_of_attempts(table: pd.DataFrame, responses: pd.DataFrame) -> Ints:
    """Return for each test the position of its attempt in the ordered responses, or `_ABSENT`."""
    starts = np.flatnonzero(_starts_attempt(table))
    attempts = table[KEY].take(starts)
    for role in ("subject", "item"):
        old_ids = attempts[role].cat.categories
        attempts[role] = recoded(codes_of(attempts[role]), old_ids, responses[role].cat.categories)
    has_known_ids = attempts.notna().all(axis=1).to_numpy()

    response_keys = sort_key(responses)
    attempt_keys = sort_key(attempts)
    rows = np.searchsorted(response_keys, attempt_keys).clip(max=len(response_keys) - 1)
    is_present = has_known_ids & (response_keys[rows] == attempt_keys)
    n_tests = np.diff(starts, append=len(table))
    return np.where(is_present, rows, _ABSENT).astype(np.int32).repeat(n_tests)


def _starts_attempt(table: pd.DataFrame) -> Bools:
    is_first = starts_cell(codes_of(table["subject"]), codes_of(table["item"]))
    trial = table["trial"].to_numpy()
    is_first[1:] |= trial[1:] != trial[:-1]
    return is_first


def _has_same_categories(table: pd.DataFrame, responses: pd.DataFrame) -> bool:
    return all(
        table[role].cat.categories.equals(responses[role].cat.categories)
        for role in ("subject", "item")
    )


def _with_keys_of(table: pd.DataFrame, responses: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """Give each test the `KEY` and the `ROW` of its row of the responses."""
    keys = {name: responses[name].array.take(rows) for name in KEY}
    return table.assign(**keys, **{ROW: rows})


def _moved_table(tests: Tests, old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    table = tests.on(old)
    return _with_keys_of(table, new, table[ROW].to_numpy())


def _stacked_table(parts: Sequence[tuple[Tests, pd.DataFrame]]) -> pd.DataFrame:
    tables = []
    _, first_responses = parts[0]
    seen_attempts = pd.MultiIndex.from_frame(first_responses[KEY].head(0))
    for tests, responses in parts:
        table = tests.on(responses)
        attempts = pd.MultiIndex.from_frame(responses[KEY])
        is_new_attempt = ~attempts.isin(seen_attempts)
        tables.append(table[is_new_attempt[table[ROW]]])
        seen_attempts = seen_attempts.append(attempts[np.unique(table[ROW])])

    # `concat` would spell out every label of categorical columns that differ in their categories.
    stacked = pd.concat([table.filter(["trial", "passed", PASSES_BY_DEFAULT]) for table in tables])
    for name in _ID_COLUMNS + DETAILS:
        if any(name in table for table in tables):
            stacked[name] = union_categoricals([_labels_or_gaps(table, name) for table in tables])
    return tidy_tests(stacked)


def _labels_or_gaps(table: pd.DataFrame, name: str) -> pd.Categorical:
    return as_categories(table[name] if name in table else pd.Series(None, table.index, TEXT))
