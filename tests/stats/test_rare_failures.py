"""The number of items that a panel should do badly on."""

import numpy as np
import pytest
from scipy import stats

from irt.stats.rare_failures import low_items


def test_the_figures_are_those_of_a_sum_over_the_grid_worked_out_with_scipy():
    counts = np.array([9, 2, 5, 20, 64])
    k = np.repeat(np.arange(5), counts)
    shapes = np.geomspace(0.05, 20, 30)
    chances = np.array([stats.betabinom.pmf(range(5), 4, a, b) for a in shapes for b in shapes])
    chance_low = chances[:, :2].sum(axis=1)
    weights = np.prod((chances[:, 2:] / (1 - chance_low[:, None])) ** counts[2:], axis=1)
    weights /= weights.sum()
    expected = 89 * chance_low / (1 - chance_low)

    assert low_items(np.full(100, 4), k, level=0.25) == pytest.approx(
        (
            11,
            weights @ expected,
            weights @ chance_low,
            weights @ np.minimum(expected / 11, 1),
            weights @ stats.poisson.sf(10, expected),
        )
    )


def test_the_expected_number_is_recovered_where_items_have_different_numbers_of_subjects():
    random = np.random.default_rng(0)
    n = random.integers(6, 13, 20_000)
    k = random.binomial(n, random.beta(1.5, 0.7, len(n)))
    sound = low_items(n, k, level=0)
    # The grid's steps are of 23%, which limits the precision however many items there are.
    assert sound.n_expected == pytest.approx(sound.n_seen, rel=0.25)

    k[:2000] = 0
    assert low_items(n, k, level=0).false_share == pytest.approx(
        0.9 * sound.n_expected / (k == 0).sum(), rel=0.05
    )
