"""The test for a change of level: do the runs after some cut do better or worse than those before?

A run's level is its weighted mean over all of the items. Its luck is noise that all of its items
share. `runs.py` estimates both.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

from irt.arrays import Floats
from irt.stats.change_points.runs import Luck, Runs, Span
from irt.stats.change_points.split import Split, Stretch, split_at_peak, students_p
from irt.stats.paired import paired_z

_SOME_ITEMS = 1.0  # about the paired z of three items that change
_BETWEEN_RUNS_SHARE = 0.025  # of alpha, for the test between runs
_RUNS_TO_TEST_BETWEEN = 12
_LEAST_UNEXPLAINED = 0.02  # This keeps t finite where all of the items change alike.
_SECOND_ESTIMATE_PRICE = 4
_MOST_DEGREES = 1e6
_ROUNDING = 1e-5  # A smaller change is none, since values are kept in single precision.
_STRONG_CORRELATION = 0.5
_MOST_CORRELATION = 0.95


class _Score(NamedTuple):
    """Student's t, and its two-sided p."""

    t: float
    p: float


def change_of_level(runs: Runs, stretch: Stretch, alpha: float) -> Split | None:
    """Return the likeliest change of level in a stretch of runs, if its p is at most `alpha`.

    Item i has the weight w_i, and was run n1 times before a cut and n2 times after it. Let
    m_i = n1 n2 / (n1 + n2), and B_i be the sum, before the cut, of its residuals about its mean.
    Then B_i is m_i times the fall in the item's mean. The cut that is tested has the greatest

        height = |sum w_i B_i| / sqrt(sum w_i^2 m_i)

    The change must be sure among the items, and beyond the runs' luck. Where there are groups, it
    must be sure between them too, and p is the larger of the two. If that p is too large, but some
    items did change (their paired z is 1 or more), a test between the runs gets a second chance.
    Its p is multiplied by 40, so that it adds little to the chance of a false alarm.
    """
    span = stretch.span
    totals_before = (stretch.residuals @ runs.weights).cumsum()[:-1]
    heights = np.abs(totals_before) / np.sqrt(stretch.sizes @ runs.weights**2 + 1e-30)
    n_before = int(heights.argmax()) + 1
    before = Span(span.start, span.start + n_before)
    after = Span(before.stop, span.stop)

    changes = stretch.residuals[:n_before].sum(axis=0, dtype=float) * runs.weights
    changes = np.where(np.abs(changes) > _ROUNDING * runs.weights.min(), changes.round(12), 0)
    z = paired_z(changes)
    t, p = _among_items(z, int(np.count_nonzero(changes)), runs.luck(change_at=after.start))
    if _can_test_between(before, after):
        p = min(_SECOND_ESTIMATE_PRICE * p, _by_students_test(runs, before, after, z))
    if p <= alpha and runs.has_groups:
        mean_change, spread = runs.between_groups(before, after)
        p = max(p, 2 * spread.tail(abs(mean_change)))
    if p > alpha and z >= _SOME_ITEMS:
        t, p = between_runs(runs, before, after)
        p /= _BETWEEN_RUNS_SHARE
    if p <= alpha:
        return split_at_peak(span, heights, t, p, moves_level=True)
    return None


def _among_items(z: float, n_changed: int, luck: Luck) -> _Score:
    """Allow for the runs' luck in the paired z of the items' changes d_i = w_i B_i.

        t = z / sqrt(inflation (1 - z^2 / N))

    N items changed, and `inflation` is the luck's. t is 0 if z is not above 0. The factor
    1 - z^2 / N takes the changes' own mean out of sum d^2, which it swells, so a large change is
    surer than z alone would say. It is kept at 0.02 or more. The p-value is the larger of the
    normal one for z, and Student's for t on the luck's degrees of freedom.
    """
    t = 0.0
    if z > 0:
        unexplained = max(1 - z**2 / n_changed, _LEAST_UNEXPLAINED)
        t = z / np.sqrt(luck.inflation * unexplained)
    tail = max(ndtr(-z), stdtr(min(luck.degrees, _MOST_DEGREES), -t))
    return _Score(t, 2 * float(tail))


