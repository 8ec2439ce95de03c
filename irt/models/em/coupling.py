"""What the default fit loses by taking items and abilities as independent in the posterior.

Each side is updated as if the other's distribution were fixed. That overstates its information by
the variance of its score over the other side (Louis, 1982). To first order, an item loses

    lost = sum over its responses of  Var(ability) d d'

where d is the mixed derivative of the response's log probability, by ability and by the item's log
slope and difficulty. The loss is small unless abilities are uncertain, as they are with few items.

If items come in groups, a subject acts on each group with its ability plus an effect of its own.
Such a pair of a subject and a group is a testlet. In a small group, ability + effect is uncertain
however many items there are in all.

Arrays are by statistic (such as pass and failure), by node (an ability) and by item.
`log_curves` holds the log probability of each statistic in that layout.
"""

import numpy as np

from irt.arrays import Floats
from irt.models.em.groups import LevelPosteriors
from irt.models.em.item_posterior import ItemStep
from irt.models.logistic import DIFFICULTY
from irt.models.nodes import Nodes
from irt.stats.linear_algebra import inverted

# The first order can exceed all the information there is. This cap on the share that is lost leaves
# a standard deviation at most 2.6 times as large.
_MOST_LOST = 0.85

# The variance that the effects gain is capped at this share of their summed mean squares. Where the
# first order holds, it is 1% to 4%. With large groups and uncertain items, the gain and the learnt
# sd of the effects each raise the other, and without the cap both would grow without end.
_MOST_UNSEEN = 0.05


def mixed_derivatives(log_curves: Floats, parameters: Floats, nodes: Nodes) -> Floats:
    """Return d, as (log slope, difficulty) x statistics x nodes x items.

    A log probability f depends on the ability x only through slope x (x - difficulty). So with f'
    and f'' its derivatives by x:

        d by log slope = f' + (x - difficulty) f'',   d by difficulty = -f''
    """
    difficulty = parameters[DIFFICULTY].astype(np.float32)
    rise = nodes.differences @ log_curves
    bend = nodes.differences @ rise
    return np.array([rise + (nodes.points[:, None] - difficulty) * bend, -bend])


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


def unseen_variance(step: ItemStep, levels: LevelPosteriors, group_sd: float) -> float:
    """Return the total variance of the group effects that the items' uncertainty hides.

    Without it, the learnt group_sd is too small, as a variance is when no degrees of freedom are
    taken off. To first order, an effect of variance v gains v^2 d' C d from each of its responses,
    where C is the item's covariance. One v serves for all: the testlets' mean, weighted by their
    information, 1 / v - 1 / group_sd^2. The total is capped at 5% of the effects' mean squares.
    """
    variances = np.clip(levels.effect_variance, 1e-6, group_sd**2)
    information = levels.n_testlets * (1 / variances - group_sd**-2) + 1e-9
    variance = float(np.average(variances, weights=information))
    derivatives = mixed_derivatives(step.update.log_curves, step.means, step.nodes)
    total = variance**2 * (step.covariance * lost_information(derivatives, step.counts)).sum()
    return float(min(total, _MOST_UNSEEN * levels.squared_effects))
