"""Helpers with which the readers take values out of a log's parsed JSON.

Given a value of the wrong type, some raise `TypeError` or the like. A reader calls them within
`jsonfiles.shaped_like`, which turns that into an error that names the file.
"""

import json
from collections.abc import Collection, Mapping
from typing import Any


def nested(record: Any, *keys: str) -> Any:
    """Return `record[keys[0]][keys[1]]...`, or None if any step is missing."""
    value = record
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_list(value: Any) -> list[Any]:
    """Return a list as it is, and any other value as a list of one."""
    return value if isinstance(value, list) else [value]


def numeric_fields(record: Mapping[str, Any]) -> dict[str, float]:
    """Keep the fields that are numbers. True counts as 1, and false as 0."""
    return {name: float(value) for name, value in record.items() if isinstance(value, int | float)}


def filled_fields(record: Mapping[str, Any] | None) -> dict[str, Any]:
    """Keep the fields that are neither None nor empty. Zero and false are kept."""
    return {
        name: value for name, value in (record or {}).items() if value not in (None, "", [], {})
    }


def named_fields(record: Mapping[str, Any] | None, names: Collection[str]) -> dict[str, Any]:
    """Keep the fields that have one of these names, and are neither None nor empty."""
    return {name: value for name, value in filled_fields(record).items() if name in names}


def total_spent(*amounts: float | None) -> float | None:
    """Add up tokens or costs. A sum of 0 gives None: harnesses write 0 if they did not count."""
    return float(sum(amount or 0 for amount in amounts)) or None


def plain_text(value: Any) -> str | None:
    """Return a value's text without the space around it, or None if it has none.

    A list gives a line for each entry. An object, such as a chat message, gives its `content`, or
    else its `text`.
    """
    if value is None:
        return None
    if isinstance(value, list):
        return joined_text(value, "\n")
    if isinstance(value, dict):
        return plain_text(value.get("content", value.get("text")))
    return str(value).strip() or None


def joined_text(values: list[Any], joint: str) -> str | None:
    """Join the `plain_text` of the values that have any. If none has, return None."""
    return joint.join(filter(None, map(plain_text, values))) or None


def canonical_json(value: object) -> str:
    """Write a value so that equal ones give equal text, whatever the order of their fields."""
    return json.dumps(value, sort_keys=True)
