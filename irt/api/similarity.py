"""`irt.similar` as users call it. The method is in `irt.items.similarity`."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.interface import public
from irt.items.alike_pairs import find_alike_pairs
from irt.items.similarity import residual_correlations
from irt.models import Fit


@public
def similar(matrix: ResponseMatrix, *, fit: Fit | None = None) -> pd.DataFrame:
    """List pairs of subjects, closest first, by the `correlation` of their residuals.

    A residual is a subject's mean response to an item, less what the fit expects. `agreement` is 1
    less the mean absolute gap between the two subjects' mean responses. With one pass or failure
    for each, that is the share of items with the same outcome.

    `alike` marks a correlation that is clearly above 0, and at most 5% of those are expected to be
    false. `near_copy` marks one that is clearly above 0.5, with at most a 5% probability of any
    false one. `attrs["n_independent"]` is the effective number of independent subjects. If there
    are over 2,000 pairs, the less alike may be left off the list, and a notice then says so.

    If `matrix` is a selection of the one that `fit` was made from, what is expected comes from the
    whole. Subjects that share a strength on the selected items then count as alike.

    >>> bool(irt.similar(irt.simulate(10, 200))["near_copy"].any())
    False
    """
    alike = find_alike_pairs(residual_correlations(matrix, fit))
    alike.notice_unlisted()
    frame = alike.pairs
    frame.attrs["n_independent"] = alike.n_independent
    return frame
