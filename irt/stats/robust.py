"""Summaries that rest on the order of values, so that a few wild ones hardly move them."""

import numpy as np
from numpy.typing import ArrayLike

from irt.arrays import Floats

# 1 / Phi^-1(3/4): a normal distribution's sd over its median absolute deviation.
_SD_PER_DEVIATION = 1.4826


def robust_sd(values: ArrayLike) -> float:
    """Estimate a standard deviation as 1.4826 median |x - median x|, passing over NaN.

    For normal values that agrees with the usual standard deviation.
    """
    numbers = np.asarray(values, float)
    deviations = np.abs(numbers - np.nanmedian(numbers))
    return _SD_PER_DEVIATION * float(np.nanmedian(deviations))


def auc(outcomes: Floats, scores: Floats) -> float:
    """Return the area under the ROC curve: how often a success is scored above a failure.

        AUC = sum_k s_k (f_1 + ... + f_(k-1) + f_k / 2) / (sum_k s_k  sum_k f_k)

    Here k numbers the distinct scores from the lowest, and s_k and f_k are the successes and
    failures at that score, so a tie counts half. An outcome y between 0 and 1 counts as y
    successes and 1 - y failures. The result is NaN unless there are both.
    """
    _, score_rank = np.unique(scores, return_inverse=True)
    successes = np.bincount(score_rank, outcomes)
    failures = np.bincount(score_rank, 1 - outcomes)
    n_pairs = successes.sum() * failures.sum()
    if not n_pairs:
        return np.nan
    failures_below = np.cumsum(failures) - failures / 2
    return float(successes @ failures_below / n_pairs)
