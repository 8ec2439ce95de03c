"""Where a table of labels is refused, a stratum is split, and a sheet is large enough."""

import numpy as np
import pandas as pd
import pytest

import irt
from irt.subjects.labels import agreement, correction_of, with_labels
from irt.subjects.labels.correction import labels_of, strata_of, with_labels_attached
from tests.support import long, matrix_of, noticed, refused, with_trials

NAN = np.nan
PASSES = matrix_of(np.ones((2, 40)))


def sheet(*labels_by_subject):
    """Label each subject's first items."""
    rows = [
        (f"s{subject:04}", f"q{item:04}", label)
        for subject, labels in enumerate(labels_by_subject)
        for item, label in enumerate(labels)
    ]
    return pd.DataFrame(rows, columns=["subject", "item", "label"])


def n_read(labels, matrix=PASSES):
    return np.count_nonzero(~np.isnan(labels_of(with_labels(matrix, labels))))


@pytest.mark.parametrize(
    "labels",
    [[1, None, 1, 1], [1, 1, 1, 1, None], [1, None, 1, 1, 0]],
    ids=["three", "no blank above the last", "two words"],
)
def test_blanks_that_do_not_look_like_labels_are_passed_over(labels):
    with noticed("passed over 1 row with no label"):
        assert n_read(sheet(labels)) == len(labels) - 1


def test_four_like_labels_with_a_blank_above_the_last_are_refused():
    with refused('has only "pass" and blanks'):
        n_read(sheet(["pass", "pass", "pass", None, "pass"]))


def test_twenty_labels_that_all_overturn_the_grader_are_refused():
    assert n_read(sheet([0] * 19, [1])) == 20
    assert n_read(sheet([0] * 20 + [1])) == 21
    with refused("every label of s0000 overturns"):
        n_read(sheet([0] * 20, [1]))


def test_like_labels_of_which_twenty_overturn_are_refused_unless_the_sheet_is_whole():
    assert n_read(sheet([0] * 10, [0] * 9)) == 19
    assert n_read(sheet([0] * 10, [0] * 10)) == 20
    with refused('every label is "fail"'):
        n_read(sheet(["fail"] * 11, ["0"] * 9))
    with refused("every label is"):
        n_read(sheet([0] * 21), matrix_of([[1] * 20 + [0]]))


def test_two_labels_that_disagree_are_named_with_their_frames():
    with refused('"1" in Frame 1 of labels and "0" in Frame 2 of labels. Keep'):
        n_read([sheet([1, 1, 0]), sheet([1, 0, 1])])
    assert n_read([sheet([1, 0]), sheet([1, 0, 1])]) == 3


def test_the_first_label_that_is_off_the_scale_is_named():
    with refused('^The frame of labels: the label of s0000 on q0001 is "maybe"'):
        n_read(sheet(["1", "maybe", "perhaps"]))


def test_a_label_of_no_response_is_a_slip_unless_the_matrix_was_narrowed():
    labels = sheet([1, 0], [1], [1])
    with refused("no response of s0002 on q0000"):
        n_read(labels)
    matrix = irt.simulate(4, 20).with_facts(name="quiz")
    subject = matrix.subjects.index[0]
    first, second = matrix.items.index[:2]
    revised = irt.revise(matrix, pd.DataFrame({"item": [first], "verdict": ["drop"]}))
    labels = pd.DataFrame({"subject": subject, "item": [first, second], "label": [1, 0]})
    with noticed("passed over 1 label outside the selection"):
        assert n_read(labels, revised) == 1


def test_a_column_of_trials_counts_if_any_row_has_one():
    assert n_read(sheet([1, 0]).assign(trial=NAN)) == 2
    with refused("no response of s0000 on q0001"):
        n_read(sheet([1, 0]).assign(trial=[1, NAN]))


def scored(scores):
    return long(*[("s0000", f"q{item:04}", score) for item, score in enumerate(scores)])


def attached(matrix, labels):
    return with_labels_attached(matrix, np.array(labels, float))


def sizes_of_strata(matrix):
    return np.bincount(pd.factorize(strata_of(matrix))[0]).tolist()


def test_scores_are_banded_by_quarter_and_the_ends_of_the_scale_stand_apart():
    """Of 11 in order, the middles of the first 3 are in the lowest quarter, and 2 in the next."""
    assert sizes_of_strata(scored([0, *np.linspace(0.1, 0.9, 9), 1])) == [1, 2, 2, 3, 2, 1]


