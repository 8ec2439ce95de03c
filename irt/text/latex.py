"""LaTeX in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence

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


def table(header: Sequence[str], rows: Iterable[Sequence[object]], is_text: Sequence[bool]) -> str:
    """It needs the package booktabs."""
    head, *body = (" & ".join(map(escape, row)) + r" \\" for row in (header, *rows))
    columns = "".join("l" if left else "r" for left in is_text)
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
        ]
    )
