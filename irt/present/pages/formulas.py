"""Finds the TeX in the texts of tasks, and converts it to MathML for a page.

A formula goes to the page as a tree of lists, `[tag, attributes, *children]`, and the script
shared/prose.js builds it node by node. No markup from a task is ever parsed by the browser, and
only the tags and attributes listed here can occur.
"""

import html
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

Tree = list[Any]

# The script finds formulas by the same pattern, so it keeps to what Python and JavaScript share.
# Lengths are bounded, so that a delimiter that is never closed cannot take in the rest of a text.
_IN_THREE_DOLLARS = r"\$\$\$[^$]{1,300}\$\$\$"
_IN_TWO_DOLLARS = r"\$\$[^$]{1,600}\$\$"
_IN_ROUND_BRACKETS = r"\\\(.{1,300}?\\\)"
_IN_SQUARE_BRACKETS = r"\\\[[^$]{1,600}?\\\]"
# Single dollar signs are often money, as in "$5 or $6", or a shell's, as in "$A/$B". So a formula
# between them has no space at either end, or else has a space at both and a \, _ or ^ within. And
# the closing sign does not start a number or a name.
_UNSPACED = r"[^\s$](?:[^$\n]{0,300}[^\s$])?"
_SPACED_TEX = r" [^$\n]{0,150}[\\_^][^$\n]{0,150} "
_IN_SINGLE_DOLLARS = r"(?<!\\)\$" + f"(?:{_UNSPACED}|{_SPACED_TEX})" + r"\$(?![0-9A-Za-z_{(])"
_FORMULA = "|".join(
    [
        _IN_THREE_DOLLARS,
        _IN_TWO_DOLLARS,
        _IN_ROUND_BRACKETS,
        _IN_SQUARE_BRACKETS,
        _IN_SINGLE_DOLLARS,
    ]
)

_MOST_FORMULAS = 15_000
# A % would start a comment and hide the rest, and a macro can expand without end.
_COMMENT_OR_MACRO = re.compile(r"(?<!\\)%|\\(def|(re)?new)")
# Unless it has a \text command, a "formula" with three words in a row is taken for prose.
_THREE_PLAIN_WORDS = re.compile(r"(?<![\\\w])[a-z]{3,} [a-z]{2,} [a-z]{3,}")
# The converter leaves a command that it does not know in the text, as it was written.
_UNCONVERTED_COMMAND = re.compile(r"\\\w")
_ALLOWED_TAGS = {
    *("math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom"),
    *("msub", "msup", "msubsup", "mover", "munder", "munderover"),
    *("mfrac", "msqrt", "mroot", "mtable", "mtr", "mtd"),
}
_ALLOWED_ATTRIBUTES = ("mathvariant", "stretchy", "linethickness", "width", "accent")


def formulas_in(texts: Iterable[str]) -> dict[str, Any]:
    """Return the `pattern` that finds formulas, and the `trees` of those that these texts have.

    A tree is keyed by its formula as it was written, with its delimiters. A formula that cannot be
    converted is left out, and the page shows it as it was written. So is any that is not among the
    15,000 most used, which bounds the size of the page.
    """
    uses = Counter(formula for text in texts for formula in re.findall(_FORMULA, text))
    trees = {}
    for formula, _ in uses.most_common(_MOST_FORMULAS):
        tree = _convert(formula)
        if tree is not None:
            trees[formula] = tree
    return {"pattern": _FORMULA, "trees": trees}


def _convert(formula: str) -> Tree | None:
    """Return a formula's tree, or None if it is unsafe, is really prose, or is not understood."""
    tex = _without_delimiters(formula)
    is_prose = "\\text" not in tex and _THREE_PLAIN_WORDS.search(tex)
    if is_prose or _COMMENT_OR_MACRO.search(tex):
        return None
    try:
        return _tree_of(convert_to_element(tex))
    except Exception:  # The converter raises many kinds, with no common base.
        return None


def _without_delimiters(formula: str) -> str:
    if formula.startswith("$"):
        return formula.strip("$")
    return formula[2:-2]  # A backslash and a bracket stand at each end.


def _tree_of(element: Element) -> Tree:
    """Return an element's tree. Raise ValueError if any part of it cannot be shown."""
    text = html.unescape(element.text or "")
    if element.tag not in _ALLOWED_TAGS or _UNCONVERTED_COMMAND.match(text):
        raise ValueError(element.tag)
    attributes = {
        name: element.attrib[name] for name in _ALLOWED_ATTRIBUTES if name in element.attrib
    }
    tree: Tree = [element.tag, attributes]
    if text:
        tree.append(text)
    tree.extend(_tree_of(child) for child in element)
    return tree
