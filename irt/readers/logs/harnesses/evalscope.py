"""Reads the reviews that evalscope writes.

A run is one file, `reviews/<model>/<benchmark>_<subset>.jsonl`, with a line for each attempt:

    index                   the attempt's number, from 0 in each file
    messages                the conversation, whose last turn by the user is the question
    target                  the right answers: a list, or in older versions a string
    sample_score.group_id   the item, which repeats share though each has an `index` of its own
    sample_score.score      `value`, a map of metrics to scores, and `extracted_prediction`

Each number in `value` is a metric, and a pass is a score of 1. Without a `group_id` the item is
`index`, and without a turn by the user the question is `input`.

`reports/<model>/<benchmark>.json` has the totals of each subset, and is read if it is there.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from irt.data.columns.answers import KEY_JOINT
from irt.io import jsonfiles
from irt.readers.logs.fields import as_list, joined_text, numeric_fields, plain_text
from irt.readers.logs.log_files import folder_of
from irt.readers.logs.runs import Harness, Run, Sample, Unlogged, with_trials_numbered

_KIND = "a review file of evalscope"


class _Subset(NamedTuple):
    """One total in a report. `metric` is the one of which it is the mean, if it is a mean."""

    name: str
    metric: str | None
    score: float
    size: int


def recognises(path: Path) -> bool:
    """Tell whether this is a review file."""
    return (
        path.suffix.lower() == ".jsonl"
        and folder_of(path).parent.name == "reviews"
        and jsonfiles.has_row_with(path, "sample_score")
    )


def read(path: Path) -> list[Run]:
    """Read a review file."""
    samples = []
    for place, row in jsonfiles.rows(path):
        with jsonfiles.shaped_like(place, _KIND):
            samples.append(_sample(row))
    run = Run(
        place=str(path),
        model=folder_of(path).name,
        task=path.stem,
        samples=with_trials_numbered(samples),
    )
    return [_with_totals(run, path)]


def _with_totals(run: Run, path: Path) -> Run:
    """Add what the benchmark's report says. Both names may hold `_`, so each that fits is tried."""
    model_folder = folder_of(path)
    reports = model_folder.parent.with_name("reports") / model_folder.name
    for report_file in sorted(reports.glob("*.json")):
        prefix = f"{report_file.stem}_"
        if not path.stem.startswith(prefix):
            continue
        with jsonfiles.shaped_like(report_file, "a report of evalscope"):
            subsets = list(_subsets_in(jsonfiles.load(report_file)))
            own = [subset for subset in subsets if prefix + subset.name == path.stem]
        if own:
            names = dict.fromkeys(prefix + subset.name for subset in subsets)
            lacking = [name for name in names if not (model_folder / f"{name}.jsonl").exists()]
            return replace(
                run,
                stated_means={subset.metric: subset.score for subset in own if subset.metric},
                stated_size=min(subset.size for subset in own),
                unlogged=Unlogged(str(report_file), tuple(lacking)),
            )
    return run


def _subsets_in(report: dict[str, Any]) -> Iterator[_Subset]:
    for metric in report.get("metrics") or []:
        for category in metric["categories"]:
            for subset in category["subsets"]:
                if not subset.get("is_aggregate"):
                    size = int(subset.get("num", 0))
                    yield _Subset(
                        subset["name"], _averaged_in(metric), float(subset["score"]), size
                    )


def _averaged_in(metric: dict[str, Any]) -> str | None:
    """A mean is named `mean_<metric>`, or in newer versions has an `identity` that says so."""
    identity = metric.get("identity") or {}
    if identity.get("aggregation") == "mean" and not identity.get("dimensions"):
        return str(identity["name"])
    name = str(metric.get("name"))
    return name.removeprefix("mean_") if name.startswith("mean_") else None


def _sample(row: dict[str, Any]) -> Sample:
    review = row["sample_score"]["score"]
    group = row["sample_score"].get("group_id")
    scores = numeric_fields(review["value"])
    questions = [message for message in row.get("messages") or [] if message.get("role") == "user"]
    return Sample(
        str(row["index"] if group is None else group),
        scores,
        text=plain_text(questions[-1] if questions else row.get("input")),
        key=joined_text(as_list(row.get("target")), KEY_JOINT),
        answers=dict.fromkeys(scores, plain_text(review.get("extracted_prediction"))),
    )


HARNESS = Harness("evalscope", recognises, read)
