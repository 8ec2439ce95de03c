"""Tables in memory, from any library, as pandas frames in the form that a matrix is made from."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa

from irt.errors import ArgumentTypeError, IrtError
from irt.io.labels import TEXT, as_text, is_number
from irt.io.tables import names
from irt.text.phrases import listing, quoted


def long_form(table: Any) -> pd.DataFrame:
    """With irt's own headings in place of the usual ones of files."""
    frame = _as_pandas(table).rename(columns=str)
    if any(name is not None and names.is_known(str(name)) for name in frame.index.names):
        frame = frame.reset_index(drop=frame.columns.isin(frame.index.names).any().item())
    if {"subject", "item", "response"} <= set(frame.columns):
        return frame
    if "subject" in frame and _headings_of("subject", frame.columns.drop("subject"), weak=False):
        frame = frame.rename(columns={"subject": "topic"})  # as in MMLU, beside a column of models
    for role in ("subject", "item", "response", "trial"):
        found = [] if role in frame else _headings_of(role, frame.columns, weak=role != "trial")
        if len(found) > 1:
            raise IrtError(
                f"The {role} could be in {listing(map(quoted, found), last='or')}. Rename the "
                f"right one to {role}."
            )
        if found and role == "response":
            _refuse_doubtful_outcome(frame, found[0])
        frame = frame.rename(columns=dict.fromkeys(found, role))
    return frame.set_axis(names.stored_names(list(frame.columns)), axis=1)


def wide_form(table: Any) -> pd.DataFrame:
    """With subjects down, turned if the names of its axes say that items are."""
    frame = _as_pandas(table)
    first = str(next(iter(frame.columns), ""))
    is_of_ids = any(names.has_role(first, role, weak=False) for role in ("subject", "item"))
    if (
        _has_no_index(frame)
        and first
        and (is_of_ids or (names.is_known(first) and not is_number(frame.iloc[:, 0])))
    ):
        frame = frame.set_index(frame.columns[0])
    down, across = (
        next(
            (
                role
                for role in ("subject", "item")
                if _headings_of(role, [str(axis.name)], weak=axis.name not in ("id", "name"))
            ),
            None,
        )
        for axis in frame.axes
    )
    if down == across or (down != "item" and across != "subject"):
        return frame
    return frame.T


def by_id(table: Any, role: str, ids: "pd.Index[str]") -> pd.DataFrame:
    """Indexed by its column of ids, where it has no index and that column fits `ids` as well."""
    frame = _as_pandas(table)
    if _has_no_index(frame):
        n_by_position = frame.index.astype(TEXT).isin(ids).sum()
        for name in _headings_of(role, [name for name in frame if isinstance(name, str)]):
            if as_text(frame[name]).isin(ids).sum() >= max(n_by_position, 1):
                return frame.set_index(name)
    return frame


def _has_no_index(frame: pd.DataFrame) -> bool:
    return isinstance(frame.index, pd.RangeIndex) and frame.index.name is None


def _refuse_doubtful_outcome(frame: pd.DataFrame, chosen: str) -> None:
    """It may be a count out of a total, or say only that the call worked."""
    if not is_number(outcome := frame[chosen]):
        return
    for name, other in frame.drop(columns=chosen).select_dtypes(["number", "bool"]).items():
        is_count = (
            outcome.dtype.kind != "b" and names.has_role(str(name), "trials") and (other > 1).any()
        )
        is_measure = (
            names.key_of(chosen) in names.VAGUE and names.key_of(str(name)) in names.MEASURES
        )
        is_rival = (
            is_measure
            and (other.dropna().isin([0, 1]).all() or outcome.all())
            and (outcome.astype(float) - other.astype(float)).abs().gt(0).any()
        )
        if is_count or is_rival:
            raise IrtError(
                f"{quoted(chosen)} {'may be a count out of' if is_count else 'disagrees with'} "
                f"{quoted(name)}. Put the outcome, 1 or 0, in a column named response; "
                "irt.read_table also reads counts."
            )


def _headings_of(role: str, headings: Iterable[str], weak: bool = True) -> list[str]:
    """Those with one of the role's own names or, failing that, with a vaguer one."""
    vaguer = names.WEAK[role] + ["score"] * (role == "response") if weak else []
    matches = (
        [name for name in headings if names.key_of(name) in usual]
        for usual in (names.SYNONYMS[role], vaguer)
    )
    return next(filter(None, matches), [])


def _as_pandas(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    try:
        if hasattr(table, "to_pandas"):
            return pd.DataFrame(table.to_pandas())
        if hasattr(table, "__arrow_c_stream__") and not isinstance(table, pd.Series):
            return pd.DataFrame(pa.table(table).to_pandas())
        return pd.DataFrame(table)
    except (TypeError, ValueError):
        raise ArgumentTypeError(
            f"Expected a frame or a list of records, not {type(table).__name__}. For a file, use "
            "irt.read."
        ) from None
