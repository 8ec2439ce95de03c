"""The list of the audit's findings, and the rules that give them.

A finding is one thing that can be amiss with an item. It has a short name, and evidence. To add
one:

1. Write `rules/<name>.py`, with a named tuple for the evidence and a function `find(case)` that
   returns the evidence on each item that has the finding, under the item's position.
2. Add the function to `RULES` and the tuple to `Evidence`, below. A finding makes its item a
   suspect, unless it is among `NO_FLAW` or is `unsolved`.
3. Word the evidence in `irt/present/items/reasons.py`, and add a row to docs/audit.md.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from irt.items.audit.case import Case
from irt.items.audit.rules import (
    broken,
    disputed_by_confidence,
    disputed_key,
    duplicate,
    failed_by_the_best,
    faulty_test,
    flaky,
    inverted,
    misgraded,
    mistiered,
    outgrown,
    several_outputs,
    surprising_failure,
    trivial,
    unsolved,
    weak_tests,
)

Evidence = (
    broken.Broken
    | misgraded.Misgraded
    | weak_tests.WeakTests
    | several_outputs.SeveralOutputs
    | faulty_test.FaultyTest
    | inverted.Inverted
    | disputed_key.DisputedKey
    | disputed_by_confidence.SureFailure
    | surprising_failure.SurprisingFailure
    | unsolved.Unsolved
    | flaky.Flaky
    | mistiered.Mistiered
    | duplicate.Duplicate
    | trivial.Trivial
    | outgrown.Outgrown
    | failed_by_the_best.FailedByTheBest
)

# An item's findings come in this order.
RULES: list[tuple[str, Callable[[Case], Mapping[int, Evidence]]]] = [
    ("broken", broken.find),
    ("misgraded", misgraded.find),
    ("weak_tests", weak_tests.find),
    ("several_outputs", several_outputs.find),
    ("faulty_test", faulty_test.find),
    ("inverted", inverted.find),
    ("disputed_key", disputed_key.find),
    ("disputed_key", disputed_by_confidence.find),
    ("surprising_failure", surprising_failure.find),
    ("unsolved", unsolved.find),
    ("flaky", flaky.find),
    ("mistiered", mistiered.find),
    ("duplicate", duplicate.find),
    ("trivial", trivial.find),
    ("outgrown", outgrown.find),
]
# These two come from model judges and from reviewers, and `after_review.py` gives them.
JUDGED_FLAWED = "judged_flawed"
UNREVISED = "unrevised"
FINDING_NAMES = (*dict(RULES), JUDGED_FLAWED, UNREVISED)
NO_FLAW = ("trivial", "outgrown", "mistiered")  # These cast no doubt on an item.
SIGNS_OF_A_FLAW = frozenset(FINDING_NAMES).difference(NO_FLAW, ["unsolved"])


class Finding(NamedTuple):
    """One thing that the audit saw in an item.

    Attributes:
        name: One of `FINDING_NAMES`, or None where the strongest subjects mostly fail it.
        evidence: The figures on which it rests.
    """

    name: str | None
    evidence: Evidence


def find_all(case: Case) -> list[list[Finding]]:
    """Apply every rule to a benchmark, and return each item's findings, in the items' order."""
    by_item: list[list[Finding]] = [[] for _ in range(case.n_items)]
    for name, rule in RULES:
        for item, evidence in rule(case).items():
            by_item[item].append(Finding(name, evidence))
    for item, failure in failed_by_the_best.find(case).items():
        if set(names_among(by_item[item])).issubset(NO_FLAW):
            by_item[item].append(Finding(None, failure))
    return by_item


def names_among(findings: list[Finding]) -> list[str]:
    """Return the names of an item's findings."""
    return list(dict.fromkeys(finding.name for finding in findings if finding.name))


def suggested_key(findings: list[Finding]) -> str | None:
    """Return the answer that an item's findings propose as its official one, if they do."""
    for _, evidence in findings:
        if isinstance(evidence, disputed_key.DisputedKey | disputed_by_confidence.SureFailure):
            return None if evidence.matches_key else evidence.answer or None
    return None


def suspect_tests(findings: list[Finding]) -> list[str]:
    """Return the ids of the tests that an item's findings hold to be faulty."""
    for _, evidence in findings:
        if isinstance(evidence, faulty_test.FaultyTest):
            return list(evidence.tests)
    return []
