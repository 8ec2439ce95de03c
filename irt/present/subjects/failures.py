"""Why subjects fail, as the report's tables and as the words that a comparison adds to an item."""

import re

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns import TIER
from irt.data.columns.naming import display_names
from irt.present.tables import Table, columns
from irt.present.tables.columns import ITEM, WHOLE
from irt.subjects.failures import (
    CRASHED,
    LEAST_SUBJECTS_ON_TEST,
    Cause,
    Causes,
    count_kinds,
    lone_failures,
)
from irt.text.phrases import one_line, shortened

_LONGEST_CAUSE = 100  # characters
_NAMES_ITS_TEST = re.compile(r"test \d+[ :]")


def kinds_table(matrix: ResponseMatrix) -> Table:
    """Describe each subject's failures by kind: on all items, and then in each tier."""
    counts = count_kinds(matrix)
    kinds = list(counts.overall.columns)
    parts = [("all", counts.overall), *counts.by_tier.items()]
    frame = pd.concat(part.assign(tier=tier) for tier, part in parts)
    frame["failures"] = frame[kinds].sum(axis=1)

    shown = [columns.subject(display_names(matrix.subjects))]
    if counts.by_tier:
        shown.append(columns.words(TIER))
    shown += [columns.figure(name, name, WHOLE) for name in ("failures", *kinds)]
    lead = "A failure counts under the first kind that fits. Search for a subject for its tiers."
    notes = []
    if CRASHED in kinds:
        notes.append("Where a grader gives no reason, a time-out counts as a crash.")
    return Table("Failures by kind", frame, shown, [lead], notes)


def lone_failures_table(matrix: ResponseMatrix) -> Table:
    """Describe the tests that just one subject fails, of three or more that ran them."""
    frame = lone_failures(matrix)
    shown = [
        columns.subject(display_names(matrix.subjects)),
        ITEM,
        columns.words("tests"),
        columns.words("how", "how the first fails"),
    ]
    lead = f"Tests that one subject alone fails, of {LEAST_SUBJECTS_ON_TEST} or more that ran them:"
    if frame.empty:
        lead += " none."
    return Table("Lone failures", frame, shown, [lead])


def causes_in_words(causes: Causes) -> dict[str, str]:
    """Return a few words on why each item failed, such as "test 3: wrong answer", by item."""
    return {item: _cause_in_words(cause) for item, cause in causes.by_item.items()}


def shared_cause_sentence(causes: Causes) -> str:
    """Say which one cause explains most of the newly failed items, or "" if none does."""
    shared = causes.shared
    if shared is None:
        return ""
    cause = f"test {shared.cause}" if shared.is_test else shared.cause
    return (
        f"One cause explains {shared.n_explained:,} of {shared.n_items:,} newly failed: "
        f"{_brief(cause)}."
    )


def _cause_in_words(cause: Cause) -> str:
    if cause.test is None or _NAMES_ITS_TEST.match(cause.reason):
        return _brief(cause.reason)
    return f"test {cause.test}: {_brief(cause.reason)}"


def _brief(text: str) -> str:
    return shortened(one_line(text), _LONGEST_CAUSE)
