"""The default fit's item step: Newton's method, the grid, and the choice between them."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit, logit

from irt.models.em.item_grid import GridItems, _grid_over_prior, _needed_sizes
from irt.models.em.item_newton import LogPosterior, NewtonItems
from irt.models.em.items import Items
from irt.models.em.priors import ItemPrior
from irt.models.families import PASS_FAIL
from irt.models.logistic import linear_predictor

POINTS = np.linspace(-2, 2, 9, dtype=np.float32)


def prior_of(n_parameters=2, *, slope=1.6, slope_sd=0.4, difficulty_sd=2.0, common_slope=False):
    """The difficulty's sd is in logits."""
    values = [
        [np.log(slope), np.log(slope_sd)],
        [0.5 / slope, np.log(difficulty_sd / slope)],
        [-2, -0.3],
        [-2.5, -0.3],
    ]
    return ItemPrior(np.array(values[:n_parameters]), common_slope)


def counts_of(difficulties, n_responses, slope=1.3, floor=0.0):
    """Return the expected passes and failures, of so many responses spread over the points."""
    chance = floor + (1 - floor) * expit(slope * (POINTS[:, None] - np.asarray(difficulties)))
    return (np.array([chance, 1 - chance]) * n_responses / len(POINTS)).astype(np.float32)


def items_with(n_responses, start, block=None):
    """Return `Items`, given only what they read of a sample."""
    sample = SimpleNamespace(
        statistics=SimpleNamespace(family=PASS_FAIL),
        per_item=n_responses[None],
        block_of_item=np.zeros(len(n_responses), int) if block is None else block,
        guess_offsets=np.zeros(len(n_responses)),
    )
    return Items(sample, start)


def newton_update(start, counts, prior, family=PASS_FAIL):
    """Return the change that one update makes in the parameters, and the movement it reports."""
    items = NewtonItems(start, family)
    movement = items.update(counts, POINTS, prior).movement
    return items.summarise(counts, POINTS, prior, POINTS).mean - start, movement


class Bowl:
    """A likelihood of -curvature (difficulty - peak)^2 / 2, which claims another curvature.

    Each item needs counts that add up to 1, and a slope of 1.
    """

    def __init__(self, peak, curvature, claimed):
        self.peak = peak
        self.curvature = curvature
        self.claimed = claimed

    def log_terms(self, z, extras):
        difficulty = POINTS[:, None] - z
        return np.array([-self.curvature * (difficulty - self.peak) ** 2 / 2] * 2)

    def item_derivatives(self, counts, points, parameters):
        gradient = np.zeros(parameters.shape)
        gradient[1] = self.curvature * (self.peak - parameters[1])
        information = np.zeros((2, *parameters.shape))
        information[1, 1] = self.claimed
        return gradient, information

    def log_means(self, z, extras):
        return PASS_FAIL.log_means(z, extras)


def step_in_a_bowl(proposed, overshoot, promise):
    """Return the change in difficulty from 0, and the movement, under a flat prior.

    The scoring step is `proposed`, which is `overshoot` times the way to the peak, and promises
    the gain `promise`. It truly gains 1 - overshoot / 2 of that.
    """
    claimed = promise / proposed**2
    bowl = Bowl(proposed / overshoot, claimed * overshoot, claimed)
    flat = ItemPrior(np.array([[0.0, 0.0], [0.0, 12.0]]), common_slope=False)
    counts = np.full((2, len(POINTS), 1), 1 / (2 * len(POINTS)))
    change, movement = newton_update(np.zeros((2, 1)), counts, flat, bowl)
    return change[1, 0], movement


@pytest.mark.parametrize(
    ("overshoot", "share_taken"),
    [(1.55, 1), (1.65, 1 / 2), (3.1, 1 / 2), (3.3, 1 / 4), (50, 1 / 32), (1000, 1 / 64)],
)
def test_a_step_is_halved_up_to_six_times_until_it_gains_a_fifth_of_its_promise(
    overshoot, share_taken
):
    change, movement = step_in_a_bowl(0.8, overshoot, promise=9)
    assert change == pytest.approx(0.8 * share_taken, rel=1e-4)
    assert movement == pytest.approx(3 * share_taken, rel=1e-4)


