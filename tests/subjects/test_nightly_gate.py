"""The ways in which a gate on a history could open. All runs are simulated."""

import json
import os
import re
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irt
from tests.support import ROOT, matrix_of, refused, with_trials, write
from tests.support.kinds import KINDS


def days(numbers):
    return [f"2026-01-{day:02}" if day else None for day in numbers]


def runs(rates, n_items=400, unrun=False, items=None, **columns):
    """A run for each rate, by default a day apart."""
    passed = np.random.default_rng(0).random((len(rates), n_items)) < np.c_[rates]
    return described(matrix_of(np.where(unrun, np.nan, passed), **(items or {})), **columns)


def described(matrix, **columns):
    columns.setdefault("date", days(range(1, len(matrix.subjects) + 1)))
    return matrix.with_columns(subjects=pd.DataFrame(columns, matrix.subjects.index))


def gate(matrix, **options):
    return irt.trend(matrix, max_drop=0.02, **options)


SMALL_DROPS = [0.9, 0.5] * 5 + [0.9, 0.3] * 3
NIGHTLY = days(np.repeat(range(1, 9), 2))


@pytest.mark.parametrize("column", ["model", "agent", "llm"])
@pytest.mark.parametrize("dates", [NIGHTLY, days(range(1, 17))], ids=["together", "in turns"])
def test_each_model_is_a_series_by_default(column, dates):
    matrix = runs(SMALL_DROPS, date=dates, **{column: ["large", "small"] * 8})
    [failure] = gate(matrix).failures
    assert failure.startswith("Overall, small is down")
    assert irt.trend(matrix).within == (column,)


def test_the_report_has_a_series_of_each_model(tmp_path):
    matrix = runs(SMALL_DROPS, 100, date=NIGHTLY, model=["large", "small"] * 8)
    page = irt.report(matrix, tmp_path / "report.html").read_text()
    assert "The runs of each <bdi>model</bdi> make a series." in page


def test_a_leaderboard_is_one_series_only_if_you_say_so():
    leaderboard = runs([0.5] * 6, llm=list("aabbcc"), scaffold=list("xyxyxy"))
    with refused("different models, as on a leaderboard"):
        irt.trend(leaderboard)
    assert irt.trend(leaderboard, one_series=True).within == ()


@pytest.mark.parametrize(("days", "is_leaderboard"), [("11234567", False), ("11224567", True)])
def test_subjects_that_often_share_a_date_are_a_leaderboard(days, is_leaderboard, tmp_path):
    matrix = matrix_of(np.random.default_rng(0).integers(0, 2, (8, 60)))
    dates = pd.DataFrame({"date": [f"2026-03-0{day}" for day in days]}, matrix.subjects.index)
    matrix = matrix.with_columns(subjects=dates)
    page = irt.report(matrix, tmp_path / "report.html").read_text()
    assert ('<section id="trend">' in page) != is_leaderboard
    if is_leaderboard:
        with refused("give irt.rank the option against"):
            irt.trend(matrix)


def test_versions_that_follow_one_another_are_one_series():
    matrix = runs([0.8] * 4 + [0.6] * 4, model=["v1"] * 4 + ["v2"] * 4)
    [failure] = gate(matrix).failures
    assert failure.endswith("since s0004.")


def test_a_gate_stops_where_it_cannot_tell_the_series_or_their_order():
    in_turns = runs(SMALL_DROPS, size=["large", "small"] * 8)
    with refused('Give within="size"'):
        gate(in_turns)
    assert not gate(in_turns, within="size")
    assert gate(runs([0.5] * 8, host=["a", "b"] * 4), one_series=True)
    with refused("share a date"):
        gate(runs(SMALL_DROPS, date=NIGHTLY))
    with refused("s0002 and s0003 share a date"):
        gate(runs([0.8, 0.8, 0.3, 0.8], model="bot", date=days([1, 2, 3, 3])))
    with refused("cannot place s0003"):
        gate(runs([0.8, 0.8, 0.8, 0.3], date=days([1, 2, 3, 0])))
    with refused("nothing to compare"):
        gate(runs([0.8]))


