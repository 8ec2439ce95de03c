"""The rules for one series of runs, each on a series that is small enough to check by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t

import irt
from irt.data.suite import checked_weights
from irt.stats.change_points import Span, Split
from irt.subjects.estimator import Estimator
from irt.subjects.gates import reasons
from irt.subjects.gates.outcome import Place
from irt.subjects.trend.changes import Change, Track, find_changes, is_unsteady, measure_changes
from irt.subjects.trend.contrast import contrast
from irt.subjects.trend.falls import GatedSeries, judge_series, nightly_alpha
from irt.subjects.trend.series import series_of
from tests.support import matrix_of, refused


def as_series(values, **item_columns):
    matrix = matrix_of(values, **item_columns)
    estimator = Estimator.of(matrix, "accuracy", checked_weights(matrix.benchmark, None))
    return series_of(estimator, np.arange(len(values)), matrix.subjects.index)


def passing(counts, n_items=200):
    """Each run passes the first so many items."""
    return (np.arange(n_items) < np.c_[counts]).astype(float)


def steady(counts):
    """As `passing`, but the last two items pass by turns, which shows that runs have no luck."""
    values = passing(counts)
    values[::2, -1] = 1
    values[1::2, -2] = 1
    return values


def steps_at(places, n_runs, p=1e-9, moves_level=True):
    edges = [0, *places, n_runs]
    return [
        Change(Split(at, at, at, p, moves_level), Span(start, at), Span(at, stop))
        for start, at, stop in zip(edges, edges[1:], edges[2:], strict=False)
    ]


def place_of(series, label="overall"):
    [scale] = series.scales.values()
    return Place(label, scale)


def judged(values, changes=(), limit=0.02, label="overall"):
    series = as_series(values)
    return judge_series(GatedSeries(place_of(series, label), series, list(changes), limit, 0.05))


def verdict(values, changes=(), **options):
    finding = judged(values, changes, **options)
    return finding.verdict if finding else "ok"


def test_the_levels_of_any_number_of_nightly_tries_add_up_to_under_alpha():
    assert nightly_alpha(0.06, 7) == pytest.approx(0.06 / (4 * 15))
    assert nightly_alpha(0.06, 17) == pytest.approx(0.06 / 125)
    assert 0.03 < sum(nightly_alpha(0.05, n_runs) for n_runs in range(2, 100_000)) < 0.05


@pytest.mark.parametrize(("factor", "expected"), [(0.99, "regression"), (1.01, "inconclusive")])
def test_a_step_down_is_sure_at_the_nightly_level(factor, expected):
    changes = steps_at([4], 8, p=factor * 0.05 / (4 * 16))
    assert verdict(steady([150] * 4 + [110] * 4), changes) == expected


@pytest.mark.parametrize(("limit", "expected"), [(0.199, "regression"), (0.2, "ok")])
def test_a_drop_right_at_the_limit_is_not_over_it(limit, expected):
    assert verdict(steady([150] * 4 + [110] * 4), steps_at([4], 8), limit=limit) == expected


@pytest.mark.parametrize(
    ("counts", "places", "limit", "run", "is_last_run", "has_several_steps"),
    [
        (np.repeat([150, 120, 90], 3), [3, 6], 0.2, "s0003", False, True),
        (np.repeat([150, 120, 90], 3), [3, 6], 0.02, "s0003", False, True),
        (np.repeat([120, 150, 90], 3), [3, 6], 0.02, "s0006", False, False),
        ([150] * 8 + [90], [8], 0.02, "s0008", True, False),
    ],
)
def test_the_fall_in_force_is_the_largest_down_to_the_latest_runs(
    counts, places, limit, run, is_last_run, has_several_steps
):
    finding = judged(steady(counts), steps_at(places, 9), limit)
    assert finding.verdict == "regression"
    assert finding.reason == reasons.FallSince(
        pytest.approx(-0.3), run, is_last_run, has_several_steps
    )


@pytest.mark.parametrize(
    ("places", "moves_level", "expected"),
    [([4], True, "regression"), ([4], False, "ok"), ([4, 6], True, "ok")],
)
def test_only_a_last_change_of_level_may_have_zero_in_its_interval(places, moves_level, expected):
    changes = steps_at(places, 8, moves_level=moves_level)
    assert verdict(steady([150] * 4 + [147] * 4), changes, limit=0.01) == expected


@pytest.mark.parametrize(
    ("since", "limit", "expected"),
    [
        ([110, 110, 110, 150], 0.02, "inconclusive"),
        ([110, 150], 0.02, "inconclusive"),
        ([110, 110, 110, 135], 0.02, "regression"),
        ([110, 110, 110, 113], 0.19, "regression"),
    ],
    ids=["mended", "mended after one run", "still over the limit", "not surely higher"],
)
def test_a_drop_is_mended_by_a_sure_rise_to_within_the_limit(since, limit, expected):
    counts = [150] * 6 + since
    assert verdict(steady(counts), steps_at([6], len(counts)), limit=limit) == expected


def test_a_last_run_of_other_items_mends_nothing():
    values = steady([150] * 4 + [110] * 3 + [200])
    values[4:7, 180:] = np.nan
    values[7, :180] = np.nan
    values[:4, 180:] = 1
    assert verdict(values, steps_at([4], 8)) == "regression"


@pytest.mark.parametrize(
    ("counts", "label", "change"),
    [
        ([2, 4, 0], "overall", -3 / 20),
        ([3, 2, 0], "overall", None),
        ([2, 0, 0], "overall", -2 / 20),
        ([1, 0, 0], "overall", None),
        ([1, 0, 0, 0], "overall", -1 / 20),
        ([0, 6, 0], "overall", -3 / 20),
        ([0, 0, 0], "overall", None),
        ([6, 0], "easy", -6 / 20),
        ([5, 0], "easy", None),
    ],
)
def test_a_crash_lost_three_expected_passes_or_on_a_slice_is_sure(counts, label, change):
    """McNemar's p is 0.041 for six losses, and 0.074 for five."""
    finding = judged(passing(counts, 20), label=label)
    if change is None:
        assert finding is None
    else:
        last_run = f"s{len(counts) - 1:04}"
        assert finding.reason == reasons.FallToNothing(pytest.approx(change, abs=1e-5), last_run)


