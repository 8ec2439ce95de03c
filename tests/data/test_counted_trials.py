"""Trials made from counts belong to no run, and nothing may pair them."""

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import refused, with_trials, write

COUNTS = """model,llm,item,group,successes,trials
a,m,q1,g,1,2
a,m,q2,g,2,4
a,m,q3,g,1,2
b,m,q1,g,1,2
b,m,q2,g,1,2
b,m,q3,g,1,2
"""


def group_accuracy(matrix):
    return irt.rank(matrix, "group_accuracy")["group_accuracy"].tolist()


def in_pairs(matrix):
    groups = np.arange(len(matrix.items)) // 2
    return matrix.with_columns(items=pd.DataFrame({"group": groups}, matrix.items.index))


def saved(matrix, folder):
    matrix.save(folder / "m")
    return irt.read(folder / "m")


JOURNEYS = {
    "read": lambda matrix, _: matrix,
    "saved": saved,
    "selected": lambda matrix, _: matrix.where(subject="a"),
    "pooled": lambda matrix, _: matrix.pool("llm"),
    "merged": lambda matrix, _: irt.merge(matrix.where(subject="a"), matrix.where(subject="b")),
    "protected": lambda matrix, _: matrix.with_facts(protected=True).without_protected_text(),
    "csv": lambda matrix, folder: irt.read(irt.export(matrix, "csv", folder / "out")),
    "parquet": lambda matrix, folder: irt.read(irt.export(matrix, "parquet", folder / "out")),
}


@pytest.mark.parametrize("journey", JOURNEYS)
def test_three_items_passed_half_of_the_time_are_all_passed_one_time_in_eight(tmp_path, journey):
    matrix = JOURNEYS[journey](irt.read(write(tmp_path / "c.csv", COUNTS)), tmp_path)
    assert set(group_accuracy(matrix)) == {0.125}


def test_real_runs_keep_their_pairing_beside_counts(tmp_path):
    rows = [("c", item, trial, trial % 2) for item in ("q1", "q2", "q3") for trial in (1, 2)]
    runs = irt.ResponseMatrix.from_long(
        pd.DataFrame(rows, columns=["subject", "item", "trial", "response"])
    )
    merged = irt.merge(irt.read(write(tmp_path / "c.csv", COUNTS)), runs)
    assert group_accuracy(merged) == [0.5, 0.125, 0.125]


def test_counts_that_were_written_out_as_trials_are_known_by_their_order():
    outcomes = np.tile([[1, 0, 0, 0], [1, 1, 0, 0]], (2, 20, 1))
    matrix = in_pairs(with_trials(outcomes))
    assert group_accuracy(matrix) == [0.125, 0.125]
    one_llm = pd.DataFrame({"llm": "m"}, matrix.subjects.index)
    assert group_accuracy(matrix.with_columns(subjects=one_llm).pool("llm")) == [0.125]


def test_a_last_run_that_crashed_is_not_taken_for_a_count():
    matrix = in_pairs(with_trials(np.tile([1, 1, 0], (1, 40, 1))))
    assert group_accuracy(matrix) == pytest.approx([2 / 3])


def test_a_trial_of_a_count_cannot_be_selected(tmp_path):
    with refused("made from counts"):
        irt.read(write(tmp_path / "c.csv", COUNTS)).where(trial=1)
