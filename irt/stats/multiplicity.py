"""Allowing for many tests at once."""

from statistics import NormalDist

import numpy as np

from irt.arrays import Bools, Floats

ALPHA = 0.05


def holm(p_values: Floats, alpha: float) -> Bools:
    """Which tests reject, with at most `alpha` probability of any false one."""
    ordered = np.sort(p_values)
    rejects = np.logical_and.accumulate(ordered <= alpha / np.arange(len(ordered), 0, -1))
    return np.asarray(p_values <= ordered[rejects].max(initial=-1))


def benjamini_hochberg(p_values: Floats, rate: float, n_tests: int | None = None) -> Bools:
    """Which tests reject, with at most this share of false ones expected.

    `n_tests` also counts any whose p-values are left out as too large to matter.
    """
    ordered = np.sort(p_values)  # SciPy has this too, in a module that takes a second to import.
    rejects = ordered <= rate * np.arange(1, len(ordered) + 1) / (n_tests or len(ordered) or 1)
    return np.asarray(p_values <= ordered[rejects].max(initial=-1))


def bonferroni_z(n_tests: int) -> float:
    """The two-sided critical z at which any of so many tests errs with probability `ALPHA`."""
    return -NormalDist().inv_cdf(ALPHA / 2 / max(n_tests, 1))
