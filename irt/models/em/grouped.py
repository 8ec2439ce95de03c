"""The default fit's iteration where items come in groups, such as the tasks of one scenario.

It goes on from a fit that ignored the groups, and differs from `iteration.py` in three ways:

- Abilities and counts are integrated over each subject's effect on each group (`groups.py`).
- The sd of those effects, group_sd, is learnt too.
- The sds of the log slopes and the difficulties, and any guessing and slips, are kept at least as
  large as the fit without groups implies.

That last is needed since, in a small group, an effect is known only from the very responses that it
is to explain. Taking effects and items as independent then hides how much the items differ, and
passes guesses and slips off as effects. The fit without groups has no such fault. Subjects' effects
are independent, so to one item they are only noise, which flattens its curve between the same ends.
"""

from dataclasses import replace

import numpy as np

from irt.arrays import Floats
from irt.models.em.abilities import Abilities
from irt.models.em.coupling import unseen_variance
from irt.models.em.groups import (
    SD_BOUNDS,
    LevelIntegral,
    LevelPosteriors,
    first_sd,
    improved_sd,
    narrowest_level_sd,
)
from irt.models.em.iteration import FitInProgress
from irt.models.em.patterns import Patterns
from irt.models.em.prior_step import slope_variance_estimate
from irt.models.em.priors import HYPERPRIOR, LOG_SD, MEAN
from irt.models.em.start import Start
from irt.models.logistic import DIFFICULTY, EXTRAS, FLATTENING, LOG_SLOPE, linear_predictor
from irt.models.nodes import SPACING_IN_SDS
from irt.models.prediction import NORMAL_POINTS, GroupEffects

_SPREAD_POINTS = np.linspace(-3, 2, 41)  # in sds of the hyperprior
_MOST_IMPLIED_SPREAD = 0.5
_COVERED_EFFECT_SDS = 3.0
_MOST_WIDENING = 2.0  # of the step between nodes
_MOST_STEEPENING = 1.6
_LEAST_SD_ERROR = 0.1  # of log group_sd; no estimate needs it more precisely


