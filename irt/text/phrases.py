"""Small pieces of English for messages and tables, and ways to make a user's text fit in them."""

import math
import re
from collections.abc import Callable, Iterable

from irt.limits import GIB, MIB

BLANK = "–"  # stands for a figure that is not known

_ROUNDING_ERROR = 1e-12
_LONGEST_QUOTATION = 80
_LONGEST_SLUG = 60
_LONGEST_BARE_TIER = 2  # A name such as "2" or "L3" does not say that it is a tier's.
_ACTED_ON_BY_TERMINALS = re.compile(
    r"""
    [\x00-\x08\x0b-\x1f\x7f-\x9f]       # control characters, apart from tab and line feed
    | [\u202a-\u202e\u2066-\u2069]      # marks that turn the direction of the text
    """,
    re.VERBOSE,
)


def count(number: float, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun: `1 item`, `1,200 items`. The plural adds an s by default."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,.0f} {plural or noun + 's'}"


def percent(share: float | None, places: int = 1) -> str:
    """Write a share from 0 to 1 as `12.5%`, or as `BLANK` if it is not known.

    Only all is 100%, and only none is 0%. What would merely round to those is `>99.9%` or `<0.1%`.
    """
    if share is None or math.isnan(share):
        return BLANK
    last_digit = 10.0 ** -(places + 2)
    if _ROUNDING_ERROR < share <= last_digit / 2:
        return f"<{last_digit:.{places}%}"
    if _ROUNDING_ERROR < 1 - share <= last_digit / 2 + _ROUNDING_ERROR:
        return f">{1 - last_digit:.{places}%}"
    return f"{share:.{places}%}"


def span(low: float, high: float, shown: Callable[[float], str], joint: str = " to ") -> str:
    """Write a range as `68.1 to 74.3`, or as one figure if `shown` writes both ends alike.

    It is `BLANK` if `low` is not known.
    """
    if math.isnan(low):
        return BLANK
    start = shown(low)
    end = shown(high)
    return start if start == end else f"{start}{joint}{end}"


def size(n_bytes: int) -> str:
    """Write a size as `256 MiB` or `2 GiB`."""
    if n_bytes >= GIB:
        return f"{n_bytes / GIB:g} GiB"
    return f"{n_bytes / MIB:g} MiB"


def listing(values: Iterable[object], most: int = 5, last: str = "and", length: int = 80) -> str:
    """Write values as `a, b and c`, or as `a, b and 12 more`. No values at all are `none`.

    Args:
        most: How many to name before the others are counted. A single other is named too.
        last: The word before the last value.
        length: The number of characters to which each value is cut.
    """
    words = [shortened(str(value), length) for value in values]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words) or "none"
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def capitalised(text: str) -> str:
    """Make the first letter a capital. Unlike `str.capitalize`, it leaves the others alone."""
    return text[:1].upper() + text[1:]


def tier_name(tier: str) -> str:
    """Name a benchmark's level of difficulty in a sentence: `tier 2`, but `interview`."""
    return f"tier {tier}" if len(tier) <= _LONGEST_BARE_TIER else tier


def quoted(value: object) -> str:
    """Put a value in double quotes for a message, cut short if it is long."""
    return f'"{shortened(str(value), _LONGEST_QUOTATION)}"'


def shortened(text: str, length: int) -> str:
    """Cut text to at most `length` characters. If any was cut, the last of them is `…`."""
    return text if len(text) <= length else text[: length - 1] + "…"


def printable(text: str) -> str:
    """Replace each character that a terminal would act on with Unicode's replacement character."""
    return _ACTED_ON_BY_TERMINALS.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Turn each run of spaces and unprintable characters into one space, and strip both ends."""
    spaced = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(spaced.split())


def with_breaks_shown(text: str) -> str:
    """Put text on one line with `⏎` for each break, as for a program's output."""
    return one_line(text.replace("\n", " ⏎ "))


def slug(text: str, joint: str) -> str:
    """Make a file's name of the text's ASCII letters and digits. With none, it is empty.

    `slug("GPT 4.1", "-")` is `gpt-4-1`. It is cut to 60 characters.
    """
    words = re.findall(r"[a-z0-9]+", text.lower())
    return joint.join(words)[:_LONGEST_SLUG]


def without_signs(text: str) -> str:
    """Keep only the letters and digits."""
    return re.sub(r"[\W_]+", "", text)


def likest_first(values: Iterable[str], typed: Iterable[str]) -> list[str]:
    """Move to the front the values that contain something typed, apart from case and signs."""
    sought = {without_signs(text.casefold()) for text in typed} - {""}
    alike = []
    others = []
    for value in values:
        letters = without_signs(value.casefold())
        if any(part in letters for part in sought):
            alike.append(value)
        else:
            others.append(value)
    return alike + others
