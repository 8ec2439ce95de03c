"""The objective of marginal maximum likelihood (`mml`) for passes and failures.

    P(pass) = floor + (ceiling - floor) logistic(slope x ability + intercept)

An item's parameters are its slope, its intercept and, as far as the model has them, the logits
`guess` and `slip` that give its floor and its ceiling. `POINTS` are the abilities over which the
likelihood is integrated. `marginal.py` says what each method is for.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from irt.arrays import Floats
from irt.models.families import PASS_FAIL
from irt.models.logistic import (
    EXTRAS,
    FAIL,
    PASS,
    floor_and_ceiling,
    log_probabilities,
    logit_derivatives,
    probabilities,
)
from irt.models.mml.marginal import (
    INTERCEPT,
    INTERCEPT_PER_LOG_ODDS,
    LARGEST_INTERCEPT,
    LARGEST_SLOPE,
    POINTS,
    SLOPE,
    WEAK_INTERCEPT_PRECISION,
    WEAK_SLOPE_PRECISION,
    MarginalLikelihood,
)
from irt.models.sufficient_statistics import SufficientStatistics

# Each of these is for the slope, the intercept, the guess and the slip.
_TYPICAL = np.array([1.0, 0.0, -2.0, -3.0])
_WEAK_PRECISION = np.array([WEAK_SLOPE_PRECISION, WEAK_INTERCEPT_PRECISION, 1.0, 1.0])
_LIMITS = np.array([LARGEST_SLOPE, LARGEST_INTERCEPT, 15.0, 15.0])


@dataclass(frozen=True, eq=False)
class BinaryLikelihood(MarginalLikelihood):
    """The marginal likelihood of the Rasch model and of the 2PL, 3PL and 4PL."""

    @classmethod
    def of(cls, statistics: SufficientStatistics, n_parameters: int) -> Self:
        """Set up the objective.

        An item that was always passed or always failed has no finite maximum. It alone gets a weak
        normal prior, centred on typical values.
        """
        per_item = statistics.per_item.astype(float)
        has_one_outcome = per_item.min(axis=0) == 0
        centre = _TYPICAL[:n_parameters, None]
        precision = np.where(has_one_outcome, _WEAK_PRECISION[:n_parameters, None], 0)

        start = np.repeat(centre, len(has_one_outcome), axis=1)
        log_odds = np.log((per_item[PASS] + 0.5) / (per_item[FAIL] + 0.5))
        start[INTERCEPT] = INTERCEPT_PER_LOG_ODDS * log_odds

        responses = tuple(matrix.astype(float) for matrix in statistics.matrices)
        return cls(responses, centre, precision, start, _LIMITS[:n_parameters])

    def log_terms(self, parameters: Floats) -> Floats:
        return log_probabilities(_z(parameters), parameters[EXTRAS])

    def log_means(self, parameters: Floats) -> Floats:
        return self.log_terms(parameters)

    def scores(self, parameters: Floats) -> Floats:
        """By logit P, the derivative of log P is 1 - P, and that of log (1 - P) is -P."""
        passes, fails = probabilities(_z(parameters), parameters[EXTRAS])
        return np.array([fails, -passes])[:, None] * _logit_derivatives(parameters)

    def derivatives(self, counts: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        """Return sum_k r_k d_k and sum_k w_k d_k d_k' over the points k.

        r is the passes less those expected, w their variance, and d the derivatives of logit P.
        """
        residual, weight = PASS_FAIL.score(counts, _z(parameters), parameters[EXTRAS])
        derivatives = _logit_derivatives(parameters)
        gradient = (residual * derivatives).sum(axis=1)
        return gradient, np.einsum("pkj,qkj->pqj", weight * derivatives, derivatives)

    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        return floor_and_ceiling(parameters[EXTRAS])


def _z(parameters: Floats) -> Floats:
    """Return slope x ability + intercept (points x items)."""
    return np.asarray(POINTS[:, None] * parameters[SLOPE] + parameters[INTERCEPT])


def _logit_derivatives(parameters: Floats) -> Floats:
    """Return the derivatives of logit P(pass) by each parameter (parameters x points x items)."""
    z = _z(parameters)
    by_z, *by_asymptotes = logit_derivatives(z, parameters[EXTRAS])
    by_intercept = np.broadcast_to(by_z, z.shape)
    return np.array([by_intercept * POINTS[:, None], by_intercept, *by_asymptotes])
