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
_NOTHING_RETURNED = (None, [None])
# A number, a word or a sign. Brackets, commas and quotes differ between a test and its example.
_TOKEN = re.compile(r"""-?\d+(?:\.\d+)?|\w+|[^\s\w,;:=()\[\]{}"'`]""")
# In an example, words such as "Output" or an argument's name may part two values. Numbers may not.
_FILLER = r"(?:(?!-?\d)\S+ ){0,12}?"


def weakness_of(statement: str, tests: Sequence[Test]) -> str | None:
    """Return one of `irt.data.columns.WEAKNESSES` that the tests have, or None."""
    if not tests:
        return None
    outputs = [output for _, output in tests]
    if all(map(_is_nothing, outputs)):
        return DOING_NOTHING
    words = f" {_spaced_tokens(statement)}"
    if all(_is_shown(test, words) for test in tests):
        return ALL_SHOWN
    first = _as_text(outputs[0]).split()
    is_constant = all(_as_text(output).split() == first for output in outputs)
    return ONE_OUTPUT if is_constant and len(tests) >= _LEAST_WITH_ONE_OUTPUT else None


def _is_nothing(output: Any) -> bool:
    return output in _NOTHING_RETURNED or (isinstance(output, str) and not output.strip())


def _is_shown(test: Test, words: str) -> bool:
    """Tell whether the statement's `words` have the test's input, and then its output."""
    test_input, output = test
    arguments = test_input if isinstance(test_input, list) else [test_input]
    texts = [_as_text(value) for value in (*arguments, output)]
    if sum(map(len, texts)) > 3 * len(words):  # This spares the search of a huge test.
        return False
    parts = [re.escape(tokens) for tokens in map(_spaced_tokens, texts) if tokens]
    return bool(parts) and re.search(" " + _FILLER.join(parts), words) is not None


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _spaced_tokens(text: str) -> str:
    """Write each token in lower case, with a space after it."""
    return "".join(f"{token} " for token in _TOKEN.findall(text.lower()))
