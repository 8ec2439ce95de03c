"""The default fit finds any floor and ceiling, and runs that crash do it no harm."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irt
from irt.models.em import sample
from irt.present.estimates import estimates_table
from tests.support import DATA, covered, matrix_of, needs_data, simulate

ABCD = ["a", "b", "c", "d"]


def ends(fit):
    means = fit.items.reindex(columns=["floor", "ceiling"]).mean()
    return means.fillna({"floor": 0, "ceiling": 1}).tolist()


def with_choices(matrix, choices):
    return irt.ResponseMatrix.from_wide(
        matrix.wide(), pd.DataFrame({"choices": choices}, matrix.items.index)
    )


def with_row(matrix, name, responses):
    wide = matrix.wide()
    wide.loc[name] = responses
    return irt.ResponseMatrix.from_wide(wide, matrix.items)


@pytest.mark.parametrize("shape", [(40, 1200), (600, 200)], ids=["grid", "newton"])
@pytest.mark.parametrize(
    ("floor", "ceiling", "model"),
    [
        (0, 1, "2pl"),
        (0.25, 1, "3pl"),
        (0.33, 1, "3pl"),
        (0.5, 1, "3pl"),
        (0, 0.88, "4pl"),
        (0, 0.75, "4pl"),
        (0.15, 0.9, "4pl"),
    ],
)
def test_the_curve_is_found(shape, floor, ceiling, model):
    fit = irt.fit(simulate(*shape, floor=floor, ceiling=ceiling).matrix)
    assert (fit.model, fit.converged) == (model, True)
    assert ends(fit) == pytest.approx([floor, ceiling], abs=0.04)
    assert (ends(fit)[0] == 0) == (floor == 0)


def test_without_a_floor_or_a_ceiling_it_is_the_very_2pl():
    matrix = simulate(30, 500).matrix
    pd.testing.assert_frame_equal(irt.fit(matrix).items, irt.fit(matrix, "2pl").items)


def test_few_matrices_of_the_2pl_are_given_an_asymptote():
    models = [irt.fit(simulate(15, 300, seed).matrix).model for seed in range(60)]
    assert models.count("2pl") >= 57


def test_a_small_floor_is_found_among_thousands_of_subjects():
    fits = [irt.fit(simulate(3000, 60, seed, floor=0.1).matrix) for seed in range(6)]
    assert [ends(fit)[0] for fit in fits] == pytest.approx([0.1] * 6, abs=0.03)


@pytest.mark.parametrize("shape", [(20, 1000), (300, 30)], ids=["grid", "newton"])
def test_a_lack_of_hard_items_is_not_taken_for_a_floor(shape):
    models = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        logits = 0.5 * (random.normal(0, 1, (shape[0], 1)) - random.normal(-1, 1.2, shape[1]))
        models.append(irt.fit(matrix_of(random.random(shape) < expit(logits))).model)
    assert models.count("2pl") >= 37


@pytest.mark.parametrize(
    "truth",
    [{"floor": 0.25}, {"floor": 0.5}, {"ceiling": 0.9}, {"floor": 0.25, "group_spread": 0.8}],
    ids=str,
)
def test_the_default_intervals_cover(truth):
    truths = [simulate(25, 1200, seed, **truth) for seed in range(10)]
    shares = np.mean([covered(irt.fit(truth.matrix), truth) for truth in truths], axis=0)
    assert shares == pytest.approx([0.95, 0.95], abs=0.04)


def test_errors_of_slopes_hold_under_a_strong_group_effect():
    shares = []
    for seed in range(8):
        truth = simulate(40, 600, seed, group_spread=1.3)
        items = irt.fit(truth.matrix).items
        error = np.log(items["discrimination"] / (truth.slope * truth.ability.std()))
        shares.append(
            np.mean(error.abs() < 1.96 * items["discrimination_se"] / items["discrimination"])
        )
    assert 0.91 < np.mean(shares) < 0.99


@pytest.mark.parametrize("model", ["auto", "3pl"])
def test_choices_give_true_or_false_its_floor_of_a_half(model):
    matrix = with_choices(simulate(24, 1000, floor=0.5).matrix, [["true", "false"]] * 1000)
    assert ends(irt.fit(matrix, model)) == pytest.approx([0.5, 1], abs=0.04)


def test_each_number_of_choices_has_its_own_floor():
    n_choices = np.resize([2, 4, 0], 900)
    floor = np.where(n_choices, 1 / np.maximum(n_choices, 1), 0)
    matrix = simulate(30, 900, floor=floor).matrix
    fit = irt.fit(with_choices(matrix, [ABCD[:n] or None for n in n_choices]))
    by_number = fit.items["floor"].groupby(n_choices).mean()
    assert by_number.to_dict() == pytest.approx({0: 0, 2: 0.5, 4: 0.25}, abs=0.04)


def test_the_responses_outweigh_the_choices():
    matrix = with_choices(simulate(40, 1000, floor=0.08).matrix, [ABCD] * 1000)
    assert ends(irt.fit(matrix))[0] == pytest.approx(0.08, abs=0.04)


@pytest.mark.parametrize("place", [2, 8, 14])
def test_a_run_that_was_graded_upside_down_is_no_evidence_of_an_asymptote(place):
    matrix = simulate(16, 600).matrix
    wide = matrix.wide()
    run = wide.mean(axis=1).sort_values().index[place]
    assert irt.fit(with_row(matrix, run, 1 - wide.loc[run])).model == "2pl"


def test_nor_is_it_among_subjects_that_pass_most_items():
    wide = simulate(16, 1500).matrix.wide()
    wide = wide.loc[:, simulate(16, 1500).difficulty < 0]
    wide.iloc[0] = 1 - wide.iloc[0]
    assert irt.fit(irt.ResponseMatrix.from_wide(wide)).model == "2pl"


@pytest.mark.parametrize("floor", [0, 0.25])
@pytest.mark.parametrize("seed", range(3))
def test_copies_of_one_subject_do_not_shape_the_curve(floor, seed):
    wide = simulate(40, 600, seed, floor=floor).matrix.wide()
    wide.iloc[1:12] = np.tile(wide.iloc[0], (11, 1))
    fit = irt.fit(irt.ResponseMatrix.from_wide(wide))
    assert fit.model == ("3pl" if floor else "2pl")
    assert ends(fit) == pytest.approx([floor, 1], abs=0.05)
    ability = fit.subjects["ability"].to_numpy()
    assert [ability.mean(), ability.std()] == pytest.approx([0, 1], abs=0.02)


def test_subjects_far_above_a_high_floor_are_not_given_one():
    truth = simulate(300, 1500, floor=0.45)
    accuracy = truth.matrix.wide().mean(axis=1)
    near, far = (
        truth.matrix.where(subject=list(accuracy.index[accuracy > least])) for least in (0.6, 0.7)
    )
    assert ends(irt.fit(near))[0] == pytest.approx(0.45, abs=0.06)
    assert ends(irt.fit(far))[0] < 0.3


def test_subjects_far_below_a_ceiling_are_not_given_one():
    truth = simulate(30, 1000, ceiling=0.6)
    assert truth.matrix.wide().mean(axis=1).max() < 0.6
    assert ends(irt.fit(truth.matrix))[1] == 1


@pytest.mark.parametrize("floor", [0, 0.25])
def test_a_pilot_on_some_items_gives_the_fit_that_all_do(floor, monkeypatch):
    matrix = simulate(20, 3000, floor=floor).matrix
    on_all = irt.fit(matrix)
    monkeypatch.setattr(sample, "_PILOT_ITEMS", 1400)
    piloted = irt.fit(matrix)
    assert (piloted.model, piloted.converged) == (on_all.model, True)
    assert np.abs(piloted.predict() - on_all.predict()).mean(axis=None) < 0.01
    assert piloted.items.equals(on_all.items) == (floor == 0)


@pytest.mark.parametrize(
    ("truth", "said"),
    [
        ({}, "no guessing or slips found"),
        ({"floor": 0.25}, "guessing: about {0:.0%}"),
        ({"ceiling": 0.88}, "slips: about {1:.0%}"),
        ({"floor": 0.15, "ceiling": 0.9}, "guessing: about {0:.0%}; slips: about {1:.0%}"),
    ],
)
def test_the_fit_says_what_it_found_and_gives_no_advice(truth, said, cli):
    matrix = simulate(40, 1200, **truth).matrix
    matrix.save("m")
    done = cli("fit", "m", "-o", "fit")
    fit = irt.Fit.load("fit")
    floor, ceiling = ends(fit)
    line = said.format(floor, 1 - ceiling)
    assert repr(fit).endswith(f"; {line}>")
    assert f"; {line}. subject ability" in " ".join(done.out.split())
    assert fit.notices == ()


@pytest.mark.parametrize(
    ("n_items", "options"), [(30, {"model": "2pl"}), (30, {"method": "mml"}), (19, {})]
)
def test_a_fit_that_made_no_search_claims_none(n_items, options):
    assert "found" not in repr(irt.fit(simulate(200, n_items).matrix, **options))


def test_each_benchmark_of_a_suite_has_its_own_curve():
    ability = simulate(40, 2).ability
    random = np.random.default_rng(0)
    parts = []
    for name, floor in (("open", 0), ("quiz", 0.25)):
        rise = expit(1.5 * (ability[:, None] - random.normal(0, 1.2, 900)))
        passed = random.random(rise.shape) < floor + (1 - floor) * rise
        passed[0] = random.random(900) < floor
        parts.append(matrix_of(passed).with_facts(name=name))
    suite = irt.merge(*parts, suite=True)
    fit = irt.fit(suite)
    floors = fit.items["floor"].groupby(suite.items["benchmark"]).mean()
    assert floors.to_dict() == pytest.approx({"open": 0, "quiz": 0.25}, abs=0.03)
    assert fit.model == "3pl"
    assert repr(fit).endswith(f"guessing: about {floors['quiz']:.0%} on quiz>")
    assert fit.subjects["bound"].tolist() == [-1] + [0] * 39


@pytest.mark.parametrize("accuracy", [0.1, 0.25])
def test_a_subject_at_or_below_chance_gets_a_bound(accuracy, cli):
    guesses = np.random.default_rng(0).permutation(1000) < 1000 * accuracy
    matrix = with_choices(simulate(40, 1000, floor=0.25).matrix, [ABCD] * 1000)
    matrix = with_row(matrix, "guesser", guesses.astype(float))
    subjects = irt.fit(matrix).subjects
    is_bound = subjects["bound"] != 0
    if accuracy == 0.25:
        assert list(subjects.index[is_bound]) == ["guesser"]
    assert tuple(subjects.loc["guesser", ["on_prior", "bound"]]) == (True, -1)
    assert irt.rank(matrix, metric="ability").loc["guesser", "on_prior"]
    matrix.save("m")
    assert f"guesser < {subjects.loc['guesser', 'upper']:.2f}" in " ".join(
        cli("fit", "m").out.split()
    )


def test_chance_gives_a_bound_even_where_the_floor_lies_below_it():
    matrix = with_choices(simulate(40, 1000, floor=0.08).matrix, [ABCD] * 1000)
    accuracy = matrix.wide().mean(axis=1)
    bound = irt.fit(matrix).subjects["bound"]
    assert set(bound[accuracy < 0.27]) == {-1}
    assert set(bound[accuracy > 0.28]) == {0}


def test_a_subject_with_a_bound_is_surely_ahead_of_no_other(cli):
    """It passes only some hard items, so its estimate is well above the weakest subjects'."""
    truth = simulate(70, 1000, floor=0.25)
    hard = np.argsort(np.argsort(truth.matrix.wide().mean().to_numpy())) < 450
    passed = truth.matrix.wide().iloc[truth.ability.argmax()].where(hard, 0)
    matrix = with_row(truth.matrix, "odd", passed.where(passed.cumsum() <= 240, 0))
    ranking = irt.rank(matrix, metric="ability")
    assert tuple(ranking.loc["odd", ["on_prior", "rank_worst"]]) == (True, 71)
    matrix.save("m")
    printed = cli("rank", "m", "--metric", "ability").out
    assert re.search(r"odd +< -?[\d.]+ +– ", printed)
    assert "only a bound" in " ".join(printed.split())


