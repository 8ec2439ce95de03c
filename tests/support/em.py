"""The default fit's own inputs, for tests that work its steps out by hand."""

import numpy as np

from irt.data import cells_of
from irt.models.em import Sample
from irt.models.em.item_posterior import Moments
from irt.models.families import PASS_FAIL
from irt.models.sufficient_statistics import SufficientStatistics


def sample_of(matrix, group_of_item=None):
    cells = cells_of(matrix)
    return Sample(cells, SufficientStatistics.of(cells, PASS_FAIL), group_of_item)


def normal_moments(mean, variance):
    """Return the moments of independent normal posteriors, each given as parameters x items."""
    second = mean**2 + variance
    scores = np.stack([mean, second - 1], axis=1).reshape(2 * len(mean), -1)
    products = scores @ scores.T
    for row, (m, v) in enumerate(zip(mean, variance, strict=True)):
        of_both = np.sum(2 * m * v)
        own = slice(2 * row, 2 * row + 2)
        products[own, own] += [[v.sum(), of_both], [of_both, np.sum(2 * v**2 + 4 * m**2 * v)]]
    return Moments(mean, second, mean[0] * mean[1], products)
