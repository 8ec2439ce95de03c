"""The grid of one item's attempts by its tests, which the review page shows.

An item here is a task that is graded by several tests, and an attempt is one trial of one subject
on it. The report draws the same grid in the browser, by the same rules, in grid.js.
"""

from collections import Counter
from typing import NamedTuple

import pandas as pd

from irt.data.by_test import failure_in_words, wording_of
from irt.data.storage.tests import ROW
from irt.io.ids import as_text, natural_key

_MOST_ATTEMPTS = 40
_MOST_TESTS = 40
_MOST_FAILURES = 6
_UNEXPLAINED = "failed"

# True for a pass, how it failed for a failure, and None where the attempt has no result.
Result = bool | str | None


class Grid(NamedTuple):
    """A row for each of an item's best attempts, and a column for each of its most failed tests.

    It has up to 40 of each. The best attempts are those that pass the largest share of their tests.

    Attributes:
        tests: The wording of each test that is shown, under its id, in the columns' order.
        rows: For each attempt that is shown, best first, its name and its result on those tests.
        failures: The 6 commonest failures that have a known cause, over all attempts and tests.
            Each is a test's id, how it failed, and how often.
        n_tests, n_attempts: How many the item has in all, shown or not.
    """

    tests: dict[str, str]
    rows: list[tuple[str, list[Result]]]
    failures: list[tuple[str, str, int]]
    n_tests: int
    n_attempts: int


def grid_of(results: pd.DataFrame, names: dict[str, str]) -> Grid | None:
    """Lay out one item's results, or return None if there are none.

    `results` has a row for each attempt and test, and its column `ROW` tells attempts apart.
    `names` gives each subject's name for display.
    """
    if results.empty:
        return None
    results = results.assign(
        test=as_text(results["test"]), how=failure_in_words(results).fillna(_UNEXPLAINED)
    )
    pass_rate_of_test = results.groupby("test")["passed"].mean()
    most_failed = pass_rate_of_test.sort_values(kind="stable").index[:_MOST_TESTS]
    tests = sorted(most_failed, key=natural_key)
    pass_rate_of_attempt = results.groupby(ROW)["passed"].mean()
    best = pass_rate_of_attempt.sort_values(ascending=False, kind="stable").index[:_MOST_ATTEMPTS]

    has_trials = results["trial"].max() > 1
    rows = []
    for attempt in best:
        of_attempt = results[results[ROW] == attempt]
        name = names[of_attempt["subject"].iloc[0]]
        if has_trials:
            name += f", trial {of_attempt['trial'].iloc[0]}"
        rows.append((name, _results_on(tests, of_attempt)))

    wordings = wording_of(results.drop_duplicates("test").set_index("test"))
    return Grid(
        tests=dict(wordings[tests]),
        rows=rows,
        failures=_commonest_failures(results),
        n_tests=len(pass_rate_of_test),
        n_attempts=len(pass_rate_of_attempt),
    )


def _results_on(tests: list[str], of_attempt: pd.DataFrame) -> list[Result]:
    results = zip(of_attempt["test"], of_attempt["passed"], of_attempt["how"], strict=True)
    by_test = {test: True if passed else how for test, passed, how in results}
    return [by_test.get(test) for test in tests]


def _commonest_failures(results: pd.DataFrame) -> list[tuple[str, str, int]]:
    explained = results[~results["passed"] & (results["how"] != _UNEXPLAINED)]
    counts = Counter(zip(explained["test"], explained["how"], strict=True))
    return [(test, how, n) for (test, how), n in counts.most_common(_MOST_FAILURES)]