def test_a_long_table_shows_the_bounds_that_lie_among_its_last_rows():
    estimates = irt.fit(simulate(70, 200).matrix).subjects.sort_values("ability", ascending=False)
    estimates.loc[estimates.index[-4], "bound"] = -1
    table = estimates_table(estimates, {})
    assert list(table.listed.index[-16:]) == list(estimates.index[-16:])
    assert table.notes[-1].startswith("1 of 70")


def test_a_saved_fit_is_refused_once_a_blank_run_has_results():
    matrix = simulate(20, 200).matrix
    fit = irt.fit(with_row(matrix, "crash", 0.0))
    irt.rank(with_row(matrix, "crash", 0.0), fit=fit)
    with pytest.raises(irt.IrtError, match="fit"):
        irt.rank(with_row(matrix, "crash", matrix.wide().iloc[0]), fit=fit)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("2pl", {"model": "3pl"}, "curves of the 2pl.* those of the 3pl"),
        ("auto", {"model": "rasch"}, "curves of the 3pl.* those of the 2pl"),
        ("auto", {"model": "4pl"}, "curves of the 3pl.* those of the 4pl"),
        ("auto", {"method": "mml"}, "curves of the 3pl.* those of the 2pl"),
    ],
)
def test_an_anchor_whose_items_have_other_asymptotes_is_refused(old, new, said):
    matrix = simulate(60, 300, floor=0.25).matrix
    anchor = irt.fit(matrix, old)
    with pytest.raises(irt.IrtError, match=said):
        irt.fit(matrix, anchor=anchor, **new)
    assert not irt.fit(matrix, anchor=anchor).items["drifted"].any()


