"""How a benchmark wears out: later subjects do better, and fewer items tell them apart.

The report shows this beside the trend. A cell is one subject's mean on one item, from 0 to 1.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from irt.arrays import sum_by
from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.blocks import full_runs

_MOST_PERIODS = 6
_LEAST_IN_PERIOD = 4  # subjects
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Period:
    """Some subjects that came one after another.

    Attributes:
        first: The id of the earliest.
        last: The id of the latest.
        n_subjects: How many there are.
        best: The best figure so far, of subjects that ran 95% of the items, or NaN if none did.
        leader: The id of the subject that has it, or None.
        n_telling: The number of items on which this period's subjects differ.
        n_spent: The number that several of them ran, all with the best result.
    """

    first: str
    last: str
    n_subjects: int
    best: float
    leader: str | None
    n_telling: int
    n_spent: int


def saturation_by_period(
    matrix: ResponseMatrix, dates: "pd.Series[pd.Timestamp]", figures: "pd.Series[float]"
) -> list[Period]:
    """Part the dated subjects into up to six periods of about equal size, earliest first.

    Where there are several, each has at least four subjects. `dates` has each subject's date, in
    the order of `matrix.subjects`, and `figures` its overall mean in the ranking. Subjects that ran
    nothing are left out, and at least one of the rest must have a date.
    """
    cells = cells_of(matrix)
    subjects = matrix.subjects.index
    by_date = dates[cells.items_per_subject > 0].dropna().sort_values(kind="stable").index
    of_full_runs = figures.reindex(subjects)[full_runs(cells)].dropna()
    n_periods = int(np.clip(len(by_date) // _LEAST_IN_PERIOD, 1, _MOST_PERIODS))
    edges = np.linspace(0, len(by_date), n_periods + 1).round().astype(int)

    periods = []
    for start, stop in pairwise(edges.tolist()):
        is_in_period = subjects.isin(by_date[start:stop])
        n_telling, n_spent = _count_telling_and_spent(cells.take(is_in_period[cells.subject]))
        so_far = of_full_runs[of_full_runs.index.isin(by_date[:stop])]
        periods.append(
            Period(
                first=by_date[start],
                last=by_date[stop - 1],
                n_subjects=stop - start,
                best=so_far.max(),
                leader=str(so_far.idxmax()) if len(so_far) else None,
                n_telling=n_telling,
                n_spent=n_spent,
            )
        )
    return periods


def _count_telling_and_spent(cells: Cells) -> tuple[int, int]:
    _, n_items = cells.shape
    item_means = sum_by(cells.item, n_items, cells.means) / np.maximum(cells.subjects_per_item, 1)
    deviations = np.abs(cells.means - item_means[cells.item])
    is_telling = sum_by(cells.item, n_items, deviations) > _ROUNDING
    is_spent = (item_means == 1) & (cells.subjects_per_item > 1)
    return int(is_telling.sum()), int(is_spent.sum())
