"""Reads the logs of Inspect.

A log is one run. A `.json` log is a header with a list of `samples`. An `.eval` log is a ZIP
archive, with that header in `header.json` and a file for each sample in `samples/`. The header has:

    status    "success" if the run finished
    eval      the `task`, the `model`, their arguments, and perhaps a `headline_metric`
    plan      the solvers that were run, and the settings for generating
    results   the number of samples, and each scorer's totals

A sample has:

    id, epoch               the item, and the trial from 1
    uuid                    an id that it keeps when a retry copies it into a new log
    input, choices, target  the question and its key
    scores                  for each scorer, a `value` and the `answer` that was graded
    metadata, model_usage   what the task says of the item, and the tokens and cost by model
    output                  the last reply, with each token's `logprob` if those were asked for

Each scorer is a metric. If its value is an object, each field is one, named `<scorer>,<field>`. A
value is a number, or a word from `_SCORES_OF_WORDS`: C is a pass, I and N are failures, and P is
half. A sample that was invalidated is unscored. One that met an error counts if it has a score.
A null value is no score, and any other value is noted as `unreadable`.
"""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from irt.data.columns import (
    BENCHMARK,
    CONFIDENCE,
    GROUP,
    ITEM_COLUMNS,
    KEY_PROBABILITY,
    RESPONSE_COLUMNS,
    SUBJECT_COLUMNS,
)
from irt.io import jsonfiles
from irt.io.archives import Archive
from irt.readers.logs import log_files
from irt.readers.logs.choices import choices_in, with_choices
from irt.readers.logs.fields import filled_fields, named_fields, nested, plain_text, total_spent
from irt.readers.logs.log_files import has_keys, mentions
from irt.readers.logs.runs import Harness, Run, Sample, as_exported

_KIND = "an Inspect log"
# As in Inspect's own accuracy. The letters stand for correct, incorrect, partial and no answer.
_SCORES_OF_WORDS = {
    "c": 1.0,
    "i": 0.0,
    "p": 0.5,
    "n": 0.0,
    "yes": 1.0,
    "no": 0.0,
    "true": 1.0,
    "false": 0.0,
}

_REASONING_SETTINGS = ("reasoning_effort", "reasoning_tokens", "effort", "verbosity")
_SAMPLING_SETTINGS = ("temperature", "top_p", "top_k", "max_tokens", "system_message", "best_of")
_LIMITS = [f"{kind}_limit" for kind in ("message", "token", "turn", "time", "working", "cost")]
# Arguments of a model that say how it is reached, and do not change its answers.
_SERVICE_ARGUMENT = re.compile(
    "key|token$|secret|url|header|device|batch|timeout|retries", re.IGNORECASE
)

_ATTACHMENT = "attachment://"  # Long content is replaced with this and a key of `attachments`.
_MEDIA = ("image", "audio", "video")
_LONGEST_METADATA = 100  # A longer value is content, and not a label such as a topic.
_RESERVED_COLUMNS = {
    *ITEM_COLUMNS,
    *RESPONSE_COLUMNS,
    *SUBJECT_COLUMNS,
    BENCHMARK,
    "task",
    "cost",
    "tokens",
}


def recognises(path: Path) -> bool:
    """Tell whether this is an `.eval` file, or a `.json` file that is a header.

    The manifest of a folder of logs holds headers too, but under the names of their files.
    """
    if path.suffix.lower() == ".eval":
        return True
    return mentions(path, "eval") and has_keys(path, "task", "model", under="eval")


def read(path: Path) -> list[Run]:
    """Read a log of either kind."""
    with jsonfiles.shaped_like(path, _KIND):
        if path.suffix.lower() == ".json":
            header = log_files.load(path)
            return [_run(path, header, header.get("samples") or [])]
        return [_read_archive(path)]


def _read_archive(path: Path) -> Run:
    with path.open("rb") as stream:
        archive = Archive(stream, path)

        def parsed(name: str) -> Any:
            return jsonfiles.parse(archive.read(name), f"{path}: {name}")

        sample_names = [name for name in archive.names if name.startswith("samples/")]
        archive.check_size(sample_names)
        # A run that was killed has only the journal's copy of the header.
        header_name = "header.json" if "header.json" in archive.names else "_journal/start.json"
        # Samples hold whole transcripts, so they are unpacked one at a time.
        return _run(path, parsed(header_name), map(parsed, sample_names))


# The header


