"""The gate and the ranking where groups are few, slices many or items scarce."""

import numpy as np
import pytest

import irt
from tests.support import matrix_of, refused

PAIR = "s0000", "s0001"


@pytest.mark.parametrize(
    "groups",
    [*(np.arange(600) % n for n in (1, 2, 5, 14, 15, 200)), np.maximum(np.arange(600) - 570, 0)],
    ids=lambda groups: f"{len(set(groups))} groups",
)
def test_a_total_failure_is_sure_with_any_groups(groups):
    matrix = matrix_of([[1] * 600, [0] * 600], group=groups)
    result = irt.compare(matrix, *PAIR, max_drop=0.02, by="group")
    assert result.table["verdict"].iloc[0] == "regression"
    assert irt.rank(matrix)["rank_worst"].tolist() == [1, 2]


def test_a_total_failure_fails_though_the_baseline_differs_between_two_groups():
    old = np.concatenate([np.arange(100) < 40, np.arange(100) < 95])
    matrix = matrix_of([old, np.zeros(200)], group=np.arange(200) // 100)
    result = irt.compare(matrix, *PAIR, max_drop=0.02)
    assert result.failures == (
        "overall: accuracy drops 67.5 points, which is all or most of what it had.",
    )


def test_a_limit_that_could_never_fail_the_gate_stops_it():
    tiny = matrix_of([[1] * 4, [0] * 4])
    with refused("on 4 items not even a total failure would be sure"):
        irt.compare(tiny, *PAIR, max_drop=0.02)
    assert not irt.compare(tiny, *PAIR, max_drop=0.02, fail_inconclusive=True)
    unrun = matrix_of([[1] * 40, [1] * 20 + [np.nan] * 20], topic=np.repeat(["a", "b"], 20))
    with refused('share no item of "b", so its limit gates nothing'):
        irt.compare(unrun, *PAIR, by="topic", max_drop={"b": 0.02}, allow_missing=True)


def test_missing_items_that_are_allowed_are_in_the_conclusion():
    matrix = matrix_of([[1] * 40, [1] * 30 + [np.nan] * 10])
    result = irt.compare(matrix, *PAIR, max_drop=0.02, allow_missing=True)
    assert result.passed
    assert "s0001 lacks 10 items that s0000 has; only what both ran" in result.to_markdown()


def test_holms_rule_is_named_when_it_decides():
    new = np.ones(400)
    new[:7] = 0
    result = irt.compare(
        matrix_of([np.ones(400), new], topic=np.arange(400) // 40), *PAIR, by="topic", max_drop=0.05
    )
    assert result.table.loc["0", "verdict"] == "inconclusive"
    assert "Holm's rule for 11 tests at once: 0." in result.conclusion


def test_a_gate_that_could_not_have_failed_says_so():
    result = irt.compare(matrix_of(np.ones((2, 4))), *PAIR, max_drop=0.02)
    assert (result.passed, "Too small" in result.conclusion) == (True, True)
    assert not irt.compare(matrix_of(np.ones((2, 40))), *PAIR, max_drop=0.02).caveats


def test_no_slice_takes_the_name_of_another():
    matrix = matrix_of(np.ones((2, 4)), topic=["overall", "(none)", None, "overall"])
    table = irt.compare(matrix, *PAIR, by="topic").table
    assert table["n_items"].to_dict() == {
        "overall": 4,
        "(none)": 1,
        "overall (topic)": 2,
        "(none) (topic)": 1,
    }


def test_tiers_of_one_group_each_can_be_found_inverted():
    passed = np.random.default_rng(0).random((10, 60)) < np.repeat([0.2, 0.8], 30)
    labels = np.repeat(["easy", "hard"], 30)
    checks = irt.audit_summary(matrix_of(passed, tier=labels, group=labels))
    assert "inverted" in checks.loc["tiers", "finding"]