def _can_test_between(before: Span, after: Span) -> bool:
    """Say whether there are 12 runs, and two before the cut. One odd first run is no level."""
    return before.n_runs + after.n_runs >= _RUNS_TO_TEST_BETWEEN and before.n_runs >= 2


def _by_students_test(runs: Runs, before: Span, after: Span, z: float) -> float:
    """Return the p of Student's t on the runs' levels, if the items' paired z bears it out.

    Twelve runs or more show their own luck, within the two sides, better than successive runs do.
    Items that each wander by themselves would pass this test alone, so p is at least the one-sided
    one of z. Other changes among the runs swell the variance here. So `change_of_level` also keeps
    the p from successive runs, times 4.
    """
    return max(students_p(runs.levels[before.rows], runs.levels[after.rows]), float(ndtr(-z)))


def between_runs(runs: Runs, before: Span, after: Span) -> _Score:
    """Test the levels of n1 runs against those of n2, for a change on too few items to be sure.

        t = |difference of mean levels| / sqrt(s^2 (1 / n1 + 1 / n2) / e),   e = (1 - r) / (1 + r)

    s^2 is the variance of the levels within the two sides, and r their autocorrelation, so the
    n runs are worth n e independent ones. t has n e - 2 degrees of freedom, and at least 1. s is
    taken to be no less than the effect of one item on a typical run's mean.

    Unless `_can_test_between`, there is no test and p is 1.
    """
    n_runs = before.n_runs + after.n_runs
    if not _can_test_between(before, after):
        return _Score(t=0.0, p=1.0)
    old = runs.levels[before.rows]
    new = runs.levels[after.rows]
    variance, correlation = _variance_and_correlation(np.append(old - old.mean(), new - new.mean()))

    one_item = 1 / np.median(runs.ran[before.start : after.stop].sum(axis=1))
    variance = max(variance, float(one_item**2))
    efficiency = (1 - correlation) / (1 + correlation)
    error = np.sqrt(variance / efficiency * n_runs / len(old) / len(new))
    t = abs(new.mean() - old.mean()) / error
    degrees = max(n_runs * efficiency - 2, 1)
    return _Score(float(t), 2 * float(stdtr(degrees, -t)))


def _variance_and_correlation(residuals: Floats) -> tuple[float, float]:
    """Estimate the variance and the lag-1 autocorrelation r of n levels about their sides' means.

    The first estimates are sum e_t^2 / (n - 2) and sum e_t e_(t+1) / sum e_t^2, for residuals e.
    Fitting two means, and the best cut between them, lowers r. So (3 + 9 r) / n is added to it.

    Other changes among the runs swell both estimates, but hardly touch the differences between
    near runs. With D_k the mean squared difference at lag k, a first-order autoregression has
    r = D_2 / D_1 - 1 and the variance D_1 / (2 (1 - r)). That r, plus 2.5 / sqrt(n) for its error,
    is a ceiling. If the ceiling is under both the first r and 0.5, it replaces that r, and the
    variance is the lesser of the first one and the autoregression's at the ceiling. The r returned
    is kept between 0 and 0.95.
    """
    n_runs = len(residuals)
    squares = residuals @ residuals
    variance = squares / (n_runs - 2)
    correlation = residuals[1:] @ residuals[:-1] / (squares + 1e-12)
    correlation += (3 + 9 * correlation) / n_runs

    at_lag_1 = np.mean((residuals[1:] - residuals[:-1]) ** 2)
    at_lag_2 = np.mean((residuals[2:] - residuals[:-2]) ** 2)
    ceiling = at_lag_2 / (at_lag_1 + 1e-12) - 1 + 2.5 / np.sqrt(n_runs)
    if ceiling < min(correlation, _STRONG_CORRELATION):
        correlation = ceiling
        variance = min(variance, at_lag_1 / 2 / (1 - max(ceiling, 0)))
    return float(variance), float(np.clip(correlation, 0, _MOST_CORRELATION))
