"""Turns an APPS problem's tests into *cases*: what to ask of a program, and what to expect back.

APPS is a benchmark of programming problems, which are of two kinds. In most, a program reads
standard input and prints its answer. In those with a `fn_name`, that function is *called* with
arguments, and returns its answer.
"""

import json
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from irt.grading.checkers import Checker
from irt.io import jsonfiles
from irt.readers.apps.problems import Problem

# A word that is a real number, such as 0.5, -.5e3 or 1e-9. A word such as 1e5 may well be text.
_REAL_NUMBER = re.compile(
    r"""
    (?<!\S) [+-]?
    ( \d*\.\d+ ([eE][+-]?\d+)?
    | \d [eE][+-]\d+
    )
    (?!\S)
    """,
    re.VERBOSE,
)
_OBJECT_WITH_INTEGER_KEY = re.compile(r'\{"-?\d+":')  # as in {"7": ...


@dataclass(frozen=True)
class Case:
    """One test.

    Attributes:
        requests: What to send to the sandbox that runs the program, as JSON. There is usually one.
            But JSON writes the integer key 7 as "7", so if an object in a call's arguments starts
            with such a key there are two: one with integer keys and one with text. The test passes
            if either does.
        expected: The text to be printed, or the value to be returned. It never enters the
            program's sandbox.
        function: The name of the function that is called, if one is.
        has_decimals: Whether any text that the problem expects has a real number, so that 3 may
            be printed as 3.0. It is false for a call.
        checker: The program that judges the output, if the user gave one.
    """

    requests: tuple[str, ...]
    expected: Any
    function: str | None = None
    has_decimals: bool = False
    checker: Checker | None = None

    @property
    def is_call(self) -> bool:
        """Whether a function is called, and no program run on standard input."""
        return self.function is not None

    def expected_text(self) -> str:
        """Return the text to be printed, or for a call its value as JSON."""
        return to_json(self.expected) if self.is_call else str(self.expected)

    def input_text(self) -> str:
        """Return the test's standard input, or for a call its arguments as JSON."""
        request = jsonfiles.parse(self.requests[0], "the test")
        return to_json(request["arguments"]) if self.is_call else str(request["stdin"])


class StoredTests(NamedTuple):
    """A problem's tests as APPS has them. `function` is None if programs read standard input."""

    inputs: list[Any]
    outputs: list[Any]
    function: str | None


def stored_tests_of(problem: Problem) -> StoredTests:
    """Return a problem's tests. It has none if its inputs and outputs cannot be paired."""
    tests = problem.parse_tests()
    with jsonfiles.shaped_like(problem.place, "an APPS problem"):
        inputs = tests.get("inputs") or []
        outputs = tests.get("outputs") or []
        if len(inputs) != len(outputs):
            return StoredTests([], [], None)
        return StoredTests(inputs, outputs, tests.get("fn_name") or None)


def cases_of(problem: Problem, checker: Checker | None = None) -> list[Case]:
    """Return a case for each of a problem's tests."""
    inputs, outputs, function = stored_tests_of(problem)
    if function is None:
        return _printing_cases(inputs, outputs, checker)
    return [
        Case(_call_requests(function, arguments), expected, function, checker=checker)
        for arguments, expected in zip(inputs, outputs, strict=True)
    ]


def to_json(value: Any) -> str:
    """Write JSON as `json.dumps` does, also where an integer is too long for Python to print."""
    try:
        return json.dumps(value)
    except ValueError:
        if isinstance(value, dict):
            fields = [f"{json.dumps(key)}: {to_json(inner)}" for key, inner in value.items()]
            return "{" + ", ".join(fields) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(to_json(inner) for inner in value) + "]"
        return str(Decimal(value))


def _call_requests(function: str, test_input: Any) -> tuple[str, ...]:
    arguments = test_input if isinstance(test_input, list) else [test_input]
    call = {"function": function, "arguments": arguments}
    with_text_keys = to_json(call | {"integer_keys": False})
    if not _OBJECT_WITH_INTEGER_KEY.search(to_json(test_input)):
        return (with_text_keys,)
    return to_json(call | {"integer_keys": True}), with_text_keys


def _printing_cases(inputs: list[Any], outputs: list[Any], checker: Checker | None) -> list[Case]:
    expected_texts = [_as_text(output) for output in outputs]
    has_decimals = any(_REAL_NUMBER.search(text) for text in expected_texts)
    cases = []
    for test_input, expected in zip(inputs, expected_texts, strict=True):
        stdin = _as_text(test_input).removesuffix("\n") + "\n"
        request = json.dumps({"stdin": stdin})
        cases.append(Case((request,), expected, has_decimals=has_decimals, checker=checker))
    return cases


def _as_text(stored: Any) -> str:
    """APPS stores an input or an output as text, or as a list of its lines."""
    lines = stored if isinstance(stored, list) else [stored]
    text = "\n".join(line if isinstance(line, str) else to_json(line) for line in lines)
    return text.replace("\r\n", "\n")
