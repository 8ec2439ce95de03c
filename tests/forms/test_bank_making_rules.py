"""Making a bank: what its form may take, who is held out to measure it, and what it refuses."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import irt
from irt.forms.banks import holdout, shortening
from irt.forms.banks.holdout import Holdout, Holdouts, hold_out, widening_needed
from irt.forms.banks.placing import Ability, Placement
from irt.forms.banks.responses import check_scales, positions_in_bank
from irt.forms.choosing import Pool
from irt.models.design import NoScaleError
from tests.support import frame, matrix_of, noticed, refused, simulate

GUESS = 0.4
GUESS_SD = 0.05


@pytest.fixture
def references(monkeypatch):
    """Puts one fixed guess in place of a bank, and lists the reference subjects of each split."""
    references = []

    def recording(matrix, fit, weights):
        references.append(sorted(int(subject[1:]) for subject in matrix.subjects.index))
        return SimpleNamespace(weights=weights)

    monkeypatch.setattr(holdout.models, "estimate", lambda matrix: None)
    monkeypatch.setattr(holdout, "choose_form", lambda calibration, pool: np.arange(pool.size))
    monkeypatch.setattr(holdout, "calibrate", recording)
    monkeypatch.setattr(holdout, "place", lambda *_: Placement(GUESS, GUESS_SD, Ability(0, 1)))
    return references


def ladder(n_subjects, n_items=24):
    """Scores of subjects in order of strength, the weakest first."""
    noise = np.random.default_rng(0).uniform(-0.15, 0.15, (n_subjects, n_items))
    noise -= noise.mean(axis=1, keepdims=True)
    return np.linspace(0.3, 0.7, n_subjects)[:, None] + noise


def held_out(matrix, weights=None, size=3):
    n_items = len(matrix.items)
    pool = Pool(
        size=size,
        bundle=np.arange(n_items),
        stratum=np.zeros(n_items, int),
        quotas=np.array([size], float),
        is_allowed=np.ones(n_items, bool),
        is_required=np.zeros(n_items, bool),
    )
    return hold_out(matrix, np.full(n_items, 1 / n_items) if weights is None else weights, pool)


def test_every_fifth_subject_is_held_out_and_then_the_strongest_three_tenths(references):
    values = ladder(20)
    holdouts = held_out(matrix_of(values))
    folds = [[subject for subject in range(20) if subject % 5 != fold] for fold in range(5)]
    assert references == [*folds, list(range(8)), list(range(10)), list(range(12))]

    errors = np.abs(values.mean(axis=1) - GUESS)
    for result, scored in ((holdouts.similar, errors), (holdouts.ahead, errors[14:])):
        root_mean_square = np.sqrt(np.mean((scored / GUESS_SD) ** 2))
        assert result.n_subjects == len(scored)
        assert result.error == pytest.approx(scored.mean(), rel=1e-5)
        assert result.widening == pytest.approx(root_mean_square * (1 + 2 / len(scored)), rel=1e-5)


def test_with_dates_the_latest_are_ahead_and_the_undated_are_not_used(references):
    wide = frame(ladder(11))
    dates = [*pd.date_range("2024-01-01", periods=10)[::-1], pd.NaT]
    subjects = pd.DataFrame({"released": dates}, wide.index)
    holdouts = held_out(irt.ResponseMatrix.from_wide(wide, subjects=subjects))
    assert holdouts.by_date == "released"
    assert references[5:] == [list(range(6, 10)), list(range(5, 10)), list(range(4, 10))]
    assert holdouts.ahead.error == pytest.approx((GUESS - wide[:3].mean(axis=1)).mean(), rel=1e-5)


def test_a_subject_is_scored_if_it_ran_nine_tenths_of_the_weight(references):
    values = ladder(10, 10)
    values[2, 0] = np.nan
    values[6, 1] = np.nan
    weights = np.array([0.1, 0.11, 0.23, *[0.08] * 7])
    similar = held_out(matrix_of(values), weights).similar
    truths = np.ma.average(np.ma.masked_invalid(values), axis=1, weights=weights)
    assert similar.n_subjects == 9
    assert similar.error == pytest.approx(np.abs(np.delete(truths, 6) - GUESS).mean(), rel=1e-5)


def test_under_three_scored_subjects_measure_nothing_and_double_the_intervals(references):
    holdouts = held_out(matrix_of(ladder(3)))
    assert holdouts.similar.n_subjects == 3
    assert holdouts.ahead == Holdout(n_subjects=0, error=None, random_error=None, widening=2)
    assert held_out(matrix_of(ladder(9))).ahead.error is None  # Its strongest 30% are two.


def test_a_split_whose_reference_subjects_have_no_scale_is_passed_over(references, monkeypatch):
    def estimate(matrix):
        if "s0000" not in matrix.subjects.index:
            raise NoScaleError("They share no items.")

    monkeypatch.setattr(holdout.models, "estimate", estimate)
    assert held_out(matrix_of(ladder(10))).similar.n_subjects == 8


def test_intervals_that_are_too_wide_are_not_narrowed(references):
    assert held_out(matrix_of(GUESS + (ladder(5) - 0.5) / 20)).similar.widening == 1


def test_a_large_split_scores_every_other_subject(references):
    holdouts = held_out(matrix_of(ladder(400, 6)))
    assert holdouts.similar.n_subjects == 5 * 80
    assert holdouts.ahead.n_subjects == 120 / 2


def test_random_items_are_drawn_by_their_weights_and_never_without_any(references):
    """A form of one item is 0.45 or 0.05 from the truth, with the chances 0.1 and 0.9."""
    values = np.linspace(0, 0.3, 5)[:, None] + np.array([0.6, 0.1, 0.1, 0.7])
    weights = np.array([0.1, 0.45, 0.45, 0])
    one_item = held_out(matrix_of(values), weights, size=1).similar
    assert one_item.random_error == pytest.approx(0.1 * 0.45 + 0.9 * 0.05, abs=0.015)
    every_item = held_out(matrix_of(values), weights, size=4).similar
    assert every_item.random_error == pytest.approx(0.8 / 3 - 0.15, rel=1e-4)


def test_the_widening_is_conformal_from_sixty_subjects():
    errors = np.arange(79.0, 0, -1)
    assert widening_needed(errors, 60) == pytest.approx(76 / 1.96, rel=1e-4)
    assert widening_needed(errors, 59) == pytest.approx(np.sqrt(np.mean(errors**2)) * 61 / 59)


@pytest.fixture
def pools(monkeypatch):
    """Skips the measuring of a bank's error, and lists the pools that it would have used."""
    pools = []

    def recording(matrix, weights, pool):
        pools.append(pool)
        return Holdouts(Holdout(), Holdout(), "")

    monkeypatch.setattr(shortening, "hold_out", recording)
    return pools


