"""Samejima's (1969) graded response model, for a few ordered grades.

    P(grade >= k) = logistic(z - cut_k),   z = slope x (ability - difficulty)

A cut lies between two neighbouring grades, and z - cut_k is its cut logit. An item's cuts rise, so
they are held as the logs of the gaps between them, which are the item's `extras`. The cuts average
0 when each is weighted by how common the grades beside it are in the matrix. So the difficulty is
the weighted mean of the abilities at which the cuts are reached, and a rare grade hardly moves it.

A cell is all the trials of one subject on one item, and `points` are abilities. Arrays that are by
cut or by grade have those on the first axis. `family.py` says what each method of `Graded` is for.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from irt.arrays import Floats, Ints
from irt.data import Cells, ResponseMatrix
from irt.errors import IrtError
from irt.models.families.family import Family
from irt.models.families.pass_fail import trial_weights
from irt.models.logistic import (
    DIFFICULTY,
    EXTRAS,
    LOG_SLOPE,
    Extras,
    linear_predictor,
    logit,
    probabilities,
)

MOST_GRADES = 21
_TINY = 1e-30  # A probability below this is as good as 0.
_DECIMALS = 9  # Responses that agree to so many places are one grade.

# A cut logit can also be written slope x ability + intercept. These are the rows of derivatives by
# the slope and by the cuts' intercepts, in which the likelihood is simplest.
BY_SLOPE = 0
BY_INTERCEPTS = slice(1, None)


@dataclass(frozen=True, eq=False)
class Graded:
    """The likelihood whose statistics are a cell's counts of each grade.

    Attributes:
        shares: The grades that occur, as shares of the scale, from the worst to the best.
        names: The same grades, as the scores that users know.
        cut_weights: The weights, which add up to 1, under which an item's cuts average 0.
        of_means: The family that describes a response when only its mean is known.
    """

    counts_passes: ClassVar[bool] = False
    depends_on_mean_alone: ClassVar[bool] = False

    shares: Floats
    names: tuple[str, ...]
    cut_weights: Floats
    of_means: Family

    @classmethod
    def of(cls, matrix: ResponseMatrix, of_means: Family) -> Self:
        """Return the likelihood for the grades that occur in a matrix."""
        shares = _grades_of(matrix)
        names = tuple(f"{score:g}" for score in matrix.benchmark.scale.scores(shares))
        n_of_grade = np.bincount(_grade_of_response(matrix, shares))
        n_beside_cut = n_of_grade[1:] + n_of_grade[:-1]
        return cls(shares, names, n_beside_cut / n_beside_cut.sum(), of_means)

    def counted(self, cells: Cells, matrix: ResponseMatrix) -> Cells:
        """Return the matrix's cells, with how often each of them gave each grade.

        It relies on a matrix's responses being in the order of its cells.
        """
        is_grade = _grade_of_response(matrix, self.shares)[:, None] == np.arange(len(self.shares))
        if not cells.repeated:
            return replace(cells, by_grade=is_grade)
        first_responses = np.cumsum(cells.trials) - cells.trials
        return replace(cells, by_grade=np.add.reduceat(is_grade, first_responses, dtype=np.int16))

    def statistics(self, cells: Cells, correlation: float) -> tuple[Floats, ...]:
        assert cells.by_grade is not None, "The cells must come from `counted`."
        weights = trial_weights(cells, correlation)
        return tuple(counts * weights for counts in cells.by_grade.T)

    def interior(self, cells: Cells, correlation: float) -> Floats | None:
        return None

    def margins(self, counts: Floats) -> Floats:
        """Count the worst grade that occurs as a score of 0, and the best as 1."""
        gained = (self.shares - self.shares[0]) / np.ptp(self.shares)
        return np.asarray(np.tensordot(np.array([gained, 1 - gained], np.float32), counts, 1))

    def log_terms(self, z: Floats, extras: Extras = ()) -> Floats:
        return np.asarray(np.log(grade_probabilities(self._cut_logits(z, extras)) + _TINY))

    def fitted_log_terms(self, mean_logits: Floats, points: Floats, parameters: Floats) -> Floats:
        return self.log_terms(linear_predictor(points, parameters), parameters[EXTRAS])

    def log_means(self, z: Floats, extras: Extras = ()) -> Floats:
        return self.log_means_at(self._cut_logits(z, extras))

    def log_means_at(self, cut_logits: Floats) -> Floats:
        """Return log mean and log (1 - mean), where mean = sum_k share_k P(grade k)."""
        gained_and_lost = np.array([self.shares, 1 - self.shares], cut_logits.dtype)
        means = np.tensordot(gained_and_lost, grade_probabilities(cut_logits), 1)
        return np.asarray(np.log(means + _TINY))

    def item_derivatives(
        self, counts: Floats, points: Floats, parameters: Floats
    ) -> tuple[Floats, Floats]:
        """Differentiate by the slope and the intercepts, and then apply the chain rule.

            intercept_k = -slope x difficulty - cut_k

        A log gap's information also gains minus its gradient, where that is positive.
        """
        slope = np.exp(parameters[LOG_SLOPE])
        gaps = np.exp(parameters[EXTRAS])
        jacobian = np.zeros((len(parameters), *parameters.shape))
        jacobian[LOG_SLOPE, BY_SLOPE] = slope
        jacobian[LOG_SLOPE, BY_INTERCEPTS] = -slope * parameters[DIFFICULTY]
        jacobian[DIFFICULTY, BY_INTERCEPTS] = -slope
        jacobian[EXTRAS, BY_INTERCEPTS] = -gaps[:, None] * self._gaps_to_cuts.T[:, :, None]

        cut_logits = self._cut_logits(linear_predictor(points, parameters), parameters[EXTRAS])
        gradient, information = slope_and_intercept_derivatives(counts, points, cut_logits)
        gradient, information = by_chain_rule(jacobian, gradient, information)

        # A grade that was given, though the item all but rules it out, bends the likelihood in its
        # log gap. The expected information does not show that bend, so it is added.
        gap_rows = np.arange(len(parameters))[EXTRAS]
        information[gap_rows, gap_rows] += np.maximum(-gradient[EXTRAS], 0)
        return gradient, information

    def rough_log_gaps(self, per_item: Floats) -> Floats:
        """Take the log gaps between the logits of the grades' cumulative shares, over all items."""
        n_of_grade = per_item.sum(axis=1, dtype=float) + 0.5  # The half keeps every gap above 0.
        share_below_cut = np.cumsum(n_of_grade)[:-1] / n_of_grade.sum()
        return np.asarray(np.log(np.diff(logit(share_below_cut))))

    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        cuts_as_abilities = self._cuts(parameters[EXTRAS]) / np.exp(parameters[LOG_SLOPE])
        return self.threshold_columns(parameters[DIFFICULTY] + cuts_as_abilities)

    def threshold_columns(self, thresholds: Floats) -> dict[str, Floats]:
        """Name the abilities (cuts x items) that give an even chance of reaching each grade."""
        grades_above_cuts = self.names[1:]
        return {
            f"threshold_{grade}": abilities
            for grade, abilities in zip(grades_above_cuts, thresholds, strict=True)
        }

    @cached_property
    def _gaps_to_cuts(self) -> Floats:
        """The matrix (cuts x gaps) that sums the gaps below each cut, and centres the sums."""
        n_cuts = len(self.cut_weights)
        is_below = np.tri(n_cuts, n_cuts - 1, -1)
        return np.asarray(is_below - self.cut_weights @ is_below, np.float32)

    def _cuts(self, log_gaps: Extras) -> Floats:
        return np.asarray(self._gaps_to_cuts @ np.exp(log_gaps))

    def _cut_logits(self, z: Floats, log_gaps: Extras) -> Floats:
        return z - self._cuts(log_gaps)[:, None]


