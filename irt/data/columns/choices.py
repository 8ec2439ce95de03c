"""The choices of a multiple-choice item, however they were written down."""

import ast
import json
import re
import warnings
from contextlib import suppress
from itertools import takewhile
from string import ascii_uppercase
from typing import Any

import pandas as pd

from irt.data.columns.answers import accepted_keys, normal_form
from irt.io.labels import TEXT, as_text, text_of
from irt.io.tables.names import key_of

_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]""", re.S)


def with_choices(items: pd.DataFrame) -> pd.DataFrame:
    """With a column `choices`, from one named `options` or from the columns A, B, C and so on."""
    headings = {re.sub("^(choice|option)(?=[^s]$)", "", key_of(str(name))): name for name in items}
    if "choices" in items:
        return items
    if named := [headings[name] for name in ("choices", "options") if name in headings]:
        return items.assign(choices=items[named[0]])
    letters = list(takewhile(headings.__contains__, ascii_uppercase.lower()))
    if len(letters) < 2 or not {"text", "key"} & set(items.columns):
        return items
    columns = [as_text(items[headings[letter]]).fillna("") for letter in letters]
    rows = ("\0".join(row).rstrip("\0").split("\0") for row in zip(*columns, strict=True))
    return items.assign(
        choices=pd.Series(
            [json.dumps(r, ensure_ascii=False) if any(r) else None for r in rows],
            items.index,
            TEXT,
        )
    )


def labelled_choices(stored: object, key: str | None) -> dict[str, str]:
    """Each choice under its letter, or under its number from 0 where the key is such a number."""
    choices = parsed_choices(stored) if isinstance(stored, str) else []
    if isinstance(choices, dict):
        if isinstance(choices.get("text"), list):  # as in ARC
            choices = dict(
                zip(choices.get("label", ascii_uppercase), choices["text"], strict=False)
            )
        return {str(label): text_of(text) for label, text in choices.items()}
    texts, keys = [text_of(choice) for choice in choices], accepted_keys(key)
    is_numbered = len(texts) > len(ascii_uppercase) or any(
        k.isdecimal() and k not in texts for k in keys
    )
    return {str(k) if is_numbered else ascii_uppercase[k]: text for k, text in enumerate(texts)}


def label_of(answer: str, choices: dict[str, str]) -> str | None:
    """The choice that an answer names, by its label or else by its text."""
    wanted = normal_form(answer)
    by_label = (label for label in choices if normal_form(label) == wanted)
    by_text = (label for label, text in choices.items() if normal_form(text) == wanted)
    return next(by_label, None) or next(by_text, None)


def parsed_choices(text: str) -> list[Any] | dict[Any, Any]:
    """From JSON, Python or NumPy. Anything else is one piece of text."""
    # NumPy leaves out the commas, and Python would join such strings into one.
    is_array = re.fullmatch(r"\[\s*\0(\s+\0)+\s*\]", _STRING.sub("\0", text))
    source = f"[{', '.join(_STRING.findall(text))}]" if is_array else text
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            if isinstance(value := parse(source), list | tuple | dict):
                return value if isinstance(value, dict) else list(value)
    return {"": text}


def without_choices(text: str, choices: dict[str, str]) -> str:
    """Logs have the choices at the end of the text too."""
    return text.replace("".join(f"\n{label}. {one}" for label, one in choices.items()), "")