def test_an_anchor_of_other_items_lends_its_curve_only_if_that_was_named():
    wide = simulate(60, 3000, 3, floor=0.25).matrix.wide()
    old, new = map(irt.ResponseMatrix.from_wide, (wide.iloc[:, :1500], wide.iloc[:, 1500:]))
    named = irt.fit(old, "2pl")
    fit = irt.fit(new, anchor=named)
    assert (fit.model, fit.details["anchor"]["subjects"]) == ("2pl", 60)

    open_questions = simulate(60, 300, 3).matrix.wide().add_prefix("open-")
    without_guessing = irt.fit(irt.ResponseMatrix.from_wide(open_questions))
    assert irt.fit(new, anchor=without_guessing).model == "3pl"


@pytest.mark.parametrize("truth", [{}, {"floor": 0.25}, {"group_spread": 0.8}], ids=str)
def test_runs_that_pass_nothing_change_no_other_estimate(truth):
    matrix = simulate(20, 900, **truth).matrix
    crashed = with_row(with_row(matrix, "crash-1", 0.0), "crash-2", 0.0)
    clean = irt.fit(matrix)
    fit = irt.fit(crashed)
    assert (fit.model, fit.converged) == (clean.model, True)
    for ours, theirs in ((fit.subjects, clean.subjects), (fit.items, clean.items)):
        ours = ours.loc[theirs.index]
        assert ((ours.iloc[:, 0] - theirs.iloc[:, 0]).abs() / theirs["se"]).max() < 0.3
        assert ours["infit"].to_numpy() == pytest.approx(theirs["infit"], abs=0.05)
        assert ours["bound"].equals(theirs["bound"])
    assert fit.reliability == pytest.approx(clean.reliability, abs=0.003)
    lowest = fit.subjects.nsmallest(2, "ability")
    assert (sorted(lowest.index), lowest["bound"].tolist()) == (["crash-1", "crash-2"], [-1, -1])
    assert "the scale ignores 2 subjects that solved nothing" in repr(fit)


