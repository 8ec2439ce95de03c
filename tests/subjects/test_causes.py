"""A comparison says why items are newly failed, and names a cause that most of them share."""

import pytest

import irt
from tests.support import long


def compared(reasons):
    """Compare a baseline that passes all with a candidate that fails each item for its reason."""
    rows = [("old", f"q{item}", 1, None) for item in range(len(reasons))]
    rows += [("new", f"q{item}", 0, reason) for item, reason in enumerate(reasons)]
    matrix = long(*rows, columns=("subject", "item", "response", "reason"))
    return irt.compare(matrix, "old", "new").to_markdown()


@pytest.mark.parametrize(
    ("reasons", "explained"),
    [
        (["KeyError: a", "KeyError: b", "KeyError: c", "x", "y"], "3 of 5 newly failed: KeyError"),
        (["time-out: 2 s", "timeout", "test 2: time-out"], "3 of 3 newly failed: timed out"),
        (["refused"] * 3, "3 of 3 newly failed: refused"),
        (["refused"] * 3 + ["x", "y", "z"], None),
        (["refused"] * 2, None),
    ],
)
def test_a_shared_cause_explains_over_half_and_at_least_three(reasons, explained):
    text = compared(reasons)
    if explained:
        assert f"One cause explains {explained}." in text
    else:
        assert "One cause" not in text


def test_each_newly_failed_item_has_its_reason():
    assert "q0 (refused) and q1 (too long)" in compared(["refused", "too long"])
