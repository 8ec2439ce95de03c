"""The audit's finding `outgrown`: the item tells weaker subjects apart, but not the strongest."""

from typing import NamedTuple

from irt.arrays import positions
from irt.items.audit.case import Case
from irt.items.audit.rules.trivial import is_trivial
from irt.items.audit.tallies import Tally

_LEAST_SUBJECTS = 3


class Outgrown(NamedTuple):
    """The evidence: how the strongest quarter of the subjects did."""

    strongest: Tally


def find(case: Case) -> dict[int, Outgrown]:
    """Return the items that the strongest quarter pass on every attempt, unless they are trivial.

    A trivial item is one that even weak subjects nearly always pass, and it has its own finding.
    Three of that quarter or more must have run the item. Near copies, which are subjects whose
    responses are much alike, count once. The keys are the items' positions.
    """
    strongest = case.strongest
    is_mastered = (strongest.rate == 1) & (strongest.n_distinct >= _LEAST_SUBJECTS)
    is_outgrown = is_mastered & ~is_trivial(case)
    return {item: Outgrown(strongest.on(item)) for item in positions(is_outgrown)}
