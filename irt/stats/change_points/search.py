"""Finding all of the changes in a sequence of runs.

Outages, and runs at which several items turn together, are found first. The stretches between them
are then searched by binary segmentation: the best cut is tested and, if it is a change, each side
is searched in the same way. Such a change is one of level (the mean moves) or of behaviour (other
items pass). One that is soon undone hardly shows in a long stretch, so shorter windows are searched
too.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import erf, ndtri

from irt.stats.change_points.behaviour import change_of_behaviour
from irt.stats.change_points.drifts import with_drifts
from irt.stats.change_points.level import change_of_level
from irt.stats.change_points.outages import edges_of_outages
from irt.stats.change_points.runs import Runs, Span
from irt.stats.change_points.slope import steady_slope
from irt.stats.change_points.split import Split, Stretch
from irt.stats.change_points.turns import coinciding_turns

# These are shares of alpha. What the first two leave is for the windows. Turns are tested only
# where the items are too few for the other tests to spend their shares.
_LEVEL_SHARE = 0.6
_BEHAVIOUR_SHARE = 0.2
_TURNS_SHARE = 0.5
_SLOPE_SHARE = 0.05
_STRICTER_IN_WINDOWS = 5  # times the number of lengths that are tried
_RUNS_TO_HALVE = 12


class _Alphas(NamedTuple):
    """The p-value that one cut must reach, in each of the two tests."""

    of_level: float
    of_behaviour: float

    def divided_by(self, factor: float) -> "_Alphas":
        return _Alphas(self.of_level / factor, self.of_behaviour / factor)


def find_splits(runs: Runs, alpha: float) -> list[Split]:
    """Return the changes in order. If nothing changed, the chance of any is about `alpha` or less.

    Each test's share of `alpha` is divided among the n - 1 cuts of n runs, by Bonferroni's rule.
    For the level it is divided by `_independent_cuts` instead. The changes that are found are
    tested again, and steps that follow a ramp become one drift. If there is none, the runs are
    tested for a steady slope.
    """
    alpha_of_cut = alpha / max(len(runs) - 1, 1)
    alphas = _Alphas(
        of_level=alpha * _LEVEL_SHARE / _independent_cuts(len(runs), alpha_of_cut * _LEVEL_SHARE),
        of_behaviour=alpha_of_cut * _BEHAVIOUR_SHARE,
    )
    known = {split.at: split for split in edges_of_outages(runs, alpha_of_cut * _LEVEL_SHARE)}
    for split in coinciding_turns(runs, alpha_of_cut * _TURNS_SHARE):
        if not any(split.earliest <= at <= split.latest for at in known):
            known[split.at] = split

    places = list(known)
    for start, stop in pairwise([0, *sorted(known), len(runs)]):
        places += _search(runs, Span(start, stop), alphas)
    splits = with_drifts(runs, _tested_again(runs, sorted(places), known, alphas), abrupt=known)
    slope = None if splits else steady_slope(runs, alpha * _SLOPE_SHARE)
    return [slope] if slope else splits


def _independent_cuts(n_runs: int, alpha: float) -> float:
    """Return how many independent tests the cuts are worth, by Hunter's (1976) bound.

    Neighbouring cuts mostly pass or fail together. If one is just beyond the critical value c of a
    test at `alpha`, the next is not with the chance erf(c sqrt(1 - r) / 2), where

        r = sqrt(k (n - k - 1) / ((k + 1) (n - k)))

    is the correlation of cuts k and k + 1 among n runs. The count is 1 plus the sum of those.
    """
    k = np.arange(1, n_runs - 1)
    correlations = np.sqrt(k * (n_runs - k - 1) / ((k + 1) * (n_runs - k)))
    return float(1 + erf(-ndtri(alpha / 2) * np.sqrt(1 - correlations) / 2).sum())


def _search(runs: Runs, span: Span, alphas: _Alphas) -> list[int]:
    """Return the position of the first run after each change in `span`, in order."""
    split = _best_split(runs, span, alphas) or _split_in_a_window(runs, span, alphas)
    if split is None:
        return []
    earlier = _search(runs, Span(span.start, split.at), alphas)
    later = _search(runs, Span(split.at, span.stop), alphas)
    return [*earlier, split.at, *later]


def _split_in_a_window(runs: Runs, span: Span, alphas: _Alphas) -> Split | None:
    """Look in halves of the span, then in quarters, and so on while twelve runs are left to halve.

    The tests are five times as strict for each length. In under twelve runs a change of behaviour
    cannot be told from items that wander, so only the level is tested there. The first change that
    is found is taken.
    """
    n_lengths = (span.n_runs // _RUNS_TO_HALVE).bit_length()
    for halvings in range(1, n_lengths + 1):
        length = span.n_runs >> halvings
        strict = alphas.divided_by(_STRICTER_IN_WINDOWS * n_lengths)
        if length < _RUNS_TO_HALVE:
            strict = strict._replace(of_behaviour=0)
        for window in _windows(span, length):
            split = _best_split(runs, window, strict)
            if split is not None:
                return split
    return None


def _windows(span: Span, length: int) -> Iterator[Span]:
    """Cover the span with windows that overlap by about half."""
    n_windows = round(2 * span.n_runs / length) - 1
    for start in np.linspace(span.start, span.stop - length, n_windows).astype(int).tolist():
        yield Span(start, start + length)


def _tested_again(
    runs: Runs, places: list[int], known: dict[int, Split], alphas: _Alphas
) -> list[Split]:
    """Place and test each change again, on the runs between the changes on either side of it.

    The search did not yet know those neighbours. A change that is no longer sure is dropped. One
    that is `known` stays, and is only tested for whether it moves the level.
    """
    splits = []
    start = 0
    for place, stop in pairwise([*places, len(runs)]):
        span = Span(start, stop)
        if place in known:
            level = change_of_level(runs, Stretch.of(runs, span), alphas.of_level)
            split: Split | None = _with_level(known[place], level)
        else:
            split = _best_split(runs, span, alphas)
        if split is not None:
            splits.append(split)
            start = split.at
    return splits


def _best_split(runs: Runs, span: Span, alphas: _Alphas) -> Split | None:
    """Return the change that either test finds in `span`.

    If both find one, it is the level's, unless that of behaviour has the smaller p and lies among
    the level's likely places.
    """
    if span.n_runs < 2:
        return None
    stretch = Stretch.of(runs, span)
    level = change_of_level(runs, stretch, alphas.of_level)
    behaviour = change_of_behaviour(runs, stretch, alphas.of_behaviour)
    if level is None or behaviour is None:
        return level or behaviour
    # A swap of models moves the level a little too, and the behaviour places it better.
    is_same_change = level.earliest <= behaviour.at <= level.latest
    return _with_level(behaviour, level) if is_same_change and behaviour.p < level.p else level


def _with_level(split: Split, level: Split | None) -> Split:
    """Mark a change as one of level too, if that test puts one at the same place."""
    if split.moves_level or level is None or not level.earliest <= split.at <= level.latest:
        return split
    return split._replace(moves_level=True, p=min(split.p, level.p), p_of_level=level.p)
