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

from pathlib import Path
from typing import Any

from irt.data.columns.answers import KEY_JOINT
from irt.io import jsonfiles
from irt.readers.logs.fields import as_list, joined_text, numeric_fields, plain_text
from irt.readers.logs.log_files import folder_of
from irt.readers.logs.runs import Harness, Run, Sample, with_trials_numbered

_KIND = "a review file of evalscope"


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
        stated_means=_stated_means(path),
    )
    return [run]


def _stated_means(path: Path) -> dict[str, float]:
    """Return the subset's means. Both names may hold `_`, so each report that may fit is tried."""
    model_folder = folder_of(path)
    reports = model_folder.parent.with_name("reports") / model_folder.name
    stated: dict[str, float] = {}
    for report_file in sorted(reports.glob("*.json")):
        if path.stem.startswith(f"{report_file.stem}_"):
            subset = path.stem.removeprefix(f"{report_file.stem}_")
            with jsonfiles.shaped_like(report_file, "a report of evalscope"):
                stated |= _means_of_subset(jsonfiles.load(report_file), subset)
    return stated


def _means_of_subset(report: dict[str, Any], subset_name: str) -> dict[str, float]:
    """A mean is named `mean_<metric>`, or in newer versions has an `identity` that says so."""
    means = {}
    for metric in report.get("metrics") or []:
        identity = metric.get("identity") or {}
        if identity.get("aggregation") == "mean" and not identity.get("dimensions"):
            name = identity["name"]
        elif str(metric.get("name")).startswith("mean_"):
            name = metric["name"].removeprefix("mean_")
        else:
            continue
        for category in metric["categories"]:
            for subset in category["subsets"]:
                if subset["name"] == subset_name:
                    means[name] = float(subset["score"])
    return means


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
