"""Reliability, Kendall's tau and completed means, against other ways to work them out."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from scipy.stats import kendalltau

from irt.stats.completion import completed_means
from irt.stats.rank_correlation import kendall_tau
from irt.stats.reliability import reliability


def reliability_of(table):
    subject, item = np.nonzero(~np.isnan(table))
    return reliability(subject, item, table[subject, item], np.arange(table.shape[1]))


def test_reliability_with_gaps_is_the_share_of_the_variance_that_is_true():
    """Stronger subjects run harder items, so their plain means would say little."""
    random = np.random.default_rng(0)
    level = np.linspace(-1, 1, 400)
    hardness = np.linspace(-1.5, 1.5, 120)
    table = level[:, None] - hardness + random.normal(0, 2, (400, 120))
    table[np.abs(level[:, None] - hardness) > 0.5] = np.nan
    assert reliability_of(table) == pytest.approx(level.var() / (level.var() + 4 / 40), abs=0.06)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([[1, 0, 1]], np.nan),
        ([[1], [0]], np.nan),
        ([[1, np.nan], [np.nan, 0]], np.nan),
        ([[1, 0], [1, 0]], 0),
        ([[1, 0, 1], [0, 1, 0]], 0),
        ([[1, 1], [0, 0]], 1),
    ],
)
def test_reliability_of_degenerate_tables(table, expected):
    assert reliability_of(np.array(table, float)) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("n_subjects", [5, 1500])
def test_kendalls_tau_is_scipys(n_subjects):
    first, noise = np.random.default_rng(0).integers(0, 9, (2, n_subjects)) / 7
    assert kendall_tau(first, first + noise) == pytest.approx(
        kendalltau(first, (first + noise).round(9)).statistic
    )
    assert np.isnan(kendall_tau(first, np.ones(n_subjects)))


def test_completed_means_are_those_of_a_general_optimiser():
    random = np.random.default_rng(0)
    ran = (random.random((5, 12)) > 0.3).astype(float)
    values = random.uniform(0.1, 0.9, ran.shape) * ran
    weights = np.linspace(1, 3, 12)

    def logits(effects):
        return effects[:5, None] + effects[5:]

    def loss(effects):
        fit = values * log_expit(logits(effects)) + (ran - values) * log_expit(-logits(effects))
        return effects[:5] @ effects[:5] / 50 + effects[5:] @ effects[5:] / 800 - fit.sum()

    filled = np.where(ran, values, expit(logits(minimize(loss, np.zeros(17)).x)))
    expected = np.average(filled, axis=1, weights=weights)
    assert completed_means(values, ran, weights) == pytest.approx(expected, abs=1e-3)


def test_a_run_with_only_the_worst_result_is_zero_only_if_others_pass_its_items():
    values = np.tile(1.0 * (np.arange(40) < 30), (22, 1))
    ran = np.ones_like(values)
    values[20:] = 0
    ran[20, :30] = 0
    ran[21, 10:] = 0
    assert completed_means(values, ran, np.ones(40))[19:] == pytest.approx(
        [0.75, 0.75, 0], abs=0.02
    )
