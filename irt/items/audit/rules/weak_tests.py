"""The audit's finding `weak_tests`: a wrong program can pass the item, which inflates every score.

The tests' inputs and outputs are too large to keep. So a reader looks at them as it builds the
matrix, and leaves its result in the items' column `weak_tests`.
"""

from typing import NamedTuple

from irt.arrays import positions
from irt.data.columns import DOING_NOTHING, WEAK_TESTS, WEAKNESSES
from irt.data.default_passes import default_scores
from irt.items.audit.case import Case


class WeakTests(NamedTuple):
    """The evidence, which is one of `WEAKNESSES`."""

    weakness: str


def find(case: Case) -> dict[int, WeakTests]:
    """Return, by position, the items that a reader marked, and those that doing nothing passes."""
    found = {}
    if WEAK_TESTS in case.matrix.items:
        weaknesses = case.matrix.items[WEAK_TESTS]
        for item in positions(weaknesses.isin(WEAKNESSES)):
            found[item] = WeakTests(weaknesses.iloc[item])
    scores = default_scores(case.matrix)
    if scores is not None:
        found |= dict.fromkeys(positions(scores == 1), WeakTests(DOING_NOTHING))
    return found