@pytest.mark.parametrize(("n_run", "n_nights"), [(20, 1), (199, 1), (0, 1), (20, 7)])
def test_both_gates_fail_a_run_that_lacks_items(n_run, n_nights):
    unrun = (np.arange(10)[:, None] >= 10 - n_nights) & (np.arange(200) >= n_run)
    matrix = runs([0.8] * 10, 200, unrun)
    [failure] = gate(matrix).failures
    assert failure.startswith(f"s0009 lacks {200 - n_run} item")
    if n_run:
        assert not irt.compare(matrix, "s0000", "s0009", max_drop=0.5)
        allowed = gate(matrix, allow_missing=True)
        assert allowed.passed
        assert "s0009 lacks" in allowed.conclusion
    else:
        with refused("no item in common"):
            gate(matrix, allow_missing=True)


def test_items_that_were_retired_can_be_accepted():
    matrix = runs([0.8] * 8, unrun=(np.arange(8)[:, None] >= 4) & (np.arange(400) < 50))
    assert not gate(matrix)
    assert gate(matrix, accept="2026-01-05")


def test_a_run_of_other_items_is_marked_and_does_not_pass():
    matrix = runs([0.8] * 5 + [0.3], unrun=(np.arange(6)[:, None] == 5) ^ (np.arange(400) < 200))
    assert list(irt.trend(matrix).table["unlinked"]) == [False] * 5 + [True]
    assert not gate(matrix)
    with refused("s0005 has no item in common"):
        gate(matrix, allow_missing=True)


def test_a_run_that_lost_its_failed_trials_fails():
    trials = 1.0 * (np.random.default_rng(0).random((4, 100, 3)) < 0.6)
    trials[-1, :, 1:][trials[-1, :, 1:] == 0] = np.nan
    [failure] = gate(described(with_trials(trials))).failures
    assert "short of trials" in failure


def test_a_suites_skipped_benchmark_fails_unless_it_has_no_weight():
    quiz = KINDS["pass or fail"](np.zeros(5), 0)
    other = KINDS["pass or fail"](np.zeros(4), 1).with_facts(name="other")
    matrix = described(irt.merge(quiz, other, suite=True))
    assert gate(matrix).failures[0].startswith("s04 lacks 90 items")
    assert gate(matrix, weight={"other": 0})


def test_a_limit_on_a_slice_that_was_never_compared_stops_the_gate():
    unrun = (np.arange(4)[:, None] < 3) & (np.arange(400) < 100)
    matrix = runs([0.8] * 4, unrun=unrun, items={"topic": ["new"] * 100 + ["old"] * 300})
    with refused('two runs of "new"'):
        irt.trend(matrix, by="topic", max_drop={"new": 0.02})


def test_a_model_that_is_absent_tonight_fails():
    matrix = runs([0.8] * 15, date=NIGHTLY[:-1], model=(["a", "b"] * 8)[:-1])
    [failure] = gate(matrix).failures
    assert failure.startswith("b has no run since s0013")
    assert gate(matrix, allow_missing=True)
    assert gate(matrix.where(model="a"))
    assert not gate(matrix, accept="2026-01-08")


def two_models(a, b):
    dates = [f"2026-01-{when}" for when in [*a.split(), *b.split()]]
    return runs(
        [0.8] * len(dates), date=dates, model=["a"] * len(a.split()) + ["b"] * len(b.split())
    )


@pytest.mark.parametrize(
    ("a", "b", "is_absent"),
    [
        ("02 05 06", "02 05", True),  # after a weekend
        ("01 02 03 04 05", "01 03 04", True),  # It missed a night before.
        ("01T02:10 02T02:40 03T02:05", "01T05:10 02T05:40", True),
        ("01T02:00 01T03:00 01T04:00", "01T02:05 01T03:05", True),
        ("01 02 03 03T21:00", "01 02 03", False),  # Only one was run again.
        ("01T08:00 02T08:00 02T09:00 02T10:00 02T15:00", "01T08:05 02T08:05", False),
        ("01T23:30 02T23:30", "02T00:30 03T00:30", False),  # across midnight
        ("02T02:00 03T02:00", "01T05:00 02T05:00 03T05:00", False),
        ("01 03 05", "02 04", False),  # in turns
    ],
)
def test_a_model_is_absent_if_it_was_due_in_the_latest_round(a, b, is_absent):
    failures = gate(two_models(a, b)).failures
    assert [failure[:12] for failure in failures] == ["b has no run"] * is_absent


def test_only_advice_that_applies_is_given(cli):
    def advice(matrix, name):
        matrix.save(name)
        return " ".join(cli("trend", name, "--max-drop", 0.02, status=1).err.split())

    dropped = advice(runs([0.8, 0.8, 0.4]), "dropped")
    assert "--accept" in dropped
    assert "--allow-missing" not in dropped
    absent = advice(two_models("01 02 03", "01 02"), "absent")
    assert "--where 'model!=b'" in absent
    assert "--accept" not in absent
    cli("trend", "absent", "--max-drop", 0.02, "--where", "model!=b")


