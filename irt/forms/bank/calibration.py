"""What a bank knows of its items, and how that places a new subject."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from irt.arrays import Floats, Ints
from irt.data import Cells
from irt.forms.bank.covariance import Covariance, kernel_factors, principal_factors
from irt.models.prediction import Curves, Predictor, group_information

# The next four lie mid-way on a plateau of the error, over nine public benchmarks.
_RESIDUAL_SHARE = 0.3  # how far the reference subjects' residual covariance is trusted
_KERNEL_SHARE = 0.5  # the variance by which like items depart together, over a response's own
_KERNEL_LENGTH = 0.3  # the distance between two items' solve rates at which they are still alike
_GAP_CLOSED = 2 / 3  # A form is made for subjects that get right this much of what the best miss.
_TRUST_IN_PREDICTING = 0.4  # of those two shares: the form was chosen by them, which flatters them
_LEAST_VARIANCE = 0.02  # No item is taken to be certain for a subject unlike any seen.
_STORED_SHARE = 0.6  # Saved residual factors hold this share of the covariance.
_MOST_FACTORS, _MOST_KERNEL_FACTORS, _MOST_GROUP_FACTORS = 200, 48, 60
_PRIOR_SD = 1.5  # wider than the reference subjects, since new models are often better
_GRID = np.linspace(-8, 8, 161)
_LEADS = np.linspace(0, 8, 41)  # in ability, over the strongest reference subjects


class Span(NamedTuple):
    """The abilities that a form is made for."""

    low: float  # of the weaker reference subjects
    top: float  # of the strongest
    future: float  # of the strongest to come


class Placement(NamedTuple):
    accuracy: float
    sd: float
    ability: float
    se: float
    misfit: float  # squared residuals over their expectation
    misfit_z: float


@dataclass(frozen=True, eq=False)
class Calibration:
    curves: Curves
    reference: Floats  # the reference subjects' abilities
    solve_rate: Floats  # over all reference subjects, predicted where unobserved
    residual_factors: Floats  # factors x items
    group_of_item: Ints
    group_sd: float
    weights: Floats  # each item's share of the accuracy

    @classmethod
    def of(cls, cells: Cells, predictor: Predictor, group_of_item: Ints, weights: Floats) -> Self:
        curves = predictor.marginal_curves
        probability = curves.at(predictor.ability)
        residuals = np.nan_to_num(cells.dense(cells.means, dtype=np.float32) - probability)
        solve_rate = (probability + residuals).mean(axis=0)
        residuals -= residuals.mean(axis=0)
        factors = principal_factors(
            residuals * np.float32(np.sqrt(_STORED_SHARE / len(probability))), _MOST_FACTORS
        )
        group_sd = predictor.effects.group_sd if predictor.effects else 0.0
        return cls(curves, predictor.ability, solve_rate, factors, group_of_item, group_sd, weights)

    @cached_property
    def span(self) -> Span:
        """`future` is set by accuracy, since the reference subjects' sd says little of it.

        Weak subjects that are much alike leave many of their own sds of room above them.
        """
        low, top = np.quantile(self.reference, [0.1, 0.95])
        accuracy = np.maximum.accumulate(self.curves.at(top + _LEADS) @ self.weights)
        aim = accuracy[0] + _GAP_CLOSED * (1 - accuracy[0])
        return Span(low, top, top + np.interp(aim, accuracy, _LEADS))

    @cached_property
    def overall(self) -> Covariance:
        """For a subject anywhere from the weaker reference subjects to well past the strongest."""
        low, top, future = self.span
        return replace(self.between(low, future), solve_rate=self.curves.at(np.array([top]))[0])

    def between(self, low: float, high: float, trust: float = 1) -> Covariance:
        probability = self.curves.at(np.linspace(low, high, 12))
        mean, bernoulli = probability.mean(axis=0), (probability * (1 - probability)).mean(axis=0)
        return self._covariance(
            mean, bernoulli, (probability - mean) / np.float32(np.sqrt(len(probability))), trust
        )

    def around(self, ability: float) -> Covariance:
        """For a subject of about this ability, with each curve replaced by its tangent there."""
        below, probability, above = self.curves.at(ability + np.array([-0.2, 0, 0.2]))
        tangent = _PRIOR_SD * (above - below)[None] / 0.4
        return self._covariance(
            probability, probability * (1 - probability), tangent, _TRUST_IN_PREDICTING
        )

    def place(self, items: Ints, responses: Floats) -> Placement:
        """Accuracy is the mean of two predictions, which err in different ways.

        That of `_linear` is linear, and that of `around` leans on the curves' tails. Outside the
        range that the first is made for, the second takes over.
        """
        ability, se = self.ability(items, responses)
        low, _, future = self.span
        local = np.interp(ability, [low - 1, low, future, future + 1], [1, 0.5, 0.5, 1])
        both = [one.predict(items, responses) for one in (self._linear, self.around(ability))]
        accuracy, sd = np.array([1 - local, local]) @ both
        accuracy = np.clip(accuracy, *self.bounds(items, responses))
        family = self.curves.family.of_items(items)
        probability = self.curves.at(np.array([ability]))[0, items].astype(float)
        variance, squared = (
            family.variance(probability),
            ((responses - probability) ** 2).sum(),
        )
        # The variance of a squared residual: Bernoulli's, or for a score twice a normal's.
        noise = np.where(family.dispersion == 1, variance * (1 - 4 * variance), 4 * variance**2)
        z = (squared - variance.sum()) / np.sqrt(
            noise.sum() + 0.05 * np.max(family.dispersion, initial=0) ** 2 + 1e-12
        )
        return Placement(float(accuracy), sd, ability, se, squared / max(variance.sum(), 1e-9), z)

    def bounds(self, items: Ints, responses: Floats) -> tuple[float, float]:
        """Accuracy if every other item is failed, and if every one is passed."""
        least = float(responses @ self.weights[items])
        return least, least + max(1 - float(self.weights[items].sum()), 0)

    def ability(self, items: Ints, responses: Floats) -> tuple[float, float]:
        """The posterior mean and standard deviation, with item curves frozen."""
        curves = self.curves.of_items(items)
        mean, sd = 0.0, 1.0
        for _ in range(2):  # a coarse grid, and then one around the peak
            grid = mean + max(sd, 0.05) * _GRID
            probability = curves.at(grid).astype(float).clip(1e-4, 1 - 1e-4)
            log_density = (
                curves.family.log_likelihood(responses, probability).sum(axis=1)
                - (grid / _PRIOR_SD) ** 2 / 2
            )
            density = np.exp(log_density - log_density.max())
            mean = float(np.average(grid, weights=density))
            sd = float(np.sqrt(np.average((grid - mean) ** 2, weights=density)))
        if self.group_sd and len(items):
            groups = np.unique(self.group_of_item[items], return_inverse=True)[1]
            information = np.bincount(groups, curves.information(np.array([mean]))[0])
            kept = group_information(information, np.bincount(groups), self.group_sd)
            sd *= float(np.sqrt((information.sum() + _PRIOR_SD**-2) / (kept.sum() + _PRIOR_SD**-2)))
        return mean, sd

    def _covariance(
        self, mean: Floats, bernoulli: Floats, along_ability: Floats, trust: float
    ) -> Covariance:
        """`bernoulli` is the variance of a pass or failure with that mean."""
        variance = self.curves.family.dispersion * (bernoulli + _LEAST_VARIANCE)
        own = [along_ability]
        # A few large groups, such as a suite's benchmarks, each have an effect of their own.
        if self.group_sd and len(groups := np.unique(self.group_of_item)) <= _MOST_GROUP_FACTORS:
            slope = self._typical_slope * bernoulli * self.group_sd
            own.append(slope * (self.group_of_item == groups[:, None]))
        return Covariance(
            mean,
            np.vstack(own, dtype=np.float32),
            self._standard_factors,
            np.sqrt(trust * variance, dtype=np.float32),
            noise=(1 - trust * _RESIDUAL_SHARE) * variance,
            weights=self.weights,
            solve_rate=mean,
        )

    @cached_property
    def _linear(self) -> Covariance:
        return self.between(self.span.low, self.span.future, _TRUST_IN_PREDICTING)

    @cached_property
    def _typical_slope(self) -> Floats:
        below, above = self.curves.logits_at(np.median(self.reference) + np.array([-0.5, 0.5]))
        return np.asarray(above - below)

    @cached_property
    def _standard_factors(self) -> Floats:
        """Those of the residuals and of the kernel, for responses of variance 1."""
        probability = self.curves.at(np.quantile(self.reference, np.linspace(0, 1, 50)))
        typical = self.curves.family.dispersion * (
            (probability * (1 - probability)).mean(axis=0) + _LEAST_VARIANCE
        )
        levels = np.array(
            [*np.quantile(self.reference, [0.25, 0.5]), self.span.top, self.span.future]
        )
        kernel = kernel_factors(self.curves.at(levels), _KERNEL_LENGTH, _MOST_KERNEL_FACTORS)
        residual = self.residual_factors * np.sqrt(_RESIDUAL_SHARE / _STORED_SHARE / typical)
        return np.vstack([residual, np.sqrt(_KERNEL_SHARE) * kernel], dtype=np.float32)
