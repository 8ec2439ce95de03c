"""The objective of marginal maximum likelihood (`mml`) for ordered grades.

    P(grade above cut k) = logistic(slope x ability + intercept_k)

A cut lies between two neighbouring grades, and a gap between two neighbouring cuts. So each gap
belongs to one middle grade. An item's parameters are its slope, a weighted mean of its intercepts,
and the logs of its gaps.

A grade that an item never gave has a probability of 0 there, as at the maximum it must. If it lies
between grades that the item did give, its gap is closed, that is, fixed at 0. Otherwise the cuts
beyond the item's grades are put out of reach, 500 logits away.

`POINTS` are the abilities over which the likelihood is integrated. `marginal.py` says what each
method is for.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from irt.arrays import Bools, Floats
from irt.models.families import Graded
from irt.models.families.graded import (
    BY_INTERCEPTS,
    BY_SLOPE,
    by_chain_rule,
    cut_scores,
    grade_probabilities,
    slope_and_intercept_derivatives,
)
from irt.models.logistic import EXTRAS, logit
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

_OUT_OF_REACH = 500.0  # in logits
_LARGEST_LOG_GAP = 12.0
_LEAST_PROBABILITY = 1e-300  # Its log is finite, so that a count of 0 adds 0.


class _Cuts(NamedTuple):
    """How each item's intercepts follow from its parameters, given the grades that it can give.

        intercept_k = mean intercept - sum_g gaps_to_cuts[g, k] x gap_g + offsets[k]

    Attributes:
        is_open_gap: Whether a gap is a free parameter (gaps x items).
        weights: Each cut's weight in the mean intercept (cuts x items).
        gaps_to_cuts: What one unit of each gap adds to each cut (gaps x cuts x items).
        offsets: 0, or what puts a cut out of reach (cuts x items).
    """

    is_open_gap: Bools
    weights: Floats
    gaps_to_cuts: Floats
    offsets: Floats


@dataclass(frozen=True, eq=False)
class GradedLikelihood(MarginalLikelihood):
    """The marginal likelihood of Samejima's graded response model."""

    family: Graded
    cuts: _Cuts

    @classmethod
    def of(cls, statistics: SufficientStatistics, family: Graded) -> Self:
        """Set up the objective.

        An item that gave only one grade has no finite maximum. So a neighbouring grade is taken as
        possible too, and the item gets a weak normal prior on its slope and its intercept. The log
        of a closed gap enters no probability, and is held at 0 by the prior N(0, 1).
        """
        per_item = statistics.per_item.astype(float)  # grades x items
        is_possible = per_item > 0
        has_one_grade = is_possible.sum(axis=0) == 1
        lowest_grade = is_possible.argmax(axis=0)
        neighbour = np.where(lowest_grade > 0, lowest_grade - 1, 1)
        is_possible[neighbour[has_one_grade], has_one_grade] = True

        cuts = _cuts_between(is_possible, family.cut_weights)
        start = _first_guess(per_item + np.where(is_possible, 0.5, 0), cuts)

        centre = np.zeros_like(start)
        centre[SLOPE] = 1
        precision = np.zeros_like(start)
        precision[SLOPE, has_one_grade] = WEAK_SLOPE_PRECISION
        precision[INTERCEPT, has_one_grade] = WEAK_INTERCEPT_PRECISION
        precision[EXTRAS] = np.where(cuts.is_open_gap, 0, 1)

        limits = np.full(len(start), _LARGEST_LOG_GAP)
        limits[SLOPE] = LARGEST_SLOPE
        limits[INTERCEPT] = LARGEST_INTERCEPT
        responses = tuple(matrix.astype(float) for matrix in statistics.matrices)
        return cls(responses, centre, precision, start, limits, family, cuts)

    def log_terms(self, parameters: Floats) -> Floats:
        of_grade = grade_probabilities(self._cut_logits(parameters))
        return np.log(np.maximum(of_grade, _LEAST_PROBABILITY))

    def log_means(self, parameters: Floats) -> Floats:
        return self.family.log_means_at(self._cut_logits(parameters))

    def scores(self, parameters: Floats) -> Floats:
        """Differentiate each grade's log probability, through the cut below it and that above."""
        of_grade_above, of_grade_below = cut_scores(self._cut_logits(parameters))
        # The derivatives of each cut logit, as cuts x parameters x points x items.
        of_intercepts = self._jacobian(parameters)[:, BY_INTERCEPTS].swapaxes(0, 1)
        of_cut_logits = np.repeat(of_intercepts[:, :, None], len(POINTS), axis=2)
        of_cut_logits[:, SLOPE] = POINTS[:, None]

        n_grades = len(self.responses)
        scores = np.zeros((n_grades, *of_cut_logits.shape[1:]))
        for cut, derivatives in enumerate(of_cut_logits):
            scores[cut] += of_grade_below[cut] * derivatives
            scores[cut + 1] += of_grade_above[cut] * derivatives
        return scores

    def derivatives(self, counts: Floats, parameters: Floats) -> tuple[Floats, Floats]:
        cut_logits = self._cut_logits(parameters)
        gradient, information = slope_and_intercept_derivatives(counts, POINTS, cut_logits)
        return by_chain_rule(self._jacobian(parameters), gradient, information)

    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        """Give each cut's threshold, -intercept_k / slope, or NaN if the cut is out of reach."""
        thresholds = -self._intercepts(parameters) / parameters[SLOPE]
        is_in_reach = self.cuts.offsets == 0
        return self.family.threshold_columns(np.where(is_in_reach, thresholds, np.nan))

    def _intercepts(self, parameters: Floats) -> Floats:
        from_gaps = np.einsum("gcj,gj->cj", self.cuts.gaps_to_cuts, np.exp(parameters[EXTRAS]))
        return np.asarray(parameters[INTERCEPT] - from_gaps + self.cuts.offsets)

    def _cut_logits(self, parameters: Floats) -> Floats:
        """Return slope x ability + intercept_k (cuts x points x items)."""
        intercepts = self._intercepts(parameters)[:, None]
        return np.asarray(POINTS[:, None] * parameters[SLOPE] + intercepts)

    def _jacobian(self, parameters: Floats) -> Floats:
        """Differentiate the slope and the intercepts (columns) by the parameters (rows)."""
        gaps = np.exp(parameters[EXTRAS])
        jacobian = np.zeros((len(parameters), *parameters.shape))
        jacobian[SLOPE, BY_SLOPE] = 1
        jacobian[INTERCEPT, BY_INTERCEPTS] = 1
        jacobian[EXTRAS, BY_INTERCEPTS] = -self.cuts.gaps_to_cuts * gaps[:, None]
        return jacobian


