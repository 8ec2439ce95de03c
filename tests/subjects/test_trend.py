"""Runs over time, all simulated."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr, ndtri

import irt
from tests.support import ROOT, contents, frame, matrix_of, refused, with_trials
from tests.support.kinds import KINDS

NIGHTS = np.arange(30)[:, None]


def dated(matrix):
    dates = pd.date_range("2026-03-01", periods=len(matrix.subjects)).strftime("%Y-%m-%d")
    return matrix.with_columns(subjects=pd.DataFrame({"date": dates}, matrix.subjects.index))


def history(shift=0.0, seed=0, unrun=False):
    random = np.random.default_rng(seed)
    logits = np.linspace(4, -4, 400) + shift + np.zeros(NIGHTS.shape)
    passed = np.where(unrun, np.nan, random.random(logits.shape) < expit(logits))
    return dated(matrix_of(passed, tier=np.resize(["easy", "hard"], 400)))


def kinds(result):
    return list(
        zip(result.changes["subject"].str[1:].astype(int), result.changes["kind"], strict=True)
    )


def test_a_step_a_drift_and_a_swap_are_told_apart():
    assert kinds(irt.trend(history(-1.0 * (NIGHTS >= 12)))) == [(12, "step")]
    assert kinds(irt.trend(history(np.resize([1.2, -1.2], 400) * (NIGHTS >= 20)))) == [
        (20, "behaviour")
    ]
    [drift] = irt.trend(history(-0.05 * NIGHTS)).changes.itertuples()
    assert (drift.kind, drift.earliest < "s0006", drift.latest > "s0023") == ("drift", True, True)
    assert drift.difference == pytest.approx(-0.16, abs=0.04)


@pytest.mark.parametrize("loss", [1.5, 99])
def test_one_bad_run_is_no_change_unless_it_is_the_last(loss):
    result = irt.trend(history(-loss * (NIGHTS == 17)), max_drop=0.02)
    assert (bool(result), len(result.changes)) == (True, 0)
    assert list(result.table.index[result.table["outlier"]]) == ["s0017"]
    result = irt.trend(history(-loss * (NIGHTS == 29)), max_drop=0.02)
    assert (bool(result), result.changes["confirmed"].tolist()) == (False, [False])


def test_a_drop_across_an_outage_fails_the_gate():
    outage = -99.0 * ((NIGHTS >= 15) & (NIGHTS < 22))
    assert irt.trend(history(outage), max_drop=0.02)
    assert not irt.trend(history(outage - 0.6 * (NIGHTS >= 22)), max_drop=0.02)


def test_a_lucky_night_or_two_is_no_baseline():
    assert irt.trend(history(1.0 * np.isin(NIGHTS, [14, 15])), max_drop=0.02)
    assert not irt.trend(history(1.0 * ((NIGHTS >= 10) & (NIGHTS < 20))), max_drop=0.02)


def test_a_fall_is_dated_from_where_it_began_and_not_from_a_dip_that_was_mended():
    dip = -0.8 * ((NIGHTS >= 6) & (NIGHTS < 12))
    result = irt.trend(history(dip - 1.0 * (NIGHTS >= 22)), max_drop=0.02)
    [failure] = result.failures
    assert "s0022" in failure
    assert "s0006" not in failure


def test_a_climb_by_uneven_steps_is_a_drift_and_the_same_runs_shuffled_are_not():
    random = np.random.default_rng(0)
    levels = 0.08 * NIGHTS + random.normal(0, 0.6, NIGHTS.shape)
    [drift] = irt.trend(history(levels)).changes.itertuples()
    assert drift.difference > 0.1
    assert irt.trend(history(random.permutation(levels))).changes.empty


def test_only_a_drop_that_is_still_in_force_fails_until_it_is_accepted():
    assert irt.trend(history(-1.0 * (NIGHTS // 10 == 1)), max_drop=0.02)
    two_steps = history(-0.6 * (NIGHTS // 10))  # of 7 points each
    assert not irt.trend(two_steps, max_drop=0.1)
    assert not irt.trend(two_steps, max_drop=0.02, accept="s0012")
    assert irt.trend(two_steps, max_drop=0.02, accept="2026-03-23")
    gapped = two_steps.where(subject=["s0000", "s0001", "s0025", "s0026"])
    assert not irt.trend(gapped, max_drop=0.02, accept="2026-03-02")
    assert irt.trend(gapped, max_drop=0.02, accept="2026-03-10")  # a day with no run
    with refused("keep the gate open"):
        irt.trend(two_steps, max_drop=0.02, accept="2027-01-01")


def test_each_slice_has_its_limit():
    matrix = history(-1.0 * (NIGHTS >= 15) * (np.arange(400) % 2))
    assert not irt.trend(matrix, by="tier", max_drop={"overall": 0.3, "hard": 0.05})
    assert irt.trend(matrix, by="tier", max_drop={"overall": 0.3, "easy": 0.05})
    with refused("no slice"):
        irt.trend(matrix, by="tier", max_drop={"hrad": 0.05})


def test_items_that_come_and_go_leave_the_level_alone():
    result = irt.trend(
        history(unrun=np.where(NIGHTS < 15, np.arange(400) >= 300, np.arange(400) < 100))
    )
    assert result.changes.empty
    assert np.ptp(result.table["unadjusted"]) > 0.25
    assert result.table["accuracy"].to_numpy().reshape(2, -1).mean(axis=1) == pytest.approx(
        [0.5] * 2, abs=0.015
    )


def test_two_runs_give_what_compare_gives():
    pair = history(-1.5 * (NIGHTS == 1)).where(subject=["s0000", "s0001"])
    found, compared = (
        irt.trend(pair).changes.iloc[0],
        irt.compare(pair, "s0000", "s0001").table.iloc[0],
    )
    fields = ["difference", "lower", "upper"]
    assert list(found[fields]) == pytest.approx(list(compared[fields]))
    assert sorted(found["newly_failed"]) == sorted(compared["newly_failed"])


def test_a_nights_own_luck_raises_few_alarms():
    lucks = np.random.default_rng(1).normal(0, 0.3, (20, 30, 1))
    assert sum(len(irt.trend(history(luck, k)).changes) > 0 for k, luck in enumerate(lucks)) <= 2


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_matrix_is_quiet_until_it_changes(kind):
    unchanged = [dated(KINDS[kind](np.zeros(12), seed)) for seed in range(5)]
    assert sum(len(irt.trend(runs, one_series=True).changes) > 0 for runs in unchanged) <= 1
    matrix = dated(KINDS[kind](np.repeat([0.6, -0.6], 6), 0))
    result = irt.trend(matrix, max_drop=0.05, one_series=True)
    assert not result
    assert result.changes.query("slice == 'overall'")["subject"].tolist() == ["s06"]
    assert list(result.table["unadjusted"]) == pytest.approx(
        list(irt.rank(matrix).sort_index()["accuracy"])
    )


def test_every_output(cli):
    history(-1.0 * (NIGHTS >= 12)).save("m")
    gate = "trend", "m", "--max-drop", 0.02
    assert cli(*gate, "--plot", "t.svg", status=1).out.startswith("Failed. Overall, the")
    assert cli(*gate, "--format", "markdown", status=1).out.startswith("### Failed")
    assert cli("trend", "m", "--format", "csv").out.startswith("series,slice,subject")
    assert len(cli("trend", "m", "--runs", "--format", "json").table) == 30
    cli("report", "m", "-o", "r.html")
    assert "The results changed once in 30 runs." in Path("r.html").read_text()


def falling_models(n):
    """Each has six nights, and loses its own 40 items on the fourth."""
    model, night = np.divmod(np.arange(6 * n), 6)
    lost = (night[:, None] >= 3) & (np.arange(200) // 40 == model[:, None])
    matrix = matrix_of(~lost)
    runs = pd.DataFrame({"model": [f"m{k}" for k in model], "step": night}, matrix.subjects.index)
    return matrix.with_columns(subjects=runs)


def test_a_summary_of_many_changes_lists_the_latest_of_all_series(cli):
    model, night = np.divmod(np.arange(12 * 8), 8)
    night_of_fall = np.where(model == 0, 5, 3)  # The first series is the last to change.
    lost = (night >= night_of_fall)[:, None] & (np.arange(200) < 60)
    matrix = matrix_of(~lost)
    runs = pd.DataFrame(
        {"model": [f"m{k:02}" for k in model], "step": night}, matrix.subjects.index
    )
    matrix.with_columns(subjects=runs).save("m")
    summary = cli("trend", "m", "--over", "step", "--within", "model", "--format", "markdown").out
    rows = [line for line in summary.splitlines() if line.startswith("| m")]
    assert "the latest 10 of 12" in summary
    assert rows[-10].startswith("| m00 | 5 |")


def test_the_items_that_moved_are_named_for_each_series_or_said_to_be_cut(cli):
    def printed(n):
        falling_models(n).save(f"m{n}")
        return " ".join(cli("trend", f"m{n}", "--over", "step", "--within", "model").out.split())

    two = printed(2)
    assert "Since s0003, results are much worse on 40 items: q0000" in two
    assert "Since s0009, results are much worse on 40 items: q0040" in two
    assert "Items are named for" not in two
    assert "Items are named for only 3 of the 5 series that changed." in printed(5)


def test_many_series_have_a_panel_each_on_one_scale():
    assert not irt.plot_trend(irt.trend(falling_models(3), "step", within="model")).child_axes
    panels = irt.plot_trend(irt.trend(falling_models(5), "step", within="model")).child_axes
    assert [panel.get_title("left").strip() for panel in panels] == [f"m{k}" for k in range(5)]
    assert len({panel.get_ylim() for panel in panels}) == 1
    for panel in panels:
        assert list(panel.lines[-1].get_ydata()) == pytest.approx([1] * 3 + [0.8] * 3)
        assert len(panel.collections[0].get_segments()) == 6  # Each run's interval


def tonight(passed):
    rows = frame(passed[None]).stack().rename_axis(["model", "item"]).rename("passed")
    rows.rename({"s0000": "ours"}).to_csv("results.csv")


def test_the_manuals_nightly_loop(cli):
    workflow = (ROOT / "docs/trend.md").read_text()
    add, gate = (
        shlex.split(line.partition(">")[0]) for line in re.findall(r"^ +irt (.*)", workflow, re.M)
    )
    wide = history(-1.5 * (NIGHTS >= 4)).wide().to_numpy()
    for night, status in enumerate([2, 0, 0, 0, 1]):
        tonight(wide[night])
        words = [word.replace("$(date -u +%F)", f"2026-03-0{night + 1}") for word in add]
        assert cli(*words).out.startswith("Added ours@")
        cli(*gate, status=status)
    before = contents(Path("history"))
    assert "already" in cli(*words).out
    tonight(wide[9])
    assert "other results" in cli(*words, status=2).err
    assert contents(Path("history")) == before


@pytest.mark.parametrize("first_given", [0, 2], ids=["whole", "rest"])
def test_a_run_can_be_completed_but_not_changed(cli, first_given):
    rows = pd.DataFrame(
        {"model": list("aaaabbbb"), "item": list("wxyz") * 2, "passed": [1, 0, 1, 1, 0, 0, 1, 0]}
    )

    def add(table, status=0):
        table.to_csv("results.csv", index=False)
        return cli("add", "history", "results.csv", "--date", "2026-03-04", status=status)

    add(rows.drop([2, 3]))
    changed = rows.assign(passed=rows["passed"].mask(rows.index == 0, 0))
    assert "other results for a@2026-03-04, so" in add(changed, status=2).err
    assert add(rows[first_given:]).out.startswith("Added the missing results of a@2026-03-04. ")
    assert list(irt.read("history").wide().to_numpy().ravel()) == list(rows["passed"])
    assert "already" in add(rows.drop([2, 3])).out


def test_a_run_graded_otherwise_is_refused(cli):
    keyed = matrix_of([[1, 0]], key=["A", "B"])
    keyed.with_facts(graders=({"timeout": 4},)).save("first")
    keyed.with_facts(graders=({"timeout": 1},)).save("quicker")
    matrix_of([[1, 0]], key=["A", "C"]).with_facts(graders=({"timeout": 4},)).save("rekeyed")
    cli("add", "history", "first", "--date", "2026-03-01")
    for name, cause in (("quicker", "timeout"), ("rekeyed", "key differs")):
        assert cause in cli("add", "history", name, "--date", "2026-03-02", status=2).err
    assert "not a date" in cli("add", "history", "first", "--date", "tonight", status=2).err


def test_a_lasting_change_on_a_small_set_of_items_is_found_but_not_one_flip():
    passed = np.tile(np.arange(20) < 12, (30, 1))
    assert irt.trend(
        dated(matrix_of(passed & ~((NIGHTS >= 20) & (np.arange(20) < 1))))
    ).changes.empty
    assert kinds(irt.trend(dated(matrix_of(passed & ~((NIGHTS >= 20) & (np.arange(20) < 6)))))) == [
        (20, "step")
    ]


def test_a_run_is_known_again_under_another_spelling_of_its_date(cli):
    irt.simulate(1, 40).save("run")
    cli("add", "history", "run", "--date", "2026-03-18")
    assert "already" in cli("add", "history", "run", "--date", "2026/03/18").out


def moved(row):
    return sorted(row["newly_failed"]), sorted(row["newly_solved"])


def test_with_trials_both_gates_list_the_same_items():
    """An item is solved if two of its four trials pass, however small the move across that."""
    passes = np.repeat([[4, 2, 1, 4, 1], [0, 1, 2, 2, 0]], [30, 7, 3, 5, 5], axis=1)
    matrix = dated(with_trials(1.0 * (np.arange(4) < passes[..., None])))
    items = list(matrix.items.index)
    expected = items[:37], items[37:40]
    assert moved(irt.compare(matrix, "s0000", "s0001").table.iloc[0]) == expected
    assert moved(irt.trend(matrix).changes.iloc[0]) == expected


def test_among_many_runs_an_item_that_hovers_about_a_half_is_not_listed():
    passed = np.ones((10, 100))
    passed[5:, :30] = 0
    passed[:, 30] = [1, 0, 1, 0, 1, 0, 1, 0, 1, 0]  # from 3 of 5 to 2 of 5
    passed[:, 31] = [1, 1, 0, 1, 1, 0, 0, 1, 0, 0]  # from 4 of 5 to 1 of 5
    [lost] = irt.trend(dated(matrix_of(passed))).changes["newly_failed"]
    assert sorted(lost) == [f"q{item:04}" for item in [*range(30), 31]]


def test_a_score_that_moves_by_just_a_quarter_is_listed_by_both_gates():
    matrix = dated(matrix_of([[0.35] * 40 + [0.5] * 10, [0.1] * 40 + [0.26] * 10]))
    expected = list(matrix.items.index[:40]), []
    assert moved(irt.compare(matrix, "s0000", "s0001").table.iloc[0]) == expected
    assert moved(irt.trend(matrix).changes.iloc[0]) == expected


def test_an_overwhelming_drop_on_three_groups_is_measured():
    passed = np.random.default_rng(0).random((4, 900)) < np.c_[[0.9, 0.9, 0.2, 0.2]]
    [change] = irt.trend(dated(matrix_of(passed, group=np.arange(900) % 3))).changes.itertuples()
    assert change.lower < change.difference < change.upper < -0.5


def test_the_p_of_a_step_between_two_runs_is_mcnemars():
    old = np.arange(200) < 100
    new = (np.arange(200) >= 30) & (np.arange(200) < 105)
    z = (30 - 5 - 1) / np.sqrt(30 + 5)
    assert irt.trend(dated(matrix_of([old, new]))).changes["p"].item() == pytest.approx(
        2 * ndtr(-z)
    )


def losing(n_lost, **item_columns):
    return dated(matrix_of([np.ones(200), np.arange(200) >= n_lost], **item_columns))


def test_a_step_between_two_runs_is_listed_at_three_percent():
    """By McNemar's test, 6 lost items have p = 0.041, and 7 have 0.023."""
    assert [len(irt.trend(losing(n_lost)).changes) for n_lost in (6, 7)] == [0, 1]


