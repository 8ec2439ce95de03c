"""Prediction-powered inference: a grader's verdicts, corrected by trusted labels of some.

The grader is a judge that may err, such as a language model. Its verdict is known for every
response, and the true result, or label, for only a few.

Each subject's responses are split into strata by the grader's verdict, and each stratum is
corrected by its own labels. So labels need only be a random sample within each verdict, and any mix
of labelled passes and failures gives the same figure, on average.

Verdicts and labels run from 0 to 1. A stratum has N responses, of which n have a label, and its
weight W is its share of its subject's responses.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints, ratio, sum_by

_BORROWED_LABELS = 10  # A subject's slope is drawn toward all subjects' as by so many labels.
_MISSED_ERRORS = 1.5  # errors of the grader that a stratum's labels may have missed


class Strata(NamedTuple):
    """What is known of the strata. Each array has an entry for each stratum.

    Attributes:
        subject: The code of the subject whose responses it holds.
        n_responses: N.
        n_labels: n.
        variance: s^2, the mean square of its labels about their fitted line; NaN if it has none.
        typical_error: e, the size of one error of the grader. It is 1 unless the labels are scores.
    """

    subject: Ints
    n_responses: Floats
    n_labels: Floats
    variance: Floats
    typical_error: float

    def weights(self) -> Floats:
        """Return W, each stratum's share of its subject's responses."""
        totals = np.bincount(self.subject, self.n_responses)
        return np.asarray(self.n_responses / totals[self.subject])

    def unseen_variance(self) -> Floats:
        """Return what each adds to the variance of its subject's mean, beyond what labels show.

            W^2 (1 - n / N) (a e^2 + 2 s^2) / n^2

        The term a e^2 allows for a = 1.5 errors that are too rare to be among the n labels. The
        term 2 s^2 allows for the line's having been fitted on those same labels. A stratum with no
        label adds 0 here, and is allowed for by `Corrected.below` and `above`.
        """
        allowance = _MISSED_ERRORS * self.typical_error**2 + 2 * self.variance
        share_unlabelled = 1 - self.n_labels / self.n_responses
        variance = ratio(self.weights() ** 2 * share_unlabelled * allowance, self.n_labels**2)
        return np.asarray(np.nan_to_num(variance))


class Corrected(NamedTuple):
    """Responses as the labels correct them.

    Attributes:
        values: For each response, a value whose mean estimates the mean of the true labels. It may
            lie outside 0 to 1, and is NaN for a subject with no label.
        unseen: For each subject, the variance of its mean that the values' spread does not show.
        below: For each subject, how far below its mean the truth could lie, since some of its
            strata have no label.
        above: How far above it could lie.
        strata: What the correction rests on.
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
    """Correct each verdict x of the grader by the labels y of its stratum.

        value = g + (y - g) N / n  where the response has a label, and g elsewhere
        g = mean(y) + b (x - mean(x))

    The means are over the stratum's labelled responses. The slope b, from 0 to 1, is the subject's
    within strata, and matters only for scores. The values' mean is the stratified PPI++ estimate
    (Fisch and others, 2024). An interval or a paired test can treat the values as ordinary
    responses, and need only add `unseen` to the variance that it finds.

    Args:
        subject: Each response's subject, as a code below `n_subjects`.
        stratum: Each response's stratum, counted from 0 over all subjects.
        graded: Each response's verdict x.
        labels: Each response's label y, or NaN.
        guesses: The value that each response gets if its stratum has no label, though its subject
            has some. Its truth may then be anything from 0 to 1.
        weights: Each response's weight in its subject's mean. Only `below` and `above` use it. They
            are how far that mean would move if every guess were 0, or were 1.
        n_subjects: How many subjects there are.
    """
    n_strata = int(stratum.max(initial=-1)) + 1
    subject_of_stratum = np.zeros(n_strata, int)
    subject_of_stratum[stratum] = subject
    is_labelled = ~np.isnan(labels)
    stratum_of_label = stratum[is_labelled]
    n_labels = sum_by(stratum_of_label, n_strata)
    n_responses = sum_by(stratum, n_strata)

    # Fit g, and add each label's residual for the N / n responses that it stands for.
    mean_graded = ratio(sum_by(stratum_of_label, n_strata, graded[is_labelled]), n_labels)
    mean_label = ratio(sum_by(stratum_of_label, n_strata, labels[is_labelled]), n_labels)
    centred_graded = graded - mean_graded[stratum]
    centred_labels = labels[is_labelled] - mean_label[stratum_of_label]
    slope = _slopes(subject[is_labelled], centred_graded[is_labelled], centred_labels, n_subjects)
    values = mean_label[stratum] + slope[subject] * centred_graded
    residuals = labels[is_labelled] - values[is_labelled]
    values[is_labelled] += residuals * ratio(n_responses, n_labels)[stratum_of_label]

    # Guess where no label speaks, and record how wrong that could be.
    is_unchecked = n_labels[stratum] == 0
    has_labels = sum_by(subject_of_stratum, n_subjects, n_labels) > 0
    values = np.where(is_unchecked & has_labels[subject], guesses, values)
    total_weight = np.maximum(sum_by(subject, n_subjects, weights), 1e-12)
    below = sum_by(subject, n_subjects, weights * is_unchecked * guesses) / total_weight
    above = sum_by(subject, n_subjects, weights * is_unchecked * (1 - guesses)) / total_weight

    variance = ratio(sum_by(stratum_of_label, n_strata, residuals**2), n_labels)
    typical_error = _typical_error(labels, residuals)
    strata = Strata(subject_of_stratum, n_responses, n_labels, variance, typical_error)
    unseen = sum_by(subject_of_stratum, n_subjects, strata.unseen_variance())
    return Corrected(values, unseen, below, above, strata)


