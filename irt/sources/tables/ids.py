"""Columns of ids and trial numbers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from irt import limits
from irt.arrays import Ints
from irt.errors import IrtError, notify, option
from irt.io.labels import TEXT, as_categories, categorical, natural_key
from irt.io.tables.grid import EMPTY, Grid
from irt.sources.tables.roles import joint_codes, n_distinct
from irt.text.phrases import listing, quoted

TRIAL_LABEL = "\0trial"  # as it was typed, until all files are read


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


def notice_lookalikes(ids: Iterable[str], role: str) -> None:
    alike = defaultdict(list)
    for id_ in ids:
        alike[re.sub(r"\s|\.0+$", "", unicodedata.normalize("NFKC", id_).casefold())].append(id_)
    if pairs := [" and ".join(map(quoted, group)) for group in alike.values() if len(group) > 1]:
        notify(
            f"Kept apart {role} ids that differ only in case, spacing or a final .0: "
            f"{listing(pairs, 3)}."
        )
