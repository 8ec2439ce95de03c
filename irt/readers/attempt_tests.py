"""Gathers attempts' results on single tests, and keeps only lists that are whole."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.data.columns import KEY
from irt.data.storage.tests import DETAILS, NONE, Tests
from irt.io.ids import as_categories, categorical
from irt.readers import account
from irt.text.phrases import count

_ENOUGH_FAILURES = 10  # to tell that a harness stops at the first failure


class TestList(NamedTuple):
    """One attempt's tests. `passed` has a byte for each; `details` are by position.

    A list that is `numbered` is whole only if no other of its item is longer. One that `may_be_cut`
    also needs a passing attempt to vouch for its length.
    """

    ids: tuple[str, ...]
    passed: bytes
    details: Mapping[int, Mapping[str, str | None]] = {}
    numbered: bool = False
    may_be_cut: bool = False


def named_tests(outcomes: Mapping[str, bool]) -> TestList | None:
    return TestList(tuple(outcomes), bytes(outcomes.values())) if outcomes else None


@cache
def numbered_ids(n: int, prefix: str = "") -> tuple[str, ...]:
    return tuple(f"{prefix}{k}" for k in range(1, n + 1))


def stops_at_first_failure(lists: Iterable[bytes]) -> bool:
    """Whether a run's lists all end at their first failure."""
    failing = [one for one in lists if 0 in one]
    return len(failing) >= _ENOUGH_FAILURES and all(0 not in one[:-1] for one in failing)


def collect_tests(given: Mapping[tuple[str, str, int], TestList]) -> Tests:
    """By subject, item and trial."""
    longest: dict[str, int] = defaultdict(int)
    for (_, item, _), one in given.items():
        longest[item] = max(longest[item], len(one.ids))
    vouched = {(key[1], len(one.ids)) for key, one in given.items() if 0 not in one.passed}
    whole = {
        key: one
        for key, one in given.items()
        if not (one.numbered and len(one.ids) < longest[key[1]])
        and not (one.may_be_cut and (key[1], len(one.ids)) not in vouched)
    }
    if n_cut := len(given) - len(whole):
        account.remark(
            f"{count(n_cut, 'attempt')} kept with only the overall result, as the list of tests "
            "may stop short"
        )
    return Tests.of(_table(list(whole), list(whole.values()))) if whole else NONE


def _table(keys: Sequence[tuple[str, str, int]], lists: Sequence[TestList]) -> pd.DataFrame:
    """There may be millions of rows, so none is ever a Python object."""
    sizes, attempts = np.array([len(one.ids) for one in lists]), pd.DataFrame(keys, columns=KEY)
    attempts = attempts.assign(**{role: as_categories(attempts[role]) for role in KEY[:2]})
    attempts = attempts.astype({"trial": np.int16})
    table = pd.DataFrame({name: column.array.repeat(sizes) for name, column in attempts.items()})
    kinds = dict.fromkeys(one.ids for one in lists)
    labels = as_categories(pd.Series(list(chain.from_iterable(kinds))))
    codes = dict(zip(kinds, np.split(labels.codes, np.cumsum(list(map(len, kinds)))), strict=False))
    table["test"] = categorical(
        np.concatenate([codes[one.ids] for one in lists]), labels.categories
    )
    table["passed"] = np.frombuffer(b"".join(one.passed for one in lists), bool)
    starts = (np.cumsum(sizes) - sizes).tolist()
    rows = np.fromiter(
        (s + k for s, one in zip(starts, lists, strict=True) for k in one.details), int
    )
    details = [fields for one in lists for fields in one.details.values()]
    for name in filter(set(chain.from_iterable(details)).__contains__, DETAILS):
        texts = as_categories(pd.Series([fields.get(name) for fields in details], dtype=object))
        own = np.full(len(table), -1, texts.codes.dtype)
        own[rows] = texts.codes
        table[name] = categorical(own, texts.categories)
    return table
