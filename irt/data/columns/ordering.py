"""Columns that have an order: numbers and dates. Dates are understood here, and nowhere else."""

import operator
import re
from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from irt.errors import IrtError, option
from irt.io.labels import as_text, is_number
from irt.text.phrases import quoted

ORDER = re.compile(r"(<=|>=|<|>)(.*)", re.S)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_BLANKS = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "")
_COMPACT_DAY = r"(?:199|20\d)\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
DAY = rf"(?:\d{{4}}-\d\d-\d\d|\d{{4}}/\d\d/\d\d|{_COMPACT_DAY})"
_DATE = rf"(?:\d{{4}}-\d\d|{DAY}(?:[T ].*)?)"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_SPOKEN_DATE = (
    rf"(?:\d\d?[/.-]\d\d?[/.-](?:19|20)\d\d|\d\d?/\d\d?/\d\d|"
    rf"\d\d?(?:st|nd|rd|th|\.)?[ -]{_MONTH}[ -]\d{{2,4}}|"
    rf"{_MONTH} (?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})(?:,? \d\d?:.*)?"
)
_CURRENCY = "[$€£¥]"
DateOrder = Literal["dmy", "mdy"]


def as_ordered(column: "pd.Series[Any]") -> "pd.Series[Any] | None":
    """As floats, or as times in UTC if every value is a date. None if it is neither."""
    if is_number(column) and not (column.count() and column.dropna().between(19.9e6, 21e6).all()):
        return column.astype(float)
    texts = _stated(column)
    texts = next(iter(found)) if len(found := _iso_readings(texts)) == 1 else texts
    parsed = _parsed(texts, bool(texts.dropna().str.fullmatch(_DATE).all()))
    return parsed if parsed.count() == texts.count() else None


def with_iso_dates(table: pd.DataFrame, order: DateOrder) -> pd.DataFrame:
    """The columns with dates such as 03/04/2024, read in that order and written as 2024-04-03."""
    found = {name: _iso_readings(_stated(column), [order]) for name, column in table.items()}
    return pd.DataFrame({name: own[0] for name, own in found.items() if own}, table.index)


