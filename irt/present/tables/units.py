"""The fields that give a result in its scale's own units, beside the shares."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from irt.data.response_matrix import ResponseMatrix
from irt.data.scales import Scale
from irt.data.suite import item_scales


def in_own_units(table: pd.DataFrame, column: str, scale: Scale) -> pd.DataFrame:
    """On scores, add `mean_score` from a column of shares, and the ends of any interval."""
    if not scale.has_scores:
        return table
    table = table.assign(mean_score=scale.scores(table[column]))
    if "lower" in table:
        ends = np.sort(scale.scores(table[["lower", "upper"]].to_numpy(float)))
        table = table.assign(score_lower=ends[:, 0], score_upper=ends[:, 1])
    return table


def items_in_own_units(table: pd.DataFrame, column: str, matrix: ResponseMatrix) -> pd.DataFrame:
    """The same for rows by item, each on its own benchmark's scale."""
    if not matrix.benchmark.scale.has_scores:
        return table
    scales = item_scales(matrix.items.loc[table.index], matrix.benchmark).values()
    return table.assign(mean_score=list(map(Scale.scores, scales, table[column])))


def changes_in_own_units(table: pd.DataFrame, scales: Sequence[Scale]) -> pd.DataFrame:
    """The same for a comparison, whose rows may each have another scale."""
    if not any(scale.has_scores for scale in scales):
        return table
    ways = {"baseline": Scale.scores, "candidate": Scale.scores, "difference": Scale.changes}
    return table.assign(
        **{f"score_{name}": list(map(way, scales, table[name])) for name, way in ways.items()}
    )
