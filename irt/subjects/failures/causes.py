"""The cause of each failed attempt. An attempt is one trial of one subject on one item.

It rests on the attempt's `status`, `reason` and `answer`, and on its result on each of the tests
inside the item. A status tells only of the first failed test, so the tests are believed over it.
"""

import numpy as np
import pandas as pd

from irt.data import ResponseMatrix
from irt.data.by_test import GAVE, failure_in_words
from irt.data.columns import COMPILE_ERROR, PASSED, RUNTIME_ERROR, WRONG_ANSWER
from irt.data.contents import tests_of
from irt.data.protection import protected_items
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
_SAYS_BAD_SYNTAX = r"(?:Syntax|Indentation)Error\b"
_SAYS_CRASH = r"(?:\w+(?:Error|Exception)\b|[Rr]untime [Ee]rror)"
# A harness's name for a kind of failure, such as "max_steps" or "empty patch".
_NAMES_A_KIND = r"[a-z_:.-]{1,50}(?: [a-z]{1,12}){0,3}"
_LEAST_ITEMS_OF_KIND = 3
_MOST_KINDS = 5
_REASONS_OF_WRONG_ANSWER = [WRONG_ANSWER, REJECTED]
_STATUSES_THAT_SAY_NOTHING = [
    PASSED,
    "ok",
    "success",
    "completed",
    "fail",
    "failed",
    "failure",
    "incorrect",
]


def records_causes(matrix: ResponseMatrix) -> bool:
    """Say whether the matrix has anything from which a cause could be told."""
    has_columns = not {"status", "reason", "answer"}.isdisjoint(matrix.responses)
    return has_columns or len(tests_of(matrix)) > 0


def failed_attempts(matrix: ResponseMatrix) -> pd.DataFrame:
    """Return a row for each attempt that fell short of a pass, or of the best score.

    The columns are `subject`, `item`, `status`, `cause`, `reason` and `test`. `test` is the first
    that the attempt failed, and is blank unless it ran several. Without a reason of its own, an
    attempt has that of its first failed test.

    The cause is one of `CAUSES`, or is in the grader's own words. The first of these decides:

    1. The gravest cause among a program's failed tests.
    2. What its status says, or a reason that tells of a time-out or a crash.
    3. Whether it did damage.
    4. A reason that names a kind of failure.
    5. Whether it gave an answer.
    6. Whether it failed any of several tests, which makes it a wrong answer.
    """
    responses = matrix.responses
    failed = responses[responses["response"] < 1]
    failed = failed.reindex(columns=["subject", "item", "status", "reason"])
    status = as_text(failed["status"])
    reason = as_text(failed["reason"])

    results = tests_of(matrix)
    first_failure = results[~results["passed"]].drop_duplicates(ROW).set_index(ROW)
    # A single test says no more than the attempt's own result.
    has_several_tests = np.bincount(results[ROW], minlength=len(responses))[failed.index] > 1
    test = as_text(first_failure["test"]).reindex(failed.index).where(has_several_tests)

    is_of_program = results[ROW].isin(_programs(status, first_failure))
    cause = _gravest_among_tests(results[is_of_program]).reindex(failed.index)
    cause = cause.fillna(_as_stated(status.mask(_is_also_of_passes(responses, status)), reason))
    cause = cause.fillna(_damage_or_not(matrix, results))
    cause = cause.fillna(_recurring_reasons(matrix, failed[cause.isna()]))
    cause = cause.fillna(_answered_or_not(matrix))
    cause = cause.mask(cause.isna() & test.notna(), WRONG_ANSWER)
    return failed.assign(
        cause=cause.fillna(UNKNOWN),
        reason=reason.fillna(failure_in_words(first_failure)),
        test=test,
    )


def _programs(status: "pd.Series[str]", first_failure: pd.DataFrame) -> "pd.Index[int]":
    """Return the `ROW` of each failed program whose tests have reasons in the words of `irt grade`.

    There, any reason but a wrong answer is a crash. A user's own words for a wrong answer are not.
    """
    first_reason = as_text(first_failure.reindex(index=status.index, columns=["reason"])["reason"])
    is_in_our_words = first_reason.isna() | first_reason.isin(_REASONS_OF_WRONG_ANSWER)
    return status.index[(status == RUNTIME_ERROR) | ((status == WRONG_ANSWER) & is_in_our_words)]


