"""A result as a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from irt.results.columns import Column
from irt.text import markdown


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

    @property
    def shown(self) -> pd.DataFrame:
        return self.frame if self.listed is None else self.listed

    def cells(self, most: int | None = None) -> list[list[str]]:
        return [[one.text(row) for one in self.columns] for row in rows_of(self.shown[:most])]

    def to_markdown(self, most: int | None = None) -> str:
        """The table alone, without its sentences."""
        header, is_text = zip(*((one.heading, one.is_text) for one in self.columns), strict=True)
        return markdown.table(header, self.cells(most), is_text)


def rows_of(frame: pd.DataFrame, unknown: float | None = np.nan) -> list[dict[Any, Any]]:
    """With the index among the fields, where it has a name."""
    flat = frame.reset_index(drop=frame.index.names == [None]).astype(object)
    return flat.where(flat.notna(), unknown).to_dict("records")
