"""Puts a program through its problem's tests, and gives the verdict.

`grade_programs` is the unit of work that `irt.grading.scheduling` hands to a thread or to a
cluster's worker. A *case* is one test. A *checker* is the user's program that judges the outputs
of a problem with several right ones. A problem's *references* are the solutions that come with it.
"""

import json
import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from irt.errors import IrtError
from irt.grading import comparing
from irt.grading.cases import Case, cases_of
from irt.grading.checkers import Checker
from irt.grading.official.matching import text_matches
from irt.grading.official.testing import official_cases, official_verdict
from irt.grading.runner import TIMED_OUT, Runner, check_sandbox, fault_of
from irt.grading.settings import Settings
from irt.grading.verdicts import (
    COMPILE_ERROR,
    Outcome,
    Verdict,
    runtime_error,
    verdict_from,
    wrong_answer,
)
from irt.io import jsonfiles
from irt.readers.apps.problems import Problem
from irt.text.phrases import quoted

_SYNTAX_ERRORS = ("Syntax", "Indentation", "Tab")
_LEAST_CHECKER_SECONDS = 10
_CHECKER_ACCEPTS = 0  # its exit status
_CHECKER_REJECTS = (1, 2)


def cases_under(settings: Settings, problem: Problem, checker: Checker | None) -> list[Case]:
    """Return a problem's tests, in the form that `grade_programs` needs under these settings."""
    return official_cases(problem) if settings.official else cases_of(problem, checker)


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
            stops after `settings.most_timeouts` time-outs. The official rules run every test.
        stop: Another thread may set it to cancel the work.
    """
    verdicts = []
    for program in programs:
        if settings.official:
            verdicts.append(official_verdict(program, cases, settings, stop))
        else:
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
        return verdict_from(outcomes, len(cases))

    def _run_test(self, case: Case) -> Outcome:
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

    def _outcome_of(self, request: str, case: Case) -> Outcome:
        reply = self._program.ask(request)
        fault = fault_of(reply, self._settings)
        if fault:
            return runtime_error(fault)

        if case.is_call:
            try:
                value = jsonfiles.parse(reply.result, "the result")
            except IrtError:
                return runtime_error("the function did not return a value that can be read")
            output = reply.result
            is_expected = comparing.same_result(value, case.expected, self._settings.tolerance)
        else:
            output = reply.stdout
            is_expected = _is_expected_text(output, case, self._settings)

        is_right = self._checker_accepts(output, case) if case.checker else is_expected
        return Outcome(True) if is_right else wrong_answer(output, case)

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
            "expected.txt": case.expected_text(),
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


def _is_expected_text(output: str, case: Case, settings: Settings) -> bool:
    if comparing.same_text(output, case.expected, settings.tolerance, case.has_decimals):
        return True
    return settings.loose and text_matches(output, case.expected)
