"""Allowing for many tests at once."""

from statistics import NormalDist

import numpy as np

from irt.arrays import Bools, Floats

ALPHA = 0.05  # The level of every test, so that every interval is one of 95%.


def holm(p_values: Floats, alpha: float) -> Bools:
    """Mark the tests that reject, with at most `alpha` probability of any false rejection.

    With the m p-values in rising order, the k-th rejects if it and all before it have

        p_k <= alpha / (m - k + 1)

    This is Holm's (1979) rule. It holds however the tests depend on one another.
    """
    ordered = np.sort(p_values)
    n_remaining = np.arange(len(ordered), 0, -1)
    rejects = np.logical_and.accumulate(ordered <= alpha / n_remaining)
    largest_rejected = ordered[rejects].max(initial=-1)
    return np.asarray(p_values <= largest_rejected)


def benjamini_hochberg(p_values: Floats, rate: float, n_tests: int | None = None) -> Bools:
    """Mark the tests that reject, such that a share of at most `rate` is expected to be false.

    With the p-values in rising order, all reject up to the last one that has

        p_k <= rate k / m

    This is the rule of Benjamini and Hochberg (1995), for tests that are independent or positively
    dependent. m is the number of p-values, unless `n_tests` counts further ones that the caller
    left out as too large to matter.
    """
    # SciPy has this too, in a module that takes a second to import.
    ordered = np.sort(p_values)
    n_tests = n_tests or max(len(ordered), 1)
    places = np.arange(1, len(ordered) + 1)
    largest_rejected = ordered[ordered <= rate * places / n_tests].max(initial=-1)
    return np.asarray(p_values <= largest_rejected)


def bonferroni_z(n_tests: int) -> float:
    """Return the critical z for two-sided tests at the level `ALPHA` / `n_tests`.

    By Bonferroni's rule, the chance that any of the tests rejects falsely is then at most `ALPHA`.
    """
    return -NormalDist().inv_cdf(ALPHA / 2 / max(n_tests, 1))
