"""Compares a program's output with the expected one as APPS's official harness does."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

_DECIMAL_PLACES = 3


@dataclass(frozen=True)
class _Opaque:
    """A returned value of a type that JSON lacks, such as a set. It equals no expected value."""

    type_name: str


def text_matches(printed: str, expected: str) -> bool:
    """Compare printed text. It passes if it is equal, apart from space at the ends of lines.

    It also passes, without its blank lines, in any of three ways that let wrong outputs through:

    - Each line is one number, and |printed - expected| <= 1e-8 + 1e-5 |expected|.
    - The two have the same set of lines, where a line is a set of words.
    - All words are numbers, and that holds once they are rounded to three places.
    """
    printed_lines = printed.splitlines()
    if "\n".join(line.strip() for line in printed_lines).strip() == expected.strip():
        return True
    if "\n".join(printed_lines).strip() == expected.strip():
        return True
    expected_lines = [line.strip() for line in expected.split("\n") if line]
    if printed_lines == expected_lines:
        return True

    printed_lines = [line for line in printed_lines if line]
    if _are_close_numbers(printed_lines, expected_lines):
        return True
    # An expected line of only spaces stays, as an empty set, and so is never matched.
    printed_words = [line.split() for line in printed_lines if line.strip()]
    expected_words = [line.split() for line in expected_lines]
    if _as_sets(printed_words) == _as_sets(expected_words):
        return True
    try:
        return _as_sets(map(_rounded, printed_words)) == _as_sets(map(_rounded, expected_words))
    except ValueError:
        return False


def _are_close_numbers(printed_lines: list[str], expected_lines: list[str]) -> bool:
    try:
        printed = [float(line) for line in printed_lines]
        expected = [float(line) for line in expected_lines]
    except ValueError:
        return False
    with np.errstate(all="ignore"):
        return len(printed) == len(expected) and bool(np.allclose(printed, expected))


def _as_sets(lines: Iterable[Iterable[object]]) -> set[frozenset[object]]:
    return {frozenset(words) for words in lines}


def _rounded(words: list[str]) -> list[float]:
    return [round(float(word), _DECIMAL_PLACES) for word in words]


def value_matches(returned: Any, expected: Any) -> bool:
    """Compare a function's value by `==`, with no tolerance.

    It passes if it equals the expected value or, where that is a list, its first entry. A tuple
    counts as a list only at the top, or one level down if the first entry there is a tuple.

    Raises:
        ValueError, IndexError: If an array makes it ambiguous. The harness counts that as a crash.
    """
    expected = _with_integer_keys(expected)
    if isinstance(returned, tuple):
        returned = list(returned)
    is_equal = returned == expected
    if not (isinstance(expected, list) and expected):
        return bool(is_equal.item(0) if isinstance(is_equal, np.ndarray) else is_equal)
    is_equal = is_equal or returned == expected[0]
    if isinstance(is_equal, np.ndarray):
        return bool(is_equal.item(0))
    with suppress(LookupError, TypeError):
        if not is_equal and isinstance(returned[0], tuple):
            return bool([list(entry) for entry in returned] == expected[0])
    return bool(is_equal)


def _with_integer_keys(expected: Any) -> Any:
    """Make a list of one of an expected map, or of a list's first, if all its keys are integers."""
    first = expected[0] if isinstance(expected, list) and expected else expected
    if isinstance(first, dict):
        with suppress(ValueError):
            return [{int(key): value for key, value in first.items()}]
    return expected


def untagged(value: Any) -> Any:
    """Rebuild a returned value from what `driver.tagged` made of it."""
    match value:
        case list():
            return [untagged(entry) for entry in value]
        case {"tuple": entries}:
            return tuple(untagged(entries))
        case {"dict": pairs}:
            return dict(untagged(pairs))
        case {"array": entries}:
            return np.array(untagged(entries))[()]  # This makes a scalar of one with no axes.
        case {"other": type_name}:
            return _Opaque(type_name)
    return value
