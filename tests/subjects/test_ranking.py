import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irt
from irt.subjects import separation
from irt.subjects.ranking.rows import rank_by_mean
from tests.support import long, matrix_of, noticed, refused, simulate, with_trials

NAN = np.nan


def without_a_fit(matrix):
    return rank_by_mean(matrix, "accuracy", pd.Series({"": 1.0}), fit=None).frame


def test_accuracy_is_a_mean_over_items_and_ties_share_a_rank():
    rows = [
        ("a", "x", 1),
        ("a", "x", 1),
        ("a", "x", 0),
        ("a", "y", 0),
        ("b", "x", 1),
        ("c", "y", 1),
    ]
    by_default = irt.rank(long(*rows))
    assert by_default["rank"].to_dict() == {"c": 1, "b": 2, "a": 3}
    assert set(by_default["ranked_by"]) == {"ability"}
    ranking = irt.rank(long(*rows), "accuracy")
    assert ranking["rank"].to_dict() == {"b": 1, "c": 1, "a": 3}
    assert ranking.loc[
        "a", ["accuracy", "coverage", "n_successes", "n_responses"]
    ].tolist() == pytest.approx([1 / 3, 1, 2, 4])


def test_a_figure_that_lacks_items_is_marked_wherever_it_is_shown(cli):
    values = simulate(4, 200).matrix.wide().to_numpy(copy=True)
    values[0, 0] = NAN
    matrix = matrix_of(values, topic=np.where(np.arange(200) < 4, "small", "large"))
    ranking = irt.rank(matrix, by="topic")
    assert ranking.loc[ranking["partial"], "topic"].to_dict() == {"s0000": "small"}
    matrix.save("m")
    for options in ([], ["--by", "topic", "--wide"]):
        lines = cli("rank", "m", *options).out.splitlines()
        [marked] = [line for line in lines if "†" in line and "s000" in line]
        assert "s0000" in marked


def test_an_ability_on_the_prior_is_marked_and_shown_as_a_bound(cli):
    values = simulate(8, 60).matrix.wide().to_numpy(copy=True)
    values[0] = 1
    matrix_of(values).save("m")
    ranking = irt.rank(irt.read("m"), "ability")
    assert list(ranking.index[ranking["on_prior"]]) == ["s0000"]
    headline, _, _, first_row, *_ = cli("rank", "m", "--metric", "ability").out.splitlines()
    assert headline.startswith("s0000 leads by ability")
    assert first_row.split()[1:3] == ["s0000", ">"]


def test_a_cost_says_how_many_responses_it_rests_on():
    matrix = simulate(3, 100).matrix
    cost = np.ones((3, 100))
    cost[1, :2] = NAN
    cost[2, :50] = NAN
    costed = irt.ResponseMatrix.from_long(matrix.responses.assign(usd=cost.ravel()))
    ranking = irt.rank(costed, against="usd").sort_index()
    assert list(ranking["against_coverage"]) == [1, 0.98, 0.5]
    assert list(ranking["usd"].isna()) == [False, False, True]


def test_pass_at_k():
    matrix = with_trials(np.array([[[1, 0, 0, 0], [1, 1, 0, NAN], [1, NAN, NAN, NAN]]]))
    with noticed("leaves out 1 cell with fewer than 2 trials"):
        assert irt.rank(matrix, "pass@2")["pass@2"].item() == pytest.approx((0.5 + 1) / 2)
    with refused("most here is 4"):
        irt.rank(matrix, "pass@5")


def test_group_accuracy_is_taken_per_trial_and_skips_broken_groups():
    matrix = with_trials(np.array([[[1, 1], [1, 0], [1, 1], [NAN, NAN]]]))
    grouped = matrix.with_columns(items=pd.DataFrame({"group": list("aabb")}, matrix.items.index))
    with noticed("2 attempts at a group with an unobserved item"):
        assert irt.rank(grouped, "group_accuracy")["group_accuracy"].item() == 0.5


