"""The prior of item parameters, and how it is learnt from the matrix.

Log slope, difficulty and the asymptotes' logits are independent normals. Their means and sds
have weak priors of their own, which are stated in logits, so that they hold however close
together the subjects are.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from irt.arrays import Floats
from irt.models.logistic import DIFFICULTY, LOG_SLOPE

MEAN, LOG_SD = 0, 1
# For each parameter: the centre and width of the prior on its mean, and on its log sd.
HYPERPRIOR = np.array(
    [
        [[0.0, 1.5], [np.log(0.35), 0.6]],  # log slope
        [[0.0, 4.0], [np.log(2.0), 0.8]],  # difficulty, times the typical slope
        [[-3.0, 1.0], [np.log(0.8), 0.25]],  # guess
        [[-3.0, 1.0], [np.log(0.8), 0.25]],  # slip
    ]
)
GAP_HYPERPRIOR = np.array([[0.0, 2.0], [np.log(0.3), 0.5]])  # of the log gap between two grades
GROUP_HYPERPRIOR = (np.log(0.5), 1.0)  # of the group effect's log sd
_LONGEST_STEP = 0.5  # The scores describe the likelihood only near the present values.
_NO_SD = 1e-4  # as good as 0, but it can be divided by
_SLOPE_BOUNDS = (-6.0, -6.0), (4.0, 0.3)  # These keep every curve within float32.


class Caution(NamedTuple):
    """Damps scoring steps: halved after an overshoot, and slowly trusted again."""

    factor: float = 1.0

    def after(self, overshot: bool) -> "Caution":
        return Caution(self.factor / 2 if overshot else min(1.0, self.factor * 1.2))


@dataclass(frozen=True, eq=False)
class ItemPrior:
    """`values` (parameters x 2) holds each one's MEAN and LOG_SD, in `HYPERPRIOR`'s units."""

    values: Floats
    common_slope: bool
    hyperprior: Floats = field(default_factory=lambda: HYPERPRIOR)
    last_step: Floats | None = None
    caution: Caution = field(default_factory=Caution)
    information: Floats | None = None  # of the free `values`, at the last step

    @property
    def slope(self) -> float:
        """The typical one, which turns logits into units of ability."""
        return float(np.exp(self.values[LOG_SLOPE, MEAN]))

    @cached_property
    def mean(self) -> Floats:
        mean = self.values[:, MEAN].copy()
        mean[DIFFICULTY] /= self.slope
        return mean

    @cached_property
    def sd(self) -> Floats:
        sd: Floats = np.exp(self.values[:, LOG_SD])
        sd[DIFFICULTY] /= self.slope
        if self.common_slope:
            sd[LOG_SLOPE] = _NO_SD
        return sd

    def steep_slope(self, n_sds: float) -> float:
        return float(np.exp(self.mean[LOG_SLOPE] + n_sds * self.sd[LOG_SLOPE]))

    def rescaled(self, unit: float) -> Self:
        """The same prior, for abilities measured in this unit."""
        values = self.values.copy()
        values[LOG_SLOPE, MEAN] += np.log(unit)
        return replace(self, values=values)

    def shifted(self, offset: float) -> Self:
        """The prior for items that are harder by so many logits."""
        values = self.values.copy()
        values[DIFFICULTY, MEAN] += offset
        return replace(self, values=values) if offset else self

    def improved(self, moments: Floats) -> tuple[Self, float]:
        """One scoring step up the marginal likelihood, and its length in standard errors.

        step = (S S' + H + 1)^-1 (S 1 - H (values - centres)), with S the items' scores and H the
        hyperprior's precisions (Berndt, Hall, Hall and Hausman, 1974). The 1 is there since a
        handful of scores can all be near zero by chance. Plain EM would take hundreds of steps.
        """
        free = slice(2 if self.common_slope else 0, None)
        now, scores = self.values.ravel()[free], self._scores(*moments)[free]
        centre, width = self.hyperprior[: len(self.values)].reshape(-1, 2)[free].T
        gradient = scores.sum(axis=1) - (now - centre) / width**2
        information = scores @ scores.T + np.diag(width**-2 + 1)
        # A value that presses on its bound stays there, and the others move as if it were known.
        bounds = np.multiply.outer([-np.inf, np.inf], np.ones_like(self.values))
        bounds[:, LOG_SLOPE] = _SLOPE_BOUNDS
        lowest, highest = bounds.reshape(2, -1)[:, free]
        moves = np.where(gradient > 0, now < highest, now > lowest)
        step = np.zeros(len(gradient))
        step[moves] = np.linalg.solve(information[np.ix_(moves, moves)], gradient[moves])
        length, last = float(np.sqrt(step @ gradient)), self.last_step
        caution = self.caution.after(
            overshot=last is not None and bool(last @ gradient < -(last @ information @ last) / 2)
        )
        units = np.ones_like(self.values)
        units[DIFFICULTY, MEAN] = max(np.exp(self.values[DIFFICULTY, LOG_SD]), 1)
        reach = np.abs(step / units.ravel()[free]).max()
        step *= caution.factor * min(1.0, _LONGEST_STEP / max(reach, 1e-12))
        values = self.values.copy()
        values.reshape(-1)[free] = np.clip(now + step, lowest, highest)
        return replace(
            self, values=values, last_step=step, caution=caution, information=information
        ), length

    def added_variance(self, mean: Floats, variance: Floats) -> Floats:
        """What the prior's own uncertainty adds to log slopes of this posterior mean and variance.

        With V the covariance of the prior's mean m and log sd, and k = variance / sd^2 the weight
        of the prior in an estimate, that is g'Vg for g = k (1, 2 (mean - m)) (Kass and Steffey,
        1989). The variance itself is also larger on average, since the sd is lognormal.
        """
        assert self.information is not None
        covariance = np.linalg.inv(self.information)[:2, :2]
        weight = np.minimum(variance / self.sd[LOG_SLOPE] ** 2, 1)
        slopes = weight * np.array([np.ones_like(mean), 2 * (mean - self.mean[LOG_SLOPE])])
        of_sd = variance * weight * np.expm1(2 * covariance[LOG_SD, LOG_SD])
        return np.asarray((slopes * (covariance @ slopes)).sum(axis=0) + of_sd)

    def _scores(self, first: Floats, second: Floats) -> Floats:
        """Each item's derivative of its log marginal likelihood by each of `values` (x items).

        With z a parameter standardised by this prior, that is E[z] / sd for the mean and
        E[z^2] - 1 for the log sd. Difficulty's are divided by the typical slope, which so
        enters by the chain rule.
        """
        scores = np.stack([first / self.sd[:, None], second - 1], axis=1)
        by_mean, by_log_sd = scores[DIFFICULTY]
        scores[LOG_SLOPE, MEAN] -= by_log_sd + self.mean[DIFFICULTY] * by_mean
        scores[DIFFICULTY, MEAN] /= self.slope
        return scores.reshape(-1, scores.shape[-1])
