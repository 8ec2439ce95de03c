import numpy as np
import pandas as pd
import pytest

import irt
from irt.models.em import items, stages
from irt.models.result import predictor_of
from tests.support import covered, frame, matrix_of, noticed, refused, simulate, with_trials

MODELS = ["auto", "rasch", "2pl", "3pl", "4pl"]


def correlation(first, second):
    return np.corrcoef(first, second)[0, 1]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("shape", "least"), [((20, 500), 0.88), ((600, 60), 0.98)])
def test_parameters_are_recovered(model, shape, least):
    truth = simulate(*shape)
    fit = irt.fit(truth.matrix, model)
    assert fit.converged
    assert correlation(fit.subjects["ability"], truth.ability) > 0.95
    assert correlation(fit.items["difficulty"], truth.difficulty) > (
        0.88 if model == "rasch" else least
    )
    passed_any = fit.subjects["ability"][truth.matrix.wide().any(axis=1)]
    assert (passed_any.mean(), passed_any.std(ddof=0)) == pytest.approx((0, 1))


def test_slopes_floors_and_ceilings_are_recovered():
    truth = simulate(1500, 120, floor=0.2, ceiling=0.9)
    fit = irt.fit(truth.matrix, "4pl")
    assert fit.items[["floor", "ceiling"]].mean().tolist() == pytest.approx([0.2, 0.9], abs=0.04)
    assert correlation(np.log(fit.items["discrimination"]), np.log(truth.slope)) > 0.7
    assert np.abs(fit.predict() - truth.probability).mean(axis=None) < np.abs(
        irt.fit(truth.matrix, "2pl").predict() - truth.probability
    ).mean(axis=None)


@pytest.mark.parametrize(
    ("model", "shape", "options"),
    [
        ("2pl", (18, 400), {}),
        ("2pl", (250, 300), {}),
        ("rasch", (18, 400), {"slope_spread": 0}),
        ("3pl", (30, 400), {"floor": 0.1}),
        ("4pl", (30, 400), {"floor": 0.05, "ceiling": 0.95}),
        ("2pl", (18, 450), {"group_spread": 0.8}),
    ],
)
def test_intervals_cover(model, shape, options):
    truths = [simulate(*shape, seed, **options) for seed in range(12)]
    shares = np.mean([covered(irt.fit(truth.matrix, model), truth) for truth in truths], axis=0)
    assert shares == pytest.approx([0.95, 0.95], abs=0.035)


@pytest.mark.parametrize("spread", [0.4, 1.0])
def test_the_group_effect_is_found_and_used(spread):
    truth = simulate(30, 600, group_spread=spread)
    fit, plain = irt.fit(truth.matrix), irt.fit(irt.ResponseMatrix.from_wide(truth.matrix.wide()))
    assert predictor_of(fit).effects.group_sd * truth.ability.std() == pytest.approx(
        spread, abs=0.1
    )
    assert fit.subjects["se"].mean() > plain.subjects["se"].mean()
    assert np.abs(fit.predict() - truth.probability).mean(axis=None) < np.abs(
        plain.predict() - truth.probability
    ).mean(axis=None)


def test_thin_data_shrinks_slopes_toward_one_value():
    thin, thick = (irt.fit(simulate(n, 200).matrix).items["discrimination"] for n in (6, 300))
    assert np.log(thin).std() < np.log(thick).std() / 3


def test_the_grid_and_newton_steps_reach_one_answer(monkeypatch):
    matrix = simulate(200, 80).matrix
    by_grid = irt.fit(matrix)
    monkeypatch.setattr(items, "GRID_UP_TO", 0)
    by_newton = irt.fit(matrix)
    assert np.abs(by_grid.predict() - by_newton.predict()).mean(axis=None) < 0.005
    assert (by_grid.items["se"] / by_newton.items["se"]).median() == pytest.approx(1, abs=0.1)


def test_items_with_few_and_with_many_responses_share_a_fit():
    truth = simulate(400, 100)
    wide = truth.matrix.wide()
    wide.iloc[40:, ::2] = np.nan
    fit = irt.fit(irt.ResponseMatrix.from_wide(wide))
    assert correlation(fit.items["difficulty"], truth.difficulty) > 0.93
    assert fit.items["se"][::2].mean() > 2 * fit.items["se"][1::2].mean()


@pytest.mark.parametrize(
    ("on_hard", "on_easy"), [(slice(0, None, 2), slice(1, None, 2)), (slice(5), slice(5, 10))]
)
def test_ability_allows_for_who_ran_the_hard_items(on_hard, on_easy):
    truth = simulate(30, 900)
    wide, by_difficulty = truth.matrix.wide(), np.argsort(truth.difficulty)
    wide.iloc[on_hard, by_difficulty[:350]] = wide.iloc[on_easy, by_difficulty[-350:]] = np.nan
    fit = irt.fit(irt.ResponseMatrix.from_wide(wide))
    assert fit.converged
    assert correlation(fit.subjects["ability"], truth.ability) > 0.98
    assert correlation(wide.mean(axis=1), truth.ability) < 0.9  # Accuracy is misled.


