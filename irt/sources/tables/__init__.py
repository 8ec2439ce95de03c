"""Users' own tables: long, wide or counts, in any common file format."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from irt import progress
from irt.errors import IrtError, command, notify, option, without_notices
from irt.interface import public
from irt.io import files
from irt.io.files import SourceFile
from irt.io.labels import as_categories, texts_of
from irt.io.storage import PathLike
from irt.io.tables.containers import STDIN, read_grid
from irt.io.tables.grid import Grid
from irt.io.tables.headers import without_footnotes
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.scales import scores_between
from irt.matrix.storage import folder
from irt.matrix.storage.tests import NONE
from irt.matrix.versions.joining import joined
from irt.sources import logs
from irt.sources.collecting import read_as
from irt.sources.logs.builder import Scoring
from irt.sources.tables.attributes import (
    one_row_each,
    read_attributes,
    split_attributes,
    varying_columns,
)
from irt.sources.tables.by_test import by_attempt
from irt.sources.tables.counts import with_totals
from irt.sources.tables.ids import notice_lookalikes
from irt.sources.tables.long import read_long
from irt.sources.tables.nesting import flattened
from irt.sources.tables.options import Blank, Counts, Rows, TableOptions
from irt.sources.tables.roles import find_roles, is_long
from irt.sources.tables.wide import read_wide, role_of_rows
from irt.text.phrases import listing

Attributes = PathLike | pd.DataFrame | None
Described = dict[str, pd.DataFrame]  # tables of items and of subjects, by role
_SUFFIX = re.compile(r"(\.(csv|tsv|txt|parquet|json|jsonl|jsonlines|ndjson|xlsx))?(\.gz)?$", re.I)


@public
def read_table(
    *paths: PathLike,
    items: Attributes = None,
    subjects: Attributes = None,
    rows: Rows | None = None,
    subject_column: str | list[str] | None = None,
    item_column: str | list[str] | None = None,
    response_column: str | None = None,
    trial_column: str | None = None,
    test_column: str | None = None,
    threshold: float | None = None,
    min_score: float = 0.0,
    max_score: float = 1.0,
    lower_is_better: bool = False,
    blank: Blank | None = None,
    sheet: str | None = None,
    records: str | None = None,
    columns: str | Sequence[str] = (),
    counts: Counts | None = None,
    pass_word: str | Sequence[str] = (),
    fail_word: str | Sequence[str] = (),
    missing: str | Sequence[str] = (),
) -> ResponseMatrix:
    """Build a matrix from tables. Most need no option; an unclear one names the option it needs.

    Args:
        paths: CSV, TSV, Parquet, JSON, JSON Lines or xlsx files, gzipped or not; `"-"` is standard
            input. A file without a subject column is one subject, named after the file.
        items, subjects: A table, or a frame indexed by id, with more columns about them.
        rows: What one row is: one of the `"responses"`, the `"subjects"` or the `"items"`.
        subject_column, item_column: The column of ids, or several to join with a slash.
        response_column, trial_column: The columns of outcomes and of trial numbers.
        test_column: Where each row is one test of an attempt, the column of the tests' ids.
        threshold: Turn scores into passes and failures: the worst score that passes.
        min_score, max_score, lower_is_better: The scale, where outcomes are scores.
        blank: What an empty outcome means, where a table holds only passes and blanks.
        sheet: The sheet of a workbook.
        records: The dotted path of the records in a JSON file. Columns' names may be dotted too.
        columns: A wide table's columns of results, by name or by a pattern such as `"q*"`.
        counts: Whether counts and lists of outcomes are `"trials"`, or one attempt's `"tests"`.
        pass_word, fail_word, missing: Words or codes of your own for each kind of outcome.

    >>> _ = Path("t.csv").write_text("model,task,f1\\na,q,0.7")
    >>> irt.read_table("t.csv", response_column="f1", threshold=0.5).wide().loc["a", "q"].item()
    1.0
    """
    if not paths:
        raise IrtError("There is no table to read. Give at least one file.")
    named = subject_column or (), item_column or (), response_column, trial_column
    scale = scores_between(min_score, max_score, lower_is_better)
    options = TableOptions(
        rows, *named, threshold, scale, blank, counts, texts_of(columns), test_column
    )
    meant = ((pass_word, 1.0), (fail_word, 0.0), (missing, np.nan))
    words = {word.strip().lower(): value for given, value in meant for word in texts_of(given)}
    given = list(
        dict.fromkeys(STDIN if str(path) == "-" else files.existing(path) for path in paths)
    )
    matrix = read_responses(given, options, words, sheet, records)
    matrix = described_by(
        described_by(matrix, items, "item", options), subjects, "subject", options
    )
    notice_lookalikes(matrix.subjects.index, "subject")
    notice_lookalikes(matrix.items.index, "item")
    return matrix


def described_by(
    matrix: ResponseMatrix, table: Attributes, role: str, options: TableOptions | None = None
) -> ResponseMatrix:
    """The matrix with the columns of a table of items or subjects."""
    if table is None:
        return matrix
    if not isinstance(table, pd.DataFrame):
        path = Path(table)
        table, source = read_attributes(path, role, options.named(role) if options else [])
        matrix = _from_file(matrix, path, source)
    return matrix.with_columns(**{f"{role}s": table})


def _from_file(matrix: ResponseMatrix, path: Path, source: SourceFile) -> ResponseMatrix:
    """Record the file. A table of a protected matrix brings the protection with it."""
    facts: dict[str, Any] = {"files": (*matrix.benchmark.files, source)}
    if path.name in folder.FORMAT.files and folder.FORMAT.holds(path.parent):
        origin = folder.FORMAT.read_manifest(path.parent)
        if origin.get("protected"):
            notify(f"{path} belongs to a protected matrix, so this one is protected too.")
            facts |= {"protected": True, "terms": origin.get("terms", "")}
    return matrix.with_facts(**facts)


def _is_a_log(path: Path) -> bool:
    return path.is_file() and logs.format_of(path) is not None


def _read_as_logs(paths: list[Path], options: TableOptions) -> ResponseMatrix:
    for path in paths:
        if not any(_is_a_log(file) for _, file in files.walk([path])):
            raise IrtError(
                f"{path} is a folder, with no logs of a harness. Give the table files in it."
            )
    notify(f"Read {listing(paths, 2)} as the logs of a harness, as {command('build logs')} does.")
    return logs.read_scored(paths, Scoring([], options.threshold, options.scale))


def read_responses(
    paths: list[Path],
    options: TableOptions,
    words: dict[str, float],
    sheet: str | None = None,
    records: str | None = None,
) -> ResponseMatrix:
    is_described = options.named_columns or options.rows or records
    if not is_described and all(path.is_dir() or _is_a_log(path) for path in paths):
        return _read_as_logs(paths, options)
    stems = [Path(_SUFFIX.sub("", str(files.absolute(path)), 1)) for path in paths]
    read = []
    with progress.step("Reading tables", len(paths)) as advance:
        for path, name in zip(paths, files.distinct_names(stems), strict=True):
            grid, source = read_grid(path, sheet, records)
            grid = replace(without_footnotes(grid), words=words)
            table, described = _read_grid(grid, options, "stdin" if path == STDIN else name)
            table, tests = by_attempt(table, grid.place) if options.test_column else (table, NONE)
            read.append(((table, described), grid.place, source, tests))
            advance(1)
    varying = []
    if len(read) > 1:
        with without_notices():
            splits = [_split(*tables, ())[1] for tables, *_ in read]
        varying = varying_columns([split["item"] for split in splits if "item" in split])
    parts = [
        _from_file(replace(_matrix(*_split(*tables, varying), place), _tests=tests), path, source)
        for path, (tables, place, source, tests) in zip(paths, read, strict=True)
    ]
    matrix = parts[0] if len(parts) == 1 else joined(parts)
    # Beside a verdict of 1 or 0, the scale is the score's.
    is_judged = "score" in matrix.responses and cells_of(matrix).is_binary
    if is_judged and options.threshold is None:
        return matrix
    return read_as(matrix, options.scale, options.threshold)


def _read_grid(
    grid: Grid, options: TableOptions, name: str
) -> tuple[pd.DataFrame, Described | None]:
    """The responses and, from a wide table, what it says of its rows."""
    if not len(grid.cells):
        raise IrtError(
            f"{grid.place} has no results. Separate its columns with commas, tabs or semicolons."
        )
    bare = TableOptions(options.rows)
    grid = flattened(grid, options, lambda wide: role_of_rows(wide, find_roles(wide, bare), bare))
    grid = with_totals(grid, options)
    roles = find_roles(grid, options)
    if not is_long(grid, roles, options):
        if options.test_column:
            raise IrtError(
                f"{grid.place}: with {option('test_column')}, each row needs an item and an "
                f"outcome. Name them with {option('item_column')} and {option('response_column')}."
            )
        table, described = read_wide(grid, roles, options)
        return table, {
            role: one_row_each(rows, role, grid.place) for role, rows in described.items()
        }
    if "subject" not in roles:
        notify("Named each subject after its file, since no column gives the subject.")
    table = read_long(grid, roles, options, name)
    for role in ("subject", "item"):
        table[role] = as_categories(table[role])
    return table, None


def _split(
    table: pd.DataFrame, described: Described | None, varying: Sequence[str]
) -> tuple[pd.DataFrame, Described]:
    return split_attributes(table, varying) if described is None else (table, described)


def _matrix(table: pd.DataFrame, described: Described, place: str) -> ResponseMatrix:
    try:
        return ResponseMatrix.from_long(table, described.get("item"), described.get("subject"))
    except IrtError as error:
        raise IrtError(f"{place}: {error.message}") from None
