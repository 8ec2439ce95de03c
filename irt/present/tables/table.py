"""A result as a table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from irt.present import latex, markdown
from irt.present.tables.columns import BEST, TIED, Column, Row


class Style(NamedTuple):
    """How a format writes a cell, and the two marks with their names."""

    escape: Callable[[str], str]
    best: str
    tied: str
    names: tuple[str, str]

    def cell(self, column: Column, row: Row) -> str:
        forms = {BEST: self.best, TIED: self.tied}
        return forms.get(column.mark(row) if column.mark else "", "%s") % self.escape(
            column.text(row)
        )


PLAIN = Style(str, "★ %s", "☆ %s", ("★", "☆"))
MARKDOWN = Style(markdown.escape, "**%s**", "_%s_", ("Bold", "what is in italics"))
LATEX = Style(latex.escape, r"\textbf{%s}", r"\underline{%s}", ("Bold", "what is underlined"))


@dataclass(frozen=True, eq=False)
class Table:
    """Programs get `frame`, whole. People get its `columns`, between `lead` and `notes`.

    `listed` holds the rows for people, where those are not all of the frame's.
    """

    title: str
    frame: pd.DataFrame
    columns: Sequence[Column]
    lead: Sequence[str] = ()
    notes: Sequence[str] = ()
    listed: pd.DataFrame | None = None
    shrinks: bool = False  # to the line, in LaTeX, which then needs one more package

    @property
    def shown(self) -> pd.DataFrame:
        return self.frame if self.listed is None else self.listed

    def cells(self, most: int | None = None, style: Style = PLAIN) -> list[list[str]]:
        return [
            [style.cell(one, row) for one in self.columns] for row in rows_of(self.shown[:most])
        ]

    def key(self, style: Style = PLAIN) -> list[str]:
        """What the marks mean, if there are any."""
        words = "{} is the best of its column, and {} may be: no other is surely better."
        return [words.format(*style.names)] * any(one.mark for one in self.columns)

    def to_markdown(self, most: int | None = None, header: Sequence[str] = ()) -> str:
        """The table alone, without its sentences."""
        header = list(map(markdown.escape, header or [one.heading for one in self.columns]))
        is_text = [one.is_text for one in self.columns]
        return markdown.escaped_table(header, self.cells(most, MARKDOWN), is_text)

    def to_latex(self, most: int | None = None) -> str:
        header, is_text, groups = zip(
            *((one.label, one.is_text, one.group) for one in self.columns), strict=True
        )
        text = latex.table(header, self.cells(most, LATEX), is_text, groups)
        return latex.within_line(text) if self.shrinks else text


def rows_of(frame: pd.DataFrame, unknown: float | None = np.nan) -> list[dict[Any, Any]]:
    """With the index among the fields, where it has a name."""
    flat = frame.reset_index(drop=frame.index.names == [None]).astype(object)
    return flat.where(flat.notna(), unknown).to_dict("records")
