import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irt
from irt.stats.robust import auc
from tests.support import matrix_of, simulate, with_trials


def printed(cli, matrix, *options):
    matrix.save("m")
    return " ".join(cli("validate", "m", *options).out.split())


def test_the_generating_model_wins(cli):
    matrix = simulate(300, 60, slope_spread=0.7).matrix
    table = irt.validate(matrix, ["rasch", "2pl"], folds=3)
    assert list(table.index) == ["2pl", "rasch", "item mean"]
    assert table.loc["2pl", "calibration_error"] < 0.02
    text = printed(cli, matrix, "--model", "rasch", "--model", "2pl", "--folds", "3")
    assert "2pl is the simplest" in text


def test_the_simpler_of_two_equally_good_models_is_advised(cli):
    matrix = simulate(12, 60, slope_spread=0).matrix
    assert "rasch is the simplest" in printed(cli, matrix, "--model", "3pl", "--model", "rasch")


def test_the_baseline_by_leaving_each_cell_out():
    responses = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 1], [0, 1, 0]])
    average = (responses.sum() - responses + 0.5) / 12
    predicted = (responses.sum(axis=0) - responses + average) / 4
    losses = -np.log(np.where(responses, predicted, 1 - predicted))
    row = irt.validate(matrix_of(responses), ["rasch"], folds=12).loc["item mean"]
    assert row["log_loss"] == pytest.approx(losses.mean())
    by_bin = pd.Series((responses - predicted).ravel()).groupby((predicted.ravel() * 10) // 1).sum()
    assert row["calibration_error"] == pytest.approx(by_bin.abs().sum() / 12)


def test_noise_is_not_mistaken_for_structure_even_with_copied_trials():
    noise = np.random.default_rng(0).random((20, 100, 1)) < 0.5
    assert irt.validate(with_trials(noise.repeat(3, axis=2)), ["2pl"])["auc"].max() < 0.55


def test_subjects_that_do_not_differ_need_no_model(cli):
    random = np.random.default_rng(0)
    matrix = matrix_of(random.random((60, 100)) < random.random(100))
    assert "No model" in printed(cli, matrix, "--model", "rasch")


def test_auc_is_the_mann_whitney_share():
    random = np.random.default_rng(0)
    outcomes, scores = random.random(50) < 0.4, random.integers(0, 5, 50)
    statistic = stats.mannwhitneyu(scores[outcomes], scores[~outcomes]).statistic
    assert auc(outcomes.astype(float), scores) == pytest.approx(
        statistic / outcomes.sum() / (~outcomes).sum()
    )
