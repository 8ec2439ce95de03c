"""How `explain` codes a column, measures a difficulty and regresses the one on the other."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.special import expit

import irt
from irt.data import cells_of
from irt.items.explanation.attributes import attribute_of
from irt.items.explanation.difficulty import DifficultyLikelihood, Normal
from irt.items.explanation.effects import attribute_effects, regress_difficulty, term_effects
from tests.support import matrix_of, refused, simulate

NAN = np.nan


def column(values):
    return pd.Series(values, name="x")


def labels(n_rare, **sizes):
    common = [label for label, size in sizes.items() for _ in range(size)]
    return column(common + [f"rare {number}" for number in range(n_rare)])


@pytest.mark.parametrize(
    ("given", "values"),
    [
        (labels(0, a=5, b=5, c=4), ("a", "b")),
        (labels(1, a=5, b=5, c=4), ("a", "b", "(rare values)")),
        (labels(0, a=9, b=4), None),
        (labels(10, a=10), ("a", "(rare values)")),
        (labels(11, a=10), None),
        (column(["a"] * 5 + [None] * 5), ("(blank)", "a")),
    ],
)
def test_a_label_needs_five_items_and_half_of_the_items_need_such_a_label(given, values):
    assert getattr(attribute_of(given), "values", None) == values


def test_only_the_200_commonest_labels_have_effects():
    given = labels(0, a=5, **{f"b{number}": 6 for number in range(200)})
    values = attribute_of(given).values
    assert len(values) == 201
    assert "a" not in values


def test_an_unfamiliar_label_is_coded_as_rare_or_else_as_nothing():
    new = column(["a", "b", "new"])
    with_rare = attribute_of(labels(5, a=5, b=5))
    assert with_rare.design(new).tolist() == np.eye(3).tolist()
    assert with_rare.is_unfamiliar(new).tolist() == [False, False, True]
    assert attribute_of(labels(4, a=5, b=5)).design(new).tolist() == np.eye(3, 2).tolist()


def test_a_quantity_needs_five_items_that_differ_from_its_commonest_value():
    assert attribute_of(column([0] * 9 + [1, 2, 3, 4, 5])) is not None
    assert attribute_of(column([0] * 9 + [1, 2, 3, 4])) is None


@pytest.mark.parametrize("n_blank", [4, 5])
def test_a_number_is_kept_within_the_range_and_five_blanks_get_an_effect(n_blank):
    """The numbers have a mean of 7 and an sd of 2.2, so a step is 2."""
    quantity = attribute_of(column([4, 5, 6, 7, 8, 9, 10] + [NAN] * n_blank))
    new = column([0, 8, 30, NAN])
    expected = np.array([[-1.5, 0], [0.5, 0], [1.5, 0], [0, 1]])
    assert quantity.design(new).tolist() == expected[:, : n_blank - 3].tolist()
    assert quantity.is_unfamiliar(new).tolist() == [True, False, True, n_blank == 4]


@pytest.mark.parametrize(
    ("sd", "step"),
    [(0.14, 0.1), (0.145, 0.2), (31, 20), (32, 50), (7.0, 5), (7.1, 10)],
)
def test_a_step_is_the_nearest_round_number_to_the_sd_on_a_log_scale(sd, step):
    numbers = np.arange(9) / np.arange(9).std(ddof=1) * sd
    assert attribute_of(column(numbers)).step == pytest.approx(step)


def test_only_whole_numbers_step_by_at_least_one():
    assert attribute_of(column([0] * 45 + [1] * 5)).step == 1
    assert attribute_of(column([0] * 45 + [0.9] * 5)).step == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("numbers", "is_logged"),
    [
        ([*range(20), 100], True),
        ([*range(19), 100], False),
        ([*range(-1, 20), 100], False),
        ([*range(30), 56], False),  # The skewness is 1.35.
        ([*range(30), 60], True),  # It is 1.61.
    ],
)
def test_a_long_tail_is_over_20_values_none_negative_with_a_skewness_over_1_5(numbers, is_logged):
    assert (attribute_of(column(numbers)).step_label == "twice as large") == is_logged


@pytest.mark.parametrize(("lowest", "offset"), [(0, 0.5), (0.25, 0)])
def test_a_long_tail_is_coded_in_doublings_with_an_offset_only_for_zeros(lowest, offset):
    numbers = np.array([lowest, 0.5, *range(1, 22), 500])
    doublings = np.log2(numbers + offset)
    design = attribute_of(column(numbers)).design(column(numbers))
    assert design[:, 0] == pytest.approx(doublings - doublings.mean())


@pytest.mark.parametrize(
    ("gap", "step", "label"), [(341, 30, "30 days later"), (342, 365.25, "a year later")]
)
def test_dates_step_by_a_year_once_their_sd_is_over_180_days(gap, step, label):
    """Five dates on each of two days have an sd of 0.527 times the gap."""
    days = np.repeat([0, gap], 5)
    dates = column(pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))
    quantity = attribute_of(dates)
    assert quantity.step_label == label
    assert quantity.design(dates)[:, 0] == pytest.approx((days - gap / 2) / step)
    with refused("holds dates"):
        quantity.design(column([1, 2]))


def test_explaining_needs_thirty_items_with_responses():
    values = simulate(10, 30).matrix.wide().to_numpy(copy=True)
    topics = ["law", "art"] * 15
    irt.explain(matrix_of(values, topic=topics))
    values[:, 0] = NAN
    with refused("Only 29 items have responses"):
        irt.explain(matrix_of(values, topic=topics))


@pytest.mark.parametrize(("median_slope", "slope"), [(1.7, 1.7), (0.05, 0.1)])
def test_the_likelihood_is_that_of_the_responses_under_one_slope(median_slope, slope):
    """One subject and one item have no response, and another of each has only one."""
    values = simulate(8, 12).matrix.wide().to_numpy(copy=True)
    values[0] = values[1, :-1] = values[:, 0] = values[3:, 1] = NAN
    matrix = matrix_of(values)
    fit = irt.fit(matrix)
    fit.items["discrimination"] = median_slope
    likelihood = DifficultyLikelihood.of(cells_of(matrix), fit)

    ability = fit.subjects["ability"].to_numpy()[1:]
    grid = likelihood.grid
    assert likelihood.abilities == pytest.approx(ability, abs=1e-5)
    assert grid[[0, -1]] == pytest.approx([ability.min() - 12 / slope, ability.max() + 12 / slope])
    chance = expit(slope * (ability[:, None, None] - grid))
    passed = values[1:, 1:, None]
    expected = np.nansum(passed * np.log(chance) + (1 - passed) * np.log1p(-chance), axis=0)
    assert np.diff(likelihood.log_likelihood) == pytest.approx(np.diff(expected), abs=1e-4)


def normal_likelihood(values, variance):
    grid = np.linspace(-15, 15, 601)
    log_likelihood = -((grid - np.array(values)[:, None]) ** 2) / (2 * variance)
    return DifficultyLikelihood(np.array([-1.0, 0.5, 2]), 1.3, 0, 1, grid, log_likelihood)


def test_a_normal_likelihood_is_measured_as_itself():
    measured = normal_likelihood([-2, 3], 0.7).measure(np.array([0.5, 1]), 1.6)
    assert measured.value == pytest.approx([-2, 3], abs=1e-3)
    assert measured.variance == pytest.approx([0.7, 0.7], abs=1e-3)
    posterior_variance = 1 / (1 / 0.7 + 1 / 1.6) + 0.05**2 / 12
    assert measured.posterior_variance == pytest.approx([posterior_variance] * 2)


def test_responses_that_say_nothing_are_taken_to_remove_2_percent_of_the_variance():
    assert normal_likelihood([0], 1e9).measure(0.5, 1.6).variance == pytest.approx([49 * 1.6])


def test_the_population_has_the_variance_of_the_measurements_less_their_noise():
    values = [-3, -1, 0, 4, 5]
    population = normal_likelihood(values, 0.7).population
    assert population == pytest.approx((1, np.var(values) - 0.7), abs=0.01)


@pytest.mark.parametrize("options", [{}, {"sd": 1.4}])
def test_a_solve_rate_is_averaged_over_subjects_and_difficulties(options):
    difficulties = 2 + options.get("sd", 0) * stats.norm.ppf(np.arange(0.5, 2000) / 2000)
    expected = expit(1.3 * (np.array([[-1], [0.5], [2]]) - difficulties)).mean()
    rate = normal_likelihood([0], 1).solve_rate(np.array([2.0]), **options)
    assert rate == pytest.approx([expected], abs=2e-4)


def regressed(design, values, noise):
    """Regress measurements that do not depend on the model, from a population of variance 3."""
    measured = SimpleNamespace(value=values, variance=noise)
    likelihood = SimpleNamespace(population=Normal(0.4, 3.0), measure=lambda *_: measured)
    return regress_difficulty(design, likelihood, np.arange(len(values)))


@pytest.mark.parametrize(("n_columns", "free_share"), [(3, 26 / 30), (28, 0.1)])
def test_the_regression_settles_where_its_weights_and_its_residuals_agree(n_columns, free_share):
    random = np.random.default_rng(0)
    design = random.normal(5, 4, (30, n_columns))
    design[:, 0] = np.arange(30) < 4
    values = 7 + 3 * design[:, 0] + random.normal(0, 5, 30)
    noise = random.uniform(0.1, 2, 30)
    regression = regressed(design, values, noise)

    weights = 1 / regression.variances
    centred = np.column_stack([design - design.mean(axis=0), np.ones(30)])
    prior_sd = 2 * np.sqrt(3) / np.append(1, design[:, 1:].std(axis=0))
    curvature = centred.T * weights @ centred + np.diag(np.append(prior_sd**-2, 0))
    coefficients = np.linalg.solve(curvature, centred.T @ (weights * values))
    excess = (values - centred @ coefficients) ** 2 / free_share - noise
    assert regression.estimates.coefficients == pytest.approx(coefficients, abs=1e-4)
    assert regression.unexplained == pytest.approx(np.average(excess, weights=weights**2), rel=1e-3)
    assert regression.variances == pytest.approx(noise + regression.unexplained, rel=0.01)


def test_a_hundredth_of_the_variance_always_stays_unexplained():
    design = np.arange(30.0)[:, None]
    regression = regressed(design, 0.2 * design[:, 0], np.full(30, 0.5))
    assert regression.unexplained == pytest.approx(0.03)
    assert regression.variances == pytest.approx(np.full(30, 0.53))


def test_a_label_is_held_against_the_average_item_and_blanks_are_counted_apart():
    topics = labels(0, a=6, b=18)
    sizes = column([NAN] * 3 + list(range(19)) + [NAN] * 2)
    attributes = [attribute_of(topics), attribute_of(sizes)]
    design = np.column_stack([attributes[0].design(topics), attributes[1].design(sizes)])
    regression = regressed(design, design @ [2, 0, 0.5, -1], np.full(24, 0.01))
    table = attribute_effects(attributes, design, regression, normal_likelihood([0], 1))
    assert table["n_items"].tolist() == [6, 18, 19, 5]
    assert table["effect"].tolist() == pytest.approx([1.5, -0.5, 0.5, -1], abs=0.01)


def test_a_term_spread_evenly_over_clusters_gets_no_narrower_interval_for_it():
    """A term that every item has, or none, gets no row."""
    clusters = np.arange(40) // 4
    has_term = np.arange(40) % 4 == 0
    residuals = np.linspace(-2, 2, 10)[clusters] + 0.9 * has_term
    regression = SimpleNamespace(residuals=residuals, variances=np.full(40, 2.0))
    weights = sparse.csr_array(np.column_stack([has_term, np.ones(40), np.zeros(40)]))
    table = term_effects(["some", "all", "none"], weights, regression, clusters)
    se = np.sqrt(2 / 10 + 2 / 30)
    assert table.index.tolist() == ["some"]
    assert table.loc["some", ["effect", "lower", "p"]].tolist() == pytest.approx(
        [0.9, 0.9 - 1.96 * se, 2 * stats.norm.sf(0.9 / se)], abs=1e-4
    )
