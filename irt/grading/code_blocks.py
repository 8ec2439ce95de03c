"""Finds the blocks of code in a model's reply, by the rules of CommonMark.

A block lies between two *fences*, which `irt.grading.fences` mends first. If a reply has none, its
blocks are the stretches of code between its sentences.
"""

import re
import textwrap
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from irt.grading.fences import with_fences_mended
from irt.grading.python_text import is_sentence, starts_as_code, toggles_long_string

# HTML is off, since a tag would hide a fence on the line below it.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("inline")


class Block(NamedTuple):
    """A block of code.

    Attributes:
        language: The first word after its opening fence, in lower case, or "". A file's name
            that ends in `.py` stands for Python.
        code: Its text, without any indentation that all of its lines share.
        is_cut_off: Whether the reply ends before the block does.
    """

    language: str
    code: str
    is_cut_off: bool = False


def blocks_in(text: str) -> list[Block]:
    """Return the blocks that are not empty, in order."""
    mended = with_fences_mended(text).rstrip() + "\n"
    n_lines = mended.count("\n")
    fences = [token for token in _MARKDOWN.parse(mended) if token.type == "fence"]
    blocks = [_fenced_block(token, n_lines) for token in fences if token.content.strip()]
    return blocks or _unfenced_blocks(text)


def _fenced_block(token: Token, n_lines_in_text: int) -> Block:
    assert token.map
    first_line, end_line = token.map
    has_closing_fence = end_line - first_line == token.content.count("\n") + 2
    first_word = re.search(r"\w[\w.+/-]*", token.info.lower())
    language = first_word[0] if first_word else ""
    return Block(
        language="python" if language.endswith(".py") else language,
        code=_tidy(token.content),
        is_cut_off=not has_closing_fence and end_line >= n_lines_in_text,
    )


def _unfenced_blocks(text: str) -> list[Block]:
    """The text is cut only at sentences, so a program that does not compile stays whole."""
    stretches: list[list[str]] = [[]]
    is_in_string = False
    for line in text.split("\n"):
        if not is_in_string and is_sentence(line):
            stretches.append([])
        else:
            stretches[-1].append(line)
            is_in_string ^= toggles_long_string(line)
    codes = [_tidy("\n".join(lines)) for lines in stretches]
    return [Block("", code) for code in codes if starts_as_code(code)]


def _tidy(code: str) -> str:
    """Code that is not indented is left as it is, since `dedent` also empties blank lines."""
    code = code.strip("\n")
    return textwrap.dedent(code).strip("\n") if code[:1].isspace() else code
