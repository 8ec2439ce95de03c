"""The difference between two subjects on the same items: one test, and its interval.

An item's change is one subject's value on it less the other's. A difference is "sure" if it is
significant both among items and among groups of related items. The first part is McNemar's test,
which is right for a handful of changes. The second is Student's, which is right when the items of
a group change together, however few the groups are. The p-value is the larger of the two and the
interval the wider, so a 95% interval excludes 0 just where p is under 0.05.

Each benchmark is a stratum, with a weight. Arrays may have leading axes, to test many pairs of
subjects at once; a method that returns plain numbers is for one pair.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from irt.arrays import Floats, Ints
from irt.stats.groups import GroupSpread, independent_units, jackknife, totals_by_group
from irt.stats.multiplicity import ALPHA

_TINY = 1e-30  # It keeps a divisor from being 0.
_NO_CHANGE = 1e-6  # Less is rounding, since values are kept in single precision.


class Difference(NamedTuple):
    """A difference, with its 95% interval and its two-sided p-value."""

    difference: float
    lower: float
    upper: float
    p: float


NO_DIFFERENCE = Difference(np.nan, np.nan, np.nan, 1.0)  # of two subjects that share no item


class Changes(NamedTuple):
    """Each item's change on one benchmark, and a code for the item's group.

    `is_binary` says that the changes are between passes and failures, and not between scores.
    """

    values: Floats
    groups: Ints
    is_binary: bool = True


class Unpaired(NamedTuple):
    """What goes into a difference beside the changes of items that both subjects ran.

    It has two sources. A subject that skipped a benchmark may have its result there predicted. And
    a grader's verdicts may be corrected by trusted labels of some (see `prediction_powered.py`).

    Attributes:
        weight: The share of the whole weight that lies on benchmarks predicted for either subject.
        lead: The weighted difference on those benchmarks.
        variance: The variance of that lead, and of any corrections by trusted labels.
        below: How much lower the true difference could be, for lack of labels.
        above: How much higher it could be.
    """

    weight: Floats | float = 0.0
    lead: Floats | float = 0.0
    variance: Floats | float = 0.0
    below: Floats | float = 0.0
    above: Floats | float = 0.0

    def of_one_pair(self) -> "Unpaired":
        """Turn arrays that hold a single pair into plain numbers."""
        return Unpaired(*(float(np.squeeze(term)) for term in self))


ALL_PAIRED = Unpaired()


class Sums(NamedTuple):
    """Sums over the changes d of some items, or of some groups."""

    n: Floats
    total: Floats  # sum d
    squared: Floats  # sum d^2
    moved: Floats  # sum |d|
    n_unchanged: Floats

    @classmethod
    def of(cls, changes: Floats, sizes: Floats) -> Self:
        """Sum along the last axis. A change whose size is 0 must be 0, and is not counted."""
        distances = np.abs(changes)
        n = np.count_nonzero(sizes, axis=-1)
        return cls(
            n=n,
            total=changes.sum(axis=-1),
            squared=(changes**2).sum(axis=-1),
            moved=distances.sum(axis=-1),
            n_unchanged=n - np.count_nonzero(distances > _NO_CHANGE, axis=-1),
        )

    @property
    def typical_change(self) -> Floats:
        """sum d^2 / sum |d|. Where all that moved did so by one step, it is that step."""
        return np.asarray(self.squared / (self.moved + _TINY))


class Stratum(NamedTuple):
    """What the test needs of one benchmark: sums by item and by group, and the groups' spread."""

    items: Sums
    groups: Sums
    spread: GroupSpread
    is_binary: bool

    @classmethod
    def of(cls, changes: Floats, is_shared: Floats, starts: Ints, is_binary: bool = True) -> Self:
        """Summarise changes, which have the items on their last axis.

        `is_shared` is 1 where both subjects ran the item. Elsewhere it and the change are 0. Each
        group's items are adjacent, and begin at its entry in `starts`. Where the shared items are
        all of one group, they stand in for the groups.
        """
        totals = totals_by_group(changes, starts)
        sizes = totals_by_group(is_shared, starts)
        items = Sums.of(changes, is_shared)
        groups = Sums.of(totals, sizes)
        spread = jackknife(totals, sizes)
        is_one_group = groups.n == 1
        if np.any(is_one_group):  # As in `independent_units`, its items stand in for groups.
            groups = Sums(*np.where(is_one_group, items, groups))
            spread = GroupSpread(*np.where(is_one_group, jackknife(changes, is_shared), spread))
        return cls(items, groups, spread, is_binary)

    @classmethod
    def of_changes(cls, changes: Changes) -> Self:
        """Summarise one pair's changes, which may be in any order."""
        units = independent_units(changes.groups)
        order = np.argsort(units, kind="stable")
        starts = np.flatnonzero(np.diff(units[order], prepend=-1))
        return cls.of(changes.values[order], np.ones(len(order)), starts, changes.is_binary)


