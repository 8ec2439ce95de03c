import numpy as np
import pytest
from scipy import stats

import irt
from irt.models.validation import recommendation
from irt.stats.classification import auc
from tests.support import matrix_of, simulate, with_trials


def test_the_generating_model_wins():
    table = irt.validate(simulate(300, 60, slope_spread=0.7).matrix, ["rasch", "2pl"], folds=3)
    assert list(table.index) == ["2pl", "rasch", "item mean"]
    assert table.loc["2pl", "calibration_error"] < 0.02
    assert recommendation(table).startswith("2pl is the simplest")


def test_noise_is_not_mistaken_for_structure_even_with_copied_trials():
    noise = np.random.default_rng(0).random((20, 100, 1)) < 0.5
    assert irt.validate(with_trials(noise.repeat(3, axis=2)), ["2pl"])["auc"].max() < 0.55


def test_subjects_that_do_not_differ_need_no_model():
    random = np.random.default_rng(0)
    table = irt.validate(matrix_of(random.random((60, 100)) < random.random(100)), ["rasch"])
    assert "No model" in recommendation(table)


def test_auc_is_the_mann_whitney_share():
    random = np.random.default_rng(0)
    outcomes, scores = random.random(50) < 0.4, random.integers(0, 5, 50)
    statistic = stats.mannwhitneyu(scores[outcomes], scores[~outcomes]).statistic
    assert auc(outcomes.astype(float), scores) == pytest.approx(
        statistic / outcomes.sum() / (~outcomes).sum()
    )
