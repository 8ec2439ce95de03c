"""Where the default fit's priors start, and the caps and bounds of their steps."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime

from irt.models.em.groups import LevelPosteriors, first_sd, improved_sd
from irt.models.em.prior_step import (
    gradient_and_covariance,
    improved_prior,
    slope_variance_estimate,
)
from irt.models.em.priors import ItemPrior
from irt.models.em.start import rough_start
from irt.models.families import PASS_FAIL
from irt.models.nodes import Nodes
from irt.models.options import SPECIFICATIONS
from tests.support import matrix_of, simulate
from tests.support.em import normal_moments, sample_of


def prior_of(log_slope=(0.3, -0.6), difficulty=(0.8, 0.4), common_slope=False):
    """Each pair is a mean and a log sd."""
    return ItemPrior(np.array([log_slope, difficulty], float), common_slope)


def measured(prior, values, noise):
    """Return the moments of items whose parameters were measured with normal noise of this sd."""
    share_left = noise**2 / (noise**2 + prior.sd[:, None] ** 2) * np.ones_like(values)
    return normal_moments(prior.standardised(values) * (1 - share_left), share_left)


def items_from(prior, n_items, noise=0.0):
    u = np.random.default_rng(0).normal(size=(2, n_items))
    u = (u - u.mean(axis=1, keepdims=True)) / u.std(axis=1, keepdims=True)
    return prior.mean[:, None] + np.hypot(prior.sd, noise)[:, None] * u


def improved(prior, moments):
    return improved_prior(prior, moments, prior.bounds()[0])


def newton_step(prior, moments):
    gradient, covariance = gradient_and_covariance(prior, moments)
    return covariance @ gradient


def test_items_that_say_nothing_leave_the_hyperprior_of_the_methods_page():
    """The slope is 1, and the mean difficulty 0, so that logits and abilities are alike."""
    values = np.array([[0.0, -0.6], [0.0, np.log(2)], [-2.0, -0.3], [-3.5, -0.9]])
    centre = np.array([0, np.log(0.35), 0, np.log(2), -3, np.log(0.5), -3, np.log(0.5)])
    width = np.array([1.5, 0.6, 4, 0.8, 1, 0.4, 1, 0.4])
    silent = normal_moments(np.zeros((4, 3)), np.ones((4, 3)))
    gradient, covariance = gradient_and_covariance(ItemPrior(values, False), silent)
    assert gradient == pytest.approx((centre - values.ravel()) / width**2)
    assert np.linalg.inv(covariance).diagonal()[1:] == pytest.approx((width**-2 + 1)[1:])


def test_the_gradient_and_information_are_those_of_the_marginal_likelihood():
    prior = prior_of()
    values = items_from(prior, 2000, noise=0.5)

    def log_posterior(flat):
        mean, log_sd = flat.reshape(2, 2).T
        marginal = stats.norm(mean[:, None], np.hypot(np.exp(log_sd), 0.5)[:, None])
        in_logits = [*flat[:2], flat[2] * np.exp(flat[0]), flat[3] + flat[0]]
        hyperprior = stats.norm([0, np.log(0.35), 0, np.log(2)], [1.5, 0.6, 4, 0.8])
        return marginal.logpdf(values).sum() + hyperprior.logpdf(in_logits).sum()

    def slopes_at(flat):
        return approx_fprime(flat - 5e-6, log_posterior, 1e-5)

    gradient, covariance = gradient_and_covariance(prior, measured(prior, values, 0.5))
    at = prior.values.ravel()
    assert gradient == pytest.approx(slopes_at(at), abs=0.03)
    information = -approx_fprime(at, slopes_at, 1e-3)
    assert np.linalg.inv(covariance) == pytest.approx(information, rel=0.01, abs=2)


def test_the_information_is_at_least_seven_tenths_of_that_from_the_scores():
    """Items far wider than the prior have scores that are far larger than its curvature."""
    prior = prior_of()
    moments = measured(prior, items_from(prior_of((0.3, 0.9), (0.8, 1.9)), 3000), 0.0)
    _, covariance = gradient_and_covariance(prior, moments)
    squared_scores = ((moments.second[1] - 1) ** 2).sum()
    assert np.linalg.inv(covariance)[3, 3] == pytest.approx(0.7 * squared_scores, rel=0.01)


def test_more_than_three_thousand_items_weigh_as_three_thousand():
    prior = prior_of()
    values = items_from(prior_of((0.35, -0.5)), 3000)
    once, twice = (measured(prior, np.tile(values, n), 0.3) for n in (1, 2))
    assert improved(prior, twice).values == pytest.approx(improved(prior, once).values)
    assert improved(prior, twice).errors() == pytest.approx(improved(prior, once).errors())


def test_a_short_step_is_taken_whole_and_all_but_reaches_the_peak():
    truth = prior_of((0.35, -0.55), (0.7, 0.45))
    prior = prior_of()
    moments = measured(prior, items_from(truth, 2000, 0.5), 0.5)
    values = improved(prior, moments).values
    assert (values - prior.values).ravel() == pytest.approx(newton_step(prior, moments))
    assert values == pytest.approx(truth.values, abs=0.015)


def test_a_long_step_keeps_its_direction_and_moves_no_value_by_more_than_a_half():
    prior = prior_of(log_slope=(2.5, -3.0), difficulty=(0.0, -2.0))
    silent = normal_moments(np.zeros((2, 5)), np.ones((2, 5)))
    step = newton_step(prior, silent)
    change = (improved(prior, silent).values - prior.values).ravel()
    assert change == pytest.approx(step * 0.5 / np.abs(step).max())


@pytest.mark.parametrize(("sd", "longest"), [(0.8, 0.5), (1.2, 0.6), (3.0, 1.5)])
def test_the_mean_difficulty_moves_at_most_half_a_logit_or_half_its_sd(sd, longest):
    prior = prior_of((0.0, 0.0), (90.0, np.log(sd)), common_slope=True)
    silent = normal_moments(np.zeros((2, 5)), np.ones((2, 5)))
    assert improved(prior, silent).values[1, 0] == pytest.approx(90 - longest)


@pytest.mark.parametrize(
    ("log_slope", "truth", "column", "bound"),
    [
        ((3.49, 0.0), (3.8, 0.0), 0, 3.5),
        ((-3.99, 0.0), (-4.3, 0.0), 0, -4.0),
        ((0.0, 0.29), (0.0, 0.6), 1, 0.3),
        ((0.0, -3.99), (0.0, -4.3), 1, -4.0),
    ],
)
def test_the_prior_of_the_log_slope_stops_at_its_bounds(log_slope, truth, column, bound):
    prior = prior_of(log_slope)
    moments = measured(prior, items_from(prior_of(truth), 500), 0.0)
    assert improved(prior, moments).values[0, column] == pytest.approx(bound)


def test_a_value_that_presses_on_its_bound_is_taken_as_known():
    prior = prior_of(log_slope=(0.2, 0.3))
    moments = measured(prior, items_from(prior_of((0.4, 0.6), (0.9, 0.5)), 500), 0.4)
    gradient, covariance = gradient_and_covariance(prior, moments)
    others = [0, 2, 3]
    step = np.linalg.solve(np.linalg.inv(covariance)[np.ix_(others, others)], gradient[others])
    change = (improved(prior, moments).values - prior.values).ravel()
    assert change == pytest.approx(np.insert(step, 1, 0))


def test_a_value_on_its_bound_may_move_back_inside():
    prior = prior_of(log_slope=(0.2, 0.3))
    moments = measured(prior, items_from(prior_of((0.2, 0.1)), 500), 0.0)
    assert 0 < improved(prior, moments).values[0, 1] < 0.2


def test_one_step_estimates_the_variance_of_the_log_slopes():
    prior = prior_of(log_slope=(0.3, np.log(0.35)))
    values = items_from(prior_of(log_slope=(0.3, np.log(0.2))), 5000, noise=1.0)
    estimate, error = slope_variance_estimate(prior, measured(prior, values, 1.0))
    assert estimate == pytest.approx(0.2**2, abs=0.02)
    assert error == pytest.approx(1.12 * np.sqrt(2 / 5000), rel=0.15)


def test_a_prior_follows_the_scale_and_keeps_its_logits_at_the_flattest_slope():
    prior = prior_of()
    moved = prior.rescaled(0.5, 2.0)
    assert moved.slope == pytest.approx(2 * prior.slope)
    assert [moved.mean[1], moved.sd[1]] == pytest.approx([0.15, prior.sd[1] / 2])
    flattest = prior.rescaled(0.0, 1e-4)
    assert flattest.slope == pytest.approx(np.exp(-4))
    assert flattest.in_logits()[1] == pytest.approx(prior.in_logits()[1])


def test_a_ceiling_alone_learns_no_floor_until_one_is_added():
    prior = prior_of().with_ceiling(-2.5)
    assert prior.varies.tolist() == [True, True, False, True]
    with_both = prior.with_floor(-1.2)
    assert (with_both.varies.all(), with_both.mean[2:].tolist()) == (True, [-1.2, -2.5])


def test_an_uncertain_prior_adds_to_the_variance_of_each_log_slope():
    covariance = np.diag([0.04, 0.09, 1.0, 2.0])
    covariance[0, 1] = covariance[1, 0] = 0.02
    prior = replace(prior_of(log_slope=(0.3, np.log(0.5))), covariance=covariance)
    expected = []
    for mean, variance, weight in [(0.9, 0.1, 0.4), (-0.2, 0.4, 1.0)]:
        derivative = weight * np.array([1, 2 * (mean - 0.3)])
        of_estimate = derivative @ covariance[:2, :2] @ derivative
        expected.append(of_estimate + variance * weight * (np.exp(2 * 0.09) - 1))
    added = prior.added_variance(np.array([0.9, -0.2]), np.array([0.1, 0.4]))
    assert added == pytest.approx(expected)


def test_a_slope_that_all_items_share_has_all_but_no_spread():
    prior = prior_of(common_slope=True)
    assert prior.steep_slope(3) == pytest.approx(np.exp(0.3), rel=1e-3)
    assert prior.rescaled(0, 1.7).slope == pytest.approx(1.7 * np.exp(0.3))


def levels_with(squared_effect, sd):
    scores = np.asarray(squared_effect) / sd**2 - 1
    n_testlets = np.array([len(scores)])
    return LevelPosteriors(None, None, n_testlets, np.sum(squared_effect), scores @ scores)


def test_the_sd_of_group_effects_takes_a_scoring_step_under_its_hyperprior():
    squared_effect = np.array([0.2, 0.9, 1.3])
    scores = squared_effect / 0.8**2 - 1
    information = scores @ scores + 2
    gradient = scores.sum() + 0.1 / 0.8**2 - np.log(0.8 / 0.5)
    expected = (0.8 * np.exp(gradient / information), information**-0.5)
    assert improved_sd(0.8, levels_with(squared_effect, 0.8), 0.1) == pytest.approx(expected)


@pytest.mark.parametrize(("variance_ratio", "step"), [(2, 0.4), (0.5, -0.4)])
def test_the_sd_of_group_effects_keeps_to_short_steps(variance_ratio, step):
    levels = levels_with(np.full(100, variance_ratio * 0.8**2), 0.8)
    assert improved_sd(0.8, levels, 0.0)[0] == pytest.approx(0.8 * np.exp(step))


@pytest.mark.parametrize(("spread", "guess"), [(0.01, 0.2), (0.5, 0.5), (9.0, 1.5)])
def test_the_first_sd_of_group_effects_comes_from_residuals_that_agree(spread, guess):
    truth = simulate(200, 600, group_spread=spread, slope_spread=0)
    patterns = sample_of(truth.matrix, np.arange(600) // 3).patterns
    nodes = Nodes.spanning(-4, 4, 0.2)
    log_curves = PASS_FAIL.log_terms(truth.slope * (nodes.points[:, None] - truth.difficulty))
    mass = patterns.sum_by_pattern(nodes.weights(truth.ability))
    assert first_sd(patterns, log_curves, nodes, mass) == pytest.approx(guess, abs=0.1)


def start_of(responses):
    return rough_start(sample_of(matrix_of(responses)), SPECIFICATIONS["2pl"])


def test_the_start_follows_from_the_totals_of_what_each_subject_ran():
    random = np.random.default_rng(1)
    chance = np.linspace(0.2, 1, 6)[:, None] * np.linspace(0.2, 1, 30)
    responses = (random.random(chance.shape) < chance).astype(float)
    responses[0, 10:] = np.nan
    responses[5, :8] = np.nan
    passes = responses == 1
    fails = responses == 0
    has_run = passes | fails

    log_odds = np.log((fails.sum(axis=0) + 0.5) / (passes.sum(axis=0) + 0.5))
    ability = np.log((passes.sum(axis=1) + 0.5) / (fails.sum(axis=1) + 0.5))
    ability *= np.sqrt(1 + 0.35 * log_odds.var())
    ability += has_run @ log_odds / has_run.sum(axis=1)
    slope = ability.std()
    difficulty = log_odds * np.sqrt(1 + 0.35 * slope**2) / slope

    start = start_of(responses)
    assert start.ability == pytest.approx((ability - ability.mean()) / slope, abs=1e-5)
    ability_sd = np.minimum(2.5 / slope / np.sqrt(has_run.sum(axis=1)), 1)
    assert start.ability_sd == pytest.approx(ability_sd, rel=1e-5)
    assert start.item_parameters[1] == pytest.approx(difficulty, abs=1e-5)
    assert start.prior.mean == pytest.approx([np.log(slope), difficulty.mean()], abs=1e-5)
    assert start.prior.sd == pytest.approx([0.35, difficulty.std()], rel=1e-5)


def test_subjects_and_items_that_are_all_alike_start_from_the_least_spreads():
    start = start_of(np.eye(4))
    assert start.prior.slope == pytest.approx(0.2)
    assert start.prior.sd[1] * start.prior.slope == pytest.approx(0.5)
    assert start.ability_sd == pytest.approx(np.ones(4))  # No wider than the abilities' prior.
