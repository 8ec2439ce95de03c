"""Whether an item is suspect, hard or fine. It tells a reviewer where in the list to stop.

A finding is one thing that the audit saw in an item, most often under a flag such as `unsolved`.
The functions on `audited` take the audit's table, with a row for each item. That has a column
`verdict` only once a reviewer has decided on some item.
"""

import pandas as pd

from irt.items.audit.findings import TOO_EASY, Finding

SUSPECT = "suspect"
HARD = "hard"
FINE = "fine"
_ORDER = {SUSPECT: 0, HARD: 1, FINE: 2}

# These show only that the strongest subjects fail an item. `None` stands for the one finding
# that has no flag, which is that they mostly fail it.
_FAILURE_ALONE = {"unsolved", None}


def assess(findings: list[Finding], is_surprising: bool) -> str:
    """Assess an item by its findings, leaving aside those that only call it too easy.

    With none it is fine, and with a sign of a flaw it is suspect. If they show only that the
    strongest subjects fail it, it is suspect where that `is_surprising`, and hard elsewhere. It is
    surprising if they would do so badly on at most 20% of this benchmark's flawless items.
    """
    doubts = {finding.flag for finding in findings}.difference(TOO_EASY)
    if not doubts:
        return FINE
    if doubts <= _FAILURE_ALONE and not is_surprising:
        return HARD
    return SUSPECT


def without_verdict(audited: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the items on which no reviewer has decided."""
    return audited[audited["verdict"].isna()] if "verdict" in audited else audited


def assessed_as(audited: pd.DataFrame, assessment: str) -> pd.DataFrame:
    """Return the rows of the undecided items that have this assessment."""
    return without_verdict(audited[audited["assessment"] == assessment])


def suspects_of(audited: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the undecided suspects."""
    return assessed_as(audited, SUSPECT)


def suspects_first(audited: pd.DataFrame) -> pd.DataFrame:
    """Put the suspects first, then the hard items, then the rest, each in its present order."""
    return audited.sort_values("assessment", key=lambda column: column.map(_ORDER), kind="stable")
