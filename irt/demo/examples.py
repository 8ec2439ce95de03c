"""Simulated inputs for the manual's recipes: a quiz, nightly runs, and programs to grade."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from irt.models.logistic import expit

_LETTERS = np.array(list("ABCD"))
_TOPICS = {"sums": ("+", np.add), "differences": ("-", np.subtract), "products": ("x", np.multiply)}
_N_WRONG_KEYS, _N_NIGHTS, _FIRST_BAD_NIGHT = 3, 10, 7
# Each problem's statement, its tests, and the programs of a strong, a fair and a weak model.
_PROBLEMS = [
    (
        "Read a number, and print twice that number.",
        {"1": "2", "4": "8", "-3": "-6"},
        ["print(2 * int(input()))", "n = int(input())\nprint(n + n)", "print(2 * input())"],
    ),
    (
        "Read a number, and print two whole numbers with that sum. "
        "If there are multiple answers, print any of them.",
        {"5": "0 5", "9": "0 9", "12": "0 12"},
        ["print(1, int(input()) - 1)", "print(input(), 0)", "print(0, input())"],
    ),
    (
        "Read a number, and print its square.",
        {"0": "0", "2": "4", "3": "6", "5": "25", "-4": "16"},  # The third is wrong on purpose.
        [
            "print(int(input()) ** 2)",
            "n = int(input())\nprint(n * n)",
            "print(pow(int(input()), 2))",
        ],
    ),
    (
        "Read a number, and print the sum of its digits.",
        {"7": "7", "42": "6", "-15": "6"},
        ["print(sum(map(int, input().strip('-'))))", "print(sum(map(int, input())))", "print(("],
    ),
]


def write_quiz(folder: Path, random: np.random.Generator) -> None:
    """24 models' answers to 300 multiple-choice questions, a few of which have a wrong key."""
    n_models, n_items = 24, 300
    ids, topics = [f"q{k:03}" for k in range(n_items)], np.resize(list(_TOPICS), n_items)
    difficulty, right = random.normal(-0.3, 1.3, n_items), random.integers(4, size=n_items)
    is_right = random.random((n_models, n_items)) < expit(
        1.3 * (np.linspace(-1.5, 2, n_models)[:, None] - difficulty)
    )
    answers = np.where(is_right, right, (right + random.integers(1, 4, is_right.shape)) % 4)
    keys = right.copy()
    keys[random.choice(np.flatnonzero(difficulty < -2), _N_WRONG_KEYS, replace=False)] += 1
    rows = []
    for topic, place, a, b in zip(
        topics,
        right,
        100 + random.permutation(n_items),
        random.integers(11, 99, n_items),
        strict=True,
    ):
        sign, operation = _TOPICS[topic]
        rows.append([f"What is {a} {sign} {b}?", *(operation(a, b) + np.arange(4) - place), topic])
    folder.mkdir(parents=True)
    items = pd.DataFrame(rows, pd.Index(ids, name="item"), ["text", *_LETTERS, "topic"])
    items.assign(key=_LETTERS[keys % 4]).to_csv(folder / "items.csv")
    pd.DataFrame(
        {
            "model": np.repeat([f"sim-{k + 1:02}" for k in range(n_models)], n_items),
            "item": np.tile(ids, n_models),
            "answer": _LETTERS[answers].ravel(),
            "correct": (answers == keys % 4).ravel().astype(int),
        }
    ).to_csv(folder / "results.csv", index=False)


def write_nights(folder: Path, random: np.random.Generator) -> None:
    """A file for each night's run of one model, which gets worse on the hard tier."""
    folder.mkdir(parents=True)
    tiers = np.repeat(["easy", "hard"], 300)
    margin = np.where(tiers == "easy", 3.0, 0.5) + random.normal(0, 3, len(tiers))
    items = pd.DataFrame({"model": "sim-prod", "item": np.arange(len(tiers)), "tier": tiers})
    for night in range(1, _N_NIGHTS + 1):
        harm = 1.3 * (tiers == "hard") * (night >= _FIRST_BAD_NIGHT)
        passed = random.random(len(tiers)) < expit(margin - harm)
        items.assign(correct=passed.astype(int)).to_csv(
            folder / f"2026-03-{night:02}.csv", index=False
        )


def write_programs(folder: Path) -> None:
    """Four problems in APPS's format, and three models' programs for them."""
    (folder / "programs").mkdir(parents=True)
    problems = [
        {
            "id": k,
            "question": statement,
            "difficulty": "introductory",
            "input_output": json.dumps({"inputs": list(tests), "outputs": list(tests.values())}),
        }
        for k, (statement, tests, _) in enumerate(_PROBLEMS)
    ]
    pd.DataFrame(problems).to_json(folder / "train.jsonl", orient="records", lines=True)
    for k, model in enumerate(("sim-aspen", "sim-cedar", "sim-hazel")):
        programs = pd.DataFrame({"code": [own[k] for *_, own in _PROBLEMS]})
        programs.reset_index(names="task_id").to_json(
            folder / f"programs/{model}.jsonl", orient="records", lines=True
        )
