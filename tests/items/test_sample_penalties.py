"""Which items `irt.sample` picks: nearness to a solve rate, against the penalties."""

import numpy as np
import pytest

import irt
from tests.support import matrix_of, refused


def with_rates(rates, n_skipping=(), **columns):
    """Four subjects score each item's rate, apart from so many that skip each of the first."""
    values = np.tile(np.array(rates, float), (4, 1))
    for item, n_subjects in enumerate(n_skipping):
        values[:n_subjects, item] = np.nan
    return matrix_of(values, **columns)


def sampled_rates(matrix, n):
    return irt.sample(matrix, n)["solve_rate"].astype(float).round(4).tolist()


@pytest.mark.parametrize(
    ("n", "rates"), [(1, [0.5]), (2, [0.2, 0.8]), (3, [0.2, 0.5, 0.8]), (4, [0.2, 0.4, 0.6, 0.8])]
)
def test_rates_are_spread_evenly_from_the_lowest_to_the_highest(n, rates):
    assert sampled_rates(with_rates([0.5, 0.8, 0.3, 0.2, 0.7, 0.4, 0.6]), n) == rates


@pytest.mark.parametrize(("rival", "chosen"), [(0.555, 0.555), (0.565, 0.5)])
def test_text_is_worth_six_points_of_solve_rate(rival, chosen):
    matrix = with_rates([0.5, rival, 0.1, 0.9], text=[None, "rival", None, None])
    assert sampled_rates(matrix, 3) == [0.1, chosen, 0.9]


@pytest.mark.parametrize(("rival", "chosen"), [(0.543, 0.543), (0.547, 0.5)])
def test_an_item_that_three_quarters_skipped_loses_three_quarters_of_six_points(rival, chosen):
    assert sampled_rates(with_rates([0.5, rival, 0.1, 0.9], [3]), 3) == [0.1, chosen, 0.9]


@pytest.mark.parametrize(("rival", "chosen"), [(0.8995, 0.8995), (0.8993, 0.9)])
def test_at_the_ends_a_distance_counts_a_hundred_times(rival, chosen):
    matrix = with_rates([0.9, rival, 0.1], text=[None, "rival", None])
    assert sampled_rates(matrix, 2) == [0.1, chosen]


@pytest.mark.parametrize(("n_skipping", "chosen"), [(3, 0.7), (4, 0.5)])
def test_three_items_with_text_and_results_for_each_example_rule_out_the_rest(n_skipping, chosen):
    matrix = with_rates([0.7, 0.1, 0.9, 0.5], [n_skipping], text=["a", "b", "c", None])
    assert sampled_rates(matrix, 1) == [chosen]


def test_a_new_rate_is_preferred_to_a_nearer_one_that_is_taken():
    rates = [0.1, 0.5, 0.5, 0.11, 0.9]
    assert sampled_rates(with_rates(rates), 4) == [0.1, 0.11, 0.5, 0.9]


def test_each_item_that_was_run_is_picked_once_at_most():
    assert sampled_rates(with_rates([0.3, 0.5, 0.5, 0.9], [4]), 6) == [0.5, 0.5, 0.9]


def test_subjects_are_listed_by_their_third_of_the_scale_and_strongest_first():
    values = [[0.7, 0.7], [0.1, 0.2], [0.5, 0.6], [0.9, 0.99], [0.2, 0.9]]
    hardest = irt.sample(matrix_of(values), 2).iloc[0]
    assert list(hardest["solved_by"]) == ["s0003", "s0000"]
    assert list(hardest["partly_solved_by"]) == ["s0002"]
    assert list(hardest["failed_by"]) == ["s0004", "s0001"]


@pytest.mark.parametrize(("n", "seed"), [(0, 0), (1, -1)])
def test_no_items_or_a_negative_seed_is_refused(n, seed):
    with refused(f"Cannot sample {n} items with seed {seed}"):
        irt.sample(with_rates([0.2, 0.8]), n, seed=seed)
