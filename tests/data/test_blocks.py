"""Which patterns of gaps make blocks, and what the blocks are called."""

import numpy as np
import pytest

import irt
from irt.data.blocks import blocks_of
from tests.support import contents, matrix_of, refused

SPLIT = np.repeat(["normal", "challenge"], [40, 60])
NORMAL = SPLIT == "normal"


def ran(*runs, **item_columns):
    """Eight subjects ran all 100 items, and each further one those that it marks."""
    observed = np.vstack([np.ones((8, 100), bool), *runs])
    passed = np.random.default_rng(0).random(observed.shape) < 0.5
    return matrix_of(np.where(observed, passed, np.nan), **item_columns)


def sizes(matrix):
    return {block.name: (len(block.items), block.is_taker.sum()) for block in blocks_of(matrix)}


def scattered(share, n_subjects, seed=1):
    return np.random.default_rng(seed).random((n_subjects, 100)) >= share


def test_one_run_of_one_split_makes_blocks_that_are_named_after_it():
    assert sizes(ran(NORMAL, split=SPLIT)) == {"normal": (40, 9), "challenge": (60, 8)}


def test_without_a_column_it_takes_two_runs_of_the_same_items():
    assert sizes(ran(NORMAL)) == {"Response matrix": (100, 8)}
    assert sizes(ran(NORMAL, NORMAL)) == {"block 1": (40, 10), "block 2": (60, 8)}


@pytest.mark.parametrize("item_columns", [{}, {"split": SPLIT}])
def test_a_few_failed_calls_and_a_crashed_run_do_not_hide_a_block(item_columns):
    runs = [*(NORMAL & scattered(0.02, 4)), np.arange(100) < 17]
    assert [size for size, _ in sizes(ran(*runs, **item_columns)).values()] == [40, 60]


@pytest.mark.parametrize("share", [0.02, 0.1, 0.5])
def test_scattered_gaps_make_no_block(share):
    [block] = blocks_of(ran(*scattered(share, 30), split=SPLIT))
    assert block.is_ragged == (share > 0.05)


def test_values_that_the_same_subjects_ran_are_one_block():
    tier = np.repeat(["1", "2", "3", "4"], 25)
    assert list(sizes(ran(np.arange(100) < 50, tier=tier))) == [
        "tier 1 + tier 2",
        "tier 3 + tier 4",
    ]


def test_a_name_gives_at_most_three_values():
    topic = np.repeat(list("abcdefghij"), 10)
    assert list(sizes(ran(np.arange(100) < 30, topic=topic))) == ["a + b + c", "d + e + 5 more"]


def test_quick_trials_on_a_sliver_of_the_items_make_no_block():
    values = np.ones((6, 400))
    values[4:, 15:] = np.nan
    assert len(blocks_of(matrix_of(values))) == 1
    values[4:, :20] = 1
    assert len(blocks_of(matrix_of(values))) == 2


def test_blocks_may_be_nested():
    first = np.arange(100) < 15
    found = sizes(ran(NORMAL, first, first, split=SPLIT))
    assert found == {"block 1": (15, 11), "block 2": (25, 9), "challenge": (60, 8)}


@pytest.mark.parametrize(("n_items", "n_blocks"), [(9, 1), (10, 2)])
def test_a_block_has_ten_items(n_items, n_blocks):
    run = np.arange(100) >= n_items
    assert len(sizes(ran(run, run))) == n_blocks


def test_a_pattern_that_explains_few_of_the_subjects_makes_no_block():
    assert len(sizes(ran(NORMAL, NORMAL, *scattered(0.6, 12)))) == 1


def test_a_suite_has_the_blocks_of_each_benchmark():
    parts = [ran(NORMAL, split=SPLIT).with_facts(name="a"), ran().with_facts(name="b")]
    assert list(sizes(irt.merge(parts, suite=True))) == ["a/normal", "a/challenge", "b"]


def test_blocks_are_selected_and_ranked_by_as_if_they_were_a_column():
    matrix = ran(NORMAL, NORMAL)
    assert list(matrix.where(block="block 1").items.index) == list(matrix.items.index[NORMAL])
    ranking = irt.rank(matrix, by="block").query("block == 'block 1'").sort_index()
    assert list(ranking["accuracy"]) == pytest.approx(matrix.wide().loc[:, NORMAL].mean(axis=1))
    with refused("Its values are block 1 and block 2"):
        matrix.where(block="normal")


def test_a_users_own_column_named_block_comes_first():
    matrix = ran(block=np.resize(["x", "y"], 100))
    assert len(matrix.where(block="x").items) == 50
    assert set(irt.rank(matrix, by="block")["block"]) == {"x", "y"}


def test_a_value_that_is_spelt_like_a_blocks_number_loses_no_block():
    split = np.where(NORMAL, "block 2", None)
    assert sizes(ran(NORMAL, split=split)) == {"block 2": (40, 9), "block 2 (2)": (60, 8)}


def test_the_name_of_a_block_is_not_published_from_a_protected_matrix(tmp_path):
    matrix = ran(NORMAL, task=np.where(NORMAL, "secret", "other")).with_facts(protected=True)
    for name, shared in {"whole": matrix, "part": matrix.where(block="secret")}.items():
        irt.publish(shared, "lab/quiz", dry_run=tmp_path / name)
        assert not any(b"secret" in content for content in contents(tmp_path / name).values())
