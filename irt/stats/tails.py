"""Tail probabilities where a normal curve would be too sure."""

import numpy as np
from scipy.special import expit, logit, ndtr

from irt.arrays import Floats

_NEAR_THE_MEAN = 1.5  # standard deviations, within which the normal curve does as well


def saddlepoint_p(weights: Floats, probabilities: Floats, totals: Floats) -> Floats:
    """For each row, P(|sum w (y - p)| >= |total|), where y is 1 with probability p and else 0.

    By the saddlepoint: with K the cumulant function and K'(t) = total, a tail is
    Phi(-(r + log(v / r) / r)), for r^2 = 2 (t total - K(t)) and v = t sqrt(K''(t)).
    """
    sd = np.sqrt((weights**2 * probabilities * (1 - probabilities)).sum(axis=1)) + 1e-12
    p_values = np.asarray(2 * ndtr(-np.abs(totals) / sd))
    far = np.abs(totals) > _NEAR_THE_MEAN * sd
    scaled, distance = weights[far] / sd[far, None], np.abs(totals[far]) / sd[far]
    p_values[far] = sum(
        _upper_tail(sign * scaled, probabilities[far], distance) for sign in (1, -1)
    )
    return np.asarray(np.minimum(p_values, 1))


def _upper_tail(weights: Floats, probabilities: Floats, totals: Floats) -> Floats:
    odds, mean = logit(probabilities), (weights * probabilities).sum(axis=1)
    low, high = np.full((2, len(totals)), [[-7.0], [7.0]])  # Bisect on log t.
    for _ in range(18):
        middle = (low + high) / 2
        tilted = expit(odds + np.exp(middle)[:, None] * weights)
        is_short = (weights * tilted).sum(axis=1) - mean < totals
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    t = np.exp(middle)
    cumulant = np.logaddexp(
        np.log1p(-probabilities), np.log(probabilities) + t[:, None] * weights
    ).sum(axis=1)
    r = np.sqrt(np.maximum(2 * (t * (totals + mean) - cumulant), 1e-6))
    v = t * np.sqrt((weights**2 * tilted * (1 - tilted)).sum(axis=1)) + 1e-12
    # Chernoff's bound takes over near the largest possible sum, where the formula breaks down.
    return np.asarray(np.minimum(ndtr(-(r + np.log(v / r) / r)), np.exp(-(r**2) / 2)))
