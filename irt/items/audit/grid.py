"""One item's attempts by its tests."""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from irt.data.by_test import failure_in_words, wording_of
from irt.data.storage.tests import ROW
from irt.io.labels import as_text, natural_key

_MOST_ROWS, _MOST_TESTS = 40, 40


class Grid(NamedTuple):
    """A cell is True, a failure in words, or None. The script in grid.js has the same rules."""

    tests: dict[str, str]  # each one's own words
    rows: list[tuple[str, list[bool | str | None]]]
    failures: list[tuple[str, str, int]]  # the commonest: a test, how it failed, and how often
    n_tests: int
    n_attempts: int


def grid_of(own: pd.DataFrame, names: dict[str, str]) -> Grid | None:
    """From the item's rows of `tests_of`. The best attempts and the most failed tests are kept."""
    if own.empty:
        return None
    own = own.assign(test=as_text(own["test"]), how=failure_in_words(own).fillna("failed"))
    by_test = own.groupby("test")["passed"].mean().sort_values(kind="stable")
    tests = sorted(by_test.index[:_MOST_TESTS], key=natural_key)
    attempts = own.groupby(ROW)["passed"].mean().sort_values(ascending=False, kind="stable")
    rows = []
    for row in attempts.index[:_MOST_ROWS]:
        one = own[own[ROW] == row]
        cells = {
            test: passed or how
            for test, passed, how in zip(
                one["test"], one["passed"].tolist(), one["how"], strict=True
            )
        }
        name = names[one["subject"].iloc[0]] + f", trial {one['trial'].iloc[0]}" * int(
            own["trial"].max() > 1
        )
        rows.append((name, [cells.get(test) for test in tests]))
    said = wording_of(own.drop_duplicates("test").set_index("test"))
    wrong = own[~own["passed"] & (own["how"] != "failed")]
    failures = Counter(zip(wrong["test"], wrong["how"], strict=True)).most_common(6)
    return Grid(
        dict(said[tests]), rows, [(*key, n) for key, n in failures], len(by_test), len(attempts)
    )
