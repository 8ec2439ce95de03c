"""The paired test of every two subjects at once.

Matrix products give each pair's difference and bounds on its margin, which decide nearly all pairs.
The rest are worked out one by one, so that every answer is that of `PairedTest`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from irt.arrays import Bools, Floats, Ints, blocks
from irt.stats.groups import student_quantile, totals_by_group
from irt.stats.paired import PairedTest, Stratum, Unpaired, item_weights

_ROUNDING = 1e-5  # of a sum of products in single precision
_UNKNOWN = 1e30
_MOST_DEGREES = 1000  # Past this, Student's t hardly changes.


class Bounds(NamedTuple):
    least: Floats
    most: Floats


@dataclass(frozen=True, eq=False)
class DenseValues:
    """One benchmark: subjects x items, 0 where unobserved. Each group's items follow its start."""

    values: Floats
    ran: Floats
    starts: Ints
    is_binary: bool

    def stratum(self, first: Ints, second: Ints) -> Stratum:
        """Exactly, for each of these pairs."""
        is_shared = self.ran[first] * self.ran[second]
        changes = (self.values[first] - self.values[second]) * is_shared
        return Stratum.of(
            changes.astype(float), is_shared.astype(float), self.starts, self.is_binary
        )

    def n_shared(self, rows: slice) -> Floats:
        """Of these rows against all subjects, as are the following."""
        if self._is_complete:
            return np.full((1, 1), self.ran.shape[1], np.float32)
        return self.ran[rows] @ self.ran.T

    def total(self, rows: slice) -> Floats:
        own, others = self._on_shared_items(self.values, rows)
        return own - others

    def item_scatter(self, rows: slice, n: Floats, mean: Floats) -> Bounds:
        """sum (d - mean)^2 over items."""
        own, others = self._on_shared_items(self._squares, rows)
        apart = own + others
        scatter = apart - 2 * self.values[rows] @ self.values.T - n * mean**2
        return Bounds(
            np.maximum(scatter - _ROUNDING * apart, 0), np.abs(scatter) + _ROUNDING * apart
        )

    def group_scatter(self, rows: slice, n: Floats, mean: Floats) -> Bounds:
        """sum (total - size mean)^2 over groups. It is exact for those that both ran whole."""
        if self.largest_group == 1:
            return self.item_scatter(rows, n, mean)
        totals, is_whole, in_part = self._by_group
        sized = totals * self._sizes
        apart = totals[rows] ** 2 @ is_whole.T + is_whole[rows] @ (totals**2).T
        apart += mean**2 * ((is_whole[rows] * self._sizes**2) @ is_whole.T)
        crossed = totals[rows] @ totals.T + mean * (sized[rows] @ is_whole.T)
        crossed -= mean * (is_whole[rows] @ sized.T)
        scatter = apart - 2 * crossed
        unknown = (in_part[rows, None] + in_part) * (self.largest_change + np.abs(mean)) ** 2
        return Bounds(
            np.maximum(scatter - _ROUNDING * apart, 0),
            np.abs(scatter) + _ROUNDING * apart + unknown,
        )

    @cached_property
    def largest_change(self) -> float:
        """Values that labels corrected can lie outside 0 to 1."""
        return max(float(np.ptp(self.values)), 1)

    @cached_property
    def largest_group(self) -> int:
        return int(self._sizes.max())

    @cached_property
    def smallest_group(self) -> int:
        return int(self._sizes.min())

    def _on_shared_items(self, table: Floats, rows: slice) -> tuple[Floats, Floats]:
        """Each row's total on the items that it shares with each subject, and that subject's."""
        if self._is_complete:
            totals = table.sum(axis=1)
            return totals[rows, None], totals
        return table[rows] @ self.ran.T, self.ran[rows] @ table.T

    @cached_property
    def _is_complete(self) -> bool:
        return bool(self.ran.all())

    @cached_property
    def _squares(self) -> Floats:
        return self.values**2

    @cached_property
    def _sizes(self) -> Floats:
        return np.diff(self.starts, append=self.values.shape[1]).astype(np.float32)

    @cached_property
    def _by_group(self) -> tuple[Floats, Floats, Floats]:
        """Totals of the groups that a subject ran whole; which; and sum size^2 of its others."""
        n_run = totals_by_group(self.ran, self.starts)
        is_whole = (n_run == self._sizes).astype(np.float32)
        totals = totals_by_group(self.values, self.starts) * is_whole
        return totals, is_whole, (n_run**2 * (1 - is_whole)).sum(axis=1)


