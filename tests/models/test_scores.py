"""The continuous and graded estimators."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.special import expit

import irt
from irt.data import cells_of
from irt.models.families import PASS_FAIL, Continuous, Graded
from irt.models.logistic import linear_predictor
from irt.models.mml.graded import GradedLikelihood
from irt.models.sufficient_statistics import SufficientStatistics
from tests.support import (
    DATA,
    covered,
    matrix_of,
    needs_data,
    refused,
    simulate,
    with_trials,
)
from tests.support.scores import grades, scores

BOTH = pytest.mark.parametrize(("draw", "model"), [(scores, "2pl"), (grades, "graded")])


def graded_evidence(matrix):
    family = Graded.of(matrix, PASS_FAIL)
    return SufficientStatistics.of(family.counted(cells_of(matrix), matrix), family)


def test_a_score_counts_as_so_many_passes_and_failures():
    cells = cells_of(with_trials(np.array([[[0.2, 0.6]]])))
    family = Continuous(0.25)
    # Two trials correlated at 1/3 are 1.5 responses, and each response is 4 coins.
    assert np.ravel(family.statistics(cells, 1 / 3)) == pytest.approx([0.4 * 6, 0.6 * 6])
    assert family.interior(cells, 1 / 3) == pytest.approx([(0.16 + 0.24) * 3])


def test_the_chances_of_three_grades_by_hand():
    family = Graded.of(matrix_of([[0, 0.5], [0.5, 1]]), PASS_FAIL)
    z, log_gap = np.array([[0.3]]), np.log([[2.0]])
    probabilities = [1 - expit(1.3), expit(1.3) - expit(-0.7), expit(-0.7)]
    assert np.exp(family.log_terms(z, log_gap)).ravel() == pytest.approx(probabilities)
    assert np.exp(family.log_means(z, log_gap))[0] == pytest.approx(
        probabilities[1] / 2 + probabilities[2]
    )


def test_the_graded_gradient_and_information_are_the_likelihoods():
    family, points = Graded.of(grades(30, 4).matrix, PASS_FAIL), np.linspace(-2, 2, 7)
    truth = np.array([0.2, -0.4, 0.1, 0.5, -0.3])

    def log_terms(one):
        return family.log_terms(linear_predictor(points, one[:, None]), one[2:, None])

    counts, other = 10 * np.exp(log_terms(truth)), truth + 0.3
    numeric = approx_fprime(other, lambda one: (counts * log_terms(one)).sum())
    assert family.item_derivatives(counts, points, other[:, None])[0].ravel() == pytest.approx(
        numeric, abs=1e-3
    )
    bend = approx_fprime(
        truth, lambda one: family.item_derivatives(counts, points, one[:, None])[0].ravel(), 1e-5
    )
    assert family.item_derivatives(counts, points, truth[:, None])[1][..., 0] == pytest.approx(
        -bend, abs=1e-2
    )


def test_the_marginal_gradient_with_unused_grades():
    evidence = graded_evidence(grades(8, 5).matrix)
    assert (evidence.per_item == 0).any()
    marginal = GradedLikelihood.of(evidence, evidence.family)
    at = marginal.start + 0.1
    numeric = approx_fprime(
        at.ravel(), lambda v: marginal.value_and_gradient(v.reshape(at.shape))[0]
    )
    assert marginal.value_and_gradient(at)[1].ravel() == pytest.approx(numeric, abs=1e-4)


@pytest.mark.parametrize("shape", [(8, 600), (200, 40), (300, 400)])
@pytest.mark.parametrize("dispersion", [0.02, 0.3])
def test_the_dispersion_is_recovered(shape, dispersion):
    fit = irt.fit(scores(*shape, dispersion=dispersion).matrix)
    assert fit.details["dispersion"] == pytest.approx(dispersion, rel=0.1)


@BOTH
def test_parameters_are_recovered(draw, model):
    truth = draw(300, 60)
    fit = irt.fit(truth.matrix, model)
    assert fit.converged
    assert np.corrcoef(fit.subjects["ability"], truth.ability)[0, 1] > 0.96
    assert np.corrcoef(fit.items["difficulty"], truth.difficulty)[0, 1] > 0.98
    assert np.corrcoef(fit.items["discrimination"], truth.slope)[0, 1] > 0.85
    assert np.abs(fit.predict().to_numpy() - truth.probability).mean() < 0.04
    assert fit.subjects["infit"].median() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("draw", "model", "options"),
    [
        (scores, "2pl", {}),
        (scores, "2pl", {"on_bounds": 0.4}),
        (scores, "2pl", {"group_spread": 0.7}),
        (grades, "2pl", {}),
        (grades, "graded", {}),
        (grades, "graded", {"group_spread": 0.7}),
    ],
)
def test_intervals_of_ability_are_neither_narrow_nor_wide(draw, model, options):
    truths = [draw(20, 120, seed, **options) for seed in range(12)]
    abilities, difficulties = np.mean(
        [covered(irt.fit(t.matrix, model), t) for t in truths], axis=0
    )
    assert 0.91 <= abilities <= 0.985
    assert difficulties >= 0.88


@pytest.mark.parametrize("model", ["2pl", "graded"])
def test_copied_trials_add_nothing(model):
    shares = grades(20, 60).matrix.wide().to_numpy()
    once, thrice = (
        irt.fit(matrix_of(shares), model),
        irt.fit(with_trials(shares[..., None].repeat(3, 2)), model),
    )
    assert thrice.details["trial_correlation"] == 1
    assert thrice.subjects["se"].mean() == pytest.approx(once.subjects["se"].mean(), rel=0.03)


def test_independent_trials_count_in_full():
    mean = scores(20, 60).probability[..., None].repeat(4, 2)
    fit = irt.fit(with_trials(np.random.default_rng(1).beta(9 * mean, 9 * (1 - mean))))
    assert fit.details["trial_correlation"] < 0.08
    assert fit.details["dispersion"] == pytest.approx(0.1, rel=0.1)


@BOTH
def test_neither_order_nor_direction_matters(draw, model):
    shares = draw(15, 40).matrix.wide()
    turned = shares.set_axis(shares.index[::-1]).set_axis(shares.columns[::-1], axis=1)
    matrix = irt.ResponseMatrix.from_wide(10 - 10 * turned, max_score=10, lower_is_better=True)
    first, second = irt.fit(irt.ResponseMatrix.from_wide(shares), model), irt.fit(matrix, model)
    assert second.subjects["ability"].to_numpy()[::-1] == pytest.approx(
        first.subjects["ability"], abs=2e-3
    )


def test_two_grades_are_the_2pl():
    matrix = simulate(300, 8).matrix
    graded, usual = (irt.fit(matrix, model, "mml") for model in ("graded", "2pl"))
    pd.testing.assert_frame_equal(graded.items[usual.items.columns], usual.items, atol=2e-3)
    assert graded.information([0, 1]).tolist() == pytest.approx(usual.information([0, 1]), rel=0.01)


@pytest.mark.parametrize(
    ("model", "method"),
    [("2pl", "em"), ("rasch", "em"), ("3pl", "em"), ("graded", "em"), ("graded", "mml")],
)
@pytest.mark.parametrize(
    "values",
    [
        [[0.5, 0.5], [0.5, 0.25]],
        [[0, 0.5, 1], [0, 0.5, 1], [0, 0.5, 1]],
        [[0.25, np.nan, 1], [np.nan, 0.75, 1], [0, 0.25, 1], [np.nan] * 3],
        np.add.outer(np.arange(6), np.arange(6)) / 10,
    ],
)
def test_degenerate_scores_give_finite_predictions(values, model, method):
    fit = irt.fit(matrix_of(values), model, method)
    assert np.isfinite(fit.predict()).all(axis=None)
    assert np.isfinite(fit.information([-1, 1])).all()


def test_an_unused_grade_has_no_threshold_of_its_own():
    wide = 1 + 4 * grades(400, 6).matrix.wide()
    wide["q0000"], wide["q0001"] = wide["q0000"].replace(3, 4), wide["q0001"].replace(5, 4)
    items = irt.fit(
        irt.ResponseMatrix.from_wide(wide, min_score=1, max_score=5), "graded", "mml"
    ).items
    assert items.loc["q0000", "threshold_3"] == items.loc["q0000", "threshold_4"]
    assert items.filter(like="threshold_").isna().to_numpy().sum() == 1
    assert np.isnan(items.loc["q0001", "threshold_5"])


def test_what_would_have_to_round_is_refused():
    matrix = scores(5, 30).matrix
    for options, words in (
        ({"method": "mml"}, "only to passes"),
        ({"model": "partial"}, "default model"),
        ({"model": "graded"}, "have 150"),
    ):
        with refused(words):
            irt.fit(matrix, **options)


@BOTH
def test_nuts_agrees(draw, model):
    pytest.importorskip("pyro")
    matrix = draw(25, 20).matrix
    fast, sampled = irt.fit(matrix, model), irt.fit(matrix, model, "nuts", draws=80, chains=1)
    for table, column in (("subjects", "ability"), ("items", "difficulty")):
        ours, theirs = getattr(fast, table), getattr(sampled, table)
        assert ((ours[column] - theirs[column]) / theirs["se"]).abs().mean() < 0.3
        assert (ours["se"] / theirs["se"]).median() == pytest.approx(1, abs=0.2)
    assert list(sampled.items) == list(fast.items)
    assert (fast.predict() - sampled.predict()).abs().mean(axis=None) < 0.015


@needs_data
def test_the_graded_model_matches_mirt():
    folder = DATA / "matrices/science"
    wide, mirt = (
        pd.read_csv(folder / "responses.csv.gz"),
        pd.read_csv(folder / "reference.csv", index_col=0),
    )
    fit = irt.fit(irt.ResponseMatrix.from_wide(wide, min_score=1, max_score=4), "graded", "mml")
    items = fit.items.loc[mirt.index]
    assert fit.log_likelihood == pytest.approx(-1608.87, abs=0.01)
    assert items["discrimination_se"].tolist() == pytest.approx(mirt["a_se"], abs=0.012)
    thresholds = -mirt[["d1", "d2", "d3"]].div(mirt["a"], axis=0).to_numpy()
    assert items.filter(like="threshold_").to_numpy() == pytest.approx(thresholds, abs=0.01)


@needs_data
def test_ability_on_whole_benchmarks_is_epochs_index():
    fit = irt.fit(irt.read(DATA / "matrices/epoch/scores.csv"))
    index = pd.read_csv(DATA / "matrices/epoch/subjects.csv", index_col=0)["eci"]
    assert fit.subjects["ability"].corr(index, method="spearman") > 0.995
