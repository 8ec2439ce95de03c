"""Writing and reading the folder of a saved matrix. docs/formats.md lists its files.

The manifest, matrix.json, holds the benchmark's facts, such as its name and scale, and the history
of what was done to the matrix. The tables are Parquet. Two are optional: the errata, which are the
reviewers' verdicts that revisions applied, and each attempt's result on the tests inside an item. A
folder in an older format is brought up to date by `migrations` as it is read.
"""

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
from irt.data.columns.attributes import tidy_attributes
from irt.data.columns.known import KEY
from irt.data.contents import Matrix, with_tests
from irt.data.history import Step
from irt.data.scales import Scale
from irt.data.storage import migrations
from irt.data.storage.responses import check_size, in_stored_form, is_ordered
from irt.data.storage.tests import NONE, Tests, tidy_tests
from irt.errors import IrtError, option
from irt.io import files, inputs
from irt.io.folders import FolderFormat
from irt.io.ids import categorical
from irt.io.layouts import MATRIX
from irt.io.outputs import Output, in_the_way, is_forced
from irt.io.parquet import ROW_GROUP, check_unpacked_size, read_parquet, write_parquet
from irt.io.paths import PathLike

FORMAT = FolderFormat.of(MATRIX, version=3, migrations={2: migrations.manifest_from_format_2})
ERRATA = "errata.parquet"
TESTS = "tests.parquet"

_Ids = dict[str, "pd.Index[str]"]  # The sorted ids, under "subject" and "item".


def write(
    path: PathLike,
    responses: pd.DataFrame,
    subjects: pd.DataFrame,
    items: pd.DataFrame,
    benchmark: Benchmark,
    tests: pd.DataFrame,
    output: Output,
) -> None:
    """Save a matrix's tables and facts. `output` decides what they may replace.

    Unless it is forced, they never replace a matrix that has errata if they have none, nor a
    protected one if they are not protected.
    """
    if FORMAT.holds(path) and not is_forced(output.force):
        _check_keeps_what_was_added(Path(path), benchmark)
    manifest = benchmark.to_json() | {"history": [step.to_json() for step in benchmark.history]}
    with FORMAT.writing(path, manifest, output) as folder:
        write_parquet(responses, folder / "responses.parquet")
        write_parquet(subjects.reset_index(), folder / "subjects.parquet")
        write_parquet(items.reset_index(), folder / "items.parquet")
        if benchmark.errata:
            write_parquet(errata_frame(benchmark.errata), folder / ERRATA)
        if len(tests):
            write_parquet(tidy_tests(tests), folder / TESTS)


def read(path: PathLike, matrix_class: type[Matrix]) -> Matrix:
    """Return the saved matrix, after checking that its responses are valid."""
    folder = Path(path)
    with FORMAT.reading(path) as manifest:
        subjects = tidy_attributes(read_parquet(folder / "subjects.parquet"), "subject")
        items = tidy_attributes(read_parquet(folder / "items.parquet"), "item")
        benchmark = replace(
            Benchmark.from_json(manifest),
            errata=_read_errata(folder / ERRATA),
            history=tuple(Step.from_json(step) for step in manifest["history"]),
        )
        ids = {"subject": subjects.index, "item": items.index}
        responses = _read_responses(folder / "responses.parquet", ids, benchmark.scale)
        tests = _read_tests(folder / TESTS)
    matrix = with_tests(matrix_class(responses, subjects, items, benchmark), tests)
    return migrations.with_normal_ids(matrix)


def _check_keeps_what_was_added(folder: Path, new: Benchmark) -> None:
    """Refuse to replace a revised or protected matrix by one that is not, even of the same name.

    A matrix is revised if it has errata, and protected if its items' text must not be published.
    """
    if (folder / ERRATA).exists() and not new.errata:
        raise in_the_way(f"{folder} holds a revision, whose verdicts this matrix lacks")
    if FORMAT.read_manifest(folder).get("protected") and not new.protected:
        raise in_the_way(
            f"{folder} holds a protected matrix, and this one is not protected",
            instead=f"Give {option('protected', True)} again",
        )


