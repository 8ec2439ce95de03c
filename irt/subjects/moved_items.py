"""Which items got worse or better between two sets of runs: the newly failed and newly solved.

`compare` has one run on each side. `trend` has the runs before a change and the runs after it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.data.scales import Scale


class BeforeAndAfter(NamedTuple):
    """One benchmark's results on the two sides.

    `before` and `after` are runs x `items`. Each holds a run's mean over its trials of an item, as
    a share of the `scale`, or NaN if it did not run the item.
    """

    items: "pd.Index[str]"
    scale: Scale
    before: Floats
    after: Floats


class MovedItems(NamedTuple):
    """The ids of the items that moved, among the `n_shared` that both sides ran.

    On scores the largest move is first. Items that pass or fail all count as moving by 1.
    """

    worse: list[str]
    better: list[str]
    n_shared: int


def moved_items(benchmarks: Iterable[BeforeAndAfter]) -> MovedItems:
    """List the items that moved, of those that both sides ran.

    Each benchmark's scale has the rule, in `Scale.moves`. An item that passes or fails has moved if
    it is newly solved or newly failed. One that is scored has moved if its mean did, by a quarter
    of the scale or more.
    """
    moves = pd.concat([_moves(benchmark) for benchmark in benchmarks])
    moves = moves.sort_values(key=abs, ascending=False, kind="stable")
    return MovedItems(
        worse=list(moves.index[moves < 0]),
        better=list(moves.index[moves > 0]),
        n_shared=len(moves),
    )


def _moves(benchmark: BeforeAndAfter) -> "pd.Series[float]":
    """Return the move of each item that both sides ran, or 0 if it is too small to list."""
    items, scale, before, after = benchmark
    moves = scale.moves(before, after)
    shared = np.flatnonzero(~np.isnan(before).all(axis=0) & ~np.isnan(after).all(axis=0))
    return pd.Series(moves[shared], items[shared])
