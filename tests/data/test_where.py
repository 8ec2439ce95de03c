"""The comparisons and the typed values of `matrix.where`."""

import datetime

import numpy as np
import pandas as pd
import pytest

import irt

SUBJECTS = pd.DataFrame(
    {
        "date": ["2024-12-31", "2025-01-01", "2025-06-30", "2025-07-01"],
        "started": pd.to_datetime(["2025-01-01 09:00", "2025-01-01 17:30"] * 2),
        "size": ["<7B", "7B", "<7B", "70B"],
        "cost": [0.5, 1.0, 2.0, 10.0],
        "price": ["0.50", "1.00", "2.00", "10.00"],
        "version": ["1.1", "1.10", "1.2", "2"],
        "is_open": [True, False, True, False],
        "tuned": ["TRUE", "false", "FALSE", "true"],
        "seed": [1, None, 2, 3],
    },
    list("abcd"),
)


@pytest.fixture
def matrix():
    wide = pd.DataFrame(np.tri(4), list("abcd"), list("wxyz"))
    return irt.ResponseMatrix.from_wide(wide, subjects=SUBJECTS)


@pytest.mark.parametrize(
    ("column", "wanted", "kept"),
    [
        ("date", ">=2025-06", "cd"),
        ("date", "<=2025-06", "abc"),
        ("date", "!=2025", "a"),
        ("date", [">=2025-01", "<2025-07"], "bc"),
        ("date", ["2024", "2025-06", ">2024"], "c"),
        ("date", pd.Timestamp("2025-06-30"), "c"),
        ("date", f">{pd.Timestamp('2025-06-30')}", "d"),
        ("date", datetime.date(2025, 1, 1), "b"),
        ("date", np.datetime64("2025-07-01"), "d"),
        ("date", pd.Period("2025-06"), "c"),
        ("date", 2025, "bcd"),
        ("started", pd.Timestamp("2025-01-01 09:00"), "ac"),
        ("started", datetime.date(2025, 1, 1), "abcd"),
        ("size", "<7B", "ac"),
        ("size", "!=<7B", "bd"),
        ("size", ["<7B", "70B"], "acd"),
        ("cost", "> 1", "cd"),
        ("cost", ("!=1", "!=2"), "ad"),
        ("cost", [0.5, 2], "ac"),
        ("price", 0.5, "a"),
        ("version", 1.1, "a"),
        ("is_open", True, "ac"),
        ("is_open", 0, "bd"),
        ("is_open", "!=True", "bd"),
        ("tuned", np.True_, "ad"),
        ("seed", [None, 3], "bd"),
        ("subject", "!=b", "acd"),
    ],
)
def test_a_condition_keeps_these_subjects(matrix, column, wanted, kept):
    assert "".join(matrix.where(**{column: wanted}).subjects.index) == kept


def test_a_range_counts_the_blanks_once(matrix):
    with pytest.warns(irt.Notice, match="Left out 1 with no seed") as notices:
        assert list(matrix.where(seed=[">1", "<3"]).subjects.index) == ["c"]
    assert len(notices) == 1


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"size": "<8B"}, "has no order"),
        ({"date": ">June"}, "Give a date like"),
        ({"size": "!=70b"}, r"matrix.where\(\) would leave out nothing"),
        ({"cost": 3}, 'No subject has cost = "3"'),
        ({"cost": []}, "No response is left"),
    ],
)
def test_a_condition_that_cannot_be_met_is_refused(matrix, conditions, message):
    with pytest.raises(irt.IrtError, match=message):
        matrix.where(**conditions)


def test_the_command_line_takes_what_follows_an_equals_sign_as_a_value(cli, matrix):
    matrix.save("m")
    assert 'cost = "<2"' in cli("rank", "m", "--where", "cost=<2", status=2).err


def test_a_subject_to_compare_is_never_a_comparison(matrix):
    with pytest.raises(irt.IrtError, match='No subject has subject = "!=a"'):
        irt.compare(matrix, "!=a", "b")
