"""Finds the items that are worth a maintainer's look."""

from collections import defaultdict

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns.protection import protected_items
from irt.data.versions.verdicts import Verdicts
from irt.io.labels import TEXT
from irt.items.audit import answers, inside, labels, patterns, wording
from irt.items.audit.assessment import ASSESSMENTS, FINE, HARD, SUSPECT
from irt.items.audit.case import Case
from irt.items.audit.findings import TOO_EASY, FaultyTests, Finding
from irt.items.audit.learning import learnt_suspicion
from irt.items.audit.suspicion import kinds_of, suspicion
from irt.present.tables import Table, columns
from irt.present.tables.columns import ITEM, item_shares
from irt.present.tables.units import in_own_units

# Each is named after the flag that it gives. An item's flags come in this order.
CHECKS = (
    labels.broken,
    inside.several_outputs,
    inside.faulty_test,
    patterns.inverted,
    answers.disputed_key,
    patterns.unsolved,
    patterns.flaky,
    labels.mistiered,
    labels.duplicate,
    patterns.trivial,
    patterns.outgrown,
)
FLAGS = tuple(check.__name__ for check in CHECKS)
_QUOTING = {"disputed_key", "faulty_test"}
_DIRECT = {"broken": 1.0, "faulty_test": 0.5, "several_outputs": 0.5}  # what each adds to suspicion


def findings_by_item(case: Case) -> list[list[Finding]]:
    found = defaultdict(list)
    for check in CHECKS:
        for finding in check(case):
            found[finding.item].append(finding)
    for finding in patterns.failed_by_the_best(case):
        found.setdefault(finding.item, [finding])
    return [found[item] for item in range(len(case.matrix.items))]


def audit_table(case: Case) -> pd.DataFrame:
    """From the responses alone, in the order of the items."""
    matrix, found = case.matrix, findings_by_item(case)
    flags = [[finding.flag for finding in own if finding.flag] for own in found]
    score = suspicion(case) + [
        max((_DIRECT.get(flag, 0) for flag in own), default=0) for own in flags
    ]
    score[case.cells.subjects_per_item == 0] = 0
    estimates = (case.fit.items if case.fit else matrix.items[[]]).reindex(
        columns=["difficulty", "discrimination"]
    )
    suggestions = [next((f.suggestion for f in own if f.suggestion), None) for own in found]
    table = pd.DataFrame(
        {
            "suspicion": score.round(5),  # so that rounding error does not order equal items
            "findings": flags,
            "reason": [wording.reason(own, matrix.benchmark) for own in found],
            "solve_rate": case.cells.solve_rate,
            **{name: column.to_numpy() for name, column in estimates.items()},
            "suggested_key": pd.array(suggestions, TEXT),
            "assessment": list(map(_assessment, found, case.surprise.is_surprising)),
            "suspect_tests": [
                [test for f in own if isinstance(f.detail, FaultyTests) for test in f.detail.tests]
                for own in found
            ],
        },
        matrix.items.index,
    )
    return in_own_units(table, "solve_rate", matrix.benchmark.scale)


def _assessment(found: list[Finding], is_surprising: bool) -> str:
    flags = {finding.flag for finding in found}.difference(TOO_EASY)
    if flags <= {"unsolved", None}:  # It shows only that the strongest fail it, or nothing.
        return FINE if not flags else SUSPECT if is_surprising else HARD
    return SUSPECT


def reviewed(
    first: pd.DataFrame, matrix: ResponseMatrix, verdicts: Verdicts, opinions: pd.DataFrame
) -> pd.DataFrame:
    """The audit's table in order, given what people and judges have said. Decided items go last."""
    is_flawed = verdicts.is_flawed[first.index.get_indexer(verdicts.decided.index) >= 0]
    learnt = learnt_suspicion(
        first["suspicion"], first["solve_rate"].to_numpy(), kinds_of(matrix), opinions, is_flawed
    )
    table = first.assign(suspicion=(learnt - min(learnt.min(), 0)).round(5))
    if len(opinions):
        table["judged_flawed"] = opinions["flawed"].groupby(level=0).mean()
        table["judge"] = (opinions["judge"] + ", ").groupby(level=0).sum().str.removesuffix(", ")
        table["assessment"] = table["assessment"].mask(table["judged_flawed"] >= 0.5, SUSPECT)
    applied = {one.item: one.verdict for one in matrix.benchmark.errata if not one.test}
    verdict = pd.Series(applied | verdicts.decided["verdict"].to_dict(), dtype=TEXT).reindex(
        table.index
    )
    if (is_open := verdict.isna()).all():
        return table.sort_values("suspicion", ascending=False, kind="stable")
    pairs = zip(table["findings"].tolist(), is_open.tolist(), strict=True)
    table = table.assign(
        suspicion=table["suspicion"].where(is_open, 0.0),
        findings=pd.Series([flags if keep else [] for flags, keep in pairs], table.index),
        reason=table["reason"].where(is_open, ""),
        suggested_key=table["suggested_key"].where(is_open),
        assessment=table["assessment"]
        .where(is_open, FINE)
        .mask(table.index.isin(is_flawed.index[is_flawed].difference(list(applied))), SUSPECT),
        verdict=verdict,
    )
    return table.iloc[np.lexsort((-table["suspicion"], ~is_open))]


def without_quotations(audited: pd.DataFrame, matrix: ResponseMatrix) -> pd.DataFrame:
    """With no word of a protected item's answers, key or tests. Its flags stay."""
    protected = matrix.items.index[protected_items(matrix.items, matrix.benchmark)]
    is_protected = audited.index.isin(protected)
    quotes = audited["findings"].map(lambda flags: not _QUOTING.isdisjoint(flags))
    return audited.assign(
        reason=audited["reason"].mask(is_protected & quotes, "The evidence is protected text."),
        suggested_key=audited["suggested_key"].mask(is_protected),
    )


def assessed_as(audited: pd.DataFrame, assessment: str) -> pd.DataFrame:
    """Of the items with no verdict."""
    is_open = audited["verdict"].isna() if "verdict" in audited else True
    return audited[(audited["assessment"] == assessment) & is_open]


def suspects_of(audited: pd.DataFrame) -> pd.DataFrame:
    return assessed_as(audited, SUSPECT)


def suspects_first(audited: pd.DataFrame) -> pd.DataFrame:
    """And then the hard items, each kind in the order that it has."""
    return audited.sort_values(
        "assessment", key=lambda one: one.map(ASSESSMENTS.index), kind="stable"
    )


def items_table(title: str, audited: pd.DataFrame, matrix: ResponseMatrix) -> Table:
    facts = matrix.benchmark
    shown = [
        ITEM,
        columns.figure("solve_rate", facts.scale.words.item_mean, item_shares(matrix.items, facts)),
        columns.figure("suspicion", "suspicion"),
        columns.words("findings", "flags"),
        columns.words("reason"),
    ]
    return Table(title, audited, shown)
