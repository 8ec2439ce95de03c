"""Choosing items, each time the one that most lowers the variance of the predicted accuracy."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from irt.analysis.bank.covariance import Conditioning, Covariance
from irt.arrays import Bools, Ints, positions


@dataclass(frozen=True, eq=False)
class Rules:
    """Items of one `unit` are taken together, and each `stratum` gets its share of the form."""

    is_allowed: Bools
    unit: Ints
    stratum: Ints

    @classmethod
    def allowing(cls, is_allowed: Bools) -> Self:
        """Each item on its own, and no strata."""
        return cls(is_allowed, np.arange(len(is_allowed)), np.zeros(len(is_allowed), int))


def choose(covariance: Covariance, n: int, rules: Rules, seen: Ints | None = None) -> Ints:
    """Up to `n` items, in the order chosen; fewer if no whole unit fits in what is left."""
    state = Conditioning(covariance)
    for item in () if seen is None else seen:
        state.observe(item)
    sizes = np.bincount(rules.unit)
    is_open = np.bincount(rules.unit, ~rules.is_allowed | state.is_seen) == 0
    stratum_of_unit = np.zeros(len(sizes), int)
    stratum_of_unit[rules.unit] = rules.stratum
    owed = n * np.bincount(rules.stratum) / len(rules.stratum)
    chosen: list[int] = []
    while (is_open := is_open & (sizes > 0) & (sizes <= n - len(chosen))).any():
        neediest = max(np.unique(stratum_of_unit[is_open]), key=lambda stratum: owed[stratum])
        merit = np.bincount(rules.unit, state.gains()) / np.maximum(sizes, 1)
        unit = np.where(is_open & (stratum_of_unit == neediest), merit, -1).argmax()
        is_open[unit] = False
        for item in positions(rules.unit == unit):
            state.observe(item)
            owed[rules.stratum[item]] -= 1
            chosen.append(item)
    return np.array(chosen, int)