def count_separated(
    benchmarks: Sequence[DenseValues],
    weights: Floats,
    unpaired: Callable[[slice], Unpaired],
    n_subjects: int,
    alpha: float,
) -> tuple[Ints, Ints]:
    """For each subject, how many others are surely better, and how many surely worse.

    `unpaired` gives that part of the differences between some rows and every subject.
    """
    better = np.zeros(n_subjects, int)
    worse = np.zeros(n_subjects, int)
    n_items = max(benchmark.ran.shape[1] for benchmark in benchmarks)
    for rows in blocks(n_subjects, (1 << 19) // n_subjects):
        rest = unpaired(rows)
        is_ahead, may_be_ahead = _screen(benchmarks, weights, rest, rows, alpha)
        firsts, seconds = np.nonzero(may_be_ahead & ~is_ahead)
        for block in blocks(len(firsts), (1 << 18) // n_items):
            first, second = pairs = firsts[block], seconds[block]
            strata = [benchmark.stratum(first + rows.start, second) for benchmark in benchmarks]
            own_rest = Unpaired(*(np.broadcast_to(part, is_ahead.shape)[pairs] for part in rest))
            test = PairedTest.of(strata, weights, own_rest)
            is_ahead[pairs] = test.difference - own_rest.below > test.margin(alpha)
        worse[rows] = is_ahead.sum(axis=1)
        better += is_ahead.sum(axis=0)
    return better, worse


class _Paired(NamedTuple):
    """Rows x subjects, on one benchmark: the shared items, their mean change and weight."""

    benchmark: DenseValues
    n: Floats
    mean: Floats
    factor: Floats


def _screen(
    benchmarks: Sequence[DenseValues], weights: Floats, rest: Unpaired, rows: slice, alpha: float
) -> tuple[Bools, Bools]:
    """Rows x subjects: the leads that are surely over their margin, and those that may be."""
    sizes = [benchmark.n_shared(rows) for benchmark in benchmarks]
    factors = item_weights(sizes, weights, rest)
    parts = [
        _Paired(benchmark, n, benchmark.total(rows) / np.maximum(n, 1), factor)
        for benchmark, n, factor in zip(benchmarks, sizes, factors, strict=True)
    ]
    paired = sum(part.factor * part.n * part.mean for part in parts)
    lead = np.asarray(paired + rest.lead - rest.below)
    margins = [_item_margin(parts, rest, rows, lead, alpha)]
    # On one benchmark with no groups, the test among items is always the stricter.
    if len(benchmarks) > 1 or benchmarks[0].largest_group > 1:
        margins.append(_group_margin(parts, rest, rows, np.asarray(paired), alpha))
    is_ahead = np.logical_and.reduce([lead > margin.most for margin in margins])
    return is_ahead, np.logical_and.reduce([lead > margin.least for margin in margins])


def _item_margin(
    parts: list[_Paired], rest: Unpaired, rows: slice, lead: Floats, alpha: float
) -> Bounds:
    """The continuity correction lies from 0 to the largest change that an item can make."""
    z = float(-ndtri(alpha / 2))
    inverse_size = sum(part.factor**2 * part.n for part in parts)
    least = most = rest.variance + inverse_size * lead**2
    correction = np.zeros((), np.float32)
    for benchmark, n, mean, factor in parts:
        scatter = benchmark.item_scatter(rows, n, mean)
        least = least + factor**2 * scatter.least
        most = most + factor**2 * scatter.most
        correction = np.maximum(correction, factor * benchmark.largest_change)
    return Bounds(z * np.sqrt(least), correction + z * np.sqrt(most + correction**2))


def _group_margin(
    parts: list[_Paired], rest: Unpaired, rows: slice, paired: Floats, alpha: float
) -> Bounds:
    """The continuity correction is at most sum d^2 / |sum d|, for the groups' changes d."""
    z = float(-ndtri(alpha / 2))
    quantiles = student_quantile(np.arange(1.0, _MOST_DEGREES + 1), alpha).astype(np.float32)
    least = most = z**2 * rest.variance
    squares = np.zeros((), np.float32)
    for benchmark, n, mean, factor in parts:
        scatter = benchmark.group_scatter(rows, n, mean)
        squared_margin = _squared_margin(benchmark, scatter, n, quantiles, z)
        least = least + factor**2 * squared_margin.least
        most = most + factor**2 * squared_margin.most
        root = np.sqrt(scatter.most) + np.abs(mean) * np.sqrt(n * benchmark.largest_group)
        squares = squares + (factor * root) ** 2
    return Bounds(np.sqrt(least), squares / (np.abs(paired) + 1e-12) + np.sqrt(most))


def _squared_margin(
    benchmark: DenseValues, scatter: Bounds, n: Floats, quantiles: Floats, z: float
) -> Bounds:
    """Of the total change, among groups: t^2 (G - 1) / G sum (e / (1 - size / n))^2.

    G and Kish's count lie from n over the largest size to the number of all groups. Nothing is
    known where the shared items might all be of one group.
    """
    n_groups = len(benchmark.starts)
    n = np.maximum(n, 1)
    least_rest = np.maximum(1 - benchmark.largest_group / n, 0)
    most_rest = np.maximum(1 - benchmark.smallest_group / n, 1e-6)
    degrees = np.clip(n / benchmark.largest_group - 1, 1, _MOST_DEGREES).astype(np.int32)
    most = quantiles[degrees - 1] ** 2 * (1 - 1 / n_groups) * scatter.most
    most = np.where(least_rest > 0, most / np.maximum(least_rest, 1e-6) ** 2, _UNKNOWN)
    least_quantile = quantiles[max(n_groups - 2, 0)] if n_groups <= _MOST_DEGREES else z
    return Bounds(least_quantile**2 * least_rest * scatter.least / most_rest**2, most)


def count_apart(lower: Floats, upper: Floats) -> tuple[Ints, Ints]:
    """The same, by intervals that do not overlap. It needs no pairs, and is more cautious."""
    is_known = ~np.isnan(lower)
    better = is_known.sum() - np.searchsorted(np.sort(lower[is_known]), upper, "right")
    return better, np.searchsorted(np.sort(upper[is_known]), lower)


def count_separated_by_z(mean: Floats, variance: Floats, critical_z: float) -> tuple[Ints, Ints]:
    """The same, from independent normal estimates."""
    better, worse = np.zeros((2, len(mean)), int)
    for rows in blocks(len(mean), (1 << 22) // len(mean)):
        z = (mean[rows, None] - mean) / np.sqrt(variance[rows, None] + variance)
        better[rows], worse[rows] = (z < -critical_z).sum(axis=1), (z > critical_z).sum(axis=1)
    return better, worse