def _gravest_among_tests(results: pd.DataFrame) -> "pd.Series[str]":
    """Return the cause of each program's failure, by its `ROW`, from its results on all tests.

    A time-out or a crash on any test comes before wrong answers on others. A program printed
    nothing if it passes no test, and every output that the grader kept is empty. If no failure has
    a reason, the cause is a gap.
    """
    details = results.reindex(columns=["reason", "output"])
    reason = as_text(details["reason"])
    output = as_text(details["output"])
    is_unexplained = reason == CRASH_OR_TIME_OUT
    marks = {
        "has_reason": reason.notna(),
        "times_out": reason.str.match(_SAYS_TIME_OUT, na=False),
        "crashes": reason.notna() & ~reason.isin(_REASONS_OF_WRONG_ANSWER) & ~is_unexplained,
        "is_unexplained": is_unexplained,
        "is_silent": output == "",
        "prints": results["passed"] | (output.str.len() > 0),
    }
    on_any_test = pd.DataFrame(marks).groupby(results[ROW]).any()
    return _first_that_fits(
        {
            TIMED_OUT: on_any_test["times_out"],
            CRASHED: on_any_test["crashes"],
            CRASHED_OR_TIMED_OUT: on_any_test["is_unexplained"],
            PRINTED_NOTHING: on_any_test["is_silent"] & ~on_any_test["prints"],
            WRONG_ANSWER: on_any_test["has_reason"],
        }
    )


def _is_also_of_passes(responses: pd.DataFrame, status: "pd.Series[str]") -> "pd.Series[bool]":
    """Mark a status that passes have too, such as "ok", which says only that the call worked."""
    statuses = responses.reindex(columns=["status"])["status"]
    is_known = status.isin([WRONG_ANSWER, RUNTIME_ERROR, COMPILE_ERROR])
    return status.isin(statuses[responses["response"] == 1].dropna().unique()) & ~is_known


def _as_stated(status: "pd.Series[str]", reason: "pd.Series[str]") -> "pd.Series[str]":
    """Return the cause that each attempt's status or reason states, if it states one."""
    status = status.str.lower()
    has_bad_syntax = status.isna() & reason.str.match(_SAYS_BAD_SYNTAX, na=False)
    says_time_out = reason.str.match(_SAYS_TIME_OUT, na=False)
    is_failed_check = reason.str.startswith("AssertionError", na=False)
    says_crash = reason.str.match(_SAYS_CRASH, na=False) & ~is_failed_check
    is_runtime_error = status == RUNTIME_ERROR
    is_unexplained = (reason == CRASH_OR_TIME_OUT) | (is_runtime_error & reason.isna())
    stated = _first_that_fits(
        {
            DID_NOT_COMPILE: (status == COMPILE_ERROR) | has_bad_syntax,
            TIMED_OUT: says_time_out | status.str.match(_SAYS_TIME_OUT, na=False),
            CRASHED_OR_TIMED_OUT: is_unexplained,
            CRASHED: is_runtime_error | says_crash,
            WRONG_ANSWER: reason.str.startswith(GAVE, na=False),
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


def _recurring_reasons(matrix: ResponseMatrix, failed: pd.DataFrame) -> "pd.Series[str]":
    """Take as causes the five commonest of the short reasons that look like a kind of failure.

    Such a reason is a code such as `max_steps`, or occurs on three items or more. A reason may
    quote its item, so those of protected items are passed over.
    """
    is_protected = protected_items(matrix.items, matrix.benchmark)[codes_of(failed["item"])]
    reason = as_text(failed["reason"]).mask(is_protected).str.lower()
    names_a_test = reason.str.startswith("test", na=False)
    reason = reason[reason.str.fullmatch(_NAMES_A_KIND, na=False) & ~names_a_test]
    n_items = failed["item"].groupby(reason).nunique().nlargest(_MOST_KINDS)
    is_code = n_items.index.str.contains("_", regex=False)
    return reason[reason.isin(n_items.index[is_code | (n_items >= _LEAST_ITEMS_OF_KIND)])]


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
