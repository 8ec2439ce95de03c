"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from irt.text.phrases import printable


def escape(text: object) -> str:
    """One line with no markup, HTML, link or mention."""
    line = printable(" ".join(str(text).split()))
    line = re.sub(
        r"([\\`*_\[\]|~#!$<>&{}]|^[-+=](?!\d)|(?<=^\d)[.)](?= )|:(?=//)|(?<=www)\.)", r"\\\1", line
    )
    return line.replace("@", "@&#8203;")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(map(escape, row)) for row in (header, *rows)]
    return escaped_table(cells[0], cells[1:], [True] * len(header))


def escaped_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], is_text: Sequence[bool]
) -> str:
    lines = [header, ["---" if left else "---:" for left in is_text], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
