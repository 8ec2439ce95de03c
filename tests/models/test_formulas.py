"""Formulas of the fit, each held against a value that is worked out in another way."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import expit

import irt
from irt.data import cells_of
from irt.models import logistic
from irt.models.design import block_codes
from irt.models.em.coupling import mixed_derivatives, widened_covariance
from irt.models.em.sandwich import sandwich_sd_from_means
from irt.models.families import PASS_FAIL, Graded
from irt.models.mml.graded import GradedLikelihood
from irt.models.nodes import Nodes
from irt.models.prediction import Curves, Predictor, group_information
from irt.models.rescaling import rescaled
from irt.models.result import predictable_benchmarks, unusual_results
from irt.models.sufficient_statistics import SufficientStatistics
from tests.support import matrix_of, simulate
from tests.support.scores import grades, scores

NODES = Nodes.spanning(-6, 6, 0.1)


def test_the_mixed_derivatives_of_a_pass():
    slope = 1.5
    points = NODES.points.astype(float)
    z = slope * (points - 0.4)
    log_curves = logistic.log_probabilities(z[:, None], ())
    derivatives = mixed_derivatives(log_curves, np.array([[np.log(slope)], [0.4]]), NODES)
    by_log_slope, by_difficulty = derivatives[:, logistic.PASS, :, 0]
    p = expit(z)  # By ability, log p has the derivative slope x (1 - p).
    assert by_difficulty == pytest.approx(slope**2 * p * (1 - p), abs=0.01)
    assert by_log_slope == pytest.approx(slope * (1 - p) * (1 - z * p), abs=0.01)


@pytest.mark.parametrize(("lost", "variance"), [(1, 1 / 3), (40, 0.25 / 0.15)])
def test_lost_information_widens_a_variance_up_to_a_cap(lost, variance):
    covariance = np.diag([0.25, 1.0])[..., None]
    widened = widened_covariance(covariance, np.diag([lost, 0.0])[..., None])
    assert widened[..., 0] == pytest.approx(np.diag([variance, 1]))


def test_the_sandwich_response_by_response():
    responses = np.array([[1, 0, 1], [0, 0, 1]])
    ability = np.array([0.7, -0.4])
    slope = np.array([0.8, 1.5, 1.1])
    difficulty = np.array([0.1, 0.9, -1.0])
    se = np.array([0.3, 0.6, 3.0])
    curves = Curves(NODES, (slope * (NODES.points[:, None] - difficulty)).astype(np.float32))
    statistics = SufficientStatistics.of(cells_of(matrix_of(responses)), PASS_FAIL)

    p = expit(slope * (ability[:, None] - difficulty))
    information = slope**2 * p * (1 - p)
    meat = 1 + ((slope * (responses - p)) ** 2).sum(axis=1)
    bread = 1 + (information * (1 - np.minimum(information * se**2, 0.8))).sum(axis=1)
    sd = sandwich_sd_from_means(statistics, Predictor(curves, ability, np.ones(2)), se)
    assert sd == pytest.approx(np.sqrt(meat) / bread, rel=1e-3)


def test_the_graded_scores_are_the_derivatives_of_the_log_terms():
    matrix = grades(60, 1).matrix
    family = Graded.of(matrix, PASS_FAIL)
    statistics = SufficientStatistics.of(family.counted(cells_of(matrix), matrix), family)
    likelihood = GradedLikelihood.of(statistics, family)
    point = 35
    numeric = approx_fprime(
        likelihood.start.ravel(), lambda at: likelihood.log_terms(at[:, None])[:, point, 0]
    )
    assert likelihood.scores(likelihood.start)[:, :, point, 0] == pytest.approx(numeric, abs=1e-5)


def test_infit_outfit_and_the_log_likelihood_cell_by_cell():
    matrix = simulate(25, 40).matrix
    fit = irt.fit(matrix)
    responses = matrix.wide().to_numpy()
    p = fit.curves(fit.subjects["ability"]).to_numpy()
    squared = (responses - p) ** 2
    variance = p * (1 - p)
    for table, axis in ((fit.subjects, 1), (fit.items, 0)):
        assert list(table["infit"]) == pytest.approx(squared.sum(axis) / variance.sum(axis), 0.01)
        assert list(table["outfit"]) == pytest.approx((squared / variance).mean(axis), 0.03)
    assert fit.log_likelihood == pytest.approx(stats.bernoulli(p).logpmf(responses).sum(), 1e-3)


def test_the_outfit_of_scores_cell_by_cell():
    matrix = scores(25, 40).matrix
    fit = irt.fit(matrix)
    mean = fit.curves(fit.subjects["ability"]).to_numpy()
    variance = fit.details["dispersion"] * mean * (1 - mean)
    standardised = (matrix.wide().to_numpy() - mean) ** 2 / variance
    assert list(fit.subjects["outfit"]) == pytest.approx(standardised.mean(axis=1), 0.03)
    assert list(fit.items["outfit"]) == pytest.approx(standardised.mean(axis=0), 0.03)


def test_a_group_tells_what_generalised_least_squares_says():
    """Four items of variance 2 each, of which 0.49 is their shared effect."""
    covariance = np.full((4, 4), 0.49) + np.eye(4) * (2 - 0.49)
    expected = np.linalg.inv(covariance).sum()
    assert group_information(np.array(4 / 2), np.array(4), 0.7) == pytest.approx(expected)


def test_an_uncertain_line_widens_errors_as_a_simulation_does():
    fit = irt.fit(simulate(10, 40).matrix)
    covariance = np.array([[0.04, -0.01], [-0.01, 0.02]])
    random = np.random.default_rng(0)
    shift, stretch = random.multivariate_normal([0.5, 2], covariance, 100_000).T
    ability, se = fit.subjects[["ability", "se"]].iloc[0]
    simulated = shift + stretch * ability + 2 * se * random.normal(size=len(shift))
    moved = rescaled(fit, 0.5, 2, covariance).subjects.iloc[0]
    assert [moved["ability"], moved["se"]] == pytest.approx(
        [simulated.mean(), simulated.std()], abs=0.01
    )
    assert moved["upper"] - moved["ability"] == pytest.approx(1.96 * moved["se"], rel=1e-3)


@pytest.mark.parametrize(
    ("n_absent", "n_items", "is_block"), [(2, 20, True), (1, 20, False), (2, 19, False)]
)
def test_a_block_lacks_a_quarter_of_the_subjects_and_has_twenty_items(n_absent, n_items, is_block):
    values = np.ones((8, 60))
    values[:n_absent, :n_items] = np.nan
    codes = block_codes(cells_of(matrix_of(values)))
    assert list(codes) == [int(is_block)] * n_items + [0] * (60 - n_items)


def test_a_subject_that_stands_out_on_one_benchmark_is_found():
    wide = simulate(30, 600).matrix.wide()
    weakest = wide.mean(axis=1).idxmin()
    wide.loc[weakest, wide.columns[:150]] = wide.iloc[:, :150].max()
    parts = [
        irt.ResponseMatrix.from_wide(wide.iloc[:, 150 * k : 150 * (k + 1)]).with_facts(name=name)
        for k, name in enumerate("abcd")
    ]
    fit = irt.fit(irt.merge(*parts, suite=True))
    first = unusual_results(fit)[0]
    assert (first.subject, first.benchmark, first.z > 0) == (weakest, "a", True)
    assert fit.subjects["effect_a"].idxmax() == weakest
    assert predictable_benchmarks(fit) == list("abcd")
