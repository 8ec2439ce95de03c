"""Inverting many small matrices at once, as the fit does with one for each item."""

import numpy as np

from irt.arrays import Floats

_LEAST_PIVOT = 1e-6  # as a share of the diagonal entry that the pivot began as


def inverted(matrices: Floats) -> Floats:
    """Invert a stack of symmetric positive definite matrices, whose shape is n x n x count.

    It uses the sweep operator. Sweeping A on row k, with the pivot d = A_kk, gives

        A_ij - A_ik A_kj / d  elsewhere,    A_kj / d  in row and column k,    -1 / d  at (k, k)

    and sweeping on every row leaves -A^-1. Each step works on the whole stack. Unlike
    `np.linalg.inv`, it keeps each pivot at a millionth of the original |A_kk| or more, so that one
    singular matrix does not stop the rest.
    """
    swept = matrices.astype(np.float64)
    for k in range(len(swept)):
        pivot = np.maximum(swept[k, k], _LEAST_PIVOT * np.abs(matrices[k, k]))
        row = swept[k] / pivot
        swept -= swept[:, k, None] * row
        swept[k] = row
        swept[:, k] = row
        swept[k, k] = -1 / pivot
    return -swept