def grade_probabilities(cut_logits: Floats) -> Floats:
    """Return the probability of each grade.

    With F_k the probability of reaching cut k, a middle grade has F_k - F_k+1. That is computed as
    F_k (1 - F_k+1) (1 - exp(-gap)), which is equal and loses no digits to the subtraction.
    """
    reached, missed = probabilities(cut_logits, ())
    between = reached[:-1] * missed[1:] * -np.expm1(np.diff(cut_logits, axis=0))
    return np.concatenate([missed[:1], between, reached[-1:]])


def cut_scores(cut_logits: Floats) -> tuple[Floats, Floats]:
    """Return d log P(grade) / d cut logit, for the grade above each cut and for the one below.

    They are F (1 - F) / P(grade above) and -F (1 - F) / P(grade below), where F is the probability
    of reaching the cut. A grade that cannot occur gets 0.
    """
    steepness = _steepness(cut_logits)
    of_grade = grade_probabilities(cut_logits)
    of_grade[of_grade < _TINY] = np.inf
    return steepness / of_grade[1:], -steepness / of_grade[:-1]


def slope_and_intercept_derivatives(
    counts: Floats, points: Floats, cut_logits: Floats
) -> tuple[Floats, Floats]:
    """Return each item's gradient and expected information, by its slope and its intercepts.

    `counts` is grades x points x items, and `cut_logits` cuts x points x items. A grade depends on
    two cut logits, so at each point the information about them is tridiagonal. A cut logit changes
    by 1 with its intercept, and by the point's ability with the slope.
    """
    above, below = cut_scores(cut_logits)
    score = counts[1:] * above + counts[:-1] * below
    gradient = np.vstack([points @ score.sum(axis=0), score.sum(axis=1)])

    expected = counts.sum(axis=0) * grade_probabilities(cut_logits)
    diagonal = expected[1:] * above * above + expected[:-1] * below * below
    off_diagonal = expected[1:-1] * above[:-1] * below[1:]
    row_sums = diagonal.copy()
    row_sums[:-1] += off_diagonal
    row_sums[1:] += off_diagonal

    n_grades, _, n_items = counts.shape
    rows = np.arange(n_grades)[BY_INTERCEPTS]
    information = np.zeros((n_grades, n_grades, n_items))
    information[BY_SLOPE, BY_SLOPE] = points**2 @ row_sums.sum(axis=0)
    information[BY_SLOPE, rows] = information[rows, BY_SLOPE] = points @ row_sums
    information[rows, rows] = diagonal.sum(axis=1)
    information[rows[:-1], rows[1:]] = information[rows[1:], rows[:-1]] = off_diagonal.sum(axis=1)
    return gradient, information


