"""Outages: stretches of runs that pass nothing, where the runs beside them pass plenty.

A few such runs between sound ones are crashes, which `outliers.py` sets aside. One that lasts is a
change, however much the other runs go up and down. On scores, to pass nothing is to get the worst
score throughout.
"""

from collections.abc import Iterator

import numpy as np

from irt.stats.change_points.runs import Runs, Span
from irt.stats.change_points.split import Split

LONGEST_CRASH = 4  # runs
_LEAST_AT_THE_END = 2  # runs
_NEIGHBOURS = 10  # runs, that say what an outage would have passed
_LEAST_PASSES_LOST = 2  # in each of its runs


def blank_stretches(runs: Runs) -> Iterator[Span]:
    """Yield each stretch of consecutive runs that pass nothing."""
    is_blank = ~runs.values.any(axis=1)
    edges = np.flatnonzero(np.diff(is_blank, prepend=False, append=False)).tolist()
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        yield Span(start, stop)


def edges_of_outages(runs: Runs, alpha: float) -> list[Split]:
    """Return the fall into each outage and the rise out of it, in order.

    An outage is over four runs long, or is the last two runs or more. Let E be the passes that it
    would have had at its items' means in the ten runs on one side, whichever gives more. E must be
    at least 2 for each of its runs, and p = exp(-E), the Poisson chance of none, at most `alpha`.

    That p takes the items as independent, and so overstates how well the fall is measured. So
    `p_of_level` is at least 12^-n, for n up to 10. By Laplace's rule, that is about the chance of n
    blank runs after ten that are not.
    """
    splits = []
    for outage in blank_stretches(runs):
        is_at_the_end = outage.stop == len(runs) and outage.n_runs >= _LEAST_AT_THE_END
        if outage.n_runs <= LONGEST_CRASH and not is_at_the_end:
            continue
        sides = {
            outage.start: Span(max(outage.start - _NEIGHBOURS, 0), outage.start),
            outage.stop: Span(outage.stop, outage.stop + _NEIGHBOURS),
        }
        attempts = runs.ran[outage.rows].sum(axis=0)
        expected = {at: np.nansum(attempts * runs.item_means(side)) for at, side in sides.items()}
        passes_lost = max(expected.values())
        p = float(np.exp(-passes_lost))
        if passes_lost < _LEAST_PASSES_LOST * outage.n_runs or p > alpha:
            continue
        p_of_level = max(p, float(_NEIGHBOURS + 2) ** -min(outage.n_runs, _NEIGHBOURS))
        edges = [at for at in sides if expected[at] > 0]
        splits += [Split(at, at, at, p, moves_level=True, p_of_level=p_of_level) for at in edges]
    return splits
