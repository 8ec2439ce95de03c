"""How well the model describes each subject and each item.

Both statistics are mean squared residuals, near 1 where the model holds. `outfit` averages
(y - p)^2 / p(1 - p), and so reacts to a few surprises. `infit` divides the sum of (y - p)^2 by the
sum of p(1 - p), and so reacts to the responses that are most informative.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Floats
from irt.models.evidence import Evidence
from irt.models.logistic import log_chances
from irt.models.prediction import Predictor

_LARGEST_LOGIT = 7.0  # No single surprise counts for more than about 1,000.


class Residuals(NamedTuple):
    subjects: dict[str, Floats]
    items: dict[str, Floats]
    log_likelihood: float


def summarise_residuals(evidence: Evidence, predictor: Predictor) -> Residuals:
    curves = predictor.marginal_curves
    weights = curves.nodes.weights(predictor.ability)
    is_used = weights.any(axis=0)
    weights, logits = np.ascontiguousarray(weights[:, is_used]), curves.logits[is_used]
    counts, logs = evidence.counts(weights), log_chances(logits, ())
    odds = np.exp(np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT))
    miss = np.array([1 / (1 + odds), odds / (1 + odds)])
    variance = np.broadcast_to(miss[0] * miss[1], miss.shape)
    terms = (miss**2, variance, np.array([1 / odds, odds]))
    by_subject = [np.einsum("sk,sk->s", evidence.totals(term), weights) for term in terms]
    by_item = [np.einsum("okj,okj->j", counts, term) for term in terms]
    return Residuals(
        _statistics(by_subject, evidence.per_row.sum(axis=0)),
        _statistics(by_item, evidence.per_item.sum(axis=0)),
        float(np.einsum("okj,okj->j", counts, logs).sum(dtype=float)),
    )


def _statistics(sums: list[Floats], n: Floats) -> dict[str, Floats]:
    squared, variance, standardised = sums
    infit, outfit = squared / np.maximum(variance, 1e-9), standardised / n
    return {
        "infit": np.maximum(infit, 0, dtype=float),
        "outfit": np.maximum(outfit, 0, dtype=float),
    }