def by_chain_rule(jacobian: Floats, gradient: Floats, information: Floats) -> tuple[Floats, Floats]:
    """Return J g and J I J' for each item, where J is new parameters x old parameters x items."""
    new_gradient = np.einsum("pqj,qj->pj", jacobian, gradient)
    left_product = np.einsum("pqj,qrj->prj", jacobian, information)
    return new_gradient, np.einsum("prj,srj->psj", left_product, jacobian)


def ability_information(points: Floats, slope: Floats, thresholds: Floats) -> Floats:
    """Return sum_k (dP_k / d ability)^2 / P_k over the grades k, as points x items.

    `thresholds` (cuts x items) are the abilities at which the cut logits are 0.
    """
    cut_logits = slope * (points[:, None] - thresholds[:, None])
    # The worst grade is always reached and none above the best is, so both ends are flat.
    steepness = np.pad(_steepness(cut_logits), ((1, 1), (0, 0), (0, 0)))
    of_grade = grade_probabilities(cut_logits)
    terms = np.where(of_grade > 0, np.diff(steepness, axis=0) ** 2 / (of_grade + _TINY), 0)
    return np.asarray(slope**2 * terms.sum(axis=0))


def _steepness(cut_logits: Floats) -> Floats:
    """Return F (1 - F), the derivative of the probability F of reaching a cut by its logit."""
    reached, missed = probabilities(cut_logits, ())
    return reached * missed


def _grades_of(matrix: ResponseMatrix) -> Floats:
    shares = np.unique(matrix.responses["response"].unique().astype(float).round(_DECIMALS))
    if not 2 <= len(shares) <= MOST_GRADES:
        raise IrtError(
            f"The graded model takes 2 to {MOST_GRADES} different grades, and these responses have "
            f"{len(shares):,}. Use the default model, which takes any score."
        )
    return shares


def _grade_of_response(matrix: ResponseMatrix, shares: Floats) -> Ints:
    return np.searchsorted(shares, matrix.responses["response"].to_numpy(float).round(_DECIMALS))
