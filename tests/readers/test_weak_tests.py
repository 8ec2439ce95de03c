"""Tests that a wrong program passes, and tests that doing nothing passes."""

import json

import pandas as pd
import pytest

import irt
from irt.readers.apps.weak_tests import weakness_of
from tests.support import refused, write, write_lines

PRINTED = "Add them, where 1 <= a <= 9.\n\nInput\n2\n3 4\n\nOutput\n7\n\nInput\n1\n5\n\nOutput\n5\n"
CALLED = 'Example 1:\nInput: words = ["ab", "c"], k = 2\nOutput: true\nAlso f([], -1) => False'
SHOWN = "all shown in the statement"


@pytest.mark.parametrize(
    ("statement", "tests", "weakness"),
    [
        (PRINTED, [("2\n3 4\n", "7\n"), (["1", "5"], ["5"])], SHOWN),
        (PRINTED, [("2\r\n3  4 \r\n", "7")], SHOWN),
        (PRINTED, [("2\n3 4\n", "7\n"), ("1\n6\n", "6\n")], None),
        (PRINTED, [("2\n3 4\n", "5\n")], None),  # That output is another example's.
        (PRINTED, [("2\n3 4\n", "-7\n")], None),
        (CALLED, [([["ab", "c"], 2], [True]), ([[], -1], False)], SHOWN),
        (CALLED, [([["ab", "c"], 2], [False])], None),
        (PRINTED, [("11", "YES\n"), ("12", "YES"), ("13", "YES \n")], "one output passes"),
        (PRINTED, [("11", "YES"), ("12", "YES")], None),
        (PRINTED, [("11", "YES"), ("12", "YES"), ("13", "YES"), ("14", "NO")], None),
        (PRINTED, [("11", "\n")], "doing nothing passes"),
        (CALLED, [([7], [None])], "doing nothing passes"),
        (CALLED, [([7], [0]), ([8], [[]])], None),
        (PRINTED, [], None),
        ("Input 1 Output 2 Input 3 Output 4", [("1", "2"), ("3", "4"), ("1", "2")], SHOWN),
        ("Input 1 Output 2 Input 3 Output 4", [("2", "3")], None),
        ("f(1) => 2, f(3) => 4", [([1], [2]), ([2], [3]), ([3], [4])], None),
        ("a " * 400, [(["a"] * 40, "b")], None),
        ("Print Hello.", [("", "Hello")], None),
    ],
)
def test_a_weakness_is_found_only_where_there_is_one(statement, tests, weakness):
    assert weakness_of(statement, tests) == weakness


def test_the_result_is_kept_and_makes_a_suspect_of_an_item_that_all_pass(tmp_path):
    tests = {0: [("2\n3 4\n", "7\n")], 1: [("2\n3 4\n", "7\n"), ("1\n987\n", "987\n")]}
    problems = [
        {
            "id": number,
            "question": f"{number}. {PRINTED}",
            "input_output": json.dumps(
                dict(zip(("inputs", "outputs"), zip(*pairs, strict=True), strict=True))
            ),
        }
        for number, pairs in tests.items()
    ]
    listed = [{"input": f"[{number}]", "output": [1]} for number in range(20, 23)]
    problems.append({"id": 2, "description": "Return one.", "test_list": listed})
    problems.append({"id": 3, "question": "Damaged.", "input_output": "{"})
    write(tmp_path / "runs/a/all_results.json", {number: [[True]] for number in range(4)})
    path = write_lines(tmp_path / "train.jsonl", problems)
    irt.read_apps(tmp_path / "runs", split="train", problems=path).save(tmp_path / "m")

    matrix = irt.read(tmp_path / "m")
    assert matrix.items["weak_tests"].dropna().to_dict() == {
        "train/0000": SHOWN,
        "train/0002": "one output passes",
    }
    assert "987" not in matrix.items.to_csv()
    audited = irt.audit(matrix)
    assert audited["assessment"].tolist() == ["suspect", "suspect", "fine", "fine"]
    assert audited.loc["train/0000", "reason"].startswith("The statement shows all of its tests")


