"""A merge does not join results that are on different items, or were graded differently."""

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import long, matrix_of, noticed, refused, simulate, write


def graded(folder, **settings):
    write(folder / "all_results.json", {70: [[True]]})
    if settings:
        write(folder / "grader.json", {"split": "test"} | settings)
    return folder


@pytest.mark.parametrize(("settings", "cause"), [({"timeout": 1}, "timeout"), ({}, "harness")])
def test_runs_graded_differently_are_joined_only_if_asked(tmp_path, settings, cause):
    folders = [graded(tmp_path / "a", timeout=4), graded(tmp_path / "b", **settings)]
    parts = [irt.read_apps(folder) for folder in folders]
    with refused(rf"graded differently \({cause}\).*comparable=True"):
        irt.read_apps(*folders)
    with refused(rf"graded differently \({cause}\)"):
        irt.merge(parts)
    with refused(rf"graded differently \({cause}\)"):
        irt.merge(parts, suite=True)
    assert cause in irt.read_apps(*folders, comparable=True).benchmark.description
    accepted = irt.merge(parts, comparable=True)
    assert "taken to be comparable" in str(accepted.benchmark.history[-1])
    later = irt.read_apps(graded(tmp_path / "c", timeout=4))
    assert len(irt.merge(accepted, later).subjects) == 3


def test_the_sandbox_makes_no_other_grader(tmp_path):
    graded(tmp_path / "a", timeout=4, sandboxed=True)
    graded(tmp_path / "b", timeout=4, sandboxed=False)
    assert irt.read_apps(tmp_path).shape == (2, 1)


def test_numbered_items_of_two_benchmarks_are_not_the_same_items():
    maths = simulate(12, 100).matrix.with_facts(name="maths")
    law = simulate(12, 100, seed=1).matrix.with_facts(name="law")
    law = law.rename({subject: f"new {subject}" for subject in law.subjects.index})
    with refused("maths and law share 100 item ids.*suite=True.*comparable=True"):
        irt.merge(maths, law)
    assert irt.merge(maths, law, comparable=True).shape == (24, 100)
    assert irt.merge(maths, law, suite=True).shape == (24, 200)


def test_outcomes_or_unusual_ids_show_that_two_names_are_one_benchmark():
    whole = simulate(12, 100).matrix
    halves = whole.subjects.index[:6], whole.subjects.index[6:]
    parts = [whole.where(subject=ids).with_facts(name=ids[0]) for ids in halves]
    assert irt.merge(parts).shape == (12, 100)
    parts = [long((name, "django__django-11099", 1)).with_facts(name=name) for name in "ab"]
    assert irt.merge(parts).shape == (2, 1)


def test_a_file_for_each_model_needs_no_option(cli, tmp_path):
    for model in ("owl", "wren"):
        path = write(tmp_path / f"{model}.csv", f"model,item,correct\n{model},1,1\n{model},2,0\n")
        cli("build", "table", path, "-o", model)
    cli("merge", "owl", "wren", "-o", "both")
    assert irt.read("both").shape == (2, 2)


@pytest.mark.parametrize("name", ["", "results"])
def test_equal_groups_in_matrices_with_no_name_are_ambiguous(name):
    whole = matrix_of([[1, 1, 0, 0]], group=list("1212")).with_facts(name=name)
    parts = [whole.without(whole.items.index[:2]), whole.without(whole.items.index[2:])]
    with refused('both have a group "1".*suite=True.*comparable=True'):
        irt.merge(parts)
    assert irt.merge(parts, comparable=True).items["group"].nunique() == 2


def test_files_that_are_all_called_results_are_not_one_benchmark_of_a_suite(tmp_path):
    parts = [
        irt.read(write(tmp_path / name / "results.csv", f"model,item,correct\n{name},1,1\n"))
        for name in ("maths", "law")
    ]
    with refused('2 matrices go by "results"'):
        irt.merge(parts, suite=True)


def test_a_subjects_cost_is_not_that_of_whichever_came_first():
    first = long(("a", "q", 1), ("b", "q", 1), subjects=pd.DataFrame({"usd": [1, 2]}, ["a", "b"]))
    second = long(("a", "r", 1), subjects=pd.DataFrame({"usd": [9]}, ["a"]))
    with noticed("Left out the usd of a"):
        assert irt.merge(first, second).subjects["usd"].dropna().to_dict() == {"b": 2}


def test_a_merge_does_not_choose_between_two_descriptions_of_an_item():
    def run(subject, **columns):
        wide = pd.DataFrame([[1, 0]], [subject], ["first", "second"])
        return irt.ResponseMatrix.from_wide(wide, items=pd.DataFrame(columns, wide.columns))

    with refused("their split differs"):
        irt.merge(run("a", split="train"), run("b", split="test"))
    assert set(irt.merge(run("a", split="smoke"), run("b", split="test")).items["split"]) == {
        "test"
    }
    with noticed("Left out the words of second"):
        merged = irt.merge(run("a", words=[5, 7]), run("b", words=[5, 9]))
    assert merged.items["words"].dropna().to_dict() == {"first": 5}


def test_two_nameless_benchmarks_with_numbered_items_are_not_taken_as_one():
    def results(subjects, difficulty, seed):
        passed = np.random.default_rng(seed).normal(size=(3, len(difficulty))) > difficulty
        ids = [str(number) for number in range(len(difficulty))]
        return irt.ResponseMatrix.from_wide(pd.DataFrame(passed * 1, list(subjects), ids))

    first, second = np.random.default_rng(0).normal(size=(2, 400))
    with refused("Two of these share 300 item ids"):
        irt.merge(results("abc", first, 1), results("xyz", second[:300], 2))
    assert irt.merge(results("abc", first, 1), results("xyz", first[:300], 2)).shape == (6, 400)


def test_an_item_in_two_official_splits_is_refused_whatever_the_other_items_have():
    def run(subject, splits):
        rows = pd.DataFrame({"subject": subject, "item": ["a", "b"], "response": 1})
        return irt.ResponseMatrix.from_long(rows, pd.DataFrame({"split": splits}, ["a", "b"]))

    with refused('The id "b" stands for different items'):
        irt.merge(run("m", ["mine", "train"]), run("n", ["yours", "test"]))
