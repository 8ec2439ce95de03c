"""The HTML that a result's `_repr_html_` gives a notebook."""

from collections.abc import Iterable
from html import escape

import pandas as pd

ROWS_SHOWN = 12


def summary(title: str, lines: Iterable[str], table: pd.DataFrame) -> str:
    """Return a heading, some lines and the first and last rows of a table. All text is escaped."""
    text = "<br>".join(escape(line) for line in lines)
    rows = table.to_html(max_rows=ROWS_SHOWN, float_format="{:.3f}".format, na_rep="", border=0)
    return f"<div><p><strong>{escape(title)}</strong><br>{text}</p>{rows}</div>"
