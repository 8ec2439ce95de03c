"""Subjects whose responses would pass for guesses and slips, and so must not shape the curves.

Near copies share their flukes. Many of them pass the same hard items and fail the same easy ones,
which looks just like items that invite a guess or a slip. A run that was graded upside down does
the same all by itself.
"""

from dataclasses import replace

import numpy as np

from irt.arrays import Bools
from irt.models.em.iteration import FitInProgress
from irt.models.em.sample import Sample
from irt.models.logistic import FAIL, PASS, expit
from irt.stats.multiplicity import bonferroni_z

_MOST_SUBJECTS = 200  # Among more, those that mislead are seldom a large enough share to matter.
_FEWEST_LEFT = 3
_LEAST_CORRELATION = 0.5
_CLEAR_Z_OF_COPY = 5.0  # since every pair is tried
_HARMLESS_SHARE_OF_COPIES = 0.1  # of the subjects


def without_misleading(fit: FitInProgress) -> Sample | None:
    """Return the fit's sample with its misleading subjects set aside, or None if it has none."""
    sample = fit.sample
    if sample.is_misleading is not None or len(fit.ability) > _MOST_SUBJECTS:
        return None
    is_misleading = _harmful_copies(fit) | _backward_subjects(sample)
    n_left = np.count_nonzero(sample.is_counted & ~is_misleading)
    if not is_misleading.any() or n_left < _FEWEST_LEFT:
        return None
    return replace(sample, is_misleading=is_misleading, group_of_item=None)


def _harmful_copies(fit: FitInProgress) -> Bools:
    """Mark all near copies, if those of one subject are over a tenth of the subjects.

    Scattered pairs are harmless, and are not marked.
    """
    is_copy_of = _near_copies(fit)
    most_harmless = _HARMLESS_SHARE_OF_COPIES * np.count_nonzero(fit.sample.is_counted)
    are_harmful = is_copy_of.sum(axis=0).max() > most_harmless
    return np.asarray(is_copy_of.any(axis=1) & are_harmful)


def _near_copies(fit: FitInProgress) -> Bools:
    """Mark, as subjects x subjects, where the row's is a near copy of an earlier column's.

    It is one if their residuals, each response less its expectation, correlate by

        r > max(0.5, 5 / sqrt(the subject's number of responses))
    """
    step = fit.last_item_step
    log_curves = step.update.log_curves
    expected = expit(step.nodes.weights(fit.ability) @ (log_curves[PASS] - log_curves[FAIL]))
    own_row = fit.sample.counted(np.eye(len(fit.ability), dtype=np.float32))
    responses = fit.statistics.counts(own_row)
    residuals = responses[PASS] * (1 - expected) - responses[FAIL] * expected

    products = residuals @ residuals.T
    lengths = np.sqrt(products.diagonal())
    by_chance = _CLEAR_Z_OF_COPY / np.sqrt(fit.sample.cells.items_per_subject)
    least = np.maximum(_LEAST_CORRELATION, by_chance)
    is_alike = products > np.outer(least * lengths, lengths)
    return np.asarray(np.tril(is_alike, -1))


def _backward_subjects(sample: Sample) -> Bools:
    """Mark the subjects that clearly pass harder items than they fail.

    An item's ease is the share of its other responses that are passes. With g passes and l
    failures, whose eases sum to G and L and have the sd s,

        z = (L / l - G / g) / (s sqrt(1 / g + 1 / l))

    It is clear if it is past Bonferroni's bound for so many subjects.
    """
    statistics = sample.statistics
    passes_of_item, failures_of_item = statistics.family.margins(statistics.per_item)
    n_others = np.maximum(passes_of_item + failures_of_item - 1, 1)
    ease_if_passed = ((passes_of_item - 1) / n_others).astype(np.float32)
    ease_if_failed = (passes_of_item / n_others).astype(np.float32)
    zeros = np.zeros_like(ease_if_passed)
    of_passes, of_failures = statistics.totals(
        [np.array([ease_if_passed, zeros]), np.array([zeros, ease_if_failed])]
    ).T
    passes, failures = statistics.family.margins(statistics.per_row)
    # Both sides are multiplied by g l, which may be 0.
    error = ease_if_failed.std() * np.sqrt(passes * failures * (passes + failures))
    clear_z = bonferroni_z(len(passes))
    return np.asarray(of_failures * passes - of_passes * failures > clear_z * error)
