"""The matrix folder. See docs/matrix.md."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from irt import progress
from irt.arrays import Array, code_type
from irt.io import files, inputs
from irt.io.folders import FolderFormat
from irt.io.labels import categorical
from irt.io.parquet import ROW_GROUP, read_parquet, write_parquet
from irt.io.storage import PathLike
from irt.matrix.benchmark import Benchmark, Erratum
from irt.matrix.columns import KEY, tidy_attributes
from irt.matrix.storage.responses import check_size, in_stored_form, is_ordered

ERRATA = "errata.parquet"
FORMAT = FolderFormat(
    "matrix", 2, ("responses.parquet", "subjects.parquet", "items.parquet"), (ERRATA,)
)


def write(
    path: PathLike,
    responses: pd.DataFrame,
    subjects: pd.DataFrame,
    items: pd.DataFrame,
    benchmark: Benchmark,
) -> None:
    with FORMAT.writing(path, benchmark.to_json(), version=benchmark.format) as folder:
        write_parquet(responses, folder / "responses.parquet")
        write_parquet(subjects.reset_index(), folder / "subjects.parquet")
        write_parquet(items.reset_index(), folder / "items.parquet")
        if benchmark.errata:
            write_parquet(pd.DataFrame(benchmark.errata), folder / ERRATA)


def read(path: PathLike) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, Benchmark]:
    """The responses, subjects, items and facts of a folder, checked."""
    folder = Path(path)
    with FORMAT.reading(path) as manifest:
        subjects = tidy_attributes(read_parquet(folder / "subjects.parquet"), "subject")
        items = tidy_attributes(read_parquet(folder / "items.parquet"), "item")
        ids = {"subject": subjects.index, "item": items.index}
        benchmark = Benchmark.from_json(manifest)
        responses = _read_responses(folder / "responses.parquet", ids, benchmark.scale.has_scores)
        if (folder / ERRATA).exists():
            rows = read_parquet(folder / ERRATA)[list(Erratum._fields)].itertuples(index=False)
            benchmark = replace(benchmark, errata=tuple(map(Erratum._make, rows)))
        return responses, subjects, items, benchmark


def _read_responses(path: Path, ids: dict[str, "pd.Index[str]"], has_scores: bool) -> pd.DataFrame:
    """Read in batches straight into compact arrays, so that ids never exist as strings."""
    inputs.note(path)
    files.check_not_pointer(path)
    schema = pq.read_schema(path)
    texts = [field.name for field in schema if pa.types.is_string(field.type)]
    file = pq.ParquetFile(path, read_dictionary=[*texts, *ids])
    n_rows = file.metadata.num_rows
    check_size(n_rows)
    types: dict[str, type[np.number[Any]]] = {
        role: code_type(len(labels)) for role, labels in ids.items()
    }
    types |= {"trial": np.int16, "response": np.float64 if has_scores else np.int8}
    arrays: dict[str, Array] = {name: np.empty(n_rows, dtype) for name, dtype in types.items()}
    start = 0
    with file, progress.step(f"Reading {path.name}", n_rows) as advance:
        for batch in file.iter_batches(ROW_GROUP, columns=list(types)):
            for name, array in arrays.items():
                column = _coded(batch[name], ids[name]) if name in ids else batch[name]
                if column.null_count:
                    raise ValueError(f"{path.name} has an unknown or missing {name}")
                array[start : start + len(batch)] = column.cast(pa.from_numpy_dtype(array.dtype))
            start += len(batch)
            advance(len(batch))
        extra = file.read([name for name in schema.names if name not in types])
    columns = arrays | {role: categorical(arrays[role], labels) for role, labels in ids.items()}
    responses = pd.DataFrame(columns, copy=False)
    for name in extra.column_names:
        responses[name] = extra[name].to_pandas()
    if start != n_rows or not n_rows or arrays["trial"].min() < 1:
        raise ValueError(f"{path.name} lacks rows, or has a trial number under 1")
    if not 0 <= arrays["response"].min() <= arrays["response"].max() <= 1:
        raise ValueError(f"{path.name} has a response outside 0 to 1")
    if not is_ordered(responses, strictly=True):
        raise ValueError(f"{path.name} repeats a trial or is not ordered by {', '.join(KEY)}")
    return in_stored_form(responses)


def _coded(column: pa.DictionaryArray, ids: "pd.Index[str]") -> pa.Array:
    known = pa.table({"id": ids})["id"].combine_chunks().cast(column.dictionary.type)
    if column.dictionary.equals(known):
        return column.indices
    return pc.index_in(column.dictionary, value_set=known).take(column.indices)
