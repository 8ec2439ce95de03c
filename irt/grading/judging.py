"""Grades one program. This is the unit of work, on a thread or on a cluster's worker."""

import json
import signal
import threading
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NamedTuple

from irt.data.columns import WRONG_ANSWER
from irt.data.storage.tests import REJECTED
from irt.errors import IrtError
from irt.grading import comparing
from irt.grading.cases import Case, dumped
from irt.grading.sandbox import Sandbox, SandboxError
from irt.grading.settings import Settings
from irt.io import jsonfiles
from irt.readers.apps.problems import TEXT_KEPT
from irt.text.local_paths import without_paths
from irt.text.phrases import quoted, shortened

RUNTIME_ERROR, COMPILE_ERROR = -1, -2
_SHOWN = 100
_TIMED_OUT = "time-out"
_CHECKER_SECONDS = 10
MOST_FAILURES_KEPT = 20


class _Outcome(NamedTuple):
    result: bool | int
    why: str = ""
    kept: tuple[str, ...] = ()


class Verdict(NamedTuple):
    """`results` is in the official format: one of True, False, -1 or -2 for each test.

    `failures` has, by number, the first failed tests' reason and any output and its resemblance.
    `n_rejected` counts the programs before this one that gave another output.
    """

    results: list[bool | int]
    reason: str = ""
    failures: Mapping[str, Sequence[str]] = {}
    n_rejected: int = 0

    @property
    def passed(self) -> bool:
        return bool(self.results) and all(result is True for result in self.results)

    @property
    def lacks_a_module(self) -> bool:
        """If so, the fault may be the sandbox's and not the problem's."""
        return "ModuleNotFoundError" in self.reason or "ImportError" in self.reason


def judge(
    programs: Sequence[str],
    cases: list[Case],
    settings: Settings,
    thorough: bool = True,
    stop: threading.Event | None = None,
) -> Verdict:
    """The verdict of the first program that passes, or else the most telling failure.

    Unless `thorough`, a program is run only until its first failure.
    """
    verdicts = []
    for code in programs:
        with _Runner(code, settings, stop) as runner:
            verdicts.append(runner.verdict(cases, thorough))
        if verdicts[-1].passed:
            break
    telling = (one for one in (verdicts[-1], *verdicts) if one.passed or one.lacks_a_module)
    n_rejected = sum(any(result is False for result in one.results) for one in verdicts)
    return next(telling, verdicts[0])._replace(n_rejected=n_rejected)


def check_sandbox(settings: Settings) -> None:
    """Raise unless a program that is known to be right passes."""
    with Sandbox("print(input())", settings) as sandbox:
        reply = sandbox.ask({"stdin": "sound\n"})
    if reply["stdout"] != "sound\n":
        raise SandboxError(
            f"A trial program failed in the sandbox ({_fault(reply, settings)}). Check the limits, "
            "and see docs/grading.md."
        )


