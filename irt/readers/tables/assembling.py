"""The responses of one or more table files, as one matrix."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from irt import progress
from irt.data import ResponseMatrix, cells_of
from irt.data.columns import KEY
from irt.data.storage import folder
from irt.data.versions.joining import joined
from irt.data.versions.suites import benchmark_names
from irt.errors import IrtError, option
from irt.io import files
from irt.io.files import SourceFile
from irt.io.tables import names
from irt.io.tables.containers import STDIN
from irt.readers import account, logs
from irt.readers.logs import Scoring
from irt.readers.saved_options import with_read_options
from irt.readers.tables.attributes import (
    one_row_each,
    split_attributes,
    varying_columns,
)
from irt.readers.tables.by_test import by_attempt
from irt.readers.tables.exported import as_exported_suite, scaled
from irt.readers.tables.ids import number_trials_together, refuse_retries
from irt.readers.tables.lookalikes import common_spellings, respelt
from irt.readers.tables.one_file import Described, TableFile, read_file
from irt.readers.tables.options import TableOptions
from irt.readers.tables.paths import fields_by_file
from irt.text.local_paths import plain_stem
from irt.text.phrases import quoted

_SUFFIX = re.compile(r"(\.(csv|tsv|txt|parquet|json|jsonl|jsonlines|ndjson|xlsx))?(\.gz)?$", re.I)


def read_responses(paths: list[Path], options: TableOptions) -> ResponseMatrix:
    pattern = options.path_pattern
    is_described = options.named_columns or options.rows or options.records or pattern
    if not is_described and all(map(is_logs, paths)):
        return _read_as_logs(paths, options)
    fields = fields_by_file(paths, pattern) if pattern else {path: {} for path in paths}
    paths = list(fields)
    stems = [Path(_SUFFIX.sub("", str(files.absolute(path)), 1)) for path in paths]
    read = []
    with progress.step("Reading tables", len(paths)) as advance:
        for path, name in zip(paths, files.distinct_names(stems), strict=True):
            read.append(read_file(path, "stdin" if path == STDIN else name, fields[path], options))
            advance(1)
    if len(read) > 1 and not pattern:
        _refuse_grid_of_files(read, stems)
    for role in ("subject", "item"):
        spellings = common_spellings([file.responses for file in read], role, options.lookalikes)
        read = [_respelt(file, role, spellings) for file in read] if spellings else read
    number_trials_together([file.responses for file in read])
    matrix = _joined_files([_by_attempt(file) for file in read])
    is_suite = all(file.is_suite for file in read)
    if is_suite and benchmark_names(matrix.items.index).nunique() > 1:
        matrix = as_exported_suite(matrix, options)
    else:
        matrix = scaled(matrix, options)
    return with_read_options(matrix, options.to_reading())


def is_logs(path: Path) -> bool:
    """A folder is taken for logs, unless a pattern says which of its files are tables."""
    return path.is_dir() or (path.is_file() and logs.format_of(path) is not None)


def _read_as_logs(paths: list[Path], options: TableOptions) -> ResponseMatrix:
    for path in paths:
        if not any(logs.format_of(file) for _, file in files.walk([path]) if file.is_file()):
            raise IrtError(
                f"{path} is a folder, with no logs of a harness. Give the table files in it."
            )
    matrix = logs.read_scored(paths, Scoring([], options.threshold, options.scale))
    return with_read_options(matrix, {"reader": "logs"})


def _respelt(file: TableFile, role: str, spellings: dict[str, str]) -> TableFile:
    responses = file.responses.assign(**{role: respelt(file.responses[role], spellings)})
    described = file.described and {
        kind: one_row_each(table.rename(index=spellings), kind, file.place)
        if kind == role
        else table
        for kind, table in file.described.items()
    }
    return replace(file, responses=responses, described=described)


def _by_attempt(file: TableFile) -> TableFile:
    """With one row for each attempt that counts."""
    if file.options.test_column:
        responses, tests = by_attempt(file.responses, file.place, file.options)
        return replace(file, responses=responses, tests=tests)
    if file.options.repeats == "last":
        key = [name for name in KEY if name in file.responses]
        # A blank replaces nothing.
        blanks_first = file.responses.sort_values("response", key=pd.notna, kind="stable")
        return replace(file, responses=blanks_first.drop_duplicates(key, keep="last"))
    return file


def _joined_files(read: list[TableFile]) -> ResponseMatrix:
    if len(read) == 1:
        return _matrix(read[0], varying=())
    paths = [file.path for file in read]
    splits = [_split(file, varying=())[1] for file in read]
    varying = varying_columns([split["item"] for split in splits if "item" in split])
    if not read[0].options.item_column:
        _refuse_row_numbers(splits, varying, paths)
    parts = [_matrix(file, varying) for file in read]
    try:
        return joined(parts)
    except IrtError as error:
        raise IrtError(f"{error.message} {_if_files_are_tasks(paths)}") from None


def _split(file: TableFile, varying: Sequence[str]) -> tuple[pd.DataFrame, Described]:
    if file.described is not None:
        return file.responses, file.described
    try:
        return split_attributes(file.responses, varying)
    except IrtError as error:
        raise IrtError(f"{file.place}: {error.message}") from None


def _matrix(file: TableFile, varying: Sequence[str]) -> ResponseMatrix:
    table, described = _split(file, varying)
    try:
        matrix = ResponseMatrix.from_long(table, described.get("item"), described.get("subject"))
    except IrtError as error:
        raise IrtError(f"{file.place}: {error.message}") from None
    if "trial" not in table and cells_of(matrix).repeated:
        account.note_sources(trial="rows that repeat a subject and item")
        if file.options.repeats is None:
            refuse_retries(matrix, file.place)
    return with_source(replace(matrix, _tests=file.tests), file.path, file.source)


def with_source(matrix: ResponseMatrix, path: Path, source: SourceFile) -> ResponseMatrix:
    """Record the file. A table of a protected matrix brings the protection with it."""
    facts: dict[str, Any] = {"files": (*matrix.benchmark.files, source)}
    if path.name in folder.FORMAT.files and folder.FORMAT.holds(path.parent):
        origin = folder.FORMAT.read_manifest(path.parent)
        if origin.get("protected"):
            account.remark(f"protected, as is the matrix that {path} belongs to")
            facts |= {"protected": True, "terms": origin.get("terms", "")}
    return matrix.with_facts(**facts)


def _refuse_row_numbers(splits: list[Described], varying: list[str], paths: list[Path]) -> None:
    """Where files give one number to different questions, it only counts their rows."""
    is_numbered = all(
        one["item"].index.astype(str).str.isdecimal().all() for one in splits if "item" in one
    )
    if is_numbered and (
        asked := [name for name in varying if names.key_of(name) in names.QUESTIONS]
    ):
        raise IrtError(
            f"The files have a different {asked[0]} under one id, which may be only a row number. "
            f"Join them with {option('item_column', quoted(asked[0]))}; or, if the ids are right, "
            f"name their column with that option. {_if_files_are_tasks(paths)}"
        )


def _refuse_grid_of_files(read: list[TableFile], stems: list[Path]) -> None:
    """Folders that hold like-named files are more often models and tasks than all subjects."""
    is_named_by_folder = all(
        file.responses["subject"].cat.categories.str.endswith(f"/{stem.name}").any()
        for stem, file in zip(stems, read, strict=True)
    )
    if is_named_by_folder and len({stem.name for stem in stems}) > 1:
        paths = [file.path for file in read]
        each_a_subject = quoted(f"{{folder}}/{{file}}{paths[0].suffix}")
        raise IrtError(
            f"No column gives the subject, and files such as {paths[0]} may each be one task of a "
            f"model. {_if_files_are_tasks(paths)} If each file is a subject, pass "
            f"{option('path_pattern', each_a_subject)}, and give {option('subject_column')} both "
            "folder and file."
        )


def _if_files_are_tasks(paths: list[Path]) -> str:
    ending = paths[0].name.removeprefix(plain_stem(paths[0].name))
    are_in_one_folder = len({path.parent for path in paths}) == 1
    pattern = quoted(("{task}" if are_in_one_folder else "{subject}/{task}") + ending)
    return (
        "If ids start again in each file, say which part of the path is the task, as in "
        f"{option('path_pattern', pattern)}."
    )
