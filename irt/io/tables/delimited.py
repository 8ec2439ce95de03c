"""CSV and its relatives, in any separator and encoding."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from irt import limits
from irt.errors import IrtError
from irt.io import files
from irt.io.tables import names
from irt.io.tables.grid import Grid, check_shape

_SEPARATORS = "\t;,|"
_SAMPLE = 1 << 20
_WHOLE_ROWS = 10


def read_delimited(data: bytes, place: str) -> Grid:
    files.check_line_lengths(data, place)
    data = files.decode(data, place).encode()
    if b"\0" in data:
        raise IrtError(f"{place} is not a text table. Save it as CSV, Parquet, JSON or xlsx.")
    data = _from_r(data)
    declared = re.match(rb'"?sep=([\t;,|])"?(?=[\r\n])', data)
    if declared:  # Excel's hint
        data = data[declared.end() :]
    separator = (
        declared[1].decode() if declared else _separator(data[:_SAMPLE].decode(errors="ignore"))
    )
    _check_not_cut(data, separator, place)
    grid = _read_regular(data, separator, place) if len(data) > _SAMPLE else None
    return grid or Grid.from_rows(place, _rows(data, separator, place))


def _check_not_cut(data: bytes, separator: str, place: str) -> None:
    """A file that stops in the middle of a row, after rows that are all whole, was cut off."""
    *before, last = data[-_SAMPLE:].split(b"\n")[-_WHOLE_ROWS - 1 :]
    widths = {line.count(separator.encode()) for line in before}
    if len(before) < _WHOLE_ROWS or len(widths) > 1 or b'"' in last:
        return
    if 0 < last.count(separator.encode()) < widths.pop():
        raise IrtError(
            f"{place} ends in the middle of a row, as if it was cut off. Fetch the whole file; or "
            "if that row is as you meant it, end it with a line break."
        )


def _from_r(data: bytes) -> bytes:
    """R's write.table parts quoted headings by spaces, and gives its row names none."""
    if len(data) > 64 * _SAMPLE or not re.match(rb'"[^"\n]+"( "[^"\n]+")*\r?\n"[^"\n]*" ', data):
        return data
    with suppress(csv.Error):
        text = io.StringIO(data.decode(), newline="")
        header, *rows = csv.reader(text, delimiter=" ", escapechar="\\")
        output = io.StringIO()
        csv.writer(output).writerows([[""] * (len(rows[0]) > len(header)) + header, *rows])
        return output.getvalue().encode()
    return data


def _separator(sample: str) -> str:
    """The one that reveals a known heading, and then splits the most rows alike."""
    lines = [
        re.sub(r'"[^"]*"', "", line) if n else line
        for n, line in enumerate(islice(filter(str.strip, sample.splitlines()), 50))
    ]

    def merit(separator: str) -> tuple[int, int, int]:
        rows = [line.split(separator, 10_000) for line in lines if separator in line]
        known = max((sum(map(names.is_known, row[:20])) for row in rows[:10]), default=0)
        width, n_rows = max(
            Counter(map(len, rows)).items(), key=lambda pair: pair[::-1], default=(0, 0)
        )
        return min(known, 2), n_rows, width

    return max(_SEPARATORS, key=merit)


def _read_regular(data: bytes, separator: str, place: str) -> Grid | None:
    """The fast way, for a large file with one record on each line and all of one width."""
    width = data[: data.find(b"\n")].count(separator.encode()) + 1
    if width > 1000 or (b'"' in data and f'{separator} "'.encode() in data):
        return None
    view = np.frombuffer(data, np.uint8)
    n_lines = sum(
        np.count_nonzero(view[k : k + _SAMPLE] == 10) for k in range(0, len(view), _SAMPLE)
    )
    check_shape(place, int(n_lines), width)
    columns = [str(index) for index in range(width)]
    coded = dict.fromkeys(columns, pa.dictionary(pa.int32(), pa.string()))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=columns, block_size=1 << 22),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=coded, null_values=[]),
        )
    except pa.ArrowInvalid:
        return None
    is_whole = len(table) == n_lines + (not data.endswith(b"\n"))
    return Grid.from_arrow(place, table.columns) if is_whole else None


def _rows(data: bytes, separator: str, place: str) -> Iterator[list[str]]:
    # Spaces after a closing quote are stray; the strict reader would refuse them.
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
    stray = re.compile(rf'(?<=[^"])" +(?=[{separator}]|\r?$)')
    is_padded = re.search(
        rf'(^|[{separator}]) *"[^"\n]*" +([{separator}]|\r?$)'.encode(), data[:_SAMPLE], re.M
    )
    tidy = (stray.sub('"', line) for line in lines) if is_padded else lines
    reader = csv.reader(
        _within_width(tidy, separator, place),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
    )
    usual_limit, start = csv.field_size_limit(limits.LINE_BYTES), 1
    try:
        for row in reader:
            yield row
            start = reader.line_num + 1
    except csv.Error as error:
        raise IrtError(
            f"{place}, line {start}: a quote is out of place ({error}). "
            'Close it, and write a quote inside quoted text as "".'
        ) from None
    finally:
        csv.field_size_limit(usual_limit)


def _within_width(lines: Iterator[str], separator: str, place: str) -> Iterator[str]:
    for line in lines:
        if len(line) > limits.TABLE_COLUMNS:
            check_shape(place, 1, line.count(separator))
        yield line
