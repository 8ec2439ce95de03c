"""Samejima's (1969) graded response model, for a few ordered grades.

    P(grade >= k) = logistic(z - cut_k)

An item's cuts rise, and are held as the logs of the gaps between them. They average 0 when each is
weighted by how common the grades beside it are in the matrix. So difficulty is that mean of the
thresholds, and a rare grade hardly moves it. Arrays by cut or grade have those on the first axis.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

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
_TINY = 1e-30


@dataclass(frozen=True, eq=False)
class Graded:
    """`shares` are the grades that occur, from worst to best. See `Likelihood` for each method."""

    shares: Floats
    names: tuple[str, ...]
    cut_weights: Floats
    of_means: Family

    @classmethod
    def of(cls, matrix: ResponseMatrix, of_means: Family) -> Self:
        shares = grades_of(matrix)
        names = tuple(f"{score:g}" for score in matrix.benchmark.scale.scores(shares))
        counts = np.bincount(_grade_of_response(matrix, shares))
        beside = counts[1:] + counts[:-1]
        return cls(shares, names, beside / beside.sum(), of_means)

    @cached_property
    def sums(self) -> Floats:
        """The matrix (cuts x gaps) that turns gaps into cuts."""
        sums = np.tri(len(self.cut_weights), len(self.cut_weights) - 1, -1)
        return np.asarray(sums - self.cut_weights @ sums, np.float32)

    def cuts(self, log_gaps: Extras) -> Floats:
        """Cuts x items."""
        return np.asarray(self.sums @ np.exp(log_gaps))

    def counted(self, cells: Cells, matrix: ResponseMatrix) -> Cells:
        """The matrix's cells, with how often each gave each grade."""
        is_grade = _grade_of_response(matrix, self.shares)[:, None] == np.arange(len(self.shares))
        if not cells.repeated:
            return replace(cells, by_grade=is_grade)
        starts = np.cumsum(cells.trials) - cells.trials
        return replace(cells, by_grade=np.add.reduceat(is_grade, starts, dtype=np.int16))

    def statistics(self, cells: Cells, correlation: float) -> tuple[Floats, ...]:
        assert cells.by_grade is not None
        weights = trial_weights(cells, correlation)
        return tuple(counts * weights for counts in cells.by_grade.T)

    def margins(self, counts: Floats) -> Floats:
        rises = (self.shares - self.shares[0]) / np.ptp(self.shares)
        return np.asarray(np.tensordot(np.array([rises, 1 - rises], np.float32), counts, 1))

    def log_terms(self, z: Floats, extras: Extras = ()) -> Floats:
        return np.asarray(np.log(grade_probabilities(z - self.cuts(extras)[:, None]) + _TINY))

    def log_means(self, z: Floats, extras: Extras = ()) -> Floats:
        return self.log_means_at(z - self.cuts(extras)[:, None])

    def log_means_at(self, cut_logits: Floats) -> Floats:
        ends = np.array([self.shares, 1 - self.shares], cut_logits.dtype)
        return np.asarray(np.log(np.tensordot(ends, grade_probabilities(cut_logits), 1) + _TINY))

    def item_derivatives(
        self, counts: Floats, points: Floats, parameters: Floats
    ) -> tuple[Floats, Floats]:
        """By the chain rule, from those of the slope a and the intercepts -a difficulty - cut."""
        cut_logits = linear_predictor(points, parameters) - self.cuts(parameters[EXTRAS])[:, None]
        slope, gaps = np.exp(parameters[LOG_SLOPE]), np.exp(parameters[EXTRAS])
        jacobian = np.zeros((len(parameters), *parameters.shape))
        jacobian[LOG_SLOPE, 0] = slope
        jacobian[LOG_SLOPE, 1:] = -slope * parameters[DIFFICULTY]
        jacobian[DIFFICULTY, 1:] = -slope
        jacobian[EXTRAS, 1:] = -gaps[:, None] * self.sums.T[:, :, None]
        natural = slope_and_intercept_derivatives(counts, points, cut_logits)
        gradient, information = chained(jacobian, *natural)
        # A grade that was given though the item all but rules it out bends the likelihood in its
        # log gap, which the expected information does not show.
        gap = np.arange(len(parameters))[EXTRAS]
        information[gap, gap] += np.maximum(-gradient[EXTRAS], 0)
        return gradient, information

    def item_columns(self, parameters: Floats) -> dict[str, Floats]:
        cuts = self.cuts(parameters[EXTRAS]) / np.exp(parameters[LOG_SLOPE])
        return self.thresholds(parameters[DIFFICULTY] + cuts)

    def thresholds(self, abilities: Floats) -> dict[str, Floats]:
        """Each is the ability with an even chance of that grade or a better one."""
        return {f"threshold_{n}": v for n, v in zip(self.names[1:], abilities, strict=True)}

    def rough_log_gaps(self, per_item: Floats) -> Floats:
        """From all items' counts of each grade together."""
        counts = per_item.sum(axis=1, dtype=float) + 0.5
        return np.asarray(np.log(np.diff(logit(np.cumsum(counts)[:-1] / counts.sum()))))


