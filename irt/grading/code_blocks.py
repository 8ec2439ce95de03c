"""Finds the blocks of code in a model's Markdown, by the rules of CommonMark.

A *fence* is a line of three or more backticks or tildes. One opens a block, and may name its
language, and another closes it. Models break those rules in a few ways, which are mended first:

- The prompt opened a block, so the reply starts with code and its first fence closes that.
- A fence shares its line with a sentence or with code.
- A fence is indented too far, or a block opens before the last has closed.
- There is no fence at all, but only code with sentences before or after it.
"""

import ast
import re
import textwrap
import warnings
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

# HTML is off, since a tag would hide a fence on the line below it.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("inline")
_FIRST_FENCE = re.compile(r"^ *(```+|~~~+) *(?P<language>\S*)", re.MULTILINE)
# Each misplaced fence, and the same on a line of its own. They are mended in this order.
_MISPLACED_FENCES = {
    r"```(python3?) +(.+?) *``` *$": r"\n```\1\n\2\n```",  # A whole block is on one line.
    r"(?<=[^\s`>]) *(```py(thon)?3?) *$": r"\n\1",  # It opens after a sentence.
    r"^(?=[^#`\n]*\w)([^#`\n]*[^\s`#:])``` *$": r"\1\n```",  # It closes after code.
    r"^``` +(?!py)(?=\w+[ .,!:])": "```\n",  # It closes before a sentence.
    r"^[ \t]+(?=```)": "",  # It is indented, perhaps too far.
    r"^```\n(python3?)$": r"```\1",  # Its language is on the next line.
}
_OPENS_PYTHON = re.compile(r"^```py", re.MULTILINE | re.IGNORECASE)
# A line with no indentation that starts with words, or with Markdown's emphasis or bullet.
_SENTENCE = re.compile(r"\*\*\w|[-*] \w|[A-Z][\w']*(:$|[,:]? [\w`]+[ .,:!])")
_LONG_QUOTES = re.compile(r"\"{3}|'{3}")
_LINES_TRIED = 50  # to find the end of a first statement, which may be a long docstring
_SIGNS_OF_CODE = (ast.Assign, ast.Call, ast.ClassDef, ast.FunctionDef, ast.Import, ast.ImportFrom)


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


def blocks_in(text: str, lenient: bool) -> list[Block]:
    """Return the fenced blocks in order or, if there are none, the code among the sentences.

    Only a `lenient` reading takes fences that share a line or are indented too far.
    """
    if lenient:
        for pattern, mended in _MISPLACED_FENCES.items():
            text = re.sub(pattern, mended, text, flags=re.MULTILINE | re.IGNORECASE)
    first_fence = _FIRST_FENCE.search(text)
    if first_fence and not first_fence["language"] and starts_as_code(text):
        text = f"{first_fence[1]}python\n{text}"

    text = text.rstrip() + "\n"
    tokens = _MARKDOWN.parse(text)
    fenced = [_fenced_block(token, text.count("\n")) for token in tokens if token.type == "fence"]
    if fenced:
        return [inner for block in fenced for inner in _blocks_within(block)]
    return _unfenced_blocks(text)


def parsed(code: str) -> ast.Module | None:
    """Parse Python without running it. Text that is too deep for the parser is not valid either."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of escapes such as "\d"
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def starts_as_code(text: str) -> bool:
    """Tell whether some of the first lines are Python that does more than name a thing.

    Comments alone do not count, since a heading looks like one. A sentence such as `Answer: yes`
    is valid Python too.
    """
    lines = textwrap.dedent(text).splitlines()
    first = next((n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#")), 0)
    for end in range(first + 1, min(first + _LINES_TRIED, len(lines)) + 1):
        start = "\n".join(lines[first:end])
        tree = parsed(start) or parsed(f"{start} pass")
        if tree and any(isinstance(node, _SIGNS_OF_CODE) for node in ast.walk(tree)):
            return True
    return False


def _blocks_within(block: Block) -> list[Block]:
    """Return the blocks in one of Markdown, or in one that was still open when the next began."""
    reopening = _OPENS_PYTHON.search(block.code)
    if block.language in ("markdown", "md"):
        text = f"{block.code}\n"
    elif reopening and parsed(block.code) is None:
        text = block.code[reopening.start() :] + ("\n" if block.is_cut_off else "\n```\n")
    else:
        return [block]
    fences = [token for token in _MARKDOWN.parse(text) if token.type == "fence"]
    return [_fenced_block(token, text.count("\n")) for token in fences] or [block]


def _unfenced_blocks(text: str) -> list[Block]:
    """Return each stretch of lines between sentences that starts as code.

    It is cut only at a sentence, so a program that does not compile stays whole.
    """
    stretches: list[list[str]] = [[]]
    is_in_string = False
    for line in text.split("\n"):
        if _SENTENCE.match(line) and not is_in_string and not starts_as_code(line):
            stretches.append([])
        else:
            stretches[-1].append(line)
            is_in_string ^= len(_LONG_QUOTES.findall(line)) % 2 == 1
    codes = [_tidy("\n".join(lines)) for lines in stretches]
    return [Block("", code) for code in codes if starts_as_code(code)]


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


def _tidy(code: str) -> str:
    """Code that is not indented is left as it is, since `dedent` also empties blank lines."""
    code = code.strip("\n")
    return textwrap.dedent(code).strip("\n") if code[:1].isspace() else code