def test_a_run_that_passes_nothing_does_not_shape_a_suite():
    wide = simulate(20, 600).matrix.wide()

    def abilities():
        halves = (wide.iloc[:, :300], wide.iloc[:, 300:])
        parts = [
            irt.ResponseMatrix.from_wide(half).with_facts(name=name)
            for name, half in zip("ab", halves, strict=True)
        ]
        return irt.fit(irt.merge(*parts, suite=True)).subjects["ability"]

    clean = abilities()
    wide.loc["crash"] = 0.0
    assert list(abilities()[clean.index]) == pytest.approx(list(clean), abs=0.02)


@pytest.mark.parametrize(("n_items", "is_left_out"), [(9, False), (10, True)])
def test_to_pass_nothing_is_an_ordinary_result_on_under_ten_items(n_items, is_left_out):
    fit = irt.fit(with_row(simulate(30, n_items).matrix, "none", 0.0))
    assert ("none" in fit.details.get("blank_runs", [])) == is_left_out


@pytest.mark.parametrize("model", ["auto", "rasch", "2pl", "3pl", "4pl"])
def test_items_that_split_the_subjects_cleanly_do_not_stop_the_fit(model):
    """Runs of a few agents, each of which always passes the same tests."""
    random = np.random.default_rng(0)
    level = random.integers(0, 6, 400)
    values = (level[:, None] > random.integers(0, 6, 40)).astype(float)
    values[:, :6] = random.random((400, 6)) < 0.2 + 0.1 * level[:, None]
    values[random.random(values.shape) < 0.3] = np.nan
    fit = irt.fit(matrix_of(values), model)
    assert fit.converged
    assert fit.items["discrimination"].max() < 15


