"""Inspect: `.json` logs, and `.eval` archives under deflate or zstd."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from irt.data.columns import GROUP, ITEM_COLUMNS, RESPONSE_COLUMNS, SUBJECT_COLUMNS
from irt.io import jsonfiles
from irt.io.archives import Archive
from irt.readers.logs.runs import (
    Run,
    Sample,
    as_exported,
    plain_text,
    settings_of,
    total,
    with_choices,
    within,
)

NAME = "Inspect"
_KIND = "an Inspect log"
_REASONING = ("reasoning_effort", "reasoning_tokens", "effort", "verbosity")
_SAMPLING = ("temperature", "top_p", "top_k", "max_tokens", "system_message", "best_of")
_LIMITS = [f"{kind}_limit" for kind in ("message", "token", "turn", "time", "working", "cost")]
_OF_THE_SERVICE = re.compile("key|token$|secret|url|header|device|batch|timeout|retries", re.I)
_LONGEST_VALUE = 100
_OPENING = re.compile(rb'[\xef\xbb\xbf\xff\xfe\s]*\{\s*"(version|status|eval)"')
# As Inspect's own accuracy counts them: correct, incorrect, partial, no answer.
_VALUES = {"c": 1.0, "i": 0.0, "p": 0.5, "n": 0.0, "yes": 1.0, "no": 0.0, "true": 1.0, "false": 0.0}


def recognises(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return path.suffix.lower() == ".eval"
    with path.open("rb") as stream:
        start = stream.read(2048).replace(b"\0", b"")
    return b'"eval"' in start and bool(_OPENING.match(start))


def read(path: Path) -> Iterator[Run]:
    with jsonfiles.shaped_like(path, _KIND), path.open("rb") as stream:
        if path.suffix.lower() == ".json":
            header = jsonfiles.load(path)
            yield _run(path, header, header.get("samples") or [])
            return
        archive = Archive(stream, path)
        names = [name for name in archive.names if name.startswith("samples/")]
        archive.check_size(names)
        # A run that was killed has only the journal's copy of the header.
        first = "header.json" if "header.json" in archive.names else "_journal/start.json"
        members = (jsonfiles.parse(archive.read(n), f"{path}: {n}") for n in (first, *names))
        yield _run(path, next(members), members)


def _run(path: Path, header: dict[str, Any], logged: Iterable[dict[str, Any]]) -> Run:
    scored = within(header, "results", "scores") or ()
    clusters = (within(one, "metrics", "stderr", "params", "cluster") for one in scored)
    task = header["eval"]["task"].removeprefix("inspect_evals/")
    samples = jsonfiles.each(
        partial(_sample, task, next(filter(None, clusters), None)), logged, path, _KIND
    )
    results, stated = header.get("results") or {}, {}
    if results.get("total_samples", results.get("completed_samples")) == len(samples):
        for score in results.get("scores") or []:
            if "accuracy" in score["metrics"] and score.get("reducer") in (None, "mean"):
                stated[score["name"]] = float(score["metrics"]["accuracy"]["value"])
    spec = header["eval"]
    if spec.get("config", {}).get("epochs_reducer") not in (None, ["mean"]):
        stated = {}
    plan = header.get("plan") or {}
    config = (spec.get("model_generate_config") or {}) | (plan.get("config") or {})
    steps = plan.get("steps") or []
    settings = {"solver": "+".join(step["solver"] for step in steps)}
    for step in steps:
        settings |= settings_of(step.get("params"))
    given = (spec.get("model_args") or {}).items()
    arguments = {name: value for name, value in given if not _OF_THE_SERVICE.search(name)}
    headline = spec.get("headline_metric") and (results.get("headline") or spec["headline_metric"])
    return Run(
        str(path),
        str(spec["model"]),
        task,
        samples,
        (
            ",".join(filter(None, (headline.get("scorer"), headline.get("score")))),
            headline.get("scorer", ""),
        )
        if headline
        else (),
        model_settings=settings_of(config, *_REASONING) | settings_of(arguments),
        task_settings=settings_of(settings)
        | settings_of(spec.get("task_args"))
        | settings_of(config, *_SAMPLING)
        | settings_of(spec.get("config"), *_LIMITS),
        stated=stated,
        has_unique_ids=any(one.is_exported for one in samples),
        is_finished=header.get("status") == "success",
    )


def _sample(task: str, cluster: str | None, logged: dict[str, Any]) -> Sample:
    scores: dict[str, float] = {}
    answers = {}
    unreadable = {}
    for scorer, score in ({} if logged.get("invalidation") else logged.get("scores") or {}).items():
        value = score.get("value")
        parts = value.items() if isinstance(value, dict) else [("", value)]
        for part, number in parts:
            if number is None:
                continue
            name = f"{scorer},{part}" if part else scorer
            try:
                scores[name] = _number(number)
            except (TypeError, ValueError):
                unreadable[name] = str(number)
            answers[name] = plain_text(score.get("answer"))
    prompt = logged["input"]
    if isinstance(prompt, list):
        prompt = [message for message in prompt if message.get("role") == "user"][-1:]
    question = plain_text(prompt)
    if question and question.startswith("attachment://"):
        question = logged.get("attachments", {}).get(question.removeprefix("attachment://"))
    text, key = with_choices(question, logged.get("choices")), plain_text(logged.get("target"))
    # A picture may be the only difference between two questions.
    media = _media(prompt, logged.get("attachments") or {})
    text, question = ("\n".join(filter(None, (part, media))) or None for part in (text, question))
    metadata, usage = logged.get("metadata") or {}, (logged.get("model_usage") or {}).values()
    sample = Sample(
        str(logged["id"]),
        scores,
        int(logged["epoch"]),
        text,
        key,
        answers,
        document=question,
        choices=logged.get("choices"),
        uid=plain_text(logged.get("uuid")),
        of_item=_described(metadata)
        | ({GROUP: f"{task}/{metadata[cluster]}"} if cluster in metadata else {}),
        of_response={
            "tokens": total(*(one.get("total_tokens") for one in usage)),
            "cost": total(*(one.get("total_cost") for one in usage)),
        },
        unreadable=unreadable,
    )
    return as_exported(sample, metadata)


def _described(metadata: dict[str, Any]) -> dict[str, Any]:
    """Its short plain values, such as a topic. None may pass for a column that irt fills."""
    taken = (
        *ITEM_COLUMNS,
        *RESPONSE_COLUMNS,
        *SUBJECT_COLUMNS,
        "task",
        "benchmark",
        "cost",
        "tokens",
    )
    return {
        f"{name} (as given)" if name in taken else name: str(value)
        if isinstance(value, bool)
        else value
        for name, value in metadata.items()
        if isinstance(value, str | int | float) and len(str(value)) <= _LONGEST_VALUE
    }


def _media(prompt: Any, attachments: dict[str, str]) -> str:
    """A mark such as `[image 1a2b3c4d]` for each picture, sound or film."""
    contents = [message.get("content") for message in prompt] if isinstance(prompt, list) else []
    parts = [part for content in contents if isinstance(content, list) for part in content]
    marks = []
    for part in parts:
        if (kind := part.get("type")) in ("image", "audio", "video"):
            source = attachments.get(str(part[kind]).removeprefix("attachment://"), str(part[kind]))
            marks.append(f"[{kind} {hashlib.sha256(source.encode()).hexdigest()[:8]}]")
    return " ".join(marks)


def _number(value: Any) -> float:
    word = str(value).lower()
    return _VALUES[word] if word in _VALUES else float(value)