@pytest.mark.parametrize(
    ("proposed", "promise", "share_taken"),
    [(0.145, 9, 1), (0.155, 9, 1 / 2), (0.8, 0.00095, 1), (0.8, 0.00105, 1 / 2)],
)
def test_a_step_goes_unchecked_if_it_is_short_or_promises_little(proposed, promise, share_taken):
    """A tenth of the difficulty's reach of 1.5 is 0.15."""
    change, _ = step_in_a_bowl(proposed, overshoot=3, promise=promise)
    assert change == pytest.approx(proposed * share_taken, rel=1e-4)


@pytest.mark.parametrize(("row", "reach"), [(0, 0.5), (1, 1.5 / 1.6), (2, 1.0)])
def test_no_newton_step_goes_past_the_reach_of_a_parameter(row, reach):
    """With no responses the mode is the prior's mean. A difficulty's reach is 1.5 logits."""
    prior = prior_of(3)
    way_to_mode = np.full((3, 1), 0.2)
    way_to_mode[row] = 4
    change, _ = newton_update(prior.mean[:, None] - way_to_mode, counts_of([0], 0), prior)
    assert change == pytest.approx(way_to_mode * reach / 4, rel=1e-4)


def test_the_movement_is_the_90th_percentile_of_the_items_changes():
    prior = prior_of()
    start = prior.mean[:, None].repeat(101, axis=1)
    start[1] += np.linspace(0, 0.5, 101) * prior.sd[1]
    _, movement = newton_update(start, counts_of(np.zeros(101), 0), prior)
    assert movement == pytest.approx(0.45, rel=1e-4)


def test_a_slope_that_all_items_share_stays_whatever_the_responses_say():
    prior = prior_of(common_slope=True)
    start = np.array([[0.0], [0.3]])
    items = NewtonItems(start, PASS_FAIL)
    counts = counts_of([0.3], 1e8, slope=0.5)
    items.update(counts, POINTS, prior)
    slope = np.exp(items.summarise(counts, POINTS, prior, POINTS).mean[0, 0])
    assert slope == pytest.approx(1.6, rel=0.02)


def test_an_item_at_its_mode_does_not_move_under_a_shared_slope():
    """The responses call for a flatter curve, but lie evenly about the difficulty."""
    prior = ItemPrior(np.array([[0.4, 0.0], [0.0, 0.5]]), common_slope=True)
    _, movement = newton_update(prior.mean[:, None], counts_of([0], 5000, slope=0.5), prior)
    assert movement == pytest.approx(0, abs=2e-5)


def test_negative_counts_leave_the_priors_information():
    prior = prior_of()
    objective = LogPosterior(-counts_of([0.3], 5), POINTS, prior, PASS_FAIL)
    _, information = objective.gradient_and_information(prior.mean[:, None])
    assert np.diag(information[..., 0]) == pytest.approx(prior.sd**-2)


def test_the_objective_is_averaged_over_a_difficulty_one_sd_to_either_side():
    prior = prior_of()
    counts = counts_of([0.3, -1.0], 20)
    parameters = np.array([[0.2, 0.5], [0.9, -0.4]])
    objective = LogPosterior(counts, POINTS, prior, PASS_FAIL, np.array([0.7, 0.25]))

    chance = expit(np.exp(0.5) * (POINTS[:, None] - [-0.65, -0.15]))
    log_likelihood = counts[0, :, 1] @ np.log(chance) + counts[1, :, 1] @ np.log(1 - chance)
    log_prior = -(((parameters[:, 1] - prior.mean) / prior.sd) ** 2).sum() / 2
    value = objective.of_items(np.array([1])).value(parameters[:, [1]])
    assert value == pytest.approx([log_likelihood.mean() + log_prior])


