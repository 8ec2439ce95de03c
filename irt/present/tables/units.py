"""The fields that give a result in its scale's own units, such as 1 to 10.

Results are worked out in shares of the scale, from 0 for the worst to 1 for the best. For passes
and failures a share is the familiar figure already, and nothing is added.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.scales import Scale
from irt.data.suite import item_scales


def in_own_units(table: pd.DataFrame, column: str, scale: Scale) -> pd.DataFrame:
    """Add `mean_score`, which is a column of shares in the scale's own units.

    An interval in `lower` and `upper` is added likewise, as `score_lower` and `score_upper`.
    """
    if not scale.has_scores:
        return table
    table = table.assign(mean_score=scale.scores(table[column]))
    if "lower" not in table:
        return table
    # Where lower is better, the two ends change places.
    ends = np.sort(scale.scores(table[["lower", "upper"]].to_numpy(float)))
    return table.assign(score_lower=ends[:, 0], score_upper=ends[:, 1])


def items_in_own_units(table: pd.DataFrame, column: str, matrix: ResponseMatrix) -> pd.DataFrame:
    """Add `mean_score` to a table of items, each of which is on its own benchmark's scale."""
    if not matrix.benchmark.scale.has_scores:
        return table
    scales = item_scales(matrix.items.loc[table.index], matrix.benchmark).values()
    scores = [scale.scores(share) for scale, share in zip(scales, table[column], strict=True)]
    return table.assign(mean_score=scores)


def changes_in_own_units(table: pd.DataFrame, scales: Sequence[Scale]) -> pd.DataFrame:
    """Add `score_baseline`, `score_candidate` and `score_difference` to a comparison's rows.

    `scales` has each row's scale.
    """
    if not any(scale.has_scores for scale in scales):
        return table
    rows = list(zip(scales, table.to_dict("records"), strict=True))
    return table.assign(
        score_baseline=[scale.scores(row["baseline"]) for scale, row in rows],
        score_candidate=[scale.scores(row["candidate"]) for scale, row in rows],
        score_difference=[scale.changes(row["difference"]) for scale, row in rows],
    )
