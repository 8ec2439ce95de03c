"""Regressions, tails and terms on lopsided inputs, against the same figures found another way."""

import itertools
import string

import numpy as np
import pytest
from scipy import optimize, sparse, stats
from scipy.special import expit, logit

from irt.stats.regression import logistic_mode, meta_regression
from irt.stats.ridge import balanced_folds, cross_validated_ridge
from irt.stats.robust import auc
from irt.stats.tails import saddlepoint_p
from irt.stats.terms import Vocabulary

VARIANCES = np.array([0.5, 1, 2, 0.25])


def test_the_excess_variance_of_a_mean_is_dersimonian_and_lairds():
    values = np.array([1.0, 4, -2, 3])
    w = 1 / VARIANCES
    misfit = w @ (values - np.average(values, weights=w)) ** 2
    excess = (misfit - 3) / (w.sum() - w @ w / w.sum())
    result = meta_regression(np.ones((4, 2)), values, VARIANCES)  # The columns are the same.
    assert (result.excess_variance, result.degrees_of_freedom) == pytest.approx((excess, 3))
    mean = np.average(values, weights=1 / (VARIANCES + excess))
    assert result.coefficients.sum() == pytest.approx(mean)


@pytest.mark.parametrize("design", [np.ones((4, 1)), np.eye(4)], ids=["close", "saturated"])
def test_values_that_fit_within_their_errors_have_no_excess_variance(design):
    result = meta_regression(design, np.array([1.0, 1.1, 0.9, 1]), VARIANCES)
    assert result.excess_variance == 0
    assert result.covariance == pytest.approx(np.linalg.inv(design.T / VARIANCES @ design))


def test_the_logistic_mode_maximises_the_posterior():
    random = np.random.default_rng(0)
    design = np.column_stack([np.ones(30), random.normal(1, 2, 30), np.zeros(30)])
    outcomes = random.random(30) < expit(design @ [-1, 1, 0])
    centre = np.array([0.5, -1, 2])
    sd = np.array([3, 0.2, 1.5])

    def loss(b):
        z = design @ b
        return np.sum(np.logaddexp(0, z) - outcomes * z) + np.sum(((b - centre) / sd) ** 2) / 2

    expected = optimize.minimize(loss, centre).x
    assert logistic_mode(design, outcomes, centre, sd) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_each_fold_is_predicted_under_the_prior_that_is_best_on_the_others(seed):
    random = np.random.default_rng(seed)
    design = random.normal(2, 1, (24, 3))
    values = 3 + design @ [0.4, -0.3, 0] + random.normal(size=24)
    weights = random.lognormal(0, 1, 24)
    folds = np.arange(24) % 4
    priors = [np.full(3, sd) for sd in (0.03, 0.1, 0.2, 0.4, 3.0)]
    full = np.column_stack([np.ones(24), design])

    def solved(rows, sd):
        weighted = full[rows].T * weights[rows]
        curvature = weighted @ full[rows] + np.diag([0, *sd**-2])
        return np.linalg.solve(curvature, weighted @ values[rows])

    predicted = np.array(
        [[full[row] @ solved(folds != folds[row], sd) for row in range(24)] for sd in priors]
    )
    errors = weights * (values - predicted) ** 2
    ridge = cross_validated_ridge(sparse.csr_array(design), values, weights, folds, priors)
    for row in range(24):
        others = folds != folds[row]
        best = errors[:, others].sum(axis=1).argmin()
        expected = predicted[best, row] - np.average(values[others], weights=weights[others])
        assert ridge.held_out[row] == pytest.approx(expected, abs=1e-3)
    expected = solved(folds >= 0, priors[errors.sum(axis=1).argmin()])
    assert [ridge.intercept, *ridge.coefficients] == pytest.approx(expected, abs=1e-3)


def test_the_largest_group_is_dealt_first():
    folds = balanced_folds(np.repeat(range(4), [1, 2, 3, 6]), 2)
    assert np.bincount(folds).tolist() == [6, 6]


def test_the_area_counts_a_score_as_part_success_and_a_tie_as_half():
    outcomes = np.array([0.2, 1, 0, 0.7, 1])
    scores = np.array([1.0, 3, 3, 2, 5])
    pairs = np.outer(outcomes, 1 - outcomes)
    wins = (scores[:, None] > scores) + (scores[:, None] == scores) / 2
    assert auc(outcomes, scores) == pytest.approx(np.average(wins, weights=pairs))
    assert np.isnan(auc(np.ones(5), scores))


WEIGHTS = np.linspace(-1, 2, 40)
PROBABILITIES = np.linspace(0.4, 0.02, 40)
SD = np.sqrt(WEIGHTS**2 @ (PROBABILITIES * (1 - PROBABILITIES)))


def tail_by_hand(weights, total):
    x = total + weights @ PROBABILITIES

    def tilted(t):
        return expit(logit(PROBABILITIES) + t * weights)

    t = optimize.brentq(lambda t: weights @ tilted(t) - x, 0, 100)
    cumulant = np.log(1 - PROBABILITIES + PROBABILITIES * np.exp(t * weights)).sum()
    r = np.sqrt(2 * (t * x - cumulant))
    v = t * np.sqrt(weights**2 @ (tilted(t) * (1 - tilted(t))))
    return stats.norm.sf(r + np.log(v / r) / r)


def p_of(total, weights=WEIGHTS, probabilities=PROBABILITIES):
    return saddlepoint_p(weights[None], probabilities[None], np.array([total])).item()


@pytest.mark.parametrize("z", [0, 0.4, -1.49])
def test_within_one_and_a_half_deviations_the_tail_is_normal(z):
    assert p_of(z * SD) == pytest.approx(2 * stats.norm.sf(abs(z)))


@pytest.mark.parametrize("z", [1.51, -2, 3])
def test_further_out_it_is_the_sum_of_two_saddlepoint_tails(z):
    expected = tail_by_hand(WEIGHTS, abs(z) * SD) + tail_by_hand(-WEIGHTS, abs(z) * SD)
    assert p_of(z * SD) == pytest.approx(expected, rel=1e-3)


def test_the_largest_possible_sum_gets_chernoffs_bound_which_is_then_exact():
    """Six passes at 0.2 each. No sum is as far below the mean."""
    assert p_of(6 * 0.8, np.ones(6), np.full(6, 0.2)) == pytest.approx(0.2**6, rel=0.01)


def test_a_term_must_be_in_five_texts_and_the_commonest_comes_first():
    vocabulary = Vocabulary.of(["zebra ant"] * 5 + ["zebra moth moth"] * 4 + ["zebra"] * 2 + [""])
    assert vocabulary.terms == ["zebra", "ant"]
    assert vocabulary.idf == pytest.approx(1 + np.log([12 / 11, 12 / 5]))


def test_each_text_is_scaled_to_length_one_by_itself():
    vocabulary = Vocabulary(["ant", "bee"], idf=np.array([1.5, 4]))
    rows = vocabulary.weights(["ant ant bee", "moth", "bee"]).toarray()
    first = np.array([(1 + np.log(2)) * 1.5, 4])
    assert rows == pytest.approx(np.array([first / np.linalg.norm(first), [0, 0], [0, 1]]))
    assert vocabulary.weights(["moth"]).toarray().tolist() == [[0, 0]]


def test_at_most_twenty_thousand_terms_are_kept():
    words = map("".join, itertools.product(string.ascii_lowercase, repeat=4))
    text = " ".join(itertools.islice(words, 20_010))
    assert len(Vocabulary.of([text] * 5).terms) == 20_000
