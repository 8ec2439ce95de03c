"""Reads attributes: the columns that describe items or subjects, such as a question or a size.

They come from a table of their own, or from beside the responses. A `role` is "item" or "subject".
"""

from collections.abc import Collection, Sequence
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
    TRANSCRIPT_URL,
)
from irt.data.storage.responses import column_of
from irt.errors import IrtError, option
from irt.io.files import SourceFile
from irt.io.ids import TEXT, as_categories, as_text
from irt.io.tables import names
from irt.io.tables.formats import read_only_table
from irt.io.tables.grid import Grid
from irt.io.tables.headers import without_footnotes
from irt.readers.tables.ids import read_ids
from irt.text.phrases import quoted

AttributeTables = dict[str, pd.DataFrame]  # By role, each indexed by id. A role may have none.

_KNOWN_COLUMNS = (*ITEM_COLUMNS, *SUBJECT_COLUMNS, *RESPONSE_COLUMNS)
_ONE_FOR_EACH_ITEM = (GROUP, TIER, "split")
# A number as a program writes it. "007" and "1.10" are not, and may be codes or versions.
_PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{0,17}[1-9]|\.0)?"


# From a table of their own


def read_attributes(
    path: Path, role: str, id_headings: Sequence[str] = ()
) -> tuple[pd.DataFrame, SourceFile]:
    """Return a file's table of items or of subjects, indexed by id, and the record of the file.

    `attributes_in` says how the table is read.
    """
    grid, source = read_only_table(path, f"the table of {role}s")
    return attributes_in(grid, role, id_headings), source


def attributes_in(grid: Grid, role: str, id_headings: Sequence[str]) -> pd.DataFrame:
    """Return a table of items or of subjects, indexed by id.

    The ids are under `id_headings` if the table has them all. Otherwise they are under a usual
    heading for the role, or under `id`, or in the first column.
    """
    if len(grid.header) > 1:
        grid = without_footnotes(grid)
    id_columns = _id_columns(grid, role, id_headings)
    # The parts of a joined id stay as attributes. A column named for the role would clash with it.
    columns = [
        column for column, key in enumerate(grid.keys) if id_columns != [column] and key != role
    ]
    stored_names = attribute_names([grid.header[column] for column in columns], role)
    attributes = {
        name: grid.column(column) for name, column in zip(stored_names, columns, strict=True)
    }
    ids = pd.Index(read_ids(grid, id_columns, role), dtype=TEXT)
    return one_row_each(pd.DataFrame(attributes, ids), role, grid.place)


def attribute_names(headings: Sequence[str], role: str) -> list[str]:
    """Return the name under which each attribute is stored, such as `text` for `question`."""
    stored_names = names.stored_names(headings)
    if role == "item" and "answer" in stored_names and "key" not in stored_names:
        stored_names[stored_names.index("answer")] = "key"  # An item's answer is the right one.
    return stored_names


def _id_columns(grid: Grid, role: str, id_headings: Sequence[str]) -> list[int]:
    id_keys = names.keys_of(id_headings)
    if id_keys and all(key in grid.keys for key in id_keys):
        return [grid.keys.index(key) for key in id_keys]
    candidates = names.columns_headed((*names.USUAL[role], "id"), grid.keys)
    return candidates[:1] or [0]


def one_row_each(table: pd.DataFrame, role: str, place: str) -> pd.DataFrame:
    """Fold rows that say the same of an id, and refuse those that disagree.

    Columns become text, or numbers as `_as_numbers_if_plain` allows.
    """
    table = table.astype(TEXT)
    is_restated = table.reset_index(allow_duplicates=True).duplicated().to_numpy()
    table = table[~is_restated]
    repeated_ids = table.index[table.index.duplicated()]
    if len(repeated_ids):
        raise IrtError(
            f"{place} describes the {role} {quoted(repeated_ids[0])} twice, differently. "
            "Keep one row."
        )
    return pd.DataFrame({name: _as_numbers_if_plain(table[name]) for name in table}, table.index)


# From beside the responses


def split_attributes(
    responses: pd.DataFrame, varying: Collection[str] = ()
) -> tuple[pd.DataFrame, AttributeTables]:
    """Move each column that has one value for each item, or for each subject, to a table of those.

    Empty cells are ignored, and `_possible_owners` says which table is tried first. The other
    columns stay with the responses, as irt's own columns of a response always do. But an item with
    two groups, tiers or splits is refused. `varying` names columns that cannot be the items', since
    other files have other values for the same items.
    """
    responses = responses.copy(deep=False)
    moved: dict[str, dict[str, Any]] = {"item": {}, "subject": {}}
    for name in responses.columns.difference([*RESPONSE_COLUMNS, AS_GIVEN, TRANSCRIPT_URL]):
        for role in _possible_owners(responses, name, varying):
            value_by_id = column_of(responses, name, role)
            if value_by_id is not None:
                moved[role][name] = _as_numbers_if_plain(value_by_id)
                del responses[name]
                break
        if name in responses:
            if name in _ONE_FOR_EACH_ITEM:
                raise _item_with_two_values(responses, name)
            responses[name] = _as_numbers_if_plain(responses[name]).array
    if AS_GIVEN in responses:
        responses[AS_GIVEN] = _as_numbers_if_plain(responses[AS_GIVEN]).array
    return responses, {role: pd.DataFrame(columns) for role, columns in moved.items() if columns}


def varying_columns(item_tables: list[pd.DataFrame]) -> list[str]:
    """Return the user's own columns in which these tables give some item different values."""
    if not item_tables:
        return []
    stacked = pd.concat(item_tables)
    varying = []
    for name in stacked.columns.difference(list(ITEM_COLUMNS)):
        n_values_by_item = as_text(stacked[name]).groupby(level=0).nunique()
        if (n_values_by_item > 1).any():
            varying.append(name)
    return varying


def _possible_owners(responses: pd.DataFrame, name: str, varying: Collection[str]) -> list[str]:
    """Return the roles that a column might describe, the likelier first."""
    # With one subject, even a latency has one value for each item, so only the heading can tell.
    has_one_subject = len(responses["subject"].cat.categories) == 1
    if name in varying or (has_one_subject and names.describes_a_response(name)):
        return ["subject"]
    if name in SUBJECT_COLUMNS:
        return ["subject", "item"]
    return ["item", "subject"]


def _item_with_two_values(responses: pd.DataFrame, name: str) -> IrtError:
    n_values_by_item = responses.groupby("item", observed=True)[name].nunique()
    return IrtError(
        f"The item {quoted(n_values_by_item.idxmax())} has more than one {name}. If ids start "
        f"again in each {name}, give {option('item_column')} both {name} and the column of ids. If "
        "not, correct the column, or rename it."
    )


def _as_numbers_if_plain(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Turn a user's own column into numbers, if all are `_PLAIN_NUMBER`s and stay distinct."""
    if column.name in _KNOWN_COLUMNS:
        return column
    texts = as_categories(column).categories
    if not texts.str.fullmatch(_PLAIN_NUMBER).all() or texts.astype(float).has_duplicates:
        return column
    return pd.to_numeric(column.astype(TEXT))
