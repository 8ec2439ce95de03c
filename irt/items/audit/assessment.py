"""Whether an item is suspect, hard or fine. It tells a reviewer where in the list to stop.

A finding is one thing that the audit saw in an item, most often with a name such as `unsolved`.
The functions on `audited` take the audit's table, with a row for each item. That has a column
`verdict` only once a reviewer has decided on some item.
"""

import pandas as pd

from irt.items.audit.findings import NO_FLAW, SIGNS_OF_A_FLAW, Finding

SUSPECT = "suspect"
HARD = "hard"
FINE = "fine"
_ORDER = {SUSPECT: 0, HARD: 1, FINE: 2}


def assess(findings: list[Finding]) -> str:
    """Call an item suspect if a finding is a sign of a flaw, or else hard if the strongest fail it.

    A wrong tier is a fault of the label, and being too easy is none, so those leave an item fine.
    """
    assessment = FINE
    for name, _ in findings:
        if name in SIGNS_OF_A_FLAW:
            return SUSPECT
        if name not in NO_FLAW:
            assessment = HARD
    return assessment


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
