"""The levels of runs, their luck and their variance between groups, against the formulas."""

import numpy as np
import pytest

from irt.stats.change_points import Span
from tests.support.made_runs import (
    N_ITEMS,
    jackknife_by_hand,
    ragged_table,
    runs_at,
    runs_of,
)

WEIGHTS = np.linspace(0.02, 0.06, 20)


def runs_with_steps(z):
    """Make runs whose successive differences have exactly these z."""
    z = np.asarray(z, float)
    return runs_at(np.append(0, np.cumsum(z / np.sqrt(1 - z**2 / N_ITEMS))))


def luck_of(z):
    degrees = 2 * (len(z) - 1) / 3
    return max(1, (2 + degrees * np.var(z, ddof=1)) / (2 + degrees)), degrees + 6


@pytest.mark.parametrize(
    ("starts", "has_groups"), [([0], False), ([0, 2], True), ([0, 1, 2], False)]
)
def test_there_are_groups_between_one_for_all_and_one_for_each(starts, has_groups):
    assert runs_of(np.ones((2, 3)), group_starts=starts).has_groups == has_groups


def test_levels_are_weighted_least_squares_on_the_items_that_were_ever_run():
    table = ragged_table(np.add.outer([0.1, 0.3, 0.0, 0.2], np.linspace(0.2, 0.6, 20)), seed=0)
    table[1:, 18] = np.nan
    table[0, 18] = 0.9
    table[:, 19] = np.nan
    run, item = np.nonzero(~np.isnan(table))
    design = np.hstack([np.eye(4)[run], np.eye(19)[item]])
    roots = np.sqrt(WEIGHTS[item])
    effects, *_ = np.linalg.lstsq(design * roots[:, None], table[run, item] * roots, rcond=1e-9)
    expected = effects[:4] + np.average(effects[4:], weights=WEIGHTS[:19])
    assert runs_of(table, WEIGHTS).levels == pytest.approx(expected)


def test_successive_runs_are_compared_on_the_weighted_items_that_both_ran():
    table = [[0.1, 0.9, 0.5, np.nan], [0.6, 0.7, np.nan, 1.0], [np.nan, np.nan, 0.2, np.nan]]
    successive = runs_of(table, weights=[2, 3, 5, 7]).successive
    squares = 1.0**2 + 0.6**2
    assert successive.z == pytest.approx([0.4 / np.sqrt(squares), np.nan], nan_ok=True)
    assert successive.variance == pytest.approx([squares / 5**2, np.nan], nan_ok=True)


@pytest.mark.parametrize("z", [[3, -2], [2.5, -1, 0.5, -3, 2], [0.1, -0.2, 0.3, 0]])
def test_luck_is_the_variance_of_z_pooled_with_a_prior_for_none(z):
    assert runs_with_steps(z).luck() == pytest.approx(luck_of(z))


def test_one_difference_shows_no_luck():
    assert runs_with_steps([3]).luck() == (1, np.inf)


def test_the_step_into_a_change_is_no_luck():
    runs = runs_with_steps([2.5, -1, 0.5, -3, 2])
    assert runs.luck(change_at=2) == pytest.approx(luck_of([2.5, 0.5, -3, 2]))


@pytest.mark.parametrize(("spread", "limit"), [(0.1, 4), (2, 4 * 2 / np.sqrt(0.455))])
def test_a_step_beyond_both_4_and_4_robust_deviations_is_no_luck(spread, limit):
    usual = [1 - spread, 1 + spread, 1 - spread, 1, 1 + spread, 1 - spread]  # about a median of 1
    near = [*usual, 1 + 0.98 * limit]
    far = [*usual, 1 + 1.02 * limit]
    assert runs_with_steps(near).luck() == pytest.approx(luck_of(near))
    assert runs_with_steps(far).luck() == pytest.approx(luck_of(usual))


@pytest.mark.parametrize(
    ("n_runs", "starts"),
    [(6, [0, 4, 11]), (6, [0, 5]), (14, [0, 3, 7, 10, 15, 18])],
    ids=["three groups", "two groups", "more than 20 degrees to lend"],
)
def test_other_pairs_of_runs_lend_their_variance_between_groups(n_runs, starts):
    table = ragged_table(np.full((n_runs, 20), 0.5), seed=1)
    table[1] = np.nan_to_num(table[1], nan=0.45)
    table[3:, :4] += 0.2
    changes = np.nanmean(table[3:], axis=0) - np.nanmean(table[1:3], axis=0)
    mean, variance, degrees = jackknife_by_hand(changes, WEIGHTS, starts)
    others = [
        jackknife_by_hand(table[run] - table[run - 1], WEIGHTS, starts)[1]
        for run in range(1, n_runs)
        if run != 3
    ]
    lent_variance = np.mean(others) * (1 / 2 + 1 / (n_runs - 3)) / 2
    lent_degrees = min(2 * len(others) * degrees / 3, 20)
    pooled = np.average([variance, lent_variance], weights=[degrees, lent_degrees])

    change, spread = runs_of(table, WEIGHTS, starts).between_groups(Span(1, 3), Span(3, n_runs))
    assert change == pytest.approx(mean)
    assert spread.variance == pytest.approx(pooled)
    assert spread.degrees == pytest.approx(degrees + lent_degrees)


def test_runs_that_share_one_group_lend_nothing():
    starts = [0, 4, 11]
    table = ragged_table(np.full((3, 20), 0.5), seed=2)
    table[2, 4:] = np.nan
    mean, variance, degrees = jackknife_by_hand(table[1] - table[0], WEIGHTS, starts)
    change, spread = runs_of(table, WEIGHTS, starts).between_groups(Span(0, 1), Span(1, 2))
    assert [change, *spread] == pytest.approx([mean, variance, degrees])
