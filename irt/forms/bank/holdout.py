"""The error of a short form, measured on subjects that had no part in making it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from irt import models, progress
from irt.arrays import Z95, Floats, Ints, ratio, sum_by
from irt.data import ResponseMatrix, cells_of
from irt.data.columns.ordering import date_column
from irt.errors import without_notices
from irt.forms.bank.calibration import Calibration
from irt.forms.bank.selection import Rules, choose
from irt.models.design import NoScaleError, group_codes
from irt.models.fitted import predictor_of

FOLDS = 5
TRUSTED_FROM = 30  # subjects
_UNMEASURED_WIDENING = 2.0
_MOST_SCORED = 100  # in each split
_RANDOM_FORMS = 200  # in each split
_LEAST_COVERAGE = 0.9
# The weaker half predicts the strongest 30% (Zhang, Dorner and Hardt, 2025). One form may be lucky,
# so it is done with a little under and a little over half too.
_KNOWN_SHARES, _NEW_SHARE = (0.4, 0.5, 0.6), 0.3


@dataclass(frozen=True)
class Holdout:
    """Mean absolute errors of accuracy. `widening` makes 95% of the held-out intervals cover."""

    n_subjects: int = 0
    error: float | None = None
    random_error: float | None = None
    widening: float = _UNMEASURED_WIDENING


class Holdouts(NamedTuple):
    """`ahead` is of stronger subjects or, where the column `by_date` orders them, of later ones."""

    similar: Holdout
    ahead: Holdout = Holdout(widening=1.0)
    by_date: str = ""


def calibrate(matrix: ResponseMatrix, fit: models.Fit, weights: Floats) -> Calibration:
    predictor = predictor_of(fit)
    groups = predictor.effects.group_of_item if predictor.effects else group_codes(matrix.items)
    return Calibration.of(cells_of(matrix), predictor, groups, weights)


def hold_out(matrix: ResponseMatrix, weights: Floats, n: int, rules: Rules) -> Holdouts:
    """Each split refits and reselects."""
    cells = cells_of(matrix)
    own = weights[cells.item]
    accuracy = ratio(*(sum_by(cells.subject, cells.shape[0], v) for v in (own * cells.means, own)))
    order, size = np.argsort(accuracy.round(12), kind="stable"), len(accuracy)
    folds = [(np.delete(order, np.s_[k::FOLDS]), order[k::FOLDS]) for k in range(min(FOLDS, size))]
    if (dates := date_column(matrix.subjects)) is not None:
        order = np.argsort(dates.to_numpy(), kind="stable")[: dates.count()]
    newest = order[len(order) - int(_NEW_SHARE * len(order)) :]
    advances = [(order[: round(share * len(order))], newest) for share in _KNOWN_SHARES]
    with (
        progress.step("Measuring the error", len(folds) + len(advances)) as advance,
        without_notices(),
    ):
        similar, ahead = (
            _measured(matrix, weights, splits, n, rules, advance) for splits in (folds, advances)
        )
    return Holdouts(similar, ahead, "" if dates is None else str(dates.name))


def _measured(
    matrix: ResponseMatrix,
    weights: Floats,
    splits: Sequence[tuple[Ints, Ints]],
    n: int,
    rules: Rules,
    advance: progress.Advance,
) -> Holdout:
    """Only subjects with nearly every item are scored."""
    cells = cells_of(matrix)
    is_complete = (
        sum_by(cells.subject, cells.shape[0], weights[cells.item]) >= _LEAST_COVERAGE - 1e-9
    )
    errors, ratios, random_errors = [], [], []
    scored: set[int] = set()
    for known, held in splits:
        advance(1)
        if len(known) < 2 or not len(held := held[is_complete[held]]):
            continue
        reference = matrix.where(subject=matrix.subjects.index[known])
        try:
            calibration = calibrate(reference, models.estimate(reference), weights)
        except NoScaleError:
            continue
        form = choose(calibration.overall, n, rules)
        random_forms = _random_forms(weights, len(form), len(scored))
        for subject in held[:: 1 + len(held) // _MOST_SCORED]:
            own = cells.row(subject)
            items, responses = cells.item[own], cells.successes[own] / cells.trials[own]
            is_asked, shares = np.isin(items, form), weights[items]
            placement = calibration.place(items[is_asked], responses[is_asked])
            errors.append(abs(placement.accuracy - np.average(responses, weights=shares)))
            ratios.append(errors[-1] / max(placement.sd, 1e-9))
            random_errors.append(_random_error(items, responses, weights, random_forms))
            scored.add(subject)
    if len(scored) < 3:
        return Holdout()
    # A conformal quantile where there are enough subjects for one; a normal tail otherwise.
    rank = int(np.ceil(0.95 * (len(ratios) + 1))) - 1
    normal = np.sqrt(np.mean(np.square(ratios))) * (1 + 2 / len(scored))
    widening = np.sort(ratios)[rank] / Z95 if len(scored) >= 2 * TRUSTED_FROM else normal
    return Holdout(
        len(scored), float(np.mean(errors)), float(np.mean(random_errors)), float(max(widening, 1))
    )


def _random_forms(weights: Floats, n: int, seed: int) -> Ints:
    """A suite's items are drawn by their weights."""
    random, n = np.random.default_rng(seed), min(n, int(np.count_nonzero(weights)))
    chances = weights / weights.sum() if np.ptp(weights) else None
    return np.array([random.choice(len(weights), n, False, chances) for _ in range(_RANDOM_FORMS)])


def _random_error(items: Ints, responses: Floats, weights: Floats, forms: Ints) -> float:
    """Of each form's plain mean, over the items of it that the subject ran."""
    results, has_run = np.zeros((2, len(weights)))
    results[items], has_run[items] = responses, 1
    means = ratio(results[forms].sum(axis=1), has_run[forms].sum(axis=1))
    return float(np.nanmean(np.abs(means - np.average(responses, weights=weights[items]))))
