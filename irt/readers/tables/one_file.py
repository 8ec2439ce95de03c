"""One table file, from its bytes to rows of responses."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from irt.data.storage.tests import NONE, Tests
from irt.errors import IrtError, option
from irt.io.files import SourceFile
from irt.io.ids import as_categories, with_normal_labels
from irt.io.tables.containers import read_grid
from irt.io.tables.grid import Grid
from irt.io.tables.headers import without_footnotes
from irt.io.tables.json_tables import Named
from irt.readers import account
from irt.readers.tables.attributes import (
    one_row_each,
)
from irt.readers.tables.counts import kind_of_counts, with_totals
from irt.readers.tables.exported import says_suite, with_plain_corner
from irt.readers.tables.lists import with_lists_opened
from irt.readers.tables.long import read_long, reads_the_score
from irt.readers.tables.nesting import flattened
from irt.readers.tables.options import TableOptions
from irt.readers.tables.paths import with_fields, with_roles
from irt.readers.tables.roles import Roles, find_roles, is_long
from irt.readers.tables.wide import read_wide, role_of_rows
from irt.text.phrases import quoted

Described = dict[str, pd.DataFrame]  # tables of items and of subjects, by role


@dataclass(frozen=True)
class TableFile:
    """One file's responses and, if it is wide, what it says of its rows."""

    path: Path
    place: str
    source: SourceFile
    responses: pd.DataFrame
    described: Described | None
    options: TableOptions
    is_suite: bool
    tests: Tests = NONE


def read_file(path: Path, name: str, fields: dict[str, str], options: TableOptions) -> TableFile:
    """`name` is the subject's, if no column gives one. `fields` come from the path."""
    columns = [column for column in options.named_columns if column not in fields]
    named = Named(columns, options.response_column, is_of_one_item="item" in fields)
    grid, source = read_grid(path, options.sheet, options.records, named)
    if len(grid.header) > 1 or not fields:
        grid = without_footnotes(grid, blanks_fail=options.blank == "fail")
    if not len(grid.cells):
        raise IrtError(
            f"{grid.place} has no results. Separate its columns with commas, tabs or semicolons."
        )
    is_suite = says_suite(grid, options)
    grid, options = with_plain_corner(grid, with_roles(options, fields))
    grid = replace(with_fields(grid, fields), words=options.words)

    def role_of_wide_rows(wide: Grid) -> str:
        bare = TableOptions(options.fitted_to(wide.header).rows)
        return role_of_rows(wide, find_roles(wide, bare), bare)

    grid = flattened(grid, options, role_of_wide_rows)
    options = options.fitted_to(grid.header)
    grid = with_totals(with_lists_opened(grid, options, role_of_wide_rows), options)
    responses, described = _read_grid(grid, options, name, fields)
    return TableFile(path, grid.place, source, responses, described, options, is_suite)


def _read_grid(
    grid: Grid, options: TableOptions, name: str, fields: dict[str, str]
) -> tuple[pd.DataFrame, Described | None]:
    """The responses and, from a wide table, what it says of its rows."""
    roles = find_roles(grid, options)
    if not is_long(grid, roles, options):
        if fields or options.test_column:
            needy = option("path_pattern" if fields else "test_column")
            raise IrtError(
                f"{grid.place}: with {needy}, each row needs an item and an outcome. Name them "
                f"with {option('item_column')} and {option('response_column')}."
            )
        table, described = read_wide(grid, roles, options)
        return table, {
            role: one_row_each(rows, role, grid.place) for role, rows in described.items()
        }
    # Ids may start again in each file, so the rest of the path is part of them.
    spare = [name for name in fields if name not in options.named_columns]
    roles["item"] = [*map(grid.header.index, spare), *roles["item"]]
    _say_reading(grid, roles, options, fields)
    table = read_long(grid, roles, options, name)
    for role in ("subject", "item"):
        table[role] = with_normal_labels(as_categories(table[role]))
    return table, None


def _say_reading(grid: Grid, roles: Roles, options: TableOptions, fields: dict[str, str]) -> None:
    outcome = next(role for role in ("successes", "response", "score") if role in roles)
    if outcome == "response" and "score" in roles and not options.response_column:
        outcome = "score" if reads_the_score(grid, roles, options) else outcome
    sources, words = {"subject": "the file's name", "trial": ""}, []
    for role, own in (("subject",) * 2, ("item",) * 2, ("response", outcome), ("trial",) * 2):
        if headings := [grid.header[k] for k in roles.get(own, ())]:
            sources[role] = " / ".join(
                f"{{{one}}} of the path" if one in fields else f"column {quoted(one)}"
                for one in headings
            )
            words += [(f"{role}_column", one) for one in headings]
    if "trials" in roles:
        sources["response"] += f", out of {quoted(grid.header[roles['trials'][0]])}"
        kind = kind_of_counts(grid, roles, options)
        if kind == "tests":
            sources["response"] += ", all of which must pass"
        words += [("counts", kind)]
    account.note_sources(tuple(words), **sources)
