"""Differences between subjects on the same items."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irt.arrays import Z95, Array, Floats, Ints, blocks

_LEAST_SQUARED = 1e-2  # keeps float32's rounding from separating subjects that never differ


class Difference(NamedTuple):
    difference: float
    lower: float
    upper: float
    p: float
    least_p: float  # what p would be if every value fell from 1 to 0


class Changes(NamedTuple):
    """Each value's change, and the cluster that it belongs to."""

    values: Floats
    draws: Ints
    are_scores: bool = False


def paired_difference(strata: Sequence[Changes], weights: Floats) -> Difference:
    """The weighted mean of each stratum's mean change, its 95% interval and a test against zero.

    With d each cluster's part in that mean, z = (|sum d| - c) / sqrt(sum d^2). The continuity
    correction c is one typical change, sum d^2 / sum |d|, which keeps a handful from looking sure.
    """

    def p_value(totals: Array) -> float:
        squared = totals @ totals + 1e-12
        excess = abs(totals.sum()) - squared / (np.abs(totals).sum() + 1e-6)
        return math.erfc(max(excess, 0) / np.sqrt(2 * squared))

    (totals, sizes), n = weighted_totals(strata, weights), sum(len(one.values) for one in strata)
    margins = _factors(strata, weights) * [_margin(one) for one in strata]
    mean, half = totals.sum() / n, np.linalg.norm(margins) / n
    return Difference(
        mean, max(mean - half, -1), min(mean + half, 1), p_value(totals), p_value(sizes)
    )


def weighted_totals(strata: Sequence[Changes], weights: Floats) -> tuple[Floats, Floats]:
    """Each cluster's total change and size, scaled so that each stratum has its weight."""
    scaled = list(zip(strata, _factors(strata, weights), strict=True))
    totals = np.concatenate([factor * np.bincount(one.draws, one.values) for one, factor in scaled])
    return totals, np.concatenate([factor * np.bincount(one.draws) for one, factor in scaled])


def _factors(strata: Sequence[Changes], weights: Floats) -> Floats:
    n = np.array([len(one.values) for one in strata])
    return np.asarray(weights / weights.sum() * n.sum() / n)


def _margin(changes: Changes) -> float:
    """Of the total. One imagined disagreement keeps it open when the two never disagree.

    Between scores that is a typical one, and Student's t allows for a sd that is estimated.
    """
    values, draws, are_scores = changes
    totals, sizes = np.bincount(draws, values), np.bincount(draws).astype(float)
    typical, quantile = 1.0, Z95
    if are_scores and values.any():
        from scipy.special import stdtrit  # slow to import

        typical = values @ values / np.abs(values).sum()
        quantile = float(stdtrit(max(int(np.count_nonzero(sizes)) - 1, 1), 0.975))
    squared = ((totals - sizes * values.mean()) ** 2).sum() + typical**2 * sizes @ sizes / len(
        values
    )
    return float(quantile * np.sqrt(squared))


def count_better_and_worse(totals: Floats, ran: Floats, critical_z: float) -> tuple[Ints, Ints]:
    """For each row of `totals` (subjects x draws), how many others are surely above, and below.

    Two rows are compared on the clusters that both `ran`, by z = sum(d) / sqrt(sum(d^2)) over their
    differences d. That is McNemar's test when each cluster is one pass or failure.
    """
    squares = totals**2
    better, worse = np.zeros((2, len(totals)), int)
    for rows in blocks(len(totals), 512):
        difference = totals[rows] @ ran.T - ran[rows] @ totals.T
        squared = squares[rows] @ ran.T + ran[rows] @ squares.T - 2 * totals[rows] @ totals.T
        z = difference / np.sqrt(np.maximum(squared, _LEAST_SQUARED))
        better[rows], worse[rows] = (z < -critical_z).sum(axis=1), (z > critical_z).sum(axis=1)
    return better, worse
