"""A CSV with rows by item, which people and other processes may edit while we do."""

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
from irt.io.labels import TEXT
from irt.io.storage import locked, replacing_file
from irt.text.spreadsheet import kept_as_typed, write_csv


@dataclass
class Rows:
    """The cells as they were typed. Columns are asked for by their standard names."""

    cells: pd.DataFrame
    items: "pd.Index[str]"

    def column(self, name: str) -> "pd.Series[str]":
        return self.cells.get(self._heading(name), pd.Series("", self.cells.index, TEXT))

    def find(self, item: str, author: str, names: Sequence[str]) -> int | None:
        """The item's last row that has one of `names` in the column `author`."""
        ids = self.column("item")
        is_same = (ids == item) | ((ids == f"'{item}") & (f"'{item}" not in self.items))
        found = self.cells.index[is_same & self.column(author).isin(names)]
        return int(found[-1]) if len(found) else None

    def get(self, row: int | None, names: Sequence[str]) -> dict[str, str]:
        return {name: "" if row is None else self.column(name)[row] for name in names}

    def put(self, row: int | None, item: str, fields: Mapping[str, str]) -> None:
        if row is None:
            row, fields = len(self.cells), {"item": kept_as_typed(item), **fields}
        headed = {self._heading(name): value for name, value in fields.items()}
        columns = list(dict.fromkeys([*self.cells.columns, *headed]))
        grown = pd.RangeIndex(max(row + 1, len(self.cells)))
        self.cells = self.cells.reindex(index=grown, columns=columns).astype(TEXT).fillna("")
        self.cells.loc[row, list(headed)] = list(headed.values())

    def _heading(self, name: str) -> str:
        return heading_of(name, list(self.cells.columns)) or name


@dataclass(frozen=True)
class SharedTable:
    """Each change is made to the file as it is then, and is on disk when `editing` ends."""

    path: Path
    matrix: ResponseMatrix
    columns: tuple[str, ...]
    _parsed: dict[bytes, pd.DataFrame] = field(default_factory=dict, repr=False)  # the last read

    def __post_init__(self) -> None:
        inputs.check_not_read(self.path)
        self.matrix.benchmark.check_not_source(self.path)

    def check_is_csv(self) -> None:
        if self.path.suffix.lower() != ".csv":
            raise IrtError(f"{self.path} would be written as CSV. Give a name that ends in .csv.")

    def read(self) -> Rows:
        content = self.path.read_bytes() if self.path.is_file() else b""
        if (cells := self._parsed.get(content)) is not None:
            return Rows(cells.copy(), self.matrix.items.index)
        cells = pd.DataFrame(columns=["item", *self.columns], dtype=TEXT)
        if content:
            # Unlike other inputs, this one may be written over.
            with inputs.guarded(), without_notices():
                cells = read_as_typed(self.path).fillna("")
            for name in ("item", self.columns[0]):
                if not heading_of(name, list(cells.columns)):
                    raise IrtError(
                        f"{self.path} has no column {name}, so it was left alone. Name another "
                        "file."
                    )
            if self.path.read_bytes() == content:
                self._parsed.clear()
                self._parsed[content] = cells.copy()
        return Rows(cells, self.matrix.items.index)

    @contextmanager
    def editing(self) -> Iterator[Rows]:
        with locked(self.path):
            yield (rows := self.read())
            # The byte order mark tells Excel that this is UTF-8.
            with (
                replacing_file(self.path) as scratch,
                scratch.open("w", encoding="utf-8-sig", newline="") as stream,
            ):
                write_csv(rows.cells, stream)
                stream.flush()
                os.fsync(stream.fileno())
