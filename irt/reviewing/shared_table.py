"""A CSV file with rows by item, which people and other processes may edit while irt does.

The review page keeps its verdicts in such a file, and a judge its opinions. Whatever others have
put there must survive, so every cell stays the text that was typed, the headings keep their
spelling, and each change is made to the file as it is at that moment. Text that a spreadsheet would
run as a formula is saved after an apostrophe, which reading takes off.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.versions.side_tables import heading_of, read_as_typed
from irt.errors import IrtError, without_notices
from irt.io import inputs
from irt.io.atomic_writes import locked, replacing_file
from irt.io.ids import TEXT
from irt.text.spreadsheet import kept_as_typed, write_csv


@dataclass
class Rows:
    """The content of the file. Methods take a column's standard name, however the file spells it.

    Attributes:
        cells: The text of every cell, or "". Rows are numbered from 0.
        items: The ids of the matrix's items.
    """

    cells: pd.DataFrame
    items: "pd.Index[str]"

    def column(self, name: str) -> "pd.Series[str]":
        """Return a column, which is blank if the file lacks it."""
        blank = pd.Series("", self.cells.index, TEXT)
        return self.cells.get(self._heading(name), blank)

    def has_column(self, name: str) -> bool:
        """Say whether the file has a column."""
        return self._heading(name) in self.cells.columns

    def find(self, item: str, author_column: str, author: str) -> int | None:
        """Return the number of the item's last row by `author`, or None if it has none."""
        spellings = [item]
        # An id that a spreadsheet would turn into a number or a date is written after an
        # apostrophe. That spelling means this item, unless it is the id of another.
        if f"'{item}" not in self.items:
            spellings.append(f"'{item}")
        is_match = self.column("item").isin(spellings) & (self.column(author_column) == author)
        matches = self.cells.index[is_match]
        return int(matches[-1]) if len(matches) else None

    def get(self, row: int | None, names: Sequence[str]) -> dict[str, str]:
        """Return some cells of a row, by their columns' names. For None they are all blank."""
        if row is None:
            return dict.fromkeys(names, "")
        return {name: self.column(name)[row] for name in names}

    def put(self, row: int | None, item: str, fields: Mapping[str, str]) -> None:
        """Set some cells of a row or, for None, of a new last row. Missing columns are added."""
        if row is None:
            row = len(self.cells)
            fields = {"item": kept_as_typed(item), **fields}
        headings = [self._heading(name) for name in fields]
        new_headings = [heading for heading in headings if heading not in self.cells.columns]
        grown = self.cells.reindex(
            index=pd.RangeIndex(max(row + 1, len(self.cells))),
            columns=[*self.cells.columns, *new_headings],
        )
        self.cells = grown.astype(TEXT).fillna("")
        self.cells.loc[row, headings] = list(fields.values())

    def remove_if_blank(self, row: int) -> None:
        """Remove a row that holds nothing but its item's id. Later rows move up."""
        others = self.cells.drop(columns=self._heading("item"))
        if (others.loc[row] == "").all():
            self.cells = self.cells.drop(index=row).reset_index(drop=True)

    def _heading(self, name: str) -> str:
        return heading_of(name, list(self.cells.columns)) or name


@dataclass(frozen=True)
class SharedTable:
    """The file, which need not exist yet.

    Attributes:
        path: Where it is. It may not be a file that this command or the matrix was read from.
        matrix: The matrix whose items its rows are about.
        columns: The columns that a new file has after `item`. An existing file must have `item` and
            the first of these, or it is taken for some other file and refused.
    """

    path: Path
    matrix: ResponseMatrix
    columns: tuple[str, ...]
    # The cells that were last parsed, by the file's bytes. Reading is far quicker than parsing.
    _last_parsed: dict[bytes, pd.DataFrame] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        inputs.check_not_read(self.path)
        self.matrix.benchmark.check_not_source(self.path)

    def check_is_csv(self) -> None:
        """Refuse a path whose name promises another format than the CSV that `editing` writes."""
        if self.path.suffix.lower() != ".csv":
            raise IrtError(f"{self.path} would be written as CSV. Give a name that ends in .csv.")

    def read(self) -> Rows:
        """Return the rows that the file has at this moment, as a copy that is free to change."""
        return Rows(self._read_cells(), self.matrix.items.index)

    @contextmanager
    def editing(self) -> Iterator[Rows]:
        """Lock the file and give its rows to be changed. They are on disk when the block ends.

        If the block raises an error, the file stays as it was.
        """
        with locked(self.path):
            rows = self.read()
            yield rows
            self._write_cells(rows.cells)

    def _read_cells(self) -> pd.DataFrame:
        content = self.path.read_bytes() if self.path.is_file() else b""
        if not content:
            return pd.DataFrame(columns=["item", *self.columns], dtype=TEXT)
        cells = self._last_parsed.get(content)
        if cells is None:
            cells = self._parse()
            # Someone may have written to the file since `content` was read.
            if self.path.read_bytes() == content:
                self._last_parsed.clear()
                self._last_parsed[content] = cells
        return cells.copy()

    def _parse(self) -> pd.DataFrame:
        # A file that irt reads is normally noted as an input, and never written over. This one is
        # read within a guard of its own, so that the note is forgotten.
        with inputs.guarded(), without_notices():
            cells = read_as_typed(self.path).fillna("")
        for name in ("item", self.columns[0]):
            if not heading_of(name, list(cells.columns)):
                raise IrtError(
                    f"{self.path} has no column {name}, so it was left alone. Name another file."
                )
        return cells

    def _write_cells(self, cells: pd.DataFrame) -> None:
        # This encoding starts with a byte order mark, which tells Excel that the file is UTF-8.
        with (
            replacing_file(self.path) as scratch,
            scratch.open("w", encoding="utf-8-sig", newline="") as stream,
        ):
            write_csv(cells, stream)
            stream.flush()
            os.fsync(stream.fileno())
