"""Which subjects have a full run of a benchmark, meaning that they ran all or nearly all of it.

The means of such subjects are on nearly the same items, and so can be compared as they are.
"""

import numpy as np

from irt.arrays import Bools
from irt.data.cells import Cells

FULL_RUN = 0.95  # A share of the items. It is under 1 since a few failed calls are usual.


def full_runs(cells: Cells) -> Bools:
    """Mark each subject that ran at least `FULL_RUN` of the items that any subject ran."""
    n_items_run = np.count_nonzero(cells.subjects_per_item)
    return np.asarray(cells.items_per_subject >= FULL_RUN * n_items_run)
