"""A grader corrected by trusted labels."""

import re

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import matrix_of, refused, write
from tests.support.kinds import KINDS, true_accuracy

ABILITY = np.linspace(-1, 1, 6)


def graded_kindly(truth, seed):
    """The weaker half's responses are raised to the best three times in ten."""
    rows = truth.responses
    is_raised = (np.random.default_rng([seed, 1]).random(len(rows)) < 0.3) & (
        rows["subject"].astype(str) < "s03"
    )
    return irt.ResponseMatrix(
        rows.assign(response=rows["response"].mask(is_raised, 1)),
        truth.subjects,
        truth.items,
        truth.benchmark,
    )


def filled(sheet, truth):
    rows = truth.responses.astype({"subject": str, "item": str})
    shares = sheet[["subject", "item", "trial"]].merge(rows, "left")["response"]
    labels = shares.astype(float)
    for name, facts in truth.benchmark.benchmarks.items():
        is_own = sheet["item"].str.startswith(f"{name}/") | (not truth.benchmark.is_suite)
        labels[is_own] = facts.scale.raw.scores(labels[is_own])
    return sheet.assign(label=labels)


@pytest.mark.parametrize("kind", KINDS)
def test_corrected_intervals_cover_and_all_labels_give_the_truth(kind):
    expected, levels, leads = true_accuracy(ABILITY, kind), [], []
    for seed in range(8):
        truth = KINDS[kind](ABILITY, seed)
        graded = graded_kindly(truth, seed)
        labels = filled(irt.label_sheet(graded, 40, seed=seed), truth)
        ranking = irt.rank(graded, labels=labels).sort_index()
        levels.extend((ranking["lower"] <= expected) & (expected <= ranking["upper"]))
        for k in range(3):
            row = irt.compare(graded, f"s0{k}", f"s0{k + 3}", labels=labels).table.iloc[0]
            leads.append(row["lower"] <= expected[k + 3] - expected[k] <= row["upper"])
    assert min(np.mean(levels), np.mean(leads)) >= 0.87
    whole = irt.rank(graded, labels=filled(irt.label_sheet(graded, 999), truth)).sort_index()
    assert list(whole["accuracy"]) == pytest.approx(list(irt.rank(truth).sort_index()["accuracy"]))
    assert list(whole["uncorrected"]) == pytest.approx(
        list(irt.rank(graded).sort_index()["accuracy"])
    )


def test_corrected_pairs_agree_with_the_ranks():
    truth = KINDS["groups"](3 * ABILITY, 0)
    graded = graded_kindly(truth, 0)
    labels = filled(irt.label_sheet(graded, 30), truth)
    apart = irt.pairs(graded, labels=labels).query("p_adjusted < 0.05")["other"].value_counts()
    best = irt.rank(graded, labels=labels)["rank_best"]
    assert (best - 1)[best > 1].to_dict() == apart.to_dict() != {}


def test_the_estimate_and_the_graders_faults():
    """Of its passes 3 in 4 are right, and of its failures 1 in 4 is a pass."""
    matrix = matrix_of([[1, 0] * 4 + [1] * 10 + [0] * 2])
    labels = pd.DataFrame(
        {"subject": "s0000", "item": matrix.items.index[:8], "label": [1, 0, 1, 0, 1, 0, 0, 1]}
    )
    row = irt.rank(matrix, labels=labels).iloc[0]
    assert row["accuracy"] == pytest.approx(0.7 * 0.75 + 0.3 * 0.25)
    faults = row[["n_labels", "agreement", "false_passes", "false_failures"]]
    assert list(faults) == pytest.approx([8, 0.75, 0.7 * 0.25, 0.3 * 0.25])


def test_labels_that_all_pass_leave_room_for_failures():
    matrix = matrix_of(np.ones((1, 5000)))
    row = irt.rank(matrix, labels=irt.label_sheet(matrix, 50).assign(label="pass")).iloc[0]
    assert (row["accuracy"], row["upper"]) == (1, 1)
    assert 0.88 < row["lower"] < 0.95  # The labels alone give 0.93.


