"""Scores through every command: read, stored, ranked, compared, audited and shared."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import special

import irt
from tests.support import (
    assert_same,
    cells,
    frame,
    long,
    matrix_of,
    noticed,
    refused,
    with_trials,
    write,
    write_lines,
)
from tests.support.scores import grades, scores

ERRORS = "model,task,score\na,q,2\na,r,0\nb,q,8\nb,r,5\n"


@pytest.fixture
def graded(tmp_path):
    matrix = grades(12, 60).matrix
    matrix.save(tmp_path / "m")
    return matrix


def test_a_scale_is_recorded_with_its_direction(tmp_path):
    matrix = irt.read_table(write(tmp_path / "t.csv", ERRORS), max_score=10, lower_is_better=True)
    assert str(matrix.benchmark.scale) == "scores from 0 to 10 (lower is better)"
    assert cells(matrix) == {("a", "q"): 0.8, ("a", "r"): 1, ("b", "q"): 0.2, ("b", "r"): 0.5}
    matrix.save(tmp_path / "m")
    assert_same(loaded := irt.read(tmp_path / "m"), matrix)
    best = irt.rank(loaded).iloc[0]
    assert (best.name, best["accuracy"], best["mean_score"]) == ("a", 0.9, 1)
    assert best["score_lower"] < 1 < best["score_upper"]
    cut = irt.read_table(tmp_path / "t.csv", max_score=10, lower_is_better=True, threshold=2)
    assert cut.responses["response"].tolist() == [1, 1, 0, 0]


def test_a_value_outside_the_scale_is_refused_by_row(tmp_path):
    with refused('row 3: response "0" is not from 1 to 10'):
        irt.read_table(write(tmp_path / "t.csv", ERRORS), min_score=1, max_score=10)
    with refused('"s0000" on item "q0001": response 11 is not from 1 to 10'):
        irt.ResponseMatrix.from_wide(frame([[3, 11]]), min_score=1, max_score=10)


def test_scores_at_the_ends_of_their_scale_are_saved_as_passes(graded, tmp_path):
    irt.ResponseMatrix.from_wide(frame([[0, 100]]), max_score=100).save(tmp_path / "plain")
    manifests = (
        json.loads((tmp_path / name / "matrix.json").read_text()) for name in ("m", "plain")
    )
    assert [manifest["scale"]["kind"] for manifest in manifests] == ["Scores", "PassFail"]


def test_a_column_of_fractions_beside_passes_is_a_doubt(tmp_path):
    path = write(
        tmp_path / "t.csv",
        "model,sum,up,left,usd\na,1,0,1,0.3\nb,0,1,1,0.1\n".replace("sum", "down"),
    )
    with refused('"usd" is unlike'):
        irt.read_table(path)


def test_logs_of_fractions(tmp_path):
    rows = [
        {"model_id": "a", "evaluation_name": "t", "sample_id": k, "evaluation": {"score": f1}}
        for k, f1 in enumerate([0.25, 1])
    ]
    assert irt.read_logs(write_lines(tmp_path / "log.jsonl", rows)).responses[
        "response"
    ].tolist() == [0.25, 1]


def test_shares_of_tests_become_the_responses():
    rows = ("a", "q", 0, 0.75), ("a", "r", 1, 1), ("b", "q", 0, None)
    with noticed("1 response with no score, of b"):
        matrix = long(*rows, columns=["subject", "item", "response", "score"]).on_scores()
    assert cells(matrix) == {("a", "q"): 0.75, ("a", "r"): 1}


def test_scales_merge_only_with_their_like(graded):
    with refused("different scales"):
        irt.merge(graded, scores(2, 2).matrix)
    with refused("Some of these are passes and failures"):
        irt.merge(graded, long(("new", "q0000", 1)))


@pytest.mark.parametrize("n", [12, 300])
@pytest.mark.parametrize("precision", [1, 60])
def test_intervals_of_means_and_differences_are_neither_narrow_nor_wide(n, precision):
    matrix = matrix_of(np.random.default_rng(0).beta(0.7 * precision, 0.3 * precision, (300, n)))
    ranking, ids = irt.rank(matrix), matrix.subjects.index
    assert 0.91 <= ((ranking["lower"] <= 0.7) & (ranking["upper"] >= 0.7)).mean() <= 0.99
    pairs = pd.concat(irt.compare(matrix, *ids[k : k + 2]).table for k in range(0, 300, 2))
    assert 0.91 <= ((pairs["lower"] <= 0) & (pairs["upper"] >= 0)).mean() <= 0.995
    assert (pairs["verdict"] != "within noise").mean() <= 0.08


def test_the_gate_speaks_in_the_scales_units():
    wide = frame([[20.0] * 30, [25.0] * 29 + [80.0]])
    matrix = irt.ResponseMatrix.from_wide(wide, max_score=100, lower_is_better=True)
    result = irt.compare(matrix, "s0000", "s0001", max_drop=0.02)
    assert result.failures == (
        "Overall, mean score rises 6.8, which is over the limit and beyond noise.",
    )
    assert "**Worse by 25 or more:** q0029" in result.to_markdown()
    assert (
        "over 10.0 (10% of the scale)"
        in irt.compare(matrix, "s0000", "s0001", max_drop=0.1).conclusion
    )


@pytest.mark.parametrize("metric", ["pass@1", "group_accuracy"])
def test_what_counts_passes_says_so(graded, metric):
    with refused("no meaning for scores from 1 to 5"):
        irt.rank(graded, metric)


def test_validation_is_by_rmse(graded):
    table = irt.validate(graded)
    assert set(table.index) == {"auto", "rasch", "2pl", "graded", "subject + item mean"}
    assert table["score_rmse"].tolist() == pytest.approx(4 * table["rmse"])
    assert table["rmse"].between(0.25, 0.32).all()


def test_the_audit_finds_inverted_and_flaky_items():
    mean = scores(30, 90).probability
    mean[:, 0] = 1 - mean[:, 0]
    precision = np.where(np.arange(90) == 1, 0.5, 30)[:, None]
    trials = np.random.default_rng(0).beta(
        mean[..., None] * precision, (1 - mean[..., None]) * precision, (30, 90, 3)
    )
    audited = irt.audit(with_trials(trials))
    flags = audited["findings"].explode().dropna()
    assert flags[flags.isin(["inverted", "flaky"])].to_dict() == {
        "q0000": "inverted",
        "q0001": "flaky",
    }
    strongest = np.argsort(-irt.fit(with_trials(trials)).subjects["ability"].to_numpy())[:8]
    assert (
        f"8 strongest models score {trials[strongest, 0].mean():.3f} on average"
        in audited.loc["q0000", "reason"]
    )


def test_a_bank_and_a_fit_keep_their_scale(graded, tmp_path):
    bank, fit = irt.shorten(graded, 20), irt.fit(graded, "graded")
    bank.save(tmp_path / "bank")
    fit.save(tmp_path / "fit")
    short = graded.where(item=bank.form)
    pd.testing.assert_frame_equal(
        scored := irt.ItemBank.load(tmp_path / "bank").score(short), bank.score(short), atol=1e-6
    )
    assert (scored["mean_score"] - irt.rank(graded)["mean_score"]).abs().mean() < 0.2
    irt.rank(graded, fit=irt.Fit.load(tmp_path / "fit"))
    with refused("The bank is of scores from 1 to 5"):
        bank.score(scores(2, 60).matrix)


def test_exports_never_round(graded, tmp_path):
    wide = irt.read_table(
        irt.export(graded, "wide-csv", tmp_path / "w.csv"), min_score=1, max_score=5
    )
    assert (
        cells(wide)
        == cells(irt.read(irt.export(graded, "csv", tmp_path / "l.csv")))
        == cells(graded)
    )
    with refused("py-irt takes passes"):
        irt.export(graded, "py-irt", tmp_path / "p.jsonl")


def test_no_command_speaks_of_passes(graded, cli, tmp_path):
    best = f"{irt.rank(graded)['mean_score'].max():.2f}"
    said = "".join(cli(name, "m").out for name in ("rank", "fit", "validate", "audit", "sample"))
    cli("publish", "m", "owner/name", "--dry-run", "out")
    said += (card := (tmp_path / "out/README.md").read_text())
    assert f"leads at {best}" in card.replace("\\", "")
    assert not [word for word in ("pass", "solve", "ccuracy") if word in said]


def test_a_table_is_scored_on_the_banks_scale(graded, cli, tmp_path):
    errors = irt.ResponseMatrix.from_wide(
        50 - 50 * graded.wide(), max_score=50, lower_is_better=True
    )
    (bank := irt.shorten(errors, 10)).save(tmp_path / "bank")
    pd.DataFrame({"subject": "flawless", "item": bank.form, "score": 0}).to_csv(
        tmp_path / "new.csv", index=False
    )
    [row] = json.loads(cli("score", "bank", "new.csv", "--format", "json").out)
    assert row["rank"] == 1
    assert row["mean_score"] < 15
    again = irt.read_table(
        irt.export(errors, "csv", tmp_path / "e.csv"), max_score=50, lower_is_better=True
    )
    assert_same(again, errors)


def test_grades_are_not_taken_for_ids(tmp_path):
    with refused("first column holds results"):
        irt.read_table(
            write(tmp_path / "t.csv", "calm,kind\n4,2\n4,3\n2,1\n"), rows="subjects", max_score=4
        )


def even_noise(ability, n_items, noise, random):
    """Unlike a beta's, this noise does not shrink toward the ends of the scale."""
    slope, difficulty = random.lognormal(0, 0.3, n_items), random.normal(size=n_items)
    mean = special.expit(slope * (ability[:, None] - difficulty))
    return frame((mean + random.normal(0, noise, mean.shape)).clip(0, 1))


def test_even_noise_is_no_leak_but_a_leak_is():
    def patterns(wide):
        return irt.audit_summary(irt.ResponseMatrix.from_wide(wide)).loc["patterns"]

    random = np.random.default_rng(1)
    wides = [even_noise(random.normal(size=50), 120, 0.05, random) for _ in range(8)]
    assert sum(not patterns(wide)["ok"] for wide in wides) <= 1
    wides[0].loc["s0000", wides[0].mean().nsmallest(20).index] = 1
    assert "s0000" in patterns(wides[0])["finding"]


def test_dif_on_scores_is_calibrated_where_the_groups_differ_in_ability():
    random, is_focal, z = np.random.default_rng(2), np.arange(80) < 40, []
    for _ in range(6):
        wide = even_noise(random.normal(size=80) + is_focal, 30, 0.03, random)
        subjects = pd.DataFrame({"kind": np.where(is_focal, "new", "old")}, wide.index)
        found = irt.dif(irt.ResponseMatrix.from_wide(wide, subjects=subjects), "kind", "new")
        z.extend(found["advantage"] / (found["upper"] - found["lower"]) * 2 * 1.96)
    assert 0.75 < np.std(z) < 1.25
