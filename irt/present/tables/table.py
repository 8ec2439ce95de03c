"""A result's table with its sentences, and how it is written as plain text, Markdown or LaTeX."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irt.present import latex, markdown
from irt.present.tables.columns import BEST, TIED, Column, Row


class Style(NamedTuple):
    """How one format writes a cell.

    Attributes:
        escape: Keeps a user's text from being taken as markup.
        best: The form of the best cell of a column, with %s for its text.
        tied: The form of a cell that may be the best.
        names: What the key calls those two forms.
    """

    escape: Callable[[str], str]
    best: str
    tied: str
    names: tuple[str, str]

    def cell(self, column: Column, row: Row) -> str:
        text = self.escape(column.text(row))
        mark = column.mark(row) if column.mark else ""
        if mark == BEST:
            return self.best % text
        if mark == TIED:
            return self.tied % text
        return text


PLAIN = Style(str, "★ %s", "☆ %s", ("★", "☆"))
MARKDOWN = Style(markdown.escape, "**%s**", "_%s_", ("Bold", "Italic type"))
LATEX = Style(latex.escape, r"\textbf{%s}", r"\underline{%s}", ("Bold", "Underlining"))


@dataclass(frozen=True, eq=False)
class Table:
    """A result, described once for every front end.

    Attributes:
        title: Its heading on a page.
        frame: Every row and field. Programs get this, as CSV or JSON.
        columns: What people see of it.
        lead: Sentences that go before it.
        notes: Sentences that go after it.
        listed: The rows that people see, where those are not all of the frame's.
        shrinks: Whether LaTeX should shrink it to the line, which needs the package graphicx.
    """

    title: str
    frame: pd.DataFrame
    columns: Sequence[Column]
    lead: Sequence[str] = ()
    notes: Sequence[str] = ()
    listed: pd.DataFrame | None = None
    shrinks: bool = False

    @property
    def shown(self) -> pd.DataFrame:
        """The rows that people see."""
        return self.frame if self.listed is None else self.listed

    def cells(self, most: int | None = None, style: Style = PLAIN) -> list[list[str]]:
        """Write the cells of the first `most` rows, or of all."""
        rows = rows_of(self.shown[:most])
        return [[style.cell(column, row) for column in self.columns] for row in rows]

    def key(self, style: Style = PLAIN) -> list[str]:
        """Return the sentence that explains the marks, if any column has them."""
        if not any(column.mark for column in self.columns):
            return []
        best, tied = style.names
        return [
            f"{best} marks the best result in each column. {tied} marks a result that is not "
            "clearly worse than the best."
        ]

    def to_markdown(self, most: int | None = None, header: Sequence[str] = ()) -> str:
        """Write the table without its sentences. `header` replaces the columns' own headings."""
        headings = header or [column.heading for column in self.columns]
        return markdown.escaped_table(
            header=[markdown.escape(heading) for heading in headings],
            rows=self.cells(most, MARKDOWN),
            is_text=[column.is_text for column in self.columns],
        )

    def to_latex(self, most: int | None = None) -> str:
        """Write the table without its sentences."""
        text = latex.table(
            header=[column.label for column in self.columns],
            rows=self.cells(most, LATEX),
            is_text=[column.is_text for column in self.columns],
            groups=[column.group for column in self.columns],
        )
        return latex.within_line(text) if self.shrinks else text


def rows_of(frame: pd.DataFrame, unknown: float | None = np.nan) -> list[dict[Any, Any]]:
    """Return a frame's rows as plain Python values, with `unknown` for any that is missing.

    The index is among the fields, if it has a name.
    """
    flat = frame.reset_index(drop=frame.index.names == [None]).astype(object)
    return flat.where(flat.notna(), unknown).to_dict("records")
