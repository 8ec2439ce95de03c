"""The audit of items, as a frame for programs, and as tables and sentences for people.

`audited` is the audit's table, with a row for each item. Its column `findings` lists the item's
findings, such as `inverted` or `duplicate`, and `assessment` says if it is suspect, hard or fine.

An item's key is its official answer, and a verdict is a reviewer's decision to keep, rekey or drop
the item.
"""

from collections.abc import Iterable
from functools import cache, partial

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.protection import protected_items
from irt.items.audit import FINDING_NAMES, HARD, SUSPECT, Audit, assessed_as
from irt.items.audit.findings import JUDGED_FLAWED, UNREVISED
from irt.present.items.reasons import QUOTING_FINDINGS, reason
from irt.present.tables import Row, Table, columns
from irt.present.tables.columns import ITEM, item_shares
from irt.present.tables.table import rows_of
from irt.text.phrases import count, listing, percent

_MOST_JUDGES_NAMED = 2


def reasons_of(audit: Audit) -> "pd.Series[str]":
    """Return the sentence on each item's findings, by item. It is "" for an item with none."""
    by_block = []
    for name, judged in audit.blocks.items():
        matrix = judged.case.matrix
        # Among few subjects most items have the same findings as others, which are worded once.
        worded = cache(partial(reason, facts=matrix.benchmark))
        sentences = [worded(tuple(findings)) for findings in audit.findings[name]]
        by_block.append(pd.Series(sentences, matrix.items.index)[judged.block.items])
    return pd.concat(by_block).reindex(audit.matrix.items.index, fill_value="")


def audit_frame(audited: pd.DataFrame, reasons: "pd.Series[str]") -> pd.DataFrame:
    """Return the fields that programs get: the audit's table, with `reason` after `findings`.

    `reasons` are from before any opinion or verdict, so the words on those are added here. An item
    with a verdict has lost its earlier findings, and their reason.
    """
    reasons = reasons.reindex(audited.index).copy()
    if "verdict" in audited:
        reasons = reasons.mask(audited["verdict"].notna(), "")
    is_reviewed = has_any_finding(audited, [JUDGED_FLAWED, UNREVISED])
    for row in rows_of(audited[is_reviewed]):
        reasons[row["item"]] = f"{reasons[row['item']]} {_from_review(row)}".lstrip()
    frame = audited.copy()
    frame.insert(list(frame.columns).index("findings") + 1, "reason", reasons)
    return frame


def _from_review(row: Row) -> str:
    if UNREVISED in row["findings"]:
        return f"Its verdict is {row['verdict']}, which no revision has applied yet."
    chance = percent(row["judged_flawed"], 0)
    judges = listing(row["judge"].split(", "), _MOST_JUDGES_NAMED)
    return f"In the opinion of {judges}, it is {chance} likely to be flawed (model-labelled)."


def without_quotations(audited: pd.DataFrame, matrix: ResponseMatrix) -> pd.DataFrame:
    """Hide what would quote a protected item, which is one whose text must not be made public.

    Its suggested key goes, and so does its reason if that may quote its answers, key or tests. Its
    findings stay.
    """
    protected = matrix.items.index[protected_items(matrix.items, matrix.benchmark)]
    is_protected = audited.index.isin(protected)
    quotes = has_any_finding(audited, QUOTING_FINDINGS)
    return audited.assign(
        reason=audited["reason"].mask(is_protected & quotes, "The evidence is protected text."),
        suggested_key=audited["suggested_key"].mask(is_protected),
    )


def has_any_finding(audited: pd.DataFrame, findings: Iterable[str]) -> "pd.Series[bool]":
    """Mark the items that have at least one of these findings."""
    wanted = set(findings)
    has_finding = [not wanted.isdisjoint(item_findings) for item_findings in audited["findings"]]
    return pd.Series(has_finding, audited.index, bool)


def count_findings(audited: pd.DataFrame) -> dict[str, int]:
    """Count the items with each finding that occurs, in the order of `FINDING_NAMES`."""
    counts = audited["findings"].explode().value_counts()
    return {finding: int(counts[finding]) for finding in FINDING_NAMES if finding in counts}


def items_table(title: str, audited: pd.DataFrame, matrix: ResponseMatrix) -> Table:
    """Describe some rows of an `audit_frame` for people."""
    facts = matrix.benchmark
    shown = [
        ITEM,
        columns.figure("solve_rate", facts.scale.words.item_mean, item_shares(matrix.items, facts)),
        columns.figure("suspicion", "suspicion"),
        columns.words("findings"),
        columns.words("reason"),
    ]
    return Table(title, audited, shown)


def assessment_sentence(audited: pd.DataFrame) -> str:
    """Say how many of the items that have no verdict are suspects, and how many are hard."""
    n_suspects = len(assessed_as(audited, SUSPECT))
    n_hard = len(assessed_as(audited, HARD))
    items = count(len(audited), "item")
    sentence = f"There is no evidence of a flaw in any of the {items}."
    if n_suspects:
        are_suspects = "is a suspect" if n_suspects == 1 else "are suspects"
        sentence = f"{n_suspects:,} of the {items} {are_suspects}, with evidence of a flaw."
    if n_hard:
        hard = count(n_hard, "other item" if n_suspects else "item")
        verb = "is" if n_hard == 1 else "are"
        sentence += f" {hard} {verb} merely hard, as far as the results show."
    return sentence


def doubted_items(audited: pd.DataFrame, noun: str) -> str:
    """Return a headline on the items whose key or grader is in doubt, or "" if there are none.

    `noun` is what the benchmark calls a subject, such as "model".
    """
    sign_of_finding = {
        "misgraded": "most passes or most failures are false",
        "weak_tests": "a wrong program can pass",
        "faulty_test": "the closest attempts all fail the same few tests",
        "several_outputs": "several outputs may be right",
        "disputed_key": f"{noun}s agree on another answer",
        "inverted": f"weaker {noun}s do better",
        "surprising_failure": f"the strongest {noun}s fail unexpectedly",
    }
    doubted = audited[has_any_finding(audited, sign_of_finding)]
    if doubted.empty:
        return ""
    findings_seen = count_findings(doubted)
    signs = ", or ".join(sign for name, sign in sign_of_finding.items() if name in findings_seen)
    return f"{count(len(doubted), 'item')} may have a wrong key or grader, since {signs}."
