"""What is read from a fit, on fits whose parameters are set by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit

import irt
from irt.models.draws import Draws
from irt.models.fitting import fit_of
from irt.models.migrations import table_from_format_2
from irt.models.nodes import Nodes
from irt.models.prediction import Curves, GroupEffects, Predictor, Skills
from irt.models.rescaling import rescaled
from irt.models.result import draws_of, predictor_of, trial_correlation_of, with_arrays
from irt.models.tables import labelled_table, with_bounds
from tests.support import matrix_of, refused, simulate

NODES = Nodes(-3.0, 0.25, 25)
SLOPE = np.array([0.7, 1.6, 1.1])
DIFFICULTY = np.array([-0.8, 0.3, 1.2])
ABILITY = np.array([-0.6, 0.2, 1.9])
SE = np.array([0.3, 0.5, 0.8])
Z95 = stats.norm.ppf(0.975)


def rise_at(abilities):
    return expit(SLOPE * (np.asarray(abilities, float)[:, None] - DIFFICULTY))


def known_fit(**item_columns):
    items = {"difficulty": DIFFICULTY, "se": SE, "discrimination": SLOPE, "discrimination_se": SE}
    floor = item_columns.get("floor", 0)
    ceiling = item_columns.get("ceiling", 1)
    curves = Curves(NODES, logit(floor + (ceiling - floor) * rise_at(NODES.points)))
    bound = np.zeros(3, int)
    is_fitted = np.ones(3, bool)
    subject_ids = pd.Index(list("abc"), name="subject")
    item_ids = pd.Index(list("xyz"), name="item")
    return irt.Fit(
        labelled_table({"ability": ABILITY, "se": SE}, bound, subject_ids, is_fitted),
        labelled_table(items | item_columns, bound, item_ids, is_fitted),
        "2pl",
        "em",
        True,
        -5.0,
        {},
        Predictor(curves, ABILITY, SE),
    )


def test_reliability_is_the_variance_over_itself_plus_the_mean_squared_error():
    assert known_fit().reliability == pytest.approx(
        ABILITY.var() / (ABILITY.var() + np.mean(SE**2))
    )


@pytest.mark.parametrize("ceiling", [None, np.array([0.95, 0.8, 0.9])])
def test_past_the_nodes_a_curve_keeps_between_its_floor_and_its_ceiling(ceiling):
    floor = np.array([0.25, 0.1, 0.4])
    fit = known_fit(floor=floor) if ceiling is None else known_fit(floor=floor, ceiling=ceiling)
    top = 1 if ceiling is None else ceiling
    abilities = [-40, -4.5, 0.4, 4.5, 40]
    expected = floor + (top - floor) * rise_at(abilities)
    assert fit.curves(abilities).to_numpy() == pytest.approx(expected, abs=1e-5)


def test_an_item_without_a_floor_of_its_own_runs_from_0_to_1():
    fit = known_fit()
    fit = replace(fit, items=fit.items.assign(floor=np.nan, ceiling=np.nan))
    assert fit.curves([-5, 5]).to_numpy() == pytest.approx(rise_at([-5, 5]), abs=1e-5)


def test_an_item_that_was_not_fitted_gives_no_information():
    fit = known_fit(difficulty=np.array([-0.8, np.nan, 1.2]))
    p = rise_at([0.4])[0]
    assert fit.information(0.4).item() == pytest.approx((SLOPE**2 * p * (1 - p))[::2].sum(), 1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_information_of_grades_leaves_out_those_that_an_item_never_gave(sign):
    thresholds = sign * np.array([[np.nan, -0.5, 0.9], [-1, 0.2, np.nan], [-0.7, 0.1, 1.5]])
    columns = {f"threshold_{grade}": column for grade, column in enumerate(thresholds.T, 1)}
    expected = 0
    for slope, of_item in zip(sign * SLOPE, thresholds, strict=True):
        reaching = np.array([1, *expit(slope * (0.4 - of_item[~np.isnan(of_item)])), 0])
        derivatives = slope * reaching * (1 - reaching)
        expected += (np.diff(derivatives) ** 2 / -np.diff(reaching)).sum()
    fit = known_fit(discrimination=sign * SLOPE, **columns)
    assert fit.information(0.4).item() == pytest.approx(expected)


def test_ranks_count_from_1_for_the_highest_ability():
    ability = np.array([[[0, 1, 2], [0, 1, 2]], [[0, 2, 1], [1, 0, 2]]])
    fit = known_fit()
    fit = with_arrays(fit, predictor_of(fit), Draws({"ability": ability}))
    assert fit.rank_probabilities().to_dict("list") == {
        1: [0, 0.25, 0.75],
        2: [0.25, 0.5, 0.25],
        3: [0.75, 0.25, 0],
    }


def test_loadings_are_averaged_by_a_column_of_the_items():
    fit = known_fit(loading_1=np.array([1.0, 2.0, 4.0]))
    topic = pd.Series({"z": "sums", "y": "words", "x": "sums"})
    assert fit.loadings(topic)["loading_1"].to_dict() == {"sums": 2.5, "words": 2}
    with refused("one dimension"):
        known_fit().loadings()


def test_a_fit_without_repeated_trials_has_no_correlation():
    assert trial_correlation_of(known_fit()) == 0


@pytest.mark.parametrize(
    ("changes", "words", "is_said"),
    [
        ({"details": {"dispersion": 0.25}}, "dispersion 0.25", True),
        ({"details": {"dispersion": 0.25}, "model": "graded"}, "dispersion", False),
        ({"details": {"dispersion": 0.25}, "_benchmarks": {"a": known_fit()}}, "dispersion", False),
        ({"details": {"asymptotes_sought": True}}, "no guessing or slips found", True),
        ({}, "found", False),
        ({"method": "mml"}, "2pl fit by mml of", True),
        ({}, " by ", False),
    ],
)
def test_a_fit_states_only_the_facts_that_apply_to_it(changes, words, is_said):
    assert (words in repr(replace(known_fit(), **changes))) == is_said


def test_a_bound_is_shown_by_just_one_end_of_its_interval():
    columns = {"difficulty": DIFFICULTY, "se": SE, "discrimination": SLOPE, "infit": SE}
    is_fitted = np.array([True, False, True, True])
    table = labelled_table(columns, np.array([1, 0, -1]), pd.Index(list("wxyz")), is_fitted)
    assert list(table["on_prior"]) == [True, True, False, True]
    assert list(table["bound"]) == [1, 0, 0, -1]

    shown = with_bounds(table).drop(columns=["on_prior", "bound"])
    above = shown.loc["w"].dropna().to_dict()
    below = shown.loc["z"].dropna().to_dict()
    assert above == pytest.approx({"lower": -0.8 - Z95 * 0.3, "infit": 0.3}, rel=1e-4)
    assert below == pytest.approx({"upper": 1.2 + Z95 * 0.8, "infit": 0.8}, rel=1e-4)
    assert shown.loc["y"].notna().all()


def test_an_old_table_takes_each_bound_from_the_side_of_its_estimate():
    table = pd.DataFrame({"ability": [2, -0.3, 1, np.nan], "on_prior": [True, True, False, True]})
    assert list(table_from_format_2(table)["bound"]) == [1, -1, 0, 0]


def test_a_new_scale_moves_places_stretches_distances_and_flattens_slopes():
    fit = known_fit(threshold_3=DIFFICULTY)
    draws = Draws({"ability": ABILITY, "group_spread": SE, "discrimination": SLOPE})
    moved = rescaled(with_arrays(fit, predictor_of(fit), draws), shift=0.5, stretch=3)
    variables = draws_of(moved).variables
    assert variables["ability"] == pytest.approx(0.5 + 3 * ABILITY)
    assert variables["group_spread"] == pytest.approx(3 * SE)
    assert variables["discrimination"] == pytest.approx(SLOPE / 3)
    assert list(moved.items["threshold_3"]) == pytest.approx(0.5 + 3 * DIFFICULTY)
    assert moved.curves(0.5 + 3 * ABILITY).to_numpy() == pytest.approx(rise_at(ABILITY), abs=1e-5)


def test_an_uncertain_line_widens_both_ends_of_an_interval_and_the_error_of_a_slope():
    covariance = np.array([[0.4, -0.1], [-0.1, 0.2]])
    items = rescaled(known_fit(), 0.5, 3, covariance).items
    of_line = np.array([[1, place] @ covariance @ [1, place] for place in DIFFICULTY])
    margin = Z95 * np.sqrt((3 * SE) ** 2 + of_line)
    assert list(items["lower"]) == pytest.approx(0.5 + 3 * DIFFICULTY - margin, abs=1e-3)
    assert list(items["upper"]) == pytest.approx(0.5 + 3 * DIFFICULTY + margin, abs=1e-3)
    by_stretch = -SLOPE / 3**2  # the derivative of slope / stretch
    slope_variance = (SE / 3) ** 2 + by_stretch**2 * 0.2
    assert list(items["discrimination_se"] ** 2) == pytest.approx(slope_variance)


def test_a_saved_fit_keeps_its_skills_effects_and_draws(tmp_path):
    fit = known_fit()
    one = np.array([1])
    predictor = replace(
        predictor_of(fit),
        skills=Skills(ABILITY[:, None], SLOPE[:, None]),
        effects=GroupEffects(0.6, np.array([0, 1, 1]), one, one, np.array([1.5]), np.array([0.2])),
    )
    fit = with_arrays(fit, predictor, Draws({"ability": ABILITY}))
    fit.save(tmp_path / "fit")
    loaded = irt.Fit.load(tmp_path / "fit")
    assert loaded.predict().to_numpy() == pytest.approx(fit.predict().to_numpy(), abs=1e-5)
    assert draws_of(loaded).variables["ability"] == pytest.approx(ABILITY)
    posteriors = pd.read_parquet(tmp_path / "fit/posteriors.parquet")
    assert list(posteriors["skill_2"]) == pytest.approx(ABILITY)  # The ability is dimension 1.


@pytest.mark.parametrize("axis", ["index", "columns"])
def test_a_fit_is_refused_if_either_the_subjects_or_the_items_differ(axis):
    wide = matrix_of(np.tri(5)).wide()
    fit = irt.fit(irt.ResponseMatrix.from_wide(wide))
    with refused("other subjects or items"):
        fit_of(irt.ResponseMatrix.from_wide(wide.rename(str.upper, axis=axis)), fit)


def test_a_fit_is_of_a_matrix_if_their_outfits_agree_to_a_thousandth():
    matrix = simulate(10, 20).matrix
    fit = irt.fit(matrix)
    outfit = fit.items["outfit"]
    close = replace(fit, items=fit.items.assign(outfit=1.0009 * outfit))
    assert fit_of(matrix, close) is close
    with refused("other responses"):
        fit_of(matrix, replace(fit, items=fit.items.assign(outfit=1.0013 * outfit)))


def test_a_suites_fit_is_refused_if_the_responses_of_one_benchmark_differ():
    def suite_with(second):
        first = matrix_of(np.tri(5)).with_facts(name="a")
        return irt.merge(first, matrix_of(second).with_facts(name="b"), suite=True)

    with refused("other responses"):
        fit_of(suite_with(np.tri(5).T), irt.fit(suite_with(np.tri(5))))
