"""Dropping single tests from items, and grading the attempts again by the tests that are left.

An item, such as a programming problem, may hold several tests. An attempt is a row of the
responses. It passes if it passes every test, and its score is the share of them that it passes.
"""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.data.by_test import failure_in_words
from irt.data.columns.known import PASSED, RUNTIME_ERROR, WRONG_ANSWER
from irt.data.contents import tests_of, with_tests
from irt.data.operations.selecting import subset
from irt.data.response_matrix import ResponseMatrix
from irt.data.storage.responses import in_stored_form
from irt.data.storage.tests import REJECTED, ROW, Tests
from irt.errors import IrtError, notify
from irt.io.ids import TEXT, as_text, natural_key
from irt.text.phrases import count, listing, quoted


def checked_tests(
    matrix: ResponseMatrix, item: str, typed: str, gone: Collection[str] = ()
) -> list[str]:
    """Return the tests that a reviewer named as `3`, `3 | 5` or `3, 5`, if they can be dropped.

    Any that are `gone`, because an earlier revision dropped them, are passed over.
    """
    all_tests = tests_of(matrix)
    tests = all_tests[all_tests["item"] == item]
    present = sorted(tests["test"].unique(), key=natural_key)
    if not present:
        raise IrtError(f"The matrix has no result for each test of {item}. Drop the whole item.")
    names = tests_named(typed, present)
    unknown = [name for name in names if name not in present and name not in gone]
    if unknown:
        raise IrtError(
            f"{item} has no test {quoted(unknown[0])}. Its tests are {listing(present, 12)}."
        )
    if set(present) <= set(names):
        raise IrtError(f"That would leave {item} with no test. Drop the whole item.")
    _check_tests_give_responses(matrix.responses, tests, item)
    return [name for name in dict.fromkeys(names) if name in present]


def without_tests(matrix: ResponseMatrix, dropped: Collection[tuple[str, str]]) -> ResponseMatrix:
    """Drop the tests, given as pairs of item and test, and grade their attempts again.

    Some responses become unobserved, with a notice: those that `_cannot_be_regraded` marks, and
    failures that have a result for none but the dropped tests.
    """
    if not dropped:
        return matrix
    items = {item for item, _ in dropped}
    all_tests = tests_of(matrix)
    tests = all_tests[all_tests["item"].isin(items)]
    is_dropped = pd.MultiIndex.from_frame(tests[["item", "test"]]).isin(list(dropped))
    dropped_tests = tests[is_dropped]
    tests_left = tests[~is_dropped & tests[ROW].isin(dropped_tests[ROW])]

    responses = _graded_by(tests_left, matrix.responses)
    # An attempt's status and reason tell of its first failure, which may have been dropped.
    first_failures = tests[~tests["passed"]].drop_duplicates(ROW)
    stale_rows = first_failures.loc[first_failures.index.isin(dropped_tests.index), ROW]
    for name, values in _statuses_and_reasons(tests_left, pd.Index(stale_rows)).items():
        if name in responses:
            responses[name] = as_text(responses[name])
            responses.loc[values.index, name] = values

    # A failure on nothing but dropped tests says nothing about those that are left.
    rows_without_tests = set(stale_rows) - set(tests_left[ROW])
    is_lost = _cannot_be_regraded(matrix, items) | responses.index.isin(rows_without_tests)
    if is_lost.any():
        notify(
            f"Left unobserved: {count(is_lost.sum(), 'response')} of "
            f"{listing(responses['subject'][is_lost].unique(), 3)}, whose failures have no "
            "result for each test."
        )
    revised = replace(matrix, responses=in_stored_form(responses))
    revised = with_tests(revised, Tests.of(all_tests.drop(index=dropped_tests.index)))
    return subset(revised, responses=~is_lost.to_numpy())


