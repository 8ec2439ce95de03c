"""What passes, and which programs are read from a file."""

from pathlib import Path

import pytest

from irt.data.storage.tests import REORDERED, SAME_SHAPE
from irt.grading.generations import read_generations
from irt.readers.apps.ids import Renumbering
from tests.support import refused, write, write_lines


def replies_in(path, true_ids=None):
    return {
        name: run.replies for name, run in read_generations(path, Renumbering(true_ids)).items()
    }


@pytest.mark.parametrize(
    ("actual", "expected", "strictly", "loosely"),
    [
        ("1 2 \n3\n\n", "1 2\r\n3", True, True),
        ("0.3333333", "0.33333333333", True, True),
        ("3.0", "3", False, True),
        ("0.334", "0.333", False, False),
        ("2 1", "1 2", False, True),
        ("NO\nYES", "YES\nNO", False, True),
        ("YES", "YES\nYES", False, True),
        ("*", " *", False, True),
        ("1000000008", "1000000007", False, True),
        ("007", "7", False, True),
        ("nan", "1.5", False, False),
        ("", "0", False, False),
        ("0.5000009", "0.5", True, True),
        ("0.5000011", "0.5", False, True),
        ("1000.5009", "1000.5", True, True),
        ("1000.5011", "1000.5", False, True),
        ("1000.52", "1000.5", False, False),
        ("0.5 1000.0000009", "0.5 1000", True, True),
        ("0.5 1000.0000011", "0.5 1000", False, True),
        ("0.5 07", "0.5 7", False, True),
        ("0.5 1e15", "0.5 1000000000000000", False, True),
        ("0.5  1", "0.5 1", False, True),
        ("0.3334", "0.333", False, True),
    ],
)
def test_text(verdict, actual, expected, strictly, loosely):
    program = f"sys.stdout.write({actual!r})"
    assert verdict(program, outputs=[expected]).passed == strictly
    assert verdict(program, outputs=[expected], loose=True).passed == loosely


@pytest.mark.parametrize(
    ("actual", "expected", "is_same"),
    [
        (3, [3], True),
        ([3], [3], True),
        ([0.1 + 0.2], [[0.3]], True),
        ([1, 2], [2, 1], False),
        ("3", [3], False),
        (10**400, [1.5], False),
        (1000.0005, 1000.0, True),
        (1000.0005, 1000, False),
        ({"a": 0.1 + 0.2}, {"a": 0.3}, True),
        ({"a": 1, "b": 2}, {"a": 1}, False),
    ],
)
def test_values(verdict, actual, expected, is_same):
    assert verdict(f"f = lambda: {actual!r}", [[]], [expected], fn_name="f").passed == is_same


def test_a_wrong_output_is_marked_if_another_right_one_could_look_so(verdict):
    outputs = ["2 1", "3 4", "1 2 3", "1"]
    failures = verdict("print(input())", outputs, ["1 2", "1 2", "1 2", "2"]).failures
    assert [record[2:] for record in failures.values()] == [[REORDERED], [SAME_SHAPE], [], []]


def test_shards_beside_the_merged_file_count_once(tmp_path):
    for name in ("0-1_codes.json", "all_codes.json"):
        write(tmp_path / "m" / name, {"0": "x"})
    assert replies_in(tmp_path) == {"m": {0: ["x"]}}


def test_each_form_of_generations(tmp_path):
    write(tmp_path / "a/all_codes.json", {"0": "x", "2": ["y", "z"]})
    write(tmp_path / "b/generations.json", [["x"], [], ["y", "z"]])
    write_lines(
        tmp_path / "c.jsonl",
        [
            {"task_id": k, "completion": code, "solution": "theirs"}
            for k, code in ((0, "x"), (2, "y"), (2, "z"))
        ],
    )
    generations = replies_in(tmp_path, Path("as-given"))
    assert {name: (run[0], run[2]) for name, run in generations.items()} == dict.fromkeys(
        "abc", (["x"], ["y", "z"])
    )
    with refused("is not a program"):
        read_generations(write(tmp_path / "all_codes.json", {"0": [[True]]}), Renumbering(None))


def test_bigcodes_files_count_from_the_start_of_their_tier(tmp_path):
    for tier in ("introductory", "interview", "competition"):
        write(tmp_path / f"m/generations_apps-{tier}.json", [[tier]])
    assert replies_in(tmp_path / "m") == {
        "m": {0: ["interview"], 3000: ["competition"], 4000: ["introductory"]}
    }
    with refused("test split's 1,000 competition problems"):
        read_generations(tmp_path / "m", Renumbering(None), "train")
