"""What the default fit knows of the items' parameters, however their posteriors were found.

The parameters are the log slope, the difficulty and any extras: the logits that set an item's floor
and ceiling, or the log gaps between its grades. Nodes are evenly spaced abilities. A statistic is a
kind of response that is counted, such as a pass or a failure.
"""

from typing import NamedTuple

from irt.arrays import Floats
from irt.models.nodes import Nodes


class Moments(NamedTuple):
    """Posterior moments of u = (parameter - its prior's mean) / its prior's sd.

    Attributes:
        first: E[u], as parameters x items.
        second: E[u^2], as parameters x items.
        cross: E[u_log_slope x u_difficulty], for each item.
    """

    first: Floats
    second: Floats
    cross: Floats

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
            searched for, it takes the 99th percentile of the steps. It is 0 for those on a grid. A
            step in a prior's offset (see `items.py`) counts too.
    """

    log_curves: Floats
    moments: Moments
    movement: float


class ItemStep(NamedTuple):
    """An update of the items, with the counts (statistics x nodes x items) that it came from."""

    counts: Floats
    points: Floats  # the ability at each node
    update: ItemUpdate

    @property
    def nodes(self) -> Nodes:
        """The nodes that `points` lie on."""
        step = float(self.points[1] - self.points[0])
        return Nodes(float(self.points[0]), step, len(self.points))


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
