"""Small pieces of English for messages."""

import re
from collections.abc import Callable, Iterable

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


BLANK = "–"  # for a figure that is not known


def span(low: float, high: float, shown: Callable[[float], str], joint: str = " to ") -> str:
    """`68.1 to 74.3`, or one figure if both are shown alike."""
    return joint.join(dict.fromkeys(map(shown, (low, high)))) if low == low else BLANK


def count(number: float, noun: str, plural: str | None = None) -> str:
    """`1 item`, `1,200 items`."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def percent(share: float | None, places: int = 1) -> str:
    """`12.5%`. Only all is 100% and only none is 0%, so a share near either is `>99%` or `<1%`."""
    if share is None or share != share:
        return BLANK
    least = 10.0 ** -(places + 2)
    if 1e-12 < share <= least / 2:
        return f"<{least:.{places}%}"
    if 1e-12 < 1 - share <= least / 2 + 1e-12:
        return f">{1 - least:.{places}%}"
    return f"{share:.{places}%}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def printable(text: str) -> str:
    """Users' text with nothing in it that a terminal would act on."""
    return _CONTROL.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Each run of spaces and unprintable characters becomes one space."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def with_breaks_shown(text: str) -> str:
    """On one line, where the lines matter, as in a program's output."""
    return one_line(text.replace("\n", " ⏎ "))


def slug(text: str, joint: str) -> str:
    """For a file's name. It is empty if the text has no plain letter or digit."""
    return joint.join(re.findall(r"[a-z0-9]+", text.lower()))[:60]


def tier_name(tier: str) -> str:
    """`tier 2`, but `interview`."""
    return f"tier {tier}" if len(tier) < 3 else tier


def quoted(value: object) -> str:
    return '"' + shortened(str(value), 80) + '"'


def listing(values: Iterable[object], most: int = 5, last: str = "and", length: int = 80) -> str:
    """`a, b and c`, or `a, b and 12 more`."""
    words = [shortened(str(value), length) for value in values]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words) or "none"
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def size(n_bytes: int) -> str:
    return f"{n_bytes / 2**30:g} GiB" if n_bytes >= 2**30 else f"{n_bytes / 2**20:g} MiB"


def without_signs(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def likest_first(values: Iterable[str], typed: Iterable[str]) -> list[str]:
    """Those that contain what was typed, apart from case and signs, and then the rest."""
    parts = [part for text in typed if (part := without_signs(text.casefold()))]
    return sorted(values, key=lambda v: not any(p in without_signs(v.casefold()) for p in parts))
