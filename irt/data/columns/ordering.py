"""Columns that have an order: numbers and dates, which users may have written as text.

Dates are understood here and nowhere else. An ISO date starts with its year. A local date, such as
03/04/2024 or 3 April 2024, does not, and is read only if it can be read in just one way.
"""

import operator
import re
from collections.abc import Sequence
from typing import Any, Literal

import pandas as pd

from irt.errors import IrtError, option
from irt.io.ids import as_text, is_number
from irt.text.phrases import quoted

DateOrder = Literal["dmy", "mdy"]  # Whether the day or the month comes first in a local date.

ORDER = re.compile(r"(<=|>=|<|>)(.*)", re.S)  # A comparison as users type it: a sign and a value.
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}

BLANKS = ("na", "n/a", "#n/a", "nan", "null", "none", "-", "")
_CURRENCY = "[$€£¥]"
_COMPACT_DAY = r"(?:199|20\d)\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"  # As in 20250131.
_COMPACT_DAY_RANGE = (19_900_000, 21_000_000)
DAY = rf"(?:\d{{4}}-\d\d-\d\d|\d{{4}}/\d\d/\d\d|{_COMPACT_DAY})"
_ISO_DATE = rf"(?:\d{{4}}-\d\d|{DAY}(?:[T ].*)?)"  # A month, or a day with any time.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_LOCAL_DATE = (
    r"(?:\d\d?[/.-]\d\d?[/.-](?:19|20)\d\d"  # As in 03.04.2024,
    r"|\d\d?/\d\d?/\d\d"  # or 3/4/24,
    rf"|\d\d?(?:st|nd|rd|th|\.)?[ -]{_MONTH}[ -]\d{{2,4}}"  # or 3rd April 2024,
    rf"|{_MONTH} (?:\d\d?(?:st|nd|rd|th)?,? )?\d{{4}})"  # or April 3, 2024 or April 2024,
    r"(?:,? \d\d?:.*)?"  # each with any time.
)
_MOST_ARE_DATED = 0.8  # A column dates the subjects if more than this share of them have a value.


def as_ordered(column: "pd.Series[Any]") -> "pd.Series[Any] | None":
    """Return a column of dates as times in UTC, one of numbers as floats, and any other as None.

    Every value must be readable, apart from blanks and words such as `n/a`, which become gaps.
    Numbers count as dates if all are days from 1990 to 2099, written like 20250131.
    """
    if is_number(column) and not _may_be_compact_days(column):
        return column.astype(float)
    texts = _without_blanks(column)
    readings = _readings_of_local_dates(texts)
    if len(readings) == 1:
        texts = readings[0]
    are_dates = texts.dropna().str.fullmatch(_ISO_DATE).all()
    values = _parsed_dates(texts) if are_dates else _parsed_numbers(texts)
    return values if values.count() == texts.count() else None


