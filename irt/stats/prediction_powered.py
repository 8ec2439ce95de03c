"""Prediction-powered inference: a grader's verdicts, corrected by trusted labels of some.

Each subject's responses are split into strata by the grader's verdict, and each stratum is
corrected by its own labels. So labels need only be a random sample within each verdict, and any mix
of labelled passes and failures gives the same figure, on average.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints, ratio, sum_by

_BORROWED = 10  # labels' worth of the other subjects' slope
_IMAGINED = 1.5  # errors of the grader that a stratum's labels may have missed


class Strata(NamedTuple):
    """By stratum. `variance` is that of its labels about their fit, and NaN if it has none."""

    subject: Ints
    n_responses: Floats
    n_labels: Floats
    variance: Floats
    typical_error: float  # 1, unless the labels are scores

    def weights(self) -> Floats:
        """Each one's share of its subject's responses."""
        totals = np.bincount(self.subject, self.n_responses)
        return np.asarray(self.n_responses / totals[self.subject])

    def unseen_variance(self) -> Floats:
        """What each adds to the variance of its subject's mean, beyond what its labels show.

            W^2 (1 - n / N) (a e^2 + 2 s^2) / n^2

        That allows for a errors of the typical size e that are too rare to be among the n labels,
        and for the fit's having been made on those same labels. W is the stratum's weight.
        """
        allowance = _IMAGINED * self.typical_error**2 + 2 * self.variance
        share_unlabelled = 1 - self.n_labels / self.n_responses
        variance = ratio(self.weights() ** 2 * share_unlabelled * allowance, self.n_labels**2)
        return np.asarray(np.nan_to_num(variance))


class Corrected(NamedTuple):
    """`values` is by response, and NaN for a subject with no label.

    The next three are by subject: the variance of its mean that the values do not show, and how far
    below and above that mean the truth could lie, for lack of any label in some strata.
    """

    values: Floats
    unseen: Floats
    below: Floats
    above: Floats
    strata: Strata


def corrected(
    subject: Ints,
    stratum: Ints,
    graded: Floats,
    labels: Floats,
    guesses: Floats,
    weights: Floats,
    n_subjects: int,
) -> Corrected:
    """g + (y - g) N / n where a response has a label y, and g elsewhere.

    A stratum has n labels of N responses. Its g = mean(y) + b (x - mean(x)) is a line in the
    grader's verdict x, through the means of its labelled responses. The slope b, from 0 to 1, is
    the subject's within strata, and matters only for scores. The values' mean is the stratified
    PPI++ estimate (Fisch and others, 2024). Their spread gives its variance, so groups and pairs
    need nothing more.

    A stratum with no label gets its `guesses`, though its truth may be anything from 0 to 1.
    `stratum` counts from 0 over all subjects, and `weights` are the responses' in the means.
    """
    n_strata = int(stratum.max(initial=-1)) + 1
    owner = np.zeros(n_strata, int)
    owner[stratum] = subject
    is_labelled = ~np.isnan(labels)
    sampled = stratum[is_labelled]
    n_labels = sum_by(sampled, n_strata)
    n_responses = sum_by(stratum, n_strata)

    mean_graded = ratio(sum_by(sampled, n_strata, graded[is_labelled]), n_labels)
    mean_label = ratio(sum_by(sampled, n_strata, labels[is_labelled]), n_labels)
    centred = graded - mean_graded[stratum]
    deviations = labels[is_labelled] - mean_label[sampled]
    slope = _slopes(subject[is_labelled], centred[is_labelled], deviations, n_subjects)
    values = mean_label[stratum] + slope[subject] * centred
    residuals = labels[is_labelled] - values[is_labelled]
    values[is_labelled] += residuals * ratio(n_responses, n_labels)[sampled]

    is_unchecked = n_labels[stratum] == 0
    has_labels = sum_by(owner, n_subjects, n_labels) > 0
    values = np.where(is_unchecked & has_labels[subject], guesses, values)
    total_weight = np.maximum(sum_by(subject, n_subjects, weights), 1e-12)
    below = sum_by(subject, n_subjects, weights * is_unchecked * guesses) / total_weight
    above = sum_by(subject, n_subjects, weights * is_unchecked * (1 - guesses)) / total_weight

    variance = ratio(sum_by(sampled, n_strata, residuals**2), n_labels)
    strata = Strata(owner, n_responses, n_labels, variance, _typical_error(labels, residuals))
    unseen = sum_by(owner, n_subjects, strata.unseen_variance())
    return Corrected(values, unseen, below, above, strata)


def labels_needed(strata: Strata, room: float) -> int:
    """The least n for which a random n of each subject's responses give it a variance in `room`.

    That is the variance against labelling everything, sum W^2 s^2 (1 / n_h - 1 / N_h) and the
    unseen part. A stratum has the n W labels that fall to it, or its own if they are more.
    """
    weights = strata.weights()

    def is_enough(n: int) -> bool:
        n_labels = np.clip(n * weights, strata.n_labels, strata.n_responses)
        variances = weights**2 * strata.variance * (1 / n_labels - 1 / strata.n_responses)
        variances += strata._replace(n_labels=n_labels).unseen_variance()
        return bool(np.bincount(strata.subject, variances).max() <= room)

    most = int(np.bincount(strata.subject, strata.n_responses).max())
    return 1 + bisect_left(range(1, most), True, key=is_enough)


def _slopes(subject: Ints, graded: Floats, labels: Floats, n_subjects: int) -> Floats:
    """By subject, from values that are centred in their strata. Each borrows from all."""

    def with_borrowed(products: Floats) -> Floats:
        mean = products.sum() / max(len(products), 1)
        return np.asarray(sum_by(subject, n_subjects, products) + _BORROWED * mean)

    slopes = with_borrowed(graded * labels) / (with_borrowed(graded**2) + 1e-12)
    return np.asarray(slopes.clip(0, 1))


def _typical_error(labels: Floats, residuals: Floats) -> float:
    are_scores = ((labels > 0) & (labels < 1)).any()
    if are_scores and np.abs(residuals).max() > 1e-6:
        return float(residuals @ residuals / np.abs(residuals).sum())
    return 1.0
