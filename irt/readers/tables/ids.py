"""Columns of ids and trial numbers."""

import numpy as np
import pandas as pd

from irt import limits
from irt.arrays import Ints
from irt.data import ResponseMatrix, cells_of
from irt.errors import IrtError, option
from irt.io.ids import TEXT, as_categories, categorical, natural_key
from irt.io.tables.grid import EMPTY, Grid
from irt.readers.tables.roles import joint_codes, n_distinct
from irt.text.phrases import quoted

TRIAL_LABEL = "\0trial"  # as it was typed, until all files are read
_MANY_SINGLE = 0.1  # of a subject's items. Fewer than this with one row are gaps in its trials.


def read_ids(grid: Grid, columns: list[int], role: str) -> pd.Categorical:
    """The id on each row. Several columns are joined with a slash."""
    for column in columns:
        if (is_empty := grid.cells[:, column] == EMPTY).any():
            raise IrtError(
                f"{grid.at(int(is_empty.argmax()))} has no {role} in the column "
                f"{quoted(grid.header[column])}. Fill it in, or remove the row."
            )
    if len(columns) == 1:
        return grid.column(columns[0])
    codes = joint_codes(grid, columns)
    examples = grid.cells[np.unique(codes, return_index=True)[1]]
    labels = pd.Index(["/".join(grid.texts(row[columns])) for row in examples], dtype=TEXT)
    if labels.has_duplicates:
        raise IrtError(
            f"{grid.place}: two {role}s would both be {quoted(labels[labels.duplicated()][0])}. "
            "Give them one column of ids."
        )
    return categorical(codes, labels)


def read_trials(grid: Grid, column: int) -> Ints:
    """Trial numbers as given; other labels, such as seeds or a count from 0, numbered in order."""
    labels = as_categories(pd.Series(read_ids(grid, [column], "trial")))
    return np.asarray(
        trial_numbers(labels.categories, f"{grid.place}: the column {quoted(grid.header[column])}")[
            labels.codes
        ]
    )


def trial_numbers(texts: "pd.Index[str]", place: str) -> Ints:
    if texts.str.fullmatch(r"[0-9]{1,5}([.,]0+)?").all():
        numbers = texts.str.replace(",", ".").astype(float).to_numpy(np.int32)
        if numbers.max() + (numbers.min() == 0) <= limits.TRIALS:
            return np.asarray(numbers + (numbers.min() == 0))
    if len(texts) > limits.TRIALS:
        raise IrtError(
            f"{place} has more than the limit of {limits.TRIALS:,} trials. Number the trials from "
            "1 within each subject and item."
        )
    return np.asarray(pd.Index(sorted(texts, key=natural_key)).get_indexer(texts) + 1)


def number_trials_together(tables: list[pd.DataFrame]) -> None:
    """Where one subject lies in several files, a label must mean one trial in them all."""
    tables = [table for table in tables if TRIAL_LABEL in table]
    labels = [as_categories(table.pop(TRIAL_LABEL)) for table in tables]
    subjects = pd.Index([id_ for table in tables for id_ in table["subject"].cat.categories])
    if subjects.has_duplicates:
        texts = pd.Index(sorted({text for own in labels for text in own.categories}), dtype=TEXT)
        numbers = trial_numbers(texts, "The column of trials")
        for table, own in zip(tables, labels, strict=True):
            table["trial"] = numbers[texts.get_indexer(own.categories)][own.codes]


def check_repeats(grid: Grid, keys: list[int], others: list[int]) -> None:
    """Ask before taking rows as trials when another column, such as a setting, tells them apart."""
    n_cells = n_distinct(grid, *keys) if others else len(grid.cells)
    for column in others if n_cells < len(grid.cells) else ():
        is_a_setting = 2 * n_distinct(grid, column) <= len(grid.cells)
        if is_a_setting and n_distinct(grid, *keys, column) == len(grid.cells):
            name = quoted(grid.header[column])
            raise IrtError(
                f"{grid.place}: rows repeat a subject and item, and the column {name} tells them "
                f"apart. If they are repeated attempts, pass {option('trial_column', name)}. If "
                f"they are the tests of one attempt, pass {option('test_column', name)}. If "
                f"it is part of an id, give {option('item_column')} or {option('subject_column')} "
                "once for each part."
            )


def refuse_retries(matrix: ResponseMatrix, place: str) -> None:
    """Trials repeat every item. Where only some are repeated, a row may correct an earlier one."""
    cells = cells_of(matrix)
    n_single = np.bincount(cells.subject[cells.trials == 1], minlength=cells.shape[0])
    is_uneven = n_single >= _MANY_SINGLE * cells.items_per_subject
    is_doubtful = is_uneven[cells.subject] & (cells.scatter > 1e-12)
    if is_doubtful.any():
        cell = is_doubtful.argmax()
        subject = quoted(matrix.subjects.index[cells.subject[cell]])
        item = quoted(matrix.items.index[cells.item[cell]])
        raise IrtError(
            f"{place}: {subject} has rows that disagree on {item}, and one row for other items. "
            f"If each row is an attempt that counts, pass {option('repeats', 'trials')}. If a "
            f"later row replaces an earlier one, pass {option('repeats', 'last')}."
        )
