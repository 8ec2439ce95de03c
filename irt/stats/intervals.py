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


def effective_size(
    mean: Floats,
    size: Floats,
    squared_size: Floats,
    squared_error: Floats,
    has_scores: bool = False,
) -> Floats:
    """How many independent passes and failures would give the variance seen between clusters.

    The arguments are sums over clusters, of n, n^2 and (total - n mean)^2. With k = (sum n)^2 /
    sum n^2 draws (Kish) and v the variance of the mean, the design effect against k coin flips is
    (k^2 v + 1/2) / (k mean (1 - mean) + 1/2), at most 1. The halves draw it toward 1 when there is
    little variation to judge by, so that 0% and 100% get intervals of an honest width.

    Scores may vary far less than coin flips, so they are drawn toward the effect of all rows
    together, and Student's t allows for its being estimated.
    """
    n_draws = ratio(size**2, squared_size)
    variance = ratio(squared_error, size**2) * n_draws / np.maximum(n_draws - 1, 1)
    seen, binomial = n_draws**2 * variance, n_draws * mean * (1 - mean)
    if not has_scores:
        return np.asarray(n_draws / np.minimum((seen + 0.5) / (binomial + 0.5), 1))
    from scipy.special import stdtrit  # slow to import

    is_told = n_draws > 1
    pooled = (seen[is_told].sum() + 0.05) / (binomial[is_told].sum() + 0.05)
    student = (stdtrit(n_draws + 1, 0.975) / Z95) ** 2
    return np.asarray(n_draws / np.minimum(student * (seen + 0.5 * pooled) / (binomial + 0.5), 1))
