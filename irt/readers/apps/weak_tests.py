"""Finds the problems whose hidden tests a wrong program can pass, without running anything.

A test is an input with its expected output. Each is text, a list of lines, or a call's values.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from irt.data.columns import ALL_SHOWN, DOING_NOTHING, ONE_OUTPUT

Test = tuple[Any, Any]

_LEAST_WITH_ONE_OUTPUT = 3  # Two tests may well have one answer by chance.
_MOST_TEXT_PER_CHARACTER = 3  # of the statement. A longer test cannot be in it, and is not sought.
_NO_VALUES = (None, [None])
# A number, a word or a sign. Brackets, commas and quotes differ between a test and its example.
_TOKEN = re.compile(r"""-?\d+(?:\.\d+)?|\w+|[^\s\w,;:=()\[\]{}"'`]""")
# In an example, words such as "Output" or an argument's name may part two values. A number may
# not, nor the word that starts the next example.
_FILLER = r"(?:(?!-?\d|input |example )\S+ ){0,12}?"
_USED = " 0-0 "  # in place of an example that a test has matched; no token is like it


def weakness_of(statement: str, tests: Sequence[Test]) -> str | None:
    """Return one of `irt.data.columns.WEAKNESSES` that the tests have, or None."""
    if not tests:
        return None
    outputs = [output for _, output in tests]
    if all(map(_is_nothing, outputs)):
        return DOING_NOTHING
    if all(_is_nothing(test_input) or test_input == [] for test_input, _ in tests):
        return None  # With no input, the right program gives just one output.
    if _are_all_shown(tests, statement):
        return ALL_SHOWN
    first = _as_text(outputs[0]).split()
    is_constant = all(_as_text(output).split() == first for output in outputs)
    return ONE_OUTPUT if is_constant and len(tests) >= _LEAST_WITH_ONE_OUTPUT else None


def _is_nothing(value: Any) -> bool:
    return value in _NO_VALUES or (isinstance(value, str) and not value.strip())


def _are_all_shown(tests: Sequence[Test], statement: str) -> bool:
    """Tell whether the statement has each test's input, and then its output, in a place of its own.

    If places could overlap, one example's output and the next one's input would pass for a test.
    """
    words = f" {_spaced_tokens(statement)}"
    found = set()
    for test_input, output in tests:
        arguments = test_input if isinstance(test_input, list) else [test_input]
        texts = [_as_text(value) for value in (*arguments, output)]
        if sum(map(len, texts)) > _MOST_TEXT_PER_CHARACTER * len(statement):
            return False
        parts = [re.escape(tokens) for tokens in map(_spaced_tokens, texts) if tokens]
        # The groups are atomic, since a test of many like lines would otherwise take for ever.
        pattern = " " + "".join(parts[:1] + [f"(?>{_FILLER}{part})" for part in parts[1:]])
        if pattern not in found:
            words, n_matches = re.subn(pattern, _USED, words, count=1)
            if not (parts and n_matches):
                return False
            found.add(pattern)
    return True


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _spaced_tokens(text: str) -> str:
    """Write each token in lower case, with a space after it."""
    return "".join(f"{token} " for token in _TOKEN.findall(text.lower()))