@pytest.mark.parametrize("model", ["auto", "rasch", "3pl", "4pl"])
@pytest.mark.parametrize("shape", [(3, 400), (250, 30)])
def test_subjects_that_are_all_alike_do_not_stop_the_fit(model, shape):
    random = np.random.default_rng(0)
    matrix = matrix_of(random.random(shape) < random.uniform(0.6, 1, shape[1]))
    assert irt.fit(matrix, model).converged


def test_an_anchor_lends_its_floor_to_subjects_too_strong_to_show_one():
    truth = simulate(80, 800, floor=0.25)
    wide = truth.matrix.wide()
    is_new = (truth.ability > 0.5) & (np.arange(80) % 2 == 0)
    anchor = irt.fit(irt.ResponseMatrix.from_wide(wide[~is_new]))
    fit = irt.fit(irt.ResponseMatrix.from_wide(wide[is_new]), anchor=anchor)
    assert ends(fit) == pytest.approx(ends(anchor), abs=0.06)
    assert not fit.items["drifted"].any()
    expected = (truth.ability[is_new] - truth.ability[~is_new].mean()) / truth.ability[
        ~is_new
    ].std()
    assert ((fit.subjects["ability"] - expected).abs() < 3 * fit.subjects["se"]).all()


def test_a_benchmark_that_is_new_to_an_anchored_suite_finds_its_own_curve():
    def part(name, floor):
        return simulate(40, 600, floor=floor).matrix.with_facts(name=name)

    old = [part("quiz", 0.25), part("exam", 0.25)]
    suite = irt.merge(*old, part("open", 0), suite=True)
    fit = irt.fit(suite, anchor=irt.fit(irt.merge(*old, suite=True)))
    floors = fit.items["floor"].groupby(suite.items["benchmark"]).mean()
    assert floors["open"] == 0


def test_an_anchors_ceiling_does_not_blur_subjects_that_pass_it():
    """Only the older subjects slip, so the new ones do better than the old curves allow."""
    truth = simulate(200, 1000)
    is_new = truth.ability > 1
    wide = truth.matrix.wide()
    slips = np.random.default_rng(0).random(wide.shape) < 0.1
    anchor = irt.fit(irt.ResponseMatrix.from_wide(wide.mask(slips, 0)[~is_new]))
    new = irt.ResponseMatrix.from_wide(wide[is_new])
    fit = irt.fit(new, anchor=anchor)
    assert anchor.model == "4pl"
    assert fit.subjects["se"].median() < 0.5


def test_an_anchor_without_a_floor_keeps_its_curve():
    matrix = simulate(40, 800, floor=0.25).matrix
    fit = irt.fit(matrix, anchor=irt.fit(matrix, "2pl"))
    assert (fit.model, fit.items["drifted"].sum()) == ("2pl", 0)


def test_mml_and_the_default_method_differ_in_what_auto_means():
    matrix = with_choices(simulate(300, 20, floor=0.25).matrix, [ABCD] * 20)
    assert [irt.fit(matrix, method=method).model for method in ("mml", "em")] == ["2pl", "3pl"]


def test_a_bank_is_made_from_a_fit_with_a_floor():
    truth = simulate(70, 600, floor=0.25)
    wide = truth.matrix.wide()
    known = irt.ResponseMatrix.from_wide(wide[:50])
    fit = irt.fit(known)
    bank = irt.shorten(known, 80, fit=fit)
    scores = bank.score(irt.ResponseMatrix.from_wide(wide[50:][list(bank.form)]))
    scores = scores.loc[wide.index[50:]]
    assert fit.model == "3pl"
    assert wide[50:].mean(axis=1).between(scores["lower"], scores["upper"]).mean() >= 0.85


def test_an_attributes_effect_on_difficulty_allows_for_the_floor():
    truth = simulate(40, 1000, floor=0.25, slope_spread=0)
    items = pd.DataFrame({"size": truth.difficulty / truth.ability.std()}, truth.matrix.items.index)
    matrix = irt.ResponseMatrix.from_wide(truth.matrix.wide(), items)
    predicted = irt.explain(matrix, by=["size"]).predict(items)["difficulty"]
    slope, _ = np.polyfit(items["size"], predicted, 1)
    assert slope == pytest.approx(1, abs=0.1)


@needs_data
@pytest.mark.parametrize("model", ["auto", "rasch", "2pl", "3pl", "4pl"])
@pytest.mark.parametrize("name", ["autogpt-ci/responses.csv.gz", "helm-lite/med_qa.csv.gz"])
def test_every_model_settles_on_real_results(name, model):
    fit = irt.fit(irt.read(DATA / "matrices" / name), model)
    assert fit.converged
    assert fit.details["iterations"] < 80