def test_slices_share_one_chance_of_a_false_alarm():
    """Among five slices a step needs p <= 0.006. Nine lost items have 0.0077, and ten 0.0044."""
    topics = np.arange(200) // 40
    nine = irt.trend(losing(9, topic=topics), by="topic")
    ten = irt.trend(losing(10, topic=topics), by="topic")
    assert list(nine.changes["slice"]) == ["overall"]
    assert list(ten.changes["slice"]) == ["overall", "0"]


def test_the_gate_on_two_runs_asks_for_a_fortieth_of_five_percent():
    """That is p <= 0.00125. Twelve lost items have 0.0015, and thirteen 0.0009."""
    assert irt.trend(losing(12), max_drop=0.02).conclusion.startswith("Inconclusive")
    assert irt.trend(losing(13), max_drop=0.02).conclusion.startswith("Failed")


def test_the_runs_luck_widens_the_interval_of_a_change():
    """Four items flip together every night, so apart from the step each z is 2 or -2."""
    steady = np.ones((10, 200))
    steady[5:, :80] = 0
    lucky = steady.copy()
    lucky[[1, 3, 6, 8], -4:] = 0
    degrees = 2 / 3 * 7
    inflation = (2 + degrees * np.var([2, -2] * 4, ddof=1)) / (2 + degrees)

    def margin(passed):
        [change] = irt.trend(dated(matrix_of(passed))).changes.itertuples()
        return change.upper - change.difference

    assert margin(lucky) / margin(steady) == pytest.approx(np.sqrt(inflation))


