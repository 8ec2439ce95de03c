"""What doing nothing gets, where a benchmark marks the tests that it passes.

AppWorld's requirement that other records stay as they were is such a test. So is each of
SWE-bench's tests that passed before the patch.
"""

import numpy as np

from irt.arrays import Floats, ratio, sum_by
from irt.data.contents import Contents, tests_of
from irt.data.storage.tests import PASSES_BY_DEFAULT
from irt.io.ids import codes_of


def default_scores(matrix: Contents) -> Floats | None:
    """Return the share of each item's tests that doing nothing passes; None if none is marked.

    It is 0 for an item whose tests are not known.
    """
    tests = tests_of(matrix)
    if PASSES_BY_DEFAULT not in tests or not tests[PASSES_BY_DEFAULT].any():
        return None
    item = codes_of(tests["item"])
    n_items = len(matrix.items)
    n_by_default = sum_by(item, n_items, tests[PASSES_BY_DEFAULT].to_numpy())
    return np.nan_to_num(ratio(n_by_default, sum_by(item, n_items)))
