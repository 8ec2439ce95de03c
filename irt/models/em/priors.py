"""The prior of the item parameters. `prior_step.py` learns it from the matrix.

An item's log slope, difficulty and extras (the logits of its asymptotes, or the log gaps between
its grades) are independent normals. Each normal's mean and log sd has a weak normal prior of its
own, the hyperprior. Those of difficulty are stated in logits, that is for difficulty x the typical
slope, so that they hold however close together the subjects are.

No slope goes far past 8. An item that happens to split the subjects cleanly is explained the
better the steeper it is. Left alone, such items widen the prior, which lets them steepen further,
until the curves are steps that no grid can follow and the fit never settles.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import exp
from typing import Self

import numpy as np

from irt.arrays import Bools, Floats
from irt.models.logistic import DIFFICULTY, EXTRAS, GUESS, LOG_SLOPE, SLIP, expit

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
        [[-3.0, 1.0], [np.log(0.5), 0.4]],  # guess
        [[-3.0, 1.0], [np.log(0.5), 0.4]],  # slip
    ]
)
GUESS_ROW = 2
SLIP_ROW = 3
# Of the guess where items have choices. The centre of its mean is added: the logit of the chance.
CHOICE_HYPERPRIOR = np.array([[0.0, 0.4], [np.log(0.35), 0.4]])
GAP_HYPERPRIOR = np.array([[0.0, 2.0], [np.log(0.3), 0.5]])  # of the log gap between two grades
GROUP_HYPERPRIOR = (np.log(0.5), 1.0)  # the centre and width for the log sd of the group effects

# Bounds on the mean and the log sd of the log slope, which keep every curve within float32.
_LOWEST_OF_LOG_SLOPE = (-4.0, -4.0)
_HIGHEST_OF_LOG_SLOPE = (3.5, 0.3)
_LOWEST_LOG_SD_OF_DIFFICULTY = -4.0
_NO_SD = 1e-4  # It is as good as 0, but can be divided by.
_NO_GUESS = -14.0  # the logit of a floor that is as good as 0
# And on those of an asymptote's logit. The responses say so little of its sd that it would wander.
_LOWEST_OF_ASYMPTOTE = (_NO_GUESS, np.log(0.2))
_HIGHEST_OF_ASYMPTOTE = (1.5, np.log(0.8))
_FIRST_SD_OF_ASYMPTOTE = 0.3
STEEPEST_SLOPE = 8.0  # Such a curve rises from 12% to 88% within half an sd of ability.


@dataclass(frozen=True, eq=False)
class ItemPrior:
    """The prior of every item's parameters.

    Attributes:
        values: Each parameter's MEAN and LOG_SD (parameters x 2).
        common_slope: Whether all items share one slope. Its two values are then not learnt here.
        hyperprior: The CENTRE and WIDTH of each value's own prior (parameters x 2 x 2).
        has_floor, has_ceiling: Which asymptotes the curves have. With only a ceiling, the guess
            keeps its row, at a value that is as good as no floor.
        covariance: That of the errors of the learnt values, flattened, at their last step.
    """

    values: Floats
    common_slope: bool
    hyperprior: Floats = field(default_factory=HYPERPRIOR.copy)
    has_floor: bool = False
    has_ceiling: bool = False
    covariance: Floats | None = None

    @cached_property
    def varies(self) -> Bools:
        """Marks the parameters in which items differ."""
        varies = np.ones(len(self.values), bool)
        varies[LOG_SLOPE] = not self.common_slope
        if self.has_ceiling:
            varies[GUESS_ROW] = self.has_floor
        return varies

    @cached_property
    def is_learnt(self) -> Bools:
        """Marks the values that are learnt (parameters x 2)."""
        return self.varies[:, None].repeat(2, axis=1)

    @property
    def slope(self) -> float:
        """The typical slope, exp(mean log slope). Logits divided by it are in units of ability."""
        return float(np.exp(self.values[LOG_SLOPE, MEAN]))

    @property
    def mean(self) -> Floats:
        """The mean of each parameter."""
        return self.values[:, MEAN]

    @property
    def asymptotes(self) -> dict[int, float]:
        """The typical item's chance of a `GUESS`, and of a `SLIP`, where the curves have them."""
        has = {GUESS: self.has_floor, SLIP: self.has_ceiling}
        return {kind: float(expit(self.mean[EXTRAS][kind])) for kind in has if has[kind]}

    @cached_property
    def sd(self) -> Floats:
        """The sd of each parameter. That of one which all items share is all but 0."""
        sd: Floats = np.exp(self.values[:, LOG_SD])
        sd[~self.varies] = _NO_SD
        return sd

    def standardised(self, parameters: Floats) -> Floats:
        """Return (parameters - mean) / sd, for an array of parameters x items."""
        return (parameters - self.mean[:, None]) / self.sd[:, None]

    def steep_slope(self, n_sds: float) -> float:
        """Return the slope whose log is so many sds above the mean, as far as slopes go."""
        steep = float(np.exp(self.mean[LOG_SLOPE] + n_sds * self.sd[LOG_SLOPE]))
        return min(steep, max(STEEPEST_SLOPE, self.slope))

    def with_values(self, values: Floats) -> Self:
        """Return the prior with other values, which are kept within their bounds."""
        return replace(self, values=values.clip(*self.bounds()))

    def with_floor(self, guess: float, expected: float | None = None) -> Self:
        """Return the prior of curves with a floor, whose logit starts at `guess`.

        `expected` is the logit that the items' choices imply, if they have any.
        """
        hyperprior = HYPERPRIOR[GUESS_ROW]
        if expected is not None:
            hyperprior = CHOICE_HYPERPRIOR.copy()
            hyperprior[MEAN, CENTRE] += expected
        return replace(self._with_row(GUESS_ROW, guess, hyperprior), has_floor=True)

    def with_ceiling(self, slip: float) -> Self:
        """Return the prior of curves with a ceiling, with the logit of a slip starting here."""
        prior = self
        if not self.has_floor:
            prior = self._with_row(GUESS_ROW, _NO_GUESS, HYPERPRIOR[GUESS_ROW])
        return replace(prior._with_row(SLIP_ROW, slip, HYPERPRIOR[SLIP_ROW]), has_ceiling=True)

    def rescaled(self, origin: float, unit: float) -> Self:
        """Return the same prior, on the scale where an ability x is (x - origin) / unit.

        Where that would take the slope past its bounds, the difficulties keep their logits.
        """
        unit = max(unit, exp(_LOWEST_OF_LOG_SLOPE[MEAN]) / self.slope)
        unit = min(unit, exp(_HIGHEST_OF_LOG_SLOPE[MEAN]) / self.slope)
        values = self.values.copy()
        values[LOG_SLOPE, MEAN] += np.log(unit)
        values[DIFFICULTY, MEAN] = (values[DIFFICULTY, MEAN] - origin) / unit
        values[DIFFICULTY, LOG_SD] -= np.log(unit)
        return self.with_values(values)

    def shifted(self, difficulty: float, guess: float = 0.0) -> Self:
        """Return the prior for items that are so much harder, and so much easier to guess."""
        if not difficulty and not guess:
            return self
        values = self.values.copy()
        values[DIFFICULTY, MEAN] += difficulty
        if self.has_floor:
            values[GUESS_ROW, MEAN] += guess
        return replace(self, values=values)

    def in_logits(self) -> Floats:
        """Return the values, with those of difficulty in logits, as the hyperprior states them."""
        values = self.values.copy()
        values[DIFFICULTY, MEAN] *= self.slope
        values[DIFFICULTY, LOG_SD] += np.log(self.slope)
        return values

    def units(self) -> Floats:
        """Return what is a large change in each value. It is 1, except for the mean difficulty.

        There it is the sd of difficulty, or one logit if that is more.
        """
        units = np.ones_like(self.values)
        units[DIFFICULTY, MEAN] = max(self.sd[DIFFICULTY], 1 / self.slope)
        return units

    def bounds(self) -> tuple[Floats, Floats]:
        """Return the lowest and the highest that each value may be."""
        lowest = np.full_like(self.values, -np.inf)
        lowest[LOG_SLOPE] = _LOWEST_OF_LOG_SLOPE
        lowest[DIFFICULTY, LOG_SD] = _LOWEST_LOG_SD_OF_DIFFICULTY
        highest = np.full_like(self.values, np.inf)
        highest[LOG_SLOPE] = _HIGHEST_OF_LOG_SLOPE
        if self.has_floor or self.has_ceiling:
            lowest[EXTRAS] = _LOWEST_OF_ASYMPTOTE
            highest[EXTRAS] = _HIGHEST_OF_ASYMPTOTE
        return lowest, highest

    def errors(self) -> Floats:
        """Return the standard error of each value, or 0 where it is not learnt."""
        assert self.covariance is not None, "The prior must have been improved."
        errors = np.zeros_like(self.values)
        errors[self.is_learnt] = np.sqrt(self.covariance.diagonal())
        return errors

    def added_variance(self, mean: Floats, variance: Floats) -> Floats:
        """Return what the prior's own uncertainty adds to the variance of each item's log slope.

            g' V g  +  variance x k x (exp(2 V_log_sd) - 1),   g = k (1, 2 (mean - m))

        `mean` and `variance` are those of the log slope's posterior. m and sd are its prior's, and
        V is the covariance of m and log sd. k = min(variance / sd^2, 1) is the prior's weight in
        the estimate, and g the estimate's derivative by m and log sd (Kass and Steffey, 1989).
        The second term is there since sd is lognormal, which makes the variance larger on average.
        It is only for a model in which each item has a slope of its own.
        """
        assert self.covariance is not None, "The prior must have been improved."
        covariance = self.covariance[:2, :2]  # The log slope's values come first.
        weight = np.minimum(variance / self.sd[LOG_SLOPE] ** 2, 1)
        derivatives = weight * np.array([np.ones_like(mean), 2 * (mean - self.mean[LOG_SLOPE])])
        of_estimate = (derivatives * (covariance @ derivatives)).sum(axis=0)
        of_variance = variance * weight * np.expm1(2 * covariance[LOG_SD, LOG_SD])
        return np.asarray(of_estimate + of_variance)

    def _with_row(self, row: int, mean: float, hyperprior: Floats) -> Self:
        """Set the prior of one extra, which may be a new last one."""
        n_rows = max(len(self.values), row + 1)
        values = np.resize(self.values, (n_rows, 2))
        values[row] = mean, np.log(_FIRST_SD_OF_ASYMPTOTE)
        hyperpriors = np.resize(self.hyperprior, (n_rows, 2, 2))
        hyperpriors[row] = hyperprior
        return replace(self, values=values, hyperprior=hyperpriors, covariance=None)
