"""The probability that the paired test of `paired.py` finds a drop, and what it takes to find one.

That test calls a difference sure if it clears two margins: one among the items, and one between
groups of related items. A drop is a share of the scale, so 0.02 is two points of accuracy.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import chdtri, ndtr

from irt.arrays import Floats
from irt.stats.groups import degrees_of_freedom, independent_units, kish_count, student_quantile
from irt.stats.multiplicity import ALPHA, bonferroni_z
from irt.stats.paired import Changes, PairedTest

WANTED_POWER = 0.8
_QUANTILES = (np.arange(40) + 0.5) / 40  # evenly spread, for averaging over an estimated variance
_LEAST_VARIANCE = 1e-12
_MOST_ITEMS = 1e12
_BISECTIONS = 60


@dataclass(frozen=True, eq=False)
class VarianceComponents:
    """The noise in a mean change over n items, scaled to one item so that it holds for any n.

    Attributes:
        n: The number of items.
        variance: V, which is n times the variance of the mean change, as seen between groups.
        item_variance: S, which is the same as seen among items.
        shares: Each benchmark's share of V.
        groups_per_item: Each benchmark's number of groups, by Kish's count, over n.
        item_correction: c, which is n times the test's continuity correction among items.
        group_correction: c', which is n times its correction between groups.
        is_binary: Whether a drop would come as failures of some items, and not as lower scores.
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
    def of(cls, benchmarks: Sequence[Changes], weights: Floats) -> Self:
        """Measure the noise in the items' changes on some benchmarks, which have these weights."""
        test = PairedTest.of_changes(benchmarks, weights)
        n_items = sum(len(changes.values) for changes in benchmarks)
        variances = np.array([spread.variance for spread in test.spreads]) + 1e-18
        group_sizes = [np.bincount(independent_units(changes.groups)) for changes in benchmarks]
        n_groups = np.array([kish_count(sizes.astype(float)) for sizes in group_sizes])
        # Two subjects that never differ show no noise, so they get the binary floor in `power`.
        never_differ = not any(changes.values.any() for changes in benchmarks)
        return cls(
            n=n_items,
            variance=n_items * float(variances.sum()),
            item_variance=n_items * float(test.item_scatter),
            shares=variances / variances.sum(),
            groups_per_item=n_groups / n_items,
            item_correction=n_items * float(test.item_correction),
            group_correction=n_items * float(test.group_correction),
            is_binary=never_differ or all(changes.is_binary for changes in benchmarks),
        )

    def with_added_variance(self, added: float) -> Self:
        """Add to both V and S, as fewer trials would. More trials add a negative amount.

        A continuity correction is a typical change, so the two are scaled with the root of S.
        Neither V nor S goes below 0.
        """
        item_variance = max(self.item_variance + added, 0)
        scaling = np.sqrt((item_variance + 1e-9) / (self.item_variance + 1e-9))
        return replace(
            self,
            variance=max(self.variance + added, 0),
            item_variance=item_variance,
            item_correction=self.item_correction * scaling,
            group_correction=self.group_correction * scaling,
        )

    def averaged(self, n_times: float) -> Self:
        """Divide V and S by `n_times`, as that many more trials would if all noise were luck."""
        fewer = self.with_added_variance(self.item_variance * (1 / n_times - 1))
        return replace(
            fewer, variance=self.variance / n_times, is_binary=self.is_binary and n_times <= 1
        )

    def power(self, drop: float, max_drop: float = 0, n_tests: int = 1) -> float:
        """Return the probability that a true drop is seen as both sure and over `max_drop`.

        The estimated drop is taken as normal about the true one, d, with the standard error
        se = sqrt(V / n). It must clear `max_drop`, the margin G between groups, and the margin I
        among items. The hardest of them decides:

            power = mean over G of Phi(min((d - max(G, max_drop)) / se, (d - I) / sd_I))

        Phi is the normal distribution function. G rests on an estimated variance, and so is itself
        random. sd_I is the standard deviation of the estimate less I. The test is at the level
        0.05 / `n_tests`.

        A drop in passes is noisy in itself, since it falls on only some items. So for binary
        results, V and S are at least d (1 - d).
        """
        floor = drop * (1 - drop) if self.is_binary else 0
        item_variance = max(self.item_variance, floor, _LEAST_VARIANCE)
        se = np.sqrt(max(self.variance, floor, _LEAST_VARIANCE) / self.n)
        among_items = self._clearance_among_items(drop, item_variance, se, n_tests)
        between_groups = (drop - np.maximum(self._group_margins(se, n_tests), max_drop)) / se
        return float(ndtr(np.minimum(between_groups, among_items)).mean())

    def detectable(self, max_drop: float = 0, n_tests: int = 1) -> float:
        """Return the least drop that has 80% power, or NaN if not even a total one has."""
        drop = _least_with_power(lambda drop: self.power(drop, max_drop, n_tests), most=1.0)
        return drop if drop < 1 else np.nan

    def items_needed(self, drop: float, max_drop: float = 0, n_tests: int = 1) -> int:
        """Return the fewest items that give 80% power, rounded up to whole groups.

        If no number does, as for a drop that is not over `max_drop`, the result is about 10^12.
        """

        def power_with(n_items: float) -> float:
            return replace(self, n=n_items).power(drop, max_drop, n_tests)

        n_items = _least_with_power(power_with, most=_MOST_ITEMS)
        group_size = round(1 / self.groups_per_item.sum())
        return int(np.ceil(n_items / group_size) * group_size)

    def _clearance_among_items(
        self, drop: float, item_variance: float, se: float, n_tests: int
    ) -> float:
        """Return (d - I) / sd_I. With z the critical value, and R = sqrt(n (S + d^2)):

            I = (z R + c) / n
            sd_I^2 = se^2 (1 - min(z d / R, 1))^2 + z^2 S^2 / (2 n R^2)

        The second is by the delta method. I rises with the estimate, at the slope z d / R, and has
        noise of its own from the estimate of S, whose variance is taken as 2 S^2 / n.
        """
        z = bonferroni_z(n_tests)
        root = np.sqrt(self.n * (item_variance + drop**2))
        margin = (z * root + self.item_correction) / self.n
        slope = min(z * drop / root, 1)
        variance_of_margin = z**2 * item_variance**2 / (2 * self.n * root**2)
        return float((drop - margin) / np.sqrt((se * (1 - slope)) ** 2 + variance_of_margin))

    def _group_margins(self, se: float, n_tests: int) -> Floats:
        """Return equally likely values of G = c' / n + se sqrt(X sum_b share_b t_b^2).

        t_b is Student's critical value for benchmark b's groups. X is the estimated variance over
        the true one, and is distributed as chi^2_f / f. Its f degrees of freedom are pooled over
        the benchmarks by Satterthwaite's rule.
        """
        degrees = degrees_of_freedom(self.n * self.groups_per_item)
        terms = self.shares * student_quantile(degrees, ALPHA / n_tests) ** 2
        pooled_degrees = terms.sum() ** 2 / (terms**2 / degrees).sum()
        variance_ratios = chdtri(pooled_degrees, _QUANTILES) / pooled_degrees
        return np.asarray(
            self.group_correction / self.n + se * np.sqrt(terms.sum() * variance_ratios)
        )


def _least_with_power(power_at: Callable[[float], float], most: float) -> float:
    """Bisect for the least value that has the wanted power. Return `most` if no less has."""
    low = 0.0
    high = most
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if power_at(middle) >= WANTED_POWER:
            high = middle
        else:
            low = middle
    return high
