"""The error to expect from a short form, measured on subjects that had no part in making it."""

from dataclasses import dataclass

import numpy as np

from irt import models, progress
from irt.analysis.bank.calibration import Calibration
from irt.analysis.bank.selection import Rules, choose
from irt.arrays import Z95, Floats
from irt.errors import without_notices
from irt.matrix import ResponseMatrix, cells_of
from irt.models.design import NoScaleError, group_codes
from irt.models.fitted import predictor_of

FOLDS = 5
TRUSTED_FROM = 30  # subjects
_UNMEASURED_WIDENING = 2.0
_MOST_SCORED = 100  # in each fold
_LEAST_COVERAGE = 0.9


@dataclass(frozen=True)
class Holdout:
    """Mean absolute errors of accuracy. `widening` makes 95% of the held-out intervals cover."""

    n_subjects: int = 0
    error: float | None = None
    random_error: float | None = None
    widening: float = _UNMEASURED_WIDENING


def calibrate(matrix: ResponseMatrix, fit: models.Fit) -> Calibration:
    return Calibration.of(cells_of(matrix), predictor_of(fit), group_codes(matrix.items))


def hold_out(matrix: ResponseMatrix, n: int, rules: Rules) -> Holdout:
    """Each fold refits and reselects. Only subjects with nearly every item are scored."""
    cells = cells_of(matrix)
    by_accuracy = np.argsort(cells.accuracy, kind="stable")
    is_complete = cells.items_per_subject >= _LEAST_COVERAGE * cells.shape[1]
    errors, ratios, random_errors = [], [], []
    with progress.step("Measuring the error", FOLDS) as advance, without_notices():
        for fold in range(min(FOLDS, len(by_accuracy))):
            held = by_accuracy[fold::FOLDS]
            known = matrix.where(subject=matrix.subjects.index.delete(held))
            try:
                calibration = calibrate(known, models.fit(known))
            except NoScaleError:
                continue
            form, held = choose(calibration.overall, n, rules), held[is_complete[held]]
            for subject in held[:: 1 + len(held) // _MOST_SCORED]:
                own = cells.row(subject)
                items, responses = cells.item[own], cells.successes[own] / cells.trials[own]
                is_asked = np.isin(items, form)
                placement = calibration.place(items[is_asked], responses[is_asked])
                errors.append(abs(placement.accuracy - responses.mean()))
                ratios.append(errors[-1] / max(placement.sd, 1e-9))
                random_errors.append(_random_error(responses, len(form), subject))
            advance(1)
    if len(errors) < 3:
        return Holdout()
    # A conformal quantile where there are enough subjects for one; a normal tail otherwise.
    rank = int(np.ceil(0.95 * (len(ratios) + 1))) - 1
    normal = np.sqrt(np.mean(np.square(ratios))) * (1 + 2 / len(ratios))
    widening = np.sort(ratios)[rank] / Z95 if len(ratios) >= 2 * TRUSTED_FROM else normal
    return Holdout(
        len(errors), float(np.mean(errors)), float(np.mean(random_errors)), float(max(widening, 1))
    )


def _random_error(responses: Floats, n: int, seed: int) -> float:
    random = np.random.default_rng(seed)
    means = [
        random.choice(responses, min(n, len(responses)), replace=False).mean() for _ in range(50)
    ]
    return float(np.abs(np.array(means) - responses.mean()).mean())