def graded_with_errors(n_subjects=2, seed=0):
    """Truly 87% right. The grader fails 7% of right answers and passes 30% of wrong ones."""
    random = np.random.default_rng(seed)
    right = random.random((n_subjects, 1000)) < 0.87
    graded = matrix_of(random.random(right.shape) < np.where(right, 0.93, 0.3))
    return graded, graded.responses.assign(label=right.ravel().astype(int))


def failures_and(rows, n_passes):
    passes = (
        rows[rows["response"] == 1]
        .groupby("subject", observed=True)
        .sample(n_passes, random_state=0)
    )
    return pd.concat([rows[rows["response"] == 0], passes])


def share_covered(table, truth):
    return ((table["lower"] <= truth) & (truth <= table["upper"])).mean()


@pytest.mark.parametrize("n_passes", [5, 40, 400])
def test_any_mix_of_labelled_passes_and_failures_gives_the_truth(n_passes):
    graded, rows = graded_with_errors(100)
    ranking = irt.rank(graded, labels=failures_and(rows, n_passes))
    assert ranking["accuracy"].mean() == pytest.approx(0.87, abs=0.015)
    assert ranking["false_failures"].mean() == pytest.approx(0.87 * 0.07, abs=0.005)
    assert share_covered(ranking, 0.87) >= 0.93


def test_with_only_failures_labelled_the_interval_spans_the_passes():
    graded, rows = graded_with_errors()
    labels = failures_and(rows, 0)
    row = irt.rank(graded, labels=labels).loc["s0000"]
    own = rows[rows["subject"] == "s0000"]
    rescued = (own["label"] > own["response"]).mean()
    assert row["unchecked"] == pytest.approx(own["response"].mean())
    assert row["accuracy"] == pytest.approx(row["uncorrected"] + rescued)
    assert row["lower"] < rescued
    assert row["false_failures"] == pytest.approx(rescued)
    assert row[["false_passes", "agreement"]].isna().all()
    assert (row["rank_best"], row["rank_worst"]) == (1, 2)
    pair = irt.pairs(graded, labels=labels).iloc[0]
    assert (pair["lower"] < -0.8, pair["upper"] > 0.8, pair["p"]) == (True, True, 1)
    with refused("Label some passes and some failures"):
        irt.compare(graded, "s0000", "s0001", labels=labels, max_drop=0.02)
    assert irt.compare(graded, "s0000", "s0001", labels=failures_and(rows, 100), max_drop=0.1)


def test_low_scores_labelled_first_do_not_sink_the_mean():
    random = np.random.default_rng(0)
    truth = random.beta(4, 2, (40, 400))
    graded = matrix_of((truth**2 + random.normal(0, 0.15, truth.shape)).clip(0, 1))
    rows = graded.responses.assign(label=truth.ravel())
    labels = rows[(rows["response"] < 0.2) | (random.random(len(rows)) < 0.1)]
    ranking = irt.rank(graded, labels=labels)
    assert ranking["accuracy"].mean() == pytest.approx(2 / 3, abs=0.01)
    assert share_covered(ranking, 2 / 3) >= 0.9


def test_a_gate_does_not_pass_a_slice_that_has_no_labels():
    graded, rows = graded_with_errors()
    topics = pd.DataFrame({"topic": np.resize(["law", "maths"], 1000)}, graded.items.index)
    labels = rows[rows["item"].astype(str).map(topics["topic"]) == "law"]
    graded = graded.with_columns(items=topics)
    with refused('cannot judge "maths"'):
        irt.compare(graded, "s0000", "s0001", by="topic", labels=labels, max_drop=0.1)


