"""How the default fit leaps ahead, and when it stops."""

import numpy as np
import pytest

import irt
from irt.models.em.extrapolation import Extrapolation, Result
from irt.models.em.iteration import FitInProgress
from irt.models.estimation import estimate
from irt.models.nodes import Nodes
from tests.support import noticed, simulate

NODES = Nodes(-3.0, 0.5, 13)


def result_at(position, nodes=NODES):
    """Give counts that hold one response, at the position's first coordinate."""
    position = np.array(position, float, ndmin=1)
    return Result(position, nodes.weights(position[:1]).T[None], nodes)


def after_steps(*steps, error=1.0):
    extrapolation = Extrapolation()
    for start, end in steps:
        extrapolation.record(np.array([start], float), result_at(end), np.array([error]))
    return extrapolation


@pytest.mark.parametrize("rate", [0.8, -0.9, -1.5])
def test_two_steps_of_a_linear_iteration_leap_to_its_end(rate):
    """That holds whether it crawls, swings, or swings ever wider."""
    extrapolation = after_steps((0.1, 0.1 * rate), (0.1 * rate, 0.1 * rate**2))
    assert extrapolation.mixture().position == pytest.approx([0], abs=1e-3)


def test_a_slow_direction_and_a_swinging_one_are_solved_together():
    rates = np.array([0.9, -0.8])
    position = np.array([0.2, 0.1])
    extrapolation = Extrapolation()
    for _ in range(4):
        result = result_at(rates * position)
        extrapolation.record(position, result, np.ones(2))
        position = (extrapolation.mixture() or result).position
    assert np.abs(position).max() < 0.005  # Plain iteration would be at 0.13.


def test_the_counts_are_mixed_as_the_positions_are_though_the_nodes_have_moved():
    extrapolation = Extrapolation()
    finer = Nodes(-3.0, 0.3, 21)
    extrapolation.record(np.array([0.5]), result_at(0.4), np.ones(1))
    extrapolation.record(np.array([0.4]), result_at(0.33, finer), np.ones(1))
    mixture = extrapolation.mixture()
    assert mixture.nodes == finer
    assert mixture.counts.sum() == pytest.approx(1, abs=1e-5)
    assert finer.points @ mixture.counts[0] == pytest.approx(mixture.position, abs=1e-4)


@pytest.mark.parametrize(("error", "longest"), [(0.01, 0.35), (0.2, 0.6)])
def test_no_leap_is_longer_than_its_reach(error, longest):
    extrapolation = after_steps((2, 1.9), (1.9, 1.805), error=error)
    assert extrapolation.mixture().position == pytest.approx([1.805 - longest])


@pytest.mark.parametrize("second_end", [0.23, -0.15], ids=["toward a saddle", "a setback"])
def test_steps_that_grow_give_no_leap_and_count_five_times(second_end):
    extrapolation = after_steps((0, 0.1), (0.1, second_end))
    assert extrapolation.mixture() is None
    assert extrapolation.remaining == pytest.approx(5 * abs(second_end - 0.1))


def test_the_way_to_go_is_the_first_step_and_then_the_leap():
    assert after_steps((1, 0.9), error=0.5).remaining == pytest.approx(0.2)
    assert after_steps((1, 0.8), (0.8, 0.64), error=0.5).remaining == pytest.approx(1.28, rel=0.02)


def test_one_short_step_after_a_long_one_is_not_the_end():
    assert after_steps((3, 0), (0, 1e-6)).remaining == pytest.approx(1)


@pytest.mark.parametrize("options", [{}, {"floor": 0.25}, {"group_spread": 1.0}], ids=str)
def test_the_fit_stops_near_where_many_more_iterations_would(options):
    matrix = simulate(25, 600, **options).matrix
    usual = irt.fit(matrix)
    exact = estimate(matrix, tolerance=0.01)
    assert usual.details["iterations"] < exact.details["iterations"] < 60
    for ours, theirs in ((usual.subjects, exact.subjects), (usual.items, exact.items)):
        assert ((ours.iloc[:, 0] - theirs.iloc[:, 0]).abs() / theirs["se"]).mean() < 0.15


def fit_that_stays_at(remaining, monkeypatch):
    iterate = FitInProgress.iterate

    def stalled(fit):
        if fit.n_iterations:
            fit.n_iterations += 1
        else:
            iterate(fit)
        fit.remaining = remaining

    monkeypatch.setattr(FitInProgress, "iterate", stalled)
    return irt.fit(simulate(8, 12).matrix, "2pl")


def test_a_fit_stops_within_fifteen_hundredths_of_a_standard_error(monkeypatch):
    fit = fit_that_stays_at(0.149, monkeypatch)
    assert (fit.converged, fit.details["iterations"]) == (True, 1)


@pytest.mark.parametrize("remaining", [0.151, np.nan])
def test_a_fit_that_stays_further_off_gives_up_after_500_iterations(remaining, monkeypatch):
    with noticed("had not settled after 500 iterations"):
        assert not fit_that_stays_at(remaining, monkeypatch).converged
