"""A bank's model of responses, and the figures that follow, on items with known logistic curves."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit

import irt
from irt.forms.banks import scoring
from irt.forms.banks.calibration import Calibration, calibrate
from irt.forms.banks.covariance import Conditioning, kernel_factors
from irt.forms.banks.form import VarianceReduction
from irt.forms.banks.holdout import Holdout, Holdouts
from irt.forms.banks.placing import Misfit, estimate_ability, misfit, place
from irt.forms.banks.responses import match_responses
from irt.forms.choosing import Pool
from irt.models.families import family_with
from irt.models.nodes import Nodes
from irt.models.prediction import Curves
from tests.support import matrix_of, refused, simulate

N_ITEMS = 240
IDS = [f"q{item}" for item in range(N_ITEMS)]
SLOPES = np.random.default_rng(1).uniform(0.7, 1.8, N_ITEMS)
DIFFICULTIES = np.random.default_rng(2).normal(0.5, 2, N_ITEMS)
WEIGHTS = np.random.default_rng(3).dirichlet(np.full(N_ITEMS, 8))
ABILITIES = np.random.default_rng(4).normal(0.2, 1, 25)


def curves_at(ability):
    return expit(SLOPES * (ability - DIFFICULTIES))


def calibration_with(dispersion=None, slopes=SLOPES, **changes):
    nodes = Nodes(-12.0, 1.0, 25)
    logits = slopes * (nodes.points[:, None] - DIFFICULTIES)
    calibration = Calibration(
        curves=Curves(nodes, logits, family_with(dispersion)),
        reference_abilities=ABILITIES,
        residual_factors=np.random.default_rng(5).normal(0, 0.1, (2, N_ITEMS)),
        group_of_item=np.arange(N_ITEMS) // 5,
        group_sd=0.0,
        weights=WEIGHTS,
    )
    return replace(calibration, **changes)


def bank_with(similar=1.0, ahead=1.0, excluded=()):
    accuracies = [curves_at(ability) @ WEIGHTS for ability in ABILITIES]
    return irt.ItemBank(
        form=tuple(IDS[:10]),
        items=pd.DataFrame({"excluded": np.isin(IDS, excluded)}, IDS),
        subjects=pd.DataFrame({"ability": ABILITIES, "accuracy": accuracies}),
        benchmark=matrix_of(np.eye(2)).benchmark,
        calibration=calibration_with(),
        holdouts=Holdouts(Holdout(widening=similar), Holdout(widening=ahead), ""),
    )


def expected_scores(ability, n_items=60):
    return dict(zip(IDS[:n_items], curves_at(ability), strict=False))


def test_the_span_ends_where_two_thirds_of_the_strongests_failures_are_passed():
    low, top = np.percentile(ABILITIES, [10, 95])
    missed = 1 - curves_at(top) @ WEIGHTS
    future = brentq(lambda ability: 1 - curves_at(ability) @ WEIGHTS - missed / 3, top, 20)
    assert calibration_with().span == pytest.approx((low, top, future), abs=0.005)


def test_on_flat_curves_the_span_ends_eight_above_the_strongest():
    span = calibration_with(slopes=SLOPES / 100).span
    assert span.future - span.top == pytest.approx(8)


def test_a_range_of_abilities_has_the_mean_and_covariance_of_twelve_points():
    expected = np.array([curves_at(ability) for ability in np.linspace(-1, 2.5, 12)])
    variances = 0.3 * ((expected * (1 - expected)).mean(axis=0) + 0.02)
    model = calibration_with(dispersion=0.3).between(-1, 2.5)
    assert model.mean == pytest.approx(expected.mean(axis=0), abs=1e-5)
    np.testing.assert_allclose(
        model.own_factors.T @ model.own_factors, np.cov(expected.T, ddof=0), atol=1e-5
    )
    assert model.scale**2 == pytest.approx(variances, rel=1e-4)
    assert model.noise == pytest.approx(0.7 * variances, rel=1e-4)


def test_around_an_ability_each_curve_is_its_tangent_and_less_is_trusted():
    mean = curves_at(0.8)
    variances = mean * (1 - mean) + 0.02
    model = calibration_with().around(0.8)
    assert model.own_factors[0] == pytest.approx(1.5 * SLOPES * mean * (1 - mean), rel=0.03)
    assert model.scale**2 == pytest.approx(0.4 * variances, rel=1e-4)
    assert model.noise == pytest.approx((1 - 0.4 * 0.3) * variances, rel=1e-4)


@pytest.mark.parametrize(("n_groups", "n_factors"), [(60, 60), (61, 0)])
def test_up_to_sixty_groups_each_move_their_own_items(n_groups, n_factors):
    groups = np.arange(N_ITEMS) % n_groups
    model = calibration_with(group_of_item=groups, group_sd=0.7).around(0.8)
    mean = curves_at(0.8)
    is_in_group = groups == np.arange(n_factors)[:, None]
    loadings = is_in_group * SLOPES * mean * (1 - mean) * 0.7
    np.testing.assert_allclose(model.own_factors[1:], loadings, atol=1e-5)


def test_the_kernel_joins_items_whose_curves_are_alike_at_four_abilities():
    calibration = calibration_with()
    levels = [*np.percentile(ABILITIES, [25, 50, 95]), calibration.span.future]
    points = np.array([curves_at(level) for level in levels]).T
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    factors = calibration.around(0).standard_factors[2:]
    kernel = np.exp(-(distances**2) / (2 * 0.3**2))
    np.testing.assert_allclose(factors.T @ factors, 0.5 * kernel, atol=0.01)


@pytest.mark.parametrize(("unexplained", "n_factors"), [(0.019, 1), (0.021, 2)])
def test_a_kernel_gains_factors_until_under_two_percent_is_unexplained(unexplained, n_factors):
    """The first factor explains exp(-distance^2 / length^2) of the second item's variance."""
    distance = 0.3 * np.sqrt(-np.log(1 - unexplained))
    assert len(kernel_factors(np.array([[1, 1 + distance]]), 0.3, 5)) == n_factors


