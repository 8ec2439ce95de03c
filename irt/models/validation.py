"""Does IRT describe this matrix, and which model does it best?"""

import re
from collections.abc import Sequence
from typing import cast

import numpy as np
import pandas as pd

from irt import models as irt_models
from irt import progress
from irt.arrays import Floats, Ints, sum_by
from irt.data import Cells, ResponseMatrix, cells_of, subset
from irt.data.scales import Scale
from irt.errors import IrtError, without_notices
from irt.interface import public
from irt.models.design import NoScaleError, cluster_codes
from irt.models.families import PASS_FAIL
from irt.models.families.graded import MOST_GRADES
from irt.models.fitted import predictor_of
from irt.models.options import Model, Sampling, resolve_method
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import Unit
from irt.stats.classification import auc
from irt.subjects.metrics import cell_of_response

MODELS = ("rasch", "2pl", "3pl", "4pl")
SCORE_MODELS = ("rasch", "2pl", "graded")
BASELINE, SCORE_BASELINE = "item mean", "subject + item mean"
_CELLS_SCORED = 2_000_000
_BINS = 10
_DRAWS = 100  # Predictions need only the means of a Bayesian fit.


@public
def validate(
    matrix: ResponseMatrix,
    models: Sequence[str] = MODELS,
    *,
    folds: int = 5,
    seed: int = 0,
) -> pd.DataFrame:
    """Cross-validate each model on held-out cells, beside each item's mean. Best first.

    A model is one of `fit`'s, or `2pl-2d`, `2pl-3d` and so on for several dimensions. `behind` is
    a model's log-loss less the best one's, and `behind_se` its standard error. `calibration_error`
    is the mean gap between predicted and observed success, over ten bins of predictions.

    On scores the measure is `rmse`, as a share of the scale, beside subject mean + item mean. The
    models are by default `rasch`, `2pl` and, where there are few grades, `graded`.

    >>> irt.validate(irt.simulate(20, 100), ["2pl"]).index[0]
    '2pl'
    """
    cells = cells_of(matrix)
    if models is MODELS and not cells.is_binary:
        has_grades = 2 < matrix.responses["response"].nunique() <= MOST_GRADES
        models = SCORE_MODELS[: 2 + has_grades]
    settings = {name: _settings(name) for name in ([models] if isinstance(models, str) else models)}
    baseline = BASELINE if cells.is_binary else SCORE_BASELINE
    if not 2 <= folds <= len(cells) or seed < 0:
        raise IrtError(
            f"Cannot make {folds} folds with seed {seed}. Ask for 2 to {len(cells):,}, with a seed "
            "from 0."
        )
    draw = np.random.default_rng(seed).permutation(len(cells))
    fold, is_scored = (draw % folds).astype(np.int32), draw < _CELLS_SCORED
    scored, fold_of_response = cells.take(is_scored), fold[cell_of_response(matrix)]
    probabilities: dict[str, Floats] = {
        name: np.empty(len(scored)) for name in (baseline, *settings)
    }
    unsettled = set()
    with progress.step("Cross-validating", folds * len(settings)) as advance, without_notices():
        for k in range(folds):
            training = subset(matrix, responses=fold_of_response != k)
            is_held = fold[is_scored] == k
            probabilities[baseline][is_held] = _baseline(cells_of(training), scored.take(is_held))
            for name, (model, dimensions) in settings.items():
                try:
                    fit = irt_models.fit(
                        training, model, dimensions=dimensions, draws=_DRAWS, seed=seed
                    )
                except NoScaleError:
                    irt_models.fit(matrix)  # It gives the cause, if the whole has no scale either.
                    raise IrtError(
                        "The matrix is too sparse to hold cells out. Add responses, or ask for more"
                        " folds."
                    ) from None
                probabilities[name][is_held] = predictor_of(fit).cells(
                    scored.subject[is_held], scored.item[is_held]
                )
                if not fit.converged:
                    unsettled.add(name)
                advance(1)
    clusters = cluster_codes(matrix.items)[scored.item]
    if cells.is_binary:
        table = _by_log_loss(scored, probabilities, clusters)
    else:
        table = _by_rmse(scored, probabilities, clusters)
        table["score_rmse"] = table["rmse"] * matrix.benchmark.scale.width
    return table.assign(converged=~table.index.isin(unsettled))


def _settings(name: str) -> tuple[Model, int]:
    match = re.fullmatch(r"(.*)-([1-9])d", name)
    model, dimensions = (match[1], int(match[2])) if match else (name, 1)
    resolve_method(model, "auto", Sampling(dimensions))
    return cast("Model", model), dimensions


