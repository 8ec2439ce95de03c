"""Which subjects, items and responses meet conditions on their columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data.columns.ordering import falls_on
from irt.data.storage.trials import made_from_counts
from irt.errors import IrtError
from irt.io.labels import as_normal_text, natural_key, texts_of
from irt.text.phrases import likest_first, listing, quoted


def marked(
    responses: pd.DataFrame,
    subjects: pd.DataFrame,
    items: pd.DataFrame,
    conditions: Mapping[str, object],
) -> dict[str, Bools]:
    """The rows to keep of each table, by `item`, `subject` and `response`."""
    tables = {"item": items, "subject": subjects, "response": responses}
    keep = {role: np.ones(len(table), bool) for role, table in tables.items()}
    for name, wanted in conditions.items():
        role, column = _find_column(responses, subjects, items, name)
        if name == "trial" and made_from_counts(responses).any():
            raise IrtError(
                "These trials were made from counts, with the successes first, so selecting some "
                "by number would change every figure. Leave out the condition on trial."
            )
        if callable(wanted):
            keep[role] &= pd.array(wanted(column), "boolean").to_numpy(bool, na_value=False)
            continue
        texts = texts_of(wanted)
        values = as_normal_text(column)
        present, is_kept = set(values.dropna().unique()), values.isin(texts)
        days = {text: falls_on(column, text) for text in texts if name not in tables}
        within = {text: rows for text, rows in days.items() if rows is not None and rows.any()}
        if unknown := [text for text in texts if text not in present and text not in within]:
            offered = likest_first(sorted(present, key=natural_key), unknown)
            raise IrtError(
                f"No {role} has {name} = {listing(map(quoted, unknown), last='or')}. "
                f"Its values are {listing(offered, 12)}."
            )
        keep[role] &= np.any([is_kept, *within.values()], axis=0)
    return keep


def _find_column(
    responses: pd.DataFrame, subjects: pd.DataFrame, items: pd.DataFrame, name: str
) -> tuple[str, "pd.Series[Any]"]:
    tables = {
        "item": items.reset_index(),
        "subject": subjects.reset_index(),
        "response": responses.drop(columns=["subject", "item"]),
    }
    roles = [role for role, table in tables.items() if name in table]
    if not roles:
        names = [column for table in tables.values() for column in table]
        raise IrtError(f"There is no column {quoted(name)}. Choose from {listing(names, 20)}.")
    if len(roles) > 1:
        raise IrtError(
            f"Both {roles[0]}s and {roles[1]}s have a column {quoted(name)}. "
            "Rename one of them in the source table."
        )
    return roles[0], tables[roles[0]][name]
