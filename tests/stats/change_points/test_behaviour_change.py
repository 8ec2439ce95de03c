"""The test for a change of behaviour, against its formulas."""

import numpy as np
import pytest
from scipy import stats

from irt.stats.change_points import Span, Split
from irt.stats.change_points.behaviour import change_of_behaviour
from irt.stats.change_points.split import Stretch
from tests.support.made_runs import jackknife_by_hand, ragged_table, runs_of

WEIGHTS = np.geomspace(0.3, 3, 40)


def split_of(runs, alpha=0.05):
    return change_of_behaviour(runs, Stretch.of(runs, Span(0, len(runs))), alpha)


def swapped_table(n_before, n_after, seed):
    """Make runs in which each item moves its own way at the cut, and some are seldom run."""
    moves = np.random.default_rng(seed + 100).normal(0, 0.12, 40)
    means = 0.5 + np.outer(np.repeat([0, 1], [n_before, n_after]), moves)
    table = ragged_table(means + 0.03 * np.cos(np.arange(len(means)))[:, None], seed)
    table[:, :3] = np.nan
    table[[0, -1], 0] = [0.2, 0.7]  # once on each side
    table[[0, 1], 1] = [0.3, 0.6]  # on one side only
    table[-1, 2] = 0.4
    return table


def excesses(table):
    """Return e_i, as cuts x items."""
    residuals = table - np.nanmean(table, axis=0)
    shares = np.where(np.isnan(table), 0, np.nansum(residuals**2, axis=0))
    shares /= shares.sum(axis=1, keepdims=True)
    residuals -= np.nansum(residuals, axis=1, keepdims=True) * shares
    residuals -= np.nanmean(residuals, axis=0)
    excess = np.zeros((len(table) - 1, table.shape[1]))
    for cut in range(1, len(table)):
        for item, values in enumerate(residuals.T):
            n1 = np.isfinite(values[:cut]).sum()
            n2 = np.isfinite(values[cut:]).sum()
            if n1 and n2:
                between_sides = np.nansum(values[:cut]) ** 2 * (1 / n1 + 1 / n2)
                excess[cut - 1, item] = between_sides - np.nanvar(values, ddof=1)
    return excess


@pytest.mark.parametrize(("n_before", "n_after"), [(2, 1), (3, 2), (3, 3), (3, 7)])
def test_the_cut_with_the_greatest_excess_is_tested_on_one_side(n_before, n_after):
    table = swapped_table(n_before, n_after, seed=0)
    terms = excesses(table) * WEIGHTS
    heights = terms.sum(axis=1)
    z = heights.max() / np.linalg.norm(terms[n_before - 1])
    p = stats.norm.sf(z)
    likely = 1 + np.flatnonzero((z * heights.clip(0) / heights.max()) ** 2 >= z**2 - 7.35)

    runs = runs_of(table, WEIGHTS)
    expected = Split(n_before, likely[0], likely[-1], pytest.approx(p, 1e-4), moves_level=False)
    assert split_of(runs, 1.01 * p) == expected
    assert split_of(runs, 0.99 * p) is None


def test_two_runs_show_no_change_of_behaviour():
    assert split_of(runs_of([[1, 0] * 20, [0, 1] * 20]), alpha=0.9) is None


@pytest.mark.parametrize("starts", [[0, 15, 28], [0, 30], range(0, 40, 4)])
def test_with_groups_the_larger_p_holds(starts):
    table = swapped_table(3, 3, seed=1)
    excess = excesses(table)[2]
    mean, variance, degrees = jackknife_by_hand(excess, WEIGHTS, list(starts))
    among_items = stats.norm.sf(excess @ WEIGHTS / np.linalg.norm(excess * WEIGHTS))
    between_groups = stats.t.sf(mean / np.sqrt(variance), degrees)
    split = split_of(runs_of(table, WEIGHTS, list(starts)), alpha=0.5)
    assert split.p == pytest.approx(max(among_items, between_groups), 1e-4)


def test_groups_that_agree_make_a_change_no_surer_than_its_items_do():
    table = np.zeros((4, 16))
    table[:2, 0::4] = table[2:, 1::4] = 1
    split = split_of(runs_of(table, group_starts=[0, 4, 8, 12]))
    assert split.p == pytest.approx(stats.norm.sf(np.sqrt(8)), 1e-4)


def test_a_change_on_two_items_of_one_group_is_held_to_the_test_between_groups():
    """One of four equal groups has all of the excess, so t is 1 on 3 degrees of freedom."""
    table = np.zeros((4, 16))
    table[:2, 0] = table[2:, 1] = 1
    split = split_of(runs_of(table, group_starts=[0, 4, 8, 12]), alpha=0.5)
    assert split.p == pytest.approx(stats.t.sf(1, 3), 1e-4)


@pytest.mark.parametrize(
    ("before", "after", "n_wandering", "is_change"),
    [
        ("1100", "1100", 2, True),
        ("1100", "1100", 4, False),
        ("1100", "1111", 4, True),
        ("0000", "1100", 4, True),
        ("1100", "000", 4, False),
        ("000", "1100", 4, False),
        ("100", "100", 4, True),
        ("1010", "1010", 4, True),
        ("111000", "11000", 4, False),
    ],
)
def test_a_cut_is_no_change_if_items_differ_within_every_side_of_four_runs(
    before, after, n_wandering, is_change
):
    """k items that differ alike between two halves give z = sqrt(k), and the limit is 1.5."""
    swapping = np.repeat([1, 0], [len(before), len(after)])
    wandering = np.array([int(digit) for digit in before + after])
    columns = [swapping, 1 - swapping] * 30 + [wandering, 1 - wandering] * (n_wandering // 2)
    split = split_of(runs_of(np.transpose(columns)))
    assert (split is not None) == is_change
