"""The test for a change of level, against its formulas."""

import numpy as np
import pytest
from scipy import stats

from irt.stats.change_points import Span, Split
from irt.stats.change_points.level import between_runs, change_of_level
from irt.stats.change_points.split import Stretch, split_at_peak
from tests.support.made_runs import ragged_table, runs_of


def split_of(runs, alpha, start=0):
    return change_of_level(runs, Stretch.of(runs, Span(start, len(runs))), alpha)


def items_that_fail(n_failing, n_before, n_after):
    """Make runs that pass all of 50 items, until some of those fail for good."""
    table = np.ones((n_before + n_after, 50))
    table[n_before:, :n_failing] = 0
    return runs_of(table)


def weighted_falls(table, weights, cut):
    """Return each item's w B, and the height of the cut."""
    falls = np.zeros(len(weights))
    sizes = np.zeros(len(weights))
    for item, values in enumerate(table.T):
        before = values[:cut][~np.isnan(values[:cut])]
        after = values[cut:][~np.isnan(values[cut:])]
        if len(before) and len(after):
            sizes[item] = len(before) * len(after) / (len(before) + len(after))
            falls[item] = weights[item] * sizes[item] * (before.mean() - after.mean())
    return falls, abs(falls.sum()) / np.sqrt(sizes @ weights**2)


@pytest.mark.parametrize("luck_sd", [0, 0.01, 0.025])
@pytest.mark.parametrize("seed", range(4))
def test_the_highest_cut_gets_the_paired_test_with_the_runs_luck(luck_sd, seed):
    levels = np.repeat([0.5, 0.47], [6, 5]) + np.random.default_rng(seed).normal(0, luck_sd, 11)
    table = ragged_table(np.tile(levels[:, None], 40), seed)
    weights = np.geomspace(0.2, 5, 40)
    table[:3, 30:] = np.nan  # The heaviest items come late.
    runs = runs_of(table, weights)
    heights = np.array([weighted_falls(table[1:], weights, cut)[1] for cut in range(1, 10)])
    at = heights.argmax() + 2
    falls, _ = weighted_falls(table[1:], weights, at - 1)
    z = (abs(falls.sum()) - falls @ falls / np.abs(falls).sum()) / np.sqrt(falls @ falls)
    luck = runs.luck(change_at=at)
    t = z / np.sqrt(luck.inflation * (1 - z**2 / np.count_nonzero(falls)))
    p = 2 * max(stats.norm.sf(z), stats.t.sf(t, luck.degrees))
    likely = 2 + np.flatnonzero((t * heights / heights.max()) ** 2 >= t**2 - 7.35)

    expected = Split(at, likely[0], likely[-1], pytest.approx(p, rel=1e-6), moves_level=True)
    assert split_of(runs, 1.01 * p, start=1) == expected
    assert split_of(runs, 0.99 * p, start=1) is None


def test_two_runs_get_mcnemars_p():
    assert split_of(items_that_fail(9, 1, 1), 0.05).p == pytest.approx(stats.chi2.sf(8**2 / 9, 1))


@pytest.mark.parametrize("n_failing", [0, 1])
def test_under_two_changed_items_are_no_evidence(n_failing):
    assert split_of(items_that_fail(n_failing, 2, 2), 0.99) is None


def test_a_change_that_is_barely_above_its_correction_has_a_p_under_1():
    z = 1 / np.sqrt(2)
    t = z / np.sqrt(1 - z**2 / 2)
    assert stats.t.sf(t, 6) < stats.norm.sf(z)
    assert split_of(items_that_fail(2, 1, 1), 0.99).p == pytest.approx(2 * stats.norm.sf(z))


def test_where_all_items_change_alike_two_percent_stays_unexplained():
    table = ragged_table(np.tile(np.repeat([0.9, 0.1], 4)[:, None], 400), seed=0, sd=0.001)
    table = np.where(np.isnan(table), np.nanmean(table, axis=1, keepdims=True), table)
    runs = runs_of(table)
    luck = runs.luck(change_at=4)
    t = 399 / np.sqrt(400) / np.sqrt(0.02 * luck.inflation)
    assert split_of(runs, 0.05).p == pytest.approx(2 * stats.t.sf(t, luck.degrees), 1e-3, abs=0)


def test_a_change_must_be_sure_between_groups_too():
    table = ragged_table(np.full((6, 60), 0.7), seed=0)
    table[3:, :35] -= 0.3
    runs = runs_of(table, group_starts=[0, 10, 35, 45])
    change, spread = runs.between_groups(Span(0, 3), Span(3, 6))
    p = 2 * stats.t.sf(-change / np.sqrt(spread.variance), spread.degrees)
    assert split_of(runs_of(table), 0.05).p < p / 2
    assert split_of(runs, 1.01 * p).p == pytest.approx(p)
    assert split_of(runs, 0.99 * p) is None


@pytest.mark.parametrize(("n_before", "n_after"), [(10, 10), (5, 15), (20, 3)])
def test_a_lasting_change_of_three_items_is_tested_between_runs_at_forty_times_its_p(
    n_before, n_after
):
    """The levels do not vary, so s is one item's effect. The first r is 3 / n, the ceiling less."""
    n = n_before + n_after
    assert 2.5 / np.sqrt(n) - 1 < 0  # the ceiling, so r is 0
    t = 3 / np.sqrt(1 / n_before + 1 / n_after)
    p = 40 * 2 * stats.t.sf(t, n - 2)
    runs = items_that_fail(3, n_before, n_after)
    split = split_of(runs, 1.01 * p)
    assert (split.at, split.p, split.moves_level) == (n_before, pytest.approx(p), True)
    assert split_of(runs, 0.99 * p) is None


