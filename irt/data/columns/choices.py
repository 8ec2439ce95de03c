"""The choices of a multiple-choice item, however they were written down.

The items' column `choices` holds them as text: a list or a mapping, in JSON or as Python or NumPy
prints it. A choice's label is what an answer calls it, such as `B` or `1`.
"""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from string import ascii_lowercase, ascii_uppercase
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Floats
from irt.data.columns.answers import accepted_keys, normal_form
from irt.io.ids import TEXT, as_text, text_of
from irt.io.tables.names import key_of

_QUOTED_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]""", re.S)
# The word before the letter in `choice_a` or `option_b`. It does not match the plural
# headings `choices` and `options`.
_WORD_BEFORE_LETTER = re.compile("^(choice|option)(?=[^s]$)")


def with_choices(items: pd.DataFrame) -> pd.DataFrame:
    """Add the column `choices`, from one named `options` or from the columns A, B, C and so on.

    Lettered columns count only if A and B are both there, and the items have a `text` or a `key`.
    They are read up to the first letter that is missing. A column `choices` is left as it is.
    """
    if "choices" in items:
        return items
    headings = {_WORD_BEFORE_LETTER.sub("", key_of(str(name))): name for name in items}
    for word in ("choices", "options"):
        if word in headings:
            return items.assign(choices=items[headings[word]])
    letters = list(takewhile(lambda letter: letter in headings, ascii_lowercase))
    are_questions = "text" in items or "key" in items
    if len(letters) < 2 or not are_questions:
        return items
    texts = pd.DataFrame({letter: as_text(items[headings[letter]]).array for letter in letters})
    stored = [_as_json(row) for row in texts.fillna("").itertuples(index=False)]
    return items.assign(choices=pd.Series(stored, items.index, TEXT))


def chance_of_guessing(items: pd.DataFrame) -> Floats:
    """Return 1 / each item's number of choices, or 0 where it has fewer than two."""
    items = with_choices(items)
    if "choices" not in items:
        return np.zeros(len(items))
    n_choices = np.array([len(labelled_choices(choices, None)) for choices in items["choices"]])
    return np.asarray((n_choices > 1) / np.maximum(n_choices, 1))


def labelled_choices(stored: object, key: str | None) -> dict[str, str]:
    """Return the text of each choice under its label, from a value of the column `choices`.

    A mapping has its own labels. A list is labelled by letters, or by numbers from 0 if it is
    longer than the alphabet or the item's `key`, its right answer, is a number that is not the text
    of a choice.
    """
    choices = parsed_choices(stored) if isinstance(stored, str) else []
    if isinstance(choices, dict):
        if isinstance(choices.get("text"), list):  # ARC has {"label": [...], "text": [...]}.
            labels = choices.get("label", ascii_uppercase)
            choices = dict(zip(labels, choices["text"], strict=False))
        return {str(label): text_of(text) for label, text in choices.items()}
    texts = [text_of(choice) for choice in choices]
    key_is_position = any(
        answer.isdecimal() and answer not in texts for answer in accepted_keys(key)
    )
    if key_is_position or len(texts) > len(ascii_uppercase):
        return {str(position): text for position, text in enumerate(texts)}
    return dict(zip(ascii_uppercase, texts, strict=False))


def label_of(answer: str, choices: dict[str, str]) -> str | None:
    """Return the label of the choice that an answer names, by its label or else by its text."""
    wanted = normal_form(answer)
    by_label = (label for label in choices if normal_form(label) == wanted)
    by_text = (label for label, text in choices.items() if normal_form(text) == wanted)
    return next(by_label, None) or next(by_text, None)


def parsed_choices(text: str) -> list[Any] | dict[Any, Any]:
    """Parse a list or a mapping. Any other text is one choice, with an empty label."""
    source = _with_commas(text)
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),  # Python warns of stray backslashes.
        ):
            value = parse(source)
            if isinstance(value, dict):
                return value
            if isinstance(value, list | tuple):
                return list(value)
    return {"": text}


def without_choices(text: str, choices: dict[str, str]) -> str:
    """Take out of an item's text the lines of choices, `A. ...`, that logs put at its end."""
    lines = "".join(f"\n{label}. {choice}" for label, choice in choices.items())
    return text.replace(lines, "")


def _as_json(row: Iterable[str]) -> str | None:
    """Return one item's choices as JSON, without the empty ones at the end. None if all are."""
    choices = list(row)
    while choices and not choices[-1]:
        choices.pop()
    return json.dumps(choices, ensure_ascii=False) if choices else None


def _with_commas(text: str) -> str:
    """Put commas into strings as NumPy prints them, `['a' 'b']`, which Python would join."""
    outline = _QUOTED_STRING.sub("\0", text)
    if re.fullmatch(r"\[\s*\0(\s+\0)+\s*\]", outline):
        return f"[{', '.join(_QUOTED_STRING.findall(text))}]"
    return text
