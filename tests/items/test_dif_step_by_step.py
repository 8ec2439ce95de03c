"""Each step of `dif` on its own: the groups, the item models, the matching and what is flagged."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit

import irt
from irt.data import subset
from irt.items.dif import advantages
from irt.items.dif.groups import split_items, split_subjects
from irt.items.dif.item_model import ItemModels
from irt.items.dif.matching import match_on_ability
from irt.stats.regression import Regression, meta_regression
from irt.stats.tails import saddlepoint_p
from tests.support import matrix_of, noticed, refused, simulate


def with_kinds(kinds, n_items=20):
    matrix = simulate(len(kinds), n_items).matrix
    return matrix.with_columns(subjects=pd.DataFrame({"kind": kinds}, matrix.subjects.index))


@pytest.mark.parametrize(
    ("kinds", "name"),
    [
        ([1, 2, 2], "kind = 1"),
        ([1, 2, 3], "kind >= 2"),
        ([6, 5, 4, 3, 2, 1], "kind >= 4"),
        ([1, 1, 1, 1, 1, 2, 3], "kind >= 2"),
        ([1, 2, 3, 3, 3, 3, 3], "kind >= 3"),
    ],
)
def test_the_focal_group_is_the_rarer_of_two_or_else_the_upper_half(kinds, name):
    assert split_subjects(with_kinds(kinds), "kind", None).name == name


@pytest.mark.parametrize(
    ("by", "focal", "cause"),
    [
        ("kind", None, "takes 3 values"),
        ("kind", "z", "No subject has kind = z"),
        ("size", None, 'The subjects have no column "size". They have'),
    ],
)
def test_a_column_that_gives_no_two_groups_is_refused(by, focal, cause):
    with refused(cause):
        split_subjects(with_kinds(list("abc")), by, focal)


def test_a_subject_with_a_blank_is_in_neither_group():
    matrix = with_kinds(["1", "2", "n/a", "3"])
    with noticed("Left out 1 subject"):
        groups = split_subjects(matrix, "kind", ">2")
    assert groups.is_focal.tolist() == [False, False, False, True]
    assert groups.is_reference.tolist() == [True, True, False, False]
    with refused("Every subject has kind > 0"):
        split_subjects(matrix, "kind", ">0")


def test_a_value_or_a_heading_that_looks_like_a_condition_is_taken_as_it_is():
    assert split_subjects(with_kinds(["<7", "7", "8"]), "kind", "<7").name == "kind = <7"
    assert split_items(pd.DataFrame({"n>5": ["a", "b"]}), "n>5").tolist() == ["a", "b"]


def test_items_are_cut_at_the_median_of_over_twelve_numbers():
    items = pd.DataFrame({"size": range(13)})
    assert split_items(items[:12], "size").nunique() == 12
    assert split_items(items, "size").tolist() == ["< 6"] * 6 + [">= 6"] * 7


def scored_models(noise, n_subjects=30):
    """Model scores that lie about their curves with this sd on each item. A few are missing."""
    random = np.random.default_rng(0)
    shape = (len(noise), n_subjects)
    ability = random.normal(size=n_subjects)
    curves = expit(0.8 * ability + random.normal(0, 0.5, (len(noise), 1)))
    scores = (curves + np.array(noise)[:, None] * random.normal(size=shape)).clip(0, 1)
    is_observed = random.random(shape) > 0.1
    return ItemModels(
        responses=scores * is_observed,
        is_observed=is_observed,
        ability=ability,
        is_focal=np.arange(n_subjects) % 3 == 0,
        slope_mean=0.8,
        slope_sd=0.6,
        fit_dispersion=np.linspace(0.1, 0.4, len(noise)),
        has_shares=True,
    )


def at_the_mode(models, item, n_parameters):
    """Return an item's design, its priors' precision and its probabilities, by SciPy's solver."""
    ability = models.ability
    design = np.column_stack([ability**0, ability, ability**2 - 1, models.is_focal])
    design = design[:, :n_parameters]
    precision = models.fit_dispersion[item] / np.array([5, 0.6, 0.25, 2.5])[:n_parameters] ** 2
    centre = np.array([0, 0.8, 0, 0])[:n_parameters]

    def gradient(parameters):
        residuals = (models.responses[item] - expit(design @ parameters)) * models.is_observed[item]
        return residuals @ design - precision * (parameters - centre)

    return design, np.diag(precision), expit(design @ optimize.root(gradient, centre).x)


