"""The rules by which marks, flags and verdicts in a file decide which items are left out."""

import numpy as np
import pandas as pd
import pytest

import irt
from irt.items.exclusion import items_to_leave_out
from tests.support import long, matrix_of, noticed, refused, write


@pytest.fixture
def matrix():
    """The first three items have one text, and so have the next two."""
    return matrix_of(np.tri(6), text=list("aaabbc"), topic=["law", "art"] * 3)


@pytest.fixture
def left_out(matrix, tmp_path):
    """Give it a table's headings and the cells of its first items. It returns items' numbers."""

    def read(headings, *rows, matrix=matrix, **options):
        lines = [f"item;{headings}", *(f"q{k:04};{row}" for k, row in enumerate(rows))]
        path = write(tmp_path / "table.csv", "\n".join(lines))
        return sorted(int(item[1:]) for item in items_to_leave_out(path, matrix, **options))

    return read


@pytest.mark.parametrize(("heading", "expected"), [("flawed", [1, 2]), ("keep", [0, 3])])
def test_a_mark_means_yes_from_a_half_and_a_blank_row_stays(left_out, heading, expected):
    assert left_out(heading, "0.49", "0.5", "1", "0", "") == expected


@pytest.mark.parametrize("mark", ["1.01", "-0.01"])
def test_a_mark_outside_0_to_1_is_refused(left_out, mark):
    with refused(f'the flawed of q0001 is "{mark}"'):
        left_out("flawed", "1", mark)


def test_one_column_of_three_that_disagrees_is_enough_to_refuse(left_out):
    with refused("marks different items"):
        left_out("bad;flawed;drop", "1;1;0", "0;0;1")


def test_the_whole_audit_spares_items_that_are_only_too_easy(left_out):
    rows = ["trivial", "outgrown", "flaky outgrown", "inverted", ""]
    with noticed("spared 2 items"):
        assert left_out("findings", *rows) == [2, 3]
    assert left_out("findings", *rows, spares_harmless=False) == [0, 1, 2, 3]


def test_a_table_of_flagged_items_is_whole_only_if_it_has_every_item(left_out):
    assert left_out("findings", "flaky", *["trivial"] * 5) == [0]
    assert left_out("findings", "flaky", *["trivial"] * 4) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["duplicate"] * 5, [1, 2, 4]),
        (["duplicate"] * 2, [0, 1]),
        (["duplicate flaky", "duplicate", "duplicate"], [1, 2]),
        (["duplicate flaky", "duplicate trivial", "duplicate", ""], [0, 2]),
        (["duplicate flaky"] * 3 + [""], [0, 1, 2]),
    ],
    ids=[
        "the first of each text stays",
        "a copy that is not listed stays",
        "a list of duplicates alone",
        "the first with no other fault stays",
        "all have another fault",
    ],
)
def test_one_of_each_set_of_duplicates_stays(left_out, rows, expected):
    assert left_out("findings", *rows) == expected


def test_verdicts_outweigh_marks_and_marks_outweigh_flags(left_out):
    rows = ["keep;1;flaky", "drop;0;", ";1;", ";0;flaky"]
    assert left_out("verdict;flawed;findings", *rows) == [1, 2]


def test_a_column_of_verdicts_is_known_by_all_of_its_words(left_out):
    assert left_out("note;decision", ";Keep", ";drop", ";") == [1]
    with refused("has a column decision"):
        left_out("decision", "drop", "unsure")


def test_an_item_stays_if_the_new_key_that_it_needed_has_been_given(left_out):
    rows = [
        (subject, f"q{item:04}", int(answer == "A"), answer, "A")
        for item in range(4)
        for subject, answer in (("s", "A"), ("t", "B"))
    ]
    matrix = long(*rows, columns=("subject", "item", "response", "answer", "key"))
    verdicts = {"verdict": ["rekey", "rekey", "keep"], "new_key": ["B", "B", ""]}
    revised = irt.revise(matrix, pd.DataFrame(verdicts, ["q0000", "q0001", "q0002"]))
    asked = ["rekey;B", "drop;", "rekey;B", "rekey;B"]
    assert left_out("verdict;new_key", *asked, matrix=revised) == [1, 2, 3]


def test_a_verdict_against_a_test_that_is_still_there_rules_its_item_out(left_out):
    assert left_out("verdict;test", "drop;t1", "keep;") == [0]


@pytest.mark.parametrize(
    "table",
    [
        ("checked", "1", "1"),
        ("checked", "", ""),
        ("reason", "fine print", "unclear"),
        ("reason", "1", "2"),
    ],
)
def test_a_column_that_tells_no_rows_apart_leaves_a_plain_list(left_out, table):
    assert left_out(*table) == [0, 1]


@pytest.mark.parametrize(
    "table",
    [("reason", "1", ""), ("reason", "0"), ("reason", "yes", "no"), ("note", "bad", "is fine")],
)
def test_even_a_remark_is_refused_if_it_holds_marks_or_says_to_keep(left_out, table):
    with refused(f"has a column {table[0]}"):
        left_out(*table)


def test_a_file_is_taken_for_prose_only_if_it_has_a_sentence_and_no_id(matrix, tmp_path):
    def read(text):
        return items_to_leave_out(write(tmp_path / "ids.txt", text), matrix)

    assert read("q0001\nthree words here\n") == ["q0001", "three words here"]
    assert read("other\ntwo words\n") == ["other", "two words"]
    with refused("looks like text for people"):
        read("other\nthree words here\n")