@dataclass(frozen=True, eq=False)
class PairedTest:
    """The test of D, the weighted mean of each benchmark's mean change.

    Write u = w d / n for an item's part in D, where d is its change, and its benchmark has the
    weight w and n shared items. z is the normal distribution's two-sided critical value.

    Usually all is paired. If not, D includes `Unpaired.lead`, V is `Unpaired.variance`, and |D|
    below is first moved toward 0 by `Unpaired.below` or `above`. Otherwise V is 0.

    Among items, D is sure if

        |D| - c > z sqrt(S + V + D^2 / N)

    S is the sum of squares of u about its benchmark's mean, and 1 / N = sum w^2 / n. On one
    benchmark, S + D^2 / N is sum u^2. The continuity correction c is one typical change,
    sum u^2 / sum |u|, so for single passes and failures this is McNemar's test (McNemar, 1947).
    Scores move in no fixed steps, so there c is multiplied by the share of items that did not
    change. S is at least a typical change squared, so that two subjects that never disagree still
    get an interval. For those, a typical change is the largest w / n.

    Among groups, D is sure if

        |D| - c' > sqrt(sum (t w)^2 v + z^2 V)

    v is the jackknife variance of each benchmark's mean change, and t its own Student's quantile.
    c' is one typical change of a group, times the share of groups that did not change. It keeps a
    handful of changes from looking sure, and fades where all groups change.
    """

    difference: Floats  # D
    item_scatter: Floats  # S
    item_correction: Floats  # c
    inverse_size: Floats  # 1 / N
    spreads: tuple[GroupSpread, ...]  # w^2 v, for each benchmark
    group_correction: Floats  # c'
    unpaired: Unpaired

    @classmethod
    def of(
        cls, strata: Sequence[Stratum], weights: Floats, unpaired: Unpaired = ALL_PAIRED
    ) -> Self:
        """Work out the terms of the test from each benchmark's sums."""
        factors = item_weights([stratum.items.n for stratum in strata], weights, unpaired)
        items = _pooled([stratum.items for stratum in strata], factors)
        groups = _pooled([stratum.groups for stratum in strata], factors)

        scatter = items.squared
        inverse_size = np.zeros(())
        largest_change = np.zeros(())
        n_stepwise = np.zeros(())  # the items that count toward the continuity correction
        spreads = []
        for stratum, factor in zip(strata, factors, strict=True):
            n = stratum.items.n
            scatter = scatter - (factor * stratum.items.total) ** 2 / np.maximum(n, 1)
            inverse_size = inverse_size + factor**2 * n
            largest_change = np.maximum(largest_change, factor)
            n_stepwise = n_stepwise + (n if stratum.is_binary else stratum.items.n_unchanged)
            variance = (factor * n) ** 2 * stratum.spread.variance
            spreads.append(GroupSpread(variance, stratum.spread.degrees))

        # With no change to go by, a typical one is taken to be from a failure to a pass.
        has_changes = items.n_unchanged < items.n
        typical_change = np.where(has_changes, items.typical_change, largest_change)
        return cls(
            difference=items.total + unpaired.lead,
            item_scatter=np.maximum(scatter, typical_change**2),
            item_correction=typical_change * n_stepwise / np.maximum(items.n, 1),
            inverse_size=inverse_size,
            spreads=tuple(spreads),
            group_correction=groups.typical_change * groups.n_unchanged / np.maximum(groups.n, 1),
            unpaired=unpaired,
        )

    @classmethod
    def of_changes(
        cls, strata: Sequence[Changes], weights: Floats, unpaired: Unpaired = ALL_PAIRED
    ) -> Self:
        """Work out the test of one pair from its changes on each benchmark."""
        return cls.of([Stratum.of_changes(changes) for changes in strata], weights, unpaired)

    def result(self, widening: float = 1.0) -> Difference:
        """Return one pair's difference, interval and p-value.

        The interval is D +- the larger margin, stretched by `Unpaired.below` and `above`, and kept
        within -1 to 1.

        `widening` multiplies the margin among items. It is for noise that the items do not show,
        such as that of one night's run against another's. It leaves p as it is.
        """
        margin = max(widening * float(self.item_margin(ALPHA)), float(self.group_margin(ALPHA)))
        difference = float(self.difference)
        lower = max(difference - margin - float(self.unpaired.below), -1.0)
        upper = min(difference + margin + float(self.unpaired.above), 1.0)
        return Difference(difference, lower, upper, self.p())

    def margin(self, alpha: float) -> Floats:
        """Return how large a lead must be to be sure at this level, among items and groups."""
        return np.asarray(np.maximum(self.item_margin(alpha), self.group_margin(alpha)))

    def item_margin(self, alpha: float) -> Floats:
        """Return c + z sqrt(S + V + D^2 / N), where D counts only up to H, the least sure D.

        A lead beyond H is no reason for a wider interval. H solves the test's equation:

            H = (c + z sqrt(a (S + V) + c^2 / N)) / a,   a = 1 - z^2 / N

        It is in effect infinite if a <= 0, when there are too few items for any lead to be sure.
        """
        z = -ndtri(alpha / 2)
        correction = self.item_correction
        scatter = self.item_scatter + self.unpaired.variance
        a = np.maximum(1 - z**2 * self.inverse_size, _TINY)
        least_sure = (correction + z * np.sqrt(a * scatter + self.inverse_size * correction**2)) / a
        lead = np.minimum(self._least_gap, least_sure)
        return np.asarray(correction + z * np.sqrt(scatter + self.inverse_size * lead**2))

    def group_margin(self, alpha: float) -> Floats:
        """Return c' + sqrt(sum (t w)^2 v + z^2 V)."""
        squared: Floats = np.asarray(ndtri(alpha / 2) ** 2 * self.unpaired.variance)
        for spread in self.spreads:
            squared = squared + spread.margin(alpha) ** 2
        return np.asarray(self.group_correction + np.sqrt(squared))

    def item_p(self) -> float:
        """Return one pair's p-value among items, as if those were independent."""
        gap = self._least_gap
        variance = self.item_scatter + self.unpaired.variance + self.inverse_size * gap**2
        z = (gap - self.item_correction) / np.sqrt(variance + _TINY)
        return math.erfc(max(float(z), 0) / math.sqrt(2))

    def p(self) -> float:
        """Return one pair's p-value: the least level at which its difference is sure.

        The margin among groups mixes several t quantiles and has no inverse, so its level is found
        by a search, from the p among items up to 1.
        """
        item_p = self.item_p()
        log_item_p = math.log(max(item_p, _TINY))
        if self._shortfall_among_groups(log_item_p) <= 0:
            return item_p
        if self._shortfall_among_groups(0) >= 0:
            return 1.0
        from scipy.optimize import brentq  # slow to import

        return math.exp(brentq(self._shortfall_among_groups, log_item_p, 0))

    def _shortfall_among_groups(self, log_alpha: float) -> float:
        return float(self.group_margin(math.exp(log_alpha)) - self._least_gap)

    @property
    def _least_gap(self) -> Floats:
        """|D|, less what missing labels could take from it."""
        slack = np.where(self.difference > 0, self.unpaired.below, self.unpaired.above)
        return np.asarray(np.maximum(np.abs(self.difference) - slack, 0))


