"""The conditions of `--where`."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from irt.errors import IrtError, notify
from irt.text.phrases import likest_first, listing, quoted

if TYPE_CHECKING:
    from irt import ResponseMatrix

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|=|<|>)(.*)", re.S)


def narrowed_by(matrix: "ResponseMatrix", conditions: list[str]) -> "ResponseMatrix":
    """Values that one column must equal are alternatives. All else must hold at once."""
    known = {*matrix.items.columns, *matrix.subjects.columns, *matrix.responses.columns}
    equal: dict[str, list[str]] = {}
    tests = []
    for text in conditions:
        column, sign, value = text.partition("=")
        if not (sign and column in known):  # A column's own name may hold a sign.
            if not (match := _CONDITION.fullmatch(text)):
                raise IrtError(f'--where takes COLUMN=VALUE, or != < > <= >=, not "{text}".')
            column, sign, value = (part.strip() for part in match.groups())
        if sign == "=":
            equal.setdefault(column, []).append(value)
        else:
            tests.append((column, _test(sign, value)))
    matrix = matrix.where(**equal) if equal else matrix
    for column, test in tests:
        matrix = matrix.where(**{column: test})
    return matrix


def _test(sign: str, value: str) -> Callable[[Any], Any]:
    from irt.data.columns.ordering import as_ordered, falls_on, ordered, satisfies
    from irt.io.labels import as_normal_text, normal_id

    def differs(column: Any) -> Any:
        texts = as_normal_text(column)
        is_same = texts.isin([normal_id(value)])
        if falls_on(column, value) is not None or not (is_same.any() or as_ordered(column) is None):
            is_same = satisfies(column, "=", value)
        if not is_same.any():
            _refuse_misspelling(str(column.name), value, list(texts.dropna().unique()))
            notify(f"No {column.name} is {value}, so that condition left out nothing.")
        return ~is_same

    def compares(column: Any) -> Any:
        if n_blank := ordered(column).isna().sum():
            notify(f"Left out {n_blank:,} with no {column.name}.")
        return satisfies(column, sign, value)

    return differs if sign == "!=" else compares


def _refuse_misspelling(column: str, value: str, present: list[str]) -> None:
    """A status may rightly be absent tonight. An id, or nearly a value, is a slip."""
    alike = [text for text in present if text.casefold() == value.casefold()]
    alike = alike or get_close_matches(value, present, cutoff=0.85)
    if alike or column in ("subject", "item"):
        offered = alike or likest_first(present, [value])
        raise IrtError(
            f"No {column} is {quoted(value)}, so --where would leave out nothing. "
            f"Its values include {listing(offered, 12)}."
        )
