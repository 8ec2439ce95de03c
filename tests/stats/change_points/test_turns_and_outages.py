"""The two tests that come before the search: for items that turn together, and for outages."""

from itertools import product

import numpy as np
import pytest

from irt.stats.change_points import find_outliers, find_splits, turns
from irt.stats.change_points.outages import edges_of_outages
from tests.support.made_runs import runs_of


def test_a_turns_probability_is_the_sum_over_all_paths_of_rates():
    passes = np.array([1, 1, np.nan, 0, 0])
    rates = np.array(list(product(turns._RATES, repeat=5)))
    steps = np.diff(rates)
    weights = np.where(steps == 0, 0.99 + 0.01 / 7, 0.01 / 7).prod(axis=1)
    weights *= np.nanprod(rates * passes + (1 - rates) * (1 - passes), axis=1)
    found = turns._turns(np.nan_to_num(passes)[:, None], 1.0 * ~np.isnan(passes)[:, None])
    assert found.down.ravel() == pytest.approx(np.average(steps <= -0.4, 0, weights))
    assert found.up.ravel() == pytest.approx(np.average(steps >= 0.4, 0, weights))


def test_the_tail_of_a_sum_of_scores_counts_every_combination():
    scores = np.random.default_rng(0).integers(0, 5, (6, 3))
    sums = np.array([sum(combination) for combination in product(*scores.T)])
    assert turns._tail_of_sum(scores, 8) == pytest.approx((sums >= 8).mean())


def history(turning, seed=0, n_runs=200):
    """Fourteen items that nearly always pass or fail. `turning` says which turn round, and when."""
    rates = np.tile(np.resize([0.98, 0.02], 14), (n_runs, 1))
    for run, items in turning.items():
        rates[run:, items] = 1 - rates[run:, items]
    return 1.0 * (np.random.default_rng(seed).random(rates.shape) < rates)


def places(table, **options):
    return [split.at for split in find_splits(runs_of(table, **options), 0.05)]


def test_many_swaps_of_three_items_are_all_found():
    turning = {30: [0, 1, 2], 60: [1, 4, 5], 75: [0, 7, 8], 130: [2, 3, 9], 170: [10, 11, 13]}
    assert places(history(turning)) == pytest.approx(list(turning), abs=1)


def test_items_that_turn_one_at_a_time_are_no_change():
    table = history({20 + 12 * item: [item] for item in range(14)})
    assert turns.coinciding_turns(runs_of(table), 0.05 / 200) == []


def test_items_of_one_group_turn_as_one():
    table = history({100: [0, 1, 2, 3]})
    assert places(table) == pytest.approx([100], abs=1)
    assert places(table, group_starts=[0, 4, 6, 8, 10, 12]) == []


def test_unlucky_runs_in_a_row_are_no_turn():
    n_alarms = 0
    for seed in range(10):
        table = history({}, seed)
        table[np.random.default_rng(seed).random(200) < 0.35, :8] = 0
        n_alarms += bool(turns.coinciding_turns(runs_of(table), 0.025 / 200))
    assert n_alarms <= 1


def runs_passing(passes):
    return runs_of(np.arange(20) < np.c_[passes])


@pytest.mark.parametrize(
    ("passes", "edges"),
    [
        ([8] * 5 + [0] * 5 + [8], [5, 10]),
        ([8] * 5 + [0] * 4 + [8], []),
        ([8] * 5 + [0] * 2, [5]),
        ([8] * 5 + [0], []),
        ([0] * 5 + [8] * 3, [5]),
        ([1] * 5 + [0] * 20, []),
        ([1] * 5 + [0] * 5 + [8] * 5, [5, 10]),
    ],
)
def test_an_outage_is_over_four_runs_or_the_last_two(passes, edges):
    assert [split.at for split in edges_of_outages(runs_passing(passes), 0.001)] == edges


def test_an_outage_has_the_poisson_chance_of_no_pass():
    [fall] = edges_of_outages(runs_passing([3, 5] * 5 + [0] * 3), 0.001)
    assert (fall.p, fall.p_of_level) == pytest.approx((np.exp(-12), 12.0**-3))


def test_an_outage_is_not_set_aside_as_crashes():
    assert not find_outliers(runs_passing([8] * 6 + [0] * 5 + [8] * 6)).any()


def test_one_item_is_no_dip_among_runs_that_mostly_repeat():
    passes = np.full(60, 8)
    passes[[10, 30]] = 7
    passes[[20, 21, 40, 41, 50, 51]] = 14
    assert not find_outliers(runs_passing(passes))[[10, 30]].any()
