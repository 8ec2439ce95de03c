"""Intervals for means of values from 0 to 1."""

from typing import NamedTuple

import numpy as np

from irt.arrays import Z95, Floats, ratio


class Intervals(NamedTuple):
    mean: Floats
    lower: Floats
    upper: Floats


def wilson(mean: Floats, n: Floats) -> Intervals:
    """With s = z^2 / n:  (mean + s/2 +- sqrt(s mean (1 - mean) + s^2 / 4)) / (1 + s)."""
    shrink = Z95**2 / n
    centre = (mean + shrink / 2) / (1 + shrink)
    half = np.sqrt(shrink * mean * (1 - mean) + shrink**2 / 4) / (1 + shrink)
    return Intervals(mean, np.clip(centre - half, 0, mean), np.clip(centre + half, mean, 1))


def wilson_for_variance(mean: Floats, variance: Floats, n_clusters: Floats) -> Intervals:
    """At the n that has this variance, m (1 - m) / v, with m kept one sd away from 0 and 1."""
    variance = variance * n_clusters / np.maximum(n_clusters - 1, 1)
    inner = mean.clip(edge := np.minimum(np.sqrt(variance), 0.5), 1 - edge)
    n = inner * (1 - inner) / (variance + 1e-18)
    return wilson(mean, np.where(variance > 1e-12, n, n_clusters))


def effective_size(
    mean: Floats,
    size: Floats,
    squared_size: Floats,
    squared_error: Floats,
    is_binary: bool = True,
) -> Floats:
    """How many independent passes and failures would give the variance seen between clusters.

    The arguments are sums over clusters, of n, n^2 and (total - n mean)^2. With k = (sum n)^2 /
    sum n^2 clusters (Kish) and v the variance of the mean, the design effect against k Bernoulli
    trials is (k^2 v + 1/2) / (k mean (1 - mean) + 1/2), at most 1. The halves draw it toward 1 when
    there is little variation to judge by, so that 0% and 100% get intervals of an honest width.

    Scores may vary far less than Bernoulli trials, so they are drawn toward the effect of all rows
    together, and Student's t allows for its being estimated.
    """
    n_clusters = ratio(size**2, squared_size)
    variance = ratio(squared_error, size**2) * n_clusters / np.maximum(n_clusters - 1, 1)
    seen, binomial = n_clusters**2 * variance, n_clusters * mean * (1 - mean)
    if is_binary:
        return np.asarray(n_clusters / np.minimum((seen + 0.5) / (binomial + 0.5), 1))
    from scipy.special import stdtrit  # slow to import

    is_told = n_clusters > 1
    pooled = (seen[is_told].sum() + 0.05) / (binomial[is_told].sum() + 0.05)
    student = (stdtrit(n_clusters + 1, 0.975) / Z95) ** 2
    return np.asarray(
        n_clusters / np.minimum(student * (seen + 0.5 * pooled) / (binomial + 0.5), 1)
    )


def weighted_mean(parts: Intervals, weights: Floats, further: Floats | float = 0) -> Intervals:
    """Of the independent columns of each row, with a `further` variance.

    Each arm is sqrt(sum (w arm)^2), so one column keeps its own interval (Zou and Donner, 2008).
    """
    mean, lower, upper = (one[:, weights > 0] * weights[weights > 0] for one in parts)
    below, above = (
        np.sqrt(((end - mean) ** 2).sum(axis=1) + Z95**2 * further) for end in (lower, upper)
    )
    total = mean.sum(axis=1)
    return Intervals(total, np.maximum(total - below, 0), np.minimum(total + above, 1))
