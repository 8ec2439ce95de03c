"""Parting the subjects into two groups, and the items into sets, by a column of each.

The focal group is the one whose advantage is measured. The other subjects with a value in the
column are the reference group. A set is the items that share a value, or all those that meet a
condition such as `date>=2024-06-01`, or all those that do not.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data import ResponseMatrix
from irt.data.columns.ordering import ORDER, as_ordered, satisfies
from irt.errors import IrtError, notify, option
from irt.io.ids import TEXT, as_text, text_of
from irt.text.phrases import count, listing, quoted

_MOST_SETS = 12  # A column of numbers or dates with more values than this is cut in two.
_OPPOSITE_SIGN = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


class SubjectGroups(NamedTuple):
    """Which group each subject is in.

    Attributes:
        is_focal: Marks the focal group.
        is_known: Marks the subjects that are in either group. The rest are blank in the column.
        name: The focal group's condition, such as `scaffold = react`.
    """

    is_focal: Bools
    is_known: Bools
    name: str

    @property
    def is_reference(self) -> Bools:
        return self.is_known & ~self.is_focal


def split_subjects(matrix: ResponseMatrix, by: str, focal: object) -> SubjectGroups:
    """Part the subjects by their column `by`, which may also be "subject" for their ids.

    `focal` is a value of the column, or a condition such as ">=2025-01-01". By default it is the
    rarer of two values, or the upper half of numbers or dates.
    """
    subjects = matrix.subjects.assign(subject=matrix.subjects.index)
    if by not in subjects and by in matrix.items:
        raise IrtError(
            f"The subjects have no column {quoted(by)}: it is a column of the items. Here "
            f"{option('by')} parts the subjects, so choose from "
            f"{listing(subjects.columns, 20, 'or')}. To sum up by an item column, add "
            f"{option('across', by)}."
        )
    column = _column(subjects, by, "subject")
    labels = as_text(column)
    wanted = _default_focal(column) if focal is None else text_of(focal)

    condition = ORDER.fullmatch(wanted)
    if condition and wanted not in set(labels):
        sign, bound = condition.groups()
        is_focal = satisfies(column, sign, bound)
        name = f"{by} {sign} {bound.strip()}"
    else:
        is_focal = labels == wanted
        name = f"{by} = {wanted}"

    if not 0 < is_focal.sum() < labels.count():
        raise IrtError(
            f"{'Every' if is_focal.any() else 'No'} subject has {name}, so there is nothing to "
            f"compare. The values are {listing(labels.dropna().unique(), 10)}."
        )
    n_blank = int(labels.isna().sum())
    if n_blank:
        notify(f"Left out {count(n_blank, 'subject')} with no {by}.")
    return SubjectGroups(is_focal.to_numpy(bool), labels.notna().to_numpy(), name)


def split_items(items: pd.DataFrame, across: str) -> "pd.Series[str]":
    """Label each item with its set, or with a blank if it is in none.

    `across` is a column, whose values are the sets, or a condition such as `date>=2024-06-01`,
    which makes two. A column with over 12 different numbers or dates is cut at its median.
    """
    condition = ORDER.search(across)
    if condition and across not in items:
        column = _column(items, across[: condition.start()].strip(), "item")
        sign, bound = condition.groups()
        return _sides(column, sign, bound.strip())
    column = _column(items, across, "item")
    ordered = as_ordered(column) if column.nunique() > _MOST_SETS else None
    if ordered is None:
        return as_text(column)
    return _sides(column, ">=", _start_of_upper_half(column, ordered).strip())


def _sides(column: "pd.Series[Any]", sign: str, bound: str) -> "pd.Series[str]":
    """Label each value with the condition that it meets, such as `>= 5` or `< 5`."""
    meets = satisfies(column, sign, bound)
    labels = np.where(meets, f"{sign} {bound}", f"{_OPPOSITE_SIGN[sign]} {bound}")
    return pd.Series(labels, column.index, TEXT, column.name).where(column.notna())


def _column(table: pd.DataFrame, name: str, role: str) -> "pd.Series[Any]":
    """Return a column, in which words such as "n/a" among numbers or dates are made blank."""
    if name not in table:
        raise IrtError(
            f"The {role}s have no column {quoted(name)}. They have {listing(table.columns, 20)}; "
            f"add more with {option(role + 's')} when building."
        )
    ordered = as_ordered(table[name])
    if ordered is None or ordered.isna().all():
        return table[name]
    return table[name].where(ordered.notna())


def _default_focal(column: "pd.Series[Any]") -> str:
    """Return the rarer of two values, or the condition for the upper half of ordered ones."""
    sizes = as_text(column).value_counts()
    if len(sizes) <= 2:
        return str(sizes.sort_index().idxmin())
    ordered = as_ordered(column)
    if ordered is None:
        raise IrtError(
            f"The {column.name} takes {len(sizes):,} values. Choose one with "
            f"{option('focal')}: {listing(sizes.index, 10, 'or')}."
        )
    return f">={_start_of_upper_half(column, ordered)}"


def _start_of_upper_half(column: "pd.Series[Any]", ordered: "pd.Series[Any]") -> str:
    """Return the median as the column spells it, or the next value if the median is the lowest.

    Of two middle values, the median here is the higher. `ordered` is the column as numbers or
    dates.
    """
    rising = ordered.dropna().sort_values(kind="stable")
    n_lowest = int((rising == rising.iloc[0]).sum())
    middle = min(max(len(rising) // 2, n_lowest), len(rising) - 1)
    return str(as_text(column)[rising.index[middle]])
