"""The report's picture of the matrix: cell by cell, or if it is very large as a fixed image."""

from typing import Any

from irt.data import cells_of
from irt.data.columns import TIER
from irt.data.suite import benchmark_columns
from irt.present import pixels
from irt.present.pages import payload
from irt.present.pages.images import matrix_address
from irt.present.study import Study
from irt.subjects.slices import labels_in_order

# The largest size of the fixed image, in pixels.
_OVERVIEW_HEIGHT = 500
_OVERVIEW_WIDTH = 1200


def context(study: Study) -> dict[str, Any]:
    """Return the variables of the template matrix.html, which explains each."""
    matrix = study.matrix
    cells = cells_of(matrix)
    overview = ""
    if not payload.is_interactive(matrix):
        overview = matrix_address(study, _OVERVIEW_HEIGHT, _OVERVIEW_WIDTH)
    filtered_columns = [*benchmark_columns(matrix.benchmark), TIER, "split"]
    filters = {
        column: labels_in_order(matrix, column)
        for column in filtered_columns
        if column in matrix.items
    }
    return {
        "overview": overview,
        "interactive_cells": payload.INTERACTIVE_CELLS,
        "filters": filters,
        "is_folded": pixels.is_worth_folding(cells),
        "findings": study.finding_counts,
        "has_trials": cells.repeated,
    }
