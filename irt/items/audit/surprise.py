"""How unusual it is, on this benchmark, for the strongest subjects to do so badly on an item.

On an easy benchmark such a failure hints at a flaw in the item. On a hard one it is to be expected.
A sound item is one with no flaw.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Bools, Floats, Ints, ratio, sum_by
from irt.data import Cells
from irt.stats.rare_failures import expected_tails

UNUSUAL = 0.2  # A result is unusual if at most this share of sound items would do as badly.
_MOST_SUBJECTS_COUNTED = 20  # Subjects are related, so that more of them add little.
_LEAST_SUBJECTS = 2  # One subject's failure is never unusual.
_SURE_RISE = 1.645  # standard errors, for a one-sided test at 5%


class Surprise(NamedTuple):
    """How the strongest subjects' results compare with those to be expected on sound items.

    Attributes:
        tail: For each item, the share of sound items on which they would do as badly, or worse.
        unsolved_share: The share of sound items that they would all fail.
    """

    tail: Floats
    unsolved_share: float

    @property
    def is_unusual(self) -> Bools:
        """For each item, whether they seldom do so badly. That alone is no evidence of a flaw."""
        return np.asarray(self.tail <= UNUSUAL)


def as_counts(rate: Floats, n_subjects: Ints) -> tuple[Ints, Ints]:
    """Return each item as n and k: k = round(rate x n) passes out of n = min(n_subjects, 20)."""
    n = np.minimum(n_subjects, _MOST_SUBJECTS_COUNTED)
    return n, np.rint(np.nan_to_num(rate) * n).astype(int)


def estimate_surprise(rate: Floats, n_subjects: Ints) -> Surprise:
    """Judge each item from the strongest subjects' mean on it, and how many of them ran it.

    An item is k passes out of n, by `as_counts`. Let K be the passes on a sound item.
    `irt.stats.rare_failures` learns its distribution from the items with k > 0. Then

        tail = min(posterior mean of P(K <= k | n), share of all items with k / n as low or lower)

    The second term is a bound, since flaws only add to the items that do badly. `unsolved_share`
    is the same at k = 0, with the first term averaged over the items' n. Both count only the items
    with n > 0, of which there must be one. An item with n < 2 has a tail of 1.
    """
    n, k = as_counts(rate, n_subjects)
    expected = expected_tails(n, k)

    was_run = n > 0
    rates = np.sort(k[was_run] / n[was_run])
    seen_tail = np.searchsorted(rates, k / np.maximum(n, 1), "right") / len(rates)

    tail = np.minimum(expected[n, k], seen_tail)
    tail[n < _LEAST_SUBJECTS] = 1
    unsolved_share = min(expected[n[was_run], 0].mean(), np.mean(rates == 0))
    return Surprise(tail, float(unsolved_share))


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
