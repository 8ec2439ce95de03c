"""Reads the logs of lm-evaluation-harness, which calls an item a document.

A run is one file, `samples_<task>_<time>.jsonl`. It has a line for each document and filter. A
filter is a way to extract the answer from a reply, so these lines are metrics, and not trials.

    doc_id, doc      the item's id, and its record from the data set
    target           the key: a text, or the index of a choice
    filter           the filter's name, or "none"
    metrics          the names of the fields that hold scores, where a pass is 1
    filtered_resps   the extracted answer, or `[log-likelihood, is greedy]` for each choice
    arguments        the requests, in which `arg_1` is the text of a choice

Under `acc` the answer is the likeliest choice, and under `acc_norm` the likeliest for its length in
characters. The log-likelihoods also give the model's confidence in that answer.

From version 0.5, each entry of `filtered_resps` is a list of repeats. With several repeats,
`scores_per_repeat` has a metric's score on each, and these are trials. The line's own scores then
sum them up, under names such as `pass@1(exact_match)`, and are kept with the first trial.

Older files lack `filter` and `metrics`, and every number in a line but `doc_id` and `target` is
then taken for a score. With a filter other than "none", a metric is named `<metric>,<filter>`.

`results_<time>.json` is read if it is beside the samples. It has `model_name`, the settings and
each task's totals. Without it, the model is named by the folder.
"""

import math
import re
from pathlib import Path
from typing import Any

from irt.errors import IrtError
from irt.io import jsonfiles
from irt.readers.logs.choices import choices_in, letter_of, with_choices
from irt.readers.logs.fields import (
    as_list,
    canonical_json,
    filled_fields,
    named_fields,
    nested,
    numeric_fields,
    plain_text,
)
from irt.readers.logs.likelihoods import confidence_columns, likeliest
from irt.readers.logs.log_files import folder_of, load_if_present, with_slashes
from irt.readers.logs.runs import Harness, Run, Sample, Unlogged, as_exported

_NAME = "lm-evaluation-harness"
_FILE_NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.:-]+)\.jsonl", re.IGNORECASE)
# Data sets have no common name for the question. The first of these that a document has is taken.
_QUESTION_FIELDS = ("question", "problem", "query", "prompt", "sentence", "goal", "ctx", "text")
# The model's arguments that name a checkpoint or an adapter.
_VARIANT_ARGUMENTS = ("revision", "peft", "delta", "lora_local_path")
# The model's arguments that change its answers, as a batch size or a device does not.
_MODEL_SETTING = re.compile(
    r"^dtype$|quant|bit|gguf|gptq|awq|lora|adapter|subfolder|thinking|effort"
)


def recognises(path: Path) -> bool:
    """Tell whether this is a samples file."""
    return bool(_FILE_NAME.fullmatch(path.name))


def read(path: Path) -> list[Run]:
    """Read a samples file, with its results file if that is there."""
    [(task, time)] = _FILE_NAME.findall(path.name)
    samples = _read_samples(path)
    repeated_metrics = {
        metric for sample in samples if sample.trial > 1 for metric in sample.scores
    }
    summary_file = _summary_file(path, time)
    with jsonfiles.shaped_like(summary_file, f"a results file of {_NAME}"):
        summary = load_if_present(summary_file)
        arguments = _model_arguments(summary)
        run = Run(
            place=str(path),
            model=str(summary.get("model_name") or with_slashes(folder_of(path).name)),
            task=task,
            samples=samples,
            has_unique_ids=any(sample.is_exported for sample in samples),
            default_metrics=tuple(repeated_metrics) if len(repeated_metrics) == 1 else (),
            reversed_metrics=_reversed_metrics(summary, task),
            stated_means=_stated_means(summary, task, repeated_metrics),
            stated_size=nested(summary, "n-samples", task, "effective"),
            unlogged=_unlogged(summary, summary_file, time),
            variant=_variant(arguments),
            model_settings={
                name: value for name, value in arguments.items() if _MODEL_SETTING.search(name)
            },
            task_settings=_task_settings(summary, task),
        )
    return [run]


# The samples file


def _read_samples(path: Path) -> list[Sample]:
    samples: dict[tuple[str, int], Sample] = {}
    for place, row in jsonfiles.rows(path):
        with jsonfiles.shaped_like(place, f"a samples file of {_NAME}"):
            trials = [
                as_exported(_sample(row, repeat), row["doc"]) for repeat in range(_n_repeats(row))
            ]
        for sample in trials:
            first = samples.setdefault((sample.id, sample.trial), sample)
            if first is not sample:
                _add_metrics(first, sample, place)
    return list(samples.values())


