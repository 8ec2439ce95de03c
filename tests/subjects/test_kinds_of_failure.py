"""The rules that sort failed attempts into kinds, and that find a cause for them."""

import pandas as pd
import pytest

import irt
from irt.subjects.failures import (
    Cause,
    SharedCause,
    causes_of,
    count_kinds,
    failed_attempts,
    lone_failures,
)
from tests.support import long, matrix_of, refused

WITH_STATUS = ("subject", "item", "response", "status", "reason")


@pytest.fixture
def with_tests(tmp_path):
    def build(attempts, names="abcd"):
        """Read attempts such as {("model", "item"): "1101"}, with a digit for each test."""
        rows = [
            (subject, item, name, int(passed))
            for (subject, item), results in attempts.items()
            for name, passed in zip(names, results, strict=False)
        ]
        path = tmp_path / "tests.csv"
        pd.DataFrame(rows, columns=["subject", "item", "test", "response"]).to_csv(
            path, index=False
        )
        return irt.read_table(path, test_column="test")

    return build


def test_one_test_short_is_one_failure_of_three_or_more(with_tests):
    results = {"p": "110", "q": "10", "r": "1001", "s": "0", "t": "111"}
    failed = failed_attempts(with_tests({("m", item): tests for item, tests in results.items()}))
    assert failed["kind"].tolist() == [
        "one test short",
        "wrong answer",
        "wrong answer",
        "not known",
    ]
    assert failed["test"].fillna("").tolist() == ["c", "b", "b", ""]


def test_kinds_are_counted_in_each_tier_that_has_a_failure():
    matrix = long(
        ("m", "p", 0, "compile error", None),
        ("m", "q", 0, "runtime error", "time-out"),
        ("m", "r", 0, "runtime error", None),
        ("m", "s", 1, None, None),
        ("n", "p", 0, None, None),
        ("n", "q", 0, "runtime error", "time-out"),
        columns=WITH_STATUS,
    )

    def counted(tiers):
        return count_kinds(matrix.with_columns(items=pd.DataFrame({"tier": tiers}, list("pqrs"))))

    kinds = counted(["hard", "hard", None, "easy"])
    assert list(kinds.overall) == ["did not compile", "timed out", "crashed", "not known"]
    assert kinds.overall.to_numpy().tolist() == [[1, 1, 1, 0], [0, 1, 0, 1]]
    assert {tier: table.to_numpy().tolist() for tier, table in kinds.by_tier.items()} == {
        "hard": [[1, 1, 0, 0], [0, 1, 0, 1]],
        "(none)": [[0, 0, 1, 0]],
    }
    assert counted(["hard"] * 4).by_tier == {}


def test_tests_alone_give_kinds_but_bare_results_do_not(with_tests):
    assert count_kinds(with_tests({("m", "p"): "110"})).overall.loc["m", "one test short"] == 1
    unknown = long(("m", "p", 0, None, None), ("m", "q", 1, "passed", None), columns=WITH_STATUS)
    for matrix in (matrix_of([[0, 1]]), unknown):
        with refused("do not say how any attempt failed"):
            count_kinds(matrix)


def test_a_lone_failure_is_of_one_subject_among_three_or_more(with_tests):
    matrix = with_tests(
        {
            ("l", "p"): "1111",
            ("m", "p"): "1101",
            ("n", "p"): "0100",
            ("l", "q"): "01",
            ("m", "q"): "11",
            ("l", "r"): "10",
            ("m", "r"): "11",
            ("n", "r"): "11",
        }
    )
    lone = lone_failures(matrix)[["subject", "item", "tests"]]
    assert lone.to_numpy().tolist() == [["l", "r", ["b"]], ["n", "p", ["a", "d"]]]


def test_a_cause_is_of_the_subject_and_the_items_that_were_asked_about():
    matrix = long(
        ("m", "p", 0, None, "theirs"),
        ("n", "p", 0, None, "too long"),
        ("n", "q", 0, "compile error", None),
        ("n", "r", 0, None, None),
        ("n", "s", 0, None, "not asked"),
        columns=WITH_STATUS,
    )
    assert causes_of(matrix, "n", list("pqr")).by_item == {
        "p": Cause("too long", None),
        "q": Cause("did not compile", None),
    }


@pytest.mark.parametrize(
    ("names", "shared"), [("abc", SharedCause("b", True, 3, 5)), ("123", None)], ids=str
)
def test_a_test_is_a_shared_cause_unless_its_id_is_a_mere_number(with_tests, names, shared):
    results = {"p": "101", "q": "101", "r": "100", "s": "011", "t": "110"}
    matrix = with_tests({("m", item): tests for item, tests in results.items()}, names)
    causes = causes_of(matrix, "m", list(results))
    assert causes.shared == shared
    assert causes.by_item["p"] == Cause("wrong answer", names[1])


def test_a_wrong_answer_is_a_shared_cause_if_the_status_says_so():
    rows = [("m", item, 0, "wrong answer", None) for item in "pqr"]
    shared = causes_of(long(*rows, columns=WITH_STATUS), "m", list("pqr")).shared
    assert shared == SharedCause("wrong answer", False, 3, 3)
