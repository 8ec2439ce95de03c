"""What a bank knows of its items: their curves, and how responses to them vary together.

A bank predicts a new subject's accuracy on all items from a few of them, its form. The reference
subjects are those that the bank was made from. An item's curve is its expected response at each
ability. A new subject's responses are modelled as in `covariance`: a mean, plus independent normal
factors with a loading on each item, plus noise. There are four kinds of factor:

- Ability: all responses rise together along the curves.
- Groups: the items of a group, such as one benchmark of several, share an effect. These factors are
  left out if there are more than 60 groups.
- Residuals: what the reference subjects' departures from the curves have in common, which is where
  a second skill or a shared weakness shows.
- A kernel: items with similar curves depart from them in the same direction. This allows for a new
  subject whose pattern is unlike that of any reference subject.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints
from irt.data import ResponseMatrix, cells_of
from irt.forms.banks.covariance import Covariance, kernel_factors, principal_factors
from irt.models import Fit
from irt.models.design import group_codes
from irt.models.prediction import Curves
from irt.models.result import predictor_of

# The next four were tuned on nine public benchmarks. Each is in the middle of a range of values
# over which the error of prediction hardly changes.
_RESIDUAL_SHARE = 0.3  # how far the reference subjects' residual covariance is trusted
_KERNEL_SHARE = 0.5  # the kernel factors' variance, as a share of a response's own
_KERNEL_LENGTH = 0.3  # the distance between two items' curves at which they are still alike
_GAP_CLOSED = 2 / 3  # Future subjects may pass this share of what today's strongest fail.

# The form's items were chosen for their loadings on the residual and kernel factors, so those
# loadings are overestimates on just these items. In predicting, only this share of those factors'
# variance is kept.
_TRUST_IN_PREDICTING = 0.4
PRIOR_SD = 1.5  # of a new ability: wider than the reference subjects', as new models are better
_LEAST_VARIANCE = 0.02  # It is added to p (1 - p), so that no response is taken to be certain.
_STORED_SHARE = 0.6  # Saved residual factors hold this share of the covariance.
_MOST_RESIDUAL_FACTORS = 200
_MOST_KERNEL_FACTORS = 48
_MOST_GROUP_FACTORS = 60
_POINTS_IN_A_RANGE = 12  # of ability
_TANGENT_STEP = 0.2  # in ability
_WEAK_QUANTILE = 0.1
_TOP_QUANTILE = 0.95
_LEADS = np.linspace(0, 8, 41)  # how far above the strongest in ability `span` may end


class Span(NamedTuple):
    """The abilities that a form is made for.

    Attributes:
        low: The 10th percentile of the reference subjects' abilities.
        top: Their 95th percentile, which stands for the strongest.
        future: The ability of the strongest subjects that are expected to come.
    """

    low: float
    top: float
    future: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """The frozen parameters of a bank's items.

    Attributes:
        curves: The items' curves, for a subject whose effects on groups are unknown.
        reference_abilities: The ability of each reference subject.
        residual_factors: A factors x items array F, such that F'F is `_STORED_SHARE` of the
            covariance of the reference subjects' residuals, or its leading 200 components.
        group_of_item: Each item's group, as a code.
        group_sd: The sd of a subject's effect on a group, in ability. It is 0 if there is none.
        weights: Each item's share of the accuracy.
    """

    curves: Curves
    reference_abilities: Floats
    residual_factors: Floats
    group_of_item: Ints
    group_sd: float
    weights: Floats

    def curves_at(self, ability: float) -> Floats:
        """Return each item's expected response at one ability."""
        return np.asarray(self.curves.at(np.array([ability]))[0])

    @cached_property
    def span(self) -> Span:
        """The range of abilities, up to one that gets right 2/3 of what the strongest miss.

        That end is at most 8 above `top`. It is set by accuracy, and not as some number of the
        reference subjects' sds: if they are all weak and much alike, later subjects may be many
        such sds above them.
        """
        low, top = np.quantile(self.reference_abilities, [_WEAK_QUANTILE, _TOP_QUANTILE])
        accuracy_by_lead = np.maximum.accumulate(self.curves.at(top + _LEADS) @ self.weights)
        top_accuracy = accuracy_by_lead[0]
        future_accuracy = top_accuracy + _GAP_CLOSED * (1 - top_accuracy)
        return Span(low, top, top + np.interp(future_accuracy, accuracy_by_lead, _LEADS))

    def between(self, low: float, high: float, trust: float = 1) -> Covariance:
        """Model a subject whose ability is equally likely to be anywhere from `low` to `high`.

        The range is taken at 12 evenly spaced points. `trust` is the share of the residual and
        kernel factors' variance that is kept.
        """
        expected = self.curves.at(np.linspace(low, high, _POINTS_IN_A_RANGE))
        mean = expected.mean(axis=0)
        ability_factors = (expected - mean) / np.float32(np.sqrt(_POINTS_IN_A_RANGE))
        bernoulli_variance = (expected * (1 - expected)).mean(axis=0)
        return self._covariance(mean, bernoulli_variance, ability_factors, trust)

    @cached_property
    def over_span(self) -> Covariance:
        """The model for predicting a subject that may be anywhere in the span."""
        return self.between(self.span.low, self.span.future, _TRUST_IN_PREDICTING)

    def around(self, ability: float) -> Covariance:
        """Model a subject of ability N(`ability`, 1.5^2), with each curve taken as its tangent."""
        steps = np.array([-_TANGENT_STEP, 0, _TANGENT_STEP])
        below, mean, above = self.curves.at(ability + steps)
        ability_factor = PRIOR_SD * (above - below) / (2 * _TANGENT_STEP)
        return self._covariance(mean, mean * (1 - mean), ability_factor[None], _TRUST_IN_PREDICTING)

    def _covariance(
        self, mean: Floats, bernoulli_variance: Floats, ability_factors: Floats, trust: float
    ) -> Covariance:
        """Add the other factors to those of ability. `bernoulli_variance` is p (1 - p).

        A response with the mean p has the variance v = dispersion x (p (1 - p) + 0.02), where the
        dispersion is 1 for a pass or failure. The residual factors stand for trust x 0.3 v, which
        is taken out of its noise. The kernel's factors add about trust x 0.5 v on top.
        """
        variance = self._response_variance(bernoulli_variance)
        own_factors = [ability_factors, self._group_factors(bernoulli_variance)]
        return Covariance(
            mean=mean,
            own_factors=np.vstack(own_factors, dtype=np.float32),
            standard_factors=self._standard_factors,
            scale=np.sqrt(trust * variance, dtype=np.float32),
            noise=(1 - trust * _RESIDUAL_SHARE) * variance,
            weights=self.weights,
        )

    def _response_variance(self, bernoulli_variance: Floats) -> Floats:
        return np.asarray(self.curves.family.dispersion * (bernoulli_variance + _LEAST_VARIANCE))

    def _group_factors(self, bernoulli_variance: Floats) -> Floats:
        """Give each group a factor, unless `group_sd` is 0 or there are more than 60 groups.

        The loading on each of the group's items is `_typical_slopes` x p (1 - p) x `group_sd`,
        which is how far one sd of the group's effect moves its expected response p.
        """
        if not self.group_sd or len(self._groups) > _MOST_GROUP_FACTORS:
            return np.zeros((0, len(self.weights)))
        loadings = self._typical_slopes * bernoulli_variance * self.group_sd
        return np.asarray(loadings * (self.group_of_item == self._groups[:, None]))

    @cached_property
    def _groups(self) -> Ints:
        return np.unique(self.group_of_item)

    @cached_property
    def _typical_slopes(self) -> Floats:
        """How much each item's logit rises over one unit of ability, about the median subject."""
        median = np.median(self.reference_abilities)
        below, above = self.curves.logits_at(median + np.array([-0.5, 0.5]))
        return np.asarray(above - below)

    @cached_property
    def _standard_factors(self) -> Floats:
        """The factors of the residuals and of the kernel, for responses of variance 1."""
        abilities = self.reference_abilities
        expected = self.curves.at(np.quantile(abilities, np.linspace(0, 1, 50)))
        typical_variance = self._response_variance((expected * (1 - expected)).mean(axis=0))
        rescaling = np.sqrt(_RESIDUAL_SHARE / _STORED_SHARE / typical_variance)

        # Two curves are compared at four abilities, from a weak subject's to a future one's.
        levels = np.array([*np.quantile(abilities, [0.25, 0.5]), self.span.top, self.span.future])
        kernel = kernel_factors(self.curves.at(levels), _KERNEL_LENGTH, _MOST_KERNEL_FACTORS)
        factors = [self.residual_factors * rescaling, np.sqrt(_KERNEL_SHARE) * kernel]
        return np.vstack(factors, dtype=np.float32)


def calibrate(matrix: ResponseMatrix, fit: Fit, weights: Floats) -> Calibration:
    """Keep a fit's curves, and reduce its residuals to factors. A missing residual counts as 0."""
    predictor = predictor_of(fit)
    curves = predictor.marginal_curves
    cells = cells_of(matrix)
    observed = cells.dense(cells.means, dtype=np.float32)
    residuals = np.nan_to_num(observed - curves.at(predictor.ability))
    residuals -= residuals.mean(axis=0)
    residuals *= np.float32(np.sqrt(_STORED_SHARE / len(residuals)))

    effects = predictor.effects
    return Calibration(
        curves=curves,
        reference_abilities=predictor.ability,
        residual_factors=principal_factors(residuals, _MOST_RESIDUAL_FACTORS),
        group_of_item=effects.group_of_item if effects else group_codes(matrix.items),
        group_sd=effects.group_sd if effects else 0.0,
        weights=weights,
    )
