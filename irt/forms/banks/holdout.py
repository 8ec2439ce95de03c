"""The error of a short form, measured on subjects that had no part in making it.

A form is the short list of items from which a bank predicts accuracy on all of them. A split parts
the subjects into reference and held-out ones. The whole making of a bank is repeated on the
reference subjects: the fit, the calibration and the choice of a form. A held-out subject's
accuracy is then predicted from that form alone, and compared with its weighted mean on all the
items that it ran. The same errors say how much the model's intervals must be widened.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from irt import models, progress
from irt.arrays import Z95, Floats, Ints, ratio, sum_by
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.columns.ordering import date_column
from irt.errors import without_notices
from irt.forms.banks.calibration import Calibration, calibrate
from irt.forms.banks.form import choose_form
from irt.forms.banks.placing import place
from irt.forms.choosing import Pool
from irt.models.design import NoScaleError

TRUSTED_FROM = 30  # With fewer held-out subjects, the user is told that the errors are rough.
_FOLDS = 5
# The weaker half predicts the strongest 30% (Zhang, Dorner and Hardt, 2025). One form may be lucky,
# so it is done with a little under and a little over half too.
_REFERENCE_SHARES = (0.4, 0.5, 0.6)
_AHEAD_SHARE = 0.3
_LEAST_COVERAGE = 0.9  # of the items' weight, that a subject must have run to be scored
_LEAST_REFERENCE = 2  # subjects in a split
_LEAST_SCORED = 3  # subjects in all splits
_MOST_SCORED = 100  # subjects in each split
_RANDOM_FORMS = 200  # in each split
_UNMEASURED_WIDENING = 2.0
_CONFORMAL_FROM = 60  # held-out subjects


@dataclass(frozen=True)
class Holdout:
    """How a form did on one kind of held-out subject. An error is None if it was not measured.

    Attributes:
        n_subjects: How many were scored.
        error: The mean absolute error of their predicted accuracy. A subject counts once for
            each split that scored it.
        random_error: That of their plain mean on as many random items.
        widening: What the model's intervals must be multiplied by for 95% of them to hold the
            truth. It is at least 1, and is 2 if fewer than three subjects could be scored.
    """

    n_subjects: int = 0
    error: float | None = None
    random_error: float | None = None
    widening: float = _UNMEASURED_WIDENING


@dataclass(frozen=True)
class Holdouts:
    """How a form did on two kinds of held-out subject.

    Attributes:
        similar: On subjects like the reference ones.
        ahead: On stronger subjects or, if they have dates, on later ones.
        by_date: The subjects' column of dates, or "" if they went by strength.
    """

    similar: Holdout
    ahead: Holdout
    by_date: str

    def without_errors(self) -> Self:
        """Keep only the widenings, for a form of every item, which has no error."""
        return replace(
            self,
            similar=replace(self.similar, error=None, random_error=None),
            ahead=replace(self.ahead, error=None, random_error=None),
        )


class _Split(NamedTuple):
    """The positions of the subjects that a form is made from, and of those that try it."""

    reference: Ints
    held_out: Ints


class _Attempt(NamedTuple):
    """One subject's absolute error on one form, the model's sd, and its error on random forms."""

    subject: int
    error: float
    sd: float
    random_error: float


def hold_out(matrix: ResponseMatrix, weights: Floats, pool: Pool) -> Holdouts:
    """Measure the error of forms that are chosen from `pool`, with these weights on the items."""
    cells = cells_of(matrix)
    weighted_totals = sum_by(cells.subject, cells.shape[0], weights[cells.item] * cells.means)
    weighted_means = ratio(weighted_totals, _weight_run(cells, weights))
    weakest_first = np.argsort(weighted_means.round(12), kind="stable")
    folds = _folds(weakest_first)

    dates = date_column(matrix.subjects)
    if dates is None:
        advances = _advances(weakest_first)
    else:
        earliest_first = np.argsort(dates.to_numpy(), kind="stable")[: dates.count()]
        advances = _advances(earliest_first)

    n_splits = len(folds) + len(advances)
    with progress.step("Measuring the error", n_splits) as advance, without_notices():
        return Holdouts(
            similar=_summary(_try_splits(matrix, weights, pool, folds, advance)),
            ahead=_summary(_try_splits(matrix, weights, pool, advances, advance)),
            by_date="" if dates is None else str(dates.name),
        )


def _folds(weakest_first: Ints) -> list[_Split]:
    """Hold out every fifth subject in turn, so that each fold has weak and strong ones."""
    fold_of_place = np.arange(len(weakest_first)) % _FOLDS
    return [
        _Split(weakest_first[fold_of_place != fold], weakest_first[fold_of_place == fold])
        for fold in np.unique(fold_of_place)
    ]


def _advances(order: Ints) -> list[_Split]:
    """Hold out the last 30% of the subjects, with the first 40%, 50% and 60% as the reference."""
    n_subjects = len(order)
    ahead = order[n_subjects - int(_AHEAD_SHARE * n_subjects) :]
    return [_Split(order[: round(share * n_subjects)], ahead) for share in _REFERENCE_SHARES]


def _weight_run(cells: Cells, weights: Floats) -> Floats:
    """Return each subject's total weight of the items that it ran."""
    return sum_by(cells.subject, cells.shape[0], weights[cells.item])


