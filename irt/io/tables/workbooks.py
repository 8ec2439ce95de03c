"""Reads one sheet of an xlsx workbook as a `Grid`, whose header is still to be found."""

import io
import warnings
from typing import TYPE_CHECKING

from irt.errors import IrtError, option
from irt.io.archives import Archive
from irt.io.ids import text_of
from irt.io.tables.grid import Grid
from irt.text.phrases import listing, quoted

if TYPE_CHECKING:
    from openpyxl import Workbook


class WhichSheetError(IrtError):
    """A workbook has several sheets, or not the one that was named."""


def read_workbook(data: bytes, place: str, sheet: str | None) -> Grid:
    """Read the sheet of this name or, if none is named, the only one that has content."""
    archive = Archive(io.BytesIO(data), place)
    if "xl/workbook.xml" not in archive.names:
        raise IrtError(
            f"{place} is a ZIP archive but not an xlsx workbook. Unpack it, or save as xlsx."
        )
    archive.check_size(archive.names)
    try:
        # openpyxl warns of each style or extension that it does not know.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return _read_sheet(data, archive, place, sheet)
    except (IrtError, MemoryError):
        raise
    except Exception:  # openpyxl raises whatever a damaged part leads to.
        raise IrtError(f"{place} is a damaged workbook. Save it again.") from None


def _read_sheet(data: bytes, archive: Archive, place: str, sheet: str | None) -> Grid:
    # openpyxl gives either the formulas or their saved results, so the workbook is opened twice.
    with_results = _streamed(data, data_only=True)
    with_formulas = _streamed(data, data_only=False)
    title = _chosen_title(with_results, place, sheet)
    row_pairs = zip(with_results[title].values, with_formulas[title].values, strict=True)
    rows = (list(map(_cell_text, results, formulas)) for results, formulas in row_pairs)
    grid = Grid.from_rows(place, rows)
    if _has_merged_cells(archive):
        _fill_merged_cells(grid, data, title)
    return grid


def _streamed(data: bytes, data_only: bool) -> "Workbook":
    import openpyxl

    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=data_only)
    for worksheet in workbook.worksheets:
        worksheet.reset_dimensions()  # Some programs state a sheet's size wrongly.
    return workbook


def _chosen_title(workbook: "Workbook", place: str, sheet: str | None) -> str:
    titles: list[str] = [
        worksheet.title
        for worksheet in workbook.worksheets
        if any(any(row) for row in worksheet.values)
    ]
    if sheet is None and len(titles) == 1:
        return titles[0]
    if sheet is not None and sheet in titles:
        return sheet
    if not titles:
        raise WhichSheetError(f"{place} is empty. Check that it is the right file.")
    choices = listing(map(quoted, titles), 12)
    if sheet is None:
        fault = f"has {len(titles)} sheets with content: {choices}"
    else:
        fault = f"has nothing in a sheet {quoted(sheet)}, only in {choices}"
    raise WhichSheetError(f"{place} {fault}. Choose one with {option('sheet')}.")


def _cell_text(result: object, formula: object) -> str:
    """Return a cell's value as text. For a cell with no formula, both arguments are its value.

    A formula that was never worked out stands as its own text, so that it is not taken for a blank.
    """
    if formula is None:
        return ""
    return text_of(formula if result is None else result)


def _has_merged_cells(archive: Archive) -> bool:
    sheet_files = [name for name in archive.names if name.startswith("xl/worksheets/")]
    return any(b"mergeCell " in archive.read(name) for name in sheet_files)


def _fill_merged_cells(grid: Grid, data: bytes, title: str) -> None:
    """Copy each merged cell's value into all the cells that it covers. This edits `grid`.

    One that lies along a single row from the first column is a title, and is left in one cell.
    """
    import openpyxl

    # Only the slower reader, which loads the whole workbook, knows of merged cells.
    worksheet = openpyxl.load_workbook(io.BytesIO(data))[title]
    for merged in worksheet.merged_cells.ranges:
        rows = slice(merged.min_row - 1, merged.max_row)
        columns = slice(merged.min_col - 1, merged.max_col)
        covered = grid.cells[rows, columns]
        is_title = merged.min_col == 1 and len(covered) == 1
        if covered.size and not is_title:
            covered[:] = covered[0, 0]