def test_score_and_compiled_are_null_where_unknown():
    rows = [
        ("a", "x", 0, 0.5, "wrong answer"),
        ("a", "y", 0, 0.0, "compile error"),
        ("b", "x", 1, None, None),
    ]
    matrix = long(*rows, columns=("subject", "item", "response", "score", "status"))
    assert irt.rank(matrix, "compiled").loc["a", "compiled"] == 0.5
    ranking = irt.rank(matrix, "score")
    assert (ranking.loc["a", "score"], ranking.loc["b", "rank"]) == (0.25, pd.NA)


def test_slices_follow_the_tier_order_and_keep_the_whole_fits_ability():
    matrix = matrix_of([[1, 1, 0, 1], [0, 1, 1, 0]], tier=["hard", "easy", "easy", None])
    ranking = irt.rank(matrix, by="tier")
    assert list(zip(ranking.index, ranking["tier"], strict=True))[::2] == [
        ("s0001", "easy"),
        ("s0000", "hard"),
        ("s0000", "(none)"),
    ]
    assert ranking.groupby("subject")["ability"].nunique().tolist() == [1, 1]


def test_a_lone_subject_has_no_ability():
    with noticed("Only one subject"):
        assert irt.rank(matrix_of([[1, 0]]))["ability"].isna().all()


def test_intervals_at_the_ends_are_wilsons():
    ranking = irt.rank(matrix_of([[1] * 20, [0] * 20]))
    assert ranking[["lower", "upper"]].to_numpy().ravel().tolist() == pytest.approx(
        [0.8389, 1, 0, 0.1611], abs=1e-4
    )


@pytest.mark.parametrize(("size", "spread"), [(1, 0), (3, 2.5), (10, 1.5)])
def test_intervals_cover_whatever_the_grouping(size, spread):
    random, ability = np.random.default_rng(0), np.linspace(-3, 2, 1500)[:, None]
    truth = expit(ability + spread * random.normal(size=4000)).mean(axis=1)
    probability = expit(ability + spread * random.normal(size=(1500, 50))).repeat(size, axis=1)
    matrix = matrix_of(
        random.random(probability.shape) < probability, group=np.arange(50 * size) // size
    )
    table = without_a_fit(matrix).sort_index()
    assert ((table["lower"] <= truth) & (truth <= table["upper"])).mean() == pytest.approx(
        0.95, abs=0.02
    )


def test_equal_subjects_are_seldom_separated():
    random, shares = np.random.default_rng(0), []
    for _ in range(300):
        table = without_a_fit(matrix_of(random.random((8, 200)) < random.random(200)))
        shares.append(((table["rank_best"] > 1) | (table["rank_worst"] < 8)).mean())
    assert np.mean(shares) <= 0.05


def test_pairing_separates_what_overlapping_intervals_do_not(monkeypatch):
    matrix = matrix_of([np.arange(200) < 110, np.arange(200) < 100])
    ranking = irt.rank(matrix)
    assert ranking["upper"].iloc[1] > ranking["accuracy"].iloc[0]
    assert ranking["rank_worst"].tolist() == [1, 2]
    monkeypatch.setattr(separation, "MOST_PAIRED_WORK", 0)
    assert irt.rank(matrix)["rank_worst"].tolist() == [2, 2]


def test_ability_splits_into_the_planted_parts(agents):
    effects = irt.split_ability(agents)
    assert not effects["assumes_sum"].any()
    assert irt.split_ability(agents.where(scaffold="planner"))["assumes_sum"].all()
    assert list(effects.loc["scaffold"].index) == ["planner", "reactor", "scripter"]
    assert list(effects.loc["llm"].index) == sorted(effects.loc["llm"].index)
    assert (
        effects.loc[("scaffold", "planner"), "lower"]
        > 0
        > effects.loc[("scaffold", "scripter"), "upper"]
    )
    with refused("no llm or scaffold"):
        irt.split_ability(simulate(4, 9).matrix)


def test_samples_run_from_hardest_to_easiest_and_prefer_text():
    table = irt.sample(matrix_of([[1, 1, 1, 0], [0, 0, 1, 0]], text=[None, "b", None, None]), 3)
    assert table["solve_rate"].to_dict() == {"q0003": 0, "q0001": 0.5, "q0002": 1}
    assert table.loc["q0001", ["solved_by", "failed_by"]].tolist() == [["s0000"], ["s0001"]]
    assert len(irt.sample(matrix_of([[1, 1]]), 9)) == 2
