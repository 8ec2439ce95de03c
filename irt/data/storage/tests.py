"""Each attempt's result on each test inside an item.

The table is keyed by ids, so a selection of responses need not touch it, and it is made only when
it is first asked for. A command that does not use tests therefore pays nothing for them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from irt.arrays import Bools, Ints
from irt.data.columns import KEY
from irt.data.columns.secrets import without_credentials
from irt.data.storage.responses import sort_key
from irt.io.labels import TEXT, as_categories, codes_of, recoded

PUBLIC = [*KEY, "test", "passed"]
# Why it failed and what was given; how that resembles what was expected; and the test's own words.
DETAILS = ["reason", "output", "resemblance", "text", "expected"]
REORDERED, SAME_SHAPE = "reordered", "same shape"
REJECTED = "the checker rejects it"
ROW = "row"  # of the responses


@dataclass(frozen=True, eq=False)
class Tests:
    """`make` gives `PUBLIC` and any `DETAILS`, with each attempt's rows together and in order."""

    make: Callable[[], pd.DataFrame]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        return cls(partial(tidy_tests, table))

    @cached_property
    def table(self) -> pd.DataFrame:
        return self.make()

    def on(self, responses: pd.DataFrame) -> pd.DataFrame:
        """The rows of these attempts, in their order and with their codes, and each one's `ROW`."""
        table = self.table
        starts = np.flatnonzero(_starts_attempt(table))
        first = table[KEY].take(starts)
        for role in ("subject", "item"):
            ids = first[role].cat.categories, responses[role].cat.categories
            first[role] = recoded(codes_of(first[role]), *ids)
        known, wanted = sort_key(responses), sort_key(first)
        rows = np.searchsorted(known, wanted).clip(max=len(known) - 1).astype(np.int32)
        is_found = (known[rows] == wanted) & first.notna().all(axis=1).to_numpy()
        rows = np.where(is_found, rows, -1).repeat(np.diff(starts, append=len(table)))
        if not is_found.all() or (rows[1:] < rows[:-1]).any():
            order = np.argsort(rows, kind="stable")[np.count_nonzero(rows < 0) :]
            table, rows = table.take(order).reset_index(drop=True), rows[order]
        elif all(
            table[one].cat.categories.equals(responses[one].cat.categories) for one in KEY[:2]
        ):
            return table.assign(row=rows)
        return _keyed(table, responses, rows)

    def moved(self, old: pd.DataFrame, new: pd.DataFrame, origins: Ints | None = None) -> "Tests":
        """For responses with new keys. `origins` gives each one's old row, if they moved."""
        return self if self is NONE else Tests(partial(_moved, self, old, new[KEY], origins))


def tidy_tests(table: pd.DataFrame) -> pd.DataFrame:
    texts = [name for name in ("subject", "item", "test", *DETAILS) if name in table]
    typed = table.assign(**{name: as_categories(table[name]) for name in texts})
    typed = typed.astype({"trial": np.int16, "passed": bool}).reset_index(drop=True)
    typed = without_credentials(typed, {"reason"}.intersection(texts))
    return typed[[*PUBLIC, *(name for name in texts[3:] if len(typed[name].cat.categories))]]


NONE = Tests.of(pd.DataFrame(columns=PUBLIC))


def stacked_tests(parts: Sequence[tuple[Tests, pd.DataFrame]]) -> Tests:
    """From each part's tests and responses. An attempt that stands in two counts once."""
    own = [part for part in parts if part[0] is not NONE]
    return Tests(partial(_stacked, own)) if own else NONE


def described(tests: Tests, descriptions: Mapping[tuple[str, str], tuple[str, str]]) -> Tests:
    """With the `text` and `expected` of some tests, by item and test."""
    if tests is NONE or not descriptions:
        return tests
    table, given = tests.table, pd.DataFrame(list(descriptions.values()), dtype=TEXT)
    keys = pd.MultiIndex.from_tuples(list(descriptions))
    found = keys.get_indexer(pd.MultiIndex.from_frame(table[["item", "test"]]))
    text, expected = (as_categories(given[k]).take(found, allow_fill=True) for k in given)
    return Tests.of(table.assign(text=text, expected=expected))


def _starts_attempt(table: pd.DataFrame) -> Bools:
    keys = codes_of(table["subject"]), codes_of(table["item"]), table["trial"].to_numpy()
    first = np.ones(len(table), bool)
    first[1:] = np.any([key[1:] != key[:-1] for key in keys], axis=0)
    return first


def _keyed(table: pd.DataFrame, responses: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    return table.assign(**{name: responses[name].array.take(rows) for name in KEY}, row=rows)


def _moved(
    tests: Tests, old: pd.DataFrame, new: pd.DataFrame, origins: Ints | None
) -> pd.DataFrame:
    rows = (table := tests.on(old))[ROW].to_numpy()
    return _keyed(table, new, rows if origins is None else np.argsort(origins)[rows])


def _stacked(parts: Sequence[tuple[Tests, pd.DataFrame]]) -> pd.DataFrame:
    tables, seen = [], pd.MultiIndex.from_frame(parts[0][1][KEY][:0])
    for tests, responses in parts:
        table, keys = tests.on(responses), pd.MultiIndex.from_frame(responses[KEY])
        tables.append(table[~keys.isin(seen)[table[ROW]]])
        seen = seen.append(keys[np.unique(table[ROW])])
    columns = {
        name: union_categoricals(
            [as_categories(one.get(name, pd.Series(None, one.index, TEXT))) for one in tables]
        )
        for name in ("subject", "item", "test", *DETAILS)
        if any(name in one for one in tables)
    }
    return tidy_tests(pd.concat([one[["trial", "passed"]] for one in tables]).assign(**columns))
