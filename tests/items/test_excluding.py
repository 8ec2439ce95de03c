"""A table given to `--exclude` loses only the rows that it is against."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import matrix_of, write

ITEMS = {"q0000", "q0001", "q0002", "q0003"}


@pytest.fixture
def exclude(cli):
    """Give it a table's headings and the cells of its first items."""
    matrix_of(np.tri(4), topic=["law", "art", "law", "art"]).save("m")

    def run(headings, *rows, status=0):
        lines = [f"item;{headings}", *(f"q{k:04};{row}" for k, row in enumerate(rows))]
        path = write(Path("x.csv"), "\n".join(lines))
        done = cli("fit", "m", "--items", "--exclude", path, "--format", "json", status=status)
        return done.err if status else ITEMS - set(done.table["item"])

    return run


@pytest.mark.parametrize(
    "table",
    [
        ("is_bad", "1", "0", "0"),
        ("Exclude", "x", "", ""),
        ("drop", "yes", "no", "no"),
        ("flawed", "0,9", "0,1", ""),
        ("keep", "FALSE", "TRUE", ""),
        ("is_valid;flawed", "0;1", "1;0", "1;0"),
        ("findings;exclude", "inverted;1", "inverted;0", ";0"),
        ("broken;keep;exclude", "0;1;1", "1;1;0", "0;0;0"),
    ],
    ids=lambda table: table[0],
)
def test_only_the_marked_rows_go(exclude, table):
    assert exclude(*table) == {"q0000"}


@pytest.mark.parametrize(
    "table",
    [("note", "unclear", ""), ("topic", "law", "art"), ("source", "review", "review")],
    ids=lambda table: table[0],
)
def test_columns_that_only_describe_leave_a_plain_list(exclude, table):
    assert exclude(*table) == {"q0000", "q0001"}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (("checked", "1", "0"), "has a column checked"),
        (("checked", "0", "0"), "has a column checked"),
        (("not_flawed", "1", "0"), "has a column not_flawed"),
        (("status", "ok", "wrong key"), "has a column status"),
        (("is_bad", "1", "maybe"), '"maybe", which is no mark'),
        (("is_bad;keep", "1;1", "0;0"), "marks different items"),
    ],
)
def test_a_column_whose_meaning_is_unknown_stops_it(exclude, table, cause):
    assert cause in " ".join(exclude(*table, status=2).split())


def test_an_item_goes_if_reviewers_differ_only_on_the_remedy(cli):
    matrix_of(np.tri(4)).save("m")
    rows = "item,verdict,new_key\nq0000,drop,\nq0000,rekey,B\nq0001,drop,\nq0001,keep,\n"
    done = cli("fit", "m", "--items", "--exclude", write(Path("v.csv"), rows), "--format", "json")
    assert ITEMS - set(done.table["item"]) == {"q0000"}
    assert "disagree on q0001" in done.err


@pytest.mark.parametrize(
    ("remedy", "is_mended"),
    [
        ("rekey,B,", True),
        ("rekey,b,", True),
        ("rekey,blue,", True),
        ("rekey,C,", False),
        ("drop,,", False),
        ("drop,,2", False),
    ],
)
def test_a_new_key_mends_an_item_only_for_the_verdict_that_asked_for_it(cli, remedy, is_mended):
    answers = np.where(np.tri(6), "A", "B")
    answers[0, 1] = "C"
    responses = pd.DataFrame(
        [(f"m{s}", f"q{j}", answer) for (s, j), answer in np.ndenumerate(answers)],
        columns=["subject", "item", "answer"],
    )
    items = pd.DataFrame({"key": "A", "choices": '["red", "blue", "green"]'}, responses["item"][:6])
    matrix = irt.ResponseMatrix.from_long(responses.assign(response=responses["answer"] == "A"))
    rekeyed = pd.DataFrame({"item": ["q1"], "verdict": "rekey", "new_key": "B"})
    irt.revise(matrix.with_columns(items=items), rekeyed).save("m")

    verdicts = write(Path("v.csv"), f"item,verdict,new_key,test\nq1,{remedy}\n")
    kept = cli("fit", "m", "--items", "--exclude", verdicts, "--format", "json").table["item"]
    assert ("q1" in set(kept)) == is_mended
    audited = irt.audit(irt.read("m"), verdicts=verdicts)
    assert audited.loc["q1", "assessment"] == ("fine" if is_mended else "suspect")


@pytest.mark.parametrize(
    ("remedy", "is_mended"),
    [("drop,,2", True), ("drop,,2.0", True), ("drop,,2 | 3", False), ("rekey,B,", False)],
)
def test_a_dropped_test_mends_an_item_only_for_the_verdict_that_named_it(cli, remedy, is_mended):
    rows = [
        f"m{s},q{j},{test},{int(s + test > j)}"
        for s in range(5)
        for j in range(6)
        for test in (1, 2, 3, 4)
    ]
    matrix = irt.read_table(
        write(Path("r.csv"), "\n".join(["model,item,test,passed", *rows])), test_column="test"
    )
    irt.revise(matrix, pd.DataFrame({"item": ["q3"], "verdict": "drop", "test": "2"})).save("m")

    verdicts = write(Path("v.csv"), f"item,verdict,new_key,test\nq3,{remedy}\n")
    kept = cli("fit", "m", "--items", "--exclude", verdicts, "--format", "json").table["item"]
    assert ("q3" in set(kept)) == is_mended
