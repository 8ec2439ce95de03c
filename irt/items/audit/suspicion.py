"""Suspicion: one number for how much an item deserves a look.

It orders the items of an audit, and is not a probability. A tier is the benchmark's own label of
an item's difficulty, and a category is its topic, source or the like.
"""

import numpy as np

from irt.arrays import Floats
from irt.data.columns import TIER
from irt.data.columns.tiers import ordered_tiers
from irt.items.audit.case import Case
from irt.items.audit.categories import category_excess

DECIMALS = 5  # Suspicion is rounded, so that rounding error does not order equal items.
_HARDEST_TIER_DISCOUNT = 0.3
# These findings rest on direct evidence, which the pattern of passes does not hold.
_ADDED_BY_FINDING = {
    "broken": 1.0,
    "misgraded": 1.0,
    "faulty_test": 0.5,
    "several_outputs": 0.5,
}
# This is a least value and no addition, since failing an item says nothing about its weak tests.
_LEAST_WITH_WEAK_TESTS = 0.5


def suspicion_of(case: Case, findings_by_item: list[list[str]]) -> Floats:
    """Return each item's suspicion: from 0 to about 1, and up to 1 more with direct evidence.

        base      = 1 - (1 - P(the strongest fail it)) (1 - P(its curve falls))
        base      = (base + agreement) / 2          where the answers given are known
        base      = base (1 - 0.3 tier)
        suspicion = base (1 + excess) + doubt + direct

    "The strongest" is a subject at the 95th percentile of ability, and an item's curve falls if
    weaker subjects do better on it. With no fit, the two chances are its failure rate and 0.
    `agreement` is the share of its answers that are the commonest failing one. `tier` runs from 0
    in the easiest tier to 1 in the hardest, where failure is to be expected; see `_place_of_tier`.
    `excess` is how far the mean base of the item's category lies above that of all items, shrunk
    toward 0. `doubt` is from the subjects' confidence, where that is known; see `confidence.py`.
    `direct` is the most that any of its findings adds, by `_ADDED_BY_FINDING`. An item with weak
    tests has a suspicion of at least 0.5, and one that nobody ran has 0.
    """
    base = 1 - (1 - case.shapes.top_failure) * (1 - case.shapes.falling)
    if case.votes is not None:
        base = np.where(case.votes.n_answers > 0, (base + case.votes.agreement) / 2, base)
    base = base * (1 - _HARDEST_TIER_DISCOUNT * _place_of_tier(case))
    direct = [_added_by(findings) for findings in findings_by_item]
    suspicion: Floats = base * (1 + category_excess(case.matrix, base)) + direct
    if case.doubts is not None:
        suspicion += case.doubts.of_item
    has_weak_tests = np.array(["weak_tests" in findings for findings in findings_by_item])
    suspicion[has_weak_tests] = np.maximum(suspicion[has_weak_tests], _LEAST_WITH_WEAK_TESTS)
    suspicion[case.cells.subjects_per_item == 0] = 0
    return suspicion.round(DECIMALS)


def _added_by(findings: list[str]) -> float:
    return max((_ADDED_BY_FINDING.get(finding, 0) for finding in findings), default=0)


def _place_of_tier(case: Case) -> Floats:
    """Space the tiers evenly from 0, the easiest, to 1. An item without one is midway.

    All items are at 0 unless there are two tiers or more, in a known order.
    """
    items = case.matrix.items
    tiers = ordered_tiers(items, case.matrix.benchmark)
    if len(tiers) < 2:
        return np.zeros(len(items))
    places = {tier: position / (len(tiers) - 1) for position, tier in enumerate(tiers)}
    return items[TIER].map(places).to_numpy(float, na_value=0.5)
