"""Marginal maximum likelihood, held against plain sums over its 61 points."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import irt
from irt.data import cells_of
from irt.models.families import PASS_FAIL, Graded
from irt.models.mml import engine
from irt.models.mml.binary import BinaryLikelihood
from irt.models.mml.graded import GradedLikelihood
from irt.models.sufficient_statistics import SufficientStatistics
from tests.support import frame, matrix_of, simulate
from tests.support.scores import grades

POINTS = np.linspace(-6, 6, 61)
WEIGHTS = stats.norm.pdf(POINTS) / stats.norm.pdf(POINTS).sum()
THRESHOLDS = ["threshold_2", "threshold_3", "threshold_4", "threshold_5"]


def joint_probabilities(outcomes, chances):
    """Return subjects x points, from the chances of each outcome (outcomes x points x items)."""
    items = np.arange(outcomes.shape[1])
    return np.array([WEIGHTS * chances[row, :, items].prod(axis=0) for row in outcomes])


def posterior_of(outcomes, chances):
    joint = joint_probabilities(outcomes, chances)
    return joint / joint.sum(axis=1, keepdims=True)


def penalty_of(likelihood, parameters):
    _, log_likelihood = likelihood.posterior(parameters)
    value, _ = likelihood.value_and_gradient(parameters)
    return log_likelihood - value


def binary_likelihood(passes, n_parameters):
    statistics = SufficientStatistics.of(cells_of(matrix_of(passes)), PASS_FAIL)
    return BinaryLikelihood.of(statistics, n_parameters)


def matrix_of_grades(values):
    return irt.ResponseMatrix.from_wide(frame(values), min_score=1, max_score=5)


def graded_likelihood(values):
    matrix = matrix_of_grades(values)
    family = Graded.of(matrix, PASS_FAIL)
    statistics = SufficientStatistics.of(family.counted(cells_of(matrix), matrix), family)
    return GradedLikelihood.of(statistics, family)


def grades_with_gaps():
    """The first four items never give: a 1; a 5; a 3; and a 1, a 3 or a 5."""
    values = np.rint(1 + 4 * grades(150, 7).matrix.wide().rank(pct=True).to_numpy()).astype(int)
    values[:, 0] = np.maximum(values[:, 0], 2)
    values[:, 1] = np.minimum(values[:, 1], 4)
    values[values[:, 2] == 3, 2] = 2
    values[:, 3] = np.where(values[:, 3] > 2, 4, 2)
    return values


def assert_informations_match_direct_sums(likelihood, outcomes):
    parameters = likelihood.start + np.random.default_rng(0).normal(0, 0.2, likelihood.start.shape)
    steps = 1e-5 * np.eye(len(parameters))[:, :, None]
    differences = [
        likelihood.log_terms(parameters + step) - likelihood.log_terms(parameters - step)
        for step in steps
    ]
    scores = np.array(differences) / 2e-5  # parameters x outcomes x points x items
    chances = np.exp(likelihood.log_terms(parameters))
    posterior = posterior_of(outcomes, chances)

    complete = np.einsum("k,okj,pokj,qokj->pqj", posterior.sum(axis=0), chances, scores, scores)
    complete += np.eye(len(parameters))[:, :, None] * likelihood.precision
    assert likelihood.complete_information(parameters) == pytest.approx(complete, abs=1e-4)

    missing = 0
    for row, weights in zip(outcomes, posterior, strict=True):
        of_items = [scores[:, outcome, :, item] for item, outcome in enumerate(row)]
        at_points = np.stack(of_items, axis=1).reshape(parameters.size, -1)
        missing += np.cov(at_points, aweights=weights, ddof=0)
    assert likelihood.missing_information(parameters) == pytest.approx(missing, abs=1e-4)


@pytest.mark.parametrize("n_parameters", [2, 3, 4])
def test_the_informations_of_passes_are_sums_over_the_posteriors(n_parameters):
    passes = np.random.default_rng(0).random((12, 3)) < [0.3, 0.6, 1]
    assert_informations_match_direct_sums(binary_likelihood(passes, n_parameters), 1 - passes)


def test_the_informations_of_grades_are_sums_over_the_posteriors():
    values = grades_with_gaps()[:30]
    assert_informations_match_direct_sums(graded_likelihood(values), values - 1)


def test_only_an_item_with_one_outcome_has_a_prior():
    likelihood = binary_likelihood([[1, 0, 1, 0], [1, 0, 1, 1], [1, 0, 0, 0]], 4)
    parameters = np.random.default_rng(0).normal(size=(4, 4))
    typical = np.array([[1], [0], [-2], [-3]])
    sd = np.array([[1], [5], [1], [1]])
    expected = (((parameters[:, :2] - typical) / sd) ** 2).sum() / 2
    assert penalty_of(likelihood, parameters) == pytest.approx(expected)


def test_only_an_item_with_one_grade_and_a_closed_gap_have_a_prior():
    likelihood = graded_likelihood([[1, 3, 1], [2, 3, 2], [3, 3, 2], [4, 3, 4], [5, 3, 5]])
    parameters = np.random.default_rng(0).normal(size=(5, 3))
    slope, intercept, *log_gaps = parameters[:, 1]
    of_one_grade = (slope - 1) ** 2 + (intercept / 5) ** 2 + np.square(log_gaps).sum()
    of_unused_three = parameters[3, 2] ** 2
    assert penalty_of(likelihood, parameters) == pytest.approx((of_one_grade + of_unused_three) / 2)


@pytest.mark.parametrize(("grade", "threshold"), [(1, 2), (2, 2), (3, 3), (5, 5)])
def test_an_item_with_one_grade_has_just_the_threshold_beside_it(grade, threshold):
    values = grades_with_gaps()[:60]
    values[:, 0] = grade
    item = irt.fit(matrix_of_grades(values), "graded", "mml").items.iloc[0]
    assert item[THRESHOLDS].dropna().to_dict() == pytest.approx(
        {f"threshold_{threshold}": item["difficulty"]}
    )
    assert (item["difficulty"] > 0) == (grade == 1)


@pytest.fixture(scope="module")
def gapped_fit():
    return irt.fit(matrix_of_grades(grades_with_gaps()), "graded", "mml")


def test_unused_grades_have_no_threshold_at_the_ends_and_share_one_between(gapped_fit):
    thresholds = gapped_fit.items[THRESHOLDS].to_numpy()
    for given, of_item in zip(grades_with_gaps().T, thresholds, strict=True):
        assert list(~np.isnan(of_item)) == [min(given) < k <= max(given) for k in (2, 3, 4, 5)]
    assert thresholds[2:4, 1] == pytest.approx(thresholds[2:4, 2])


def test_the_difficulty_weighs_the_thresholds_of_the_grades_that_an_item_gave(gapped_fit):
    values = grades_with_gaps()
    for given, (_, item) in zip(values.T, gapped_fit.items.iterrows(), strict=True):
        above_the_lowest = np.unique(given)[1:]
        thresholds = [item[f"threshold_{grade}"] for grade in above_the_lowest]
        n_beside = [np.isin(values, [grade - 1, grade]).sum() for grade in above_the_lowest]
        assert item["difficulty"] == pytest.approx(np.average(thresholds, weights=n_beside))


def test_the_graded_table_gives_the_likelihood_and_the_abilities(gapped_fit):
    thresholds = gapped_fit.items[THRESHOLDS].fillna({"threshold_2": -99, "threshold_5": 99})
    slope = gapped_fit.items["discrimination"].to_numpy()
    reaching = expit(slope * (POINTS[:, None] - thresholds.to_numpy().T[:, None]))
    chances = -np.diff(reaching, axis=0, prepend=1, append=0)
    outcomes = grades_with_gaps() - 1
    marginal = joint_probabilities(outcomes, chances).sum(axis=1)
    assert gapped_fit.converged
    assert gapped_fit.log_likelihood == pytest.approx(np.log(marginal).sum())

    posterior = posterior_of(outcomes, chances)
    ability = posterior @ POINTS
    variance = (posterior * (POINTS - ability[:, None]) ** 2).sum(axis=1)
    assert gapped_fit.subjects["ability"].to_numpy() == pytest.approx(ability)
    assert gapped_fit.subjects["se"].to_numpy() == pytest.approx(np.sqrt(variance))
    expected_share = np.tensordot([0, 0.25, 0.5, 0.75, 1], chances, 1)
    assert gapped_fit.curves(POINTS).to_numpy() == pytest.approx(expected_share, abs=1e-4)


@pytest.mark.parametrize("model", ["rasch", "2pl"])
def test_the_errors_of_a_large_fit_take_the_abilities_as_known(model, monkeypatch):
    monkeypatch.setattr(engine, "_FULL_INFORMATION_UP_TO", 5)
    matrix = simulate(200, 6).matrix
    items = irt.fit(matrix, model, "mml").items
    slope, difficulty = items[["discrimination", "difficulty"]].to_numpy().T
    p = expit(slope * (POINTS[:, None] - difficulty))
    n_at_point = posterior_of(matrix.wide().to_numpy(int), np.array([1 - p, p])).sum(axis=0)
    design = np.array([POINTS, np.ones(61)])
    information = np.einsum("k,kj,pk,qk->jpq", n_at_point, p * (1 - p), design, design)
    if model == "rasch":
        information[:, 0, 0] = information[:, 0, 0].sum()
        information *= np.eye(2)

    covariance = np.linalg.inv(information)
    gradient = np.array([-difficulty / slope, -1 / slope])  # of -intercept / slope
    variance = np.einsum("pj,jpq,qj->j", gradient, covariance, gradient)
    assert items["se"].to_numpy() ** 2 == pytest.approx(variance, rel=1e-5)
    assert items["discrimination_se"].to_numpy() ** 2 == pytest.approx(covariance[:, 0, 0], 1e-5)


def test_no_ability_is_known_better_than_the_points_are_spaced(monkeypatch):
    monkeypatch.setattr(engine, "_FULL_INFORMATION_UP_TO", 5)  # It is quicker.
    random = np.random.default_rng(0)
    logits = 6 * (np.linspace(-1.5, 1.5, 20)[:, None] - random.uniform(-1.5, 1.5, 300))
    fit = irt.fit(matrix_of(random.random(logits.shape) < expit(logits)), "rasch", "mml")
    assert fit.subjects["se"].min() == pytest.approx(stats.uniform(scale=0.2).std())


@pytest.mark.parametrize(
    ("slopes", "is_reached", "cause"),
    [
        ([20.5, -20.5, 19.5], True, "2 slopes ran off"),
        ([20.5, -20.5, 19.5], False, "2 slopes ran off"),
        ([19.5, -19.5, 1], False, "its search stalled"),
    ],
)
def test_a_slope_past_20_or_a_stalled_search_is_a_failure(slopes, is_reached, cause):
    maximum = engine._Maximum(np.array([slopes, [50, 50, 50]]), 10, is_reached)
    assert cause in engine._advice(maximum)
