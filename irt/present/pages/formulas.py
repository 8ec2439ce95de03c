"""The TeX in tasks, as trees of MathML that the page's script builds node by node."""

import html
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

# The script uses this too, so it keeps to what both languages share. Between single dollar signs
# there is no space at either end, or else a sign of TeX. So "$5 or $6" is money, and "$A/$B" shell.
PATTERN = (
    r"\$\$\$[^$]{1,300}\$\$\$|\$\$[^$]{1,600}\$\$|\\\(.{1,300}?\\\)|\\\[[^$]{1,600}?\\\]"
    r"|(?<!\\)\$(?:[^\s$](?:[^$\n]{0,300}[^\s$])?| [^$\n]{0,150}[\\_^][^$\n]{0,150} )"
    r"\$(?![0-9A-Za-z_{(])"
)
_MOST_FORMULAS = 15_000
_PROSE = re.compile(r"(?<![\\\w])[a-z]{3,} [a-z]{2,} [a-z]{3,}")
_TAGS = (
    "math mrow mi mn mo mtext mspace mstyle msub msup msubsup mfrac msqrt mroot mover munder "
    "munderover mtable mtr mtd mpadded mphantom"
)
_ATTRIBUTES = ("mathvariant", "stretchy", "linethickness", "width", "accent")


def formulas_in(texts: Iterable[str]) -> dict[str, Any]:
    """By their source. What cannot be set is left out, and so shows as it was written."""
    found = Counter(source for text in texts for source in re.findall(PATTERN, text))
    trees = {source: _set(source) for source, _ in found.most_common(_MOST_FORMULAS)}
    return {"pattern": PATTERN, "trees": {source: tree for source, tree in trees.items() if tree}}


def _set(source: str) -> list[Any] | None:
    tex = source.strip("$") if source[0] == "$" else source[2:-2]
    # A % would start a comment, and a macro can grow without end.
    if re.search(r"(?<!\\)%|\\(def|(re)?new)", tex) or ("\\text" not in tex and _PROSE.search(tex)):
        return None
    try:
        return _tree(convert_to_element(tex))
    except Exception:  # The converter raises many kinds, with no common base.
        return None


def _tree(element: Element) -> list[Any]:
    text = html.unescape(element.text or "")
    if element.tag not in _TAGS.split() or re.match(r"\\\w", text):
        raise ValueError(element.tag)
    attributes = {name: element.attrib[name] for name in _ATTRIBUTES if name in element.attrib}
    return [element.tag, attributes, *filter(None, [text]), *map(_tree, element)]
