"""The audit's finding `trivial`: nearly every attempt passes the item, even among weak subjects."""

from typing import NamedTuple

from irt.arrays import Bools, positions
from irt.items.audit.case import Case
from irt.items.audit.tallies import Tally

_LEAST_RATE = 0.95
_LEAST_RATE_OF_WEAKEST = 0.9
_LEAST_SUBJECTS = 2


class Trivial(NamedTuple):
    """The evidence: how all subjects did, and how the weakest quarter of them did."""

    everyone: Tally
    weakest: Tally


def find(case: Case) -> dict[int, Trivial]:
    """Return the trivial items, by position."""
    return {
        item: Trivial(case.everyone.on(item), case.weakest.on(item))
        for item in positions(is_trivial(case))
    }


def is_trivial(case: Case) -> Bools:
    """Mark the items on which at least 95% of all attempts pass, and 90% of the weakest quarter's.

    Two subjects or more must have run the item, and one of them must be among the weakest quarter
    of all subjects. Near copies, which are subjects whose responses are much alike, count once. On
    scores, the share that pass is the mean score as a share of the scale.
    """
    return (
        (case.everyone.rate >= _LEAST_RATE)
        & (case.weakest.rate >= _LEAST_RATE_OF_WEAKEST)
        & case.was_run_by_the_weak
        & (case.everyone.n_distinct >= _LEAST_SUBJECTS)
    )
