"""The responses as the Bayesian models take them."""

from dataclasses import dataclass

import numpy as np

from irt.arrays import Floats, Ints
from irt.data import Cells, ResponseMatrix
from irt.errors import IrtError
from irt.models.families import Graded, Likelihood
from irt.models.options import Specification

_EDGE = 1e-3  # A failed attempt's score is kept this far from 1, and a partial one from 0.


@dataclass(frozen=True, eq=False)
class Observations:
    """One row for each cell, or under partial credit for each response.

    `score` is NaN for a pass and where none is known. `testlet` codes a row's subject and group.
    """

    cells: Cells
    subject: Ints
    item: Ints
    passes: Floats
    failures: Floats
    score: Floats | None
    group_of_item: Ints | None
    testlet: Ints | None
    cell_of_row: Ints
    family: Likelihood
    by_grade: Floats | None = None  # rows x grades, under the graded model


def observations(
    matrix: ResponseMatrix,
    cells: Cells,
    family: Likelihood,
    specification: Specification,
    groups: Ints | None,
    correlation: float,
) -> Observations:
    passes, failures = family.of_means.statistics(cells, correlation)
    is_graded = isinstance(family, Graded)
    by_grade = np.column_stack(family.statistics(cells, correlation)) if is_graded else None
    rows, score = np.arange(len(cells)), None
    if specification.partial_credit:
        responses, rows = matrix.responses, rows.repeat(cells.trials)
        score = (
            responses["score"].to_numpy() if "score" in responses else np.full(len(rows), np.nan)
        )
        is_pass = responses["response"].to_numpy() == 1
        if not (~is_pass & (score > 0)).any():
            raise IrtError(
                "Partial credit needs failed responses with a score above 0, and there are none. "
                "Use the 2pl."
            )
        score = np.where(is_pass, np.nan, np.where(score == 0, 0, score.clip(_EDGE, 1 - _EDGE)))
        weight = ((passes + failures) / cells.trials)[rows]
        passes, failures = weight * is_pass, weight * ~is_pass
    subject = cells.subject[rows].astype(np.int64)
    item = cells.item[rows].astype(np.int64)
    testlet = None
    if groups is not None:
        testlet = np.unique(subject * (groups.max() + 1) + groups[item], return_inverse=True)[1]
    return Observations(
        cells, subject, item, passes, failures, score, groups, testlet, rows, family, by_grade
    )
