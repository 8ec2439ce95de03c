"""How well some items tell some subjects apart, from a table of results that may have gaps."""

import numpy as np

from irt.arrays import Floats, Ints, sum_by

_MOST_SWEEPS = 200
_SETTLED = 1e-7
_NO_VARIANCE = 1e-12


def reliability(subject: Ints, item: Ints, values: Floats, unit_of_item: Ints) -> float:
    """Return the share of the variance between subjects that other such items would repeat.

    The three arrays have an entry for each observed cell. `unit_of_item` gives each item's group,
    or a code of its own. The model y_si = a_s + b_i + e_si is fitted by least squares, so that a
    subject is not marked down for running harder items. Then

        reliability = 1 - mean_s(v_s) / variance of a_s
        v_s = N / (N - S - G + 1)  sum_g (sum of e_si over the items of unit g)^2 / n_s^2

    Subject s ran n_s items, and there are S subjects, G units and N pairs of the two that were
    observed. With no gaps and no groups this is Cronbach's alpha, in Hoyt's (1941) form.

    An item that only one subject ran says nothing, and is left out. The result is at least 0, and
    is NaN if too little is left to estimate it.
    """
    is_shared = np.bincount(item)[item] > 1
    subject = _renumbered(subject[is_shared])
    unit = _renumbered(unit_of_item[item[is_shared]])
    item = _renumbered(item[is_shared])
    if not len(item):
        return np.nan
    n_subjects = int(subject.max()) + 1
    n_units = int(unit.max()) + 1
    levels, residuals = _additive_fit(subject, item, values[is_shared].astype(float))

    if n_units <= item.max():  # Some items share a unit, so their residuals are summed first.
        pairs, pair_of_cell = np.unique(subject * n_units + unit, return_inverse=True)
        subject_of_total = pairs // n_units
        totals = sum_by(pair_of_cell, len(pairs), residuals)
    else:
        subject_of_total = subject
        totals = residuals
    degrees = len(totals) - n_subjects - n_units + 1
    if degrees < 1:
        return np.nan
    squares = sum_by(subject_of_total, n_subjects, totals**2)
    errors = len(totals) / degrees * squares / sum_by(subject, n_subjects) ** 2
    variance = levels.var(ddof=1)
    if variance < _NO_VARIANCE:
        return 0.0
    return max(float(1 - errors.mean() / variance), 0.0)


def _renumbered(codes: Ints) -> Ints:
    """Number the codes that occur from 0, in their order."""
    return np.asarray((np.cumsum(np.bincount(codes) > 0) - 1)[codes])


def _additive_fit(subject: Ints, item: Ints, values: Floats) -> tuple[Floats, Floats]:
    """Return each a_s and each residual, by taking out the items' and subjects' means in turn."""
    items_per_subject = np.bincount(subject)
    subjects_per_item = np.bincount(item)
    levels = np.zeros(len(items_per_subject))
    residuals = values
    for _ in range(_MOST_SWEEPS):
        residuals = residuals - (np.bincount(item, residuals) / subjects_per_item)[item]
        step = np.bincount(subject, residuals) / items_per_subject
        residuals -= step[subject]
        levels += step
        if np.abs(step).max() < _SETTLED:
            break
    return levels, residuals
