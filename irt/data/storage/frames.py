"""A user's table in memory, from any library, as a pandas frame that a matrix can be made from.

A role is what a column stands for: "subject", "item", "response" or "trial". `irt.io.tables.names`
finds the columns that have a heading for a role, as it does for files.
"""

from collections.abc import Hashable
from typing import Any

import pandas as pd
from pandas.api.types import is_integer_dtype

from irt.errors import IrtError
from irt.io.ids import TEXT, as_text, is_number
from irt.io.tables import names
from irt.io.tables.in_memory import as_pandas
from irt.text.phrases import listing, quoted


def long_form(table: Any) -> pd.DataFrame:
    """Return a table of attempts under irt's own headings.

    A table that already has `subject`, `item` and `response` keeps all of its headings. In any
    other, each role's column is named after the role, and the rest as `names.stored_names` says.
    """
    frame = _with_index_as_columns(as_pandas(table).rename(columns=str))
    if {"subject", "item", "response"} <= set(frame.columns):
        return frame
    subject_columns = names.usual_columns("subject", names.keys_of(frame.columns))
    if "subject" in frame and any(frame.columns[subject_columns] != "subject"):
        # Beside a column of models, `subject` is a school subject, as in MMLU.
        frame = frame.rename(columns={"subject": "school_subject" if "topic" in frame else "topic"})
    for role in ("subject", "item", "response", "trial"):
        if role not in frame:
            frame = _with_heading_for(role, frame)
    return frame.set_axis(names.stored_names(list(frame.columns)), axis=1)


def may_hold_counts(table: Any) -> bool:
    """Tell whether a table has a heading for a count of passes or of trials, and no `response`."""
    headings = [str(name) for name in as_pandas(table).columns]
    if "response" in headings:
        return False
    return any(
        names.has_role(heading, role) for heading in headings for role in ("successes", "trials")
    )


def wide_form(table: Any) -> pd.DataFrame:
    """Return a table as subjects x items.

    If it has no index, a first column of ids becomes one. It is turned round if the name of either
    axis says so, and the other's does not contradict that.
    """
    frame = as_pandas(table)
    if _has_no_index(frame) and _starts_with_ids(frame):
        frame = frame.set_index(frame.columns[0])
    down = _role_of_axis(frame.index.name)
    across = _role_of_axis(frame.columns.name)
    is_turned = down != across and (down == "item" or across == "subject")
    return frame.T if is_turned else frame


def indexed_by_id(table: Any, role: str, ids: "pd.Index[str]") -> pd.DataFrame:
    """Return a table of subjects or of items with their ids as its index.

    A table keeps its index, unless that is unnamed whole numbers. Then the index becomes the first
    column that has a heading for `role` and holds some of `ids`. The row numbers may themselves be
    the ids, so a column is passed over if fewer of its values are among `ids` than of those.
    """
    frame = as_pandas(table)
    if frame.index.name is not None or not is_integer_dtype(frame.index):
        return frame
    n_by_row_number = frame.index.astype(TEXT).isin(ids).sum()
    headings = [name for name in frame if isinstance(name, str)]
    for column in sorted(names.likely_columns(role, names.keys_of(headings))):
        name = headings[column]
        if as_text(frame[name]).isin(ids).sum() >= max(n_by_row_number, 1):
            return frame.set_index(name)
    return frame


def _has_no_index(frame: pd.DataFrame) -> bool:
    return isinstance(frame.index, pd.RangeIndex) and frame.index.name is None


def _with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn an index with a known heading into columns, less any level that repeats one."""
    if not any(name is not None and names.is_known(str(name)) for name in frame.index.names):
        return frame
    repeated = [name for name in frame.index.names if name in frame.columns]
    if len(repeated) == frame.index.nlevels:
        return frame.reset_index(drop=True)
    return frame.reset_index(level=repeated, drop=True).reset_index()


def _with_heading_for(role: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Rename to `role` the column whose heading stands for it, if any. Refuse if several do."""
    find_columns = names.usual_columns if role == "trial" else names.likely_columns
    candidates = list(frame.columns[sorted(find_columns(role, names.keys_of(frame.columns)))])
    if not candidates:
        return frame
    if len(candidates) > 1:
        raise IrtError(
            f"The {role} could be in {listing(map(quoted, candidates), last='or')}. Rename the "
            f"right one to {role}."
        )
    heading = candidates[0]
    if role == "response":
        _refuse_doubtful_outcome(frame, heading)
    return frame.rename(columns={heading: role})


def _starts_with_ids(frame: pd.DataFrame) -> bool:
    """Whether the first column of a wide table holds ids, and not results.

    It does under a usual heading for a subject or an item. Under another heading that `names`
    knows, it does unless it holds numbers.
    """
    heading = str(next(iter(frame.columns), ""))
    if not heading:
        return False
    if any(names.is_usual_for(heading, role) for role in ("subject", "item")):
        return True
    return names.is_known(heading) and not is_number(frame.iloc[:, 0])


def _role_of_axis(name: Hashable) -> str | None:
    """Return "subject" or "item" if an axis's name tells. `id` and `name` could be either."""
    if name in ("id", "name"):
        return None
    for role in ("subject", "item"):
        if names.has_role(str(name), role):
            return role
    return None


def _refuse_doubtful_outcome(frame: pd.DataFrame, heading: str) -> None:
    """Refuse a column of numbers as the response, if another column shows that it may not be."""
    outcome = frame[heading]
    if not is_number(outcome):
        return
    others = frame.drop(columns=heading).select_dtypes(["number", "bool"])
    for name, other in others.items():
        if _may_be_count_of(outcome, other):
            doubt = "may be a count out of"
        elif _may_be_status_beside(outcome, other):
            doubt = "disagrees with"
        else:
            continue
        raise IrtError(
            f"{quoted(heading)} {doubt} {quoted(name)}. Put the outcome, 1 or 0, in a column "
            "named response; irt.read_table also reads counts."
        )


def _may_be_count_of(outcome: "pd.Series[Any]", other: "pd.Series[Any]") -> bool:
    """Whether `other` is a number of trials, of which `outcome` may count the passes."""
    is_total = names.has_role(str(other.name), "trials") and (other > 1).any()
    return bool(is_total and outcome.dtype.kind != "b")


def _may_be_status_beside(outcome: "pd.Series[Any]", other: "pd.Series[Any]") -> bool:
    """Whether `outcome` may say only that the call worked, while `other` is the real result.

    They must be headed like `success` and like `accuracy`, and differ on some row. Besides, either
    `other` is all 1 and 0, or `outcome` is never 0.
    """
    is_vague = names.key_of(str(outcome.name)) in names.STATUSES
    if not (is_vague and names.key_of(str(other.name)) in names.MEASURES):
        return False
    other_is_binary = other.dropna().isin([0, 1]).all()
    differs = (outcome.astype(float) - other.astype(float)).abs().gt(0).any()
    return bool((other_is_binary or outcome.all()) and differs)
