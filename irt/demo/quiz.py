"""Simulates a multiple-choice quiz, for the manual's recipes: 24 models on 300 questions.

A question's key is the choice that the quiz counts as right. A few keys are wrong on purpose, for
the audit to find. In the arrays here a choice is a number from 0 to 3, and in the files a letter.
"""

import operator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Floats, Ints
from irt.models.logistic import expit

_MODELS = [f"sim-{number:02}" for number in range(1, 25)]
_ITEMS = [f"q{number:03}" for number in range(300)]
LETTERS = np.array(["A", "B", "C", "D"])
_N_CHOICES = len(LETTERS)

_N_WRONG_KEYS = 3
# Wrong keys go on questions below this difficulty, where nearly all agree on the true answer.
_DIFFICULTY_OF_EASY = -2

# Each topic's sign in a question, and its operation.
_TOPICS = {
    "sums": ("+", operator.add),
    "differences": ("-", operator.sub),
    "products": ("x", operator.mul),
}


class Quiz(NamedTuple):
    """The questions with their choices, and an entry for each question in the three arrays."""

    questions: pd.DataFrame
    true_choices: Ints
    keys: Ints
    difficulty: Floats


def write_quiz(folder: Path, random: np.random.Generator) -> Quiz:
    """Write `items.csv` with the questions and keys, and `results.csv` with every answer.

    A model knows the true answer with probability expit(1.3 (ability - difficulty)), and otherwise
    gives one of the other three. Abilities are evenly spaced from -1.5 to 2, and difficulties are
    drawn from N(-0.3, 1.3^2).
    """
    difficulty = random.normal(-0.3, 1.3, len(_ITEMS))
    true_choices = random.integers(_N_CHOICES, size=len(_ITEMS))
    answers = _draw_answers(true_choices, difficulty, random)
    keys = _draw_keys(true_choices, difficulty, random)
    questions = _draw_questions(true_choices, random)

    folder.mkdir(parents=True)
    questions.assign(key=LETTERS[keys]).to_csv(folder / "items.csv")
    _results(answers, keys).to_csv(folder / "results.csv", index=False)
    return Quiz(questions, true_choices, keys, difficulty)


def _draw_answers(true_choices: Ints, difficulty: Floats, random: np.random.Generator) -> Ints:
    """Return models x questions of the choices made."""
    ability = np.linspace(-1.5, 2, len(_MODELS))
    chance_of_knowing = expit(1.3 * (ability[:, None] - difficulty))
    knows = random.random(chance_of_knowing.shape) < chance_of_knowing
    false_choices = (true_choices + random.integers(1, _N_CHOICES, knows.shape)) % _N_CHOICES
    return np.where(knows, true_choices, false_choices)


def _draw_keys(true_choices: Ints, difficulty: Floats, random: np.random.Generator) -> Ints:
    """Return the true choices, except that a few easy questions have the next choice as key."""
    easy = np.flatnonzero(difficulty < _DIFFICULTY_OF_EASY)
    miskeyed = random.choice(easy, _N_WRONG_KEYS, replace=False)
    keys = true_choices.copy()
    keys[miskeyed] = (true_choices[miskeyed] + 1) % _N_CHOICES
    return keys


def _draw_questions(true_choices: Ints, random: np.random.Generator) -> pd.DataFrame:
    """Return a row for each question: its text, its choices (four consecutive numbers), a topic."""
    topics = np.resize(list(_TOPICS), len(_ITEMS))  # in turn
    left_operands = 100 + random.permutation(len(_ITEMS))  # No two questions are the same.
    right_operands = random.integers(11, 99, len(_ITEMS))
    rows = []
    for topic, left, right, true_choice in zip(
        topics, left_operands, right_operands, true_choices, strict=True
    ):
        sign, operation = _TOPICS[topic]
        first_choice = operation(left, right) - true_choice
        choices = range(first_choice, first_choice + _N_CHOICES)
        rows.append([f"What is {left} {sign} {right}?", *choices, topic])
    return pd.DataFrame(rows, pd.Index(_ITEMS, name="item"), ["text", *LETTERS, "topic"])


def _results(answers: Ints, keys: Ints) -> pd.DataFrame:
    """Return a row for each model and question, marked by the key, be that right or wrong."""
    return pd.DataFrame(
        {
            "model": np.repeat(_MODELS, len(_ITEMS)),
            "item": np.tile(_ITEMS, len(_MODELS)),
            "answer": LETTERS[answers].ravel(),
            "correct": (answers == keys).ravel().astype(int),
        }
    )
