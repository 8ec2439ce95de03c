"""The one-factor model, the clustered regression and the sweep, against dense linear algebra."""

from itertools import permutations

import numpy as np
import pytest

from irt.stats.clustered_regression import (
    ClusteredRegression,
    clustered_regression,
    shared_variance,
)
from irt.stats.factor import OneFactor
from irt.stats.linear_algebra import inverted

PRIOR_PRECISION = np.diag([1 / 2**2, 1 / 0.5**2])


def measurements(loadings):
    """Simulate 15 rows with gaps. The first has only one value."""
    random = np.random.default_rng(0)
    values = np.outer(random.normal(size=15), loadings) + random.normal(0.3, 0.5, (15, 3))
    values[0, 1:] = values[1, 0] = values[2, 2] = np.nan
    return values, np.where(np.isnan(values), np.nan, random.uniform(0.05, 0.4, (15, 3)))


@pytest.fixture
def model():
    return OneFactor(
        *measurements([0.9, 0.6, 1.2]),
        intercept=np.array([0.2, -0.4, 0.5]),
        loading=np.array([0.8, 0.5, 1.3]),
        unique=np.array([0.1, 0.3, 0.2]),
    )


def conditioned(model, row, without=None):
    """Return the factor's mean and variance given a row's values, and the weights of those."""
    is_used = ~np.isnan(model.values[row]) & (np.arange(3) != without)
    loading = model.loading[is_used]
    noise = (model.unique + model.errors[row])[is_used]
    weights = np.zeros(3)
    weights[is_used] = np.linalg.solve(np.outer(loading, loading) + np.diag(noise), loading)
    mean = weights @ np.nan_to_num(model.values[row] - model.intercept)
    return mean, 1 - weights @ model.loading, weights


def test_the_factor_is_that_of_the_joint_normal_distribution(model):
    means, variances, weights = zip(*(conditioned(model, row) for row in range(15)), strict=True)
    assert np.array(model.factor()) == pytest.approx(np.array([means, variances]))
    assert model.score_weights() == pytest.approx(np.array(weights))


def test_a_surprise_is_against_the_other_values_of_its_row(model):
    expected = np.full((15, 3), np.nan)
    for row in range(1, 15):
        for column in range(3):
            mean, variance, _ = conditioned(model, row, without=column)
            residuals = model.values[row] - model.intercept - model.loading * mean
            variances = model.loading**2 * variance + model.unique + model.errors[row]
            expected[row, column] = residuals[column] / np.sqrt(variances[column])
    assert model.surprises() == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("column", range(3))
def test_a_lines_variance_is_that_of_a_weighted_regression_with_its_prior(model, column):
    design = np.column_stack([np.ones(15), model.factor()[0]])
    precision = PRIOR_PRECISION.copy()
    for row in np.flatnonzero(~np.isnan(model.values[:, column])):
        _, variance, _ = conditioned(model, row, without=column)
        noise = model.unique + model.errors[row] + model.loading**2 * variance
        precision += np.outer(design[row], design[row]) / noise[column]
    expected = np.diag(design @ np.linalg.solve(precision, design.T))
    assert model.line_variance()[:, column] == pytest.approx(expected)


def test_the_fitted_columns_are_their_own_refit_to_the_standardised_factor():
    model = OneFactor.fitted(*measurements([0.9, 0.6, 1.2]))
    mean, variance = model.factor()
    total_variance = mean.var() + variance.mean()
    mean = (mean - mean.mean()) / np.sqrt(total_variance)
    variance = variance / total_variance
    for column in range(3):
        rows = ~np.isnan(model.values[:, column])
        values = model.values[rows, column]
        unique = model.unique[column]
        weights = 1 / (unique + model.errors[rows, column])
        design = np.column_stack([np.ones(15), mean])[rows]
        gram = design.T * weights @ design + np.diag([0, weights @ variance[rows]])
        moments = design.T * weights @ values + PRIOR_PRECISION @ [0, 0.9]
        line = np.linalg.solve(gram + PRIOR_PRECISION, moments)
        squares = (values - design @ line) ** 2 + line[1] ** 2 * variance[rows]
        shares = unique * weights
        total = np.sum(shares**2 * squares + unique * (1 - shares))
        assert [model.intercept[column], model.loading[column]] == pytest.approx(line, abs=2e-4)
        assert unique == pytest.approx((total + 3 * 0.2) / (rows.sum() + 3), abs=2e-4)


