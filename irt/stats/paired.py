"""The difference between two subjects on the same items: one test, and its interval.

A difference is sure if it is so both among items and among groups of items. The first part is
McNemar's test, which is right for a handful of changes. The second is Student's, which is right
when the items of a group change together, however few the groups are. The p-value is the larger of
the two and the interval the wider, so a 95% interval excludes 0 just where p is under 0.05.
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

_TINY = 1e-30
_NO_CHANGE = 1e-6  # Less is rounding, since values are kept in single precision.


class Difference(NamedTuple):
    difference: float
    lower: float
    upper: float
    p: float


NO_DIFFERENCE = Difference(np.nan, np.nan, np.nan, 1.0)


class Changes(NamedTuple):
    """Each item's change on one benchmark, and the group that it belongs to."""

    values: Floats
    groups: Ints
    is_binary: bool = True


class Unpaired(NamedTuple):
    """What a difference has beside the items' changes.

    That is a `lead` on predicted benchmarks, which have a share `weight` of the whole; a further
    `variance`; and how far `below` or `above` the truth may lie for lack of labels.
    """

    weight: Floats | float = 0.0
    lead: Floats | float = 0.0
    variance: Floats | float = 0.0
    below: Floats | float = 0.0
    above: Floats | float = 0.0


ALL_PAIRED = Unpaired()


class Sums(NamedTuple):
    """Of some changes d: their number, sum d, sum d^2, sum |d|, and how many are 0."""

    n: Floats
    total: Floats
    squared: Floats
    moved: Floats
    n_unchanged: Floats

    @classmethod
    def of(cls, changes: Floats, sizes: Floats) -> Self:
        """Along the last axis. Where the size is 0, there is no change to count."""
        moved = np.abs(changes)
        n = np.count_nonzero(sizes, axis=-1)
        return cls(
            n,
            changes.sum(axis=-1),
            (changes**2).sum(axis=-1),
            moved.sum(axis=-1),
            n - np.count_nonzero(moved > _NO_CHANGE, axis=-1),
        )


class Stratum(NamedTuple):
    """What the test needs of one benchmark, for one pair of subjects or for many."""

    items: Sums
    groups: Sums
    spread: GroupSpread
    is_binary: bool

    @classmethod
    def of(cls, changes: Floats, is_shared: Floats, starts: Ints, is_binary: bool = True) -> Self:
        """Items are on the last axis, with each group's from its start on. Unshared ones are 0."""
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
        units = independent_units(changes.groups)
        order = np.argsort(units, kind="stable")
        starts = np.flatnonzero(np.diff(units[order], prepend=-1))
        return cls.of(changes.values[order], np.ones(len(order)), starts, changes.is_binary)