def paired_difference(
    strata: Sequence[Changes], weights: Floats, unpaired: Unpaired = ALL_PAIRED
) -> Difference:
    """Return the weighted mean of each benchmark's mean change, with its interval and p-value."""
    return PairedTest.of_changes(strata, weights, unpaired).result()


def paired_z(changes: Floats) -> float:
    """Return the statistic among the items of one benchmark: (|sum d| - c) / sqrt(sum d^2).

    c is one typical change, sum d^2 / sum |d|. The result is negative where |sum d| is under c.
    """
    sums = Sums.of(changes, np.ones(len(changes)))
    return float((np.abs(sums.total) - sums.typical_change) / np.sqrt(sums.squared + _TINY))


def item_weights(n_shared: Sequence[Floats], weights: Floats, unpaired: Unpaired) -> list[Floats]:
    """Return w / n, the weight of one item, for each benchmark.

    The weights w are scaled to add up to what the unpaired part leaves of 1. A benchmark with no
    shared item leaves its weight to the others.
    """
    present = [
        weight * np.minimum(n, 1) for n, weight in zip(n_shared, weights.tolist(), strict=True)
    ]
    scaling = (1 - unpaired.weight) / np.maximum(sum(present), _TINY)
    return [
        scaling * weight / np.maximum(n, 1) for n, weight in zip(n_shared, present, strict=True)
    ]


def _pooled(strata: Sequence[Sums], factors: Sequence[Floats]) -> Sums:
    """Add up the sums of all benchmarks, with each one's changes multiplied by its factor."""
    n = total = squared = moved = n_unchanged = np.zeros(())
    for sums, factor in zip(strata, factors, strict=True):
        n = n + sums.n
        total = total + factor * sums.total
        squared = squared + factor**2 * sums.squared
        moved = moved + factor * sums.moved
        n_unchanged = n_unchanged + sums.n_unchanged
    return Sums(n, total, squared, moved, n_unchanged)
