"""Small pieces of English for messages."""

import re
from collections.abc import Iterable


def count(number: float, noun: str, plural: str | None = None) -> str:
    """`1 item`, `1,200 items`."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def one_line(text: str) -> str:
    """Each run of spaces and unprintable characters becomes one space."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def slug(text: str, joint: str) -> str:
    """For a file's name. It is empty if the text has no plain letter or digit."""
    return joint.join(re.findall(r"[a-z0-9]+", text.lower()))[:60]


def tier_name(tier: str) -> str:
    """`tier 2`, but `interview`."""
    return f"tier {tier}" if len(tier) < 3 else tier


def quoted(value: object) -> str:
    return '"' + shortened(str(value), 80) + '"'


def listing(values: Iterable[object], most: int = 5, last: str = "and") -> str:
    """`a, b and c`, or `a, b and 12 more`."""
    words = [shortened(str(value), 80) for value in values]
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words) or "none"
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def size(n_bytes: int) -> str:
    return f"{n_bytes / 2**30:g} GiB" if n_bytes >= 2**30 else f"{n_bytes / 2**20:g} MiB"