class GroupedFit(FitInProgress):
    """The state of a fit with group effects. `ungrouped` is a rough fit without them."""

    _levels: LevelPosteriors

    def __init__(self, ungrouped: FitInProgress, patterns: Patterns) -> None:
        self._patterns = patterns
        self._ungrouped_prior = ungrouped.prior
        step = ungrouped.last_item_step
        self._flattened_variance = None
        if not step.prior.common_slope:
            self._flattened_variance = slope_variance_estimate(step.prior, step.update.moments)

        weights = ungrouped.sample.counted(step.nodes.weights(ungrouped.ability))
        mass = patterns.sum_by_pattern(weights)
        self.group_sd = first_sd(patterns, step.update.log_curves, step.nodes, mass)
        super().__init__(ungrouped.sample, _steepened(ungrouped.as_start(), self.group_sd))

    def counts_by_variance(self) -> Floats:
        """Count each response by the variance of the effect with which it was given."""
        variance = self._levels.effect_variance[:, None]
        return self._patterns.statistics.counts(self._levels.weights * variance)

    def effects(self) -> GroupEffects:
        integral, weights, origin, unit = self._last_integral
        return replace(integral.effects(weights).rescaled(origin, unit), group_sd=self.group_sd)

    def _first_counts(self, start: Start) -> Floats:
        parameters = start.item_parameters.astype(np.float32)
        z = linear_predictor(self.nodes.points, parameters)
        integral = self._integral_over(self.statistics.family.log_terms(z, parameters[EXTRAS]))
        weights = self.sample.counted(self.nodes.weights(self.ability))
        levels = integral.posteriors(weights, 0, 1, self.nodes)
        return self._patterns.statistics.counts(levels.weights)

    def _update_subjects(self, log_curves: Floats) -> None:
        integral = self._integral_over(log_curves)
        posteriors = Abilities.given(integral.subject_log_likelihoods(), self.nodes)
        weights = posteriors.weights(self.nodes)
        origin, unit = posteriors.population_mean_and_sd(self.sample.is_counted)
        self._adopt(posteriors, origin, unit)

        self._levels = integral.posteriors(self.sample.counted(weights), origin, unit, self.nodes)
        self.counts = self._patterns.statistics.counts(self._levels.weights)
        self._last_integral = (integral, weights, origin, unit)

        if self._learns_prior:
            unseen = unseen_variance(self.last_item_step, self._levels, self.group_sd)
            group_sd, self._sd_error = improved_sd(self.group_sd, self._levels, unseen)
            self.group_sd = float(np.clip(group_sd / unit, *SD_BOUNDS))

    def _integral_over(self, log_curves: Floats) -> LevelIntegral:
        return LevelIntegral(
            self._patterns, log_curves, self.nodes, self.group_sd, self.prior.slope
        )

    def _lowest_values(self) -> Floats:
        lowest = super()._lowest_values()
        if self._flattened_variance:
            lowest[LOG_SLOPE, LOG_SD] = np.log(self._implied_spread(*self._flattened_variance))
        lowest[DIFFICULTY, LOG_SD] = self._ungrouped_prior.values[DIFFICULTY, LOG_SD]
        if self.prior.has_floor or self.prior.has_ceiling:
            lowest[EXTRAS, MEAN] = self._ungrouped_prior.mean[EXTRAS]
        return lowest

    def _implied_spread(self, estimate: float, error: float) -> float:
        """Return the sd s of the log slopes that the fit without groups implies.

        Effects flatten a slope a to a / sqrt(1 + pi / 8 x a^2 group_sd^2), and so draw the slopes
        together. The fit without groups estimates the variance of the flattened log slopes, with
        a normal error. The result is the posterior mean of s, under its hyperprior. It is at most
        0.5, since any other misfit widens that variance too, and is magnified here.
        """
        centre, width = HYPERPRIOR[LOG_SLOPE, LOG_SD]
        log_sd = centre + width * _SPREAD_POINTS
        offsets, weights = np.transpose(NORMAL_POINTS)
        slopes = self.prior.slope * np.exp(np.outer(np.exp(log_sd), offsets))
        flattened = -np.log(slopes**-2 + FLATTENING * self.group_sd**2) / 2
        variance = flattened**2 @ weights - (flattened @ weights) ** 2

        log_posterior = -(_SPREAD_POINTS**2 + ((variance - estimate) / error) ** 2) / 2
        posterior = np.exp(log_posterior - log_posterior.max())
        return min(float(posterior @ np.exp(log_sd) / posterior.sum()), _MOST_IMPLIED_SPREAD)

    def _needed_range_and_step(self) -> tuple[float, float, float]:
        """Cover the levels too. Where those are all uncertain, wider steps integrate them well."""
        low, high, step = super()._needed_range_and_step()
        narrowest = narrowest_level_sd(self._patterns, self.group_sd, self.prior.slope)
        step = float(np.clip(SPACING_IN_SDS * narrowest, step, _MOST_WIDENING * step))
        reach = _COVERED_EFFECT_SDS * np.hypot(self.ability_sd, self.group_sd)
        low = min(low, float((self.ability - reach).min()))
        return low, max(high, float((self.ability + reach).max())), step

    def _position(self) -> Floats:
        return np.append(super()._position(), np.log(self.group_sd))

    def _move_to(self, position: Floats) -> None:
        super()._move_to(position[:-1])
        self.group_sd = float(np.clip(np.exp(position[-1]), *SD_BOUNDS))

    def _errors(self) -> Floats:
        return np.append(super()._errors(), max(self._sd_error, _LEAST_SD_ERROR))


def _steepened(start: Start, group_sd: float) -> Start:
    """Undo the flattening of the slopes by effects of this sd, up to a factor of 1.6."""
    squared_flattening = 1 - float(FLATTENING) * (start.prior.slope * group_sd) ** 2
    log_factor = -np.log(max(squared_flattening, _MOST_STEEPENING**-2)) / 2
    values = start.prior.values.copy()
    values[LOG_SLOPE, MEAN] += log_factor
    parameters = start.item_parameters.copy()
    parameters[LOG_SLOPE] += log_factor
    return start._replace(prior=start.prior.with_values(values), item_parameters=parameters)
