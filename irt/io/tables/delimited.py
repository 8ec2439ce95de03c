"""Reads CSV and its relatives as a `Grid` whose header is still to be found.

The separator may be a tab, a semicolon, a comma or a bar. There are two parsers. Arrow's is fast,
but needs rows of one width and does not number lines, so it gets large, regular files. Python's
gets all the others.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from irt import limits
from irt.arrays import blocks
from irt.errors import IrtError
from irt.io import files
from irt.io.ids import TEXT
from irt.io.tables import names
from irt.io.tables.grid import Grid, check_shape
from irt.text.spreadsheet import FORMULA

_SEPARATORS = "\t;,|"  # If two fit equally well, the earlier is taken.
_EXCEL_HINT = re.compile(rb'"?sep=(?P<separator>[\t;,|])"?(?=[\r\n])')
# R's `write.table` starts with quoted headings parted by spaces, and then a quoted row name.
_R_TABLE_START = re.compile(rb'"[^"\n]+"( "[^"\n]+")*\r?\n"[^"\n]*" ')
_LARGEST_R_TABLE = 64 * limits.MIB  # It is rewritten in memory.

# How much of a file is looked at to learn its habits.
_SAMPLE_BYTES = limits.MIB
_SAMPLE_LINES = 50
_HEADER_LINES = 10
_HEADER_CELLS = 20
_MOST_SPLITS = 10_000

_EVEN_ROWS_BEFORE_A_CUT = 10
_SMALLEST_FOR_ARROW = limits.MIB
_WIDEST_FOR_ARROW = 1000  # Arrow's cost for each column outweighs its speed in wider tables.
_ARROW_BLOCK_BYTES = 4 * limits.MIB


class _Merit(NamedTuple):
    """How well a separator fits a file. Separators are compared by these fields, in this order.

    Attributes:
        n_known_headings: The most headings that `names` knows on one line, counted up to two. Only
            the first 20 cells of the first 10 lines that it splits are searched.
        n_lines: Of the lines that it splits, how many have the commonest number of cells.
        width: That number of cells.
    """

    n_known_headings: int
    n_lines: int
    width: int


def read_delimited(data: bytes, place: str) -> Grid:
    """Read all the rows, including any title and the header.

    The separator is the one that Excel's opening line `sep=;` gives, or else the likeliest.
    """
    files.check_line_lengths(data, place)
    data = files.decode(data, place).encode()  # From here on it is UTF-8.
    if b"\0" in data:
        raise IrtError(f"{place} is not a text table. Save it as CSV, Parquet, JSON or xlsx.")
    if len(data) <= _LARGEST_R_TABLE and _R_TABLE_START.match(data):
        data = _r_table_as_csv(data)

    hint = _EXCEL_HINT.match(data)
    if hint:
        separator = hint["separator"].decode()
        data = data[hint.end() :]
    else:
        separator = _likeliest_separator(data)
    _refuse_cut_file(data, separator, place)

    grid = _read_with_arrow(data, separator, place)
    if grid is None:
        grid = Grid.from_rows(place, _rows_by_python(data, separator, place))
    return _without_formula_guards(grid)


def _r_table_as_csv(data: bytes) -> bytes:
    """Rewrite what R's `write.table` saved as CSV. If it cannot be parsed so, it is unchanged."""
    text = io.StringIO(data.decode(), newline="")
    try:
        header, *rows = csv.reader(text, delimiter=" ", escapechar="\\")
    except csv.Error:
        return data
    if len(rows[0]) > len(header):
        header = ["", *header]  # R gives its row names no heading.
    rewritten = io.StringIO()
    csv.writer(rewritten).writerows([header, *rows])
    return rewritten.getvalue().encode()


def _likeliest_separator(data: bytes) -> str:
    """Return the separator with the best `_Merit` on the first 50 lines that are not blank."""
    sample = data[:_SAMPLE_BYTES].decode(errors="ignore")
    lines = list(islice(filter(str.strip, sample.splitlines()), _SAMPLE_LINES))
    # Quoted text may hold any separator. The first line keeps it, since headings may be quoted.
    lines[1:] = [re.sub(r'"[^"]*"', "", line) for line in lines[1:]]
    return max(_SEPARATORS, key=lambda separator: _merit(separator, lines))


def _merit(separator: str, lines: list[str]) -> _Merit:
    rows = [line.split(separator, _MOST_SPLITS) for line in lines if separator in line]
    if not rows:
        return _Merit(n_known_headings=0, n_lines=0, width=0)
    n_known = max(names.count_known(row[:_HEADER_CELLS]) for row in rows[:_HEADER_LINES])
    n_lines_by_width = Counter(len(row) for row in rows)
    n_lines, width = max((n_lines, width) for width, n_lines in n_lines_by_width.items())
    return _Merit(min(n_known, 2), n_lines, width)


