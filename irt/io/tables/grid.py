"""A table as typed: cells of text, coded against one vocabulary."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from itertools import count as counter
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from irt import limits
from irt.arrays import Bools, Ints, check_dense
from irt.errors import IrtError
from irt.io.ids import TEXT, categorical
from irt.text.spreadsheet import FORMULA

EMPTY = 0  # the code of an empty cell
_SPACE = " \t\r\n\v\f\xa0\u200b\u202f\u2009\u3000\ufeff\x1a"


@dataclass(frozen=True)
class Grid:
    """`cells[row, column]` indexes `labels`. `numbers` gives each row's number in the file."""

    place: str
    cells: Ints
    labels: "pd.Index[str]"
    numbers: Ints
    header: tuple[str, ...] = ()
    row_word: str = "row"
    words: Mapping[str, float] = field(
        default_factory=dict
    )  # the user's own outcomes; NaN is a gap

    @classmethod
    def from_rows(cls, place: str, rows: Iterable[Sequence[str]]) -> Self:
        codes: dict[str, int] = defaultdict(counter(EMPTY + 1).__next__)
        codes[""] = EMPTY
        flat: list[int] = []
        parts, widths, width = [], [], 0
        for row in rows:
            flat.extend(map(codes.__getitem__, row))
            widths.append(len(row))
            if len(row) > width or len(flat) > 1 << 20:
                width = max(width, len(row))
                check_shape(place, len(widths), width)
                parts.append(np.array(flat, np.int32))
                flat.clear()
        check_shape(place, len(widths), width)
        cells = np.zeros((len(widths), width), np.int32)
        is_given = np.arange(width) < np.array(widths, int)[:, None]
        cells[is_given] = np.concatenate([*parts, np.array(flat, np.int32)])
        labels, recode = _vocabulary(pa.array(list(codes), pa.large_string()))
        return cls(place, recode[cells], labels, np.arange(1, len(widths) + 1))

    @classmethod
    def from_arrow(cls, place: str, columns: Sequence[pa.ChunkedArray]) -> Self:
        """From columns of text, plain or dictionary-encoded. A null is an empty cell."""
        coded = [pc.dictionary_encode(column).unify_dictionaries().chunks for column in columns]
        texts = [chunks[0].dictionary.cast(pa.large_string()) for chunks in coded]
        labels, recode = _vocabulary(pa.concat_arrays([pa.array([""], pa.large_string()), *texts]))
        cells = np.empty((len(columns[0]), len(columns)), np.int32, order="F")
        offset = 1
        for column, (chunks, text) in enumerate(zip(coded, texts, strict=True)):
            own, start = np.append(recode[offset : offset + len(text)], np.int32(EMPTY)), 0
            for chunk in chunks:
                indices = chunk.indices.fill_null(-1) if chunk.null_count else chunk.indices
                own.take(indices, out=cells[start : start + len(chunk), column], mode="wrap")
                start += len(chunk)
            offset += len(text)
        return cls(place, cells, labels, np.arange(1, len(cells) + 1))

    def unguarded(self) -> Self:
        """Without the apostrophes that keep a spreadsheet from running text as a formula."""
        plain = self.labels.str.replace(f"^'({FORMULA.pattern})", r"\1", regex=True)
        if plain.equals(self.labels):
            return self
        recode, labels = plain.factorize()
        return replace(
            self, cells=recode.astype(np.int32)[self.cells], labels=pd.Index(labels, dtype=TEXT)
        )

    def texts(self, codes: Ints) -> list[str]:
        return list(self.labels[codes])

    def column(self, index: int) -> pd.Categorical:
        """One column, with empty cells as gaps."""
        return categorical(self.cells[:, index] - 1, self.labels[1:])

    def distinct(self, codes: Ints) -> Ints:
        """The codes in use, apart from that of the empty cell."""
        used = np.zeros(len(self.labels), bool)
        used[codes] = True
        return np.flatnonzero(used[1:]) + 1

    def rows(self, keep: Bools | slice) -> Self:
        if isinstance(keep, np.ndarray) and keep.all():
            return self
        return replace(self, cells=self.cells[keep], numbers=self.numbers[keep])

    def columns(self, keep: Bools) -> Self:
        if keep.all():
            return self
        header = tuple(name for name, kept in zip(self.header, keep, strict=True) if kept)
        return replace(self, cells=self.cells[:, keep], header=header)

    def with_columns(
        self, columns: Mapping[str, Sequence[str]], dropping: Iterable[int] = ()
    ) -> Self:
        """With further columns of text at the end, in place of those at `dropping`."""
        kept = self.columns(~np.isin(np.arange(len(self.header)), list(dropping)))
        check_shape(self.place, len(self.cells), len(kept.header) + len(columns))
        texts = [self.labels.tolist(), *columns.values()]
        labels, codes = _vocabulary(pa.array(list(chain.from_iterable(texts)), pa.large_string()))
        added = codes[len(self.labels) :].reshape(len(columns), len(self.cells)).T
        cells = np.hstack([codes[kept.cells], added])
        return replace(kept, cells=cells, labels=labels, header=(*kept.header, *columns))

    def repeated(self, times: Ints | int) -> Self:
        """With each row so many times over."""
        check_shape(
            self.place, int(np.broadcast_to(times, len(self.cells)).sum()), len(self.header)
        )
        return replace(self, cells=self.cells.repeat(times, 0), numbers=self.numbers.repeat(times))

    def at(self, row: int) -> str:
        return f"{self.place}, {self.row_word} {self.numbers[row]}"


def check_shape(place: str, n_rows: int, n_columns: int) -> None:
    if n_columns > limits.TABLE_COLUMNS:
        raise IrtError(
            f"{place} has more than the limit of {limits.TABLE_COLUMNS:,} columns. "
            "Save it in long form, with one response on each row."
        )
    check_dense(n_rows, n_columns, place)


def _vocabulary(texts: pa.Array) -> tuple["pd.Index[str]", Ints]:
    """The distinct texts once tidied, and the new code of each. The first text is empty."""
    coded = pc.utf8_trim(texts, _SPACE).dictionary_encode()
    return pd.Index(coded.dictionary.to_pandas(), dtype=TEXT), coded.indices.to_numpy()
