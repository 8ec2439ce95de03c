"""A problem's tests, as requests for the sandbox and expected values that stay outside it."""

import json
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from irt.grading.checkers import Checker
from irt.io import jsonfiles
from irt.readers.apps.problems import Problem

_DECIMAL = re.compile(r"(?<!\S)[+-]?(\d*\.\d+([eE][+-]?\d+)?|\d[eE][+-]\d+)(?!\S)")


@dataclass(frozen=True)
class Case:
    """`requests` has a second reading if keys of the arguments could be meant as integers.

    `has_decimals` marks a problem whose answers are real numbers, where 3 may be printed as 3.0.
    """

    requests: tuple[str, ...]
    expected: Any
    is_call: bool
    has_decimals: bool = False
    checker: Checker | None = None


def cases_of(problem: Problem, checker: Checker | None = None) -> list[Case]:
    tests = problem.parsed(problem.tests) or {}
    with jsonfiles.shaped_like(problem.place, "an APPS problem"):
        inputs, outputs = tests.get("inputs") or [], tests.get("outputs") or []
        if len(inputs) != len(outputs):  # They cannot be paired, so it has no usable test.
            return []
        pairs = zip(inputs, outputs, strict=True)
        if function := tests.get("fn_name"):
            return [
                Case(_calls(function, given), expected, is_call=True, checker=checker)
                for given, expected in pairs
            ]
        has_decimals = any(_DECIMAL.search(_text(expected)) for expected in outputs)
        return [
            Case(
                (json.dumps({"stdin": _text(given, ended=True)}),),
                _text(expected),
                False,
                has_decimals,
                checker,
            )
            for given, expected in pairs
        ]


def dumped(value: Any) -> str:
    """JSON, also of integers too long for Python to print."""
    try:
        return json.dumps(value)
    except ValueError:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{json.dumps(k)}: {dumped(v)}" for k, v in value.items()) + "}"
        return (
            f"[{', '.join(map(dumped, value))}]" if isinstance(value, list) else str(Decimal(value))
        )


def _calls(function: str, given: Any) -> tuple[str, ...]:
    call = {"function": function, "arguments": given if isinstance(given, list) else [given]}
    readings = (True, False) if re.search(r'\{"-?\d+":', dumped(given)) else (False,)
    return tuple(dumped(call | {"integer_keys": reading}) for reading in readings)


def _text(value: Any, ended: bool = False) -> str:
    lines = value if isinstance(value, list) else [value]
    text = "\n".join(line if isinstance(line, str) else dumped(line) for line in lines).replace(
        "\r\n", "\n"
    )
    return text + "\n" if ended and not text.endswith("\n") else text
