"""Users' own tables: long, wide or counts, in any common file format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns.answers import refuse_foreign_keys
from irt.data.columns.ordering import DateOrder, with_iso_dates
from irt.data.scales import scores_between
from irt.errors import IrtError, option
from irt.interface import public
from irt.io import files
from irt.io.ids import normal_id, texts_of
from irt.io.paths import PathLike
from irt.io.tables.containers import STDIN
from irt.readers.saved_options import with_read_options
from irt.readers.tables.assembling import read_responses, with_source
from irt.readers.tables.attributes import (
    read_attributes,
)
from irt.readers.tables.options import Blank, Counts, Lookalikes, Repeats, Rows, TableOptions
from irt.text.phrases import quoted

Attributes = PathLike | pd.DataFrame | None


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
    repeats: Repeats | None = None,
    lookalikes: Lookalikes | None = None,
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
    if not paths:
        raise IrtError("There is no table to read. Give at least one file.")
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
    given = (STDIN if str(path) == "-" else files.existing(path) for path in paths)
    matrix = read_responses(list(dict.fromkeys(given)), options)
    _refuse_threshold_as_share(matrix, options)
    matrix = described_by(matrix, items, "item", options)
    matrix = described_by(matrix, subjects, "subject", options)
    return with_date_order(matrix, date_order)


def _refuse_threshold_as_share(matrix: ResponseMatrix, options: TableOptions) -> None:
    """A threshold of 0.7 on scores out of 100 would pass nearly everything."""
    threshold = options.threshold
    if threshold is None or not 0 < threshold < 1 < options.scale.max_score:
        return
    scores = options.scale.scores(matrix.responses.get("score", pd.Series(dtype=float)))
    if (scores > 1).any() and not scores.between(0, 1, inclusive="neither").any():
        raise IrtError(
            f"The threshold is {threshold:g}, and these are {options.scale}, none of them between "
            f"0 and 1. Give {option('threshold')} as the worst score that passes, not as a share."
        )


def with_date_order(matrix: ResponseMatrix, order: DateOrder | None) -> ResponseMatrix:
    if order not in (None, *get_args(DateOrder)):
        raise IrtError(f"{option('date_order')} is {quoted(order)}. Choose dmy or mdy.")
    for role in ("subjects", "items") if order else ():
        if order and len((dates := with_iso_dates(getattr(matrix, role), order)).columns):
            matrix = replace(matrix, **{role: getattr(matrix, role).assign(**dates)})
    return with_read_options(matrix, {"date_order": order})


def described_by(
    matrix: ResponseMatrix, table: Attributes, role: str, options: TableOptions | None = None
) -> ResponseMatrix:
    """The matrix with the columns of a table of items or subjects."""
    if table is None:
        return matrix
    place = f"The table of {role}s"
    if not isinstance(table, pd.DataFrame):
        path = Path(table)
        place = str(path)
        table, source = read_attributes(path, role, options.named(role) if options else [])
        matrix = with_source(matrix, path, source)
    described = matrix.with_columns(**{f"{role}s": table})
    if role == "item" and "key" in table:
        refuse_foreign_keys(described.responses, described.items, place)
    return described
