"""`irt.sample` as users call it. The method is in `irt.items.samples`."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.interface import public
from irt.present.items.samples import sample_frame


@public
def sample(matrix: ResponseMatrix, n: int = 8, *, seed: int = 0) -> pd.DataFrame:
    """Pick `n` items spread evenly over the range of solve rates, lowest first.

    An item's solve rate is the share of attempts on it that pass, or their mean score. Items with
    text, and those that most subjects ran, are preferred. `solved_by`, `partly_solved_by` and
    `failed_by` list who passed every trial, some and none, strongest first. Where responses are
    scores, they list whose mean is in the best, middle and worst third of the scale.

    >>> len(irt.sample(irt.simulate(10, 40), 3))
    3
    """
    return sample_frame(matrix, n, seed)
