"""Makes one matrix of the responses in one or more table files, or in frames.

Each file is read on its own. The files are then brought into line, since they may spell an id in
two ways, number their trials apart, or disagree about an item, and are joined.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from irt import progress
from irt.data import ResponseMatrix, cells_of
from irt.data.columns import KEY
from irt.data.storage import folder
from irt.data.versions.joining import joined
from irt.data.versions.suites import benchmark_names
from irt.errors import IrtError, command, option
from irt.io import files
from irt.io.files import SourceFile
from irt.io.tables import names
from irt.io.tables.formats import STDIN
from irt.io.tables.in_memory import GivenFrame
from irt.readers import account, logs
from irt.readers.logs import Scoring
from irt.readers.saved_options import with_read_options
from irt.readers.tables.attributes import (
    AttributeTables,
    one_row_each,
    split_attributes,
    varying_columns,
)
from irt.readers.tables.by_test import by_attempt
from irt.readers.tables.exported import as_exported_suite, with_scale
from irt.readers.tables.ids import common_spellings, respelt
from irt.readers.tables.one_file import Source, TableFile, read_file
from irt.readers.tables.options import TableOptions
from irt.readers.tables.paths import Fields, fields_by_file
from irt.readers.tables.trials import number_trials_together, refuse_retries
from irt.text.local_paths import plain_stem
from irt.text.phrases import quoted

_TABLE_SUFFIX = re.compile(
    r"(\.(csv|tsv|txt|parquet|json|jsonl|jsonlines|ndjson|xlsx))?(\.gz)?$", re.IGNORECASE
)


def read_responses(sources: Sequence[Source], options: TableOptions) -> ResponseMatrix:
    """Read the files as one matrix, which keeps the options that it was read by.

    If every path is a harness's log or a folder, they are read as logs, by the scale and the
    threshold alone. Naming a role's column, or giving `rows`, `records` or `path_pattern`, has them
    read as tables all the same.
    """
    describes_a_table = (
        options.named_columns or options.rows or options.records or options.path_pattern
    )
    paths = _paths_among(sources)
    are_all_files = len(paths) == len(sources)
    if not describes_a_table and are_all_files and all(is_logs(path) for path in paths):
        return _read_as_logs(paths, options)

    tables = _read_files(sources, options)
    for role in ("subject", "item"):
        tables = _with_common_spellings(tables, role, options)
    number_trials_together([table.responses for table in tables])
    tables = [_with_a_row_for_each_attempt(table) for table in tables]
    matrix = _joined(tables)

    all_declare_suite = all(table.declares_suite for table in tables)
    if all_declare_suite and benchmark_names(matrix.items.index).nunique() > 1:
        matrix = as_exported_suite(matrix, options)
    else:
        matrix = with_scale(matrix, options)
    return with_read_options(matrix, options.to_reading())


def is_logs(path: Path) -> bool:
    """Tell whether a path is a harness's log, or a folder, which is taken to hold such logs."""
    return path.is_dir() or (path.is_file() and logs.format_of(path) is not None)


def with_source(matrix: ResponseMatrix, path: Path, source: SourceFile) -> ResponseMatrix:
    """Record a file that the matrix was built from.

    A protected matrix is one whose text must not be made public. If the file is one of the tables
    in such a matrix's folder, the new matrix is protected too.
    """
    matrix = matrix.with_facts(files=(*matrix.benchmark.files, source))
    if path.name not in folder.FORMAT.files or not folder.FORMAT.holds(path.parent):
        return matrix
    manifest = folder.FORMAT.read_manifest(path.parent)
    if not manifest.get("protected"):
        return matrix
    account.remark(f"protected, as is the matrix that {path} belongs to")
    return matrix.with_facts(protected=True, terms=manifest.get("terms", ""))


def _read_as_logs(paths: list[Path], options: TableOptions) -> ResponseMatrix:
    for path in paths:
        if not any(logs.format_of(file) for _, file in files.walk([path]) if file.is_file()):
            raise IrtError(
                f"{path} is a folder, with no logs of a harness. Give the table files in it."
            )
    matrix = logs.read_scored(paths, Scoring([], options.threshold, options.scale))
    return with_read_options(matrix, {"reader": "logs"})


