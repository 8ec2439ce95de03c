"""Regressions."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from irt.arrays import Floats, Ints, sum_rows


class Regression(NamedTuple):
    coefficients: Floats
    covariance: Floats
    excess_variance: float
    degrees_of_freedom: int


def meta_regression(design: Floats, values: Floats, variances: Floats) -> Regression:
    """Weighted least squares with weights 1 / (variance + t^2). The design may lack full rank.

    The excess variance is DerSimonian and Laird's: t^2 = max(Q - df, 0) / sum w (1 - h), with
    Q the weighted squared residuals and h the leverages, both at w = 1 / variance.
    """

    def solve(weights: Floats) -> tuple[Floats, Floats]:
        covariance = np.linalg.pinv(design.T @ (weights[:, None] * design), 1e-10, hermitian=True)
        return covariance @ design.T @ (weights * values), covariance

    weights, degrees_of_freedom = 1 / variances, len(values) - int(np.linalg.matrix_rank(design))
    coefficients, covariance = solve(weights)
    misfit = weights @ (values - design @ coefficients) ** 2
    leverage = weights * ((design @ covariance) * design).sum(axis=1)
    excess = (
        float(max(misfit - degrees_of_freedom, 0) / (weights @ (1 - leverage)))
        if degrees_of_freedom
        else 0.0
    )
    return Regression(*solve(1 / (variances + excess)), excess, degrees_of_freedom)


def logistic_mode(design: Floats, outcomes: Floats, centre: Floats, prior_sd: Floats) -> Floats:
    """The b that maximises sum y z - log(1 + e^z) - |(b - centre) / sd|^2 / 2, for z = X b.

    Each step uses X'X / 4, which bounds the curvature, so none overshoots (Böhning, 1992).
    """
    inverse = np.linalg.inv(design.T @ design / 4 + np.diag(prior_sd**-2))
    mode = centre.copy()
    for _ in range(1000):
        step = inverse @ (
            design.T @ (outcomes - expit(design @ mode)) - (mode - centre) / prior_sd**2
        )
        mode += step
        if np.abs(step).max() < 1e-6:
            break
    return mode


def clustered_regression(
    design: Floats, values: Floats, variances: Floats, clusters: Ints, prior_sd: Floats
) -> tuple[Floats, Floats]:
    """Weighted least squares under a normal prior of this `sd`: coefficients and covariance.

    Rows of one cluster share a part c of their variance, so the covariance is
    H^-1 + c H^-1 (X'W (Z Z' - I) W X) H^-1, for H = X'WX + sd^-2 and Z the clusters' indicators.
    """
    weighted = design / variances[:, None]
    inverse = np.linalg.inv(design.T @ weighted + np.diag(prior_sd**-2.0))
    coefficients = inverse @ (weighted.T @ values)
    shared = shared_variance(values - design @ coefficients, variances, clusters)
    totals = sum_rows(weighted, clusters)
    excess = shared * (totals.T @ totals - weighted.T @ weighted)
    return coefficients, inverse + inverse @ excess @ inverse


def shared_variance(residuals: Floats, variances: Floats, clusters: Ints) -> float:
    """The weighted mean product of two residuals of one cluster."""
    products, pairs = (
        (np.bincount(clusters, one) ** 2).sum() - one @ one
        for one in (residuals / variances, 1 / variances)
    )
    return float(max(products / pairs, 0)) if np.bincount(clusters).max() > 1 else 0.0
