"""Problems that allow several right outputs: found by the audit, and mended by a checker."""

import json

import pytest

import irt
from tests.support import refused, write, write_lines

pytestmark = pytest.mark.usefixtures("sandbox")
CHECKER = """
import sys
given, output, expected = (open(path).read().split() for path in sys.argv[1:])
sys.exit(0 if sorted(output) == sorted(expected) and given else 2)
"""
PROGRAMS = {"a": "print(3, 2, 1)", "b": "print(2, 3, 1)", "c": "print(3, 1, 2)", "d": "print(7)"}


@pytest.fixture
def grade(tmp_path):
    tests = json.dumps({"inputs": ["3\n"] * 2, "outputs": ["1 2 3\n"] * 2})
    rows = [{"id": k, "question": f"List them, {k}.", "input_output": tests} for k in (0, 1)]
    problems = write_lines(tmp_path / "train.jsonl", rows)
    for name, code in PROGRAMS.items():
        write(
            tmp_path / f"programs/{name}/all_codes.json",
            {"0": code, "1": f"print({ord(name)} * '9')"},
        )

    def run(checker=None, out="out"):
        folder = checker and write(tmp_path / "checkers/0000.py", checker).parent
        irt.grade(tmp_path / "programs", problems, tmp_path / out, split="train", checkers=folder)
        return irt.read_apps(tmp_path / out, problems=problems)

    return run


def test_reordered_outputs_are_flagged_until_a_checker_judges_them(grade):
    before = grade()
    findings = irt.audit(before)["findings"]
    assert {item: "several_outputs" in flags for item, flags in findings.items()} == {
        "train/0000": True,
        "train/0001": False,
    }
    assert 'gave "3 2 1"' in set(before.on_tests().responses["reason"])
    after = grade(CHECKER, "checked")
    assert after.wide()["train/0000"].tolist() == [1, 1, 1, 0]
    assert not irt.audit(after)["findings"].map(lambda flags: "several_outputs" in flags).any()
    with refused(r"graded differently \(checkers\)"):
        irt.merge(before.where(subject="a"), after.where(subject="b"))


def test_a_changed_checker_is_graded_anew(grade):
    assert grade("pass").wide()["train/0000"].all()
    assert not grade("raise SystemExit(1)").wide()["train/0000"].any()


@pytest.mark.parametrize("checker", ["int('x')", "def", "import os; os._exit(9)", "exit(3)"])
def test_a_checker_that_crashes_is_an_error_and_no_failed_test(grade, checker):
    with refused(r"The checker 0000\.py failed"):
        grade(checker)


def test_a_program_cannot_see_its_checkers_files(tmp_path, grade):
    write(tmp_path / "programs/a/all_codes.json", {"0": "import os; print(*os.listdir('/tmp'))"})
    empty = "import sys; sys.exit(bool(open(sys.argv[2]).read().strip()))"
    assert grade(empty).wide().loc["a", "train/0000"] == 1


def test_the_checker_outlasts_a_sandbox_that_is_replaced(tmp_path, grade):
    write(tmp_path / "programs/a/all_codes.json", {"0": "open('left', 'w')\nprint(3, 2, 1)"})
    assert grade(CHECKER).wide().loc["a", "train/0000"] == 1
