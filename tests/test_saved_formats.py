"""Folders saved by released versions. They must open in every later one, so never rewrite them."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path

import pytest

import irt
from tests.support import assert_same, refused, write

FORMAT_1 = Path(__file__).parent / "fixtures/format-1"
FORMAT_2 = FORMAT_1.with_name("format-2")
FORMAT_3 = FORMAT_1.with_name("format-3")
MATRICES = sorted(file.parent for file in FORMAT_1.parent.glob("format-*/*/matrix.json"))


def test_a_matrix():
    matrix = irt.read(FORMAT_1 / "matrix")
    assert " ".join(matrix.responses) == "subject item trial response score status answer"
    assert (matrix.shape, len(matrix.responses), matrix.responses["response"].sum()) == (
        (8, 12),
        102,
        63,
    )
    assert matrix.items.loc["q0003"].tolist() == ["Simulated item 3", "hard", "1", 3]
    assert "".join(matrix.subjects["llm"]) == "aabbccdd"
    assert (matrix.benchmark.name, matrix.benchmark.tier_order) == (
        "Simulated fixture",
        ("easy", "hard"),
    )


def test_a_fit():
    fit = irt.Fit.load(FORMAT_1 / "fit")
    assert (fit.model, fit.converged) == ("3pl", True)
    assert fit.subjects.loc["s0000", "ability"] == pytest.approx(-1.45177, abs=1e-4)
    assert fit.predict().loc["s0001", "q0002"] == pytest.approx(0.33992, abs=1e-4)


def test_a_bank():
    bank = irt.ItemBank.load(FORMAT_1 / "bank")
    assert bank.form == ("q0007", "q0011", "q0010", "q0002")
    estimate = bank.estimate({"q0000": 1, "q0005": 0})
    assert estimate[["ability", "se"]].tolist() == pytest.approx([-0.4058, 1.417], abs=1e-3)
    assert estimate["lower"] < 0.5363 < estimate["upper"]  # what the version that saved it gave
    assert "stronger subjects was not measured" in repr(bank)


def test_scores_and_their_graded_fit():
    matrix, fit = irt.read(FORMAT_2 / "matrix"), irt.Fit.load(FORMAT_2 / "fit")
    assert str(matrix.benchmark.scale) == "scores from 1 to 5 (lower is better)"
    assert (len(matrix.responses), matrix.responses["response"].sum()) == (95, 64.75)
    assert fit.predict().iloc[1, 2] == pytest.approx(0.73079, abs=1e-4)
    assert fit.items["threshold_3"].iloc[0] == pytest.approx(-9.5358, abs=1e-3)
    assert irt.rank(matrix, fit=fit).loc["s0000", "ability"] == pytest.approx(0.07857, abs=1e-4)


def test_a_suite_and_its_bank():
    suite, bank = irt.read(FORMAT_2 / "suite"), irt.ItemBank.load(FORMAT_2 / "bank")
    assert [str(part.scale) for part in suite.benchmark.parts] == [
        "scores from 1 to 5 (lower is better)",
        "passes and failures",
    ]
    assert (suite.shape, len(suite.responses)) == ((8, 24), 197)
    assert len(bank.form) == 6
    assert (bank.score(suite)["accuracy"] - irt.rank(suite)["accuracy"]).abs().median() < 1e-6


def test_a_suite_with_thresholds_tests_and_errata():
    suite = irt.read(FORMAT_2 / "revised-suite")
    assert {part.name: str(part.scale) for part in suite.benchmark.parts} == {
        "errors": "passes and failures (lower is better, so 0 passes)",
        "essays": "passes and failures, by a threshold of 7 on scores from 1 to 10",
        "quiz": "passes and failures",
        "tests": "passes and failures",
    }
    assert (suite.shape, suite.responses["response"].sum()) == ((6, 47), 146)
    assert (len(suite.tests), suite.tests["passed"].sum()) == (210, 140)
    assert suite.errata[["item", "verdict", "new_key", "test"]].to_numpy().tolist() == [
        ["quiz/q11", "rekey", "B", ""],
        ["quiz/q02", "drop", "", ""],
        ["quiz/q03", "keep", "", ""],
        ["tests/q05", "drop", "", "2"],
    ]
    actions = " ".join(step.action for step in suite.benchmark.history)
    assert actions == "build revise build build build revise merge"


def test_a_bank_with_a_threshold():
    bank = irt.ItemBank.load(FORMAT_2 / "threshold-bank")
    assert bank.form == ("q08", "q04", "q06", "q02", "q10")
    assert (bank.benchmark.scale.pass_mark, bank.benchmark.scale.raw.max_score) == (7, 10)


def test_moves_that_were_saved_without_ranks_are_ranked_by_their_means():
    step = irt.read(FORMAT_1 / "selected").benchmark.history[-1]
    assert (step.before, step.after) == ((6, 12, 72), (6, 6, 36))
    assert [round(12 * move.accuracy_before) for move in step.moves] == [4, 5, 3, 7, 10, 9]
    assert [move.rank_before for move in step.moves] == [5, 4, 6, 3, 1, 2]
    assert [round(6 * move.accuracy_after) for move in step.moves] == [3, 2, 2, 2, 6, 5]
    assert [move.rank_after for move in step.moves] == [3, 4, 4, 4, 1, 2]


def test_options_that_were_saved_only_in_the_command():
    assert irt.read(FORMAT_1 / "blanks").benchmark.reading == {"reader": "table", "blank": "fail"}


def test_ids_that_were_saved_with_separate_accents():
    matrix = irt.read(FORMAT_1 / "accents")
    subject, item = "\u00e9lan", "\u00e9t\u00e9"
    assert (matrix.subjects.index[-1], matrix.items.index[-1]) == (subject, item)
    assert matrix.wide().loc[subject, [item, "f"]].tolist() == [0, 1]
    passed = matrix.where(subject=subject).tests.groupby("item", observed=True)["passed"].sum()
    assert passed[[item, "f"]].tolist() == [0, 3]


def test_a_direction_that_was_never_recorded_is_not_held_against_a_merge(tmp_path):
    errors = irt.read(FORMAT_1 / "errors").where(subject="s0").rename({"s0": "later"})
    irt.read(FORMAT_1 / "errors-without-history").save(tmp_path / "saved again")
    for folder in (FORMAT_1 / "errors-without-history", tmp_path / "saved again"):
        assert irt.merge(irt.read(folder), errors).shape == (7, 12)
    with refused("lower is better"):
        irt.merge(irt.read(FORMAT_1 / "blanks"), errors, comparable=True)


def test_a_matrix_in_format_3():
    matrix = irt.read(FORMAT_3 / "matrix")
    assert {part.name: str(part.scale) for part in matrix.benchmark.parts} == {
        "essays": "passes and failures, by a threshold of 7 on scores from 1 to 10",
        "faults": "scores from 1 to 10 (lower is better)",
        "tests": "passes and failures",
    }
    assert (matrix.shape, len(matrix.responses)) == ((3, 18), 108)
    assert [part.protected for part in matrix.benchmark.parts] == [False, False, True]
    assert matrix.errata[["item", "test"]].to_numpy().tolist() == [["tests/q05", "2"]]
    *_, selection, pooling = matrix.benchmark.history
    assert [move.subject for move in selection.moves] == [f"s{k}" for k in range(6)]
    assert (pooling.after, pooling.choosers) == ((3, 18, 108), ("a", "b", "c"))


@pytest.mark.parametrize("folder", MATRICES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_matrix_is_saved_again_in_format_3_and_loses_nothing(folder, tmp_path):
    old = irt.read(folder)
    shutil.copytree(folder, tmp_path / "m")
    old.save(tmp_path / "m", force=True)
    assert json.loads((tmp_path / "m/matrix.json").read_text("utf-8"))["format"] == 3
    assert not (tmp_path / "m/history.json").exists()
    new = irt.read(tmp_path / "m")
    assert_same(new, old)
    assert new.tests.astype(str).equals(old.tests.astype(str))
    assert asdict(new.benchmark) == asdict(old.benchmark)


def test_a_damaged_history_is_reported(tmp_path):
    shutil.copytree(FORMAT_1 / "selected", tmp_path / "m")
    write(tmp_path / "m/history.json", {"steps": [{"action": "build"}]})
    with refused("this matrix is damaged"):
        irt.read(tmp_path / "m")
