"""Two small regressions on independent rows: of estimates with known errors, and of outcomes."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from irt.arrays import Floats

_MOST_STEPS = 1000
_TOLERANCE = 1e-6


class Regression(NamedTuple):
    """The result of `meta_regression`.

    Attributes:
        coefficients: One for each column of the design.
        covariance: That of the coefficients.
        excess_variance: How much the values vary about the line beyond their known variances.
        degrees_of_freedom: The number of rows, less the rank of the design.
    """

    coefficients: Floats
    covariance: Floats
    excess_variance: float
    degrees_of_freedom: int


def meta_regression(design: Floats, values: Floats, variances: Floats) -> Regression:
    """Fit y_i ~ N(x_i b, v_i + t^2), where each value's own variance v_i is known.

    The excess variance is DerSimonian and Laird's estimate,

        t^2 = max(Q - df, 0) / sum_i w_i (1 - h_i)

    where Q is the weighted sum of squared residuals and h_i a row's leverage, both from the fit
    with weights w_i = 1 / v_i. df is the number of rows less the rank of the design, and t^2 is 0
    if df is. Then b is fitted with weights 1 / (v_i + t^2). The design may lack full rank.
    """
    weights = 1 / variances
    degrees_of_freedom = len(values) - int(np.linalg.matrix_rank(design))
    excess_variance = 0.0
    if degrees_of_freedom:
        coefficients, covariance = _weighted_least_squares(design, values, weights)
        misfit = weights @ (values - design @ coefficients) ** 2
        leverages = weights * ((design @ covariance) * design).sum(axis=1)
        excess_variance = float(max(misfit - degrees_of_freedom, 0) / (weights @ (1 - leverages)))

    final_weights = 1 / (variances + excess_variance)
    coefficients, covariance = _weighted_least_squares(design, values, final_weights)
    return Regression(coefficients, covariance, excess_variance, degrees_of_freedom)


def _weighted_least_squares(
    design: Floats, values: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Return b = C X'W y and its covariance C, the pseudo-inverse of X'WX."""
    covariance = np.linalg.pinv(design.T @ (weights[:, None] * design), 1e-10, hermitian=True)
    return covariance @ design.T @ (weights * values), covariance


def logistic_mode(design: Floats, outcomes: Floats, centre: Floats, prior_sd: Floats) -> Floats:
    """Return the posterior mode of a logistic regression with the prior b ~ N(centre, sd^2).

    It maximises sum_i [y_i z_i - log(1 + exp z_i)] - |(b - centre) / sd|^2 / 2, for the outcomes y
    and z = X b, where X is the design. Each step is Newton's with X'X / 4 for the likelihood's
    curvature. That is an upper bound, so no step overshoots (Böhning, 1992). It takes at most 1,000
    steps.
    """
    inverse_curvature = np.linalg.inv(design.T @ design / 4 + np.diag(prior_sd**-2))
    mode = centre.copy()
    for _ in range(_MOST_STEPS):
        residuals = outcomes - expit(design @ mode)
        gradient = design.T @ residuals - (mode - centre) / prior_sd**2
        step = inverse_curvature @ gradient
        mode += step
        if np.abs(step).max() < _TOLERANCE:
            break
    return mode
