"""Finds the header of a `Grid`, and clears away the rows and columns that are not data.

People put titles above a table and notes below it, and programs add a column of row numbers. A
*known* heading is one such as `model` or `task_id`, which `irt.io.tables.names` lists for a role.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.errors import IrtError, notify
from irt.io.ids import TEXT, normal_ids
from irt.io.tables import names
from irt.io.tables.grid import EMPTY, Grid
from irt.text.phrases import count, listing, quoted

_ROWS_SEARCHED = 50  # for the header
_COLUMNS_SEARCHED = 50  # for known headings
_PIVOT_HEADER_ROWS = 3
_UNNAMED_BY_PANDAS = re.compile(r"^Unnamed: [\d.]+$")
_ROW_INDEX_HEADINGS = ("", "index", "#")


class NoRowsError(IrtError):
    """The table has a `header` and nothing else."""

    def __init__(self, grid: Grid) -> None:
        super().__init__(
            f"{grid.place} has no rows below its header. Check that it is the right file."
        )
        self.header = grid.header


# Finding the header


def with_header(grid: Grid) -> Grid:
    """Take the header out of a grid's rows, and drop any title above it."""
    pivot_header = _pivot_header(grid)
    if pivot_header:
        return replace(grid.select_rows(slice(_PIVOT_HEADER_ROWS, None)), header=pivot_header)
    row = _header_row(grid)
    header = tuple(grid.texts(grid.cells[row]))
    return replace(grid.select_rows(slice(row + 1, None)), header=header)


def _pivot_header(grid: Grid) -> tuple[str, ...] | None:
    """Return one header for the three rows with which pandas heads a pivot, if the grid has them.

    These give the header `model, q1, q2`:

               correct  correct
        item   q1       q2
        model
    """
    if grid.n_rows <= _PIVOT_HEADER_ROWS:
        return None
    value_names, column_ids, index_names = grid.cells[:_PIVOT_HEADER_ROWS]
    n_levels = int((index_names != EMPTY).sum())
    index_part = slice(None, n_levels)
    value_part = slice(n_levels, None)
    is_pivot = (
        0 < n_levels < len(index_names)
        and (value_names[index_part] == EMPTY).all()
        and len(grid.distinct(value_names[value_part])) == 1
        and (column_ids[value_part] != EMPTY).all()
        and (index_names[value_part] == EMPTY).all()
    )
    if not is_pivot:
        return None
    return (*grid.texts(index_names[index_part]), *grid.texts(column_ids[value_part]))


def _header_row(grid: Grid) -> int:
    """Return the position of the header: the first of the widest among the top 50 rows.

    A row's width is its number of filled cells, counting a gap in the table's first column as one.
    An earlier row is preferred if it has two or more known headings and is over half as wide. The
    wider row below it is then a faulty one, and is reported later.

    The table is refused unless each row above the header looks like a title, with at most two
    filled cells or at most half the header's width.
    """
    top_rows = grid.cells[:_ROWS_SEARCHED]
    is_filled = top_rows != EMPTY
    if not is_filled.any():
        raise IrtError(f"{grid.place} is empty. Check that it is the right file.")
    n_filled = is_filled.sum(axis=1)
    # A header often has nothing over the first column, which should not make it the narrower.
    first_column = int(is_filled.any(axis=0).argmax())
    lacks_corner = ~is_filled[:, first_column] & (n_filled > 0)
    widths = n_filled + lacks_corner

    header_row = int(widths.argmax())
    for row in range(header_row):
        n_known = names.count_known(grid.texts(top_rows[row, :_COLUMNS_SEARCHED]))
        if n_known >= 2 and widths[row] > widths.max() / 2:
            header_row = row
            break

    widest_title = max(2, widths[header_row] / 2)
    if (n_filled[:header_row] > widest_title).any():
        raise IrtError(
            f"{grid.at(header_row)} has more cells than the rows above it, so the header is "
            "unclear. Give every column a name, and quote values that hold the separator."
        )
    return header_row


# Clearing away what is not data


def tidied(grid: Grid, named_columns: Collection[str] = ()) -> Grid:
    """Drop blank rows, blank unnamed columns, repeats of the header, and saved row numbers.

    A column that the user named is never taken for row numbers. Ids are put in one Unicode form.
    The table is refused if two headings are the same, or if a column after the first has none.
    """
    header = tuple(_UNNAMED_BY_PANDAS.sub("", heading) for heading in grid.header)
    grid = _in_one_unicode_form(replace(grid, header=header))
    grid = _without_blanks(grid)
    grid = _without_repeated_header(grid)
    while grid.header[0] not in named_columns and _starts_with_row_numbers(grid):
        grid = grid.without_columns([0])
    _check_headings(grid)
    return grid


