"""Writes CSV that is safe to open in a spreadsheet.

A spreadsheet runs text such as `=1+1` as a formula, and saves text such as `007` in another form.
An apostrophe in front stops both.

- `write_csv` puts one before every formula, and irt's table reader takes it off again.
- For ids such as `007` the caller adds one with `kept_as_typed`. The table reader leaves that one,
  so code that matches those ids takes it off.
"""

import re
from pathlib import Path
from typing import IO

import pandas as pd

# The start of a formula. Text such as '=1 gains an apostrophe too, since the reader takes one off.
FORMULA = re.compile(r"'*[=+\-@\t\r]")

# What a spreadsheet would save in another form: 007, 1e5, 3/4, SEPT2 or TRUE, but not 12.
_CONVERTED = re.compile(
    r"""
    (?! (0 | [1-9]\d{0,10}) $ )         # A plain whole number of up to 11 digits stays as it is.
    (
        (?=.*\d)                        # Text with a digit, made only of the parts of
        ( [\d\s.,:/e+%$€£()-]           # numbers,
        | (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec) [a-z]{0,6}      # dates
        | [ap]m                         # and times.
        )+
        | true | false
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TOO_LONG_TO_BE_CONVERTED = 60


def kept_as_typed(text: str) -> str:
    """Put an apostrophe before an id, such as 007, that a spreadsheet would alter."""
    if len(text) < _TOO_LONG_TO_BE_CONVERTED and _CONVERTED.fullmatch(text):
        return f"'{text}"
    return text


def write_csv(table: pd.DataFrame, stream: IO[str], line_end: str = "\r\n") -> None:
    """Write the columns, and not the index. No cell and no heading can run as a formula."""
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(_not_a_formula)
    table.rename(columns=_not_a_formula).to_csv(stream, index=False, lineterminator=line_end)


def save_csv(table: pd.DataFrame, path: Path) -> None:
    """Save the table in UTF-8, as `write_csv` writes it."""
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_csv(table, stream)


def _not_a_formula(value: object) -> object:
    if isinstance(value, str) and FORMULA.match(value):
        return f"'{value}"
    return value