def _baseline(known: Cells, held: Cells) -> Floats:
    means = _item_means(known)
    if known.is_binary:
        return means[held.item]
    shift = sum_by(known.subject, known.shape[0], known.means - means[known.item])
    shift /= np.maximum(known.items_per_subject, 1)
    return np.clip(means[held.item] + shift[held.subject], 0, 1)


def _item_means(cells: Cells) -> Floats:
    """With one imagined average response, so that no prediction is exactly 0 or 1."""
    totals = sum_by(cells.item, cells.shape[1], cells.means)
    return np.asarray(
        (totals + (totals.sum() + 0.5) / (len(cells) + 1)) / (cells.subjects_per_item + 1)
    )


def _by_rmse(cells: Cells, means: dict[str, Floats], clusters: Ints) -> pd.DataFrame:
    """The standard error of `behind` is that of the mean squares' gap, by the delta method."""
    losses = {name: (cells.means - mean) ** 2 for name, mean in means.items()}
    best, rows = min(losses.values(), key=np.mean), {}
    for name, loss in losses.items():
        rmse, least = np.sqrt([loss.mean(), best.mean()])
        rows[name] = {
            "rmse": rmse,
            "behind": rmse - least,
            "behind_se": _error_of_mean(loss - best, clusters) / max(rmse + least, 1e-12),
            "calibration_error": _calibration_error(cells.means, means[name]),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model").sort_values("rmse")


def _error_of_mean(values: Floats, clusters: Ints) -> float:
    return float(np.sqrt((np.bincount(clusters, values - values.mean()) ** 2).sum()) / len(values))


def _calibration_error(outcomes: Floats, means: Floats) -> float:
    gaps = np.bincount((means * _BINS).astype(int), outcomes - means)
    return float(np.abs(gaps).sum() / len(means))


def _by_log_loss(cells: Cells, probabilities: dict[str, Floats], clusters: Ints) -> pd.DataFrame:
    outcomes = cells.means.astype(float)
    clipped = {
        name: probability.clip(1e-6, 1 - 1e-6) for name, probability in probabilities.items()
    }
    losses = {name: -PASS_FAIL.log_likelihood(outcomes, p) for name, p in clipped.items()}
    best = min(losses.values(), key=np.mean)
    rows = {}
    for name, probability in clipped.items():
        gap = losses[name] - best
        rows[name] = {
            "log_loss": losses[name].mean(),
            "behind": gap.mean(),
            "behind_se": _error_of_mean(gap, clusters),
            "auc": auc(outcomes, probability),
            "calibration_error": _calibration_error(outcomes, probability),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model").sort_values("log_loss")


def recommendation(table: pd.DataFrame) -> str:
    """Names the simplest model that is within two standard errors of the best."""
    close = table.index[table["behind"] <= 2 * table["behind_se"]]
    if SCORE_BASELINE in close:
        return "No model predicts clearly better than subject mean + item mean."
    if BASELINE in close:
        return (
            "No model predicts clearly better than each item's mean: these subjects differ too "
            "little, or not along one scale."
        )
    order = {name: position for position, name in enumerate(MODELS)}
    return (
        f"{min(close, key=lambda name: order.get(name, 4))} is the simplest model within noise of "
        "the best."
    )


def validation_table(found: pd.DataFrame, scale: Scale) -> Table:
    def in_units(places: int) -> Unit:
        return Unit(lambda share: f"{share * (scale.width if 'rmse' in found else 1):.{places}f}")

    def behind(row: Row) -> str:
        pair = row["behind"], 2 * row["behind_se"]
        # Which of the two is larger decides the advice, so rounding must not hide it.
        both = map(in_units(4 + 2 * (len({*map(in_units(4).shown, pair)}) == 1)).shown, pair)
        return " ± ".join(both) if row["behind"] else ""

    name, measure = ("rmse", "RMSE") if "rmse" in found else ("log_loss", "log-loss")
    shown = [
        columns.words("model"),
        columns.figure(name, measure, in_units(4)),
        Column("behind", "behind the best", behind),
        *[columns.figure("auc", "AUC", Unit("{:.3f}".format))] * ("auc" in found),
        columns.figure("calibration_error", "calibration error", in_units(3)),
    ]
    if not found["converged"].all():
        shown.append(columns.mark("converged", "converged", "yes", "not on every fold"))
    units = f", and all figures are in {scale}" * ("rmse" in found)
    return Table(
        "Validation",
        found,
        shown,
        notes=[
            f"Lower {measure} is better{units}. After ± stand two standard errors. "
            + recommendation(found)
        ],
    )
