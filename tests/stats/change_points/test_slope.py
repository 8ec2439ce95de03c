"""The test for a steady rise or fall."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import pearsonr

from irt.stats.change_points import Runs
from irt.stats.change_points.slope import steady_slope


def runs_of(values):
    values = np.asarray(values, np.float32)
    n_items = values.shape[1]
    return Runs(values, np.ones_like(values), np.ones(n_items, np.float32), np.arange(n_items))


@pytest.mark.parametrize("direction", [1, -1])
def test_where_all_items_move_together_the_p_is_that_of_pearsons_correlation(direction):
    levels = direction * np.array([0.1, 0.3, 0.2, 0.5, 0.4, 0.45, 0.8, 0.6])
    runs = runs_of(expit(levels[:, None] + np.linspace(-1, 1, 200)))
    split = steady_slope(runs, alpha=0.05)
    assert split.is_drift
    assert split.p == pytest.approx(pearsonr(np.arange(8), runs.levels).pvalue, rel=1e-3)
    assert steady_slope(runs, alpha=split.p / 2) is None


def test_one_item_that_climbs_alone_is_no_slope():
    values = np.full((20, 30), 0.5)
    values[:, 0] = np.linspace(0, 1, 20)
    assert steady_slope(runs_of(values), alpha=0.05) is None


def test_runs_that_differ_only_by_luck_seldom_have_a_slope():
    random = np.random.default_rng(0)
    histories = [expit(random.normal(0, 1, (12, 1)) + np.linspace(-2, 2, 50)) for _ in range(400)]
    n_found = sum(steady_slope(runs_of(values), alpha=0.05) is not None for values in histories)
    assert n_found <= 30


def test_runs_that_are_few_or_all_alike_have_none():
    assert steady_slope(runs_of(np.tile(np.c_[[0, 0.3, 0.6, 0.9]], 50)), alpha=0.05) is None
    assert steady_slope(runs_of(np.ones((9, 50))), alpha=0.05) is None
