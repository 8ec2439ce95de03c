"""The test for a change in a small set of items: do several of them turn at the same run?

An item *turns* when its own rate of passes jumps, and stays. The tests among items can never be
sure of three items in fourteen, however many runs show them. Here each item's turns are found from
its own history, however long they last. Single items turn now and then for reasons of their own, so
a change is where more of them turn together than their other turns would explain.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Bools, Floats, Ints, positions
from irt.stats.change_points.runs import Runs, Span
from irt.stats.change_points.split import Split, students_p

_LEAST_RUNS = 12
_MOST_VARYING_ITEMS = 100  # Among more, a change that matters is sure among the items.

_RATES = np.array([0.02, 0.15, 0.3, 0.5, 0.7, 0.85, 0.98])  # that an item may have
_HAZARD = 0.01  # the chance, at each run, that an item's rate is drawn anew
_LEAST_JUMP = 0.4  # in the rate, for a turn

_FAINTEST = 1 / 16  # A turn with this probability scores 0, and each doubling adds 2 points.
_NEIGHBOURS_SHARE = 1 / 3
_SHORTEST_SIDE = 3  # runs. Nearer the ends, one odd result looks like a turn.
_MOST_USUAL_TURNS = 0.5  # at the median cut
_SURE = 0.8  # the probability of a turn near a cut
_NEAR = 2  # runs, within which turns are taken as part of one change
_LONGEST_SIDE = 15  # runs, in the test between runs


class _Turns(NamedTuple):
    """The probabilities that each item turned up, and down, at each cut. Both are cuts x items."""

    up: Floats
    down: Floats


def coinciding_turns(runs: Runs, alpha: float) -> list[Split]:
    """Return, in order, the cuts at which surprisingly many items turn, each at the level `alpha`.

    An item gets `_scores` for how surely it turns at each cut. A group of related items scores
    once, by its best. If groups turned independently, a cut's total would be the sum of one score
    from each, taken at a cut of its own. The p-value is the tail of that sum.

    Changes must not hide each other. So the best cut is taken first, and its neighbourhood is then
    left out of what the groups usually score. Each must also have two groups that surely turn
    within two runs of it, and pass `_sides_differ`.

    There is no test with under 12 runs, with over 100 items whose results vary, or where turns
    are so common that half of the cuts have half of one.
    """
    spans = np.ptp(np.ma.masked_array(runs.values, runs.ran == 0), axis=0).filled(0)
    is_varying = spans >= _LEAST_JUMP
    if len(runs) < _LEAST_RUNS or not 2 <= is_varying.sum() <= _MOST_VARYING_ITEMS:
        return []
    values = runs.values[:, is_varying].astype(float)
    ran = runs.ran[:, is_varying].astype(float)
    turns = _turns(values, ran)
    group = np.searchsorted(runs.group_starts, np.flatnonzero(is_varying), "right")
    by_group = np.maximum.reduceat(turns.up + turns.down, np.unique(group, return_index=True)[1], 1)
    if np.median(by_group.sum(axis=1)) > _MOST_USUAL_TURNS:
        return []

    scores = _scores(by_group)
    found = _surprising_cuts(scores, alpha)
    edges = [0, *sorted(cut + 1 for cut in found), len(runs)]
    splits = []
    for start, at, stop in zip(edges, edges[1:], edges[2:], strict=False):
        before = Span(max(start, at - _LONGEST_SIDE), at)
        after = Span(at, min(stop, at + _LONGEST_SIDE))
        near = _near(at - 1)
        directions = (turns.up[near] - turns.down[near]).sum(axis=0)
        n_sure = np.count_nonzero(by_group[near].sum(axis=0) >= _SURE)
        if n_sure >= 2 and _sides_differ(values, ran, directions, before, after, alpha):
            likely = _likely_places(scores.sum(axis=1), at - 1)
            splits.append(Split(at, likely[0], likely[-1], found[at - 1], moves_level=False))
    return splits


def _turns(values: Floats, ran: Floats) -> _Turns:
    """Find each item's turns by the forward-backward algorithm of a hidden Markov model.

    An item's rate r is one of `_RATES`, and at each run is drawn from them anew with the chance
    0.01. A value y has the likelihood r^y (1 - r)^(1 - y). A turn is a jump of 0.4 or more.
    """
    passes = values[..., None]
    failures = (ran - values)[..., None]
    likelihoods = _RATES**passes * (1 - _RATES) ** failures  # runs x items x rates
    transitions = (1 - _HAZARD) * np.eye(len(_RATES)) + _HAZARD / len(_RATES)
    from_the_past = _filtered(likelihoods, transitions)[:-1]
    from_the_future = _filtered(likelihoods[::-1], transitions)[::-1][1:]

    def weight(is_counted: Bools | bool) -> Floats:
        """Return the weight, at each cut, of the marked moves from one rate to another."""
        return np.asarray(
            (from_the_past @ (transitions * is_counted) * from_the_future).sum(axis=2)
        )

    jumps = _RATES - _RATES[:, None]
    total = weight(True)
    return _Turns(weight(jumps >= _LEAST_JUMP) / total, weight(jumps <= -_LEAST_JUMP) / total)


def _filtered(likelihoods: Floats, transitions: Floats) -> Floats:
    """Return the probability of each rate at each run, given the runs up to that one."""
    beliefs = np.empty_like(likelihoods)
    belief = np.ones(likelihoods.shape[1:])
    for run, likelihood in enumerate(likelihoods):
        belief = belief @ transitions * likelihood
        belief /= belief.sum(axis=1, keepdims=True)
        beliefs[run] = belief
    return beliefs


def _scores(probabilities: Floats) -> Ints:
    """Give round(2 log2(16 q)) points, or 0 if that is less, for the probability q of a turn.

    One odd result can put a turn a run out of place, so q is at least a third of that at the next
    cut on either side. The cuts with under three runs on one side score nothing.
    """
    padded = np.pad(probabilities, [(1, 1), (0, 0)])
    at_least = np.maximum(padded[:-2], padded[2:]) * _NEIGHBOURS_SHARE
    scores = np.rint(2 * np.log2(np.maximum(np.maximum(probabilities, at_least) / _FAINTEST, 1)))
    scores[: _SHORTEST_SIDE - 1] = 0
    scores[1 - _SHORTEST_SIDE :] = 0
    return np.asarray(scores, int)


def _surprising_cuts(scores: Ints, alpha: float) -> dict[int, float]:
    """Take cuts, best first, while their totals are surprising. Return the p-value of each."""
    totals = scores.sum(axis=1)
    is_usual = np.ones(len(totals), bool)
    found = {}
    while is_usual.sum() >= _LEAST_RUNS / 2:
        cut = int(np.where(is_usual, totals, -1).argmax())
        p = _tail_of_sum(scores[is_usual], int(totals[cut]))
        if p > alpha:
            break
        found[cut] = p
        is_usual[_near(cut)] = False
    return found


def _tail_of_sum(scores: Ints, total: int) -> float:
    """Return the chance of `total` or more, from one random score of each column."""
    distribution = np.ones(1)
    for column in scores.T:
        distribution = np.convolve(distribution, np.bincount(column) / len(column))
    return float(distribution[total:].sum())


def _sides_differ(
    values: Floats, ran: Floats, directions: Floats, before: Span, after: Span, alpha: float
) -> bool:
    """Say whether the runs before a cut differ from those after it, by Student's t.

    Items also turn together when a few runs in a row are unlucky. But luck shows within the sides
    too. A run's figure is the mean of its values about their items' means, each weighted and signed
    by the item's direction, which is the probability that it turned up less that it turned down.
    A run that lacks half of that weight is left out.
    """
    rows = slice(before.start, after.stop)
    item_means = values[rows].sum(axis=0) / np.maximum(ran[rows].sum(axis=0), 1)
    weights = ran[rows] @ np.abs(directions)
    figures = (values[rows] - ran[rows] * item_means) @ directions / np.maximum(weights, 1)
    ran_them = weights >= np.abs(directions).sum() / 2
    is_before = np.arange(len(figures)) < before.n_runs
    old = figures[ran_them & is_before]
    new = figures[ran_them & ~is_before]
    return (
        min(len(old), len(new)) >= 2 and new.mean() > old.mean() and students_p(old, new) <= alpha
    )


def _near(cut: int) -> slice:
    return slice(max(cut - _NEAR, 0), cut + _NEAR + 1)


def _likely_places(totals: Ints, cut: int) -> list[int]:
    """Return the runs near a cut that may be the first after it: those with 3/4 of its total."""
    near = _near(cut)
    return [near.start + 1 + place for place in positions(totals[near] >= 0.75 * totals[cut])]
