"""Reads the verdicts in a run's files, as one attempt for each program that was graded.

In the official format, a file maps each problem's number to a list of *samples*, one for each
program. A sample is a list with a verdict for each test: true, false, -1 for a runtime error or a
time-out, or -2 for a compile error. It passes only if every verdict is true. One fork of the
harness writes `[verdict, "message"]` instead, for the whole sample.

In JSON Lines, each row has a `task_id` and `is_solved`, and perhaps a `model`. A model's rows that
repeat a problem are its trials.

A sample that is an empty list, or an `is_solved` of null, has no verdict. The user must then say
whether it counts as a failure or is skipped.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from irt.data.columns import COMPILE_ERROR, PASSED, RUNTIME_ERROR, WRONG_ANSWER
from irt.data.storage.tests import CRASH_OR_TIME_OUT, DETAILS
from irt.errors import IrtError, command, option
from irt.io import jsonfiles
from irt.readers import account
from irt.readers.apps.ids import Renumbering
from irt.readers.apps.runs import FAILURES_FILE, REASONS_FILE, Run
from irt.readers.apps.subjects import model_in
from irt.readers.attempt_tests import TestList, numbered_ids, stops_at_first_failure
from irt.text.phrases import count, quoted, shortened

EmptyRule = Literal["fail", "skip"]  # What to do with a sample that has no verdict.

_CRASHED = -1
_DID_NOT_COMPILE = -2
# Those two are truthy, so a verdict is only ever looked up or compared, never tested for truth.
_STATUS_OF_VERDICT = {
    True: PASSED,
    False: WRONG_ANSWER,
    _CRASHED: RUNTIME_ERROR,
    _DID_NOT_COMPILE: COMPILE_ERROR,
}
_DETAILS_OF_CRASH = {"reason": CRASH_OR_TIME_OUT}
_REASON_LENGTH = 400  # characters kept of the fork's message


class Outcome(NamedTuple):
    """How one program did. The fields are columns of a matrix's responses.

    Attributes:
        response: Whether it passed every test.
        score: The share of its verdicts that are true. There is none in JSON Lines, in the fork's
            runs, or where the harness stops at the first failure.
        status: "passed", or the kind of its first failure. An empty sample is a wrong answer.
        reason: The grader's words on why it failed.
    """

    response: bool
    score: float | None = None
    status: str | None = None
    reason: str | None = None


class Attempt(NamedTuple):
    """One program's result on one problem.

    Attributes:
        path: The file that it is in.
        number: The problem's true number in its split.
        trial: Which of the run's programs for this problem it is, from 1.
        outcome: Its overall result.
        tests: Its result on each test, if the file gives those and the program compiled.
        stated_tier: The problem's tier, if the file states it.
        model: The model, if the file names it.
    """

    path: Path
    number: int
    trial: int
    outcome: Outcome
    tests: TestList | None = None
    stated_tier: str | None = None
    model: str | None = None


def read_attempts(run: Run, renumber: Renumbering, empty: EmptyRule | None) -> list[Attempt]:
    """Read a run in either format. `renumber` turns its problem numbers into the true ones."""
    if run.is_json_lines:
        return _read_json_lines(run, renumber, empty)
    return _read_official(run, renumber, empty)


def _check_has_rule(empty: EmptyRule | None, finding: str) -> None:
    if empty is None:
        raise IrtError(
            f"{finding}, so no test was run on it. Pass {option('empty', 'fail')} to count such "
            f"samples as failures, or {option('empty', 'skip')} to leave them unobserved."
        )


def _remark_on_empty(run: Run, n_empty: int, empty: EmptyRule | None) -> None:
    if n_empty:
        fate = "counted as failures" if empty == "fail" else "left unobserved"
        account.remark(f"{count(n_empty, 'empty sample')} of {run.subject}, {fate}")


# JSON Lines


def _read_json_lines(run: Run, renumber: Renumbering, empty: EmptyRule | None) -> list[Attempt]:
    [path] = run.paths
    attempts = []
    n_trials: Counter[tuple[str | None, int]] = Counter()
    n_empty = 0
    for place, row in jsonfiles.rows(path):
        with jsonfiles.shaped_like(place, "APPS results with task_id and is_solved"):
            number = renumber(row["task_id"], place)
            is_solved = row["is_solved"]
        if is_solved is None:
            _check_has_rule(empty, f"{place}: is_solved is null")
            n_empty += 1
            if empty == "skip":
                continue
        elif is_solved not in (True, False):
            raise IrtError(f"{place}: is_solved is {quoted(is_solved)}. Use true or false.")
        model = model_in(row)
        n_trials[model, number] += 1
        trial = n_trials[model, number]
        outcome = Outcome(response=bool(is_solved))
        tier = str(row["difficulty"]) if row.get("difficulty") else None
        attempts.append(Attempt(path, number, trial, outcome, stated_tier=tier, model=model))
    _remark_on_empty(run, n_empty, empty)
    return attempts


# The official format


class _Sample(NamedTuple):
    """A sample whose verdicts have not been checked yet.

    Attributes:
        key: The problem's number as the file writes it, which the side files use too.
        number: The problem's true number.
        verdicts: One for each test, or the fork's one for the whole sample. There may be none.
        message: The fork's message, which may be empty. It is None in a plain list of verdicts.
    """

    path: Path
    key: str
    number: int
    trial: int
    verdicts: list[Any]
    message: str | None

    @property
    def place(self) -> str:
        return f"{self.path}, problem {self.key}"


def _read_official(run: Run, renumber: Renumbering, empty: EmptyRule | None) -> list[Attempt]:
    samples = [sample for path in run.paths for sample in _samples_in(path, renumber)]
    is_from_fork = _is_from_fork(samples)
    samples = _with_empty_rule_applied(samples, run, empty)
    reasons = run.side_file(REASONS_FILE)
    failures = run.side_file(FAILURES_FILE)
    attempts = [_as_attempt(sample, reasons, failures) for sample in samples]
    if is_from_fork:  # Its few plain lists, as after a time-out, would be the only scores.
        attempts = [_without_score(attempt) for attempt in attempts]
    if reasons:  # Only `irt grade` writes those, and it gives a verdict for every test.
        return attempts
    return _without_tests(attempts) if is_from_fork else _with_tests_vetted(attempts)


def _samples_in(path: Path, renumber: Renumbering) -> Iterator[_Sample]:
    results = jsonfiles.load(path)
    if not isinstance(results, dict) or not all(isinstance(row, list) for row in results.values()):
        raise IrtError(
            f"{path} is not in APPS's results format, which maps each problem number to a "
            f"list of samples. For programs that are not yet graded, use {command('grade')}."
        )
    for key, contents in results.items():
        if not contents:
            continue
        number = renumber(key, path)
        for trial, content in enumerate(contents, 1):
            if not isinstance(content, list):
                raise IrtError(
                    f"{path}, problem {key}: the sample {quoted(content)} is not a list. "
                    "Each problem needs a list of samples, each a list of one verdict per test."
                )
            if len(content) == 2 and isinstance(content[1], str):
                yield _Sample(path, key, number, trial, content[:1], message=content[1])
            else:
                yield _Sample(path, key, number, trial, content, message=None)


def _is_from_fork(samples: list[_Sample]) -> bool:
    """Tell whether any sample has a message, and refuse a run that also has verdicts by test.

    The fork does write plain lists of -1 after a time-out. So only a list with a true after its
    first place counts as verdicts by test.
    """
    has_messages = False
    has_verdicts_by_test = False
    for sample in samples:
        if sample.message is not None:
            has_messages = True
        elif True in sample.verdicts[1:]:
            has_verdicts_by_test = True
        if has_messages and has_verdicts_by_test:
            raise IrtError(
                f'{sample.place}: this run mixes verdicts for each test with [verdict, "message"]. '
                "Write it in one form."
            )
    return has_messages


def _with_empty_rule_applied(
    samples: list[_Sample], run: Run, empty: EmptyRule | None
) -> list[_Sample]:
    empty_samples = [sample for sample in samples if not sample.verdicts]
    if empty_samples:
        _check_has_rule(empty, f"{empty_samples[0].place}: a sample is empty")
    _remark_on_empty(run, len(empty_samples), empty)
    return [sample for sample in samples if sample.verdicts or empty == "fail"]


def _as_attempt(
    sample: _Sample, reasons: Mapping[str, Any], failures: Mapping[str, Any]
) -> Attempt:
    """Read a sample. `reasons` and `failures` are the side files of `irt grade`, or are empty."""
    outcome = _outcome_of(sample)
    position = sample.trial - 1
    if sample.key in reasons:
        with jsonfiles.shaped_like(sample.path.with_name(REASONS_FILE), "from the same run"):
            reason = reasons[sample.key][position]
        outcome = outcome._replace(reason=str(reason) if reason else None)
    if sample.key in failures:
        with jsonfiles.shaped_like(sample.path.with_name(FAILURES_FILE), "from the same run"):
            tests = _tests_of(sample, failures[sample.key][position])
    else:
        tests = _tests_of(sample, failed_tests={})
    return Attempt(sample.path, sample.number, sample.trial, outcome, tests)


def _outcome_of(sample: _Sample) -> Outcome:
    if not sample.verdicts:
        return Outcome(response=False, score=0.0, status=WRONG_ANSWER)
    n_passed = 0
    status = PASSED
    for verdict in sample.verdicts:
        try:
            status_of_test = _STATUS_OF_VERDICT[verdict]
        except (KeyError, TypeError):
            raise IrtError(
                f"{sample.place}: {quoted(verdict)} is not a verdict. Use true, false, -1 (runtime "
                "error) or -2 (compile error)."
            ) from None
        if status_of_test == PASSED:
            n_passed += 1
        elif status == PASSED:
            status = status_of_test
    passes = status == PASSED
    if sample.message is None:
        return Outcome(passes, score=n_passed / len(sample.verdicts), status=status)
    reason = shortened(sample.message.strip(), _REASON_LENGTH) or None
    return Outcome(passes, status=status, reason=reason)


def _tests_of(sample: _Sample, failed_tests: Mapping[str, list[str]]) -> TestList | None:
    """Return the sample's result on each test, or None if it has none or did not compile.

    `failed_tests` has what `irt grade` kept of some failures, by the test's number from 1. Each is
    a list of texts in the order of `DETAILS`.
    """
    verdicts = sample.verdicts
    if not verdicts or sample.message is not None or _DID_NOT_COMPILE in verdicts:
        return None
    details = {
        position: _DETAILS_OF_CRASH
        for position, verdict in enumerate(verdicts)
        if verdict == _CRASHED
    }
    for test_number, texts in failed_tests.items():
        position = int(test_number) - 1
        if position not in range(len(verdicts)):
            raise IndexError(position)  # The caller reports it as a fault of the side file.
        details[position] = dict(zip(DETAILS, texts, strict=False))
    passed = bytes([verdict == 1 for verdict in verdicts])
    return TestList(numbered_ids(len(verdicts)), passed, details, numbered=True)


def _with_tests_vetted(attempts: list[Attempt]) -> list[Attempt]:
    """Allow for a harness that does not give a verdict for every test.

    If no sample has two verdicts, each is taken to be for all of the tests together. If the harness
    seems to stop at the first failure, the lists are marked `may_be_cut`, and
    `irt.readers.attempt_tests` will keep only those that it can confirm to be whole. Such a run
    has no scores, since a share of the tests that happened to run would mean nothing.
    """
    outcomes = [attempt.tests.passed for attempt in attempts if attempt.tests]
    if all(len(passed) < 2 for passed in outcomes):
        return _without_tests(attempts)
    if stops_at_first_failure(outcomes):
        return [_without_score(_marked_as_cut(attempt)) for attempt in attempts]
    return attempts


def _without_score(attempt: Attempt) -> Attempt:
    if attempt.outcome.score is None:
        return attempt
    return attempt._replace(outcome=attempt.outcome._replace(score=None))


def _without_tests(attempts: list[Attempt]) -> list[Attempt]:
    return [attempt._replace(tests=None) if attempt.tests else attempt for attempt in attempts]


def _marked_as_cut(attempt: Attempt) -> Attempt:
    if attempt.tests is None:
        return attempt
    return attempt._replace(tests=attempt.tests._replace(may_be_cut=True))