def labels_needed(strata: Strata, most_variance: float) -> int:
    """Return the fewest random labels for each subject that keep every variance within a limit.

    The variance is that of a subject's corrected mean about what labelling everything would give:

        sum over its strata of W^2 s^2 (1 / n - 1 / N), plus `Strata.unseen_variance`

    Of k labels for the subject, a stratum gets n = k W, or keeps its own if they are more, and
    never has over N. Every stratum's variance must be known, so the caller supplies one where there
    is no label.
    """
    weights = strata.weights()

    def is_enough(k: int) -> bool:
        n_labels = np.clip(k * weights, strata.n_labels, strata.n_responses)
        variances = weights**2 * strata.variance * (1 / n_labels - 1 / strata.n_responses)
        variances += strata._replace(n_labels=n_labels).unseen_variance()
        return bool(np.bincount(strata.subject, variances).max() <= most_variance)

    most_responses = int(np.bincount(strata.subject, strata.n_responses).max())
    return 1 + bisect_left(range(1, most_responses), True, key=is_enough)


def _slopes(subject: Ints, graded: Floats, labels: Floats, n_subjects: int) -> Floats:
    """Return each subject's slope sum x y / sum x^2, from values centred in their strata.

    Each sum gains 10 times its mean term over all subjects, which steadies a subject that has few
    labels. The slope is kept from 0 to 1.
    """

    def sum_with_borrowed(products: Floats) -> Floats:
        mean = products.sum() / max(len(products), 1)
        return np.asarray(sum_by(subject, n_subjects, products) + _BORROWED_LABELS * mean)

    slopes = sum_with_borrowed(graded * labels) / (sum_with_borrowed(graded**2) + 1e-12)
    return np.asarray(slopes.clip(0, 1))


def _typical_error(labels: Floats, residuals: Floats) -> float:
    """Return sum r^2 / sum |r| for scores with residuals r, and otherwise a whole pass: 1."""
    are_scores = ((labels > 0) & (labels < 1)).any()
    if are_scores and np.abs(residuals).max() > 1e-6:
        return float(residuals @ residuals / np.abs(residuals).sum())
    return 1.0
