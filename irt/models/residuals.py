"""Infit and outfit: how well the model describes each subject and each item.

Over the responses y of one subject or one item, each with the expectation m and the variance v:

    outfit = mean of (y - m)^2 / v           It reacts to a few surprises.
    infit  = sum of (y - m)^2 / sum of v     It reacts to the most informative responses.

Both are near 1 where the model holds. v is m (1 - m), times a learnt factor for scores, and the
logit of m is clipped to within 7 of 0. The variance of a score need not shrink near the ends of its
scale as m (1 - m) does. So for the infit of scores, v is a + b m (1 - m), with a and b from a
regression over the items. Correlated trials of one subject on one item count for less in each sum.

No sum visits the responses one by one. Each term is worked out at the nodes, the abilities at which
the items' curves are held, and interpolated to the subjects' abilities by matrix products.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Bools, Floats, blocks
from irt.models.families import Family
from irt.models.logistic import PASS, expit
from irt.models.prediction import Predictor
from irt.models.sufficient_statistics import SufficientStatistics

_LARGEST_LOGIT = 7.0  # So no single surprise counts for more than about 1,000.
_CELLS_PER_BLOCK = 1 << 15  # So many stay in the processor's cache.
_TINY = 1e-9  # It stands in for a divisor of 0.


class Residuals(NamedTuple):
    """The columns `infit` and `outfit` of subjects and of items, and the total log-likelihood."""

    subjects: dict[str, Floats]
    items: dict[str, Floats]
    log_likelihood: float


class _Terms(NamedTuple):
    """The three things that are summed over responses, or their sums."""

    squared: Floats  # (y - m)^2
    variance: Floats  # v
    standardised: Floats  # (y - m)^2 / v


def summarise_residuals(
    statistics: SufficientStatistics, predictor: Predictor, is_counted: Bools | None = None
) -> Residuals:
    """Compare the responses with what is expected at each subject's estimated ability.

    The expectation uses that ability alone. It averages over the subject's effects on any groups of
    items, and leaves out any further dimensions. The items' figures and the log-likelihood are
    over the subjects that `is_counted` marks, which by default is all.
    """
    curves = predictor.marginal_curves
    weights = curves.nodes.weights(predictor.ability)  # subjects x nodes
    is_used = weights.any(axis=0)
    weights = np.ascontiguousarray(weights[:, is_used])
    logits = curves.logits[is_used]  # nodes x items
    counted = weights if is_counted is None else weights * is_counted[:, None]
    counts = statistics.counts(counted)  # outcomes x nodes x items

    terms = _terms_at_nodes(curves.family, logits)
    by_subject = _Terms(*statistics.totals_at(weights, terms))
    by_item = _Terms(*np.einsum("okj,otkj->tj", counts, terms))
    n_of_subject = statistics.per_row.sum(axis=0)
    n_of_item = counts.sum(axis=(0, 1))

    constant_share = 0.0
    if statistics.interior is not None:
        _remove_interior(by_subject, by_item, statistics, weights, _Terms(*terms[PASS]).variance)
        constant_share = _constant_share_of_variance(by_item, n_of_item)
    return Residuals(
        _infit_and_outfit(by_subject, n_of_subject, constant_share),
        _infit_and_outfit(by_item, n_of_item, constant_share),
        _log_likelihood(curves.family, logits, counts),
    )


def _terms_at_nodes(family: Family, logits: Floats) -> Floats:
    """Return what a pass and a failure add to each sum (outcomes x `_Terms` x nodes x items)."""
    all_terms = np.empty((2, len(_Terms._fields), *logits.shape), logits.dtype)
    terms = _Terms(*all_terms.swapaxes(0, 1))
    for block in _blocks_of_items(logits):
        mean = expit(np.clip(logits[:, block], -_LARGEST_LOGIT, _LARGEST_LOGIT))
        squared = family.squared_residuals(mean)
        variance = family.variance(mean)
        terms.squared[..., block] = squared
        terms.variance[..., block] = variance
        terms.standardised[..., block] = squared / variance
    return all_terms


def _log_likelihood(family: Family, logits: Floats, counts: Floats) -> float:
    total = 0.0
    for block in _blocks_of_items(logits):
        log_terms = family.log_terms(logits[:, block])
        total += np.einsum("okj,okj->j", counts[..., block], log_terms).sum(dtype=float)
    return float(total)


def _blocks_of_items(logits: Floats) -> list[slice]:
    n_nodes, n_items = logits.shape
    return list(blocks(n_items, _CELLS_PER_BLOCK // n_nodes))


def _remove_interior(
    by_subject: _Terms,
    by_item: _Terms,
    statistics: SufficientStatistics,
    weights: Floats,
    variance: Floats,
) -> None:
    """Correct the sums of scores, in place.

    A score y was counted as y passes and 1 - y failures. Their squared residuals add up to
    y (1 - m)^2 + (1 - y) m^2, which is (y - m)^2 + y (1 - y). So y (1 - y) is taken away.
    """
    of_squared = statistics.interior_totals(np.ones_like(variance))
    of_standardised = statistics.interior_totals(1 / variance)
    by_subject.squared[:] -= (of_squared * weights).sum(axis=1)
    by_subject.standardised[:] -= (of_standardised * weights).sum(axis=1)

    at_nodes = np.asarray(statistics.interior_counts(weights))
    by_item.squared[:] -= at_nodes.sum(axis=0)
    by_item.standardised[:] -= (at_nodes * (1 / variance)).sum(axis=0)


def _constant_share_of_variance(by_item: _Terms, n_responses: Floats) -> float:
    """Return the share of the squared residuals that does not depend on the mean.

    The items' sums of squares are regressed, with the weights 1 / n, on their shares of all
    responses and of all the model's variance. With the coefficients c1 and c2, each taken as at
    least 0, the result is c1 / (c1 + c2).
    """
    root_n = np.sqrt(np.maximum(n_responses, _TINY))
    shares = np.column_stack(
        [n_responses / n_responses.sum(), by_item.variance / by_item.variance.sum()]
    )
    coefficients, *_ = np.linalg.lstsq(
        shares / root_n[:, None], by_item.squared / root_n, rcond=1e-4
    )
    constant, varying = coefficients.clip(1e-12)
    return float(constant / (constant + varying))


def _infit_and_outfit(
    sums: _Terms, n_responses: Floats, constant_share: float
) -> dict[str, Floats]:
    """Take the infit's divisor as (1 - c) sum v + c n V, where c is `constant_share`.

    n counts the subject's or the item's responses, and V is the mean of v over all responses.
    """
    constant_part = constant_share * n_responses * sums.variance.sum() / n_responses.sum()
    variance = (1 - constant_share) * sums.variance + constant_part
    infit = sums.squared / np.maximum(variance, _TINY)
    outfit = sums.standardised / np.where(n_responses > 0, n_responses, np.nan)
    # Interpolation can leave a sum of squares just below 0.
    return {
        "infit": np.maximum(infit, 0, dtype=float),
        "outfit": np.maximum(outfit, 0, dtype=float),
    }