def test_a_column_that_goes_against_the_rest_keeps_a_loading_of_0_15():
    assert OneFactor.fitted(*measurements([1.5, 1.5, -1])).loading[2] == pytest.approx(0.15)


@pytest.mark.parametrize(("shared", "within_clusters"), [(0.3, 0.3), (0.7, 0.8 / 2)])
def test_shared_noise_that_cancels_counts_only_up_to_half_of_the_most(shared, within_clusters):
    regression = ClusteredRegression(
        coefficients=np.zeros(2),
        row_covariance=np.diag([0.5, 0.2]),
        cluster_covariance=np.diag([0.1, -0.1]),
        shared=shared,
        most_shared=0.8,
        shared_degrees=7,
    )
    errors, degrees = regression.errors(np.diag([3.0, 2.0]))
    assert errors**2 == pytest.approx([4.5 + 0.9 * shared, 0.8 - 0.4 * within_clusters])
    assert degrees[0] == pytest.approx(7 / (0.72 / (4.5 + 0.72)) ** 2)
    assert degrees[1] > 1e6


@pytest.mark.parametrize("sizes", [[2, 7, 1, 4, 3, 5], [20, 2]])
def test_uneven_clusters_are_counted_by_kish_less_what_the_fit_uses_up(sizes):
    random = np.random.default_rng(1)
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    design = np.column_stack([np.ones(22), random.normal(size=22)])
    values = 3 * (-1.0) ** clusters + 4 + random.normal(size=22)
    variances = random.uniform(1.5, 4, 22)
    regression = clustered_regression(design, values, variances, clusters, np.array([0.4, 3]))

    weighted = design.T / variances
    inverse = np.linalg.inv(weighted @ design + np.diag([1 / 0.4**2, 1 / 3**2]))
    coefficients = inverse @ weighted @ values
    leverages = []
    for cluster in range(len(sizes)):
        weights = (clusters == cluster) / variances
        centre = np.average(design, axis=0, weights=weights)
        leverages.append(weights.sum() * centre @ inverse @ centre)
    n_clusters = 22**2 / np.square(sizes).sum()
    degrees = max(n_clusters * (1 - np.mean(leverages)), 1)
    pairs = np.array([(a, b) for a, b in permutations(range(22), 2) if clusters[a] == clusters[b]])
    products = (values - design @ coefficients)[pairs].prod(axis=1)
    shared = np.average(products, weights=1 / variances[pairs].prod(axis=1))

    assert regression.coefficients == pytest.approx(coefficients)
    assert regression.shared_degrees == pytest.approx(degrees)
    assert regression.shared == pytest.approx(shared * n_clusters / degrees)
    assert regression.most_shared == variances.min()


@pytest.mark.parametrize(
    ("clusters", "shared"), [([0, 1, 2], 0), ([0, 1, 1], 0), ([0, 0, 1], 0.5 * 0.6)]
)
def test_the_shared_variance_is_0_without_a_pair_and_never_negative(clusters, shared):
    residuals = np.array([0.5, 0.6, -2])
    variances = np.array([1.5, 2, 3])
    assert shared_variance(residuals, variances, np.array(clusters)) == pytest.approx(shared)


def test_a_singular_matrix_is_inverted_with_a_pivot_of_a_millionth_of_its_diagonal():
    singular = np.array([[4.0, 6], [6, 9]])
    regular = np.array([[4.0, 1], [1, 3]])
    inverses = inverted(np.stack([singular, regular], axis=-1))
    assert inverses[..., 0] == pytest.approx(np.linalg.inv(singular + np.diag([0, 9e-6])))
    assert inverses[..., 1] == pytest.approx(np.linalg.inv(regular))