def _add_metrics(first: Sample, later: Sample, place: str) -> None:
    """Add the metrics of a document's later line, which `place` names, to its first sample.

    The line is refused if it has another document, or another score (not NaN) under one metric.
    """
    if first.fingerprint != later.fingerprint:
        raise IrtError(
            f"{place}: two different documents have the doc_id {first.id}. Put each task's "
            "samples in a file of its own."
        )
    for metric, score in later.scores.items():
        first_score = first.scores.setdefault(metric, score)
        if score != first_score and not math.isnan(score):
            raise IrtError(
                f"{place}: document {first.id} has two values of {metric}, and no filter field "
                "tells them apart. Log it with a newer harness."
            )
    first.answers.update(later.answers)
    first.columns_by_metric.update(later.columns_by_metric)


def _n_repeats(row: dict[str, Any]) -> int:
    return max([1, *map(len, (row.get("scores_per_repeat") or {}).values())])


def _sample(row: dict[str, Any], repeat: int) -> Sample:
    """Read one of a line's repeats, which count from 0."""
    doc = row["doc"]
    fingerprint = canonical_json(doc)
    choices = choices_in(doc.get("choices") or doc.get("options"))
    likelihoods = _choice_likelihoods(row)
    right = _right_choice(row, len(likelihoods))
    right_choices = [] if right is None else [right]

    scores = {}
    answers = {}
    columns_by_metric = {}
    filter_name = row.get("filter", "none")
    for field, score in _scores(row, repeat).items():
        metric = field if filter_name == "none" else f"{field},{filter_name}"
        scores[metric] = score
        if not likelihoods:
            answers[metric] = _written_answer(row, repeat)
            continue
        chosen = _choice_under(field, row, likelihoods, right)
        if chosen is not None:
            answers[metric] = _label_of_choice(doc, chosen)
            columns_by_metric[metric] = confidence_columns(likelihoods, chosen, right_choices)
    letter_of_key = None if right is None else letter_of(right)
    return Sample(
        str(row["doc_id"]),
        scores,
        trial=repeat + 1,
        text=with_choices(_question(doc), choices) or fingerprint,
        key=letter_of_key if likelihoods else _written_key(row),
        choices=choices,
        answers=answers,
        columns_by_metric=columns_by_metric,
        fingerprint=fingerprint,
    )


def _question(doc: dict[str, Any]) -> str | None:
    for field in _QUESTION_FIELDS:
        question = doc.get(field)
        if isinstance(question, str):
            return question
    return None


def _scores(row: dict[str, Any], repeat: int) -> dict[str, float]:
    fields = row.get("metrics") or [field for field in row if field not in ("doc_id", "target")]
    scores = {field: row.get(field) for field in fields} if repeat == 0 else {}
    for field, by_repeat in (row.get("scores_per_repeat") or {}).items():
        if repeat < len(by_repeat):
            scores[field] = by_repeat[repeat]
    return numeric_fields(scores)


def _written_key(row: dict[str, Any]) -> str | None:
    target = plain_text(row.get("target"))
    if target is None:
        return None
    # GSM8K's target is a worked solution, with the answer after this mark.
    return target.rpartition("####")[2].strip()


def _written_answer(row: dict[str, Any], repeat: int) -> str | None:
    replies = row.get("filtered_resps")
    if not replies:
        return None
    repeats = as_list(replies[0])
    if _is_likelihood(repeats) or repeat >= len(repeats) or not isinstance(repeats[repeat], str):
        return None
    answer = plain_text(repeats[repeat])
    return None if answer == "[invalid]" else answer  # A filter writes this if it finds nothing.


