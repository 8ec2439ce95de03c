"""Intervals, the jackknife and the rules for many tests, against their formulas."""

import numpy as np
import pytest
from scipy import optimize, stats

from irt.stats.groups import GroupSpread, independent_units, jackknife
from irt.stats.intervals import (
    Intervals,
    Sample,
    effective_size,
    weighted_mean,
    wilson,
    wilson_for_variance,
)
from irt.stats.multiplicity import benjamini_hochberg, bonferroni_z, holm

Z = stats.norm.isf(0.025)


def t_on(degrees):
    return stats.t.isf(0.025, max(degrees, 1))


def sample_of(*subjects):
    return Sample(*np.array(subjects, float).T)


def score_interval(mean, n):
    """Return the two rates from which the mean lies 1.96 standard errors."""

    def excess(rate):
        return (mean - rate) ** 2 - Z**2 * rate * (1 - rate) / n

    inside = np.clip(mean, 1e-9, 1 - 1e-9)
    lower = optimize.brentq(excess, 0, inside) if mean > 0 else 0
    upper = optimize.brentq(excess, inside, 1) if mean < 1 else 1
    return [lower, upper]


def test_the_jackknife_leaves_out_each_group_that_has_items():
    spread = jackknife(np.array([0.1, 0, 0.2, 0.05]), np.array([0.1, 0, 0.3, 0.2]))
    shifts = np.array([0.25 / 0.5, 0.15 / 0.3, 0.3 / 0.4]) - 0.35 / 0.6
    assert spread.variance == pytest.approx(2 / 3 * shifts @ shifts)
    assert spread.degrees == pytest.approx(0.6**2 / 0.14 - 1)


@pytest.mark.parametrize(("totals", "sizes"), [([3, 0], [5, 0]), ([0, 0], [0, 0])])
def test_under_two_groups_have_no_variance_and_one_degree_of_freedom(totals, sizes):
    assert jackknife(np.array(totals, float), np.array(sizes, float)) == (0, 1)


def test_a_spread_gives_students_margin_and_upper_tail():
    spread = GroupSpread(np.array(0.04), np.array(3.5))
    assert spread.margin(0.1) == pytest.approx(0.2 * stats.t.isf(0.05, 3.5))
    assert spread.tail(0.5) == pytest.approx(stats.t.sf(2.5, 3.5))


@pytest.mark.parametrize(
    ("groups", "units"), [([4, 4, 4], [0, 1, 2]), ([4, 2, 4], [4, 2, 4]), ([4], [0]), ([], [])]
)
def test_the_items_of_a_lone_group_are_the_units(groups, units):
    assert independent_units(np.array(groups, int)).tolist() == units


@pytest.mark.parametrize("mean", [0, 0.3, 1])
def test_wilsons_interval_inverts_the_score_test(mean):
    _, lower, upper = wilson(np.array([mean]), np.array([7.5]))
    assert [*lower, *upper] == pytest.approx(score_interval(mean, 7.5))


