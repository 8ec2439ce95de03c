"""A table of text, held so that work is done once for each distinct text and not for each cell.

A table of results may have millions of cells and few distinct texts. So a `Grid` lists each
distinct text once, as a *label*, and a cell holds only a *code*: the position of its label. To
learn something about every cell, work it out for the labels and index the answer by the cells:

    is_number = grid.labels.str.isdecimal()[grid.cells]

Rows and columns are always given by their positions, from 0. Every text is trimmed of `PADDING`.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irt import limits
from irt.arrays import Bools, Ints, check_dense
from irt.errors import IrtError
from irt.io.ids import TEXT, categorical
from irt.io.tables import names

EMPTY = 0  # The code of an empty cell.

# These are trimmed from both ends of every text: spaces of all widths, a byte-order mark, and the
# character with which DOS ended a file.
PADDING = " \t\r\n\v\f\xa0\u200b\u202f\u2009\u3000\ufeff\x1a"

_CODES_PER_BATCH = 1 << 20  # A list of codes is packed into an array once it is this long.


@dataclass(frozen=True)
class Grid:
    """A table whose cells are codes for its distinct texts.

    Attributes:
        place: What a message should call the table, such as its file's path.
        cells: The code of each cell, as rows x columns.
        labels: The text of each code. The first is the empty text, and some may be in no cell.
        row_numbers: Each row's number in the file, from 1, for messages.
        header: The heading of each column. It is empty until the header has been found.
        row_word: What a message should call a row.
        chosen_by: The option that chooses a table within this kind of file, if there is one.
        user_words: The user's own words for outcomes, in lower case, each with its value: 1 for a
            pass, 0 for a failure, and NaN for no result. `irt.readers.tables` sets and reads it.
    """

    place: str
    cells: Ints
    labels: "pd.Index[str]"
    row_numbers: Ints
    header: tuple[str, ...] = ()
    row_word: str = "row"
    chosen_by: str | None = None
    user_words: Mapping[str, float] = field(default_factory=dict)

    # Making one

    @classmethod
    def from_rows(cls, place: str, rows: Iterable[Sequence[str]]) -> Self:
        """Make a grid of rows of text. A short row is filled out with empty cells.

        The size is also checked after each batch of rows, so that a huge table is refused early.
        """
        code_of_text: dict[str, int] = defaultdict(itertools.count(EMPTY + 1).__next__)
        code_of_text[""] = EMPTY
        batches = []
        codes: list[int] = []
        row_widths = []
        width = 0
        for row in rows:
            codes.extend(map(code_of_text.__getitem__, row))
            row_widths.append(len(row))
            if len(row) > width or len(codes) > _CODES_PER_BATCH:
                width = max(width, len(row))
                check_shape(place, len(row_widths), width)
                batches.append(np.array(codes, np.int32))
                codes.clear()
        batches.append(np.array(codes, np.int32))

        n_rows = len(row_widths)
        check_shape(place, n_rows, width)
        cells = np.full((n_rows, width), EMPTY, np.int32)
        is_in_row = np.arange(width) < np.array(row_widths, int)[:, None]
        cells[is_in_row] = np.concatenate(batches)
        labels, new_code = _trimmed_labels(pa.array(list(code_of_text), pa.large_string()))
        return cls(place, new_code[cells], labels, np.arange(1, n_rows + 1))

    @classmethod
    def from_arrow(cls, place: str, columns: Sequence[pa.ChunkedArray]) -> Self:
        """Make a grid of Arrow's columns of text, plain or coded. A null is an empty cell."""
        coded_columns = [pc.dictionary_encode(column).unify_dictionaries() for column in columns]
        dictionaries = [
            column.chunk(0).dictionary.cast(pa.large_string()) for column in coded_columns
        ]
        empty_text = pa.array([""], pa.large_string())
        labels, codes = _trimmed_labels(pa.concat_arrays([empty_text, *dictionaries]))

        n_rows = len(columns[0])
        cells = np.empty((n_rows, len(columns)), np.int32, order="F")
        start = len(empty_text)
        for position, column in enumerate(coded_columns):
            end = start + len(dictionaries[position])
            _write_codes(column, codes[start:end], out=cells[:, position])
            start = end
        return cls(place, cells, labels, np.arange(1, n_rows + 1))

    @classmethod
    def from_codes(cls, place: str, cells: Ints, texts: Sequence[str]) -> Self:
        """Make a grid of cells that are positions in `texts`, whose first must be empty."""
        labels, new_code = _trimmed_labels(pa.array(texts, pa.large_string()))
        return cls(place, new_code[cells], labels, np.arange(1, len(cells) + 1))

    # Looking at it

    @property
    def n_rows(self) -> int:
        return len(self.cells)

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """The headings in the form in which they are compared, as `names.key_of` gives it."""
        return names.keys_of(self.header)

    def at(self, row: int) -> str:
        """Name a row for a message, as in `results.csv, row 14`."""
        return f"{self.place}, {self.row_word} {self.row_numbers[row]}"

    def text_at(self, row: int, column: int) -> str:
        return str(self.labels[self.cells[row, column]])

    def texts(self, codes: Ints) -> list[str]:
        return list(self.labels[codes])

    def column(self, position: int) -> pd.Categorical:
        """Return a column's texts, with a missing value for each empty cell."""
        return categorical(self.cells[:, position] - 1, self.labels[1:])

    def distinct(self, cells: Ints) -> Ints:
        """Return the distinct codes in some cells, lowest first, apart from `EMPTY`."""
        is_used = np.zeros(len(self.labels), bool)
        is_used[cells] = True
        is_used[EMPTY] = False
        return np.flatnonzero(is_used)

    def distinct_texts(self, columns: int | list[int]) -> "pd.Index[str]":
        """Return the distinct texts in a column or in several, apart from the empty one."""
        return self.labels[self.distinct(self.cells[:, columns])]

    def joint_codes(self, columns: Iterable[int]) -> Ints:
        """Number the rows from 0, giving one number to those that agree in all these columns."""
        codes = np.zeros(self.n_rows, np.int64)
        for column in columns:
            codes, _ = pd.factorize(codes * len(self.labels) + self.cells[:, column])
        return codes

    def n_distinct(self, *columns: int) -> int:
        """Count the distinct combinations of values in these columns. Empty counts as a value."""
        return int(self.joint_codes(columns).max(initial=-1)) + 1

    def tells_rows_apart(self, *columns: int) -> bool:
        """Tell whether no two rows agree in all these columns."""
        return self.n_distinct(*columns) == self.n_rows

    # Making another from it

    def select_rows(self, kept: Bools | slice) -> Self:
        if isinstance(kept, np.ndarray) and kept.all():
            return self
        return replace(self, cells=self.cells[kept], row_numbers=self.row_numbers[kept])

    def select_columns(self, is_kept: Bools) -> Self:
        if is_kept.all():
            return self
        header = tuple(itertools.compress(self.header, is_kept))
        return replace(self, cells=self.cells[:, is_kept], header=header)

    def without_columns(self, columns: Iterable[int]) -> Self:
        is_kept = np.ones(len(self.header), bool)
        is_kept[list(columns)] = False
        return self.select_columns(is_kept)

    def with_columns(self, columns: Mapping[str, Sequence[str]]) -> Self:
        """Add columns of text, by heading, after the others."""
        check_shape(self.place, self.n_rows, len(self.header) + len(columns))
        texts = list(itertools.chain(self.labels.tolist(), *columns.values()))
        labels, codes = _trimmed_labels(pa.array(texts, pa.large_string()))
        old_cells = codes[self.cells]
        new_cells = codes[len(self.labels) :].reshape(len(columns), self.n_rows).T
        cells = np.hstack([old_cells, new_cells])
        return replace(self, cells=cells, labels=labels, header=(*self.header, *columns))

    def with_rows_repeated(self, times: Ints | int) -> Self:
        """Repeat each row in place. `times` is one number for all rows, or one for each."""
        n_rows = int(np.broadcast_to(times, self.n_rows).sum())
        check_shape(self.place, n_rows, len(self.header))
        cells = self.cells.repeat(times, axis=0)
        return replace(self, cells=cells, row_numbers=self.row_numbers.repeat(times))


