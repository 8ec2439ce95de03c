"""The link between a suite's benchmarks, held against the formulas in `linking.py`."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import irt
from irt.errors import collecting_notices
from irt.models.draws import Draws
from irt.models.linking import linked
from irt.models.result import (
    draws_of,
    fits_of,
    predictable_benchmarks,
    predictor_of,
    unusual_results,
    with_arrays,
)
from irt.stats.factor import OneFactor
from tests.support import frame, simulate

N_SUBJECTS = 14
WIDE = simulate(N_SUBJECTS, 90, seed=1).matrix.wide()


class Suite(NamedTuple):
    matrix: irt.ResponseMatrix
    fits: dict[str, irt.Fit]
    fit: irt.Fit


def suite_of(**wides):
    parts = [
        irt.ResponseMatrix.from_wide(wide).with_facts(name=name) for name, wide in wides.items()
    ]
    matrix = irt.merge(*parts, suite=True)
    fit = irt.fit(matrix)
    return Suite(matrix, fits_of(fit), fit)


def column_of(fits, name):
    return np.column_stack([fit.subjects[name] for fit in fits.values()])


def factor_of(fits):
    return OneFactor.fitted(column_of(fits, "ability"), column_of(fits, "se") ** 2)


def with_abilities(fits, abilities, se):
    return {
        name: replace(fit, subjects=fit.subjects.assign(ability=ability, se=se))
        for (name, fit), ability in zip(fits.items(), abilities, strict=True)
    }


def with_draws(fits, spread):
    """Give each fit 2 x 2,000 draws, with `spread` times its errors. One draw of each diverges."""
    random = np.random.default_rng(1)
    drawn = {}
    for number, (name, fit) in enumerate(fits.items()):
        ability, se = fit.subjects[["ability", "se"]].dropna().to_numpy().T
        variables = {
            "ability": random.normal(ability, spread * se, (2, 2000, len(se))),
            "difficulty": np.tile(fit.items["difficulty"].dropna(), (2, 2000, 1)),
            "diverging": np.arange(4000).reshape(2, -1) == number,
        }
        drawn[name] = with_arrays(fit, predictor_of(fit), Draws(variables))
    return drawn


@pytest.fixture(scope="module")
def ragged():
    """Subjects 0 and 1 ran only a. So 12 subjects link a, 12 link b, and 3 link c."""
    return suite_of(a=WIDE.iloc[:, :40], b=WIDE.iloc[2:, 40:70], c=WIDE.iloc[5:8, 70:])


@pytest.fixture(scope="module")
def complete():
    return suite_of(**{name: WIDE.iloc[:, k::5] for k, name in enumerate("abcde")})


def test_the_errors_of_abilities_and_levels_allow_for_the_estimated_lines(ragged):
    factor = factor_of(ragged.fits)
    theta, variance = factor.factor()
    unit = theta.std()
    variance = variance + (factor.score_weights() ** 2 * factor.line_variance()).sum(axis=1)
    subjects = ragged.fit.subjects
    assert subjects["ability"].to_numpy() == pytest.approx(stats.zscore(theta))
    assert subjects["se"].to_numpy() == pytest.approx(np.sqrt(variance) / unit)

    widening = stats.t.ppf(0.975, np.array([12, 12, 3]) + 1) / stats.norm.ppf(0.975)
    unseen = (factor.unique + factor.line_variance()) * widening**2 / factor.loading**2
    if_run = column_of(ragged.fits, "se") / factor.loading
    level_sd = np.where(np.isnan(if_run), np.sqrt(variance[:, None] + unseen), if_run)
    effects = predictor_of(ragged.fit).effects
    assert effects.sd == pytest.approx(level_sd.ravel() / unit, rel=1e-4)
    group_variance = np.mean(factor.unique / factor.loading**2)
    assert effects.group_sd == pytest.approx(np.sqrt(group_variance) / unit)


def test_an_effect_is_the_level_on_a_benchmark_less_the_common_ability(ragged):
    factor = factor_of(ragged.fits)
    theta, _ = factor.factor()
    levels = (column_of(ragged.fits, "ability") - factor.intercept) / factor.loading
    effects = ragged.fit.subjects[["effect_a", "effect_b", "effect_c"]].to_numpy()
    assert effects == pytest.approx((levels - theta[:, None]) / theta.std(), nan_ok=True)


@pytest.mark.parametrize("name", ["infit", "outfit"])
def test_a_subjects_mean_squares_weigh_each_benchmark_by_its_items(ragged, name):
    by_benchmark = np.ma.masked_invalid(column_of(ragged.fits, name))
    expected = np.ma.average(by_benchmark, axis=1, weights=[40, 30, 20])
    assert list(ragged.fit.subjects[name]) == pytest.approx(list(expected))


def test_three_subjects_that_ran_another_benchmark_make_one_predictable(ragged):
    assert predictable_benchmarks(ragged.fit) == ["a", "b", "c"]
    two_link = suite_of(a=WIDE.iloc[:8, :40], b=WIDE.iloc[:8, 40:70], c=WIDE.iloc[6:, 70:])
    assert predictable_benchmarks(two_link.fit) == ["a", "b"]


def test_a_suite_has_converged_only_if_every_benchmark_has(ragged):
    fits = ragged.fits | {"b": replace(ragged.fits["b"], converged=False)}
    assert ragged.fit.converged
    assert not linked(ragged.matrix, fits).converged


def test_only_a_subject_with_one_result_on_every_benchmark_has_a_bound():
    wide = WIDE.copy()
    wide.iloc[0] = 1
    wide.iloc[1] = 0
    wide.iloc[2, :40] = 1
    fit = suite_of(a=wide.iloc[:, :40], b=wide.iloc[:, 40:]).fit
    assert list(fit.subjects["bound"]) == [1, -1] + [0] * 12


def test_the_set_with_the_most_runs_is_kept_and_the_rest_get_flat_curves():
    apart = frame([[1, 0, 1, np.nan], [1, 0, 0, np.nan], [1, 0, 0, np.nan]]).set_axis(list("xyz"))
    with collecting_notices() as notices:
        fit = suite_of(a=apart, b=apart, c=WIDE.iloc[:7, :30]).fit
    assert any("leaves out a and b, which none" in str(notice) for notice in notices)
    assert fit.curves([-2, 1]).to_numpy()[:, :4] == pytest.approx(
        np.tile([0.99, 0.01, 1 / 3, 0.5], (2, 1)), abs=1e-5
    )
    left_out = fit.items.iloc[:8]
    assert left_out["difficulty"].isna().all()
    assert left_out["on_prior"].all()
    assert (left_out["bound"] == 0).all()

    placed = fit.subjects["ability"].dropna()
    assert list(placed.index) == list(WIDE.index[:7])
    on_c = fits_of(fit)["c"].subjects.iloc[:7]
    theta, _ = OneFactor.fitted(on_c[["ability"]].to_numpy(), on_c[["se"]].to_numpy() ** 2).factor()
    predictor = predictor_of(fit)
    assert predictor.ability[7:] == pytest.approx(-theta.mean() / theta.std(), abs=1e-6)
    assert predictor.ability_sd[7:] == pytest.approx(1 / theta.std())


def test_one_shared_subject_ties_two_benchmarks_together():
    fit = suite_of(a=WIDE.iloc[:8, :40], b=WIDE.iloc[7:, 40:]).fit
    assert fit.subjects["ability"].notna().all()


def test_only_a_benchmark_that_does_not_follow_the_rest_is_noted(complete):
    rising = np.linspace(-1.5, 1.5, N_SUBJECTS)
    fits = with_abilities(complete.fits, [rising, rising, -rising, rising, rising], se=0.2)
    with collecting_notices() as notices:
        linked(complete.matrix, fits)
    assert [str(notice).partition(",")[0] for notice in notices] == [
        "The results on c hardly follow the rest"
    ]


def test_subjects_that_are_all_but_alike_are_stretched_at_most_tenfold(complete):
    fits = with_abilities(complete.fits, [np.linspace(-0.01, 0.01, N_SUBJECTS)] * 5, se=1.0)
    theta, _ = factor_of(fits).factor()
    ability = linked(complete.matrix, fits).subjects["ability"].to_numpy()
    assert ability == pytest.approx(10 * (theta - theta.mean()))


def test_unusual_results_are_those_past_bonferronis_limit_with_the_largest_first(complete):
    abilities = np.tile(np.linspace(-1.5, 1.5, N_SUBJECTS), (5, 1))
    abilities[0, 3] += 3
    abilities[1, 9] -= 6
    abilities[2, 6] += 1.2
    fits = with_abilities(complete.fits, abilities, se=0.1)
    z = pd.DataFrame(factor_of(fits).surprises(), WIDE.index, list("abcde")).stack()
    assert (z.abs() > stats.norm.isf(0.025 / z.size)).sum() == 2
    surprising = sorted([("s0003", "a"), ("s0009", "b")], key=lambda pair: -abs(z[pair]))
    results = unusual_results(linked(complete.matrix, fits))
    assert results == [(*pair, pytest.approx(z[pair])) for pair in surprising]


def test_a_suite_reports_the_worst_of_its_samplers_diagnostics(ragged):
    diagnostics = {"a": (1.01, 700, 2), "b": (1.2, 900, 0), "c": (1.05, 80, 5)}
    fits = {}
    for name, (r_hat, size, divergences) in diagnostics.items():
        details = {
            "chains": 3,
            "r_hat": r_hat,
            "effective_sample_size": size,
            "divergences": divergences,
            "predictive_checks": [{"statistic": "spread", "observed": size}],
        }
        fits[name] = replace(ragged.fits[name], details=details)
    fit = linked(ragged.matrix, fits)
    assert "R-hat 1.200, effective sample size 80, 7 divergences" in repr(fit)
    assert fit.details["chains"] == 3
    observed = fit.predictive_checks()["observed"].to_dict()
    assert observed == {"a: spread": 700, "b: spread": 900, "c: spread": 80}


def test_a_suites_draws_have_the_estimates_and_errors_of_its_tables(ragged):
    fit = linked(ragged.matrix, with_draws(ragged.fits, spread=1))
    draws = draws_of(fit).variables
    ability = draws["ability"].reshape(4000, N_SUBJECTS)
    assert ability.mean(axis=0) == pytest.approx(fit.subjects["ability"].to_numpy(), abs=0.04)
    assert ability.std(axis=0) == pytest.approx(fit.subjects["se"].to_numpy(), rel=0.04)
    assert draws["difficulty"][1, 7] == pytest.approx(fit.items["difficulty"].to_numpy())
    assert list(np.flatnonzero(draws["diverging"])) == [0, 1, 2]


def test_draws_that_are_already_too_wide_move_the_ability_by_their_weights_alone(ragged):
    fits = with_draws(ragged.fits, spread=30)
    factor = factor_of(fits)
    theta, _ = factor.factor()
    expected = np.tile(theta, (2, 2000, 1))
    for fit, weights in zip(fits.values(), factor.score_weights().T, strict=True):
        has_run = fit.subjects["ability"].notna().to_numpy()
        drawn = draws_of(fit).variables["ability"]
        expected[..., has_run] += weights[has_run] * (drawn - drawn.mean(axis=(0, 1)))
    ability = draws_of(linked(ragged.matrix, fits)).variables["ability"]
    np.testing.assert_allclose(ability, (expected - theta.mean()) / theta.std(), atol=1e-8)
