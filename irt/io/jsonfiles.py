"""Reads JSON and JSON Lines within the limits in `irt.limits`. Every failure names its place.

`place` is always what a message should call the input, such as "runs.jsonl, line 3".
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from irt import limits
from irt.arrays import blocks
from irt.errors import IrtError
from irt.io import files
from irt.text.phrases import quoted

T = TypeVar("T")

_BYTE_ORDER_MARK = "\ufeff"
_ALL_BUT_BRACKETS_AND_QUOTES = bytes(set(range(256)) - set(b'[]{}"'))
_KEY = re.compile(rb'"(\w{1,40})"\s*:')
_BLOCK_BYTES = limits.MIB
_OVERLAP_BYTES = 256  # More than any key, so that one on the edge of two blocks is seen whole.
# JSON writes a rare character as two escapes, called surrogates. The first two choices here are
# matched only so that they are not taken for the third.
_SURROGATE_ESCAPE = re.compile(
    r"""
    \\\\                                            # an escaped backslash
    | \\ud[89ab][0-9a-f]{2} \\ud[c-f][0-9a-f]{2}    # both halves of a character
    | (?P<half> \\ud[89a-f][0-9a-f]{2} )            # one half alone
    """,
    re.VERBOSE | re.IGNORECASE,
)


def load(path: Path) -> Any:
    """Read a file that holds one JSON value."""
    return parse(files.read_bytes(path, limits.JSON_BYTES), path)


def rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield `(place, object)` for each line of a JSON Lines file that is not blank."""
    for number, line in enumerate(files.lines(path), 1):
        if not line.strip(_BYTE_ORDER_MARK + " \t\r"):
            continue
        place = f"{path}, line {number}"
        row = parse(line.removeprefix(_BYTE_ORDER_MARK).rstrip(), place)
        if not isinstance(row, dict):
            raise IrtError(f"{place} is not a JSON object. Write one object on each line.")
        yield place, row


def has_row_with(path: Path, *keys: str) -> bool:
    """Tell whether any line of a JSON Lines file has all of these keys."""
    wanted = set(keys)
    return wanted <= keys_in(path) and any(wanted <= row.keys() for _, row in rows(path))


def keys_in(path: Path) -> frozenset[str]:
    """Return the keys that occur anywhere in a JSON file, if they are single ASCII words.

    Nothing is parsed, so this is quick, takes little memory, and works on a file that is cut short.
    """
    keys: set[bytes] = set()
    text = b""
    with path.open("rb") as stream, files.unpacked(stream, path) as content:
        while content.tell() <= limits.JSON_BYTES and (block := content.read(_BLOCK_BYTES)):
            # Without its zero bytes, ASCII text in UTF-16 or UTF-32 reads as it does in UTF-8.
            text = text[-_OVERLAP_BYTES:] + block.replace(b"\0", b"")
            keys.update(_KEY.findall(text))
    return frozenset(key.decode() for key in keys)


def parse(content: bytes | str, place: object, numbers_as_text: bool = False) -> Any:
    """Parse one JSON value. `numbers_as_text` keeps numbers as they were typed, for ids.

    Unlike `json.loads`, this refuses a key that has two different values, and nesting that is over
    the limit. It takes integers of up to `limits.INTEGER_DIGITS` digits. A lone surrogate, which is
    one half of the pair of escapes for a rare character, is replaced with U+FFFD.
    """
    text = content if isinstance(content, str) else files.decode(content, place)
    _check_depth(text, place)
    text = _without_half_characters(text)
    try:
        return _loads(text, place, numbers_as_text)
    except json.JSONDecodeError as error:
        position = f"column {error.colno}"
        if "\n" in text:
            position = f"line {error.lineno}, {position}"
        raise IrtError(
            f"{place} is not valid JSON ({error.msg}: {position}). If it was cut short, write it "
            "again."
        ) from None


@contextmanager
def shaped_like(place: object, kind: str) -> Iterator[None]:
    """Report a missing field, or one of the wrong type, as a fault of the input.

    Within the block, a reader can take parsed JSON to have the shape that it expects. `kind` says
    what that is, such as "an APPS problem".
    """
    try:
        yield
    except KeyError as error:
        raise IrtError(f"{place} lacks the field {error}. Check that it is {kind}.") from None
    except (TypeError, AttributeError, IndexError, ValueError, ArithmeticError):
        raise IrtError(
            f"{place} has a field of an unexpected type or length. Check that it is {kind}."
        ) from None


def each(read: Callable[[Any], T], records: Iterable[Any], place: object, kind: str) -> list[T]:
    """Return what `read` makes of each record. A malformed one is reported by its number."""
    results = []
    for number, record in enumerate(records, 1):
        with shaped_like(f"{place}, record {number}", kind):
            results.append(read(record))
    return results


def write_json(path: Path, content: object) -> None:
    """Write strict, indented JSON, with the same bytes on every system."""
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def _loads(text: str, place: object, numbers_as_text: bool) -> Any:
    make_object = partial(_object_without_conflicts, place)
    if numbers_as_text:
        return json.loads(text, object_pairs_hook=make_object, parse_int=str, parse_float=str)
    try:
        return json.loads(text, object_pairs_hook=make_object)
    except json.JSONDecodeError:
        raise
    except ValueError:
        # Python's own parser stops at 4,300 digits. Ours is slower, so it is the second choice.
        make_integer = partial(_long_integer, place)
        return json.loads(text, object_pairs_hook=make_object, parse_int=make_integer)


def _object_without_conflicts(place: object, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        for key, value in pairs:
            if mapping[key] != value:
                raise IrtError(f"{place}: the key {quoted(key)} has two values. Keep one.")
    return mapping


def _long_integer(place: object, digits: str) -> int:
    if len(digits) > limits.INTEGER_DIGITS:
        raise IrtError(
            f"{place} has a number over the limit of {limits.INTEGER_DIGITS:,} digits. Remove it."
        )
    return int(Decimal(digits))


def _without_half_characters(text: str) -> str:
    """Replace each surrogate that stands alone, since it cannot be stored as UTF-8."""
    if "\\ud" not in text and "\\uD" not in text:
        return text
    return _SURROGATE_ESCAPE.sub(lambda match: "\\ufffd" if match["half"] else match[0], text)


def _check_depth(text: str, place: object) -> None:
    """Refuse nesting over the limit, before a recursive parser meets it.

    The depth at any point is the number of brackets opened, less those closed, outside strings.
    """
    if text.count("[") + text.count("{") <= limits.JSON_DEPTH:
        return
    # With escaped backslashes and quotes gone, every quote opens or closes a string.
    unescaped = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _ALL_BUT_BRACKETS_AND_QUOTES), np.uint8)

    depth_at_start = 0
    starts_in_string = False
    for block in blocks(len(marks)):
        is_quote = marks[block] == ord('"')
        is_in_string = np.logical_xor.accumulate(is_quote) ^ starts_in_string
        steps = np.where(np.isin(marks[block], list(b"[{")), 1, -1)
        steps[is_quote | is_in_string] = 0
        depths = depth_at_start + np.cumsum(steps)
        if depths.max() > limits.JSON_DEPTH:
            raise IrtError(
                f"{place} nests deeper than the limit of {limits.JSON_DEPTH} levels. "
                "Check that it is the right file."
            )
        depth_at_start = int(depths[-1])
        starts_in_string = bool(is_in_string[-1])
