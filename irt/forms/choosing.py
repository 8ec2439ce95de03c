"""Choosing some of a benchmark's items greedily, under rules, by any criterion.

A bundle is a set of items that are taken together or not at all: a group, or just one item. A
stratum is a set of items, such as a tier, that should get its quota of the places. A `Pool` holds
those rules, and a `Criterion` says what each bundle is worth, given those taken so far.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from irt.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Pool:
    """The items to choose from, and the rules of the choice.

    Attributes:
        size: The most items to choose, counting those that are required.
        bundle: Each item's bundle, as a code from 0 with no code unused.
        stratum: Each item's stratum, as a code from 0.
        quotas: The places that each stratum should get. They add up to `size`.
        is_allowed: Marks the items that may be chosen. A bundle is allowed if all its items are.
        is_required: Marks the items that must be chosen, and so bring their whole bundles, allowed
            or not. The caller must see that those fit in `size`.
    """

    size: int
    bundle: Ints
    stratum: Ints
    quotas: Floats
    is_allowed: Bools
    is_required: Bools

    @cached_property
    def bundle_sizes(self) -> Ints:
        return np.bincount(self.bundle)

    @cached_property
    def bundle_strata(self) -> Ints:
        """Each bundle's stratum. One that spans several goes by its last item."""
        strata = np.zeros(len(self.bundle_sizes), int)
        strata[self.bundle] = self.stratum
        return strata

    def bundle_means(self, by_item: Floats) -> Floats:
        """Average a figure of the items over each bundle."""
        return np.bincount(self.bundle, by_item) / self.bundle_sizes

    def bundles_with(self, is_marked: Bools) -> Bools:
        """Mark the bundles that hold any of the marked items."""
        return np.bincount(self.bundle, is_marked) > 0


class Criterion(Protocol):
    """What makes a bundle worth choosing. It may depend on what has been chosen already."""

    def merits(self) -> Floats:
        """Return what each bundle is worth now. The higher is the better."""

    def note_chosen(self, items: Ints) -> None:
        """Take into account that these items have just been chosen."""


@dataclass(frozen=True, eq=False)
class FixedMerits:
    """A criterion under which each bundle's worth never changes, as when drawing lots."""

    by_bundle: Floats

    def merits(self) -> Floats:
        return self.by_bundle

    def note_chosen(self, items: Ints) -> None:
        pass


def choose(pool: Pool, criterion: Criterion, n_rounds: int = 0) -> Ints:
    """Return the positions of the chosen items, in the order chosen.

    1. Take the required bundles.
    2. In round k of `n_rounds`, fill each stratum with its best bundles, up to the share
       k / `n_rounds` of its quota. Rounds are quick, since each asks for the merits only once. A
       bundle that spans several strata fills its own by less than its size, so the last round goes
       on down its queue for as long as it takes anything.
    3. While any allowed bundle still fits, take the best one of the stratum that is furthest short
       of its quota, among the strata that have one.

    With no rounds, every bundle is taken in step 3. Fewer than `pool.size` items are chosen only
    if no whole allowed bundle fits in what is left.
    """
    choice = _Choice(pool, criterion)
    choice.take(np.flatnonzero(pool.bundles_with(pool.is_required)))
    for round_number in range(1, n_rounds + 1):
        queue = choice.queue()
        best = choice.first_within_quotas(queue, share=round_number / n_rounds)
        choice.take(best)
        while round_number == n_rounds and len(best):
            best = choice.first_within_quotas(queue, share=1)
            choice.take(best)
    while choice.is_open().any():
        choice.take(choice.best_of_neediest_stratum())
    return np.array(choice.items, int)


class _Choice:
    """A choice under way: the items so far, and the bundles that are still to be had."""

    def __init__(self, pool: Pool, criterion: Criterion) -> None:
        self._pool = pool
        self._criterion = criterion
        self._is_available = ~pool.bundles_with(~pool.is_allowed)
        self._n_in_stratum = np.zeros(len(pool.quotas), int)
        self.items: list[int] = []

    @property
    def _room(self) -> int:
        return self._pool.size - len(self.items)

    def is_open(self) -> Bools:
        """Mark the bundles that are allowed, are not yet taken, and fit in the room left."""
        return self._is_available & (self._pool.bundle_sizes <= self._room)

    def take(self, bundles: Ints) -> None:
        """Add these bundles' items to the choice, and tell the criterion."""
        is_taken = np.zeros(len(self._is_available), bool)
        is_taken[bundles] = True
        items = np.flatnonzero(is_taken[self._pool.bundle])
        self._is_available[bundles] = False
        self._n_in_stratum += np.bincount(
            self._pool.stratum[items], minlength=len(self._pool.quotas)
        )
        self.items.extend(items.tolist())
        self._criterion.note_chosen(items)

    def queue(self) -> Ints:
        """Return all bundles by stratum and, within each, the best first."""
        return np.lexsort((-self._criterion.merits(), self._pool.bundle_strata))

    def first_within_quotas(self, queue: Ints, share: float) -> Ints:
        """Return each stratum's next bundles, up to the first that would overfill its share.

        If together they would overfill the pool, the last are left out.
        """
        pool = self._pool
        queue = queue[self._is_available[queue]]
        strata = pool.bundle_strata[queue]
        places_owed = share * pool.quotas - self._n_in_stratum
        best = queue[_running_totals(pool.bundle_sizes[queue], strata) <= places_owed[strata]]
        # Required bundles may have overfilled one stratum, which leaves the others less room.
        fits = pool.bundle_sizes[best].cumsum() <= self._room
        return np.asarray(best[fits])

    def best_of_neediest_stratum(self) -> Ints:
        """Return one bundle: the best of the stratum that is furthest short of its quota."""
        pool = self._pool
        candidates = np.flatnonzero(self.is_open())
        strata = pool.bundle_strata[candidates]
        has_candidates = np.bincount(strata, minlength=len(pool.quotas)) > 0
        places_owed = np.where(has_candidates, pool.quotas - self._n_in_stratum, -np.inf)
        candidates = candidates[strata == places_owed.argmax()]
        best = self._criterion.merits()[candidates].argmax()
        return np.array([candidates[best]])


def _running_totals(sizes: Ints, sorted_strata: Ints) -> Ints:
    """Return the cumulative sum of the sizes, starting again with each stratum."""
    totals = sizes.cumsum()
    in_stratum = np.bincount(sorted_strata, sizes)
    in_earlier_strata = in_stratum.cumsum() - in_stratum
    return np.asarray(totals - in_earlier_strata[sorted_strata], int)
