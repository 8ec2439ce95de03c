"""Reads one table file, or a frame in place of one, as a row for each response.

The file becomes a `Grid` of text. That is reshaped until each cell holds a single value, its
columns get their roles, and it is read as a long table or as a wide one.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from irt.data.storage.tests import NONE, Tests
from irt.errors import IrtError, option
from irt.io.files import SourceFile
from irt.io.tables.formats import read_grid
from irt.io.tables.grid import Grid
from irt.io.tables.headers import without_footnotes
from irt.io.tables.in_memory import GivenFrame, grid_of_frame
from irt.io.tables.json_tables import Hints
from irt.readers.tables import exported
from irt.readers.tables.attributes import AttributeTables
from irt.readers.tables.counts import with_total_for_failures
from irt.readers.tables.layout import is_long
from irt.readers.tables.lists import with_lists_opened
from irt.readers.tables.long import note_long_sources, read_long
from irt.readers.tables.nesting import flattened
from irt.readers.tables.options import TableOptions
from irt.readers.tables.paths import Fields, with_fields, with_roles_of_fields
from irt.readers.tables.roles import Roles
from irt.readers.tables.settling import find_roles
from irt.readers.tables.wide import read_wide

Source = Path | GivenFrame


@dataclass(frozen=True)
class TableFile:
    """What one file holds.

    Attributes:
        path: Where it is. A frame has None.
        place: What a message should call it.
        source: Its name and digest, for the matrix to record. A frame has None.
        options: The options by which it was in fact read.
        chosen_by: The option that chooses a table within this kind of file, if there is one.
        declares_suite: Whether it is irt's own export of several benchmarks.
        responses: A row for each response, or for each unit test until those are combined.
        attributes: What a wide table says about its subjects or items. A long table has None, since
            such columns are still among its responses.
        tests: The results of single unit tests, once they have been taken out of `responses`.
    """

    path: Path | None
    place: str
    source: SourceFile | None
    options: TableOptions
    chosen_by: str | None
    declares_suite: bool
    responses: pd.DataFrame
    attributes: AttributeTables | None
    tests: Tests = NONE


def read_file(
    origin: Source, default_subject: str, fields: Fields, options: TableOptions
) -> TableFile:
    """Read a file. `fields` are the columns that its path gives, by the user's pattern.

    A long table with no column for the subject is all of `default_subject`.
    """
    grid, source = _read_rows(origin, fields, options)
    chosen_by = grid.chosen_by
    declares_suite = exported.declares_suite(grid, options)

    grid, options = exported.with_plain_corner(grid, with_roles_of_fields(options, fields))
    grid = with_fields(grid, fields)
    grid = flattened(grid, options)
    options = options.fitted_to(grid.header)
    grid, options = with_lists_opened(grid, options)
    grid = with_total_for_failures(grid, options)

    roles = find_roles(grid, options)
    if is_long(grid, roles, options):
        roles = _with_spare_fields_in_item(grid, roles, fields, options)
        note_long_sources(grid, roles, options, fields)
        responses = read_long(grid, roles, options, default_subject)
        attributes = None
    else:
        _refuse_options_of_long_tables(grid, fields, options)
        responses, attributes = read_wide(grid, roles, options)
    path = origin if isinstance(origin, Path) else None
    return TableFile(
        path, grid.place, source, options, chosen_by, declares_suite, responses, attributes
    )


def _read_rows(
    origin: Source, fields: Fields, options: TableOptions
) -> tuple[Grid, SourceFile | None]:
    """Return the file's grid, which has at least one row, and its record."""
    hints = Hints(
        records=options.records,
        columns=[name for name in options.named_columns if name not in fields],
        response=options.response_column,
        is_of_one_item="item" in fields,
        counts=options.counts,
    )
    source = None
    if isinstance(origin, GivenFrame):
        grid = grid_of_frame(origin, hints.columns)
    else:
        grid, source = read_grid(origin, options.sheet, hints)
    # If the path gives the ids, one column may be all there is, and would look like footnotes.
    if len(grid.header) > 1 or not fields:
        grid = without_footnotes(grid, blanks_fail=options.blank == "fail")
    if not grid.n_rows:
        advice = "Separate its columns with commas, tabs or semicolons."
        if isinstance(origin, GivenFrame):
            advice = "Every column but the first is blank."
        raise IrtError(f"{grid.place} has no results. {advice}")
    return replace(grid, user_words=options.user_words), source


def _with_spare_fields_in_item(
    grid: Grid, roles: Roles, fields: Fields, options: TableOptions
) -> Roles:
    """Put the fields that have no role before the item's id, since ids may restart in each file."""
    spare = [grid.header.index(name) for name in fields if name not in options.named_columns]
    return replace(roles, item=spare + roles.item)


def _refuse_options_of_long_tables(grid: Grid, fields: Fields, options: TableOptions) -> None:
    if fields or options.test_column:
        name = "path_pattern" if fields else "test_column"
        raise IrtError(
            f"{grid.place}: with {option(name)}, each row needs an item and an outcome. Name them "
            f"with {option('item_column')} and {option('response_column')}."
        )
