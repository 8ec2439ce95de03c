"""The test for a steady rise or fall through all of the runs.

A climb by uneven steps, as from one release of a model to the next, has no one cut that stands out.
To the test of the level, its steps look like luck. Its slope is plain all the same.
"""

import numpy as np
from scipy.special import ndtr, stdtr

from irt.stats.change_points.behaviour import z_of_total
from irt.stats.change_points.runs import Runs
from irt.stats.change_points.split import Split, centred

_LEAST_RUNS = 5
_DECIMALS = 6  # A smaller covariance is none, since values are kept in single precision.


def steady_slope(runs: Runs, alpha: float) -> Split | None:
    """Return a drift from the first run to the last, if its p is at most `alpha`.

    With r the correlation of the n runs' levels with their order, the runs give Student's

        t = r sqrt((n - 2) / (1 - r^2))

    Items that each wander by themselves would pass that test alone, so most items must move that
    way too. `z_of_total` tests the signs of their covariances with the order, over the runs that
    have them. Sizes would let the few items that every run has outweigh the rest. The p-value is
    the larger of the two, and both are two-sided.
    """
    n_runs = len(runs)
    if n_runs < _LEAST_RUNS or np.ptp(runs.levels) == 0:
        return None
    order = np.arange(n_runs, dtype=runs.values.dtype)
    correlation = np.corrcoef(order, runs.levels)[0, 1]
    t = correlation * np.sqrt((n_runs - 2) / max(1 - correlation**2, 1e-12))
    covariances = order @ centred(runs.values, runs.ran) / n_runs**2
    z = z_of_total(runs, np.sign(correlation * covariances.round(_DECIMALS)))
    p = 2 * max(float(stdtr(n_runs - 2, -abs(t))), float(ndtr(-z)))
    if p > alpha:
        return None
    return Split(n_runs // 2, 1, n_runs - 1, p, moves_level=True, is_drift=True)
