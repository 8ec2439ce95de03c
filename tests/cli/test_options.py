"""The rules of the options that several commands share."""

from pathlib import Path

import numpy as np
import pytest

from tests.support import matrix_of, write


@pytest.mark.parametrize(
    ("limit", "status"), [("0", 0), ("0.99", 0), ("1", 2), ("-0.01", 2), ("nan", 2), ("2%", 2)]
)
def test_a_limit_is_a_share_from_0_to_below_1(cli, limit, status):
    matrix_of([[1, 0] * 20, [1, 0] * 20]).save("m")
    cli("compare", "m", "s0000", "s0001", f"--max-drop={limit}", status=status)


@pytest.fixture
def quiz(cli):
    columns = {"topic": ["law", "law", "art", "maths"], "cost": [1, 2, 3, np.nan], "a<b": "xyxx"}
    matrix_of(np.tri(4), **{name: list(values) for name, values in columns.items()}).save("m")


@pytest.mark.parametrize(
    ("conditions", "kept", "notice"),
    [
        (["topic=law", "topic = art"], "012", ""),
        (["topic=law", "cost>1"], "1", ""),
        (["topic!=law", "topic!=art"], "3", ""),
        (["cost<=2"], "01", "Left out 1 with no cost."),
        (["cost!=2e0"], "023", ""),
        (["topic!=history"], "0123", "No topic is history"),
        (["a<b=y"], "1", ""),
    ],
)
def test_conditions_keep_the_items_that_meet_them(cli, quiz, conditions, kept, notice):
    options = [f"--where={condition}" for condition in conditions]
    done = cli("export", "m", *options, "--to", "ids", "-o", "ids.txt")
    assert Path("ids.txt").read_text().split() == [f"q000{digit}" for digit in kept]
    assert notice in done.err


@pytest.mark.parametrize("condition", ["topic!=LAW", "topic!=math", "item!=nothing"])
def test_leaving_out_an_unknown_id_or_a_misspelt_value_is_refused(cli, quiz, condition):
    assert "would leave out nothing" in cli("rank", "m", "--where", condition, status=2).err


def test_an_exclusion_counts_among_the_items_that_the_conditions_keep(cli, quiz):
    ids = write(Path("ids.txt"), "q0000\nq0003\n")
    said = cli("rank", "m", "--where", "topic=law", "--exclude", ids).err
    assert "Left out 1 of 2 items" in said


@pytest.mark.parametrize(
    ("path", "title"),
    [("law/results.csv", "law"), ("law/bar.csv", "bar"), ("results.csv", "results")],
)
def test_a_table_with_a_usual_name_is_titled_by_a_folder_that_was_typed(cli, path, title):
    write(Path(path), "model,q,r\na,1,0\nb,0,0\n")
    cli("report", path, "-o", "report.html")
    assert f"<title>{title}" in Path("report.html").read_text()
