"""The cause of each failed attempt. An attempt is one trial of one subject on one item.

It rests on the attempt's `status`, `reason` and `answer`, and on its result on each of the tests
inside the item. A status tells only of the first failed test, so the tests are believed over it.
"""

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.by_test import failure_in_words
from irt.data.columns import COMPILE_ERROR, PASSED, RUNTIME_ERROR, WRONG_ANSWER
from irt.data.contents import tests_of
from irt.data.storage.tests import CRASH_OR_TIME_OUT, PASSES_BY_DEFAULT, REJECTED, ROW
from irt.data.suite import benchmark_codes
from irt.io.ids import TEXT, as_text, codes_of

DID_NOT_COMPILE = "did not compile"
TIMED_OUT = "timed out"
CRASHED = "crashed"
CRASHED_OR_TIMED_OUT = "crashed or timed out"  # The grader does not say which.
PRINTED_NOTHING = "printed nothing"
NO_ANSWER = "gave no answer"
DID_DAMAGE = "did damage"  # It fails a test that doing nothing passes.
DID_NOT_FINISH = "did not finish"  # It fails only tests that doing nothing fails too.
UNKNOWN = "not known"
CAUSES = (
    DID_NOT_COMPILE,
    TIMED_OUT,
    CRASHED,
    CRASHED_OR_TIMED_OUT,
    PRINTED_NOTHING,
    NO_ANSWER,
    WRONG_ANSWER,
    DID_DAMAGE,
    DID_NOT_FINISH,
    UNKNOWN,
)

# As in "test 3 of 9: time-out after 4 s", "agent_timeout" and "AgentTimeoutError".
_SAYS_TIME_OUT = r"(?i)(?:test \d+(?: of \d+)?: )?\w*?(?:time[-_ ]?out|timed out|time limit)"
_SAYS_CRASH = r"(?!Assertion)\w+(?:Error|Exception)\b"
_STATUSES_OF_PROGRAMS = [WRONG_ANSWER, RUNTIME_ERROR]
_STATUSES_THAT_SAY_NOTHING = [PASSED, "fail", "failed", "failure", "incorrect"]


def records_causes(matrix: ResponseMatrix) -> bool:
    """Say whether the matrix has anything from which a cause could be told."""
    has_columns = not {"status", "reason", "answer"}.isdisjoint(matrix.responses)
    return has_columns or len(tests_of(matrix)) > 0


def failed_attempts(matrix: ResponseMatrix) -> pd.DataFrame:
    """Return a row for each attempt that fell short of a pass, or of the best score.

    The columns are `subject`, `item`, `status`, `cause`, `reason` and `test`. `test` is the first
    that the attempt failed, and is blank unless it ran several. Without a reason of its own, an
    attempt has that of its first failed test.

    The cause is one of `CAUSES`, or a status of the user's own. It is the first of these that is
    known: the commonest among a program's failed tests; what the status or the reason says; whether
    it did damage; and whether it gave an answer. Failing any of several tests is a wrong answer.
    """
    responses = matrix.responses
    failed = responses[responses["response"] < 1]
    failed = failed.reindex(columns=["subject", "item", "status", "reason"])
    status = as_text(failed["status"])
    reason = as_text(failed["reason"])

    results = tests_of(matrix)
    failures = results[~results["passed"]]
    first_failure = failures.drop_duplicates(ROW).set_index(ROW)
    # A single test says no more than the attempt's own result.
    has_several_tests = np.bincount(results[ROW], minlength=len(responses))[failed.index] > 1
    test = as_text(first_failure["test"]).reindex(failed.index).where(has_several_tests)

    is_of_program = failures[ROW].isin(failed.index[status.isin(_STATUSES_OF_PROGRAMS)])
    cause = _commonest_among_tests(failures[is_of_program]).reindex(failed.index)
    cause = cause.fillna(_as_stated(status, reason))
    cause = cause.fillna(_damage_or_not(matrix, results))
    cause = cause.fillna(_answered_or_not(matrix))
    cause = cause.mask(cause.isna() & test.notna(), WRONG_ANSWER).fillna(UNKNOWN)
    return failed.assign(
        cause=cause, reason=reason.fillna(failure_in_words(first_failure)), test=test
    )