def ordered(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return a column as `as_ordered` does, or raise an error that says why it has no order."""
    values = as_ordered(column)
    if values is None:
        raise IrtError(_why_unordered(column))
    return values


def with_iso_dates(table: pd.DataFrame, order: DateOrder) -> pd.DataFrame:
    """Return only the columns of local dates, read in that order and written as 2024-04-03."""
    columns = {}
    for name, column in table.items():
        readings = _readings_of_local_dates(_without_blanks(column), [order])
        if readings:
            columns[name] = readings[0]
    return pd.DataFrame(columns, table.index)


def as_iso(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Return a column of dates written as 2024-04-03, which every program can read.

    A time of day is kept. A column whose values all start like `2024-` is returned as it is.
    """
    is_iso = _without_blanks(column).dropna().str.match(r"\d{4}-").all()
    return column if is_iso else _written_as_iso(ordered(column))


def date_column(subjects: pd.DataFrame, least: int = 4) -> "pd.Series[Any] | None":
    """Return the first column with a date for over 80% of the subjects, or None.

    It must also have `least` different dates, or more.
    """
    for _, column in subjects.items():
        values = as_ordered(column)
        if values is None or not _are_times(values):
            continue
        if values.notna().mean() > _MOST_ARE_DATED and values.nunique() >= least:
            return values
    return None


def satisfies(column: "pd.Series[Any]", sign: str, value: str) -> "pd.Series[bool]":
    """Mark the rows that meet a comparison such as `>= 2025-01-31`. The `sign` may also be `=`.

    A day, a month or a year stands for all of the times within it. A blank satisfies nothing.
    """
    values = ordered(column)
    value = value.strip()
    if not _are_times(values):
        number = _parsed_numbers(pd.Series([value])).iloc[0]
        if pd.isna(number):
            raise IrtError(f"Cannot compare {column.name} with {quoted(value)}. Give a number.")
        return _compared(values, sign, number, number)

    start = _parsed_dates(pd.Series([value])).iloc[0]
    if pd.notna(start):
        return _compared(values, sign, start, _end_of_period(start, value))
    if re.fullmatch(r"\d{8}", value):  # 20240000 is no date, but compares with those like 20240131.
        compact_days = values.dt.strftime("%Y%m%d").astype(float)
        return _compared(compact_days, sign, float(value), float(value))
    raise IrtError(
        f"Cannot compare {column.name} with {quoted(value)}. Give a date like 2025-01-31."
    )


def falls_on(column: "pd.Series[Any]", text: str) -> "pd.Series[bool] | None":
    """Mark the rows within the day, month or year `text`. Return None unless both are dates."""
    if not re.fullmatch(rf"\d{{4}}|{_ISO_DATE}", text):
        return None
    values = as_ordered(column)
    if values is None or not _are_times(values):
        return None
    return satisfies(column, "=", text)


def _are_times(values: "pd.Series[Any]") -> bool:
    return values.dtype.kind == "M"


def _may_be_compact_days(numbers: "pd.Series[Any]") -> bool:
    return bool(numbers.count() and numbers.dropna().between(*_COMPACT_DAY_RANGE).all())


def _without_blanks(column: "pd.Series[Any]") -> "pd.Series[str]":
    """Return a column as stripped text, with a gap for any word such as `n/a`."""
    texts = as_text(column).str.strip()
    return texts.mask(texts.str.lower().isin(BLANKS))


def _why_unordered(column: "pd.Series[Any]") -> str:
    texts = _without_blanks(column).dropna()
    if len(_readings_of_local_dates(texts)) > 1:
        return (
            f"The column {column.name} has dates such as {quoted(texts.iloc[0])}, in which the day "
            f"or the month may come first. Build with {option('date_order', 'dmy')} or "
            f"{option('date_order', 'mdy')}, or write them like 2025-01-31."
        )
    if len(_currencies_in(texts)) > 1:
        return f"The column {column.name} mixes currencies, so it has no order. Use one."
    unreadable = _likeliest_at_fault(texts)
    place = f" for {unreadable.index[0]}" if unreadable.index.name else ""
    return (
        f"The column {column.name} has {quoted(unreadable.iloc[0])}{place}, so it has no order. "
        "Write all of it as plain numbers, or as dates like 2025-01-31."
    )


def _likeliest_at_fault(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Return the texts that keep a column from being read as dates or numbers.

    One word among decimal commas leaves all of them unread. So if some texts are no number under
    either way of writing numbers, only those are returned.
    """
    if texts.str.fullmatch(_ISO_DATE).any():
        return texts[_parsed_dates(texts).isna()]
    unread = texts[_parsed_numbers(texts).isna()]
    is_digits = unread.str.fullmatch(rf"{_CURRENCY}?\s*-?\d[\d.,]*\s*{_CURRENCY}?")
    return unread if is_digits.all() else unread[~is_digits]


def _compared(values: "pd.Series[Any]", sign: str, start: Any, end: Any) -> "pd.Series[bool]":
    """Compare values with the span from `start` to `end`, taken as a whole."""
    if sign == "=":
        return values.between(start, end)
    bound = end if sign in ("<=", ">") else start
    result: pd.Series[bool] = _COMPARISONS[sign](values, bound)
    return result


def _end_of_period(start: pd.Timestamp, text: str) -> pd.Timestamp:
    """Return the last moment of the year, month or day that `text` names, or else `start`."""
    for pattern, period in ((r"\d{4}", "Y"), (r"\d{4}-\d\d", "M"), (DAY, "D")):
        if re.fullmatch(pattern, text):
            return start.to_period(period).end_time
    return start


def _parsed_dates(texts: "pd.Series[str]") -> "pd.Series[Any]":
    """Parse ISO dates as times in UTC, with a gap for any other text."""
    return pd.to_datetime(texts, errors="coerce", format="ISO8601", utc=True).dt.tz_localize(None)


def _written_as_iso(times: "pd.Series[Any]") -> "pd.Series[str]":
    return as_text(times.dt.strftime("%Y-%m-%dT%H:%M:%S")).str.removesuffix("T00:00:00")


def _readings_of_local_dates(
    texts: "pd.Series[str]", orders: Sequence[DateOrder] = ("dmy", "mdy")
) -> list["pd.Series[str]"]:
    """Return each different way in which all of the texts can be local dates, as ISO dates."""
    stated = texts.dropna()
    if stated.empty or not stated.str.fullmatch(_LOCAL_DATE, case=False).all():
        return []
    leading_number = pd.to_numeric(texts.str.extract(r"^(\d\d?)[/.-]\d")[0])
    readings: list[pd.Series[str]] = []
    for order in orders:
        day_first = order == "dmy"
        times = pd.to_datetime(texts, errors="coerce", format="mixed", dayfirst=day_first, utc=True)
        # pandas turns a date round in silence if it cannot be in the order asked for.
        expected_number = times.dt.day if day_first else times.dt.month
        was_turned = (leading_number - expected_number).abs().gt(0).any()
        if was_turned or times.count() < len(stated):
            continue
        reading = _written_as_iso(times.dt.tz_localize(None))
        if not any(reading.equals(other) for other in readings):
            readings.append(reading)
    return readings


def _parsed_numbers(texts: "pd.Series[str]") -> "pd.Series[float]":
    """Parse numbers, with a gap for any other text."""
    return pd.to_numeric(_as_plain_numbers(texts).astype(object), errors="coerce").astype(float)


def _currencies_in(texts: "pd.Series[str]") -> list[str]:
    return list(texts.str.extract(f"({_CURRENCY})")[0].dropna().unique())


def _as_plain_numbers(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Take out a currency's sign and marks for thousands, and write a decimal comma as a point.

    The sign goes only if the column has a single currency. 1,250 may be either a thousand and more
    or one and a quarter. It is left as it is, unless another value shows which, or it is in dollars
    or pounds. Commas and points also stay if no one way of writing numbers fits every value.
    """
    currencies = _currencies_in(texts)
    if len(currencies) == 1:
        texts = texts.str.replace(rf"\s*{_CURRENCY}\s*", "", regex=True)
    stated = texts.dropna()
    if not stated.str.contains(",").any():
        return texts
    is_unclear = stated.str.fullmatch(r"-?([1-9]\d{0,2}[.,]\d{3}|\d+)").all()
    is_english_money = currencies in (["$"], ["£"])
    if (is_english_money or not is_unclear) and _are_written_with(stated, thousands=",", point="."):
        return texts.str.replace(",", "")
    if not is_unclear and _are_written_with(stated, thousands=".", point=","):
        return texts.str.replace(".", "").str.replace(",", ".")
    return texts


def _are_written_with(texts: "pd.Series[str]", thousands: str, point: str) -> bool:
    number = rf"-?([1-9]\d{{0,2}}([{thousands}]\d{{3}})+|\d+)([{point}]\d+)?"
    return bool(texts.str.fullmatch(number).all())
