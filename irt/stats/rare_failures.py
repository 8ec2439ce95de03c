"""How many items a panel of subjects should do badly on, judging by the items on which it does not.

An item is k passes out of n. Its chance of a pass is drawn from a beta distribution, so that

    P(k | n, a, b) = C(n, k) B(k + a, n - k + b) / B(a, b)   (beta-binomial; B is Euler's beta)

The low items, those with k / n at or below some level, may include flawed ones. So the shapes a and
b are learnt from the other items alone, by the truncated likelihood: the product over those of
P(k | n, a, b) / P(not low | n, a, b). The prior is flat in log a and log b, each on a grid from
0.05 to 20.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaln, pdtrc, softmax

from irt.arrays import Floats, Ints

_BETA_SHAPES = np.geomspace(0.05, 20, 30)  # the values tried for each of a and b


class LowItems(NamedTuple):
    """The low items that were seen, beside those to be expected if none were flawed.

    Attributes:
        n_seen: How many there are.
        n_expected: The posterior mean of E, the number of sound items that are low.
        share_of_sound: The posterior mean of the share of sound items that are low.
        false_share: The share of those seen that are sound: the posterior mean of
            min(E / n_seen, 1).
        p_value: The chance of seeing so many if all are sound: the posterior mean of
            P(Poisson(E) >= n_seen).
    """

    n_seen: int
    n_expected: float
    share_of_sound: float
    false_share: float
    p_value: float


def low_items(n: Ints, k: Ints, level: float) -> LowItems:
    """Compare the items with k / n <= `level` with what the rest lead one to expect.

    With q for the chance that a sound item is low, averaged over the items' n,

        E = (the number of items that are not low) q / (1 - q)

    Every n must be 1 or more, and some item must be low.
    """
    posterior, chance_by_n = _posterior(n, k, level)
    chance = chance_by_n @ np.bincount(n) / len(n)
    n_seen = int(np.count_nonzero(k / n <= level))
    expected = (len(n) - n_seen) * chance / (1 - chance)
    return LowItems(
        n_seen=n_seen,
        n_expected=float(posterior @ expected),
        share_of_sound=float(posterior @ chance),
        false_share=float(posterior @ np.minimum(expected / n_seen, 1)),
        p_value=float(posterior @ pdtrc(n_seen - 1, expected)),
    )


def expected_tails(n: Ints, k: Ints) -> Floats:
    """Return the posterior mean of P(K <= k | n), as a table with a row for each n from 0.

    Only the items with k = 0 are taken as low. Entries with k > n mean nothing.
    """
    posterior, _ = _posterior(n, k, level=0)
    return np.asarray(np.tensordot(posterior, _beta_binomial(n.max() + 1), 1).cumsum(axis=1))


def _posterior(n: Ints, k: Ints, level: float) -> tuple[Floats, Floats]:
    """Return the probability of each pair (a, b), and for each pair and n the chance to be low."""
    size = n.max() + 1
    probabilities = _beta_binomial(size)
    every_n, every_k = np.indices((size, size))
    is_low = every_k / np.maximum(every_n, 1) <= level
    chance_low = np.einsum("gnk,nk->gn", probabilities, is_low)

    n_items = np.zeros((size, size))
    np.add.at(n_items, (n, k), 1)
    kept_n, kept_k = np.nonzero(n_items * ~is_low)
    truncated = probabilities[:, kept_n, kept_k] / (1 - chance_low[:, kept_n])
    return softmax(np.log(truncated) @ n_items[kept_n, kept_k]), chance_low


@lru_cache(maxsize=2)  # A suite's benchmarks mostly have the same size.
def _beta_binomial(size: int) -> Floats:
    """Return P(k | n, a, b), indexed by the pair (a, b), then n, then k, both below `size`."""
    n, k = np.indices((size, size))
    n_failures = np.maximum(n - k, 0)
    a, b = (shapes.reshape(-1, 1, 1) for shapes in np.meshgrid(_BETA_SHAPES, _BETA_SHAPES))
    log_choices = gammaln(n + 1) - gammaln(k + 1) - gammaln(n_failures + 1)
    return np.asarray(np.exp(log_choices + betaln(k + a, n_failures + b) - betaln(a, b)))
