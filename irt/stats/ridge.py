"""Ridge regression on sparse columns, judged on rows that it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from irt.arrays import Floats, Ints


class Ridge(NamedTuple):
    intercept: float
    coefficients: Floats
    # Each row's prediction from the other folds, less their mean. With the mean, a model that has
    # learnt nothing would seem worse than chance.
    held_out: Floats


def cross_validated_ridge(
    design: "sparse.csr_array[np.float64]",
    values: Floats,
    weights: Floats,
    folds: Ints,
    prior_sds: Sequence[Floats],
) -> Ridge:
    """Minimise sum w (y - a - x b)^2 + |b / sd|^2, with the best of the `sds`.

    The sd for a fold's predictions is chosen by the errors in the other folds.
    """
    predicted, errors = (
        np.zeros((len(prior_sds), len(values))),
        np.zeros((len(prior_sds), len(values))),
    )
    for fold in np.unique(folds):
        known, new = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        rows, mean = design[known], np.average(values[known], weights=weights[known])
        for k, prior_sd in enumerate(prior_sds):
            intercept, coefficients = _ridge(rows, values[known], weights[known], prior_sd)
            predicted[k, new] = intercept + design[new] @ coefficients - mean
            errors[k, new] = weights[new] * (values[new] - mean - predicted[k, new]) ** 2
    by_fold = np.array([np.bincount(folds, row) for row in errors])
    chosen = (by_fold.sum(axis=1, keepdims=True) - by_fold).argmin(axis=0)
    best = prior_sds[int(by_fold.sum(axis=1).argmin())]
    return Ridge(
        *_ridge(design, values, weights, best), predicted[chosen[folds], np.arange(len(values))]
    )


def balanced_folds(groups: Ints, n_folds: int) -> Ints:
    """Each row's fold. A group stays whole, and the largest are dealt out first."""
    sizes, filled = np.bincount(groups), np.zeros(n_folds)
    fold_of_group = np.zeros(len(sizes), int)
    for group in np.lexsort((np.random.default_rng(0).random(len(sizes)), -sizes)):
        fold_of_group[group] = filled.argmin()
        filled[filled.argmin()] += sizes[group]
    return fold_of_group[groups]


def _ridge(
    design: "sparse.csr_array[np.float64]", values: Floats, weights: Floats, prior_sd: Floats
) -> tuple[float, Floats]:
    """The columns are centred on the fly, so that they stay sparse."""
    root, transposed = np.sqrt(weights), design.T
    centre, mean = transposed @ weights / weights.sum(), np.average(values, weights=weights)
    scaled = LinearOperator(
        design.shape,
        matvec=lambda b: root * (design @ (prior_sd * b) - centre @ (prior_sd * b)),
        rmatvec=lambda r: prior_sd * (transposed @ (root * r) - centre * (root @ r)),
        dtype=float,
    )
    coefficients = prior_sd * lsqr(scaled, root * (values - mean), 1, atol=1e-5, btol=1e-5)[0]
    return float(mean - centre @ coefficients), coefficients