def test_a_normal_posterior_gives_its_moments_and_a_flattened_curve():
    prior = prior_of()
    counts = counts_of([1.5], 30)
    items = NewtonItems(np.array([[0.3], [1.2]]), PASS_FAIL)
    moments = items.update(counts, POINTS, prior).moments
    summary = items.summarise(counts, POINTS, prior, POINTS)
    covariance = summary.covariance[..., 0]

    u = (summary.mean[:, 0] - prior.mean) / prior.sd
    products = np.outer(u, u) + covariance / np.outer(prior.sd, prior.sd)
    assert moments.first[:, 0] == pytest.approx(u, rel=1e-4)
    assert moments.second[:, 0] == pytest.approx(np.diag(products), rel=1e-4)
    assert moments.cross[0] == pytest.approx(products[0, 1], rel=1e-4)
    draws = np.random.default_rng(0).multivariate_normal(u, products - np.outer(u, u), 200_000).T
    scores = np.array([draws[0], draws[0] ** 2 - 1, draws[1], draws[1] ** 2 - 1])
    assert moments.score_products == pytest.approx(scores @ scores.T / 200_000, abs=0.03)

    slope = np.exp(summary.mean[0, 0])
    for point, flattened in zip(POINTS, summary.logits[:, 0], strict=True):
        z = slope * (point - summary.mean[1, 0])
        derivative = np.array([z, -slope])
        variance = derivative @ covariance @ derivative
        assert flattened == pytest.approx(z / np.sqrt(1 + np.pi / 8 * variance), rel=1e-4)


@pytest.mark.parametrize("n_parameters", [2, 3])
def test_the_grid_gives_the_posterior_that_a_far_finer_one_does(n_parameters):
    """It is only close, since a floor has just three points."""
    prior = prior_of(n_parameters)
    counts = counts_of([0.9], 12, floor=0.1)
    axes = [np.linspace(-5, 5, 31)] * n_parameters
    u = np.array(np.meshgrid(*axes)).reshape(n_parameters, -1)
    parameters = prior.mean[:, None] + prior.sd[:, None] * u
    floor = expit(parameters[2]) if n_parameters == 3 else 0
    chance = floor + (1 - floor) * expit(linear_predictor(POINTS, parameters).clip(-25, 25))
    log_likelihood = counts[0, :, 0] @ np.log(chance) + counts[1, :, 0] @ np.log(1 - chance)
    posterior = np.exp(log_likelihood - (u**2).sum(axis=0) / 2)
    posterior /= posterior.sum()

    items = GridItems(np.array([12.0]), PASS_FAIL)
    moments = items.update(counts, POINTS, prior).moments
    summary = items.summarise(counts, POINTS, prior, POINTS)
    assert moments.first[:, 0] == pytest.approx(u @ posterior, abs=0.05)
    assert moments.second[:, 0] == pytest.approx(u**2 @ posterior, abs=0.05)
    assert moments.cross[0] == pytest.approx((u[0] * u[1]) @ posterior, abs=0.02)
    assert summary.logits[:, 0] == pytest.approx(logit(chance @ posterior), abs=0.03)


@pytest.mark.parametrize("n_parameters", [2, 3, 4])
def test_an_item_without_responses_keeps_exactly_the_priors_mean_and_variance(n_parameters):
    items = GridItems(np.array([10.0]), PASS_FAIL)
    update = items.update(counts_of([0], 0), POINTS, prior_of(n_parameters))
    assert update.moments.first == pytest.approx(0, abs=1e-5)
    assert update.moments.second == pytest.approx(1, abs=1e-5)
    assert update.movement == 0


@pytest.mark.parametrize(("n_parameters", "most"), [(2, (21, 161)), (3, (11, 61)), (4, (11, 61))])
def test_a_posterior_narrower_than_the_finest_grid_has_a_floor_on_its_variance(n_parameters, most):
    """The axes reach 3 and 3.8 sds to either side."""
    prior = prior_of(n_parameters)
    counts = counts_of([0.4], 1e7, floor=0.1)
    items = GridItems(np.array([1e7]), PASS_FAIL)
    items.update(counts, POINTS, prior)
    covariance = items.summarise(counts, POINTS, prior, POINTS).covariance[..., 0]
    spacing = np.array([6, 7.6]) / most * prior.sd[:2]
    assert np.diag(covariance) == pytest.approx(spacing**2 / 6, rel=1e-4)


