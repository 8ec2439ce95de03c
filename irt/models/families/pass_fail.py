"""The Bernoulli family, for responses of 1 and 0.

A cell is all the trials of one subject on one item, and z = slope x (ability - difficulty).
`counts` are passes and failures, summed at each ability of `points`. `extras` are the logits that
set an item's floor and ceiling, if it has them. `family.py` says what each method is for.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from irt.arrays import Array, Floats, Ints
from irt.data import Cells
from irt.errors import IrtError
from irt.models.families.family import Family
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
    """log L = passes x log P + failures x log (1 - P), where P is the probability of a pass.

    The dispersion, a response's variance over P (1 - P), is 1. It is a field so that the family of
    scores can share these formulas.
    """

    counts_passes: ClassVar[bool] = True
    depends_on_mean_alone: ClassVar[bool] = True

    dispersion: float | Floats = 1.0

    @property
    def of_means(self) -> Self:
        return self

    @property
    def learnt_dispersion(self) -> float | None:
        return None

    def of_items(self, items: Ints) -> Self:
        if np.isscalar(self.dispersion):
            return self
        return replace(self, dispersion=np.take(self.dispersion, items))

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

    def fitted_log_terms(self, mean_logits: Floats, points: Floats, parameters: Floats) -> Floats:
        return self.log_terms(mean_logits)

    def log_means(self, z: Floats, extras: Extras = ()) -> Floats:
        return log_probabilities(z, extras)

    def score(self, counts: Array, z: Floats, extras: Extras = ()) -> tuple[Floats, Floats]:
        """Return passes x (1 - P) - failures x P, and (passes + failures) x P (1 - P)."""
        passes, fails = probabilities(z, extras)
        residual = counts[PASS] * fails - counts[FAIL] * passes
        information = (counts[PASS] + counts[FAIL]) * passes * fails
        return residual, information

    def item_derivatives(
        self, counts: Floats, points: Floats, parameters: Floats
    ) -> tuple[Floats, Floats]:
        """Return the gradient sum_k r_k d_k and the information sum_k w_k d_k d_k' of each item.

        At point k, r_k and w_k are the two results of `score`, and d_k is the vector of the
        derivatives of logit P by the item's parameters. Those of z are z by the log slope, and
        -slope by the difficulty.
        """
        z = linear_predictor(points, parameters)
        slope = np.exp(parameters[LOG_SLOPE])
        residual, weight = self.score(counts, z, parameters[EXTRAS])

        by_z, *by_asymptotes = logit_derivatives(z, parameters[EXTRAS])
        by_log_slope = z * by_z if by_asymptotes else z  # Without them by_z is 1.
        by_difficulty = np.broadcast_to(-slope * by_z, z.shape)
        derivatives = [by_log_slope, by_difficulty, *by_asymptotes]

        gradient = np.array([_sum_over_points(residual, by_row) for by_row in derivatives])
        information = np.empty((len(parameters), *parameters.shape), np.float64)
        for row, by_row in enumerate(derivatives):
            weighted = weight * by_row
            for column, by_column in enumerate(derivatives[: row + 1]):
                information[row, column] = _sum_over_points(weighted, by_column)
                information[column, row] = information[row, column]
        return gradient, information

    def rough_log_gaps(self, per_item: Floats) -> Floats:
        return np.empty(0)

    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        return floor_and_ceiling(parameters[EXTRAS])

    def squared_residuals(self, mean: Floats) -> Floats:
        return np.array([(1 - mean) ** 2, mean**2])

    def variance(self, mean: Floats) -> Floats:
        return self.dispersion * mean * (1 - mean)

    def information(self, mean: Floats, slope: Floats) -> Floats:
        return slope**2 * mean * (1 - mean) / self.dispersion

    def log_likelihood(self, responses: Floats, mean: Floats) -> Floats:
        bernoulli = np.asarray(responses * np.log(mean) + (1 - responses) * np.log1p(-mean))
        return bernoulli / self.dispersion

    def simulate(self, mean: Floats, trials: Ints | int, random: np.random.Generator) -> Array:
        return np.asarray(random.binomial(trials, mean))


PASS_FAIL: Family = PassFail()


def trial_weights(cells: Cells, correlation: float) -> Floats:
    """Return what one trial counts for in each cell of n trials: 1 / (1 + (n - 1) correlation).

    The denominator is the design effect of Kish (1965), and `correlation` is that between a cell's
    trials. If no cell has several, the result is a single 1, which broadcasts.
    """
    if not cells.repeated:
        return np.ones(1, np.float32)
    return 1 / (1 + (cells.trials.astype(np.float32) - 1) * np.float32(correlation))


def gains_and_losses(cells: Cells, weights: Floats) -> tuple[Floats, Floats]:
    """Return each cell's weighted sums of y and of 1 - y, over its responses y."""
    gains = cells.successes.astype(np.float32)
    trials = cells.trials.astype(np.float32) if cells.repeated else np.float32(1)
    return gains * weights, (trials - gains) * weights


def _sum_over_points(first: Floats, second: Floats) -> Floats:
    """Sum the product of two arrays (points x items) for each item."""
    sums: Floats = np.einsum("kj,kj->j", first, second)
    return sums
