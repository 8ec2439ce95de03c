"""Subjects that nearly copy another, which must not have a say each in the shape of the curves.

Copies share their flukes. Many of them pass the same hard items and fail the same easy ones, which
looks just like items that invite a guess or a slip. A subject is a near copy of an earlier one if
their residuals, each response less its expectation, correlate by

    r > max(0.5, 5 / sqrt(the subject's number of responses))
"""

from dataclasses import replace

import numpy as np

from irt.arrays import Bools
from irt.models.em.iteration import FitInProgress
from irt.models.em.sample import Sample
from irt.models.logistic import FAIL, PASS, expit

_LEAST_CORRELATION = 0.5
_CLEAR_Z = 5.0  # since every pair is tried
_HARMLESS_SHARE = 0.1  # of the subjects
_MOST_SUBJECTS = 200  # Among more, the copies of one subject are seldom so large a share.
_FEWEST_LEFT = 3


def without_copies(fit: FitInProgress) -> Sample | None:
    """Return the fit's sample with its near copies set aside, if they could shape the curves.

    They could if one subject's copies are over a tenth of all. Scattered pairs are harmless.
    """
    sample = fit.sample
    if sample.is_copy is not None or len(fit.ability) > _MOST_SUBJECTS:
        return None
    is_copy_of = _near_copies(fit)
    is_copy = np.asarray(is_copy_of.any(axis=1))
    n_counted = np.count_nonzero(sample.is_counted)
    is_harmless = is_copy_of.sum(axis=0).max() <= _HARMLESS_SHARE * n_counted
    if is_harmless or n_counted - np.count_nonzero(is_copy) < _FEWEST_LEFT:
        return None
    return replace(sample, is_copy=is_copy, group_of_item=None)


def _near_copies(fit: FitInProgress) -> Bools:
    """Mark, as subjects x subjects, where the row's is a near copy of the column's."""
    step = fit.last_item_step
    log_curves = step.update.log_curves
    expected = expit(step.nodes.weights(fit.ability) @ (log_curves[PASS] - log_curves[FAIL]))
    own_row = fit.sample.counted(np.eye(len(fit.ability), dtype=np.float32))
    responses = fit.statistics.counts(own_row)
    residuals = responses[PASS] * (1 - expected) - responses[FAIL] * expected

    products = residuals @ residuals.T
    lengths = np.sqrt(products.diagonal())
    least = np.maximum(_LEAST_CORRELATION, _CLEAR_Z / np.sqrt(fit.sample.cells.items_per_subject))
    is_alike = products > np.outer(least * lengths, lengths)
    return np.asarray(np.tril(is_alike, -1))
