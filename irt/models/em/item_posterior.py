"""What the default fit knows of the items' parameters, however their posteriors were found.

The parameters are the log slope, the difficulty and any extras: the logits that set an item's floor
and ceiling, or the log gaps between its grades. Nodes are evenly spaced abilities. A statistic is a
kind of response that is counted, such as a pass or a failure.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats
from irt.models.em.priors import ItemPrior
from irt.models.logistic import DIFFICULTY, LOG_SLOPE, SLOPE_AND_DIFFICULTY
from irt.models.nodes import Nodes

# Turns P(pass) and P(fail) into what each outcome adds to some sums (sums x outcomes x ...).
Terms = Callable[[Floats, Floats], Floats]


class Moments(NamedTuple):
    """Posterior moments of u = (parameter - its prior's mean) / its prior's sd.

    Attributes:
        first: E[u], as parameters x items.
        second: E[u^2], as parameters x items.
        cross: E[u_log_slope x u_difficulty], for each item.
        score_products: The sum over the items of E[s s'], where s is u and u^2 - 1 of the first
            parameter, then of the second, and so on.
    """

    first: Floats
    second: Floats
    cross: Floats
    score_products: Floats

    @property
    def variance(self) -> Floats:
        """The posterior variance of each parameter, as a share of its prior's."""
        return self.second - self.first**2


class ItemUpdate(NamedTuple):
    """What an iteration needs of the items' posteriors.

    Attributes:
        log_curves: The posterior mean of each statistic's log term, such as log P(pass), as
            statistics x nodes x items.
        moments: The moments from which the prior is learnt.
        movement: How far the items are still moving, in standard errors. Of items whose modes are
            searched for, it takes the 90th percentile of the changes. It is 0 for those on a grid.
    """

    log_curves: Floats
    moments: Moments
    movement: float


class ItemStep(NamedTuple):
    """An update of the items, with all that it came from."""

    counts: Floats  # statistics x nodes x items
    nodes: Nodes
    prior: ItemPrior
    offsets: Floats  # what each item's block added to the prior's mean difficulty
    update: ItemUpdate

    @property
    def means(self) -> Floats:
        """The posterior means (parameters x items), but for any offsets of the floors."""
        means = self.prior.mean[:, None] + self.prior.sd[:, None] * self.update.moments.first
        means[DIFFICULTY] += self.offsets
        return np.asarray(means)

    @property
    def prior_shares(self) -> Floats:
        """For each parameter, the mean share of its prior's variance that the posteriors keep.

        It is 0 for one that all items share.
        """
        variance = self.update.moments.variance
        shares = variance.sum(axis=1) / variance.shape[1]
        return np.asarray(np.minimum(shares, 1) * self.prior.varies)

    @property
    def n_determined(self) -> float:
        """How many item parameters the responses fix. Each adds 1 - its share of variance left."""
        return float(np.clip(1 - self.update.moments.variance[self.prior.varies], 0, 1).sum())

    @property
    def covariance(self) -> Floats:
        """The posterior covariance of log slope and difficulty (2 x 2 x items)."""
        moments = self.update.moments
        of_log_slope, of_difficulty = moments.variance[SLOPE_AND_DIFFICULTY]
        of_both = moments.cross - moments.first[LOG_SLOPE] * moments.first[DIFFICULTY]
        sd = self.prior.sd[SLOPE_AND_DIFFICULTY, None]
        standardised = np.array([[of_log_slope, of_both], [of_both, of_difficulty]])
        return np.asarray(standardised * sd * sd[:, None])


class ItemSummary(NamedTuple):
    """What the finished fit needs of the items' posteriors.

    Attributes:
        logits: The logit of the expected response, averaged over the posterior (nodes x items).
        mean: The posterior means (parameters x items).
        covariance: The posterior covariance of log slope and difficulty (2 x 2 x items).
    """

    logits: Floats
    mean: Floats
    covariance: Floats
