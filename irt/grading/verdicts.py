"""A program's verdict, and the words and records that say how it failed. A *case* is one test."""

import os
import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from irt.data.columns import WRONG_ANSWER
from irt.data.storage.tests import REJECTED
from irt.grading import comparing
from irt.grading.cases import Case
from irt.readers.apps.problems import TEXT_KEPT
from irt.text.phrases import shortened

# The codes that the APPS benchmark's own grader gives as a test's result, beside True and False.
RUNTIME_ERROR = -1
COMPILE_ERROR = -2

_MOST_FAILURES_KEPT = 20
_CHARACTERS_SHOWN = 100  # of each output, in a reason
_CHARACTERS_BEFORE_DIFFERENCE = 33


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


class Outcome(NamedTuple):
    """How a program did on one test: its part of a verdict's `results`, `reason` and `failures`."""

    result: bool | int
    reason: str = ""
    record: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        """Whether it passed. A result of -1 is truthy too."""
        return self.result is True


def verdict_from(outcomes: list[Outcome], n_tests: int) -> Verdict:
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


def runtime_error(fault: str) -> Outcome:
    """Return the outcome of a test on which the program crashed, or ran out of time."""
    return Outcome(RUNTIME_ERROR, fault, (fault,))


def wrong_answer(output: str, case: Case) -> Outcome:
    """Return the outcome of a test whose output was rejected."""
    expected = case.expected_text()
    start = 0 if case.is_call else _where_to_start_showing(output, expected)
    output_shown = _shown(output, start, case)
    if case.checker:
        return Outcome(False, f"the checker rejects {output_shown}", (REJECTED, _kept(output)))

    reason = f"expected {_shown(expected, start, case)}, got {output_shown}"
    resemblance = comparing.resemblance(output, expected)
    if resemblance:
        return Outcome(False, reason, (WRONG_ANSWER, _kept(output), resemblance))
    return Outcome(False, reason, (WRONG_ANSWER, _kept(output)))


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
