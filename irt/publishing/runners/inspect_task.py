"""A task for Inspect: `inspect eval task.py --model ...`. An item may accept several answers."""

import json
import re
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, Score, accuracy, scorer, stderr
from inspect_ai.solver import generate

REQUEST = "\n\nEnd with a line of the form ANSWER: <answer>."
OF_CHOICES = " Give only the label of your choice there."


def normal_form(answer):
    """Return the form in which answers are compared.

    A final full stop goes. "(B)" becomes "b", "12.0" becomes "12", and "0.50" becomes "0.5".
    """
    dressing = (
        r"^\((\w)\)\.?$"  # A letter in brackets.
        r"|^(-?\d*\.\d*[1-9])0+\.?$"  # A decimal that ends in zeros.
        r"|^(.+?)(?:\.0+\.?|\.)$"  # Anything else with only zeros after a point, or a final point.
    )
    return re.sub(dressing, r"\1\2\3", answer.strip()).casefold()


@scorer(metrics=[accuracy(), stderr()])
def any_key():
    """Pass a reply whose last "ANSWER:" line gives any of the accepted answers."""

    async def score(state, target):
        # The stars allow for Markdown's bold, as in "**Answer:** B".
        answers = re.findall(r"(?im)\bANSWER\W*:[\s*]*(.+?)[\s*]*$", state.output.completion)
        answer = answers[-1] if answers else None
        is_right = answer is not None and normal_form(answer) in map(normal_form, target)
        return Score(value=CORRECT if is_right else INCORRECT, answer=answer)

    return score


@task
def benchmark():
    """Ask each item of items.jsonl, which lies beside this file."""
    with Path(__file__).with_name("items.jsonl").open(encoding="utf-8") as lines:
        rows = list(map(json.loads, lines))
    samples = [
        Sample(
            id=row["irt_item"],
            input=row["prompt"] + REQUEST + (OF_CHOICES if row["choices"] else ""),
            target=row["accepted"],
            metadata={name: row[name] for name in ("irt_item", "text", "key")},
        )
        for row in rows
    ]
    return Task(dataset=samples, solver=generate(), scorer=any_key())