def test_residual_factors_hold_six_tenths_of_the_covariance_with_a_gap_as_zero():
    values = simulate(12, 20).matrix.wide().to_numpy(copy=True)
    values[3, :4] = np.nan
    matrix = matrix_of(values)
    fit = irt.fit(matrix)
    residuals = np.nan_to_num(values - fit.curves(fit.subjects["ability"]).to_numpy())
    factors = calibrate(matrix, fit, np.full(20, 0.05)).residual_factors
    np.testing.assert_allclose(factors.T @ factors, 0.6 * np.cov(residuals.T, ddof=0), atol=1e-4)


@pytest.mark.parametrize("dispersion", [None, 0.3, 0.01])
def test_an_ability_is_the_mean_of_its_posterior(dispersion):
    items = np.arange(30)
    responses = curves_at(1.3)[items].round(1)
    grid = np.linspace(-3, 5, 4001)
    passes = curves_at(grid[:, None])[:, items]
    log_likelihood = np.log(passes) @ responses + np.log1p(-passes) @ (1 - responses)
    log_density = log_likelihood / (dispersion or 1) - grid**2 / (2 * 1.5**2)
    density = np.exp(log_density - log_density.max())
    mean = np.average(grid, weights=density)
    sd = np.sqrt(np.average((grid - mean) ** 2, weights=density))
    ability = estimate_ability(calibration_with(dispersion), items, responses)
    assert ability == pytest.approx((mean, sd), rel=2e-3)


def test_items_of_one_group_leave_an_ability_less_sure():
    items = np.array([0, 1, 2, 3, 10, 11, 20])
    responses = np.array([1.0, 0, 1, 1, 0, 1, 0])
    alone = estimate_ability(calibration_with(), items, responses)
    mean = curves_at(alone.mean)
    information = SLOPES**2 * mean * (1 - mean)
    kept = 0
    for group in ([0, 1, 2, 3], [10, 11], [20]):
        total = information[group].sum()
        kept += total / (1 + 1.4**2 * total * (1 - 1 / len(group)))
    widening = np.sqrt((information[items].sum() + 1 / 1.5**2) / (kept + 1 / 1.5**2))
    grouped = estimate_ability(calibration_with(group_sd=1.4), items, responses)
    assert grouped == pytest.approx((alone.mean, alone.se * widening), rel=1e-3)


def test_with_no_responses_an_ability_is_its_prior():
    ability = estimate_ability(calibration_with(group_sd=0.7), np.arange(0), np.zeros(0))
    assert ability == pytest.approx((0, 1.5), abs=1e-3)


