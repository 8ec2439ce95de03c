"""Prediction-powered inference: a grader's verdicts, corrected by labels of a random sample."""

from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints, ratio, sum_by

_BORROWED = 10  # labels' worth of the other subjects' slope
_IMAGINED = 2  # errors of the grader that the sample may have missed: z^2 / 2


class Corrected(NamedTuple):
    """`values` is by response and NaN for a subject with no label. The rest are by subject."""

    values: Floats
    residual_variance: Floats
    unseen: Floats


def corrected(subject: Ints, graded: Floats, labels: Floats, n_subjects: int) -> Corrected:
    """g + (y - g) N / n where a response has a label y, and g elsewhere, for g = a + b graded.

    A subject has n labels of N responses, and a and b are their least squares fit, with b kept from
    0 to 1. The values' mean is the PPI++ estimate (Angelopoulos, Duchi and Zrnic, 2023), and their
    spread gives its variance, so clusters and pairs need nothing more. `unseen` adds the variance
    of errors too rare to be in the sample, and of the fit itself.
    """
    is_labelled = ~np.isnan(labels)
    own, x, y = subject[is_labelled], graded[is_labelled], labels[is_labelled]
    n, n_all = sum_by(own, n_subjects), sum_by(subject, n_subjects)
    x_mean, y_mean = (ratio(sum_by(own, n_subjects, one), n) for one in (x, y))
    x, y = x - x_mean[own], y - y_mean[own]
    xy, xx = (
        sum_by(own, n_subjects, one) + _BORROWED * one.sum() / max(len(one), 1)
        for one in (x * y, x * x)
    )
    slope = np.nan_to_num(ratio(xy, xx)).clip(0, 1)
    values, residuals = (
        y_mean[subject] + slope[subject] * (graded - x_mean[subject]),
        y - slope[own] * x,
    )
    values[is_labelled] += residuals * ratio(n_all, n)[own]
    variance = ratio(sum_by(own, n_subjects, residuals**2), n)
    is_graded = ((labels > 0) & (labels < 1)).any() and residuals.any()
    typical = residuals @ residuals / np.abs(residuals).sum() if is_graded else 1
    unseen = ratio((_IMAGINED * typical**2 + 2 * variance) * (1 - ratio(n, n_all)), n**2)
    return Corrected(values, variance, unseen)


def labels_needed(variance: Floats, n_responses: Ints, room: float) -> Floats:
    """The least n whose labels' own variance, s^2 (1 / n - 1 / N) + 2 / n^2, is within `room`."""
    bound = room + variance / n_responses
    needed = (variance + np.sqrt(variance**2 + 4 * _IMAGINED * bound)) / (2 * bound)
    return np.asarray(np.minimum(np.ceil(needed), n_responses))