def grades_of(matrix: ResponseMatrix) -> Floats:
    shares = np.unique(matrix.responses["response"].unique().astype(float).round(9))
    if not 2 <= len(shares) <= MOST_GRADES:
        raise IrtError(
            f"The graded model takes 2 to {MOST_GRADES} different grades, and these responses have "
            f"{len(shares):,}. Use the default model, which takes any score."
        )
    return shares


def _grade_of_response(matrix: ResponseMatrix, shares: Floats) -> Ints:
    return np.searchsorted(shares, matrix.responses["response"].to_numpy(float).round(9))


def grade_probabilities(cut_logits: Floats) -> Floats:
    """With F = P(reaching a cut), F_k - F_k+1 = F_k (1 - F_k+1) (1 - e^-gap) exactly."""
    reached, missed = probabilities(cut_logits, ())
    between = reached[:-1] * missed[1:] * -np.expm1(np.diff(cut_logits, axis=0))
    return np.concatenate([missed[:1], between, reached[-1:]])


def cut_scores(cut_logits: Floats) -> tuple[Floats, Floats]:
    """d log P / d cut logit, of the grade above each cut and of the grade below it."""
    rise, by_grade = np.prod(probabilities(cut_logits, ()), axis=0), grade_probabilities(cut_logits)
    by_grade[by_grade < _TINY] = np.inf  # A grade that cannot occur has no score.
    return rise / by_grade[1:], -rise / by_grade[:-1]


def slope_and_intercept_derivatives(
    counts: Floats, points: Floats, cut_logits: Floats
) -> tuple[Floats, Floats]:
    """Gradient and expected information, for cut logits of slope x points + intercepts.

    The information about the cut logits is tridiagonal, since a grade depends on two of them.
    """
    above, below = cut_scores(cut_logits)
    score = counts[1:] * above + counts[:-1] * below
    expected = counts.sum(axis=0) * grade_probabilities(cut_logits)
    diagonal = expected[1:] * above * above + expected[:-1] * below * below
    beside = expected[1:-1] * above[:-1] * below[1:]
    row_sums = diagonal.copy()
    row_sums[:-1] += beside
    row_sums[1:] += beside
    cut = np.arange(1, len(counts))
    information = np.zeros((len(counts), len(counts), counts.shape[2]))
    information[0, 0] = points**2 @ row_sums.sum(axis=0)
    information[0, 1:] = information[1:, 0] = points @ row_sums
    information[cut, cut] = diagonal.sum(axis=1)
    information[cut[:-1], cut[1:]] = information[cut[1:], cut[:-1]] = beside.sum(axis=1)
    return np.vstack([points @ score.sum(axis=0), score.sum(axis=1)]), information


def chained(jacobian: Floats, gradient: Floats, information: Floats) -> tuple[Floats, Floats]:
    """J g and J I J', for each item. The Jacobian is new parameters x old ones x items."""
    half = np.einsum("pqj,qrj->prj", jacobian, information)
    return np.einsum("pqj,qj->pj", jacobian, gradient), np.einsum("prj,srj->psj", half, jacobian)


def ability_information(points: Floats, slope: Floats, thresholds: Floats) -> Floats:
    """sum_k (dP_k / d ability)^2 / P_k, as points x items. Thresholds are cuts x items."""
    cut_logits = slope * (points[:, None] - thresholds[:, None])
    rise = np.pad(np.prod(probabilities(cut_logits, ()), axis=0), ((1, 1), (0, 0), (0, 0)))
    by_grade = grade_probabilities(cut_logits)
    terms = np.where(by_grade > 0, np.diff(rise, axis=0) ** 2 / (by_grade + _TINY), 0)
    return np.asarray(slope**2 * terms.sum(axis=0))
