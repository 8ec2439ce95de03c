"""When steps are replaced by a drift."""

from itertools import combinations

import numpy as np
import pytest

from irt.stats.change_points import Split
from irt.stats.change_points.drifts import with_drifts
from tests.support.made_runs import runs_at


def steps_at(*places):
    return [Split(at, at, at, p=0.01 / at, moves_level=True) for at in places]


def ramp(n_runs, low, high):
    return np.interp(np.arange(n_runs), [low, high], [0, 1])


def error_of_best_ramp(levels):
    shapes = [
        ramp(len(levels), low, high)
        for low, high in combinations(range(len(levels)), 2)
        if high - low >= 4
    ]
    correlations = np.corrcoef([levels, *shapes])[0, 1:]
    return len(levels) * levels.var() * (1 - np.max(correlations**2))


def is_drift(runs, places):
    return any(split.is_drift for split in with_drifts(runs, steps_at(*places)))


def test_a_drift_runs_from_the_first_run_that_moved_to_the_first_that_arrived():
    runs = runs_at(40 * ramp(20, 5, 14))
    drift = Split(at=10, earliest=6, latest=14, p=0.01 / 12, moves_level=True, is_drift=True)
    assert with_drifts(runs, steps_at(8, 12)) == [drift]


def test_a_ramp_takes_four_runs_or_more():
    [drift] = with_drifts(runs_at(40 * ramp(5, 0, 4)), steps_at(2))
    assert (drift.earliest, drift.latest) == (1, 4)
    assert not is_drift(runs_at(40 * ramp(4, 0, 3)), [2])


def test_a_ramps_ends_are_among_forty_evenly_spaced_runs():
    """Of 118 runs, those are every third."""
    [drift] = with_drifts(runs_at(40 * ramp(118, 40, 77)), steps_at(58))
    assert (drift.earliest - 1, drift.latest) == (39, 78)


def test_only_steps_in_a_row_that_go_one_way_are_joined():
    runs = runs_at(40 * (ramp(36, 3, 12) - ramp(36, 20, 29)))
    rise, fall = with_drifts(runs, steps_at(6, 10, 23, 27))
    assert (rise.earliest, rise.latest, rise.p) == (4, 12, 0.01 / 10)
    assert (fall.earliest, fall.latest, fall.p) == (21, 29, 0.01 / 27)


@pytest.mark.parametrize("position", range(3))
def test_a_change_of_behaviour_stands_alone(position):
    splits = steps_at(8, 16, 24)
    splits[position] = splits[position]._replace(moves_level=False)
    merged = with_drifts(runs_at(80 * ramp(32, 0, 31)), splits)
    expected = [[False, True], [True, False, True], [True, False]][position]
    assert [split.is_drift for split in merged] == expected
    assert splits[position] in merged


@pytest.mark.parametrize("places", [[8], [6, 11], [4, 8, 12]])
def test_a_ramp_wins_by_aic_at_the_price_of_two_steps(places):
    stairs = np.searchsorted(places, np.arange(16), "right") / len(places)
    luck = np.random.default_rng(0).normal(0, 1.5, 16)
    verdicts = set()
    for share in np.linspace(0, 1, 41):
        runs = runs_at(12 * len(places) * (share * ramp(16, 1, 14) + (1 - share) * stairs) + luck)
        error_of_steps = sum(len(side) * side.var() for side in np.split(runs.levels, places))
        variance = np.median(runs.successive.variance) / 2 * runs.luck().inflation
        price = 4 * variance * (2 - len(places))
        wins = error_of_best_ramp(runs.levels) + price < error_of_steps
        assert is_drift(runs, places) == wins
        verdicts.add(wins)
    assert verdicts == {True, False}


@pytest.mark.parametrize(
    ("heights", "unexplained", "expected"),
    [
        ([0, 1, 2, 3, 4], (0.02, 0.05), True),
        ([0, 0.5, 1, 3.5, 4], (0.05, 0.07), False),
        ([0, 2.2, 2.5, 2.8, 4], (0.05, 0.2), False),
        ([0, 1, 2, 3], (0, 0.05), False),
    ],
)
def test_four_clean_steps_are_a_drift_if_a_ramp_explains_95_percent(heights, unexplained, expected):
    runs = runs_at(30 * np.repeat(heights, 3))
    least, most = unexplained
    assert least < error_of_best_ramp(runs.levels) / (len(runs) * runs.levels.var()) < most
    assert is_drift(runs, range(3, len(runs), 3)) == expected
