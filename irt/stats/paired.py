"""Differences between subjects on the same items."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irt.arrays import Z95, Floats, Ints


class Difference(NamedTuple):
    difference: float
    lower: float
    upper: float
    p: float
    least_p: float  # what p would be if every value fell from 1 to 0


class Changes(NamedTuple):
    """Each value's change, and the cluster that it belongs to."""

    values: Floats
    clusters: Ints
    is_binary: bool = True


class Unpaired(NamedTuple):
    """The part of a difference that comes from no cluster, with its share of the weight."""

    weight: float = 0
    lead: float = 0
    variance: float = 0


_NONE = Unpaired()


def paired_z(total: Floats, squared: Floats, moved: Floats, unpaired: Floats | float = 0) -> Floats:
    """(sum d - c) / sqrt(sum d^2), from the sums of d, d^2 and |d| over clusters.

    That is McNemar's test when each cluster is one pass or failure. The continuity correction c is
    one typical change, sum d^2 / sum |d|, which keeps a handful from looking sure. `unpaired` is
    the variance of any part of the total that does not come from clusters.
    """
    return np.asarray((total - squared / (moved + 1e-15)) / np.sqrt(squared + unpaired + 1e-18))


def paired_difference(
    strata: Sequence[Changes], weights: Floats, rest: Unpaired = _NONE
) -> Difference:
    """The weighted mean of each stratum's mean change, its 95% interval and `paired_z`'s test."""

    def p_value(totals: Floats) -> float:
        total = np.abs(totals.sum() + rest.lead * n)
        z = paired_z(total, totals @ totals, np.abs(totals).sum(), rest.variance * n**2)
        return math.erfc(max(z, 0) / np.sqrt(2))

    n, share = max(sum(len(one.values) for one in strata), 1), 1 - rest.weight
    totals, sizes = (share * one for one in weighted_totals(strata, weights))
    margins = share * _factors(strata, weights) * [_margin(one) for one in strata]
    mean = totals.sum() / n + rest.lead
    half = np.sqrt(margins @ margins / n**2 + Z95**2 * rest.variance)
    return Difference(
        mean, max(mean - half, -1), min(mean + half, 1), p_value(totals), p_value(sizes)
    )


def weighted_totals(strata: Sequence[Changes], weights: Floats) -> tuple[Floats, Floats]:
    """Each cluster's total change and size, scaled so that each stratum has its weight."""
    scaled = list(zip(strata, _factors(strata, weights), strict=True))
    totals = [factor * np.bincount(one.clusters, one.values) for one, factor in scaled]
    sizes = [factor * np.bincount(one.clusters) for one, factor in scaled]
    return np.concatenate([[], *totals]), np.concatenate([[], *sizes])


def _factors(strata: Sequence[Changes], weights: Floats) -> Floats:
    n = np.array([len(one.values) for one in strata])
    return np.asarray(weights / weights.sum() * n.sum() / n)


def _margin(changes: Changes) -> float:
    """Of the total. One imagined disagreement keeps it open when the two never disagree.

    Between scores that is a typical one, and Student's t allows for a sd that is estimated.
    """
    values, clusters, is_binary = changes
    totals, sizes = np.bincount(clusters, values), np.bincount(clusters).astype(float)
    typical, quantile = 1.0, Z95
    if not is_binary and values.any():
        from scipy.special import stdtrit  # slow to import

        typical = values @ values / np.abs(values).sum()
        quantile = float(stdtrit(max(int(np.count_nonzero(sizes)) - 1, 1), 0.975))
    squared = ((totals - sizes * values.mean()) ** 2).sum() + typical**2 * sizes @ sizes / len(
        values
    )
    return float(quantile * np.sqrt(squared))
