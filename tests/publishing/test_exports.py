import csv

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import assert_same, cells, long, matrix_of, refused, with_trials, write

FORMULAS = ["=1+1", "+x", "-2", "@cmd", "'=quoted", "'plain", 'a,"b"\nc']


@pytest.mark.parametrize("to", ["csv", "parquet"])
def test_long_forms_read_back_whole(agents, tmp_path, to):
    assert_same(irt.read(irt.export(agents, to, tmp_path / "out")), agents)


@pytest.mark.parametrize("to", ["csv", "parquet", "py-irt"])
def test_trials_and_gaps_survive(tmp_path, to):
    matrix = with_trials(np.array([[[1, 0], [np.nan, np.nan]], [[1, np.nan], [0, 0]]]))
    assert cells(irt.read(irt.export(matrix, to, tmp_path / "out"))) == cells(matrix)


@pytest.mark.parametrize("to", ["csv", "wide-csv", "parquet", "py-irt"])
def test_formulas_stay_text_and_read_back_unchanged(tmp_path, to):
    matrix = long(
        *((a, b, a < b) for a in FORMULAS for b in FORMULAS),
        items=pd.DataFrame({"text": FORMULAS}, FORMULAS),
    )
    path = irt.export(matrix, to, tmp_path / "out")
    assert cells(irt.read(path)) == cells(matrix)
    if "csv" in to:
        with path.open(newline="") as file:
            assert not any(
                cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row
            )


def test_the_torch_measure_folder(tmp_path):
    matrix = matrix_of(np.eye(2), text=["a", "b"]).with_facts(name="My Quiz")
    for _ in range(2):
        irt.export(matrix, "torch-measure", tmp_path / "out")
    assert pd.read_parquet(tmp_path / "out/my_quiz.parquet")["response"].tolist() == [1, 0, 0, 1]
    assert pd.read_parquet(tmp_path / "out/items.parquet")[
        ["benchmark_id", "content"]
    ].to_numpy().tolist() == [["my_quiz", "a"], ["my_quiz", "b"]]
    with refused("left alone"):
        irt.export(matrix, "torch-measure", write(tmp_path / "own/x", "mine").parent)


def test_protected_text_is_not_exported(tmp_path):
    matrix = matrix_of([[1]], text=["secret"]).with_facts(protected=True)
    assert "secret" not in irt.export(matrix, "csv", tmp_path / "out").read_text()


def test_repeated_text_can_be_left_out(tmp_path):
    matrix = matrix_of([[1, 0]] * 10, text=["x" * 100] * 2)
    lean = irt.export(matrix, "csv", tmp_path / "lean.csv", lean=True)
    assert lean.read_text().splitlines()[0] == "subject,item,trial,response"


@pytest.mark.parametrize(
    ("to", "name", "lean"),
    [("csv", "s.csv", True), ("wide-csv", "s.csv", False), ("py-irt", "s.jsonl", False)],
)
def test_a_suite_reads_back_as_a_suite_from_the_leanest_forms(tmp_path, to, name, lean):
    small = matrix_of([[1, 1], [1, 0]]).with_facts(name="small")
    large = matrix_of([[0] * 8, [1] * 8]).with_facts(name="large")
    path = irt.export(irt.merge(small, large, suite=True), to, tmp_path / name, lean=lean)
    assert irt.rank(irt.read(path))["accuracy"].to_dict() == {"s0000": 0.5, "s0001": 0.75}
