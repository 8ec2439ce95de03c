"""What the default fit loses by taking items and abilities as independent in the posterior.

Each side is updated as if the other's distribution were fixed. That overstates its information by
the variance of its score over the other side (Louis, 1982). To first order, an item loses

    lost = sum over its responses of  Var(ability) d d'

where d is the mixed derivative of the response's log probability, by ability and by the item's log
slope and difficulty. The loss is small unless abilities are uncertain, as they are with few items.

If items come in groups, a subject acts on each group with its ability plus an effect of its own.
Such a pair of a subject and a group is a testlet. In a small group, ability + effect is uncertain
however many items there are in all.

Arrays are by statistic (such as pass and failure), by node (the abilities `points`) and by item.
`log_curves` holds the log probability of each statistic in that layout.
"""

import numpy as np

from irt.arrays import Floats
from irt.models.em.groups import TestletPosteriors
from irt.models.em.item_posterior import ItemUpdate, Moments
from irt.models.em.priors import ItemPrior
from irt.models.logistic import DIFFICULTY, FLATTENING, LOG_SLOPE, SLOPE_AND_DIFFICULTY
from irt.stats.linear_algebra import inverted

# The first order can exceed all the information there is. This cap on the share that is lost leaves
# a standard deviation at most 2.6 times as large.
_MOST_LOST = 0.85

# The variance that the effects gain is capped at this share of their summed mean squares. Where the
# first order holds, it is 1% to 4%. With large groups and uncertain items, the gain and the learnt
# sd of the effects each raise the other, and without the cap both would grow without end.
_MOST_UNSEEN = 0.05


def mixed_derivatives(
    log_curves: Floats, parameters: Floats, points: Floats, ability_variance: float
) -> Floats:
    """Return d, as (log slope, difficulty) x statistics x nodes x items.

    A log probability f depends on the ability x only through slope x (x - difficulty). So with f'
    and f'' its derivatives by x:

        d by log slope = f' + (x - difficulty) f'',   d by difficulty = -f''

    Both are then divided by sqrt(1 + pi / 8 x slope^2 x `ability_variance`). That is how much a
    logistic curve is flattened by averaging over an ability of this variance.
    """
    log_slope, difficulty = parameters[SLOPE_AND_DIFFICULTY].astype(np.float32)
    step = points[1] - points[0]
    rise = np.gradient(log_curves, step, axis=1)
    bend = np.gradient(rise, step, axis=1)
    derivatives: Floats = np.array([rise + (points[:, None] - difficulty) * bend, -bend])
    derivatives /= np.sqrt(1 + FLATTENING * np.float32(ability_variance) * np.exp(2 * log_slope))
    return derivatives


def lost_information(derivatives: Floats, weighted_counts: Floats) -> Floats:
    """Sum d d' over responses that are counted with a variance as their weight (2 x 2 x items)."""
    sums = np.einsum("pokj,qokj->pqj", derivatives * weighted_counts, derivatives)
    return np.asarray(sums, float)


def widened_covariance(covariance: Floats, lost: Floats) -> Floats:
    """Return (C^-1 - lost)^-1 for each item's covariance C (2 x 2 x items).

    The eigenvalues of C x lost are the shares of the information that are lost. Where the larger
    exceeds 0.85, `lost` is scaled down to meet that.
    """
    shares = np.einsum("pqj,qrj->prj", covariance, lost)
    half_trace = (shares[0, 0] + shares[1, 1]) / 2
    determinant = shares[0, 0] * shares[1, 1] - shares[0, 1] * shares[1, 0]
    larger_eigenvalue = half_trace + np.sqrt(np.maximum(half_trace**2 - determinant, 0))
    return inverted(inverted(covariance) - lost / np.maximum(larger_eigenvalue / _MOST_LOST, 1))


def allow_for_effects(
    update: ItemUpdate,
    testlets: TestletPosteriors,
    prior: ItemPrior,
    points: Floats,
    offsets: Floats,
) -> tuple[Moments, float]:
    """Give back the variance that items and group effects hide from each other.

    Without it, the learnt spreads of the slopes and of the effects both shrink toward 0. To first
    order, an item of covariance C gains C lost C, up to the prior's variance. Here `lost` has the
    effect's variance v in place of Var(ability). An effect gains v^2 d' C d from each of its
    responses. The total of those gains is capped at 5% of the effects' summed mean squares.

    `offsets` are added to each item's prior mean difficulty, in logits. They differ from 0 only
    where some large sets of items were run by just a part of the subjects.

    Returns:
        The items' moments with their gain, and the total gain of all effects.
    """
    moments = update.moments
    sd = prior.sd[SLOPE_AND_DIFFICULTY, None]
    mean = prior.mean[SLOPE_AND_DIFFICULTY, None] + sd * moments.first[SLOPE_AND_DIFFICULTY]
    mean[DIFFICULTY] += offsets / prior.slope
    covariance = _standardised_covariance(moments) * sd[:, None] * sd
    level_variance = float(np.mean(testlets.sd**2))
    derivatives = mixed_derivatives(update.log_curves, mean, points, level_variance)

    lost = lost_information(derivatives, testlets.counts_by_variance)
    item_gain = np.einsum("pqj,qrj,rpj->pj", covariance, lost, covariance) / sd**2
    room_below_prior = np.maximum(1 - moments.variance[SLOPE_AND_DIFFICULTY], 0)
    second = moments.second.copy()
    second[SLOPE_AND_DIFFICULTY] += np.minimum(item_gain, room_below_prior)

    by_squared_variance = lost_information(derivatives, testlets.counts_by_squared_variance)
    effects_gain = (covariance * by_squared_variance).sum()
    most_gain = _MOST_UNSEEN * testlets.squared_effect.sum()
    return moments._replace(second=second), float(min(effects_gain, most_gain))


def _standardised_covariance(moments: Moments) -> Floats:
    """Return the covariance of the standardised log slope and difficulty (2 x 2 x items)."""
    variance = moments.variance
    of_both = moments.cross - moments.first[LOG_SLOPE] * moments.first[DIFFICULTY]
    return np.array([[variance[LOG_SLOPE], of_both], [of_both, variance[DIFFICULTY]]])
