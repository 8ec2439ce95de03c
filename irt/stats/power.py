"""The probability that the paired test finds a drop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Self

import numpy as np

from irt.arrays import Floats
from irt.stats.multiplicity import bonferroni_z
from irt.stats.paired import Changes, weighted_totals

WANTED = 0.8


@dataclass(frozen=True)
class VarianceComponents:
    """Of a mean change over `n` items. The rest are per item, so that they hold for any `n`.

    With t each cluster's total change about the mean and m its size, `variance` is sum t^2 / n and
    `mean_size` is sum m^2 / n. `noisy_size` is sum m t^2 / sum t^2, the size of the clusters that
    the noise comes from. `typical` is the test's continuity correction. A drop on passes and
    failures is itself noisy, since it falls on only some items.
    """

    n: float
    variance: float
    mean_size: float
    noisy_size: float
    typical: float
    is_binary: bool

    @classmethod
    def of(cls, strata: Sequence[Changes], weights: Floats) -> Self:
        totals, sizes = weighted_totals(strata, weights)
        centred, _ = weighted_totals(
            [one._replace(values=one.values - one.values.mean()) for one in strata], weights
        )
        n, moved = sizes.sum(), np.abs(totals).sum()
        is_binary = not moved or all(one.is_binary for one in strata)
        return cls(
            n,
            centred @ centred / n,
            sizes @ sizes / n,
            float(np.average(sizes, weights=centred**2 + 1e-12 * sizes)),
            totals @ totals / moved if moved else 1.0,
            is_binary,
        )

    def changed_by(self, variance: float) -> Self:
        """With so much more or less variance, as from fewer or more trials."""
        new = max(self.variance + variance, 0)
        return replace(
            self,
            variance=new,
            typical=self.typical * np.sqrt((new + 1e-9) / (self.variance + 1e-9)),
        )

    def power(self, drop: float, max_drop: float = 0, n_tests: int = 1) -> float:
        """P(estimated drop > max(max_drop, (z sqrt(sum d^2) + correction) / n)).

        By the delta method: sum d^2 is noisy too, and rises with the estimate, by `following`.
        """
        variance, z = (
            max(self.variance, drop * (1 - drop) * self.is_binary, 1e-12),
            bonferroni_z(n_tests),
        )
        root = np.sqrt(self.n * (variance + drop**2 * self.mean_size))
        following, se = min(z * drop * self.noisy_size / root, 1), np.sqrt(variance / self.n)
        sd = se * np.sqrt((1 - following) ** 2 + z**2 * self.mean_size * variance / (2 * root**2))
        margin = drop - (z * root + self.typical) / self.n
        return NormalDist().cdf(min(margin / sd, (drop - max_drop) / se))

    def detectable(self, max_drop: float = 0, n_tests: int = 1) -> float:
        """The smallest drop that is found four times in five; NaN if not even a total one is."""
        drop = _first(lambda x: self.power(x, max_drop, n_tests) >= WANTED, 1.0)
        return drop if drop < 1 else np.nan

    def items_needed(self, drop: float, max_drop: float = 0, n_tests: int = 1) -> int:
        """In whole clusters."""
        n = _first(lambda n: replace(self, n=n).power(drop, max_drop, n_tests) >= WANTED, 1e12)
        size = round(self.mean_size)
        return int(np.ceil(n / size) * size)


def _first(is_enough: Callable[[float], bool], most: float) -> float:
    """By bisection. It gives `most` if nothing less is enough."""
    low, high = 0.0, most
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high