def as_iso(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Dates in the one spelling that everything reads."""
    is_iso = _stated(column).dropna().str.match(r"\d{4}-").all()
    return column if is_iso else _written(ordered(column))


def _iso_readings(
    texts: "pd.Series[str]", orders: Sequence[DateOrder] = ("dmy", "mdy")
) -> list["pd.Series[str]"]:
    """The different ways in which all can be dates that do not start with the year."""
    given = texts.dropna()
    if given.empty or not given.str.fullmatch(_SPOKEN_DATE, case=False).all():
        return []
    readings: list[pd.Series[str]] = []
    for order in orders:
        dates = pd.to_datetime(
            texts, errors="coerce", format="mixed", dayfirst=order == "dmy", utc=True
        )
        # pandas turns a date round in silence if it cannot be in the order asked for.
        first = pd.to_numeric(texts.str.extract(r"^(\d\d?)[/.-]\d")[0])
        is_turned = (first - (dates.dt.day if order == "dmy" else dates.dt.month)).abs().gt(0).any()
        written = _written(dates.dt.tz_localize(None))
        if dates.count() == len(given) and not is_turned and not any(map(written.equals, readings)):
            readings.append(written)
    return readings


def _written(dates: "pd.Series[Any]") -> "pd.Series[str]":
    return as_text(dates.dt.strftime("%Y-%m-%dT%H:%M:%S")).str.removesuffix("T00:00:00")


def date_column(subjects: pd.DataFrame, least: int = 4) -> "pd.Series[Any] | None":
    """The first column that gives most of them a date, with at `least` so many different ones."""
    for _, column in subjects.items():
        dates = as_ordered(column)
        if (
            dates is not None
            and dates.dtype.kind == "M"
            and dates.notna().mean() > 0.8
            and dates.nunique() >= least
        ):
            return dates
    return None


def ordered(column: "pd.Series[Any]") -> "pd.Series[Any]":
    if (values := as_ordered(column)) is None:
        texts = _stated(column).dropna()
        if doubt := doubt_of_dates(column):
            raise IrtError(doubt)
        if texts.str.extract(f"({_CURRENCY})")[0].nunique() > 1:
            raise IrtError(
                f"The column {column.name} mixes currencies, so it has no order. Use one."
            )
        texts = _plain_numbers(texts.str.replace(_CURRENCY, "", regex=True))
        odd = texts[_parsed(texts, bool(texts.str.fullmatch(_DATE).any())).isna()]
        place = f" for {odd.index[0]}" if odd.index.name else ""
        raise IrtError(
            f"The column {column.name} has {quoted(odd.iloc[0])}{place}, so it has no order. "
            "Write all of it as plain numbers, or as dates like 2025-01-31."
        )
    return values


def doubt_of_dates(column: "pd.Series[Any]") -> str:
    if len(_iso_readings(texts := _stated(column).dropna())) < 2:
        return ""
    return (
        f"The column {column.name} has dates such as {quoted(texts.iloc[0])}, in which the day or "
        f"the month may come first. Build with {option('date_order', 'dmy')} or "
        f"{option('date_order', 'mdy')}, or write them like 2025-01-31."
    )


def satisfies(column: "pd.Series[Any]", sign: str, value: str) -> "pd.Series[bool]":
    """As in `date >= 2025-01-31`, where a day, month or year stands for all of it.

    A blank satisfies nothing.
    """
    values, value = ordered(column), value.strip()
    is_date = values.dtype.kind == "M"
    first = last = _parsed(pd.Series([value]), is_date).iloc[0]
    if pd.isna(first) and is_date and re.fullmatch(r"\d{8}", value):  # such as 20240000
        return satisfies(values.dt.strftime("%Y%m%d").astype(float) - float(value), sign, "0")
    if pd.isna(first):
        kind = "a date like 2025-01-31" if is_date else "a number"
        raise IrtError(f"Cannot compare {column.name} with {quoted(value)}. Give {kind}.")
    if is_date and re.fullmatch(rf"\d{{4}}(-\d\d)?|{DAY}", value):
        last = first.to_period({4: "Y", 7: "M"}.get(len(value), "D")).end_time
    if sign == "=":
        return values.between(first, last)
    return _ORDERS[sign](values, last if sign in ("<=", ">") else first)  # type: ignore[no-any-return]


def falls_on(column: "pd.Series[Any]", text: str) -> "pd.Series[bool] | None":
    """The rows within that day, month or year, or None unless both are dates."""
    values = as_ordered(column) if re.fullmatch(rf"\d{{4}}|{_DATE}", text) else None
    return satisfies(column, "=", text) if values is not None and values.dtype.kind == "M" else None


def _stated(column: "pd.Series[Any]") -> "pd.Series[str]":
    texts = as_text(column).str.strip()
    return texts.mask(texts.str.lower().isin(_BLANKS))


def _parsed(texts: "pd.Series[str]", are_dates: bool) -> "pd.Series[Any]":
    if are_dates:
        return pd.to_datetime(texts, errors="coerce", format="ISO8601", utc=True).dt.tz_localize(
            None
        )
    return pd.to_numeric(_plain_numbers(texts).astype(object), errors="coerce").astype(float)


def _plain_numbers(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Without a currency's sign or marks for thousands. A lone 1,250 is unclear, and stays."""
    signs = texts.str.extract(f"({_CURRENCY})")[0].dropna().unique()
    if len(signs) == 1:
        texts = texts.str.replace(rf"\s*{_CURRENCY}\s*", "", regex=True)
    given = texts.dropna()
    for thousands, point in (",.", ".,"):
        grouped = rf"-?([1-9]\d{{0,2}}([{thousands}]\d{{3}})+|\d+)([{point}]\d+)?"
        is_sure = (thousands == "," and list(signs) in (["$"], ["£"])) or not given.str.fullmatch(
            r"-?([1-9]\d{0,2}[.,]\d{3}|\d+)"
        ).all()
        if is_sure and given.str.contains(",").any() and given.str.fullmatch(grouped).all():
            return texts.str.replace(thousands, "").str.replace(point, ".")
    return texts
