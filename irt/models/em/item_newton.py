"""Item posteriors by Fisher scoring and a normal approximation, for items with many responses.

Each item maximises  the log-likelihood of its counts at the nodes + log prior.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from irt.arrays import Floats, Ints, blocks
from irt.models.em.item_posterior import ItemSummary, ItemUpdate
from irt.models.em.priors import ItemPrior
from irt.models.families import Likelihood
from irt.models.logistic import (
    DIFFICULTY,
    EXTRAS,
    FAIL,
    FLATTENING,
    LOG_SLOPE,
    PASS,
    linear_predictor,
)
from irt.stats.linear_algebra import inverted

_CACHED_CELLS = 1 << 16
_HALVINGS = 6
_ENOUGH_GAIN = 0.2  # of what the gradient promises: Armijo's rule


class NewtonItems:
    """With few responses the mode overfits, which steepens every curve. `averages` then takes each
    likelihood over the difficulty's posterior, by its values one standard error to either side.
    """

    def __init__(self, start: Floats, family: Likelihood, averages: bool = False) -> None:
        self._family, self._averages = family, averages
        self.mode = start.astype(np.float32)  # parameters x items
        self._covariance = np.zeros((len(start), *start.shape), np.float32)

    def update(self, counts: Floats, points: Floats, prior: ItemPrior) -> ItemUpdate:
        if prior.common_slope:
            self.mode[LOG_SLOPE] = prior.mean[LOG_SLOPE]
        log_curves, lengths = np.empty_like(counts), np.empty(counts.shape[2])
        for block in blocks(counts.shape[2], _CACHED_CELLS // len(points)):
            own, mode = counts[:, :, block], self.mode[:, block]
            sd = np.sqrt(self._covariance[DIFFICULTY, DIFFICULTY, block])
            posterior = Posterior(own, points, prior, self._family, sd if self._averages else None)
            gradient, information = posterior.score_and_information(mode)
            gradient[LOG_SLOPE] *= not prior.common_slope
            covariance = self._covariance[:, :, block] = inverted(information)
            step = (covariance * gradient).sum(axis=1)
            step /= np.maximum(np.abs(step / _longest_steps(prior)).max(axis=0), 1)
            lengths[block] = _shorten_overshoots(posterior, mode, step, gradient)
            mode += step
            log_curves[:, :, block] = posterior.log_terms(mode)
        standard = (self.mode - prior.mean[:, None]) / prior.sd[:, None]
        variance = np.einsum("ppj->pj", self._covariance) / prior.sd[:, None] ** 2
        moments = np.array([standard, standard**2 + variance])
        cross = (
            standard[LOG_SLOPE] * standard[DIFFICULTY]
            + self._covariance[LOG_SLOPE, DIFFICULTY] / prior.sd[:2].prod()
        )
        return ItemUpdate(log_curves, moments, cross, float(np.quantile(lengths, 0.99)))

    def summarise(
        self, counts: Floats, points: Floats, prior: ItemPrior, at: Floats
    ) -> ItemSummary:
        z, slope, covariance = (
            linear_predictor(at, self.mode),
            np.exp(self.mode[LOG_SLOPE]),
            self._covariance,
        )
        (of_log_slope, cross), (_, of_difficulty) = covariance[:2, :2]
        variance = z * (z * of_log_slope - 2 * slope * cross) + slope**2 * of_difficulty  # of z
        logs = self._family.log_means(z / np.sqrt(1 + FLATTENING * variance), self.mode[EXTRAS])
        return ItemSummary(logs[PASS] - logs[FAIL], self.mode, covariance[:2, :2])


class Posterior(NamedTuple):
    """Of some items' parameters (parameters x items), given their counts at the `points`."""

    counts: Floats
    points: Floats
    prior: ItemPrior
    family: Likelihood
    difficulty_sd: Floats | None = None

    def of(self, items: Ints) -> Self:
        sd = None if self.difficulty_sd is None else self.difficulty_sd[items]
        return self._replace(counts=self.counts[:, :, items], difficulty_sd=sd)

    def log_terms(self, mode: Floats) -> Floats:
        return _mean(
            [
                self.family.log_terms(linear_predictor(self.points, one), one[EXTRAS])
                for one in self._around(mode)
            ]
        )

    def _around(self, mode: Floats) -> list[Floats]:
        if self.difficulty_sd is None:
            return [mode]
        shift = np.zeros_like(mode)
        shift[DIFFICULTY] = self.difficulty_sd
        return [mode - shift, mode + shift]

    def log_density(self, mode: Floats) -> Floats:
        standard = (mode - self.prior.mean[:, None]) / self.prior.sd[:, None]
        terms = self.log_terms(mode)
        return np.asarray(
            np.einsum("okj,okj->j", self.counts, terms) - (standard**2).sum(axis=0) / 2
        )

    def score_and_information(self, mode: Floats) -> tuple[Floats, Floats]:
        """The likelihood's, each with the prior's part."""
        found = [
            self.family.item_derivatives(self.counts, self.points, one)
            for one in self._around(mode)
        ]
        gradient, information = map(_mean, zip(*found, strict=True))
        for row, sd in enumerate(self.prior.sd):
            information[row, row] = np.maximum(information[row, row], 0) + sd**-2
        offset = mode - self.prior.mean[:, None]
        return gradient - offset / self.prior.sd[:, None] ** 2, information


def _mean(arrays: Sequence[Floats]) -> Floats:
    return arrays[0] if len(arrays) == 1 else np.mean(arrays, axis=0)


def _longest_steps(prior: ItemPrior) -> Floats:
    """About as far as the quadratic approximation holds, in each parameter."""
    return np.array([0.5, 1.5 / prior.slope, *np.ones_like(prior.mean[EXTRAS])])[:, None]


def _shorten_overshoots(
    posterior: Posterior, mode: Floats, step: Floats, gradient: Floats
) -> Floats:
    """Halve, in place, long steps that gain too little. Gives their lengths in standard errors."""
    promised = (step * gradient).sum(axis=0)
    # Short steps on a well-fitting item need no check, and are nearly all.
    doubtful = np.flatnonzero(
        (np.abs(step / _longest_steps(posterior.prior)).max(axis=0) > 0.1) & (promised > 1e-3)
    )
    before = posterior.of(doubtful).log_density(mode[:, doubtful])
    for _ in range(_HALVINGS):
        moved = (mode[:, doubtful] + step[:, doubtful]).astype(np.float32)
        is_poor = (
            posterior.of(doubtful).log_density(moved) - before < _ENOUGH_GAIN * promised[doubtful]
        )
        doubtful, before = doubtful[is_poor], before[is_poor]
        if not len(doubtful):
            break
        step[:, doubtful] /= 2
        promised[doubtful] /= 2
    return np.asarray(np.sqrt(np.abs(promised)))
