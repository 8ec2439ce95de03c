"""How much a repeated trial adds."""

import numpy as np

from irt.data import Cells
from irt.models.families import Family
from irt.models.prediction import Predictor

_CELLS_USED = 100_000


def trial_correlation(cells: Cells, predictor: Predictor, family: Family) -> float:
    """The correlation between trials of one cell, beyond what the model explains.

    It is 1 - the variance seen within cells / the family's variance of a response: 0 if trials are
    independent, and 1 if they are copies.
    """
    repeated = np.flatnonzero(cells.trials > 1)
    used = cells.take(repeated[:: 1 + len(repeated) // _CELLS_USED])
    expected = family.variance(predictor.cells(used.subject, used.item)).sum()
    return float(np.clip(1 - (used.scatter / (used.trials - 1)).sum() / expected, 0, 1))