def check_shape(place: str, n_rows: int, n_columns: int) -> None:
    """Refuse a table that would have too many columns or too many cells."""
    if n_columns > limits.TABLE_COLUMNS:
        raise IrtError(
            f"{place} has more than the limit of {limits.TABLE_COLUMNS:,} columns. "
            "Save it in long form, with one response on each row."
        )
    check_dense(n_rows, n_columns, place)


def _trimmed_labels(texts: pa.Array) -> tuple["pd.Index[str]", Ints]:
    """Return the distinct texts once they are trimmed, and the code that each text then has.

    The first text must be empty, so that its code is `EMPTY`.
    """
    coded = pc.utf8_trim(texts, PADDING).dictionary_encode()
    return pd.Index(coded.dictionary.to_pandas(), dtype=TEXT), coded.indices.to_numpy()


def _write_codes(column: pa.ChunkedArray, code_of_entry: Ints, out: Ints) -> None:
    """Write a coded column into `out`, given the grid's code for each entry of its dictionary."""
    code_of_entry = np.append(code_of_entry, np.int32(EMPTY))  # A null becomes -1, and picks this.
    start = 0
    for chunk in column.chunks:
        entries = chunk.indices.fill_null(-1) if chunk.null_count else chunk.indices
        code_of_entry.take(entries, out=out[start : start + len(chunk)], mode="wrap")
        start += len(chunk)