@pytest.mark.parametrize(("n_easy", "is_split"), [(9, False), (10, True)])
def test_a_stratum_is_split_if_its_labels_are_over_three_and_a_half_errors_off(n_easy, is_split):
    """The first subject passes all 40, and only items that the second passes too are labelled."""
    z = (n_easy / 2) / np.sqrt(n_easy * (40 - n_easy) / (40 * 39) * 40 / 4)
    assert (z > 3.5) == is_split
    labels = np.full((2, 40), NAN)
    labels[0, np.linspace(0, 19, n_easy).round().astype(int) * 2] = 1
    matrix = attached(matrix_of([np.ones(40), np.arange(40) % 2 == 0]), labels.ravel())
    assert len(set(strata_of(matrix)[:40])) == (2 if is_split else 1)
    assert agreement(matrix)["unchecked"].iloc[0] == (0.5 if is_split else 0)


def test_faults_count_by_their_size_on_scores():
    matrix = attached(scored([0.5] * 6), [0.2, NAN, 0.5, NAN, 0.65, NAN])
    row = agreement(matrix).iloc[0]
    assert row[["false_passes", "false_failures", "agreement"]].tolist() == pytest.approx(
        [0.1, 0.05, 0.85], abs=1e-6
    )


def test_a_fault_is_unknown_if_no_response_that_could_have_it_is_checked():
    labels = [0, NAN, NAN, NAN, NAN] + [NAN, NAN, NAN, 1, 0] + [NAN] * 5
    table = agreement(attached(matrix_of([[1, 1, 1, 0, 0]] * 3), labels))
    assert table["n_labels"].tolist() == [1, 2, 0]
    assert table["false_passes"].tolist() == pytest.approx([0.6, NAN, NAN], nan_ok=True)
    assert table["false_failures"].tolist() == pytest.approx([NAN, 0.2, NAN], nan_ok=True)
    assert table["unchecked"].tolist() == pytest.approx([0.4, 0.6, 1])


@pytest.mark.parametrize(("n_unchecked", "is_known"), [(4, True), (5, False)])
def test_a_fault_is_unknown_once_over_half_of_those_responses_are_unchecked(n_unchecked, is_known):
    matrix = attached(scored([1] * 4 + [0.5] * n_unchecked), [0, 1] + [NAN] * (2 + n_unchecked))
    assert agreement(matrix)["false_passes"].notna().item() == is_known


def test_each_item_counts_once_in_what_is_unchecked_however_many_trials_it_has():
    matrix = with_trials(np.array([[[1, 1, 1], [0, NAN, NAN]]]))
    correction = correction_of(attached(matrix, [NAN, NAN, NAN, 0]))
    assert (correction.below.item(), correction.above.item()) == pytest.approx((0.5, 0))


def fewest_labels(variance, margin, n_responses):
    """Find the size of a sheet for one stratum, in which one error is a whole pass."""
    for n in range(1, n_responses):
        unseen = (1 - n / n_responses) * (1.5 + 2 * variance) / n**2
        if 1.96 * np.sqrt(variance * (1 / n - 1 / n_responses) + unseen) <= margin:
            return n
    return n_responses


@pytest.mark.parametrize(
    ("labels", "variance"), [(None, 0.25), (sheet([1]), 0.25), (sheet([1, 1]), 0)]
)
def test_a_sheet_assumes_the_most_variance_until_a_stratum_has_two_labels(labels, variance):
    drawn = irt.label_sheet(matrix_of(np.ones((1, 200))), margin=0.1, labels=labels)
    assert len(drawn) == fewest_labels(variance, 0.1, 200)


def test_a_sheet_of_scores_assumes_that_labels_vary_as_the_scores_do():
    scores = [0.25, 0.75] * 100
    variance = np.var(scores, ddof=1)
    n = len(irt.label_sheet(scored(scores), margin=0.1))

    def margin(n):  # Each of the two strata has half of the labels.
        return 1.96 * np.sqrt((1 - n / 200) * (variance / n + 2 * (1.5 + 2 * variance) / n**2))

    assert margin(n) <= 0.1 < margin(n - 1)


def test_a_suites_sheet_is_sized_for_the_benchmark_that_needs_most():
    parts = [matrix_of(np.ones((1, n))).with_facts(name=f"of{n}") for n in (200, 10)]
    drawn = irt.label_sheet(irt.merge(parts, suite=True), margin=0.1)
    assert len(drawn) == fewest_labels(0.25, 0.1, 200) + 10


@pytest.mark.parametrize("margin", [0, 1])
def test_a_margin_is_between_zero_and_one(margin):
    assert len(irt.label_sheet(matrix_of([[1]]), margin=0.99)) == 1
    with refused(f"The margin is {margin}"):
        irt.label_sheet(PASSES, margin=margin)


def test_a_run_with_earlier_labels_gets_one_in_every_stratum():
    matrix = matrix_of([[1] * 199 + [0]] * 2)
    drawn = irt.label_sheet(matrix, 3, labels=sheet([1]))
    items = drawn.groupby("subject", observed=True)["item"].agg(list)
    assert [len(of_subject) for of_subject in items] == [4, 3]
    assert {"q0000", "q0199"} <= set(items["s0000"])
