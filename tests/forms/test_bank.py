"""Item banks: making one, scoring against it, adaptive testing, and its folder."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import ROOT, contents, matrix_of, noticed, refused, simulate, write


@pytest.fixture(scope="module")
def wide():
    return simulate(220, 400).matrix.wide()


@pytest.fixture(scope="module")
def bank(wide):
    return irt.shorten(irt.ResponseMatrix.from_wide(wide[:120]), 40)


def score(bank, wide):
    return bank.score(irt.ResponseMatrix.from_wide(wide)).loc[wide.index]


def test_new_subjects_get_the_promised_error_and_intervals_that_cover(bank, wide):
    scores, truth = score(bank, wide[120:][list(bank.form)]), wide[120:].mean(axis=1)
    assert (scores["accuracy"] - truth).abs().mean() == pytest.approx(bank.error, rel=0.25)
    assert bank.error < 0.9 * bank.random_error
    assert truth.between(scores["lower"], scores["upper"]).mean() >= 0.88


def test_any_subset_in_any_order_is_joined_by_id(bank, wide):
    some = wide.iloc[120:125, 200:300]
    with noticed("Ignored 1 item that the bank lacks: extra"):
        shuffled = score(bank, some.iloc[:, ::-1].assign(extra=1.0))
    pd.testing.assert_frame_equal(shuffled, score(bank, some))
    with refused("None of the ids"):
        score(bank, some.add_prefix("other/"))


def test_every_item_gives_the_exact_accuracy_and_rank(bank, wide):
    scores = score(bank, wide[:120])
    for column in ("accuracy", "lower", "upper"):
        np.testing.assert_allclose(scores[column], wide[:120].mean(axis=1))
    assert scores["rank"].min() == 1


def test_perfect_and_odd_subjects_are_finite_and_marked(bank):
    difficulty = bank.items["difficulty"]
    scores = score(bank, pd.DataFrame(1.0, ["top"], list(bank.form)))
    assert scores.pop("caution").item() == "above every reference subject"
    assert np.isfinite(scores.to_numpy(float)).all()
    assert scores["accuracy"].item() > 0.85
    odd = score(bank, pd.DataFrame({"odd": difficulty > difficulty.median()}).T)
    assert "odd pattern" in odd["caution"].item()


def test_adaptive_use_stops_early_near_the_truth(bank, wide):
    answers, responses = wide.iloc[130], {}
    while not bank.is_precise(responses, margin=0.07):
        batch = bank.propose(responses, 5)
        assert responses.keys().isdisjoint(batch)
        responses |= answers[batch].to_dict()
    assert len(responses) < 200
    assert bank.estimate(responses)["accuracy"] == pytest.approx(answers.mean(), abs=0.07)


def test_precision_is_that_of_the_longer_arm(bank):
    responses = dict.fromkeys(bank.form[:20], 1)
    row = bank.estimate(responses)
    short, long = row["upper"] - row["accuracy"], row["accuracy"] - row["lower"]
    assert short < 0.9 * long
    assert not bank.is_precise(responses, 0.99 * long)
    assert bank.is_precise(responses, 1.01 * long)


def with_widenings(bank, folder, similar, ahead):
    """The bank as it would be if its held-out subjects had needed these widenings."""
    bank.save(folder)
    manifest = json.loads((folder / "bank.json").read_text())
    manifest["holdout"]["widening"] = similar
    manifest["ahead"]["widening"] = ahead
    write(folder / "bank.json", manifest)
    return irt.ItemBank.load(folder)


def lower_arm(bank, responses):
    row = bank.estimate(responses)
    return row["accuracy"] - row["lower"]


def test_intervals_widen_gradually_toward_stronger_subjects(bank, tmp_path):
    plain = with_widenings(bank, tmp_path / "plain", similar=1, ahead=1)
    wary = with_widenings(bank, tmp_path / "wary", similar=1, ahead=2)
    easiest_first = bank.items["difficulty"].sort_values().index[::4]
    ratios = []
    for n_passed in range(40, 100):
        responses = {item: k < n_passed for k, item in enumerate(easiest_first)}
        ratios.append(lower_arm(wary, responses) / lower_arm(plain, responses))
    assert (ratios[0], max(ratios)) == pytest.approx((1, 2))
    assert np.diff(ratios).max() < 0.3


def test_stronger_subjects_never_get_narrower_intervals(bank, tmp_path):
    plain = with_widenings(bank, tmp_path / "plain", similar=2, ahead=2)
    lucky = with_widenings(bank, tmp_path / "lucky", similar=2, ahead=1)
    perfect = dict.fromkeys(bank.form, 1)
    assert lower_arm(lucky, perfect) == lower_arm(plain, perfect)


def test_ranks_count_the_reference_subjects_that_do_better(bank, wide):
    scores = score(bank, wide[120:140][list(bank.form)])
    reference = wide[:120].mean(axis=1).to_numpy()
    for rank, figure in {"rank": "accuracy", "rank_best": "upper", "rank_worst": "lower"}.items():
        assert scores[rank].tolist() == [1 + (reference > x).sum() for x in scores[figure]]


def test_an_interval_holds_only_what_the_unseen_items_leave_possible(bank, wide, tmp_path):
    very_wary = with_widenings(bank, tmp_path / "bank", similar=100, ahead=100)
    responses = wide.iloc[130, :390]
    row = very_wary.estimate(responses.to_dict())
    assert row["lower"] == pytest.approx(responses.sum() / 400)
    assert row["upper"] == pytest.approx((responses.sum() + 10) / 400)


@pytest.mark.parametrize(("n_failed", "is_doubted"), [(9, False), (10, True)])
def test_ten_failures_and_no_pass_look_like_a_broken_run(bank, n_failed, is_doubted):
    scores = score(bank, pd.DataFrame(0.0, ["none"], list(bank.form[:n_failed])))
    assert ("check the run" in scores["caution"].item()) == is_doubted


def test_a_subject_that_ran_nothing_moves_no_column(bank, wide):
    some = wide.iloc[120:123, :50].copy()
    usual = score(bank, some)
    some.iloc[0] = np.nan
    scores = score(bank, some)
    assert list(scores.columns) == list(usual.columns)
    assert scores.iloc[0].dropna().to_dict() == {"n_items": 0, "caution": "ran none of the items"}


def test_results_on_none_of_the_banks_items_are_marked(bank):
    results = pd.DataFrame({"q0000": [np.nan], "extra": [1.0]}, ["new"])
    assert score(bank, results)["caution"].item() == "ran none of the items"


def test_proposals_follow_the_responses(bank):
    after = [bank.propose(dict.fromkeys(bank.form[:10], response), 10) for response in (0, 1)]
    low, high = (bank.items.loc[ids, "difficulty"].mean() for ids in after)
    assert high > low + 1


def test_a_bank_of_every_item_can_keep_very_large_groups_whole():
    matrix = matrix_of(simulate(12, 630).matrix.wide().to_numpy(), group=np.arange(630) // 210)
    bank = irt.shorten(matrix, whole_groups=True)
    scored = bank.score(irt.ResponseMatrix.from_wide(matrix.wide().iloc[:1, :210]))
    assert scored["lower"].item() < matrix.wide().iloc[0].mean() < scored["upper"].item()


def test_groups_tiers_and_avoided_items_are_respected(agents):
    avoided = agents.items.index[:150]
    bank = irt.shorten(agents, 61, whole_groups=True, balance_tiers=True, avoid=avoided)
    assert "Only 18 subjects could be held out" in repr(bank)
    with refused("None of the ids to avoid"):
        irt.shorten(agents, 61, avoid=["no such item"])
    form = agents.items.loc[list(bank.form)]
    assert (len(form), set(form["group"].value_counts())) == (60, {3})
    assert not form.index.isin(avoided).any()
    assert (
        form["tier"].value_counts() - 60 * agents.items["tier"].value_counts(normalize=True)
    ).abs().max() <= 3


def test_without_a_length_the_form_is_every_item():
    assert len(irt.shorten(simulate(6, 30).matrix).form) == 30
    with refused("Ask for 1 to 3"):
        irt.shorten(matrix_of(np.eye(3)), 4)


def test_a_saved_bank_scores_alike(bank, wide, tmp_path):
    bank.save(tmp_path / "first")
    loaded = irt.ItemBank.load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")
    assert (tmp_path / "first/form.txt").read_text().split() == list(bank.form)
    pd.testing.assert_frame_equal(
        score(loaded, wide.iloc[-3:, :50]), score(bank, wide.iloc[-3:, :50]), atol=1e-5
    )


@pytest.mark.parametrize("old_format", ["format-1", "format-2"])
def test_an_old_bank_is_saved_in_the_current_format_and_scores_alike(old_format, tmp_path):
    old = irt.ItemBank.load(ROOT / "tests/fixtures" / old_format / "bank")
    old.save(tmp_path / "new")
    new = irt.ItemBank.load(tmp_path / "new")
    assert json.loads((tmp_path / "new/bank.json").read_text())["format"] == 3
    responses = {old.form[0]: 1, old.form[1]: 0}
    pd.testing.assert_series_equal(new.estimate(responses), old.estimate(responses))
    assert new.benchmark == old.benchmark
    assert repr(new) == repr(old)
    assert old.form[0] in old._repr_html_()


def test_a_field_that_is_not_known_is_passed_over(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/format-1/bank", tmp_path / "old")
    write(folder / "bank.json", json.loads((folder / "bank.json").read_text()) | {"later": 1})
    irt.ItemBank.load(folder).save(tmp_path / "new")
    assert "later" not in json.loads((tmp_path / "new/bank.json").read_text())


def test_stronger_subjects_get_about_the_stated_error(wide):
    ordered = wide.loc[wide.mean(axis=1).sort_values().index]
    bank, truth = (
        irt.shorten(irt.ResponseMatrix.from_wide(ordered[:150]), 40),
        ordered[150:].mean(axis=1),
    )
    scores = score(bank, ordered[150:][list(bank.form)])
    errors = scores["accuracy"] - truth
    assert errors.abs().mean() < bank.stronger_error * 1.25 < bank.stronger_random_error * 1.25
    assert abs(errors.mean()) < 0.02
    assert truth.between(scores["lower"], scores["upper"]).mean() >= 0.9
    assert repr(bank).index("For stronger subjects") < repr(bank).index("like these")


@pytest.mark.parametrize("known", [slice(0, 60), slice(0, 220)], ids=["the weakest", "all"])
def test_a_form_is_made_for_subjects_that_close_most_of_the_gap(wide, known):
    ordered = wide.loc[wide.mean(axis=1).sort_values().index]
    calibration = irt.shorten(irt.ResponseMatrix.from_wide(ordered[known]), 10).calibration
    _, best, future = calibration.curves.at(np.array(calibration.span)).mean(axis=1)
    assert 1 - future == pytest.approx((1 - best) / 3, abs=0.01)


def test_dates_say_who_is_later(wide):
    dates = pd.DataFrame({"released": pd.date_range("2024-01-01", periods=40)}, wide.index[:40])
    bank = irt.shorten(irt.ResponseMatrix.from_wide(wide[:40], subjects=dates), 20)
    assert "For later subjects (by released)" in repr(bank)


def test_a_suites_form_predicts_its_overall_figure(wide, tmp_path):
    def suite(rows):
        parts = {"large": rows.iloc[:, 40:], "small": rows.iloc[:, :40]}
        return irt.merge(
            [irt.ResponseMatrix.from_wide(v).with_facts(name=k) for k, v in parts.items()],
            suite=True,
        )

    irt.shorten(suite(wide[:60]), 40).save(tmp_path / "bank")
    bank, new = irt.ItemBank.load(tmp_path / "bank"), suite(wide[60:80])
    with refused("ids start with the benchmark's name"):
        score(bank, wide[60:80])
    assert 12 <= sum(item.startswith("small/") for item in bank.form) <= 30
    truth = irt.rank(new)["accuracy"]
    assert (bank.score(new)["accuracy"] - truth).abs().max() < 1e-6
    assert (bank.score(new.where(item=bank.form))["accuracy"] - truth).abs().mean() < 0.05


def test_a_suite_with_a_benchmark_that_no_subject_links_makes_no_bank(wide):
    parts = {"a": wide.iloc[:40, :60], "b": wide.iloc[:40, 60:120], "apart": wide.iloc[40:60, 120:]}
    suite = irt.merge(
        [irt.ResponseMatrix.from_wide(part).with_facts(name=name) for name, part in parts.items()],
        suite=True,
    )
    with refused("no subject links apart to the other benchmarks"):
        irt.shorten(suite, 20)


def test_the_adaptive_loop_from_the_command_line(bank, wide, cli, tmp_path):
    bank.save(tmp_path / "bank")
    results = write(tmp_path / "run.csv", "item,correct\n")
    while True:
        done = cli("propose", "bank", "run.csv", "-n", 25, "--margin", 0.07)
        ids = done.out.split()
        if not ids:
            break
        results.write_text(
            results.read_text() + "".join(f"{k},{wide.loc['s0130', k]}\n" for k in ids)
        )
    assert "precise enough" in done.err
    assert 25 < len(pd.read_csv(results)["item"].unique()) == len(pd.read_csv(results)) <= 200


def test_the_loop_ends_though_items_cannot_be_run(bank, wide, cli, tmp_path):
    bank.save(tmp_path / "bank")
    cli("propose", "bank", "--margin", 5, status=2)
    answers = wide.loc["s0130"].mask(np.arange(wide.shape[1]) % 3 == 0)
    results = write(tmp_path / "run.csv", "item,correct\n")
    proposed = []
    while True:
        done = cli("propose", "bank", results, "-n", 90, "--margin", 0)
        ids = done.out.split()
        if not ids:
            break
        assert set(ids).isdisjoint(proposed)
        proposed += ids
        answers[proposed].rename_axis("item").rename("correct").to_csv(results)
    assert sorted(proposed) == list(wide.columns)
    assert "Not proposed again" in done.err
    assert f"From {answers.count()} items" in done.err
    assert "No item is left" in done.err
