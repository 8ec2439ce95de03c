"""LaTeX in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from irt.text.phrases import one_line

_SPELT = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
    "…": r"\ldots{}",
    **{sign: f"{{{sign}}}" for sign in "[]*"},  # After a row's end they would be its options.
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
}


def escape(text: object) -> str:
    spelt = "".join(_SPELT.get(c, c) for c in one_line(str(text)))
    spelt = re.sub(r'(?<![^\s(])"', "``", spelt).replace('"', "''")
    return re.sub(r"-(?=-)", "-{}", spelt).replace("–", "--")


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    is_text: Sequence[bool],
    groups: Sequence[str],
) -> str:
    """Of `rows` that are already escaped. It needs the package booktabs."""
    spans, rules, end = [], [], 0
    for group, members in groupby(groups):
        start, end = end + 1, end + len(list(members))
        spans.append(rf"\multicolumn{{{end + 1 - start}}}{{c}}{{{escape(group)}}}")
        rules += [rf"\cmidrule(lr){{{start}-{end}}}"] * bool(group)
    over, head, *body = (" & ".join(row) + r" \\" for row in (spans, map(escape, header), *rows))
    columns = "".join("l" if left else "r" for left in is_text)
    top = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", *[over, " ".join(rules)] * bool(rules)]
    return "\n".join([*top, head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"])


def within_line(text: str) -> str:
    """Shrunk only if it is wider. It needs the package graphicx."""
    return r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%" + f"\n{text}}}"
