"""Reads the conditions of `--where`, such as `topic=law` or `date>=2025-01`, and applies them.

A condition's column may be one of the matrix's subjects, of its items or of its responses. What
a condition means is decided in `irt.data.operations.conditions`, as it is for `matrix.where`.
"""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, NamedTuple

from irt.errors import IrtError

if TYPE_CHECKING:
    from irt import ResponseMatrix

_CONDITION = re.compile(r"(?P<column>.+?)(?P<sign>!=|<=|>=|=|<|>)(?P<value>.*)", re.DOTALL)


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
    from irt.data.operations.conditions import Condition, Inequality

    columns = {*matrix.items.columns, *matrix.subjects.columns, *matrix.responses.columns}
    conditions = [_parse(text, columns) for text in texts]

    alternatives = defaultdict(list)
    for condition in conditions:
        if condition.sign == "=":
            alternatives[condition.column].append(condition.value)
    if alternatives:
        # As a `Condition`, a value such as the one in `size=<7B` is never taken for a comparison.
        matrix = matrix.where(**{name: Condition(values) for name, values in alternatives.items()})

    for condition in conditions:
        if condition.sign != "=":
            comparison = Inequality(condition.sign, condition.value)
            matrix = matrix.where(**{condition.column: Condition(comparisons=(comparison,))})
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
