"""How noisy scores are, learnt from rough fits of a part of the matrix."""

import numpy as np

from irt.arrays import Bools, Ints, sum_by
from irt.data import Cells
from irt.models.design import has_groups
from irt.models.em import start_of
from irt.models.em.convergence import iterate_to
from irt.models.em.iteration import State
from irt.models.families import Continuous
from irt.models.families.pass_fail import trial_weights
from irt.models.logistic import FAIL, PASS, expit
from irt.models.options import SPECIFICATIONS
from irt.models.sufficient_statistics import SufficientStatistics
from irt.models.trials import trial_correlation

LEAST = 1e-3  # Below it, sums in single precision would lose the residuals.
_CELLS_USED = 60_000
_LEAST_ITEMS = 100
_MOST_ROUNDS = 12
_SETTLED = 0.03  # a relative change, which moves a standard error by half as much
_TYPICAL = 0.25  # what one imagined response shows, for matrices with next to no others


def learn_dispersion(cells: Cells, group_of_item: Ints | None) -> tuple[Continuous, float]:
    """The family, and the correlation between trials, that a fit under them gives back."""
    cells, group_of_item = _part(cells, group_of_item)
    family, correlation = Continuous(_rough(cells)), 0.5 * cells.repeated
    for _ in range(_MOST_ROUNDS):
        statistics = SufficientStatistics.of(cells, family, correlation)
        state = start_of(cells, statistics, SPECIFICATIONS["2pl"], group_of_item, correlation)
        iterate_to(2.0, 100, state.iterate)
        n_responses = float((cells.trials * trial_weights(cells, correlation)).sum(dtype=float))
        before, family = (family.dispersion, correlation), Continuous(_pearson(state, n_responses))
        if cells.repeated:
            predictor = state.estimates(group_of_item).predictor
            correlation = trial_correlation(cells, predictor, family)
        changes = [float(np.log(family.dispersion / before[0])), correlation - before[1]]
        if np.abs(changes).max() < _SETTLED:
            break
    return family, correlation


def _pearson(state: State, n_responses: float) -> float:
    """sum (y - m)^2 / sum m (1 - m) x N / (N - k).

    k counts the item parameters that the data determine: for each, 1 - posterior variance / prior
    variance. The residuals are averaged over the abilities' posteriors, which allows for those.
    """
    update, counts, _ = state.last
    mean = expit(update.log_curves[PASS] - update.log_curves[FAIL]).astype(float)
    squared = (counts * state.statistics.family.of_means.squared_residuals(mean)).sum()
    squared -= state.statistics.interior.sum(dtype=float)
    variance = (counts.sum(axis=0) * mean * (1 - mean)).sum()
    first, second = update.moments
    left = max(n_responses - float(np.clip(1 - (second - first**2), 0, 1).sum()), 0)
    return float(np.clip((n_responses * squared / variance + _TYPICAL) / (left + 1), LEAST, 1))


def _rough(cells: Cells) -> float:
    """From what subject mean + item mean leaves."""
    residuals = cells.means - cells.solve_rate[cells.item]
    shift = sum_by(cells.subject, cells.shape[0], residuals) / cells.items_per_subject
    mean = np.clip(cells.solve_rate[cells.item] + shift[cells.subject], 0.01, 0.99)
    return float(np.clip(((cells.means - mean) ** 2).sum() / (mean * (1 - mean)).sum(), LEAST, 1))


def _part(cells: Cells, group_of_item: Ints | None) -> tuple[Cells, Ints | None]:
    """Some items, in whole groups, and if those are still many responses, some subjects."""
    if len(cells) <= _CELLS_USED:
        return cells, group_of_item
    n_subjects, n_items = cells.shape
    groups = np.arange(n_items) if group_of_item is None else group_of_item
    share = max(_CELLS_USED / len(cells), _LEAST_ITEMS / n_items)
    order = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    has_item: Bools = order <= max(np.quantile(order, min(share, 1)), np.unique(order)[1])
    # A subject with few responses would be left with next to none.
    if len(cells) * share < _LEAST_ITEMS / 2 * n_subjects:
        has_item[:] = True
    kept = cells.take(np.flatnonzero(has_item[cells.item]))
    if len(kept) > 2 * _CELLS_USED and not has_item.all():
        kept = kept.take(kept.subject % -(-len(kept) // (2 * _CELLS_USED)) == 0)
    has_item = kept.subjects_per_item > 0
    own = groups[has_item]
    return kept.restricted(kept.items_per_subject > 0, has_item), own if has_groups(own) else None