@pytest.mark.parametrize("is_binary", [True, False])
def test_the_effective_size_is_the_lesser_by_items_and_by_groups(is_binary):
    subjects = [
        # mean, items, their variance, groups, their variance
        (0.3, 40, 0.001, 8, 0.004),
        (0.6, 30, 0.004, 12, 0.0005),
        (0.5, 20, 0.02, 4, 0.2),
        (1.0, 25, 0, 5, 0),
        (0.4, 2, 0.0001, 2, 0.0001),
        (0.7, 1, 0, 1, 0),
    ]
    observed = sum(n**2 * v for _, n, v, _, _ in subjects[:-1])
    if_binary = sum(n * m * (1 - m) for m, n, *_ in subjects[:-1])
    r = 1 if is_binary else (observed + 0.05) / (if_binary + 0.05)

    def size(m, n, k, v, f):
        h = k / (2 * n)
        return k / min(f * (k**2 * v + r * h) / (k * m * (1 - m) + h), 1)

    expected = []
    for m, n, item_variance, k, group_variance in subjects:
        f = 1 if is_binary else (t_on(n + 1) / Z) ** 2
        f_of_groups = f * (t_on(k - 1) / t_on(n - 1)) ** 2
        by_groups = size(m, n, k, group_variance, f_of_groups)
        expected.append(min(size(m, n, n, item_variance, f), by_groups))
    assert effective_size(sample_of(*subjects), is_binary) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("mean", "item_variance", "group_variance", "extra", "n"),
    [
        (0.3, 0.008, 0.001, 0.002, 0.3 * 0.7 / 0.01),
        (0.3, 0.001, 0.004, 0.002, 0.3 * 0.7 / (0.004 * (t_on(5) / t_on(49)) ** 2 + 0.002)),
        (0.02, 0.01, 0, 0, 0.1 * 0.9 / 0.01),
        (-0.1, 0.01, 0, 0, 0.1 * 0.9 / 0.01),
        (1.2, 0.04, 0, 0, 0.8 * 0.2 / 0.04),
        (0.9, 0.36, 0, 0, 0.5 * 0.5 / 0.36),
        (0.4, 0, 0, 0, 6),
    ],
    ids=["items", "groups", "near 0", "under 0", "over 1", "no room", "no variance"],
)
def test_corrected_values_get_wilsons_interval_at_the_size_that_their_variance_implies(
    mean, item_variance, group_variance, extra, n
):
    sample = sample_of((mean, 50, item_variance, 6, group_variance))
    clipped = np.clip(mean, 0, 1)
    intervals = wilson_for_variance(sample, np.array([extra]))
    assert np.ravel(intervals) == pytest.approx([clipped, *score_interval(clipped, n)])


def test_extra_variance_widens_both_arms_and_a_column_without_weight_is_passed_over():
    parts = Intervals(
        mean=np.array([[0.5, np.nan, 0.7]]),
        lower=np.array([[0.4, np.nan, 0.5]]),
        upper=np.array([[0.8, np.nan, 0.75]]),
    )
    weights = np.array([0.2, 0, 0.8])
    below = np.linalg.norm([0.2 * 0.1, 0.8 * 0.2, Z * 0.03])
    above = np.linalg.norm([0.2 * 0.3, 0.8 * 0.05, Z * 0.03])
    combined = weighted_mean(parts, weights, 0.03**2)
    assert np.ravel(combined) == pytest.approx([0.66, 0.66 - below, 0.66 + above])
    assert np.ravel(weighted_mean(parts, weights, 1.0)) == pytest.approx([0.66, 0, 1])


@pytest.mark.parametrize(
    ("p_values", "rejects"),
    [
        ([0.049, 0.016, 0.024], [True, True, True]),
        ([0.051, 0.016, 0.024], [False, True, True]),
        ([0.049, 0.016, 0.026], [False, True, False]),
        ([0.049, 0.017, 0.024], [False, False, False]),
    ],
)
def test_holm_divides_alpha_by_the_tests_that_remain(p_values, rejects):
    assert holm(np.array(p_values), 0.05).tolist() == rejects


@pytest.mark.parametrize(
    ("p_values", "n_tests", "rejects"),
    [
        ([0.049], None, [True]),
        ([0.051], None, [False]),
        ([0.049, 0.04], None, [True, True]),
        ([0.051, 0.026], None, [False, False]),
        ([0.009, 0.006], 10, [True, True]),
        ([0.011, 0.004], 10, [False, True]),
        ([], None, []),
    ],
)
def test_benjamini_hochberg_rejects_up_to_the_last_under_its_line(p_values, n_tests, rejects):
    assert benjamini_hochberg(np.array(p_values), 0.05, n_tests).tolist() == rejects


@pytest.mark.parametrize(("n_tests", "tail"), [(0, 0.025), (1, 0.025), (10, 0.0025)])
def test_bonferroni_shares_five_percent_among_both_tails_of_every_test(n_tests, tail):
    assert stats.norm.sf(bonferroni_z(n_tests)) == pytest.approx(tail)
