"""Reads the conditions of `--where`, such as `topic=law` or `date>=2025-01`, and applies them.

A condition's column may be one of the matrix's subjects, of its items or of its responses.
"""

import functools
import re
from collections import defaultdict
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, NamedTuple

from irt.errors import IrtError, notify
from irt.text.phrases import likest_first, listing, quoted

if TYPE_CHECKING:
    import pandas as pd

    from irt import ResponseMatrix

_CONDITION = re.compile(r"(?P<column>.+?)(?P<sign>!=|<=|>=|=|<|>)(?P<value>.*)", re.DOTALL)
_ID_COLUMNS = ("subject", "item")
_LIKENESS_OF_MISSPELLING = 0.85  # at least, by difflib's ratio from 0 to 1
_N_VALUES_OFFERED = 12


class _Condition(NamedTuple):
    """The three parts of a text such as `cost<2`."""

    column: str
    sign: str
    value: str


def narrowed_by(matrix: "ResponseMatrix", texts: list[str]) -> "ResponseMatrix":
    """Keep the part of the matrix that meets the conditions.

    Values that one column must equal are alternatives: `topic=law` and `topic=maths` keep both
    topics. All else must hold at once.
    """
    columns = {*matrix.items.columns, *matrix.subjects.columns, *matrix.responses.columns}
    conditions = [_parse(text, columns) for text in texts]

    alternatives = defaultdict(list)
    for condition in conditions:
        if condition.sign == "=":
            alternatives[condition.column].append(condition.value)
    if alternatives:
        matrix = matrix.where(**alternatives)

    for condition in conditions:
        if condition.sign != "=":
            marks_rows_to_keep = functools.partial(_meets_inequality, condition=condition)
            matrix = matrix.where(**{condition.column: marks_rows_to_keep})
    return matrix


def _parse(text: str, columns: set[str]) -> _Condition:
    """Split a condition at its first sign.

    A column's name may hold a sign, as in `n<5=yes`. So if all that stands before the first `=` is
    one of `columns`, the split is there.
    """
    column, equals_sign, value = text.partition("=")
    if equals_sign and column in columns:
        return _Condition(column, "=", value)
    match = _CONDITION.fullmatch(text)
    if match is None:
        raise IrtError(f'--where takes COLUMN=VALUE, or != < > <= >=, not "{text}".')
    return _Condition(match["column"].strip(), match["sign"], match["value"].strip())


def _meets_inequality(column: "pd.Series[Any]", condition: _Condition) -> "pd.Series[bool]":
    if condition.sign == "!=":
        return _differs(column, condition.value)
    return _is_in_range(column, condition.sign, condition.value)


def _is_in_range(column: "pd.Series[Any]", sign: str, bound: str) -> "pd.Series[bool]":
    """Mark the numbers or dates that are on the right side of the bound. A blank is on neither."""
    from irt.data.columns.ordering import ordered, satisfies

    n_blank = ordered(column).isna().sum()
    if n_blank:
        notify(f"Left out {n_blank:,} with no {column.name}.")
    return satisfies(column, sign, bound)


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
    from irt.data.columns.ordering import as_ordered, falls_on, satisfies
    from irt.io.ids import as_normal_text, normal_id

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
    from irt.io.ids import as_normal_text

    present = list(as_normal_text(column).dropna().unique())
    alike = [text for text in present if text.casefold() == value.casefold()]
    if not alike:
        alike = get_close_matches(value, present, cutoff=_LIKENESS_OF_MISSPELLING)
    if alike or str(column.name) in _ID_COLUMNS:
        offered = alike or likest_first(present, [value])
        raise IrtError(
            f"No {column.name} is {quoted(value)}, so --where would leave out nothing. "
            f"Its values include {listing(offered, _N_VALUES_OFFERED)}."
        )
