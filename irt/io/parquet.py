"""Reading and writing frames as Parquet files.

A small Parquet file can unpack to a huge table. So a file *from outside*, one that irt did not
write, is first checked against the limits on size in `irt.limits`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from irt import limits, progress
from irt.arrays import blocks
from irt.errors import IrtError
from irt.io import files, inputs
from irt.io.ids import TEXT, with_text_typed
from irt.text.phrases import size

ROW_GROUP = 1 << 21  # The number of rows that are written, and read back, at a time.
_WRITER_OPTIONS = {
    "compression": "zstd",
    "store_schema": False,
    "write_statistics": False,
    "write_batch_size": 1 << 16,
    "dictionary_pagesize_limit": 1 << 26,  # Past it, ids are spelt out on every row.
}


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame's columns as plain Parquet.

    Neither Arrow's schema nor that of pandas is stored, so every reader sees categories as strings.
    """
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    with (
        pq.ParquetWriter(path, table.schema, **_WRITER_OPTIONS) as writer,
        progress.step(f"Writing {path.name}", len(frame)) as advance,
    ):
        for block in blocks(len(frame), ROW_GROUP):
            writer.write_table(table[block], row_group_size=ROW_GROUP)
            advance(block.stop - block.start)


def read_records(path: Path, is_wanted: Callable[[str], bool]) -> list[dict[str, Any]]:
    """Read the wanted columns of a file from outside as records, if it is within the limits.

    One field of a struct may be wanted alone, as `<column>.<field>`.
    """
    try:
        file = pq.ParquetFile(path)
        check_table_size(file, path)
        fields = [field.name for column in file.schema_arrow for field in column.flatten()]
        columns = [
            name for name in dict.fromkeys(file.schema_arrow.names + fields) if is_wanted(name)
        ]
        return list(file.read(columns).to_pylist())
    except (pa.ArrowException, OSError):
        raise IrtError(f"{path} is a damaged Parquet file. Write it again.") from None


def read_outside_parquet(path: Path) -> pd.DataFrame:
    """Read a file from outside as a frame, if it is within the limits."""
    files.check_not_pointer(path)
    with pq.ParquetFile(path) as file:
        check_table_size(file, path)
    return read_parquet(path)


def check_table_size(file: pq.ParquetFile, place: object) -> None:
    """Refuse a file that unpacks to too many bytes, or that holds too many values.

    Parquet stores a long run of equal values in a few bytes even without compression, so counting
    bytes is not enough.
    """
    check_unpacked_size(file, place)
    _check_columns_open(file)
    n_values = sum(
        group.column(position).num_values
        for group in _row_groups(file)
        for position in range(group.num_columns)
    )
    if n_values > limits.DENSE_CELLS:
        raise IrtError(
            f"{place} has {n_values:,} values, over the limit of {limits.DENSE_CELLS:,}. Split it."
        )


def check_unpacked_size(file: pq.ParquetFile, place: object) -> None:
    """Refuse a file that unpacks to too many bytes. `place` names it in the error."""
    if sum(group.total_byte_size for group in _row_groups(file)) > limits.TABLE_BYTES:
        raise IrtError(
            f"{place} unpacks to over the limit of {size(limits.TABLE_BYTES)}. Split it."
        )


def read_parquet(path: Path) -> pd.DataFrame:
    """Read a file that irt wrote, with its text in the same type under every version of pandas."""
    inputs.note(path)
    files.check_not_pointer(path)
    with pq.ParquetFile(path) as file:  # `read_table` would import Arrow's datasets, which is slow.
        table = file.read()
    text_types = {pa.string(): TEXT, pa.large_string(): TEXT}
    return with_text_typed(table.to_pandas(ignore_metadata=True, types_mapper=text_types.get))


def _check_columns_open(file: pq.ParquetFile) -> None:
    """Read the first row of each row group, so that a damaged column raises an exception.

    If Arrow is asked for such a column's metadata directly, it aborts the whole process.
    """
    for position in range(file.num_row_groups):
        next(file.iter_batches(batch_size=1, row_groups=[position], use_threads=False), None)


def _row_groups(file: pq.ParquetFile) -> list[pq.RowGroupMetaData]:
    return [file.metadata.row_group(position) for position in range(file.num_row_groups)]
