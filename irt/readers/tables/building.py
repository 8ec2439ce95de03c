"""The public function `read_table`, and the steps that finish a matrix from any reader."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns.answers import refuse_foreign_keys
from irt.data.columns.ordering import DateOrder, with_iso_dates
from irt.data.scales import scores_between
from irt.data.storage.frames import indexed_by_id
from irt.errors import ArgumentTypeError, IrtError, option
from irt.interface import public
from irt.io import files
from irt.io.ids import normal_id, texts_of
from irt.io.paths import PathLike
from irt.io.tables.formats import STDIN
from irt.io.tables.in_memory import GivenFrame, grid_of_frame
from irt.readers.opening import Tables
from irt.readers.saved_options import with_read_options
from irt.readers.tables.assembling import read_responses, with_source
from irt.readers.tables.attributes import attribute_names, attributes_in, read_attributes
from irt.readers.tables.one_file import Source
from irt.readers.tables.options import Blank, Counts, Lookalikes, Repeats, Rows, TableOptions
from irt.text.phrases import quoted

Attributes = PathLike | pd.DataFrame | None  # A table of items or of subjects, if there is one.


@public
def read_table(
    *paths: Tables,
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
    repeats: Repeats | None = None,
    lookalikes: Lookalikes | None = None,
) -> ResponseMatrix:
    """Build a matrix from tables. Most need no option; an unclear one names the option it needs.

    Args:
        paths: CSV, TSV, Parquet, JSON, JSON Lines or xlsx files, gzipped or not; `"-"` is standard
            input. Or frames, each read as the same table in a file would be, with any ids in its
            index. Or a list of either. A table of responses with no subject column is one subject,
            named after the file, or `frame`, or of several `frame-1`, `frame-2` and so on.
        items, subjects: A file or a frame with their ids, and more columns about them.
        rows: What one row is: one of the `"responses"`, the `"subjects"` or the `"items"`.
        subject_column, item_column: The column of ids, or several to join with a slash.
        response_column, trial_column: The columns of outcomes and of trial numbers.
        test_column: Where each row is one test of an attempt, the column of the tests' ids.
        threshold: Turn scores into passes and failures: the worst score that passes.
        min_score, max_score, lower_is_better: The scale, where outcomes are scores.
        blank: What an empty outcome means: `"unobserved"`, as by default, or `"fail"`.
        sheet: The sheet of a workbook.
        records: The dotted path of the records in a JSON file. Columns' names may be dotted too.
        columns: A wide table's columns of results, by name or by a pattern such as `"q*"`.
        counts: Whether counts and lists of outcomes are `"trials"`, or one attempt's `"tests"`.
        pass_word, fail_word, missing: Words or codes of your own for each kind of outcome.
        path_pattern: Such as `"{subject}/{task}.jsonl"`. Each name in braces becomes a column,
            and `paths` may be folders. One that has no other use goes before each item's id.
        date_order: Of dates such as 03/04/2024, `"dmy"` or `"mdy"`.
        repeats: Whether rows that repeat a subject and item are `"trials"`, or the `"last"` counts.
        lookalikes: Whether ids such as `7` and `7.0` are the `"same"` or `"distinct"`.

    >>> _ = Path("t.csv").write_text("model,task,f1\\na,q,0.7")
    >>> irt.read_table("t.csv", response_column="f1", threshold=0.5).wide().loc["a", "q"].item()
    1.0
    """
    options = TableOptions(
        rows=rows,
        subject_column=texts_of(subject_column or ()),
        item_column=texts_of(item_column or ()),
        response_column=response_column and normal_id(response_column),
        trial_column=trial_column and normal_id(trial_column),
        test_column=test_column and normal_id(test_column),
        threshold=threshold,
        scale=scores_between(min_score, max_score, lower_is_better),
        blank=blank,
        counts=counts,
        repeats=repeats,
        lookalikes=lookalikes,
        columns=texts_of(columns),
        pass_word=texts_of(pass_word),
        fail_word=texts_of(fail_word),
        missing=texts_of(missing),
        sheet=sheet,
        records=records,
        path_pattern=path_pattern,
    )
    matrix = read_responses(_sources_of(paths), options)
    _refuse_threshold_as_share(matrix, options)
    matrix = described_by(matrix, items, "item", options.named("item"))
    matrix = described_by(matrix, subjects, "subject", options.named("subject"))
    return with_date_order(matrix, date_order)


def described_by(
    matrix: ResponseMatrix, table: Attributes, role: str, id_headings: Sequence[str] = ()
) -> ResponseMatrix:
    """Give a matrix's items or subjects the columns of a table about them, if there is one.

    `role` is "item" or "subject". `id_headings` are where the user said that the results have
    those ids. A file of attributes is searched for the same headings first.
    """
    if table is None:
        return matrix
    if isinstance(table, pd.DataFrame):
        place = f"The table of {role}s"
        ids = matrix.items.index if role == "item" else matrix.subjects.index
        attributes = _frame_of_attributes(GivenFrame(table, place), role, ids, id_headings)
    else:
        path = Path(table)
        place = str(path)
        attributes, source = read_attributes(path, role, id_headings)
        matrix = with_source(matrix, path, source)

    if role == "subject":
        return matrix.with_columns(subjects=attributes)
    matrix = matrix.with_columns(items=attributes)
    if "key" in attributes:
        refuse_foreign_keys(matrix.responses, matrix.items, place)
    return matrix


def with_date_order(matrix: ResponseMatrix, order: DateOrder | None) -> ResponseMatrix:
    """Rewrite dates such as 03/04/2024, in the columns of subjects and items, as year-month-day.

    The matrix keeps the order, so that later results are read by it too.
    """
    if order is None:
        return matrix
    if order not in get_args(DateOrder):
        raise IrtError(f"{option('date_order')} is {quoted(order)}. Choose dmy or mdy.")
    subjects = matrix.subjects.assign(**with_iso_dates(matrix.subjects, order))
    items = matrix.items.assign(**with_iso_dates(matrix.items, order))
    return with_read_options(replace(matrix, subjects=subjects, items=items), {"date_order": order})


def _sources_of(arguments: Sequence[Tables]) -> list[Source]:
    """Return each file once, and each frame under its name. A list of dicts is one frame."""
    tables: list[Any] = []
    for argument in arguments:
        if isinstance(argument, str | os.PathLike | pd.DataFrame | pd.Series):
            tables.append(argument)
            continue
        entries = list(argument) if isinstance(argument, list | tuple) else [argument]
        if entries and all(isinstance(entry, Mapping) for entry in entries):
            entries = [pd.DataFrame(entries)]
        tables += entries
    if not tables:
        raise IrtError("There is no table to read. Give at least one file or frame.")

    sources: list[Source] = []
    for number, table in enumerate(tables, 1):
        if isinstance(table, pd.Series):
            table = table.to_frame("response" if table.name is None else table.name)
        if isinstance(table, str | os.PathLike):
            sources.append(STDIN if str(table) == "-" else files.existing(table))
        elif not isinstance(table, pd.DataFrame):
            raise ArgumentTypeError(
                f"A table must be a path or a frame, not {type(table).__name__}. Make a frame of "
                "it with pandas.DataFrame."
            )
        elif len(tables) == 1:
            sources.append(GivenFrame(table))
        else:
            sources.append(GivenFrame(table, f"Frame {number}", f"frame-{number}"))
    return list(dict.fromkeys(sources))


def _frame_of_attributes(
    given: GivenFrame, role: str, ids: "pd.Index[str]", id_headings: Sequence[str]
) -> pd.DataFrame:
    """Return a frame indexed by id, with its columns named as those of a file would be.

    One that has its ids under `id_headings` is read just as a file is. Any other keeps its types.
    """
    present = {*given.frame.columns, *given.frame.index.names}
    is_indexed_by_id = list(id_headings) == [given.frame.index.name]
    if id_headings and present.issuperset(id_headings) and not is_indexed_by_id:
        return attributes_in(grid_of_frame(given, id_headings), role, id_headings)
    frame = indexed_by_id(given.frame, role, ids)
    return frame.set_axis(attribute_names([str(name) for name in frame], role), axis=1)


def _refuse_threshold_as_share(matrix: ResponseMatrix, options: TableOptions) -> None:
    """Refuse a threshold such as 0.7 on scores out of 100, which would pass nearly everything.

    That is a threshold strictly between 0 and 1, where some score is over 1. It is allowed if some
    score lies strictly between 0 and 1 too, since it then tells scores apart.
    """
    threshold = options.threshold
    if threshold is None or not 0 < threshold < 1 < options.scale.max_score:
        return
    scores = options.scale.scores(matrix.responses.get("score", pd.Series(dtype=float)))
    if (scores > 1).any() and not scores.between(0, 1, inclusive="neither").any():
        raise IrtError(
            f"The threshold is {threshold:g}, and these are {options.scale}, none of them between "
            f"0 and 1. Give {option('threshold')} as the worst score that passes, not as a share."
        )
