"""Finds the header of a grid, and clears away what is not data."""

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

_ROWS_SEARCHED = 50


class NoRowsError(IrtError):
    """The table has a header and nothing else."""

    def __init__(self, grid: Grid) -> None:
        super().__init__(
            f"{grid.place} has no rows below its header. Check that it is the right file."
        )
        self.header = grid.header


def with_header(grid: Grid) -> Grid:
    """Take as header the first row that is about as wide as the data; what is above is a title."""
    if pivot := _with_pivot_header(grid):
        return pivot
    top = grid.cells[:_ROWS_SEARCHED]
    filled = (top != EMPTY).sum(axis=1)
    if not filled.any():
        raise IrtError(f"{grid.place} is empty. Check that it is the right file.")
    n_known = np.array([sum(map(names.is_known, grid.texts(row[:50]))) for row in top])
    # An unnamed corner or index leaves the header a cell short.
    first_column = int((top != EMPTY).any(axis=0).argmax())
    width = filled + ((top[:, first_column] == EMPTY) & (filled > 0))
    widest = int(np.argmax(width == width.max()))
    # A header with known names may be narrower than a faulty row, which is then reported.
    named = np.flatnonzero((n_known >= 2) & (2 * width > width.max()))
    row = int(named[0]) if len(named) and named[0] < widest else widest
    if (filled[:row] > max(2, width[row] / 2)).any():
        raise IrtError(
            f"{grid.at(row)} has more cells than the rows above it, so the header is unclear. "
            "Give every column a name, and quote values that hold the separator."
        )
    return replace(grid.rows(slice(row + 1, None)), header=tuple(grid.texts(top[row])))


def _with_pivot_header(grid: Grid) -> Grid | None:
    """pandas heads a pivot with three rows: the values' name, the ids, and the index's name."""
    if len(grid.cells) < 4:
        return None
    values, ids, index = grid.cells[:3]
    n_levels = int((index != EMPTY).sum())
    if not 0 < n_levels < len(index) or index[n_levels:].any() or not ids[n_levels:].all():
        return None
    if values[:n_levels].any() or len(set(values[n_levels:]) - {EMPTY}) != 1:
        return None
    header = (*grid.texts(index[:n_levels]), *grid.texts(ids[n_levels:]))
    return replace(grid.rows(slice(3, None)), header=header)


def tidied(grid: Grid, named: Collection[str] = ()) -> Grid:
    """Drop blank rows and columns, repeats of the header, and a saved row index."""
    header = tuple(re.sub(r"^Unnamed: [\d.]+$", "", name) for name in grid.header)
    grid = _in_one_unicode_form(replace(grid, header=header))
    is_filled = grid.cells != EMPTY
    grid = grid.columns(
        is_filled.any(axis=0) | np.array([bool(name) for name in grid.header], bool)
    )
    keep = np.asarray(is_filled.any(axis=1))
    if not keep.any():
        raise NoRowsError(grid)
    header_codes = grid.labels.get_indexer(pd.Index(grid.header))
    suspects = np.flatnonzero(grid.cells[:, -1] == header_codes[-1])
    keep[suspects[(grid.cells[suspects] == header_codes).all(axis=1)]] = False
    grid = grid.rows(keep)
    while grid.header[0] not in named and _starts_with_row_index(grid):
        grid = grid.columns(np.arange(len(grid.header)) > 0)
    _check_names(grid)
    return grid


def _in_one_unicode_form(grid: Grid) -> Grid:
    """Headings, ids and labels. A benchmark's own words stay exactly as they were given."""
    header = tuple(normal_ids(pd.Index(grid.header, dtype=TEXT)))
    normal = normal_ids(grid.labels)
    if normal.equals(grid.labels):
        return replace(grid, header=header)
    labels = grid.labels.append(normal).unique()
    is_content = np.array([names.holds_content(name) for name in header])
    cells = np.where(is_content, grid.cells, labels.get_indexer(normal)[grid.cells])
    return replace(grid, header=header, labels=labels, cells=cells.astype(np.int32))


def without_footnotes(grid: Grid, blanks_fail: bool = False) -> Grid:
    """Drop closing rows that have only their first cell.

    In two columns that is also how a blank result looks, so there a cell like `q17` is an id.
    Where blanks are failures, it is how a row of failures looks, so there any one word is an id.
    """
    end = len(grid.cells)
    while end and not grid.cells[end - 1, 1:].any():
        text = grid.labels[grid.cells[end - 1, 0]]
        is_one_word = len(text.split()) == 1
        has_digit = any(map(str.isdigit, text))
        if is_one_word and (blanks_fail or (len(grid.header) == 2 and has_digit)):
            break
        end -= 1
    if notes := grid.texts(grid.cells[end:, 0]):
        notify(
            f"{grid.place}: skipped {count(len(notes), 'closing row')} with no results: "
            f"{listing(map(quoted, notes), 2)}."
        )
    return grid.rows(slice(end))


def _starts_with_row_index(grid: Grid) -> bool:
    if len(grid.header) < 3 or grid.header[0] not in ("", "index", "#"):
        return False
    numbers, beside = (grid.labels[grid.distinct(grid.cells[:, k])] for k in (0, 1))
    if not numbers.str.fullmatch(r"\d+").all():
        return False
    keys = set(map(names.key_of, grid.header[1:50]))
    if grid.header[0] == "index" and "prediction" in keys:  # VLMEvalKit's ids
        return False
    has_item = not keys.isdisjoint(names.SYNONYMS["item"] + names.WEAK["item"])
    has_subject = not keys.isdisjoint(names.SYNONYMS["subject"])
    is_beside_ids = not grid.header[1] and not beside.isin(["0", "1"]).all()
    return has_item or has_subject or is_beside_ids


def _check_names(grid: Grid) -> None:
    for column, name in enumerate(grid.header[1:], 1):
        if not name and len(grid.cells):
            row = int((grid.cells[:, column] != EMPTY).argmax())
            raise IrtError(
                f"{grid.at(row)}: {quoted(grid.labels[grid.cells[row, column]])} stands in a column"
                " with no name. Name the column, or quote the value that holds the separator."
            )
    if repeated := [name for name, n in Counter(grid.header).items() if n > 1]:
        raise IrtError(
            f"{grid.place}: two columns are named {quoted(repeated[0])}. "
            "Start the table with a header that gives each column its own name."
        )
