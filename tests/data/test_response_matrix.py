import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import irt
from tests.support import assert_same, cells, contents, long, matrix_of, noticed, refused, write

TRIALS = ("subject", "item", "trial", "response")
ids = st.sampled_from(["007", "7", "NA", "27e1026_1", "é", "a b", "=1", "1.0", "null", "z/0"])


@st.composite
def matrices(draw):
    responses = draw(
        st.dictionaries(
            st.tuples(ids, ids, st.integers(1, 3)), st.booleans(), min_size=1, max_size=30
        )
    )
    table = pd.DataFrame([(*key, value) for key, value in responses.items()], columns=TRIALS)
    table["score"] = table["response"] / 2
    subjects = pd.DataFrame({"llm": {name: f"llm {len(name) % 2}" for name in table["subject"]}})
    items = pd.DataFrame({"text": {name: f"about {name}" for name in table["item"]}})
    return irt.ResponseMatrix.from_long(table, items, subjects)


@given(matrices())
def test_a_saved_matrix_reads_back_and_saves_to_the_same_bytes(tmp_path_factory, matrix):
    folder = tmp_path_factory.mktemp("saved")
    matrix.save(folder / "first")
    read = irt.read(folder / "first")
    read.save(folder / "second")
    assert_same(read, matrix)
    assert contents(folder / "first") == contents(folder / "second")


@given(matrices(), st.integers(0, 9))
def test_long_and_wide_agree_in_any_order(matrix, seed):
    first = matrix.responses.drop_duplicates(["subject", "item"])[["subject", "item", "response"]]
    from_long = irt.ResponseMatrix.from_long(first.sample(frac=1, random_state=seed))
    assert_same(irt.ResponseMatrix.from_wide(from_long.wide().iloc[::-1, ::-1]), from_long)


@given(matrices())
def test_pooling_keeps_every_response(matrix):
    pooled = matrix.pool("llm")
    llm = matrix.subjects["llm"][matrix.responses["subject"]].to_numpy()
    expected = matrix.responses.groupby([llm, "item"], observed=True)["response"].mean()
    assert cells(pooled) == pytest.approx(expected.to_dict())
    assert not pooled.responses.duplicated(list(TRIALS[:3])).any()
    assert len(pooled.responses) == len(matrix.responses)


@given(matrices())
def test_merging_the_parts_gives_the_whole(matrix):
    assume(len(matrix.subjects) > 1)
    parts = [matrix.where(subject=name) for name in matrix.subjects.index]
    assert_same(irt.merge([*parts[::-1], matrix]), matrix)


def test_a_pooled_run_has_one_trial_number_on_every_item():
    subjects = pd.DataFrame({"llm": ["m", "m"]}, ["a", "b"])
    pooled = long(("a", "x", 1), ("b", "x", 0), ("b", "y", 1), subjects=subjects).pool("llm")
    assert pooled.responses[["item", "trial"]].to_numpy().tolist() == [["x", 1], ["x", 2], ["y", 2]]


def test_unobserved_is_not_a_failure_and_repeats_are_trials():
    matrix = long(("a", "x", 1), ("a", "x", 0), ("a", "y", np.nan), ("b", "y", 0))
    assert cells(matrix) == {("a", "x"): 0.5, ("b", "y"): 0}
    assert matrix.share_observed == 0.5


def test_known_columns_of_a_long_frame_go_to_items_and_subjects():
    matrix = long(
        ("a", "x", 1, 7, "m", [1]),
        ("b", "x", 0, 7, "n", {}),
        columns=(*TRIALS[:2], "response", "group", "llm", "own"),
    )
    assert (list(matrix.items["group"]), list(matrix.subjects["llm"])) == (["7"], ["m", "n"])
    assert list(matrix.responses["own"]) == ["[1]", "{}"]


