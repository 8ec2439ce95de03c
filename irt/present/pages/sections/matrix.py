"""The matrix, cell by cell or as a binned overview."""

from typing import Any

from irt.data import cells_of
from irt.data.columns import BENCHMARK, TIER
from irt.present import pixels
from irt.present.pages import templates
from irt.present.pages.payload import INTERACTIVE_CELLS, is_interactive
from irt.present.study import Study
from irt.subjects.slices import labels_in_order


def context(study: Study) -> dict[str, Any]:
    matrix = study.matrix
    columns = [*[BENCHMARK] * bool(matrix.benchmark.parts), TIER, "split"]
    return {
        "overview": "" if is_interactive(matrix) else templates.picture_address(study, 500, 1200),
        "interactive_cells": INTERACTIVE_CELLS,
        "filters": {
            name: labels_in_order(matrix, name) for name in columns if name in matrix.items
        },
        "is_folded": pixels.is_worth_folding(cells_of(matrix)),
        "flags": study.flag_counts,
        "has_trials": cells_of(matrix).repeated,
    }
