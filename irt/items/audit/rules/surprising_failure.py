"""The audit's finding `surprising_failure`: the strongest subjects fail the item, and should not.

Every benchmark has hard items. Failure is evidence of a flaw only where far more items are failed
than the difficulty of the others explains. A sound item is one with no flaw, and a category is a
value of a column such as `topic`.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from irt.arrays import Ints, positions
from irt.items.audit.case import ENOUGH_SUBJECTS, Case
from irt.items.audit.categories import category_columns
from irt.items.audit.surprise import as_counts
from irt.items.audit.tallies import Tally
from irt.stats.multiplicity import ALPHA
from irt.stats.rare_failures import LowItems, low_items

_FALSE_DISCOVERY_RATE = 0.25
_RARE = 0.02  # of the sound items
_MOST_RATE = 1 / 3  # The strongest do not fail an item that they pass more often than this.


class SurprisingFailure(NamedTuple):
    """The evidence.

    Attributes:
        strongest: How the strongest subjects did.
        category: The category in which this is a surprise, or None for the whole benchmark.
        n_seen: The items there on which they do as badly or worse.
        n_expected: How many sound ones would be expected.
    """

    strongest: Tally
    category: str | None
    n_seen: int
    n_expected: float


def find(case: Case) -> dict[int, SurprisingFailure]:
    """Return the items on which failure is a surprise, by position.

    Only items that eight subjects or more ran are judged. They are taken all together, and then one
    category at a time. The tests of the categories share one 5% chance of a false alarm.
    """
    n, k = as_counts(case.panel.rate, case.panel.n_subjects)
    is_judged = ~case.is_failure_explained & (case.cells.subjects_per_item >= ENOUGH_SUBJECTS)
    judged = np.flatnonzero(is_judged)
    categories = [
        (str(name), judged[members])
        for _, column in category_columns(case.matrix).iloc[judged].items()
        for name, members in column.groupby(column, observed=True).indices.items()
    ]
    searches: list[tuple[str | None, Ints, float]] = [(None, judged, ALPHA)]
    searches += [(name, items, ALPHA / len(categories)) for name, items in categories]

    found: dict[int, SurprisingFailure] = {}
    for category, items, alpha in searches:
        for position, low in _discoveries(n[items], k[items], alpha):
            item = int(items[position])
            evidence = SurprisingFailure(case.panel.on(item), category, low.n_seen, low.n_expected)
            found.setdefault(item, evidence)
    return found


def _discoveries(n: Ints, k: Ints, alpha: float) -> Iterator[tuple[int, LowItems]]:
    """Yield the position of each surprising item, of k passes in n, with its level's figures.

    A level is a share of the strongest subjects that pass. Levels are taken from 0 up to a third,
    and each is held against the items above it, by `irt.stats.rare_failures`. It stops at the first
    of which one of these is untrue:

    - So many items at or below it are unlikely if all are sound, with a p-value under `alpha`.
    - At most 25% of them are expected to be sound. This is the rate of false discoveries.
    - At most 2% of sound items are at or below it, so that the benchmark is an easy one.
    """
    rates = k / n
    for level in np.unique(rates[rates <= _MOST_RATE]):
        low = low_items(n, k, level)
        is_rare = low.share_of_sound <= _RARE
        if not (is_rare and low.p_value < alpha and low.false_share <= _FALSE_DISCOVERY_RATE):
            return
        for position in positions(rates == level):
            yield position, low
