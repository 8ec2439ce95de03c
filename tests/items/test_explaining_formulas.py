"""The statistics behind `explain` and `dif`, against the same figures worked out another way."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.special import expit

from irt.items.dif.item_model import ItemModels
from irt.items.explanation.effects import term_effects
from irt.stats.clustered_regression import clustered_regression, shared_variance
from irt.stats.regression import meta_regression
from irt.stats.ridge import balanced_folds, cross_validated_ridge
from irt.stats.robust import robust_sd
from irt.stats.tails import saddlepoint_p
from irt.stats.terms import Vocabulary


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_the_saddlepoint_follows_a_skewed_tail(random):
    weights = np.where(np.arange(60) < 10, 0.8, -0.2) + random.normal(0, 0.1, 60)
    probabilities = np.full(60, 0.03)
    sums = ((random.random((200_000, 60)) < probabilities) - probabilities) @ weights
    far = np.quantile(np.abs(sums), 0.999)
    p = saddlepoint_p(weights[None], probabilities[None], np.array([far]))
    assert p.item() == pytest.approx(0.001, rel=0.4)


def test_a_robust_sd_ignores_an_outlier_and_a_blank():
    assert robust_sd([1, 2, 4, 7, 1000, np.nan]) == pytest.approx(3 * 1.4826)


def test_terms_are_weighted_by_count_and_rarity():
    vocabulary = Vocabulary.of(["Sum of 12 x"] * 5 + ["of rare"] * 4 + ["of"])
    assert vocabulary.terms == ["of", "sum"]
    weights = np.array([1, (1 + np.log(3)) * (1 + np.log(2))])
    row = vocabulary.weights(["sum SUM sum of other"]).toarray()[0]
    assert row == pytest.approx(weights / np.linalg.norm(weights))


def test_a_meta_regression_of_a_mean_with_equal_errors():
    """Then the excess is the sample variance, 14 / 3, less the known one."""
    found = meta_regression(np.ones((4, 1)), np.array([1.0, 2, 3, 6]), np.full(4, 2.0))
    assert found.excess_variance == pytest.approx(14 / 3 - 2)
    assert found.coefficients.item() == pytest.approx(3)
    assert found.covariance.item() == pytest.approx(14 / 3 / 4)


def test_a_ridge_solves_its_normal_equations_under_the_better_prior(random):
    design = random.normal(size=(60, 3))
    values = 2 + design @ [1, -1, 0] + random.normal(0, 0.3, 60)
    weights = random.uniform(0.5, 2, 60)
    good_sd = np.array([0.5, 1, 2])
    folds = np.arange(60) % 5

    def solved(rows):
        full = np.column_stack([np.ones(60), design])[rows]
        curvature = full.T * weights[rows] @ full + np.diag([0, *good_sd**-2])
        return np.linalg.solve(curvature, full.T @ (weights * values)[rows])

    ridge = cross_validated_ridge(
        sparse.csr_array(design), values, weights, folds, [np.full(3, 1e-3), good_sd]
    )
    assert [ridge.intercept, *ridge.coefficients] == pytest.approx(solved(folds >= 0), abs=1e-4)
    others = folds != 0
    mean = np.average(values[others], weights=weights[others])
    assert ridge.held_out[0] == pytest.approx(solved(others) @ [1, *design[0]] - mean, abs=1e-4)


def test_folds_are_even_and_keep_groups_whole():
    groups = np.repeat(np.arange(5), [1, 4, 2, 3, 2])
    folds = balanced_folds(groups, 3)
    assert np.bincount(folds).tolist() == [4, 4, 4]
    assert all(len(set(folds[groups == group])) == 1 for group in range(5))


def test_shared_variance_is_the_weighted_mean_product_within_clusters():
    residuals = np.array([1.0, 2, -1, 3, 9])
    variances = np.array([1.0, 1, 2, 2, 1])
    expected = (1 * 2 - 3 / 4) / (1 + 1 / 4)
    assert shared_variance(residuals, variances, np.array([0, 0, 1, 1, 2])) == pytest.approx(
        expected
    )


def test_clustered_errors_are_those_of_the_full_covariance(random):
    clusters = np.arange(60) // 5
    design = np.column_stack([np.ones(60), random.normal(size=12)[clusters]])
    values = random.normal(size=12)[clusters] + random.normal(size=60)
    variances = random.uniform(1.5, 2.5, 60)
    found = clustered_regression(design, values, variances, clusters, np.full(2, 1e6))

    between_rows = np.where(clusters[:, None] == clusters, found.shared, 0)
    np.fill_diagonal(between_rows, variances)
    estimator = np.linalg.solve(design.T / variances @ design, design.T / variances)
    se, _ = found.errors(np.eye(2))
    assert found.shared > 0.1
    assert found.coefficients == pytest.approx(estimator @ values)
    assert se**2 == pytest.approx(np.diag(estimator @ between_rows @ estimator.T))
    assert found.shared_degrees == pytest.approx(12 - 2)


def test_a_terms_effect_is_a_difference_of_means_with_its_clustered_error(random):
    clusters = np.arange(80) // 4
    has_term = (random.random(20) < 0.4)[clusters] ^ (random.random(80) < 0.1)
    residuals = random.normal(size=20)[clusters] + random.normal(size=80)
    variances = random.uniform(1.5, 2.5, 80)
    regression = SimpleNamespace(residuals=residuals, variances=variances)
    term_weights = sparse.csr_array(0.3 * has_term[:, None])
    row = term_effects(["word"], term_weights, regression, clusters).loc["word"]

    weights = 1 / variances
    contrast = weights * np.where(has_term, 1 / (weights @ has_term), -1 / (weights @ ~has_term))
    centred = residuals - np.average(residuals, weights=weights)
    shared = shared_variance(centred, variances, clusters)
    between_items = np.where(clusters[:, None] == clusters, shared, 0)
    np.fill_diagonal(between_items, variances)
    se = np.sqrt(contrast @ between_items @ contrast)
    assert row["effect"] == pytest.approx(contrast @ residuals)
    assert row["upper"] - row["effect"] == pytest.approx(1.96 * se, rel=1e-3)


def test_an_advantage_is_the_mode_of_its_posterior(random):
    ability = random.normal(size=50)
    is_focal = np.arange(50) < 20
    passed = random.random(50) < expit(ability + is_focal)
    is_observed = np.arange(50) % 7 > 0
    models = ItemModels(
        responses=(passed & is_observed)[None].astype(float),
        is_observed=is_observed[None],
        ability=ability,
        is_focal=is_focal,
        slope_mean=1.2,
        slope_sd=0.6,
        fit_dispersion=np.ones(1),
        has_shares=False,
    )

    def loss(parameters):
        level, slope, bend, advantage = parameters
        z = level + slope * ability + bend * (ability**2 - 1) + advantage * is_focal
        from_priors = np.array([level / 5, (slope - 1.2) / 0.6, bend / 0.25, advantage / 2.5])
        return (np.logaddexp(0, z) - passed * z) @ is_observed + from_priors @ from_priors / 2

    advantage, _ = models.advantages()
    assert advantage.item() == pytest.approx(optimize.minimize(loss, np.zeros(4)).x[3], abs=1e-3)
