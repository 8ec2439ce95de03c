"""Reads files in the format of Every Eval Ever, to which many harnesses' logs are converted.

A file is JSON Lines under any name, and may hold several models and tasks. A line is one attempt
under one metric:

    model_id, evaluation_name   the model and the task
    sample_id                   the item
    evaluation_result_id        the metric, such as `exact_match:test`; by default `is_correct`
    evaluation                  `score`, and `is_correct`
    input                       the question as `raw`, its `choices`, and the key as `reference`
    answer_attribution          a list, whose last `extracted_value` is the model's answer
    error                       filled if the attempt went wrong, which leaves it unscored

The response is `score`, and `is_correct` only where there is no score. The converters set that flag
to false for every graded metric, or to true for any score above 0, so it cannot be trusted. Further
lines with the same item and metric are further trials. A key that is the text of a choice is kept
as that choice's letter.
"""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from irt.io import jsonfiles
from irt.readers.logs.choices import choices_in, letter_of, with_choices
from irt.readers.logs.fields import nested, plain_text
from irt.readers.logs.runs import Harness, Run, Sample, with_metrics_merged

_KIND = "in the format of Every Eval Ever"


def recognises(path: Path) -> bool:
    """Tell whether this is a JSON Lines file in which a line has the format's ids."""
    if path.suffix.lower() != ".jsonl":
        return False
    return jsonfiles.has_row_with(path, "model_id", "sample_id", "evaluation_name")


def read(path: Path) -> list[Run]:
    """Read a file, with a run for each model and task in it."""
    samples_by_run = defaultdict(list)
    n_trials: Counter[tuple[str, str, str, str]] = Counter()
    for place, row in jsonfiles.rows(path):
        with jsonfiles.shaped_like(place, _KIND):
            model = str(row["model_id"])
            task = str(row["evaluation_name"])
            metric = str(row.get("evaluation_result_id") or "is_correct")
            measurement = (model, task, str(row["sample_id"]), metric)
            n_trials[measurement] += 1
            samples_by_run[model, task].append(_sample(row, metric, n_trials[measurement]))
    return [
        Run(place=str(path), model=model, task=task, samples=with_metrics_merged(samples))
        for (model, task), samples in samples_by_run.items()
    ]


def _sample(row: dict[str, Any], metric: str, trial: int) -> Sample:
    question = row.get("input") or {}
    choices = choices_in(question.get("choices"))
    text = plain_text(question.get("raw"))
    if text and choices and choices[-1] not in text:  # Some prompts list the choices themselves.
        text = with_choices(text, choices)
    key = plain_text(question.get("reference"))
    if key in choices:
        key = letter_of(choices.index(key))

    scores = {}
    answers = {}
    score = nested(row, "evaluation", "score")
    if score is None:
        score = nested(row, "evaluation", "is_correct")
    if score is not None and not row.get("error"):
        scores[metric] = float(score)
        attributions = row.get("answer_attribution") or [{}]
        answers[metric] = plain_text(attributions[-1].get("extracted_value"))
    return Sample(
        str(row["sample_id"]),
        scores,
        trial=trial,
        text=text,
        key=key,
        choices=choices,
        answers=answers,
    )


HARNESS = Harness("Every Eval Ever", recognises, read)
