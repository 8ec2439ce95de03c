"""Errors of ability that hold when the model is not exactly right."""

import numpy as np

from irt.arrays import Floats
from irt.models.logistic import expit
from irt.models.nodes import Nodes
from irt.models.prediction import Predictor
from irt.models.sufficient_statistics import SufficientStatistics

_MOST_LEVERAGE = 0.8  # An item keeps some of its information, since its prior holds it too.


def sandwich_sd(
    statistics: SufficientStatistics, predictor: Predictor, difficulty_se: Floats
) -> Floats:
    """How far each ability would move over other draws of items (White, 1982).

        sd = sqrt(1 + sum_j u_j^2) / (1 + sum_j w_j (1 - h_j))

    For item j with probability p and logit slope a at the subject's ability, u = a (y - p) is the
    score, w = a^2 p (1 - p) the information, and h = w se_j^2 the response's leverage on the item's
    own difficulty. With few subjects h is large: an item bends toward each response, which hides
    residuals and overstates information. Each 1 is the prior's. Unobserved cells add nothing.
    """
    curves = predictor.marginal_curves
    weights = curves.nodes.weights(predictor.ability)
    is_used = weights.any(axis=0)
    weights = np.ascontiguousarray(weights[:, is_used])
    slope = np.gradient(curves.logits, curves.nodes.step, axis=0)[is_used]
    mean = expit(curves.logits[is_used])
    family = curves.family
    information = family.information(mean, slope)
    # Scores' statistics already hold one factor of 1 / dispersion.
    factor = slope**2 / family.dispersion
    meat = statistics.totals(factor * family.squared_residuals(mean)) - statistics.interior_totals(
        factor
    )
    kept = _kept(information, difficulty_se) * family.dispersion
    return _sd(meat, statistics.totals((kept, kept)), weights)


def graded_sandwich_sd(
    statistics: SufficientStatistics,
    log_curves: Floats,
    nodes: Nodes,
    ability: Floats,
    difficulty_se: Floats,
) -> Floats:
    """The same, with u the slope of the log probability of the grade given, and w = E[u^2]."""
    squared = np.gradient(log_curves, nodes.step, axis=1) ** 2
    kept = _kept((np.exp(log_curves) * squared).sum(axis=0), difficulty_se)
    bread = statistics.totals([kept] * len(log_curves))
    return _sd(statistics.totals(squared), bread, nodes.weights(ability))


def _kept(information: Floats, difficulty_se: Floats) -> Floats:
    leverage = np.minimum(information * difficulty_se.astype(np.float32) ** 2, _MOST_LEVERAGE)
    return np.asarray(information * (1 - leverage))


def _sd(meat: Floats, bread: Floats, weights: Floats) -> Floats:
    meat, bread = (1 + np.maximum(np.einsum("sk,sk->s", t, weights), 0) for t in (meat, bread))
    return np.asarray(np.sqrt(meat) / bread, float)
