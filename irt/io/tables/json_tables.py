"""Tables in JSON: records, JSON Lines, pandas' orientations, nested maps and py-irt."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from irt import limits
from irt.errors import IrtError, option
from irt.io import files, jsonfiles
from irt.io.tables import names
from irt.io.tables.grid import Grid, check_shape
from irt.text.phrases import listing, quoted

Record = dict[str, Any]

_CONTAINERS = (
    "results",
    "data",
    "rows",
    "records",
    "samples",
    "details",
    "outcomes",
    "eval",
    "evaluations",
    "predictions",
)
_VERDICTS = ("true", "false", "pass", "fail", "passed", "failed", "no_code", "no_function")
_SECOND_LINE = re.compile(rb"\n[\s\0]*+[^\s\0]")
_SEARCHED = 200  # keys or values of one map or list


class Named(NamedTuple):
    """The columns that the user named. A record that has the `response` is a row as it stands."""

    columns: Collection[str] = ()
    response: str | None = None
    is_of_one_item: bool = False  # which its path names

    def is_row(self, record: Any) -> bool:
        for key in (self.response or "").split("."):
            if not isinstance(record, dict) or key not in record:
                return False
            record = record[key]
        return not isinstance(record, dict | list)


NOTHING = Named()


def read_json(data: bytes, place: str, under: str | None = None, named: Named = NOTHING) -> Grid:
    """`under` is the dotted path of the records, where it cannot be told."""
    if len(data) > limits.JSON_BYTES:
        raise IrtError(f"{place} is too large to read as JSON. Save it as Parquet or CSV.")
    if _SECOND_LINE.search(data):  # A whole document on one line has the limit above.
        files.check_line_lengths(data, place)
    lines = files.decode(data, place).strip().split("\n")
    is_lines = len(lines) > 1 and lines[0].rstrip().endswith("}") and lines[-1].lstrip()[0] == "{"
    with jsonfiles.shaped_like(place, "a table: a list of objects, or a map of maps"):
        if is_lines:
            numbered = (
                (f"{place}, line {n}", line) for n, line in enumerate(lines, 1) if line.strip()
            )
            records = [
                jsonfiles.parse(line, where, numbers_as_text=True) for where, line in numbered
            ]
            content = (
                [row for one in records for row in _records(one, place, under)]
                if under
                else records
            )
            records = (
                content if under else _rows_as_named(records, named) or _unnested(records, place)
            )
        else:
            content = jsonfiles.parse("\n".join(lines), place, numbers_as_text=True)
            records = (not under and _rows_as_named(content, named)) or _records(
                content, place, under
            )
        if records and isinstance(records[0].get("responses"), dict):
            records = list(_from_py_irt(records))
        header = list(dict.fromkeys(chain.from_iterable(record.keys() for record in records)))
        check_shape(place, len(records), len(header))
        rows = ([_text(record.get(name)) for name in header] for record in records)
        grid = Grid.from_rows(place, chain([header], rows))
    below = replace(grid, numbers=grid.numbers - 1, row_word="record").rows(slice(1, None))
    return replace(below, header=tuple(grid.texts(grid.cells[0])))


def _rows_as_named(content: Any, named: Named) -> list[Record]:
    """The records themselves, if they have every column that the user named."""
    records = content if isinstance(content, list) else [content]
    if named.is_of_one_item and not named.response and isinstance(content, dict):
        return records
    rows = list(filter(named.is_row, records[:_SEARCHED]))
    keys = set(chain.from_iterable(rows))
    has_all = all(name in keys or name.partition(".")[0] in keys for name in named.columns)
    has_inner_rows = any(
        _is_table(value) and _has_items(value) for row in rows[:1] for value in row.values()
    )
    return records if rows and has_all and (len(named.columns) > 1 or not has_inner_rows) else []


def _has_verdict(record: Record) -> bool:
    outcomes = (value for name, value in record.items() if names.names_an_outcome(name))
    return any(
        not isinstance(one, list | dict) and str(one).lower() in _VERDICTS for one in outcomes
    )


def _has_items(table: list[Record]) -> bool:
    return any(names.has_role(name, "item") for name in table[0])


def _records(content: Any, place: str, under: str | None = None) -> list[Record]:
    if under is not None:
        return _records_under(content, under.split("."), place)
    if isinstance(content, list):
        if content and isinstance(content[0], list):
            return _from_rows(content[0], content[1:], place)
        return _unnested(content, place)
    if isinstance(content.get("responses"), dict) and "subject_id" in content:
        return [content]
    if _has_verdict(content) and any(names.has_role(name, "item", weak=False) for name in content):
        return [content]
    if {"columns", "data"} <= content.keys():  # pandas: orient="split"
        records = _from_rows(content["columns"], content["data"], place)
        return _indexed(content["index"], records) if "index" in content else records
    values = list(content.values())
    if _is_by_column(content):  # pandas: orient="columns"
        index = list(dict.fromkeys(chain.from_iterable(values)))
        return _indexed(
            index, [{name: content[name].get(row) for name in content} for row in index]
        )
    if (key := _key_of_results(content, place)) is not None:
        return _records_under(content, [key], place)
    if all(map(_is_table, values)):  # a list of results for each model, or for each item
        has_items = any(names.has_role(name, "item") for own in values for name in own[0])
        role = "model" if has_items else "item"
        return [{role: name} | record for name, own in content.items() for record in own]
    if all(isinstance(value, list) for value in values) and (
        any(map(names.is_known, content)) or not all(map(_holds_outcomes, values))
    ):
        return _from_rows(list(content), list(zip_longest(*values, fillvalue=...)), place)
    if not all(isinstance(value, dict) for value in values):
        if sum(map(names.is_known, content)) >= 2:
            return [content]
        return [{"item": item, "response": value} for item, value in content.items()]
    if key := _key_beside_totals(values):
        return [
            {"model": name} | row
            for name, run in content.items()
            for row in _records_under(run, [key], place)
        ]
    # The keys are ids, which wording must not replace, unless the records have their own.
    fields = [names.key_of(name) for value in values[:1] for name in value]
    has_ids = not set(fields).isdisjoint(
        (*names.SYNONYMS["item"], *names.SYNONYMS["subject"], "id")
    )
    is_keyed = any(map(names.names_an_outcome, fields)) and not has_ids
    return _indexed(list(content), values, "item" if is_keyed else "")


def _records_under(content: Any, path: list[str], place: str) -> list[Record]:
    """With the plain values that stand beside them, such as the model's name."""
    if not path:
        return _records(content, place)
    if not isinstance(content, dict) or not isinstance(content.get(path[0]), list | dict):
        keys = listing(map(quoted, content if isinstance(content, dict) else ()), 12)
        raise IrtError(
            f"{place} has no records under {quoted(path[0])}. Its keys there are {keys}."
        )
    records = _records_under(content[path[0]], path[1:], place)
    if "schema" in content:  # pandas: orient="table"
        return records
    has_items = any(names.has_role(name, "item") for record in records[:1] for name in record)

    def heading(name: str) -> str:
        """A total of the run must not pass for each record's outcome, nor its id for the item's."""
        is_total = names.names_an_outcome(name) or names.has_role(name, "trials")
        return f"{name} (of the run)" if is_total or (has_items and name == "id") else name

    shared = {heading(name): v for name, v in content.items() if not isinstance(v, list | dict)}
    return [shared | record for record in records]