def without_footnotes(grid: Grid, blanks_fail: bool = False) -> Grid:
    """Drop the closing rows that have only their first cell, with a notice.

    Such a row may also be an id with blank results. It is kept as one if its cell is a single word
    and either blanks count as failures, or the table has two columns and the word has a digit.
    """
    n_kept = grid.n_rows
    while n_kept and _is_footnote(grid, n_kept - 1, blanks_fail):
        n_kept -= 1
    footnotes = grid.texts(grid.cells[n_kept:, 0])
    if footnotes:
        notify(
            f"{grid.place}: skipped {count(len(footnotes), 'closing row')} with no results: "
            f"{listing(map(quoted, footnotes), 2)}."
        )
    return grid.select_rows(slice(n_kept))


def _is_footnote(grid: Grid, row: int, blanks_fail: bool) -> bool:
    if (grid.cells[row, 1:] != EMPTY).any():
        return False
    text = grid.text_at(row, 0)
    if len(text.split()) != 1:
        return True
    has_digit = any(character.isdigit() for character in text)
    is_id = blanks_fail or (len(grid.header) == 2 and has_digit)
    return not is_id


def _in_one_unicode_form(grid: Grid) -> Grid:
    """Put headings and cells in Unicode's form NFC, so that two spellings of an id match.

    Columns with the wording of a task or of an answer stay exactly as they were given.
    """
    header = tuple(normal_ids(pd.Index(grid.header, dtype=TEXT)))
    normal_labels = normal_ids(grid.labels)
    if normal_labels.equals(grid.labels):
        return replace(grid, header=header)
    labels = grid.labels.append(normal_labels).unique()
    normal_cells = labels.get_indexer(normal_labels)[grid.cells]
    is_wording = np.array([names.holds_wording(heading) for heading in header])
    cells = np.where(is_wording, grid.cells, normal_cells).astype(np.int32)
    return replace(grid, header=header, labels=labels, cells=cells)


def _without_blanks(grid: Grid) -> Grid:
    """Drop empty rows, and empty columns that have no heading."""
    is_filled = grid.cells != EMPTY
    has_heading = np.array([heading != "" for heading in grid.header], bool)
    grid = grid.select_columns(is_filled.any(axis=0) | has_heading)
    row_has_content = np.asarray(is_filled.any(axis=1))
    if not row_has_content.any():
        raise NoRowsError(grid)
    return grid.select_rows(row_has_content)


def _without_repeated_header(grid: Grid) -> Grid:
    """Drop rows that equal the header, as where files were joined end to end."""
    header_codes = grid.labels.get_indexer(pd.Index(grid.header))
    is_repeat = grid.cells[:, -1] == header_codes[-1]  # One column rules out most rows quickly.
    suspects = np.flatnonzero(is_repeat)
    is_repeat[suspects] = (grid.cells[suspects] == header_codes).all(axis=1)
    return grid.select_rows(~is_repeat)


def _starts_with_row_numbers(grid: Grid) -> bool:
    """Tell whether the first column only numbers the rows, as the index that pandas saves does.

    It must be whole numbers, headed `index`, `#` or nothing, in a table of three columns or more.
    And the ids must be elsewhere: under a heading for the item or the subject, or in a second
    column with no heading and not just 1 and 0. Beside a `prediction`, `index` is always kept.
    """
    if len(grid.header) < 3 or grid.header[0] not in _ROW_INDEX_HEADINGS:
        return False
    if not grid.distinct_texts(0).str.fullmatch(r"\d+").all():
        return False
    other_keys = names.keys_of(grid.header[1:_COLUMNS_SEARCHED])
    if grid.header[0] == "index" and "prediction" in other_keys:
        return False  # VLMEvalKit writes its items' ids under `index`.
    if names.likely_columns("item", other_keys) or names.usual_columns("subject", other_keys):
        return True
    return not grid.header[1] and not grid.distinct_texts(1).isin(["0", "1"]).all()


def _check_headings(grid: Grid) -> None:
    if grid.n_rows and "" in grid.header[1:]:
        column = grid.header.index("", 1)
        row = int((grid.cells[:, column] != EMPTY).argmax())
        raise IrtError(
            f"{grid.at(row)}: {quoted(grid.text_at(row, column))} stands in a column with no name. "
            "Name the column, or quote the value that holds the separator."
        )
    for heading, n_columns in Counter(grid.header).items():
        if n_columns > 1:
            raise IrtError(
                f"{grid.place}: two columns are named {quoted(heading)}. "
                "Start the table with a header that gives each column its own name."
            )
