"""What the layout of a matrix allows a fit to say, and what a fit's draws give."""

import numpy as np
import pandas as pd
import pytest

from irt.data import cells_of
from irt.models.design import block_codes, check_linked, cluster_codes, group_codes, has_groups
from irt.models.draws import Draws
from tests.support import matrix_of, refused


def check(*items_run):
    """Check a matrix in which each subject ran the items at these positions."""
    n_items = max(map(max, items_run)) + 1
    values = [np.where(np.isin(range(n_items), items), 1, np.nan) for items in items_run]
    matrix = matrix_of(values)
    check_linked(cells_of(matrix), matrix.subjects.index)


def test_a_scale_takes_two_subjects_and_two_items():
    check([0, 1], [0, 1])
    with refused("Only one subject has responses"):
        check([0, 1, 2])
    with refused("Only one item has responses"):
        check([0], [0], [0])


def test_a_chain_of_shared_items_is_enough():
    check([0, 1], [1, 2], [2, 3], [3, 4], [4])


def test_subjects_with_no_chain_between_them_are_named_by_set():
    with refused(r"2 sets that share no items.*: \[s0000 and s0002\], \[s0001\]\. "):
        check([0, 1, 2], [3], [0, 1, 2])
    with refused(r"5 sets that share no items.*: \[s0000\], \[s0001\], \[s0002\]\. "):
        check([0], [1], [2], [3], [4])


@pytest.mark.parametrize(
    ("groups", "codes"),
    [(["b", None, "a", "b", None], [1, 2, 0, 1, 3]), ([None, "a"], [1, 0]), ([None, None], [0, 1])],
)
def test_an_item_without_a_group_is_a_group_of_its_own(groups, codes):
    assert group_codes(pd.DataFrame({"group": groups})).tolist() == codes


@pytest.mark.parametrize(
    ("codes", "expected"), [([2, 2, 2], False), ([0, 0, 5], True), ([0, 1, 2], False)]
)
def test_groups_tell_something_unless_there_is_one_or_one_for_each_item(codes, expected):
    assert has_groups(np.array(codes)) == expected


@pytest.mark.parametrize(
    ("sizes", "n_clusters"), [([2] * 15, 15), ([2] * 14, 28), ([2] * 15 + [6], 36)]
)
def test_groups_are_the_units_if_they_are_worth_fifteen_of_equal_size(sizes, n_clusters):
    """Kish's count of the last is 36^2 / 96, which is 13.5."""
    items = pd.DataFrame({"group": np.repeat(range(len(sizes)), sizes)})
    assert len(set(cluster_codes(items))) == n_clusters


def block_sizes(n_items, *gaps):
    """Each gap gives the subjects, of eight, and the items that they skipped."""
    values = np.ones((8, n_items))
    for subjects, items in gaps:
        values[np.ix_(subjects, items)] = np.nan
    return np.bincount(block_codes(cells_of(matrix_of(values)))).tolist()


@pytest.mark.parametrize(("n_skipped", "sizes"), [(50, [950, 50]), (49, [1000])])
def test_a_block_holds_a_twentieth_of_the_items(n_skipped, sizes):
    assert block_sizes(1000, ([0, 1], range(n_skipped))) == sizes


def test_items_that_equally_many_ran_are_a_block_only_if_the_same_subjects_did():
    assert block_sizes(60, ([0, 1], range(15)), ([2, 3], range(15, 30))) == [60]
    assert block_sizes(60, ([0, 1], range(25)), ([2, 3], range(25, 40))) == [35, 25]


def test_blocks_are_numbered_from_zero_where_every_item_is_in_one():
    assert block_sizes(50, ([0, 1], range(25)), ([2, 3, 4], range(25, 50))) == [25, 25]


@pytest.fixture
def draws():
    """Two chains of two draws, for three subjects and four items."""
    return Draws(
        {
            "ability": np.array([[[3.0, 1, 2], [3, 2, 1]], [[1, 3, 2], [3, 1, 2]]]),
            "difficulty": np.zeros((2, 2, 4)),
            "group_spread": np.ones((2, 2)),
            "diverging": np.eye(2),
        }
    )


def test_a_ranks_probability_is_its_share_of_the_draws(draws):
    times_held = [[3, 0, 1], [1, 1, 2], [0, 3, 1]]
    np.testing.assert_allclose(draws.rank_probabilities(), np.array(times_held) / 4)


def test_item_parameters_are_the_variables_with_a_value_for_each_item(draws):
    assert draws.item_parameters == ["difficulty"]
