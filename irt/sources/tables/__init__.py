"""Users' own tables: long, wide or counts, in any common file format."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from irt import progress
from irt.errors import IrtError, command, notify, option, without_notices
from irt.interface import public
from irt.io import files
from irt.io.files import SourceFile
from irt.io.labels import as_categories, texts_of
from irt.io.storage import PathLike
from irt.io.tables import names
from irt.io.tables.containers import STDIN, read_grid
from irt.io.tables.grid import Grid
from irt.io.tables.headers import without_footnotes
from irt.io.tables.json_tables import Named
from irt.matrix import ResponseMatrix, cells_of
from irt.matrix.columns.ordering import DateOrder, with_iso_dates
from irt.matrix.scales import scores_between
from irt.matrix.storage import folder
from irt.matrix.storage.tests import NONE
from irt.matrix.versions.joining import joined
from irt.sources import logs, reading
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
from irt.sources.tables.ids import notice_lookalikes, number_trials_together
from irt.sources.tables.long import read_long, reads_the_score
from irt.sources.tables.nesting import flattened
from irt.sources.tables.options import Blank, Counts, Rows, TableOptions
from irt.sources.tables.paths import fields_by_file, with_fields, with_roles
from irt.sources.tables.roles import Roles, find_roles, is_long
from irt.sources.tables.wide import read_wide, role_of_rows
from irt.text.phrases import listing, quoted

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
    path_pattern: str | None = None,
    date_order: DateOrder | None = None,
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
        path_pattern: Such as `"{subject}/{task}.jsonl"`. Each name in braces becomes a column,
            and `paths` may be folders. One that has no other use goes before each item's id.
        date_order: Of dates such as 03/04/2024, `"dmy"` or `"mdy"`.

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
    matrix = read_responses(given, options, words, sheet, records, path_pattern)
    matrix = described_by(
        described_by(matrix, items, "item", options), subjects, "subject", options
    )
    notice_lookalikes(matrix.subjects.index, "subject")
    notice_lookalikes(matrix.items.index, "item")
    return with_date_order(matrix, date_order)


def with_date_order(matrix: ResponseMatrix, order: DateOrder | None) -> ResponseMatrix:
    if order not in (None, *get_args(DateOrder)):
        raise IrtError(f"{option('date_order')} is {quoted(order)}. Choose dmy or mdy.")
    for role in ("subjects", "items") if order else ():
        if order and len((dates := with_iso_dates(getattr(matrix, role), order)).columns):
            matrix = replace(matrix, **{role: getattr(matrix, role).assign(**dates)})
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
    pattern: str | None = None,
) -> ResponseMatrix:
    is_described = options.named_columns or options.rows or records or pattern
    if not is_described and all(path.is_dir() or _is_a_log(path) for path in paths):
        return _read_as_logs(paths, options)
    fields = fields_by_file(paths, pattern) if pattern else {path: {} for path in paths}
    paths = list(fields)
    own = fields[paths[0]]
    named = Named(
        [name for name in options.named_columns if name not in own],
        options.response_column,
        "item" in own,
    )
    options = with_roles(options, own)
    stems = [Path(_SUFFIX.sub("", str(files.absolute(path)), 1)) for path in paths]
    found = []
    with progress.step("Reading tables", len(paths)) as advance:
        for path, name in zip(paths, files.distinct_names(stems), strict=True):
            grid, source = read_grid(path, sheet, records, named)
            grid = replace(
                without_footnotes(grid) if len(grid.header) > 1 or not own else grid, words=words
            )
            table, described = _read_grid(
                grid, options, "stdin" if path == STDIN else name, fields[path]
            )
            found.append((table, described, grid.place, source))
            advance(1)
    number_trials_together([table for table, *_ in found])
    read = []
    for given, described, place, source in found:
        table, tests = by_attempt(given, place) if options.test_column else (given, NONE)
        read.append(((table, described), place, source, tests))
    varying = []
    if len(read) > 1:
        with without_notices():
            splits = [_split(*tables, ())[1] for tables, *_ in read]
        varying = varying_columns([split["item"] for split in splits if "item" in split])
        if not options.item_column:
            _refuse_row_numbers(splits, varying, paths)
        if not pattern:
            _notice_grid_of_files(paths, stems, [table for (table, _), *_ in read])
    parts = [
        _from_file(replace(_matrix(*_split(*tables, varying), place), _tests=tests), path, source)
        for path, (tables, place, source, tests) in zip(paths, read, strict=True)
    ]
    try:
        matrix = parts[0] if len(parts) == 1 else joined(parts)
    except IrtError as error:
        raise IrtError(f"{error.message} {_if_files_are_tasks(paths)}") from None
    # Beside a verdict of 1 or 0, the scale is the score's.
    is_judged = "score" in matrix.responses and cells_of(matrix).is_binary
    if is_judged and options.threshold is None:
        return matrix
    return read_as(matrix, options.scale, options.threshold)


def _read_grid(
    grid: Grid, options: TableOptions, name: str, fields: dict[str, str]
) -> tuple[pd.DataFrame, Described | None]:
    """The responses and, from a wide table, what it says of its rows."""
    if not len(grid.cells):
        raise IrtError(
            f"{grid.place} has no results. Separate its columns with commas, tabs or semicolons."
        )
    bare = TableOptions(options.rows)
    grid = flattened(
        with_fields(grid, fields),
        options,
        lambda wide: role_of_rows(wide, find_roles(wide, bare), bare),
    )
    grid = with_totals(grid, options)
    roles = find_roles(grid, options)
    if not is_long(grid, roles, options):
        if fields:
            raise IrtError(
                f"{grid.place}: with {option('path_pattern')}, each row needs an item and an "
                f"outcome. Name them with {option('item_column')} and {option('response_column')}."
            )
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
    # Ids may start again in each file, so the rest of the path is part of them.
    spare = [name for name in fields if name not in options.named_columns]
    roles["item"] = [*map(grid.header.index, spare), *roles["item"]]
    _say_reading(grid, roles, options, fields)
    table = read_long(grid, roles, options, name)
    for role in ("subject", "item"):
        table[role] = as_categories(table[role])
    return table, None


def _say_reading(grid: Grid, roles: Roles, options: TableOptions, fields: dict[str, str]) -> None:
    outcome = next(role for role in ("successes", "response", "score") if role in roles)
    if outcome == "response" and "score" in roles and not options.response_column:
        outcome = "score" if reads_the_score(grid, roles, options) else outcome
    sources, words = {"subject": "the file's name", "trial": ""}, []
    for role, own in (("subject",) * 2, ("item",) * 2, ("response", outcome), ("trial",) * 2):
        if headings := [grid.header[k] for k in roles.get(own, ())]:
            sources[role] = " / ".join(
                f"{{{one}}} of the path" if one in fields else f"column {quoted(one)}"
                for one in headings
            )
            words += [(f"{role}_column", one) for one in headings]
    if "trials" in roles:
        sources["response"] += f", out of {quoted(grid.header[roles['trials'][0]])}"
        words += [("counts", options.counts or "trials")]
    reading.took(tuple(words), **sources)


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


def _if_files_are_tasks(paths: list[Path]) -> str:
    pattern = quoted(f"{{subject}}/{{task}}{paths[0].suffix}")
    return (
        "If ids start again in each file, say which part of the path is the task, as in "
        f"{option('path_pattern', pattern)}."
    )


def _notice_grid_of_files(paths: list[Path], stems: list[Path], tables: list[pd.DataFrame]) -> None:
    is_by_file = all(
        table["subject"].cat.categories.str.endswith(f"/{stem.name}").any()
        for stem, table in zip(stems, tables, strict=True)
    )
    if is_by_file and len({stem.name for stem in stems}) > 1:
        notify(f"Each file became a subject. {_if_files_are_tasks(paths)}")


def _split(
    table: pd.DataFrame, described: Described | None, varying: Sequence[str]
) -> tuple[pd.DataFrame, Described]:
    return split_attributes(table, varying) if described is None else (table, described)


def _matrix(table: pd.DataFrame, described: Described, place: str) -> ResponseMatrix:
    try:
        return ResponseMatrix.from_long(table, described.get("item"), described.get("subject"))
    except IrtError as error:
        raise IrtError(f"{place}: {error.message}") from None
