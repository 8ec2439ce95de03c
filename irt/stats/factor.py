"""One common factor behind measurements that have known errors and gaps.

The fit of a suite uses it. There a row is a subject, a column is a benchmark, a value is the
subject's ability in that benchmark's own fit, and the factor is its ability on the whole suite.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from irt.arrays import Floats

# Weak priors, for columns that are each standardised. A column's line is its (intercept, loading),
# with the prior N(0, 2^2) x N(0.9, 0.5^2). Three imagined rows put its unique variance at 0.2.
_PRIOR_INTERCEPT = 0.0
_PRIOR_LOADING = 0.9
_PRIOR_PRECISION = np.diag([2.0**-2, 0.5**-2])
_PRIOR_UNIQUE = 0.2
_PRIOR_ROWS = 3

LEAST_LOADING = 0.15  # Below it a column could not be put on the factor's scale.
_MOST_ITERATIONS = 2000
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class OneFactor:
    """The model x_ij ~ N(intercept_j + loading_j f_i, unique_j + error_ij), with f_i ~ N(0, 1).

    In the formulas below, w_ij = 1 / (unique_j + error_ij), and is 0 where x_ij is unobserved.

    Attributes:
        values: The x, as rows x columns. NaN is unobserved.
        errors: The known variance of each value's measurement. It must be NaN where the value is.
        intercept: Each column's mean where the factor is 0.
        loading: How much each column rises with the factor.
        unique: Each column's variance that is due to neither the factor nor the errors.
    """

    values: Floats
    errors: Floats
    intercept: Floats
    loading: Floats
    unique: Floats

    @classmethod
    def fitted(cls, values: Floats, errors: Floats) -> Self:
        """Estimate the columns' parameters under the priors above, by EM from their centres.

        Each step also standardises the factor over the rows, and keeps each loading at
        `LEAST_LOADING` or more. So the result is near the posterior mode, and not exactly at it. It
        stops when no parameter moves by 0.0001, or after 2,000 steps.
        """
        n_columns = values.shape[1]
        model = cls(
            values,
            errors,
            intercept=np.full(n_columns, _PRIOR_INTERCEPT),
            loading=np.full(n_columns, _PRIOR_LOADING),
            unique=np.full(n_columns, _PRIOR_UNIQUE),
        )
        for _ in range(_MOST_ITERATIONS):
            previous = model
            model = previous._em_step()
            changes = (
                model.intercept - previous.intercept,
                model.loading - previous.loading,
                model.unique - previous.unique,
            )
            if np.abs(changes).max() < _TOLERANCE:
                break
        return model

    def factor(self) -> tuple[Floats, Floats]:
        """Return the posterior mean and variance of each row's factor.

        variance_i = 1 / (1 + sum_j w_ij loading_j^2)
        mean_i = variance_i sum_j w_ij loading_j (x_ij - intercept_j)
        """
        precision = 1 + self._information().sum(axis=1)
        return self._evidence().sum(axis=1) / precision, 1 / precision

    def score_weights(self) -> Floats:
        """Return how much one unit of each value adds to the mean of its row's factor."""
        _, variance = self.factor()
        return self._weights() * self.loading * variance[:, None]

    def line_variance(self) -> Floats:
        """Return the variance of intercept_j + loading_j f_i that comes of estimating that line.

        It is (1, f_i) G_j^-1 (1, f_i)', which grows with the distance from the rows that column j
        has. f_i is taken at its posterior mean. G_j is the line's precision: the prior's, plus X'WX
        for the rows (1, f_i) with the weights 1 / (unique_j + error_ij + loading_j^2 u_ij). There
        u_ij is the posterior variance of f_i without column j.
        """
        mean, variance = self.factor()
        variance_without_column = 1 / (1 / variance[:, None] - self._information())
        noise = self.unique + self.errors + self.loading**2 * variance_without_column
        design = np.array([np.ones_like(mean), mean])
        line_covariance = np.linalg.inv(_line_precision(design, np.nan_to_num(1 / noise)))
        return np.asarray(np.einsum("pi,jpq,qi->ij", design, line_covariance, design))

    def surprises(self) -> Floats:
        """Return each value's z-score against what the other values of its row predict.

        It is NaN where the row has no other value.
        """
        information = self._information()
        evidence = self._evidence()
        # The posterior of each row's factor, with each column left out in turn.
        precision = 1 + information.sum(axis=1, keepdims=True) - information
        mean = (evidence.sum(axis=1, keepdims=True) - evidence) / precision

        variance = self.loading**2 / precision + self.unique + self.errors
        z = (self.values - self.intercept - self.loading * mean) / np.sqrt(variance)
        has_other_values = precision > 1 + 1e-9
        return np.where(has_other_values, z, np.nan)

    def _weights(self) -> Floats:
        return np.where(np.isnan(self.values), 0, 1 / (self.unique + self.errors))

    def _information(self) -> Floats:
        """Return w loading^2: what each value adds to the precision of its row's factor."""
        return self._weights() * self.loading * self.loading

    def _evidence(self) -> Floats:
        """Return w loading (x - intercept): what each value adds to precision x mean."""
        return self._weights() * self.loading * np.nan_to_num(self.values - self.intercept)

    def _em_step(self) -> Self:
        """Estimate the factor, standardise it over the rows, and refit each column to it."""
        mean, variance = self.factor()
        sd = np.sqrt(mean.var() + variance.mean())
        mean = (mean - mean.mean()) / sd
        variance = variance / sd**2

        intercept, loading = self._refitted_lines(mean, variance)
        residuals = np.nan_to_num(self.values) - intercept - np.outer(mean, loading)
        expected_squares = residuals**2 + np.outer(variance, loading**2)
        unique = self._refitted_unique(expected_squares)
        return replace(self, intercept=intercept, loading=loading, unique=unique)

    def _refitted_lines(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """Regress each column on a factor with these posterior moments, under the prior.

        A loading under `LEAST_LOADING` is raised to it.
        """
        weights = self._weights()
        design = np.array([np.ones_like(mean), mean])
        precision = _line_precision(design, weights)
        precision[:, 1, 1] += variance @ weights  # since E f^2 = mean^2 + variance
        from_prior = _PRIOR_PRECISION @ np.array([_PRIOR_INTERCEPT, _PRIOR_LOADING])
        moments = (design @ (weights * np.nan_to_num(self.values))).T + from_prior
        intercept, loading = np.linalg.solve(precision, moments[..., None])[..., 0].T
        return intercept, np.maximum(loading, LEAST_LOADING)

    def _refitted_unique(self, expected_squares: Floats) -> Floats:
        """Average the expected square of each residual's unique part, with the imagined rows.

        A residual r is a unique part plus an error. Given r, the unique part has the mean s r and
        the variance unique (1 - s), where s = unique / (unique + error).
        """
        weights = self._weights()
        is_observed = weights > 0
        share = self.unique * weights
        unique_squares = share**2 * expected_squares + self.unique * (1 - share)
        total = unique_squares.sum(axis=0, where=is_observed) + _PRIOR_ROWS * _PRIOR_UNIQUE
        return np.asarray(total / (is_observed.sum(axis=0) + _PRIOR_ROWS))


def _line_precision(design: Floats, weights: Floats) -> Floats:
    """Return X'WX plus the prior's precision, as columns x 2 x 2. `design` is X', 2 x rows."""
    gram = np.einsum("pi,qi,ij->jpq", design, design, weights, optimize=True)
    return np.asarray(gram + _PRIOR_PRECISION)
