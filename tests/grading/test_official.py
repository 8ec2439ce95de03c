"""The official harness's verdicts, with its faults."""

import json

import pandas as pd
import pytest

import irt
from tests.support import DATA, needs_data, noticed, refused, write, write_lines

ADD = "print(sum(map(int, sys.stdin.read().split())))"
PASSES, WRONG, CRASHES, DOES_NOT_LOAD = [True, True], [False, False], [-1, -1], [-2]


@pytest.mark.parametrize(
    ("program", "results"),
    [
        (ADD, PASSES),
        (f"if __name__ == '__main__':\n    {ADD}", WRONG),
        (ADD.replace("stdin", "stdin.buffer"), CRASHES),
        (ADD.replace("sys.stdin", "open('any name')"), PASSES),
        (ADD.replace("sys.stdin", "stdin"), PASSES),
        ("print(sum(int(word) for line in stdin for word in line.split()))", WRONG),
        ("stdout.write(str(sum(map(int, input().split()))))", WRONG),
        (f"{ADD}\nexit()", CRASHES),
        (f"{ADD}\nsys.exit(3)", PASSES),
        (f"{ADD}\nreturn", PASSES),
        (f"{ADD}\nimport os\nos._exit(0)", CRASHES),
        (f"{ADD}\nbisect", CRASHES),
        (f"{ADD}\nnp.zeros(1)", PASSES),
        (f"from math import *\n{ADD}", PASSES),
        (f"# A comment\nfrom math import *\n{ADD}", DOES_NOT_LOAD),
        (f"from __future__ import annotations\n{ADD}", DOES_NOT_LOAD),
        (f"import resource\n{ADD}", DOES_NOT_LOAD),
        (f"n = 0\ndef f():\n    global n\n    n += 1\nf()\n{ADD}", CRASHES),
        (f"assert '''a\nb''' == 'a\\nb'\n{ADD}", CRASHES),
        (f"f = lambda n: n and f(n - 1)\nf(1100)\n{ADD}", CRASHES),
        (f"sys.setrecursionlimit(9999)\nf = lambda n: n and f(n - 1)\nf(1100)\n{ADD}", PASSES),
        (f"str(10**5000)\n{ADD}", CRASHES),
        (f"assert not hasattr(math, 'mark')\nmath.mark = 1\n{ADD}", [True, -1]),
    ],
)
def test_programs_run_as_in_the_harness(verdict, program, results):
    graded = verdict(program, ["1 2", ["4 5"]], ["3", ["9"]], official=True, timeout=4)
    assert graded.results == results


def test_time_is_on_the_clock_and_limited_for_all_tests_together(verdict):
    program = "time.sleep(float(input()))\nprint('ok')"
    assert verdict(program, ["1.5", "0"], ["ok"] * 2, official=True).results == [-1, True]
    graded = verdict(program, ["0.6"] * 5, ["ok"] * 5, official=True)
    assert graded.results == [-1] * 5
    assert graded.reason == "time-out after 2.75 s for all tests together"


def test_a_test_that_is_not_text_fails_every_program(verdict):
    assert verdict("print(1)", ["", ""], ["1", 1], official=True).results == CRASHES


@pytest.mark.parametrize(
    ("value", "expected", "result"),
    [
        ("(1, 2)", [1, 2], True),
        ("1", [1, 5], True),
        ("[(1, 2)]", [[[1, 2]]], True),
        ("[(1, 2)]", [[1, 2]], False),
        ("0.1 + 0.2", 0.3, False),
        ("{1: 2}", {"1": 2}, True),
        ("{'1': 2}", {"1": 2}, False),
        ("Counter('aa')", [{"a": 2}], True),
        ("{1}", [[1]], False),
        ("fractions.Fraction(1)", 1, True),
        ("np.int64(1)", [[1]], True),
        ("np.array([1, 2])", [[1, 2]], -1),
        ("type('Any', (), {'__eq__': lambda *_: True})()", 1, False),
    ],
)
def test_values_are_compared_as_in_the_harness(verdict, value, expected, result):
    graded = verdict(f"def f(): return {value}", [[]], [expected], fn_name="f", official=True)
    assert graded.results == [result]


def test_one_solution_serves_every_call_and_a_map_displaces_other_arguments(verdict):
    program = (
        "class Solution:\n  n = 0\n  def f(self, *a):\n    self.n += 10\n    return self.n + len(a)"
    )
    assert verdict(program, [[{"1": 2}, 5], [3, 4]], [11, 22], fn_name="f", official=True).passed


@pytest.mark.usefixtures("sandbox")
def test_the_differences_from_the_default_are_counted_and_explained(tmp_path):
    tests = json.dumps({"inputs": ["1 2"], "outputs": ["1 2"]})
    problems = write_lines(
        tmp_path / "test.jsonl", [{"id": 0, "question": "", "input_output": tests}]
    )
    echo = "print(input())"
    programs = [echo, f"if __name__ == '__main__': {echo}", f"{echo}; exit()", "print(2, 1)", "1/0"]
    generations = write(tmp_path / "m.json", {"0": programs})
    with noticed("differs from the default's on 3 of 5 programs.*fails 1 because it never runs"):
        counts = irt.grade(generations, problems, tmp_path / "official", official=True)
    assert counts.loc["m", ["n_successes", "n_differing"]].tolist() == [2, 3]
    differences = pd.read_csv(tmp_path / "official/m/differences.csv", index_col="sample")
    assert differences["passes_only"].to_dict() == {
        2: "by default",
        3: "by default",
        4: "officially",
    }
    assert "disables exit()" in differences["cause"][3]

    assert "official harness" in irt.read_apps(tmp_path / "official").benchmark.description

    irt.grade(generations, problems, tmp_path / "default")
    with refused(r"graded differently \(official\)"):
        irt.read_apps(tmp_path / "official", tmp_path / "default")
    with refused("official=True or loose=True, not both"):
        irt.grade(generations, problems, tmp_path / "both", official=True, loose=True)


@needs_data
@pytest.mark.usefixtures("sandbox")
def test_recorded_verdicts_of_the_harness_are_reproduced(tmp_path):
    archive = DATA / "apps/grading/APPS"
    recorded = {
        str(int(file.parent.name)): json.loads(file.read_text())
        for file in archive.glob("train/*/gen_solutions.json")
    }
    programs = {number: [row["code"] for row in rows] for number, rows in recorded.items()}
    irt.grade(write(tmp_path / "m.json", programs), archive, tmp_path, split="train", official=True)
    results = json.loads((tmp_path / "m/all_results.json").read_text())
    assert sum(map(len, recorded.values())) == 83
    for number, rows in recorded.items():
        summed_up = [min(tests) if min(tests) < 0 else all(tests) for tests in results[number]]
        assert summed_up == [row["result"] for row in rows]
