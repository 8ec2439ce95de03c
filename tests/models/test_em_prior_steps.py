"""Where the default fit's priors start, and the caps, bounds and damping of their steps."""

from dataclasses import replace

import numpy as np
import pytest

from irt.data import cells_of
from irt.models.em.groups import Groups
from irt.models.em.item_posterior import Moments
from irt.models.em.priors import ItemPrior
from irt.models.em.start import rough_start
from irt.models.families import PASS_FAIL
from irt.models.options import SPECIFICATIONS
from irt.models.sufficient_statistics import SufficientStatistics
from tests.support import matrix_of


def prior_of(log_slope=(0.3, -0.6), difficulty=(0.8, 0.4), common_slope=False):
    """Each pair is a mean and a log sd."""
    return ItemPrior(np.array([log_slope, difficulty], float), common_slope)


def moments_of(log_slope=(0.0, 1.0), difficulty=(0.0, 1.0), n_items=50):
    """Each pair is E[u] and E[u^2], the same for all items. (0, 1) is what the prior expects."""
    first, second = np.array([log_slope, difficulty]).T[:, :, None].repeat(n_items, axis=2)
    return Moments(first, second, np.zeros(n_items))


def scoring_step(prior, moments):
    gradient, information = prior.gradient_and_information(moments)
    return np.linalg.solve(information, gradient)


def test_items_that_say_nothing_leave_the_hyperprior_of_the_methods_page():
    values = np.array([[0.3, -0.6], [0.8, 0.4], [-2.0, 0.1], [-3.5, -0.9]])
    centre = np.array([0, np.log(0.35), 0, np.log(2), -3, np.log(0.8), -3, np.log(0.8)])
    width = np.array([1.5, 0.6, 4, 0.8, 1, 0.25, 1, 0.25])
    silent = Moments(np.zeros((4, 3)), np.ones((4, 3)), np.zeros(3))
    gradient, information = ItemPrior(values, False).gradient_and_information(silent)
    assert gradient == pytest.approx((centre - values.ravel()) / width**2)
    assert information == pytest.approx(np.diag(width**-2 + 1))


def test_a_short_step_is_taken_whole_and_measured_in_standard_errors():
    prior = prior_of()
    moments = moments_of()
    gradient, _ = prior.gradient_and_information(moments)
    step = scoring_step(prior, moments)
    improved, length = prior.improved(moments)
    assert np.abs(step).max() < 0.5
    assert (improved.values - prior.values).ravel() == pytest.approx(step)
    assert length == pytest.approx(np.sqrt(step @ gradient))


def test_a_long_step_keeps_its_direction_and_moves_no_value_by_more_than_a_half():
    prior = prior_of(log_slope=(2.5, -3.0))
    step = scoring_step(prior, moments_of())
    improved, _ = prior.improved(moments_of())
    assert (improved.values - prior.values).ravel() == pytest.approx(step * 0.5 / step.max())


@pytest.mark.parametrize(("sd", "longest"), [(0.8, 0.5), (1.2, 0.6), (3.0, 1.5)])
def test_the_mean_difficulty_moves_at_most_half_a_logit_or_half_its_sd(sd, longest):
    prior = prior_of(difficulty=(90.0, np.log(sd)), common_slope=True)
    improved, _ = prior.improved(moments_of())
    assert improved.values[1, 0] == pytest.approx(90 - longest)


@pytest.mark.parametrize(
    ("log_slope", "pull", "column", "bound"),
    [
        ((3.99, 0.0), (0.3, 1.0), 0, 4.0),
        ((-5.99, 0.0), (-0.3, 1.0), 0, -6.0),
        ((0.0, 0.29), (0.0, 1.5), 1, 0.3),
        ((0.0, -5.99), (0.0, 0.5), 1, -6.0),
    ],
)
def test_the_prior_of_the_log_slope_stops_at_its_bounds(log_slope, pull, column, bound):
    improved, _ = prior_of(log_slope).improved(moments_of(pull, n_items=500))
    assert improved.values[0, column] == bound


