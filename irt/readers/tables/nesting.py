"""Cells that hold JSON: objects become columns or rows."""

import json
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from irt.errors import IrtError
from irt.io import jsonfiles
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.readers.tables.options import TableOptions

_DEEPEST = 6


def flattened(grid: Grid, options: TableOptions, role_of_rows: Callable[[Grid], str]) -> Grid:
    """Open only what is needed to reach the outcomes and any column that the user named."""
    for _ in range(_DEEPEST):
        wanted = [name for name in options.named_columns if name not in grid.header]
        is_solved = options.response_column in grid.header or (
            not options.response_column and any(map(names.names_an_outcome, _plain_headings(grid)))
        )
        objects = json_columns(grid, "{") if wanted or not is_solved else {}
        alike = [k for k, values in objects.items() if _has_outcome(values, options)]
        if on_path := [
            k for k in objects if any(n.startswith(f"{grid.header[k]}.") for n in wanted)
        ]:
            grid = _opened(grid, {k: objects[k] for k in on_path}, dotted=True)
        elif is_solved or not objects:
            grid = grid if options.response_column else _with_rivals_opened(grid, options)
            break
        elif len(alike) > 1 and _share_fields([objects[k] for k in alike]):
            grid = melted(grid, {k: objects[k] for k in alike}, role_of_rows)
        elif holders := alike or [k for k in objects if _holds_results(objects[k])]:
            grid = _opened(
                grid, {k: objects[k] for k in holders}, dotted=not alike and len(holders) > 1
            )
        else:
            break
    return grid


def _with_rivals_opened(grid: Grid, options: TableOptions) -> Grid:
    """A status must be held against any verdict that lies deeper."""
    outcomes = filter(names.names_an_outcome, _plain_headings(grid))
    if not all(names.key_of(name) in names.VAGUE for name in outcomes):
        return grid
    rivals = {
        k: values for k, values in json_columns(grid, "{").items() if _has_outcome(values, options)
    }
    return (
        _opened(grid, rivals, dotted=True)
        if rivals and any(map(names.names_an_outcome, _plain_headings(grid)))
        else grid
    )


def _plain_headings(grid: Grid) -> list[str]:
    starts = (grid.labels[codes].str.startswith("{").any() for codes in grid.cells[:20].T)
    return [name for name, is_nested in zip(grid.header, starts, strict=True) if not is_nested]


def json_columns(grid: Grid, opening: str) -> dict[int, list[Any]]:
    """The parsed cells of each column that has only JSON with this opening, and blanks."""
    is_json = np.asarray(grid.labels.str.startswith(opening))
    if not is_json.any():
        return {}
    found = {}
    for k in np.flatnonzero(is_json[grid.cells].any(axis=0)).tolist():
        codes = grid.distinct(grid.cells[:, k])
        try:
            parsed = {
                code: _parsed(text) for code, text in zip(codes, grid.texts(codes), strict=True)
            }
        except IrtError:
            continue
        if is_json[codes].all():
            found[k] = [parsed.get(code) for code in grid.cells[:, k]]
    return found


def _parsed(text: str) -> Any:
    if text.startswith("[") and "'" not in text:  # pandas writes lists as Python does.
        text = text.replace("True", "true").replace("False", "false").replace("None", "null")
    return jsonfiles.parse(text, "", numbers_as_text=True)


def _fields(objects: list[Any]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(filter(None, objects))))


def _has_outcome(objects: list[Any], options: TableOptions) -> bool:
    named = (options.response_column or "").partition(".")[0]
    return any(
        name == named if named else names.names_an_outcome(name) for name in _fields(objects)
    )


def _holds_results(objects: list[Any]) -> bool:
    values = [value for one in objects[:20] for value in (one or {}).values() if value is not None]
    return bool(values) and all(
        isinstance(value, bool | dict | list) or value in ("0", "1") for value in values
    )


def _share_fields(columns: list[list[Any]]) -> bool:
    return bool(set.intersection(*(set(_fields(objects)) for objects in columns)))


def _opened(grid: Grid, objects: dict[int, list[Any]], dotted: bool) -> Grid:
    columns = {}
    for k, values in objects.items():
        for name in _fields(values):
            is_taken = name in grid.header or name in columns
            heading = f"{grid.header[k]}.{name}" if dotted or is_taken else name
            columns[heading] = [cell_text((value or {}).get(name)) for value in values]
    return grid.with_columns(columns, dropping=objects)


def with_rows_named(
    grid: Grid, results: list[int], role_of_rows: Callable[[Grid], str]
) -> tuple[Grid, str]:
    """Settle what a wide table's rows are, while it still has its shape."""
    ones = {grid.header[k]: ["1"] * len(grid.cells) for k in results}
    role = role_of_rows(grid.with_columns(ones, dropping=results))
    is_unnamed = grid.header[0] in ("", "id") and role not in grid.header
    return replace(grid, header=(role, *grid.header[1:])) if is_unnamed else grid, role


def melted(grid: Grid, objects: dict[int, list[Any]], role_of_rows: Callable[[Grid], str]) -> Grid:
    """A wide table with an object in each cell, as a long one."""
    grid, down = with_rows_named(grid, list(objects), role_of_rows)
    cells = list(chain.from_iterable(zip(*objects.values(), strict=True)))
    columns = {
        "item" if down == "subject" else "subject": [grid.header[k] for k in objects]
        * len(grid.cells)
    }
    columns |= {
        name: [cell_text((cell or {}).get(name)) for cell in cells]
        for name in _fields(cells)
        if name not in columns and name not in grid.header
    }
    long = grid.repeated(len(objects)).with_columns(columns, dropping=objects)
    return long.rows(np.array([cell is not None for cell in cells]))


def cell_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