def test_an_adjusted_figure_is_named_so_and_is_never_below_what_was_scored(cli):
    """Weak early runs have only the easy items, and strong later ones only the hard."""
    ability = np.linspace(-4, 4, 30)[:, None]
    difficulty = np.linspace(-5, 5, 40)
    scores = expit(ability - difficulty)
    matrix = dated(matrix_of(np.where(np.abs(ability - difficulty) < 2, scores, np.nan)))
    result = irt.trend(matrix)
    assert result.table["adjusted"].all()
    assert (result.table["accuracy"] >= matrix.wide().sum(axis=1) / 40).all()
    assert list(result.table["accuracy"]) == pytest.approx(scores.mean(axis=1), abs=0.06)
    assert irt.plot_trend(result).get_ylabel() == "adjusted mean score"
    assert f"Last: s0029 at {matrix.wide().iloc[-1].mean():.3f}" in result.to_markdown()
    matrix.save("m")
    assert "A figure marked * is adjusted" in cli("trend", "m", "--runs").out


def test_a_short_dip_in_a_long_history_is_found():
    nights = np.arange(200)[:, None]
    logits = np.linspace(4, -4, 400) - 0.5 * ((nights >= 120) & (nights < 128))
    passed = np.random.default_rng(0).random(logits.shape) < expit(logits)
    found = kinds(irt.trend(dated(matrix_of(passed))))
    assert [night for night, _ in found] == pytest.approx([120, 128], abs=1)