def _refuse_cut_file(data: bytes, separator: str, place: str) -> None:
    """Refuse a file whose last line is short and has no line break, after ten of one width.

    A last line with no separator may be a footnote, and one with a quote cannot be measured by its
    separators. Both are let through.
    """
    *earlier_lines, last_line = data[-_SAMPLE_BYTES:].split(b"\n")[-_EVEN_ROWS_BEFORE_A_CUT - 1 :]
    separator_counts = {line.count(separator.encode()) for line in earlier_lines}
    are_even = len(earlier_lines) == _EVEN_ROWS_BEFORE_A_CUT and len(separator_counts) == 1
    if not are_even or b'"' in last_line:
        return
    if 0 < last_line.count(separator.encode()) < separator_counts.pop():
        raise IrtError(
            f"{place} ends in the middle of a row, as if it was cut off. Fetch the whole file; or "
            "if that row is as you meant it, end it with a line break."
        )


def _read_with_arrow(data: bytes, separator: str, place: str) -> Grid | None:
    """Read a file of over 1 MiB that has a row on each line, all of one width.

    Any other gives None, as does one with over 1,000 columns or a space before a cell's quote.
    """
    if len(data) <= _SMALLEST_FOR_ARROW:
        return None
    first_line = data[: data.find(b"\n")]
    width = first_line.count(separator.encode()) + 1
    # Arrow would take a quote after a space for part of the text. The first search is the faster.
    has_space_before_quote = b'"' in data and f'{separator} "'.encode() in data
    if width > _WIDEST_FOR_ARROW or has_space_before_quote:
        return None
    n_line_breaks = _count_line_breaks(data)
    check_shape(place, n_line_breaks, width)

    column_names = [str(position) for position in range(width)]
    coded_text = dict.fromkeys(column_names, pa.dictionary(pa.int32(), pa.string()))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=column_names, block_size=_ARROW_BLOCK_BYTES),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=coded_text, null_values=[]),
        )
    except pa.ArrowInvalid:
        return None
    n_lines = n_line_breaks if data.endswith(b"\n") else n_line_breaks + 1
    if len(table) != n_lines:  # A quote left open would have swallowed some lines.
        return None
    return Grid.from_arrow(place, table.columns)


def _count_line_breaks(data: bytes) -> int:
    """Count them with NumPy, which is faster than `bytes.count`."""
    values = np.frombuffer(data, np.uint8)
    return sum(int(np.count_nonzero(values[block] == ord("\n"))) for block in blocks(len(values)))


def _rows_by_python(data: bytes, separator: str, place: str) -> Iterator[list[str]]:
    lines: Iterable[str] = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    if _has_spaces_after_quotes(data, separator):  # The strict parser would refuse them.
        padded_quote = re.compile(rf'(?<=[^"])" +(?=[{separator}]|\r?$)')
        lines = (padded_quote.sub('"', line) for line in lines)
    lines = _checked_for_width(lines, separator, place)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)

    earlier_limit = csv.field_size_limit(limits.LINE_BYTES)
    first_line_of_row = 1
    try:
        for row in reader:
            yield row
            first_line_of_row = reader.line_num + 1
    except csv.Error as error:
        raise IrtError(
            f"{place}, line {first_line_of_row}: a quote is out of place ({error}). "
            'Close it, and write a quote inside quoted text as "".'
        ) from None
    finally:
        csv.field_size_limit(earlier_limit)


def _has_spaces_after_quotes(data: bytes, separator: str) -> bool:
    """Tell whether a quoted cell near the start has spaces after it, as in `a, "b" , c`."""
    padded_cell = rf'(^|[{separator}]) *"[^"\n]*" +([{separator}]|\r?$)'
    return bool(re.search(padded_cell.encode(), data[:_SAMPLE_BYTES], re.MULTILINE))


def _checked_for_width(lines: Iterable[str], separator: str, place: str) -> Iterator[str]:
    """Pass the lines on, refusing one with too many cells before it is split into them."""
    for line in lines:
        if len(line) > limits.TABLE_COLUMNS:
            check_shape(place, 1, line.count(separator))
        yield line


def _without_formula_guards(grid: Grid) -> Grid:
    """Take off the apostrophes that keep a spreadsheet from running text such as `=1+1`."""
    unguarded = grid.labels.str.replace(f"^'({FORMULA.pattern})", r"\1", regex=True)
    if unguarded.equals(grid.labels):
        return grid
    new_code, labels = unguarded.factorize()
    cells = new_code.astype(np.int32)[grid.cells]
    return replace(grid, cells=cells, labels=pd.Index(labels, dtype=TEXT))
