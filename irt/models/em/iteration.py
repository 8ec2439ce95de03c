"""One iteration of the default fit, whose model and objective are in `engine.py`.

Subject s has the ability theta_s. Item j has the parameters xi_j, whose prior has the means mu and
the sds sigma. If items come in groups, group_sd is the sd of the subjects' effects on them. q is a
posterior. A statistic o counts one kind of response, such as passes, and log_term_o is the log
probability of that kind. Nodes are evenly spaced abilities, x_k.

The items' side of the fit and the subjects' meet only in two arrays, statistics x nodes x items:

    counts[o, k, j]      = sum_s statistic_o[s, j] x the weight of subject s's posterior on node k
    log_curves[o, k, j]  = the mean of log_term_o(x_k, xi_j) over item j's posterior

An iteration has these steps:

    1. Items      q(xi_j)     is proportional to  prior(xi_j) exp(sum_ok counts x log_term)
    2. Priors     mu, sigma and group_sd each take one scoring step.
    3. Abilities  q(theta_s)  is proportional to  N(0, 1) exp(sum_oj statistic x log_curves)
    4. Scale      Abilities are shifted and stretched, so that their population is N(0, 1) again.

Steps 1 and 3 are the E step, and step 2 the M step. Scoring in step 2, and step 4, remove the two
directions in which plain EM is slow. With groups, steps 1 and 3 also integrate over the effects, as
`groups.py` describes.
"""

import numpy as np

from irt.arrays import Floats, Ints
from irt.data import Cells
from irt.models.design import block_codes
from irt.models.em.abilities import Abilities
from irt.models.em.coupling import allow_for_effects
from irt.models.em.groups import Groups, TestletPosteriors
from irt.models.em.item_posterior import ItemStep, ItemUpdate
from irt.models.em.items import Items
from irt.models.em.start import rough_start
from irt.models.nodes import Nodes
from irt.models.options import Specification
from irt.models.sufficient_statistics import SufficientStatistics

_STEEP_IN_SDS = 1.5  # A slope this far above the prior's mean is steeper than 93% of items.
_NODE_SPACING = 1.4  # in logits of a steep item, which six-point interpolation follows closely
_WIDEST_SPACING = 0.8  # in sds of ability, so that the normal prior is followed too
_COVERED_SDS = 3.5  # of each subject's posterior
_LEAST_MOVEMENT = 1e-9  # One movement is divided by another, so none may be 0.
_LEAST_SCALE_VARIANCE = 1e-6


class FitInProgress:
    """The state of the fit, on the scale where the population of abilities is N(0, 1).

    A movement is how far something changed in one iteration, in its own standard errors.

    Attributes:
        ability, ability_sd: The mean and standard deviation of each subject's posterior.
        prior: The prior of the item parameters.
        items: The items' posteriors.
        groups: The group effects' prior and responses, if items have groups.
        testlets: With groups, the posterior of each subject on each group, once there is one.
        nodes, counts: The responses, counted at the nodes by the present abilities.
        last_item_step: What step 1 last took and gave.
    """

    last_item_step: ItemStep

    def __init__(
        self,
        cells: Cells,
        statistics: SufficientStatistics,
        specification: Specification,
        group_of_item: Ints | None,
        correlation: float,
    ) -> None:
        self.statistics = statistics
        self.groups: Groups | None = None
        if group_of_item is not None:
            self.groups = Groups(cells, statistics.family, group_of_item, correlation)
        self.testlets: TestletPosteriors | None = None

        start = rough_start(statistics, specification)
        self.ability = start.ability
        self.ability_sd = start.ability_sd
        self.prior = start.prior
        n_responses = statistics.per_item.sum(axis=0)
        self.items = Items(
            n_responses, start.item_parameters, block_codes(cells), statistics.family
        )
        self.nodes = Nodes.amply_spanning(*self._needed_range_and_step())
        self.counts = statistics.counts(self.nodes.weights(self.ability))

    def iterate(self) -> float:
        """Update everything once, and return the largest movement."""
        update = self.items.update(self.counts, self.nodes.points, self.prior)
        self.last_item_step = ItemStep(self.counts, self.nodes.points, update)
        of_priors = self._update_priors(update)
        of_abilities = self._update_abilities(update.log_curves)
        return float(max(update.movement, of_priors, of_abilities)) + _LEAST_MOVEMENT

    @property
    def log_unit_variance(self) -> float:
        """The error variance of the log of the scale's unit, which is the abilities' sd.

        For n subjects it is taken as mean(ability_sd^2) / n.
        """
        return float(np.mean(self.ability_sd**2)) / len(self.ability_sd)

    def _update_priors(self, update: ItemUpdate) -> float:
        """Make step 2, and return its movement."""
        moments = update.moments
        of_group_sd = 0.0
        if self.groups and self.testlets:
            moments, unseen_variance = allow_for_effects(
                update, self.testlets, self.prior, self.nodes.points, self.items.offsets
            )
            of_group_sd = self.groups.improve_sd(self.testlets.squared_effect, unseen_variance)
        self.prior, of_item_prior = self.prior.improved(moments)
        return max(of_group_sd, of_item_prior)

    def _update_abilities(self, log_curves: Floats) -> float:
        """Make steps 3 and 4, count the responses anew, and return the movement."""
        if self.groups:
            integral = self.groups.integral(log_curves, self.nodes, self._steep_slope())
            posteriors = Abilities.given(integral.subject_log_likelihoods(), self.nodes)
            weights = posteriors.weights(self.nodes)
            origin, unit = posteriors.population_mean_and_sd()
            movement = self._adopt(posteriors.rescaled(origin, unit), unit)
            self.testlets = integral.posteriors(weights, origin, unit, self.nodes)
            self.counts = self.testlets.counts
        else:
            posteriors = Abilities.given(self.statistics.totals(log_curves), self.nodes)
            origin, unit = posteriors.population_mean_and_sd()
            posteriors = posteriors.rescaled(origin, unit)
            movement = self._adopt(posteriors, unit)
            self.counts = self.statistics.counts(posteriors.weights(self.nodes))
        return movement

    def _adopt(self, abilities: Abilities, unit: float) -> float:
        """Take abilities that were just divided by `unit`, and move the nodes to cover them.

        Return the largest movement of an ability or, if all items share one slope, of the unit.
        """
        movement = float(np.abs((abilities.mean - self.ability) / abilities.sd).max())
        self.ability = abilities.mean
        self.ability_sd = abilities.sd

        if self.prior.common_slope:  # Nothing but the unit moves a slope that all items share.
            self.prior = self.prior.rescaled(unit)
            log_unit_sd = np.sqrt(max(self.log_unit_variance, _LEAST_SCALE_VARIANCE))
            movement = max(movement, abs(np.log(unit)) / log_unit_sd)

        needed = self._needed_range_and_step()
        if not self.nodes.covers(*needed):
            self.nodes = Nodes.amply_spanning(*needed)
        return movement

    def _steep_slope(self) -> float:
        return self.prior.steep_slope(_STEEP_IN_SDS)

    def _needed_range_and_step(self) -> tuple[float, float, float]:
        """Return the lowest and highest ability for the nodes to cover, and their widest step."""
        step = min(_NODE_SPACING / self._steep_slope(), _WIDEST_SPACING)
        group_sd = self.groups.group_sd if self.groups else 0.0
        reach = _COVERED_SDS * np.hypot(self.ability_sd, group_sd) + step / 2
        return float((self.ability - reach).min()), float((self.ability + reach).max()), step
