"""What it means for a column to meet a condition, in `matrix.where` and in commands alike.

A condition is made of plain values, which are alternatives, and of comparisons such as
`>=2025-06`, which must all hold.
"""

import numbers
import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data.columns.ordering import as_ordered, falls_on, ordered, satisfies
from irt.errors import IrtError, notify, option
from irt.io.ids import as_normal_text, is_number, natural_key, normal_id, texts_of
from irt.text.phrases import likest_first, listing, quoted

_COMPARISON = re.compile(r"(?P<sign>!=|<=|>=|<|>)(?P<value>.*)", re.DOTALL)
_ID_COLUMNS = ("subject", "item")
_LIKENESS_OF_MISSPELLING = 0.85  # at least, by difflib's ratio from 0 to 1
_N_VALUES_OFFERED = 12
_WORDS_FOR_TRUTH = {True: ("true", "yes", "1"), False: ("false", "no", "0")}


@dataclass(frozen=True)
class Inequality:
    """A sign, which is `!=`, `<`, `<=`, `>` or `>=`, and the value on its right."""

    sign: str
    value: str


@dataclass(frozen=True)
class Condition:
    """What is asked of one column. `where` takes it as it stands, and looks for no sign in it.

    Attributes:
        values: A row must have one of these. It is None if any value will do.
        comparisons: A row must meet all of these.
    """

    values: list[Any] | None = None
    comparisons: tuple[Inequality, ...] = ()


def condition_on(column: "pd.Series[Any]", wanted: object) -> Condition:
    """Sort a user's value, or list of values, into plain values and comparisons.

    A text that starts with a sign is a comparison, unless the column has that very text.
    """
    if isinstance(wanted, Condition):
        return wanted
    values = []
    comparisons = []
    present = None
    for value in _as_list(wanted):
        match = _COMPARISON.fullmatch(value) if isinstance(value, str) else None
        if match and present is None:
            present = set(as_normal_text(column).dropna().unique())
        if match and normal_id(value) not in (present or ()):
            comparisons.append(Inequality(match["sign"], match["value"].strip()))
        else:
            values.append(value)
    if comparisons and not values:
        return Condition(None, tuple(comparisons))
    return Condition(values, tuple(comparisons))


def meets(column: "pd.Series[Any]", condition: Condition, role: str) -> Bools:
    """Mark the rows that meet a condition. `role` is what a message calls a row, such as "item".

    A blank is neither above a value nor below it, and a notice counts those that go for that.
    """
    is_kept = np.ones(len(column), bool)
    if condition.values is not None:
        is_kept &= _has_any_value(column, condition.values, role)
    if any(comparison.sign != "!=" for comparison in condition.comparisons):
        n_blank = (ordered(column).isna() & is_kept).sum()
        if n_blank:
            notify(f"Left out {n_blank:,} with no {column.name}.")
    for comparison in condition.comparisons:
        if comparison.sign == "!=":
            is_kept &= as_marks(_differs(column, comparison.value))
        else:
            is_kept &= as_marks(satisfies(column, comparison.sign, comparison.value))
    return is_kept


def as_marks(truths: Any) -> Bools:
    """Return true and false values as a plain array, in which a gap is false."""
    return pd.array(truths, "boolean").to_numpy(bool, na_value=False)


def _as_list(wanted: object) -> list[Any]:
    if isinstance(wanted, pd.DataFrame):
        return texts_of(wanted)  # It says what to give instead.
    if isinstance(wanted, Iterable) and not isinstance(wanted, str):
        return list(wanted)
    return [wanted]


def _has_any_value(column: "pd.Series[Any]", wanted: list[Any], role: str) -> Bools:
    """Mark the rows that have one of the `wanted` values, and refuse a value that no row has."""
    texts = as_normal_text(column)
    present = set(texts.dropna().unique())
    wanted_texts = texts_of(wanted)
    is_kept = texts.isin(wanted_texts).to_numpy()
    unknown = []
    for value, text in zip(wanted, wanted_texts, strict=True):
        is_same = None if column.name in _ID_COLUMNS else _has_same_meaning(column, texts, value)
        if is_same is not None and is_same.any():
            is_kept = is_kept | as_marks(is_same)
        elif text not in present:
            unknown.append(text)
    if unknown:
        offered = likest_first(sorted(present, key=natural_key), unknown)
        raise IrtError(
            f"No {role} has {column.name} = {listing(map(quoted, unknown), last='or')}. "
            f"Its values are {listing(offered, _N_VALUES_OFFERED)}."
        )
    return is_kept


def _has_same_meaning(
    column: "pd.Series[Any]", texts: "pd.Series[str]", value: Any
) -> "pd.Series[bool] | None":
    """Mark the rows that have the value however they write it, or return None if only text counts.

    None and NaN stand for a blank. In a column of dates, a day, a month or a year stands for all of
    the times within it.
    """
    if pd.isna(value) is True:
        return column.isna()
    if isinstance(value, bool | np.bool_):
        return texts.str.lower().isin(_WORDS_FOR_TRUTH[bool(value)])
    is_within = None if column.name == "response" else falls_on(column, normal_id(value))
    if is_within is not None or not isinstance(value, numbers.Real):
        return is_within
    if is_number(column):
        return column == value
    if texts.eq(normal_id(value)).any():  # The version 1.1 is not the version 1.10.
        return None
    as_numbers = as_ordered(column)
    return None if as_numbers is None else as_numbers == value


def _differs(column: "pd.Series[Any]", value: str) -> "pd.Series[bool]":
    """Mark the rows that lack this value. If all do, refuse a misspelling or give a notice."""
    is_equal = _equals(column, value)
    if not is_equal.any():
        _refuse_misspelling(column, value)
        notify(f"No {column.name} is {value}, so that condition left out nothing.")
    return ~is_equal


def _equals(column: "pd.Series[Any]", value: str) -> "pd.Series[bool]":
    """Mark the rows that have this value.

    In a column of dates, a day, month or year stands for all of it. Otherwise the value is sought
    as text. If no row has that text, a column of numbers or dates is compared by value.
    """
    is_in_period = falls_on(column, value)
    if is_in_period is not None:
        return is_in_period
    has_same_text = as_normal_text(column).isin([normal_id(value)])
    if has_same_text.any() or as_ordered(column) is None:
        return has_same_text
    return satisfies(column, "=", value)


def _refuse_misspelling(column: "pd.Series[Any]", value: str) -> None:
    """Raise if a value that no row has looks misspelt.

    It looks so in a column of ids, or if it differs only in case from one of the column's values,
    or has a likeness of 0.85 or more to one. Any other may rightly be absent, as is `status!=error`
    on a night without errors.
    """
    present = list(as_normal_text(column).dropna().unique())
    alike = [text for text in present if text.casefold() == value.casefold()]
    if not alike:
        alike = get_close_matches(value, present, cutoff=_LIKENESS_OF_MISSPELLING)
    if alike or str(column.name) in _ID_COLUMNS:
        offered = alike or likest_first(present, [value])
        raise IrtError(
            f"No {column.name} is {quoted(value)}, so {option('where')} would leave out nothing. "
            f"Its values include {listing(offered, _N_VALUES_OFFERED)}."
        )
