"""Decides whether a program's output is the expected one. This runs outside the sandbox.

Where numbers need not be exact, a number x stands for the expected number y if

    |x - y| <= tolerance                            where y is an integer,
    |x - y| <= tolerance * max(1, |x|, |y|)         where y is a real number.
"""

import math
import re
from typing import Any

from irt.data.storage.tests import REORDERED, SAME_SHAPE

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)  # 7, -7., .5, 1e-9
_INTEGER = re.compile(r"[+-]?\d+", re.ASCII)
_SPACE = re.compile(r"(\s+)")  # The group makes `split` keep the spaces.
_ELEMENT = re.compile(r"[^\s,\[\]]+")  # a word, or an entry of a printed list
_DIGITS_OF_A_FLOAT = 15


def same_text(actual: str, expected: str, tolerance: float, has_decimals: bool = False) -> bool:
    """Compare line by line, apart from trailing space and blank lines at either end.

    Lines must be equal, unless the problem `has_decimals` among its answers. Then a number may be
    off by the tolerance, and 3.0 stands for 3. Two integers must still be written alike, and an
    expected integer of more than 15 characters must be matched exactly.
    """
    actual_lines = _lines(actual)
    expected_lines = _lines(expected)
    if actual_lines == expected_lines:
        return True
    if not has_decimals or len(actual_lines) != len(expected_lines):
        return False
    return all(
        _same_line(actual_line, expected_line, tolerance)
        for actual_line, expected_line in zip(actual_lines, expected_lines, strict=True)
    )


def same_result(actual: Any, expected: Any, tolerance: float) -> bool:
    """Compare the value that a function returned, as parsed from JSON.

    Values are equal as in Python, so True is 1. A number, at any depth, may be off by the tolerance
    if either side is a float. APPS often wraps the expected value in a list of one, so the value
    inside that passes too.
    """
    if _same_value(actual, expected, tolerance):
        return True
    is_wrapped = isinstance(expected, list) and len(expected) == 1
    return is_wrapped and _same_value(actual, expected[0], tolerance)


def resemblance(actual: str, expected: str) -> str:
    """Say how a rejected output is like the expected one, as another right answer would be.

    It is `REORDERED` if it has the same words in another order. It is `SAME_SHAPE` if it has other
    words but as many on each line, and at least two are expected. Otherwise it is "". Commas and
    square brackets separate words as spaces do.
    """
    actual_words = _ELEMENT.findall(actual)
    expected_words = _ELEMENT.findall(expected)
    if actual_words == expected_words:
        return ""
    if sorted(actual_words) == sorted(expected_words):
        return REORDERED
    if len(expected_words) < 2:  # Any wrong number has the shape of the right one.
        return ""
    return SAME_SHAPE if _words_per_line(actual) == _words_per_line(expected) else ""


def _lines(text: str) -> list[str]:
    without_trailing_space = "\n".join(line.rstrip() for line in text.split("\n"))
    return without_trailing_space.strip("\n").split("\n")


def _words_per_line(text: str) -> list[int]:
    return [len(_ELEMENT.findall(line)) for line in _lines(text)]


def _same_line(actual: str, expected: str, tolerance: float) -> bool:
    if actual == expected:
        return True
    actual_parts = _SPACE.split(actual)
    expected_parts = _SPACE.split(expected)
    return len(actual_parts) == len(expected_parts) and all(
        _same_word(actual_part, expected_part, tolerance)
        for actual_part, expected_part in zip(actual_parts, expected_parts, strict=True)
    )


def _same_word(actual: str, expected: str, tolerance: float) -> bool:
    if actual == expected:
        return True
    if not (_NUMBER.fullmatch(actual) and _NUMBER.fullmatch(expected)):
        return False
    if not _INTEGER.fullmatch(expected):
        return _is_close(float(actual), float(expected), tolerance, expects_integer=False)
    if _INTEGER.fullmatch(actual) or len(expected) > _DIGITS_OF_A_FLOAT:
        return False  # "007" is not "7", and a float cannot vouch for so many digits.
    return _is_close(float(actual), float(expected), tolerance, expects_integer=True)


def _same_value(actual: Any, expected: Any, tolerance: float) -> bool:
    if actual == expected:
        return True
    if isinstance(actual, list) and isinstance(expected, list):
        return len(actual) == len(expected) and all(
            _same_value(actual_entry, expected_entry, tolerance)
            for actual_entry, expected_entry in zip(actual, expected, strict=True)
        )
    if isinstance(actual, dict) and isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            _same_value(actual[key], expected[key], tolerance) for key in actual
        )
    if {type(actual), type(expected)} not in ({float}, {float, int}):
        return False
    return _is_close(actual, expected, tolerance, expects_integer=isinstance(expected, int))


def _is_close(actual: float, expected: float, tolerance: float, *, expects_integer: bool) -> bool:
    """Apply the rule at the top of this module."""
    relative_tolerance = 0 if expects_integer else tolerance
    try:
        return math.isfinite(expected) and math.isclose(
            actual, expected, rel_tol=relative_tolerance, abs_tol=tolerance
        )
    except OverflowError:  # an integer too large for a float
        return False
