"""The subjects in order."""

from typing import Any

from irt.data import cells_of
from irt.data.columns import GROUP, TIER
from irt.errors import without_notices
from irt.present.pages.listings import listed
from irt.present.study import Study
from irt.present.tables.provenance import last_version_table
from irt.present.tables.table import Table
from irt.subjects.ranking import rankings_of
from irt.subjects.ranking.wide import wide_table

_MOST_SLICES = 6


def context(study: Study) -> dict[str, Any]:
    matrix, [table] = study.matrix, study.ranking.tables()
    moves = last_version_table(matrix)
    wide = _wide(study)
    return {
        "ranking": listed(table, study, isOrdered=True),
        "wide": wide and listed(wide, study),
        "moves": moves and listed(moves, study, page=10),
    }


def _wide(study: Study) -> Table | None:
    """By split and tier, in each metric that the matrix has. A suite has columns of its own."""
    matrix, most = study.matrix, cells_of(study.matrix).trials.max()
    by = [
        name
        for name in ("split", TIER)
        if name in matrix.items and 1 < matrix.items[name].nunique() <= _MOST_SLICES
    ]
    metrics = ["accuracy"]
    if not matrix.benchmark.scale.has_scores:
        metrics += ["group_accuracy"] * (GROUP in matrix.items)
        metrics += [f"pass@{most}", f"pass^{most}"] * bool(
            most > 1 and cells_of(matrix).trials.min() == most
        )
    if matrix.benchmark.is_suite or not (study.fit and (by or metrics[1:])):
        return None
    with without_notices():
        return wide_table(rankings_of(matrix, metrics, by, study.fit))