class _Runner(ExitStack):
    def __init__(self, code: str, settings: Settings, stop: threading.Event | None) -> None:
        super().__init__()
        self._code, self._settings, self._stop = code, settings, stop
        self._sandbox: Sandbox | None = None
        self._checking: _Runner | None = None

    def __exit__(self, *details: Any) -> None:
        if self._checking:
            self._checking.close()
        super().__exit__(*details)

    def verdict(self, cases: list[Case], thorough: bool) -> Verdict:
        compiled = self._ask('{"compile_only": true}')
        if fault := _fault(compiled, self._settings):
            if not fault.startswith(("Syntax", "Indentation", "Tab")):
                check_sandbox(self._settings)
            return Verdict([COMPILE_ERROR], f"compile error: {fault}")
        results: list[bool | int] = []
        failures: dict[str, Sequence[str]] = {}
        reason, n_timeouts = "", 0
        for number, case in enumerate(cases, 1):
            result, why, kept = self._test(case)
            results.append(result)
            if why and len(failures) < MOST_FAILURES_KEPT:
                failures[str(number)] = kept or (why,)
            reason = reason or (why and f"test {number} of {len(cases)}: {why}")
            n_timeouts += why.startswith(_TIMED_OUT)
            if n_timeouts == self._settings.most_timeouts or (why and not thorough):
                break
        return Verdict(results + [RUNTIME_ERROR] * (len(cases) - len(results)), reason, failures)

    def _test(self, case: Case) -> _Outcome:
        outcomes = []
        for request in case.requests:
            outcomes.append(self._outcome(self._ask(request), case))
            if outcomes[-1].result is True:
                return outcomes[-1]
        return outcomes[0]

    def _outcome(self, reply: dict[str, Any], case: Case) -> _Outcome:
        settings = self._settings
        if fault := _fault(reply, settings):
            return _Outcome(RUNTIME_ERROR, fault)
        if case.is_call:
            try:
                value = jsonfiles.parse(reply["result"], "the result")
            except IrtError:
                return _Outcome(
                    RUNTIME_ERROR, "the function did not return a value that can be read"
                )
            is_right = comparing.same_result(value, case.expected, settings.tolerance)
            shown = expected, actual = dumped(case.expected), reply["result"]
        else:
            expected, actual = case.expected, reply["stdout"]
            is_right = comparing.same_text(actual, expected, settings.tolerance, case.has_decimals)
            is_right = is_right or (
                settings.loose and comparing.loosely_same_text(actual, expected)
            )
            wanted, given = _from_first_difference(expected, actual)
            shown = repr(wanted.rstrip()[: 2 * _SHOWN]), repr(given.rstrip()[: 2 * _SHOWN])
        if self._accepts(case, actual, expected) if case.checker else is_right:
            return _Outcome(True)
        wanted, given = (shortened(text, _SHOWN) for text in shown)
        if case.checker:
            return _Outcome(False, f"the checker rejects {given}", (REJECTED, _start_of(actual)))
        kept = WRONG_ANSWER, _start_of(actual), comparing.resemblance(actual, expected)
        return _Outcome(False, f"expected {wanted}, got {given}", kept if kept[2] else kept[:2])

    def _accepts(self, case: Case, actual: str, expected: str) -> bool:
        assert case.checker
        limits = replace(self._settings, timeout=max(self._settings.timeout, _CHECKER_SECONDS))
        self._checking = self._checking or _Runner(case.checker.code, limits, self._stop)
        request = jsonfiles.parse(case.requests[0], "the test")
        given = dumped(request["arguments"]) if case.is_call else request["stdin"]
        texts = {"input.txt": given, "output.txt": actual, "expected.txt": expected}
        reply = self._checking._ask(json.dumps({"files": texts}))
        if reply["code"] not in (0, 1, 2) or reply["timed_out"] or reply["flooded"]:
            raise IrtError(
                f"The checker {case.checker.name} failed ({_fault(reply, limits)}) on the output "
                f"{quoted(actual.strip())}. It must exit with 0 to accept, or 1 or 2 to reject. "
                "Mend it and run the command again; finished verdicts are kept."
            )
        return bool(reply["code"] == 0)

    def _ask(self, request: str) -> dict[str, Any]:
        """A sandbox in which a test left anything behind is replaced, and so is one that died."""
        for _ in range(2):
            if self._stop and self._stop.is_set():
                raise CancelledError
            sandbox = self._sandbox = self._sandbox or self.enter_context(
                Sandbox(self._code, self._settings)
            )
            try:
                reply = sandbox.ask(request)
            except SandboxError:
                self._discard()
                continue
            if reply["dirty"]:
                self._discard()
            return reply
        # Twice is no accident. It is the program's doing only if the sandbox works for another.
        check_sandbox(self._settings)
        return {
            "code": 255,
            "timed_out": False,
            "flooded": False,
            "stderr": "the program brought down its sandbox",
        }

    def _discard(self) -> None:
        super().__exit__(None, None, None)  # The checker's sandbox stays.
        self._sandbox = None


def _start_of(output: str) -> str:
    """One that is cut ends in a digest, so that different outputs stay different."""
    if len(text := output.strip()) <= TEXT_KEPT:
        return text
    return f"{text[: TEXT_KEPT - 10]}… {zlib.crc32(text.encode(errors='replace')):08x}"


def _from_first_difference(expected: str, actual: str) -> tuple[str, str]:
    differing = (k for k, (a, b) in enumerate(zip(expected, actual, strict=False)) if a != b)
    start = next(differing, min(len(expected), len(actual))) - _SHOWN // 3
    return (
        (expected, actual)
        if start < _SHOWN // 3
        else (f"…{expected[start:]}", f"…{actual[start:]}")
    )


def _fault(reply: dict[str, Any], settings: Settings) -> str:
    last_line = reply["stderr"].strip().rpartition("\n")[2]
    if reply["flooded"]:
        return f"output over {settings.output} MiB"
    if reply["timed_out"]:
        return f"{_TIMED_OUT} after {settings.timeout:g} s"
    if not reply["code"]:
        return ""
    if "MemoryError" in last_line:
        return f"memory over {settings.memory} MiB"
    if reply["code"] < 0:
        return f"killed by a signal ({signal.strsignal(-reply['code'])})"
    return shortened(without_paths(last_line), 2 * _SHOWN) or f"exit status {reply['code']}"
