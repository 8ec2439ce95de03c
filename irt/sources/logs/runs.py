"""What every harness's log is brought to."""

import json
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any


@dataclass(frozen=True)
class Sample:
    """One attempt. `scores` is empty if it errored or was not scored.

    `document` identifies the question apart from the prompt around it, where the log allows.
    """

    id: str
    scores: dict[str, float]
    trial: int = 1
    text: str | None = None
    key: str | None = None
    answers: dict[str, str | None] = field(default_factory=dict)
    document: str | None = None


@dataclass(frozen=True)
class Run:
    """One model on one task. `stated` holds the log's own means over exactly these samples."""

    place: str
    model: str
    task: str
    samples: list[Sample]
    default_metric: str | None = None
    variant: tuple[str, ...] = ()  # what else tells the model apart, such as a revision
    stated: dict[str, float] = field(default_factory=dict)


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
