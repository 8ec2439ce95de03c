"""What is lost by treating items and abilities as independent in the posterior.

Each side is updated as if the other's distribution were fixed, which overstates its information by
the variance of its score over the other side (Louis, 1982). To first order that is the other side's
variance times the square of the mixed derivative of the log-likelihood. It is small unless
abilities are loose, as with few items, or as ability + effect is within a small group.
"""

import numpy as np

from irt.arrays import Floats
from irt.models.em.groups import BY_SQUARED_VARIANCE, BY_VARIANCE, TestletPosteriors
from irt.models.em.item_posterior import ItemUpdate
from irt.models.em.priors import ItemPrior
from irt.models.logistic import DIFFICULTY, FLATTENING, SLOPE_AND_DIFFICULTY
from irt.stats.linear_algebra import inverted

_MOST_LOST = (
    0.85  # The first order can exceed the whole; this leaves an sd at most 2.6 times as large.
)
# The effects' unseen variance is 1% to 4% of the seen where the first order holds. With large
# groups and loose items it grows with the sd that it feeds, and without a cap both run off.
_MOST_UNSEEN = 0.05


def mixed_derivatives(
    log_curves: Floats, mean: Floats, points: Floats, ability_variance: float
) -> Floats:
    """d2 log P / d ability d parameter: (log slope, difficulty) x (pass, fail) x nodes x items.

    They are flattened as a logistic curve is by averaging over an ability of that variance.
    """
    step, (log_slope, difficulty) = (
        points[1] - points[0],
        mean[SLOPE_AND_DIFFICULTY].astype(np.float32),
    )
    # Every model depends on ability only through slope x (ability - difficulty).
    rise = np.gradient(log_curves, step, axis=1)
    bend = np.gradient(rise, step, axis=1)
    flattening = np.sqrt(1 + FLATTENING * np.float32(ability_variance) * np.exp(2 * log_slope))
    derivatives: Floats = np.array([rise + (points[:, None] - difficulty) * bend, -bend])
    derivatives /= flattening
    return derivatives


def outer_sums(derivatives: Floats, counts: Floats) -> Floats:
    """The derivatives' outer products, summed over responses (2 x 2 x items)."""
    return np.asarray(np.einsum("pokj,qokj->pqj", derivatives * counts, derivatives), float)


def widened(covariance: Floats, lost: Floats) -> Floats:
    """The covariance (2 x 2 x items) once the lost information is taken out: (C^-1 - lost)^-1."""
    shares = np.einsum("pqj,qrj->prj", covariance, lost)
    half_trace = (shares[0, 0] + shares[1, 1]) / 2
    determinant = shares[0, 0] * shares[1, 1] - shares[0, 1] * shares[1, 0]
    largest = half_trace + np.sqrt(np.maximum(half_trace**2 - determinant, 0))
    return inverted(inverted(covariance) - lost / np.maximum(largest / _MOST_LOST, 1))


def allow_for_effects(
    update: ItemUpdate,
    testlets: TestletPosteriors,
    prior: ItemPrior,
    points: Floats,
    offsets: Floats,
) -> tuple[Floats, float]:
    """The items' moments, and the group effects' unseen variance, for learning the priors.

    Without this, the spreads of slopes and of group effects both shrink toward 0.
    """
    first, second = update.moments[:, :2]
    sd, cross = prior.sd[:2, None], update.cross_moment - first[0] * first[1]
    variance = second - first**2
    covariance = np.array([[variance[0], cross], [cross, variance[1]]]) * sd[:, None] * sd
    mean = prior.mean[:2, None] + sd * first
    mean[DIFFICULTY] += offsets / prior.slope
    derivatives = mixed_derivatives(update.log_curves, mean, points, float(np.mean(testlets.sd**2)))
    lost = outer_sums(derivatives, testlets.counts[BY_VARIANCE])
    gained = np.einsum("pqj,qrj,rpj->pj", covariance, lost, covariance) / sd**2
    moments = update.moments.copy()
    moments[1, :2] += np.minimum(gained, np.maximum(1 - variance, 0))
    unseen = (covariance * outer_sums(derivatives, testlets.counts[BY_SQUARED_VARIANCE])).sum()
    return moments, float(min(unseen, _MOST_UNSEEN * testlets.squared_effect.sum()))
