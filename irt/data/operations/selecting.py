"""Keeping some of a matrix's subjects, items or responses: `where`, `without` and `subset`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data.blocks import BLOCK, block_of_items
from irt.data.columns.attributes import check_not_misspelt
from irt.data.columns.known import BENCHMARK, TIER
from irt.data.contents import Matrix, check_edits, marked_as_selection, recorded
from irt.data.operations.conditions import Condition, as_marks, condition_on, meets
from irt.data.storage.responses import in_stored_form
from irt.data.storage.trials import made_from_counts
from irt.data.suite import without_absent_benchmarks
from irt.errors import IrtError, notify
from irt.io.ids import TEXT, codes_of, recoded, texts_of
from irt.text.phrases import listing, quoted

# A matrix's history is published. So it names the values that were selected only for these columns,
# and for any other it names just the column.
_PUBLIC_CONDITIONS = (TIER, "split", BENCHMARK)


def where(matrix: Matrix, conditions: Mapping[str, object]) -> Matrix:
    """Keep the items, subjects and responses that meet every condition on their own columns.

    A condition, under its column's name, is a value or a comparison, a list of those, or a function
    that is given the column and marks what to keep. A value that no row has is refused. So is a
    condition on `trial` if any trials were made from counts, such as "3 of 5 passed", and are not
    real runs.
    """
    keep = {
        "item": np.ones(len(matrix.items), bool),
        "subject": np.ones(len(matrix.subjects), bool),
        "response": np.ones(len(matrix.responses), bool),
    }
    descriptions = []
    for name, wanted in conditions.items():
        role, column = _find_column(matrix, name)
        if name == "trial":
            _check_trials_are_runs(matrix.responses)
        if callable(wanted):
            keep[role] &= as_marks(wanted(column))
            descriptions.append(name)
        else:
            condition = condition_on(column, wanted)
            keep[role] &= meets(column, condition, role)
            descriptions.append(_public_words(name, condition))
    kept = _keeping(matrix, keep["subject"], keep["item"], keep["response"])
    return recorded(kept, "select", listing(descriptions), matrix)


def without_items(matrix: Matrix, items: Iterable[str]) -> Matrix:
    """Leave out the items with these ids.

    An id that the matrix lacks gets a notice, unless it has an erratum, which is a reviewer's
    verdict that `irt.revise` applied, and so may have been dropped already. It is an error if all
    ids are unknown, or if one looks like a misspelling.
    """
    ids = pd.Index(texts_of(items), dtype=TEXT)
    revised = [erratum.item for erratum in matrix.benchmark.errata]
    unknown = ids.difference(matrix.items.index).difference(revised)
    if len(unknown):
        if len(unknown) == ids.nunique():
            raise IrtError(
                f"None of the items to leave out ({listing(unknown, 3)}) is in the matrix, whose "
                f"ids are like {listing(matrix.items.index[:2])}. Correct them, or leave none out."
            )
        check_not_misspelt(unknown, matrix.items.index.difference(ids), "The list to leave out")
        notify(f"Not in the matrix, so not left out: {listing(unknown)}.")
    return recorded(subset(matrix, ~matrix.items.index.isin(ids)), "exclude", "", matrix)


def subset(matrix: Matrix, items: Bools | None = None, responses: Bools | bool = True) -> Matrix:
    """Keep the marked items and rows of responses, and every subject. No step is recorded."""
    if items is None:
        items = np.ones(len(matrix.items), bool)
    return _keeping(matrix, np.ones(len(matrix.subjects), bool), items, responses)


def _keeping(matrix: Matrix, subjects: Bools, items: Bools, rows: Bools | bool) -> Matrix:
    """Keep the marked subjects and items, and those of their responses that `rows` marks.

    It is an error if no response is left. The notices go, and so does any benchmark of a suite that
    has no item left.
    """
    check_edits(matrix)
    is_kept = subjects[codes_of(matrix.responses["subject"])] & rows
    if not items.all():
        is_kept &= items[codes_of(matrix.responses["item"])]
    responses = matrix.responses[is_kept].copy(deep=False)
    if responses.empty:
        raise IrtError("No response is left by that selection. Loosen it.")

    tables = {"subject": matrix.subjects[subjects], "item": matrix.items[items]}
    for role, table in tables.items():
        old_ids = responses[role].cat.categories
        if len(table) < len(old_ids):
            responses[role] = recoded(codes_of(responses[role]), old_ids, table.index)
    kept = replace(
        matrix,
        responses=in_stored_form(responses),
        subjects=tables["subject"],
        items=tables["item"],
        notices=(),
    )
    of_subjects_only = bool(items.all() and np.all(rows))
    return marked_as_selection(without_absent_benchmarks(kept), matrix, of_subjects_only)


def _find_column(matrix: Matrix, name: str) -> tuple[str, "pd.Series[Any]"]:
    """Return whose column `name` is ("item", "subject" or "response"), and the column."""
    tables = {
        "item": matrix.items.reset_index(),
        "subject": matrix.subjects.reset_index(),
        "response": matrix.responses.drop(columns=["subject", "item"]),
    }
    roles = [role for role, table in tables.items() if name in table]
    if not roles and name == BLOCK:
        return "item", block_of_items(matrix)
    if not roles:
        names = [column for table in tables.values() for column in table]
        raise IrtError(f"There is no column {quoted(name)}. Choose from {listing(names, 20)}.")
    if len(roles) > 1:
        raise IrtError(
            f"Both {roles[0]}s and {roles[1]}s have a column {quoted(name)}. "
            "Rename one of them in the source table."
        )
    role = roles[0]
    return role, tables[role][name]


def _check_trials_are_runs(responses: pd.DataFrame) -> None:
    if made_from_counts(responses).any():
        raise IrtError(
            "These trials were made from counts, with the successes first, so selecting some "
            "by number would change every figure. Leave out the condition on trial."
        )


def _public_words(name: str, condition: Condition) -> str:
    """Describe a condition for the history. Only `_PUBLIC_CONDITIONS` have their values named."""
    if name in _PUBLIC_CONDITIONS and not condition.comparisons:
        return f"{name} = {listing(texts_of(condition.values), last='or')}"
    return name