def test_the_floor_takes_the_single_point_of_a_shared_slope_as_five():
    prior = prior_of(common_slope=True)
    counts = counts_of([0.4], 10)
    items = GridItems(np.array([10.0]), PASS_FAIL)
    assert items.update(counts, POINTS, prior).moments.second[0, 0] == 0
    covariance = items.summarise(counts, POINTS, prior, POINTS).covariance
    assert covariance[0, 0, 0] / prior.sd[0] ** 2 == pytest.approx((6 / 5) ** 2 / 6)


@pytest.mark.parametrize("slope", [0.7, 4.0])
def test_the_grids_points_are_about_one_posterior_sd_apart(slope):
    """A response tells 0.15 of a log slope, and min(0.13 a^2, 0.3 a) of a difficulty."""
    steep = min(slope * np.exp(0.8), 8)
    information = 150 * np.array([0.15, min(0.13 * steep**2, 0.3 * steep)])
    prior_sd = np.array([0.8, 3 / slope])
    posterior_sd = 1 / np.sqrt(information + prior_sd**-2)
    n_gaps = np.array([6, 7.6]) * prior_sd / (np.array([1.3, 1.6]) * posterior_sd)
    sizes = _needed_sizes(150, prior_of(slope=slope, slope_sd=0.8, difficulty_sd=3))
    assert list(sizes) == list(np.ceil(n_gaps) + 1)


def test_the_grid_drops_corners_whose_log_prior_is_far_below_the_peak():
    log_prior = -(np.linspace(-3, 3, 21)[:, None] ** 2 + np.linspace(-3.8, 3.8, 41) ** 2) / 2
    grid = _grid_over_prior((21, 41), ())
    assert np.sort(grid.log_prior) == pytest.approx(np.sort(log_prior[log_prior > -7.5]), abs=1e-5)


def test_the_grid_grows_when_just_one_axis_needs_more_points():
    counts = counts_of([0.4], 100)

    def mean_after(*priors):
        items = GridItems(np.array([100.0]), PASS_FAIL)
        for prior in priors:
            first = items.update(counts, POINTS, prior).moments.first
        return first[:, 0]

    wide = prior_of(difficulty_sd=5)
    narrow = prior_of(difficulty_sd=0.3)
    assert mean_after(narrow, wide) == pytest.approx(mean_after(wide), abs=1e-5)


def test_items_with_the_same_responses_get_the_posterior_that_each_has_alone():
    counts = counts_of([0.4, -1.0, 1.5], 10)
    twins = [2, 0, 1] * 400

    def moments_of(counts):
        items = GridItems(np.full(counts.shape[-1], 10.0), PASS_FAIL)
        return items.update(counts, POINTS, prior_of()).moments

    alone = moments_of(counts)
    together = moments_of(counts[..., twins])
    assert together.first == pytest.approx(alone.first[:, twins], abs=1e-5)
    assert together.score_products == pytest.approx(400 * alone.score_products, rel=1e-3, abs=0.01)


@pytest.mark.parametrize("n_responses", [150, 5000])
def test_an_item_that_splits_the_subjects_cleanly_is_hardly_steeper_than_eight(n_responses):
    prior = prior_of(slope=5, slope_sd=1.3)
    counts = counts_of([0.25], n_responses, slope=100)
    items = items_with(np.array([n_responses]), prior.mean[:, None])
    for _ in range(20):
        items.update(counts, POINTS, prior)
    log_slope = items.summarise(counts, POINTS, prior, POINTS).mean[0, 0]
    assert 6 < np.exp(log_slope) < (8 if n_responses == 150 else 20)


