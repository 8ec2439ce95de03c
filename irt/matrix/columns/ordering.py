"""Columns that have an order: numbers and dates."""

import operator
import re
from typing import Any

import pandas as pd

from irt.errors import IrtError
from irt.io.labels import as_text, is_number
from irt.text.phrases import quoted

ORDER = re.compile(r"(<=|>=|<|>)(.*)", re.S)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_BLANKS = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "")
_DATE = r"\d{4}-\d\d(-\d\d([T ].*)?)?"


def as_ordered(column: "pd.Series[Any]") -> "pd.Series[Any] | None":
    """As floats, or as times if every value is an ISO date. None if it is neither."""
    if is_number(column):
        return column.astype(float)
    texts = _stated(column)
    parsed = _parsed(texts, bool(texts.dropna().str.fullmatch(_DATE).all()))
    return parsed if parsed.count() == texts.count() else None


def date_column(subjects: pd.DataFrame) -> "pd.Series[Any] | None":
    """The first column that gives most of them a date, and not all the same one."""
    for _, column in subjects.select_dtypes(exclude=["number", "bool"]).items():
        dates = as_ordered(column)
        if (
            dates is not None
            and dates.dtype.kind == "M"
            and dates.notna().mean() > 0.8
            and dates.nunique() > 3
        ):
            return dates
    return None


def ordered(column: "pd.Series[Any]") -> "pd.Series[Any]":
    if (values := as_ordered(column)) is None:
        texts = _stated(column).dropna()
        odd = texts[_parsed(texts, bool(texts.str.fullmatch(_DATE).any())).isna()]
        place = f" for {odd.index[0]}" if odd.index.name else ""
        raise IrtError(
            f"The column {column.name} has {quoted(odd.iloc[0])}{place}, so it has no order. "
            "Write all of it as plain numbers, or as dates like 2025-01-31."
        )
    return values


def ordered_value(text: str, like: "pd.Series[Any]") -> Any:
    """A number or a date, whichever the ordered column holds."""
    is_date = like.dtype.kind == "M"
    value = _parsed(pd.Series([text.strip()]), is_date).iloc[0]
    if pd.isna(value):
        kind = "a date like 2025-01-31" if is_date else "a number"
        raise IrtError(f"Cannot compare {like.name} with {quoted(text)}. Give {kind}.")
    return value


def satisfies(column: "pd.Series[Any]", sign: str, value: str) -> "pd.Series[bool]":
    """As in `date >= 2025-01-31`. A blank satisfies nothing."""
    values = ordered(column)
    return _ORDERS[sign](values, ordered_value(value, values))  # type: ignore[no-any-return]


def _stated(column: "pd.Series[Any]") -> "pd.Series[str]":
    texts = as_text(column).str.strip()
    return texts.mask(texts.str.lower().isin(_BLANKS))


def _parsed(texts: "pd.Series[str]", are_dates: bool) -> "pd.Series[Any]":
    if are_dates:
        return pd.to_datetime(texts, errors="coerce", format="ISO8601", utc=True).dt.tz_localize(
            None
        )
    return pd.to_numeric(texts.astype(object), errors="coerce").astype(float)
