"""Puts a program through its tests under the official harness's rules, and gives the verdict."""

import re
import threading
from contextlib import closing
from dataclasses import replace
from importlib import resources
from typing import Any

from irt.errors import IrtError
from irt.grading.cases import Case, stored_tests_of, to_json
from irt.grading.official import matching
from irt.grading.runner import TIMED_OUT, Runner, fault_of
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
from irt.text.local_paths import without_paths
from irt.text.phrases import one_line, shortened

GUARD_NOT_RUN = "the official harness never runs code under a __main__ guard"
NOT_TEXT = "the official harness stops on a test that is not text"

_DRIVER = resources.files(__package__).joinpath("driver.py").read_text(encoding="utf-8")
# The harness gives a test 4 s, and all of them 11 s. Another time-out keeps that proportion.
OFFICIAL_TIMEOUT = 4
_ALL_TESTS_TO_ONE = 11 / OFFICIAL_TIMEOUT
_MAIN_GUARD = re.compile(r"""if\b.*\b__name__\b.*__main__|if\b.*__main__.*\b__name__""")
_LONGEST_FAULT = 200


def official_cases(problem: Problem) -> list[Case]:
    """Return a problem's tests as they are stored. A case's one request is just its input."""
    inputs, outputs, function = stored_tests_of(problem)
    if function is None:
        inputs = [_with_lines_joined(given) for given in inputs]
        outputs = [_with_lines_joined(expected) for expected in outputs]
    return [
        Case((to_json(given),), expected, function)
        for given, expected in zip(inputs, outputs, strict=True)
    ]


def _with_lines_joined(stored: Any) -> Any:
    is_lines = isinstance(stored, list) and all(isinstance(line, str) for line in stored)
    return "\n".join(stored) if is_lines else stored


def official_verdict(
    program: str, cases: list[Case], settings: Settings, stop: threading.Event | None
) -> Verdict:
    """Run all tests in one process. If that dies or is out of time, every test fails."""
    function = cases[0].function
    if function is None and not all(map(_is_text, cases)):
        return _all_fail(NOT_TEXT, cases)

    for_all_tests = replace(settings, timeout=settings.timeout * _ALL_TESTS_TO_ONE)
    with closing(Runner(_DRIVER, for_all_tests, stop)) as runner:
        reply = runner.ask(_request(program, cases, settings.timeout))
    out_of_time = f"{TIMED_OUT} after {for_all_tests.timeout:g} s for all tests together"
    fault = out_of_time if reply.timed_out else fault_of(reply, for_all_tests)
    if fault:
        return _all_fail(fault, cases)

    try:
        # The program shares a process with the driver, so it could have garbled the report.
        with jsonfiles.shaped_like("the report", "from the driver"):
            report = jsonfiles.parse(reply.result, "the report")
            if "fault" in report:
                return Verdict([COMPILE_ERROR], f"compile error: {_tidy(report['fault'])}")
            if report["seconds"] > for_all_tests.timeout:
                return _all_fail(out_of_time, cases)
            pairs = zip(report["outcomes"], cases, strict=True)
            return verdict_from([_judge(*pair, program) for pair in pairs], len(cases))
    except IrtError:
        return _all_fail("the program ended the process that tests it", cases)


def _is_text(case: Case) -> bool:
    return case.requests[0].startswith('"') and isinstance(case.expected, str)


def _request(program: str, cases: list[Case], seconds: float) -> str:
    """Write the call of `driver.run_tests`. The inputs are JSON already."""
    inputs = ", ".join(case.requests[0] for case in cases)
    arguments = f"[{to_json(program)}, {to_json(cases[0].function)}, [{inputs}], {seconds}]"
    return f'{{"function": "run_tests", "integer_keys": false, "arguments": {arguments}}}'


def _judge(outcome: dict[str, Any], case: Case, program: str) -> Outcome:
    if "fault" in outcome:
        return runtime_error(_tidy(outcome["fault"]))
    if case.is_call:
        try:
            is_right = matching.value_matches(matching.untagged(outcome["returned"]), case.expected)
        except (ValueError, IndexError):
            return runtime_error("the official harness cannot compare an array")
        return Outcome(True) if is_right else wrong_answer(to_json(outcome["returned"]), case)

    printed = outcome["printed"]
    if matching.text_matches(printed, case.expected):
        return Outcome(True)
    failure = wrong_answer(printed, case)
    if not printed and _MAIN_GUARD.search(program):
        return failure._replace(reason=f"nothing was printed, as {GUARD_NOT_RUN}")
    return failure


def _all_fail(fault: str, cases: list[Case]) -> Verdict:
    return verdict_from([runtime_error(fault)] * len(cases), len(cases))._replace(reason=fault)


def _tidy(fault: str) -> str:
    return shortened(without_paths(one_line(fault)), _LONGEST_FAULT)
