"""The default fit's posteriors of ability, and the corrections and caps on its errors."""

import numpy as np
import pytest
from scipy.special import expit

import irt
from irt.data import cells_of
from irt.models import logistic
from irt.models.em import abilities, fit_em, groups
from irt.models.em.abilities import Abilities
from irt.models.em.coupling import mixed_derivatives, unseen_variance, widened_covariance
from irt.models.em.item_posterior import ItemStep, ItemUpdate, Moments
from irt.models.em.iteration import FitInProgress
from irt.models.em.priors import ItemPrior
from irt.models.em.sandwich import sandwich_sd_from_log_terms, sandwich_sd_from_means
from irt.models.em.start import rough_start
from irt.models.em.summary import final_estimates, raw_estimates
from irt.models.families import PASS_FAIL, Continuous
from irt.models.nodes import Nodes
from irt.models.options import SPECIFICATIONS
from irt.models.prediction import Curves, Predictor
from irt.models.sufficient_statistics import SufficientStatistics
from tests.support import matrix_of, simulate
from tests.support.em import sample_of

NODES = Nodes.spanning(-6, 6, 0.25)


def normal_log_likelihoods(peaks, precision):
    return -precision * (NODES.points - np.asarray(peaks)[:, None]) ** 2 / 2


def test_abilities_worked_out_in_blocks_have_the_normal_posteriors(monkeypatch):
    monkeypatch.setattr(abilities, "_MOST_VALUES_HELD", 2 * NODES.count)
    peaks = np.array([0.4, -1.0, 1.5])
    posteriors = Abilities.given(normal_log_likelihoods(peaks, 3), NODES)
    assert posteriors.kept is None
    assert posteriors.mean == pytest.approx(0.75 * peaks, abs=1e-4)
    assert posteriors.sd == pytest.approx(np.full(3, 0.5), abs=1e-4)
    mean_square = posteriors.weights(NODES) @ NODES.points**2
    assert mean_square == pytest.approx((0.75 * peaks) ** 2 + 0.25, abs=1e-4)


def test_an_ability_is_no_surer_than_a_uniform_over_one_step_of_the_grid():
    posteriors = Abilities.given(-1000.0 * np.abs(NODES.points[None] - 9), NODES)
    step = posteriors.grid[1] - posteriors.grid[0]
    assert posteriors.sd[0] == pytest.approx(step / np.sqrt(12))


@pytest.mark.parametrize(("precision", "subdivisions"), [(-0.5, 3), (0.4, 3), (0.5, 4), (7.9, 8)])
def test_the_grid_of_abilities_suits_the_narrowest_posterior(precision, subdivisions):
    """Its step is at most 1.2 / sqrt(1 + precision), where a negative precision counts as 0."""
    nodes = Nodes(-15.0, 3.0, 11)
    posteriors = Abilities.given(-precision * nodes.points[None] ** 2 / 2, nodes)
    assert posteriors.grid[1] - posteriors.grid[0] == pytest.approx(3 / subdivisions)


