"""Recognises a table file by its content, and reads it into a grid with a header."""

import io
import json
import re
import sys
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from irt import limits
from irt.errors import IrtError, option
from irt.io import files, inputs
from irt.io.archives import ZIP_MAGIC, Archive
from irt.io.files import SourceFile
from irt.io.ids import text_of
from irt.io.parquet import check_table_size
from irt.io.tables.delimited import read_delimited
from irt.io.tables.grid import Grid, check_shape
from irt.io.tables.headers import tidied, with_header
from irt.io.tables.json_tables import NOTHING, Named, read_json
from irt.text.phrases import listing, quoted

STDIN = Path("-")
PARQUET_MAGIC = b"PAR1"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_JSON_START = re.compile(rb'[\xef\xbb\xbf\xff\xfe\s]*(\{\s*["}]|\[\s*[\[{\]])')


class WhichSheetError(IrtError):
    """A workbook has several sheets, or not the one that was named."""


def read_grid(
    path: Path, sheet: str | None = None, records: str | None = None, named: Named = NOTHING
) -> tuple[Grid, SourceFile]:
    if path == STDIN:
        inputs.note_standard_input()
        place, raw = "standard input", io.BytesIO(sys.stdin.buffer.read(limits.TABLE_BYTES + 1))
        data = files.read_bounded(raw, limits.TABLE_BYTES, place)
        return _parsed(data, place, sheet, records, named), SourceFile.of(place, raw.getvalue())
    if path.is_dir():
        raise IrtError(f"{path} is a folder. Give the table files in it.")
    if not files.existing(path).is_file():
        raise IrtError(f"{path} is not a plain file. To read from a pipe, give - as the file.")
    inputs.note(path)
    with ThreadPoolExecutor(1) as pool:  # Hashing a large file takes as long as reading it.
        source = pool.submit(files.record, path, path)
        grid = _parsed(files.read_bytes(path, limits.TABLE_BYTES), str(path), sheet, records, named)
        return grid, source.result()


def _parsed(data: bytes, place: str, sheet: str | None, records: str | None, named: Named) -> Grid:
    if data.startswith(PARQUET_MAGIC):
        grid = _read_parquet(data, place)
    elif data.startswith(ZIP_MAGIC):
        grid = with_header(_read_workbook(data, place, sheet))
    elif data.startswith(_OLD_EXCEL):
        raise IrtError(f"{place} is an old or encrypted Excel file. Save it as xlsx or CSV.")
    elif _JSON_START.match(data[:4096].replace(b"\0", b"")):
        grid = read_json(data, place, records, named)
    else:
        grid = with_header(read_delimited(data, place).unguarded())
    return tidied(grid, named.columns)


def _read_parquet(data: bytes, place: str) -> Grid:
    try:
        schema = pq.read_schema(pa.BufferReader(data))
        texts = [field.name for field in schema if field.type in ("string", "large_string")]
        file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts)
        check_shape(place, file.metadata.num_rows, len(schema))
        check_table_size(file, place)
        if not file.metadata.num_rows or not len(schema):
            raise IrtError(f"{place} has no rows. Check that it is the right file.")
        table = file.read()
        # pandas stores its index last.
        index = [
            n for n in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(n, str)
        ]
        order = sorted(range(len(schema)), key=lambda k: schema.names[k] not in index)
        grid = Grid.from_arrow(place, [_as_text(table.column(k)) for k in order])
    except (pa.ArrowException, OSError, ValueError) as error:
        raise IrtError(f"{place} is a damaged Parquet file ({error}). Write it again.") from None
    header = (re.sub(r"^__index_level_\d+__$", "", schema.names[k].strip()) for k in order)
    return replace(grid, header=tuple(header))


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        values = column.to_pylist()
        return pa.chunked_array(
            [[(v and json.dumps(v, ensure_ascii=False, default=str)) or "" for v in values]]
        )
    coded = (
        column.dictionary_encode()
        if not pa.types.is_null(column.type)
        else column.cast(pa.string())
    )
    return (
        coded.cast(pa.dictionary(pa.int32(), pa.string()))
        if pa.types.is_dictionary(coded.type)
        else coded
    )


def _read_workbook(data: bytes, place: str, name: str | None) -> Grid:
    import openpyxl

    archive = Archive(io.BytesIO(data), place)
    if "xl/workbook.xml" not in archive.names:
        raise IrtError(
            f"{place} is a ZIP archive but not an xlsx workbook. Unpack it, or save as xlsx."
        )
    archive.check_size(archive.names)
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=cached)
                for cached in (True, False)
            )
            for sheet in (*values.worksheets, *formulas.worksheets):
                sheet.reset_dimensions()
            filled = [sheet.title for sheet in values.worksheets if any(map(any, sheet.values))]
            if name not in filled and (name is not None or len(filled) != 1):
                raise WhichSheetError(
                    f"{place} has {len(filled)} sheets with content: "
                    f"{listing(map(quoted, filled), 12)}. Choose one with {option('sheet')}."
                )
            title = name or filled[0]
            pairs = zip(values[title].values, formulas[title].values, strict=True)
            grid = Grid.from_rows(place, (_row(*pair) for pair in pairs))
            sheets = (name for name in archive.names if name.startswith("xl/worksheets/"))
            if any(b"mergeCell " in archive.read(name) for name in sheets):
                # Only the slower reader knows of merged cells.
                _fill_merged(
                    grid, openpyxl.load_workbook(io.BytesIO(data))[title].merged_cells.ranges
                )
            return grid
    except (IrtError, MemoryError):
        raise
    except Exception:  # openpyxl raises whatever a damaged part leads to.
        raise IrtError(f"{place} is a damaged workbook. Save it again.") from None


def _fill_merged(grid: Grid, ranges: Iterable[Any]) -> None:
    """A merged cell's value holds for its rows, and for its columns unless it is a title."""
    for merged in ranges:
        block = grid.cells[merged.min_row - 1 : merged.max_row, merged.min_col - 1 : merged.max_col]
        if block.size:
            is_title = merged.min_col == 1 and len(block) == 1
            block[:, : 1 if is_title else None] = block[0, 0]


def _row(values: tuple[object, ...], formulas: tuple[object, ...]) -> list[str]:
    # A formula never worked out stands as its own text, which is refused unless it is in a total.
    return [
        "" if formula is None else text_of(formula if value is None else value)
        for value, formula in zip(values, formulas, strict=True)
    ]
