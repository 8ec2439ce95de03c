"""Opens the cells that hold JSON objects, until the outcome is in a column of its own.

Such cells come from nested JSON, from Parquet's structs, and from JSON saved within a CSV. To
*open* a column is to replace it with a column for each field of its objects. Only what lies on the
way to the outcome, or to a column that the user named, is opened. Other objects stay as text.
"""

import json
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from irt.arrays import positions
from irt.errors import IrtError
from irt.io import jsonfiles
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.io.tables.json_values import Record, as_columns, fields_of, is_nested, is_one_or_zero
from irt.readers.tables.ids import OTHER_ROLE
from irt.readers.tables.layout import role_of_rows
from irt.readers.tables.options import TableOptions
from irt.readers.tables.settling import find_roles

# The object on each row of some columns, by the column's position. An empty cell has None.
Objects = dict[int, list[Record | None]]

ROWS_SAMPLED = 20  # to tell what a column holds
_MOST_LEVELS = 6


def flattened(grid: Grid, options: TableOptions) -> Grid:
    """Open objects, a level at a time, until the outcome and the named columns are reached.

    It stops after six levels, or sooner if nothing that could hold the outcome is left to open.
    """
    for _ in range(_MOST_LEVELS):
        on_named_paths = _objects_on_named_paths(grid, options)
        if on_named_paths:
            grid = _opened(grid, on_named_paths, dotted=True)
        elif _has_outcome_column(grid, options):
            return _with_rival_outcomes_opened(grid, options)
        else:
            nearer = _one_level_nearer_outcome(grid, options)
            if nearer is None:
                return grid
            grid = nearer
    return grid


def _objects_on_named_paths(grid: Grid, options: TableOptions) -> Objects:
    """Return the columns that lead to a named one, as `judge` leads to `judge.ok`."""
    lacking = [name for name in options.named_columns if name not in grid.header]
    if not lacking:
        return {}
    return {
        column: objects
        for column, objects in json_columns(grid, "{").items()
        if any(name.startswith(f"{grid.header[column]}.") for name in lacking)
    }


def _has_outcome_column(grid: Grid, options: TableOptions) -> bool:
    if options.response_column:
        return options.response_column in grid.header
    return bool(_outcome_keys(grid))


def _outcome_keys(grid: Grid) -> list[str]:
    """Return the keys of the headings that name an outcome, over single values and not objects."""
    return [
        grid.keys[column]
        for column, heading in enumerate(grid.header)
        if names.names_an_outcome(heading) and not starts_with(grid, column, "{")
    ]


def _with_rival_outcomes_opened(grid: Grid, options: TableOptions) -> Grid:
    """If every outcome is headed like `status`, open the objects that hold another, to compare.

    Such a heading may say only that the call worked. Nothing is opened if the user named the
    response.
    """
    if options.response_column or not all(key in names.STATUSES for key in _outcome_keys(grid)):
        return grid
    rivals = _with_outcome_field(json_columns(grid, "{"), options)
    return _opened(grid, rivals, dotted=True) if rivals else grid


def _one_level_nearer_outcome(grid: Grid, options: TableOptions) -> Grid | None:
    """Open the columns in which the outcome must lie, or return None if none could hold it.

    They are those whose objects have a field for it or, failing any, those that may map ids to
    results. Several of the first kind that share a field are the results of a wide table.
    """
    all_objects = json_columns(grid, "{")
    with_outcome = _with_outcome_field(all_objects, options)
    if len(with_outcome) > 1 and _share_a_field(with_outcome):
        return melted(grid, with_outcome, options)
    if with_outcome:
        return _opened(grid, with_outcome, dotted=False)
    by_id = {column: objects for column, objects in all_objects.items() if _may_be_by_id(objects)}
    if len(by_id) == 1 and _are_checks(grid, by_id):
        [(column, objects)] = by_id.items()
        lists = [json.dumps(list((checks or {}).values())) for checks in objects]
        return grid.without_columns(by_id).with_columns({grid.header[column]: lists})
    if by_id:
        return _opened(grid, by_id, dotted=len(by_id) > 1)
    return None


def _are_checks(grid: Grid, columns: Objects) -> bool:
    """Tell whether each row is about one item, and maps the names of its checks to outcomes."""
    [(column, objects)] = columns.items()
    is_flat = not any(is_nested(value) for checks in objects for value in (checks or {}).values())
    has_item = bool(names.usual_columns("item", grid.keys))
    return is_flat and has_item and names.speaks_of_tests(grid.header[column])


def _with_outcome_field(all_objects: Objects, options: TableOptions) -> Objects:
    """Keep the columns whose objects have the field that the user named, or any outcome if none."""
    named_field, _, _ = (options.response_column or "").partition(".")

    def is_outcome(field: str) -> bool:
        return field == named_field if named_field else names.names_an_outcome(field)

    return {
        column: objects
        for column, objects in all_objects.items()
        if any(is_outcome(field) for field in _fields(objects))
    }