def test_a_crash_within_the_limit_passes():
    assert verdict(passing([6, 0], 20), limit=0.31) == "ok"


UNSTEADY = [180, 120, 170, 100, 60, 180, 170]


def test_a_new_low_is_held_against_the_worst_run_of_the_first_half():
    finding = judged(passing([*UNSTEADY, 94]))
    assert finding.verdict == "regression"
    assert finding.reason == reasons.NewLow(pytest.approx(-0.03), "s0007", "s0003")


@pytest.mark.parametrize(("n_passes", "limit"), [(95, 0.02), (94, 0.04)])
def test_a_new_low_must_be_both_sure_and_over_the_limit(n_passes, limit):
    assert verdict(passing([*UNSTEADY, n_passes]), limit=limit) == "inconclusive"


def test_a_low_last_run_that_is_sure_only_among_items_is_a_possible_fall():
    values = passing([180, 120, 170, 110, 180, 120, 170, 135])
    assert contrast(as_series(values), Span(0, 7), Span(7, 8)).upper > 0
    fall = reasons.FallSince(pytest.approx(-15 / 200, abs=1e-5), "s0007", is_last_run=True)
    assert judged(values).reason == reasons.PossibleFall(fall)


@pytest.mark.parametrize("n_before_a_rise", [0, 2])
@pytest.mark.parametrize("n_perfect", [3, 4])
def test_low_latest_runs_may_be_half_of_those_since_the_last_change(n_before_a_rise, n_perfect):
    """Four runs each fail three other items, which is sure only of all four together."""
    low_runs = np.arange(200) // 3 != np.c_[:4]
    values = np.vstack([passing([100] * n_before_a_rise + [200] * n_perfect), low_runs])
    changes = steps_at([n_before_a_rise], len(values)) if n_before_a_rise else []
    finding = judged(values, changes, limit=0.005)
    if n_perfect == 3:
        assert finding is None
    else:
        first_low_run = f"s{n_before_a_rise + 4:04}"
        fall = reasons.FallSince(
            pytest.approx(-3 / 200, abs=1e-5), first_low_run, is_last_run=False
        )
        assert finding.reason == reasons.PossibleFall(fall)


