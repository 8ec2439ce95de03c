"""Nodes, the response function and predictions, on arrays whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, log_expit, logit

from irt.models import logistic
from irt.models.nodes import Nodes
from irt.models.prediction import NORMAL_POINTS, Curves, GroupEffects, Predictor, Skills

NODES = Nodes(-4.0, 0.25, 33)
SLOPE = np.array([0.7, 1.6, 1.1])
DIFFICULTY = np.array([-0.8, 0.3, 1.2])
ABILITY = np.array([-0.6, 0.9])
ABILITY_SD = np.array([0.3, 0.5])
SKILLS = Skills(
    np.array([[0.5, -1.2], [0.8, 0.3]]), np.array([[0.4, 0.1], [-0.7, 0.6], [0.2, 0.9]])
)
# The first two items are one group. Subject 0 was seen on group 1 alone, and subject 1 on group 0.
EFFECTS = GroupEffects(
    group_sd=0.6,
    group_of_item=np.array([0, 0, 1]),
    subject=np.array([0, 1]),
    group=np.array([1, 0]),
    mean=np.array([-1.4, 1.3]),
    sd=np.array([0.2, 0.4]),
)


def logits_at(abilities):
    return SLOPE * (np.asarray(abilities)[:, None] - DIFFICULTY)


def predictor(**changes):
    return replace(
        Predictor(Curves(NODES, logits_at(NODES.points)), ABILITY, ABILITY_SD), **changes
    )


def normal_mean_of_logistic(mean, sd):
    offsets = np.linspace(-8, 8, 321)
    logits = mean[..., None] + sd[..., None] * offsets
    return np.average(expit(logits), axis=-1, weights=stats.norm.pdf(offsets))


@pytest.mark.parametrize(("step", "count"), [(0.3, 21), (0.29, 22), (5, 12), (0.001, 128)])
def test_a_range_gets_the_fewest_nodes_that_are_fine_enough_from_12_to_128(step, count):
    nodes = Nodes.spanning(-2.4, 3.5, step)
    assert nodes.points == pytest.approx(np.linspace(-2.4, 3.5, count), abs=1e-6)
    assert nodes.last == pytest.approx(3.5)


@pytest.mark.parametrize(
    ("low", "high", "step", "is_covered"),
    [(-4, 4, 0.25, True), (-4.01, 4, 0.25, False), (-4, 4.01, 0.25, False), (-1, 1, 0.24, False)],
)
def test_nodes_cover_a_range_that_is_neither_wider_nor_finer(low, high, step, is_covered):
    assert NODES.covers(low, high, step) == is_covered


def test_128_nodes_are_fine_enough_for_any_step():
    assert Nodes(0, 1, 128).covers(0, 100, 0.01)
    assert not Nodes(0, 1, 127).covers(0, 100, 0.01)


@pytest.mark.parametrize(("step", "subdivisions"), [(9, 1), (0.13, 2), (0.12, 3), (1e-5, 400)])
def test_a_finer_grid_divides_each_step_into_at_most_400(step, subdivisions):
    grid = NODES.finer_grid(step)
    assert grid[::subdivisions] == pytest.approx(NODES.points)
    assert NODES.grid_weights(grid) @ NODES.points == pytest.approx(grid, abs=1e-5)


@pytest.mark.parametrize(("ability", "first"), [(0.1, 14), (-3.9, 0), (3.9, 27)])
def test_interpolation_is_exact_for_a_quintic_on_the_six_nearest_nodes(ability, first):
    quintic = np.polynomial.Polynomial([0.3, -1, 2, 0.5, -0.7, 0.2])
    (nodes,), (weights,) = NODES.stencil(np.array([ability]))
    assert list(nodes) == list(range(first, first + 6))
    assert weights @ quintic(NODES.points[nodes].astype(float)) == pytest.approx(quintic(ability))


def test_past_the_nodes_a_function_follows_its_last_two_values():
    cubes = NODES.weights(np.array([-4.5, 5])) @ NODES.points**3
    last_rise = 4**3 - 3.75**3
    assert cubes == pytest.approx([-64 - 2 * last_rise, 64 + 4 * last_rise], rel=1e-5)


def test_logits_are_clipped_to_within_30_of_zero():
    z = np.array([-50.0, -29.0, 29.0, 50.0])
    clipped = np.array([-30.0, -29.0, 29.0, 30.0])
    passes, fails = logistic.probabilities(z, ())
    assert np.log(passes) == pytest.approx(log_expit(clipped))
    assert np.log(fails) == pytest.approx(log_expit(-clipped))
    assert np.log(logistic.expit(z)) == pytest.approx(log_expit(clipped))
    assert np.log(logistic.normalised_exp(z.copy(), axis=0)) == pytest.approx([-30, -30, -21, 0])


def test_log_probabilities_are_not_clipped():
    z = np.array([-50.0, -0.4, 0.7, 50.0])
    assert logistic.log_probabilities(z, ()) == pytest.approx(log_expit(np.array([z, -z])))


@pytest.mark.parametrize("parameters", [[0.7], [0.7, -0.9], [0.7, -0.9, -1.6]])
def test_the_logits_derivatives_are_its_finite_differences(parameters):
    def logit_of_a_pass(z, guess=-np.inf, slip=-np.inf):
        floor = expit(guess)
        ceiling = 1 - (1 - floor) * expit(slip)
        return logit(floor + (ceiling - floor) * expit(z))

    expected = [
        (logit_of_a_pass(*(parameters + step)) - logit_of_a_pass(*(parameters - step))) / 2e-5
        for step in 1e-5 * np.eye(len(parameters))
    ]
    z, *asymptotes = np.array(parameters)[:, None]
    assert np.ravel(logistic.logit_derivatives(z, asymptotes)) == pytest.approx(expected)


def test_the_normal_points_give_the_moments_of_a_normal():
    for power in range(13):
        moment = sum(weight * offset**power for offset, weight in NORMAL_POINTS)
        assert moment == pytest.approx(stats.norm.moment(power), abs=1e-6)


@pytest.mark.parametrize("sd", [[0.05, 0.09], [0.01, 0.14], [0.01, 0.5]])
def test_a_prediction_is_averaged_over_the_abilitys_posterior(sd):
    uncertain = predictor(ability_sd=np.array(sd))
    expected = normal_mean_of_logistic(logits_at(ABILITY), np.outer(sd, SLOPE))
    subject, item = np.indices(expected.shape).reshape(2, -1)
    assert uncertain.dense() == pytest.approx(expected, abs=5e-6)
    assert uncertain.cells(subject, item) == pytest.approx(expected.ravel(), abs=5e-6)


def test_further_skills_add_their_products_with_the_loadings_to_the_logit():
    logits = logits_at(ABILITY) + SKILLS.abilities @ SKILLS.loadings.T
    expected = normal_mean_of_logistic(logits, np.outer(ABILITY_SD, SLOPE))
    assert predictor(skills=SKILLS).dense() == pytest.approx(expected, abs=1e-4)


def test_an_unseen_group_has_the_subjects_ability_and_the_effects_prior():
    mean = np.array([[-0.6, -0.6, -1.4], [1.3, 1.3, 0.9]])
    variance = np.array([[0.09 + 0.36, 0.09 + 0.36, 0.04], [0.16, 0.16, 0.25 + 0.36]])
    expected = normal_mean_of_logistic(SLOPE * (mean - DIFFICULTY), SLOPE * np.sqrt(variance))
    assert predictor(effects=EFFECTS).dense() == pytest.approx(expected, abs=1e-4)


def test_a_testlet_without_responses_is_found_at_minus_one():
    subject, item = np.indices((2, 3)).reshape(2, -1)
    assert list(EFFECTS.find(subject, item)) == [-1, -1, 0, 1, 1, -1]


def test_marginal_curves_are_averaged_over_the_group_effect():
    expected = normal_mean_of_logistic(logits_at(ABILITY), 0.6 * SLOPE)
    curves = predictor(effects=EFFECTS).marginal_curves
    assert curves.at(ABILITY) == pytest.approx(expected, abs=1e-4)


def test_a_prediction_is_never_quite_certain():
    weakest, strongest = predictor(ability=np.array([-90.0, 90.0])).dense()
    assert weakest / 1e-9 == pytest.approx(1)
    assert (1 - strongest) / 1e-9 == pytest.approx(1, rel=1e-3)


def test_a_new_scale_changes_no_prediction():
    before = predictor(effects=EFFECTS)
    after = before.rescaled(origin=0.7, unit=2.5)
    assert after.ability == pytest.approx((ABILITY - 0.7) / 2.5)
    assert after.dense() == pytest.approx(before.dense())


def test_the_information_of_a_logistic_curve_is_its_slope_squared_times_the_variance():
    p = expit(logits_at(ABILITY))
    assert predictor().curves.information(ABILITY) == pytest.approx(SLOPE**2 * p * (1 - p), 1e-4)


def test_an_absent_subject_gets_the_prior_and_no_further_skill():
    has_subject = np.array([True, False, True])
    full = predictor(skills=SKILLS).embedded(has_subject, np.ones(3, bool), np.arange(3))
    expected = normal_mean_of_logistic(-SLOPE * DIFFICULTY, SLOPE)
    assert full.dense()[1] == pytest.approx(expected, abs=1e-3)
    assert full.dense()[has_subject] == pytest.approx(predictor(skills=SKILLS).dense())


def test_an_absent_item_gets_the_mean_curve_and_no_loadings():
    has_item = np.array([True, False, True, True])
    full = predictor(skills=SKILLS).embedded(np.ones(2, bool), has_item, np.arange(4))
    assert full.dense()[:, 1] == pytest.approx(predictor().dense().mean(axis=1), abs=1e-4)
    assert full.dense()[:, has_item] == pytest.approx(predictor(skills=SKILLS).dense())


def test_group_effects_stay_with_their_subjects_when_an_absent_one_is_added():
    has_subject = np.array([False, True, True])
    grouped = predictor(effects=EFFECTS)
    full = grouped.embedded(has_subject, np.ones(3, bool), EFFECTS.group_of_item)
    assert full.dense()[has_subject] == pytest.approx(grouped.dense())
