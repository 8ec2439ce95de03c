"""Small rules of the matrix, each held against a case that was worked out apart from it."""

import numpy as np
import pandas as pd
import pytest

import irt
from irt.data import cells_of
from irt.data.blocks import full_runs
from irt.data.columns.ordering import as_ordered, satisfies
from irt.data.scales import PASS_OR_FAIL
from irt.data.versions.numbering import outcomes_agree
from tests.support import long, matrix_of, refused
from tests.support.kinds import benchmark


def test_a_full_run_has_95_percent_of_the_items_that_anyone_ran():
    values = np.ones((3, 50))
    values[:, 40:] = np.nan
    values[1, :2] = np.nan
    values[2, :3] = np.nan
    assert full_runs(cells_of(matrix_of(values))).tolist() == [True, True, False]


def test_items_weigh_alike_in_accuracy_and_trials_in_a_solve_rate():
    rows = [("a", "x", 1), ("a", "x", 0.5), ("a", "x", 0), ("a", "y", 1), ("b", "x", 1)]
    cells = cells_of(long(*rows))
    assert cells.accuracy.tolist() == [0.75, 1]
    assert cells.solve_rate.tolist() == [0.625, 1]
    assert cells.scatter.tolist() == [0.5, 0, 0]


def test_a_pool_is_marked_if_one_of_its_members_chose_the_items(tmp_path):
    matrix = benchmark(np.linspace(-1.5, 1.5, 12), 0)
    selected = irt.select(matrix.where(subject=matrix.subjects.index[:9]), 30)
    later = matrix.where(subject=matrix.subjects.index[9:], item=selected.items.index)
    irt.merge(selected, later).pool("llm").rename({"llm-0": "first"}).save(tmp_path / "m")
    pooled = irt.read(tmp_path / "m")
    marked = irt.rank(pooled).query("chose_items").index
    assert set(marked) == {"first", "llm-1", "llm-2", "llm-3", "llm-4"}
    published = irt.report(pooled.where(subject=["llm-4", "llm-5"]), tmp_path / "r.html")
    assert "llm-3" not in published.read_text("utf-8")


@pytest.mark.parametrize("name", ["results", "data", "Answers"])
def test_a_files_usual_name_is_no_benchmark_of_a_suite(name):
    first = matrix_of([[1, 0]]).with_facts(name=name)
    with refused("names no benchmark"):
        irt.merge(first, first.rename({"s0000": "other"}), suite=True)


@pytest.mark.parametrize(("n_items", "agree"), [(10, False), (20, True)])
def test_equal_outcomes_have_a_z_of_3_times_the_root_of_the_number_of_blocks(n_items, agree):
    outcomes = pd.Series(np.arange(n_items) % 2, [f"q{k}" for k in range(n_items)])
    assert outcomes_agree(outcomes, outcomes) is agree
    assert not outcomes_agree(outcomes, 1 - outcomes)


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1,250", "3"], None),
        (["$1,250", "$3"], [1250, 3]),
        (["€1,250", "€3"], None),
        (["1,250", "3.5"], [1250, 3.5]),
        (["1,250", "3,5"], [1.25, 3.5]),
        (["1.250,5", "3"], [1250.5, 3]),
    ],
)
def test_a_comma_is_read_only_where_its_meaning_is_clear(texts, numbers):
    values = as_ordered(pd.Series(texts))
    assert (None if values is None else values.tolist()) == numbers


@pytest.mark.parametrize(
    ("sign", "value", "expected"),
    [
        ("<", "2025-01", [1, 0, 0]),
        ("<=", "2025-01", [1, 1, 0]),
        ("=", "2025-01-31", [0, 1, 0]),
        (">", "2025-01", [0, 0, 1]),
        (">=", "2025", [0, 1, 1]),
        (">", "20250000", [0, 1, 1]),
    ],
)
def test_a_day_month_or_year_stands_for_all_of_it(sign, value, expected):
    dates = pd.Series(["2024-12-31T23:00", "2025-01-31T23:00", "2025-02-01"])
    assert satisfies(dates, sign, value).tolist() == expected


def test_an_item_has_moved_if_its_share_of_solving_runs_changed_by_exactly_a_half():
    runs = np.arange(10)[:, None]
    seven_solve = (runs < 7).astype(float)
    two_solve = (runs < 2).astype(float)
    assert PASS_OR_FAIL.moves(seven_solve, two_solve).tolist() == [-1]
    assert PASS_OR_FAIL.moves(two_solve, seven_solve).tolist() == [1]
