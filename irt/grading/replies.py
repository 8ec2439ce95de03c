"""Takes the program out of a model's reply.

A reply is bare code, or Markdown with *blocks* of code between *fences* of three backticks. An
opening fence may have a *tag* that names the language.
"""

import builtins
import re
import textwrap
from typing import NamedTuple

_FENCE = re.compile(
    r"""
    ```+
    (?: [ \t]* ([\w+-]+) [ \t]* (?=\n) )?       # a tag, which must end its line
    """,
    re.VERBOSE,
)
_STARTS_AS_CODE = re.compile(
    r"""
    \s*
    ( \#                                            # a comment
    | (import|from|def|class|for|while|if) [ ]
    | [\w., ]+ =                                    # an assignment
    | [\w.]+ \(                                     # a call
    )
    """,
    re.VERBOSE,
)
_SIGN_OF_A_SOLUTION = re.compile(
    r"""
    \b input \s* \( | \b stdin \b | \b open\(0      # It reads the input,
    | ^ \s* (def|class) [ ]                         # or defines what could be called.
    """,
    re.VERBOSE | re.MULTILINE,
)
_SIGN_OF_A_TEST = re.compile(
    r"""
    ^assert[ ] | \b (unittest|pytest|subprocess) \b | ^def[ ]test_
    | \b stdin \s* = \s* (io\.)? StringIO\( \s* ( ['"] | \w+\) )    # It makes up its own input.
    """,
    re.VERBOSE | re.MULTILINE,
)
_COMMENT = re.compile(r"(^|\s)#.*")
_DEFINED_NAME = re.compile(r"^\s*(?:def|class) (\w+)", re.MULTILINE)
_CALLED_NAME = re.compile(r"(?<![\w.])(\w+)\(")  # but not a method's
_NAME_NOT_CALLED = re.compile(r"\b(\w+)\b(?!\()")
_END_OF_REASONING = "</think>"


class _Block(NamedTuple):
    tag: str
    code: str


class _Merit(NamedTuple):
    """How much a block looks like the solution. An earlier field outranks all later ones.

    A block *solves* if it reads input, or defines a function or a class. It is a *test* if it
    matches `_SIGN_OF_A_TEST`, or calls what only another block defines.
    """

    may_be_python: bool
    solves_and_is_no_test: bool
    solves: bool
    is_tagged_python: bool
    prints: bool


def extract_code(reply: str) -> str:
    """Return the block that looks most like the solution, or the reply itself if it has none.

    Either way, `_without_reasoning` is applied first. Among the blocks of the highest `_Merit` it
    takes the last that is at least half as long as the longest, since drafts come first and
    snippets are short.
    """
    text = _without_reasoning(reply.replace("\r\n", "\n").lstrip("\ufeff"))
    blocks = _blocks_in(text)
    if not blocks:
        return text

    defined_in_reply = {name for block in blocks for name in _DEFINED_NAME.findall(block.code)}
    merits = {block: _merit_of(block, defined_in_reply) for block in blocks}
    top_merit = max(merits.values())
    candidates = [block.code for block in blocks if merits[block] == top_merit]
    longest = max(len(code) for code in candidates)
    full_sized = [code for code in candidates if len(code) >= longest / 2]
    return full_sized[-1]


def _without_reasoning(text: str) -> str:
    """Drop all up to the last `</think>`, if the text opens with reasoning or a block follows."""
    answer = text.rpartition(_END_OF_REASONING)[2]
    return answer if text.startswith("<think>") or "```" in answer else text


def _blocks_in(text: str) -> list[_Block]:
    """Return the blocks in order, or none if the text is bare code. The last may be unclosed.

    It is bare code if it has no fence, or its first is inside a string or a comment. The opening
    text is itself a block if the first fence has no tag, and either follows code or is the only
    fence and follows any text.
    """
    # After the opening text, `split` gives each fence's tag and then the text up to the next fence.
    opening, *tags_and_texts = _FENCE.split(text)
    tags = tags_and_texts[0::2]
    texts = tags_and_texts[1::2]
    if not tags or _is_inside_code(opening, text[len(opening) :]):
        return []

    is_lone_fence_after_text = len(tags) == 1 and opening.strip()
    if tags[0] is None and (_STARTS_AS_CODE.match(opening) or is_lone_fence_after_text):
        # The prompt opened a block, so the first fence closes it.
        tags = ["python", *tags]
        texts = [opening, *texts]
    return [
        _Block(tag or "", textwrap.dedent(code).strip("\n"))
        for tag, code in zip(tags[0::2], texts[0::2], strict=True)  # Every other fence opens one.
    ]


def _is_inside_code(before: str, after: str) -> bool:
    """Tell whether the fence between two texts is part of a docstring, a string or a comment."""
    for quotes in ('"""', "'''"):
        if _leaves_open(before, quotes) and quotes in after:
            return True
    line = before.rpartition("\n")[2]
    is_in_string = _leaves_open(line, '"') or _leaves_open(line, "'")
    is_in_comment = line.lstrip().startswith("#")
    return (is_in_string or is_in_comment) and _STARTS_AS_CODE.match(before) is not None


def _leaves_open(text: str, quotes: str) -> bool:
    return text.count(quotes) % 2 == 1


def _merit_of(block: _Block, defined_in_reply: set[str]) -> _Merit:
    code = _COMMENT.sub("", block.code)
    is_tagged_python = block.tag.lower().startswith("py")
    solves = bool(_SIGN_OF_A_SOLUTION.search(code))
    is_test = bool(_SIGN_OF_A_TEST.search(code)) or _needs_another_block(code, defined_in_reply)
    return _Merit(
        may_be_python=is_tagged_python or not block.tag,
        solves_and_is_no_test=solves and not is_test,
        solves=solves,
        is_tagged_python=is_tagged_python,
        prints="print" in code,
    )


def _needs_another_block(code: str, defined_in_reply: set[str]) -> bool:
    """Tell whether code calls what only another block defines, and so merely shows its use."""
    # A name that also stands without a call may have been imported or assigned.
    available = {*_DEFINED_NAME.findall(code), *_NAME_NOT_CALLED.findall(code), *vars(builtins)}
    called = set(_CALLED_NAME.findall(code))
    return bool((called & defined_in_reply) - available)
