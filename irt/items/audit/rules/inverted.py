"""The audit's finding `inverted`: weaker subjects do better on the item, as when its key is wrong.

A subject is a model or an agent, and an item's key is its official answer.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import ratio
from irt.items.audit.case import Case
from irt.items.audit.tallies import Tally

_FALSE_DISCOVERY_RATE = 0.05
# Without this floor, many items that surely fall would keep the mean low enough to admit others
# that probably do not.
_LEAST_PROBABILITY = 0.5


class Inverted(NamedTuple):
    """The evidence: how the weakest and the strongest quarter of the subjects did."""

    weakest: Tally
    strongest: Tally


def find(case: Case) -> dict[int, Inverted]:
    """Return the items whose chance of a pass falls with ability, by position.

    Let f be the posterior probability of that, which `irt.items.audit.curve_shapes` estimates.
    Items are taken in order of f, highest first, for as long as

        mean of (1 - f) over those taken <= 0.05   and   f > 0.5

    That mean is the expected share of false findings. Of the items taken, those are inverted on
    which the weakest quarter of the subjects that ran it has a higher solve rate than the
    strongest. On passes and failures it must lead by more than one attempt, since one may be a
    lucky guess. With no fit, f is 0 and none is inverted.
    """
    order = np.argsort(-case.shapes.falling, kind="stable")
    falling = case.shapes.falling[order]
    false_share = np.cumsum(1 - falling) / np.arange(1, len(falling) + 1)
    taken = order[(false_share <= _FALSE_DISCOVERY_RATE) & (falling > _LEAST_PROBABILITY)]
    least_gap = ratio(np.ones(case.n_items), case.weakest.attempts) if case.cells.is_binary else 0
    weakest_do_better = (case.weakest.rate - case.strongest.rate - least_gap).round(9) > 0
    return {
        item: Inverted(case.weakest.on(item), case.strongest.on(item))
        for item in taken.tolist()
        if weakest_do_better[item]
    }
