"""Runs of one model under different settings are separate subjects, however they meet."""

from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest

import irt
from tests.support import assert_same, long, refused, totals, write
from tests.support.harnesses import LOGS


def log(folder, task="quiz", model="m", value="C", scorer="match", arguments=None, **config):
    content = {
        "version": 2,
        "status": "success",
        "eval": {"task": task, "model": model, "model_args": arguments},
        "plan": {"config": config},
        "samples": [{"id": 1, "epoch": 1, "input": "Q", "scores": {scorer: {"value": value}}}],
    }
    write(folder / f"{task}.json", content)
    return folder


@pytest.fixture
def folders(tmp_path):
    """The first has two tasks, and the temperature that the second differs in varies by task."""
    log(tmp_path / "a", "quiz", temperature=0)
    log(tmp_path / "a", "essay", temperature=1)
    log(tmp_path / "b", "quiz", value="I", temperature=1)
    log(tmp_path / "c", "quiz", value="I", temperature=0, reasoning_effort="low")
    log(tmp_path / "d", "quiz", model="other", temperature=1)
    return sorted(tmp_path.iterdir())


def test_building_apart_and_merging_is_building_together(folders):
    together = irt.read_logs(*folders)
    assert totals(together) == {
        "m@reasoning_effort=low@temperature=0": (0, 1),
        "m@temperature=0": (1, 1),
        "m@temperature=1": (1, 2),
        "other": (1, 1),
    }
    parts = [irt.read_logs(folder) for folder in folders]
    assert_same(irt.merge(parts), together)
    for first, second, third in permutations(parts[:3]):
        assert_same(irt.merge(irt.merge(first, second), third, parts[3]), together)


def test_a_suite_keeps_them_apart_after_saving(tmp_path):
    for task, effort in (("quiz", "low"), ("essay", "high"), ("sums", "high")):
        built = irt.read_logs(log(tmp_path / task, task, reasoning_effort=effort))
        built.save(tmp_path / "built" / task)
    suite = irt.merge([irt.read(path) for path in (tmp_path / "built").iterdir()], suite=True)
    assert totals(suite) == {"m@reasoning_effort=high": (2, 2), "m@reasoning_effort=low": (1, 1)}


def test_runs_under_the_same_settings_stay_one_subject(tmp_path):
    quiz = irt.read_logs(log(tmp_path / "a", "quiz", max_tokens=5, max_connections=2))
    essay = irt.read_logs(log(tmp_path / "b", "essay", max_tokens=900))
    assert totals(irt.merge(quiz, essay, long(("m", "extra", 0)))) == {"m": (2, 3)}


def test_the_users_own_ids_hold(tmp_path):
    low = irt.read_logs(log(tmp_path / "a", "quiz", reasoning_effort="low"))
    high = irt.read_logs(log(tmp_path / "b", "essay", reasoning_effort="high"))
    assert set(totals(irt.merge(low.rename({"m": "quick"}), high))) == {"quick", "m"}
    assert len(irt.merge(low.rename({"m": "x"}), high.rename({"m": "x"})).subjects) == 2
    alias = irt.read_logs(log(tmp_path / "c", "essay", model="lab/m"))
    assert totals(irt.merge(low, alias.rename({"lab/m": "m"}))) == {"m": (2, 2)}


def test_a_history_follows_one_model_through_a_change_of_settings(cli):
    for day, effort in enumerate(("low", "low", "high"), 1):
        tonight = log(Path("tonight"), reasoning_effort=effort)
        cli("add", "history", tonight, "--date", f"2026-01-0{day}")
    assert irt.read("history").subjects["model"].to_dict() == {
        f"m@2026-01-0{day}": "m" for day in (1, 2, 3)
    }


def test_checkpoints_in_two_folders_are_two_subjects(tmp_path):
    folders = [log(tmp_path / name, model=f"/home/{name}/tuned") for name in ("ann", "bo")]
    assert list(irt.read_logs(folders[0]).subjects.index) == ["tuned"]
    merged = irt.merge([irt.read_logs(folder) for folder in folders])
    assert_same(merged, irt.read_logs(*folders))
    assert len(merged.subjects) == 2
    assert "home" not in merged.subjects.to_csv()


def test_no_secret_or_path_is_kept_and_a_new_key_makes_no_new_subject(tmp_path):
    def built(name, secret, checkpoint):
        options = {
            "api_key": secret,
            "api_base": f"https://ann:{secret}@inner.example/v1?key={secret}",
            "extra": {"Authorization": secret, "depth": 2},
            "flags": ["api_key=hush"],
            "weights": f"/srv/inner/{checkpoint}",
        }
        trial = LOGS["harbor"]["job/a__1/result.json"] | {
            "task_name": name,
            "config": {"agent": {"kwargs": options}},
        }
        return irt.read_logs(write(tmp_path / name / "result.json", trial))

    merged = irt.merge(built("a", "hush1", "x"), built("b", "hush2", "x"), built("c", "hush3", "y"))
    assert sorted(totals(merged).values()) == [(1, 1), (2, 2)]
    kept = merged.subjects.to_csv()
    assert [word for word in ("hush", "inner", "ann:") if word in kept] == []


def test_runs_of_one_task_need_one_metric(tmp_path):
    folders = [log(tmp_path / name, model=name, scorer=name) for name in ("match", "includes")]
    parts = [irt.read_logs(folder) for folder in folders]
    with refused("quiz are judged by different metrics: includes and match"):
        irt.read_logs(*folders)
    with refused("different metrics.*comparable=True"):
        irt.merge(parts)
    accepted = irt.merge(parts, comparable=True)
    assert_same(accepted, irt.read_logs(*folders, comparable=True))
    later = irt.read_logs(log(tmp_path / "later", model="later"))
    assert len(irt.merge(accepted, later).subjects) == 3


def test_a_users_column_of_that_name_is_not_misread():
    matrix = long(("a", "q", 1), subjects=pd.DataFrame({"run_settings": ["fast"]}, ["a"]))
    with refused("give it another heading"):
        irt.merge(matrix, long(("b", "q", 1)))
