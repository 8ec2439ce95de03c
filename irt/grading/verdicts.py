"""Puts a program through its problem's tests, and gives the verdict.

`grade_programs` is the unit of work that `irt.grading.scheduling` hands to a thread or to a
cluster's worker. A *case* is one test. A *checker* is the user's program that judges the outputs
of a problem with several right ones. A problem's *references* are the solutions that come with it.
"""

import json
import os
import threading
import zlib
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from irt.data.columns import WRONG_ANSWER
from irt.data.storage.tests import REJECTED
from irt.errors import IrtError
from irt.grading import comparing
from irt.grading.cases import Case, to_json
from irt.grading.runner import TIMED_OUT, Runner, check_sandbox, fault_of
from irt.grading.settings import Settings
from irt.io import jsonfiles
from irt.readers.apps.problems import TEXT_KEPT
from irt.text.phrases import quoted, shortened

# The codes that the APPS benchmark's own grader gives as a test's result, beside True and False.
RUNTIME_ERROR = -1
COMPILE_ERROR = -2

_MOST_FAILURES_KEPT = 20
_CHARACTERS_SHOWN = 100  # of each output, in a reason
_CHARACTERS_BEFORE_DIFFERENCE = 33
_SYNTAX_ERRORS = ("Syntax", "Indentation", "Tab")
_LEAST_CHECKER_SECONDS = 10
_CHECKER_ACCEPTS = 0  # its exit status
_CHECKER_REJECTS = (1, 2)


class Verdict(NamedTuple):
    """How a program did on its problem's tests.

    Attributes:
        results: For each test True, False for a wrong answer, or `RUNTIME_ERROR`, which includes a
            time-out and a test that was not run. If it does not compile, just `COMPILE_ERROR`.
        reason: The first failure in words, or "".
        failures: The record of each of the first 20 tests that ran and failed, by its number
            from 1. A record starts with the cause. For a wrong answer the output follows,
            shortened if long. Then, unless a checker judged it, comes any
            `comparing.resemblance` that it has to the expected one.
        n_rejected: How many of the programs that were tried gave a wrong answer.
    """

    results: list[bool | int]
    reason: str = ""
    failures: Mapping[str, Sequence[str]] = {}
    n_rejected: int = 0

    @property
    def passed(self) -> bool:
        """Whether it passed every test."""
        return bool(self.results) and all(result is True for result in self.results)

    @property
    def lacks_a_module(self) -> bool:
        """Whether its first failure was on an import, which may be the sandbox's fault."""
        causes = [cause for cause, *_ in self.failures.values()]
        return bool(causes) and causes[0].startswith(("ModuleNotFoundError", "ImportError"))


class _Outcome(NamedTuple):
    """How a program did on one test: its part of a verdict's `results`, `reason` and `failures`."""

    result: bool | int
    reason: str = ""
    record: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.result is True


def grade_programs(
    programs: Sequence[str],
    cases: list[Case],
    settings: Settings,
    runs_every_test: bool = True,
    stop: threading.Event | None = None,
) -> Verdict:
    """Try programs for one problem until one passes, and return its verdict.

    If none does, the verdict is that of one which failed on an import, since it might have passed,
    or else that of the first. A model's answer is given as a single program, and a problem's
    references are given all together.

    Args:
        programs: There must be at least one.
        runs_every_test: If false, a program is run only until its first failure. Either way it
            stops after `settings.most_timeouts` time-outs.
        stop: Another thread may set it to cancel the work.
    """
    verdicts = []
    for program in programs:
        with closing(_Tester(program, settings, stop)) as tester:
            verdicts.append(tester.verdict(cases, runs_every_test))
        if verdicts[-1].passed:
            break
    n_rejected = sum(any(result is False for result in verdict.results) for verdict in verdicts)
    return _most_telling(verdicts)._replace(n_rejected=n_rejected)


def _most_telling(verdicts: list[Verdict]) -> Verdict:
    last = verdicts[-1]
    if last.passed or last.lacks_a_module:
        return last
    for verdict in verdicts:
        if verdict.lacks_a_module:
            return verdict
    return verdicts[0]


