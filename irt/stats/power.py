"""The probability that the paired test finds a drop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtri, ndtr

from irt.arrays import Floats
from irt.stats.groups import degrees_of_freedom, independent_units, kish_count, student_quantile
from irt.stats.multiplicity import ALPHA, bonferroni_z
from irt.stats.paired import Changes, PairedTest

WANTED = 0.8
_PROBABILITIES = (np.arange(40) + 0.5) / 40  # for averaging over an estimated variance


@dataclass(frozen=True, eq=False)
class VarianceComponents:
    """Of a mean change over `n` items. The rest are for one item, so that they hold for any `n`.

    `variance` is n times that of the mean, between groups, and `item_variance` the same between
    items. Each benchmark has its share of the first, and its number of groups by Kish's count.
    The corrections are those of `PairedTest`, times n.
    """

    n: float
    variance: float
    item_variance: float
    shares: Floats
    groups_per_item: Floats
    item_correction: float
    group_correction: float
    is_binary: bool

    @classmethod
    def of(cls, strata: Sequence[Changes], weights: Floats) -> Self:
        test = PairedTest.of_changes(strata, weights)
        n = sum(len(changes.values) for changes in strata)
        variances = np.array([spread.variance for spread in test.spreads]) + 1e-18
        sizes = [np.bincount(independent_units(changes.groups)) for changes in strata]
        has_changes = any(changes.values.any() for changes in strata)
        return cls(
            n=n,
            variance=n * float(variances.sum()),
            item_variance=n * float(test.item_scatter),
            shares=variances / variances.sum(),
            groups_per_item=np.array([kish_count(own.astype(float)) for own in sizes]) / n,
            item_correction=n * float(test.item_correction),
            group_correction=n * float(test.group_correction),
            is_binary=not has_changes or all(changes.is_binary for changes in strata),
        )

    def changed_by(self, variance: float) -> Self:
        """With so much more or less variance, as from fewer or more trials."""
        item_variance = max(self.item_variance + variance, 0)
        shrinkage = np.sqrt((item_variance + 1e-9) / (self.item_variance + 1e-9))
        return replace(
            self,
            variance=max(self.variance + variance, 0),
            item_variance=item_variance,
            item_correction=self.item_correction * shrinkage,
            group_correction=self.group_correction * shrinkage,
        )

    def power(self, drop: float, max_drop: float = 0, n_tests: int = 1) -> float:
        """The probability that the estimated drop exceeds `max_drop` and the test's two margins.

        The margin among groups rests on an estimated variance, so the probability is averaged over
        that estimate's chi-squared distribution. A drop on passes and failures is itself noisy,
        since it falls on only some items, which puts a floor under the variances.
        """
        floor = drop * (1 - drop) if self.is_binary else 0
        item_variance = max(self.item_variance, floor, 1e-12)
        se = np.sqrt(max(self.variance, floor, 1e-12) / self.n)
        z = bonferroni_z(n_tests)
        root = np.sqrt(self.n * (item_variance + drop**2))
        item_margin = (z * root + self.item_correction) / self.n
        # By the delta method: that margin rises with the estimate, and has noise of its own.
        following = min(z * drop / root, 1)
        of_margin = z**2 * item_variance**2 / (2 * self.n * root**2)
        item_sd = np.sqrt((se * (1 - following)) ** 2 + of_margin)

        degrees = degrees_of_freedom(self.n * self.groups_per_item)
        parts = self.shares * student_quantile(degrees, ALPHA / n_tests) ** 2
        pooled_degrees = parts.sum() ** 2 / (parts**2 / degrees).sum()  # Satterthwaite's
        luck = chdtri(pooled_degrees, _PROBABILITIES) / pooled_degrees
        group_margins = self.group_correction / self.n + se * np.sqrt(parts.sum() * luck)

        clearance = (drop - np.maximum(group_margins, max_drop)) / se
        return float(ndtr(np.minimum(clearance, (drop - item_margin) / item_sd)).mean())

    def detectable(self, max_drop: float = 0, n_tests: int = 1) -> float:
        """The smallest drop that is found four times in five; NaN if not even a total one is."""
        drop = _first(lambda x: self.power(x, max_drop, n_tests) >= WANTED, 1.0)
        return drop if drop < 1 else np.nan

    def items_needed(self, drop: float, max_drop: float = 0, n_tests: int = 1) -> int:
        """In whole groups."""
        n = _first(lambda n: replace(self, n=n).power(drop, max_drop, n_tests) >= WANTED, 1e12)
        size = round(1 / self.groups_per_item.sum())
        return int(np.ceil(n / size) * size)


def _first(is_enough: Callable[[float], bool], most: float) -> float:
    """By bisection. It gives `most` if nothing less is enough."""
    low, high = 0.0, most
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high