@pytest.mark.parametrize(
    ("end", "offset"),
    [("low", -2), ("low", -0.7), ("low", 0.5), ("future", -0.5), ("future", 0.8), ("future", 2.5)],
)
def test_past_the_span_the_local_prediction_takes_over_within_one_unit(end, offset):
    calibration = calibration_with()
    low, _, future = calibration.span
    items = np.arange(80)
    responses = curves_at(getattr(calibration.span, end) + offset)[items]
    placement = place(calibration, items, responses)

    ability = placement.ability.mean
    beyond = max(low - ability, ability - future, 0)
    local_share = min(0.5 + beyond / 2, 1)
    linear = calibration.between(low, future, trust=0.4).predict(items, responses)
    local = calibration.around(ability).predict(items, responses)
    blend = np.average([linear, local], axis=0, weights=[1 - local_share, local_share])
    assert (placement.accuracy, placement.sd) == pytest.approx(blend, rel=1e-5)


def test_the_misfit_of_passes_and_of_scores_follows_its_formula():
    dispersions = np.where(np.arange(N_ITEMS) % 2, 0.3, 1)
    dispersions[3] = 0.1
    responses = np.array([1, 0.9, 0, 0.2])
    for items in (np.array([0, 1, 2, 3]), np.array([1, 3, 5, 7])):
        mean = curves_at(0.4)[items]
        variances = dispersions[items] * mean * (1 - mean)
        of_a_pass = mean * (1 - mean) ** 4 + (1 - mean) * mean**4 - variances**2
        noise = np.where(items % 2, 4 * variances**2, of_a_pass)
        squares = ((responses - mean) ** 2).sum()
        sd = np.sqrt(noise.sum() + 0.05 * dispersions[items].max() ** 2)
        assert misfit(calibration_with(dispersions), items, responses, 0.4) == pytest.approx(
            (squares / variances.sum(), (squares - variances.sum()) / sd), rel=1e-4
        )


@pytest.mark.parametrize(
    ("infit", "z", "is_odd"), [(1.31, 3.1, True), (1.29, 9, False), (5, 2.9, False)]
)
def test_a_pattern_is_odd_if_its_misfit_is_both_large_and_sure(infit, z, is_odd, monkeypatch):
    monkeypatch.setattr(scoring, "misfit", lambda *_: Misfit(infit, z))
    bank = bank_with()
    assert scoring.estimate_subject(bank, match_responses(bank, {"q0": 1})).is_odd == is_odd


@pytest.mark.parametrize("percentile", [50, 80, 100])
def test_the_widening_rises_from_the_70th_percentile_to_the_90th(percentile):
    bank = bank_with(similar=1.2, ahead=1.9)
    responses = expected_scores(np.percentile(ABILITIES, percentile))
    placement = place(bank.calibration, *match_responses(bank, responses))
    start, end = np.percentile(ABILITIES, [70, 90])
    widening = 1.2 + 0.7 * np.clip((placement.ability.mean - start) / (end - start), 0, 1)
    estimate = bank.estimate(responses)
    arms = [estimate["upper"] - estimate["accuracy"], estimate["accuracy"] - estimate["lower"]]
    assert arms == pytest.approx([1.96 * widening * placement.sd] * 2, rel=1e-4)


@pytest.mark.parametrize("response", [0, 1])
def test_testing_stops_when_the_longer_arm_is_within_the_margin(response):
    bank = bank_with(similar=3)
    responses = dict.fromkeys(IDS[:40], response)
    estimate = bank.estimate(responses)
    arms = [estimate["upper"] - estimate["accuracy"], estimate["accuracy"] - estimate["lower"]]
    assert min(arms) < 0.9 * max(arms)
    assert bank.is_precise(responses, 1.01 * max(arms))
    assert not bank.is_precise(responses, 0.99 * max(arms))


def test_testing_stops_when_every_item_is_run_or_excluded_or_cannot_be_run():
    bank = bank_with(excluded=IDS[3:])
    assert bank.is_precise({"q0": 1, "q1": None, "q2": 0}, 0)
    assert not bank.is_precise({"q0": 1, "q1": None}, 0)
    assert bank.propose({"q0": 1, "q1": None}, 5) == ["q2"]


@pytest.mark.parametrize("margin", [-0.01, 1, 1.5])
def test_a_margin_that_is_no_share_is_refused(margin):
    with refused(f"The margin is {margin}. Give a fraction"):
        bank_with().is_precise({"q0": 1}, margin)


@pytest.mark.parametrize("response", [-0.1, 1.1, "pass", np.nan])
def test_a_response_that_is_no_share_is_refused(response):
    with refused("The response to .q1. is .* Use 1 or 0"):
        bank_with().estimate({"q0": 1, "q1": response})


