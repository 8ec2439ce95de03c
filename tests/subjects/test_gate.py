"""The gate and the ranking where groups are few, slices many or items scarce."""

import numpy as np
import pandas as pd
import pytest

import irt
from tests.support import matrix_of, refused, with_trials

PAIR = "s0000", "s0001"
CRASHED = "The candidate has only the worst result, as if its run had crashed."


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
    assert result.failures == (CRASHED,)
    assert result.table["verdict"].item() == "regression"


@pytest.mark.parametrize(
    ("before", "after", "fails"),
    [
        ([90, 80, 50], [80, 50, 40], True),  # sure in every group
        ([90, 80, 95], [92, 58, 10], True),  # a third of the scale
        ([90, 80], [80, 50], False),
        ([90, 80, 50], [92, 50, 50], False),
        (
            [100] * 7,
            [100, 100, 100, 100, 10, 10, 10],
            False,
        ),  # So many groups speak for themselves.
    ],
)
def test_both_gates_fail_a_plain_drop_on_a_few_groups(before, after, fails):
    passed = [np.concatenate([np.arange(100) < n for n in run]) for run in (before, after)]
    matrix = matrix_of(passed, group=np.arange(len(passed[0])) // 100)
    result = irt.compare(matrix, *PAIR, max_drop=0.02)
    assert result.table["p"].item() > 0.05
    assert result.table["verdict"].item() == ("regression" if fails else "inconclusive")
    assert result.passed != fails
    if fails:
        steps = pd.DataFrame({"step": [1, 2]}, matrix.subjects.index)
        assert not irt.trend(matrix.with_columns(subjects=steps), "step", max_drop=0.02)


def test_slices_never_blunt_the_gate_on_the_whole():
    matrix = matrix_of([np.ones(400), np.arange(400) % 60 > 0], topic=np.arange(400) // 10)
    assert not irt.compare(matrix, *PAIR, max_drop=0.01)
    sliced = irt.compare(matrix, *PAIR, by="topic", max_drop=0.01)
    assert sliced.table.loc["overall", "verdict"] == "regression"


def test_slices_with_no_limit_do_not_blunt_one_that_has_one():
    matrix = matrix_of([np.ones(400), np.arange(400) >= 7], topic=np.arange(400) // 40)
    assert not irt.compare(matrix, *PAIR, by="topic", max_drop={"0": 0.05})


def test_a_gate_that_fails_for_missing_items_does_not_say_ok():
    matrix = matrix_of([[1] * 40, [1] * 30 + [np.nan] * 10])
    assert irt.compare(matrix, *PAIR, max_drop=0.02).table["verdict"].item() == "incomplete"


def test_trials_lost_here_and_there_fail_even_if_each_item_loses_as_many():
    baseline = 1.0 * ((np.arange(60)[:, None] + np.arange(3)) % 3 > 0)
    without_failures = with_trials(np.array([baseline, np.where(baseline, 1, np.nan)]))
    [failure] = irt.compare(without_failures, *PAIR, max_drop=0.02).failures
    assert "short of trials on 60 items" in failure
    assert irt.rank(without_failures)["partial"].to_dict() == {PAIR[1]: True, PAIR[0]: False}
    without_a_run = with_trials(np.array([baseline, baseline + np.array([0, np.nan, 0])]))
    assert irt.compare(without_a_run, *PAIR, max_drop=0.02)
    assert not irt.rank(without_a_run)["partial"].any()


def test_a_limit_that_could_never_fail_the_gate_stops_it():
    tiny = matrix_of([[1] * 4, [1, 0, 0, 0]])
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


def test_a_slice_that_is_sure_only_alone_is_named():
    new = np.ones(400)
    new[:7] = 0
    matrix = matrix_of([np.ones(400), new], topic=np.arange(400) // 40)
    result = irt.compare(matrix, *PAIR, by="topic", max_drop=0.05)
    assert result.table.loc["0", "verdict"] == "inconclusive"
    assert "In 0, accuracy drops 17.5 points" in result.conclusion
    assert result.conclusion.count("could be chance") == 1
    ungated = irt.compare(matrix, *PAIR, by="topic")
    assert "The change in 0 would be beyond noise by itself" in ungated.conclusion


@pytest.mark.parametrize(
    ("lost", "gained", "conclusion"),
    [
        (0, 20, "s0001 is clearly better than s0000, by 20.0 points."),
        (20, 0, "s0001 is clearly worse than s0000, by 20.0 points."),
        (2, 3, "Neither is clearly better. s0001 is 1.0 points ahead, which is within noise."),
        (3, 2, "Neither is clearly better. s0001 is 1.0 points behind, which is within noise."),
        (2, 2, "Neither is better: the two are level."),
    ],
)
def test_with_no_gate_it_says_only_which_is_better(lost, gained, conclusion):
    passed = np.repeat([[1, 0, 1], [0, 1, 1]], [lost, gained, 100 - lost - gained], axis=1)
    assert irt.compare(matrix_of(passed), *PAIR).conclusion == conclusion


def test_a_gate_that_could_not_have_failed_says_so():
    result = irt.compare(matrix_of(np.ones((2, 4))), *PAIR, max_drop=0.02)
    assert (result.passed, "too few items" in result.conclusion) == (True, True)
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


@pytest.mark.parametrize(("n_passes", "fails"), [(0, True), (2, False), (3, True)])
def test_a_candidate_with_only_the_worst_result_fails_unless_luck_could_do_that(n_passes, fails):
    matrix = matrix_of([np.arange(50) < n_passes, np.zeros(50)])
    assert irt.compare(matrix, *PAIR, max_drop=0.02).failures == ((CRASHED,) if fails else ())


def test_retried_failures_do_not_pass_against_a_single_trial():
    first = 1.0 * (np.arange(60) % 3 > 0)
    once = np.c_[first, np.full(60, np.nan)]
    retried = np.c_[first, np.where(first, np.nan, 1)]
    result = irt.compare(with_trials(np.array([once, retried])), *PAIR, max_drop=0.02)
    assert result.table["verdict"].item() == "incomplete"
    assert irt.compare(with_trials(np.array([retried, retried])), *PAIR, max_drop=0.02)


def test_a_crashed_baseline_stops_the_gate():
    matrix = matrix_of([np.zeros(50), np.arange(50) < 10])
    with refused("The baseline has only the worst result"):
        irt.compare(matrix, *PAIR, max_drop=0.02)
    assert irt.compare(matrix, *PAIR).table["verdict"].item() == "better"


@pytest.mark.parametrize(("after", "fails"), [(7, True), (11, False)])
def test_a_collapse_takes_three_quarters_of_what_there_was(after, fails):
    """All 40 passes are in one group, so no drop is sure between the groups."""
    groups = np.maximum(np.arange(100) - 39, 0)
    matrix = matrix_of([np.arange(100) < 40, np.arange(100) < after], group=groups)
    result = irt.compare(matrix, *PAIR, max_drop=0.02)
    assert result.table["p"].item() > 0.05
    assert result.passed != fails


def test_missing_items_are_incomplete_even_where_only_a_slice_has_a_limit():
    matrix = matrix_of([[1] * 40, [1] * 30 + [np.nan] * 10], topic=np.repeat(["a", "b"], 20))
    result = irt.compare(matrix, *PAIR, by="topic", max_drop={"a": 0.02})
    assert list(result.table["verdict"]) == ["incomplete", "ok", "within noise"]
    assert result.lacks_results


def test_a_heading_keeps_a_slices_whole_name():
    matrix = matrix_of(np.ones((2, 40)), topic=np.repeat(["v1.2", "v2"], 20))
    options = {"by": "topic", "max_drop": {"v1.2": 0.02}}
    steps = pd.DataFrame({"step": [1, 2]}, matrix.subjects.index)
    for result in (
        irt.compare(matrix, *PAIR, **options),
        irt.trend(matrix.with_columns(subjects=steps), "step", **options),
    ):
        assert result.to_markdown().startswith("### Passed in v1.2 only")
