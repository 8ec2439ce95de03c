"""Why subjects fail, as a frame, as tables, and as the words that a comparison adds to an item."""

import re

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns import TIER
from irt.data.columns.naming import display_names
from irt.present.tables import Column, Table, columns
from irt.present.tables.columns import ITEM, WHOLE
from irt.subjects.failures.breakdown import Breakdown
from irt.subjects.failures.causes import (
    CRASHED_OR_TIMED_OUT,
    DID_DAMAGE,
    DID_NOT_FINISH,
    NO_ANSWER,
    PRINTED_NOTHING,
    UNKNOWN,
)
from irt.subjects.failures.lone import LEAST_SUBJECTS_ON_TEST, lone_failures
from irt.subjects.failures.on_items import Cause, Causes
from irt.text.phrases import count, listing, one_line, percent, shortened

_LONGEST_CAUSE = 100  # characters
_NAMES_ITS_TEST = re.compile(r"test \d+[ :]")
_ON_DAMAGE = (
    'An attempt "did damage" if it fails a test that doing nothing passes. If it fails only other '
    'tests, it "did not finish".'
)
_NOTES = {
    CRASHED_OR_TIMED_OUT: "To tell crashes from time-outs, grade the programs with irt grade.",
    PRINTED_NOTHING: (
        "A program that prints nothing has often defined a function and never called it. Check "
        "that the prompt asks for a whole program."
    ),
    NO_ANSWER: "Where there is no answer, check the limit on tokens and how answers are extracted.",
    DID_DAMAGE: _ON_DAMAGE,
    DID_NOT_FINISH: _ON_DAMAGE,
}


def failures_frame(breakdown: Breakdown) -> pd.DataFrame:
    """Return the fields that programs get. Each subject's commonest cause comes first."""
    rows = []
    for subject, counts in breakdown.overall.iterrows():
        occurring = counts[counts > 0].sort_values(ascending=False, kind="stable")
        rows += [(subject, cause, n, n / counts.sum()) for cause, n in occurring.items()]
    return pd.DataFrame(rows, columns=["subject", "cause", "count", "share"])


def failures_table(breakdown: Breakdown, matrix: ResponseMatrix) -> Table:
    """Describe each subject's failures by cause, starting with the subject that fails least."""
    rows = _with_totals(breakdown.overall)
    rows["attempts"] = breakdown.n_attempts[rows.index]
    rows = rows.iloc[(rows["failures"] / rows["attempts"]).argsort(kind="stable")]
    shown = [
        columns.subject(display_names(matrix.subjects)),
        columns.figure("attempts", "attempts", WHOLE),
        *_columns_of_counts(breakdown),
    ]
    frame = failures_frame(breakdown)
    return Table("Failures by cause", frame, shown, [_lead(breakdown)], _notes(breakdown), rows)


def failures_by_tier_table(breakdown: Breakdown, matrix: ResponseMatrix) -> Table:
    """Describe each subject's failures by cause: on all items, and then in each tier."""
    parts = [("all", breakdown.overall), *breakdown.by_tier.items()]
    rows = pd.concat(_with_totals(counts).assign(tier=tier) for tier, counts in parts)
    shown = [columns.subject(display_names(matrix.subjects))]
    lead = [_lead(breakdown)]
    if breakdown.by_tier:
        shown.append(columns.words(TIER))
        lead.append("Search for a subject to see its failures in each tier.")
    shown += _columns_of_counts(breakdown)
    return Table("Failures by cause", rows, shown, [" ".join(lead)], _notes(breakdown))


def _with_totals(counts: pd.DataFrame) -> pd.DataFrame:
    """Add `failures`. The causes' fields get a prefix, since a user's status can be any word."""
    return counts.add_prefix("cause ").assign(failures=counts.sum(axis=1))


def _columns_of_counts(breakdown: Breakdown) -> list[Column]:
    by_cause = [
        columns.figure(f"cause {cause}", cause, WHOLE) for cause in breakdown.overall.columns
    ]
    return [columns.figure("failures", "failures", WHOLE), *by_cause]


def _lead(breakdown: Breakdown) -> str:
    totals = breakdown.overall.sum().sort_values(ascending=False, kind="stable")
    if totals.empty:
        return "No attempt failed."
    known = totals.drop(UNKNOWN, errors="ignore")
    if totals.index[0] == UNKNOWN:
        failed = count(totals.sum(), "failed attempt")
        return f"The results give a cause for only {known.sum():,} of {failed}."
    cause = "known cause" if UNKNOWN in totals else "cause"
    return (
        f"Of {count(totals.sum(), 'failed attempt')}, the commonest {cause} is "
        f'"{known.index[0]}" ({percent(known.iloc[0] / totals.sum(), 0)}).'
    )


def _notes(breakdown: Breakdown) -> list[str]:
    """Return the notes on the causes that occur. Two causes may share one."""
    notes = [note for cause, note in _NOTES.items() if cause in breakdown.overall]
    return list(dict.fromkeys(notes))


def lone_failures_table(matrix: ResponseMatrix) -> Table:
    """Describe the tests that just one subject fails, of three or more that ran them."""
    frame = lone_failures(matrix)
    shown = [
        columns.subject(display_names(matrix.subjects)),
        ITEM,
        columns.words("tests"),
        columns.words("how", "how the first fails"),
    ]
    which = f"failed by just one subject, of {LEAST_SUBJECTS_ON_TEST} or more that ran it"
    lead = f"No test is {which}." if frame.empty else f"Each of these tests is {which}."
    return Table("Lone failures", frame, shown, [lead])


def causes_in_words(causes: Causes) -> dict[str, str]:
    """Return a few words on why each item failed, such as "test 3: wrong answer", by item."""
    return {item: _cause_in_words(cause) for item, cause in causes.by_item.items()}


def shared_cause_sentence(causes: Causes) -> str:
    """Say which one cause explains most of the newly failed items, and how several divide them.

    It is "" if there is nothing to say. A program that prints nothing gets a word of advice.
    """
    sentences = []
    shared = causes.shared
    has_several = len(causes.counts) > 1
    if shared and not (has_several and shared.cause in causes.counts):
        cause = f"test {shared.cause}" if shared.is_test else shared.cause
        sentences.append(
            f"One cause explains {shared.n_explained:,} of {shared.n_items:,} newly failed: "
            f"{_brief(cause)}."
        )
    if has_several:
        counts = [f"{_brief(cause)} ({n:,})" for cause, n in causes.counts.items()]
        sentences.append(f"The new failures, by cause: {listing(counts)}.")
    if PRINTED_NOTHING in causes.counts:
        sentences.append(_NOTES[PRINTED_NOTHING])
    return " ".join(sentences)


def _cause_in_words(cause: Cause) -> str:
    if cause.test is None or _NAMES_ITS_TEST.match(cause.reason):
        return _brief(cause.reason)
    return f"test {cause.test}: {_brief(cause.reason)}"


def _brief(text: str) -> str:
    return shortened(one_line(text), _LONGEST_CAUSE)
