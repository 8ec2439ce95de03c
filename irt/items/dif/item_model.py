"""Each item's logistic regression on ability, and the test of what being in a group adds to it.

This is the logistic test of differential item functioning (Swaminathan and Rogers, 1990). For one
item and subject s,

    logit p_s = level + slope a_s + bend (a_s^2 - 1) + advantage g_s

where a_s is the subject's ability, and g_s is 1 in the focal group, which is the one under study,
and 0 in the other. The null model has no advantage. The slope and the bend are the item's own, or
else a group that is stronger would seem to be helped by every steep item. Normal priors keep every
estimate finite.

A response y is a share from 0 to 1, with the variance dispersion x p (1 - p). The dispersion is
1 for a single pass or failure, and less for a score or a mean of several trials.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from irt.arrays import Bools, Floats, blocks
from irt.stats.regression import Regression, meta_regression
from irt.stats.tails import saddlepoint_p

# The sds of the priors, in logits. Each is centred on 0.
_LEVEL_SD = 5.0
_BEND_SD = 0.25
_ADVANTAGE_SD = 2.5

_NULL_PARAMETERS = 3  # level, slope and bend
_LEAST_DISPERSION = 1e-3
_LEAST_DEGREES = 2  # of freedom, in the regression for a set of items
_MOST_STEPS = 50
_TOLERANCE = 1e-4
_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class ItemModels:
    """The regressions of all items at once.

    Attributes:
        responses: Items x subjects, and 0 where unobserved.
        is_observed: Marks the responses that were observed.
        ability: Each subject's ability.
        is_focal: Marks the subjects of the focal group.
        slope_mean: The centre of the prior on an item's slope.
        slope_sd: The sd of that prior.
        fit_dispersion: Each item's dispersion according to the matrix's fit.
        has_shares: Whether responses are scores or means of trials, so that their dispersion
            must be estimated.
    """

    responses: Floats
    is_observed: Bools
    ability: Floats
    is_focal: Bools
    slope_mean: float
    slope_sd: float
    fit_dispersion: Floats
    has_shares: bool

    def advantages(self) -> tuple[Floats, Floats]:
        """Return each item's advantage at the posterior mode, and its standard error.

        The error is from the curvature at the mode, scaled by the root of the item's dispersion.
        """
        modes, curvature = self._posterior_modes(self._full_design)
        variances = np.linalg.inv(curvature)[:, -1, -1] * self._dispersion
        return modes[:, -1], np.sqrt(variances)

    @cached_property
    def p_values(self) -> Floats:
        """Each item's two-sided p-value in the score test that it gives no advantage.

        The statistic is sum_s g_s (y_s - p_s) under the null model, over the root of the
        dispersion. It is compared with the saddlepoint distribution of sum_s f_s (y_s - p_s),
        where f is what is left of g after its regression on the null model's columns. That
        regression is weighted by p (1 - p), and shrunk by the priors' precisions.

        With `has_shares`, the dispersion is raised to the sandwich estimate where that is larger:
        n / (n - 3) x sum f^2 (y - p)^2 / sum f^2 p (1 - p), for the item's n responses.
        """
        p_values = np.ones(len(self.responses))
        for items in blocks(len(p_values), _CELLS_AT_ONCE // len(self.ability)):
            probability = self._null_probability[items]
            residuals = self._residuals(items)
            variances = self._variances(items)
            contrast = self._group_beyond_ability(variances, items)
            dispersion = self._dispersion[items]
            if self.has_shares:  # Scores and means need not vary as the model says.
                seen = ((contrast * residuals) ** 2).sum(axis=1) * self._inflation[items]
                expected = (contrast**2 * variances).sum(axis=1)
                dispersion = np.maximum(dispersion, seen / (expected + 1e-12))
            statistic = (residuals @ self.is_focal) / np.sqrt(dispersion)
            p_values[items] = saddlepoint_p(contrast, probability, statistic)
        return p_values

    def regress_set(self, is_in_set: Bools, is_in_rest: Bools) -> Regression | None:
        """Regress how much better a subject does on a set than on the rest, on ability and group.

        Over any items, a subject does better than the null model by R / I logits, where
        R = sum (y - p) / d, I = sum p (1 - p) / d, and d is each item's `fit_dispersion`. So

            value    = R_set / I_set - R_rest / I_rest
            variance = k (1 / I_set + 1 / I_rest)

        where k is the median ratio of the estimated dispersion to the fit's. The last coefficient
        is the focal group's advantage on the set. Subjects are the rows of the regression, so one
        subject's own strength on a topic counts as noise.

        The result is None if under 6 subjects, or those of only one group, ran both kinds of item.
        """
        weighted_residuals = self._residuals() / self.fit_dispersion[:, None]
        information = self._variances() / self.fit_dispersion[:, None]
        set_information = is_in_set @ information
        rest_information = is_in_rest @ information

        ran_both = (set_information > 0) & (rest_information > 0)
        design = self._full_design[ran_both]
        n_subjects, n_parameters = design.shape
        has_both_groups = 0 < self.is_focal[ran_both].sum() < n_subjects
        if not has_both_groups or n_subjects - n_parameters < _LEAST_DEGREES:
            return None

        set_information = set_information[ran_both]
        rest_information = rest_information[ran_both]
        on_set = (is_in_set @ weighted_residuals)[ran_both] / set_information
        on_rest = (is_in_rest @ weighted_residuals)[ran_both] / rest_information
        dispersion_ratio = np.median(self._dispersion / self.fit_dispersion)
        variances = dispersion_ratio * (1 / set_information + 1 / rest_information)
        return meta_regression(design, on_set - on_rest, variances)

    @cached_property
    def _null_design(self) -> Floats:
        return np.column_stack([np.ones_like(self.ability), self.ability, self.ability**2 - 1])

    @cached_property
    def _full_design(self) -> Floats:
        return np.column_stack([self._null_design, self.is_focal])

    @cached_property
    def _null_probability(self) -> Floats:
        modes, _ = self._posterior_modes(self._null_design)
        return expit(modes @ self._null_design.T).clip(1e-6, 1 - 1e-6)

    def _residuals(self, items: slice = slice(None)) -> Floats:
        """Return y - p under the null model, and 0 where unobserved."""
        return (self.responses[items] - self._null_probability[items]) * self.is_observed[items]

    def _variances(self, items: slice = slice(None)) -> Floats:
        """Return p (1 - p) under the null model, and 0 where unobserved."""
        probability = self._null_probability[items]
        return probability * (1 - probability) * self.is_observed[items]

    def _group_beyond_ability(self, variances: Floats, items: slice) -> Floats:
        """Return each item's residuals of g on the null model's columns, weighted by p (1 - p)."""
        design = self._null_design
        moments = (variances * self.is_focal) @ design
        curvature = self._curvature(design, variances, items)
        coefficients = np.linalg.solve(curvature, moments[..., None])[..., 0]
        return np.where(self.is_observed[items], self.is_focal - coefficients @ design.T, 0.0)

    @cached_property
    def _dispersion(self) -> Floats:
        """Each item's dispersion: its own estimate, or the usual one if that is more; at most 1.

        Its own is Pearson's, sum (y - p)^2 / sum p (1 - p), times `_inflation`. The usual one is
        the fit's, scaled so that it matches the residuals of all items. The result is at least
        0.001, and without `has_shares` it is 1.
        """
        if not self.has_shares:
            return np.ones(len(self.responses))
        seen = (self._residuals() ** 2).sum(axis=1) * self._inflation
        expected = self._variances().sum(axis=1)
        usual = self.fit_dispersion * seen.sum() / (self.fit_dispersion @ expected)
        return np.asarray(np.maximum(seen / (expected + 1e-9), usual).clip(_LEAST_DISPERSION, 1))

    @cached_property
    def _inflation(self) -> Floats:
        """Each item's n / (n - 3), which makes up for the parameters fitted to its n responses.

        The divisor is at least 1.
        """
        n_responses = self.is_observed.sum(axis=1)
        return np.asarray(n_responses / np.maximum(n_responses - _NULL_PARAMETERS, 1))

    def _posterior_modes(self, design: Floats) -> tuple[Floats, Floats]:
        """Return the modes (items x parameters) and their curvature, by up to 50 Newton steps."""
        n_parameters = design.shape[1]
        prior_mean = np.array([0, self.slope_mean, 0, 0])[:n_parameters]
        prior_precision = self._prior_precision(n_parameters)
        modes = np.tile(prior_mean, (len(self.responses), 1))
        for _ in range(_MOST_STEPS):
            probability = expit(modes @ design.T)
            residuals = (self.responses - probability) * self.is_observed
            gradient = residuals @ design - (modes - prior_mean) * prior_precision
            curvature = self._curvature(design, probability * (1 - probability) * self.is_observed)
            step = np.linalg.solve(curvature, gradient[..., None])[..., 0]
            # No parameter moves by more than one logit at a time, lest it overshoot.
            modes += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
            if np.abs(step).max() < _TOLERANCE:
                break
        return modes, curvature

    def _prior_precision(self, n_parameters: int) -> Floats:
        """Return dispersion / sd^2, as items x parameters.

        The likelihood here counts a score as one trial, though it is worth 1 / dispersion of them.
        Weakening the prior by as much gives the same mode.
        """
        sds = np.array([_LEVEL_SD, self.slope_sd, _BEND_SD, _ADVANTAGE_SD])[:n_parameters]
        return np.outer(self.fit_dispersion, sds**-2)

    def _curvature(self, design: Floats, variances: Floats, items: slice = slice(None)) -> Floats:
        """Return X' diag(variances) X plus the prior's precision, for each of these items."""
        size = design.shape[1]
        column_products = (design[:, :, None] * design[:, None]).reshape(-1, size * size)
        from_data = (variances @ column_products).reshape(-1, size, size)
        from_prior = self._prior_precision(size)[items, None] * np.eye(size)
        return np.asarray(from_data + from_prior)
