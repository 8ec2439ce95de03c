"""The prior of the item parameters, and how the default fit learns it from the matrix.

An item's log slope, difficulty and extras (the logits of its asymptotes, or the log gaps between
its grades) are independent normals. Each normal's mean and log sd has a weak normal prior of its
own, the hyperprior. Those of difficulty are stated in logits, that is for difficulty x the typical
slope, so that they hold however close together the subjects are.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from irt.arrays import Bools, Floats
from irt.models.em.convergence import next_damping
from irt.models.em.item_posterior import Moments
from irt.models.logistic import DIFFICULTY, LOG_SLOPE

# The two values that define a parameter's prior.
MEAN = 0
LOG_SD = 1

# The two numbers that define a value's hyperprior.
CENTRE = 0
WIDTH = 1

# Each row is [[centre, width] of the mean, [centre, width] of the log sd]. A width is an sd.
# `guess` and `slip` are the logits that set the floor and the ceiling of an item's curve.
HYPERPRIOR = np.array(
    [
        [[0.0, 1.5], [np.log(0.35), 0.6]],  # log slope
        [[0.0, 4.0], [np.log(2.0), 0.8]],  # difficulty, in logits
        [[-3.0, 1.0], [np.log(0.8), 0.25]],  # guess
        [[-3.0, 1.0], [np.log(0.8), 0.25]],  # slip
    ]
)
GAP_HYPERPRIOR = np.array([[0.0, 2.0], [np.log(0.3), 0.5]])  # of the log gap between two grades
GROUP_HYPERPRIOR = (np.log(0.5), 1.0)  # the centre and width for the log sd of the group effects

# Bounds on the mean and the log sd of the log slope, which keep every curve within float32.
_LOWEST_OF_LOG_SLOPE = (-6.0, -6.0)
_HIGHEST_OF_LOG_SLOPE = (4.0, 0.3)
_LONGEST_STEP = 0.5  # The scores describe the likelihood only near the present values.
_NO_SD = 1e-4  # It is as good as 0, but can be divided by.


@dataclass(frozen=True, eq=False)
class ItemPrior:
    """The prior, and what its search remembers of its last step.

    Attributes:
        values: Each parameter's MEAN and LOG_SD (parameters x 2), with difficulty's in logits.
        common_slope: Whether all items share one slope. Its two values are then not learnt here.
        hyperprior: The CENTRE and WIDTH of each value's own prior (parameters x 2 x 2).
        last_step: The last change in the values that are learnt, flattened.
        information: The information about those values, at that step.
        damping: The share of that step that was taken.
    """

    values: Floats
    common_slope: bool
    hyperprior: Floats = field(default_factory=HYPERPRIOR.copy)
    last_step: Floats | None = None
    information: Floats | None = None
    damping: float = 1.0

    @property
    def slope(self) -> float:
        """The typical slope, exp(mean log slope). Logits divided by it are in units of ability."""
        return float(np.exp(self.values[LOG_SLOPE, MEAN]))

    @cached_property
    def mean(self) -> Floats:
        """The mean of each parameter, with difficulty's in units of ability."""
        mean = self.values[:, MEAN].copy()
        mean[DIFFICULTY] /= self.slope
        return mean

    @cached_property
    def sd(self) -> Floats:
        """The standard deviation of each parameter, with difficulty's in units of ability.

        That of a log slope which all items share is all but 0.
        """
        sd: Floats = np.exp(self.values[:, LOG_SD])
        sd[DIFFICULTY] /= self.slope
        if self.common_slope:
            sd[LOG_SLOPE] = _NO_SD
        return sd

    def standardised(self, parameters: Floats) -> Floats:
        """Return (parameters - mean) / sd, for an array of parameters x items."""
        return (parameters - self.mean[:, None]) / self.sd[:, None]

    def steep_slope(self, n_sds: float) -> float:
        """Return the slope whose log is so many standard deviations above the mean."""
        return float(np.exp(self.mean[LOG_SLOPE] + n_sds * self.sd[LOG_SLOPE]))

    def rescaled(self, unit: float) -> Self:
        """Return the same prior for abilities that have been divided by `unit`."""
        values = self.values.copy()
        values[LOG_SLOPE, MEAN] += np.log(unit)
        return replace(self, values=values)

    def shifted(self, offset: float) -> Self:
        """Return the prior for items that are harder by so many logits."""
        if not offset:
            return self
        values = self.values.copy()
        values[DIFFICULTY, MEAN] += offset
        return replace(self, values=values)

    def improved(self, moments: Moments) -> tuple[Self, float]:
        """Take one scoring step. Return the new prior, and the step's length in standard errors.

            step = information^-1 gradient,   length = sqrt(step . gradient)

        The step that is taken keeps the log slope's values within their bounds, is shortened as
        `_shortening` says, and is damped if the one before overshot. Scoring is used since plain EM
        would need hundreds of steps.
        """
        gradient, information = self.gradient_and_information(moments)
        present = self.values[self._learnt].ravel()
        lowest, highest = self._bounds()
        # A value that presses on its bound stays there, and the others move as if it were known.
        can_move = np.where(gradient > 0, present < highest, present > lowest)
        step = _solve_for_some(information, gradient, can_move)
        length = float(np.sqrt(step @ gradient))

        damping = next_damping(self.damping, self._overshot(gradient, information))
        step *= damping * self._shortening(step)
        values = self.values.copy()
        values[self._learnt] = np.clip(present + step, lowest, highest).reshape(-1, 2)
        prior = replace(
            self, values=values, last_step=step, information=information, damping=damping
        )
        return prior, length

    def gradient_and_information(self, moments: Moments) -> tuple[Floats, Floats]:
        """Differentiate the log posterior of the values that are learnt, flattened.

            gradient    = S 1 - H (values - centres)
            information = S S' + H + I

        S (values x items) holds each item's scores, and the diagonal H the hyperprior's precisions.
        S S' is the estimate of Berndt, Hall, Hall and Hausman (1974). The identity is added since a
        handful of scores can all be near 0 by chance.
        """
        scores = self._scores(moments)[self._learnt].reshape(-1, moments.first.shape[-1])
        hyperprior = self.hyperprior[: len(self.values)][self._learnt]
        centre = hyperprior[..., CENTRE].ravel()
        width = hyperprior[..., WIDTH].ravel()
        gradient = scores.sum(axis=1) - (self.values[self._learnt].ravel() - centre) / width**2
        return gradient, scores @ scores.T + np.diag(width**-2 + 1)

    def added_variance(self, mean: Floats, variance: Floats) -> Floats:
        """Return what the prior's own uncertainty adds to the variance of each item's log slope.

            g' V g  +  variance x k x (exp(2 V_log_sd) - 1),   g = k (1, 2 (mean - m))

        `mean` and `variance` are those of the log slope's posterior. m and sd are its prior's, and
        V is the covariance of m and log sd. k = min(variance / sd^2, 1) is the prior's weight in
        the estimate, and g the estimate's derivative by m and log sd (Kass and Steffey, 1989).
        The second term is there since sd is lognormal, which makes the variance larger on average.
        It is only for a model in which each item has a slope of its own.
        """
        assert self.information is not None, "The prior must have been improved."
        covariance = np.linalg.inv(self.information)[:2, :2]  # The log slope's values come first.
        weight = np.minimum(variance / self.sd[LOG_SLOPE] ** 2, 1)
        derivatives = weight * np.array([np.ones_like(mean), 2 * (mean - self.mean[LOG_SLOPE])])
        of_estimate = (derivatives * (covariance @ derivatives)).sum(axis=0)
        of_variance = variance * weight * np.expm1(2 * covariance[LOG_SD, LOG_SD])
        return np.asarray(of_estimate + of_variance)

    @property
    def _learnt(self) -> slice:
        """The rows of `values` that `improved` changes."""
        return slice(DIFFICULTY if self.common_slope else LOG_SLOPE, None)

    def _scores(self, moments: Moments) -> Floats:
        """Differentiate each item's log marginal likelihood by `values` (parameters x 2 x items).

        With u a parameter standardised by this prior, that is E[u] / sd for the mean, and
        E[u^2] - 1 for the log sd. Difficulty's mean and sd are its values over the typical slope,
        so by the chain rule they enter the score of the log slope's mean too.
        """
        scores = np.stack([moments.first / self.sd[:, None], moments.second - 1], axis=1)
        by_mean = scores[DIFFICULTY, MEAN]
        by_log_sd = scores[DIFFICULTY, LOG_SD]
        scores[LOG_SLOPE, MEAN] -= by_log_sd + self.mean[DIFFICULTY] * by_mean
        scores[DIFFICULTY, MEAN] /= self.slope
        return scores

    def _bounds(self) -> tuple[Floats, Floats]:
        lowest = np.full_like(self.values, -np.inf)
        lowest[LOG_SLOPE] = _LOWEST_OF_LOG_SLOPE
        highest = np.full_like(self.values, np.inf)
        highest[LOG_SLOPE] = _HIGHEST_OF_LOG_SLOPE
        return lowest[self._learnt].ravel(), highest[self._learnt].ravel()

    def _overshot(self, gradient: Floats, information: Floats) -> bool:
        """Whether the peak along the last step lies more than half of that step behind."""
        if self.last_step is None:
            return False
        curvature = self.last_step @ information @ self.last_step
        return bool(self.last_step @ gradient < -curvature / 2)

    def _shortening(self, step: Floats) -> float:
        """Return the factor that keeps every value's change within the longest step.

        The mean difficulty's change is counted in its own sds, where that sd is over one logit.
        """
        units = np.ones_like(self.values)
        units[DIFFICULTY, MEAN] = max(np.exp(self.values[DIFFICULTY, LOG_SD]), 1)
        longest = float(np.abs(step / units[self._learnt].ravel()).max())
        return _LONGEST_STEP / max(longest, _LONGEST_STEP)


def _solve_for_some(matrix: Floats, right_side: Floats, is_free: Bools) -> Floats:
    """Solve the equations of the free unknowns, with the others held at 0."""
    solution = np.zeros(len(right_side))
    solution[is_free] = np.linalg.solve(matrix[np.ix_(is_free, is_free)], right_side[is_free])
    return solution