def _cuts_between(is_possible: Bools, cut_weights: Floats) -> _Cuts:
    """Arrange the cuts of items that can give just the marked grades (grades x items)."""
    has_grade_below = np.logical_or.accumulate(is_possible)[:-1]  # cuts x items
    has_grade_above = np.logical_or.accumulate(is_possible[::-1])[::-1][1:]
    # With nothing below it a cut is always reached, and with nothing above it never.
    offsets = np.where(has_grade_below, 0, _OUT_OF_REACH)
    offsets -= np.where(has_grade_above, 0, _OUT_OF_REACH)

    # Of cuts that coincide, the one right under a possible grade counts in the mean.
    weights = np.where(has_grade_below & is_possible[1:], cut_weights[:, None], 0)
    weights /= weights.sum(axis=0)

    is_open_gap = is_possible[1:-1] & has_grade_below[:-1] & has_grade_above[1:]
    is_gap_below_cut = np.tri(len(cut_weights), len(is_open_gap), -1).T  # gaps x cuts
    gaps_to_cuts = np.where(is_open_gap[:, None], is_gap_below_cut[:, :, None], 0)
    gaps_to_cuts -= (gaps_to_cuts * weights).sum(axis=1, keepdims=True)
    return _Cuts(is_open_gap, weights, gaps_to_cuts, offsets)


def _first_guess(n_of_grade: Floats, cuts: _Cuts) -> Floats:
    """Take a slope of 1, and intercepts from the share of responses that reach each cut."""
    share_reaching = 1 - np.cumsum(n_of_grade, axis=0)[:-1] / n_of_grade.sum(axis=0)
    intercepts = INTERCEPT_PER_LOG_ODDS * logit(share_reaching.clip(1e-9, 1 - 1e-9))
    mean_intercept = (intercepts * cuts.weights).sum(axis=0)
    log_gaps = np.log(np.where(cuts.is_open_gap, -np.diff(intercepts, axis=0), 1))
    return np.vstack([np.ones_like(mean_intercept), mean_intercept, log_gaps])
