"""Four small coding problems and three models' programs, for the manual's recipe on `irt grade`."""

import json
from pathlib import Path
from typing import NamedTuple

import pandas as pd

_MODELS = ("sim-aspen", "sim-cedar", "sim-hazel")  # a strong, a fair and a weak one


class _Problem(NamedTuple):
    """A problem, and the attempts at it.

    Attributes:
        statement: What is asked.
        tests: The output that is expected for each input.
        programs: Each model's program.
    """

    statement: str
    tests: dict[str, str]
    programs: dict[str, str]


_PROBLEMS = [
    _Problem(
        "Read a number, and print twice that number.",
        tests={"1": "2", "4": "8", "-3": "-6"},
        programs={
            "sim-aspen": "print(2 * int(input()))",
            "sim-cedar": "n = int(input())\nprint(n + n)",
            "sim-hazel": "print(2 * input())",
        },
    ),
    # Many answers are right, and the tests accept only one.
    _Problem(
        "Read a number, and print two whole numbers with that sum. "
        "If there are multiple answers, print any of them.",
        tests={"5": "0 5", "9": "0 9", "12": "0 12"},
        programs={
            "sim-aspen": "print(1, int(input()) - 1)",
            "sim-cedar": "print(input(), 0)",
            "sim-hazel": "print(0, input())",
        },
    ),
    # Every program is right, and the third test is wrong on purpose.
    _Problem(
        "Read a number, and print its square.",
        tests={"0": "0", "2": "4", "3": "6", "5": "25", "-4": "16"},
        programs={
            "sim-aspen": "print(int(input()) ** 2)",
            "sim-cedar": "n = int(input())\nprint(n * n)",
            "sim-hazel": "print(pow(int(input()), 2))",
        },
    ),
    # One program passes, one crashes on a negative number, and one does not compile.
    _Problem(
        "Read a number, and print the sum of its digits.",
        tests={"7": "7", "42": "6", "-15": "6"},
        programs={
            "sim-aspen": "print(sum(map(int, input().strip('-'))))",
            "sim-cedar": "print(sum(map(int, input())))",
            "sim-hazel": "print((",
        },
    ),
]


def write_programs(folder: Path) -> None:
    """Write `train.jsonl`, in the APPS benchmark's format, and each `programs/MODEL.jsonl`."""
    (folder / "programs").mkdir(parents=True)
    problems = [_in_apps_format(number, problem) for number, problem in enumerate(_PROBLEMS)]
    _write_json_lines(folder / "train.jsonl", problems)
    for model in _MODELS:
        programs = [
            {"task_id": number, "code": problem.programs[model]}
            for number, problem in enumerate(_PROBLEMS)
        ]
        _write_json_lines(folder / f"programs/{model}.jsonl", programs)


def _in_apps_format(number: int, problem: _Problem) -> dict[str, object]:
    tests = {"inputs": list(problem.tests), "outputs": list(problem.tests.values())}
    return {
        "id": number,
        "question": problem.statement,
        "difficulty": "introductory",
        "input_output": json.dumps(tests),
    }


def _write_json_lines(path: Path, rows: list[dict[str, object]]) -> None:
    pd.DataFrame(rows).to_json(path, orient="records", lines=True)
