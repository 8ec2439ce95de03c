"""Intervals for means of values from 0 to 1."""

from typing import NamedTuple

import numpy as np

from irt.arrays import Z95, Floats
from irt.stats.groups import degrees_of_freedom, student_quantile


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


class Sample(NamedTuple):
    """By subject: its mean, and that mean's variance as seen between items and between groups."""

    mean: Floats
    n_items: Floats
    item_variance: Floats
    n_groups: Floats  # by Kish's count
    group_variance: Floats

    @property
    def small_sample_factor(self) -> Floats:
        """(t of the groups / t of the items)^2, as Korn and Graubard (1998) have it."""
        of_groups = student_quantile(degrees_of_freedom(self.n_groups))
        of_items = student_quantile(degrees_of_freedom(self.n_items))
        return np.asarray((of_groups / of_items) ** 2)


def wilson_for_variance(sample: Sample, further: Floats) -> Intervals:
    """For values that may lie outside 0 to 1, with a `further` variance that they do not show.

    It is Wilson's interval at n = m (1 - m) / v, with the mean m kept one sd away from 0 and 1.
    """
    mean = sample.mean.clip(0, 1)
    between_groups = sample.group_variance * sample.small_sample_factor
    variance = np.maximum(sample.item_variance, between_groups) + further
    edge = np.minimum(np.sqrt(variance), 0.5)
    inner = mean.clip(edge, 1 - edge)
    n = inner * (1 - inner) / (variance + 1e-18)
    return wilson(mean, np.where(variance > 1e-12, n, sample.n_groups))


def effective_size(sample: Sample, is_binary: bool) -> Floats:
    """How many independent passes and failures would be as uncertain as each mean.

    It is worked out with the items as the units and with the groups, and the smaller holds. For k
    units of s items each, a mean m and its variance v, it is k over the design effect

        f (k^2 v + r / 2s) / (k m (1 - m) + 1 / 2s),  which is at most 1.

    The halves draw the effect toward r where there is little variation to judge by, so that 0% and
    100% get intervals of an honest width. For passes and failures r is 1. Scores may vary far less,
    so their r is the effect of all subjects together. f is (t / z)^2 for a variance that is
    estimated: that of scores, and that between groups.
    """
    bernoulli = sample.mean * (1 - sample.mean)
    usual_effect = 1.0
    factor = np.ones(len(bernoulli))
    if not is_binary:
        is_told = sample.n_items > 1
        seen = (sample.n_items**2 * sample.item_variance)[is_told].sum()
        usual_effect = (seen + 0.05) / ((sample.n_items * bernoulli)[is_told].sum() + 0.05)
        factor = (student_quantile(sample.n_items + 1) / Z95) ** 2

    def size(n_units: Floats, variance: Floats, factor: Floats) -> Floats:
        half = n_units / sample.n_items / 2
        effect = (n_units**2 * variance + half * usual_effect) / (n_units * bernoulli + half)
        return np.asarray(n_units / np.minimum(factor * effect, 1))

    by_items = size(sample.n_items, sample.item_variance, factor)
    by_groups = size(sample.n_groups, sample.group_variance, factor * sample.small_sample_factor)
    return np.asarray(np.minimum(by_items, by_groups))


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
