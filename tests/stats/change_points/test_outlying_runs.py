"""Which runs are set aside as crashes or excursions. Levels are in standard errors of a step."""

from itertools import product

import numpy as np
import pytest

from irt.stats.change_points import find_outliers
from tests.support.made_runs import runs_at, runs_of


def outliers_of(runs):
    return np.flatnonzero(find_outliers(runs)).tolist()


@pytest.mark.parametrize(
    ("passes", "crashes"),
    [
        ([3, 0, 3], [1]),
        ([3, 0, 0, 0, 0, 3], [1, 2, 3, 4]),
        ([3, 2, 0, 3, 3], [2]),
        ([0, 3, 3, 0, 3, 0], [3]),
        ([3, 1, 3], []),
        ([2, 0, 3, 3, 3], []),
        ([3, 3, 3, 0, 2], []),
        ([3, 0, 3, 1, 1, 1], []),
        ([0, 0, 0], []),
    ],
)
def test_a_total_crash_lies_between_runs_of_three_passes(passes, crashes):
    assert outliers_of(runs_of(np.arange(8) < np.array(passes)[:, None])) == crashes


def test_an_excursion_is_found_among_the_runs_that_total_crashes_leave():
    passes = np.array([40, 0, 40, 80, 0, 40])
    assert outliers_of(runs_of(np.arange(100) < passes[:, None])) == [1, 3, 4]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("levels", "is_excursion"),
    [
        ([0, 4.1, 0], True),
        ([0, 3.9, 0], False),
        ([0, 4.5, 0.7], False),
        ([0.7, 4.5, 0], False),
        ([0, 20, -9.5], True),
        ([0, 20, -10.5], False),
        ([-10.5, 20, 0], False),
        ([0, 20, 40], False),
    ],
)
def test_an_excursion_is_over_4_from_both_sides_and_comes_half_way_back(levels, is_excursion, sign):
    assert outliers_of(runs_at(sign * np.array(levels))) == ([1] if is_excursion else [])


def test_luck_excuses_an_excursion_from_six_runs_on():
    assert outliers_of(runs_at([0, 2, 0, 8, 0])) == [3]
    assert outliers_of(runs_at([0, 2, 0, 8, 0, 2])) == []


@pytest.mark.parametrize(("depth", "crashes"), [(3.9, []), (4.1, [1, 3, 5])])
def test_many_dips_of_over_4_cannot_hide_in_the_luck_that_they_make(depth, crashes):
    assert outliers_of(runs_at(-depth * np.array([0, 1, 0, 1, 0, 1, 0]))) == crashes


@pytest.mark.parametrize(
    ("levels", "crashes"),
    [
        ([-9, 0, 0, -9, 0], [0, 3]),
        ([0, -9, 0, -9, 0, 0, -9], [1, 3]),
        ([-9, 0, 2, 0], [0]),
        ([-9, 0, 0], []),
        ([-9, 0, 0, 0, 0, 0, 0], []),
        ([0, -9, 0, -9, -9, 0], []),
        ([0, 0, -9, 0, 0, -9, 0, 0, -9, -9, -9, -9, -9, 0, 0], [2, 5]),
    ],
    ids=["the first", "not the last", "four runs", "three runs", "steady", "half", "five"],
)
def test_dips_are_crashes_only_among_unsteady_runs_of_which_most_are_left(levels, crashes):
    assert outliers_of(runs_at(levels)) == crashes


def dips_by_hand(runs):
    levels = list(runs.levels)
    rims = [min(levels[1], levels[2])]
    for run in range(1, len(levels) - 1):
        sides = product(range(run), range(run + 1, len(levels)))
        pairs = [min(levels[left], levels[right]) for left, right in sides if right - left <= 5]
        rims.append(max(levels[run], *pairs))
    rims.append(levels[-1])
    return (rims - runs.levels) / np.sqrt(np.median(runs.successive.variance))


def partial_crashes_by_hand(runs):
    depths = dips_by_hand(runs)
    dips = np.flatnonzero(depths > 4).tolist()
    if runs.luck().inflation <= 2 or not dips or 2 * len(dips) >= len(runs):
        return []
    rest = runs.take(depths <= 4)
    if len(rest) > 4:
        rest = rest.take(slice(0, len(rest) - 1))
    inflation = rest.luck(change_at=np.abs(rest.successive.z).argmax() + 1).inflation
    n_deviations = 8 if inflation > 2 else 4
    return dips if np.median(depths[dips]) > n_deviations * np.sqrt(inflation) else []


def excursions_by_hand(runs, crashes):
    kept = [run for run in range(len(runs)) if run not in crashes]
    rest = runs.take(np.isin(np.arange(len(runs)), kept))
    limit = 4 * np.sqrt(rest.luck().inflation) if len(runs) >= 6 else 4
    excursions = []
    for place in range(1, len(rest) - 1):
        before, level, after = rest.levels[place - 1 : place + 2]
        comes_back = abs(after - before) < min(abs(level - before), abs(level - after)) / 2
        if comes_back and np.abs(rest.successive.z[place - 1 : place + 1]).min() > limit:
            excursions.append(kept[place])
    return excursions


@pytest.mark.parametrize("n_runs", [4, 5, 6, 7, 9, 16])
def test_runs_with_any_luck_and_any_dips_are_judged_by_the_rules(n_runs):
    random = np.random.default_rng(n_runs)
    n_with_crashes = 0
    for _ in range(60):
        luck = random.normal(0, random.uniform(0.3, 2), n_runs)
        dips = (random.random(n_runs) < 0.3) * random.uniform(3, 20)
        runs = runs_at(luck - dips)
        crashes = partial_crashes_by_hand(runs)
        assert outliers_of(runs) == sorted(crashes + excursions_by_hand(runs, crashes))
        n_with_crashes += bool(crashes)
    assert 5 < n_with_crashes < 55
