"""Who ran what.

A block is a set of items that the same subjects ran. Each benchmark is taken as one block, whose
subjects are those that ran all of its items, or nearly all.
"""

import numpy as np

from irt.arrays import Bools
from irt.data.cells import Cells

FULL_RUN = 0.95  # A share of the items. It is under 1 since a few failed calls are usual.


def full_runs(cells: Cells) -> Bools:
    """Mark each subject that ran at least `FULL_RUN` of the items that any subject ran."""
    n_items_run = np.count_nonzero(cells.subjects_per_item)
    return np.asarray(cells.items_per_subject >= FULL_RUN * n_items_run)
