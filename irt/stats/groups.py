"""The variance of a mean whose items come in groups, however few the groups are."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from irt.arrays import Floats, Ints


class GroupSpread(NamedTuple):
    """The variance of a mean, as seen between groups, and that estimate's degrees of freedom."""

    variance: Floats
    degrees: Floats

    def margin(self, alpha: float) -> Floats:
        """Half the width of Student's interval, which misses with probability `alpha`."""
        return np.asarray(student_quantile(self.degrees, alpha) * np.sqrt(self.variance))

    def tail(self, mean: float) -> float:
        """The one-sided p of one mean."""
        return float(stdtr(self.degrees, -mean / np.sqrt(self.variance + 1e-30)))


def student_quantile(degrees: Floats | float, alpha: float = 0.05) -> Floats:
    """The two-sided critical t."""
    return np.asarray(-stdtrit(degrees, alpha / 2))


def jackknife(totals: Floats, sizes: Floats) -> GroupSpread:
    """From each group's total and size, along the last axis. A group of size 0 is not counted.

        variance = (G - 1) / G sum_g (mean without group g - mean)^2

    This is the cluster variance CR3 (MacKinnon, Nielsen and Webb, 2023). For groups of one size it
    is the usual variance of their means. Unlike the plain sandwich, it does not shrink when one
    group is most of the items.
    """
    size = sizes.sum(axis=-1, keepdims=True)
    mean = totals.sum(axis=-1, keepdims=True) / np.maximum(size, 1e-12)
    shifts = shifts_of_mean(totals, sizes, mean, size)
    n_groups = np.maximum(np.count_nonzero(sizes, axis=-1), 1)
    variance = (shifts**2).sum(axis=-1) * (n_groups - 1) / n_groups
    return GroupSpread(variance, degrees_of_freedom(kish_count(sizes)))


def shifts_of_mean(totals: Floats, sizes: Floats, mean: Floats, size: Floats) -> Floats:
    """How far the mean of `size` items moves when each group is left out."""
    rest = size - sizes
    return np.asarray((sizes * mean - totals) / np.where(rest > 1e-9, rest, np.inf))


def kish_count(sizes: Floats) -> Floats:
    """(sum m)^2 / sum m^2: how many groups of one size these are worth (Kish, 1965)."""
    return np.asarray(sizes.sum(axis=-1) ** 2 / np.maximum((sizes**2).sum(axis=-1), 1e-12))


def degrees_of_freedom(n_groups: Floats | float) -> Floats:
    """Of the jackknife's variance, given Kish's count of the groups."""
    return np.asarray(np.maximum(n_groups - 1, 1))


def independent_units(groups: Ints) -> Ints:
    """Each item's group, or the item itself if all are of one group.

    One group cannot show how groups differ. A figure of it is about that group alone.
    """
    if len(groups) and groups.min() == groups.max():
        return np.arange(len(groups))
    return groups


def totals_by_group(by_item: Floats, starts: Ints) -> Floats:
    """Along the last axis, where each group's items are adjacent and begin at its start."""
    if len(starts) == by_item.shape[-1]:
        return by_item
    return np.add.reduceat(by_item, starts, axis=-1)