def _unnested(records: list[Record], place: str) -> list[Record]:
    """Where each record is a run or an item with a list of results, a record for each of those."""
    first = records[0] if records else {}
    keys = [key for key, value in first.items() if _is_table(value) and _holds_outcomes(value)]
    is_item = any(names.has_role(name, "item", weak=False) for name in first)
    if len(keys) != 1 or (is_item and any(map(names.names_an_outcome, first.keys() - keys))):
        return records
    # A record with a verdict of its own holds the checks behind it, unless those are of items.
    if _has_verdict(first) and not _has_items(first[keys[0]]):
        return records
    return [row for record in records for row in _records_under(record, keys, place)]


def _key_of_results(content: Record, place: str) -> str | None:
    """The one key that holds the results, where the others hold something else."""
    tables = [key for key, value in content.items() if _is_table(value)]
    holders = [
        key for key, value in content.items() if _is_collection(value) and _holds_outcomes(value)
    ]
    named = [key for key in holders if names.key_of(key) in _CONTAINERS]
    has_scalars = not all(isinstance(value, list | dict) for value in content.values())
    if len(tables) == len(content) > 1 and len(holders) in (0, len(content)) and not named:
        return None
    found = named or [key for key in holders if key in tables or has_scalars] or tables
    rivals = [key for key in (*tables, *holders) if _may_be_results(key, content[key])]
    if found and len(candidates := dict.fromkeys([*found, *rivals])) > 1:
        raise IrtError(
            f"{place}: the results could be under {listing(map(quoted, candidates), last='or')}. "
            f"Choose with {option('records')}."
        )
    return found[0] if found else None


