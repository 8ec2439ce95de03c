"""Item posteriors by Fisher scoring and a normal approximation, for items with many responses.

Each item maximises  sum_k passes_k log P_k + failures_k log (1 - P_k) + log prior.
"""

import numpy as np

from irt.arrays import Floats, blocks
from irt.models.item_posterior import ItemSummary, ItemUpdate
from irt.models.logistic import chances, log_chances, logit_derivatives
from irt.models.priors import ItemPrior

_CACHED_CELLS = 1 << 16
_HALVINGS = 6


class NewtonItems:
    def __init__(self, start: Floats) -> None:
        self.mode = start.astype(np.float32)  # parameters x items
        self._covariance = np.empty((len(start), *start.shape), np.float32)

    def update(self, counts: Floats, points: Floats, prior: ItemPrior) -> ItemUpdate:
        if prior.common_slope:
            self.mode[0] = prior.mean[0]
        log_curves, lengths = np.empty_like(counts), np.empty(counts.shape[2])
        for block in blocks(counts.shape[2], _CACHED_CELLS // len(points)):
            own, mode = counts[:, :, block], self.mode[:, block]
            gradient, information = score_and_information(own, points, mode, prior)
            gradient[0] *= not prior.common_slope
            covariance = self._covariance[:, :, block] = inverted(information)
            step = (covariance * gradient).sum(axis=1)
            step /= np.maximum(np.abs(step / _longest_steps(prior)).max(axis=0), 1)
            lengths[block] = _shorten_overshoots(own, points, mode, prior, step, gradient)
            mode += step
            log_curves[:, :, block] = log_chances(_z(points, mode), mode[2:])
        standard = (self.mode - prior.mean[:, None]) / prior.spread[:, None]
        variance = np.einsum("ppj->pj", self._covariance) / prior.spread[:, None] ** 2
        moments = np.array([standard, standard**2 + variance])
        cross = standard[0] * standard[1] + self._covariance[0, 1] / prior.spread[:2].prod()
        return ItemUpdate(log_curves, moments, cross, float(np.quantile(lengths, 0.99)))

    def summarise(
        self, counts: Floats, points: Floats, prior: ItemPrior, at: Floats
    ) -> ItemSummary:
        z, slope, covariance = _z(at, self.mode), np.exp(self.mode[0]), self._covariance
        variance = (
            z * (z * covariance[0, 0] - 2 * slope * covariance[0, 1]) + slope**2 * covariance[1, 1]
        )
        # Averaging over a normal flattens a logistic curve by about this much.
        logs = log_chances(z / np.sqrt(1 + np.float32(np.pi / 8) * variance), self.mode[2:])
        return ItemSummary(logs[0] - logs[1], self.mode, covariance[:2, :2])


def objective(counts: Floats, points: Floats, mode: Floats, prior: ItemPrior) -> Floats:
    standard = (mode - prior.mean[:, None]) / prior.spread[:, None]
    fit = np.einsum("okj,okj->j", counts, log_chances(_z(points, mode), mode[2:]))
    result: Floats = fit - (standard**2).sum(axis=0) / 2
    return result


def score_and_information(
    counts: Floats, points: Floats, mode: Floats, prior: ItemPrior
) -> tuple[Floats, Floats]:
    """The objective's gradient (parameters x items) and expected curvature (... x parameters)."""
    z, slope = _z(points, mode), np.exp(mode[0])
    passes, fails = chances(z, mode[2:])
    residual = counts[0] * fails - counts[1] * passes
    weight = (counts[0] + counts[1]) * passes * fails
    by_z, *by_asymptotes = logit_derivatives(z, mode[2:])
    derivatives = [
        z * by_z if by_asymptotes else z,
        np.broadcast_to(-slope * by_z, z.shape),
        *by_asymptotes,
    ]
    gradient = np.array([np.einsum("kj,kj->j", residual, one) for one in derivatives])
    information = np.empty((len(mode), *mode.shape), np.float64)
    for row, one in enumerate(derivatives):
        weighted = weight * one
        for column, other in enumerate(derivatives[: row + 1]):
            information[row, column] = information[column, row] = np.einsum(
                "kj,kj->j", weighted, other
            )
        information[row, row] = np.maximum(information[row, row], 0) + prior.spread[row] ** -2
    return gradient - (mode - prior.mean[:, None]) / prior.spread[:, None] ** 2, information


def inverted(matrices: Floats) -> Floats:
    """Invert small positive definite matrices (n x n x items) by sweeping, all at once."""
    swept = matrices.astype(np.float64)
    for k in range(len(swept)):
        pivot = np.maximum(swept[k, k], 1e-6 * np.abs(matrices[k, k]))
        row = swept[k] / pivot
        swept -= swept[:, k, None] * row
        swept[k] = swept[:, k] = row
        swept[k, k] = -1 / pivot
    return -swept


def _z(points: Floats, mode: Floats) -> Floats:
    z: Floats = np.exp(mode[0]) * (points[:, None] - mode[1])
    return z


def _longest_steps(prior: ItemPrior) -> Floats:
    return np.array([0.5, 1.5 / prior.slope, 1.0, 1.0])[: len(prior.mean), None]


def _shorten_overshoots(
    counts: Floats, points: Floats, mode: Floats, prior: ItemPrior, step: Floats, gradient: Floats
) -> Floats:
    """Halve, in place, long steps that gain too little. Gives their lengths in standard errors."""
    promised = (step * gradient).sum(axis=0)
    # Short steps on a well-fitting item need no check, and are nearly all.
    doubtful = np.flatnonzero(
        (np.abs(step / _longest_steps(prior)).max(axis=0) > 0.1) & (promised > 1e-3)
    )
    before = objective(counts[:, :, doubtful], points, mode[:, doubtful], prior)
    for _ in range(_HALVINGS):
        moved = (mode[:, doubtful] + step[:, doubtful]).astype(np.float32)
        is_poor = (
            objective(counts[:, :, doubtful], points, moved, prior) - before
            < 0.2 * promised[doubtful]
        )
        doubtful, before = doubtful[is_poor], before[is_poor]
        if not len(doubtful):
            break
        step[:, doubtful] /= 2
        promised[doubtful] /= 2
    return np.asarray(np.sqrt(np.abs(promised)))
