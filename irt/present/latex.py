"""LaTeX in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from irt.text.phrases import one_line

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
    "…": r"\ldots{}",
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    # At the start of a row, these would be taken as options of the \\ that ended the last.
    **{sign: "{" + sign + "}" for sign in "[]*"},
}
_OPENING_QUOTE = re.compile(r'(?<![^\s(])"')  # at the start, or after a space or a "("
_HYPHEN_BEFORE_ANOTHER = re.compile(r"-(?=-)")  # LaTeX would join the two into a dash.


def escape(text: object) -> str:
    """Return one line of LaTeX that prints as this text, with its double quotes curled."""
    escaped = "".join(_ESCAPES.get(character, character) for character in one_line(str(text)))
    escaped = _OPENING_QUOTE.sub("``", escaped).replace('"', "''")
    return _HYPHEN_BEFORE_ANOTHER.sub("-{}", escaped).replace("–", "--")


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    is_text: Sequence[bool],
    groups: Sequence[str],
) -> str:
    """Write a table, which needs the package booktabs.

    The cells of `rows` must already be escaped. `is_text` says which columns go to the left.
    `groups` has for each column a heading to share with its neighbours, or an empty text.
    """
    alignments = "".join("l" if is_left else "r" for is_left in is_text)
    lines = [
        rf"\begin{{tabular}}{{{alignments}}}",
        r"\toprule",
        *_group_headings(groups),
        _row(escape(heading) for heading in header),
        r"\midrule",
        *(_row(cells) for cells in rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines)


def within_line(text: str) -> str:
    """Shrink a table to the line, if it is wider. That needs the package graphicx."""
    return r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%" + f"\n{text}}}"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _group_headings(groups: Sequence[str]) -> list[str]:
    """Return the row of shared headings and the rules under them, or no lines if there are none."""
    if not any(groups):
        return []
    headings = []
    rules = []
    first = 1
    for group, members in groupby(groups):
        width = len(list(members))
        headings.append(rf"\multicolumn{{{width}}}{{c}}{{{escape(group)}}}")
        if group:
            rules.append(rf"\cmidrule(lr){{{first}-{first + width - 1}}}")
        first += width
    return [_row(headings), " ".join(rules)]
