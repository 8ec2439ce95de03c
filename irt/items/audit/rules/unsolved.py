"""The audit's finding `unsolved`: no attempt passes the item."""

from typing import NamedTuple

import numpy as np

from irt.arrays import Bools, positions
from irt.data.columns import TIER
from irt.items.audit.case import Case
from irt.items.audit.tallies import Tally


class Unsolved(NamedTuple):
    """The evidence.

    Attributes:
        everyone: How all subjects did.
        in_easiest_tier: Whether the benchmark gives it the easiest of its labels of difficulty.
    """

    everyone: Tally
    in_easiest_tier: bool


def find(case: Case) -> dict[int, Unsolved]:
    """Return the items that were run and have a solve rate of 0, by position."""
    in_easiest_tier = _in_easiest_tier(case)
    return {
        item: Unsolved(case.everyone.on(item), bool(in_easiest_tier[item]))
        for item in positions(case.cells.solve_rate == 0)
    }


def _in_easiest_tier(case: Case) -> Bools:
    """Mark the items of the easiest tier, if there are several tiers and their order is known."""
    items = case.matrix.items
    tier_order = case.matrix.benchmark.tier_order
    if TIER not in items or items[TIER].nunique() < 2 or not tier_order:
        return np.zeros(case.n_items, bool)
    return (items[TIER] == tier_order[0]).to_numpy()
