"""Columns by which a table of items marks some of them to be left out."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from irt.errors import IrtError
from irt.text.phrases import listing, quoted

_MEANS_OUT = re.compile(
    r"(is_?|to_|should_)?(bad|broken|contaminated|drop(ped)?|excluded?|flagged|flawed|invalid"
    r"|mislabell?ed|removed?|skip(ped)?|wrong)"
)
_MEANS_IN = re.compile(r"(is_?|to_|should_)?(good|included?|keep|kept|ok|valid)")
_WORDS = {
    **dict.fromkeys(("true", "yes", "y", "x"), "1"),
    **dict.fromkeys(("false", "no", "n"), "0"),
}
_KEEP = r"(?i)\b(?:keep|fine|ok|okay)\b"
_REMARKS = ("comment", "comments", "note", "notes", "question", "reason", "reviewer", "text", "why")


def marked_to_go(table: pd.DataFrame, path: Path) -> "pd.Series[bool] | None":
    """The rows that a column such as `is_bad` or `keep` rules out; None if there is no such column.

    A mark may be a probability, and counts from 0.5. A row with an empty cell stays.
    """
    readings = {}
    for name in table.columns:
        if _MEANS_OUT.fullmatch(name):
            readings[name] = _marks(table[name], path) >= 0.5
        elif _MEANS_IN.fullmatch(name):
            readings[name] = _marks(table[name], path) < 0.5
    if "exclude" in readings:
        return readings["exclude"]
    if len({tuple(is_out) for is_out in readings.values()}) > 1:
        raise IrtError(
            f"{path} marks different items in its columns {listing(readings)}. Head the one that "
            "decides exclude, with 1 for the items to go."
        )
    return next(iter(readings.values()), None)


def _as_numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    texts = cells.str.strip().str.lower().replace(_WORDS).str.replace(",", ".")
    return pd.to_numeric(texts, errors="coerce").astype(float)


def _marks(cells: "pd.Series[str]", path: Path) -> "pd.Series[float]":
    numbers = _as_numbers(cells)
    odd = cells[cells.notna() & ~numbers.between(0, 1)]
    if len(odd):
        raise IrtError(
            f"{path}: the {cells.name} of {odd.index[0]} is {quoted(odd.iloc[0])}, which is no "
            "mark. Write 1 or 0, true or false, or yes or no."
        )
    return numbers


def check_is_plain_list(table: pd.DataFrame, path: Path, item_columns: Collection[str]) -> None:
    """Every row is meant to go only if no column could be there to say which rows do."""
    for name in table.columns:
        cells = table[name]
        numbers = _as_numbers(cells.dropna())
        is_marks = len(numbers) > 0 and numbers.isin([0, 1]).all()
        is_description = name in _REMARKS or name in item_columns
        varies = cells.nunique(dropna=False) > 1
        has_unmarked = is_marks and (varies or (numbers == 0).any())
        says_keep = name.startswith(("comment", "note")) and cells.str.contains(_KEEP).any()
        if has_unmarked or says_keep or (varies and not is_description):
            raise IrtError(
                f"{path} has a column {name}, which may say that only some of its items are to go. "
                "Keep only the ids of those, or add a column exclude with 1 for each."
            )