@pytest.fixture(scope="module")
def matrix():
    return simulate(8, 30).matrix


@pytest.mark.parametrize(("n_items", "length"), [(119, 11), (2020, 200), (6, 1)])
def test_a_trial_form_is_a_tenth_of_the_items_and_at_most_200(n_items, length, pools):
    irt.shorten(simulate(4, n_items).matrix)
    assert pools[0].size == length


def test_tiers_get_their_shares_of_the_places(pools):
    tiers = ["easy"] * 18 + ["hard"] * 9 + [None] * 3
    bank = irt.shorten(matrix_of(ladder(6, 30), tier=tiers), 10, balance_tiers=True)
    in_form = bank.items["in_form"].to_numpy()
    assert [part.sum() for part in np.split(in_form, [18, 27])] == [6, 3, 1]


def test_items_that_are_unrun_or_avoided_cannot_make_up_the_length(pools):
    values = ladder(6, 8)
    values[:, 0] = np.nan
    values[1:, 1] = np.nan
    matrix = matrix_of(values)
    with noticed("Not in the matrix, so not avoided: other"):
        bank = irt.shorten(matrix, 6, avoid=["q0002", "other"])
    assert list(bank.items.index[bank.items["excluded"]]) == ["q0000", "q0002"]
    assert len(irt.shorten(matrix, 1).form) == 1
    for n_items in (0, 7):
        with refused(f"form of {n_items} items from the 6 allowed. Ask for 1 to 6"):
            irt.shorten(matrix, n_items, avoid=["q0002"])
    with refused("Every item is avoided"):
        irt.shorten(matrix, avoid=matrix.items.index[1:])