def test_testlets_have_the_posteriors_that_a_plain_sum_gives(monkeypatch):
    """Seventeen subjects share seven patterns, which are worked out in several blocks."""
    monkeypatch.setattr(groups, "_VALUES_PER_BLOCK", 3 * NODES.count)
    monkeypatch.setattr(groups, "_TESTLETS_PER_BLOCK", 5)
    responses = np.random.default_rng(0).integers(0, 2, (17, 4))
    group = np.array([1, 0, 1, 0])
    difficulty = np.array([-1.0, 0.2, 0.5, 1.1])
    log_curves = logistic.log_probabilities(NODES.points[:, None] - difficulty, ())
    patterns = sample_of(matrix_of(responses), group).patterns
    integral = groups.LevelIntegral(patterns, log_curves, NODES, 0.7, 1.0)
    weights = Abilities.given(integral.subject_log_likelihoods(), NODES).weights(NODES)
    testlets = integral.effects(weights).rescaled(0.3, 1.2)
    levels = integral.posteriors(weights, 0.3, 1.2, NODES)
    assert (patterns.count, levels.n_testlets.sum()) == (7, pytest.approx(34, abs=1e-3))

    ability, *effects = np.meshgrid(*[np.linspace(-4.5, 4.5, 25)] * 3)
    prior = np.exp(-(ability**2 + (effects[0] ** 2 + effects[1] ** 2) / 0.7**2) / 2)
    squared_effects = 0
    for subject in range(17):
        posterior = prior.copy()
        for item, response in enumerate(responses[subject]):
            z = ability + effects[group[item]] - difficulty[item]
            posterior *= expit(z if response else -z)
        for testlet, effect in enumerate(effects, 2 * subject):
            level = (ability + effect - 0.3) / 1.2
            mean, mean_square, squared_effect = (
                np.average(values, weights=posterior) for values in (level, level**2, effect**2)
            )
            assert testlets.mean[testlet] == pytest.approx(mean, abs=1e-3)
            assert testlets.sd[testlet] == pytest.approx(np.sqrt(mean_square - mean**2), abs=1e-3)
            squared_effects += squared_effect
    assert levels.squared_effects == pytest.approx(squared_effects, rel=1e-3)

    # The counts place each item's passes at the levels of those who passed it.
    passes = patterns.statistics.counts(levels.weights)[logistic.PASS]
    level_of_response = testlets.mean.reshape(17, 2)[:, group]
    assert NODES.points @ passes == pytest.approx((responses * level_of_response).sum(0), abs=0.01)


@pytest.mark.parametrize("largest_share", [0.8, 0.9, 3.0])
def test_at_most_85_percent_of_the_information_is_lost_in_any_direction(largest_share):
    covariance = np.array([[0.3, 0.1], [0.1, 0.8]])
    lost = np.array([[2.0, -0.4], [-0.4, 0.5]])
    lost /= np.linalg.eigvals(covariance @ lost).real.max()
    expected = np.linalg.inv(np.linalg.inv(covariance) - min(largest_share, 0.85) * lost)
    widened = widened_covariance(covariance[..., None], largest_share * lost[..., None])
    assert widened[..., 0] == pytest.approx(expected)


ITEM_PRIOR = ItemPrior(np.log([[1.4, 0.5], [1.3, 2.0]]), common_slope=False)
ITEM_MEAN = np.array([0.4, -0.3])  # standardised by that prior
ITEM_COVARIANCE = np.array([[0.5, 0.1], [0.1, 0.3]])  # likewise
OFFSET = 0.5
ITEM = (ITEM_PRIOR.mean + ITEM_PRIOR.sd * ITEM_MEAN + [0, OFFSET])[:, None]
LOG_CURVES = PASS_FAIL.log_terms(logistic.linear_predictor(NODES.points, ITEM))
NODE = 27


def hidden_variance(n_passes):
    """Return the gain of the effects, given passes at one node.

    The effects have the sd 1. Two have the variance 0.2, and five that their responses say nothing
    of keep 1. Their mean squares add up to 8.
    """
    products = ITEM_COVARIANCE + np.outer(ITEM_MEAN, ITEM_MEAN)
    moments = Moments(ITEM_MEAN[:, None], np.diag(products)[:, None], products[0, 1:], None)
    counts = np.zeros_like(LOG_CURVES)
    counts[logistic.PASS, NODE] = n_passes
    step = ItemStep(
        counts, NODES, ITEM_PRIOR, np.array([OFFSET]), ItemUpdate(LOG_CURVES, moments, 0)
    )
    levels = groups.LevelPosteriors(None, np.array([0.2, 1.0]), np.array([2, 5]), 8.0, None)
    return unseen_variance(step, levels, 1.0)


