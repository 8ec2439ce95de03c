"""What every harness's log is brought to."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from irt.readers.attempt_tests import TestList

_OPENING_BYTES = 1 << 18


@dataclass(frozen=True)
class Sample:
    """One attempt at one item.

    Attributes:
        id: The item's id within its task.
        scores: The attempt's value under each of the log's metrics, by a name of the reader's
            choosing, such as {"correct": 1.0}. It is empty if the attempt was not scored.
        trial: Which attempt at the item this is, from 1. Repeats within a run must be numbered.
        text: The question.
        key: The answer that counts as right.
        answers: What the subject answered, under the same names as `scores`.
        document: What identifies the question apart from the prompt around it, if the log allows.
        choices: The answers offered.
        uid: An id that is the same wherever this very attempt is logged again.
        of_item: Further columns of the item, such as a tier.
        of_response: Further columns of the response, such as a cost.
        tests: The results of the tests inside the item, under the same names as `scores`.
        is_exported: Whether it is of a task that `irt export` wrote.
        unreadable: By metric, any value that is no score.
    """

    id: str
    scores: dict[str, float]
    trial: int = 1
    text: str | None = None
    key: str | None = None
    answers: dict[str, str | None] = field(default_factory=dict)
    document: str | None = None
    choices: Any = None
    uid: str | None = None
    of_item: dict[str, Any] = field(default_factory=dict)
    of_response: dict[str, Any] = field(default_factory=dict)
    tests: dict[str, TestList | None] = field(default_factory=dict)
    is_exported: bool = False
    unreadable: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    """One model on one task. `place` names its file in messages.

    `stated` holds, by metric, the log's own means over exactly these samples. Where the samples
    have several metrics and the user names none, `default_metrics` says which to prefer.

    Runs of one model are different subjects if they differ in `variant` or `model_settings`, or, on
    one task, in `task_settings`. `unlisted` says what an item that the log lacks is, if it failed:
    "needed" where only passes are listed, and "crashed" where only crashes are missing.
    """

    place: str
    model: str
    task: str
    samples: list[Sample]
    default_metrics: tuple[str, ...] = ()
    variant: tuple[str, ...] = ()  # always part of the name, as a revision is
    model_settings: dict[str, Any] = field(default_factory=dict)
    task_settings: dict[str, Any] = field(default_factory=dict)
    stated: dict[str, float] = field(default_factory=dict)
    of_subject: dict[str, Any] = field(default_factory=dict)
    has_unique_ids: bool = False  # so that they need no task before them
    unlisted: str | None = None
    lower_is_better: tuple[str, ...] = ()  # the metrics of which the log says so
    replaces: str | None = None  # the `uid` of an attempt that it grades again
    is_finished: bool = True

    def item(self, sample_id: str) -> str:
        return sample_id if self.has_unique_ids else f"{self.task}/{sample_id}"


def mentions(path: Path, *keys: str) -> bool:
    """Whether this is a JSON file whose opening has all of these keys."""
    if path.suffix.lower() != ".json":
        return False
    status = path.stat()
    opening = _opening(path.resolve(), status.st_mtime_ns, status.st_size)
    return all(f'"{key}"'.encode() in opening for key in keys)


@lru_cache(1)  # Each format asks in turn.
def _opening(path: Path, *_version: int) -> bytes:
    with path.open("rb") as stream:
        return stream.read(_OPENING_BYTES).replace(b"\0", b"")


def within(value: Any, *path: str) -> Any:
    """What lies at this path of keys, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def settings_of(given: Mapping[str, Any] | None, *names: str) -> dict[str, Any]:
    """The named ones that are set, or all."""
    return {
        name: value
        for name, value in (given or {}).items()
        if value not in (None, "", {}, []) and (name in names or not names)
    }


def total(*counts: Any) -> float | None:
    """Of tokens or costs. Harnesses write 0 where they did not count."""
    return float(sum(count or 0 for count in counts)) or None


def plain_text(value: Any) -> str | None:
    """A string, a list of them, or chat messages, as text."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(plain_text, value))) or None
    if isinstance(value, dict):
        return plain_text(value.get("content", value.get("text")))
    return None if value is None else str(value).strip() or None


def with_choices(text: str | None, choices: Any) -> str | None:
    if not text or not isinstance(choices, list):
        return text
    lines = (
        f"{letter}. {choice}" for letter, choice in zip(ascii_uppercase, choices, strict=False)
    )
    return "\n".join([text, *lines])


def letter_of(index: int) -> str:
    return ascii_uppercase[index] if 0 <= index < len(ascii_uppercase) else str(index)


def fingerprint(document: object) -> str:
    return json.dumps(document, sort_keys=True)


def as_exported(sample: Sample, fields: Any) -> Sample:
    """A sample of a task that `irt export` wrote has the id, text and key of its matrix."""
    if not isinstance(item := within(fields, "irt_item"), str):
        return sample
    own = {"task": None}  # It would only be the export's name.
    return replace(
        sample,
        id=item,
        text=fields["text"],
        key=fields["key"],
        document=fields["text"],
        choices=None,
        of_item=own,
        is_exported=True,
    )