def _may_be_by_id(objects: list[Record | None]) -> bool:
    """Tell whether objects may map ids to results.

    On the first 20 rows they must hold something besides nulls, and only 1, 0, lists and objects.
    """
    sample = filter(None, objects[:ROWS_SAMPLED])
    values = [value for record in sample for value in record.values() if value is not None]
    return bool(values) and all(is_nested(value) or is_one_or_zero(value) for value in values)


def _fields(objects: list[Record | None]) -> list[str]:
    return fields_of(filter(None, objects))


def _share_a_field(columns: Objects) -> bool:
    field_sets = [set(_fields(objects)) for objects in columns.values()]
    return bool(set.intersection(*field_sets))


def _opened(grid: Grid, columns: Objects, dotted: bool) -> Grid:
    """Open the columns. A field is headed `column.field` if `dotted`, or if its name is taken."""
    new_columns = {}
    for column, objects in columns.items():
        for field, texts in _as_columns(grid, objects).items():
            is_taken = field in grid.header or field in new_columns
            heading = f"{grid.header[column]}.{field}" if dotted or is_taken else field
            new_columns[heading] = texts
    return grid.without_columns(columns).with_columns(new_columns)


def _as_columns(grid: Grid, objects: list[Record | None]) -> dict[str, list[str]]:
    return as_columns([record or {} for record in objects], grid.place)


# Wide tables whose results are objects or lists


def melted(grid: Grid, results: Objects, options: TableOptions) -> Grid:
    """Make a long table of a wide one that has an object in each cell of its columns of `results`.

    Each object becomes a row, with its fields and with its column's heading as an id. A field is
    dropped if a column already has its name. An empty cell gives no row.
    """
    row_role = role_of_nested_rows(grid, list(results), options)
    grid = with_corner_named(grid, row_role)
    objects_by_row = zip(*results.values(), strict=True)
    objects = list(chain.from_iterable(objects_by_row))

    headings = [grid.header[column] for column in results]
    new_columns = {OTHER_ROLE[row_role]: headings * grid.n_rows}
    for field, texts in _as_columns(grid, objects).items():
        if field not in new_columns and field not in grid.header:
            new_columns[field] = texts
    long = grid.without_columns(results).with_rows_repeated(len(results)).with_columns(new_columns)
    return long.select_rows(np.array([record is not None for record in objects]))


def role_of_nested_rows(grid: Grid, result_columns: list[int], options: TableOptions) -> str:
    """Tell whether the rows are subjects or items, judging as if every result were a plain pass."""
    passes = {grid.header[column]: ["1"] * grid.n_rows for column in result_columns}
    plain = grid.without_columns(result_columns).with_columns(passes)
    # The columns that the user named may still be within the cells, so only `rows` applies.
    only_rows = TableOptions(rows=options.fitted_to(plain.header).rows)
    return role_of_rows(plain, find_roles(plain, only_rows), only_rows)


def with_corner_named(grid: Grid, row_role: str) -> Grid:
    """Head the first column with its role if its heading tells nothing, before rows are added."""
    if grid.header[0] in ("", "id") and row_role not in grid.header:
        return replace(grid, header=(row_role, *grid.header[1:]))
    return grid


# Parsing cells


def starts_with(grid: Grid, column: int, opening: str) -> bool:
    """Tell whether any of a column's first 20 cells starts with this bracket."""
    return any(text.startswith(opening) for text in grid.texts(grid.cells[:ROWS_SAMPLED, column]))


def json_columns(grid: Grid, opening: str) -> dict[int, list[Any]]:
    """Parse each column that holds only JSON with this opening bracket, and empty cells.

    The result has a value for each row, by the column's position. An empty cell gives None.
    """
    has_opening = np.asarray(grid.labels.str.startswith(opening))
    if not has_opening.any():
        return {}
    columns = {}
    for column in positions(has_opening[grid.cells].any(axis=0)):
        cells = grid.cells[:, column]
        codes = grid.distinct(cells)
        if not has_opening[codes].all():
            continue
        try:
            values = [_parse_cell(text) for text in grid.texts(codes)]
        except IrtError:  # It is text that only starts with a bracket.
            continue
        value_of_code = dict(zip(codes, values, strict=True))
        columns[column] = [value_of_code.get(code) for code in cells]
    return columns


def _parse_cell(text: str) -> Any:
    if text.startswith("[") and "'" not in text:  # pandas writes a list as Python prints it.
        text = text.replace("True", "true").replace("False", "false").replace("None", "null")
    return jsonfiles.parse(text, "", numbers_as_text=True)
