"""The audit's finding `broken`: the item has no tests, or all of its reference solutions fail them.

Those are the solutions that come with the benchmark. Both facts are known only from a grading of
them, so without one no item gets this finding.
"""

from typing import NamedTuple

from irt.arrays import positions
from irt.items.audit.case import Case
from irt.items.audit.references import ALL_FAIL, NO_TESTS


class Broken(NamedTuple):
    """The evidence. If the item `has_tests`, then every reference solution fails them."""

    has_tests: bool


def find(case: Case) -> dict[int, Broken]:
    """Return the broken items, by position. Having no reference solution is no evidence."""
    if case.references is None:
        return {}
    verdicts = case.references["verdict"]
    return {
        item: Broken(has_tests=verdicts.iloc[item] == ALL_FAIL)
        for item in positions(verdicts.isin([NO_TESTS, ALL_FAIL]))
    }
