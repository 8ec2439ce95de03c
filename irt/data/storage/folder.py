"""The matrix folder. See docs/matrix.md."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from irt import progress
from irt.arrays import Array, code_type
from irt.data.benchmark import Benchmark, Erratum, errata_frame
from irt.data.columns import KEY, tidy_attributes
from irt.data.history import Step
from irt.data.scales import KINDS, Scale
from irt.data.storage.responses import check_size, in_stored_form, is_ordered, response_type
from irt.data.storage.tests import NONE, Tests, tidy_tests
from irt.errors import IrtError, option
from irt.io import files, inputs
from irt.io.folders import FolderFormat
from irt.io.labels import categorical
from irt.io.layouts import MATRIX
from irt.io.outputs import Output, in_the_way, is_forced
from irt.io.parquet import ROW_GROUP, check_unpacked_size, read_parquet, write_parquet
from irt.io.storage import PathLike, write_json

ERRATA, HISTORY, TESTS = MATRIX.optional_files
FORMAT = FolderFormat.of(MATRIX, max(kind.format for kind in KINDS))


def write(
    path: PathLike,
    responses: pd.DataFrame,
    subjects: pd.DataFrame,
    items: pd.DataFrame,
    benchmark: Benchmark,
    tests: pd.DataFrame,
    output: Output,
) -> None:
    if FORMAT.holds(path) and not is_forced(output.force):
        _check_keeps_what_was_added(Path(path), benchmark)
    manifest = benchmark.to_json()
    # How the raw values were read goes with the history, so that the folder stays in format 1.
    moved: list[str] = ["pass_or_fail", "reading"]
    history = {name: manifest.pop(name) for name in moved if name in manifest}
    history["steps"] = [step._asdict() for step in benchmark.history]
    with FORMAT.writing(path, manifest, output, benchmark.format) as folder:
        write_parquet(responses, folder / "responses.parquet")
        write_parquet(subjects.reset_index(), folder / "subjects.parquet")
        write_parquet(items.reset_index(), folder / "items.parquet")
        if benchmark.errata:
            write_parquet(errata_frame(benchmark.errata), folder / ERRATA)
        if len(tests):
            write_parquet(tidy_tests(tests), folder / TESTS)
        write_json(folder / HISTORY, history)


def _check_keeps_what_was_added(folder: Path, new: Benchmark) -> None:
    """The same input without its verdicts, or without its protection, is not the same thing."""
    if (folder / ERRATA).exists() and not new.errata:
        raise in_the_way(f"{folder} holds a revision, whose verdicts this matrix lacks")
    if FORMAT.read_manifest(folder).get("protected") and not new.protected:
        raise in_the_way(
            f"{folder} holds a protected matrix, and this one is not protected",
            instead=f"Give {option('protected', True)} again",
        )


def _read_errata(folder: Path) -> tuple[Erratum, ...]:
    if not (folder / ERRATA).exists():
        return ()
    rows = read_parquet(folder / ERRATA).filter(Erratum._fields).itertuples(index=False)
    return tuple(Erratum(*row) for row in rows)


def _read_tests(path: Path) -> Tests:
    """The bytes are few, and are read now, since the folder may be replaced meanwhile."""
    files.check_not_pointer(path)
    return Tests(partial(_parse_tests, path.read_bytes(), path)) if path.exists() else NONE


def _parse_tests(content: bytes, path: Path) -> pd.DataFrame:
    """A column at a time, since Arrow's codes are far wider than ours."""
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        check_unpacked_size(file, path)
        texts = [one.name for one in file.schema_arrow if one.type in ("string", "large_string")]
        file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts)
        columns = {
            name: file.read([name], use_threads=False)[name].to_pandas(
                memory_pool=pa.system_memory_pool()
            )
            for name in file.schema_arrow.names
        }
        pa.default_memory_pool().release_unused()
        return tidy_tests(pd.DataFrame(columns, copy=False))
    except (OSError, ValueError, LookupError, TypeError):
        raise IrtError(f"{path} is damaged. Restore it, or make the matrix again.") from None


def read(path: PathLike) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, Benchmark, Tests]:
    """The responses, subjects, items, facts and tests of a folder, checked."""
    folder = Path(path)
    with FORMAT.reading(path) as manifest:
        subjects = tidy_attributes(read_parquet(folder / "subjects.parquet"), "subject")
        items = tidy_attributes(read_parquet(folder / "items.parquet"), "item")
        ids = {"subject": subjects.index, "item": items.index}
        past = json.loads((folder / HISTORY).read_bytes()) if (folder / HISTORY).exists() else {}
        history = tuple(map(Step.from_json, past.pop("steps", ())))
        benchmark = Benchmark.from_json(past | manifest)
        responses = _read_responses(folder / "responses.parquet", ids, benchmark.scale)
        return (
            responses,
            subjects,
            items,
            replace(benchmark, errata=_read_errata(folder), history=history),
            _read_tests(folder / TESTS),
        )


def _read_responses(path: Path, ids: dict[str, "pd.Index[str]"], scale: Scale) -> pd.DataFrame:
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
    types |= {"trial": np.int16, "response": response_type(scale)}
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
