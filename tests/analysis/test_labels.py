"""A grader corrected by trusted labels."""

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import matrix_of, noticed, refused, write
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
    assert list(row[["n_labels", "agreement", "false_passes", "false_failures"]]) == [
        8,
        0.75,
        0.125,
        0.125,
    ]


def test_labels_that_all_pass_leave_room_for_failures():
    matrix = matrix_of(np.ones((1, 5000)))
    row = irt.rank(matrix, labels=irt.label_sheet(matrix, 50).assign(label="pass")).iloc[0]
    assert (row["accuracy"], row["upper"]) == (1, 1)
    assert 0.88 < row["lower"] < 0.95  # The labels alone give 0.93.


@pytest.mark.parametrize(
    ("query", "words"), [("response == 0", "verdicts"), ("item < 'item-060'", "stand")]
)
def test_a_sample_that_is_not_random_is_noticed(query, words):
    matrix = irt.simulate(4, 400)
    labels = (
        matrix.responses.astype({"item": str}).query(query).rename(columns={"response": "label"})
    )
    with noticed(f"not a random sample.*{words}"):
        irt.rank(matrix, labels=labels)
    sound = irt.rank(matrix, labels=filled(irt.label_sheet(matrix, 60), matrix))
    assert "random" not in " ".join(sound.attrs["notices"])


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
    assert "may hold labels" in cli("label", "m", "-n", 25, "-o", "sheet.csv", status=2).err


def test_passes_among_blanks_are_refused():
    matrix = irt.simulate(1, 40)
    with refused("a blank may mean the opposite"):
        irt.rank(matrix, labels=irt.label_sheet(matrix, 20).assign(label=["", "1"] * 10))


def test_the_first_rows_are_no_sample_and_what_is_pasted_says_so():
    wide = pd.DataFrame(np.random.default_rng(0).integers(2, size=(2, 3000)), ["a", "b"])
    matrix, labels = irt.ResponseMatrix.from_wide(wide), wide.iloc[:, :100].stack().reset_index()
    result = irt.compare(
        matrix, "a", "b", labels=labels.set_axis(["subject", "item", "label"], axis=1)
    )
    assert "not a random sample" in result.to_markdown()