def _run(path: Path, header: dict[str, Any], records: Iterable[dict[str, Any]]) -> Run:
    task = header["eval"]["task"].removeprefix("inspect_evals/")
    read_sample = partial(_sample, task=task, cluster_field=_cluster_field(header))
    samples = jsonfiles.each(read_sample, records, path, _KIND)
    return Run(
        place=str(path),
        model=str(header["eval"]["model"]),
        task=task,
        samples=samples,
        has_unique_ids=any(sample.is_exported for sample in samples),
        default_metrics=_headline_metrics(header),
        stated_means=_stated_means(header),
        stated_size=nested(header, "results", "completed_samples"),
        model_settings=_model_settings(header),
        task_settings=_task_settings(header),
        is_finished=header.get("status") == "success",
    )


def _cluster_field(header: dict[str, Any]) -> Any:
    """Return the field of `metadata` by which the task clusters its standard error, if it does."""
    for totals in nested(header, "results", "scores") or []:
        field = nested(totals, "metrics", "stderr", "params", "cluster")
        if field:
            return field
    return None


def _headline_metrics(header: dict[str, Any]) -> tuple[str, ...]:
    """Return the names that the task's own choice of metric may have, if it made one.

    `results.headline` spells that choice out. It is not used alone, because it falls back on the
    first score if the task chose none.
    """
    declared = header["eval"].get("headline_metric")
    if not declared:
        return ()
    headline = nested(header, "results", "headline") or declared
    parts = [str(headline[part]) for part in ("scorer", "score") if headline.get(part)]
    return (",".join(parts), *parts[:1])


def _stated_means(header: dict[str, Any]) -> dict[str, float]:
    """Return each scorer's accuracy or mean, where that is a plain mean of the log's samples."""
    if header.get("invalidated"):  # The totals still count the samples that were withdrawn.
        return {}
    # A reducer makes one score of an item's epochs, as their mean, their maximum or the like.
    if nested(header, "eval", "config", "epochs_reducer") not in (None, ["mean"]):
        return {}
    stated = {}
    for totals in nested(header, "results", "scores") or []:
        mean = totals["metrics"].get("accuracy") or totals["metrics"].get("mean")
        if mean and totals.get("reducer") in (None, "mean"):
            scorer = totals.get("scorer", totals["name"])
            metric = scorer if scorer == totals["name"] else f"{scorer},{totals['name']}"
            stated[metric] = float(mean["value"])
    return stated


def _model_settings(header: dict[str, Any]) -> dict[str, Any]:
    arguments = {
        name: value
        for name, value in filled_fields(header["eval"].get("model_args")).items()
        if not _SERVICE_ARGUMENT.search(name)
    }
    return named_fields(_generation_config(header), _REASONING_SETTINGS) | arguments


def _task_settings(header: dict[str, Any]) -> dict[str, Any]:
    plan = header.get("plan") or {}
    steps = plan.get("steps") or []
    settings = filled_fields({"solver": "+".join(step["solver"] for step in steps)})
    for step in steps:
        settings |= filled_fields(step.get("params"))
    settings |= filled_fields(header["eval"].get("task_args"))
    settings |= named_fields(_generation_config(header), _SAMPLING_SETTINGS)
    settings |= named_fields(header["eval"].get("config"), _LIMITS)
    return settings


def _generation_config(header: dict[str, Any]) -> dict[str, Any]:
    of_model = header["eval"].get("model_generate_config") or {}
    of_plan = nested(header, "plan", "config") or {}
    return {**of_model, **of_plan}


# A sample


class _Grade(NamedTuple):
    """One value that a scorer gave, as it is logged, and the answer that it was given for."""

    metric: str
    value: Any
    answer: str | None


def _sample(record: dict[str, Any], task: str, cluster_field: str | None) -> Sample:
    scores = {}
    answers = {}
    unreadable = {}
    for grade in _grades(record):
        answers[grade.metric] = grade.answer
        try:
            scores[grade.metric] = _as_score(grade.value)
        except (TypeError, ValueError):
            unreadable[grade.metric] = str(grade.value)

    question, media = _question_and_media(record)
    choices = choices_in(record.get("choices"))
    metadata = record.get("metadata") or {}
    item_columns = _metadata_columns(metadata)
    if cluster_field in metadata:
        item_columns[GROUP] = f"{task}/{metadata[cluster_field]}"
    key = plain_text(record.get("target"))
    usages = (record.get("model_usage") or {}).values()
    sample = Sample(
        str(record["id"]),
        scores,
        trial=int(record["epoch"]),
        text=_as_lines(with_choices(question, choices), media),
        key=key,
        choices=choices,
        answers=answers,
        unreadable=unreadable,
        fingerprint=_as_lines(question, media),  # without the choices, which may be shuffled
        attempt_id=plain_text(record.get("uuid")),
        item_columns=item_columns,
        columns_by_metric={
            metric: _confidence_columns(record, answer, key) for metric, answer in answers.items()
        },
        response_columns={
            "reason": nested(record, "error", "message"),
            "tokens": total_spent(*(usage.get("total_tokens") for usage in usages)),
            "cost": total_spent(*(usage.get("total_cost") for usage in usages)),
        },
    )
    return as_exported(sample, metadata)