def test_after_the_failures_a_sheet_asks_for_passes():
    graded, rows = graded_with_errors(20)
    sheet = irt.label_sheet(graded, margin=0.04, labels=failures_and(rows, 0))
    rows = rows.astype({"subject": str, "item": str})
    asked = sheet.loc[sheet["label"] == "", ["subject", "item"]].merge(rows)
    assert set(asked["response"]) == {1}
    ranking = irt.rank(graded, labels=[failures_and(rows, 0), asked])
    errors = ranking["accuracy"] - rows.groupby("subject", observed=True)["label"].mean()
    assert errors.abs().max() < 0.04


def test_several_files_are_combined_unless_they_disagree(cli):
    graded, rows = graded_with_errors()
    graded.save("m")
    labels = rows.groupby("subject", observed=True).sample(60, random_state=0)
    labels[:80].to_csv("first.csv", index=False)
    labels[40:].to_csv("second.csv", index=False)
    command = "rank", "m", "--labels", "first.csv", "--labels", "second.csv"
    table = cli(*command, "--format", "json").table
    assert list(table["accuracy"]) == pytest.approx(irt.rank(graded, labels=labels)["accuracy"])
    labels[40:].assign(label=1 - labels["label"]).to_csv("second.csv", index=False)
    said = " ".join(cli(*command, status=2).err.split())
    assert re.search('two labels .* "." in first.csv and "." in second.csv', said)


def test_the_planned_labels_meet_the_margin():
    random = np.random.default_rng(0)
    passes = random.random((20, 2000)) < 0.5
    truth, graded = matrix_of(passes), matrix_of(passes | (random.random(passes.shape) < 0.1))
    pilot = filled(irt.label_sheet(graded, 80), truth)
    sheet = irt.label_sheet(graded, margin=0.04, labels=pilot)
    assert (
        (sheet["label"] != "").sum()
        == len(pilot)
        < len(sheet)
        < len(irt.label_sheet(graded, margin=0.04))
    )
    errors = irt.rank(graded, labels=filled(sheet, truth))["accuracy"] - irt.rank(truth)["accuracy"]
    assert (errors.abs() < 0.04).mean() >= 0.9


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("s00,q00,1,maybe", 's00 on q00 is "maybe". Give pass or fail'),
        ("s00,q00,,1", "several trials of s00 on q00"),
        ("s00,q00,1,1\ns00,q00,1,no", "two labels for s00 on q00"),
        ("s00,q00,1,1\ns00,q99,1,1", "no response of s00 on q99"),
        ("s00,q00,1,", "no label yet"),
    ],
)
def test_refusals(rows, message, tmp_path):
    with refused(message):
        irt.rank(
            KINDS["trials"](ABILITY, 0),
            labels=write(tmp_path / "l.csv", f"subject,item,trial,label\n{rows}\n"),
        )


def test_a_sheet_comes_back_from_a_spreadsheet(cli, tmp_path):
    wide = pd.DataFrame(np.tri(30)[[10, 20]], ["1.50", "=b"], [f"{k:03}" for k in range(30)])
    irt.ResponseMatrix.from_wide(wide).save("m")
    cli("label", "m", "-n", 25, "-o", "sheet.csv")
    sheet = pd.read_csv("sheet.csv", dtype=str).assign(label="TRUE")
    sheet.to_csv("sheet.csv", sep=";", index=False, encoding="utf-8-sig")
    table = cli("rank", "m", "--labels", "sheet.csv", "--format", "json").table
    assert (set(table["n_labels"]), set(table["accuracy"])) == ({25}, {1})
    assert (
        "outside the selection"
        in cli("rank", "m", "--labels", "sheet.csv", "--where", "subject=1.50").err
    )
    assert "changed after irt wrote" in cli("label", "m", "-n", 25, "-o", "sheet.csv", status=2).err


def test_passes_among_blanks_are_refused():
    matrix = irt.simulate(1, 40)
    with refused("a blank may mean the opposite"):
        irt.rank(matrix, labels=irt.label_sheet(matrix, 20).assign(label=["", "1"] * 10))


