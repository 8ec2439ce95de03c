"""The responses' noise and their mean squares, held against sums over the responses."""

import numpy as np
import pytest
from scipy.special import expit

from irt import limits
from irt.data import Cells, cells_of
from irt.models import noise
from irt.models.families import PASS_FAIL, Continuous
from irt.models.nodes import Nodes
from irt.models.prediction import Curves, Predictor
from irt.models.residuals import summarise_residuals
from irt.models.sufficient_statistics import SufficientStatistics
from tests.support import long, matrix_of, with_trials

NODES = Nodes(-3.0, 0.5, 13)


def predictor_with(ability, slope, difficulty, family=PASS_FAIL):
    logits = (slope * (NODES.points[:, None] - difficulty)).astype(np.float32)
    return Predictor(Curves(NODES, logits, family), ability, np.zeros(len(ability)))


def cells_where(is_observed):
    subject, item = np.nonzero(is_observed)
    return Cells(subject, item, np.full(len(item), 0.5), np.ones_like(item), is_observed.shape)


# No result shows which cells the dispersion is learnt from, so these tests call `_sample`.
@pytest.mark.parametrize(
    ("shape", "sampled"),
    [
        ((30, 2000), (30, 2000)),  # 60,000 cells
        ((29, 2069), (29, 2068)),  # 60,001 cells
        ((100, 1500), (100, 600)),
        ((1200, 200), (1200, 100)),  # 100 items hold 120,000 cells.
        ((1201, 200), (601, 100)),
        ((2500, 200), (834, 100)),
        ((2000, 80), (2000, 80)),  # No item is left out, so no subject is.
    ],
)
def test_the_dispersion_is_learnt_from_60000_cells_or_100_items(shape, sampled):
    sample, groups = noise._sample(cells_where(np.ones(shape, bool)), None)
    assert sample.shape == sampled
    assert len(sample) == np.prod(sampled)
    assert groups is None


@pytest.mark.parametrize(("n_run", "n_sampled"), [(101, 100), (99, 200)])
def test_items_are_sampled_only_if_a_subject_keeps_50_cells(n_run, n_sampled):
    is_observed = (np.arange(1300)[:, None] + np.arange(200)) % 200 < n_run
    sample, _ = noise._sample(cells_where(is_observed), None)
    assert sample.shape == (1300, n_sampled)


