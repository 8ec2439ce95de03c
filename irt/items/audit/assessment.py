"""Whether an item is suspect, hard or fine. See docs/audit.md."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, gammaln, logsumexp

from irt.arrays import Bools, Floats, Ints

SUSPECT, HARD, FINE = ASSESSMENTS = "suspect", "hard", "fine"
SURPRISING = 0.2
_MOST_COUNTED = 20  # Subjects are related, so that more of them add little.
_SHAPES = np.geomspace(0.05, 20, 30)


class Surprise(NamedTuple):
    """`tail` is the share of sound items on which the strongest would do as badly, or worse."""

    tail: Floats
    unsolved: float  # the share of sound items that they would all fail

    @property
    def is_surprising(self) -> Bools:
        return np.asarray(self.tail <= SURPRISING)


def surprise_of(rate: Floats, n_subjects: Ints) -> Surprise:
    """From the strongest subjects' mean on each item, and how many of them ran it.

    On a sound item their number of passes k is beta-binomial. Its two shapes are learnt from the
    items with k > 0, by the zero-truncated likelihood, since the rest may be broken. The tail
    P(K <= k) is averaged over the shapes' posterior, under a prior that is flat in their logs.
    It is at most the share of all items that do as badly, since flaws only add to those.
    """
    n = np.minimum(n_subjects, _MOST_COUNTED)
    k = np.rint(np.nan_to_num(rate) * n).astype(int)
    counts = np.zeros((n.max() + 1,) * 2)
    np.add.at(counts, (n, k), 1)
    trials, passes = np.indices(counts.shape)
    a, b = (shapes.reshape(-1, 1, 1) for shapes in np.meshgrid(_SHAPES, _SHAPES))
    fails = np.maximum(trials - passes, 0)
    log_p = gammaln(trials + 1) - gammaln(passes + 1) - gammaln(fails + 1)
    log_p = log_p + betaln(passes + a, fails + b) - betaln(a, b)
    truncated = log_p[:, 1:, 1:] - np.log(-np.expm1(log_p[:, 1:, :1]))
    log_posterior = (truncated * counts[1:, 1:]).sum(axis=(1, 2))
    posterior = np.exp(log_posterior - logsumexp(log_posterior))
    tails = np.tensordot(posterior, np.exp(log_p), 1).cumsum(axis=1)
    rates = np.sort(k[n > 0] / n[n > 0])
    seen = np.searchsorted(rates, k / np.maximum(n, 1), "right") / len(rates)
    unsolved = min(tails[n[n > 0], 0].mean(), np.mean(rates == 0))
    return Surprise(np.where(n < 2, 1, np.minimum(tails[n, k], seen)), float(unsolved))
