"""The audit's finding `misgraded`: most of the item's passes are false, or most of its failures.

It needs trusted labels of single responses, or a log with both base and extended tests.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from irt.arrays import Bools, Ints, positions
from irt.items.audit.case import Case

_FALSE_DISCOVERY_RATE = 0.25
_LEAST_OVERTURNED = 2
_LEAST_EXCESS = 2  # times the rate on the other items


class Misgraded(NamedTuple):
    """The evidence.

    Attributes:
        is_of_passes: Whether passes are overturned, and not failures.
        n_overturned: How many of them are.
        n_checked: How many of them were judged again.
        rate_elsewhere: The share that is overturned on the other items.
        is_by_labels: Whether labels overturn them, and not extended tests.
    """

    is_of_passes: bool
    n_overturned: int
    n_checked: int
    rate_elsewhere: float
    is_by_labels: bool


def find(case: Case) -> dict[int, Misgraded]:
    """Return the misgraded items, by position. Passes and failures are taken apart.

    Over half of an item's must be overturned, and at least two. That share must be twice the one on
    the other items, and must be `_beyond_chance`.
    """
    counts = case.overturns
    if counts is None:
        return {}
    found = {}
    for kind in ("failures", "passes"):
        n_checked = counts[f"n_{kind}"].to_numpy()
        n_overturned = counts[f"n_false_{kind}"].to_numpy()
        if not n_overturned.any():
            continue
        n_elsewhere = np.maximum(n_checked.sum() - n_checked, 1)
        rate_elsewhere = (n_overturned.sum() - n_overturned) / n_elsewhere
        is_far_more = n_overturned >= _LEAST_EXCESS * rate_elsewhere * n_checked
        for item in positions(is_far_more & _beyond_chance(n_overturned, n_checked)):
            found[item] = Misgraded(
                is_of_passes=kind == "passes",
                n_overturned=int(n_overturned[item]),
                n_checked=int(n_checked[item]),
                rate_elsewhere=float(rate_elsewhere[item]),
                is_by_labels=bool(counts["n_labels"].iloc[item]),
            )
    return found


def _beyond_chance(n_overturned: Ints, n_checked: Ints) -> Bools:
    """Mark the items with a majority overturned, at a false discovery rate of 25%.

    If the grader errs at one rate r on all items, then x overturned of n has the p-value
    P(Binomial(n, r) >= x). For a threshold t, let seen(t) count the items with a majority
    overturned and a p-value of t or less. Those are marked, at the largest t for which

        E[seen(t)] <= 0.25 seen(t)

    The expectation is under the one rate, and is summed exactly. Benjamini and Hochberg's bound on
    it is far too high where items have only a few labels.
    """
    rate = n_overturned.sum() / n_checked.sum()
    p_values = bdtrc(n_overturned - 1, n_checked, rate)
    is_candidate = n_overturned >= _least_majority(n_checked)
    thresholds = np.sort(p_values[is_candidate])

    n_expected = np.zeros(len(thresholds))
    for n, n_items in zip(*np.unique(n_checked, return_counts=True), strict=True):
        majorities = np.arange(int(_least_majority(n)), n + 1)[::-1]
        rising_tails = np.append(0, bdtrc(majorities - 1, n, rate))
        n_expected += n_items * rising_tails[np.searchsorted(rising_tails, thresholds, "right") - 1]
    n_seen = np.arange(1, len(thresholds) + 1)
    last_taken = thresholds[n_expected <= _FALSE_DISCOVERY_RATE * n_seen].max(initial=-1)
    return np.asarray(is_candidate & (p_values <= last_taken))


def _least_majority(n_checked: Ints) -> Ints:
    return np.asarray(np.maximum(n_checked // 2 + 1, _LEAST_OVERTURNED))