def test_the_grid_and_newtons_method_give_like_sums_over_the_posterior():
    prior = prior_of()
    counts = counts_of([0.4, -1.0, 0.9], 150, floor=0.1)

    def terms(passes, fails):
        return np.array([[fails, -passes]]) / (passes + 0.01)

    grid = GridItems(np.full(3, 150.0), PASS_FAIL)
    newton = NewtonItems(prior.mean[:, None].repeat(3, axis=1), PASS_FAIL)
    for _ in range(8):
        grid.update(counts, POINTS, prior)
        newton.update(counts, POINTS, prior)
    sums = [items.expected_sums(counts, POINTS, terms) for items in (grid, newton)]
    assert sums[1] == pytest.approx(sums[0], rel=0.05, abs=0.1)


def test_an_item_that_swings_between_two_points_is_damped():
    """Steps too short to be checked, and twice as long as they should be, would swing for ever."""
    bowl = Bowl(0.05, curvature=2, claimed=1)
    flat = ItemPrior(np.array([[0.0, 0.0], [0.0, 12.0]]), common_slope=False)
    counts = np.full((2, len(POINTS), 1), 1 / (2 * len(POINTS)))
    items = NewtonItems(np.zeros((2, 1)), bowl)
    for _ in range(3):
        items.update(counts, POINTS, flat)
    assert items.summarise(counts, POINTS, flat, POINTS).mean[1, 0] == pytest.approx(0.05)


@pytest.mark.parametrize("n_parameters", [2, 3, 4])
def test_an_item_takes_the_grid_up_to_two_hundred_responses(n_parameters):
    """Only Newton's method reports a movement."""
    prior = prior_of(n_parameters)

    def movement(n_responses):
        items = items_with(np.array([n_responses]), prior.mean[:, None])
        return items.update(counts_of([-1.0], n_responses), POINTS, prior).movement

    assert movement(200) == 0
    assert movement(201) > 1


def test_items_of_both_methods_come_back_in_their_own_order():
    prior = prior_of()
    n_responses = np.array([300.0, 150.0, 400.0, 150.0, 150.0])
    difficulty = np.array([0.9, -0.8, 0.1, 0.5, -0.3])
    counts = counts_of(difficulty, n_responses)
    items = items_with(n_responses, prior.mean[:, None].repeat(5, axis=1))
    movements = [items.update(counts, POINTS, prior).movement for _ in range(5)]
    assert movements[0] > 1
    assert items.summarise(counts, POINTS, prior, POINTS).mean[1] == pytest.approx(
        difficulty, abs=0.06
    )


@pytest.mark.parametrize(
    ("difficulty", "n_responses"),
    [
        pytest.param([0.3, 0.5, 0.4, 0.1, 0.0], 40.0, id="short steps"),
        pytest.param([2.0, 1.5, 1.8, -2.0, -1.5], 40.0, id="long steps"),
        pytest.param([2.0, 1.5, 1.8, -2.0, -1.5], 0.02, id="unreliable items"),
    ],
)
def test_each_blocks_offset_takes_scoring_steps_of_at_most_half_a_logit(difficulty, n_responses):
    prior = prior_of(difficulty_sd=1.5)
    block = np.array([0, 0, 0, 1, 1])
    in_block = np.array([block == 0, block == 1], float)
    counts = counts_of(difficulty, n_responses)
    items = items_with(np.full(5, n_responses), np.zeros((2, 5)), block)
    offset = np.zeros(2)
    for _ in range(2):
        update = items.update(counts, POINTS, prior)
        gradient = in_block @ update.moments.first[1] / 1.5 - offset / 4
        reliability = np.maximum(1 - update.moments.variance[1], 0.1)
        information = in_block @ reliability / 1.5**2 + 1 / 4
        step = (gradient / information - gradient.sum() / information.sum()).clip(-0.5, 0.5)
        offset += step
        assert items.offsets * prior.slope == pytest.approx(offset[block], rel=1e-4)
        assert items.offset_errors * prior.slope == pytest.approx(information**-0.5, rel=1e-4)
