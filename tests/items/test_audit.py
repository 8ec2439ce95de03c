"""The audit finds faults that were planted in a simulated benchmark, and leaves the rest alone."""

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import DATA, matrix_of, needs_data, noticed, simulate, with_trials


@pytest.fixture
def truth():
    return simulate(50, 600)


@pytest.fixture
def values(truth):
    return truth.matrix.wide().to_numpy().copy()


def flagged(audited, flag):
    return sorted(
        int(item[1:]) for item, findings in audited["findings"].items() if flag in findings
    )


def test_sound_items_are_left_alone(truth):
    audited = irt.audit(truth.matrix)
    assert set(audited["findings"].explode().dropna()) <= {"unsolved", "trivial", "outgrown"}
    assert audited["suspicion"].is_monotonic_decreasing
    assert irt.audit_summary(truth.matrix).loc[["information", "patterns", "ranking"], "ok"].all()


def test_inverted(values):
    values[:, :40] = 1 - values[:, :40]
    audited = irt.audit(matrix_of(values))
    found = np.array(flagged(audited, "inverted"))
    assert (found < 40).sum() >= 25
    assert (found >= 40).mean() <= 0.1
    assert "Weaker models do better" in audited.loc[f"q{found[0]:04}", "reason"]


def test_disputed_key(values):
    values[:, 0], values[:, 1] = np.arange(50) < 3, 0
    responses = matrix_of(values).responses
    scattered = np.random.default_rng(0).choice(list("BCD"), len(responses))
    answers = np.where(
        responses["response"], "A", np.where(responses["item"] == "q0000", "C", scattered)
    )
    items = pd.DataFrame({"key": "A"}, responses["item"].unique())
    audited = irt.audit(irt.ResponseMatrix.from_long(responses.assign(answer=answers), items))
    assert audited["suggested_key"].dropna().to_dict() == {"q0000": "C"}
    assert (audited.index[0], audited["reason"].iloc[0]) == (
        "q0000",
        '47 of 50 answers are "C", while the key is "A".',
    )


def test_with_two_options_only_nearly_all_can_dispute_a_key(values):
    values[:, 0], values[:, 1] = np.arange(50) < 15, np.arange(50) < 2
    responses = matrix_of(values).responses
    matrix = irt.ResponseMatrix.from_long(
        responses.assign(answer=np.where(responses["response"], "yes", "no"))
    )
    assert {0, 1} & set(flagged(irt.audit(matrix), "disputed_key")) == {1}


def test_unsolved_counts_for_more_in_an_easy_tier(values):
    values[:, :2] = 0
    audited = irt.audit(matrix_of(values, tier=["hard", "easy"] * 300))
    assert {0, 1} <= set(flagged(audited, "unsolved"))
    assert audited.loc["q0001", "suspicion"] > audited.loc["q0000", "suspicion"]
    assert "easiest tier" in audited.loc["q0001", "reason"]
    assert audited.loc["q0000", "reason"] == "The 50 models all fail it."


def test_trivial_needs_the_weakest_to_pass(truth, values):
    values[:, :2] = 1
    values[np.argsort(truth.ability)[:2], 1] = 0
    assert {0, 1} & set(flagged(irt.audit(matrix_of(values)), "trivial")) == {0}


def test_mistiered_and_inverted_tiers(truth, values):
    tiers = np.digitize(truth.difficulty, [-0.5, 0.5])
    hardest = int(truth.difficulty.argmax())
    tiers[hardest] = 0
    found = flagged(irt.audit(matrix_of(values, tier=tiers)), "mistiered")
    assert hardest in found
    assert len(found) < 10
    assert (
        "inverted" in irt.audit_summary(matrix_of(values, tier=2 - tiers)).loc["tiers", "finding"]
    )


def test_duplicates_are_outside_the_group(values):
    text, groups = [f"task {k}" for k in range(600)], np.arange(600) // 3
    text[1], text[9] = text[0], " task  5\n"
    assert flagged(irt.audit(matrix_of(values, text=text, group=groups)), "duplicate") == [5, 9]


def test_flaky(values):
    random = np.random.default_rng(0)
    trials = values[:, :, None].repeat(4, axis=2) != (random.random((50, 600, 4)) < 0.03)
    trials[:, :5] = random.random((50, 5, 4)) < 0.5
    assert flagged(irt.audit(with_trials(trials)), "flaky") == [0, 1, 2, 3, 4]


def test_failing_references_are_direct_evidence(truth):
    verdicts = pd.DataFrame(
        {"verdict": ["all fail", "no tests", "no reference", "passes"]},
        truth.matrix.items.index[:4],
    )
    audited = irt.audit(truth.matrix, references=verdicts)
    assert flagged(audited, "broken") == flagged(audited.head(2), "broken") == [0, 1]


def test_an_abnormal_subject_and_saturation_are_reported(values):
    values[0], values[1] = np.random.default_rng(0).random(600) < 0.5, 1
    checks = irt.audit_summary(matrix_of(values))
    assert "s0000" in checks.loc["patterns", "finding"]
    assert not checks.loc["saturation", "ok"]


@pytest.mark.parametrize("n_subjects", [1, 3])
def test_too_few_subjects_is_said(values, n_subjects):
    with noticed(f"With only {n_subjects} model"):
        assert len(irt.audit(matrix_of(values[:n_subjects]))) == 600


@needs_data
def test_the_problems_that_a_real_grader_broke_come_first():
    matrix = irt.read_apps(
        DATA / "apps/train-runs", split="train", problems=DATA / "apps/selected150.jsonl"
    )
    labels = pd.read_csv(DATA / "apps/train-labels.csv", index_col="item")["flawed"]
    assert labels[[int(item[6:]) for item in irt.audit(matrix).index[:30]]].mean() >= 0.9
    assert not irt.audit_summary(matrix).loc["tiers", "ok"]


def test_of_two_like_items_the_one_in_a_suspect_topic_comes_first():
    values = simulate(20, 60, 3).matrix.wide().to_numpy(copy=True)
    values[:, :15], values[:, 29], values[:, 30] = 0, *[np.arange(20) < 5] * 2
    suspicion = irt.audit(matrix_of(values, topic=np.repeat(["bad", "good"], 30)))["suspicion"]
    assert suspicion["q0029"] > 1.1 * suspicion["q0030"]