@pytest.mark.parametrize(("luck_sd", "decides"), [(0, "items"), (0.02, "runs"), (0.04, "runs")])
def test_twelve_runs_get_students_p_unless_the_items_give_a_larger_one(luck_sd, decides):
    random = np.random.default_rng(0)
    table = 0.5 + random.normal(0, luck_sd, (20, 1)) + random.normal(0, 0.02, (20, 100))
    table[12:] += random.normal(-0.05, 0.15 if decides == "items" else 0, 100)
    falls, _ = weighted_falls(table, np.ones(100), 12)
    z = (abs(falls.sum()) - falls @ falls / np.abs(falls).sum()) / np.sqrt(falls @ falls)
    means = table.mean(axis=1)
    ps = {"items": stats.norm.sf(z), "runs": stats.ttest_ind(means[:12], means[12:]).pvalue}
    assert max(ps, key=ps.get) == decides
    runs = runs_of(table)
    luck = runs.luck(change_at=12)
    t = z / np.sqrt(luck.inflation * (1 - z**2 / 100))
    by_successive_runs = 2 * max(stats.norm.sf(z), stats.t.sf(t, luck.degrees))
    expected = min(ps[decides], 4 * by_successive_runs)
    assert split_of(runs, 0.05).p == pytest.approx(expected, 1e-4, abs=0)


@pytest.mark.parametrize(
    ("n_failing", "n_before", "n_after"),
    [(2, 20, 20), (3, 5, 6), (3, 1, 30)],
    ids=["two items", "eleven runs", "one run before"],
)
def test_there_is_no_test_between_runs_with_too_little(n_failing, n_before, n_after):
    assert split_of(items_that_fail(n_failing, n_before, n_after), 0.2) is None


def noise_of(kind, n):
    white = np.random.default_rng(3).normal(0, 0.02, n)
    wave = np.sin(np.arange(n) * 4 * np.pi / n)
    return {
        "independent": white,
        "alternating": white + 0.03 * (-1) ** np.arange(n),
        "carried over": white + 0.9 * np.roll(white, 1),
        "faint wave": white + 0.015 * wave,
        "other changes": white + 0.08 * np.sign(wave + 0.01),
        "smooth wave": 0.1 * wave,
        "carried over on a wave": white + 0.3 * np.roll(white, 1) + 0.08 * wave,
    }[kind]


@pytest.mark.parametrize("n", [14, 40, 90, 200])
@pytest.mark.parametrize(
    "kind",
    [
        "independent",
        "alternating",
        "carried over",
        "faint wave",
        "other changes",
        "carried over on a wave",
        "smooth wave",
    ],
)
def test_runs_that_resemble_their_neighbours_count_as_fewer(kind, n):
    """`change_of_level` would not show the p of most of these, since it is over any alpha."""
    cut = n // 3
    levels = np.repeat([0.5, 0.45], [cut, n - cut]) + noise_of(kind, n)
    residuals = levels - np.repeat([levels[:cut].mean(), levels[cut:].mean()], [cut, n - cut])
    variance = residuals @ residuals / (n - 2)
    r = residuals[1:] @ residuals[:-1] / (residuals @ residuals)
    r += (3 + 9 * r) / n
    at_lag_1, at_lag_2 = (np.mean((residuals[k:] - residuals[:-k]) ** 2) for k in (1, 2))
    ceiling = at_lag_2 / at_lag_1 - 1 + 2.5 / np.sqrt(n)
    if ceiling < r and ceiling < 0.5:
        r = ceiling
        variance = min(variance, at_lag_1 / (2 * (1 - max(ceiling, 0))))
    r = np.clip(r, 0, 0.95)
    efficiency = (1 - r) / (1 + r)
    error = np.sqrt(variance * (1 / cut + 1 / (n - cut)) / efficiency)
    t = abs(levels[:cut].mean() - levels[cut:].mean()) / error
    p = 2 * stats.t.sf(t, max(n * efficiency - 2, 1))

    runs = runs_of(np.tile(levels[:, None], 200))
    assert between_runs(runs, Span(0, cut), Span(cut, n)) == pytest.approx((t, p), 1e-5, abs=0)


def test_a_change_may_lie_where_z_squared_is_within_7_35_of_its_peak():
    heights = 3 * np.sqrt(25 - np.array([7.4, 7.3, 20, 0, 7.3, 7.4]))
    split = split_at_peak(Span(10, 17), heights, z=5, p=0.01, moves_level=False)
    assert split == Split(at=14, earliest=12, latest=15, p=0.01, moves_level=False)


def test_a_step_is_steady_up_to_its_place_and_a_drift_only_outside_its_ends():
    step = Split(at=5, earliest=3, latest=8, p=0.01, moves_level=True)
    drift = step._replace(is_drift=True)
    assert (step.steady_until, step.steady_from) == (5, 5)
    assert (drift.steady_until, drift.steady_from) == (3, 8)
