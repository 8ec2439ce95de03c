"""Cross-validation's figures, worked out by leaving out one cell at a time, and its rules."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import irt
from irt.data.scales import PASS_OR_FAIL
from irt.models import estimate, validation
from irt.models.validation import Validation
from irt.present.validation import validation_table
from tests.support import frame, matrix_of, refused

PASSES = np.array([[1, 1, 0], [1, 0, 0], [1, 1, 1], [0, 1, 0]], float)
SHARES = np.array([[1, 0.95, 0.8], [1, 0.45, 0.05], [0.3, 0, 0], [0.9, np.nan, 0.15]])


def without_each_cell(values):
    for cell in map(tuple, np.argwhere(~np.isnan(values))):
        training = values.copy()
        training[cell] = np.nan
        yield training, cell


def rasch_predictions(values):
    return np.array(
        [
            irt.fit(matrix_of(training), "rasch").predict().iloc[cell]
            for training, cell in without_each_cell(values)
        ]
    )


def item_means_of(training):
    is_run = ~np.isnan(training)
    imagined = (np.nansum(training) + 0.5) / (is_run.sum() + 1)
    return (np.nansum(training, axis=0) + imagined) / (is_run.sum(axis=0) + 1)


def error_of_mean_by_item(values, item):
    sums = pd.Series(values - values.mean()).groupby(item).sum()
    return np.sqrt((sums**2).sum()) / len(values)


def test_a_gap_in_log_loss_has_an_error_that_takes_each_item_as_one_unit():
    baseline = [item_means_of(training)[item] for training, (_, item) in without_each_cell(PASSES)]
    predictions = {"rasch": rasch_predictions(PASSES), "item mean": np.array(baseline)}
    losses = {name: -np.log(np.where(PASSES.ravel(), p, 1 - p)) for name, p in predictions.items()}
    best, worst = sorted(losses, key=lambda name: losses[name].mean())
    excess = losses[worst] - losses[best]

    table = irt.validate(matrix_of(PASSES), ["rasch"], folds=12)
    assert list(table.index) == [best, worst]
    assert list(table["behind"]) == pytest.approx([0, excess.mean()], abs=1e-4)
    error = error_of_mean_by_item(excess, np.tile([0, 1, 2], 4))
    assert list(table["behind_se"]) == pytest.approx([0, error], abs=1e-4)


def test_scores_are_judged_by_their_root_mean_squared_error():
    baseline = []
    for training, (subject, item) in without_each_cell(SHARES):
        item_means = item_means_of(training)
        baseline.append(item_means[item] + np.nanmean(training[subject] - item_means))
    assert min(baseline) < 0
    assert max(baseline) > 1
    is_run = ~np.isnan(SHARES)
    squares = {
        "rasch": (SHARES[is_run] - rasch_predictions(SHARES)) ** 2,
        "subject + item mean": (SHARES[is_run] - np.clip(baseline, 0, 1)) ** 2,
    }
    best, worst = sorted(squares, key=lambda name: squares[name].mean())
    rmse = np.sqrt([squares[best].mean(), squares[worst].mean()])
    error = error_of_mean_by_item(squares[worst] - squares[best], np.nonzero(is_run)[1])

    matrix = irt.ResponseMatrix.from_wide(frame(2 + 8 * SHARES), min_score=2, max_score=10)
    table = irt.validate(matrix, ["rasch"], folds=11)
    assert list(table.index) == [best, worst]
    assert list(table["rmse"]) == pytest.approx(rmse, abs=1e-4)
    assert list(table["score_rmse"]) == pytest.approx(8 * rmse, abs=1e-3)
    assert list(table["behind"]) == pytest.approx(rmse - rmse[0], abs=1e-4)
    assert list(table["behind_se"]) == pytest.approx([0, error / rmse.sum()], abs=1e-4)


@pytest.mark.parametrize(
    ("errors_behind", "advised"),
    [
        ({"3pl": 0, "2pl": 1, "rasch": 1.9, "item mean": 2.1}, "rasch"),
        ({"3pl": 0, "2pl": 1, "rasch": 2.1, "item mean": 9}, "2pl"),
        ({"3pl": 0, "auto": 1.9, "rasch": 1, "item mean": 9}, "auto"),
        ({"3pl": 0, "item mean": 1.9}, None),
        ({"2pl-2d": 0, "partial": 1, "2pl": 2.1, "item mean": 9}, "2pl-2d"),
    ],
)
def test_the_default_or_else_the_simplest_model_within_two_errors_of_the_best_is_advised(
    errors_behind, advised
):
    scores = pd.DataFrame({"behind": 0.01 * pd.Series(errors_behind), "behind_se": 0.01})
    assert Validation(scores, "log_loss", "item mean", PASS_OR_FAIL).advised_model == advised


@pytest.mark.parametrize(
    ("gap", "said"),
    [(0.0009, "by too little to matter"), (0.0011, "is behind by more than noise. 3pl")],
)
def test_the_default_is_said_to_be_behind_only_by_a_gap_that_matters(gap, said):
    behind = pd.Series({"3pl": 0, "auto": gap, "item mean": 0.1})
    scores = pd.DataFrame({"behind": behind, "behind_se": 0.0001, "converged": True})
    table = validation_table(Validation(scores, "log_loss", "item mean", PASS_OR_FAIL))
    assert said in table.lead[0]


@pytest.mark.parametrize(("enough", "n_folds"), [(100, 1), (250, 3), (1000, 5)])
def test_folds_are_left_out_once_enough_cells_are_predicted(enough, n_folds, monkeypatch):
    trained_on = []

    def recording(matrix, *options):
        trained_on.append(len(matrix.responses))
        return estimate(matrix, *options)

    monkeypatch.setattr(validation, "estimate", recording)
    monkeypatch.setattr(validation, "_ENOUGH_CELLS", enough)
    table = irt.validate(irt.simulate(10, 50), ["2pl"])
    assert trained_on == [400] * n_folds
    assert table["log_loss"].between(0.3, 0.9).all()


@pytest.fixture
def requests(monkeypatch):
    """Record what is asked for, and answer with one Rasch fit. Only the first is unconverged."""
    asked = []
    fit = estimate(matrix_of(np.tri(6)), "rasch")

    def answer(matrix, model, engine, sampling, tolerance):
        asked.append((model, engine, sampling.dimensions, sampling.seed))
        return replace(fit, converged=len(asked) > 1)

    monkeypatch.setattr(validation, "estimate", answer)
    return asked


@pytest.mark.parametrize(("n_grades", "is_tried"), [(2, False), (3, True), (21, True), (22, False)])
def test_the_graded_model_is_tried_on_3_to_21_grades(n_grades, is_tried, requests):
    shares = 0.1 + np.arange(36).reshape(6, 6) % n_grades / 30
    table = irt.validate(matrix_of(shares), folds=2)
    assert set(table.index) - {"graded"} == {"auto", "rasch", "2pl", "subject + item mean"}
    assert ("graded" in table.index) == is_tried


def test_a_models_name_gives_its_dimensions(requests):
    irt.validate(matrix_of(np.tri(6)), ["2pl-3d", "3pl"], folds=2, seed=7)
    assert requests == [("2pl", "svi", 3, 7), ("3pl", "em", 1, 7)] * 2


def test_a_model_has_converged_only_if_it_did_on_every_fold(requests):
    table = irt.validate(matrix_of(np.tri(6)), ["2pl", "3pl"], folds=3)
    assert table["converged"].to_dict() == {"2pl": False, "3pl": True, "item mean": True}


@pytest.mark.parametrize(("folds", "seed"), [(1, 0), (13, 0), (2, -1)])
def test_too_few_or_too_many_folds_and_a_negative_seed_are_refused(folds, seed):
    with refused(f"Cannot make {folds} folds with seed {seed}. Ask for 2 to 12,"):
        irt.validate(matrix_of(PASSES), folds=folds, seed=seed)


def test_a_matrix_that_falls_apart_without_one_cell_is_too_sparse():
    chain = [[1, 0, np.nan], [np.nan, 1, 0]]
    with refused("too sparse to hold cells out"):
        irt.validate(matrix_of(chain), ["rasch"], folds=4)
