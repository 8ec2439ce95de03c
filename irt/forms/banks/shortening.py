"""Making an item bank from a matrix: the analysis of `irt.shorten`.

The bank's form is the short list of items that a new subject runs. Its reference subjects are
the matrix's, among which the new subject is then ranked.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints
from irt.data import ResponseMatrix, cells_of
from irt.data.columns import GROUP, TIER
from irt.data.suite import Weights, benchmarks_of, item_weights
from irt.errors import IrtError, notify, option, without_notices
from irt.forms.banks.bank import Bank
from irt.forms.banks.calibration import calibrate
from irt.forms.banks.form import choose_form
from irt.forms.banks.holdout import hold_out
from irt.forms.choosing import Pool
from irt.models import Fit
from irt.models.design import group_codes
from irt.models.fitting import fit_of
from irt.models.result import anchoring_of, is_narrowed, model_asked_for
from irt.text.phrases import listing

# A form of every item has no error, but a user may score any part of it. Those intervals are
# calibrated on trial forms, each as long as a tenth of the allowed items, but at most this long.
# If groups must stay whole, a trial form is long enough for the largest.
_LONGEST_TRIAL_FORM = 200


@dataclass(frozen=True)
class FormRules:
    """What the user asks of the form.

    Attributes:
        n_items: Its length, which whole groups may fall short of, or None for every allowed item.
        whole_groups: Whether the items of a group are taken together.
        balance_tiers: Whether each tier of difficulty gets its share of the benchmark's items.
        avoid: The ids of items to keep out of it.
    """

    n_items: int | None
    whole_groups: bool
    balance_tiers: bool
    avoid: list[str]


def make_bank(matrix: ResponseMatrix, rules: FormRules, fit: Fit | None, weight: Weights) -> Bank:
    """Calibrate the items, choose a form, and measure its error on held-out subjects.

    Subjects with no responses are left out, and a `fit` that included them is made again.
    """
    if fit:
        with without_notices():
            _check_is_default_fit(fit_of(matrix, fit))
    has_responses = cells_of(matrix).items_per_subject > 0
    if not has_responses.all():
        notify(f"Left out, with no responses: {listing(matrix.subjects.index[~has_responses])}.")
        matrix = matrix.where(subject=matrix.subjects.index[has_responses])
        fit = None
    weights = item_weights(matrix.items, matrix.benchmark, weight)
    pool = _pool(matrix, rules, weights)

    fit = fit or fit_of(matrix, None)
    _check_one_scale(matrix, fit)
    calibration = calibrate(matrix, fit, weights)
    if rules.n_items is None:
        form: Ints = np.flatnonzero(pool.is_allowed)
        holdouts = hold_out(matrix, weights, pool).without_errors()
    else:
        form = choose_form(calibration, pool)
        if not len(form):
            raise IrtError(f"No whole group fits in a form of {rules.n_items}. Ask for more items.")
        holdouts = hold_out(matrix, weights, pool)

    items = matrix.items.assign(
        **fit.items[["difficulty", "se", "discrimination", "on_prior"]],
        in_form=np.isin(np.arange(len(matrix.items)), form),
        excluded=~pool.is_allowed,
    )
    subjects = matrix.subjects.assign(
        accuracy=_completed_accuracy(matrix, fit, weights), **fit.subjects[["ability", "se"]]
    )
    return Bank(tuple(items.index[form]), items, subjects, matrix.benchmark, calibration, holdouts)


def _check_is_default_fit(fit: Fit) -> None:
    if fit.method != "em" or model_asked_for(fit) not in ("auto", "2pl"):
        raise IrtError(
            f"A bank's error is measured with the default fit, and this is a {fit.model} fit by "
            f"{fit.method}. Leave the fit out."
        )
    if is_narrowed(fit):
        raise IrtError(
            "A bank's error is measured with a fit of its own matrix, and this one is of the whole "
            "from which that was selected. Leave the fit out."
        )
    if anchoring_of(fit) is not None:
        raise IrtError("A bank has its own scale, so it takes no anchored fit. Leave the fit out.")


def _check_one_scale(matrix: ResponseMatrix, fit: Fit) -> None:
    """Refuse a suite with subjects that ran only benchmarks off its common scale."""
    if fit.subjects["ability"].notna().all():
        return
    apart = [
        name
        for name, benchmark in benchmarks_of(matrix).items()
        if fit.items.loc[benchmark.items.index, "difficulty"].isna().all()
    ]
    raise IrtError(
        f"A bank needs one scale, and no subject links {listing(apart)} to the other benchmarks. "
        f"Leave {'that' if len(apart) == 1 else 'those'} out with {option('where')}."
    )


def _pool(matrix: ResponseMatrix, rules: FormRules, weights: Floats) -> Pool:
    """Say which items the form may take, which go together, and how many each tier should get.

    It may take those that some subject ran, that have a weight above 0, and that are not avoided.
    """
    items = matrix.items
    bundle: Ints = np.arange(len(items))
    if rules.whole_groups:
        _check_has_column(items, GROUP)
        bundle = group_codes(items)
    stratum = np.zeros(len(items), int)
    if rules.balance_tiers:
        _check_has_column(items, TIER)
        stratum, _ = pd.factorize(items[TIER], use_na_sentinel=False)

    was_run = cells_of(matrix).subjects_per_item > 0
    is_allowed = was_run & (weights > 0) & ~_is_avoided(items.index, rules.avoid)
    size = _form_size(rules.n_items, int(is_allowed.sum()), bundle)
    return Pool(
        size=size,
        bundle=bundle,
        stratum=stratum,
        quotas=size * np.bincount(stratum) / len(items),
        is_allowed=is_allowed,
        is_required=np.zeros(len(items), bool),
    )


def _check_has_column(items: pd.DataFrame, column: str) -> None:
    if column not in items:
        raise IrtError(
            f"Items have no {column}. Add that column with {option('items')}, or drop the option."
        )


def _is_avoided(ids: "pd.Index[str]", avoid: list[str]) -> Bools:
    is_avoided = ids.isin(avoid)
    if avoid and not is_avoided.any():
        raise IrtError(
            f"None of the ids to avoid ({listing(avoid, 3)}) is in the matrix, whose items are "
            f"{listing(ids, 3)}. Use the same ids."
        )
    unknown = sorted(set(avoid) - set(ids))
    if unknown:
        notify(f"Not in the matrix, so not avoided: {listing(unknown)}.")
    return is_avoided


def _form_size(n_asked: int | None, n_allowed: int, bundle: Ints) -> int:
    """Return the length asked for or, if there is none, that of the forms to try intervals on."""
    if not n_allowed:
        raise IrtError("Every item is avoided, unrun or without weight. Allow some for the form.")
    if n_asked is None:
        largest_bundle = int(np.bincount(bundle).max())
        return max(min(n_allowed // 10, _LONGEST_TRIAL_FORM), largest_bundle)
    if not 1 <= n_asked <= n_allowed:
        raise IrtError(
            f"Cannot make a form of {n_asked:,} items from the {n_allowed:,} allowed. Ask for "
            f"1 to {n_allowed:,}."
        )
    return n_asked


def _completed_accuracy(matrix: ResponseMatrix, fit: Fit, weights: Floats) -> Floats:
    """Return each subject's weighted mean over all items, with the fit's prediction in any gap.

    The bank predicts just this figure for a new subject, so the new subject is ranked against it.
    For a subject that ran every item it equals the accuracy of `irt.rank`. For any other it may
    differ, since `irt.rank` counts only the items that were run.
    """
    responses = matrix.wide().to_numpy()
    is_gap = np.isnan(responses)
    if is_gap.any():
        responses = np.where(is_gap, fit.predict(), responses)
    return np.asarray(responses @ weights)
