"""When the default fit stops, and when it names a better model."""

import numpy as np
import pytest
from scipy.special import expit

import irt
from irt.models.em.convergence import iterate_to, next_damping
from irt.models.em.item_posterior import ItemStep, ItemUpdate, Moments
from irt.models.em.iteration import FitInProgress
from irt.models.em.misfit import better_model
from irt.models.families import PASS_FAIL, Continuous
from irt.models.options import SPECIFICATIONS
from tests.support import noticed, simulate

POINTS = np.array([-1.0, 0.5, 2.0])


@pytest.mark.parametrize(("steps", "remaining"), [([2.0], 2.0), ([10.0, 2.0], 2 / (1 - 0.2))])
def test_the_way_still_to_go_is_the_sum_of_a_geometric_series(steps, remaining):
    assert iterate_to(1.01 * remaining, len(steps), iter(steps).__next__) == (len(steps), True)
    assert iterate_to(0.99 * remaining, len(steps), iter(steps).__next__) == (len(steps), False)


def test_steps_that_shrink_slowly_count_as_a_tenth_of_the_way():
    steps = (0.95**k for k in range(100))
    assert iterate_to(0.5, 100, steps.__next__) == (60, True)  # 0.95^59 is the first under 0.05.


def test_steps_that_stall_never_count_as_the_end():
    assert iterate_to(0.5, 7, lambda: 1.0) == (7, False)


def test_damping_halves_after_an_overshoot_and_then_grows_by_a_fifth_up_to_one():
    assert next_damping(0.6, overshot=True) == pytest.approx(0.3)
    assert next_damping(0.6, overshot=False) == pytest.approx(0.72)
    assert next_damping(0.9, overshot=False) == 1


def fit_that_reports(movement, monkeypatch):
    """Make one true iteration, and then report this movement for ever."""
    iterate = FitInProgress.iterate

    def stalled(fit):
        if not hasattr(fit, "last_item_step"):
            iterate(fit)
        return movement

    monkeypatch.setattr(FitInProgress, "iterate", stalled)
    return irt.fit(simulate(8, 12).matrix)


def test_a_fit_stops_within_fifteen_hundredths_of_a_standard_error(monkeypatch):
    fit = fit_that_reports(0.149, monkeypatch)
    assert (fit.converged, fit.details["iterations"]) == (True, 1)


def test_a_fit_that_stays_further_off_gives_up_after_500_iterations(monkeypatch):
    with noticed("had not settled after 500 iterations"):
        fit = fit_that_reports(0.151, monkeypatch)
    assert not fit.converged


def step_with_correlation(z, n_items=40):
    """Give scores of this z, plus a part that the scores of the prior's own values explain."""
    random = np.random.default_rng(0)
    first = random.normal(0.3, 0.5, (2, n_items))
    second = first**2 + random.uniform(0.2, 0.6, (2, n_items))
    design = np.column_stack([np.ones(n_items), *first, *second])
    noise = random.normal(size=n_items)
    noise -= design @ np.linalg.lstsq(design, noise, rcond=None)[0]
    scores = 0.1 * (noise / noise.std() + z / np.sqrt(n_items))
    explained = 0.7 * first[0] - 0.4 * second[1]
    moments = Moments(first, second, scores + explained - explained.mean())
    counts = np.ones((2, len(POINTS), n_items))
    return ItemStep(counts, POINTS, ItemUpdate(np.log(counts / 2), moments, 0.0))


@pytest.mark.parametrize(
    ("z", "better"), [(-5.05, "3pl"), (-4.95, None), (4.95, None), (5.05, "4pl")]
)
def test_a_2pl_gives_way_when_slope_and_difficulty_correlate_past_a_z_of_five(z, better):
    assert better_model(SPECIFICATIONS["2pl"], PASS_FAIL, step_with_correlation(z)) == better


@pytest.mark.parametrize(("n_items", "better"), [(29, None), (30, "4pl")])
def test_a_better_model_is_named_only_from_thirty_items(n_items, better):
    step = step_with_correlation(9, n_items)
    assert better_model(SPECIFICATIONS["2pl"], PASS_FAIL, step) == better


@pytest.mark.parametrize(("model", "family"), [("2pl", Continuous(0.2)), ("3pl", PASS_FAIL)])
def test_no_better_model_is_named_for_scores_or_for_a_model_with_a_floor(model, family):
    assert better_model(SPECIFICATIONS[model], family, step_with_correlation(9)) is None


def step_with_slope_variance(z, n_items=36):
    """Give each item the passes that make its score u^2 - I equal a chosen value."""
    n_responses = np.array([30.0, 50.0, 20.0])
    scores = np.resize([-1.0, 1.0], n_items) + z / np.sqrt(n_items)
    counts = np.empty((2, len(POINTS), n_items))
    log_curves = np.empty_like(counts)
    for item, difficulty in enumerate(np.linspace(-0.5, 1.5, n_items)):
        chance = expit(0.8 * (POINTS - difficulty))
        variance = n_responses * chance * (1 - chance)
        centred = POINTS - np.average(POINTS, weights=variance)
        slope_score = np.sqrt(variance @ centred**2 + scores[item])
        passes = n_responses * chance
        passes[2] += slope_score / centred[2]
        counts[:, :, item] = [passes, n_responses - passes]
        log_curves[:, :, item] = np.log([chance, 1 - chance])
    return ItemStep(counts, POINTS, ItemUpdate(log_curves, None, 0.0))


@pytest.mark.parametrize(("z", "better"), [(-9, None), (4.95, None), (5.05, "2pl")])
def test_a_rasch_model_gives_way_when_slopes_vary_past_a_z_of_five(z, better):
    assert better_model(SPECIFICATIONS["rasch"], PASS_FAIL, step_with_slope_variance(z)) == better