@pytest.mark.parametrize(
    ("percents", "odd"),
    [
        ([65, 67, 15, 64, 64, 14], [2]),
        ([65, 5, 64, 64, 67, 34], [1]),
        ([65, 67, 4, 4, 64, 34], [2, 3]),
        ([65, 5, 64, 10, 61, 60, 34, 36, 35], [1, 3]),
        ([5, 65, 64, 34], [0]),
        ([80, 80, 40, 80, 30, 80, 45, 80, 55], [2, 4, 6]),
        ([80, 20, 30, 25, 80, 79, 81, 35, 80, 40], [1, 2, 3, 7]),
    ],
)
def test_earlier_partial_crashes_are_outliers_and_hide_no_drop(percents, odd):
    result = gate(runs(np.array(percents) / 100, 200))
    assert not result
    assert list(np.flatnonzero(result.table["outlier"])) == odd


def test_the_tables_carry_each_series_verdict(cli):
    matrix = runs(SMALL_DROPS, date=NIGHTLY, model=["large", "small"] * 8)
    result = gate(matrix)
    assert result.table["verdict"].dropna().to_dict() == {"s0014": "ok", "s0015": "regression"}
    assert result.changes[["series", "verdict"]].to_numpy().tolist() == [["small", "regression"]]
    assert "verdict" not in irt.trend(matrix).table
    two_models("01 02 03", "01 02").save("absent")
    shown = cli("trend", "absent", "--max-drop", 0.02, "--runs", "--format", "json", status=1).out
    assert [run["verdict"] for run in json.loads(shown) if run["verdict"]] == ["ok", "incomplete"]


