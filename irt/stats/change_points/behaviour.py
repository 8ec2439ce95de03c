"""The test for a change of behaviour: do other items pass after some cut, whatever the level?

That is what a swap of one model for another looks like, even if the two have the same mean.
"""

import numpy as np
from scipy.special import ndtr, ndtri

from irt.arrays import Floats, ratio
from irt.stats.change_points.runs import Runs
from irt.stats.change_points.split import Split, Stretch, centred, cut_sizes, split_at_peak
from irt.stats.groups import jackknife, totals_by_group

_LEAST_RUNS = 3  # Between two runs, every item's excess is 0.
_RUNS_TO_HALVE = 4
_WANDERING_Z = 1.5
_LEAST_SIZE = 0.5  # n1 n2 / (n1 + n2), for an item that was run once on each side
_ROUNDING = 1e-6  # A smaller excess is none, since values are kept in single precision.


def change_of_behaviour(runs: Runs, stretch: Stretch, alpha: float) -> Split | None:
    """Return the likeliest change of behaviour in a stretch of runs, if its p is at most `alpha`.

    A residual is a value less its item's mean, with the run's own level taken out too. Item i has
    the weight w_i, and was run n1 times before a cut and n2 times after it. Let B_i be the sum of
    its residuals before the cut, s_i^2 their variance over all of the stretch, and
    m_i = n1 n2 / (n1 + n2). The item's excess is

        e_i = B_i^2 / m_i - s_i^2

    which is its sum of squares between the two sides, less the mean of that over all orders of the
    runs. An item that was not run on both sides has e_i = 0. The cut with the greatest sum w_i e_i
    is tested, on one side, by

        z = sum w_i e_i / sqrt(sum (w_i e_i)^2)

    Where there are groups, z is no more than Student's test of the same sum between them allows.
    Whatever its p, a cut is no change if the items also differ within each side (`_items_wander`).
    A stretch of under three runs has no change.
    """
    if stretch.span.n_runs < _LEAST_RUNS:
        return None
    ran = stretch.ran
    residuals = _without_levels(stretch.residuals, ran)
    excess = _excess(residuals, ran, residuals.cumsum(axis=0)[:-1], stretch.sizes)
    heights = excess @ runs.weights
    best_cut = int(heights.argmax())
    z = z_of_total(runs, excess[best_cut])
    p = ndtr(-z)
    if p > alpha or _items_wander(runs, residuals, ran, n_before=best_cut + 1):
        return None
    return split_at_peak(stretch.span, heights.clip(0), z, p, moves_level=False)


def _without_levels(residuals: Floats, ran: Floats) -> Floats:
    """Share out each run's total residual among its items, subtract it, and centre them again.

    The shares are in proportion to the items' variances. A better run cannot move an item that
    always passes, and moves most those that pass half of the time.
    """
    variances = (residuals**2).mean(axis=0)
    shifts = ratio(residuals.sum(axis=1), ran @ variances).astype(np.float32)
    return centred(residuals - np.nan_to_num(shifts)[:, None] * ran * variances, ran)


def _excess(residuals: Floats, ran: Floats, totals_before: Floats, sizes: Floats) -> Floats:
    """Return B^2 / m - s^2 for each item, or 0 for one that was not run on both sides."""
    variances = (residuals**2).sum(axis=0) / np.maximum(ran.sum(axis=0) - 1, 1)
    between_sides = totals_before**2 / np.maximum(sizes, _LEAST_SIZE)
    is_on_both_sides = sizes > _LEAST_SIZE / 2
    return np.asarray((between_sides - variances) * is_on_both_sides)


def z_of_total(runs: Runs, by_item: Floats) -> float:
    """Say how surely a weighted total is above 0: the lesser z, among items or between groups.

    Between groups it is the normal z with the p of Student's test, by the jackknife. That is worked
    out only if there are groups, and the z among items is above 0.
    """
    terms = (np.where(np.abs(by_item) > _ROUNDING, by_item, 0) * runs.weights).astype(float)
    among_items = float(terms.sum() / np.sqrt(terms @ terms + 1e-30))
    if among_items <= 0 or not runs.has_groups:
        return among_items
    sizes = totals_by_group(runs.weights.astype(float), runs.group_starts)
    spread = jackknife(totals_by_group(terms, runs.group_starts), sizes)
    between_groups = -float(ndtri(spread.tail(terms.sum() / sizes.sum())))
    return min(among_items, between_groups)


def _items_wander(runs: Runs, residuals: Floats, ran: Floats, n_before: int) -> bool:
    """Say whether the items also differ between the halves of each side of a cut.

    Items that each wander by themselves differ across any cut at all, so that is no change. Every
    side of 4 runs or more must have z over 1.5 between its halves, and there must be such a side.
    """
    sides = [slice(None, n_before), slice(n_before, None)]
    scores = [
        z_of_total(runs, _excess_between_halves(residuals[side], ran[side]))
        for side in sides
        if len(ran[side]) >= _RUNS_TO_HALVE
    ]
    return bool(scores) and all(z > _WANDERING_Z for z in scores)


def _excess_between_halves(values: Floats, ran: Floats) -> Floats:
    half = len(ran) // 2
    residuals = centred(values, ran)
    sizes = cut_sizes(ran[:half].sum(axis=0), ran)
    return _excess(residuals, ran, residuals[:half].sum(axis=0), sizes)
