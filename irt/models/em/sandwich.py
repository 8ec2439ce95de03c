"""Errors of ability that hold when the model is not exactly right (White, 1982).

They say how far a subject's ability would move over other draws of items:

    sd = sqrt(1 + sum_j u_j^2) / (1 + sum_j w_j (1 - h_j))

The sums run over the subject's responses, and each 1 is the prior's. At the subject's ability, u_j
is the response's score (the derivative of its log-likelihood by ability), and w_j its information.
h_j = w_j se_j^2 is its leverage on the item's own difficulty, whose error is se_j, and is capped
at 0.8. With few subjects h is large: an item bends toward each response, which hides residuals and
overstates the information.

Each term is worked out at the nodes, the abilities at which curves are held, and interpolated.
"""

import numpy as np

from irt.arrays import Floats
from irt.models.logistic import expit
from irt.models.nodes import Nodes
from irt.models.prediction import Predictor
from irt.models.sufficient_statistics import SufficientStatistics

_MOST_LEVERAGE = 0.8  # An item keeps some of its information, since its prior holds it too.


def sandwich_sd_from_means(
    statistics: SufficientStatistics, predictor: Predictor, difficulty_se: Floats
) -> Floats:
    """Return each subject's sd, where the likelihood depends on the mean alone.

    For a response y with the mean m, whose logit has the slope a, and the dispersion phi:

        u = a (y - m) / phi,   w = a^2 m (1 - m) / phi
    """
    curves = predictor.marginal_curves
    family = curves.family
    weights = curves.nodes.weights(predictor.ability)
    is_used = weights.any(axis=0)
    slope = curves.nodes.differences[is_used] @ curves.logits
    mean = expit(curves.logits[is_used])

    # The statistics already hold one factor of 1 / phi. So u^2 needs only one more, and w none.
    factor = slope**2 / family.dispersion
    terms = np.empty((2, 2, *mean.shape), np.float32)  # outcomes x (u^2, w kept) x nodes x items
    terms[:, 0] = factor * family.squared_residuals(mean)
    terms[:, 1] = _information_kept(family.information(mean, slope), difficulty_se)
    terms[:, 1] *= family.dispersion
    weights = weights[:, is_used]
    squared_scores, information = statistics.totals_at(weights, terms)
    interior = (statistics.interior_totals(factor) * weights).sum(axis=1)
    return _sandwich(squared_scores - interior, information)


def sandwich_sd_from_log_terms(
    statistics: SufficientStatistics,
    log_curves: Floats,
    nodes: Nodes,
    ability: Floats,
    difficulty_se: Floats,
) -> Floats:
    """Return each subject's sd, from the log probability of each grade (grades x nodes x items).

    u is the slope of the log probability of the grade that was given, and w = E[u^2].
    """
    squared_slopes = (nodes.differences @ log_curves) ** 2
    kept = _information_kept((np.exp(log_curves) * squared_slopes).sum(axis=0), difficulty_se)
    terms = np.stack([squared_slopes, np.broadcast_to(kept, squared_slopes.shape)], axis=1)
    return _sandwich(*statistics.totals_at(nodes.weights(ability), terms))


def _information_kept(information: Floats, difficulty_se: Floats) -> Floats:
    """Return w (1 - h), as nodes x items."""
    leverage = np.minimum(information * difficulty_se.astype(np.float32) ** 2, _MOST_LEVERAGE)
    return np.asarray(information * (1 - leverage))


def _sandwich(squared_scores: Floats, information: Floats) -> Floats:
    """Interpolation can leave either sum just below 0."""
    meat = 1 + np.maximum(squared_scores, 0)
    bread = 1 + np.maximum(information, 0)
    return np.asarray(np.sqrt(meat) / bread, float)
