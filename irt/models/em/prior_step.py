"""The default fit's prior step, which learns the items' prior from their posteriors.

The values are each parameter's mean and log sd. With u a parameter standardised by the prior, an
item's score (the derivative of its log marginal likelihood) is the posterior mean of

    s = u / sd  for the mean,      s = u^2 - 1  for the log sd

Each iteration takes one Newton step. Plain EM would need hundreds.
"""

from dataclasses import replace

import numpy as np

from irt.arrays import Floats
from irt.models.em.item_posterior import Moments
from irt.models.em.priors import CENTRE, LOG_SD, MEAN, WIDTH, ItemPrior
from irt.models.logistic import DIFFICULTY, LOG_SLOPE

_LONGEST_STEP = 0.5  # The scores describe the likelihood only near the present values.
_LEAST_SHARE_OF_SCORES = 0.7
# More items are weighed as so many. The small errors of each one's score do not average out, and
# would otherwise outweigh the hyperprior on values of which the responses say nothing.
_MOST_ITEMS_WORTH = 3000


def improved_prior(prior: ItemPrior, moments: Moments, lowest: Floats) -> ItemPrior:
    """Take the step information^-1 gradient.

    It keeps the values from `lowest` to their upper bounds. It is shortened so that no value moves
    by over 0.5, in `prior.units`.
    """
    gradient, covariance = gradient_and_covariance(prior, moments)
    _, highest = prior.bounds()
    room_below = (lowest - prior.values)[prior.is_learnt]
    room_above = (highest - prior.values)[prior.is_learnt]
    step = _bounded_step(covariance, gradient, room_below, room_above)

    longest = float(np.abs(step / prior.units()[prior.is_learnt]).max())
    values = prior.values.copy()
    values[prior.is_learnt] += step * _LONGEST_STEP / max(longest, _LONGEST_STEP)
    return replace(prior, values=values, covariance=covariance)


def item_scores(prior: ItemPrior, moments: Moments) -> Floats:
    """Return each item's scores for the values that are learnt (values, flattened x items)."""
    rows = [
        moments.first[row] / prior.sd[row] if value == MEAN else moments.second[row] - 1
        for row, value in zip(*np.nonzero(prior.is_learnt), strict=True)
    ]
    return np.array(rows, float)


def gradient_and_covariance(prior: ItemPrior, moments: Moments) -> tuple[Floats, Floats]:
    """Return the gradient of the learnt values' log posterior, and the inverse information.

    The items' part of the information is the observed one, by Louis's (1982) identity:

        sum_j E[-ds / dvalues]  -  sum_j E[s s']  +  sum_j E[s] E[s]'

    Far from the peak, that can be small or negative. The last sum alone is the estimate of Berndt,
    Hall, Hall and Hausman (1974), which is positive but can be far too small where the model is
    not quite right. So in each direction the observed one is raised to at least 0.7 of that. The
    identity is added to both, since a handful of scores can all be near 0 by chance.
    """
    scores = item_scores(prior, moments)
    of_hyperprior, precision = _hyperprior_derivatives(prior)
    weight = min(_MOST_ITEMS_WORTH / scores.shape[1], 1)
    by_scores = weight * scores @ scores.T + precision + np.eye(len(scores))
    observed = by_scores + weight * _complete_less_squares(prior, moments)

    inverse_root = np.linalg.inv(np.linalg.cholesky(by_scores))
    shares, directions = np.linalg.eigh(inverse_root @ observed @ inverse_root.T)
    basis = inverse_root.T @ directions
    covariance = basis / np.maximum(shares, _LEAST_SHARE_OF_SCORES) @ basis.T
    return weight * scores.sum(axis=1) + of_hyperprior, covariance


def slope_variance_estimate(prior: ItemPrior, moments: Moments) -> tuple[float, float]:
    """Return what the responses alone give for the variance of the log slopes, and its error.

    It is one scoring step without the hyperprior. It is taken in the variance, where the likelihood
    is nearer to normal than in the log sd. Each item must have a slope of its own.
    """
    scores = item_scores(prior, moments)
    covariance = np.linalg.inv(scores @ scores.T + 1e-3 * np.eye(len(scores)))
    step_of_log_sd = covariance[LOG_SD] @ scores.sum(axis=1)  # The slope's values come first.
    variance = prior.sd[LOG_SLOPE] ** 2
    error = 2 * variance * np.sqrt(covariance[LOG_SD, LOG_SD])
    return float(variance * (1 + 2 * step_of_log_sd)), float(error)


def _complete_less_squares(prior: ItemPrior, moments: Moments) -> Floats:
    """Return the first two sums of Louis's identity.

    For one parameter, -ds / dvalues is [[1 / sd^2, 2 u / sd], [2 u / sd, 2 u^2]].
    """
    n_items = moments.first.shape[1]
    sums = -moments.score_products
    first = moments.first.sum(axis=1, dtype=float)
    second = moments.second.sum(axis=1, dtype=float)
    for row, (of_u, of_square) in enumerate(zip(first, second, strict=True)):
        own = slice(2 * row, 2 * row + 2)
        sums[own, own] += [[n_items, 2 * of_u], [2 * of_u, 2 * of_square]]

    scale = np.ones_like(prior.values)
    scale[:, MEAN] = prior.sd
    to_learnt = np.diag(1 / scale.ravel())[prior.is_learnt.ravel()]
    return np.asarray(to_learnt @ sums @ to_learnt.T)


def _hyperprior_derivatives(prior: ItemPrior) -> tuple[Floats, Floats]:
    """Return the hyperprior's gradient and precision, for the values that are learnt.

    Those of difficulty are stated in logits, so they enter by the chain rule.
    """
    in_logits = prior.in_logits()
    jacobian = np.eye(in_logits.size).reshape(*in_logits.shape, *in_logits.shape)
    jacobian[DIFFICULTY, MEAN, DIFFICULTY, MEAN] = prior.slope
    jacobian[DIFFICULTY, MEAN, LOG_SLOPE, MEAN] = in_logits[DIFFICULTY, MEAN]
    jacobian[DIFFICULTY, LOG_SD, LOG_SLOPE, MEAN] = 1
    jacobian = jacobian.reshape(in_logits.size, -1)[:, prior.is_learnt.ravel()]

    hyperprior = prior.hyperprior[: len(in_logits)]
    by_width = jacobian / hyperprior[..., WIDTH].reshape(-1, 1)
    z = (in_logits - hyperprior[..., CENTRE]) / hyperprior[..., WIDTH]
    return -z.ravel() @ by_width, by_width.T @ by_width


def _bounded_step(covariance: Floats, gradient: Floats, lowest: Floats, highest: Floats) -> Floats:
    """Return covariance x gradient, with each value's step kept within its bounds.

    One that would pass a bound stops there, and the others move by their regression on it.
    """
    free_step: Floats = covariance @ gradient
    step = free_step
    is_held = np.zeros(len(step), bool)
    while True:
        is_past = (step < lowest) | (step > highest)
        if not is_past.any():
            return step
        is_held |= is_past
        held_steps = step.clip(lowest, highest)[is_held]
        of_held = covariance[:, is_held]
        step = free_step + of_held @ np.linalg.solve(
            of_held[is_held], held_steps - free_step[is_held]
        )
        step[is_held] = held_steps