def _commonest_among_tests(failures: pd.DataFrame) -> "pd.Series[str]":
    """Return the commonest cause among each program's failed tests, by its `ROW`.

    Of equally common ones it is the first. The grader describes only the first 20 failures, and
    runs no more tests after a few time-outs. So a later failure is taken to be like the last of its
    sort that was described. A program none of whose failures has a reason is left out.
    """
    details = failures.reindex(columns=["reason", "output"])
    reason = as_text(details["reason"])
    attempt = failures[ROW]
    is_wrong = reason.isna() | reason.isin([WRONG_ANSWER, REJECTED])
    is_described = reason.notna() & (reason != CRASH_OR_TIME_OUT)
    described = _first_that_fits(
        {
            PRINTED_NOTHING: is_wrong & (as_text(details["output"]) == ""),
            WRONG_ANSWER: is_wrong,
            TIMED_OUT: reason.str.match(_SAYS_TIME_OUT, na=False),
            CRASHED: is_described,
        }
    ).where(is_described)
    cause = described.groupby([attempt, is_wrong]).ffill()
    cause = cause.fillna(
        _first_that_fits({WRONG_ANSWER: is_wrong, CRASHED_OR_TIMED_OUT: ~is_wrong})
    )

    has_reason = attempt.isin(attempt[reason.notna()])
    table = pd.DataFrame({ROW: attempt, "cause": cause})[has_reason]
    counts = table.groupby([ROW, "cause"], sort=False).size()
    commonest_first = counts.sort_values(ascending=False, kind="stable").reset_index()
    return commonest_first.drop_duplicates(ROW).set_index(ROW)["cause"].astype(TEXT)


def _as_stated(status: "pd.Series[str]", reason: "pd.Series[str]") -> "pd.Series[str]":
    """Return the cause that each attempt's status or reason states, if it states one."""
    status = status.str.lower()
    says_time_out = reason.str.match(_SAYS_TIME_OUT, na=False)
    stated = _first_that_fits(
        {
            DID_NOT_COMPILE: status == COMPILE_ERROR,
            TIMED_OUT: says_time_out | status.str.match(_SAYS_TIME_OUT, na=False),
            CRASHED_OR_TIMED_OUT: (status == RUNTIME_ERROR) & reason.isna(),
            CRASHED: (status == RUNTIME_ERROR) | reason.str.match(_SAYS_CRASH, na=False),
        }
    )
    return stated.fillna(status.mask(status.isin(_STATUSES_THAT_SAY_NOTHING)))


def _damage_or_not(matrix: ResponseMatrix, results: pd.DataFrame) -> "pd.Series[str]":
    """Tell damage from unfinished work, by `ROW`, on the benchmarks that mark their tests."""
    if PASSES_BY_DEFAULT not in results:
        return pd.Series(dtype=TEXT)
    benchmark = benchmark_codes(matrix.items, matrix.benchmark)[codes_of(results["item"])]
    is_marked = np.isin(benchmark, benchmark[results[PASSES_BY_DEFAULT]])
    failures = results[is_marked & ~results["passed"]]
    did_damage = failures.groupby(ROW)[PASSES_BY_DEFAULT].any()
    return _first_that_fits({DID_DAMAGE: did_damage, DID_NOT_FINISH: ~did_damage})


def _answered_or_not(matrix: ResponseMatrix) -> "pd.Series[str]":
    """Tell a wrong answer from none, on the benchmarks of passes and failures that record answers.

    A gap counts as no answer only if the subject has an answer for all of its passes there, and for
    at least one. Otherwise it may just not have been logged.
    """
    responses = matrix.responses
    if "answer" not in responses or matrix.benchmark.scale.has_scores:
        return pd.Series(dtype=TEXT)
    benchmark = benchmark_codes(matrix.items, matrix.benchmark)[codes_of(responses["item"])]
    has_answer = responses["answer"].notna()
    on_passes = has_answer.astype(float).where(responses["response"] == 1)
    is_logged = on_passes.groupby([codes_of(responses["subject"]), benchmark]).transform("min") == 1
    return _first_that_fits({WRONG_ANSWER: has_answer, NO_ANSWER: is_logged})


def _first_that_fits(marks_by_cause: dict[str, "pd.Series[bool]"]) -> "pd.Series[str]":
    """Give each row the first cause that marks it, or a gap. The marks share one index."""
    marks = list(marks_by_cause.values())
    codes = np.select([np.asarray(mark, bool) for mark in marks], range(len(marks)), -1)
    causes = pd.array(list(marks_by_cause), TEXT).take(codes, allow_fill=True)
    return pd.Series(causes, marks[0].index, TEXT)
