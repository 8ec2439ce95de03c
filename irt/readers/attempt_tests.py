"""Gathers each attempt's results on the tests inside its item, such as a program's on test cases.

A reader gives a `TestList` for each attempt that has one. Some harnesses stop at the first failure,
and keeping their short lists would make an item's later tests look easy. So `collect_tests` drops
a list that is marked `numbered` or `may_be_cut` and may be incomplete, by the rules in `TestList`.
Its attempt keeps its overall response.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.data.columns import KEY
from irt.data.storage.tests import DETAILS, NONE, PASSES_BY_DEFAULT, Tests
from irt.io.ids import as_categories, categorical
from irt.readers import account
from irt.text.phrases import count

AttemptKey = tuple[str, str, int]  # The subject, the item and the trial.

_FAILED = 0  # The byte of a failed test, in `TestList.passed`.
_ENOUGH_FAILING_LISTS = 10
_NO_TEXT = -1  # The code of a gap in a categorical column.


class TestList(NamedTuple):
    """One attempt's results on the tests of its item.

    Attributes:
        ids: The tests' ids.
        passed: A byte for each test, which is 1 if it passed and 0 if not.
        details: Texts about some of the tests, by position from 0. Each is under one of the names
            in `irt.data.storage.tests.DETAILS`, such as `reason`.
        numbered: Whether the ids are only positions. Such a list is taken to be incomplete if
            another attempt at the item has a longer one.
        may_be_cut: Whether the harness may have stopped at a failure. Such a list is taken to be
            complete only if some attempt at the item passed all of a list of the same length.
        by_default: The ids of the tests that doing nothing passes.
    """

    ids: tuple[str, ...]
    passed: bytes
    details: Mapping[int, Mapping[str, str | None]] = {}
    numbered: bool = False
    may_be_cut: bool = False
    by_default: frozenset[str] = frozenset()


def named_tests(outcomes: Mapping[str, bool]) -> TestList | None:
    """Make a list from whether each test passed, by the test's id. With no tests there is none."""
    return TestList(tuple(outcomes), bytes(outcomes.values())) if outcomes else None


@cache
def numbered_ids(n: int, prefix: str = "") -> tuple[str, ...]:
    """Return the ids `<prefix>1` to `<prefix>n`. Lists of one length share them, to save memory."""
    return tuple(f"{prefix}{number}" for number in range(1, n + 1))


def stops_at_first_failure(outcomes: Iterable[bytes]) -> bool:
    """Tell from the `passed` of each of a run's lists whether its harness stops at a failure.

    It does if no list goes on after a failure, and at least ten have one. A few lists could fail
    only their last test by chance.
    """
    failing = [passed for passed in outcomes if _FAILED in passed]
    any_goes_on = any(_FAILED in passed[:-1] for passed in failing)
    return len(failing) >= _ENOUGH_FAILING_LISTS and not any_goes_on


def collect_tests(lists: Mapping[AttemptKey, TestList]) -> Tests:
    """Make a matrix's table of tests from the lists that are complete, as `TestList` defines it."""
    complete = _complete_lists(lists)
    n_incomplete = len(lists) - len(complete)
    if n_incomplete:
        account.remark(
            f"{count(n_incomplete, 'attempt')} kept with only the overall result, as the list of "
            "tests may stop short"
        )
    return Tests.of(_as_table(complete)) if complete else NONE


def _complete_lists(lists: Mapping[AttemptKey, TestList]) -> dict[AttemptKey, TestList]:
    longest: dict[str, int] = defaultdict(int)
    lengths_passed: dict[str, set[int]] = defaultdict(set)
    for (_, item, _), tests in lists.items():
        longest[item] = max(longest[item], len(tests.ids))
        if _FAILED not in tests.passed:
            lengths_passed[item].add(len(tests.ids))

    complete = {}
    for key, tests in lists.items():
        _, item, _ = key
        is_short = tests.numbered and len(tests.ids) < longest[item]
        is_unconfirmed = tests.may_be_cut and len(tests.ids) not in lengths_passed[item]
        if not (is_short or is_unconfirmed):
            complete[key] = tests
    return complete


def _as_table(lists_by_attempt: Mapping[AttemptKey, TestList]) -> pd.DataFrame:
    """Make a row for each test of each attempt.

    There may be millions of rows, so each column is built as an array of codes or numbers, and
    never as a Python object for each row.
    """
    lists = list(lists_by_attempt.values())
    n_tests = np.array([len(tests.ids) for tests in lists])
    attempts = pd.DataFrame(list(lists_by_attempt), columns=KEY)
    table = pd.DataFrame(
        {
            "subject": as_categories(attempts["subject"]).repeat(n_tests),
            "item": as_categories(attempts["item"]).repeat(n_tests),
            "trial": attempts["trial"].to_numpy(np.int16).repeat(n_tests),
            "test": _id_column(lists),
            "passed": np.frombuffer(b"".join(tests.passed for tests in lists), bool),
        }
    )
    if any(tests.by_default for tests in lists):
        marks = (id_ in tests.by_default for tests in lists for id_ in tests.ids)
        table[PASSES_BY_DEFAULT] = np.fromiter(marks, bool, len(table))
    return table.assign(**_detail_columns(lists))


def _id_column(lists: Sequence[TestList]) -> pd.Categorical:
    """Return the ids of all lists, end to end. Many lists have the same ids, coded only once."""
    distinct_ids = list(dict.fromkeys(tests.ids for tests in lists))
    labels = as_categories(pd.Series(list(chain.from_iterable(distinct_ids))))
    ends = np.cumsum([len(ids) for ids in distinct_ids])
    codes_of_ids = dict(zip(distinct_ids, np.split(labels.codes, ends[:-1]), strict=True))
    codes = np.concatenate([codes_of_ids[tests.ids] for tests in lists])
    return categorical(codes, labels.categories)


def _detail_columns(lists: Sequence[TestList]) -> dict[str, pd.Categorical]:
    """Return a column for each kind of detail that some test has, with gaps for the other tests."""
    described_rows: list[int] = []
    details: list[Mapping[str, str | None]] = []
    n_rows = 0
    for tests in lists:
        described_rows += [n_rows + position for position in tests.details]
        details += tests.details.values()
        n_rows += len(tests.ids)

    names_in_use = set(chain.from_iterable(details))
    columns = {}
    for name in DETAILS:
        if name in names_in_use:
            texts = as_categories(pd.Series([detail.get(name) for detail in details], dtype=object))
            codes = np.full(n_rows, _NO_TEXT, texts.codes.dtype)
            codes[described_rows] = texts.codes
            columns[name] = categorical(codes, texts.categories)
    return columns
