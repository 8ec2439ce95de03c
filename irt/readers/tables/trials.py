"""Numbers the trials, and decides whether rows that repeat a subject and item are trials at all.

A trial is one of a subject's several attempts at an item. Trials are numbered from 1.
"""

import numpy as np
import pandas as pd

from irt import limits
from irt.arrays import Ints
from irt.data import ResponseMatrix, cells_of
from irt.errors import IrtError, option
from irt.io.ids import TEXT, as_categories, natural_key
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.readers.tables.ids import read_ids
from irt.text.phrases import quoted

# The column that holds each trial as it was typed, until all files are read. No heading has a NUL.
TRIAL_LABEL = "\0trial"

_WHOLE_NUMBER = r"[0-9]{1,5}([.,]0+)?"
# If a subject has only one row for this share of its items, it did not repeat the whole benchmark.
# Fewer than that are taken for gaps in its trials.
_MANY_SINGLE_ROWS = 0.1
_ROUNDING_ERROR = 1e-12


def read_trials(grid: Grid, column: int) -> Ints:
    """Return the trial number of each row, from a column of numbers or of any other labels."""
    labels = as_categories(pd.Series(read_ids(grid, [column], "trial")))
    place = f"{grid.place}: the column {quoted(grid.header[column])}"
    return np.asarray(_trial_numbers(labels.categories, place)[labels.codes])


def number_trials_together(tables: list[pd.DataFrame]) -> None:
    """Give a label one number in all the tables that have trials, if two share a subject.

    Otherwise a file with only `seed 7` and one with only `seed 8` would both have trial 1. This
    edits the tables, and takes the column `TRIAL_LABEL` out of them.
    """
    tables = [table for table in tables if TRIAL_LABEL in table]
    label_columns = [as_categories(table.pop(TRIAL_LABEL)) for table in tables]
    subjects = pd.Index([id_ for table in tables for id_ in table["subject"].cat.categories])
    if not subjects.has_duplicates:
        return
    distinct_labels = {label for column in label_columns for label in column.categories}
    labels = pd.Index(sorted(distinct_labels), dtype=TEXT)
    numbers = _trial_numbers(labels, "The column of trials")
    for table, column in zip(tables, label_columns, strict=True):
        number_of_code = numbers[labels.get_indexer(column.categories)]
        table["trial"] = number_of_code[column.codes]


def _trial_numbers(labels: "pd.Index[str]", place: str) -> Ints:
    """Return a number for each distinct label.

    If all are whole numbers, they are moved up by one if they start at 0, and kept if none is then
    over `limits.TRIALS`. Other labels, such as seeds or `run 9` and `run 10`, are numbered from 1
    in their natural order.
    """
    if labels.str.fullmatch(_WHOLE_NUMBER).all():
        numbers: Ints = labels.str.replace(",", ".").astype(float).to_numpy(np.int32)
        if numbers.min() == 0:
            numbers = numbers + 1
        if numbers.max() <= limits.TRIALS:
            return numbers
    if len(labels) > limits.TRIALS:
        raise IrtError(
            f"{place} has more than the limit of {limits.TRIALS:,} trials. Number the trials from "
            "1 within each subject and item."
        )
    in_order = pd.Index(sorted(labels, key=natural_key))
    return np.asarray(in_order.get_indexer(labels) + 1)


def refuse_repeats_with_a_setting(grid: Grid, ids: list[int], others: list[int]) -> None:
    """Refuse rows that repeat the columns `ids`, if a setting among the `others` tells them apart.

    Such a column, a temperature for one, may be part of an id. It counts as a setting if its values
    are on at least two rows each, on average. A latency, which differs on every row, does not.
    A column that is headed like `check` always counts.
    """
    if not others or grid.tells_rows_apart(*ids):
        return
    for column in others:
        is_setting = grid.n_distinct(column) <= grid.n_rows / 2
        is_setting = is_setting or names.speaks_of_tests(grid.header[column])
        if is_setting and grid.tells_rows_apart(*ids, column):
            heading = quoted(grid.header[column])
            raise IrtError(
                f"{grid.place}: rows repeat a subject and item, and the column {heading} tells "
                f"them apart. If they are repeated attempts, pass "
                f"{option('trial_column', heading)}. If they are the tests of one attempt, pass "
                f"{option('test_column', heading)}. If it is part of an id, give "
                f"{option('item_column')} or {option('subject_column')} once for each part."
            )


def refuse_retries(matrix: ResponseMatrix, place: str) -> None:
    """Refuse repeated rows that disagree, if their subject repeats only some of its items.

    That is where it has a single row for a tenth of its items or more. Real trials repeat every
    item, so a row may instead correct an earlier one.
    """
    cells = cells_of(matrix)  # A cell holds all of one subject's trials on one item.
    n_subjects, _ = cells.shape
    n_single_rows = np.bincount(cells.subject[cells.trials == 1], minlength=n_subjects)
    repeats_only_some = n_single_rows >= _MANY_SINGLE_ROWS * cells.items_per_subject
    rows_disagree = cells.scatter > _ROUNDING_ERROR
    is_doubtful = repeats_only_some[cells.subject] & rows_disagree
    if is_doubtful.any():
        cell = is_doubtful.argmax()
        subject = quoted(matrix.subjects.index[cells.subject[cell]])
        item = quoted(matrix.items.index[cells.item[cell]])
        raise IrtError(
            f"{place}: {subject} has rows that disagree on {item}, and one row for other items. "
            f"If each row is an attempt that counts, pass {option('repeats', 'trials')}. If a "
            f"later row replaces an earlier one, pass {option('repeats', 'last')}."
        )