@pytest.mark.parametrize(("log_sd", "mean_square"), [(0.3, 1.5), (-6.0, 0.5)])
def test_a_value_that_presses_on_its_bound_is_taken_as_known(log_sd, mean_square):
    prior = prior_of(log_slope=(0.2, log_sd))
    moments = moments_of((0.001, mean_square), (0.2, 1.1), n_items=500)
    gradient, information = prior.gradient_and_information(moments)
    others = [0, 2, 3]
    step = np.linalg.solve(information[np.ix_(others, others)], gradient[others])
    improved, length = prior.improved(moments)
    assert improved.values[0, 1] == log_sd
    assert length == pytest.approx(np.sqrt(step @ gradient[others]))


@pytest.mark.parametrize(("log_sd", "mean_square"), [(0.3, 0.5), (-6.0, 1.5)])
def test_a_value_on_its_bound_may_move_back_inside(log_sd, mean_square):
    prior = prior_of(log_slope=(0.2, log_sd))
    improved, _ = prior.improved(moments_of((0.0, mean_square)))
    assert -6 < improved.values[0, 1] < 0.3


@pytest.mark.parametrize(("share_behind", "damping"), [(-0.6, 0.6), (0.45, 0.6), (0.55, 0.25)])
def test_a_step_is_damped_if_the_peak_lies_over_half_the_last_step_behind(share_behind, damping):
    step = scoring_step(prior_of(), moments_of())
    prior = replace(prior_of(), last_step=-step / share_behind, damping=0.5)
    improved, _ = prior.improved(moments_of())
    assert (improved.values - prior.values).ravel() == pytest.approx(damping * step)


def test_an_uncertain_prior_adds_to_the_variance_of_each_log_slope():
    covariance = np.diag([0.04, 0.09, 1.0, 2.0])
    covariance[0, 1] = covariance[1, 0] = 0.02
    prior = replace(prior_of(log_slope=(0.3, np.log(0.5))), information=np.linalg.inv(covariance))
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
    assert prior.rescaled(1.7).slope == pytest.approx(1.7 * np.exp(0.3))


def groups_with(group_sd):
    return Groups(cells_of(matrix_of([[1, 0]])), PASS_FAIL, np.zeros(2, int), 0.0, group_sd)


def group_step(sd, squared_effect, unseen_variance=0.0):
    """Return the scoring step on log sd under the prior N(log 0.5, 1), and its information."""
    scores = np.asarray(squared_effect) / sd**2 - 1
    information = scores @ scores + 2
    gradient = scores.sum() + unseen_variance / sd**2 - np.log(sd / 0.5)
    return gradient / information, information


def test_the_sd_of_group_effects_takes_a_scoring_step():
    groups = groups_with(0.8)
    squared_effect = np.array([0.2, 0.9, 1.3])
    step, information = group_step(0.8, squared_effect, 0.1)
    length = groups.improve_sd(squared_effect, 0.1)
    assert groups.group_sd == pytest.approx(0.8 * np.exp(step))
    assert length == pytest.approx(abs(step) * np.sqrt(information))


@pytest.mark.parametrize(
    ("sd", "variance_ratio", "new_sd"),
    [(0.8, 2, 0.8 * np.exp(0.3)), (0.8, 0.5, 0.8 * np.exp(-0.3)), (4.5, 2, 5), (0.06, 0.5, 0.05)],
)
def test_the_sd_of_group_effects_keeps_to_short_steps_and_to_bounds(sd, variance_ratio, new_sd):
    groups = groups_with(sd)
    groups.improve_sd(np.full(100, variance_ratio * sd**2), 0.0)
    assert groups.group_sd == pytest.approx(new_sd)


def test_a_group_step_that_turns_back_is_halved_but_measured_whole():
    groups = groups_with(0.8)
    groups.improve_sd(np.full(100, 1.3), 0.0)
    smaller = np.full(100, 0.3)
    _, information = group_step(groups.group_sd, smaller)
    length = groups.improve_sd(smaller, 0.0)
    assert groups.group_sd == pytest.approx(0.8 * np.exp(0.3 - 0.15))
    assert length == pytest.approx(0.3 * np.sqrt(information))

    groups.improve_sd(smaller, 0.0)
    assert groups.group_sd == pytest.approx(0.8 * np.exp(0.3 - 0.15 - 0.6 * 0.3))


def start_of(responses):
    statistics = SufficientStatistics.of(cells_of(matrix_of(responses)), PASS_FAIL)
    return rough_start(statistics, SPECIFICATIONS["2pl"])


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
