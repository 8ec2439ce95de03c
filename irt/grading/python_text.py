"""Tells Python from prose in a model's reply. Nothing here runs any of it."""

import ast
import keyword
import re
import textwrap
import warnings

_LINES_TRIED = 50  # to find the end of a first statement, which may be a long docstring
_SIGNS_OF_CODE = (
    ast.Assign,
    ast.Call,
    ast.ClassDef,
    ast.FunctionDef,
    ast.Import,
    ast.ImportFrom,
    ast.Return,
)
_LONG_QUOTES = re.compile(r"\"{3}|'{3}")
_STARTS_ASSIGNMENT = re.compile(r"\w+(, *\w+)+ *=")
_SENTENCE = re.compile(
    r"""
    \*\*\w | ([-*]|\d+\.) [ ] [\w*]             # Markdown's emphasis, or an entry of a list
    | (?P<word> [A-Za-z][\w']* )
      ( [!.:] $ | [!.,:]? [ ] [\w`]+ [ .,:!] )  # a word that ends its line, or several words
    """,
    re.VERBOSE,
)


def parsed(code: str) -> ast.Module | None:
    """Parse Python, or return None. Text that is too deep for the parser is not valid either."""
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
    lines = [line for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
    if lines and lines[0].strip() == "try:":  # It does not parse until its `except`.
        return True
    for n_lines in range(1, min(_LINES_TRIED, len(lines)) + 1):
        start = textwrap.dedent("\n".join(lines[:n_lines]))
        tree = parsed(start) or parsed(f"{start} pass")
        if tree and any(isinstance(node, _SIGNS_OF_CODE) for node in ast.walk(tree)):
            return True
    return False


def is_sentence(line: str) -> bool:
    """Tell whether a line is prose. One that is indented, or starts as a statement does, is not."""
    match = _SENTENCE.match(line)
    if match is None or keyword.iskeyword(match["word"]) or match["word"] == "print":
        return False
    return not starts_as_code(line) and not _STARTS_ASSIGNMENT.match(line)


def toggles_long_string(line: str) -> bool:
    """Tell whether a line opens or closes a string in triple quotes."""
    return len(_LONG_QUOTES.findall(line)) % 2 == 1
