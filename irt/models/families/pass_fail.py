"""The Bernoulli family, for responses of 1 and 0."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from irt.arrays import Array, Floats, Ints
from irt.data import Cells
from irt.errors import IrtError
from irt.models.logistic import (
    EXTRAS,
    FAIL,
    LOG_SLOPE,
    PASS,
    Extras,
    floor_and_ceiling,
    linear_predictor,
    log_probabilities,
    logit_derivatives,
    probabilities,
)


@dataclass(frozen=True)
class PassFail:
    """log L = passes x log P + failures x log (1 - P). See `Family` for each method."""

    dispersion: float | Floats = 1.0

    @property
    def of_means(self) -> Self:
        return self

    def of_items(self, items: Ints) -> Self:
        return (
            self
            if np.isscalar(self.dispersion)
            else replace(self, dispersion=np.take(self.dispersion, items))
        )

    def statistics(self, cells: Cells, correlation: float) -> tuple[Floats, ...]:
        if not cells.is_binary and (cells.successes % 1).any():
            raise IrtError("Some responses are fractions, not passes and failures. Use 1 and 0.")
        return gains_and_losses(cells, trial_weights(cells, correlation))

    def interior(self, cells: Cells, correlation: float) -> Floats | None:
        return None

    def margins(self, counts: Floats) -> Floats:
        return counts

    def log_terms(self, z: Floats, extras: Extras = ()) -> Floats:
        return log_probabilities(z, extras)

    def log_means(self, z: Floats, extras: Extras = ()) -> Floats:
        return log_probabilities(z, extras)

    def score(self, counts: Array, z: Floats, extras: Extras = ()) -> tuple[Floats, Floats]:
        passes, fails = probabilities(z, extras)
        return (
            counts[PASS] * fails - counts[FAIL] * passes,
            (counts[PASS] + counts[FAIL]) * passes * fails,
        )

    def item_derivatives(
        self, counts: Floats, points: Floats, parameters: Floats
    ) -> tuple[Floats, Floats]:
        """sum_k r_k d_k and sum_k w_k d_k d_k'.

        r and w are the score and curvature at node k, and d the derivatives of the mean's logit.
        """
        z, slope = linear_predictor(points, parameters), np.exp(parameters[LOG_SLOPE])
        residual, weight = self.score(counts, z, parameters[EXTRAS])
        by_z, *by_asymptotes = logit_derivatives(z, parameters[EXTRAS])
        by_log_slope = z * by_z if by_asymptotes else z
        derivatives = [by_log_slope, np.broadcast_to(-slope * by_z, z.shape), *by_asymptotes]
        gradient = np.array([np.einsum("kj,kj->j", residual, one) for one in derivatives])
        information = np.empty((len(parameters), *parameters.shape), np.float64)
        for row, one in enumerate(derivatives):
            weighted = weight * one
            for column, other in enumerate(derivatives[: row + 1]):
                information[row, column] = information[column, row] = np.einsum(
                    "kj,kj->j", weighted, other
                )
        return gradient, information

    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        return floor_and_ceiling(parameters[EXTRAS])

    def squared_residuals(self, mean: Floats) -> Floats:
        return np.array([(1 - mean) ** 2, mean**2])

    def variance(self, mean: Floats) -> Floats:
        return self.dispersion * mean * (1 - mean)

    def information(self, mean: Floats, slope: Floats) -> Floats:
        return slope**2 * mean * (1 - mean) / self.dispersion

    def log_likelihood(self, responses: Floats, mean: Floats) -> Floats:
        return (
            np.asarray(responses * np.log(mean) + (1 - responses) * np.log1p(-mean))
            / self.dispersion
        )

    def simulate(self, mean: Floats, trials: Ints | int, random: np.random.Generator) -> Array:
        return np.asarray(random.binomial(trials, mean))


def trial_weights(cells: Cells, correlation: float) -> Floats:
    """n trials of a cell count as n / (1 + (n - 1) correlation) (Kish)."""
    if not cells.repeated:
        return np.ones(1, np.float32)
    return 1 / (1 + (cells.trials.astype(np.float32) - 1) * np.float32(correlation))


def gains_and_losses(cells: Cells, weights: Floats) -> tuple[Floats, Floats]:
    gains = cells.successes.astype(np.float32)
    trials = cells.trials.astype(np.float32) if cells.repeated else np.float32(1)
    return gains * weights, (trials - gains) * weights
