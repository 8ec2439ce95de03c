"""Finds the items that are worth a maintainer's look."""

import numpy as np
import pandas as pd

from irt.analysis.audit import labels, patterns, summary
from irt.analysis.audit.answers import rival_answers
from irt.analysis.audit.findings import Case
from irt.analysis.audit.shapes import Shapes, item_shapes
from irt.analysis.audit.suspicion import suspicion
from irt.analysis.fitting import fit_if_possible
from irt.errors import notify, without_notices
from irt.matrix import ResponseMatrix
from irt.models import Fit
from irt.storage import PathLike

FLAGS = (
    "broken",
    "inverted",
    "disputed_key",
    "unsolved",
    "flaky",
    "mistiered",
    "duplicate",
    "trivial",
)


def audit(
    matrix: ResponseMatrix,
    *,
    references: pd.DataFrame | PathLike | None = None,
    fit: Fit | None = None,
) -> pd.DataFrame:
    """Every item, most suspect first, with its `findings` (a list of flags) and their `reason`.

    `references` is the result of `grade_references`, or its folder.
    """
    case = Case(matrix, fit_if_possible(matrix, fit, "The audit rests on solve rates alone."))
    cells = case.cells
    if case.n_subjects < summary.ENOUGH_SUBJECTS:
        notify(summary.too_few(case))
    shapes = (
        item_shapes(cells, case.fit)
        if case.fit
        else Shapes(1 - cells.solve_rate, np.zeros(cells.shape[1]))
    )
    rivals = rival_answers(case)
    found = {
        "broken": labels.broken(case, references),
        "inverted": patterns.inverted(case, shapes),
        "disputed_key": rivals.reasons,
        "unsolved": patterns.unsolved(case),
        "flaky": patterns.flaky(case),
        "mistiered": labels.mistiered(case),
        "duplicate": labels.duplicate(case),
        "trivial": patterns.trivial(case),
    }
    unflagged = patterns.failed_by_the_best(case, shapes.top_failure)
    positions = range(cells.shape[1])
    findings = [[flag for flag in FLAGS if item in found[flag]] for item in positions]
    clauses = [
        [found[flag][item] for flag in findings[item]] or [unflagged.get(item, "")]
        for item in positions
    ]
    score = suspicion(case, *shapes, rivals.agreement)
    score[list(found["broken"])] += 1
    score[cells.subjects_per_item == 0] = 0
    estimates = (case.fit.items if case.fit else matrix.items[[]]).reindex(
        columns=["difficulty", "discrimination"]
    )
    table = pd.DataFrame(
        {
            "suspicion": score.round(5),  # so that rounding error does not order equal items
            "findings": findings,
            "reason": [_sentence(parts) for parts in clauses],
            "solve_rate": cells.solve_rate,
            **{name: column.to_numpy() for name, column in estimates.items()},
            "suggested_key": pd.array([rivals.suggested.get(item) for item in positions], "str"),
        },
        matrix.items.index,
    )
    return table.sort_values("suspicion", ascending=False, kind="stable")


def audit_summary(
    matrix: ResponseMatrix, audited: pd.DataFrame | None = None, *, fit: Fit | None = None
) -> pd.DataFrame:
    """Checks of the benchmark as a whole: whether each is `ok`, and its `finding` as a sentence.

    `audited` is the result of `audit`, if it is already at hand.
    """
    with without_notices():
        case = Case(matrix, fit_if_possible(matrix, fit, ""))
        audited = audit(matrix, fit=case.fit) if audited is None else audited
    flagged = matrix.items.index.isin(flagged_items(audited))
    return pd.DataFrame(
        summary.checks(case, flagged), columns=["check", "ok", "finding"]
    ).set_index("check")


def flagged_items(audited: pd.DataFrame) -> "pd.Index[str]":
    return audited.index[audited["findings"].map(len) > 0]


def _sentence(clauses: list[str]) -> str:
    text = "; ".join(clauses)
    return text and f"{text[0].upper()}{text[1:]}."
