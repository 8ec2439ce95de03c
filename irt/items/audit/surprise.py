"""Whether it is a surprise, on this benchmark, that the strongest subjects fail an item.

On an easy benchmark such a failure hints at a flaw in the item. On a hard one it is to be expected.
A sound item is one with no flaw.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaln, logsumexp

from irt.arrays import Bools, Floats, Ints, ratio, sum_by
from irt.data import Cells

SURPRISING = 0.2  # A result is a surprise if at most this share of sound items would do as badly.
_MOST_SUBJECTS_COUNTED = 20  # Subjects are related, so that more of them add little.
_LEAST_SUBJECTS = 2  # One subject's failure is never a surprise.
_SURE_RISE = 1.645  # standard errors, for a one-sided test at 5%
_BETA_SHAPES = np.geomspace(0.05, 20, 30)  # the values tried for each of a and b


class Surprise(NamedTuple):
    """How the strongest subjects' results compare with those to be expected on sound items.

    Attributes:
        tail: For each item, the share of sound items on which they would do as badly, or worse.
        unsolved_share: The share of sound items that they would all fail.
    """

    tail: Floats
    unsolved_share: float

    @property
    def is_surprising(self) -> Bools:
        """For each item, whether they do surprisingly badly on it."""
        return np.asarray(self.tail <= SURPRISING)


def estimate_surprise(rate: Floats, n_subjects: Ints) -> Surprise:
    """Judge each item from the strongest subjects' mean on it, and how many of them ran it.

    An item counts as k = round(rate x n) passes out of n = min(n_subjects, 20). On a sound item,

        P(k | n, a, b) = C(n, k) B(k + a, n - k + b) / B(a, b)   (beta-binomial; B is Euler's beta)

    The shapes a and b are learnt from the items with k > 0 alone, since the rest may be broken. So
    the likelihood is the zero-truncated one, the product of P(k | n, a, b) / (1 - P(0 | n, a, b)).
    The prior is flat in log a and log b, each on a grid from 0.05 to 20. With K for the passes on a
    sound item,

        tail = min(posterior mean of P(K <= k | n), share of all items with k / n as low or lower)

    The second term is a bound, since flaws only add to the items that do badly. `unsolved_share`
    is the same at k = 0, with the first term averaged over the items' n. Both count only the items
    with n > 0, of which there must be one. An item with n < 2 has a tail of 1.
    """
    n = np.minimum(n_subjects, _MOST_SUBJECTS_COUNTED)
    k = np.rint(np.nan_to_num(rate) * n).astype(int)
    expected_tails = _posterior_probabilities(n, k).cumsum(axis=1)

    was_run = n > 0
    rates = np.sort(k[was_run] / n[was_run])
    seen_tail = np.searchsorted(rates, k / np.maximum(n, 1), "right") / len(rates)

    tail = np.minimum(expected_tails[n, k], seen_tail)
    unsolved_share = min(expected_tails[n[was_run], 0].mean(), np.mean(rates == 0))
    return Surprise(np.where(n < _LEAST_SUBJECTS, 1, tail), float(unsolved_share))


def rises_with(strength: Floats, cells: Cells) -> Bools:
    """Mark the items on which stronger subjects surely do better.

    With r the correlation of result and strength among the n subjects that ran an item,

        r sqrt(n - 1) > 1.645

    which is the permutation test's normal approximation, one-sided at 5%.
    """
    n_items = cells.shape[1]
    n = cells.subjects_per_item
    x = strength[cells.subject]
    y = cells.means.astype(float)
    sum_x = sum_by(cells.item, n_items, x)
    sum_y = sum_by(cells.item, n_items, y)
    xx = n * sum_by(cells.item, n_items, x * x) - sum_x**2
    yy = n * sum_by(cells.item, n_items, y * y) - sum_y**2
    xy = n * sum_by(cells.item, n_items, x * y) - sum_x * sum_y
    correlation = ratio(xy, np.sqrt((xx * yy).round(9).clip(0)))
    return np.asarray(correlation * np.sqrt(np.maximum(n - 1, 0)) > _SURE_RISE)


def _posterior_probabilities(n: Ints, k: Ints) -> Floats:
    """Return the posterior mean of P(k | n), as a table with a row for each n from 0.

    Entries with k > n mean nothing.
    """
    size = n.max() + 1
    n_items = np.zeros((size, size))
    np.add.at(n_items, (n, k), 1)

    log_probabilities = _log_beta_binomial(size)
    log_any_pass = np.log(-np.expm1(log_probabilities[:, 1:, :1]))
    log_truncated = log_probabilities[:, 1:, 1:] - log_any_pass
    log_likelihood = (log_truncated * n_items[1:, 1:]).sum(axis=(1, 2))
    posterior = np.exp(log_likelihood - logsumexp(log_likelihood))
    return np.tensordot(posterior, np.exp(log_probabilities), 1)


@lru_cache(maxsize=2)  # A suite's benchmarks mostly have the same size.
def _log_beta_binomial(size: int) -> Floats:
    """Return log P(k | n, a, b), indexed by the pair (a, b), then n, then k, both below `size`."""
    n, k = np.indices((size, size))
    n_failures = np.maximum(n - k, 0)
    a, b = (shapes.reshape(-1, 1, 1) for shapes in np.meshgrid(_BETA_SHAPES, _BETA_SHAPES))
    log_choices = gammaln(n + 1) - gammaln(k + 1) - gammaln(n_failures + 1)
    return np.asarray(log_choices + betaln(k + a, n_failures + b) - betaln(a, b))
