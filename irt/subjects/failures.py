"""Why subjects fail: by kind of failure, by the tests that one alone fails, and on given items.

An attempt is one trial of one subject on one item. All of this rests on what the grader recorded:
an attempt's `status` and `reason`, and its result on each of the tests inside the item.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.arrays import Ints
from irt.data import ResponseMatrix
from irt.data.by_test import distinct_tests, failure_in_words
from irt.data.columns import COMPILE_ERROR, RUNTIME_ERROR, TIER, WRONG_ANSWER
from irt.data.contents import tests_of
from irt.data.protection import protected_items
from irt.data.storage.tests import ROW
from irt.errors import IrtError
from irt.io.ids import TEXT, as_text, codes_of
from irt.subjects.slices import UNLABELLED, labels_in_order

# The kinds of failure. An attempt is of the first that fits.
DID_NOT_COMPILE = "did not compile"
TIMED_OUT = "timed out"
CRASHED = "crashed"
ONE_TEST_SHORT = "one test short"
UNKNOWN = "not known"
KINDS = (DID_NOT_COMPILE, TIMED_OUT, CRASHED, ONE_TEST_SHORT, WRONG_ANSWER, UNKNOWN)

LEAST_SUBJECTS_ON_TEST = 3  # for a failure by one of them to stand out
_LEAST_TESTS = 3  # for one test short to mean a near miss
_LEAST_EXPLAINED = 3  # items, for their cause to count as shared

_SAYS_TIME_OUT = r"^(?:test \d+(?: of \d+)?: )?(?:\w+_)?time-?out"  # test 3 of 9: time-out
_EXCEPTION_NAME = r"\b(\w+(?:Error|Exception))\b"


def failed_attempts(matrix: ResponseMatrix) -> pd.DataFrame:
    """Return a row for each attempt that fell short of a pass, or of the best score.

    The columns are `subject`, `item`, `status`, `kind` (one of `KINDS`), `reason` and `test`.
    `test` is the first that the attempt failed, and is blank unless it ran several. Without a
    reason of its own, an attempt has that of its first failed test.

    The kind is the first that fits. "One test short" is one failed test of three or more. A wrong
    answer is one that the status calls so, or that failed any of several tests.
    """
    responses = matrix.responses
    failed = responses[responses["response"] < 1]
    failed = failed.reindex(columns=["subject", "item", "status", "reason"])
    status = as_text(failed["status"])
    reason = as_text(failed["reason"])

    results = tests_of(matrix)
    failures = results[~results["passed"]]
    n_tests = np.bincount(results[ROW], minlength=len(responses))[failed.index]
    n_failures = np.bincount(failures[ROW], minlength=len(responses))[failed.index]
    has_several_tests = n_tests > 1  # A single test says no more than the attempt's own result.

    is_of_kind = {
        DID_NOT_COMPILE: status == COMPILE_ERROR,
        TIMED_OUT: reason.fillna("").str.contains(_SAYS_TIME_OUT, case=False),
        CRASHED: status == RUNTIME_ERROR,
        ONE_TEST_SHORT: (n_failures == 1) & (n_tests >= _LEAST_TESTS),
        WRONG_ANSWER: (status == WRONG_ANSWER) | ((n_failures > 0) & has_several_tests),
    }
    first_failure = failures.drop_duplicates(ROW).set_index(ROW)
    return failed.assign(
        kind=np.select(
            [np.asarray(marks, bool) for marks in is_of_kind.values()], list(is_of_kind), UNKNOWN
        ),
        reason=reason.fillna(failure_in_words(first_failure)),
        test=as_text(first_failure["test"]).reindex(failed.index).where(has_several_tests),
    )


@dataclass(frozen=True, eq=False)
class FailureKinds:
    """Subjects' failed attempts, counted by kind.

    Each table has a row for each subject with a failure, and a column for each of `KINDS` that
    occurs in the matrix.

    Attributes:
        overall: The counts on all items.
        by_tier: The counts in each tier (the benchmark's own label of difficulty) with a failure,
            easiest first. It is empty unless there are two tiers or more.
    """

    overall: pd.DataFrame
    by_tier: dict[str, pd.DataFrame]


def count_kinds(matrix: ResponseMatrix) -> FailureKinds:
    """Count each subject's failures by kind. It is an error if the kind of none is known."""
    is_recorded = "status" in matrix.responses or len(tests_of(matrix)) > 0
    failed = failed_attempts(matrix) if is_recorded else None
    if failed is None or (failed["kind"] == UNKNOWN).all():
        raise IrtError("These results do not say how any attempt failed.")
    kinds = [kind for kind in KINDS if (failed["kind"] == kind).any()]

    by_tier = {}
    tiers = labels_in_order(matrix, TIER)
    if len(tiers) > 1:
        tier_of_failure = matrix.items[TIER].fillna(UNLABELLED).to_numpy()[codes_of(failed["item"])]
        for tier in (*tiers, UNLABELLED):
            in_tier = failed[tier_of_failure == tier]
            if len(in_tier):
                by_tier[tier] = _subjects_by_kinds(in_tier, kinds)
    return FailureKinds(_subjects_by_kinds(failed, kinds), by_tier)


def _subjects_by_kinds(failed: pd.DataFrame, kinds: list[str]) -> pd.DataFrame:
    counts = pd.crosstab(as_text(failed["subject"]), failed["kind"])
    return counts.reindex(columns=kinds, fill_value=0)


def lone_failures(matrix: ResponseMatrix) -> pd.DataFrame:
    """Find the tests that just one subject ever fails, of three or more that ran them.

    There is a row for each `subject` and `item`, with the list of those `tests`, and `how` the
    first of them that has a recorded reason or output fails.
    """
    results = tests_of(matrix)
    test_of_result, tests = distinct_tests(results)
    subject_of_result = codes_of(results["subject"])
    is_failure = ~results["passed"].to_numpy()
    shape = (len(tests), len(matrix.subjects))
    n_ran = _count_subjects(test_of_result, subject_of_result, shape)
    n_failed = _count_subjects(test_of_result[is_failure], subject_of_result[is_failure], shape)
    is_failed_by_one = (n_failed == 1) & (n_ran >= LEAST_SUBJECTS_ON_TEST)

    ids = ["subject", "item", "test"]
    lone = results[is_failure & is_failed_by_one[test_of_result]]
    lone = lone.assign(how=failure_in_words(lone)).drop_duplicates(ids)
    by_cell = lone.astype(dict.fromkeys(ids, TEXT)).groupby(["subject", "item"])
    table: pd.DataFrame = by_cell.agg(tests=("test", list), how=("how", "first"))
    return table.reset_index()


def _count_subjects(tests: Ints, subjects: Ints, shape: tuple[int, int]) -> Ints:
    """Count the distinct subjects that occur with each test, in pairs of positions."""
    n_tests, n_subjects = shape
    distinct_pairs = pd.unique(tests * np.int64(n_subjects) + subjects)
    return np.bincount(distinct_pairs // n_subjects, minlength=n_tests)


class Cause(NamedTuple):
    """Why a subject failed one item.

    Attributes:
        reason: The grader's reason or, if there is none or it is protected, the kind of failure.
        test: The id of the first failed test, if the item has several.
    """

    reason: str
    test: str | None


class SharedCause(NamedTuple):
    """One cause behind most of a subject's failures.

    Attributes:
        cause: The name of an exception, the id of a test, a kind of failure, or a reason.
        is_test: Whether it is the id of a test.
        n_explained: The items that failed by it.
        n_items: The items that were asked about.
    """

    cause: str
    is_test: bool
    n_explained: int
    n_items: int


class Causes(NamedTuple):
    """Why a subject failed some items: the cause for each where it is known, and any shared one."""

    by_item: dict[str, Cause]
    shared: SharedCause | None


NO_CAUSES = Causes({}, None)


def causes_of(matrix: ResponseMatrix, subject: str, items: list[str]) -> Causes:
    """Find why a subject failed these items, from its first failed attempt on each.

    A protected item is one whose text must not be shared. A reason may quote that text, so for such
    an item only the kind and the test's id are used. Here "one test short" counts as a wrong
    answer, and an item with no reason and no known kind has no cause.
    """
    if not items:
        return NO_CAUSES
    if {"status", "reason"}.isdisjoint(matrix.responses) and not len(tests_of(matrix)):
        return NO_CAUSES
    failed = failed_attempts(matrix)
    failed = failed[(failed["subject"] == subject) & failed["item"].isin(items)]
    failed = failed.drop_duplicates("item")
    is_protected = protected_items(matrix.items, matrix.benchmark)[codes_of(failed["item"])]
    failed = failed.assign(
        reason=failed["reason"].mask(is_protected),
        kind=failed["kind"].replace({UNKNOWN: None, ONE_TEST_SHORT: WRONG_ANSWER}).astype(TEXT),
    )

    by_item = {}
    reasons = failed["reason"].fillna(failed["kind"])
    for item, reason, test in zip(failed["item"], reasons, failed["test"], strict=True):
        if isinstance(reason, str):
            by_item[item] = Cause(reason, test if isinstance(test, str) else None)
    return Causes(by_item, _shared_cause(failed, len(items)))


def _shared_cause(failed: pd.DataFrame, n_items: int) -> SharedCause | None:
    """Return the most telling cause that explains over half of the items, and at least three.

    An exception's name tells most, then a test's id that is no mere number, then a kind that is
    more than a guess, and then a whole reason.
    """
    # Test 3 of one item has nothing to do with test 3 of another.
    is_numbered = failed["test"].fillna("").str.isdigit()
    # With no status, a failed test is called a wrong answer only for want of anything better.
    is_by_default = (failed["kind"] == WRONG_ANSWER) & failed["status"].isna()
    most_telling_first = {
        "exception": failed["reason"].str.extract(_EXCEPTION_NAME, expand=False),
        "test": failed["test"].mask(is_numbered),
        "kind": failed["kind"].mask(is_by_default),
        "reason": failed["reason"],
    }
    for source, causes in most_telling_first.items():
        for cause, n_explained in causes.value_counts().head(1).items():
            if n_explained >= _LEAST_EXPLAINED and n_explained > n_items / 2:
                return SharedCause(str(cause), source == "test", int(n_explained), n_items)
    return None
