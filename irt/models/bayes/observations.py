"""The responses as the Bayesian models take them: a long table, held as one array for each column.

A cell is the trials of one subject on one item. A testlet is one subject on one group of items.
Partial credit is the model in which a failed response may still carry a score from 0 to 1.
"""

from dataclasses import dataclass, replace

import numpy as np

from irt.arrays import Floats, Ints
from irt.data import Cells, ResponseMatrix
from irt.errors import IrtError
from irt.models.families import Family, Graded, Likelihood
from irt.models.options import Specification

_EDGE = 1e-3  # A partial score is kept this far from 0 and 1, where a beta's density is not finite.


@dataclass(frozen=True, eq=False)
class Observations:
    """A row for each cell or, under partial credit, for each response.

    Attributes:
        cells: The cells that the rows come from.
        family: How a response varies about its mean.
        cell_of_row, subject, item: The codes of each row.
        passes, failures: The row's sums of y and of 1 - y over its responses y, weighted down where
            trials are correlated. For scores they are also divided by the dispersion, which is a
            score's variance over that of a pass or failure.
        testlet: The code of each row's testlet, if items have groups.
        score: Under partial credit, the score of a failure. It is NaN if unknown, and for a pass.
            One above 0 is kept from 0.001 to 0.999.
        grades: Under the graded model, its likelihood, which lists the grades that occur.
        by_grade: Under the graded model, each row's weighted count of each grade (rows x grades).
    """

    cells: Cells
    family: Family
    cell_of_row: Ints
    subject: Ints
    item: Ints
    passes: Floats
    failures: Floats
    testlet: Ints | None = None
    score: Floats | None = None
    grades: Graded | None = None
    by_grade: Floats | None = None


def observations_of(
    matrix: ResponseMatrix,
    cells: Cells,
    family: Likelihood,
    specification: Specification,
    group_of_item: Ints | None,
    correlation: float,
) -> Observations:
    """Lay out the matrix's `cells`. `correlation` is that between the trials of one cell."""
    passes, failures = family.of_means.statistics(cells, correlation)
    subject = cells.subject.astype(np.int64)
    item = cells.item.astype(np.int64)
    data = Observations(
        cells, family.of_means, np.arange(len(cells)), subject, item, passes, failures
    )
    # Grades need a likelihood of their own in PyTorch, which no family may import.
    if isinstance(family, Graded):
        by_grade = np.column_stack(family.statistics(cells, correlation))
        data = replace(data, grades=family, by_grade=by_grade)
    if specification.partial_credit:
        data = _with_a_row_for_each_response(data, matrix)
    if group_of_item is not None:
        keys = data.subject * (group_of_item.max() + 1) + group_of_item[data.item]
        _, testlet = np.unique(keys, return_inverse=True)
        data = replace(data, testlet=testlet)
    return data


def _with_a_row_for_each_response(data: Observations, matrix: ResponseMatrix) -> Observations:
    """Split each cell into its trials, which share its weight evenly, and add their scores.

    It relies on a matrix's responses being in the order of its cells.
    """
    responses = matrix.responses
    is_pass = responses["response"].to_numpy() == 1
    score = responses["score"].to_numpy() if "score" in responses else np.full(len(is_pass), np.nan)
    if not (~is_pass & (score > 0)).any():
        raise IrtError(
            "Partial credit needs failed responses with a score above 0, and there are none. "
            "Use the 2pl."
        )
    score = np.where(score == 0, 0, score.clip(_EDGE, 1 - _EDGE))

    cell_of_row = data.cell_of_row.repeat(data.cells.trials)
    weight = ((data.passes + data.failures) / data.cells.trials)[cell_of_row]
    return replace(
        data,
        cell_of_row=cell_of_row,
        subject=data.subject[cell_of_row],
        item=data.item[cell_of_row],
        passes=np.where(is_pass, weight, 0),
        failures=np.where(is_pass, 0, weight),
        score=np.where(is_pass, np.nan, score),
    )
