"""Markdown in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

from irt.text.phrases import printable

_MARKUP = re.compile(
    r"""
    [\\`*_\[\]|~\#!$<>&{}]  # a sign that has a meaning anywhere
    | ^[-+=](?!\d)          # the start of a list or a rule, but not a number's sign
    | :(?=//)               # what would make a link of https://...
    | (?<=www)\.            # or of www....
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)] )")  # as in "12. ", which would start a numbered list
_ZERO_WIDTH_SPACE = "&#8203;"  # After an @, it keeps a site from notifying that user.


def escape(text: object) -> str:
    """Return one line that shows as this text, with no markup, HTML, link or mention."""
    line = printable(" ".join(str(text).split()))
    line = _MARKUP.sub(r"\\\g<0>", line)
    line = _LIST_NUMBER.sub(r"\1\\\2", line)
    return line.replace("@", "@" + _ZERO_WIDTH_SPACE)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Write a table of text, escaping every cell."""
    return escaped_table(
        header=[escape(heading) for heading in header],
        rows=[[escape(cell) for cell in row] for row in rows],
        is_text=[True] * len(header),
    )


def escaped_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], is_text: Sequence[bool]
) -> str:
    """Write a table whose cells are already escaped. Columns that are not text go to the right."""
    alignments = ["---" if is_left else "---:" for is_left in is_text]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, alignments, *rows))
