"""Choosing the items whose plain mean best tells strong subjects apart."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from irt.arrays import Bools, Floats, Ints, sum_by

_ROUNDS = 20
_SPREADING = 0.2
_STEEPEST = 8.0  # A steeper tilt picks the known subjects' slips, and is no harder for new ones.


@dataclass(frozen=True, eq=False)
class Pool:
    """What may be chosen, by item. Items of one `cluster` go together; `quotas` are by stratum."""

    cluster: Ints
    stratum: Ints
    quotas: Ints
    is_allowed: Bools
    is_required: Bools

    def take(self, merit: Floats, chosen: Bools | None = None, share: float = 1) -> Bools:
        """Add in each stratum the clusters of most merit, up to this share of its quota."""
        sizes, strata, is_open = self._clusters
        mean = sum_by(self.cluster, len(sizes), merit) / sizes
        is_taken = (
            sum_by(self.cluster, len(sizes), self.is_required if chosen is None else chosen) > 0
        )
        left = share * self.quotas - np.bincount(strata, sizes * is_taken, len(self.quotas))
        order = np.lexsort((-mean, strata))
        order = order[(is_open & ~is_taken)[order]]
        ahead = sizes[order].cumsum()
        ahead -= (ahead - sizes[order])[np.searchsorted(strata[order], strata[order])]
        fits = ahead <= left[strata[order]]
        room = int(self.quotas.sum() - sizes @ is_taken)
        fits &= (sizes[order] * fits).cumsum() <= room
        is_taken[order[fits]], room = True, room - int(sizes[order[fits]].sum())
        # What whole clusters leave over goes to the best that still fit.
        rest = order[~fits] if share == 1 and room > 0 else order[:0]
        for k in rest[np.argsort(-mean[rest], kind="stable")]:
            if sizes[k] <= room:
                is_taken[k], room = True, room - sizes[k]
        return np.asarray(is_taken[self.cluster])

    @cached_property
    def _clusters(self) -> tuple[Ints, Ints, Bools]:
        """Each one's size and stratum, and whether all of its items are allowed."""
        sizes = np.bincount(self.cluster)
        strata = np.zeros(len(sizes), int)
        strata[self.cluster] = self.stratum
        return sizes, strata, sum_by(self.cluster, len(sizes), ~self.is_allowed) == 0


@dataclass(frozen=True, eq=False)
class Panel:
    """Subjects x items, with no gap. `benchmark` codes each item's."""

    values: Floats
    benchmark: Ints

    def means(self, chosen: Bools, values: Floats | None = None) -> Floats:
        """Each subject's figure on these items, with every benchmark counting alike."""
        weights = chosen / np.maximum(np.bincount(self.benchmark, chosen), 1)[self.benchmark]
        own = self.values if values is None else values
        return np.asarray(own @ (weights / max(weights.sum(), 1e-9)).astype(np.float32), float)

    @cached_property
    def totals(self) -> Floats:
        return self.means(np.ones(len(self.benchmark), bool))

    def strongest(self, share: float) -> Bools:
        return np.asarray(self.totals >= np.quantile(self.totals, 1 - share))

    @cached_property
    def top_rates(self) -> Floats:
        """Of each item, among the strongest quarter."""
        return np.asarray(self.values[self.strongest(0.25)].mean(axis=0))

    def choose(self, pool: Pool, tilt: float = 0) -> Bools:
        """In rounds, by merit x exp(tilt x failure rate), less overlap with those chosen so far.

        Merit is an item's covariance with the total, among all subjects and among the stronger
        half. Overlap is the covariance of its residual from the total with that of the chosen.
        """
        merit, residuals = self._merit * np.exp(tilt * self._failure_rates), self._residuals
        merit /= np.sort(merit * pool.is_allowed)[-pool.quotas.sum() :].mean() + 1e-30
        chosen = pool.take(merit, share=0)
        for k in range(1, _ROUNDS + 1):
            overlap = residuals[:, chosen].sum(axis=1) @ residuals / np.sqrt(max(chosen.sum(), 1))
            chosen = pool.take(
                merit * (1 - _SPREADING * overlap / np.maximum(merit, 0.25)), chosen, k / _ROUNDS
            )
        return chosen

    def tilt_for(self, pool: Pool, target: float) -> float:
        """By bisection: the one whose choice gives the strongest quarter the nearest mean."""
        low, high, errors = -_STEEPEST, _STEEPEST, {}
        for _ in range(9):
            tilt = (low + high) / 2
            mean = float(self.means(self.choose(pool, tilt), self.top_rates))
            low, high, errors[tilt] = (
                (tilt, high, mean - target) if mean > target else (low, tilt, target - mean)
            )
            if errors[tilt] < 0.004:
                break
        return min(errors, key=errors.__getitem__)

    @cached_property
    def _failure_rates(self) -> Floats:
        """Among the stronger half: the strongest quarter's are too noisy to choose by."""
        return np.asarray(1 - self.values[self.strongest(0.5)].mean(axis=0))

    @cached_property
    def _merit(self) -> Floats:
        merit = np.zeros(len(self.benchmark))
        for rows in (slice(None), self.strongest(0.5)):
            totals = self.totals[rows] - self.totals[rows].mean()
            merit += (
                (totals / (totals.std() + 1e-9)).astype(np.float32)
                @ self.values[rows]
                / len(totals)
            )
        return np.maximum(merit, 0) + 1e-3

    @cached_property
    def _residuals(self) -> Floats:
        """The weaker half counts half. They are scaled so that an item's own overlap is about 1."""
        weights = np.sqrt(np.where(self.strongest(0.5), 1, 0.5))[:, None].astype(np.float32)
        basis = np.linalg.qr(np.column_stack([self.totals**0, self.totals]) * weights)[0].astype(
            np.float32
        )
        residuals = self.values * weights
        residuals -= basis @ (basis.T @ residuals)
        return np.asfortranarray(
            residuals / (np.sqrt((residuals**2).sum() / residuals.shape[1]) + 1e-6)
        )