def test_labels_of_the_first_rows_speak_only_for_those():
    """The grader is right on the first items, and passes every later one, though half are wrong."""
    right = np.random.default_rng(0).random((2, 3000)) < 0.5
    graded = matrix_of(right | (np.arange(3000) >= 300))
    rows = graded.responses.assign(label=right.ravel().astype(int))
    is_early = rows["item"].astype(str) < "q0200"
    ranking = irt.rank(graded, labels=rows[is_early])
    assert ranking["unchecked"].min() > 0.8
    assert share_covered(ranking, 0.5) == 1
    sample = rows.groupby("subject", observed=True).sample(200, random_state=0)
    ranking = irt.rank(graded, labels=[rows[is_early], sample])
    assert list(ranking["accuracy"]) == pytest.approx([0.5, 0.5], abs=0.07)


def test_labels_of_the_first_rows_are_the_best_guess_at_the_rest():
    """The grader fails a quarter of the right answers throughout."""
    random = np.random.default_rng(0)
    right = random.random((2, 3000)) < 0.8
    graded = matrix_of(right & (random.random(right.shape) < 0.75))
    rows = graded.responses.assign(label=right.ravel().astype(int))
    ranking = irt.rank(graded, labels=rows[rows["item"].astype(str) < "q0300"])
    assert ranking["unchecked"].min() > 0.8
    assert list(ranking["uncorrected"]) == pytest.approx([0.6, 0.6], abs=0.02)
    assert list(ranking["accuracy"]) == pytest.approx([0.8, 0.8], abs=0.04)


def test_trials_made_from_counts_cannot_be_labelled(tmp_path):
    (tmp_path / "c.csv").write_text("model,item,successes,trials\na,q,1,3\nb,q,2,3\n")
    matrix = irt.read(tmp_path / "c.csv")
    labels = pd.DataFrame({"subject": ["a"], "item": ["q"], "trial": [1], "label": ["pass"]})
    with refused("built from counts"):
        irt.rank(matrix, labels=labels)
    with refused("built from counts"):
        irt.label_sheet(matrix, 2)


def test_a_file_that_was_chosen_by_its_labels_is_refused_beside_a_sound_one():
    random = np.random.default_rng(0)
    right = random.random((2, 1000)) < 0.8
    graded = matrix_of(right & (random.random(right.shape) < 0.75))
    rows = graded.responses.assign(label=right.ravel().astype(int))
    sample = rows.sample(200, random_state=0)
    appeals = rows[rows["label"] != rows["response"]].sample(60, random_state=0)
    with refused("Frame 2 of labels: every label of .* overturns the grader"):
        irt.rank(graded, labels=[sample, appeals])
    with refused('every label is "1"'):
        irt.rank(graded, labels=sample[sample["label"] == 1])


def test_labels_clear_a_drop_only_if_their_interval_rules_it_out():
    random = np.random.default_rng(0)
    right = random.random(3000) < np.array([[0.8], [0.72]])
    graded = matrix_of(right & (random.random(right.shape) < 0.8))
    rows = graded.responses.assign(label=right.ravel().astype(int))
    pair = list(graded.subjects.index)
    by_grader = irt.compare(graded, *pair).table["difference"].item()
    limit = -by_grader - 0.005
    n_unclear = 0
    for seed in range(40):
        labels = rows.groupby("subject", observed=True).sample(600, random_state=seed)
        corrected = irt.compare(graded, *pair, labels=labels).table.iloc[0]
        if corrected["difference"] > -limit and corrected["lower"] <= by_grader:
            n_unclear += 1
            with refused("too few to confirm that or to clear it"):
                irt.compare(graded, *pair, labels=labels, max_drop=limit)
    assert n_unclear


def test_labels_that_agree_leave_a_drop_of_exactly_the_limit_passing():
    scores = pd.DataFrame([[0.8] * 100, [0.7] * 100], index=["a", "b"])
    matrix = irt.ResponseMatrix.from_wide(scores)
    labels = matrix.responses.rename(columns={"response": "label"})
    assert irt.compare(matrix, "a", "b", max_drop=0.1).passed
    assert irt.compare(matrix, "a", "b", max_drop=0.1, labels=labels).passed
