"""Ridge regression on sparse columns, judged on rows that it has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsqr

from irt.arrays import Floats, Ints

_TOLERANCE = 1e-5


class Ridge(NamedTuple):
    """A ridge regression on all rows, with a prediction of each row that was made without it.

    Attributes:
        intercept: The a of the prediction a + x b.
        coefficients: Its b.
        held_out: Each row's prediction from the other folds, less the mean of those folds. With
            that mean left in, a model that has learnt nothing would seem worse than chance,
            because a fold of high values leaves the others with a low mean.
    """

    intercept: float
    coefficients: Floats
    held_out: Floats


def cross_validated_ridge(
    design: "sparse.csr_array[np.float64]",
    values: Floats,
    weights: Floats,
    folds: Ints,
    prior_sds: Sequence[Floats],
) -> Ridge:
    """Minimise sum_i w_i (y_i - a - x_i b)^2 + sum_j (b_j / sd_j)^2, under the best of some priors.

    Each of `prior_sds` is one candidate prior, with an sd for each column of the design. The best
    has the least weighted squared error on held-out folds. A fold's own held-out predictions come
    from the prior that is best on the other folds, so that the choice does not flatter them.
    `folds` gives each row's fold as a code from 0, and there must be two or more.
    """
    predicted = np.zeros((len(prior_sds), len(values)))
    errors = np.zeros((len(prior_sds), folds.max() + 1))
    for fold in np.unique(folds):
        training = np.flatnonzero(folds != fold)
        testing = np.flatnonzero(folds == fold)
        training_design = design[training]
        training_mean = np.average(values[training], weights=weights[training])
        for prior, prior_sd in enumerate(prior_sds):
            intercept, coefficients = _fit_ridge(
                training_design, values[training], weights[training], prior_sd
            )
            prediction = intercept + design[testing] @ coefficients
            predicted[prior, testing] = prediction - training_mean
            errors[prior, fold] = weights[testing] @ (values[testing] - prediction) ** 2

    total_errors = errors.sum(axis=1)
    prior_of_fold = (total_errors[:, None] - errors).argmin(axis=0)
    held_out = predicted[prior_of_fold[folds], np.arange(len(values))]
    best_prior_sd = prior_sds[int(total_errors.argmin())]
    intercept, coefficients = _fit_ridge(design, values, weights, best_prior_sd)
    return Ridge(intercept, coefficients, held_out)


def balanced_folds(groups: Ints, n_folds: int) -> Ints:
    """Give each row a fold, so that the folds are of like size and no group is split.

    Groups are dealt out from the largest, each to the fold that is then smallest. Those of one
    size come in a seeded random order.
    """
    group_sizes = np.bincount(groups)
    tie_breakers = np.random.default_rng(0).random(len(group_sizes))
    fold_sizes = np.zeros(n_folds)
    fold_of_group = np.zeros(len(group_sizes), int)
    for group in np.lexsort((tie_breakers, -group_sizes)):
        smallest = fold_sizes.argmin()
        fold_of_group[group] = smallest
        fold_sizes[smallest] += group_sizes[group]
    return fold_of_group[groups]


def _fit_ridge(
    design: "sparse.csr_array[np.float64]", values: Floats, weights: Floats, prior_sd: Floats
) -> tuple[float, Floats]:
    """Return the intercept and the coefficients under one prior.

    With u = b / sd the problem is |A u - sqrt(w) (y - mean y)|^2 + |u|^2, which LSQR solves, for
    A = sqrt(w) (X - mean X) diag(sd). A is never formed, since centring would make X dense.
    """
    root_weights = np.sqrt(weights)
    transposed = design.T
    column_means = transposed @ weights / weights.sum()
    mean = np.average(values, weights=weights)

    def times(vector: Floats) -> Floats:
        scaled = prior_sd * vector
        return np.asarray(root_weights * (design @ scaled - column_means @ scaled))

    def transpose_times(vector: Floats) -> Floats:
        uncentred = transposed @ (root_weights * vector)
        return np.asarray(prior_sd * (uncentred - column_means * (root_weights @ vector)))

    operator = LinearOperator(design.shape, matvec=times, rmatvec=transpose_times, dtype=float)
    solution, *_ = lsqr(
        operator, root_weights * (values - mean), damp=1, atol=_TOLERANCE, btol=_TOLERANCE
    )
    coefficients = prior_sd * solution
    return float(mean - column_means @ coefficients), coefficients
