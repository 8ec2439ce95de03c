"""The audit's finding `flaky`: a subject's repeated trials on the item disagree too often.

A cell holds one subject's trials on one item. Only cells with two trials or more count here.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from irt import models
from irt.arrays import Floats, Ints, positions, ratio, sum_by
from irt.data import Cells
from irt.errors import without_notices
from irt.items.audit.case import Case
from irt.models.result import predictor_of
from irt.stats.multiplicity import benjamini_hochberg

_FALSE_DISCOVERY_RATE = 0.05
_LEAST_EXCESS = 1.5
_TINY = 1e-9  # It keeps a divisor, or an argument of the beta function, above 0.


class Flaky(NamedTuple):
    """The evidence.

    Attributes:
        n_mixed: The subjects whose trials on the item disagree.
        n_repeating: The subjects that tried it more than once.
        excess: The disagreement seen, over that expected.
    """

    n_mixed: int
    n_repeating: int
    excess: float


def find(case: Case) -> dict[int, Flaky]:
    """Return the items whose trials disagree more than on others as hard, by position.

    A cell of t trials, with a chance p of passing each, has

        split   = t x (sum of squares of its trials about their mean) / (floor(t/2) ceil(t/2))
        E split = p (1 - p) t (t - 1) / (floor(t/2) ceil(t/2))          if trials are independent

    A split is 0 if all trials agree, and 1 if they are evenly divided. p is from a Rasch fit, since
    a slope of the item's own would absorb the noise. Trials are seldom independent, so the expected
    splits are scaled to have the same total as those seen. Where responses are scores, each split
    is first divided by the largest one seen.

    An item is flaky if its splits add up to at least 1.5 times their expectation, and that is
    significant at a false discovery rate of 5%, by Benjamini and Hochberg's rule. The p-value is
    from `_binomial_tail`. If the benchmark has no fit, none is.
    """
    cells = case.cells.take(case.cells.trials > 1)
    if not len(cells) or case.fit is None:
        return {}
    splits = _splits(cells)
    expected_splits = _expected_splits(cells, _rasch_probabilities(case, cells))
    observed = sum_by(cells.item, case.n_items, splits)
    expected = sum_by(cells.item, case.n_items, expected_splits)
    expected = expected * splits.sum() / expected_splits.sum()

    n_cells = cells.subjects_per_item
    was_repeated = n_cells > 0
    p_values = _binomial_tail(observed, expected, n_cells)
    is_significant = np.zeros(case.n_items, bool)
    is_significant[was_repeated] = benjamini_hochberg(p_values[was_repeated], _FALSE_DISCOVERY_RATE)

    n_mixed = sum_by(cells.item, case.n_items, splits > 0)
    return {
        item: Flaky(int(n_mixed[item]), int(n_cells[item]), float(observed[item] / expected[item]))
        for item in positions(is_significant & (observed >= _LEAST_EXCESS * expected))
    }


def _rasch_probabilities(case: Case, cells: Cells) -> Floats:
    with without_notices():
        rasch = models.estimate(case.matrix, "rasch")
    return predictor_of(rasch).cells(cells.subject, cells.item)


def _splits(cells: Cells) -> Floats:
    trials = cells.trials.astype(float)
    splits: Floats = trials * cells.scatter / _most_disagreeing_pairs(trials)
    if cells.is_binary:
        return splits
    # Scores seldom span their scale, so the widest split that was seen stands for 1.
    return np.asarray(splits.round(12) / max(splits.max(), _TINY))


def _expected_splits(cells: Cells, probability: Floats) -> Floats:
    trials = cells.trials.astype(float)
    disagreeing_pairs: Floats = probability * (1 - probability) * trials * (trials - 1)
    return disagreeing_pairs / _most_disagreeing_pairs(trials)


def _most_disagreeing_pairs(trials: Floats) -> Floats:
    return np.asarray(np.floor(trials / 2) * np.ceil(trials / 2))


def _binomial_tail(observed: Floats, expected: Floats, n_cells: Ints) -> Floats:
    """Return P(X >= observed) for X ~ Binomial(n_cells, expected / n_cells).

    It errs on the safe side: no sum of so many independent values from 0 to 1 with this mean has a
    larger variance. The beta function extends the tail to sums that are not whole.
    """
    chance = np.nan_to_num(ratio(expected, n_cells)).clip(_TINY, 1)
    return np.asarray(betainc(observed + _TINY, n_cells - observed + 1, chance))