def test_a_response_costs_a_few_bytes():
    matrix = matrix_of(np.ones((200, 1000)))
    assert matrix.responses.memory_usage(deep=True).sum() < 8 * 200_000


def test_an_unknown_value_is_answered_with_the_likest_first():
    matrix = matrix_of(np.ones((1, 14)), topic=[*"abcdefghijklm", "z_Virology_2"])
    with refused("Its values are z_Virology_2, a, b"):
        matrix.where(topic="virology-2")


def test_where_selects_items_subjects_and_lists():
    matrix = matrix_of([[1, 0, 1], [0, 0, 1]], tier=[1, 2, 3])
    assert matrix.where(tier=[1, "3"], subject="s0001").wide().to_numpy().tolist() == [[0, 1]]
    with refused('No item has tier = "4". Its values are 1, 2 and 3'):
        matrix.where(tier=4)
    with refused('no column "level"'):
        matrix.where(level=1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", "x", 1, -1)], "response -1 is not from 0 to 1"),
        ([("a", "x", 1, "yes")], '"yes" is not a number'),
        ([("a", "x", 0, 1)], "not a trial number"),
        ([("a", "x", 1, 1), ("a", "x", 1, 0)], "two different values"),
        ([(None, "x", 1, 1)], "no subject id"),
        ([("a", "x", 1, np.nan)], "no responses"),
    ],
)
def test_bad_frames_are_refused(rows, message):
    with refused(message):
        long(*rows, columns=TRIALS)


def test_merging_refuses_two_meanings_and_two_outcomes():
    first = matrix_of([[1]], text=["one"])
    with refused("stands for different items"):
        irt.merge([first, matrix_of([[1]], text=["other"])])
    with refused("two different values of response"):
        irt.merge([first, matrix_of([[0]])])


def test_saving_replaces_only_a_matrix_and_keeps_the_users_files(tmp_path):
    write(tmp_path / "own/notes.txt", "mine")
    with refused("not known as irt's own matrix"):
        matrix_of([[1]]).save(tmp_path / "own")
    matrix_of([[1]]).save(tmp_path / "m")
    write(tmp_path / "m/notes.txt", "mine")
    matrix_of([[0]]).save(tmp_path / "m")
    assert (tmp_path / "m/notes.txt").read_text() == "mine"
    assert irt.read(tmp_path / "m").responses["response"].tolist() == [0]


def test_an_interrupted_save_leaves_the_old_matrix_whole(tmp_path, monkeypatch):
    matrix_of([[1]]).save(tmp_path / "m")
    before = contents(tmp_path)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("irt.io.folders.write_json", interrupt)
    with pytest.raises(KeyboardInterrupt):
        matrix_of([[0, 1]]).save(tmp_path / "m")
    assert contents(tmp_path) == before


def test_a_newer_or_damaged_folder_is_refused(tmp_path):
    matrix_of([[1]]).save(tmp_path / "m")
    write(tmp_path / "m/responses.parquet", b"PAR1")
    with refused("damaged"):
        irt.read(tmp_path / "m")
    manifest = tmp_path / "m/matrix.json"
    write(manifest, json.loads(manifest.read_text()) | {"format": 4})
    with refused("format 4.*Upgrade"):
        irt.read(tmp_path / "m")


def test_leaving_out_only_unknown_ids_is_refused():
    matrix = matrix_of([[1, 0, 1]])
    with refused("None of the items to leave out"):
        matrix.without(["0", "1"])
    with noticed("Not in the matrix.*: other"):
        assert matrix.without(["q0000", "other"]).shape == (1, 2)


def test_an_index_with_one_level_that_repeats_a_column_keeps_the_other():
    rows = pd.DataFrame({"subject": ["a", "b"], "item": "q", "response": [1, 0]})
    indexed = rows.set_index("subject", drop=False).set_index("item", append=True)
    assert irt.ResponseMatrix.from_long(indexed).wide()["q"].to_dict() == {"a": 1, "b": 0}