def tests_named(typed: str, present: list[str]) -> list[str]:
    """Split a reviewer's text into names of tests. A spreadsheet may write 3 as `'3` or `3.0`."""
    if typed in present:
        return [typed]
    # Spaces part names too, unless a test's own name has one.
    has_spaced_name = any(" " in name for name in present)
    names = re.split(r"\s*[|,;]\s*" if has_spaced_name else r"\s*[|,;\s]\s*", typed.strip())
    return [
        name if name in present else name.removeprefix("'").removesuffix(".0") for name in names
    ]


def _check_tests_give_responses(responses: pd.DataFrame, tests: pd.DataFrame, item: str) -> None:
    """Refuse an item unless each response is its share of tests passed, or whether all passed."""
    shares = tests.groupby(ROW)["passed"].mean()
    recorded = responses["response"][shares.index]
    is_explained = np.isclose(recorded, shares) | (recorded == (shares == 1))
    n_unexplained = int((~is_explained).sum())
    if n_unexplained:
        raise IrtError(
            f"No test of {item} can be dropped: its tests do not give back {n_unexplained:,} of "
            f"its {count(len(shares), 'response')}. Drop the item, or grade it again."
        )


def _responses_are_scores(responses: pd.DataFrame) -> bool:
    """Whether `response` is the share of tests passed, and not whether all of them were."""
    return "score" not in responses and responses["response"].dtype.kind == "f"


def _graded_by(tests: pd.DataFrame, responses: pd.DataFrame) -> pd.DataFrame:
    """Return a copy of the responses, in which the attempts of these tests are graded by them."""
    shares = tests.groupby(ROW)["passed"].mean()
    outcomes = shares if _responses_are_scores(responses) else shares == 1
    graded = responses.copy()
    graded.loc[shares.index, "response"] = outcomes.astype(responses["response"].dtype)
    if "score" in graded:
        graded.loc[shares.index, "score"] = shares
    return graded


def _statuses_and_reasons(tests: pd.DataFrame, rows: "pd.Index[int]") -> pd.DataFrame:
    """Return the `status` and `reason` of these attempts, by their first failures among `tests`.

    With no failure, the status is passed. It is wrong answer if the failure has no reason, or that
    one, or a checker's rejection. Any other reason makes it runtime error.
    """
    failures = tests[~tests["passed"]].drop_duplicates(ROW).set_index(ROW)
    reasons = as_text(failures.get("reason", pd.Series(None, failures.index, TEXT)))
    is_wrong_answer = reasons.isna() | reasons.isin([WRONG_ANSWER, REJECTED])
    table = pd.DataFrame(
        {
            "status": is_wrong_answer.map({True: WRONG_ANSWER, False: RUNTIME_ERROR}).astype(TEXT),
            "reason": "test " + as_text(failures["test"]) + ": " + failure_in_words(failures),
        }
    )
    return table.reindex(rows).fillna({"status": PASSED})


def _cannot_be_regraded(matrix: ResponseMatrix, items: Collection[str]) -> "pd.Series[bool]":
    """Mark the responses to these items that must become unobserved.

    A failure is opaque if its results on single tests were not recorded. It cannot be graded again,
    since it may have failed the dropped test alone, so it is marked. If more than half of a
    subject's failures on items with tests are opaque, all its responses to these items are marked,
    since losing only the failures would lift its accuracy.

    An attempt with a score of 0 passed no test, and fails whichever is dropped. So it is not taken
    for opaque, and is not counted among its subject's failures.
    """
    responses = matrix.responses
    tests = tests_of(matrix)
    is_failure = responses["response"] < 1
    if "score" in responses:
        is_failure &= responses["score"] != 0
    elif _responses_are_scores(responses):
        is_failure &= responses["response"] != 0
    is_failure &= responses["item"].isin([*items, *tests["item"].unique()])
    is_opaque = is_failure & ~responses.index.isin(tests[ROW])

    n_opaque = is_opaque.groupby(responses["subject"], observed=True).transform("sum")
    n_failures = is_failure.groupby(responses["subject"], observed=True).transform("sum")
    is_mostly_opaque = n_opaque > n_failures / 2
    return responses["item"].isin(items) & (is_opaque | is_mostly_opaque)