class _Tester:
    """Tests one program. A checker runs in a sandbox of its own, which the program cannot see."""

    def __init__(self, program: str, settings: Settings, stop: threading.Event | None) -> None:
        self._settings = settings
        self._stop = stop
        self._program = Runner(program, settings, stop)
        self._checker: Runner | None = None

    def close(self) -> None:
        self._program.close()
        if self._checker:
            self._checker.close()

    def verdict(self, cases: list[Case], runs_every_test: bool) -> Verdict:
        compiling = self._program.ask(json.dumps({"compile_only": True}))
        fault = fault_of(compiling, self._settings)
        if fault:
            if not fault.startswith(_SYNTAX_ERRORS):
                check_sandbox(self._settings)  # The sandbox may be to blame.
            return Verdict([COMPILE_ERROR], f"compile error: {fault}")

        outcomes = []
        n_timeouts = 0
        for case in cases:
            outcome = self._run_test(case)
            outcomes.append(outcome)
            if outcome.reason.startswith(TIMED_OUT):
                n_timeouts += 1
            if n_timeouts == self._settings.most_timeouts:
                break
            if not outcome.passed and not runs_every_test:
                break
        return _verdict_from(outcomes, len(cases))

    def _run_test(self, case: Case) -> _Outcome:
        """Pass the test if any of its requests passes, or else report the first one's failure.

        There are two requests where a key such as "7" in its arguments may be text or an integer.
        """
        failed = []
        for request in case.requests:
            outcome = self._outcome_of(request, case)
            if outcome.passed:
                return outcome
            failed.append(outcome)
        return failed[0]

    def _outcome_of(self, request: str, case: Case) -> _Outcome:
        reply = self._program.ask(request)
        fault = fault_of(reply, self._settings)
        if fault:
            return _runtime_error(fault)

        if case.is_call:
            try:
                value = jsonfiles.parse(reply.result, "the result")
            except IrtError:
                return _runtime_error("the function did not return a value that can be read")
            output = reply.result
            is_expected = comparing.same_result(value, case.expected, self._settings.tolerance)
        else:
            output = reply.stdout
            is_expected = _is_expected_text(output, case, self._settings)

        is_right = self._checker_accepts(output, case) if case.checker else is_expected
        return _Outcome(True) if is_right else _wrong_answer(output, case)

    def _checker_accepts(self, output: str, case: Case) -> bool:
        """Run the checker. One that neither accepts nor rejects is an error, and no failed test."""
        assert case.checker
        if self._checker is None:
            timeout = max(self._settings.timeout, _LEAST_CHECKER_SECONDS)
            settings = replace(self._settings, timeout=timeout)
            self._checker = Runner(case.checker.code, settings, self._stop)
        files = {
            "input.txt": case.input_text(),
            "output.txt": output,
            "expected.txt": _expected_text(case),
        }
        reply = self._checker.ask(json.dumps({"files": files}))
        has_decided = reply.code == _CHECKER_ACCEPTS or reply.code in _CHECKER_REJECTS
        if not has_decided or reply.timed_out or reply.flooded:
            raise IrtError(
                f"The checker {case.checker.name} failed "
                f"({fault_of(reply, self._checker.settings)}) on the output "
                f"{quoted(output.strip())}. It must exit with 0 to accept, or 1 or 2 to reject. "
                "Mend it and run the command again; finished verdicts are kept."
            )
        return reply.code == _CHECKER_ACCEPTS


def _verdict_from(outcomes: list[_Outcome], n_tests: int) -> Verdict:
    """Sum up the outcomes of the first tests. Any further tests were not run."""
    n_not_run = n_tests - len(outcomes)
    results = [outcome.result for outcome in outcomes] + [RUNTIME_ERROR] * n_not_run
    reason = ""
    failures: dict[str, Sequence[str]] = {}
    for number, outcome in enumerate(outcomes, 1):
        if outcome.passed:
            continue
        if not reason:
            reason = f"test {number} of {n_tests}: {outcome.reason}"
        if len(failures) < _MOST_FAILURES_KEPT:
            failures[str(number)] = outcome.record
    return Verdict(results, reason, failures)


def _is_expected_text(output: str, case: Case, settings: Settings) -> bool:
    if comparing.same_text(output, case.expected, settings.tolerance, case.has_decimals):
        return True
    return settings.loose and comparing.loosely_same_text(output, case.expected)


def _expected_text(case: Case) -> str:
    return to_json(case.expected) if case.is_call else str(case.expected)


def _runtime_error(fault: str) -> _Outcome:
    return _Outcome(RUNTIME_ERROR, fault, (fault,))


def _wrong_answer(output: str, case: Case) -> _Outcome:
    expected = _expected_text(case)
    start = 0 if case.is_call else _where_to_start_showing(output, expected)
    output_shown = _shown(output, start, case)
    if case.checker:
        return _Outcome(False, f"the checker rejects {output_shown}", (REJECTED, _kept(output)))

    reason = f"expected {_shown(expected, start, case)}, got {output_shown}"
    resemblance = comparing.resemblance(output, expected)
    if resemblance:
        return _Outcome(False, reason, (WRONG_ANSWER, _kept(output), resemblance))
    return _Outcome(False, reason, (WRONG_ANSWER, _kept(output)))


def _where_to_start_showing(output: str, expected: str) -> int:
    """Return a position a little before the first difference, or 0 if that would skip little."""
    first_difference = len(os.path.commonprefix([output, expected]))  # noqa: RUF071
    start = first_difference - _CHARACTERS_BEFORE_DIFFERENCE
    return start if start >= _CHARACTERS_BEFORE_DIFFERENCE else 0


def _shown(text: str, start: int, case: Case) -> str:
    """Write an output for a reason. A call's is JSON, and printed text is put in quotes."""
    if case.is_call:
        return shortened(text, _CHARACTERS_SHOWN)
    part = f"…{text[start:]}" if start else text
    more_than_is_shown = part.rstrip()[: 2 * _CHARACTERS_SHOWN]
    return shortened(repr(more_than_is_shown), _CHARACTERS_SHOWN)


def _kept(output: str) -> str:
    """Shorten a long output for the record, and end it in a checksum to tell it from others."""
    text = output.strip()
    if len(text) <= TEXT_KEPT:
        return text
    ending = f"… {zlib.crc32(text.encode(errors='replace')):08x}"
    return text[: TEXT_KEPT - len(ending)] + ending
