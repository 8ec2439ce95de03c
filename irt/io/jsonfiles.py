"""JSON and JSON Lines, parsed so that nothing is lost and every failure names its place."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from irt import limits
from irt.errors import IrtError
from irt.io import files
from irt.text.phrases import quoted

T = TypeVar("T")

_NOT_BRACKETS = bytes(set(range(256)) - set(b'[]{}"'))
_SURROGATES = re.compile(
    r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE
)


def parse(content: bytes | str, place: object, numbers_as_text: bool = False) -> Any:
    """Parse one JSON value. `numbers_as_text` keeps numbers as typed, for ids."""
    text = content if isinstance(content, str) else files.decode(content, place)
    if text.count("[") + text.count("{") > limits.JSON_DEPTH:
        _check_depth(text, place)
    if "\\ud" in text or "\\uD" in text:  # Half a character cannot be stored as UTF-8.
        text = _SURROGATES.sub(lambda match: "\\ufffd" if match[1] else match[0], text)

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            for key, value in pairs:
                if mapping[key] != value:
                    raise IrtError(f"{place}: the key {quoted(key)} has two values. Keep one.")
        return mapping

    def long_integer(digits: str) -> int:
        if len(digits) > limits.INTEGER_DIGITS:
            raise IrtError(
                f"{place} has a number over the limit of {limits.INTEGER_DIGITS:,} digits. "
                "Remove it."
            )
        return int(Decimal(digits))

    numbers: dict[str, Any] = {"parse_int": str, "parse_float": str} if numbers_as_text else {}
    try:
        try:
            return json.loads(text, object_pairs_hook=without_repeats, **numbers)
        except json.JSONDecodeError:
            raise
        except ValueError:  # Python's own parser stops at 4,300 digits.
            return json.loads(text, object_pairs_hook=without_repeats, parse_int=long_integer)
    except json.JSONDecodeError as error:
        where = (
            f"line {error.lineno}, column {error.colno}"
            if "\n" in text
            else f"column {error.colno}"
        )
        raise IrtError(
            f"{place} is not valid JSON ({error.msg}: {where}). If it was cut short, write it "
            "again."
        ) from None


def load(path: Path) -> Any:
    return parse(files.read_bytes(path, limits.JSON_BYTES), path)


def rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of a JSON Lines file, streamed, with its place."""
    for number, line in enumerate(files.lines(path), 1):
        if line.strip("\ufeff \t\r"):
            place = f"{path}, line {number}"
            row = parse(line.removeprefix("\ufeff").rstrip(), place)
            if not isinstance(row, dict):
                raise IrtError(f"{place} is not a JSON object. Write one object on each line.")
            yield place, row


def first_row(path: Path) -> dict[str, Any]:
    return next((row for _, row in rows(path)), {})


@contextmanager
def shaped_like(place: object, kind: str) -> Iterator[None]:
    """Report a missing field, or one of the wrong type, as a fault of the file."""
    try:
        yield
    except KeyError as error:
        raise IrtError(f"{place} lacks the field {error}. Check that it is {kind}.") from None
    except (TypeError, AttributeError, IndexError, ValueError, ArithmeticError):
        raise IrtError(
            f"{place} has a field of an unexpected type or length. Check that it is {kind}."
        ) from None


def each(read: Callable[[Any], T], records: Iterable[Any], place: object, kind: str) -> list[T]:
    """What `read` makes of each record of a list. A fault is reported with the record's number."""
    made = []
    for number, record in enumerate(records, 1):
        with shaped_like(f"{place}, record {number}", kind):
            made.append(read(record))
    return made


def _check_depth(text: str, place: object) -> None:
    plain = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(plain.translate(None, _NOT_BRACKETS), np.uint8)
    depth, in_string = 0, False
    for start in range(0, len(marks), 1 << 20):
        block = marks[start : start + (1 << 20)]
        quoted_ = np.logical_xor.accumulate(block == ord('"')) ^ in_string
        steps = np.isin(block, list(b"[{")).astype(np.int8) - np.isin(block, list(b"]}"))
        depths = depth + np.cumsum(steps * ~quoted_)
        if depths.max() > limits.JSON_DEPTH:
            raise IrtError(
                f"{place} nests deeper than the limit of {limits.JSON_DEPTH} levels. "
                "Check that it is the right file."
            )
        depth, in_string = int(depths[-1]), bool(quoted_[-1])
