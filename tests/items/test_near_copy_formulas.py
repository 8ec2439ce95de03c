"""The correlations of subjects' residuals, and the tests for near copies, by plain loops."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import irt
from irt.items.similarity import ResidualCorrelations, residual_correlations
from tests.support import matrix_of, refused, simulate

FIRST = np.array([0])
SECOND = np.array([1])


def correlations_of(residuals, variances=0.2, cluster_size=1):
    """NaN marks a cell that is unobserved. Two subjects differ wherever their residuals do."""
    residuals = np.array(residuals, float)
    is_observed = ~np.isnan(residuals)
    return ResidualCorrelations(
        ids=pd.Index([f"s{subject}" for subject in range(len(residuals))]),
        means=np.nan_to_num(0.5 + residuals),
        residuals=np.nan_to_num(residuals),
        variances=variances * is_observed,
        clusters=np.arange(residuals.shape[1]) // cluster_size,
    )


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("has_gaps", [False, True])
def test_a_correlation_is_over_shared_items_with_a_floor_on_the_scatter(random, has_gaps):
    residuals = random.normal(0, 0.4, (3, 24))
    residuals[2] = residuals[0] / 10
    variances = random.uniform(0.1, 0.25, (3, 24))
    if has_gaps:
        residuals[0, :5] = np.nan
        residuals[1, 20:] = np.nan
    expected = np.eye(3)
    for pair in ([0, 1], [0, 2], [1, 2]):
        is_shared = ~np.isnan(residuals[pair]).any(axis=0)
        shared = residuals[pair][:, is_shared]
        floors = variances[pair][:, is_shared].sum(axis=1) / 10
        squares = np.maximum((shared**2).sum(axis=1), floors)
        expected[pair, pair[::-1]] = shared[0] @ shared[1] / np.sqrt(squares.prod())
    np.testing.assert_allclose(correlations_of(residuals, variances).correlations, expected)


@pytest.mark.parametrize("n_unshared", [0, 5])
@pytest.mark.parametrize(("n_shared", "correlation"), [(9, 0), (10, -1)])
def test_a_correlation_needs_ten_shared_items(n_shared, n_unshared, correlation):
    residuals = [[0.4] * (n_shared + n_unshared), [-0.3] * n_shared + [np.nan] * n_unshared]
    assert correlations_of(residuals).correlations[0, 1] == pytest.approx(correlation)


@pytest.mark.parametrize("correlation", [0, 0.3])
@pytest.mark.parametrize("cluster_size", [1, 3])
@pytest.mark.parametrize("sd", [0.6, 0.05], ids=["surprising", "under the floor"])
def test_the_score_test_sums_over_clusters_of_shared_items(random, sd, cluster_size, correlation):
    residuals = random.normal(0, sd, (2, 18))
    residuals[0, 4] = np.nan
    variances = random.uniform(0.1, 0.25, (2, 18))
    totals = np.zeros(18)
    floor = 0
    for item in set(range(18)) - {4}:
        first, second = residuals[:, item]
        totals[item // cluster_size] += first * second - correlation * (first**2 + second**2) / 2
        floor += (1 - correlation) ** 2 * variances[:, item].prod()
    z = correlations_of(residuals, variances, cluster_size).score_z(FIRST, SECOND, correlation)
    assert z.item() == pytest.approx(totals.sum() / np.sqrt(max(totals @ totals, floor)), rel=1e-5)


@pytest.mark.parametrize(("n_subjects", "n_pairs"), [(2, 1), (5, 10)])
def test_five_percent_is_shared_among_all_pairs(n_subjects, n_pairs):
    subjects = correlations_of(np.zeros((n_subjects, 10)))
    assert subjects.n_pairs == n_pairs
    assert subjects.critical_z == pytest.approx(norm.isf(0.05 / n_pairs))


@pytest.mark.parametrize("cluster_size", [1, 3])
@pytest.mark.parametrize(("chance", "are_copies"), [(0.048, True), (0.052, False)])
def test_subjects_that_never_differ_are_copies_if_chance_cannot_explain_it(
    chance, are_copies, cluster_size
):
    """Both ran 58 of the 60 items. Their residuals are too small for the score test to tell."""
    surprise = 1 - chance ** (cluster_size / 58)
    residuals = np.tile([surprise, -surprise], (2, 30))
    residuals[0, 0] = np.nan
    residuals[1, 1] = np.nan
    subjects = correlations_of(residuals, 0.25, cluster_size)
    assert subjects.are_near_copies(FIRST, SECOND).item() == are_copies

    residuals[0, 2] += 0.01
    assert not correlations_of(residuals, 0.25, cluster_size).are_near_copies(FIRST, SECOND).item()


@pytest.mark.parametrize(("n_subjects", "are_copies"), [(3, True), (4, False)])
def test_one_shared_surprise_counts_as_no_rarer_than_one_in_a_hundred(n_subjects, are_copies):
    """The level is 5% / 3 for three subjects, and 5% / 6 for four."""
    residuals = np.zeros((n_subjects, 12))
    residuals[:, 0] = 0.9999
    assert correlations_of(residuals).are_near_copies(FIRST, SECOND).item() == are_copies


def at_angles(*degrees, n_items=4000):
    """Subjects whose correlations are the cosines of the angles between them."""
    turns = np.linspace(0, 2 * np.pi, n_items, endpoint=False)
    return correlations_of(0.5 * np.cos(turns + np.radians(degrees)[:, None]), 0.1)


@pytest.mark.parametrize(("correlation", "n_copies"), [(0.49, 0), (0.505, 0), (0.54, 1)])
def test_a_near_copy_correlates_significantly_above_a_half(correlation, n_copies):
    assert at_angles(0, np.degrees(np.arccos(correlation))).n_copies == n_copies


def test_a_copy_is_never_the_original_of_another():
    subjects = at_angles(0, 40, 80, 120, 41)
    assert subjects.original.tolist() == [0, 0, 2, 2, 0]
    assert subjects.n_copies == 3
    assert np.argwhere(subjects.pairs_reaching(0.77)).tolist() == [[1, 4], [2, 4]]


@pytest.mark.parametrize(("n_surprising", "could_find"), [(1, False), (2, True)])
def test_copies_could_be_found_if_those_of_the_median_subject_would(n_surprising, could_find):
    residuals = np.full((5, 20), 0.01)
    residuals[:n_surprising] = 0.5
    residuals[3:] = np.nan
    residuals[:, 0] = np.nan
    assert correlations_of(residuals).could_find_copies == could_find


def test_joined_benchmarks_keep_their_clusters_apart():
    parts = [correlations_of(np.ones((2, size)), cluster_size=2) for size in (4, 3, 2)]
    assert ResidualCorrelations.joined(parts).clusters.tolist() == [0, 0, 1, 1, 2, 2, 3, 4, 4]
    assert ResidualCorrelations.joined(parts[:2]).n_items == 7


def test_three_subjects_with_responses_are_needed():
    values = np.eye(4, 12)
    values[3] = np.nan
    assert residual_correlations(matrix_of(values), None).has_responses.sum() == 3
    values[2] = np.nan
    with refused("With 2 subjects, .* Give 3 or more"):
        residual_correlations(matrix_of(values), None)


@pytest.mark.parametrize(("n_groups", "counts_effects"), [(14, True), (15, False)])
def test_effects_on_groups_are_expected_unless_the_groups_are_the_clusters(
    n_groups, counts_effects
):
    values = simulate(12, 2 * n_groups, group_spread=1.5).matrix.wide().to_numpy(copy=True)
    values[0, 0] = np.nan
    matrix = matrix_of(values, group=np.arange(2 * n_groups) // 2)
    fit = irt.fit(matrix)
    expected = fit.predict() if counts_effects else fit.curves(fit.subjects["ability"])
    expected = np.where(np.isnan(values), np.nan, expected)
    subjects = ResidualCorrelations.of(matrix, fit)
    np.testing.assert_allclose(subjects.means, np.nan_to_num(values))
    np.testing.assert_allclose(subjects.residuals, np.nan_to_num(values - expected), atol=2e-4)
    variances = np.nan_to_num(expected * (1 - expected))
    np.testing.assert_allclose(subjects.variances, variances, atol=2e-4)
