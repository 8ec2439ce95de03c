"""How well scores pick out outcomes."""

import numpy as np

from irt.arrays import Floats


def auc(outcomes: Floats, scores: Floats) -> float:
    """The probability that a success is scored above a failure. Outcomes may be shares."""
    _, rank = np.unique(scores, return_inverse=True)
    successes, failures = np.bincount(rank, outcomes), np.bincount(rank, 1 - outcomes)
    pairs = successes.sum() * failures.sum()
    return float(successes @ (np.cumsum(failures) - failures / 2) / pairs) if pairs else np.nan
