"""A report's picture of the subjects that are alike, which names every row.

A cell is the correlation of two subjects' residuals, which are their responses less what the fit
predicts. The template analyses.html draws it as a table, so that its colours follow the theme.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data import ResponseMatrix, cells_of
from irt.present import pixels
from irt.present.study import Study

_MOST_SUBJECTS = 16  # More would not fit across a phone beside their names.


class CorrelationGrid(NamedTuple):
    """Some subjects' `names` and their `correlations`, with like subjects side by side.

    A correlation is None for a subject with itself, and for two that share no item.
    """

    names: list[str]
    correlations: list[list[float | None]]


def correlation_grid(study: Study, pairs: pd.DataFrame) -> CorrelationGrid:
    """Lay out the subjects of the first `pairs`, as many as fit. If all subjects fit, take all.

    `pairs` is indexed by one subject of each pair, and has the `other`. The closest come first.
    """
    residuals = study.similarity
    assert residuals  # There are pairs.
    chosen = set(residuals.ids[residuals.has_responses])
    if len(chosen) > _MOST_SUBJECTS:
        chosen = _subjects_of_first(pairs)
    places = np.flatnonzero(residuals.ids.isin(chosen))
    ordered, order = pixels.clustered(residuals.correlations[np.ix_(places, places)], len(places))
    ids = residuals.ids[places[order]]
    is_known = _share_an_item(study.matrix, ids) & ~np.eye(len(ids), dtype=bool)
    correlations = ordered.clip(-1, 1).astype(object)
    correlations[~is_known] = None
    return CorrelationGrid([study.names[subject] for subject in ids], correlations.tolist())


def _subjects_of_first(pairs: pd.DataFrame) -> set[str]:
    """Take the subjects of one pair after another, until those of the next would not fit."""
    subjects: set[str] = set()
    for pair in zip(pairs.index, pairs["other"], strict=True):
        if len(subjects.union(pair)) > _MOST_SUBJECTS:
            break
        subjects.update(pair)
    return subjects


def _share_an_item(matrix: ResponseMatrix, subjects: "pd.Index[str]") -> Bools:
    """Say of every two of these subjects whether some item has responses of both."""
    cells = cells_of(matrix)
    rows = matrix.subjects.index.get_indexer(subjects)
    has_run: Bools = cells.dense(cells.trials, 0, np.int32)[rows] > 0
    return has_run @ has_run.T
