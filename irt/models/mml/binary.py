"""Passes and failures. An item has a slope, an intercept and perhaps the logits of asymptotes."""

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
from irt.models.mml.marginal import INTERCEPT, POINTS, SLOPE, Marginal
from irt.models.sufficient_statistics import SufficientStatistics

_CENTRE = np.array([1.0, 0.0, -2.0, -3.0])  # slope, intercept, guess, slip
_LIMITS = np.array([30.0, 100.0, 15.0, 15.0])
_WEAK_PRECISION = np.array([1.0, 1 / 25, 1.0, 1.0])


@dataclass(frozen=True, eq=False)
class BinaryMarginal(Marginal):
    start: Floats
    limits: Floats

    @classmethod
    def of(cls, statistics: SufficientStatistics, n_parameters: int) -> Self:
        per_item, centre = statistics.per_item.astype(float), _CENTRE[:n_parameters, None]
        precision = _WEAK_PRECISION[:n_parameters, None] * (per_item.min(axis=0) == 0)
        start = np.repeat(centre, per_item.shape[1], axis=1)
        # A margin's log odds are the intercept, flattened by about 1.2 at a slope of 1.
        start[INTERCEPT] = 1.2 * np.log((per_item[PASS] + 0.5) / (per_item[FAIL] + 0.5))
        parts = tuple(part.astype(float) for part in statistics.parts)
        return cls(parts, centre, precision, start, _LIMITS[:n_parameters])

    def log_terms(self, parameters: Floats) -> Floats:
        return log_probabilities(*_arguments(parameters))

    def log_means(self, parameters: Floats) -> Floats:
        return self.log_terms(parameters)

    def scores(self, parameters: Floats) -> Floats:
        passes, fails = probabilities(*_arguments(parameters))
        return np.array([fails, -passes])[:, None] * _logit_derivatives(parameters)

    def derivatives(self, counts: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        residual, weight = PASS_FAIL.score(counts, *_arguments(parameters))
        by = _logit_derivatives(parameters)
        return (residual * by).sum(axis=1), np.einsum("pkj,qkj->pqj", weight * by, by)

    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        return floor_and_ceiling(parameters[EXTRAS])


def _arguments(parameters: Floats) -> tuple[Floats, Floats]:
    return POINTS[:, None] * parameters[SLOPE] + parameters[INTERCEPT], parameters[EXTRAS]


def _logit_derivatives(parameters: Floats) -> Floats:
    """Of the logit of success, parameters x nodes x items."""
    z, asymptotes = _arguments(parameters)
    by_z, *by_asymptotes = logit_derivatives(z, asymptotes)
    return np.array(np.broadcast_arrays(by_z * POINTS[:, None], by_z, *by_asymptotes, z)[:-1])
