"""A finding of the audit that has no flag: the strongest subjects mostly fail the item.

It is kept only for an item with no flag, to say why that item still stands high in the list.
"""

from typing import NamedTuple

from irt.arrays import positions
from irt.items.audit.case import Case
from irt.items.audit.tallies import Tally

_LIKELY = 0.5
_MOST_RATE = 0.5


class FailedByTheBest(NamedTuple):
    """The evidence: how the strongest quarter of the subjects did, and how the others did."""

    strongest: Tally
    others: Tally


def find(case: Case) -> dict[int, FailedByTheBest]:
    """Return the items that the strongest fail, both by the estimated curve and by the count.

    The curve must make failure by a top subject more likely than not, and the strongest quarter
    must pass at most half of their attempts. The keys are the items' positions.
    """
    strongest = case.strongest
    others = case.everyone.without(strongest)
    is_failed = (case.shapes.top_failure > _LIKELY) & (strongest.rate <= _MOST_RATE)
    return {
        item: FailedByTheBest(strongest.on(item), others.on(item)) for item in positions(is_failed)
    }