def test_a_fall_to_nothing_that_lasts_is_listed_however_unsteady_the_runs_were():
    random = np.random.default_rng(0)
    passed = random.random((40, 30)) < random.uniform(0.1, 0.9, (40, 1))
    passed[37:] = False
    result = irt.trend(dated(matrix_of(passed)))
    assert kinds(result) == [(37, "step")]
    assert result.changes["upper"].item() < 0


def test_crashes_are_named_apart_from_odd_runs():
    conclusion = irt.trend(history(-99.0 * (NIGHTS == 5) - 1.5 * (NIGHTS == 17))).conclusion
    assert "solved nothing while the runs around did better: s0005." in conclusion
    assert "1 brief dip or spike: s0017." in conclusion


def test_a_change_of_behaviour_shows_its_turnover_and_no_interval_of_the_mean(cli):
    passed = np.tile(np.arange(100) % 2, (10, 1))
    passed[5:, :30] = 1 - passed[5:, :30]
    matrix = dated(matrix_of(passed))
    [change] = irt.trend(matrix).changes.itertuples()
    assert (change.kind, change.turnover) == ("behaviour", pytest.approx(0.3))
    assert 0 < change.turnover_lower < 0.3 < change.turnover_upper
    matrix.save("m")
    [row] = [line for line in cli("trend", "m").out.splitlines() if line.startswith("2026-")]
    assert row.split()[-6:-3] == ["+0.0", "–", "30.0%"]


def test_a_step_on_too_few_items_for_their_test_has_the_interval_of_its_own():
    passed = np.ones((40, 14))
    passed[20:, :3] = 0
    [change] = irt.trend(dated(matrix_of(passed))).changes.itertuples()
    assert (change.kind, change.difference) == ("step", pytest.approx(-3 / 14))
    assert change.upper / change.difference == pytest.approx(1 + 1.959964 / ndtri(change.p / 2))


@pytest.mark.parametrize("n_runs", range(8, 12))
def test_runs_that_go_up_and_down_in_turn_never_pass_the_gate(n_runs):
    passed = np.arange(200) < np.resize([100, 160], n_runs)[::-1, None]
    assert not irt.trend(dated(matrix_of(passed)), max_drop=0.02, fail_inconclusive=True)