def test_each_doubt_marks_only_the_subjects_that_it_is_true_of():
    rows = {
        "above": expected_scores(ABILITIES.max() + 1),
        "below": expected_scores(ABILITIES.min() - 1),
        "within": expected_scores(0.2),
        "above on all": expected_scores(ABILITIES.max() + 1, N_ITEMS),
        "below on all": expected_scores(ABILITIES.min() - 1, N_ITEMS),
        "one item": expected_scores(0.2, 1),
        "absent": {"q0": np.nan},
    }
    wide = pd.DataFrame(rows).T
    passes = (np.random.default_rng(0).random(wide.shape) < wide).astype(float).mask(wide.isna())
    scores = scoring.score_subjects(bank_with(), irt.ResponseMatrix.from_wide(passes))
    marked = {name: list(column.index[column]) for name, column in scores.doubts.items()}
    assert marked["is_above_all"] == ["above"]
    assert marked["is_below_all"] == ["below"]
    assert marked["ran_nothing"] == ["absent"]
    assert scores.figures["n_items"].to_dict() == wide.count(axis=1).to_dict()


def pool_of(size, bundle_size=1, is_allowed=True):
    return Pool(
        size=size,
        bundle=np.arange(N_ITEMS) // bundle_size,
        stratum=np.zeros(N_ITEMS, int),
        quotas=np.array([size], float),
        is_allowed=np.full(N_ITEMS, is_allowed),
        is_required=np.zeros(N_ITEMS, bool),
    )


@pytest.mark.parametrize(
    ("size", "bundle_size", "bands_per_place", "n_bands"),
    [(5, 1, 1, 20), (24, 1, 1, 24), (24, 1, 0.5, 12), (24, 2, 0.5, 6)],
)
def test_bands_follow_neymans_allocation_and_have_four_candidates_to_a_place(
    size, bundle_size, bands_per_place, n_bands
):
    model = calibration_with().between(-1, 2)
    rates = curves_at(2)
    criterion = VarianceReduction(model, rates, pool_of(size, bundle_size), bands_per_place)

    bundles = pd.DataFrame({"rate": rates, "weight": WEIGHTS})
    bundles = bundles.groupby(np.arange(N_ITEMS) // bundle_size).mean().sort_values("rate")
    masses = bundles["weight"] * np.sqrt(bundles["rate"] * (1 - bundles["rate"]) + 0.02)
    band = ((masses.cumsum() - masses / 2) / masses.sum() * n_bands).astype(int).sort_index()

    gains = Conditioning(model).gains().reshape(-1, bundle_size).mean(axis=1)
    bonus = criterion.merits() - gains
    is_candidate = bonus > 1
    assert bonus == pytest.approx(2 * is_candidate, abs=1e-9)
    n_candidates = np.minimum(np.bincount(band), 4 / bands_per_place)
    assert np.bincount(band, is_candidate).tolist() == n_candidates.tolist()

    has_item = np.zeros(len(band), bool)
    for number in range(n_bands):
        criterion.note_chosen(np.flatnonzero(band == number)[:1] * bundle_size)
        has_item |= (band == number).to_numpy()
        assert criterion.merits().round().tolist() == (is_candidate * (2 - has_item)).tolist()


def test_an_item_that_cannot_be_chosen_takes_no_candidates_place():
    is_allowed = np.arange(N_ITEMS) % 4 > 0
    rates = np.linspace(0.3, 0.7, N_ITEMS)
    model = calibration_with().between(-1, 2)
    criterion = VarianceReduction(model, rates, pool_of(20, is_allowed=is_allowed), 1)
    is_candidate = criterion.merits() > 1
    assert is_candidate[is_allowed].sum() == 4 * 20


def test_proposals_aim_at_three_quarters_of_a_unit_past_one_standard_error(monkeypatch):
    bank = bank_with()
    responses = expected_scores(1.1, 12)
    ability, se = bank.estimate(responses)[["ability", "se"]]
    ranges = []
    between = Calibration.between

    def recording(calibration, low, high):
        ranges.extend([low, high])
        return between(calibration, low, high)

    monkeypatch.setattr(Calibration, "between", recording)
    assert len(set(bank.propose(responses, 3)) - set(responses)) == 3
    assert ranges == pytest.approx([ability - se - 0.75, ability + se + 0.75])
