"""Opens a table file of any format, which is told from its content and never from its name."""

import io
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from irt import limits
from irt.errors import IrtError
from irt.io import files, inputs
from irt.io.archives import ZIP_MAGIC
from irt.io.files import SourceFile
from irt.io.parquet import check_table_size
from irt.io.tables.delimited import read_delimited
from irt.io.tables.grid import Grid, check_shape
from irt.io.tables.headers import tidied, with_header
from irt.io.tables.json_tables import NO_HINTS, Hints, read_json
from irt.io.tables.json_values import cell_text
from irt.io.tables.workbooks import WhichSheetError, read_workbook

STDIN = Path("-")  # The path that stands for standard input.
PARQUET_MAGIC = b"PAR1"  # The first bytes of a Parquet file.

_OLD_EXCEL_MAGIC = b"\xd0\xcf\x11\xe0"
_BYTES_THAT_SHOW_JSON = 4096
_JSON_START = re.compile(
    rb"""
    [\xef\xbb\xbf\xff\xfe\s]*       # any byte-order mark and spaces, and then
    ( \{ \s* ["}]                   # an object,
    | \[ \s* [\[{\]]                # or a list of lists, of objects or of nothing
    )
    """,
    re.VERBOSE,
)
_UNNAMED_PANDAS_INDEX = re.compile(r"^__index_level_\d+__$")


def read_grid(
    path: Path, sheet: str | None = None, hints: Hints = NO_HINTS
) -> tuple[Grid, SourceFile]:
    """Return a file's table, tidied and with its header, and the record of the file's digest.

    The file may be delimited text, JSON, JSON Lines, Parquet or xlsx, and may be gzipped. `sheet`
    is needed only for a workbook in which several sheets have content. `headers.tidied` says what
    is cleared away.
    """
    if path == STDIN:
        return _read_standard_input(sheet, hints)
    if path.is_dir():
        raise IrtError(f"{path} is a folder. Give the table files in it.")
    if not files.existing(path).is_file():
        raise IrtError(f"{path} is not a plain file. To read from a pipe, give - as the file.")
    inputs.note(path)
    with ThreadPoolExecutor(1) as pool:  # Hashing a large file takes as long as reading it.
        source = pool.submit(files.record, path, path)
        grid = _parse(files.read_bytes(path, limits.TABLE_BYTES), str(path), sheet, hints)
        return grid, source.result()


def read_only_table(
    path: Path, what: str, usual_sheet: str | None = None
) -> tuple[Grid, SourceFile]:
    """Read a file whose sheet no option can choose. Of several sheets, take the `usual_sheet`.

    `what` is the message's name for the table, such as "the table of items".
    """
    for sheet in dict.fromkeys([None, usual_sheet]):
        with suppress(WhichSheetError):
            return read_grid(path, sheet)
    raise IrtError(
        f"{path} does not have exactly one sheet with content. Save {what} as a file of its own."
    )


def _read_standard_input(sheet: str | None, hints: Hints) -> tuple[Grid, SourceFile]:
    place = "standard input"
    inputs.note_standard_input()
    content = sys.stdin.buffer.read(limits.TABLE_BYTES + 1)
    unpacked = files.read_bounded(io.BytesIO(content), limits.TABLE_BYTES, place)
    return _parse(unpacked, place, sheet, hints), SourceFile.of(place, content)


def _parse(data: bytes, place: str, sheet: str | None, hints: Hints) -> Grid:
    if data.startswith(_OLD_EXCEL_MAGIC):
        raise IrtError(f"{place} is an old or encrypted Excel file. Save it as xlsx or CSV.")
    if data.startswith(PARQUET_MAGIC):
        grid = _read_parquet(data, place)
    elif data.startswith(ZIP_MAGIC):
        grid = replace(with_header(read_workbook(data, place, sheet)), chosen_by="sheet")
    elif _is_json(data):
        grid = replace(read_json(data, place, hints), chosen_by="records")
    else:
        grid = with_header(read_delimited(data, place))
    return tidied(grid, hints.columns)


def _is_json(data: bytes) -> bool:
    # Without its zero bytes, the start of JSON is the same in UTF-16 and UTF-32 as in UTF-8.
    start = data[:_BYTES_THAT_SHOW_JSON].replace(b"\0", b"")
    return bool(_JSON_START.match(start))


def _read_parquet(data: bytes, place: str) -> Grid:
    try:
        table = _with_index_first(_parquet_table(data, place))
        grid = Grid.from_arrow(place, [_as_text(column) for column in table.columns])
    except (pa.ArrowException, OSError, ValueError) as error:
        raise IrtError(f"{place} is a damaged Parquet file ({error}). Write it again.") from None
    header = [_UNNAMED_PANDAS_INDEX.sub("", name.strip()) for name in table.column_names]
    return replace(grid, header=tuple(header))


def _parquet_table(data: bytes, place: str) -> pa.Table:
    """Read the table if it is within the limits. Text stays coded, which saves memory."""
    schema = pq.read_schema(pa.BufferReader(data))
    text_columns = [field.name for field in schema if field.type in ("string", "large_string")]
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=text_columns)
    check_shape(place, file.metadata.num_rows, len(schema))
    check_table_size(file, place)
    if not file.metadata.num_rows or not len(schema):
        raise IrtError(f"{place} has no rows. Check that it is the right file.")
    return file.read()


def _with_index_first(table: pa.Table) -> pa.Table:
    """Move a frame's index, which pandas stores last, to the front, where a CSV has it."""
    index_names = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = []
    others = []
    for position, name in enumerate(table.column_names):
        if name in index_names:
            index.append(position)
        else:
            others.append(position)
    return table.select(index + others)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Turn a column of any type into text. A list or a struct becomes JSON, or empty if it is."""
    if pa.types.is_nested(column.type):
        return pa.chunked_array([[cell_text(value or None) for value in column.to_pylist()]])
    if pa.types.is_null(column.type):
        return column.cast(pa.string())
    return column.dictionary_encode().cast(pa.dictionary(pa.int32(), pa.string()))
