"""The array maths, held against calculus and against brute force."""

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.special import expit

from irt.data import cells_of
from irt.models import logistic
from irt.models.em import item_newton
from irt.models.em.abilities import Abilities
from irt.models.em.groups import LevelIntegral
from irt.models.em.item_grid import GridItems
from irt.models.em.priors import HYPERPRIOR, ItemPrior
from irt.models.families import PASS_FAIL
from irt.models.mml.binary import BinaryLikelihood
from irt.models.nodes import Nodes
from irt.models.sufficient_statistics import SufficientStatistics
from irt.stats.linear_algebra import inverted
from tests.support import matrix_of, simulate
from tests.support.em import sample_of

NODES = Nodes.spanning(-6, 6, 0.25)


def finite_differences(function, at, step=1e-5):
    """Of a function that is a sum over columns, by each row of `at` in each column."""
    shifts = step * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape(
        [np.sum(function(at + s) - function(at - s)) / (2 * step) for s in shifts], at.shape
    )


def prior_for(n_parameters):
    return ItemPrior(HYPERPRIOR[:n_parameters, :, 0].copy(), common_slope=False)


@pytest.mark.parametrize("n_parameters", [2, 3, 4])
def test_the_newton_gradient(n_parameters):
    random, prior = np.random.default_rng(0), prior_for(n_parameters)
    counts, points = random.random((2, 9, 3)), np.linspace(-2, 2, 9)
    mode = prior.mean[:, None] + random.normal(0, 0.5, (n_parameters, 3))
    posterior = item_newton.LogPosterior(counts, points, prior, PASS_FAIL)
    gradient, _ = posterior.gradient_and_information(mode)
    expected = finite_differences(posterior.value, mode)
    np.testing.assert_allclose(gradient, expected, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("n_parameters", [2, 3, 4])
def test_the_mml_gradient(n_parameters):
    random = np.random.default_rng(0)
    passes = random.integers(0, 2, (20, 3)).astype(float)
    ones = np.ones((n_parameters, 3))
    likelihood = BinaryLikelihood((passes, 1 - passes), ones, 0.1 * ones, ones, ones)
    at = random.normal(0, 0.5, (n_parameters, 3))
    expected = finite_differences(lambda p: likelihood.value_and_gradient(p)[0], at)
    np.testing.assert_allclose(likelihood.value_and_gradient(at)[1], expected, rtol=1e-5, atol=1e-7)


def test_the_asymptotes_are_the_floor_and_the_ceiling():
    asymptotes = np.array([[-1.0], [-2.0]])
    passes, fails = logistic.probabilities(np.array([-40.0, 40.0]), asymptotes)
    assert passes == pytest.approx(np.ravel(list(logistic.floor_and_ceiling(asymptotes).values())))
    assert passes + fails == pytest.approx(1)


def test_small_matrices_are_inverted():
    roots = np.random.default_rng(0).normal(size=(5, 4, 4))
    matrices = roots @ roots.transpose(0, 2, 1)
    inverses = inverted(matrices.transpose(1, 2, 0)).transpose(2, 0, 1)
    np.testing.assert_allclose(inverses, np.linalg.inv(matrices), rtol=1e-6)


def test_interpolation_is_close_inside_and_straight_outside():
    inside, outside = np.linspace(-6, 6, 101), np.array([-9.0, 8.0])
    assert NODES.weights(inside) @ expit(2 * NODES.points) == pytest.approx(
        expit(2 * inside), abs=1e-4
    )
    assert NODES.weights(outside) @ (3 * NODES.points) == pytest.approx(3 * outside, abs=1e-3)


def test_an_items_posterior_matches_direct_integration():
    abilities, responses, prior = (
        np.array([-1.2, 0.1, 0.4, 1.7]),
        np.array([0, 1, 0, 1]),
        prior_for(2),
    )

    def density(difficulty, log_slope):
        probability = expit(np.exp(log_slope) * (abilities - difficulty))
        standard = (np.array([log_slope, difficulty]) - prior.mean) / prior.sd
        return np.prod(np.where(responses, probability, 1 - probability)) * np.exp(
            -standard @ standard / 2
        )

    total, first, second = (
        integrate.dblquad(lambda b, a, k=k: b**k * density(b, a), -2, 2, -10, 10, epsabs=1e-6)[0]
        for k in range(3)
    )
    counts = (
        (NODES.weights(abilities).T @ np.array([responses, 1 - responses]).T)
        .T[:, :, None]
        .astype(np.float32)
    )
    items = GridItems(np.array([4]), PASS_FAIL)
    items.update(counts, NODES.points, prior)
    summary = items.summarise(counts, NODES.points, prior, NODES.points)
    assert summary.mean[1, 0] == pytest.approx(first / total, abs=0.02)
    assert summary.covariance[1, 1, 0] == pytest.approx(
        second / total - (first / total) ** 2, rel=0.06
    )


@pytest.mark.parametrize("precision", [0.5, 5000])
def test_an_abilitys_posterior_never_collapses_onto_a_node(precision):
    found = Abilities.given(-precision * (NODES.points[None] - 0.31) ** 2 / 2, NODES)
    assert found.mean[0] == pytest.approx(0.31 * precision / (precision + 1), abs=1e-3)
    assert found.sd[0] == pytest.approx((precision + 1) ** -0.5, rel=0.01)


def test_a_groups_effect_is_integrated_out():
    difficulty, responses = np.array([-1.0, 0.0, 0.5]), np.array([1, 1, 0])
    patterns = sample_of(matrix_of([responses]), np.zeros(3, int)).patterns
    log_curves = logistic.log_probabilities(NODES.points[:, None] - difficulty, ())
    found = LevelIntegral(patterns, log_curves, NODES, 0.8, 1.0).subject_log_likelihoods()[0]

    def likelihood(ability):
        return stats.norm(ability, 0.8).expect(
            lambda at: np.prod(expit((2 * responses - 1) * (at - difficulty)))
        )

    low, high = NODES.count // 2 - 6, NODES.count // 2 + 3
    assert found[high] - found[low] == pytest.approx(
        np.log(likelihood(NODES.points[high]) / likelihood(NODES.points[low])), abs=1e-3
    )


def test_dense_and_sparse_evidence_give_the_same_products():
    cells = cells_of(simulate(6, 20).matrix)
    cells = cells.take(np.arange(len(cells)) % 3 > 0)
    dense, sparse = (
        SufficientStatistics.of(cells, PASS_FAIL),
        SufficientStatistics.sparse(cells, PASS_FAIL, cells.row_starts, 0),
    )
    weights, terms = (
        np.random.default_rng(0).random(shape, np.float32) for shape in ((6, 4), (2, 4, 20))
    )
    np.testing.assert_allclose(dense.counts(weights), sparse.counts(weights), rtol=1e-5)
    np.testing.assert_allclose(dense.totals(terms), sparse.totals(terms), rtol=1e-5)
