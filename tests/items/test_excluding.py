"""A table given to `--exclude` loses only the rows that it is against."""

from pathlib import Path

import numpy as np
import pytest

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