@pytest.mark.parametrize(("group_size", "n_groups"), [(400, 2), (30, 20)])
def test_items_are_sampled_in_whole_groups_and_from_at_least_two(group_size, n_groups):
    cells = cells_where(np.ones((100, 1200), bool))
    sample, groups = noise._sample(cells, np.arange(1200) // group_size)
    _, sizes = np.unique(groups, return_counts=True)
    assert list(sizes) == [group_size] * n_groups
    assert sample.shape == (100, group_size * n_groups)


def test_a_sample_keeps_a_subject_or_an_item_that_has_a_single_cell():
    is_observed = np.ones((1000, 80), bool)
    is_observed[0, 1:] = False
    is_observed[2:, 79] = False
    sample, _ = noise._sample(cells_where(is_observed), None)
    assert sample.shape == (1000, 80)


def test_the_first_dispersion_is_about_the_items_mean_plus_the_subjects_lead():
    values = np.array([[1, 0.9, 0.3], [0.95, 0.2, 0], [0.8, 0.1, 0.05], [0.9, np.nan, 0]])
    item_mean = np.nanmean(values, axis=0)
    lead = np.nanmean(values - item_mean, axis=1, keepdims=True)
    is_run = ~np.isnan(values)
    mean = np.clip(item_mean + lead, 0.01, 0.99)[is_run]
    expected = ((values[is_run] - mean) ** 2).sum() / (mean * (1 - mean)).sum()
    assert noise._first_dispersion(cells_of(matrix_of(values))) == pytest.approx(expected)


def test_scores_without_noise_have_the_least_dispersion():
    exact = expit(np.linspace(-1, 1, 30)[:, None] - np.linspace(-1, 1, 30))
    family, correlation = noise.learn_noise(cells_of(matrix_of(exact)), None)
    assert (family.dispersion, correlation) == pytest.approx((0.001, 0))


def test_scores_are_never_noisier_than_passes_and_failures():
    values = np.indices((6, 6)).sum(axis=0) % 2 * 0.999
    family, _ = noise.learn_noise(cells_of(matrix_of(values)), None)
    assert family.dispersion == 1


@pytest.mark.parametrize(("second_is_copy", "expected"), [(True, 1), (False, 0)])
def test_the_correlation_is_1_for_copied_trials_and_0_for_opposite_ones(second_is_copy, expected):
    first = np.random.default_rng(0).random((6, 8)) < 0.6
    matrix = with_trials(np.stack([first, first == second_is_copy], axis=2))
    assert noise.learn_noise(cells_of(matrix), None).correlation == expected


def test_the_correlation_compares_the_variance_within_cells_with_the_models():
    trials = {("a", "x"): [1, 1], ("a", "y"): [1, 0, 0, 0], ("b", "x"): [0], ("b", "y"): [1, 1, 1]}
    matrix = long(*((*cell, value) for cell, values in trials.items() for value in values))
    ability = np.array([-0.5, 1.0])
    difficulty = np.array([-1.0, 0.3])
    p = expit(ability[:, None] - difficulty)[[0, 0, 1], [0, 1, 1]]
    expected = 1 - np.var([1, 0, 0, 0], ddof=1) / (p * (1 - p)).sum()
    predictor = predictor_with(ability, 1, difficulty)
    correlation = noise._trial_correlation(cells_of(matrix), predictor, PASS_FAIL)
    assert correlation == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("dense_cells", [3, 4])
def test_correlated_trials_count_for_less_in_a_dense_or_a_sparse_layout(dense_cells, monkeypatch):
    cells = cells_of(long(*[("a", "x", 1)] * 2, ("a", "x", 0), ("a", "y", 0), ("b", "y", 1)))
    monkeypatch.setattr(limits, "DENSE_CELLS", dense_cells)
    statistics = SufficientStatistics.of(cells, PASS_FAIL, correlation=0.25)
    weight = 1 / (1 + 2 * 0.25)
    assert statistics.per_item == pytest.approx(np.array([[2 * weight, 1], [weight, 1]]))
    assert statistics.per_row == pytest.approx(np.array([[2 * weight, 1], [weight + 1, 0]]))
    assert statistics.interior_counts(np.ones((2, 1))) == 0
    assert statistics.interior_totals(np.ones((1, 2))) == 0


def test_a_surprise_counts_as_at_most_7_logits():
    responses = np.array([[1, 1, 0], [0, 1, 1]])
    ability = np.array([-2.0, 2.5])
    slope = np.array([4, 3.2, 0.5])
    p = expit(np.clip(slope * ability[:, None], -7, 7))
    standardised = (responses - p) ** 2 / (p * (1 - p))
    statistics = SufficientStatistics.of(cells_of(matrix_of(responses)), PASS_FAIL)
    residuals = summarise_residuals(statistics, predictor_with(ability, slope, 0))
    assert residuals.subjects["outfit"] == pytest.approx(standardised.mean(axis=1), rel=1e-3)
    assert residuals.items["outfit"] == pytest.approx(standardised.mean(axis=0), rel=1e-3)


@pytest.mark.parametrize("power", [0.25, 1.5])
def test_the_infit_of_scores_divides_by_a_variance_that_is_regressed_over_the_items(power):
    """The noise's sd is as (m (1 - m))^power. At 1.5, the regression's constant is below 0."""
    random = np.random.default_rng(0)
    ability = random.choice([-1, -0.5, 0, 0.5, 1], 30)
    difficulty = np.linspace(-0.5, 2, 8)
    mean = expit(ability[:, None] - difficulty)
    values = mean + random.uniform(-0.1, 0.1, mean.shape) * (4 * mean * (1 - mean)) ** power
    values = values.clip(0, 1)
    is_run = random.random(mean.shape) < np.linspace(1, 0.6, 8)
    squared = is_run * (values - mean) ** 2
    variance = is_run * 0.2 * mean * (1 - mean)

    n = is_run.sum(axis=0)
    shares = np.array([n / n.sum(), variance.sum(axis=0) / variance.sum()])
    coefficients = np.linalg.solve(shares / n @ shares.T, shares / n @ squared.sum(axis=0))
    assert (coefficients > 0).all() == (power < 1)
    constant, varying = coefficients.clip(0) / coefficients.clip(0).sum()
    divisor = varying * variance + constant * is_run * variance[is_run].mean()

    family = Continuous(0.2)
    cells = cells_of(matrix_of(np.where(is_run, values, np.nan)))
    predictor = predictor_with(ability, 1, difficulty, family)
    residuals = summarise_residuals(SufficientStatistics.of(cells, family), predictor)
    for table, axis in ((residuals.subjects, 1), (residuals.items, 0)):
        assert table["infit"] == pytest.approx(squared.sum(axis) / divisor.sum(axis), rel=2e-3)
