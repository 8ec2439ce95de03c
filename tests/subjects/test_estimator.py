"""The shared statistics, against cases that are worked out another way."""

from itertools import permutations

import numpy as np
import pytest
from scipy import stats

import irt
from irt.data.suite import checked_weights
from irt.models.result import predictor_of
from irt.stats.factor import OneFactor
from irt.stats.intervals import Intervals, weighted_mean, wilson
from irt.stats.multiplicity import benjamini_hochberg, bonferroni_z, holm
from irt.stats.paired import Changes, paired_difference
from irt.subjects.estimator import Estimator, Figures
from tests.support import matrix_of, noticed
from tests.support.kinds import KINDS, benchmark, benchmarks_of_suite


def test_holm_steps_down_and_stops_at_the_first_that_stands():
    assert holm(np.array([0.04, 0.01, 0.02]), 0.05).all()  # Bonferroni rejects one.
    assert holm(np.array([0.04, 0.01, 0.03]), 0.05).tolist() == [False, True, False]


def test_benjamini_hochberg_is_scipys():
    p = np.random.default_rng(0).beta(0.2, 1, 200)
    assert (benjamini_hochberg(p, 0.05) == (stats.false_discovery_control(p) <= 0.05)).all()


def test_wilson_is_scipys():
    found = wilson(np.array([0.15]), np.array([20]))
    expected = stats.binomtest(3, 20).proportion_ci(method="wilson")
    assert [*found.lower, *found.upper] == pytest.approx(list(expected), abs=1e-4)


def test_a_weighted_mean_adds_its_arms_in_squares():
    parts = Intervals(*np.array([[[0.5, 0.7]], [[0.44, 0.62]], [[0.6, 0.94]]]))
    assert np.ravel(weighted_mean(parts, np.array([0.5, 0.5]))) == pytest.approx([0.6, 0.55, 0.73])


def test_single_passes_get_mcnemars_test():
    changes = Changes(np.repeat([1.0, -1, 0], [15, 5, 80]), np.arange(100))
    found = paired_difference([changes], np.ones(1))
    assert found.p == pytest.approx(stats.chi2.sf((10 - 1) ** 2 / 20, 1))
    # The interval ends where the test of a lead of that size has a p of 0.05.
    half = 100 * (found.upper - found.difference)
    assert (half - 1) / np.sqrt(19 + half**2 / 100) == pytest.approx(1.96, 1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_ranges_of_ranks_are_what_comparing_every_pair_gives(kind):
    matrix = KINDS[kind](np.linspace(-1, 1, 10), 1)
    estimator = Estimator.of(matrix, "accuracy", checked_weights(matrix.benchmark, None))
    is_better = np.zeros((10, 10), bool)
    for old, new in permutations(range(10), 2):
        found = estimator.pair(old, new).difference
        is_better[new, old] = found.difference > 0 and stats.norm.isf(found.p / 2) > bonferroni_z(9)
    ranking = irt.rank(matrix).sort_index()
    assert 0 < is_better.sum() < 45
    assert list(ranking["rank_best"]) == list(1 + is_better.sum(axis=0))
    assert list(ranking["rank_worst"]) == list(10 - is_better.sum(axis=1))


def test_the_gate_steps_down_through_its_slices():
    """The second topic's p is 0.023: over 0.05 / 4, and under 0.05 / 2."""
    new = np.ones((3, 100))
    new[0, :30] = new[1, :7] = 0
    matrix = matrix_of([np.ones(300), new.ravel()], topic=np.repeat(list("abc"), 100))
    table = irt.compare(matrix, "s0000", "s0001", by="topic", max_drop=0.02).table
    assert list(table["verdict"]) == ["regression"] * 3 + ["ok"]


def test_predictions_that_share_an_error_widen_the_overall_interval():
    """Two wholly shared errors of sd 0.05 do not average away."""
    ends = np.full((3, 1, 2), 0.5) + np.array([0, -0.098, 0.098])[:, None, None]
    figures = Figures(
        Intervals(*ends), np.zeros((1, 2)), np.ones((1, 2), bool), np.full((1, 2), 0.05)
    )
    assert figures.overall(np.array([0.5, 0.5])).upper == pytest.approx(0.598, abs=1e-4)


def test_a_subjects_surprise_on_a_benchmark_is_standard_normal():
    random = np.random.default_rng(0)
    values = 0.8 * random.normal(size=(3000, 1)) + random.normal(0, 0.6, (3000, 3))
    assert OneFactor.fitted(values, np.full(values.shape, 0.04)).surprises().std() == pytest.approx(
        1, 0.04
    )


def test_a_suites_items_keep_their_benchmarks_dispersion():
    quiz, errors = benchmarks_of_suite(np.linspace(-1, 1, 10), 1)
    found = predictor_of(irt.fit(irt.merge(quiz, errors, suite=True))).curves.family.dispersion
    assert found == pytest.approx(np.repeat([irt.fit(errors).details["dispersion"], 1], 90))


def test_a_benchmark_that_does_not_follow_the_rest_is_named():
    ability = np.linspace(-1.5, 1.5, 20)
    parts = [benchmark(sign * ability, 0, name) for name, sign in (("a", 1), ("b", 1), ("c", -1))]
    with noticed("on c hardly follow"):
        irt.fit(irt.merge(parts, suite=True))


def test_like_subjects_count_as_less_than_two():
    wide = irt.simulate(12, 1500).wide()
    wide.iloc[1] = wide.iloc[0].where(np.arange(1500) % 2 == 0, wide.iloc[1])
    found = irt.similar(irt.ResponseMatrix.from_wide(wide))
    [r] = found.loc[found["alike"], "correlation"]
    assert found.attrs["n_independent"] == pytest.approx(10 + 2 / (1 + r), 1e-3)
