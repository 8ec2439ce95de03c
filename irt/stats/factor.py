"""One common factor behind measurements that have known errors and gaps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from irt.arrays import Floats

# Weak priors, for measures that are each standardised: an intercept near 0, a loading near 0.9,
# and a unique variance that three imagined rows put at 0.2.
_CENTRE, _PRECISION = np.array([0.0, 0.9]), np.diag([2.0**-2, 0.5**-2])
_PRIOR_ROWS, _PRIOR_VARIANCE = 3, 0.2
LEAST_LOADING = 0.15  # Below it a column could not be put on the factor's scale.
_MOST_ITERATIONS, _TOLERANCE = 2000, 1e-4


@dataclass(frozen=True, eq=False)
class OneFactor:
    """x_ij = intercept_j + loading_j f_i + N(0, unique_j + error_ij), with f standard normal.

    `values` and `errors` (variances) are rows x columns, and NaN is unobserved.
    """

    values: Floats
    errors: Floats
    intercept: Floats
    loading: Floats
    unique: Floats

    @classmethod
    def fitted(cls, values: Floats, errors: Floats) -> Self:
        """The posterior mode, by EM with the factor standardised anew at each step."""
        model = cls(
            values, errors, *np.outer([*_CENTRE, _PRIOR_VARIANCE], np.ones(values.shape[1]))
        )
        for _ in range(_MOST_ITERATIONS):
            old, model = model, model._improved()
            changes = (
                model.intercept - old.intercept,
                model.loading - old.loading,
                model.unique - old.unique,
            )
            if np.abs(changes).max() < _TOLERANCE:
                break
        return model

    def factor(self) -> tuple[Floats, Floats]:
        """Each row's posterior mean and variance."""
        information, evidence = self._terms()
        precision = 1 + information.sum(axis=1)
        return evidence.sum(axis=1) / precision, 1 / precision

    def score_weights(self) -> Floats:
        """What one unit of each value adds to its row's factor."""
        return self._weights() * self.loading * self.factor()[1][:, None]

    def line_variance(self) -> Floats:
        """Of intercept + loading f at each row's f, from how well each column's line is known.

        It is (1, f) (X'WX)^-1 (1, f)', which grows with the distance from the rows that are seen.
        """
        mean, variance = self.factor()
        information, _ = self._terms()
        rest = 1 / (1 / variance[:, None] - information)  # the variance of f without that column
        weights = np.nan_to_num(1 / (self.unique + self.errors + self.loading**2 * rest))
        design = np.array([np.ones_like(mean), mean])
        gram = np.einsum("pi,qi,ij->jpq", design, design, weights, optimize=True) + _PRECISION
        return np.asarray(np.einsum("pi,jpq,qi->ij", design, np.linalg.inv(gram), design))

    def surprises(self) -> Floats:
        """Each value's z against what the rest of its row predicts; NaN if there is no rest."""
        information, evidence = self._terms()
        precision = 1 + information.sum(axis=1, keepdims=True) - information
        rest = (evidence.sum(axis=1, keepdims=True) - evidence) / precision
        variance = self.loading**2 / precision + self.unique + self.errors
        z = (self.values - self.intercept - self.loading * rest) / np.sqrt(variance)
        return np.where(precision > 1 + 1e-9, z, np.nan)

    def _weights(self) -> Floats:
        return np.where(np.isnan(self.values), 0, 1 / (self.unique + self.errors))

    def _terms(self) -> tuple[Floats, Floats]:
        weighted = self._weights() * self.loading
        return weighted * self.loading, weighted * np.nan_to_num(self.values - self.intercept)

    def _improved(self) -> Self:
        (mean, variance), weights = self.factor(), self._weights()
        sd = np.sqrt(mean.var() + variance.mean())
        mean, variance = (mean - mean.mean()) / sd, variance / sd**2
        values, design = np.nan_to_num(self.values), np.array([np.ones_like(mean), mean])
        gram = np.einsum("pi,qi,ij->jpq", design, design, weights, optimize=True) + _PRECISION
        gram[:, 1, 1] += variance @ weights
        moments = (design @ (weights * values)).T + _PRECISION @ _CENTRE
        intercept, loading = np.linalg.solve(gram, moments[..., None])[..., 0].T
        loading = np.maximum(loading, LEAST_LOADING)
        squared = (values - intercept - np.outer(mean, loading)) ** 2 + np.outer(
            variance, loading**2
        )
        share = self.unique * weights  # of a residual that is unique, not error
        expected = (share**2 * squared + self.unique * (1 - share) * (weights > 0)).sum(axis=0)
        unique = (expected + _PRIOR_ROWS * _PRIOR_VARIANCE) / (
            (weights > 0).sum(axis=0) + _PRIOR_ROWS
        )
        return type(self)(self.values, self.errors, intercept, loading, unique)
