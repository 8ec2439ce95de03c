"""The likelihoods of passes, scores and grades, and what a fit says of the one that it used."""

import warnings

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

import irt
from irt.data import cells_of
from irt.models.families import PASS_FAIL, Continuous, Graded
from irt.models.families.graded import ability_information, cut_scores
from tests.support import frame, matrix_of, refused, simulate, with_trials

# Each cell has three trials.
SHARES = np.array([[[0.2, 0.5, 0.5], [1.0, 0.2, 0.2]], [[0.5, 0.5, 0.5], [1.0, 1.0, 0.2]]])


class RecordingBeta:
    """It stands for a random generator, and keeps the beta distribution that it is asked for."""

    def beta(self, a, b):
        self.distribution = stats.beta(a, b)
        self.precision = a + b
        return self.distribution.mean()


def test_simulated_scores_have_the_familys_mean_and_variance():
    mean = np.array([0.15, 0.8])
    trials = np.array([1, 3])
    random = RecordingBeta()
    totals = Continuous(0.2).simulate(mean, trials, random)
    assert totals == pytest.approx(trials * mean)
    assert random.distribution.var() == pytest.approx(0.2 * mean * (1 - mean) / trials)


def test_scores_noisier_than_passes_are_simulated_at_the_least_precision():
    random = RecordingBeta()
    Continuous(1.4).simulate(np.array([0.3]), 1, random)
    assert random.precision == pytest.approx([0.001])


def test_scores_with_a_mean_on_a_bound_are_simulated_on_it():
    scores = Continuous(0.2).simulate(np.array([0.0, 1.0]), 1, np.random.default_rng(0))
    assert scores == pytest.approx([0, 1], abs=1e-3)


def test_the_dispersion_scales_the_variance_the_information_and_the_likelihood():
    family = Continuous(0.4)
    mean = np.array([0.2])
    assert family.variance(mean) == pytest.approx([0.4 * 0.16])
    assert family.information(mean, np.array([3.0])) == pytest.approx([9 * 0.16 / 0.4])
    quasi = (0.7 * np.log(0.2) + 0.3 * np.log(0.8)) / 0.4
    assert family.log_likelihood(np.array([0.7]), mean) == pytest.approx([quasi])


def test_each_item_may_have_its_own_dispersion():
    family = Continuous(np.array([0.1, 0.2, 0.6]))
    assert family.learnt_dispersion == pytest.approx(0.3)
    assert family.of_items(np.array([2, 0])).dispersion == pytest.approx([0.6, 0.1])


def test_correlated_trials_of_scores_count_by_the_design_effect():
    cells = cells_of(with_trials(SHARES))
    shares = SHARES.reshape(4, 3)
    weight = 1 / (1 + 2 * 0.3) / 0.4
    gains, losses = Continuous(0.4).statistics(cells, 0.3)
    assert gains == pytest.approx(weight * shares.sum(axis=1), rel=1e-5)
    assert losses == pytest.approx(weight * (1 - shares).sum(axis=1), rel=1e-5)
    interior = Continuous(0.4).interior(cells, 0.3)
    assert interior == pytest.approx(weight * (shares * (1 - shares)).sum(axis=1), rel=1e-5)


def test_passes_and_failures_have_no_part_between_the_bounds():
    cells = cells_of(with_trials(SHARES == 0.5))
    assert Continuous(0.4).interior(cells, 0.3) == pytest.approx(np.zeros(4))


def test_one_fraction_among_passes_is_refused_by_their_family():
    with refused("fractions, not passes"):
        PASS_FAIL.statistics(cells_of(matrix_of([[1, 0, 0.5]])), 0.0)


def test_the_information_about_an_item_with_asymptotes_is_fishers():
    points = np.array([-1.5, 0.2, 1.0])
    n_responses = np.array([4.0, 9.0, 2.0])
    parameters = np.array([0.3, -0.4, -1.0, -2.0])

    def chance(parameters):
        log_slope, difficulty, guess, slip = parameters
        rise = expit(np.exp(log_slope) * (points - difficulty))
        return expit(guess) + expit(-guess) * expit(-slip) * rise

    shifts = 1e-5 * np.eye(4)
    slopes = np.array([chance(parameters + h) - chance(parameters - h) for h in shifts]) / 2e-5
    weights = n_responses / (chance(parameters) * (1 - chance(parameters)))
    counts = np.array([0.3 * n_responses, 0.7 * n_responses])[..., None]
    _, information = PASS_FAIL.item_derivatives(counts, points, parameters[:, None])
    assert information[..., 0] == pytest.approx((slopes * weights) @ slopes.T, rel=1e-6)