@dataclass(frozen=True, eq=False)
class PairedTest:
    """The test of D, the weighted mean of each benchmark's mean change.

    Write u = w d / n for an item's part in D, where its benchmark has the weight w and n items.
    Among items, D is sure if

        |D| - c > z sqrt(S + D^2 / N)

    S is the sum of squares of u about its benchmark's mean, and 1 / N = sum w^2 / n. On one
    benchmark the root is that of sum u^2. The continuity correction c is one typical change,
    sum u^2 / sum |u|, so for single passes and failures this is McNemar's test. Scores move in no
    fixed steps, so there c is multiplied by the share of items that did not change. S is at least a
    typical change squared, so that two subjects that never disagree still get an interval.

    Among groups, D is sure if

        |D| - c' > sqrt(sum (t w)^2 v)

    with v each benchmark's jackknife variance and t its own Student's quantile. c' is one
    typical change of a group, times the share of groups that did not change. It keeps a handful of
    changes from looking sure, and fades where all groups change.
    """

    difference: Floats
    item_scatter: Floats  # S
    item_correction: Floats  # c
    inverse_size: Floats  # 1 / N
    spreads: tuple[GroupSpread, ...]  # w^2 v
    group_correction: Floats  # c'
    rest: Unpaired

    @classmethod
    def of(cls, strata: Sequence[Stratum], weights: Floats, rest: Unpaired = ALL_PAIRED) -> Self:
        sizes = [stratum.items.n for stratum in strata]
        factors = item_weights(sizes, weights, rest)
        items = _pooled([stratum.items for stratum in strata], factors)
        groups = _pooled([stratum.groups for stratum in strata], factors)
        scatter = items.squared
        inverse_size = largest_change = np.zeros(())
        spreads = []
        for stratum, n, factor in zip(strata, sizes, factors, strict=True):
            scatter = scatter - (factor * stratum.items.total) ** 2 / np.maximum(n, 1)
            inverse_size = inverse_size + factor**2 * n
            largest_change = np.maximum(largest_change, factor)
            variance = (factor * n) ** 2 * stratum.spread.variance
            spreads.append(GroupSpread(variance, stratum.spread.degrees))
        has_changes = items.n_unchanged < items.n
        typical = np.where(has_changes, _typical(items), largest_change)
        n_discrete = sum(
            stratum.items.n if stratum.is_binary else stratum.items.n_unchanged
            for stratum in strata
        )
        return cls(
            difference=items.total + rest.lead,
            item_scatter=np.maximum(scatter, typical**2),
            item_correction=typical * n_discrete / np.maximum(items.n, 1),
            inverse_size=inverse_size,
            spreads=tuple(spreads),
            group_correction=_typical(groups) * groups.n_unchanged / np.maximum(groups.n, 1),
            rest=rest,
        )

    @classmethod
    def of_changes(
        cls, strata: Sequence[Changes], weights: Floats, rest: Unpaired = ALL_PAIRED
    ) -> Self:
        return cls.of([Stratum.of_changes(changes) for changes in strata], weights, rest)

    def result(self, widening: float = 1.0) -> Difference:
        """Of one pair. `widening` stretches the interval among items, for noise that they lack."""
        margin = max(widening * float(self.item_margin(ALPHA)), float(self.group_margin(ALPHA)))
        difference = float(self.difference)
        lower = max(difference - margin - float(self.rest.below), -1.0)
        upper = min(difference + margin + float(self.rest.above), 1.0)
        return Difference(difference, lower, upper, self.p())

    def margin(self, alpha: float) -> Floats:
        """How large a lead must be to be sure at this level."""
        return np.asarray(np.maximum(self.item_margin(alpha), self.group_margin(alpha)))

    def item_margin(self, alpha: float) -> Floats:
        """c + z sqrt(S + D^2 / N), where D counts only up to H, the least D that is sure.

        A lead beyond that is no reason for a wider interval. H solves the test's equation, and is
        infinite if there are too few items for any lead to be sure.
        """
        z = -ndtri(alpha / 2)
        correction = self.item_correction
        scatter = self.item_scatter + self.rest.variance
        room = np.maximum(1 - z**2 * self.inverse_size, _TINY)
        root = np.sqrt(room * scatter + self.inverse_size * correction**2)
        least_sure = (correction + z * root) / room
        lead = np.minimum(self._sure_gap, least_sure)
        return np.asarray(correction + z * np.sqrt(scatter + self.inverse_size * lead**2))

    def group_margin(self, alpha: float) -> Floats:
        squared: Floats = np.asarray(ndtri(alpha / 2) ** 2 * self.rest.variance)
        for spread in self.spreads:
            squared = squared + spread.margin(alpha) ** 2
        return np.asarray(self.group_correction + np.sqrt(squared))

    def item_p(self) -> float:
        """Of one pair, were its items independent."""
        gap = self._sure_gap
        variance = self.item_scatter + self.rest.variance + self.inverse_size * gap**2
        z = (gap - self.item_correction) / np.sqrt(variance + _TINY)
        return math.erfc(max(float(z), 0) / math.sqrt(2))

    def p(self) -> float:
        """Of one pair: the least level at which its difference is sure."""

        def shortfall(log_alpha: float) -> float:
            return float(self.group_margin(math.exp(log_alpha)) - self._sure_gap)

        item_p = self.item_p()
        least = math.log(max(item_p, _TINY))
        if shortfall(least) <= 0:
            return item_p
        if shortfall(0) >= 0:
            return 1.0
        from scipy.optimize import brentq  # slow to import

        return math.exp(brentq(shortfall, least, 0))

    @property
    def _sure_gap(self) -> Floats:
        """|D|, less what missing labels could take from it."""
        slack = np.where(self.difference > 0, self.rest.below, self.rest.above)
        return np.asarray(np.maximum(np.abs(self.difference) - slack, 0))


def paired_difference(
    strata: Sequence[Changes], weights: Floats, rest: Unpaired = ALL_PAIRED
) -> Difference:
    """The weighted mean of each benchmark's mean change, with its 95% interval and p-value."""
    return PairedTest.of_changes(strata, weights, rest).result()


def item_weights(sizes: Sequence[Floats], weights: Floats, rest: Unpaired) -> list[Floats]:
    """w / n for each benchmark. One with no shared item leaves its weight to the others."""
    present = [weight * np.minimum(n, 1) for n, weight in zip(sizes, weights.tolist(), strict=True)]
    scale = (1 - rest.weight) / np.maximum(sum(present), _TINY)
    return [scale * weight / np.maximum(n, 1) for n, weight in zip(sizes, present, strict=True)]


def paired_z(changes: Floats) -> float:
    """(|sum d| - c) / sqrt(sum d^2): the test among the items of one benchmark."""
    sums = Sums.of(changes, np.ones(len(changes)))
    return float((np.abs(sums.total) - _typical(sums)) / np.sqrt(sums.squared + _TINY))


def _typical(sums: Sums) -> Floats:
    return np.asarray(sums.squared / (sums.moved + _TINY))


def _pooled(strata: Sequence[Sums], factors: Sequence[Floats]) -> Sums:
    """The sums over all benchmarks, when each one's changes are multiplied by its factor."""
    n = total = squared = moved = n_unchanged = np.zeros(())
    for sums, factor in zip(strata, factors, strict=True):
        n = n + sums.n
        total = total + factor * sums.total
        squared = squared + factor**2 * sums.squared
        moved = moved + factor * sums.moved
        n_unchanged = n_unchanged + sums.n_unchanged
    return Sums(n, total, squared, moved, n_unchanged)