def _try_splits(
    matrix: ResponseMatrix,
    weights: Floats,
    pool: Pool,
    splits: list[_Split],
    advance: progress.Advance,
) -> list[_Attempt]:
    """Make a form for each split, and try it on up to 100 of the held-out subjects, evenly spaced.

    Only those that ran 90% of the items' weight are tried. A split is passed over if it has none,
    or if its reference subjects are under two or cannot be fitted.
    """
    cells = cells_of(matrix)
    ran_nearly_all = _weight_run(cells, weights) >= _LEAST_COVERAGE - 1e-9
    attempts: list[_Attempt] = []
    for split in splits:
        advance(1)
        held_out = split.held_out[ran_nearly_all[split.held_out]]
        if len(split.reference) < _LEAST_REFERENCE or not len(held_out):
            continue
        reference = matrix.where(subject=matrix.subjects.index[split.reference])
        try:
            calibration = calibrate(reference, models.estimate(reference), weights)
        except NoScaleError:
            continue
        form = choose_form(calibration, pool)
        random_forms = _random_forms(weights, len(form), seed=_count_subjects(attempts))
        stride = 1 + len(held_out) // _MOST_SCORED
        for subject in held_out[::stride]:
            attempts.append(_try_subject(cells, subject, calibration, form, random_forms))
    return attempts


def _try_subject(
    cells: Cells, subject: int, calibration: Calibration, form: Ints, random_forms: Ints
) -> _Attempt:
    row = cells.row(subject)
    items = cells.item[row]
    responses = cells.successes[row] / cells.trials[row]
    truth = np.average(responses, weights=calibration.weights[items])

    is_in_form = np.isin(items, form)
    placement = place(calibration, items[is_in_form], responses[is_in_form])

    by_item = np.full(cells.shape[1], np.nan)
    by_item[items] = responses
    on_random_forms = by_item[random_forms]
    n_run = (~np.isnan(on_random_forms)).sum(axis=1)
    plain_means = ratio(np.nansum(on_random_forms, axis=1), n_run)
    return _Attempt(
        subject=subject,
        error=float(abs(placement.accuracy - truth)),
        sd=placement.sd,
        random_error=float(np.nanmean(np.abs(plain_means - truth))),
    )


def _random_forms(weights: Floats, n_items: int, seed: int) -> Ints:
    """Draw forms x items. Unequal weights set the items' chances, so that a plain mean is fair."""
    random = np.random.default_rng(seed)
    size = min(n_items, int(np.count_nonzero(weights)))
    chances = weights / weights.sum() if np.ptp(weights) else None
    forms = [
        random.choice(len(weights), size, replace=False, p=chances) for _ in range(_RANDOM_FORMS)
    ]
    return np.array(forms)


def _count_subjects(attempts: list[_Attempt]) -> int:
    return len({attempt.subject for attempt in attempts})


def _summary(attempts: list[_Attempt]) -> Holdout:
    n_subjects = _count_subjects(attempts)
    if n_subjects < _LEAST_SCORED:
        return Holdout()
    errors = np.array([attempt.error for attempt in attempts])
    sds = np.array([attempt.sd for attempt in attempts])
    return Holdout(
        n_subjects=n_subjects,
        error=float(errors.mean()),
        random_error=float(np.mean([attempt.random_error for attempt in attempts])),
        widening=max(widening_needed(errors / np.maximum(sds, 1e-9), n_subjects), 1.0),
    )


def widening_needed(errors_in_sds: Floats, n_subjects: int) -> float:
    """Return the factor on intervals of 1.96 sds with which 95% of them would cover.

    The m errors are absolute, and each is in units of its own sd. A subject may have several.
    With 60 subjects or more the factor is conformal: the error of rank ceil(0.95 (m + 1)) from the
    smallest, over 1.96. With fewer, the errors are taken to be normal, and it is their root mean
    square, times 1 + 2 / subjects since that too is only an estimate.
    """
    if n_subjects >= _CONFORMAL_FROM:
        rank = int(np.ceil(0.95 * (len(errors_in_sds) + 1)))
        return float(np.sort(errors_in_sds)[rank - 1] / Z95)
    return float(np.sqrt(np.mean(errors_in_sds**2)) * (1 + 2 / n_subjects))
