"""The report's section with the subjects in order."""

from typing import Any

from irt.data import ResponseMatrix, cells_of
from irt.data.blocks import BLOCK, with_blocks_as_column
from irt.data.columns import GROUP, TIER
from irt.data.suite import named_benchmarks
from irt.errors import collecting_notices, without_notices
from irt.present.pages.listings import listed
from irt.present.study import Study
from irt.present.subjects.moves import last_version_table
from irt.present.subjects.ranking import ranking_tables
from irt.present.subjects.wide import wide_table
from irt.present.tables import Table
from irt.subjects.ranking import rankings_of

_MOST_SLICES = 6  # A column of the items with more values than this is not ranked by.


def context(study: Study) -> dict[str, Any]:
    """Return the variables of ranking.html.

    `wide` has rankings side by side, and `moves` has the ranks before and after the last selection
    or revision of the items. Either may be None.
    """
    [ranking] = ranking_tables([study.ranking])
    with without_notices(), collecting_notices() as wide_notices:
        wide = _side_by_side(study)
    moves = last_version_table(study.matrix, study.ranking.frame["accuracy"])
    return {
        "ranking": listed(ranking, study, isOrdered=True),
        "notices": [*study.ranking.notices, *study.fit_notices],
        "wide_notices": wide_notices,
        "wide": listed(wide, study) if wide else None,
        "moves": listed(moves, study, page=10) if moves else None,
    }


def _side_by_side(study: Study) -> Table | None:
    """Rank by split and by tier of difficulty, in accuracy and in any further metrics.

    The split and the tier are each used only if they have two to six values. If different subjects
    ran different blocks of items, it ranks by block instead, since a tier would mix them. Return
    None if there is nothing to add, if there is no fit, or for a suite of several benchmarks.
    """
    matrix = study.matrix
    if named_benchmarks(matrix.benchmark) or study.fit is None:
        return None  # A suite's ranking has a column for each benchmark already.
    by = [
        name
        for name in ("split", TIER)
        if name in matrix.items and 1 < matrix.items[name].nunique() <= _MOST_SLICES
    ]
    if len(study.contests.blocks) > 1:
        matrix = with_blocks_as_column(matrix)
        by = [BLOCK]
    further_metrics = _further_metrics(matrix)
    if not (by or further_metrics):
        return None
    return wide_table(rankings_of(matrix, ["accuracy", *further_metrics], by=by, fit=study.fit))


def _further_metrics(matrix: ResponseMatrix) -> list[str]:
    """Choose group accuracy if items have groups, and pass@k and pass^k if all cells have k > 1.

    A cell is one subject on one item, and k its number of trials. These metrics all count passes,
    so scores get none.
    """
    if matrix.benchmark.scale.has_scores:
        return []
    metrics = ["group_accuracy"] if GROUP in matrix.items else []
    trials = cells_of(matrix).trials
    most = trials.max()
    if most > 1 and trials.min() == most:
        metrics += [f"pass@{most}", f"pass^{most}"]
    return metrics
