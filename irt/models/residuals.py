"""How well the model describes each subject and each item.

Both statistics are mean squared residuals, near 1 where the model holds. `outfit` averages
(y - p)^2 / variance, and so reacts to a few surprises. `infit` divides the sum of (y - p)^2 by the
sum of variances, and so reacts to the responses that are most informative.

The variance of a score need not shrink near the ends of its scale as m (1 - m) does. So for `infit`
it is a + b m (1 - m), with a and b from a regression over the items.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, blocks
from irt.data import cells_of
from irt.data.response_matrix import ResponseMatrix
from irt.data.suite import benchmarks_of
from irt.models.families import Family
from irt.models.fitted import Fit, fits_of, predictor_of
from irt.models.logistic import expit
from irt.models.prediction import Predictor
from irt.models.sufficient_statistics import SufficientStatistics

_LARGEST_LOGIT = 7.0  # No single surprise counts for more than about 1,000.
_CACHED_CELLS = 1 << 15


class Residuals(NamedTuple):
    subjects: dict[str, Floats]
    items: dict[str, Floats]
    log_likelihood: float


def summarise_residuals(statistics: SufficientStatistics, predictor: Predictor) -> Residuals:
    curves = predictor.marginal_curves
    weights = curves.nodes.weights(predictor.ability)
    is_used = weights.any(axis=0)
    weights, logits = np.ascontiguousarray(weights[:, is_used]), curves.logits[is_used]
    counts = statistics.counts(weights)
    family = curves.family
    terms, log_likelihood = np.empty((3, 2, *logits.shape), logits.dtype), 0.0
    for block in blocks(logits.shape[1], _CACHED_CELLS // len(logits)):
        terms[..., block] = _terms(family, logits[:, block])
        logs = family.log_terms(logits[:, block])
        log_likelihood += np.einsum("okj,okj->j", counts[..., block], logs).sum(dtype=float)
    by_subject = [np.einsum("sk,sk->s", statistics.totals(term), weights) for term in terms]
    by_item = [np.einsum("okj,okj->j", counts, term) for term in terms]
    if statistics.interior is not None:
        interior, variance = statistics.interior_counts(weights), terms[1, 0]
        for k, factor in ((0, np.ones_like(variance)), (2, 1 / variance)):
            by_subject[k] -= (statistics.interior_totals(factor) * weights).sum(axis=1)
            by_item[k] -= (interior * factor).sum(axis=0)
    per_item = statistics.per_item.sum(axis=0)
    even = 0.0 if statistics.interior is None else _even_share(by_item[0], by_item[1], per_item)
    return Residuals(
        _statistics(by_subject, statistics.per_row.sum(axis=0), even),
        _statistics(by_item, per_item, even),
        float(log_likelihood),
    )


def is_fit_of(matrix: ResponseMatrix, fit: Fit) -> bool:
    """Whether these are the responses that were fitted: they give the fit's own residuals again."""
    if own := fits_of(fit):
        benchmarks = benchmarks_of(matrix)
        return all(name in benchmarks and is_fit_of(benchmarks[name], own[name]) for name in own)
    cells = cells_of(matrix)
    statistics = SufficientStatistics.of(
        cells, predictor_of(fit).curves.family, fit.details.get("trial_correlation", 0.0)
    )
    with np.errstate(invalid="ignore"):
        outfit = summarise_residuals(statistics, predictor_of(fit)).items["outfit"]
    return np.allclose(outfit, fit.items["outfit"], rtol=1e-3, atol=1e-4, equal_nan=True)


def _terms(family: Family, logits: Floats) -> Floats:
    """The squared residual, its variance and their ratio, each for a pass and for a failure."""
    mean = expit(np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT))
    squared, variance = family.squared_residuals(mean), family.variance(mean)
    return np.array([squared, [variance, variance], squared / variance])


def _even_share(squared: Floats, variance: Floats, n: Floats) -> float:
    """The share of the squared residuals that does not depend on the mean."""
    root = np.sqrt(np.maximum(n, 1e-9))[:, None]
    shares = np.column_stack([n / n.sum(), variance / variance.sum()])
    a, b = np.linalg.lstsq(shares / root, squared / root[:, 0], rcond=1e-4)[0].clip(1e-12)
    return float(a / (a + b))


def _statistics(sums: list[Floats], n: Floats, even: float) -> dict[str, Floats]:
    squared, variance, standardised = sums
    variance = (1 - even) * variance + even * n * variance.sum() / n.sum()
    infit, outfit = squared / np.maximum(variance, 1e-9), standardised / n
    return {
        "infit": np.maximum(infit, 0, dtype=float),
        "outfit": np.maximum(outfit, 0, dtype=float),
    }