def _read_errata(path: Path) -> tuple[Erratum, ...]:
    if not path.exists():
        return ()
    table = read_parquet(path).filter(Erratum._fields)
    return tuple(Erratum(*row) for row in table.itertuples(index=False))


def _read_tests(path: Path) -> Tests:
    """Read the file's few bytes now, since the folder may be replaced, and parse them on demand."""
    files.check_not_pointer(path)
    if not path.exists():
        return NONE
    return Tests(partial(_parse_tests, path.read_bytes(), path))


def _parse_tests(content: bytes, path: Path) -> pd.DataFrame:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        check_unpacked_size(file, path)
        schema = file.schema_arrow
        texts = [column.name for column in schema if column.type in ("string", "large_string")]
        file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts)
        # One column is read at a time, since Arrow's codes are far wider than those of pandas.
        columns = {name: _read_column(file, name) for name in schema.names}
        pa.default_memory_pool().release_unused()
        return tidy_tests(pd.DataFrame(columns, copy=False))
    except (OSError, ValueError, LookupError, TypeError):
        raise IrtError(f"{path} is damaged. Restore it, or make the matrix again.") from None


def _read_column(file: pq.ParquetFile, name: str) -> Any:
    column = file.read([name], use_threads=False)[name]
    return column.to_pandas(memory_pool=pa.system_memory_pool())


def _read_responses(path: Path, ids: _Ids, scale: Scale) -> pd.DataFrame:
    """Read the responses. A `ValueError` means that the file is damaged."""
    inputs.note(path)
    files.check_not_pointer(path)
    schema = pq.read_schema(path)
    texts = [column.name for column in schema if pa.types.is_string(column.type)]
    with pq.ParquetFile(path, read_dictionary=[*texts, *ids]) as file:
        check_size(file.metadata.num_rows)
        arrays = _read_main_columns(file, path.name, ids, scale)
        further = file.read([name for name in schema.names if name not in arrays])
    id_columns = {role: categorical(arrays[role], labels) for role, labels in ids.items()}
    responses = pd.DataFrame(arrays | id_columns, copy=False)
    for name in further.column_names:
        responses[name] = further[name].to_pandas()
    if not 0 <= arrays["response"].min() <= arrays["response"].max() <= 1:
        raise ValueError(f"{path.name} has a response outside 0 to 1")
    if not is_ordered(responses, strictly=True):
        raise ValueError(f"{path.name} repeats a trial or is not ordered by {', '.join(KEY)}")
    return in_stored_form(responses)


def _read_main_columns(
    file: pq.ParquetFile, file_name: str, ids: _Ids, scale: Scale
) -> dict[str, Array]:
    """Read each row's subject, item, trial and response in batches, with ids as integer codes.

    The ids of the rows thus never exist as strings, which would take many times the memory.
    """
    types: dict[str, type[np.number[Any]]] = {
        "subject": code_type(len(ids["subject"])),
        "item": code_type(len(ids["item"])),
        "trial": np.int16,
        "response": scale.response_type,
    }
    n_rows = file.metadata.num_rows
    arrays: dict[str, Array] = {name: np.empty(n_rows, dtype) for name, dtype in types.items()}
    n_read = 0
    with progress.step(f"Reading {file_name}", n_rows) as advance:
        for batch in file.iter_batches(ROW_GROUP, columns=list(types)):
            for name, array in arrays.items():
                column = _codes_among(batch[name], ids[name]) if name in ids else batch[name]
                if column.null_count:
                    raise ValueError(f"{file_name} has an unknown or missing {name}")
                array[n_read : n_read + len(batch)] = column.cast(pa.from_numpy_dtype(array.dtype))
            n_read += len(batch)
            advance(len(batch))
    if n_read != n_rows or not n_rows or arrays["trial"].min() < 1:
        raise ValueError(f"{file_name} lacks rows, or has a trial number under 1")
    return arrays


def _codes_among(column: pa.DictionaryArray, ids: "pd.Index[str]") -> pa.Array:
    """Return the position of each row's id among `ids`, or null if it is not there."""
    arrow_ids = pa.table({"id": ids})["id"].combine_chunks().cast(column.dictionary.type)
    if column.dictionary.equals(arrow_ids):
        return column.indices
    return pc.index_in(column.dictionary, value_set=arrow_ids).take(column.indices)
