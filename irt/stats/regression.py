"""Regressions."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from irt.arrays import Floats, Ints, sum_rows
from irt.stats.groups import kish_count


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


class ClusteredRegression(NamedTuple):
    """The covariance is `of_rows + shared * of_clusters`, and `most_shared` is a row's variance."""

    coefficients: Floats
    of_rows: Floats
    of_clusters: Floats
    shared: float
    most_shared: float
    cluster_degrees: float

    def errors(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """Each contrast's standard error, and its degrees of freedom by Satterthwaite's rule.

        Only the clusters' share s of its variance is uncertain, so degrees = d / s^2. That share is
        taken at its largest, since a few clusters that happen to look alike would hide it.
        """
        of_rows = ((contrasts @ self.of_rows) * contrasts).sum(axis=1)
        of_clusters = ((contrasts @ self.of_clusters) * contrasts).sum(axis=1)
        largest = self.most_shared * of_clusters.clip(min=0)
        share = (largest / (of_rows + largest + 1e-300)).clip(min=1e-6)
        # Within clusters their part is negative. An overestimate of it must not narrow an interval.
        shared = np.where(of_clusters < 0, min(self.shared, self.most_shared / 2), self.shared)
        return np.sqrt(of_rows + shared * of_clusters), self.cluster_degrees / share**2


def clustered_regression(
    design: Floats, values: Floats, variances: Floats, clusters: Ints, prior_sd: Floats
) -> ClusteredRegression:
    """Weighted least squares under a normal prior of this `sd`.

    Rows of one cluster share a part c of their variance, so the covariance is
    H^-1 + c H^-1 (X'W (Z Z' - I) W X) H^-1, for H = X'WX + sd^-2 and Z the clusters' indicators.
    The fit uses up k of the G clusters, its leverage on their means. So c is that of the residuals
    times G / (G - k), and has G - k degrees of freedom, with G counted as Kish does.
    """
    weighted = design / variances[:, None]
    inverse = np.linalg.inv(design.T @ weighted + np.diag(prior_sd**-2.0))
    coefficients = inverse @ (weighted.T @ values)
    totals = sum_rows(weighted, clusters)
    cluster_weights = np.bincount(clusters, 1 / variances)
    leverage = (((totals @ inverse) * totals).sum(axis=1) / cluster_weights).sum()
    n_clusters = float(kish_count(np.bincount(clusters).astype(float)))
    degrees = max(n_clusters * (1 - leverage / len(totals)), 1)
    shared = shared_variance(values - design @ coefficients, variances, clusters)
    return ClusteredRegression(
        coefficients,
        of_rows=inverse,
        of_clusters=inverse @ (totals.T @ totals - weighted.T @ weighted) @ inverse,
        shared=shared * n_clusters / degrees,
        most_shared=float(variances.min()),
        cluster_degrees=degrees,
    )


def shared_variance(residuals: Floats, variances: Floats, clusters: Ints) -> float:
    """The weighted mean product of two residuals of one cluster."""
    products, pairs = (
        (np.bincount(clusters, one) ** 2).sum() - one @ one
        for one in (residuals / variances, 1 / variances)
    )
    return float(max(products / pairs, 0)) if np.bincount(clusters).max() > 1 else 0.0
