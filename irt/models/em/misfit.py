"""Score tests for a richer model, from what the default fit's last iteration has worked out.

Each item gives a score, the derivative of its log-likelihood by the parameter that the richer model
adds. Its mean is 0 if the fitted model holds. The test is of the mean over the items:
z = mean / sd x sqrt(number of items).
"""

import numpy as np

from irt.arrays import Floats
from irt.models.em.item_posterior import ItemStep, Moments
from irt.models.families import Family, Likelihood
from irt.models.logistic import FAIL, PASS
from irt.models.options import Specification

# This is far past any usual level, since subjects are not independent and advice should be safe.
_CLEAR_Z = 5.0
_FEWEST_ITEMS = 30
_TINY = 1e-9  # It keeps a divisor above 0.


def better_model(specification: Specification, family: Likelihood, step: ItemStep) -> str | None:
    """Return the model that the responses clearly call for in place of `rasch` or `2pl`, if any.

    `rasch` gives way to `2pl` if the slopes vary, at z > 5. `2pl` gives way to `3pl` if harder
    items are flatter, at z < -5, and to `4pl` if easier ones are, at z > 5. The result is None
    unless the responses are passes and failures, on at least 30 items.
    """
    n_items = step.counts.shape[-1]
    if not family.counts_passes or n_items < _FEWEST_ITEMS:
        return None
    if specification.common_slope:
        z = _z_of_mean(_slope_variance_scores(step, family.of_means))
        return "2pl" if z > _CLEAR_Z else None
    if specification.is_2pl:
        # A 2PL absorbs a floor by flattening its hard items, and a ceiling by flattening easy ones.
        z = _z_of_mean(_correlation_scores(step.update.moments))
        if z < -_CLEAR_Z:
            return "3pl"
        if z > _CLEAR_Z:
            return "4pl"
    return None


def _slope_variance_scores(step: ItemStep, family: Family) -> Floats:
    """Return each item's score for a variance among the slopes: u^2 - I.

    u = sum_k r_k (x_k - c) is the score of the item's own slope, and I = sum_k w_k (x_k - c)^2 its
    information. At the ability x_k, r_k is the passes less those expected, and w_k their variance.
    c is the mean ability under the weights w, which allows for the difficulty being estimated.
    """
    log_curves = step.update.log_curves
    residual, weight = family.score(step.counts, log_curves[PASS] - log_curves[FAIL])
    centre = step.points @ weight / (weight.sum(axis=0) + _TINY)
    centred = step.points[:, None] - centre
    return np.asarray((residual * centred).sum(axis=0) ** 2 - (weight * centred**2).sum(axis=0))


def _correlation_scores(moments: Moments) -> Floats:
    """Return each item's score for a correlation between log slope and difficulty in the prior.

    It is E[u_log_slope u_difficulty] of the standardised parameters u, less its regression on the
    scores of the prior's own means and sds, which are E[u] and E[u^2] about their means.
    """
    prior_scores = np.vstack([moments.first, moments.second]).T.astype(float)
    prior_scores -= prior_scores.mean(axis=0)
    coefficients, *_ = np.linalg.lstsq(
        prior_scores.T @ prior_scores, prior_scores.T @ moments.cross
    )
    return np.asarray(moments.cross - prior_scores @ coefficients)


def _z_of_mean(scores: Floats) -> float:
    return float(scores.mean() / (scores.std() + _TINY) * np.sqrt(len(scores)))
