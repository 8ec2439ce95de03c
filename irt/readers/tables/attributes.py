"""Columns that describe items or subjects, from their own table or from beside the responses."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

from irt.data.columns import (
    AS_GIVEN,
    GROUP,
    ITEM_COLUMNS,
    RESPONSE_COLUMNS,
    SUBJECT_COLUMNS,
    TIER,
)
from irt.data.storage.responses import column_of
from irt.errors import IrtError, option
from irt.io.files import SourceFile
from irt.io.ids import TEXT, as_categories, as_text
from irt.io.tables import names
from irt.io.tables.containers import read_grid
from irt.io.tables.headers import without_footnotes
from irt.readers.tables.ids import read_ids
from irt.text.phrases import quoted

_KNOWN = (*ITEM_COLUMNS, *SUBJECT_COLUMNS, *RESPONSE_COLUMNS)


def read_attributes(path: Path, role: str, id_names: list[str]) -> tuple[pd.DataFrame, SourceFile]:
    """A table indexed by id. The ids are under `id_names`, a usual name, or in the first column."""
    grid, source = read_grid(path)
    if len(grid.header) > 1:
        grid = without_footnotes(grid)
    keys = [names.key_of(name) for name in grid.header]
    ids = [keys.index(key) for key in map(names.key_of, id_names) if key in keys]
    if not ids or len(ids) < len(id_names):
        usual = (
            *names.SYNONYMS[role],
            "id",
            *(name for name in names.WEAK[role] if keys[0] == name),
        )
        ids = [next((keys.index(name) for name in usual if name in keys), 0)]
    others = [k for k in range(len(keys)) if ids != [k] and keys[k] != role]
    stored = names.stored_names([grid.header[k] for k in others])
    if role == "item" and "answer" in stored and "key" not in stored:
        stored[stored.index("answer")] = "key"
    table = pd.DataFrame({name: grid.column(k) for name, k in zip(stored, others, strict=True)})
    table = table.reindex(range(len(grid.cells))).set_axis(
        pd.Index(read_ids(grid, ids, role), dtype=TEXT)
    )
    return one_row_each(table, role, grid.place), source


def one_row_each(table: pd.DataFrame, role: str, place: str) -> pd.DataFrame:
    """Fold rows that restate an id, refuse those that disagree, and type the columns."""
    table = table.astype(TEXT)
    table = table[~table.reset_index(allow_duplicates=True).duplicated().to_numpy()]
    if table.index.has_duplicates:
        raise IrtError(
            f"{place} describes the {role} {quoted(table.index[table.index.duplicated()][0])} "
            "twice, differently. Keep one row."
        )
    return pd.DataFrame({name: _typed(table[name]) for name in table}, table.index)


def split_attributes(
    table: pd.DataFrame, varying: Collection[str] = ()
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """Move each column that has one value per item, or per subject, to a table of those.

    `varying` names those that other files give other values for the same items.
    """
    table, is_alone = table.copy(deep=False), len(table["subject"].cat.categories) == 1
    moved: dict[str, dict[str, Any]] = {"item": {}, "subject": {}}
    for name in table.columns.difference([*RESPONSE_COLUMNS, AS_GIVEN]):
        roles = ["subject", "item"] if name in SUBJECT_COLUMNS else ["item", "subject"]
        if name in varying or (is_alone and names.describes_a_response(name)):
            roles.remove("item")
        for role in roles:
            if (column := column_of(table, name, role)) is not None:
                moved[role][name] = _typed(column)
                table = table.drop(columns=name)
                break
        else:
            table[name] = _typed(table[name]).array
            if name in (GROUP, TIER, "split"):
                raise _two_values(table, name)
    if AS_GIVEN in table:
        table[AS_GIVEN] = _typed(table[AS_GIVEN]).array
    return table, {role: pd.DataFrame(columns) for role, columns in moved.items() if columns}


def _two_values(table: pd.DataFrame, name: str) -> IrtError:
    n_values = table.groupby("item", observed=True)[name].nunique()
    return IrtError(
        f"The item {quoted(n_values.idxmax())} has more than one {name}. If ids start again in "
        f"each {name}, give {option('item_column')} both {name} and the column of ids. If not, "
        "correct the column, or rename it."
    )


def varying_columns(tables: list[pd.DataFrame]) -> list[str]:
    """Users' own columns, in which these tables of items disagree."""
    stacked = pd.concat([pd.DataFrame(), *tables])
    own = stacked.columns.difference(list(ITEM_COLUMNS))
    return [name for name in own if (as_text(stacked[name]).groupby(level=0).nunique() > 1).any()]


def _typed(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """A user's own column as numbers, if nothing would be lost: "007" stays text."""
    texts = as_categories(values).categories
    is_numbers = texts.str.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{0,17}[1-9]|\.0)?").all()
    if values.name in _KNOWN or not is_numbers or texts.astype(float).has_duplicates:
        return values
    return pd.to_numeric(values.astype(TEXT))