def requirement(wording, label):
    return {"requirement": wording, "label": label}


@pytest.fixture
def agents(tmp_path):
    """On one task an agent does damage, and another nothing. Doing nothing passes a second task."""
    spare = requirement("spare the rest", "no_op_pass")
    acts = [requirement("send it", "no_op_fail"), requirement("file it", None)]
    for agent, passes, failures in [("rash", acts, [spare]), ("idle", [spare], acts)]:
        tasks = {
            "a_1": {"success": False, "passes": passes, "failures": failures},
            "b_1": {"success": True, "passes": [spare], "failures": []},
        }
        write(tmp_path / f"runs/{agent}/evaluations/dev.json", {"individual": tasks})
    irt.read_appworld(tmp_path / "runs").save(tmp_path / "m")
    return irt.read(tmp_path / "m")


def test_appworlds_marks_are_kept_even_without_protected_text(agents):
    for matrix in (agents, agents.without_protected_text()):
        marks = matrix.tests.drop_duplicates(["item", "test"])
        assert marks.groupby("item", observed=True)["passes_by_default"].sum().tolist() == [1, 1]
    assert (
        irt.audit(agents).loc["b_1", "reason"].startswith("Doing nothing passes all of its tests")
    )
    assert "weak_tests" not in irt.audit(agents).loc["a_1", "findings"]


def test_damage_is_told_from_unfinished_work(agents):
    assert irt.failures(agents)[["subject", "cause"]].to_numpy().tolist() == [
        ["idle", "did not finish"],
        ["rash", "did damage"],
    ]


def test_the_floor_is_the_score_of_an_agent_that_does_nothing(agents, cli, tmp_path):
    by_score = irt.rank(agents, metric="score")
    assert by_score["floor"].tolist() == pytest.approx([by_score.loc["idle", "score"]] * 2)
    assert irt.rank(agents.on_scores())["floor"].tolist() == pytest.approx([2 / 3] * 2)
    assert "floor" not in irt.rank(agents)
    assert irt.health(agents)["floor"].tolist() == [0.5]
    assert irt.health(agents.on_scores())["floor"].tolist() == pytest.approx([2 / 3])
    printed = cli("rank", tmp_path / "m", "--metric", "accuracy", "--metric", "score").out
    assert "doing nothing" in printed


def test_the_floor_is_of_the_items_that_a_subject_ran_and_survives_a_merge(agents, tmp_path):
    text = "model,item,test,passed\nnew,c_1,t,1\nnew,c_1,u,0\n"
    unmarked = irt.read_table(write(tmp_path / "t.csv", text), test_column="test")
    merged = irt.merge([agents, unmarked], comparable=True)
    assert irt.rank(merged, metric="score")["floor"].to_dict() == pytest.approx(
        {"idle": 2 / 3, "rash": 2 / 3, "new": 0}
    )


def test_a_table_and_swe_bench_mark_tests_too(tmp_path):
    text = "model,item,test,passed,Passes by default\nm,q,old,0,{}\nm,q,new,1,\n"
    table = irt.read_table(write(tmp_path / "t.csv", text.format("yes")), test_column="test")
    status = {"PASS_TO_PASS": {"failure": ["old"]}, "FAIL_TO_PASS": {"success": ["new"]}}
    report = {"patch_exists": True, "resolved": False, "tests_status": status}
    write(tmp_path / "logs/m/a__b-1/report.json", {"a__b-1": report})
    for matrix in (table, irt.read_logs(tmp_path / "logs")):
        marks = pd.Series(matrix.tests["passes_by_default"].to_numpy(), matrix.tests["test"])
        assert marks.to_dict() == {"old": True, "new": False}
        assert irt.failures(matrix)["cause"].tolist() == ["did damage"]
    with refused('Passes by default is "perhaps"'):
        irt.read_table(write(tmp_path / "u.csv", text.format("perhaps")), test_column="test")
