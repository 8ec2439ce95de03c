"""Slices of a matrix. A slice is the items that share a value of some column, such as a tier."""

from collections.abc import Collection, Sequence

import pandas as pd

from irt.data import ResponseMatrix, cells_of, subset
from irt.data.blocks import BLOCK, block_of_items, blocks_of
from irt.data.columns import TIER
from irt.data.suite import benchmark_columns
from irt.errors import IrtError, command
from irt.io.ids import as_text, natural_key, texts_of
from irt.text.phrases import listing, quoted

UNLABELLED = "(none)"  # the label of the slice of items that have no value


def check_column(matrix: ResponseMatrix, column: str) -> None:
    """Raise an error that lists the items' columns, if they lack this one."""
    if column in matrix.items:
        return
    message = (
        f"Items have no column {quoted(column)}. Their columns: "
        f"{listing(matrix.items.columns, 20)}."
    )
    if column in matrix.subjects:
        message += (
            f" It is a column of the subjects. To compare groups of subjects, use {command('dif')}."
        )
    raise IrtError(message)


def column_names(by: str | Sequence[str] | None) -> list[str]:
    """Return the columns that a user's `by` names, each once."""
    if by is None:
        return []
    return list(dict.fromkeys(texts_of(by)))


def labels_in_order(matrix: ResponseMatrix, column: str) -> list[str]:
    """Return a column's values: tiers from easiest to hardest, and others in natural order.

    Tiers that the benchmark does not place come last. There are none if the items lack the column.
    """
    if column not in matrix.items:
        return []
    labels = sorted(as_text(matrix.items[column]).dropna().unique(), key=natural_key)
    if column != TIER:
        return labels
    placed = [tier for tier in matrix.benchmark.tier_order if tier in labels]
    return placed + [tier for tier in labels if tier not in placed]


def slices_by(
    matrix: ResponseMatrix, columns: Sequence[str], reserved: Collection[str] = ()
) -> dict[str, ResponseMatrix]:
    """Return, by label, the slices of each column in turn. One that nobody ran is left out.

    A slice's label is its value, or "(none)" for the items that have no value. If that is
    `reserved`, or an earlier column has used it, the column's name is added, as in "easy (topic)".
    """
    slices: dict[str, ResponseMatrix] = {}
    for column in columns:
        slices |= _slices_of_column(matrix, column, taken=[*reserved, *slices])
    return slices


def heading_for(columns: Sequence[str]) -> str:
    """Return the heading under which a result lists the labels of these columns' slices."""
    return columns[0] if len(columns) == 1 else "slice"


def gated_slices(
    matrix: ResponseMatrix,
    by: str | Sequence[str] | None,
    weights: "pd.Series[float]",
    label_of_whole: str,
) -> tuple[dict[str, ResponseMatrix], list[str]]:
    """Return what a gate judges one by one, and the columns that gave it.

    That is the whole matrix, each benchmark of a suite, and the slices `by`. A slice is left out
    if none of its benchmarks has a weight.
    """
    columns = column_names([*benchmark_columns(matrix.benchmark), *column_names(by)])
    judged = {label_of_whole: matrix}
    for label, part in slices_by(matrix, columns, reserved=[label_of_whole]).items():
        if weights[list(part.benchmark.benchmarks)].any():
            judged[label] = part
    return judged, columns


def _slices_of_column(
    matrix: ResponseMatrix, column: str, taken: Collection[str]
) -> dict[str, ResponseMatrix]:
    if column == BLOCK and BLOCK not in matrix.items:
        values = block_of_items(matrix)
        labels = [block.name for block in blocks_of(matrix)]
    else:
        check_column(matrix, column)
        values = as_text(matrix.items[column])
        labels = labels_in_order(matrix, column)
    in_use = {*labels, *taken}

    members = {}
    for value in labels:
        label = _unused_label(value, column, in_use) if value in taken else value
        members[label] = values == value
    members[_unused_label(UNLABELLED, column, in_use)] = values.isna()

    n_subjects = cells_of(matrix).subjects_per_item
    return {
        label: subset(matrix, is_member.to_numpy())
        for label, is_member in members.items()
        if n_subjects[is_member].any()
    }


def _unused_label(label: str, column: str, in_use: Collection[str]) -> str:
    while label in in_use:
        label = f"{label} ({column})"
    return label
