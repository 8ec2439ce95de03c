"""Tells which columns of a wide table hold results, and which describe its rows.

A row of a wide table is a subject or an item, as `row_role` says. Its *attributes* are columns such
as a model's size or an item's difficulty. A *candidate* is a column that is not of ids, trials or
totals, and so is either results or an attribute.

The option `columns` names the results outright. Without it they are guessed, and the functions
named `refuse_...` stop where the guess may be wrong.
"""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from irt.arrays import Bools, positions
from irt.data.columns import ITEM_COLUMNS, SUBJECT_COLUMNS, TIER
from irt.errors import IrtError, option
from irt.io.ids import TEXT
from irt.io.tables import names
from irt.io.tables.grid import Grid
from irt.readers.tables.ids import OTHER_ROLE, look_like_items
from irt.readers.tables.outcomes import is_pass_fail_column, meanings, numbers_of
from irt.readers.tables.settling import refuse_ungraded_answers
from irt.text.phrases import listing, quoted

Attributes = dict[int, str]  # The name under which each attribute is stored, by its column.

_FAULT_OR_EMPTY = r"((\w+[ _])?(error|timeout|timed[ _]out|crash(ed)?|skip(ped)?|oom|exception))?"
_HEADINGS_OF_FAULTS = ("status", "reason", "error")
_FEWEST_OF_A_PATTERN = 3  # Fewer headings of one shape may be so by chance.
_SHARE_OF_A_PATTERN = 0.75

_NAME_THE_COLUMNS = (
    f"If each row is one response, name its columns with {option('subject_column')}, "
    f"{option('item_column')} and {option('response_column')}."
)
_CHOOSE_THE_COLUMNS = (
    f'Choose the columns of results with {option("columns")}, by name or by a pattern; "*" takes '
    "all."
)


# Finding the attributes


def unchosen_columns(grid: Grid, is_candidate: Bools, patterns: Sequence[str]) -> Attributes:
    """Take as attributes the candidates that match none of the user's names or patterns."""
    is_chosen = np.zeros(len(grid.header), bool)
    for pattern in patterns:
        matches = [heading == pattern or fnmatchcase(heading, pattern) for heading in grid.header]
        if not (is_candidate & matches).any():
            raise IrtError(
                f"{grid.place} has no column of results like {quoted(pattern)}. Its columns are "
                f"{listing(grid.header, 12)}."
            )
        is_chosen |= matches
    stored_names = names.stored_names(grid.header)
    return {column: stored_names[column] for column in positions(is_candidate & ~is_chosen)}


def descriptive_columns(
    grid: Grid, is_candidate: Bools, row_role: str, key_columns: list[int]
) -> Attributes:
    """Take as attributes the candidates that hold remarks, or whose headings describe a row.

    `key_columns` are those of the rows' ids and trials. One of irt's own headings, such as `group`,
    counts only if its column is not of passes and failures. Tiers may be just 0 and 1, though.
    """
    stored_names = names.stored_names(grid.header)
    known_names = SUBJECT_COLUMNS if row_role == "subject" else ITEM_COLUMNS
    has_remarks = _hold_remarks(grid, is_candidate, key_columns, stored_names)
    has_descriptive_heading = _have_descriptive_headings(grid, row_role)
    attributes = {}
    for column in positions(is_candidate):
        name = stored_names[column]
        is_known = name in known_names and (name == TIER or not is_pass_fail_column(grid, column))
        if is_known or has_remarks[column] or has_descriptive_heading[column]:
            attributes[column] = name
    return attributes


def _hold_remarks(
    grid: Grid, is_candidate: Bools, key_columns: list[int], stored_names: list[str]
) -> Bools:
    """Mark the columns of text that can safely be set aside. Other text is refused later.

    None is marked if there are at most two candidates, or if rows repeat their `key_columns`, since
    the text may then be the other id of a long table. Nor is any if all candidates would be, since
    the text is then the results, in marks whose meaning is not known.

    A column with nothing but words such as "timeout" may be the results of a run that always broke.
    It is marked only if it is headed `status`, `reason` or `error`.
    """
    no_column = np.zeros(len(grid.header), bool)
    if is_candidate.sum() <= 2 or not grid.tells_rows_apart(*key_columns):
        return no_column
    is_fault = np.asarray(grid.labels.str.fullmatch(_FAULT_OR_EMPTY, case=False))
    is_broken_run = is_fault[grid.cells].all(axis=0) & ~np.isin(stored_names, _HEADINGS_OF_FAULTS)
    has_remarks: Bools = _hold_only_text(grid) & ~is_broken_run
    return no_column if has_remarks[is_candidate].all() else has_remarks


def _have_descriptive_headings(grid: Grid, row_role: str) -> list[bool]:
    """Mark headings such as `size` and `is_open`.

    Where rows are subjects, three or more that start with `is` or `has` are taken for items' ids,
    such as `is_prime`, and are not marked.
    """
    is_yes_or_no = [names.plain(heading).startswith(("is ", "has ")) for heading in grid.header]
    those_are_items = row_role == "subject" and sum(is_yes_or_no) >= _FEWEST_OF_A_PATTERN
    return [
        names.is_descriptive(heading) and not (those_are_items and is_yes_or_no[column])
        for column, heading in enumerate(grid.header)
    ]