def _confidence_columns(
    record: dict[str, Any], answer: str | None, key: str | None
) -> dict[str, float]:
    """Return the probabilities of the answer and the key, if the answer is one token of the reply.

    That must be its last word, as in "ANSWER: C", or else its first. The key's probability is known
    only if it is among the `top_logprobs` in that place.
    """
    replies = nested(record, "output", "choices") or [None]
    tokens = nested(replies[0], "logprobs", "content") or []
    words = [token for token in tokens if _word_of(token)]
    for token in words[-1:] + words[:1]:
        if _word_of(token) == answer:
            columns = {CONFIDENCE: math.exp(token["logprob"])}
            rivals = token.get("top_logprobs") or []
            of_key = [math.exp(rival["logprob"]) for rival in rivals if _word_of(rival) == key]
            return columns | {KEY_PROBABILITY: sum(of_key)} if of_key else columns
    return {}


def _word_of(token: dict[str, Any]) -> str:
    return str(token["token"]).strip(" \n.:()*")


def _grades(record: dict[str, Any]) -> Iterator[_Grade]:
    if record.get("invalidation"):
        return
    for scorer, score in (record.get("scores") or {}).items():
        value = score.get("value")
        values_by_field = value if isinstance(value, dict) else {"": value}
        for field, field_value in values_by_field.items():
            if field_value is not None:
                metric = f"{scorer},{field}" if field else scorer
                yield _Grade(metric, field_value, plain_text(score.get("answer")))


def _as_score(value: Any) -> float:
    word = str(value).lower()
    return _SCORES_OF_WORDS[word] if word in _SCORES_OF_WORDS else float(value)


def _question_and_media(record: dict[str, Any]) -> tuple[str | None, str]:
    """Return the question's text and marks for its media. Of a chat, take the user's last turn."""
    attachments = record.get("attachments") or {}
    prompt = record["input"]
    media = ""
    if isinstance(prompt, list):
        user_messages = [message for message in prompt if message.get("role") == "user"]
        prompt = user_messages[-1] if user_messages else {}
        media = _media_marks(prompt.get("content"), attachments)
    question = plain_text(prompt)
    if question and question.startswith(_ATTACHMENT):
        question = attachments.get(question.removeprefix(_ATTACHMENT))
    return question, media


def _media_marks(content: Any, attachments: dict[str, str]) -> str:
    """Write a mark with a digest, such as `[image 1a2b3c4d]`, for each picture, sound or film.

    A picture may be the only difference between two questions.
    """
    if not isinstance(content, list):
        return ""
    marks = []
    for part in content:
        kind = part.get("type")
        if kind in _MEDIA:
            source = str(part[kind])
            source = attachments.get(source.removeprefix(_ATTACHMENT), source)
            digest = hashlib.sha256(source.encode()).hexdigest()[:8]
            marks.append(f"[{kind} {digest}]")
    return " ".join(marks)


def _as_lines(*parts: str | None) -> str | None:
    return "\n".join(filter(None, parts)) or None


def _metadata_columns(metadata: dict[str, Any]) -> dict[str, Any]:
    """Make item columns of the short texts and numbers in a sample's metadata.

    Short means at most 100 characters, and true and false become texts. A name that irt gives a
    meaning to gains ` (as given)`, so that it is not mistaken for that.
    """
    columns = {}
    for name, value in metadata.items():
        if not isinstance(value, str | int | float) or len(str(value)) > _LONGEST_METADATA:
            continue
        heading = f"{name} (as given)" if name in _RESERVED_COLUMNS else name
        columns[heading] = str(value) if isinstance(value, bool) else value
    return columns


HARNESS = Harness("Inspect", recognises, read)