# Reading the files, and bringing them into line


def _paths_among(sources: Sequence[Source]) -> list[Path]:
    return [source for source in sources if isinstance(source, Path)]


def _read_files(sources: Sequence[Source], options: TableOptions) -> list[TableFile]:
    """Read each file or frame. A long table with no column of subjects is one, named after it."""
    fields: dict[Path, Fields] = {}
    if options.path_pattern:
        if any(isinstance(source, GivenFrame) for source in sources):
            raise IrtError(
                f"{option('path_pattern')} takes columns from paths, and a frame has none. Add the "
                "columns to the frame, or leave the option out."
            )
        fields = fields_by_file(_paths_among(sources), options.path_pattern)
        sources = list(fields)
    paths = _paths_among(sources)
    path_names = files.distinct_names([_without_suffix(path) for path in paths])
    name_of_path = dict(zip(paths, path_names, strict=True)) | {STDIN: "stdin"}
    tables = []
    with progress.step("Reading tables", len(sources)) as advance:
        for source in sources:
            if isinstance(source, GivenFrame):
                tables.append(read_file(source, source.name, {}, options))
            else:
                path_fields = fields.get(source, {})
                tables.append(read_file(source, name_of_path[source], path_fields, options))
            advance(1)
    if not options.path_pattern:
        _refuse_files_that_may_be_tasks(tables)
    if not options.are_saved:
        _refuse_choice_that_no_file_has(tables, options)
    return tables


def _refuse_choice_that_no_file_has(tables: list[TableFile], options: TableOptions) -> None:
    """Refuse a `sheet` with no workbook, or `records` with no JSON: the file may be wrong."""
    for name, kind_of_file in (("sheet", "a workbook"), ("records", "JSON")):
        if getattr(options, name) and not any(table.chosen_by == name for table in tables):
            raise IrtError(
                f"{option(name)} chooses a table within {kind_of_file}, and {tables[0].place} is "
                f"not {kind_of_file}. Check that it is the right file, or leave the option out."
            )


def _without_suffix(path: Path) -> Path:
    return Path(_TABLE_SUFFIX.sub("", str(files.absolute(path)), count=1))


def _with_common_spellings(
    tables: list[TableFile], role: str, options: TableOptions
) -> list[TableFile]:
    spellings = common_spellings([table.responses for table in tables], role, options.lookalikes)
    if not spellings:
        return tables
    return [_respelt(table, role, spellings) for table in tables]


def _respelt(table: TableFile, role: str, spellings: dict[str, str]) -> TableFile:
    responses = table.responses.assign(**{role: respelt(table.responses[role], spellings)})
    attributes = table.attributes
    if attributes and role in attributes:
        renamed = attributes[role].rename(index=spellings)
        attributes = attributes | {role: one_row_each(renamed, role, table.place)}
    return replace(table, responses=responses, attributes=attributes)


def _with_a_row_for_each_attempt(table: TableFile) -> TableFile:
    """Combine the rows of an attempt's unit tests, or drop the rows that a later one replaces."""
    if table.options.test_column:
        responses, tests = by_attempt(table.responses, table.place, table.options)
        return replace(table, responses=responses, tests=tests)
    if table.options.repeats == "last":
        key = [name for name in KEY if name in table.responses]
        # Blanks are put first, so that a blank never replaces a result.
        blanks_first = table.responses.sort_values("response", key=pd.notna, kind="stable")
        return replace(table, responses=blanks_first.drop_duplicates(key, keep="last"))
    return table


# Joining them


def _joined(tables: list[TableFile]) -> ResponseMatrix:
    """Join the files. A column in which they disagree about an item is not taken as the item's."""
    if len(tables) == 1:
        return _as_matrix(tables[0])
    item_tables = []
    for table in tables:
        _, attributes = _responses_and_attributes(table)
        if "item" in attributes:
            item_tables.append(attributes["item"])
    varying = varying_columns(item_tables)
    if not tables[0].options.item_column:
        _refuse_row_numbers_as_ids(tables, item_tables, varying)

    matrices = [_as_matrix(table, varying) for table in tables]
    try:
        return joined(matrices)
    except IrtError as error:
        raise IrtError(f"{error.message} {_advice_if_files_are_tasks(tables)}") from None