def test_effects_gain_the_variance_that_the_items_hide_from_them():
    covariance = ITEM_COVARIANCE * np.outer(ITEM_PRIOR.sd, ITEM_PRIOR.sd)
    derivatives = mixed_derivatives(LOG_CURVES, ITEM, NODES)[:, logistic.PASS, NODE, 0]
    expected = 2 * 0.2**2 * derivatives @ covariance @ derivatives
    assert hidden_variance(2) == pytest.approx(expected, rel=1e-4)


def test_effects_gain_at_most_five_percent():
    assert hidden_variance(5000) == pytest.approx(0.05 * 8)


def sandwich(scores, information, difficulty_se):
    leverage = np.minimum(information * difficulty_se**2, 0.8)
    return np.sqrt(1 + (scores**2).sum(axis=1)) / (1 + (information * (1 - leverage)).sum(axis=1))


def test_the_sandwich_of_scores_divides_by_their_dispersion():
    shares = np.array([[0.9, 0.2, 1.0], [0.1, 0.45, 0.6]])
    ability = np.array([0.7, -0.4])
    slope = np.array([0.8, 1.5, 1.1])
    difficulty = np.array([0.1, 0.9, -1.0])
    se = np.array([0.3, 0.2, 3.0])
    family = Continuous(0.3)
    curves = Curves(NODES, slope * (NODES.points[:, None] - difficulty), family)
    statistics = SufficientStatistics.of(cells_of(matrix_of(shares)), family)

    mean = expit(slope * (ability[:, None] - difficulty))
    expected = sandwich(slope * (shares - mean) / 0.3, slope**2 * mean * (1 - mean) / 0.3, se)
    sd = sandwich_sd_from_means(statistics, Predictor(curves, ability, np.ones(2)), se)
    assert sd == pytest.approx(expected, rel=1e-3)


def test_the_sandwich_from_log_terms_is_that_of_passes_when_there_are_two_grades():
    responses = np.array([[1, 0, 1], [0, 1, 0]])
    ability = np.array([0.7, -0.4])
    slope = np.array([0.8, 1.5, 1.1])
    difficulty = np.array([0.1, 0.9, -1.0])
    se = np.array([0.3, 0.6, 3.0])
    log_curves = PASS_FAIL.log_terms(slope * (NODES.points[:, None] - difficulty))
    statistics = SufficientStatistics.of(cells_of(matrix_of(responses)), PASS_FAIL)

    mean = expit(slope * (ability[:, None] - difficulty))
    expected = sandwich(slope * (responses - mean), slope**2 * mean * (1 - mean), se)
    sd = sandwich_sd_from_log_terms(statistics, log_curves, NODES, ability, se)
    assert sd == pytest.approx(expected, rel=5e-3)


def fit_in_progress(matrix, model="2pl", iterations=4):
    sample = sample_of(matrix)
    fit = FitInProgress(sample, rough_start(sample, SPECIFICATIONS[model]))
    for _ in range(iterations):
        fit.iterate()
    return fit


def posterior_covariance(fit):
    return fit.items.summarise(fit.counts, fit.nodes.points, fit.prior, fit.nodes.points).covariance


@pytest.mark.parametrize(("typical_sd", "is_widened"), [(0.149, False), (0.151, True)])
def test_items_errors_are_widened_once_a_typical_ability_is_loose(typical_sd, is_widened):
    fit = fit_in_progress(simulate(12, 20).matrix)
    fit.ability_sd = typical_sd * np.sqrt(np.linspace(0.5, 1.5, 12))
    widening = raw_estimates(fit).items["se"] / np.sqrt(posterior_covariance(fit)[1, 1])
    assert (widening.max() > 1 + 1e-4) == is_widened


def test_widening_takes_no_slopes_variance_past_its_priors():
    fit = fit_in_progress(simulate(12, 20).matrix)
    fit.ability_sd = np.full(12, 3.0)
    summary = fit.items.summarise(fit.counts, fit.nodes.points, fit.prior, fit.nodes.points)
    variance = summary.covariance[0, 0]
    items = raw_estimates(fit).items
    total = (items["discrimination_se"] / items["discrimination"]) ** 2
    widened = total - 3.0**2 / 12 - fit.prior.added_variance(summary.mean[0], variance)
    assert max(widened / np.maximum(variance, fit.prior.sd[0] ** 2)) == pytest.approx(1, rel=1e-4)


