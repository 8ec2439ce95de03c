"""Reads a JSON or JSON Lines file as a `Grid`, with a row for each record.

A record is an object that stands for one row. The user's `Hints` may say which objects those are.
If they do not, `json_layouts` works it out.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from irt import limits
from irt.errors import IrtError
from irt.io import files, jsonfiles
from irt.io.tables.grid import PADDING, Grid
from irt.io.tables.json_checks import with_checks_folded
from irt.io.tables.json_layouts import find_records, lists_items, records_under
from irt.io.tables.json_values import Record, as_columns, cell_text, fields_of, is_nested

_SECOND_LINE = re.compile(rb"\n[\s\0]*+[^\s\0]")  # Zero bytes are the padding of UTF-16.
_OBJECTS_SEARCHED = 200  # for the columns that the user named


class Hints(NamedTuple):
    """What the user has said that helps to find a file's rows.

    Attributes:
        records: The path of the records in a JSON document, with dots between its keys.
        columns: All the columns that the user named. One within an object has a dotted name.
        response: The one among them that holds the outcome.
        is_of_one_item: Whether the file's path names an item, so that the whole file is about it.
        counts: Whether several results for one item are "trials" or "tests".
    """

    records: str | None = None
    columns: Collection[str] = ()
    response: str | None = None
    is_of_one_item: bool = False
    counts: str | None = None


NO_HINTS = Hints()


def read_json(data: bytes, place: str, hints: Hints) -> Grid:
    """Read the records as rows, with their fields as the header."""
    if len(data) > limits.JSON_BYTES:
        raise IrtError(f"{place} is too large to read as JSON. Save it as Parquet or CSV.")
    if _SECOND_LINE.search(data):  # A whole document on one line has only the limit above.
        files.check_line_lengths(data, place)
    text = files.decode(data, place).strip()

    with jsonfiles.shaped_like(place, "a table: a list of objects, or a map of maps"):
        if _is_json_lines(text):
            records = _records_of_lines(text, place, hints)
        else:
            document = jsonfiles.parse(text, place, numbers_as_text=True)
            records = _records_of_document(document, place, hints)
        records = with_checks_folded(records, hints.counts, hints.columns, hints.response, place)
        if records and isinstance(records[0].get("responses"), dict):
            records = list(_from_py_irt(records))
        columns = as_columns(records, place)
        grid = Grid.from_rows(place, zip(*columns.values(), strict=True))
    header = tuple(cell_text(field).strip(PADDING) for field in columns)
    return replace(grid, header=header, row_word="record")


def _is_json_lines(text: str) -> bool:
    """Tell whether the first line ends with `}` and the last starts with `{`, outside a list."""
    if "\n" not in text or text.startswith("["):
        return False
    first_line = text[: text.index("\n")]
    last_line = text[text.rindex("\n") :]
    return first_line.rstrip().endswith("}") and last_line.lstrip().startswith("{")


def _records_of_lines(text: str, place: str, hints: Hints) -> list[Record]:
    documents = [
        jsonfiles.parse(line, f"{place}, line {number}", numbers_as_text=True)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]
    if not hints.records:
        return _records_of_document(documents, place, hints)
    records = []
    for document in documents:
        records += _records_of_document(document, place, hints)
    return records


def _records_of_document(document: Any, place: str, hints: Hints) -> list[Record]:
    if hints.records:
        return records_under(document, hints.records.split("."), place)
    if hints.is_of_one_item and not hints.response and isinstance(document, dict):
        return [document]
    outermost = document if isinstance(document, list) else [document]
    if _have_named_columns(outermost, hints):
        return outermost
    return find_records(document, place)


def _have_named_columns(objects: list[Any], hints: Hints) -> bool:
    """Tell whether the objects are the records, since they have the columns that the user named.

    Some of the first 200 must have a single value for the named response, and those must have the
    other columns between them. If only the response was named, the first of them must not also hold
    a table of items. It may then be one model's whole run, with its total under the same name.
    """
    path = (hints.response or "").split(".")
    with_response = [value for value in objects[:_OBJECTS_SEARCHED] if _has_value_at(value, path)]
    if not with_response:
        return False
    fields = fields_of(with_response)
    for column in hints.columns:
        if column not in fields and column.partition(".")[0] not in fields:
            return False
    may_be_run = any(lists_items(value) for value in with_response[0].values())
    return len(hints.columns) > 1 or not may_be_run


def _has_value_at(value: Any, path: list[str]) -> bool:
    """Tell whether these keys lead to a single value, and not to a list or an object."""
    for key in path:
        if not isinstance(value, dict) or key not in value:
            return False
        value = value[key]
    return not is_nested(value)


def _from_py_irt(subjects: list[Record]) -> Iterator[Record]:
    """Yield a record for each response in py-irt's format, which has one for each subject.

    That is `{"subject_id": "a", "responses": {"q1": 1, "q2": {"successes": 3, "trials": 5}}}`. If
    any response is a count, all are given as counts.
    """
    has_counts = any(
        isinstance(response, dict)
        for subject in subjects
        for response in subject["responses"].values()
    )
    for subject in subjects:
        for item, response in subject["responses"].items():
            record = {"subject": subject["subject_id"], "item": item}
            record |= _as_count(response) if has_counts else {"response": response}
            if subject.get("suite") is True:  # irt's own export, whose ids are `benchmark/item`.
                record["benchmark"] = item.partition("/")[0]
            yield record


def _as_count(response: Any) -> Record:
    if isinstance(response, dict):
        return {"successes": response["successes"], "trials": response["trials"]}
    return {"successes": response, "trials": None if response is None else "1"}
