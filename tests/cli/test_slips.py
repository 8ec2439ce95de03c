"""A slip in the input stops a command, or is marked at the figure that it affects."""

from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import irt
from tests.support import matrix_of, refused, with_trials, write


@pytest.fixture
def quiz(cli):
    matrix = matrix_of(np.tri(4), topic=["virology", "law"] * 2)
    matrix.save("m")
    return matrix


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('item,comment\nq0000,remove\nq0001,"fine, keep"\n', "only some of its items"),
        ("q0000\nQ0001\n", '"Q0001" for "q0001"'),
    ],
)
def test_a_doubtful_list_excludes_nothing(cli, quiz, content, message):
    assert message in cli("rank", "m", "--exclude", write(Path("x.csv"), content), status=2).err


def test_a_misspelt_condition_or_table_of_items_is_refused(cli, quiz):
    assert "virology" in cli("rank", "m", "--where", "topic!=virolgy", status=2).err
    with refused("spells 1 id otherwise"):
        quiz.with_columns(items=pd.DataFrame({"text": ["a", "b"]}, ["q0000", "Q0001"]))


def test_a_table_that_was_cut_off_is_refused(tmp_path):
    rows = "model,item,correct\n" + "".join(f"a,q{k},1\n" for k in range(12))
    with refused("cut off"):
        irt.read(write(tmp_path / "cut.csv", rows + "a,q"))
    assert irt.read(write(tmp_path / "whole.csv", rows + "a,q,0")).shape == (1, 13)


def test_a_column_of_ticks_is_no_model(tmp_path):
    table = write(tmp_path / "t.csv", "item,gpt,llama,reviewed\nq1,1,0,1\nq2,1,1,0\n")
    assert list(irt.read(table).subjects.index) == ["gpt", "llama"]


def test_a_review_workbook_may_gain_a_sheet_of_notes(quiz):
    irt.review(quiz, "sheet.xlsx", sheet=1)
    workbook = openpyxl.load_workbook("sheet.xlsx")
    headings = [cell.value for cell in workbook["verdicts"][1]]
    workbook["verdicts"].cell(2, headings.index("verdict") + 1, "drop")
    workbook.create_sheet("notes")["A1"] = "mine"
    workbook.save("sheet.xlsx")
    assert len(irt.revise(quiz, "sheet.xlsx").items) == 3


def test_a_collapse_fails_the_gate_on_two_groups():
    values = np.vstack([np.arange(200) % 3 > 0, np.arange(200) < 10])
    matrix = matrix_of(values, group=np.arange(200) // 100)
    assert not irt.compare(matrix, "s0000", "s0001", max_drop=0.02)


@pytest.fixture
def graded():
    """The candidate is truly 20 points down, and the grader is right nine times in ten."""
    random = np.random.default_rng(0)
    right = random.random((2, 1000)) < np.array([[0.8], [0.6]])
    matrix = matrix_of(right ^ (random.random(right.shape) < 0.1))
    return matrix, matrix.responses.assign(label=right.ravel().astype(int))


def test_a_few_labels_do_not_open_a_failing_gate(graded):
    matrix, labels = graded
    few = labels.groupby(["subject", "response"], observed=True).head(3)
    with refused("too few to confirm|cannot judge"):
        irt.compare(matrix, "s0000", "s0001", max_drop=0.02, labels=few)
    assert not irt.compare(matrix, "s0000", "s0001", max_drop=0.02, labels=labels)


def test_a_list_of_the_graders_mistakes_is_no_sample(graded):
    matrix, labels = graded
    with refused("only its mistakes"):
        irt.rank(matrix, labels=labels[labels["label"] != labels["response"]])


def test_missing_trials_mark_a_figure_and_its_pairs():
    responses = with_trials(np.random.default_rng(0).random((3, 30, 4)) < 0.5).responses
    is_lost = (responses["subject"] == "s0000") & (responses["trial"] > 1)
    matrix = irt.ResponseMatrix.from_long(responses[~(is_lost & (responses["response"] == 0))])
    assert irt.rank(matrix)["partial"].sort_index().tolist() == [True, False, False]
    assert irt.pairs(matrix)["partial"].sum() == 2


def test_a_small_gap_in_a_suite_marks_the_overall_figure(cli):
    values = 1.0 * (np.random.default_rng(0).random((2, 4, 100)) < 0.7)
    values[0, 0, :4] = np.nan
    parts = [matrix_of(own).with_facts(name=name) for own, name in zip(values, "ab", strict=True)]
    irt.merge(parts, suite=True).save("suite")
    [row] = [line for line in cli("rank", "suite").out.splitlines() if " s0000 " in line][:1]
    assert row.count("†") == 1
