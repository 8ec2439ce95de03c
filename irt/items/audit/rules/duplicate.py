"""The audit's finding `duplicate`: the item has the same text and choices as one outside its group.

A group is a set of items that the benchmark declares to be related, such as variants of one task,
and those may well share a text. An item with no group is a group of its own.
"""

from typing import NamedTuple

import pandas as pd

from irt.data.columns.choices import with_choices
from irt.io.ids import as_text
from irt.items.audit.case import Case
from irt.models.design import group_codes


class Duplicate(NamedTuple):
    """The evidence.

    Attributes:
        twin: The id of the first item outside its group that has the same text.
        n_more: How many further such items there are.
    """

    twin: str
    n_more: int


def find(case: Case) -> dict[int, Duplicate]:
    """Return the items whose `compared_text` also occurs in another group, by position.

    The twin may be anywhere in the benchmark, even in a block that other subjects ran.
    """
    items = (case.whole or case.matrix).items
    if "text" not in items:
        return {}
    table = pd.DataFrame({"text": compared_text(items).to_numpy(), "group": group_codes(items)})
    table = table.dropna()
    repeated = table[table["text"].duplicated(keep=False)]

    position_in_case = case.matrix.items.index.get_indexer(items.index).tolist()
    found = {}
    for _, twins in repeated.groupby("text"):
        twin_positions = twins.index.to_numpy()
        groups = twins["group"].to_numpy()
        for item, group in zip(twin_positions.tolist(), groups, strict=True):
            outsiders = twin_positions[groups != group]
            if len(outsiders) and position_in_case[item] >= 0:
                twin = items.index[outsiders[0]]
                found[position_in_case[item]] = Duplicate(twin, n_more=len(outsiders) - 1)
    return found


def compared_text(items: pd.DataFrame) -> "pd.Series[str]":
    """Return what two duplicates have in common: the text and the choices, apart from spacing.

    It is missing for an item that has no text.
    """
    columns = with_choices(items).reindex(columns=["text", "choices"])
    joined = as_text(columns["text"]) + " " + as_text(columns["choices"]).fillna("")
    return joined.fillna("").str.split().str.join(" ").replace("", None)
