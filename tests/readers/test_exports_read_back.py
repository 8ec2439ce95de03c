"""What we export reads back to the same figures."""

import numpy as np
import pandas as pd
import pytest

import irt
from irt.data.columns.exported import wide_corner
from tests.support import frame, matrix_of, refused, write_lines

RANDOM = np.random.default_rng(0)
GRADES = irt.ResponseMatrix.from_wide(
    frame(RANDOM.integers(1, 11, (5, 12))), min_score=1, max_score=10
).with_facts(name="grades")
ERRORS = irt.ResponseMatrix.from_wide(
    frame(RANDOM.random((5, 8)).round(3)), lower_is_better=True
).with_facts(name="errors")
QUIZ = matrix_of(
    RANDOM.random((5, 60)) < 0.8, group=np.arange(60) // 3, tier=["hard", "easy"] * 30
).with_facts(name="quiz")
EXAM = matrix_of(RANDOM.random((5, 10)) < 0.3).with_facts(name="exam")
PARTIAL = irt.ResponseMatrix.from_long(
    EXAM.responses.assign(score=EXAM.responses["response"].clip(lower=0.25))
).with_facts(name="credit")
PLAIN_SUITE = irt.merge(QUIZ, EXAM, suite=True)
MATRICES = {
    "grades": GRADES,
    "one subject's grades": GRADES.where(subject="s0000"),
    "errors": ERRORS,
    "groups and tiers": QUIZ,
    "suite": PLAIN_SUITE,
    "suite of several scales": irt.merge(QUIZ, GRADES, ERRORS, PARTIAL, suite=True),
}


def assert_same_figures(again, matrix):
    pd.testing.assert_frame_equal(irt.rank(again), irt.rank(matrix))


@pytest.mark.parametrize("to", ["csv", "parquet"])
@pytest.mark.parametrize("kind", MATRICES)
def test_long_forms(tmp_path, kind, to):
    matrix = MATRICES[kind]
    again = irt.read(irt.export(matrix, to, tmp_path / "out"))
    assert_same_figures(again, matrix)
    pd.testing.assert_frame_equal(again.responses, matrix.responses, check_dtype=False)
    facts = [
        [(one.scale, one.tier_order) for one in each.benchmark.benchmarks.values()]
        for each in (again, matrix)
    ]
    assert facts[0] == facts[1]


def test_a_users_own_column_of_benchmarks_makes_no_suite(tmp_path):
    EXAM.responses.assign(benchmark=["a", "b"] * 25).to_csv(tmp_path / "t.csv", index=False)
    assert not irt.read(tmp_path / "t.csv").benchmark.is_suite


def wide_file(matrix, path):
    scores = matrix.benchmark.scale.scores(matrix.wide())
    scores.to_csv(path, index_label=wide_corner(matrix.benchmark))
    return path


def test_a_wide_table_that_says_it_is_a_suite(tmp_path):
    again = irt.read(wide_file(PLAIN_SUITE, tmp_path / "out"))
    assert irt.rank(again)["accuracy"].equals(irt.rank(PLAIN_SUITE)["accuracy"])


def test_a_wide_table_of_errors_is_not_read_as_scores(tmp_path):
    path = wide_file(ERRORS, tmp_path / "out")
    with refused("lower is better"):
        irt.read(path)
    assert_same_figures(irt.read_table(path, lower_is_better=True), ERRORS)


def test_py_irt_lines_that_say_they_are_a_suite(tmp_path):
    lines = [
        {"subject_id": subject, "responses": row.to_dict(), "suite": True}
        for subject, row in PLAIN_SUITE.wide().iterrows()
    ]
    again = irt.read(write_lines(tmp_path / "out", lines))
    assert irt.rank(again)["accuracy"].equals(irt.rank(PLAIN_SUITE)["accuracy"])
