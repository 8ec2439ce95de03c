"""A grader's correction by labels, on cases that are small enough to work out by hand."""

import numpy as np
import pytest

from irt.stats.prediction_powered import Strata, corrected, labels_needed

NAN = np.nan


def correct(graded, labels, stratum=None, subject=None, guesses=None, weights=None):
    zeros = [0] * len(graded)
    subject = np.array(subject or zeros)
    return corrected(
        subject=subject,
        stratum=np.array(stratum or zeros),
        graded=np.array(graded, float),
        labels=np.array(labels, float),
        guesses=np.array(guesses or graded, float),
        weights=np.array(weights or [1] * len(graded), float),
        n_subjects=subject.max() + 1,
    )


def test_a_labels_residual_stands_for_its_share_of_the_stratum():
    result = correct([1] * 6, [1, 1, 0, NAN, NAN, NAN])
    mean = 2 / 3
    assert result.values == pytest.approx([mean + 2 / 3] * 2 + [mean - 4 / 3] + [mean] * 3)
    assert result.unseen == pytest.approx([(1 - 3 / 6) * (1.5 + 2 * 2 / 9) / 3**2])


def test_one_label_speaks_for_its_stratum_and_a_stratum_with_none_is_guessed():
    result = correct(
        graded=[1, 1, 0, 0],
        labels=[0, NAN, NAN, NAN],
        stratum=[0, 0, 1, 1],
        guesses=[0.9, 0.9, 0.2, 0.6],
        weights=[1, 1, 0.5, 0.25],
    )
    assert result.values == pytest.approx([0, 0, 0.2, 0.6])
    assert result.below == pytest.approx([(0.5 * 0.2 + 0.25 * 0.6) / 2.75])
    assert result.above == pytest.approx([(0.5 * 0.8 + 0.25 * 0.4) / 2.75])
    assert result.unseen == pytest.approx([0.5**2 * (1 - 1 / 2) * 1.5])


def test_a_subject_with_no_label_has_no_values():
    result = correct([1, 1, 1], [1, NAN, NAN], stratum=[0, 0, 1], subject=[0, 0, 1])
    assert np.isnan(result.values).tolist() == [False, False, True]


def test_a_slope_is_drawn_toward_all_subjects_as_by_ten_labels():
    """Centred, the first has x = +-0.1 and y = +-0.02, and the second x = +-0.2 and y = +-0.18."""
    result = correct(
        graded=[0.4, 0.6, 0.9, 0.3, 0.7, 0.1],
        labels=[0.28, 0.32, NAN, 0.42, 0.78, NAN],
        stratum=[0, 0, 0, 1, 1, 1],
        subject=[0, 0, 0, 1, 1, 1],
    )
    products = np.array([0.004, 0.072])
    squares = np.array([0.02, 0.08])
    slopes = (products + 10 * products.sum() / 4) / (squares + 10 * squares.sum() / 4)
    assert result.values[[2, 5]] == pytest.approx([0.3 + 0.4 * slopes[0], 0.6 - 0.4 * slopes[1]])


@pytest.mark.parametrize(("labels", "expected"), [([0.1, 0.7], 0.4 + 0.3), ([0.7, 0.1], 0.4)])
def test_a_slope_is_kept_from_zero_to_one(labels, expected):
    assert correct([0.4, 0.6, 0.8], [*labels, NAN]).values[2] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "error"),
    [
        ([0.1, 0.4, 0.4, 0.7], (0.09 + 0.09) / 0.6),
        ([0, 0.2, 0.2, 1], (0.35**2 + 2 * 0.15**2 + 0.65**2) / 1.3),
        ([0, 1, 1, 1], 1),
        ([0.5, 0.5, 0.5, 0.5], 1),
    ],
)
def test_a_typical_error_is_a_whole_pass_unless_scores_show_a_smaller_one(labels, error):
    result = correct([0.5] * 10, labels + [NAN] * 6)
    assert result.strata.typical_error == pytest.approx(error)
    assert result.unseen == pytest.approx([0.6 * (1.5 * error**2 + 2 * np.var(labels)) / 4**2])


STRATA = Strata(
    subject=np.array([0, 0, 1, 1]),
    n_responses=np.array([150.0, 50, 30, 90]),
    n_labels=np.array([2.0, 25, 0, 4]),
    variance=np.array([0.2, 0.1, 0.25, 0.05]),
    typical_error=0.6,
)


def largest_variance(k):
    variances = [0, 0]
    for subject, size, n_labels, variance in zip(*STRATA[:4], strict=True):
        share = size / STRATA.n_responses[STRATA.subject == subject].sum()
        n = min(max(k * share, n_labels), size)
        unseen = (1 - n / size) * (1.5 * 0.6**2 + 2 * variance) / n**2
        variances[subject] += share**2 * (variance * (1 / n - 1 / size) + unseen)
    return max(variances)


@pytest.mark.parametrize("k", [1, 2, 7, 40, 130, 199, 200])
def test_the_labels_needed_are_the_fewest_that_keep_every_subject_within_the_limit(k):
    assert labels_needed(STRATA, largest_variance(k) * 1.0001 + 1e-12) == k
