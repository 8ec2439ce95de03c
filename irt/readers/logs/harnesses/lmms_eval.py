"""Reads the logs of lmms-eval.

A run is one file, `<model>/<date>_<time>_samples_<task>.jsonl`, with a line for each item:

    doc_id           the item
    input, target    the question and its key
    filtered_resps   the model's answer

Any field but `doc_id`, `doc` and `target` is a metric if it is a number, or an object whose `score`
is one. A pass is a score of 1.
"""

import re
from pathlib import Path
from typing import Any

from irt.io import jsonfiles
from irt.readers.logs.fields import numeric_fields, plain_text
from irt.readers.logs.log_files import folder_of, with_slashes
from irt.readers.logs.runs import Harness, Run, Sample

_KIND = "a samples file of lmms-eval"
_FILE_NAME = re.compile(r"\d{8}_\d{6}_samples_(.+)\.jsonl", re.IGNORECASE)
_NOT_METRICS = ("doc_id", "doc", "target")


def recognises(path: Path) -> bool:
    """Tell whether this is a samples file."""
    return bool(_FILE_NAME.fullmatch(path.name))


def read(path: Path) -> list[Run]:
    """Read a samples file."""
    [task] = _FILE_NAME.findall(path.name)
    samples = []
    for place, row in jsonfiles.rows(path):
        with jsonfiles.shaped_like(place, _KIND):
            samples.append(_sample(row))
    run = Run(
        place=str(path),
        model=with_slashes(folder_of(path).name),
        task=task,
        samples=samples,
        default_metrics=_default_metrics(samples),
    )
    return [run]


def _sample(row: dict[str, Any]) -> Sample:
    scores = _scores(row)
    return Sample(
        str(row["doc_id"]),
        scores,
        text=plain_text(row.get("input")),
        key=plain_text(row.get("target")),
        answers=dict.fromkeys(scores, plain_text(row.get("filtered_resps"))),
    )


def _scores(row: dict[str, Any]) -> dict[str, float]:
    values = {}
    for field, value in row.items():
        if field not in _NOT_METRICS:
            values[field] = value.get("score") if isinstance(value, dict) else value
    return numeric_fields(values)


def _default_metrics(samples: list[Sample]) -> tuple[str, ...]:
    """Prefer the metric that every sample has, if there is just one.

    Some tasks, such as ChartQA, repeat each score under the name of the item's own split.
    """
    if not samples:
        return ()
    shared = set.intersection(*(set(sample.scores) for sample in samples))
    return tuple(shared) if len(shared) == 1 else ()


HARNESS = Harness("lmms-eval", recognises, read)
