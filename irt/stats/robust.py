"""Estimates that outliers do not move."""

import numpy as np
from numpy.typing import ArrayLike


def robust_sd(values: ArrayLike) -> float:
    """The median absolute deviation, scaled to equal the sd of a normal. NaN is passed over."""
    known = np.asarray(values, float)
    return 1.4826 * float(np.nanmedian(np.abs(known - np.nanmedian(known))))
