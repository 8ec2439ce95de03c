"""Parting subjects into a focal and a reference group, and items into sets."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data.columns.ordering import ORDER, as_ordered, satisfies
from irt.errors import IrtError, notify, option
from irt.io.labels import TEXT, as_text, text_of
from irt.text.phrases import count, listing, quoted

_MOST_VALUES = 12  # With more, an ordered column is cut in two.


class SubjectGroups(NamedTuple):
    is_focal: Bools
    is_known: Bools
    name: str  # of the focal group, such as `scaffold = react`


def groups_of(subjects: pd.DataFrame, by: str, focal: object) -> SubjectGroups:
    column = _column(subjects.assign(subject=subjects.index), by, "subject")
    labels = as_text(column)
    wanted = _default(column) if focal is None else text_of(focal)
    if wanted not in set(labels) and (match := ORDER.fullmatch(wanted)):
        is_focal, name = (
            satisfies(column, match[1], match[2]),
            f"{by} {match[1]} {match[2].strip()}",
        )
    else:
        is_focal, name = labels == wanted, f"{by} = {wanted}"
    if not 0 < is_focal.sum() < labels.count():
        raise IrtError(
            f"{'Every' if is_focal.any() else 'No'} subject has {name}, so there is nothing to "
            f"compare. The values are {listing(labels.dropna().unique(), 10)}."
        )
    if n_blank := int(labels.isna().sum()):
        notify(f"Left out {count(n_blank, 'subject')} with no {by}.")
    return SubjectGroups(is_focal.to_numpy(bool), labels.notna().to_numpy(), name)


def sets_of(items: pd.DataFrame, across: str) -> "pd.Series[str]":
    """Each item's value of a column, or its side of a condition such as `date>=2024-06-01`."""
    if across not in items and (match := ORDER.search(across)):
        column = _column(items, across[: match.start()].strip(), "item")
    else:
        column = _column(items, across, "item")
        if column.nunique() <= _MOST_VALUES or as_ordered(column) is None:
            return as_text(column)
        match = ORDER.fullmatch(_default(column))
    assert match
    sign, value = match[1], match[2].strip()
    other = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}[sign]
    labels = np.where(satisfies(column, sign, value), f"{sign} {value}", f"{other} {value}")
    return pd.Series(labels, items.index, TEXT, column.name).where(column.notna())


def _column(table: pd.DataFrame, name: str, role: str) -> "pd.Series[Any]":
    if name not in table:
        raise IrtError(
            f"The {role}s have no column {quoted(name)}. They have {listing(table.columns, 20)}; "
            f"add more with {option(role + 's')} when building."
        )
    values = as_ordered(table[name])
    if values is None or values.isna().all():
        return table[name]
    return table[name].where(values.notna())  # Among numbers or dates, "n/a" is a blank.


def _default(column: "pd.Series[Any]") -> str:
    """The rarer of two values, or the upper half of ordered ones."""
    labels = as_text(column).dropna()
    if labels.nunique() <= 2:
        return str(labels.value_counts().sort_index().idxmin())
    if (values := as_ordered(column)) is None:
        raise IrtError(
            f"The {column.name} takes {labels.nunique():,} values. Choose one with "
            f"{option('focal')}: {listing(labels.value_counts().index, 10, 'or')}."
        )
    rising = values.dropna().sort_values(kind="stable")
    middle = min(max(len(rising) // 2, int((rising == rising.iloc[0]).sum())), len(rising) - 1)
    return f">={labels[rising.index[middle]]}"