def test_slices_never_blunt_the_gate_on_the_whole():
    passed = np.ones((4, 400))
    passed[-1, ::30] = 0
    matrix = described(matrix_of(passed, topic=np.arange(400) // 10))
    assert not gate(matrix)
    assert not gate(matrix, by="topic")


def test_a_model_that_never_passed_anything_fails_until_it_is_accepted():
    matrix = runs([0.8, 0] * 8, date=NIGHTLY, model=["a", "b"] * 8)
    [failure] = gate(matrix).failures
    assert failure.startswith("b has only the worst result in every run")
    assert gate(matrix, accept="s0015")


@pytest.mark.parametrize(("n_before", "n_after"), [(1, 1), (2, 1), (1, 2)])
def test_a_drop_in_one_of_too_few_groups_stops_the_gate(n_before, n_after):
    groups = np.arange(400) // 200
    rates = np.array([[0.9, 0.6]] * n_before + [[0.5, 0.6]] * n_after)[:, groups]
    passed = np.random.default_rng(0).random(rates.shape) < rates
    matrix = described(matrix_of(passed, group=groups))
    with refused('Give by="group"'):
        gate(matrix)
    assert not gate(matrix, by="group")
    assert not gate(matrix, fail_inconclusive=True)


def test_a_model_that_is_run_less_often_or_earlier_at_night_is_not_absent():
    weekly = days([1, 8, 15, *range(1, 21)])
    assert gate(runs([0.8] * 23, date=weekly, model=["weekly"] * 3 + ["daily"] * 20))
    times = [f"{day}T0{2 + k % 2}:00" for k, day in enumerate(NIGHTLY)]
    assert gate(runs([0.8] * 16, date=times, model=["a", "b"] * 8))


@pytest.mark.parametrize("n_sound", [1, 6])
def test_a_crashed_last_run_fails_on_two_groups(n_sound):
    groups = np.arange(400) // 200
    passed = np.random.default_rng(0).random((n_sound + 1, 400)) < np.where(groups, 0.95, 0.4)
    passed[-1] = False
    assert not gate(described(matrix_of(passed, group=groups)))


def test_with_few_groups_luck_seldom_fails_and_a_lasting_drop_does():
    def fails(seed, shift):
        random = np.random.default_rng(seed)
        logits = random.normal(0, 0.4, (10, 5)).repeat(80, axis=1)
        logits[7:] += shift
        matrix = matrix_of(random.random((10, 400)) < expit(logits), group=np.arange(400) // 80)
        return not gate(described(matrix))

    assert sum(fails(seed, 0) for seed in range(30)) <= 2
    assert sum(fails(seed, -1.5) for seed in range(10)) >= 9


def test_a_drop_that_compare_would_fail_is_never_called_passed():
    matrix = described(matrix_of([np.ones(100), np.arange(100) >= 6]))
    assert not irt.compare(matrix, "s0000", "s0001", max_drop=0.02)
    assert gate(matrix).conclusion.startswith("Inconclusive. Overall, the result may be down 6.0")
    assert not gate(matrix, fail_inconclusive=True)


def test_unsteady_runs_never_pass_outright_and_a_new_low_fails():
    unsteady = [0.9, 0.6, 0.8, 0.55, 0.95, 0.7, 0.5, 0.85, 0.6, 0.9]
    assert gate(runs(unsteady)).conclusion.startswith("Inconclusive. Overall, the result varies")
    assert not gate(runs(unsteady), fail_inconclusive=True)
    assert not gate(runs([*unsteady, 0.35]))


def test_the_manuals_workflow_reaches_the_gate_with_nothing_to_commit(tmp_path):
    """Its steps run as on GitHub, each under `bash -e`, with `irt` only noting its calls."""
    workflow = (ROOT / "docs/trend.md").read_text().split("```yaml")[1].split("```")[0]
    steps = [textwrap.dedent(step) for step in re.findall(r"run: \|\n((?: {10}.*\n)+)", workflow)]
    start = "git init -q; echo a > history; git add .; git -c user.name=a -c user.email=a@b.c"
    noting = 'irt() { echo "$1" >> calls; }\n'
    environment = os.environ | {"GITHUB_STEP_SUMMARY": "summary", "GIT_CONFIG_GLOBAL": os.devnull}
    for script in (f"{start} commit -qm start", *steps):
        subprocess.run(["bash", "-ec", noting + script], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "calls").read_text().split() == ["add", "trend"]
    assert "id: add\n        run: |\n          irt add" in workflow
    assert "!cancelled() && steps.add.outcome == 'success'" in workflow


@pytest.mark.parametrize(("n_passes", "n_crashed"), [(4, 1), (1, 3)])
def test_a_crash_fails_on_a_dozen_items(n_passes, n_crashed):
    passed = [np.arange(13) < n_passes] * 10 + [np.zeros(13)] * n_crashed
    [failure] = gate(described(matrix_of(passed))).failures
    assert "only the worst result" in failure


def test_other_models_never_blunt_the_gate_on_one():
    passed = np.ones((4, 20, 400))
    passed[-1, 0, ::30] = 0
    dates = days(np.repeat(range(1, 5), 20))
    matrix = described(matrix_of(passed.reshape(80, 400)), date=dates, model=[*range(20)] * 4)
    assert not gate(matrix.where(model=0))
    assert not gate(matrix)


def test_a_drop_that_the_last_run_mends_does_not_fail():
    assert not gate(runs([0.65] * 6 + [0.45] * 6, 170))
    assert all(gate(runs([0.65] * n + [0.45] * 5 + [0.7], 170)) for n in range(5, 10))


def test_a_wrong_date_cannot_hide_the_latest_run(cli):
    def add(name, passes, date, status=0):
        rows = "".join(f"m,q{k},{int(k < passes)}\n" for k in range(40))
        write(Path(name), f"model,item,correct\n{rows}")
        return cli("add", "history", name, "--date", date, status=status)

    add("first.csv", 30, "2025-03-03")
    assert "in the future" in add("typo.csv", 30, "2205-03-04", status=2).err
    add("early.csv", 30, "2025-03-04T02:00")
    add("crashed.csv", 0, "2025-03-04")
    assert "share a date" in cli("trend", "history", "--max-drop", 0.02, status=2).err


def test_a_few_low_runs_that_are_sure_only_together_are_not_called_passed():
    passed = np.ones((8, 200))
    for night in range(4, 8):
        passed[night, 5 * night : 5 * night + 5] = 0
    result = gate(described(matrix_of(passed[:6])))
    assert result.conclusion.startswith(("Inconclusive", "Failed"))
    assert gate(described(matrix_of(passed[:5]))).conclusion.startswith("Passed")


def test_a_gate_says_when_the_level_that_was_accepted_is_nothing():
    matrix = runs([0.6] * 6 + [0] * 3)
    warning = "The latest results are the worst possible in s0008, as after a crash."
    assert warning in gate(matrix).conclusion
    assert warning in gate(matrix, accept="s0006").conclusion
    assert "worst possible" not in gate(runs([0.6] * 6 + [0.3] * 3)).conclusion