def under_the_null(models):
    """Return the residuals and variances by item and subject, and each item's dispersion."""
    chance = np.array([at_the_mode(models, item, 3)[2] for item in range(len(models.responses))])
    residuals = (models.responses - chance) * models.is_observed
    variances = chance * (1 - chance) * models.is_observed
    n = models.is_observed.sum(axis=1)
    seen = (residuals**2).sum(axis=1) * n / np.maximum(n - 3, 1)
    expected = variances.sum(axis=1)
    usual = models.fit_dispersion * seen.sum() / (models.fit_dispersion * expected).sum()
    return residuals, variances, np.maximum(seen / expected, usual).clip(0.001, 1)


NOISE = [0.2, 0.02, 0.1, 50, 0.05, 0.3, 0.1]


@pytest.mark.parametrize(
    ("noise", "n_subjects"), [(NOISE, 30), ([1e-4] * 3, 30), ([0.1] * 4, 4)], ids=str
)
def test_the_error_of_an_advantage_on_scores_is_scaled_by_the_dispersion(noise, n_subjects):
    models = scored_models(noise, n_subjects)
    _, _, dispersion = under_the_null(models)
    _, se = models.advantages()
    for item, is_observed in enumerate(models.is_observed):
        design, precision, chance = at_the_mode(models, item, 4)
        curvature = design.T * (chance * (1 - chance) * is_observed) @ design + precision
        variance = np.linalg.inv(curvature)[3, 3] * dispersion[item]
        assert se[item] == pytest.approx(np.sqrt(variance), rel=1e-3)


def test_the_score_test_takes_the_sandwich_dispersion_where_that_is_larger():
    models = scored_models(NOISE)
    residuals, variances, dispersion = under_the_null(models)
    for item, is_observed in enumerate(models.is_observed):
        design, precision, chance = at_the_mode(models, item, 3)
        weighted = design.T * variances[item]
        explained = np.linalg.solve(weighted @ design + precision, weighted @ models.is_focal)
        left = (models.is_focal - design @ explained) * is_observed
        n = is_observed.sum()
        sandwich = n / (n - 3) * (left**2 @ residuals[item] ** 2) / (left**2 @ variances[item])
        score = residuals[item] @ models.is_focal / np.sqrt(max(sandwich, dispersion[item]))
        p = saddlepoint_p(left[None], chance[None], np.array([score]))
        assert models.p_values[item] == pytest.approx(p.item(), rel=1e-3)


def test_a_set_is_regressed_by_each_subjects_logits_on_it_less_those_on_the_rest():
    models = scored_models(NOISE)
    is_in_set = np.arange(7) < 3
    is_in_rest = np.arange(7) > 3
    residuals, variances, dispersion = under_the_null(models)
    values = np.zeros(30)
    noise = np.zeros(30)
    for sign, items in ((1, is_in_set), (-1, is_in_rest)):
        weights = 1 / models.fit_dispersion[items]
        values += sign * (weights @ residuals[items]) / (weights @ variances[items])
        noise += np.median(dispersion / models.fit_dispersion) / (weights @ variances[items])
    expected = meta_regression(at_the_mode(models, 0, 4)[0], values, noise)

    regression = models.regress_set(is_in_set, is_in_rest)
    assert regression.coefficients == pytest.approx(expected.coefficients, abs=1e-4)
    assert regression.covariance == pytest.approx(expected.covariance, rel=1e-3)


@pytest.mark.parametrize("item", [0, 1], ids=["the set", "the rest"])
@pytest.mark.parametrize(
    ("subjects", "is_tested"),
    [
        ([0, 1, 2, 4, 5, 7], True),
        ([0, 1, 2, 3, 4], False),
        ([1, 2, 4, 5, 7, 8], False),
        ([0, 3, 6, 9, 12, 15], False),
    ],
    ids=["six with one focal", "five", "none focal", "all focal"],
)
def test_a_set_needs_six_subjects_of_both_groups_that_ran_it_and_the_rest(
    item, subjects, is_tested
):
    models = scored_models([0.1, 0.1])
    models.is_observed[:] = True
    models.is_observed[item] = np.isin(np.arange(30), subjects)
    regression = models.regress_set(np.array([True, False]), np.array([False, True]))
    assert (regression is not None) == is_tested


