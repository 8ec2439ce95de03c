"""Choosing items, each time the one that most lowers the variance of the predicted accuracy."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from irt.arrays import Bools, Ints, positions
from irt.forms.bank.covariance import Conditioning, Covariance

_CHOICE = 4  # candidates for each place in the form
# The share of the places that have a band each. A form serves subjects like the reference ones too,
# whom a freer choice suits better.
_BANDED_IN_A_FORM, _LEAST_BANDS = 0.5, 20


@dataclass(frozen=True, eq=False)
class Rules:
    """Items of one `bundle` are taken together, and each `stratum` gets its share of the form."""

    is_allowed: Bools
    bundle: Ints
    stratum: Ints

    @classmethod
    def allowing(cls, is_allowed: Bools) -> Self:
        """Each item on its own, and no strata."""
        return cls(is_allowed, np.arange(len(is_allowed)), np.zeros(len(is_allowed), int))


def choose(covariance: Covariance, n: int, rules: Rules, seen: Ints | None = None) -> Ints:
    """Up to `n` items, in the order chosen; fewer if no whole bundle fits in what is left."""
    state = Conditioning(covariance)
    for item in () if seen is None else seen:
        state.observe(item)
    sizes = np.bincount(rules.bundle)
    is_open = np.bincount(rules.bundle, ~rules.is_allowed | state.is_seen) == 0
    stratum_of_bundle = np.zeros(len(sizes), int)
    stratum_of_bundle[rules.bundle] = rules.stratum
    owed = n * np.bincount(rules.stratum) / len(rules.stratum)
    band, is_candidate = _bands(
        covariance, rules, n + int(state.is_seen.sum()), _BANDED_IN_A_FORM if seen is None else 1
    )
    is_needed = is_candidate & ~np.isin(band, band[rules.bundle[state.is_seen]])
    chosen: list[int] = []
    while (is_open := is_open & (sizes > 0) & (sizes <= n - len(chosen))).any():
        strata = np.flatnonzero(np.bincount(stratum_of_bundle[is_open]))
        neediest = strata[owed[strata].argmax()]
        merit = np.bincount(rules.bundle, state.gains()) / np.maximum(sizes, 1)
        is_wanted = is_open & (stratum_of_bundle == neediest)
        bundle = np.where(
            is_wanted, merit + is_candidate + is_needed, -1
        ).argmax()  # Merits are under 1.
        is_open[bundle] = False
        is_needed &= band != band[bundle]
        for item in positions(rules.bundle == bundle):
            state.observe(item)
            owed[rules.stratum[item]] -= 1
            chosen.append(item)
    return np.array(chosen, int)


def _bands(covariance: Covariance, rules: Rules, n_items: int, banded: float) -> tuple[Ints, Bools]:
    """Each bundle's band of solve rates, and whether it is among the few drawn from that band.

    Bands hold equal sums of weight x sd, which is Neyman's allocation. The best of all items are
    those whose estimates flatter them most, and a form of only those is biased for a subject unlike
    the reference ones. Choosing among a few from each band is nearer to a stratified sample,
    which is not.
    """
    sizes = np.maximum(np.bincount(rules.bundle), 1)
    rate = np.bincount(rules.bundle, covariance.solve_rate) / sizes
    weight = np.bincount(rules.bundle, covariance.weights * rules.is_allowed)
    lot = np.random.default_rng(0).random(len(sizes)) + (weight == 0)
    order, mass = np.lexsort((lot, rate.round(5))), weight * np.sqrt(rate * (1 - rate) + 0.02)
    below = (np.cumsum(mass[order]) - mass[order] / 2)[np.argsort(order)] / mass.sum()
    band = (below * banded * max(n_items, _LEAST_BANDS) / sizes.mean()).astype(int)
    return band, pd.Series(lot).groupby(band).rank().to_numpy() <= _CHOICE / banded
