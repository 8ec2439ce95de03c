"""Tail probabilities of a weighted sum of passes and failures.

Where passes are rare or a few weights are large, such a sum is skewed, and a normal curve would
make its p-values too small. The saddlepoint approximation follows the skew.
"""

import numpy as np
from scipy.special import expit, logit, ndtr

from irt.arrays import Floats

_NEAR_THE_MEAN = 1.5  # standard deviations, within which the normal curve does as well
_LOG_TILT_LIMIT = 7.0  # The saddlepoint t is sought between exp(-7) and exp(7).
_BISECTIONS = 18


def saddlepoint_p(weights: Floats, probabilities: Floats, totals: Floats) -> Floats:
    """Return P(|S| >= |total|) for each row, where S = sum w (y - p).

    `weights` (w) and `probabilities` (p) are rows x terms. Each y is independently 1 with
    probability p, and otherwise 0. `totals` has the S observed in each row. One within 1.5 standard
    deviations of 0 gets the normal approximation, and any other the sum of two saddlepoint tails.

    There is no continuity correction. So where the weights are equal and S takes few values, the
    result is nearer the mid-p value, which counts half of the chance of the total observed.
    """
    sd = np.sqrt((weights**2 * probabilities * (1 - probabilities)).sum(axis=1)) + 1e-12
    p_values = np.asarray(2 * ndtr(-np.abs(totals) / sd))

    is_far = np.abs(totals) > _NEAR_THE_MEAN * sd
    standard_weights = weights[is_far] / sd[is_far, None]
    distances = np.abs(totals[is_far]) / sd[is_far]
    above = _upper_tail(standard_weights, probabilities[is_far], distances)
    below = _upper_tail(-standard_weights, probabilities[is_far], distances)
    p_values[is_far] = above + below
    return np.asarray(np.minimum(p_values, 1))


def _upper_tail(weights: Floats, probabilities: Floats, totals: Floats) -> Floats:
    """Return P(sum w y >= x) for each row, where x = total + sum w p.

    The cumulant function of sum w y is K(t) = sum log(1 - p + p exp(t w)). At the saddlepoint,
    the t for which K'(t) = x,

        tail = Phi(-(r + log(v / r) / r)),   r = sqrt(2 (t x - K(t))),   v = t sqrt(K''(t))

    That breaks down near the largest possible sum, so it is capped by Chernoff's bound,
    exp(-r^2 / 2).
    """
    log_odds = logit(probabilities)
    thresholds = totals + (weights * probabilities).sum(axis=1)
    tilt = _saddlepoint(weights, log_odds, thresholds)

    tilted_weights = tilt[:, None] * weights
    log_terms = np.logaddexp(np.log1p(-probabilities), np.log(probabilities) + tilted_weights)
    cumulant = log_terms.sum(axis=1)
    tilted = expit(log_odds + tilted_weights)
    curvature = (weights**2 * tilted * (1 - tilted)).sum(axis=1)

    r = np.sqrt(np.maximum(2 * (tilt * thresholds - cumulant), 1e-6))
    v = tilt * np.sqrt(curvature) + 1e-12
    tail = ndtr(-(r + np.log(v / r) / r))
    return np.asarray(np.minimum(tail, np.exp(-(r**2) / 2)))


def _saddlepoint(weights: Floats, log_odds: Floats, thresholds: Floats) -> Floats:
    """Solve K'(t) = sum w expit(logit p + t w) = threshold in each row, by bisection on log t.

    t is kept between exp(-7) and exp(7).
    """
    low = np.full(len(thresholds), -_LOG_TILT_LIMIT)
    high = np.full(len(thresholds), _LOG_TILT_LIMIT)
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        tilted = expit(log_odds + np.exp(middle)[:, None] * weights)
        falls_short = (weights * tilted).sum(axis=1) < thresholds
        low = np.where(falls_short, middle, low)
        high = np.where(falls_short, high, middle)
    return np.asarray(np.exp(middle))