def _hold_only_text(grid: Grid) -> Bools:
    """Mark the columns with some unknown text and no result, if the table has several rows."""
    values, is_unknown = meanings(grid, grid.cells)
    has_text = is_unknown[grid.cells].any(axis=0)
    has_result = (~np.isnan(values))[grid.cells].any(axis=0)
    return np.asarray(has_text & ~has_result & (grid.n_rows > 1))


# Doubts


def refuse_text_columns(results: Grid) -> None:
    """Refuse what was taken for the columns of results, if there are none or one has only text."""
    if not results.header:
        raise IrtError(f"{results.place} has no column of results. {_NAME_THE_COLUMNS}")
    text_columns = positions(_hold_only_text(results))
    if text_columns:
        column = text_columns[0]
        example = results.distinct_texts(column)[-1]
        raise IrtError(
            f"{results.place}: the column {quoted(results.header[column])} holds text such as "
            f"{quoted(example)}, not results. {_NAME_THE_COLUMNS} If not, choose the columns of "
            f"results with {option('columns')}, or say what the text means with "
            f"{option('pass_word')}, {option('fail_word')} or {option('missing')}."
        )


def refuse_doubtful_attributes(
    grid: Grid, is_result: Bools, attributes: Attributes, row_role: str
) -> None:
    """Refuse a subject's attribute that may be an item, or answers beside an item's answer key.

    A column of 1 and 0 headed `has_cycle` describes the model if the results are headed `q1` and
    `q2`. If they are headed `sort` and `search`, it may be one more item.
    """
    result_columns = positions(is_result)
    if row_role == "item":
        for column, name in attributes.items():
            if name in ("key", "answer"):
                refuse_ungraded_answers(grid, result_columns, column, remedy=option("columns"))
        return
    doubtful = [grid.header[column] for column in attributes if is_pass_fail_column(grid, column)]
    if doubtful and not look_like_items([grid.header[column] for column in result_columns]):
        raise IrtError(
            f"{grid.place}: {listing(map(quoted, doubtful))} may describe each subject, or be an "
            f"item. {_CHOOSE_THE_COLUMNS}"
        )


def refuse_odd_columns(results: Grid, row_role: str) -> None:
    """Refuse columns that break the others' pattern, since they may describe the rows.

    Columns with words, such as yes and no, are odd if they are at most a third of all. Headings
    with no number are odd if at least three quarters of the headings, and at least three, have
    numbers and differ only in those.
    """
    has_meaning = ~np.isnan(meanings(results, results.cells).values)
    numbers = numbers_of(results.labels.str.normalize("NFKC"))  # Full-width digits are digits.
    is_word = has_meaning & np.isnan(numbers)
    is_odd = _if_few(np.asarray(is_word[results.cells].any(axis=0)))

    shapes = pd.Index(results.header, dtype=TEXT).str.replace(r"\d+", "0", regex=True)
    shape_counts = shapes.value_counts()
    n_needed = max(_FEWEST_OF_A_PATTERN, _SHARE_OF_A_PATTERN * len(shapes))
    if "0" in shape_counts.index[0] and shape_counts.iloc[0] >= n_needed:
        is_odd = is_odd | ~np.asarray(shapes.str.contains("0"))
    _refuse_marked(results, is_odd, row_role)


def refuse_metrics_as_subjects(results: Grid) -> None:
    """Refuse columns that were taken for subjects, if a third or more are headed like `f1`."""
    metrics = [heading for heading in results.header if names.is_metric(heading)]
    if len(metrics) >= len(results.header) / 3:
        raise IrtError(
            f"{results.place}: a heading such as {quoted(metrics[0])} names a metric, and not a "
            f"subject. Choose the outcome with {option('response_column')}; or, if they are "
            f"subjects, give {option('columns', quoted('*'))}."
        )


def refuse_few_with_fractions(results: Grid, has_fractions: Bools, row_role: str) -> None:
    """Refuse columns with fractions, if they are at most a third of all. One may be a cost."""
    _refuse_marked(results, _if_few(has_fractions), row_role)


def _if_few(is_marked: Bools) -> Bools:
    """Keep the marks if they are on at most a third of the columns. More are the table's habit."""
    are_few = is_marked.sum() <= len(is_marked) / 3
    return is_marked if are_few else np.zeros_like(is_marked)


def _refuse_marked(results: Grid, is_odd: Bools, row_role: str) -> None:
    headings = [quoted(results.header[column]) for column in positions(is_odd)]
    if headings:
        raise IrtError(
            f"{results.place}: {listing(headings)} is unlike the other columns, and may not be one "
            f"of the {OTHER_ROLE[row_role]}s. {_CHOOSE_THE_COLUMNS}"
        )
