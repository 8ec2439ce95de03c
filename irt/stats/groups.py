"""The variance of a mean whose items come in groups, however few the groups are.

A group is a set of related items, such as the variations of one scenario. Its items tend to be
passed or failed together, so the groups, and not the items, are the independent units.

Functions that take arrays work along the last axis, so that one call serves many means.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from irt.arrays import Floats, Ints


class GroupSpread(NamedTuple):
    """The variance of a mean, as seen between groups, and that estimate's degrees of freedom."""

    variance: Floats
    degrees: Floats

    def margin(self, alpha: float) -> Floats:
        """Return half the width of Student's interval, which misses with probability `alpha`."""
        return np.asarray(student_quantile(self.degrees, alpha) * np.sqrt(self.variance))

    def tail(self, mean: float) -> float:
        """Return Student's one-sided p-value for a true mean of 0, against one above 0."""
        standard_error = np.sqrt(self.variance + 1e-30)  # never quite 0
        return float(stdtr(self.degrees, -mean / standard_error))


def student_quantile(degrees: Floats | float, alpha: float = 0.05) -> Floats:
    """Return the critical value of Student's t for a two-sided test at the level `alpha`."""
    return np.asarray(-stdtrit(degrees, alpha / 2))


def jackknife(totals: Floats, sizes: Floats) -> GroupSpread:
    """Estimate the variance of a mean over items, by leaving out one group at a time.

        variance = (G - 1) / G sum_g (mean without group g - mean)^2

    `totals` and `sizes` give each group's sum and its number of items, or their weighted forms.
    G counts the groups whose size is not 0. The degrees of freedom are `kish_count` less 1, and at
    least 1.

    This is the cluster variance CR3 (MacKinnon, Nielsen and Webb, 2023). For groups of one size it
    is the usual variance of the mean of their means. Unlike the plain sandwich estimate, it does
    not shrink when one group holds most of the items.
    """
    n_items = sizes.sum(axis=-1, keepdims=True)
    mean = totals.sum(axis=-1, keepdims=True) / np.maximum(n_items, 1e-12)
    shifts = shifts_of_mean(totals, sizes, mean, n_items)
    n_groups = np.maximum(np.count_nonzero(sizes, axis=-1), 1)
    variance = (shifts**2).sum(axis=-1) * (n_groups - 1) / n_groups
    return GroupSpread(variance, degrees_of_freedom(kish_count(sizes)))


def shifts_of_mean(totals: Floats, sizes: Floats, mean: Floats, n_items: Floats) -> Floats:
    """Return how far a mean of `n_items` moves when each group is left out.

        shift_g = (size_g mean - total_g) / (n_items - size_g)

    A group that holds every item has no shift, since nothing would be left to average.
    """
    n_left = n_items - sizes
    return np.asarray((sizes * mean - totals) / np.where(n_left > 1e-9, n_left, np.inf))


def kish_count(sizes: Floats) -> Floats:
    """Return how many groups of one size these groups are worth (Kish, 1965).

    count = (sum_g size_g)^2 / sum_g size_g^2
    """
    return np.asarray(sizes.sum(axis=-1) ** 2 / np.maximum((sizes**2).sum(axis=-1), 1e-12))


def degrees_of_freedom(n_groups: Floats | float) -> Floats:
    """Return the jackknife's degrees of freedom: Kish's count of groups less 1, and at least 1."""
    return np.asarray(np.maximum(n_groups - 1, 1))


def independent_units(groups: Ints) -> Ints:
    """Return a code for each item's independent unit, which as a rule is its group.

    One group alone cannot show how groups differ. Its items then stand in as the units, and a
    figure is about that group only.
    """
    is_one_group = len(groups) > 0 and groups.min() == groups.max()
    if is_one_group:
        return np.arange(len(groups))
    return groups


def totals_by_group(by_item: Floats, starts: Ints) -> Floats:
    """Sum values over each group, whose items are adjacent and begin at its entry in `starts`."""
    if len(starts) == by_item.shape[-1]:
        return by_item  # Each item is a group of its own.
    return np.add.reduceat(by_item, starts, axis=-1)