def test_the_grades_of_repeated_trials_are_counted_cell_by_cell():
    matrix = with_trials(SHARES)
    family = Graded.of(matrix, PASS_FAIL)
    cells = family.counted(cells_of(matrix), matrix)
    by_grade = np.array([[1, 2, 0], [2, 0, 1], [0, 3, 0], [1, 0, 2]])
    assert np.transpose(family.statistics(cells, 0.3)) == pytest.approx(by_grade / (1 + 2 * 0.3))


def test_the_worst_grade_that_occurs_gains_nothing_and_the_best_everything():
    family = Graded.of(with_trials(SHARES), PASS_FAIL)
    gained = 3 * (0.5 - 0.2) / (1 - 0.2) + 2
    margins = family.margins(np.array([[5.0], [3.0], [2.0]]))
    assert margins[:, 0] == pytest.approx([gained, 10 - gained])


def test_thresholds_average_the_difficulty_when_weighted_by_the_grades_beside_them():
    """The grades occur 4, 5 and 3 times, so the two cuts have the weights 9 and 8."""
    family = Graded.of(with_trials(SHARES), PASS_FAIL)
    columns = family.item_columns(np.array([[np.log(2)], [0.3], [np.log(1.7)]]))
    assert list(columns) == ["threshold_0.5", "threshold_1"]
    assert np.ravel(list(columns.values())) == pytest.approx([0.3 - 0.8 / 2, 0.3 + 0.9 / 2])


def test_the_first_gaps_are_those_between_the_logits_of_cumulative_shares():
    family = Graded.of(with_trials(SHARES), PASS_FAIL)
    log_gaps = family.rough_log_gaps(np.array([[5.0, 1.0], [0.0, 0.0], [1.0, 2.0]]))
    assert np.exp(log_gaps) == pytest.approx([logit(7 / 10.5) - logit(6.5 / 10.5)])


def test_the_information_in_a_grade_is_fishers():
    points = np.array([-1.0, 0.3, 2.0])
    thresholds = np.array([-0.8, 0.1, 1.4])

    def chances(ability):
        return -np.diff([1, *expit(1.7 * (ability - thresholds)), 0])

    expected = [
        (((chances(point + 1e-5) - chances(point - 1e-5)) / 2e-5) ** 2 / chances(point)).sum()
        for point in points
    ]
    information = ability_information(points, np.array([1.7]), thresholds[:, None])
    assert information[:, 0] == pytest.approx(expected)


def test_a_grade_that_cannot_occur_adds_no_information_and_has_no_score():
    chance = expit(1.7 * (0.3 - 0.9))
    information = ability_information(np.array([0.3]), np.array([1.7]), np.full((2, 1), 0.9))
    assert information[0, 0] == pytest.approx(1.7**2 * chance * (1 - chance))
    above, below = cut_scores(np.full((2, 1, 1), logit(chance)))
    assert above.ravel() == pytest.approx([0, 1 - chance])
    assert below.ravel() == pytest.approx([-chance, 0])


def matrix_with_grades(n_grades):
    return matrix_of(np.resize(np.arange(1, n_grades + 1) / 32, (2, 22)))


@pytest.mark.parametrize("n_grades", [2, 21])
def test_the_graded_model_takes_from_2_to_21_grades(n_grades):
    assert len(Graded.of(matrix_with_grades(n_grades), PASS_FAIL).shares) == n_grades


@pytest.mark.parametrize("n_grades", [1, 22])
def test_the_graded_model_refuses_fewer_grades_or_more(n_grades):
    with refused(f"takes 2 to 21 different grades, and these responses have {n_grades}\\."):
        Graded.of(matrix_with_grades(n_grades), PASS_FAIL)


@pytest.mark.parametrize(("difference", "n_grades"), [(3e-10, 2), (3e-9, 3)])
def test_responses_that_agree_to_nine_places_are_one_grade(difference, n_grades):
    matrix = irt.ResponseMatrix.from_wide(frame([[0.25, 0.25 + difference, 1.0]]))
    assert len(Graded.of(matrix, PASS_FAIL).shares) == n_grades


def test_a_subject_or_an_item_with_one_response_is_fitted_and_one_with_none_is_not():
    values = simulate(8, 12).matrix.wide().to_numpy(float, copy=True)
    values[0] = np.nan
    values[:, 0] = np.nan
    values[1, 3:] = np.nan
    values[:-1, 1] = np.nan
    fit = irt.fit(matrix_of(values))
    assert list(fit.subjects["ability"].isna()) == [True] + [False] * 7
    assert list(fit.items["difficulty"].isna()) == [True] + [False] * 11


@pytest.mark.parametrize(
    ("method", "group_spread", "is_noticed"),
    [("mml", 1, True), ("mml", 0, False), ("em", 1, False)],
)
def test_only_mml_on_grouped_items_says_that_it_ignores_groups(method, group_spread, is_noticed):
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        irt.fit(simulate(40, 9, group_spread=group_spread).matrix, "rasch", method)
    assert any("no group effect" in str(notice.message) for notice in notices) == is_noticed
