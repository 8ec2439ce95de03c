"""The tables of subjects and of items: their ids, their stored form, and adding columns to them.

In these functions, `role` says which of the two a table is: "subject" or "item". A known column is
one to which irt gives a meaning, such as `tier`, and `known` lists those.
"""

import re
from typing import Any

import pandas as pd

from irt.data.columns.known import ATTRIBUTE_COLUMNS, GROUP, GROUP_SIZE, in_stored_order
from irt.data.columns.secrets import without_logged_credentials
from irt.errors import IrtError, notify
from irt.io.ids import TEXT, as_text, is_number, normal_ids
from irt.text.phrases import count, listing, quoted


def as_ids(values: "pd.Index[Any]", role: str) -> "pd.Index[str]":
    """Return the values as text, and refuse them if one is missing or repeated."""
    if isinstance(values, pd.MultiIndex):
        raise IrtError(f"The {role} ids have several levels. Join them into one string each.")
    ids = pd.Index(as_text(pd.Series(values)), name=role)
    if ids.hasnans or (ids == "").any():
        raise IrtError(f"An id is missing among the {role}s. Give every {role} an id.")
    if ids.has_duplicates:
        raise IrtError(
            f"The {role} id {quoted(ids[ids.duplicated()][0])} stands more than once. "
            f"Give each {role} its own id."
        )
    return ids


def as_new_ids(values: "pd.Index[Any]", role: str) -> "pd.Index[str]":
    """Do as `as_ids` for ids from outside, which are also brought to one Unicode form."""
    ids = as_ids(values, role)
    return as_ids(normal_ids(ids), role)  # Two of them may have become one.


def tidy_attributes(table: pd.DataFrame, role: str) -> pd.DataFrame:
    """Bring a table to its stored form: indexed and sorted by id, with the known columns first.

    Empty columns go. A user's own numbers stay numbers, and all else becomes text. Credentials are
    masked in the columns that are only annotations.
    """
    if role in table.columns:
        table = table.set_index(role)
    table = table.rename(columns=str).set_axis(as_ids(table.index, role))
    if table.columns.has_duplicates:
        repeated = listing(table.columns[table.columns.duplicated()])
        raise IrtError(f"The table of {role}s repeats the column {repeated}. Rename or drop one.")
    known_columns = ATTRIBUTE_COLUMNS[role]
    columns = {}
    for name in in_stored_order(table.columns, known_columns):
        column = table[name]
        if column.dtype.kind == "M":  # As in a CSV, a time of day is kept only if some row has one.
            column = column.astype(str).where(column.notna())
        if column.notna().any():
            stays_number = name not in known_columns and is_number(column)
            columns[name] = column if stays_number else as_text(column)
    tidy = pd.DataFrame(columns, table.index, pd.Index(list(columns), dtype=TEXT)).sort_index()
    return without_logged_credentials(tidy)


def joined_attributes(table: pd.DataFrame, extra: pd.DataFrame, role: str) -> pd.DataFrame:
    """Add a user's `extra` columns to a table. Their values replace its own, but gaps do not.

    Rows of `extra` that the table lacks are passed over. Rows that `extra` lacks get a notice. It
    is an error if no id matches, or if one looks like a misspelling.
    """
    extra = tidy_attributes(extra, role)
    if not extra.index.isin(table.index).all():
        extra = extra.set_axis(as_new_ids(extra.index, role))
    unmatched = table.index.difference(extra.index)
    if len(unmatched) == len(table):
        raise IrtError(
            f"No id in the table of {role}s ({listing(extra.index, 3)}) matches one in the "
            f"responses ({listing(table.index, 3)}). Index it by the same ids."
        )
    check_not_misspelt(extra.index.difference(table.index), unmatched, f"The table of {role}s")
    if len(unmatched):
        notify(f"The table of {role}s lacks {count(len(unmatched), role)}: {listing(unmatched)}.")
    if role == "item":
        extra = _with_group_sizes(extra, table.index)
    return tidy_attributes(extra.reindex(table.index).combine_first(table), role)


def check_not_misspelt(unknown: "pd.Index[str]", ids: "pd.Index[str]", holder: str) -> None:
    """Refuse any `unknown` id that differs from one of `ids` only in case or in its separators.

    So `GPT_4` is refused beside `gpt-4`. `gpt4` is not, since `q1.1` and `q11` may well be two
    items. An id that resembles none of them may belong to another matrix. `holder` names
    where the unknown ids came from.
    """
    if unknown.empty:
        return
    ids_by_words = {_words_of(id_): id_ for id_ in ids}
    slips = [id_ for id_ in unknown if _words_of(id_) in ids_by_words]
    if slips:
        meant = ids_by_words[_words_of(slips[0])]
        raise IrtError(
            f"{holder} spells {count(len(slips), 'id')} otherwise than the matrix, such as "
            f"{quoted(slips[0])} for {quoted(meant)}. Write them alike."
        )


def _words_of(id_: str) -> str:
    return re.sub(r"[\W_]+", " ", id_.casefold())


def _with_group_sizes(items: pd.DataFrame, ids_run: "pd.Index[str]") -> pd.DataFrame:
    """If only part of some group was run, record the groups' sizes, so it is not taken as whole."""
    if GROUP not in items or GROUP_SIZE in items:
        return items
    groups = items[GROUP].dropna()
    was_run = groups.index.isin(ids_run)
    has_partial_group = groups[was_run].isin(groups[~was_run]).any()
    if not has_partial_group:
        return items
    return items.assign(**{GROUP_SIZE: groups.map(groups.value_counts())})
