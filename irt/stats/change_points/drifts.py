"""Telling a drift from steps.

The search for changes knows only steps, so it finds a slow rise or fall as one step or as a
staircase. Here each staircase is held against a ramp: a level that is flat, then moves in a
straight line, and then is flat again. A run's level is its weighted mean over the items.
"""

from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats
from irt.stats.change_points.runs import Runs
from irt.stats.change_points.split import Split

_ENDS_TRIED = 40  # evenly spaced runs, at which a ramp may begin or end
_SHORTEST_RAMP = 4  # runs
_PRICE_OF_A_STEP = 4  # in variances: AIC's 2, for each of its place and its size
_STEPS_IN_A_RAMP = 2  # A ramp has the price of so many steps.
_MANY_STEPS = 4
_NEARLY_IN_LINE = 1 / 20  # of the levels' sum of squares, that a ramp leaves unexplained


class _Ramp(NamedTuple):
    """The level leaves its old value after run `low`, and has its new one at run `high`."""

    low: int
    high: int
    squared_error: float


def with_drifts(runs: Runs, splits: list[Split], abrupt: Collection[int] = ()) -> list[Split]:
    """Replace each staircase of `splits` by one drift, if a ramp follows the levels better.

    `splits` must be in order. A staircase is one step, or several in a row that go the same way. A
    drift gets the least p of its steps. Changes of behaviour, and steps at the places that are
    known to be `abrupt`, stay as they are.
    """
    edges = [0, *(split.at for split in splits), len(runs)]
    is_stair = [split.moves_level and split.at not in abrupt for split in splits]
    merged = []
    for first, stop in _staircases(runs.levels, is_stair, edges):
        steps = splits[first:stop]
        ramp = _better_ramp(runs, edges[first : stop + 2]) if is_stair[first] else None
        if ramp is None:
            merged += steps
            continue
        earliest = ramp.low + 1
        middle = (earliest + ramp.high) // 2
        p = min(step.p for step in steps)
        merged.append(Split(middle, earliest, ramp.high, p, moves_level=True, is_drift=True))
    return merged


def _staircases(
    levels: Floats, is_stair: list[bool], edges: list[int]
) -> Iterator[tuple[int, int]]:
    """Yield the start and stop, among the changes, of each row of steps that all go one way.

    A change that is not marked in `is_stair` stands alone.
    """
    means = [levels[start:stop].mean() for start, stop in pairwise(edges)]
    directions = np.sign(np.diff(means))
    first = 0
    for later in range(1, len(is_stair)):
        are_steps = is_stair[later - 1] and is_stair[later]
        if not (are_steps and directions[later - 1] == directions[later]):
            yield first, later
            first = later
    if is_stair:
        yield first, len(is_stair)


def _better_ramp(runs: Runs, edges: list[int]) -> _Ramp | None:
    """Return the best ramp, if it beats the k steps that part the flat stretches between `edges`.

    With E a sum of squared errors in the runs' levels, and v the variance of one level, it wins by
    AIC if

        E_ramp + 4 v (2 - k) < E_steps

    A step costs 2 v for its place and 2 v for its size, and a ramp is priced as two steps. v is
    half the median variance of a difference between neighbouring runs, times `Luck.inflation`.

    Against four steps or more, it also wins if it explains 95% of the levels' sum of squares.
    """
    levels = runs.levels[edges[0] : edges[-1]]
    deviations = levels - levels.mean()
    ramp = _best_ramp(deviations, edges[0])
    if ramp is None:
        return None

    n_steps = len(edges) - 2
    error_of_steps = sum(
        runs.levels[start:stop].var() * (stop - start) for start, stop in pairwise(edges)
    )
    variance = float(np.nanmedian(runs.successive.variance)) / 2 * runs.luck().inflation
    penalty = variance * _PRICE_OF_A_STEP * (_STEPS_IN_A_RAMP - n_steps)
    fits_better = ramp.squared_error + penalty < error_of_steps
    is_in_line = ramp.squared_error < _NEARLY_IN_LINE * (deviations @ deviations)
    if fits_better or (n_steps >= _MANY_STEPS and is_in_line):
        return ramp
    return None


def _best_ramp(deviations: Floats, start: int) -> _Ramp | None:
    """Fit ramps by least squares to centred levels, the first of which is that of run `start`.

    A ramp's ends are among at most 40 evenly spaced runs, and are 4 runs apart or more. If there is
    no room for one, the result is None.
    """
    places = np.arange(start, start + len(deviations))
    ends = np.unique(np.linspace(places[0], places[-1], _ENDS_TRIED).round().astype(int))
    lows, highs = np.meshgrid(ends, ends)
    is_long = highs - lows >= _SHORTEST_RAMP
    if not is_long.any():
        return None
    lows = lows[is_long]
    highs = highs[is_long]

    shapes = ((places - lows[:, None]) / (highs - lows)[:, None]).clip(0, 1)  # ramps x runs
    shapes -= shapes.mean(axis=1, keepdims=True)
    errors = deviations @ deviations - (shapes @ deviations) ** 2 / (shapes**2).sum(axis=1)
    best = errors.argmin()
    return _Ramp(int(lows[best]), int(highs[best]), float(errors[best]))
