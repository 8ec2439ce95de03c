"""Which items got worse or better between two sets of runs: the newly failed and newly solved.

`compare` has one run on each side. `trend` has the runs before a change and the runs after it.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, ratio
from irt.data.scales import Scale

_SOLVED = 0.5  # the least share of its trials that pass, where a run solves an item
_PLAIN_MOVE = 0.5  # in the share of the runs that solve an item
_DECIMALS = 6  # Further ones are noise, since scores are kept in single precision.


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

    A run solves an item if at least half of its trials pass. An item is newly failed if at least
    half of the runs before solved it, fewer than half of those after do, and that share fell by a
    half or more. So among many runs, an item that hovers about one half is not listed. With one run
    on each side, it is simply an item that the first solved and the second did not. Newly solved
    is the reverse.

    Scores do not pass or fail. There an item moved if its mean did, by a quarter of the scale
    or more, which is the rule of `Scale.moves`.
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
    ran_before = ~np.isnan(before)
    ran_after = ~np.isnan(after)
    if scale.has_scores:
        moves = scale.moves(_item_means(before, ran_before), _item_means(after, ran_after))
    else:
        old = _item_means(before >= _SOLVED, ran_before)
        new = _item_means(after >= _SOLVED, ran_after)
        moves = np.where(np.abs(new - old) >= _PLAIN_MOVE, scale.moves(old, new), 0.0)
    shared = np.flatnonzero(ran_before.any(axis=0) & ran_after.any(axis=0))
    return pd.Series(moves[shared], items[shared])


def _item_means(values: Floats | Bools, ran: Bools) -> Floats:
    totals = np.sum(values, axis=0, dtype=float, where=ran)
    return ratio(totals, ran.sum(axis=0)).round(_DECIMALS)
