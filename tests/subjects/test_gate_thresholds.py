"""Each threshold of the release gate, from just either side."""

from dataclasses import replace

import numpy as np
import pytest

import irt
from irt.data.scales import PASS_OR_FAIL
from irt.stats.paired import Changes, PairedTest, Unpaired
from irt.subjects.comparison.gate import judge_comparison
from irt.subjects.comparison.paired_slice import PairedSlice
from irt.subjects.gates import reasons
from irt.subjects.gates.limits import GateOptions, limits_of
from irt.subjects.gates.outcome import Place
from irt.subjects.gates.rules import is_crash, is_plain_drop
from irt.subjects.metrics import Values
from irt.subjects.moved_items import MovedItems
from irt.subjects.pair import Pair
from tests.support import matrix_of, refused

PAIR = "s0000", "s0001"


def runs(lost, gained=0, kept=0, never=0):
    """A baseline's passes and a candidate's."""
    sizes = [lost, gained, kept, never]
    return np.array([np.repeat([1.0, 0, 1, 0], sizes), np.repeat([0.0, 1, 1, 0], sizes)])


def in_groups(*n_lost, size=100):
    """The changes of groups that each lose so many items. A negative number is a gain."""
    values = np.concatenate([-np.sign(n) * (np.arange(size) < abs(n)) for n in n_lost])
    return Changes(values.astype(float), np.arange(len(values)) // size)


def is_plain(*benchmarks, after=0.5, alpha=0.05):
    test = PairedTest.of_changes(benchmarks, np.ones(len(benchmarks)))
    return is_plain_drop(benchmarks, test, after, alpha)


@pytest.mark.parametrize(
    ("after", "expected_passes", "crashed"), [(0, 3, True), (0, 2.99, False), (0.01, 50, False)]
)
def test_a_crash_is_no_pass_where_three_were_due(after, expected_passes, crashed):
    assert is_crash(after, expected_passes) == crashed


@pytest.mark.parametrize(
    ("n_lost", "after", "plain"),
    [(26, 0.01, True), (24, 0.01, False), (31, 0.1, True), (29, 0.1, False), (5, 0, True)],
)
def test_a_collapse_loses_a_quarter_of_the_scale_and_three_for_each_kept(n_lost, after, plain):
    assert is_plain(in_groups(*[n_lost] * 8), after=after) == plain


@pytest.mark.parametrize(
    ("n_lost", "plain"),
    [
        ((68, 0), True),
        ((66, 0), False),
        ((90, 90, 0, 0, 0), True),
        ((90, 90, 90, 0, 0, 0), False),
        ((-90, -90, -90), False),
    ],
)
def test_a_drop_of_a_third_is_plain_on_under_six_groups(n_lost, plain):
    assert is_plain(in_groups(*n_lost)) == plain


@pytest.mark.parametrize(
    ("n_lost", "plain"),
    [((6, 20, 30), True), ((5, 20, 30), False), ((-6, 20, 30), False), ((20, 30), False)],
)
def test_a_unanimous_drop_is_significant_in_each_of_three_groups(n_lost, plain):
    """Six losses have z = 5 / sqrt(6) = 2.04, and five have 1.79."""
    assert is_plain(in_groups(*n_lost)) == plain


def test_a_group_whose_scores_rose_by_under_a_point_in_all_is_no_part_of_a_unanimous_drop():
    values, groups, _ = in_groups(-50, 20, 30)
    values[:100] /= 100
    assert not is_plain(Changes(values, groups, is_binary=False))


def test_one_benchmark_of_few_groups_is_enough_but_all_must_be_unanimous():
    few = in_groups(10, 20, 30)
    assert is_plain(few, in_groups(*[10] * 8))
    assert not is_plain(few, in_groups(*[10] * 7, 0))


def test_a_plain_drop_must_be_sure_among_the_items():
    """Six losses have p = 0.041."""
    assert is_plain(in_groups(3, 3, size=4), alpha=0.045)
    assert not is_plain(in_groups(3, 3, size=4), alpha=0.04)


def paired(results, limit=0.02, label="overall", groups=None, n_tests=1, **of_labels):
    """A slice of these results. Any `of_labels` are what a correction leaves uncertain."""
    items = np.arange(results.shape[1])
    groups = items if groups is None else groups
    values = tuple(Values(0 * items, items, groups, run, n_subjects=2) for run in results)
    return PairedSlice(
        place=Place(label, PASS_OR_FAIL),
        limit=limit,
        n_tests=n_tests,
        pair=Pair({"quiz": values}, np.ones(1), 0, Unpaired(**of_labels)),
        moved=MovedItems([], [], len(items)),
        lacks=[],
        by_labels=bool(of_labels),
    )


def judged(*slices, by_grader=None, fail_inconclusive=False):
    max_drop = {part.label: part.limit for part in slices if part.limit is not None}
    limits = limits_of(max_drop, [part.label for part in slices])
    options = GateOptions(max_drop, fail_inconclusive)
    return judge_comparison(list(slices), limits, options, by_grader)


def doubt_about(part):
    (doubt,) = judged(part).doubts
    return doubt.reason


def assert_is_fewest_with_power(part, n_items, step):
    def power(n):
        return replace(part.pair.components, n=n).power(-part.change, n_tests=part.n_tests)

    assert power(n_items - step) < 0.8 <= power(n_items)


@pytest.mark.parametrize("groups", [None, np.zeros(100, int)], ids=["no groups", "one group"])
def test_an_unsure_drop_asks_for_the_items_that_would_give_it_power(groups):
    part = paired(runs(10, 5, 85), groups=groups, n_tests=3)
    reason = doubt_about(part)
    assert isinstance(reason, reasons.NeedsItems)
    assert (reason.change, reason.n_items) == pytest.approx((-0.05, 100))
    assert_is_fewest_with_power(part, reason.n_needed, step=1)


@pytest.mark.parametrize(
    ("n_lost", "size", "is_sure_among_items"), [(10, 10, True), (4, 10, False), (10, 50, True)]
)
def test_with_groups_it_asks_for_groups(n_lost, size, is_sure_among_items):
    part = paired(runs(n_lost, kept=100 - n_lost), groups=np.arange(100) // size)
    reason = doubt_about(part)
    assert (reason.n_groups, reason.is_sure_among_items) == (100 // size, is_sure_among_items)
    assert_is_fewest_with_power(part, reason.n_needed * size, step=size)


def test_with_labels_it_asks_for_labels():
    assert isinstance(doubt_about(paired(runs(10, 5, 85), variance=0.001)), reasons.NeedsLabels)


def test_a_baseline_with_only_the_worst_result_fails_a_candidate_that_has_too():
    (failure,) = judged(paired(runs(0, never=50))).failures
    assert failure.reason == reasons.CrashedCandidate()
    with refused("The baseline has only the worst result"):
        judged(paired(runs(0, gained=1, never=49)))


def test_only_an_overall_slice_with_a_limit_can_crash():
    sound = runs(0, kept=50)
    blank = runs(0, never=50)
    assert not judged(paired(sound), paired(blank, label="hard")).failures
    assert not judged(paired(blank, limit=None), paired(sound, label="easy")).failures


@pytest.mark.parametrize(("limit", "fails"), [(0.03, True), (0.05, False)])
def test_a_crash_must_be_over_the_limit(limit, fails):
    assert bool(judged(paired(runs(4, never=96), limit)).failures) == fails


STEADY = paired(runs(0, kept=100))


@pytest.mark.parametrize(
    ("limit", "below", "fail_inconclusive", "stops"),
    [
        (0.2, 0.185, False, False),
        (0.2, 0.195, False, True),
        (0.02, 0.015, False, False),
        (0.02, 0.025, False, True),
        (0.02, 0.005, True, False),
        (0.02, 0.015, True, True),
    ],
)
def test_unchecked_responses_stop_a_gate_if_they_could_take_it_past_its_limit_and_the_noise(
    limit, below, fail_inconclusive, stops
):
    """One item in 100 is lost, and the test's margin is about three."""
    part = paired(runs(1, kept=99), limit, below=below)
    assert 0.026 < part.pair.test.margin(0.05) < 0.034
    if stops:
        with refused("cannot judge"):
            judged(part, by_grader=STEADY, fail_inconclusive=fail_inconclusive)
    else:
        assert not judged(part, by_grader=STEADY, fail_inconclusive=fail_inconclusive).failures


def test_unchecked_responses_do_not_stop_a_gate_that_fails_anyway():
    sure = paired(runs(40, kept=60), below=0.1, above=0.1)
    assert judged(sure, by_grader=STEADY).verdict_on_slice("overall") == "regression"
    unsure = paired(runs(4, kept=96), below=0.3)
    assert judged(unsure, by_grader=STEADY, fail_inconclusive=True).failures
    with refused("cannot judge"):
        judged(unsure, by_grader=STEADY)


def test_unchecked_responses_do_not_stop_a_gate_where_there_is_no_limit_or_no_shared_item():
    unchecked = paired(runs(0, kept=100), label="hard", below=0.9)
    assert not judged(STEADY, replace(unchecked, limit=None), by_grader=STEADY).failures
    unshared = replace(unchecked, moved=MovedItems([], [], 0))
    assert not judged(STEADY, unshared, by_grader=STEADY).failures


@pytest.mark.parametrize(
    ("as_graded", "corrected", "variance", "stops"),
    [
        (runs(20, kept=80), runs(0, kept=100), 0.05**2, False),
        (runs(20, kept=80), runs(0, kept=100), 0.11**2, True),
        (runs(20, kept=80), runs(3, kept=97), 1e-6, True),
        (runs(5, kept=95), runs(0, kept=100), 0.11**2, False),
        (runs(10, kept=990), runs(0, kept=1000), 0.11**2, False),
    ],
    ids=["cleared", "not ruled out", "still over", "not sure as graded", "not over as graded"],
)
def test_labels_must_clear_a_drop_that_fails_by_the_grader(as_graded, corrected, variance, stops):
    part = paired(corrected, variance=variance)
    if stops:
        with refused("too few to confirm"):
            judged(part, by_grader=paired(as_graded))
    else:
        assert not judged(part, by_grader=paired(as_graded)).failures


def test_a_drop_that_the_labels_confirm_simply_fails():
    results = runs(30, kept=70)
    assert judged(paired(results, variance=1e-4), by_grader=paired(results)).failures


def test_a_slice_that_is_too_small_stops_the_gate_only_if_it_is_over_its_limit():
    """A total failure of n items has z = (n - 1) / sqrt(n + 1): p is 0.059 for 6, 0.034 for 7."""
    assert not judged(STEADY, paired(runs(0, kept=4), label="hard")).failures
    assert judged(STEADY, paired(runs(1, kept=6), label="hard")).doubts
    with refused("on 6 items not even a total failure"):
        judged(STEADY, paired(runs(1, kept=5), label="hard"))
    with refused("on 7 items not even a total failure"):
        judged(STEADY, paired(runs(1, kept=6), label="hard", n_tests=2))


def test_the_detectable_drop_allows_for_the_limit_and_the_baseline():
    part = paired(runs(5, 5, 90), limit=0.2, n_tests=2)
    assert part.pair.components.power(part.detectable_drop(), 0.2, 2) == pytest.approx(0.8)
    assert np.isnan(paired(runs(5, 5, never=90)).detectable_drop())
    assert np.isnan(paired(runs(5, 5, 90), variance=0.001).detectable_drop())


@pytest.mark.parametrize("limit", [-0.01, 1, "0.02"])
def test_a_limit_is_a_number_from_zero_to_under_one(limit):
    assert limits_of({"a": 0, "b": 0.99}, ["a", "b"]).by_slice == {"a": 0, "b": 0.99}
    with refused("Give a share of the scale"):
        limits_of(limit, ["overall"])


def test_a_mapping_of_limits_must_have_one():
    with refused("has no limit in it"):
        limits_of({}, ["overall"])


def test_slices_without_a_gate_say_which_way_they_went_and_what_limits_that():
    parts = {
        "down": runs(20, kept=20),
        "up": runs(0, 20, 20),
        "alone": runs(7, kept=33),
        "level": runs(1, kept=39),
        "tiny": runs(0, kept=3),
    }
    topics = np.repeat(list(parts), [part.shape[1] for part in parts.values()])
    result = irt.compare(
        matrix_of(np.hstack(list(parts.values())), topic=topics), *PAIR, by="topic"
    )
    verdicts = result.table.loc[list(parts), "verdict"].tolist()
    assert verdicts == ["worse", "better", "within noise", "within noise", "within noise"]
    assert result.analysis.caveats.sure_only_alone == ["alone"]
    assert result.analysis.caveats.too_small == ["tiny"]
