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
    2. Priors     mu and sigma take one Newton step.
    3. Abilities  q(theta_s)  is proportional to  N(0, 1) exp(sum_oj statistic x log_curves)
    4. Scale      Everything is shifted and stretched, so that the abilities are N(0, 1) again.
    5. Leap       The result is mixed with earlier ones, as `extrapolation.py` describes.

Steps 1 and 3 are the E step, and step 2 the M step. Newton's method in step 2, and step 4 (Liu,
Rubin and Wu, 1998), remove the two directions in which plain EM is slowest. `grouped.py` adds the
groups.
"""

from collections.abc import Callable
from math import log1p

import numpy as np

from irt import progress
from irt.arrays import Floats
from irt.models.em.abilities import Abilities
from irt.models.em.extrapolation import Extrapolation, Result
from irt.models.em.item_posterior import ItemStep
from irt.models.em.items import Items
from irt.models.em.prior_step import improved_prior
from irt.models.em.priors import MEAN
from irt.models.em.sample import Sample
from irt.models.em.start import Start
from irt.models.logistic import DIFFICULTY, LOG_SLOPE
from irt.models.nodes import Nodes
from irt.models.prediction import GroupEffects

_STEEP_IN_SDS = 1.5  # A slope this far above the prior's mean is steeper than 93% of items.
_NODE_SPACING = 1.8  # in logits of a steep item, which six-point interpolation follows closely
_WIDEST_SPACING = 0.8  # in sds of ability, so that the normal prior is followed too
_COVERED_SDS = 3.5  # of each subject's posterior
_LOOSE_SD = 0.15  # Below it, the abilities' uncertainty adds about 1% to an item's error, or less.
# A prior that still moves after so many iterations is circling among values that the responses
# cannot tell apart, as when all subjects are alike. It is then held, so that the rest can settle.
_MOST_LEARNING_ITERATIONS = 80
_START_OF_BAR = 100  # The progress bar is empty at so many standard errors from the end.

# Thousands of items fix the prior far more precisely than any estimate needs it.
_LEAST_PRIOR_ERRORS = np.array([0.1, 0.3])  # of a mean, in `ItemPrior.units`, and of a log sd
_LEAST_ABILITY_ERROR = 0.02  # And no figure shows an ability to within 0.15 of this.


class FitInProgress:
    """The state of the fit, on the scale where the population of abilities is N(0, 1).

    Attributes:
        sample: The responses.
        ability, ability_sd: The mean and standard deviation of each subject's posterior.
        prior: The prior of the item parameters.
        items: The items' posteriors.
        nodes, counts: The responses, counted at the nodes by the present abilities.
        last_item_step: What step 1 last took and gave.
        n_iterations: How many iterations have been made, with those that led to the start.
        remaining: How far the end still is, in standard errors.
    """

    last_item_step: ItemStep

    def __init__(self, sample: Sample, start: Start) -> None:
        self.sample = sample
        self.statistics = sample.statistics
        self.ability = start.ability
        self.ability_sd = start.ability_sd
        self.prior = start.prior
        self.items = Items(sample, start.item_parameters)
        self.nodes = Nodes.amply_spanning(*self._needed_range_and_step())
        self.counts = self._first_counts(start)

        self.n_iterations = start.n_iterations
        self.remaining = np.inf
        self._learns_prior = not start.is_prior_settled
        self._last_learning_iteration = start.n_iterations + _MOST_LEARNING_ITERATIONS
        self._extrapolation = Extrapolation()

    def iterate_to(
        self, tolerance: float, most: int, is_pointless: Callable[[], bool] = lambda: False
    ) -> bool:
        """Iterate until within `tolerance` of the end, and say whether it got there.

        It gives up after `most` more iterations, or once `is_pointless` says so.
        """
        with progress.step("Fitting", 1) as advance:
            share_shown = 0.0
            for _ in range(most):
                if is_pointless() or self.remaining <= tolerance:
                    break
                self.iterate()
                share_done = max(share_shown, 1 - log1p(self.remaining) / log1p(_START_OF_BAR))
                advance(share_done - share_shown)
                share_shown = share_done
        return self.remaining <= tolerance and not is_pointless()

    def iterate(self) -> None:
        """Make one iteration. Its leap is left to the next, so that the state is a true result."""
        mixture = self._extrapolation.mixture()
        if mixture:
            self._move_to(mixture.position)
            self.counts = mixture.counts
        start = self._position()

        offsets = self.items.offsets
        update = self.items.update(self.counts, self.nodes.points, self.prior)
        self.last_item_step = ItemStep(self.counts, self.nodes, self.prior, offsets, update)
        if self._learns_prior:
            self.prior = improved_prior(self.prior, update.moments, self._lowest_values())
        self._update_subjects(update.log_curves)

        result = Result(self._position(), self.counts, self.nodes)
        self._extrapolation.record(start, result, self._errors())
        self.remaining = max(self._extrapolation.remaining, update.movement / 2)
        self.n_iterations += 1
        if self.n_iterations >= self._last_learning_iteration:
            self._learns_prior = False

    def as_start(self) -> Start:
        """Return the present estimates, for a richer model to start from."""
        parameters = self.last_item_step.means
        return Start(self.ability, self.ability_sd, self.prior, parameters, self.n_iterations)

    def lower_bound(self) -> float:
        """Return the objective F of `engine.py`, without the hyperprior, for a fit without groups.

            F = sum_j log E_prior[exp(sum_ok counts x log_term)]  +  sum_s log ability_sd_s

        The second sum is minus the divergence of the subjects' posteriors, taken as normal, from
        their prior. Its other terms cancel, since the abilities are standardised.
        """
        of_items = self.items.log_marginal(self.counts, self.nodes.points, self.prior)
        return of_items + float(np.log(self.ability_sd[self.sample.is_counted]).sum())

    def counts_by_variance(self) -> Floats | None:
        """Count each response by the variance of the ability with which it was given.

        The result is None if the root mean square of the abilities' sds is at most 0.15.
        """
        if np.mean(self.ability_sd[self.sample.is_counted] ** 2) <= _LOOSE_SD**2:
            return None
        variance = self.ability_sd[:, None].astype(np.float32) ** 2
        weights = self.nodes.weights(self.ability) * variance
        return self.statistics.counts(self.sample.counted(weights))

    def effects(self) -> GroupEffects | None:
        """Return the subjects' effects on any groups."""
        return None

    @property
    def log_unit_variance(self) -> float:
        """The error variance of the log of the scale's unit, which is the abilities' sd.

        For n subjects it is taken as mean(ability_sd^2) / n.
        """
        sd = self.ability_sd[self.sample.is_counted]
        return float(np.mean(sd**2)) / len(sd)

    def _first_counts(self, start: Start) -> Floats:
        return self.statistics.counts(self.sample.counted(self.nodes.weights(start.ability)))

    def _update_subjects(self, log_curves: Floats) -> None:
        """Make steps 3 and 4, and count the responses anew."""
        posteriors = Abilities.given(self.statistics.totals(log_curves), self.nodes)
        origin, unit = posteriors.population_mean_and_sd(self.sample.is_counted)
        self._adopt(posteriors, origin, unit)
        weights = posteriors.rescaled(origin, unit).weights(self.nodes)
        self.counts = self.statistics.counts(self.sample.counted(weights))

    def _adopt(self, abilities: Abilities, origin: float, unit: float) -> None:
        """Take these abilities, move each x to (x - origin) / unit, and have the nodes follow."""
        self.ability = (abilities.mean - origin) / unit
        self.ability_sd = abilities.sd / unit
        # As far as the items only follow their prior, step 2 has just made this same correction.
        own_share = 1 - self._learns_prior * self.last_item_step.prior_shares
        self.prior = self.prior.rescaled(
            origin * own_share[DIFFICULTY], unit ** own_share[LOG_SLOPE]
        )
        self.items.rescale(origin, unit)
        needed = self._needed_range_and_step()
        if not self.nodes.covers(*needed):
            self.nodes = Nodes.amply_spanning(*needed)

    def _position(self) -> Floats:
        return np.concatenate([self.ability, self.prior.values.ravel(), self.items.offset_of_block])

    def _move_to(self, position: Floats) -> None:
        first_value = len(self.ability)
        first_offset = first_value + self.prior.values.size
        self.ability = position[:first_value]
        self.prior = self.prior.with_values(position[first_value:first_offset].reshape(-1, 2))
        self.items.offset_of_block = position[first_offset:]

    def _errors(self) -> Floats:
        """Return the standard error of each coordinate of the position."""
        of_prior = self.prior.errors()
        of_abilities = np.maximum(self.ability_sd, _LEAST_ABILITY_ERROR)
        of_abilities[~self.sample.is_counted] = np.inf  # Nothing else depends on them.
        least = _LEAST_PRIOR_ERRORS * self.prior.units()
        of_offsets = np.maximum(self.items.offset_errors, least[DIFFICULTY, MEAN])
        return np.concatenate([of_abilities, np.maximum(of_prior, least).ravel(), of_offsets])

    def _lowest_values(self) -> Floats:
        """Return the lowest that each of the prior's values may be."""
        lowest, _ = self.prior.bounds()
        return lowest

    def _needed_range_and_step(self) -> tuple[float, float, float]:
        """Return the lowest and highest ability for the nodes to cover, and their widest step."""
        step = min(_NODE_SPACING / self.prior.steep_slope(_STEEP_IN_SDS), _WIDEST_SPACING)
        reach = _COVERED_SDS * self.ability_sd + step / 2
        return float((self.ability - reach).min()), float((self.ability + reach).max()), step
