"""An accented letter may be written as one character or as two. Both make the same id."""

import unicodedata

import pandas as pd
import pytest

import irt
from tests.support import cells, long, write, write_lines

MODEL = "Mod\u00e8le"
ITEM = "\u00e9t\u00e9"


def split(text):
    return unicodedata.normalize("NFD", text)


def test_two_forms_in_one_table_are_one_id_and_the_text_is_untouched(tmp_path):
    rows = [
        f"{MODEL},{ITEM},{split(ITEM)},1",
        f"{split(MODEL)},z,z,0",
        f"b,{split(ITEM)},{split(ITEM)},0",
    ]
    matrix = irt.read(write(tmp_path / "r.csv", "\n".join(["model,item,text,correct", *rows])))
    assert cells(matrix) == {(MODEL, ITEM): 1, (MODEL, "z"): 0, ("b", ITEM): 0}
    assert matrix.items.loc[ITEM, "text"] == split(ITEM)


def test_names_of_files_and_headings(tmp_path):
    named = write(tmp_path / f"{split(MODEL)}.csv", "item,correct\nz,0\n")
    wide = write(tmp_path / "wide.csv", f"model,{split(ITEM)}\n{MODEL},1\n")
    assert cells(irt.read_table(named, wide)) == {(MODEL, ITEM): 1, (MODEL, "z"): 0}
    assert list(irt.read_table(named, path_pattern="{subject}.csv").subjects.index) == [MODEL]


def test_logs(tmp_path):
    rows = [
        {"model_id": model, "evaluation_name": "quiz", "sample_id": k}
        | {"evaluation": {"is_correct": True}}
        for k, model in enumerate([MODEL, split(MODEL)])
    ]
    assert irt.read_logs(write_lines(tmp_path / "log.jsonl", rows)).shape == (1, 2)


def test_frames_and_arguments():
    tiers = pd.DataFrame({"tier": [split(ITEM), "b"]}, [split(ITEM), "z"])
    matrix = long((MODEL, ITEM, 1), (split(MODEL), "z", 0), items=tiers)
    assert cells(matrix.where(subject=split(MODEL), tier=ITEM)) == {(MODEL, ITEM): 1}
    assert list(matrix.without([split(ITEM)]).items.index) == ["z"]
    assert list(matrix.rename({split(MODEL): "a"}).subjects.index) == ["a"]
    wide = irt.ResponseMatrix.from_wide(pd.DataFrame(1, [split(MODEL)], [split(ITEM)]))
    assert cells(wide) == {(MODEL, ITEM): 1}


def test_conditions_and_verdicts(cli, tmp_path):
    long((MODEL, ITEM, 1), (MODEL, "z", 0), ("b", ITEM, 0), ("b", "z", 1)).save("m")
    ranked = cli("rank", "m", "--where", f"subject!={split(MODEL)}", "--format", "json").table
    assert list(ranked["subject"]) == ["b"]
    write(tmp_path / "v.csv", f"item,verdict\n{split(ITEM)},drop\n")
    cli("revise", "m", "v.csv", "-o", "revised")
    assert list(irt.read("revised").items.index) == ["z"]


def save_with_ids(folder, subjects, items):
    """A folder whose ids are spelt as given. They must be in order."""
    rows = "".join(
        f"{subject},{item},t,{int((subject, item) == (0, 0))}\n"
        for subject in range(2)
        for item in range(2)
    )
    table = write(folder / "r.csv", "subject,item,test,response\n" + rows)
    irt.read_table(table, test_column="test").save(folder / "m")
    ids = {"subject": dict(zip("01", subjects, strict=True))}
    ids["item"] = dict(zip("01", items, strict=True))
    for file in (folder / "m").glob("*.parquet"):
        pd.read_parquet(file).replace(ids).to_parquet(file)
    return folder / "m"


@pytest.mark.parametrize(
    ("subjects", "expected"),
    [([split(MODEL), "b"], MODEL), ([split(MODEL), MODEL], split(MODEL))],
    ids=["one form", "both forms"],
)
def test_a_folder_with_other_forms_opens_whole(tmp_path, subjects, expected):
    matrix = irt.read(save_with_ids(tmp_path, subjects, [split(ITEM), "z"]))
    assert len(matrix.responses) == len(matrix.tests) == 4
    assert [cell for cell, response in cells(matrix).items() if response] == [(expected, ITEM)]
    passed = matrix.tests[matrix.tests["passed"]]
    assert passed[["subject", "item"]].to_numpy().tolist() == [[expected, ITEM]]
