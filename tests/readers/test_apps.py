import json

import pandas as pd
import pytest

import irt
from tests.support import DATA, cells, needs_data, refused, write, write_lines
from tests.support.hub_stand_in import Repository

PROBLEM = {"id": 7, "question": "Add.", "difficulty": "interview", "url": "https://example.org/7"}


def read(tmp_path, results, **options):
    write(tmp_path / "run/all_results.json", results)
    return irt.read_apps(tmp_path / "run", **options)


def test_error_codes_never_pass(tmp_path):
    results = {"0": [[-2]], "1": [[-1] * 21], "3000": [[True, False]], "4000": [[True], [True, -1]]}
    matrix = read(tmp_path, results)
    assert matrix.responses.drop(columns="subject").to_numpy().tolist() == [
        ["test/0000", 1, 0, 0.0, "compile error"],
        ["test/0001", 1, 0, 0.0, "runtime error"],
        ["test/3000", 1, 0, 0.5, "wrong answer"],
        ["test/4000", 1, 1, 1.0, "passed"],
        ["test/4000", 2, 0, 0.5, "runtime error"],
    ]
    assert matrix.items["tier"].tolist() == [
        "interview",
        "interview",
        "competition",
        "introductory",
    ]


def test_the_fork_has_reasons_and_no_scores(tmp_path):
    matrix = read(tmp_path, {"0": [[True, ""]], "1": [[False, "got 3"]], "2": [[-1] * 21]})
    assert "score" not in matrix.responses
    assert matrix.responses["response"].tolist() == [1, 0, 0]
    assert matrix.responses["reason"][1] == "got 3"


def test_shards_join_and_like_named_folders_stay_apart(tmp_path):
    write(tmp_path / "a/out/0-1_results.json", {"0": [[True]]})
    write(tmp_path / "a/out/2-3_results.json", {"2": [[False]]})
    write(tmp_path / "b/out/all_results.json", {"1": [[True]]})
    assert cells(irt.read_apps(tmp_path)) == {
        ("a/out", "test/0000"): 1,
        ("a/out", "test/0002"): 0,
        ("b/out", "test/0001"): 1,
    }


def test_repeated_lines_are_trials(tmp_path):
    write_lines(
        tmp_path / "lab/m.v1.jsonl", [{"task_id": 3554, "is_solved": s} for s in (True, False)]
    )
    assert cells(irt.read_apps(tmp_path, split="train")) == {("lab/m.v1", "train/3554"): 0.5}


def test_a_renumbered_run_can_be_corrected(tmp_path):
    results = {"0": [[True]], "1": [[False]]}
    assert read(tmp_path, results).subjects["numbering"].item() == "assumed"
    matrix = read(tmp_path, results, true_ids=write(tmp_path / "ids.txt", "4001\ntest/0012\n"))
    assert cells(matrix) == {("run", "test/4001"): 1, ("run", "test/0012"): 0}
    with refused("lists only 1 ids"):
        read(tmp_path, results, true_ids=write(tmp_path / "ids.txt", "5"))
    with refused("lists 3 ids for 2 problems.*keep only the first 2"):
        read(tmp_path, results, true_ids=write(tmp_path / "ids.txt", "5\n6\n7"))


def test_an_assumed_split_is_stated_with_the_matrix(tmp_path):
    results = {"70": [[True]]}
    assert "taken to be test" in read(tmp_path, results).benchmark.description
    assert "taken to be" not in read(tmp_path, results, split="test").benchmark.description


def test_a_null_verdict_needs_a_decision(tmp_path):
    rows = [{"task_id": 70, "is_solved": True}, {"task_id": 71, "is_solved": None}]
    path = write_lines(tmp_path / "m.jsonl", rows)
    with refused("is_solved is null.*empty="):
        irt.read_apps(path)
    assert irt.read_apps(path, empty="fail").responses["response"].tolist() == [1, 0]
    assert irt.read_apps(path, empty="skip").responses["response"].tolist() == [1]


@pytest.mark.parametrize("form", ["lines", "parquet", "archive", "mapcoder", "hub"])
def test_problems_come_from_any_form(tmp_path, hub, form):
    source = tmp_path / "problems"
    if form == "lines":
        write(source, json.dumps(PROBLEM)[:-1] + ', "huge": ' + "9" * 9131 + "}\n")
    elif form == "parquet":
        pd.DataFrame([PROBLEM]).rename(columns={"id": "problem_id"}).to_parquet(source)
    elif form == "archive":
        write(source / "train/0007/question.txt", "Add.")
        write(source / "train/0007/metadata.json", PROBLEM)
    elif form == "mapcoder":
        write_lines(source, [{"id": "7", "description": "Add.", "difficulty": "interview"}])
    else:
        source, hub.repositories["codeparrot/apps"] = "hub", Repository(private=False)
        hub.repositories["codeparrot/apps"].commit({"train.jsonl": json.dumps(PROBLEM).encode()})
    matrix = read(tmp_path, {"7": [[True]]}, split="train", problems=source)
    assert matrix.items.loc["train/0007", ["text", "tier"]].tolist() == ["Add.", "interview"]


def test_problems_of_the_other_split_are_refused(tmp_path):
    problems = write_lines(tmp_path / "some.jsonl", [PROBLEM | {"difficulty": "competition"}])
    with refused("split=.train"):
        read(tmp_path, {"7": [[True]]}, problems=problems)


def test_an_empty_sample_needs_a_decision(tmp_path):
    results = {"0": [[]], "1": [[True]]}
    with refused("all_results.json, problem 0: a sample is empty.*empty="):
        read(tmp_path, results)
    assert len(read(tmp_path, results, empty="skip").responses) == 1
    assert read(tmp_path, results, empty="fail").responses["response"].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ({"0": [[True, 7]]}, '"7" is not a verdict'),
        ({"0": [[True, True]], "1": [[True, "n/a"]]}, "mixes verdicts"),
        ({"0": [True, False]}, "is not a list"),
        ({"x": [[True]]}, "not an APPS problem number"),
        ([[True]], "not in APPS's results format"),
        ('{"0": [[true]], "0": [[false]]}', "has two values"),
        ('{"0": [[tr', "not valid JSON"),
        ({}, "Found no APPS results"),
    ],
)
def test_bad_results_are_refused(tmp_path, results, message):
    with refused(message):
        read(tmp_path, results)


@needs_data
def test_the_real_runs_give_their_authors_figures():
    ranking = irt.rank(irt.read_apps(DATA / "apps/train-runs", split="train"))
    [row] = ranking[ranking.index.str.contains("GPT4-Turbo-MapCoder")].itertuples()
    assert (row.n_successes, row.n_responses) == (33, 150)
