"""Reads the logs of lmms-eval.

A run is one file, `<model>/<date>_<time>_samples_<task>.jsonl`, with a line for each item:

    doc_id           the item
    input, target    the question and its key
    filtered_resps   the model's answer

Any field but those in `_NOT_METRICS` is a metric if it is a number, or an object with a verdict. A
pass is a score of 1. Tasks write their objects in their own ways:

    MME         a `score`. A line has the metric of only its own part, perception or cognition.
                A picture's two questions share a `question_id`, and are a group.
    MathVista   `true_false`, which is no verdict where the `answer` is withheld as null
    MMMU        no verdict, but the `answer` and `parsed_pred`, which `_mmmu_verdict` compares

`<date>_<time>_results.json` is read for the totals, if it is beside the samples.
"""

import re
from pathlib import Path
from typing import Any

from irt.data.columns import GROUP
from irt.io import jsonfiles
from irt.readers.logs.fields import as_list, nested, numeric_fields, plain_text
from irt.readers.logs.log_files import folder_of, load_if_present, with_slashes
from irt.readers.logs.runs import Harness, Run, Sample

_KIND = "a samples file of lmms-eval"
_FILE_NAME = re.compile(r"(\d{8}_\d{6})_samples_(.+)\.jsonl", re.IGNORECASE)
_NOT_METRICS = ("doc_id", "doc", "target", "submission")
_MME_PARTS = ("mme_perception_score", "mme_cognition_score")
_MMMU_DECIMAL_PLACES = 2


def recognises(path: Path) -> bool:
    """Tell whether this is a samples file."""
    return bool(_FILE_NAME.fullmatch(path.name))


def read(path: Path) -> list[Run]:
    """Read a samples file, with its results file if that is there."""
    [(time, task)] = _FILE_NAME.findall(path.name)
    samples = []
    first_row = None
    for place, row in jsonfiles.rows(path):
        first_row = first_row or row
        with jsonfiles.shaped_like(place, _KIND):
            samples.append(_sample(row, task))
    summary_file = path.with_name(f"{time}_results.json")
    with jsonfiles.shaped_like(summary_file, "a results file of lmms-eval"):
        summary = load_if_present(summary_file)
        totals = {
            name.partition(",")[0]: total
            for name, total in numeric_fields(nested(summary, "results", task) or {}).items()
        }
        definitions = nested(summary, "configs", task, "metric_list") or []
        stated_means = _means_among(totals, definitions, first_row or {})
        stated_size = int(nested(summary, "n-samples", task, "effective") or 0)
    run = Run(
        place=str(path),
        model=with_slashes(folder_of(path).name),
        task=task,
        samples=samples,
        default_metrics=_default_metrics(samples),
        stated_means=stated_means,
        other_totals=totals,
        stated_size=stated_size,
    )
    return [run]


def _sample(row: dict[str, Any], task: str) -> Sample:
    values = {field: value for field, value in row.items() if field not in _NOT_METRICS}
    scores = numeric_fields({field: _score_in(value) for field, value in values.items()})
    answers = {}
    item_columns = {}
    for metric in scores:
        details = values[metric] if isinstance(values[metric], dict) else {}
        extracted = details.get("parsed_pred", details.get("prediction"))
        answers[metric] = plain_text(extracted) or plain_text(row.get("filtered_resps"))
        item_columns["category"] = plain_text(details.get("category") or details.get("subdomain"))
        if metric in _MME_PARTS and "question_id" in details:
            item_columns[GROUP] = f"{task}/{details['question_id']}"
    return Sample(
        str(row["doc_id"]),
        scores,
        text=plain_text(row.get("input")),
        key=plain_text(row.get("target")),
        answers=answers,
        item_columns=item_columns,
    )


def _score_in(value: Any) -> Any:
    """Return a field's score, or anything but a number if it has none."""
    if not isinstance(value, dict):
        return value
    if "score" in value:
        return value["score"]
    if "answer" in value and value["answer"] is None:
        return None
    if "true_false" in value:
        return value["true_false"]
    if "parsed_pred" in value and "answer" in value:
        return _mmmu_verdict(value)
    return None


def _mmmu_verdict(details: dict[str, Any]) -> bool:
    """Pass if any parsed answer is right. For an open question, each is a list of candidates."""
    keys = as_list(details["answer"])
    parsed = as_list(details["parsed_pred"])
    if details.get("question_type", "multiple-choice") == "multiple-choice":
        return any(answer in keys for answer in parsed)
    candidates = [candidate for answer in parsed for candidate in as_list(answer)]
    return any(_fits_open_key(candidate, str(key)) for candidate in candidates for key in keys)


def _fits_open_key(candidate: Any, key: str) -> bool:
    """A number must equal the key, rounded to two places. A text must contain it, in lower case.

    A key of one character must also have a space on one side, since most texts would contain it.
    """
    try:
        number = round(float(key.replace(",", "")), _MMMU_DECIMAL_PLACES)
    except ValueError:
        text = key.strip().lower()
        forms = (f" {text}", f"{text} ") if len(text) == 1 else (text,)
        return isinstance(candidate, str) and any(form in candidate for form in forms)
    return bool(candidate == number)


def _default_metrics(samples: list[Sample]) -> tuple[str, ...]:
    """Prefer the metrics that every sample has if they agree, or else those that share them out.

    MMMU gives its verdict under two names. ChartQA repeats each score under the name of the item's
    own split. MME's parts share out the lines, and `scoring` joins such metrics.
    """
    scores = [sample.scores for sample in samples if sample.scores]
    if not scores:
        return ()
    shared = sorted(set(scores[0]).intersection(*scores))
    if shared:
        agree = all(its[metric] == its[shared[0]] for its in scores for metric in shared)
        return (shared[0],) if agree else ()
    are_shared_out = all(len(its_scores) == 1 for its_scores in scores)
    return tuple(sorted(set().union(*scores))) if are_shared_out else ()


def _means_among(
    totals: dict[str, float], definitions: list[Any], row: dict[str, Any]
) -> dict[str, float]:
    """Return the totals that are means. Others, such as MME's sum of points, are left out.

    A task that sums up objects does so in a function of its own, so `row` shows which task it is.
    """
    means = {each["metric"] for each in definitions if each.get("aggregation", "mean") == "mean"}
    stated = {}
    for metric, total in totals.items():
        details = row[metric] if isinstance(row.get(metric), dict) else {}
        is_mmmu = "parsed_pred" in details
        is_mathvista = "true_false" in details
        if metric in means or is_mmmu:
            stated[metric] = total
        elif is_mathvista:
            stated[metric] = total / 100
    return stated


HARNESS = Harness("lmms-eval", recognises, read)