def _may_be_results(key: str, value: Any) -> bool:
    """Whether leaving this out could lose attempts, as where failures are listed apart."""
    if names.key_of(key) in (*names.FAILURES, "errors"):
        return _is_table(value) and _has_items(value)
    return _is_table(value) and _has_items(value) and _holds_outcomes(value)


def _key_beside_totals(runs: list[Record]) -> str | None:
    """Where each run has its totals, and under this key its outcomes on the same items."""
    first = runs[0]
    has_totals = any(
        names.has_role(name, "trials") or names.key_of(name) in ("accuracy", "acc")
        for name in first
    )
    for key in (key for key in first if has_totals and names.key_of(key) in _CONTAINERS):
        own = [run.get(key) for run in runs]
        if (
            all(map(_is_collection, own))
            and _holds_outcomes(own[0])
            and (
                any(names.has_role(name, "item") for name in first[key][0])
                if _is_table(own[0])
                else all(first[key].keys() & one for one in own if isinstance(one, dict))
            )
        ):
            return key
    return None


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _is_collection(value: Any) -> bool:
    """A table or a map from ids, as against one record, such as a summary."""
    return _is_table(value) or (
        isinstance(value, dict) and not any(map(names.names_an_outcome, value))
    )


def _holds_outcomes(value: Any) -> bool:
    if not isinstance(value, list | dict):
        return value in (True, False, "0", "1", "0.0", "1.0")
    children = list(islice(value.values() if isinstance(value, dict) else value, _SEARCHED))
    if isinstance(value, dict) and any(map(names.names_an_outcome, islice(value, _SEARCHED))):
        return True
    if nested := [child for child in children if isinstance(child, list | dict)]:
        return any(map(_holds_outcomes, nested[:3]))
    given = [child for child in children if child is not None]
    return bool(given) and all(map(_holds_outcomes, given))


def _is_by_column(content: Record) -> bool:
    if not all(isinstance(value, dict) for value in content.values()):
        return False
    is_numbered = all(key.isdecimal() for value in content.values() for key in islice(value, 3))
    return sum(map(names.is_known, content)) >= (1 if is_numbered else 2)


def _from_rows(header: list[Any], rows: list[Any], place: str) -> list[Record]:
    for number, row in enumerate(rows, 1):
        if len(row) != len(header) or ... in row:
            raise IrtError(
                f"{place}, record {number} does not have one value for each of {listing(header)}. "
                "Write null where one is missing."
            )
    return [dict(zip(header, row, strict=True)) for row in rows]


def _indexed(index: list[Any], records: list[Record], heading: str = "") -> list[Record]:
    return [{heading: label} | record for label, record in zip(index, records, strict=True)]


def _from_py_irt(records: list[Record]) -> Iterator[Record]:
    is_counts = any(isinstance(v, dict) for record in records for v in record["responses"].values())
    for record in records:
        for item, value in record["responses"].items():
            if isinstance(value, dict):
                outcome = {"successes": value["successes"], "trials": value["trials"]}
            elif is_counts:
                outcome = {"successes": value, "trials": None if value is None else "1"}
            else:
                outcome = {"response": value}
            if record.get("suite") is True:  # Our own export says so.
                outcome["benchmark"] = item.partition("/")[0]
            yield {"subject": record["subject_id"], "item": item} | outcome


def _text(value: Any) -> str:
    if value is None or value != value:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
