import pandas as pd
import pytest

import irt
from tests.support import cells, contents, noticed, refused
from tests.support.hub_stand_in import Repository


def write_benchmark(folder, responses):
    folder.mkdir(parents=True)
    columns = ["subject_id", "item_id", "trial", "test_condition", "response"]
    pd.DataFrame(responses, columns=columns).to_parquet(folder / "responses.parquet")
    subjects = {"subject_id": ["s1", "s2"], "display_name": ["M", "M"], "harness": ["a", "b"]}
    pd.DataFrame(subjects).to_parquet(folder / "subjects.parquet")
    pd.DataFrame(
        {"item_id": ["i"], "raw_item_id": ["007"], "content": ["Why?"], "testlet_id": ["g"]}
    ).to_parquet(folder / "items.parquet")


@pytest.mark.parametrize("place", ["folder", "hub"])
def test_a_benchmark_opens_with_its_repeated_names_apart(tmp_path, hub, place):
    write_benchmark(
        tmp_path / "quiz/formatted_tables",
        [("s1", "i", 1, None, 1), ("s1", "i", 2, None, None), ("s2", "i", 1, None, 0)],
    )
    hub.repositories["lab/db"] = Repository(private=False)
    hub.repositories["lab/db"].commit(contents(tmp_path))
    with noticed("1 ungraded"):
        matrix = irt.read(tmp_path / "quiz" if place == "folder" else "hf://lab/db/quiz")
    assert cells(matrix) == {("s1", "i"): 1, ("s2", "i"): 0}
    assert matrix.items.loc["i", ["text", "group"]].tolist() == ["Why?", "g"]
    assert (matrix.benchmark.name, list(matrix.subjects["scaffold"])) == ("quiz", ["a", "b"])
    with refused("Add one of its folders to the address: quiz"):
        irt.read("hf://lab/db")


def test_conditions_on_one_item_are_subjects_that_can_be_selected_or_pooled(tmp_path):
    write_benchmark(tmp_path / "quiz", [("s1", "i", 1, "hot", 1), ("s1", "i", 1, "cold", 0)])
    matrix = irt.read(tmp_path / "quiz")
    assert cells(matrix) == {("s1@cold", "i"): 0, ("s1@hot", "i"): 1}
    assert cells(matrix.where(test_condition="hot")) == {("s1@hot", "i"): 1}
    assert cells(matrix.pool("subject_id")) == {("s1", "i"): 0.5}


def test_scores_are_not_rounded(tmp_path):
    write_benchmark(tmp_path / "quiz", [("s1", "i", 1, None, 0.4)])
    assert cells(irt.read(tmp_path / "quiz")) == {("s1", "i"): 0.4}
