"""How the search for changes spends its chance of a false alarm, and where it looks."""

import numpy as np
import pytest
from scipy import stats

from irt.stats.change_points import Span, Split, find_splits, search
from tests.support.made_runs import runs_at, runs_of


def step(at, p=0.001):
    return Split(at, at - 1, at + 1, p, moves_level=True)


@pytest.fixture
def script(monkeypatch):
    """Answer for the two tests by span, with no drifts. The list gets each span and its alpha."""

    def install(levels, behaviours=None):
        asked = []

        def change_of_level(runs, stretch, alpha):
            asked.append((stretch.span, alpha))
            return levels.get(stretch.span)

        def change_of_behaviour(runs, stretch, alpha):
            return (behaviours or {}).get(stretch.span)

        monkeypatch.setattr(search, "change_of_level", change_of_level)
        monkeypatch.setattr(search, "change_of_behaviour", change_of_behaviour)
        monkeypatch.setattr(search, "with_drifts", lambda runs, splits, abrupt: splits)
        return asked

    return install


def test_a_change_of_level_gets_three_fifths_of_alpha():
    runs = runs_of([[1] * 12, [0] * 9 + [1] * 3])
    p = stats.chi2.sf(8**2 / 9, 1)
    assert [split.at for split in find_splits(runs, 1.02 * p / 0.6)] == [1]
    assert find_splits(runs, 0.98 * p / 0.6) == []


def test_a_change_of_behaviour_gets_a_fifth_of_alpha_shared_among_the_cuts():
    runs = runs_of([[1, 0] * 5] * 3 + [[0, 1] * 5] * 2)
    p = stats.norm.sf(np.sqrt(10))
    [split] = find_splits(runs, 1.02 * 5 * 4 * p)
    assert (split.at, split.moves_level) == (3, False)
    assert find_splits(runs, 0.98 * 5 * 4 * p) == []


def test_one_run_has_no_change():
    assert find_splits(runs_of([[1, 0]]), 0.05) == []


@pytest.mark.parametrize(
    ("n_runs", "halves"),
    [(11, []), (12, [(0, 6), (3, 9), (6, 12)]), (19, [(0, 9), (5, 14), (10, 19)])],
)
def test_twelve_runs_or_more_are_searched_again_in_halves_at_a_fifth(script, n_runs, halves):
    asked = script({})
    assert find_splits(runs_at(np.zeros(n_runs)), 0.05) == []
    alpha = 0.03 / search._independent_cuts(n_runs, 0.03 / (n_runs - 1))
    in_halves = [(half, pytest.approx(alpha / 5)) for half in halves]
    assert asked == [((0, n_runs), pytest.approx(alpha)), *in_halves]


def test_longer_histories_are_searched_at_every_scale_down_to_twelve_runs(script):
    asked = script({})
    find_splits(runs_at(np.zeros(100)), 0.05)
    (_, alpha), *windows = asked
    assert {span.n_runs for span, _ in windows} == {50, 25, 12, 6}
    assert [strict for _, strict in windows] == pytest.approx([alpha / 20] * len(windows))
    starts = [span.start for span, _ in windows if span.n_runs == 25]
    assert starts == [0, 12, 25, 37, 50, 62, 75]


@pytest.mark.parametrize("n_runs", [2, 8, 40])
def test_the_cuts_together_raise_no_more_alarms_than_their_count_allows(n_runs):
    noise = np.random.default_rng(0).normal(size=(100_000, n_runs))
    cuts = np.arange(1, n_runs)
    totals = (noise - noise.mean(axis=1, keepdims=True)).cumsum(axis=1)[:, :-1]
    z = totals / np.sqrt(cuts * (1 - cuts / n_runs))
    rate = (np.abs(z).max(axis=1) > stats.norm.isf(0.002)).mean()
    assert 0.6 < rate / (0.004 * search._independent_cuts(n_runs, 0.004)) < 1.1


def test_a_change_that_is_undone_is_found_from_the_middle_half_of_a_later_stretch(script):
    levels = {
        Span(0, 20): step(4),
        Span(8, 16): step(10),
        Span(10, 20): step(14),
        Span(0, 10): step(4),
        Span(4, 14): step(10),
    }
    script(levels)
    assert find_splits(runs_at(np.zeros(20)), 0.05) == [step(4), step(10), step(14)]


def test_each_change_is_placed_again_between_its_neighbours_or_dropped(script):
    levels = {
        Span(0, 10): step(6),
        Span(0, 6): step(2),
        Span(6, 10): step(8),
        # Between the changes at 2 and 8 there is none, so the last is sought from 2 onward.
        Span(2, 10): step(7, p=0.002),
    }
    script(levels)
    assert find_splits(runs_at(np.zeros(10)), 0.05) == [step(2), step(7, p=0.002)]


@pytest.mark.parametrize(
    ("at", "p", "is_taken"),
    [(3, 1e-4, False), (4, 1e-4, True), (6, 1e-4, True), (7, 1e-4, False), (6, 0.002, False)],
)
def test_behaviour_places_a_change_if_it_is_surer_and_among_the_likely_places(
    script, at, p, is_taken
):
    level = step(5, p=0.001)
    taken = step(at, p)._replace(p_of_level=0.001)
    script({Span(0, 10): level}, {Span(0, 10): step(at, p)._replace(moves_level=False)})
    assert find_splits(runs_at(np.zeros(10)), 0.05) == [taken if is_taken else level]
