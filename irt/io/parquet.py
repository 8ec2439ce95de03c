"""Frames as Parquet files."""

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
from irt.io.labels import TEXT, with_text_typed
from irt.text.phrases import size

ROW_GROUP = 1 << 21
_WRITING = {
    "compression": "zstd",
    "store_schema": False,
    "write_statistics": False,
    "write_batch_size": 1 << 16,
    "dictionary_pagesize_limit": 1 << 26,  # Past it, ids are spelt out on every row.
}


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    """Write plain Parquet: without Arrow's or pandas' own schema, every reader sees strings."""
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
    with (
        pq.ParquetWriter(path, table.schema, **_WRITING) as writer,
        progress.step(f"Writing {path.name}", len(frame)) as advance,
    ):
        for block in blocks(len(frame), ROW_GROUP):
            writer.write_table(table[block], row_group_size=ROW_GROUP)
            advance(block.stop - block.start)


def read_records(path: Path, is_wanted: Callable[[str], bool]) -> list[dict[str, Any]]:
    """The rows of a file from outside, with the wanted columns, within the size limits."""
    try:
        file = pq.ParquetFile(path)
        check_table_size(file, path)
        return list(file.read(list(filter(is_wanted, file.schema_arrow.names))).to_pylist())
    except (pa.ArrowException, OSError):
        raise IrtError(f"{path} is a damaged Parquet file. Write it again.") from None


def read_outside_parquet(path: Path) -> pd.DataFrame:
    """A file that we did not write, within the size limits."""
    files.check_not_pointer(path)
    with pq.ParquetFile(path) as file:
        check_table_size(file, path)
    return read_parquet(path)


def check_table_size(file: pq.ParquetFile, place: object) -> None:
    """Parquet packs a run of equal values into a few bytes, so the values are counted too."""
    check_unpacked_size(file, place)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    n_values = sum(group.column(k).num_values for group in groups for k in range(group.num_columns))
    if n_values > limits.DENSE_CELLS:
        raise IrtError(
            f"{place} has {n_values:,} values, over the limit of {limits.DENSE_CELLS:,}. Split it."
        )


def check_unpacked_size(file: pq.ParquetFile, place: object) -> None:
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    if sum(group.total_byte_size for group in groups) > limits.TABLE_BYTES:
        raise IrtError(
            f"{place} unpacks to over the limit of {size(limits.TABLE_BYTES)}. Split it."
        )


def read_parquet(path: Path) -> pd.DataFrame:
    inputs.note(path)
    files.check_not_pointer(path)
    with pq.ParquetFile(path) as file:  # `read_table` would import Arrow's datasets, which is slow.
        table = file.read()
    texts = {pa.string(): TEXT, pa.large_string(): TEXT}
    return with_text_typed(table.to_pandas(ignore_metadata=True, types_mapper=texts.get))
