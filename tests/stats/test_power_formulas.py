"""The power of the paired test, against the formulas of `VarianceComponents`."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from irt.stats.paired import Changes
from irt.stats.power import VarianceComponents

NOISE = VarianceComponents(
    n=200,
    variance=0.3,
    item_variance=0.12,
    shares=np.array([0.8, 0.2]),
    groups_per_item=np.array([0.04, 0.06]),
    item_correction=0.9,
    group_correction=1.7,
    is_binary=False,
)


def power_by_hand(noise, drop, max_drop=0, n_tests=1):
    n = noise.n
    floor = drop * (1 - drop) if noise.is_binary else 0
    scatter = max(noise.item_variance, floor)
    se = np.sqrt(max(noise.variance, floor) / n)

    z = stats.norm.isf(0.025 / n_tests)
    root = np.sqrt(n * (scatter + drop**2))
    item_margin = (z * root + noise.item_correction) / n
    item_sd = np.hypot(se * (1 - min(z * drop / root, 1)), z * scatter / root / np.sqrt(2 * n))

    degrees = np.maximum(n * noise.groups_per_item - 1, 1)
    terms = noise.shares * stats.t.isf(0.025 / n_tests, degrees) ** 2
    pooled = terms.sum() ** 2 / np.sum(terms**2 / degrees)
    ratios = stats.chi2.ppf(np.linspace(0, 1, 2001)[1::2], pooled) / pooled
    group_margins = noise.group_correction / n + se * np.sqrt(ratios * terms.sum())

    among_groups = (drop - np.maximum(group_margins, max_drop)) / se
    return stats.norm.cdf(np.minimum(among_groups, (drop - item_margin) / item_sd)).mean()


@pytest.mark.parametrize(
    ("changed", "drop", "max_drop", "n_tests"),
    [
        ({}, 0.11, 0, 1),
        ({}, 0.14, 0, 6),
        ({}, 0.14, 0.12, 1),
        ({"variance": 0.05, "item_variance": 0.4}, 0.1, 0, 1),
        ({"variance": 0.05, "item_variance": 0.4}, 0.12, 0, 4),
        ({"variance": 0.01, "item_variance": 0.01, "is_binary": True}, 0.04, 0, 1),
        ({"variance": 0.001, "item_variance": 0.001, "group_correction": 0}, 0.01, 0, 1),
        (
            {"n": 12, "variance": 0.01, "is_binary": True, "groups_per_item": np.array([1, 2])},
            0.5,
            0,
            1,
        ),
    ],
)
def test_power_is_the_chance_of_clearing_the_hardest_margin(changed, drop, max_drop, n_tests):
    noise = replace(NOISE, **changed)
    expected = power_by_hand(noise, drop, max_drop, n_tests)
    assert 0.001 < expected < 0.99
    assert noise.power(drop, max_drop, n_tests) == pytest.approx(expected, rel=0.003)


def test_by_default_there_is_no_limit_and_one_test():
    assert NOISE.power(0.11) == NOISE.power(0.11, max_drop=0, n_tests=1)
    assert NOISE.detectable() == NOISE.detectable(max_drop=0, n_tests=1)
    assert NOISE.items_needed(0.05) == NOISE.items_needed(0.05, max_drop=0, n_tests=1)


def test_the_detectable_drop_is_found_four_times_in_five():
    drop = NOISE.detectable(max_drop=0.1, n_tests=3)
    assert power_by_hand(NOISE, drop, 0.1, 3) == pytest.approx(0.8, abs=0.002)


def test_no_drop_is_detectable_if_it_would_take_more_than_the_whole_scale():
    se = np.sqrt(NOISE.variance / NOISE.n)
    assert NOISE.detectable(max_drop=0.95) == pytest.approx(0.95 + stats.norm.ppf(0.8) * se)
    assert np.isnan(NOISE.detectable(max_drop=0.98))


def test_the_items_needed_are_the_fewest_whole_groups_with_that_power():
    n_items = NOISE.items_needed(0.05, max_drop=0.01, n_tests=2)
    assert n_items % 10 == 0
    assert replace(NOISE, n=n_items).power(0.05, 0.01, 2) >= 0.8
    assert replace(NOISE, n=n_items - 10).power(0.05, 0.01, 2) < 0.8


def test_no_number_of_items_shows_a_drop_that_is_under_the_limit():
    assert NOISE.items_needed(0.02, max_drop=0.03) == pytest.approx(1e12)


@pytest.mark.parametrize(
    ("added", "variance", "item_variance"), [(0.36, 0.66, 0.48), (-0.2, 0.1, 0), (-0.5, 0, 0)]
)
def test_added_variance_scales_the_corrections_and_stops_at_zero(added, variance, item_variance):
    noise = NOISE.with_added_variance(added)
    scaling = np.sqrt(item_variance / 0.12)
    assert (noise.variance, noise.item_variance) == pytest.approx((variance, item_variance))
    corrections = noise.item_correction, noise.group_correction
    assert corrections == pytest.approx((0.9 * scaling, 1.7 * scaling), abs=1e-3)


def test_the_components_are_scaled_to_one_item():
    paired = Changes(np.array([1.0, 1, 0, 0, -1, 0]), np.repeat(range(3), 2))
    single = Changes(np.array([1.0, 0, 0, 0]), np.arange(4))
    noise = VarianceComponents.of([paired, single], np.array([0.6, 0.4]))
    # Each item has the weight 0.1.
    variances = np.array([0.6 * stats.sem([1, 0, -0.5]), 0.4 * stats.sem(single.values)]) ** 2
    scatter = 0.1**2 * (6 * paired.values.var() + 4 * single.values.var())
    assert (noise.variance, noise.item_variance) == pytest.approx(
        (10 * variances.sum(), 10 * scatter)
    )
    assert noise.shares == pytest.approx(variances / variances.sum())
    assert noise.groups_per_item == pytest.approx([0.3, 0.4])
    assert noise.item_correction == pytest.approx(1)
    assert noise.group_correction == pytest.approx((4 + 1 + 1) / (2 + 1 + 1) * 4 / 7)


@pytest.mark.parametrize(
    ("passes", "scores", "is_binary"),
    [([0, 0], [0, 0], True), ([0, 1], [0, 0], False), ([0, 0], [0, 0.5], False)],
)
def test_scores_get_the_binary_floor_only_if_nothing_differs_anywhere(passes, scores, is_binary):
    benchmarks = [
        Changes(np.array(passes, float), np.arange(2)),
        Changes(np.array(scores, float), np.arange(2), is_binary=False),
    ]
    assert VarianceComponents.of(benchmarks, np.full(2, 0.5)).is_binary == is_binary
