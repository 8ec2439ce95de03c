"""Whether an output is the expected one. This runs outside the sandbox."""

import math
import re
from typing import Any

from irt.data.storage.tests import REORDERED, SAME_SHAPE

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_WORD = re.compile(r"[^\s,\[\]]+")
_INTEGER = re.compile(r"[+-]?\d+", re.ASCII)


def same_text(actual: str, expected: str, tolerance: float, has_decimals: bool = False) -> bool:
    """Line by line and in order, apart from trailing space and blank lines at either end.

    An integer must be exact, unless the problem `has_decimals` among its answers.
    """
    if not has_decimals:
        return _lines(actual) == _lines(expected)
    ours, theirs = _lines(actual), _lines(expected)
    return len(ours) == len(theirs) and all(
        a == b or _same_words(re.split(r"(\s+)", a), re.split(r"(\s+)", b), tolerance)
        for a, b in zip(ours, theirs, strict=True)
    )


def loosely_same_text(actual: str, expected: str) -> bool:
    """The official harness's last resort: unordered sets of words, with numbers rounded.

    It passes wrong programs, and serves only to compare with published figures.
    """
    if _same_words(actual.split(), expected.split(), 1e-5, integers_exact=False):
        return True

    def bags(text: str, rounded: bool) -> set[frozenset[object]]:
        words = filter(None, map(str.split, text.splitlines()))
        return {
            frozenset(round(float(w), 3) if rounded and _NUMBER.fullmatch(w) else w for w in line)
            for line in words
        }

    return any(bags(actual, rounded) == bags(expected, rounded) for rounded in (False, True))


def same_result(actual: Any, expected: Any, tolerance: float) -> bool:
    """A call's value, which the data set often wraps in a list of one."""
    is_wrapped = isinstance(expected, list) and len(expected) == 1
    return _same_value(actual, expected, tolerance) or (
        is_wrapped and _same_value(actual, expected[0], tolerance)
    )


def _lines(text: str) -> list[str]:
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n").split("\n")


def _same_words(
    ours: list[str], theirs: list[str], tolerance: float, integers_exact: bool = True
) -> bool:
    def same(actual: str, expected: str) -> bool:
        if not (_NUMBER.fullmatch(actual) and _NUMBER.fullmatch(expected)):
            return False
        is_integer = integers_exact and _INTEGER.fullmatch(expected)
        if is_integer and (_INTEGER.fullmatch(actual) or len(expected) > 15):
            return False  # "007" is not "7", and a float cannot vouch for so many digits.
        return _close(float(actual), float(expected), 0 if is_integer else tolerance, tolerance)

    return len(ours) == len(theirs) and all(
        a == b or same(a, b) for a, b in zip(ours, theirs, strict=True)
    )


def _same_value(actual: Any, expected: Any, tolerance: float) -> bool:
    if actual == expected:
        return True
    if isinstance(actual, list) and isinstance(expected, list):
        return len(actual) == len(expected) and all(
            _same_value(a, b, tolerance) for a, b in zip(actual, expected, strict=True)
        )
    if isinstance(actual, dict) and isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            _same_value(actual[k], expected[k], tolerance) for k in actual
        )
    kinds = {type(actual), type(expected)}
    if float not in kinds or not kinds <= {float, int}:
        return False
    return _close(actual, expected, tolerance if isinstance(expected, float) else 0, tolerance)


def _close(actual: float, expected: float, relative: float, absolute: float) -> bool:
    try:
        return math.isfinite(expected) and math.isclose(
            actual, expected, rel_tol=relative, abs_tol=absolute
        )
    except OverflowError:
        return False


def resemblance(actual: str, expected: str) -> str:
    """How a rejected output is like the expected one, as another right answer would be."""
    ours, theirs = (_WORD.findall(text) for text in (actual, expected))
    if ours != theirs and sorted(ours) == sorted(theirs):
        return REORDERED
    if len(theirs) < 2:  # Any wrong number has the shape of the right one.
        return ""
    shapes = ([len(_WORD.findall(line)) for line in _lines(text)] for text in (actual, expected))
    return SAME_SHAPE if next(shapes) == next(shapes) and ours != theirs else ""
