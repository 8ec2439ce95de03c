"""The subjects in order."""

from dataclasses import replace
from typing import Any

import pandas as pd

from irt.analysis.estimator import FEW_GROUPS
from irt.analysis.slices import slices
from irt.analysis.study import Study
from irt.matrix import cells_of
from irt.matrix.columns import GROUP, TIER
from irt.models.design import group_codes, has_enough_groups
from irt.render.pages.listings import listed
from irt.results import columns
from irt.results.columns import share_of
from irt.results.provenance import last_version_table
from irt.text.phrases import tier_name

_MOST_TIERS = 6


def context(study: Study) -> dict[str, Any]:
    matrix, [table] = study.matrix, study.ranking.tables()
    frame, shown, notes = table.frame, list(table.columns), list(table.notes)
    if (
        "predicted" not in frame
        and TIER in matrix.items
        and 1 < matrix.items[TIER].nunique() <= _MOST_TIERS
    ):
        for tier, items in slices(matrix, TIER):
            frame = frame.assign(
                **{f"tier {tier}": pd.Series(cells_of(items).accuracy, matrix.subjects.index)}
            )
            shown.append(
                columns.figure(
                    f"tier {tier}", tier_name(tier[:20]), share_of(matrix.benchmark.scale)
                )
            )
    if GROUP in matrix.items:
        has_enough = all(
            has_enough_groups(group_codes(one.matrix.items)) for one in study.cases.values()
        )
        notes.append(
            "A group of related items counts as one cluster." if has_enough else FEW_GROUPS
        )
    table = replace(table, frame=frame, columns=shown, notes=notes)
    moves = last_version_table(matrix)
    return {
        "ranking": listed(table, study, isOrdered=True),
        "moves": moves and listed(moves, study, page=10),
    }