@pytest.mark.parametrize(("n_passes", "lacks_groups"), [(13, True), (14, False)])
def test_groups_are_too_few_if_losing_half_would_not_be_sure(n_passes, lacks_groups):
    """One of 12 groups of 20 loses 16 items. The others pass `n_passes` in both runs."""
    margin = 16 / 240 * (11 / 12 + t.isf(0.05 / 40 / 2, 11))
    assert (margin > (20 + 11 * n_passes) / 240 / 2) == lacks_groups
    values = np.hstack([passing([20, 4], 20), np.tile(passing([n_passes] * 2, 20), 11)])
    matrix = matrix_of(values, group=np.arange(240) // 20)
    matrix = matrix.with_columns(subjects=pd.DataFrame({"night": [1, 2]}, matrix.subjects.index))
    if lacks_groups:
        with refused("With so few groups"):
            irt.trend(matrix, "night", max_drop=0.02)
        assert not irt.trend(matrix, "night", max_drop=0.02, fail_inconclusive=True).passed
    else:
        [doubt] = irt.trend(matrix, "night", max_drop=0.02).analysis.gate.doubts
        assert isinstance(doubt.reason, reasons.UnsureBetweenGroups)


@pytest.mark.parametrize(("swing", "expected"), [(4, False), (5, True)])
def test_runs_are_unsteady_past_four_times_the_variance_of_their_items(swing, expected):
    """Six z of +-sqrt(swing) give the inflation (2 + 4 swing) / (16 / 3): 3.4 and 4.1."""
    assert is_unsteady(as_series(passing([100, 100 + swing] * 3 + [100])), []) == expected


@pytest.mark.parametrize(
    ("n_runs", "places", "expected"), [(5, [], True), (5, [2], False), (6, [2], True)]
)
def test_a_series_with_a_change_needs_six_runs_to_be_unsteady(n_runs, places, expected):
    series = as_series(passing([100, 160, 110, 180, 90, 95][:n_runs]))
    assert is_unsteady(series, steps_at(places, n_runs)) == expected


def drift(earliest, at, latest):
    return Split(at, earliest, latest, 1e-9, moves_level=True, is_drift=True)


@pytest.mark.parametrize(
    ("splits", "sides"),
    [
        (
            [drift(2, 3, 4), Split(7, 6, 8, 1e-9, True), drift(10, 11, 12)],
            [((0, 2), (4, 7)), ((4, 7), (7, 10)), ((7, 10), (12, 15))],
        ),
        ([drift(2, 4, 6), drift(6, 8, 9)], [((0, 2), (6, 7)), ((5, 6), (9, 15))]),
    ],
    ids=["apart", "touching"],
)
def test_the_sides_of_a_change_reach_to_its_neighbours_and_keep_a_run(monkeypatch, splits, sides):
    monkeypatch.setattr("irt.subjects.trend.changes.find_splits", lambda runs, alpha: splits)
    changes = find_changes(as_series(passing([100] * 15)), 0.05)
    assert [(change.before, change.after) for change in changes] == sides


def measured(counts, changes):
    series = as_series(steady(counts))
    track = Track(place_of(series), series, np.zeros(len(counts), bool), series, changes, 0.05)
    [change] = measure_changes(track)
    return change


@pytest.mark.parametrize(
    ("after", "moves_level", "kind"),
    [(147, True, "step"), (147, False, "behaviour"), (110, False, "step"), (190, False, "step")],
)
def test_a_change_is_a_step_if_its_test_or_its_interval_shows_a_new_level(after, moves_level, kind):
    change = measured([150] * 3 + [after] * 3, steps_at([3], 6, moves_level=moves_level))
    assert change.kind == kind


@pytest.mark.parametrize(("n_after", "is_confirmed"), [(1, False), (2, True)])
def test_a_change_is_confirmed_by_a_second_run(n_after, is_confirmed):
    change = measured([150] * 3 + [110] * n_after, steps_at([3], 3 + n_after))
    assert change.is_confirmed == is_confirmed


@pytest.mark.parametrize(
    ("is_drift", "run", "settled"), [(True, "s0002", "s0004"), (False, "s0003", "s0003")]
)
def test_a_drift_settles_at_its_end_and_a_step_at_once(is_drift, run, settled):
    split = Split(3, 2, 4, 1e-9, True, is_drift)
    change = measured([150, 150, 140, 120, 110, 110], [Change(split, Span(0, 2), Span(4, 6))])
    assert (change.run, change.settled) == (run, settled)


@pytest.mark.parametrize(
    ("n_runs", "n_items", "is_by_levels"), [(12, 21, True), (11, 21, False), (12, 20, False)]
)
def test_twelve_runs_link_sides_that_share_under_half_of_their_items(n_runs, n_items, is_by_levels):
    values = np.random.default_rng(0).uniform(0.2, 0.8, (n_runs, n_items)).round(2)
    values[:3, 15:] = np.nan
    values[-5:, :5] = np.nan
    series = as_series(values)
    size = contrast(series, Span(0, 3), Span(n_runs - 5, n_runs))

    by_run = series.levels if is_by_levels else values[:, 5:15].mean(axis=1)
    before = by_run[:3].mean()
    after = by_run[-5:].mean()
    assert size[:3] == pytest.approx((before, after, after - before), abs=1e-5)
    if is_by_levels:
        margin = 1.96 * np.std(by_run[1:] - by_run[:-1]) * np.sqrt((1 / 3 + 1 / 5) / 2)
        ends = (after - before - margin, after - before + margin)
        assert (size.lower, size.upper) == pytest.approx(ends, abs=1e-4)


def test_an_interval_from_wild_levels_stays_within_the_scale():
    values = passing([0, 21] * 6, 21)
    values[0, 15:] = np.nan
    values[10, :5] = np.nan
    size = contrast(as_series(values), Span(0, 1), Span(10, 11))
    assert (size.lower, size.upper) == (-1, 1)


@pytest.mark.parametrize(
    ("before", "after", "is_binary"),
    [((0, 1), (1, 2), True), ((0, 1), (1, 3), False), ((0, 2), (2, 4), False)],
)
def test_changes_are_passes_and_failures_only_between_single_runs(before, after, is_binary):
    size = contrast(as_series(passing([9, 7, 5, 3], 12)), Span(*before), Span(*after))
    assert [changes.is_binary for changes in size.item_changes] == [is_binary]


@pytest.mark.parametrize("n_runs", [2, 3])
def test_a_third_run_lends_its_variance_between_groups(n_runs):
    values = (np.random.default_rng(1).random((n_runs, 40)) < 0.6).astype(float)
    size = contrast(as_series(values, group=np.arange(40) // 10), Span(0, 1), Span(1, 2))
    by_group = np.diff(values, axis=0).reshape(-1, 4, 10).mean(axis=2)
    degrees = [3, 2][: n_runs - 1]  # A neighbouring pair is worth two thirds of its own.
    variance = np.average(by_group.var(axis=1, ddof=1) / 4, weights=degrees)
    [spread] = size.test.spreads
    assert (spread.variance, spread.degrees) == pytest.approx((variance, sum(degrees)), rel=1e-4)


def test_levels_are_kept_within_the_scale():
    """On the shared item the runs differ by 1, which a sum of effects would carry past the ends."""
    series = as_series([[0, 1, np.nan], [1, np.nan, np.nan]])
    assert series.levels == pytest.approx([0.5, 1], abs=1e-3)
    series = as_series([[1, 0, np.nan], [0, np.nan, np.nan]])
    assert series.levels == pytest.approx([0.5, 0], abs=1e-3)
