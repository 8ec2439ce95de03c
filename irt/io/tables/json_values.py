"""Turns parsed JSON into cells of text, whether it is a file's records or a column's objects.

A table's JSON is parsed with its numbers left as the text that was typed, so that the id 1.10 does
not become 1.1. So the number 1 is "1" here. That rules out Arrow's JSON reader. pandas'
`json_normalize` does not fit either: it opens every level, and only those on the way to the results
should be opened.
"""

import json
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from irt.io.tables.grid import check_shape

Record = dict[str, Any]  # A JSON object. Its keys are called its fields.

_ONE_OR_ZERO = (True, False, "1", "0", "1.0", "0.0")


def as_columns(records: Sequence[Record], place: str) -> dict[str, list[str]]:
    """Return a column of text for each field. It is empty where a record lacks the field.

    One level is opened. A list or an object within a record stays in its cell, as JSON.
    """
    fields = fields_of(records)
    check_shape(place, len(records), len(fields))
    return {field: [cell_text(record.get(field)) for record in records] for field in fields}


def fields_of(records: Iterable[Record]) -> list[str]:
    """Return every field that some record has, in the order in which they first occur."""
    return list(dict.fromkeys(chain.from_iterable(record.keys() for record in records)))


def cell_text(value: Any) -> str:
    """Return text as it is, null and NaN as the empty text, and anything else as JSON."""
    if isinstance(value, str):
        return value
    is_nan = value != value
    if value is None or is_nan:
        return ""
    return json.dumps(value, ensure_ascii=False, default=str)


def is_nested(value: Any) -> bool:
    """Tell whether a value is a list or an object."""
    return isinstance(value, list | dict)


def is_one_or_zero(value: Any) -> bool:
    """Tell whether a value is 1, 0, true or false."""
    return value in _ONE_OR_ZERO
