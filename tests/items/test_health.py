"""Whether a benchmark is still worth running. All results are simulated."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import kendalltau

import irt
from tests.support import matrix_of, refused


def results(ability, n_items=600, seed=0, n_broken=0):
    random = np.random.default_rng(seed)
    chances = expit(np.c_[ability] - np.linspace(-2, 2, n_items))
    return np.hstack([random.random(chances.shape) < chances, np.zeros((len(ability), n_broken))])


def row_of(values, top=None, **item_columns):
    return irt.health(matrix_of(values, **item_columns), top).iloc[0]


def cronbach(values):
    n_items = values.shape[1]
    return n_items / (n_items - 1) * (1 - values.var(axis=0).sum() / values.sum(axis=1).var())


SPREAD = np.linspace(-4, 0.5, 12)
CROWDED = np.append(np.linspace(-3, 0, 20), np.full(12, 0.6))


def test_the_figures_are_those_of_the_responses():
    values = results(np.linspace(-2, 1, 40), 200, n_broken=50)
    strongest_first = values[np.argsort(-values.mean(axis=1), kind="stable")]
    row = row_of(values)
    assert row["best"] == pytest.approx(values.mean(axis=1).max())
    assert row["solvable"] == pytest.approx(values.any(axis=0).mean())
    assert row["reliability"] == pytest.approx(cronbach(values))
    assert row["reliability_top"] == pytest.approx(cronbach(strongest_first[:10]))
    assert row_of(values, top=25)["reliability_top"] == pytest.approx(
        cronbach(strongest_first[:25])
    )
    assert row["tied_first"] == (irt.rank(matrix_of(values))["rank_best"] == 1).sum()
    assert np.isnan(row["floor"])


@pytest.mark.parametrize(
    ("values", "condition", "words"),
    [
        (results(SPREAD), "healthy", "is not saturated: the best model passes 58.8%"),
        (results(SPREAD + 2.5), "at ceiling", "leaves little room to improve"),
        (results(np.linspace(0, 5, 12), n_broken=900), "at ceiling", "too hard, or broken"),
        (results(CROWDED), "tied at top", "no longer tells its leaders apart"),
        (results(np.linspace(-0.2, 0.2, 8), 40), "no clear leader", "does not tell its leaders"),
        (results([-1, 0, 1]), "too few subjects", "whether it is saturated, which takes 5"),
    ],
)
def test_each_condition_is_named_and_explained(values, condition, words, cli):
    row = row_of(values)
    assert row["condition"] == condition
    assert row["saturated"] == (condition in ("at ceiling", "tied at top"))
    matrix_of(values).save("m")
    assert words in " ".join(cli("health", "m").out.split())
    assert irt.audit_summary(matrix_of(values)).loc["saturation", "ok"] != row["saturated"]


def test_tied_leaders_with_much_room_left_call_for_more_items_and_not_harder_ones(cli):
    for name, shift in {"hard": -2.0, "easy": 1.0}.items():
        matrix_of(results(CROWDED - CROWDED.max() + 1 + shift)).save(name)
    hard, easy = (" ".join(cli("health", name).out.split()) for name in ("hard", "easy"))
    assert "no longer tells its leaders apart" in hard
    assert ("needs more items" in hard, "needs more items" in easy) == (True, False)


def test_partial_runs_are_counted_as_left_out(cli):
    values = results(SPREAD).astype(float)
    values[0, 100:] = np.nan
    matrix_of(values).save("m")
    assert "The figures leave out 1 partial run." in " ".join(cli("health", "m").out.split())


def test_a_leader_that_is_far_ahead_is_at_no_ceiling_though_it_passes_all_that_anyone_does():
    values = np.arange(500) < np.c_[[10, 20, 30, 40, 50, 60, 70, 80, 200]]
    row = row_of(values)
    assert (row["best"], row["solvable"], row["saturated"]) == (0.4, 0.4, False)


def test_the_floor_is_one_over_the_number_of_choices():
    choices = [json.dumps(list("abcd")), json.dumps(["yes", "no"])] * 300
    assert row_of(results(SPREAD), choices=choices)["floor"] == pytest.approx(0.375)


def test_items_that_stand_or_fall_together_count_once():
    values = results(SPREAD, 50)
    copied = row_of(values.repeat(4, axis=1), group=np.arange(200) // 4)
    assert copied["reliability"] == pytest.approx(cronbach(values))


def test_each_block_is_measured_on_those_that_ran_it():
    values = np.hstack([results(SPREAD, 100), results(SPREAD - 1, 200)])
    values[-3:, 100:] = np.nan
    found = irt.health(matrix_of(values, split=np.repeat(["easy", "hard"], [100, 200])))
    assert (found.index.name, list(found["n_subjects"])) == ("block", [12, 9])
    figures = ["best", "solvable", "reliability", "reliability_top", "tied_first"]
    assert list(found.loc["hard", figures]) == pytest.approx(
        list(row_of(values[:9, 100:])[figures])
    )


def test_top_names_the_leaders_and_selects_nothing(cli):
    matrix_of(results(SPREAD)).save("m")
    [row] = cli("health", "m", "--top", 7, "--format", "json").table.itertuples()
    assert (row.n_subjects, row.n_top) == (12, 7)
    assert "--top is 1" in cli("health", "m", "--top", 1, status=2).err


def suite(**costs):
    """`easy` is worn out. `twin` has room left, and follows `hard` more closely than it does."""
    ability = np.linspace(-2, 1, 20)
    shifts = {"easy": 4, "hard": -0.5, "twin": 0}
    parts = []
    for seed, (name, shift) in enumerate(shifts.items()):
        matrix = matrix_of(results(ability + shift, 1000 * (seed + 1), seed))
        rows = matrix.responses.assign(**{column: cost[seed] for column, cost in costs.items()})
        parts.append(irt.ResponseMatrix.from_long(rows).with_facts(name=name))
    return irt.merge(parts, suite=True)


def test_a_suite_says_what_each_benchmark_adds_and_which_could_go(cli):
    matrix = suite()
    found = irt.health(matrix)
    means = irt.rank(matrix)[["easy", "hard", "twin"]]
    for name in means:
        tau = kendalltau(means.mean(axis=1), means.drop(columns=name).mean(axis=1)).statistic
        assert found.loc[name, "tau_without"] == pytest.approx(tau)
    assert list(found["cost_share"]) == pytest.approx([1 / 6, 2 / 6, 3 / 6])
    assert list(found.index[found["could_go"]]) == ["easy"]
    matrix.save("m")
    assert "easy could be dropped" in cli("health", "m").out
    assert not irt.health(matrix.where(benchmark=["hard", "twin"]))["could_go"].any()


def test_a_suites_cost_is_its_tokens_unless_another_column_is_named():
    matrix = suite(output_tokens=[30, 10, 10], seconds=[1, 1, 0])
    assert list(irt.health(matrix)["cost"]) == [30_000, 20_000, 30_000]
    assert list(irt.health(matrix, cost="seconds")["cost"]) == [1000, 2000, 0]
    with refused('no column "usd".*output_tokens and seconds'):
        irt.health(matrix, cost="usd")
    with refused("this is one benchmark"):
        irt.health(matrix.where(benchmark="easy"), cost="seconds")


def test_the_best_result_over_time_is_drawn_where_there_are_dates(tmp_path):
    matrix = matrix_of(np.arange(10) < np.c_[[2, 6, 4, 7]])
    with refused("no dates"):
        irt.plot_health(matrix)
    months = pd.DataFrame({"date": [f"2026-0{k}-01" for k in (1, 2, 3, 4)]}, matrix.subjects.index)
    dated = matrix.with_columns(subjects=months)
    best, dots, solvable = irt.plot_health(dated).lines
    assert list(best.get_ydata()) == pytest.approx([0.2, 0.6, 0.6, 0.7])
    assert list(dots.get_ydata()) == pytest.approx([0.2, 0.6, 0.4, 0.7])
    assert solvable.get_ydata()[0] == pytest.approx(0.7)

    irt.publish(dated, "lab/quiz", dry_run=tmp_path / "hub")
    assert "](best_over_time.png)" in (tmp_path / "hub/README.md").read_text()
    assert Path(tmp_path / "hub/best_over_time.png").exists()
    assert 'id="health"' in (tmp_path / "hub/report.html").read_text()
    irt.publish(matrix, "lab/quiz", dry_run=tmp_path / "hub")
    assert not (tmp_path / "hub/best_over_time.png").exists()