@pytest.fixture(scope="module")
def fitted():
    """A matrix of 12 subjects, half of them focal, and 20 items, with its fit and groups."""
    matrix = with_kinds(list("ab") * 6)
    return matrix, irt.fit(matrix), split_subjects(matrix, "kind", "a")


def test_matching_needs_six_subjects():
    assert len(irt.dif(with_kinds(list("abbbbb")), "kind")) == 20
    with refused("too few subjects to tell: 1 with kind = a and 4 without"):
        irt.dif(with_kinds(list("abbbb")), "kind")


@pytest.mark.parametrize(
    ("slopes", "sd"), [([0.4] * 20, 0.3), ([1.6] * 20, 0.8), ([1] * 19 + [11], np.sqrt(5))]
)
def test_the_prior_on_slopes_is_as_wide_as_their_sd_half_their_median_and_0_3(fitted, slopes, sd):
    matrix, _, groups = fitted
    fit = irt.fit(matrix)
    fit.items["discrimination"] = slopes
    models = match_on_ability(matrix, fit, groups)
    assert (models.slope_mean, models.slope_sd) == pytest.approx((slopes[0], sd))


def unusual(*items):
    """Put these items 2.6 errors from the median advantage of 1, and the last item 2.4."""
    advantage = np.ones(20)
    advantage[-1] -= 2.4 * 0.5
    advantage[list(items)] += 2.6 * 0.5 * np.resize([1, -1], len(items))
    return advantage, np.full(20, 0.5)


@pytest.mark.parametrize(
    ("smallest_p", "rounds", "left_out"),
    [
        (0.0049, [unusual(0, 1), unusual(0, 1)], [0, 1]),  # It is under 0.1 / 20.
        (0.0051, [], []),
        (0, [unusual()], []),
        (0, [unusual(0), unusual(0, 1), unusual(2, 3)], [2, 3]),
        (0, [unusual(*range(15))] * 2, list(range(15))),
        (0, [unusual(0), unusual(*range(17))], [0]),
    ],
    ids=["settled", "no cause", "none unusual", "three rounds", "75 percent", "85 percent"],
)
def test_abilities_are_measured_again_without_the_unusual_items(
    fitted, monkeypatch, smallest_p, rounds, left_out
):
    matrix, fit, groups = fitted
    results = iter(rounds)
    monkeypatch.setattr(ItemModels, "p_values", np.array([smallest_p] + [0.9] * 19))
    monkeypatch.setattr(ItemModels, "advantages", lambda _: next(results))
    purer = irt.fit(subset(matrix, ~np.isin(np.arange(20), left_out)))
    ability = match_on_ability(matrix, fit, groups).ability
    assert ability == pytest.approx(purer.subjects["ability"].to_numpy(), abs=1e-5)


@pytest.fixture
def compared(monkeypatch):
    """Compare the kinds "a" and "b", with a stand-in for the item models that has these members."""

    def compare(matrix, across=None, fit=None, **members):
        is_focal = (matrix.subjects["kind"] == "a").to_numpy()
        models = SimpleNamespace(is_focal=is_focal, **members)
        monkeypatch.setattr(advantages, "match_on_ability", lambda *_, groups: models)
        return advantages.find_advantages(matrix, "kind", "a", across, fit)

    return compare


def no_advantage(n_items):
    return {
        "advantages": lambda: (np.zeros(n_items), np.ones(n_items)),
        "p_values": np.ones(n_items),
    }


