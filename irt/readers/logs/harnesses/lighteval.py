"""Reads the details that lighteval saves.

A run is one file, `details/<model>/<time>/details_<name>_<time>.parquet`. The name is
`<task>|<shots>`, and in older versions `<suite>|<task>|<shots>`. A row is one item:

    doc      its `id`, its `query`, its `choices`, and which of those are right, as `gold_index`
    metric   a score under each metric, where a pass is 1

The `logprobs` of its `model_response` has a log-likelihood for each choice. Under the metric `acc`
the likeliest is the answer, and they give the model's confidence in it.

Older versions call these columns `__doc__` and `__metric__`, or have `example` and `metrics`. A row
without an id is known by its position.

`results/<model>/results_<time>.json` is read if it is there. It has the run's totals in `results`,
and the model's true name and its settings for sampling in `config_general`.
"""

import re
from pathlib import Path
from typing import Any

from irt.data.columns.answers import KEY_JOINT
from irt.io import jsonfiles
from irt.io.parquet import read_records
from irt.readers.logs.choices import choices_in
from irt.readers.logs.fields import (
    as_list,
    filled_fields,
    joined_text,
    nested,
    numeric_fields,
    plain_text,
)
from irt.readers.logs.likelihoods import confidence_columns, likeliest
from irt.readers.logs.log_files import folder_of, load_if_present
from irt.readers.logs.runs import Harness, Run, Sample

_KIND = "a details file of lighteval"
_FILE_NAME = re.compile(r"details_(.+)_(\d{4}-\d\d-\d\dT[\d.:-]+)\.parquet", re.IGNORECASE)
# The rest of a model's response, such as its tokens, is large, and is not read.
_COLUMNS = ("doc", "metric", "metrics", "example", "model_response.logprobs")


def recognises(path: Path) -> bool:
    """Tell whether this is a details file."""
    return bool(_FILE_NAME.fullmatch(path.name))


def read(path: Path) -> list[Run]:
    """Read a details file, with its run's results file if that is there."""
    [(name, time)] = _FILE_NAME.findall(path.name)
    task, shots = _task_and_shots(name)
    with jsonfiles.shaped_like(path, _KIND):
        rows = read_records(path, _is_wanted)
        samples = [_sample(row, position) for position, row in enumerate(rows)]
        folder_name, summary = _model_and_summary(folder_of(path).parent, time)
        config = summary.get("config_general") or {}
        sampling = nested(config, "model_config", "generation_parameters")
        run = Run(
            place=str(path),
            # In the folder's name a local path has lost its first slash, and would be published.
            model=str(config.get("model_name") or folder_name),
            task=task,
            samples=samples,
            stated_means=_stated_means(summary, name),
            task_settings=filled_fields({"shots": shots}) | filled_fields(sampling),
        )
    return [run]


def _is_wanted(column: str) -> bool:
    return ".".join(part.strip("_") for part in column.split(".")) in _COLUMNS


def _task_and_shots(name: str) -> tuple[str, str | None]:
    if "|" not in name:
        return name, None
    *_, task, shots = name.split("|")
    return task, shots


def _model_and_summary(model_folder: Path, time: str) -> tuple[str, Any]:
    """Return the model as its folders name it, and the content of the run's results file.

    A name such as `org/model` makes several folders below `details`. Outside any such folder, the
    model is the name of `model_folder`, and no results file is read.
    """
    for details_folder in (model_folder, *model_folder.parents):
        if details_folder.name == "details":
            model = model_folder.relative_to(details_folder).as_posix()
            summary_file = details_folder.with_name("results") / model / f"results_{time}.json"
            return model, load_if_present(summary_file)
    return model_folder.name, {}


def _stated_means(summary: dict[str, Any], name: str) -> dict[str, float]:
    """Return a run's totals. Some versions list them under its name with `:` in place of `|`."""
    totals = nested(summary, "results", name) or nested(summary, "results", name.replace("|", ":"))
    return numeric_fields(totals or {})


def _sample(record: dict[str, Any], position: int) -> Sample:
    row = {column.strip("_"): value for column, value in record.items()}
    doc = row.get("doc") or {}
    question = plain_text(doc.get("original_query") or doc.get("query") or row.get("example"))
    choices = doc.get("choices") or []
    gold_indices = as_list(doc.get("gold_index", []))
    right = [index for index in gold_indices if 0 <= index < len(choices)]
    right_choices = [choices[index] for index in right]
    # Where the model writes its own answer, `choices` holds nothing but the right ones.
    is_multiple_choice = len(choices) > len(right_choices)
    likelihoods = (nested(row, "model_response", "logprobs") or [])[: len(choices)]
    answers = {}
    columns_by_metric = {}
    if is_multiple_choice and len(likelihoods) == len(choices):
        chosen = likeliest(likelihoods)
        answers["acc"] = plain_text(choices[chosen])
        columns_by_metric["acc"] = confidence_columns(likelihoods, chosen, right)
    has_id = doc.get("id") not in (None, "")
    return Sample(
        str(doc["id"] if has_id else position),
        numeric_fields(row["metric"] if "metric" in row else row["metrics"]),
        text=question,
        key=joined_text(right_choices, KEY_JOINT),
        choices=choices_in(choices) if is_multiple_choice else (),
        answers=answers,
        columns_by_metric=columns_by_metric,
        fingerprint=question,
    )


HARNESS = Harness("lighteval", recognises, read)
