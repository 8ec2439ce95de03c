"""The cross-validation of models, as a table with its advice.

A baseline predicts without IRT, by each item's mean. On scores, it adds the subject's mean lead
over the items' means.
"""

from functools import partial

from irt.models.validation import NOISE_IN_ERRORS, Validation
from irt.present.tables import Column, Row, Table, columns
from irt.present.tables.columns import Unit

_NEGLIGIBLE_SHARE = 0.01  # of what the best model gains over the baseline


def validation_table(validation: Validation) -> Table:
    """Describe the scores for people. Errors on scores are shown in the scale's own units."""
    scores = validation.scores
    if validation.measure == "rmse":
        label = "RMSE"
        width = validation.scale.width
        reading = f"Lower RMSE is better, and all figures are in {validation.scale}."
    else:
        label = "log-loss"
        width = 1
        reading = "Lower log-loss is better."

    shown = [
        columns.words("model"),
        columns.figure(validation.measure, label, Unit(partial(_scaled, width=width, places=4))),
        Column("behind", "behind the best", partial(_gap_with_margin, width=width)),
    ]
    if "auc" in scores:
        shown.append(columns.figure("auc", "AUC", Unit("{:.3f}".format)))
    to_three_places = Unit(partial(_scaled, width=width, places=3))
    shown.append(columns.figure("calibration_error", "calibration error", to_three_places))
    if not scores["converged"].all():
        shown.append(columns.mark("converged", "converged", "yes", "not on every fold"))

    note = f"{reading} A gap is within noise if it is smaller than the figure after its ±."
    return Table("Validation", scores, shown, [_advice(validation)], [note])


def _advice(validation: Validation) -> str:
    model = validation.advised_model
    if model == "auto":
        return "The default model, auto, is within noise of the best."
    behind = validation.scores["behind"]
    if model and "auto" in behind:
        if behind["auto"] < _NEGLIGIBLE_SHARE * behind[validation.baseline]:
            return "The default model, auto, is behind the best by too little to matter."
        return (
            f"The default model, auto, is behind by more than noise. {model} is the simplest "
            "that is within noise of the best, so name that one when you fit."
        )
    if model:
        return f"{model} is the simplest model within noise of the best."
    if validation.measure == "rmse":
        return "No model predicts clearly better than each item's mean plus the subject's lead."
    return (
        "No model predicts clearly better than each item's mean: these subjects differ too "
        "little, or not along one scale."
    )


def _gap_with_margin(row: Row, width: float) -> str:
    """Write how far a model is behind the best, ± two standard errors. A gap of 0 has no text."""
    gap = row["behind"]
    if not gap:
        return ""
    margin = NOISE_IN_ERRORS * row["behind_se"]
    # Which of the two is larger decides the advice, so rounding must not hide it.
    places = 6 if _scaled(gap, width, 4) == _scaled(margin, width, 4) else 4
    return f"{_scaled(gap, width, places)} ± {_scaled(margin, width, places)}"


def _scaled(share: float, width: float, places: int) -> str:
    return f"{share * width:.{places}f}"
