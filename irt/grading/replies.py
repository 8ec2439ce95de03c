"""Takes the program out of a model's reply.

A reply that is valid Python is the program. Any other loses its reasoning, and is read as Markdown.
The program is then **the last block of code that could be a whole solution**. Such a block

- is marked as Python, or is unmarked and reads as Python;
- defines the function that the problem calls or, where none is called, reads input and prints;
- is no mere sketch, and does not just quote, call or test an earlier block.

Drafts come before the answer, and calls, tests and sample outputs after it. A block need not
compile to count, and of one that is cut off the start is enough. So a model that ends on a broken
program gets no credit for its draft. `_Merit` says what is taken if no block is whole.
"""

import ast
import builtins
import re
import textwrap
from typing import NamedTuple

from irt.grading.code_blocks import Block, blocks_in
from irt.grading.python_text import parsed, starts_as_code

_TAG = r"(?:think|thinking|thought|reasoning)"
_OPENS_REASONING = rf"(?: ^[ \t]* | (?<=>) ) (?: <{_TAG}> | \[THINK\] )"
# A tag in quotes or backticks is only being mentioned.
_ENDS_REASONING = rf"""(?: </{_TAG}> | \[/THINK\] ) (?! ["'`] [^"'`] )"""
_REASONING = re.compile(
    rf"""
    \A (?: (?!{_OPENS_REASONING}) . )*? {_ENDS_REASONING}       # The prompt opened it,
    | {_OPENS_REASONING} .*? (?: {_ENDS_REASONING} | \Z )       # or the reply did.
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_ANSWER_TAG = re.compile(
    r"""
    ^ [ \t]* ( <(answer|solution|code)> | \[PYTHON\] )
    | ( </(answer|solution|code)> | \[/PYTHON\] ) [ \t]* $
    """,
    re.VERBOSE | re.MULTILINE,
)

# These are looked for in the text, since a block need not be valid Python.
_READS_INPUT = re.compile(
    r"\b(raw_)?input *[(,)]|[=,] *input\b|\bstdin\b|\b(open|read)\( *0|\bfileinput\b"
)
_PRINTS = re.compile(r"\bprint\b|\bstdout\b|\.write(lines)?\(")
_DEFINES = re.compile(r"^[ \t]*(def|class) (?!test_?[a-z_]*\(\)|Test)\w", re.MULTILINE)
_TESTS_A_PROGRAM = re.compile(
    r"""
    ^ [ \t]* (import|from) [ ] (unittest|pytest|subprocess) \b
    | ^ sys\.stdin [ ]* = [ ]* (io\.)? StringIO\( (?!.*\bread\b)    # It makes up its own input.
    """,
    re.VERBOSE | re.MULTILINE,
)
_NO_LANGUAGE = ("", "code", "plaintext", "text", "txt")
_COMMENT = re.compile(r"(^|\s)#.*")
_COMMENT_FOR_CODE = re.compile(r"^[ \t]*# *\.\.\.", re.MULTILINE)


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

    program = answer
    best_merit = None
    earlier = _Earlier(set(), set())
    for block in blocks_in(answer):
        candidate = _Candidate(block, function)
        merit = candidate.merit_after(earlier)
        if best_merit is None or merit >= best_merit:
            program = block.code
            best_merit = merit
        earlier.texts.add(candidate.text)
        if merit.solves:
            earlier.names_in_solutions.update(candidate.names.defined)
    return program


def _is_bare_program(text: str) -> bool:
    """`~~~python` is valid Python too, as three inversions, but it opens a block."""
    tree = parsed(text)
    return tree is not None and not any(
        ast.unparse(statement).startswith("~~~")
        for statement in tree.body
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.UnaryOp)
    )


class _Earlier(NamedTuple):
    """The earlier blocks, without comments or spaces, and what the solutions among them define."""

    texts: set[str]
    names_in_solutions: set[str]


class _Candidate:
    """A block, as a solution to a problem that calls `function`, or else reads standard input."""

    def __init__(self, block: Block, function: str | None) -> None:
        self._block = block
        self._function = function
        self._code = _COMMENT.sub("", block.code)
        self._tree = parsed(block.code)
        self.text = "".join(self._code.split())
        self.names = _names_in(self._tree)

    def merit_after(self, earlier: _Earlier) -> _Merit:
        """Judge the block, given those before it."""
        has_all_parts = self._has_all_parts()
        starts_to_solve = bool(_READS_INPUT.search(self._code) or _DEFINES.search(self._code))
        solves = has_all_parts or (self._block.is_cut_off and starts_to_solve)

        # A final answer may lean on a draft's helper. It then fails, but the draft is no stand-in.
        has_own_function = bool(_DEFINES.search(self._code)) and "StringIO(" not in self._code
        has_own_solution = has_all_parts and bool(self._function or has_own_function)
        calls = not has_own_solution and bool(self.names.undefined & earlier.names_in_solutions)
        tests = bool(_TESTS_A_PROGRAM.search(self._code)) and not (self._function and has_all_parts)
        # A piece of a draft that reads and prints is a program. A piece of a function is not.
        runs_alone = has_all_parts and not self._function and not self.names.undefined
        quotes = (self._tree is None or not runs_alone) and self._quotes(earlier.texts)
        return _Merit(
            may_be_python=self._may_be_python(),
            stands_alone=not (calls or tests or quotes),
            solves=solves and not self._is_sketch(),
            starts_to_solve=solves or starts_to_solve,
            looks_like_code=solves or starts_as_code(self._block.code),
        )

    def _has_all_parts(self) -> bool:
        if self._function is None:
            return bool(_READS_INPUT.search(self._code) and _PRINTS.search(self._code))
        name = re.escape(self._function)
        return bool(re.search(rf"\bdef {name} *\(|^[ \t]*{name} *=", self._code, re.MULTILINE))

    def _may_be_python(self) -> bool:
        """An unmarked block may be pseudocode, and a marked one a session at the prompt."""
        if self._block.language not in _NO_LANGUAGE:
            return "py" in self._block.language and not self.text.startswith(">>>")
        return self._tree is not None or starts_as_code(self._block.code)

    def _quotes(self, sources: set[str]) -> bool:
        """Tell whether it only repeats a piece of another: under half, unless it is cut off."""
        most_share = 1 if self._block.is_cut_off else 1 / 2
        return any(
            len(self.text) < most_share * len(source) and self.text in source for source in sources
        )

    def _is_sketch(self) -> bool:
        """Tell whether it is only a signature, or has `...` in place of code."""
        if self._tree is None:
            is_signature = self.text.endswith(":") and self._code.strip().count("\n") <= 1
            return is_signature and not self._block.is_cut_off
        if _COMMENT_FOR_CODE.search(self._block.code) and self.names.undefined:
            return True
        for node in ast.walk(self._tree):
            match node:
                case ast.Expr(value=ast.Constant(value=value)) if value is Ellipsis:
                    return True
                case ast.FunctionDef(name=self._function, body=[ast.Pass()]):
                    return True
        return False


class _Names(NamedTuple):
    """The names that some code defines, and those that it uses and neither defines nor imports."""

    defined: set[str]
    undefined: set[str]


def _names_in(tree: ast.Module | None) -> _Names:
    """Scopes are ignored. Code that does not parse has no names."""
    used = set()
    defined = set()
    imported = set()
    for node in ast.walk(tree) if tree else ():
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                used.add(name)
            case ast.Name(id=name) | ast.arg(arg=name) | ast.ExceptHandler(name=str(name)):
                defined.add(name)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                defined.add(name)
            case ast.alias(name=name, asname=new_name):
                imported.add(new_name or name.partition(".")[0])
    return _Names(defined, used - defined - imported - vars(builtins).keys())