def test_a_form_shorter_than_every_group_is_refused():
    with refused("No whole group fits in a form of 2"):
        irt.shorten(matrix_of(ladder(6, 9), group=np.arange(9) // 3), 2, whole_groups=True)


def test_a_subject_with_no_responses_is_left_out_and_one_with_a_single_one_stays(pools):
    values = ladder(6, 8)
    values[2] = np.nan
    values[4, 1:] = np.nan
    matrix = matrix_of(values)
    with noticed(r"Left out, with no responses: s0002\."):
        bank = irt.shorten(matrix, 3, fit=irt.fit(matrix))
    assert list(bank.subjects.index) == ["s0000", "s0001", "s0003", "s0004", "s0005"]
    assert len(bank.calibration.reference_abilities) == 5


def test_a_reference_subjects_gaps_are_filled_by_the_fit(pools):
    values = ladder(6, 8)
    values[4, 5:] = np.nan
    matrix = matrix_of(values)
    fit = irt.fit(matrix)
    accuracy = irt.shorten(matrix, 3, fit=fit).subjects["accuracy"]
    filled = matrix.wide().fillna(fit.predict())
    assert accuracy.tolist() == pytest.approx(filled.mean(axis=1).tolist(), rel=1e-5)


def test_only_the_default_fit_on_its_own_scale_makes_a_bank(matrix):
    fit = irt.fit(matrix)
    with refused("this is a rasch fit by em"):
        irt.shorten(matrix, 5, fit=irt.fit(matrix, "rasch"))
    with refused("this is a 2pl fit by mml"):
        irt.shorten(matrix, 5, fit=replace(fit, method="mml"))
    with refused("takes no anchored fit"):
        irt.shorten(matrix, 5, fit=irt.fit(matrix, anchor=fit))


def test_the_first_of_a_banks_items_is_known_like_any_other(matrix, pools):
    bank = irt.shorten(matrix, 5)
    assert positions_in_bank(bank, pd.Index(["q0000"])).tolist() == [0]
    with noticed(r"Ignored 1 item that the bank lacks: other\."):
        assert bank.estimate({"q0000": 1, "other": 0})["n_items"] == 1


def on_scale(values, low=0, high=1, **direction):
    wide = frame(low + (high - low) * values)
    return irt.ResponseMatrix.from_wide(wide, min_score=low, max_score=high, **direction)


def test_results_must_be_on_the_banks_scale(pools):
    shares = ladder(6, 8)
    passes = on_scale(shares.round())
    of_passes = irt.shorten(passes, 3)
    of_shares = irt.shorten(on_scale(shares), 3)
    of_grades = irt.shorten(on_scale(shares, 1, 5), 3)
    of_losses = irt.shorten(on_scale(shares, lower_is_better=True), 3)
    check_scales(of_shares, passes)
    check_scales(of_grades, on_scale(shares, 1, 5))
    check_scales(of_losses, on_scale(shares, lower_is_better=True))
    with refused("Build them as the bank's matrix was built"):
        check_scales(of_passes, on_scale(shares))
    with refused("Build them as the bank's matrix was built"):
        check_scales(of_grades, on_scale(shares, 0, 5))
    with refused("Build them on the bank's scale, with min_score"):
        check_scales(of_grades, passes)
    with refused("lower"):
        check_scales(of_losses, passes)


def test_a_bank_of_scores_keeps_its_dispersion_and_holdouts_when_saved(pools, tmp_path):
    holdouts = Holdouts(Holdout(6, 0.1, 0.2, 1.3), Holdout(3, 0.3, 0.4, 1.7), "released")
    bank = replace(irt.shorten(on_scale(ladder(6, 8)), 3), holdouts=holdouts)
    bank.save(tmp_path / "bank")
    loaded = irt.ItemBank.load(tmp_path / "bank")
    assert loaded.holdouts == holdouts
    responses = {"q0001": 0.7, "q0004": 0.5}
    pd.testing.assert_series_equal(loaded.estimate(responses), bank.estimate(responses))