def _as_matrix(table: TableFile, varying: Collection[str] = ()) -> ResponseMatrix:
    responses, attributes = _responses_and_attributes(table, varying)
    with _errors_placed_in(table):
        matrix = ResponseMatrix.from_long(
            responses, items=attributes.get("item"), subjects=attributes.get("subject")
        )
    if "trial" not in responses and cells_of(matrix).repeated:
        account.note_sources(trial="rows that repeat a subject and item")
        if table.options.repeats is None:
            refuse_retries(matrix, table.place)
    matrix = replace(matrix, _tests=table.tests)
    if table.path is None or table.source is None:
        return matrix
    return with_source(matrix, table.path, table.source)


def _responses_and_attributes(
    table: TableFile, varying: Collection[str] = ()
) -> tuple[pd.DataFrame, AttributeTables]:
    if table.attributes is not None:
        return table.responses, table.attributes
    with _errors_placed_in(table):
        return split_attributes(table.responses, varying)


@contextmanager
def _errors_placed_in(table: TableFile) -> Iterator[None]:
    try:
        yield
    except IrtError as error:
        raise IrtError(f"{table.place}: {error.message}") from None


# Files that may each be one task


def _refuse_files_that_may_be_tasks(tables: list[TableFile]) -> None:
    """Refuse files such as `a/x.csv`, `a/y.csv`, `b/x.csv` and `b/y.csv`, with no subject column.

    They would be four subjects, and are more often two models on two tasks. The sign is that every
    file needed its folder in its subject's name, though the files do not all have one name.
    """
    paths = [table.path for table in tables if table.path]
    stems = [_without_suffix(path).name for path in paths]
    if len(paths) < len(tables) or len(set(stems)) == 1:
        return
    for table, stem in zip(tables, stems, strict=True):
        subjects = table.responses["subject"].cat.categories
        if not subjects.str.endswith(f"/{stem}").any():
            return
    example = paths[0]
    pattern = quoted("{folder}/{file}" + example.suffix)
    raise IrtError(
        f"No column gives the subject, and files such as {example} may each be one task of a "
        f"model. {_advice_if_files_are_tasks(tables)} If each file is a subject, pass "
        f"{option('path_pattern', pattern)}, and give {option('subject_column')} both folder and "
        "file."
    )


def _refuse_row_numbers_as_ids(
    tables: list[TableFile], item_tables: list[pd.DataFrame], varying: list[str]
) -> None:
    """Refuse numbered items, if the files give one number to different questions."""
    questions = [name for name in varying if names.key_of(name) in names.QUESTIONS]
    if questions and all(items.index.astype(str).str.isdecimal().all() for items in item_tables):
        raise IrtError(
            f"The files have a different {questions[0]} under one id, which may be only a row "
            f"number. Join them with {option('item_column', quoted(questions[0]))}; or, if the ids "
            f"are right, name their column with that option. {_advice_if_files_are_tasks(tables)}"
        )


def _advice_if_files_are_tasks(tables: list[TableFile]) -> str:
    paths = [table.path for table in tables if table.path]
    if len(paths) < len(tables):
        return (
            "If ids start again in each table, give each a column for its task, and give "
            f"{option('item_column')} both that and the column of ids."
        )
    file_name = paths[0].name
    suffixes = file_name.removeprefix(plain_stem(file_name))
    are_in_one_folder = len({path.parent for path in paths}) == 1
    pattern = "{task}" if are_in_one_folder else "{subject}/{task}"
    return (
        "If ids start again in each file, say which part of the path is the task, as in "
        f"{option('path_pattern', quoted(pattern + suffixes))}. If each file is a benchmark that "
        f"should count equally, give them to {command('merge')} with {option('suite', True)}."
    )
