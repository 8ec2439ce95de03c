"""Names for the types of arrays, and small array routines that every layer uses.

A *code* is a whole number from 0 that stands for a subject, an item or another category.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from irt import limits
from irt.errors import IrtError, option

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Array = NDArray[Any]

Z95 = 1.959963984540054  # 95% of a normal distribution lies within this many standard deviations.

_BLOCK_LENGTH = 2**18  # 2 MiB of 64-bit numbers


def blocks(length: int, size: int = _BLOCK_LENGTH) -> Iterator[slice]:
    """Cut `range(length)` into consecutive slices of at most `size`, which is taken as 1 or more.

    Working through a long array slice by slice keeps the temporary arrays small.
    """
    size = max(size, 1)
    for start in range(0, length, size):
        yield slice(start, min(start + size, length))


def even_blocks(length: int, size: int) -> Iterator[slice]:
    """Cut as `blocks` does, but into slices of about one length, as many as a power of 2.

    Threads then finish them together.
    """
    n_blocks = 1 << (max(length - 1, 0) // max(size, 1)).bit_length()
    return blocks(length, -(-length // n_blocks))


def sum_by(codes: Ints, length: int, values: Array | None = None) -> Floats:
    """Return the total of `values` for each code, or without `values` its count.

    Every code must be below `length`, which is the length of the result.
    """
    totals = np.zeros(length)
    # `bincount` copies its input as 64-bit numbers, so it is given a block at a time.
    for block in blocks(len(codes), max(_BLOCK_LENGTH, length)):
        weights = None if values is None else values[block]
        totals += np.bincount(codes[block], weights, minlength=length)
    return totals


def sum_rows(table: Floats, codes: Ints) -> Floats:
    """Add up the rows that share a code, giving a row for each code that occurs, in order."""
    order = np.argsort(codes, kind="stable")
    first_row_of_each_code = np.flatnonzero(np.diff(codes[order], prepend=-1))
    return np.add.reduceat(table[order], first_row_of_each_code)


def distinct_columns(table: Floats) -> tuple[Ints, Ints]:
    """Return the position of one column of each kind, and each column's kind, as a code."""
    # Different columns all but never have the same sum under irrational weights.
    weights = np.sqrt(np.arange(len(table)) + np.pi) % 1
    sums = np.einsum("k,kj->j", weights, table)
    _, examples, kinds = np.unique(sums, return_index=True, return_inverse=True)
    return examples, kinds


def positions(is_marked: ArrayLike) -> list[int]:
    """Return the positions of the true values, as plain integers."""
    return np.flatnonzero(is_marked).tolist()


def ratio(numerator: Array, denominator: Array) -> Floats:
    """Divide, giving NaN and no warning where the denominator is 0."""
    quotient = np.full(np.broadcast_shapes(numerator.shape, denominator.shape), np.nan)
    np.divide(numerator, denominator, out=quotient, where=denominator != 0)
    return quotient


def code_type(length: int) -> type[np.signedinteger[Any]]:
    """Return the integer type that pandas gives the codes of `length` categories."""
    if length < np.iinfo(np.int8).max:
        return np.int8
    if length < np.iinfo(np.int16).max:
        return np.int16
    return np.int32


def check_dense(rows: int, columns: int, purpose: str) -> None:
    """Refuse a full array of this shape if it is over the limit. `purpose` opens the message."""
    if rows * columns > limits.DENSE_CELLS:
        raise IrtError(
            f"{purpose} would hold {rows:,} x {columns:,} cells, over the limit of "
            f"{limits.DENSE_CELLS:,}. Narrow the matrix first, with {option('where')}."
        )
