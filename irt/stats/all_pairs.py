"""The paired test of every two subjects at once.

Matrix products give each pair's total and bounds on its other sums, which decide nearly all pairs.
The rest are worked out one by one, so that every answer is that of `paired_z`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irt.arrays import Floats, Ints, blocks
from irt.stats.paired import paired_z

_ROUNDING = 1e-5  # of a sum of products in single precision
# Given some rows: their differences from every subject that rest on no pairing, and the variances.
Unpaired = Callable[[slice], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False)
class Stratum:
    """Subjects x items, 0 where unobserved. Each cluster's items are adjacent, from its start."""

    values: Floats
    ran: Floats
    starts: Ints
    weight: float

    def bounds(self, rows: slice) -> tuple[Floats, Floats, Floats, Floats]:
        """Of these rows against all: sum d, the least and most sum d^2, and the most |d|."""
        totals, squares, is_whole, in_part = self._by_cluster
        factor = self.weight / np.maximum(self.ran[rows] @ self.ran.T, 1)
        total = self.values[rows] @ self.ran.T - self.ran[rows] @ self.values.T
        apart = squares[rows] @ is_whole.T + is_whole[rows] @ squares.T
        squared = apart - 2 * totals[rows] @ totals.T
        least = np.maximum(squared - _ROUNDING * apart, 0)
        most = squared + _ROUNDING * apart + (in_part[rows, None] + in_part) * self._range**2
        step = factor * self._sizes.max() * self._range
        return factor * total, factor**2 * least, factor**2 * most, step

    def sums(self, first: Ints, second: Ints) -> Floats:
        """Of d, d^2 and |d|, for each pair."""
        both = self.ran[first] * self.ran[second]
        changes = self._summed((self.values[first] - self.values[second]) * both)
        changes *= self.weight / np.maximum(both.sum(axis=1, keepdims=True), 1)
        return np.array([one.sum(axis=1) for one in (changes, changes**2, np.abs(changes))])

    @cached_property
    def _range(self) -> float:
        """Values that labels corrected can lie outside 0 to 1."""
        return max(float(np.ptp(self.values)), 1)

    @cached_property
    def _sizes(self) -> Ints:
        return np.diff(self.starts, append=self.values.shape[1])

    @cached_property
    def _by_cluster(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Of clusters that a subject ran whole; and the most that its others add to sum d^2."""
        if self._sizes.max() == 1:
            return self.values, self.values**2, self.ran, np.zeros(len(self.ran), np.float32)
        n_run = self._summed(self.ran)
        is_whole = (n_run == self._sizes).astype(np.float32)
        totals = self._summed(self.values) * is_whole
        return totals, totals**2, is_whole, (n_run**2 * (1 - is_whole)).sum(axis=1)

    def _summed(self, by_item: Floats) -> Floats:
        return by_item if self._sizes.max() == 1 else np.add.reduceat(by_item, self.starts, axis=1)


def count_separated(
    strata: Sequence[Stratum], unpaired: Unpaired, n_subjects: int, critical_z: float
) -> tuple[Ints, Ints]:
    """For each subject, how many others are surely better, and how many surely worse."""
    better, worse = np.zeros((2, n_subjects), int)
    for rows in blocks(n_subjects, (1 << 20) // n_subjects):
        lead, variance = unpaired(rows)
        total, least, most, step = lead, variance, variance, np.zeros_like(lead)
        for own in (stratum.bounds(rows) for stratum in strata):
            total, least, most = total + own[0], least + own[1], most + own[2]
            step = np.maximum(step, own[3])
        is_sure = total - step > critical_z * np.sqrt(most)
        undecided = np.nonzero(~is_sure & (total > critical_z * np.sqrt(least)))
        for block in blocks(len(undecided[0]), (1 << 19) // max(s.ran.shape[1] for s in strata)):
            pairs = first, second = undecided[0][block], undecided[1][block]
            sums = np.sum([one.sums(first + rows.start, second) for one in strata], axis=0)
            z = paired_z(sums[0] + lead[pairs], sums[1], sums[2], variance[pairs])
            is_sure[pairs] = z > critical_z
        worse[rows], better = is_sure.sum(axis=1), better + is_sure.sum(axis=0)
    return better, worse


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
