"""How a benchmark wears out as later subjects come."""

from itertools import pairwise

import numpy as np
import pandas as pd

from irt.arrays import sum_by
from irt.data import ResponseMatrix, cells_of
from irt.data.columns.naming import display_names
from irt.io.labels import text_of
from irt.present.tables import Table, columns
from irt.present.tables.columns import WHOLE, share_of
from irt.subjects.headlines import full_runs
from irt.text.phrases import count

_MOST_PERIODS, _LEAST_IN_PERIOD = 6, 4


def saturation_table(
    matrix: ResponseMatrix, dates: "pd.Series[pd.Timestamp]", accuracy: "pd.Series[float]"
) -> Table:
    """By periods of as many subjects: the best full run so far, and the items that part them."""
    cells, scale = cells_of(matrix), matrix.benchmark.scale
    ids = dates[cells.items_per_subject > 0].dropna().sort_values(kind="stable").index
    full = accuracy.reindex(matrix.subjects.index)[full_runs(cells)]
    n_periods = int(np.clip(len(ids) // _LEAST_IN_PERIOD, 1, _MOST_PERIODS))
    rows, n_items, names = [], cells.shape[1], display_names(matrix.subjects)
    for start, stop in pairwise(np.linspace(0, len(ids), n_periods + 1).round().astype(int)):
        own = cells.take(matrix.subjects.index.isin(ids[start:stop])[cells.subject])
        means = sum_by(own.item, n_items, own.means) / np.maximum(own.subjects_per_item, 1)
        differs = sum_by(own.item, n_items, np.abs(own.means - means[own.item])) > 1e-9
        so_far = full[full.index.isin(ids[:stop])].dropna()
        first, last = map(text_of, matrix.subjects.loc[ids[[start, stop - 1]], str(dates.name)])
        rows.append(
            {
                "period": f"{first} to {last}",
                "n_subjects": stop - start,
                "best": so_far.max(),
                "leader": names[str(so_far.idxmax())] if len(so_far) else "",
                "n_telling": differs.sum(),
                "n_spent": ((means == 1) & (own.subjects_per_item > 1)).sum(),
            }
        )
    shown = [
        columns.words("period"),
        columns.figure("n_subjects", "runs", WHOLE),
        *[
            columns.figure("best", "best full run so far", share_of(scale)),
            columns.words("leader", "by"),
        ]
        * bool(full.count()),
        columns.figure("n_telling", "items on which they differ", WHOLE),
        columns.figure("n_spent", f"items {scale.words.best}", WHOLE),
    ]
    n_telling, latest = differs.sum(), count(stop - start, "run")
    lead = f"Of the {n_items:,} items, {n_telling:,} still tell the latest {latest} apart."
    return Table("Saturation", pd.DataFrame(rows), shown, [lead])
