"""Simulates one model's run of the quiz, as lm-evaluation-harness logs it with `--log_samples`."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import log_softmax

from irt.arrays import Floats
from irt.demo.quiz import LETTERS, Quiz

_ABILITY = 2.5
_TIME = "2026-03-01T12-00-00.000000"


def write_lm_eval_log(folder: Path, quiz: Quiz, random: np.random.Generator) -> None:
    """Write the samples file of a strong model, which is named after its folder."""
    log_likelihoods = _draw_log_likelihoods(quiz, random)
    lines = [
        json.dumps(_sample(quiz, position, of_choices)) + "\n"
        for position, of_choices in enumerate(log_likelihoods)
    ]
    samples_file = folder / "sim-aspen" / f"samples_quiz_{_TIME}.jsonl"
    samples_file.parent.mkdir(parents=True)
    samples_file.write_text("".join(lines), encoding="utf-8")


def _draw_log_likelihoods(quiz: Quiz, random: np.random.Generator) -> Floats:
    """Return questions x choices of the model's log-probabilities.

    The model sees a signal for each choice, which is N(d, 1) for the true one and N(0, 1) for the
    others, with d = ability - difficulty, kept from 0.1 to 3.5. Its probabilities are
    softmax(d x signal), which is Bayes's rule, so it is right as often as it expects to be.
    """
    clarity = np.clip(_ABILITY - quiz.difficulty, 0.1, 3.5)[:, None]
    is_true = np.arange(len(LETTERS)) == quiz.true_choices[:, None]
    signals = random.normal(clarity * is_true, 1)
    return np.asarray(log_softmax(clarity * signals, axis=1))


def _sample(quiz: Quiz, position: int, log_likelihoods: Floats) -> dict[str, Any]:
    question = quiz.questions.iloc[position]
    key = int(quiz.keys[position])
    return {
        "doc_id": position,
        "doc": {"question": question["text"], "choices": [str(question[at]) for at in LETTERS]},
        "target": str(key),
        "filter": "none",
        "metrics": ["acc"],
        "filtered_resps": [[f"{value:.6f}", "False"] for value in log_likelihoods],
        "acc": float(log_likelihoods.argmax() == key),
    }