def test_copied_trials_add_nothing_and_independent_ones_do():
    truth = simulate(20, 300)
    once = truth.matrix.wide().to_numpy()
    fresh = np.random.default_rng(1).random((*once.shape, 4)) < truth.probability[:, :, None]
    single, copied, repeated = (
        irt.fit(truth.matrix),
        irt.fit(with_trials(np.dstack([once] * 4))),
        irt.fit(with_trials(fresh)),
    )
    assert copied.details["trial_correlation"] == 1
    np.testing.assert_allclose(copied.subjects["se"], single.subjects["se"], rtol=1e-3)
    assert (repeated.subjects["se"] / single.subjects["se"]).mean() == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("method", ["auto", "mml"])
def test_order_and_empty_margins_change_nothing(method):
    wide = simulate(150, 12).matrix.wide()
    shuffled = wide.rename(index=lambda name: name[::-1], columns=lambda name: name[::-1])
    padded = shuffled.reindex(
        index=[*shuffled.index, "absent"], columns=[*shuffled.columns, "unasked"]
    )
    other = irt.fit(irt.ResponseMatrix.from_wide(padded), method=method)
    plain = irt.fit(irt.ResponseMatrix.from_wide(wide), method=method)
    np.testing.assert_allclose(
        other.subjects.loc[shuffled.index, "ability"], plain.subjects["ability"], atol=1e-3
    )
    assert np.isnan(other.subjects.loc["absent", "ability"])
    assert np.isnan(other.items.loc["unasked", "difficulty"])
    assert other.predict().notna().all(axis=None)


@pytest.mark.parametrize("model", MODELS)
def test_constant_items_and_perfect_subjects_are_finite_and_marked(model):
    values = simulate(10, 300).matrix.wide().to_numpy().copy()
    values[:, 0], values[0], values[1, 1:] = 1, 1, np.nan
    fit = irt.fit(matrix_of(values), model)
    for table in (fit.subjects, fit.items):
        assert np.isfinite(table.to_numpy(float)).all()
        assert table["on_prior"].iloc[0]
    assert fit.subjects["ability"].idxmax() == "s0000"


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "values",
    [
        np.ones((3, 4)),
        np.zeros((2, 2)),
        np.eye(2),
        np.tile([1, 0, 1, 0], (5, 1)),
        np.tri(6),
        np.tile([[1], [0]], (1, 50)),
    ],
)
@pytest.mark.parametrize("grouped", [False, True])
def test_degenerate_matrices_give_finite_numbers(model, values, grouped):
    columns = {"group": np.arange(values.shape[1]) // 2} if grouped else {}
    fit = irt.fit(matrix_of(values, **columns), model)
    assert np.isfinite(fit.subjects.to_numpy(float)).all()
    assert np.isfinite(fit.items.to_numpy(float)).all()
    assert (fit.subjects["se"] > 0).all()


def test_subjects_that_do_not_differ_have_low_reliability():
    random = np.random.default_rng(0)
    fit = irt.fit(matrix_of(random.random((12, 500)) < random.random(500)))
    assert fit.reliability < 0.7
    assert irt.fit(simulate(12, 500).matrix).reliability > 0.95


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([[1, 0, 1]], "Only one subject"),
        ([[1], [0]], "Only one item"),
        (
            [[1, 0, np.nan, np.nan], [0, 0, np.nan, np.nan], [np.nan, np.nan, 1, 0]],
            r"2 sets .* \[s0000 and s0001\], \[s0002\]",
        ),
    ],
)
def test_a_matrix_without_a_common_scale_is_refused(values, message):
    with refused(message):
        irt.fit(matrix_of(values))


def test_a_fit_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(stages, "MAX_ITERATIONS", 1)
    with noticed("had not settled.*Try a simpler model"):
        assert not irt.fit(simulate(20, 100).matrix, "2pl").converged


def test_information_matches_the_posterior_widths():
    fit = irt.fit(simulate(60, 400).matrix)
    implied = fit.information(fit.subjects["ability"]).to_numpy() ** -0.5
    np.testing.assert_allclose(implied, predictor_of(fit).ability_sd, rtol=0.15)


def test_fit_statistics_single_out_noise():
    values = simulate(100, 300).matrix.wide().to_numpy().copy()
    random = np.random.default_rng(0)
    values[0], values[:, 0] = random.random(300) < 0.5, values.mean(axis=1) < 0.5
    fit = irt.fit(matrix_of(values), "rasch")
    assert (fit.subjects["infit"].idxmax(), fit.items["outfit"].idxmax()) == ("s0000", "q0000")
    assert fit.subjects["infit"].median() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("group_spread", [0, 0.8])
def test_a_saved_fit_loads_again(tmp_path, group_spread):
    fit = irt.fit(simulate(12, 60, group_spread=group_spread).matrix, "3pl")
    fit.save(tmp_path / "fit")
    loaded = irt.Fit.load(tmp_path / "fit")
    pd.testing.assert_frame_equal(loaded.items, fit.items)
    pd.testing.assert_frame_equal(loaded.predict(), fit.predict())
    assert repr(loaded) == repr(fit)


def test_wrong_arguments_list_the_right_ones():
    with refused("auto, rasch, 2pl, 3pl, 4pl, partial or graded"):
        irt.fit(matrix_of(np.eye(3)), "1pl")
    with pytest.raises(TypeError, match="from_wide"):
        irt.fit(frame(np.eye(3)))
