"""A finding of the audit that has no name: the strongest subjects mostly fail the item.

It makes an item hard, and is kept only for one that is neither a suspect nor unsolved.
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

    The curve gives the chance of a pass at each ability. By it, a subject at the 95th percentile
    must be more likely to fail than not. With no fit, over half of all attempts must fail instead.
    And the strongest quarter of the subjects that ran it must pass at most half of their
    attempts. The keys are the items' positions.
    """
    strongest = case.strongest
    others = case.everyone.without(strongest)
    is_failed = (case.shapes.top_failure > _LIKELY) & (strongest.rate <= _MOST_RATE)
    return {
        item: FailedByTheBest(strongest.on(item), others.on(item)) for item in positions(is_failed)
    }
