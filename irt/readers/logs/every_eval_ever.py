"""Every Eval Ever: JSON Lines with one sample on each line."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from irt.io import jsonfiles
from irt.readers.logs.runs import Run, Sample, letter_of, plain_text, with_choices, within

NAME = "Every Eval Ever"


def recognises(path: Path) -> bool:
    keys = jsonfiles.first_row(path).keys() if path.suffix.lower() == ".jsonl" else set()
    return {"model_id", "sample_id", "evaluation_name"} <= keys


def read(path: Path) -> Iterator[Run]:
    runs: dict[tuple[str, str], dict[tuple[str, int], Sample]] = defaultdict(dict)
    trials: Counter[tuple[str, ...]] = Counter()
    for place, row in jsonfiles.rows(path):
        with jsonfiles.shaped_like(place, f"in the format of {NAME}"):
            run = str(row["model_id"]), str(row["evaluation_name"])
            # A sample is logged once for each result that it counts toward.
            sample_id = str(row["sample_id"])
            metric = str(row.get("evaluation_result_id") or "is_correct")
            trials[*run, sample_id, metric] += 1
            trial = trials[*run, sample_id, metric]
            sample = runs[run].setdefault((sample_id, trial), _described(row, sample_id, trial))
            # The converters make `is_correct` false for a graded metric, or true above 0.
            score = within(row, "evaluation", "score")
            score = within(row, "evaluation", "is_correct") if score is None else score
            if score is not None and not row.get("error"):
                sample.scores[metric] = float(score)
                answers = row.get("answer_attribution") or [{}]
                sample.answers[metric] = plain_text(answers[-1].get("extracted_value"))
    for (model, task), samples in runs.items():
        yield Run(str(path), model, task, list(samples.values()))


def _described(row: dict[str, Any], sample_id: str, trial: int) -> Sample:
    given = row.get("input") or {}
    text = plain_text(given.get("raw"))
    key = plain_text(given.get("reference"))
    choices = given.get("choices")
    if choices and key in choices:
        key = letter_of(choices.index(key))
    if choices and str(choices[-1]) not in (text or ""):
        text = with_choices(text, choices)
    return Sample(sample_id, {}, trial, text, key, choices=choices)
