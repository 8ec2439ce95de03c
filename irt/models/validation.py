"""Cross-validation, to tell whether IRT describes a matrix, and which model does best.

A cell is all the trials of one subject on one item. The cells are dealt at random into folds, and
each fold is predicted from a fit of the others. Cells are held out whole, since the trials of one
cell are so alike that some would give the others away. A baseline without IRT is scored beside the
models. Responses are either passes and failures, or scores, which are taken as shares of their
scale, from 0 for the worst to 1 for the best.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from irt import progress
from irt.arrays import Floats, Ints, sum_by
from irt.data import Cells, ResponseMatrix, cells_of, subset
from irt.data.scales import Scale
from irt.errors import IrtError, without_notices
from irt.models.design import NoScaleError, cluster_codes
from irt.models.em import TOLERANCE
from irt.models.estimation import estimate
from irt.models.families import PASS_FAIL
from irt.models.families.graded import MOST_GRADES
from irt.models.options import Sampling, choose_engine
from irt.models.result import Fit, predictor_of
from irt.stats.robust import auc

MODELS = ("auto", "rasch", "2pl", "3pl", "4pl")  # the default on passes and failures
NOISE_IN_ERRORS = 2  # A model within so many standard errors of the best may be as good.

_ENOUGH_CELLS = 150_000  # So many tell models apart by under 0.001 of log-loss.
_MOST_CELLS_SCORED = 2_000_000
_CALIBRATION_BINS = 10
# The errors of a large fit are too small to show in a prediction, so it stops sooner.
_LARGE_FROM_RESPONSES = 30_000
_TOLERANCE_OF_LARGE = 0.7  # in standard errors
_DRAWS = 100  # Few posterior draws will do, as predictions use only a Bayesian fit's means.
_EDGE = 1e-6  # A probability is kept this far from 0 and 1, so that its log-loss is finite.


@dataclass(frozen=True, eq=False)
class Validation:
    """How well each model, and the baseline, predicted the held-out cells.

    Attributes:
        scores: A row for each, best first. One column is named after the `measure`. `behind` is
            its excess over the best row's, and `behind_se` the standard error of that gap. The
            others are `calibration_error`, and whether every fold `converged`. On passes and
            failures there is also `auc`. On scores there is `score_rmse`, in the scale's own units.
        measure: `log_loss` on passes and failures. On scores, `rmse`, as a share of the scale.
        baseline: The name of the baseline's row.
        scale: The scale of the responses.
    """

    scores: pd.DataFrame
    measure: Literal["log_loss", "rmse"]
    baseline: str
    scale: Scale

    @property
    def advised_model(self) -> str | None:
        """The first of `MODELS` within noise of the best, or None if the baseline is within it too.

        Within noise means behind by at most `NOISE_IN_ERRORS` standard errors. `MODELS` has the
        default, and then the others from the simplest. If none of those is within noise, the best
        model is given.
        """
        is_close = self.scores["behind"] <= NOISE_IN_ERRORS * self.scores["behind_se"]
        close = list(self.scores.index[is_close])
        if self.baseline in close:
            return None
        return next((name for name in MODELS if name in close), close[0])


class _Candidate(NamedTuple):
    model: str
    engine: str
    sampling: Sampling


class _Predictions(NamedTuple):
    cells: Cells  # those that are scored
    by_name: dict[str, Floats]  # the prediction of each, by the baseline and by each model
    unsettled: set[str]  # the models that did not converge on some fold


def cross_validate(
    matrix: ResponseMatrix, models: Sequence[str] | None, folds: int, seed: int
) -> Validation:
    """Score the models, which by default are those that suit the responses.

    A model is named as for `irt.fit`, with `-2d`, `-3d` and so on added for several dimensions.
    """
    cells = cells_of(matrix)
    names = _default_models(matrix) if models is None else models
    candidates = {name: _candidate(name) for name in names}
    if not 2 <= folds <= len(cells) or seed < 0:
        raise IrtError(
            f"Cannot make {folds} folds with seed {seed}. Ask for 2 to {len(cells):,}, with a seed "
            "from 0."
        )

    # Passes and failures have a true likelihood to be scored by, and scores have only a mean.
    baseline = "item mean" if cells.is_binary else "subject + item mean"
    predictions = _held_out_predictions(matrix, baseline, candidates, folds, seed)
    clusters = cluster_codes(matrix.items)[predictions.cells.item]
    measure: Literal["log_loss", "rmse"]
    if cells.is_binary:
        measure = "log_loss"
        scores = _log_loss_scores(predictions, clusters)
    else:
        measure = "rmse"
        scores = _rmse_scores(predictions, clusters)
        scores["score_rmse"] = scores["rmse"] * matrix.benchmark.scale.width

    scores["converged"] = ~scores.index.isin(predictions.unsettled)
    scores = scores.rename_axis("model").sort_values(measure, kind="stable")
    return Validation(scores, measure, baseline, matrix.benchmark.scale)


def _default_models(matrix: ResponseMatrix) -> Sequence[str]:
    if cells_of(matrix).is_binary:
        return MODELS
    has_few_grades = 2 < matrix.responses["response"].nunique() <= MOST_GRADES
    return ("auto", "rasch", "2pl", "graded") if has_few_grades else ("auto", "rasch", "2pl")


def _candidate(name: str) -> _Candidate:
    match = re.fullmatch(r"(?P<model>.*)-(?P<dimensions>[1-9])d", name)
    model = match["model"] if match else name
    sampling = Sampling(dimensions=int(match["dimensions"]) if match else 1, draws=_DRAWS)
    return _Candidate(model, choose_engine(model, "auto", sampling), sampling)


def _held_out_predictions(
    matrix: ResponseMatrix, baseline: str, candidates: dict[str, _Candidate], folds: int, seed: int
) -> _Predictions:
    """Predict each cell from the other folds.

    Each fold costs a fit of every model, so folds are left out once `_ENOUGH_CELLS` are predicted.
    Of more than `_MOST_CELLS_SCORED` cells, only a random that many can be.
    """
    cells = cells_of(matrix)
    turn_of_cell = np.random.default_rng(seed).permutation(len(cells))
    fold_of_cell = (turn_of_cell % folds).astype(np.int32)
    fold_of_response = fold_of_cell.repeat(cells.trials)
    n_fitted = min(math.ceil(folds * _ENOUGH_CELLS / len(cells)), folds)
    is_scored = (fold_of_cell < n_fitted) & (turn_of_cell < _MOST_CELLS_SCORED)
    scored = cells.take(is_scored)

    by_name: dict[str, Floats] = {name: np.empty(len(scored)) for name in (baseline, *candidates)}
    unsettled = set()
    n_fits = n_fitted * len(candidates)
    with progress.step("Cross-validating", n_fits) as advance, without_notices():
        for fold in range(n_fitted):
            training = subset(matrix, responses=fold_of_response != fold)
            is_held_out = fold_of_cell[is_scored] == fold
            held_out = scored.take(is_held_out)
            by_name[baseline][is_held_out] = _baseline_predictions(cells_of(training), held_out)
            for name, candidate in candidates.items():
                fit = _fit_training(training, matrix, candidate, seed)
                expected = predictor_of(fit).cells(held_out.subject, held_out.item)
                by_name[name][is_held_out] = expected
                if not fit.converged:
                    unsettled.add(name)
                advance(1)
    return _Predictions(scored, by_name, unsettled)


def _fit_training(
    training: ResponseMatrix, matrix: ResponseMatrix, candidate: _Candidate, seed: int
) -> Fit:
    sampling = replace(candidate.sampling, seed=seed)
    tolerance = _TOLERANCE_OF_LARGE if len(matrix.responses) >= _LARGE_FROM_RESPONSES else TOLERANCE
    try:
        return estimate(training, candidate.model, candidate.engine, sampling, tolerance)
    except NoScaleError:
        estimate(matrix)  # If the whole matrix cannot be fitted either, this raises the cause.
        raise IrtError(
            "The matrix is too sparse to hold cells out. Add responses, or ask for more folds."
        ) from None


def _baseline_predictions(training: Cells, held_out: Cells) -> Floats:
    """Predict each item's mean. On scores, add the subject's mean lead over the items' means.

    So that no item's mean is exactly 0 or 1, each item has one imagined cell more. Its value is
    (the sum of all cells' means + 0.5) / (the number of all cells + 1). A predicted score is
    clipped to 0 to 1.
    """
    n_subjects, n_items = training.shape
    totals = sum_by(training.item, n_items, training.means)
    average = (totals.sum() + 0.5) / (len(training) + 1)
    item_means: Floats = (totals + average) / (training.subjects_per_item + 1)
    if training.is_binary:
        return item_means[held_out.item]
    lead = sum_by(training.subject, n_subjects, training.means - item_means[training.item])
    lead /= np.maximum(training.items_per_subject, 1)
    return np.clip(item_means[held_out.item] + lead[held_out.subject], 0, 1)


def _log_loss_scores(predictions: _Predictions, clusters: Ints) -> pd.DataFrame:
    """Score by the mean over cells of -(y log p + (1 - y) log (1 - p)).

    Here y is the share of a cell's trials that passed, and p its prediction. p is kept 1e-6 away
    from 0 and from 1.
    """
    observed = predictions.cells.means.astype(float)
    clipped = {name: p.clip(_EDGE, 1 - _EDGE) for name, p in predictions.by_name.items()}
    losses = {name: -PASS_FAIL.log_likelihood(observed, p) for name, p in clipped.items()}
    best_losses = min(losses.values(), key=np.mean)
    rows = {}
    for name, predicted in clipped.items():
        excess = losses[name] - best_losses
        rows[name] = {
            "log_loss": losses[name].mean(),
            "behind": excess.mean(),
            "behind_se": _error_of_mean(excess, clusters),
            "auc": auc(observed, predicted),
            "calibration_error": _calibration_error(observed, predicted),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def _rmse_scores(predictions: _Predictions, clusters: Ints) -> pd.DataFrame:
    """Score by the root mean squared error.

    Since rmse - best = (rmse^2 - best^2) / (rmse + best), the standard error of the gap is taken as
    that of the difference in mean squares, divided by rmse + best.
    """
    observed = predictions.cells.means
    squares = {name: (observed - p) ** 2 for name, p in predictions.by_name.items()}
    best_squares = min(squares.values(), key=np.mean)
    best = np.sqrt(best_squares.mean())
    rows = {}
    for name, predicted in predictions.by_name.items():
        rmse = np.sqrt(squares[name].mean())
        error_of_squares = _error_of_mean(squares[name] - best_squares, clusters)
        rows[name] = {
            "rmse": rmse,
            "behind": rmse - best,
            "behind_se": error_of_squares / max(rmse + best, 1e-12),
            "calibration_error": _calibration_error(observed, predicted),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def _error_of_mean(values: Floats, clusters: Ints) -> float:
    """Return the cluster-robust standard error of the mean of n values, sqrt(sum_c S_c^2) / n.

    S_c is the sum of (value - mean) over the cells of cluster c. A cluster is a group of related
    items or, where there are too few groups, a single item. Its cells are not independent.
    """
    cluster_sums = np.bincount(clusters, values - values.mean())
    return float(np.sqrt((cluster_sums**2).sum()) / len(values))


def _calibration_error(observed: Floats, predicted: Floats) -> float:
    """Return the mean of |mean observed - mean predicted| over bins, weighted by their cells.

    A cell is binned by its prediction, in steps of 1 / `_CALIBRATION_BINS`. The last bin holds 1.
    """
    bin_of_cell = np.minimum((predicted * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bin_of_cell, observed - predicted)).sum() / len(predicted))
