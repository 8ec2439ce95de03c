"""Weighted regression on rows that come in clusters, such as items that share a scenario.

Rows of one cluster share a part of their noise, so they say less than as many independent rows.
The coefficients ignore that, and their standard errors allow for it.
"""

from dataclasses import dataclass

import numpy as np

from irt.arrays import Floats, Ints, sum_rows
from irt.stats.groups import kish_count


@dataclass(frozen=True, eq=False)
class ClusteredRegression:
    """Coefficients whose covariance is `row_covariance + shared * cluster_covariance`.

    Attributes:
        coefficients: One for each column of the design.
        row_covariance: Their covariance if the rows were independent.
        cluster_covariance: What each unit of shared variance adds to that.
        shared: The estimated covariance of two rows of one cluster.
        most_shared: The most that the true covariance could be: the smallest variance of a row.
        shared_degrees: The degrees of freedom of `shared`.
    """

    coefficients: Floats
    row_covariance: Floats
    cluster_covariance: Floats
    shared: float
    most_shared: float
    shared_degrees: float

    def errors(self, contrasts: Floats) -> tuple[Floats, Floats]:
        """Return the standard error and the degrees of freedom of each row of contrasts.

        With R and C a contrast's variances under `row_covariance` and `cluster_covariance`:

            se = sqrt(R + shared C),   degrees = shared_degrees / s^2,   s = M C / (R + M C)

        Only the clusters' share s of the variance is uncertain, so this is Satterthwaite's rule.
        s is taken at M = `most_shared`, since a few clusters that happen to look alike would hide
        it. Where C is negative, s is in effect 0, and `shared` counts only up to M / 2.
        """
        from_rows = ((contrasts @ self.row_covariance) * contrasts).sum(axis=1)
        per_shared = ((contrasts @ self.cluster_covariance) * contrasts).sum(axis=1)

        # Shared noise cancels in a contrast within clusters, so there `per_shared` is negative.
        # The cap keeps an overestimate of `shared` from making such an interval too narrow.
        capped = min(self.shared, self.most_shared / 2)
        shared = np.where(per_shared < 0, capped, self.shared)
        standard_errors = np.sqrt(from_rows + shared * per_shared)

        most_from_clusters = self.most_shared * per_shared.clip(min=0)
        share = most_from_clusters / (from_rows + most_from_clusters + 1e-300)
        return standard_errors, self.shared_degrees / share.clip(min=1e-6) ** 2


def clustered_regression(
    design: Floats, values: Floats, variances: Floats, clusters: Ints, prior_sd: Floats
) -> ClusteredRegression:
    """Fit weighted least squares, with weights W = 1 / variances and the prior b ~ N(0, sd^2).

        b = H^-1 X'W y,   cov(b) = H^-1 + c H^-1 X'W (Z Z' - I) W X H^-1,   H = X'WX + sd^-2

    X is the design and y the values. Z holds the clusters' indicators, and c is the covariance of
    two rows of one cluster. The fit uses up some clusters, so that residuals understate c. With G
    the number of clusters as Kish (1965) counts them, and h the fit's mean leverage on a cluster's
    mean, c has d = G (1 - h) degrees of freedom (at least 1), and is the residuals'
    `shared_variance` times G / d.

    `clusters` gives each row's cluster as a code from 0, and no code may be skipped.
    """
    weighted_design = design / variances[:, None]
    inverse = np.linalg.inv(design.T @ weighted_design + np.diag(prior_sd**-2.0))
    coefficients = inverse @ (weighted_design.T @ values)

    cluster_totals = sum_rows(weighted_design, clusters)
    cluster_weights = np.bincount(clusters, 1 / variances)
    leverages = ((cluster_totals @ inverse) * cluster_totals).sum(axis=1) / cluster_weights
    n_clusters = float(kish_count(np.bincount(clusters).astype(float)))
    degrees = max(n_clusters * (1 - leverages.mean()), 1)

    shared = shared_variance(values - design @ coefficients, variances, clusters)
    within_clusters = cluster_totals.T @ cluster_totals - weighted_design.T @ weighted_design
    return ClusteredRegression(
        coefficients,
        row_covariance=inverse,
        cluster_covariance=inverse @ within_clusters @ inverse,
        shared=shared * n_clusters / degrees,
        most_shared=float(variances.min()),
        shared_degrees=degrees,
    )


def shared_variance(residuals: Floats, variances: Floats, clusters: Ints) -> float:
    """Estimate the covariance of two rows of one cluster, as sum w w' r r' / sum w w'.

    The sums are over pairs of different rows in one cluster, with residuals r and r' and weights
    w = 1 / variance. The result is at least 0, and is 0 if there is no such pair.
    """
    if np.bincount(clusters).max() < 2:
        return 0.0
    products = _sum_over_pairs(residuals / variances, clusters)
    return max(products / _sum_over_pairs(1 / variances, clusters), 0.0)


def _sum_over_pairs(values: Floats, clusters: Ints) -> float:
    """Sum x x' over the ordered pairs of different rows in one cluster."""
    return float((np.bincount(clusters, values) ** 2).sum() - values @ values)
