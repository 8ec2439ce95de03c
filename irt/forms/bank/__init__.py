"""Item banks: score a new subject from a small part of the benchmark."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix, cells_of
from irt.data.columns import GROUP, TIER
from irt.data.suite import Weights, item_weights
from irt.errors import IrtError, notify, option
from irt.forms.bank.holdout import calibrate, hold_out
from irt.forms.bank.item_bank import ItemBank
from irt.forms.bank.selection import Rules, choose
from irt.interface import public
from irt.io.labels import texts_of
from irt.models import Fit
from irt.models.design import group_codes
from irt.models.fitting import fit_of
from irt.text.phrases import listing

__all__ = ["ItemBank", "shorten"]


@public
def shorten(
    matrix: ResponseMatrix,
    n: int | None = None,
    *,
    whole_groups: bool = False,
    balance_tiers: bool = False,
    avoid: Iterable[str] = (),
    fit: Fit | None = None,
    weight: Weights = None,
) -> ItemBank:
    """Calibrate a bank, with the `n` items that best predict accuracy on all of them.

    The form is made for subjects up to well past the strongest of the matrix. Of a suite it
    predicts the overall figure.

    Args:
        n: The length of the form. Without it, the form is every item.
        whole_groups: Take the items of a group together.
        balance_tiers: Give each tier the share that it has in the benchmark.
        avoid: Ids to keep out of the form, such as those that the audit flagged. They still count
            toward the accuracy that is predicted; to drop them altogether, use `matrix.without`.
        fit: The default fit of this matrix, if it is already at hand.
        weight: Of a suite's benchmarks in the overall figure, as for `rank`.

    >>> len(irt.shorten(irt.simulate(10, 40), 8).form)
    8
    """
    if fit and (fit_of(matrix, fit).model, fit.method) != ("2pl", "em"):
        raise IrtError(
            f"A bank's error is measured with the default fit, and this is a {fit.model} fit by "
            f"{fit.method}. Leave the fit out."
        )
    if fit and "anchor" in fit.details:
        raise IrtError("A bank has its own scale, so it takes no anchored fit. Leave the fit out.")
    has_responses = cells_of(matrix).items_per_subject > 0
    if not has_responses.all():
        notify(f"Left out, with no responses: {listing(matrix.subjects.index[~has_responses])}.")
        matrix, fit = matrix.where(subject=matrix.subjects.index[has_responses]), None
    weights = item_weights(matrix.items, matrix.benchmark, weight)
    rules = _rules(matrix, whole_groups, balance_tiers, texts_of(avoid))
    rules = replace(rules, is_allowed=rules.is_allowed & (weights > 0))
    n_allowed = int(rules.is_allowed.sum())
    if not n_allowed or (n is not None and not 1 <= n <= n_allowed):
        raise IrtError(
            f"Cannot make a form of {n or 0:,} items from the {n_allowed:,} allowed. Ask for 1 to "
            f"{n_allowed:,}."
        )
    fit = fit or fit_of(matrix, None)
    calibration = calibrate(matrix, fit, weights)
    form = np.flatnonzero(rules.is_allowed) if n is None else choose(calibration.overall, n, rules)
    if not len(form):
        raise IrtError(f"No whole group fits in a form of {n}. Ask for more items.")
    # A whole form has no error, but intervals for parts of it still need calibrating.
    holdout = hold_out(
        matrix,
        weights,
        n or int(np.clip(n_allowed // 10, np.bincount(rules.bundle).max(), 200)),
        rules,
    )
    if n is None:
        similar, ahead = (replace(one, error=None, random_error=None) for one in holdout[:2])
        holdout = holdout._replace(similar=similar, ahead=ahead)
    positions = np.arange(len(matrix.items))
    items = matrix.items.assign(
        **fit.items[["difficulty", "se", "discrimination", "on_prior"]],
        in_form=np.isin(positions, form),
        excluded=~rules.is_allowed,
    )
    filled = matrix.wide().to_numpy()
    if np.isnan(filled).any():
        filled = np.where(np.isnan(filled), fit.predict(), filled)
    accuracy = filled @ calibration.weights
    subjects = matrix.subjects.assign(accuracy=accuracy, **fit.subjects[["ability", "se"]])
    return ItemBank(
        tuple(matrix.items.index[form]), items, subjects, matrix.benchmark, calibration, holdout
    )


def _rules(
    matrix: ResponseMatrix, whole_groups: bool, balance_tiers: bool, avoid: list[str]
) -> Rules:
    items = matrix.items
    for is_asked, column in ((whole_groups, GROUP), (balance_tiers, TIER)):
        if is_asked and column not in items:
            raise IrtError(
                f"Items have no {column}. Add that column with {option('items')}, or drop the "
                "option."
            )
    if avoid and items.index.intersection(avoid).empty:
        raise IrtError(
            f"None of the ids to avoid ({listing(avoid, 3)}) is in the matrix, whose items are "
            f"{listing(items.index, 3)}. Use the same ids."
        )
    if unknown := sorted(set(avoid) - set(items.index)):
        notify(f"Not in the matrix, so not avoided: {listing(unknown)}.")
    return Rules(
        ~items.index.isin(avoid) & (cells_of(matrix).subjects_per_item > 0),
        group_codes(items) if whole_groups else np.arange(len(items)),
        (
            pd.factorize(items[TIER], use_na_sentinel=False)[0]
            if balance_tiers
            else np.zeros(len(items), int)
        ),
    )