def _choice_likelihoods(row: dict[str, Any]) -> list[float]:
    """Return each choice's log-likelihood, or none for a written answer or a single choice."""
    replies = row.get("filtered_resps") or []
    if len(replies) < 2 or not all(isinstance(reply, list) for reply in replies):
        return []
    # A choice's likelihood is the same in every repeat.
    pairs = [reply[0] if isinstance(reply[0], list) else reply for reply in replies]
    if "acc_mutual_info" in row:  # The second half are of the choices without the question.
        pairs = pairs[: len(pairs) // 2]
    return [float(pair[0]) for pair in pairs]


def _is_likelihood(reply: list[Any]) -> bool:
    """Tell `[log-likelihood, is greedy]` from two repeats of a written answer."""
    return [str(entry) in ("True", "False") for entry in reply] == [False, True]


def _choice_under(
    metric: str, row: dict[str, Any], likelihoods: list[float], right: int | None
) -> int | None:
    """Return the index of the choice that a metric takes for the answer, or None if not known.

    A choice's text is logged after a delimiter, which is nearly always one space. In case it is
    not, the choice under `acc_norm` is given only if it explains the logged score.
    """
    if metric == "acc":
        return likeliest(likelihoods)
    lengths = [len(text.removeprefix(" ")) for text in _choice_texts(row, len(likelihoods))]
    if metric != "acc_norm" or not lengths or not all(lengths):
        return None
    chosen = likeliest([value / n for value, n in zip(likelihoods, lengths, strict=True)])
    explains_score = right is None or row[metric] == (chosen == right)
    return chosen if explains_score else None


def _label_of_choice(doc: dict[str, Any], index: int) -> str:
    """Return a choice's letter, or its label in a task that `irt export` wrote."""
    return str(doc["labels"][index]) if "irt_item" in doc else letter_of(index)


def _choice_texts(row: dict[str, Any], n_choices: int) -> list[str]:
    """Return the text of each choice, or none if the requests do not have them all."""
    requests = row.get("arguments")
    if not isinstance(requests, dict) or len(requests) < n_choices:
        return []
    return [str(request["arg_1"]) for request in requests.values()][:n_choices]


def _right_choice(row: dict[str, Any], n_choices: int) -> int | None:
    """Return the index of the right choice, or None if the target does not settle it.

    The target is either a choice's text or its index. A number can be both the text of one choice
    and the index of another.
    """
    target = plain_text(row.get("target"))
    if target is None or not n_choices:
        return None
    texts = [text.strip() for text in _choice_texts(row, n_choices)]
    indices = set()
    if texts.count(target) == 1:
        indices.add(texts.index(target))
    if target.isdecimal() and int(target) < n_choices:
        indices.add(int(target))
    return indices.pop() if len(indices) == 1 else None


# The results file


def _summary_file(samples_file: Path, time: str) -> Path:
    """Return the path of a run's results file. An output path of `a.json` makes `a_<time>.json`."""
    usual_file = samples_file.with_name(f"results_{time}.json")
    if usual_file.is_file():
        return usual_file
    return min(samples_file.parent.glob(f"[!.]*_{time}.json"), default=usual_file)


def _unlogged(summary: dict[str, Any], summary_file: Path, time: str) -> Unlogged:
    tasks = summary.get("n-samples") or {}
    lacking = [
        task
        for task in tasks
        if not (summary_file.parent / f"samples_{task}_{time}.jsonl").exists()
    ]
    return Unlogged(str(summary_file), tuple(lacking))


def _model_arguments(summary: dict[str, Any]) -> dict[str, Any]:
    """Return the model's arguments, which are logged as an object or as the text `a=1,b=2`."""
    logged = nested(summary, "config", "model_args")
    if not isinstance(logged, str):
        return filled_fields(logged)
    arguments = {}
    for argument in logged.split(","):
        name, _, value = argument.partition("=")
        arguments[name] = value
    return filled_fields(arguments)


def _variant(arguments: dict[str, Any]) -> tuple[str, ...]:
    values = [str(arguments[name]) for name in _VARIANT_ARGUMENTS if name in arguments]
    return tuple(value for value in values if value != "main")  # That is the default revision.


def _task_settings(summary: dict[str, Any], task: str) -> dict[str, Any]:
    config = nested(summary, "configs", task) or {}
    return (
        named_fields(summary, ["system_instruction_sha", "chat_template_sha"])
        | named_fields(config, ["num_fewshot"])
        | filled_fields(config.get("generation_kwargs"))
    )


def _reversed_metrics(summary: dict[str, Any], task: str) -> tuple[str, ...]:
    flags = nested(summary, "higher_is_better", task) or {}
    return tuple(metric for metric, higher_is_better in flags.items() if higher_is_better is False)


def _stated_means(summary: dict[str, Any], task: str, repeated: set[str]) -> dict[str, float]:
    """Return the task's totals that are means.

    A `repeated` metric's own total may be of each document's first or best repeat. Its pass@1 is
    the mean of them all.
    """
    definitions = nested(summary, "configs", task, "metric_list") or []
    not_means = {
        definition["metric"]
        for definition in definitions
        if definition.get("aggregation", "mean") != "mean"
    }
    totals = {
        metric.removesuffix(",none"): total
        for metric, total in numeric_fields(nested(summary, "results", task) or {}).items()
        if metric.partition(",")[0] not in not_means
    }
    means = {metric: total for metric, total in totals.items() if metric not in repeated}
    for metric in repeated:
        name, comma, filter_name = metric.partition(",")
        pass_at_1 = f"pass@1({name}){comma}{filter_name}"
        if pass_at_1 in totals:
            means[metric] = totals[pass_at_1]
    return means


HARNESS = Harness(_NAME, recognises, read)