def test_an_interval_excludes_zero_exactly_where_the_test_rejects(compared):
    advantage = np.array([1.2, 0.9, -1.2, 0.9, 1.2])
    p_values = np.array([0.001, 0.4, 0.06, 0.015, 1])
    table = compared(
        with_kinds(list("ab") * 4, 5),
        advantages=lambda: (advantage, np.full(5, 0.5)),
        p_values=p_values,
    ).table.sort_index()
    se = np.append([0.5, 0.5], [1.2, 0.9, 1.2] / stats.norm.isf([0.03, 0.0075, 0.495]))
    assert table["upper"].to_numpy() == pytest.approx(advantage + 1.96 * se, rel=1e-3)
    assert table["lower"].to_numpy() == pytest.approx(advantage - 1.96 * se, rel=1e-3)
    assert table["flagged"].tolist() == [True, False, False, True, False]


def test_an_item_that_one_group_never_ran_is_no_test(compared):
    """So the last p is held against 0.05 / 1, and not 0.05 / 3."""
    matrix = with_kinds(list("ab") * 4, 3)
    values = matrix.wide().to_numpy(copy=True)
    values[::2, 0] = np.nan
    values[1::2, 1] = np.nan
    matrix = matrix_of(values).with_columns(subjects=matrix.subjects)
    members = no_advantage(3) | {"p_values": np.array([0.001, 0.001, 0.04])}
    table = compared(matrix, **members).table.sort_index()
    assert table["p"].isna().tolist() == [True, True, False]
    assert table["flagged"].tolist() == [False, False, True]


@pytest.mark.parametrize(("n_items", "has_too_few"), [(6, False), (7, True)])
def test_subjects_are_too_few_if_a_perfect_parting_could_be_chance(compared, n_items, has_too_few):
    """Ten can be halved in 252 ways, and 2 / 252 lies between 0.05 / 7 and 0.05 / 6."""
    matrix = with_kinds(list("ab") * 5, n_items)
    assert compared(matrix, **no_advantage(n_items)).has_too_few == has_too_few


@pytest.mark.parametrize(("explained", "is_confounded"), [(0.59, False), (0.61, True)])
def test_groups_are_confounded_once_ability_explains_60_percent(compared, explained, is_confounded):
    matrix = with_kinds(list("aabb") * 2)
    fit = irt.fit(matrix)
    between = np.sqrt(explained) * np.array([-1, -1, 1, 1] * 2)
    fit.subjects["ability"] = between + np.sqrt(1 - explained) * np.array([1, -1] * 4)
    assert compared(matrix, fit=fit, **no_advantage(20)).is_confounded == is_confounded


@pytest.fixture
def by_set(compared):
    """Test sets whose items have these true advantages, each with an error of 0.5 on 7 degrees."""

    def table_of(truths, sizes):
        truth = np.repeat(truths, sizes)
        matrix = with_kinds(list("ab") * 4, len(truth))
        topics = np.repeat(list("vwxyz")[: len(sizes)], sizes)
        matrix = matrix.with_columns(items=pd.DataFrame({"topic": topics}, matrix.items.index))

        def regress_set(is_in_set, is_in_rest):
            advantage = truth[is_in_set].mean() - truth[is_in_rest].mean()
            return Regression(np.array([9, 9, 9, advantage]), np.diag([9, 9, 9, 0.25]), 0, 7)

        return compared(matrix, "topic", regress_set=regress_set).table.sort_index()

    return table_of


def test_a_set_of_five_items_gets_students_interval_and_one_of_four_gets_none(by_set):
    with noticed("too few items or subjects: w"):
        table = by_set([-0.8, 0], [5, 4])
    assert table.index.tolist() == ["v"]
    expected = [5, *stats.t.interval(0.95, 7, -0.8, 0.5), 2 * stats.t.sf(1.6, 7)]
    assert table.loc["v", ["n_items", "lower", "upper", "p"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("truths", "expected"),
    [
        ([0, 0, 0, 9], [0, 0, 0, 9]),
        ([0, 0, 9, 40], [0, 0, 9, 40]),
        ([0, 9, 40], [-9, 9, 35.5]),
    ],
    ids=["one unusual", "two unusual", "two must stay usual"],
)
def test_the_clearest_sets_stop_counting_as_usual_one_by_one(by_set, truths, expected):
    assert by_set(truths, [5] * len(truths))["advantage"].tolist() == pytest.approx(expected)
