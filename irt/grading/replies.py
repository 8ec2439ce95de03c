"""Takes the program out of a model's reply.

A reply that is valid Python is the program. Any other loses its reasoning, and is read as Markdown.
The program is then **the last block of code that could be a whole solution**. Such a block

- is marked as Python, or is unmarked and reads as Python;
- defines the function that the problem calls or, where none is called, reads input and prints;
- is no sketch with `...`, and does not merely quote, call or test an earlier block.

Drafts come before the answer, and calls, tests and sample outputs after it. A block need not
compile to count, so a model that ends on a broken program gets no credit for its draft. `_Merit`
says what is taken if no block is whole.
"""

import ast
import builtins
import re
import textwrap
from typing import NamedTuple

from irt.grading.code_blocks import Block, blocks_in, parsed, starts_as_code

_TAG = r"(?:think|thinking|thought|reasoning)"
# A tag in quotes or backticks is only being mentioned.
_OPENS_REASONING = rf"""(?<!["'`]) (?: <{_TAG}> | \[THINK\] )"""
_ENDS_REASONING = rf"""(?: </{_TAG}> | \[/THINK\] ) (?!["']|`[^`])"""
_REASONING = re.compile(
    rf"""
    \A (?: (?!{_OPENS_REASONING}) . )*? {_ENDS_REASONING}       # The prompt opened it,
    | {_OPENS_REASONING} .*? (?: {_ENDS_REASONING} | \Z )       # or the reply did.
    """,
    re.VERBOSE | re.DOTALL,
)
_ANSWER_TAG = re.compile(r"""(?<!["'])(</?(answer|solution|code)>|\[/?PYTHON\])(?!["'])""")

# These are looked for in the text, since a block need not be valid Python.
_READS_INPUT = re.compile(r"\b(raw_)?input\s*\(|\bstdin\b|\b(open|read)\(\s*0|\bfileinput\b")
_PRINTS = re.compile(r"\bprint\b|\bstdout\b|\.write(lines)?\(")
_DEFINES = re.compile(r"^\s*(def|class) \w", re.MULTILINE)
_TESTS_A_PROGRAM = re.compile(
    r"""
    ^\s* (import|from) [ ] (unittest|pytest|subprocess) \b
    | ^ sys\.stdin \s* = \s* (io\.)? StringIO\( (?!.*\bread\b)      # It makes up its own input.
    """,
    re.VERBOSE | re.MULTILINE,
)
_HAS_LOGIC = re.compile(r"^\s*(def|class|for|while) ", re.MULTILINE)
_LEAVES_OUT_CODE = re.compile(r"(^|:)\s*\.\.\.\s*$|^\s*# *\.\.\.", re.MULTILINE)
_COMMENT = re.compile(r"(^|\s)#.*")


class _Merit(NamedTuple):
    """How much a block looks like the solution. An earlier field outranks all later ones."""

    may_be_python: bool
    stands_alone: bool
    solves: bool
    starts_to_solve: bool
    looks_like_code: bool


def program_in(reply: str, function: str | None = None) -> str:
    """Return a reply's program. `function` is the name that the problem's tests call, if any."""
    text = reply.replace("\r\n", "\n").lstrip("\ufeff")
    if _is_bare_program(text):
        return text
    answer = _ANSWER_TAG.sub("\n", _REASONING.sub("\n", text))
    if answer != text:
        answer = textwrap.dedent(answer).strip()
        if _is_bare_program(answer):
            return answer

    program = _best_block(blocks_in(answer, lenient=True), function)
    if program is None:
        return answer
    if parsed(program) is None:
        # The lenient reading may have taken a fence in a docstring for the block's end.
        whole = _best_block(blocks_in(answer, lenient=False), function) or ""
        if parsed(whole) and _without_layout(program) in _without_layout(whole):
            return whole
    return program


def _is_bare_program(text: str) -> bool:
    """`~~~python` is valid Python too, as three inversions, but it opens a block."""
    tree = parsed(text)
    return tree is not None and not any(
        ast.unparse(statement).startswith("~~~")
        for statement in tree.body
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.UnaryOp)
    )


def _best_block(blocks: list[Block], function: str | None) -> str | None:
    best = None
    best_merit = None
    for position, block in enumerate(blocks):
        merit = _merit_of(block, blocks[:position], function)
        if block.code.strip() and (best_merit is None or merit >= best_merit):
            best = block.code
            best_merit = merit
    return best


def _merit_of(block: Block, earlier: list[Block], function: str | None) -> _Merit:
    code = _COMMENT.sub("", block.code)
    starts_to_solve = bool(_READS_INPUT.search(code) or _DEFINES.search(code))
    # Of a block that is cut off, the rest never came.
    solves = _solves(block, function) or (block.is_cut_off and starts_to_solve)
    is_sketch = bool(_LEAVES_OUT_CODE.search(block.code))
    is_test = not function and bool(_TESTS_A_PROGRAM.search(code))
    # A final answer may lean on a draft's helper. It then fails, but the draft must not stand in.
    solutions = [other for other in earlier if _solves(other, function)]
    is_call = not (solves and _HAS_LOGIC.search(code)) and _uses(block, solutions)
    return _Merit(
        may_be_python=_may_be_python(block),
        stands_alone=not (is_test or is_call or _quotes(block, earlier)),
        solves=solves and not is_sketch,
        starts_to_solve=solves or starts_to_solve,
        looks_like_code=solves or starts_as_code(block.code),
    )


def _solves(block: Block, function: str | None) -> bool:
    code = _COMMENT.sub("", block.code)
    if function:
        name = re.escape(function)
        return bool(re.search(rf"\bdef {name}\s*\(|^\s*{name}\s*=", code, re.MULTILINE))
    return bool(_READS_INPUT.search(code) and _PRINTS.search(code))


def _may_be_python(block: Block) -> bool:
    """An unmarked block may be prose or pseudocode, and a marked one a session at the prompt."""
    if block.language:
        return block.language.startswith("py") and not block.code.lstrip().startswith(">>>")
    return starts_as_code(block.code) or parsed(block.code) is not None


def _quotes(block: Block, earlier: list[Block]) -> bool:
    """Tell whether a block only repeats under half of another, in one piece."""
    if block.is_cut_off:
        return False
    excerpt = _without_layout(block.code)
    sources = (_without_layout(other.code) for other in earlier)
    return any(excerpt in source and len(excerpt) < len(source) / 2 for source in sources)


def _without_layout(code: str) -> str:
    return "".join(_COMMENT.sub("", code).split())


def _uses(block: Block, earlier: list[Block]) -> bool:
    """Tell whether a block needs a function, class or variable that only an earlier one defines."""
    names = _names_in(block.code)
    undefined = names.used - names.defined - names.imported - vars(builtins).keys()
    return any(undefined & _names_in(other.code).defined for other in earlier)


class _Names(NamedTuple):
    used: set[str]
    defined: set[str]
    imported: set[str]


def _names_in(code: str) -> _Names:
    """Sort the names in some code, whatever their scope. Code that does not parse has none."""
    names = _Names(set(), set(), set())
    tree = parsed(code)
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                names.used.add(name)
            case ast.Name(id=name) | ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
                names.defined.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names.defined.add(name)
            case ast.alias(name=name, asname=new_name):
                names.imported.add(new_name or name)
    return names
