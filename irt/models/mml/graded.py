"""Ordered grades. An item has a slope, the mean of its intercepts, and the logs of their gaps.

A grade that an item never gave has a probability of 0 there, as at the maximum it must: the cuts on
its two sides meet or, at an end, its one cut is out of reach.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from irt.arrays import Floats
from irt.models.families import Graded
from irt.models.families.graded import (
    chained,
    cut_scores,
    grade_probabilities,
    slope_and_intercept_derivatives,
)
from irt.models.logistic import EXTRAS, logit
from irt.models.mml.marginal import INTERCEPT, POINTS, SLOPE, Marginal
from irt.models.sufficient_statistics import SufficientStatistics

_OUT_OF_REACH = 500.0


@dataclass(frozen=True, eq=False)
class GradedMarginal(Marginal):
    start: Floats
    limits: Floats
    family: Graded
    sums: Floats  # gaps x cuts x items: what each gap adds to each cut
    offsets: Floats  # cuts x items

    @classmethod
    def of(cls, statistics: SufficientStatistics, family: Graded) -> Self:
        per_item = statistics.per_item.astype(float)
        is_open = per_item > 0
        # An item with one grade has no estimate, so it is given a neighbour and a weak prior.
        is_constant, only = is_open.sum(axis=0) == 1, is_open.argmax(axis=0)
        is_open[np.where(only, only - 1, 1)[is_constant], is_constant] = True
        has_below = np.logical_or.accumulate(is_open)[:-1]
        has_above = np.logical_or.accumulate(is_open[::-1])[::-1][1:]
        is_cut, is_gap = has_below & is_open[1:], is_open[1:-1] & has_below[:-1] & has_above[1:]
        sums = np.tri(len(is_cut), len(is_gap), -1).T[:, :, None] * is_gap[:, None]
        weights = is_cut * family.cut_weights[:, None]
        weights /= weights.sum(axis=0)
        sums -= (sums * weights).sum(axis=1, keepdims=True)
        offsets = _OUT_OF_REACH * (has_above.astype(float) - has_below)
        smoothed = per_item + 0.5 * is_open
        reached = 1 - np.cumsum(smoothed, axis=0)[:-1] / smoothed.sum(axis=0)
        intercepts = 1.2 * logit(reached.clip(1e-9, 1 - 1e-9))
        start = np.vstack([
            np.ones(len(only)),
            (intercepts * weights).sum(axis=0),
            np.log(np.where(is_gap, -np.diff(intercepts, axis=0), 1)),
        ])  # fmt: skip
        centre, precision = np.zeros((2, *start.shape))
        centre[SLOPE] = 1
        precision[SLOPE], precision[INTERCEPT], precision[EXTRAS] = (
            is_constant,
            is_constant / 25,
            ~is_gap,
        )
        limits = np.array([30.0, 100.0, *[12.0] * len(is_gap)])
        parts = tuple(part.astype(float) for part in statistics.parts)
        return cls(parts, centre, precision, start, limits, family, sums, offsets)

    def log_terms(self, parameters: Floats) -> Floats:
        return np.log(np.maximum(grade_probabilities(self._cut_logits(parameters)), 1e-300))

    def log_means(self, parameters: Floats) -> Floats:
        return self.family.log_means_at(self._cut_logits(parameters))

    def scores(self, parameters: Floats) -> Floats:
        above, below = cut_scores(self._cut_logits(parameters))
        by_intercept = self._jacobian(parameters)[:, 1:].swapaxes(0, 1)[:, :, None]
        scores = np.zeros((len(parameters), len(parameters), *above.shape[1:]))
        for grades, by_cut in ((slice(1, None), above), (slice(-1), below)):
            scores[grades] += by_cut[:, None] * by_intercept
            scores[grades, SLOPE] += by_cut * POINTS[:, None]
        return scores

    def derivatives(self, counts: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        natural = slope_and_intercept_derivatives(counts, POINTS, self._cut_logits(parameters))
        return chained(self._jacobian(parameters), *natural)

    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        thresholds = -self._intercepts(parameters) / parameters[SLOPE]
        return self.family.thresholds(np.where(self.offsets == 0, thresholds, np.nan))

    def _intercepts(self, parameters: Floats) -> Floats:
        cuts = np.einsum("gcj,gj->cj", self.sums, np.exp(parameters[EXTRAS]))
        return np.asarray(parameters[INTERCEPT] - cuts + self.offsets)

    def _cut_logits(self, parameters: Floats) -> Floats:
        return np.asarray(
            POINTS[:, None] * parameters[SLOPE] + self._intercepts(parameters)[:, None]
        )

    def _jacobian(self, parameters: Floats) -> Floats:
        jacobian = np.zeros((len(parameters), *parameters.shape))
        jacobian[SLOPE, 0] = jacobian[INTERCEPT, 1:] = 1
        jacobian[EXTRAS, 1:] = -self.sums * np.exp(parameters[EXTRAS])[:, None]
        return jacobian