@pytest.mark.parametrize("n_subjects", [3, 10])
def test_an_error_loses_its_leverage_on_the_scale_but_at_most_half_its_variance(n_subjects):
    fit = fit_in_progress(simulate(n_subjects, 30).matrix)
    fit.ability_sd = np.full(n_subjects, 2.0)  # This is wider than any sandwich.
    ability = (fit.ability - fit.ability.mean()) / fit.ability.std()
    leverage = np.minimum((1 + ability**2) / n_subjects, 0.5)
    expected = 2 / fit.ability.std() * np.sqrt(1 - leverage)
    assert final_estimates(fit).subjects["se"] == pytest.approx(expected)


@pytest.mark.parametrize(("sd", "reported_sd"), [(0.0039, 0.0039), (0.0041, 1.0)])
def test_abilities_within_a_hundredth_of_the_least_error_keep_the_priors_unit(sd, reported_sd):
    fit = fit_in_progress(simulate(4, 20).matrix)
    fit.ability = 0.2 + sd * np.array([-1, 1, -1, 1])
    fit.ability_sd = np.array([0.4, 0.6, 0.7, 0.9])
    ability = final_estimates(fit).predictor.ability
    assert ability == pytest.approx(reported_sd * np.array([-1, 1, -1, 1]))


@pytest.mark.parametrize(("step", "n_more"), [(2.0, 1), (0.5, 3), (0.11, 11), (0.03, 32)])
def test_saved_curves_reach_past_the_nodes_by_1_2_sds_or_32_nodes(step, n_more):
    fit = fit_in_progress(simulate(6, 10).matrix)
    fit.nodes = Nodes(-step * 6, step, fit.nodes.count)
    saved = raw_estimates(fit).predictor.curves.nodes
    assert saved.first == pytest.approx(fit.nodes.first - n_more * step)
    assert saved.last == pytest.approx(fit.nodes.last + n_more * step)


def test_the_nodes_are_at_most_eight_tenths_of_an_sd_apart_however_flat_the_items():
    fit = fit_in_progress(matrix_of(np.eye(4)), iterations=0)
    reach = 3.5 + 0.8 / 2  # Every ability starts at 0, with an sd of 1.
    expected = Nodes.amply_spanning(-reach, reach, 0.8)
    assert fit.nodes.points == pytest.approx(expected.points, abs=1e-5)


def test_under_a_shared_slope_a_change_of_unit_counts_as_a_movement():
    fit = fit_in_progress(simulate(30, 200).matrix, "rasch", iterations=0)
    assert fit.iterate_to(0.01, 50)
    off_scale = FitInProgress(fit.sample, fit.as_start()._replace(prior=fit.prior.rescaled(0, 1.1)))
    off_scale.iterate()
    assert off_scale.remaining > 0.5


def test_a_slopes_error_allows_for_the_sample_of_subjects_that_sets_the_unit():
    matrix = simulate(5, 30).matrix
    in_sample = fit_em(sample_of(matrix), SPECIFICATIONS["2pl"])
    slope = in_sample.items["discrimination"]
    slope_se = in_sample.items["discrimination_se"]

    variance = 1 / (2 * 5 - 2)
    mean = 2 * variance + np.log(1 + np.mean(in_sample.subjects["se"] ** 2)) / 2
    points, weights = np.polynomial.hermite_e.hermegauss(20)
    unit = np.exp(mean + np.sqrt(variance) * points)[:, None]
    squared_errors = (unit * slope_se) ** 2 + (unit * slope - slope) ** 2
    expected = np.sqrt(np.average(squared_errors, axis=0, weights=weights))
    assert list(irt.fit(matrix, "2pl").items["discrimination_se"]) == pytest.approx(
        expected, rel=1e-4
    )
