"""Mends the fences in a model's Markdown, so that CommonMark finds the blocks that were meant.

A *fence* is a line of three or more backticks or tildes. One opens a block of code, and may name
its language, and another closes it. Models break those rules in a few ways:

- The prompt opened a block, so the reply starts with code and its first fence closes that.
- A fence shares its line with a sentence, with code, or with a token that ends the reply.
- A fence is indented too far, or a block opens before the last has closed.
"""

import re

from irt.grading.python_text import starts_as_code, toggles_long_string

_FENCE = re.compile(r"`{3,}|^[ ]{0,3}~{3,}")
_PYTHON = re.compile(r" ?py(thon)?3?\b", re.IGNORECASE)
_MARKDOWN = re.compile(r" ?(markdown|md)\b", re.IGNORECASE)
_MARKER_OF_LIST = re.compile(r"\s*([-*]|\d+\.)\s+")
_MOST_INDENTATION = 3  # that CommonMark allows a closing fence


def with_fences_mended(text: str) -> str:
    """Put each fence that opens or closes a block on a line of its own, with no indentation."""
    mender = _Mender()
    if _was_opened_by_prompt(text):
        mender.open_block("```", "python", indentation=0)
    for line in text.split("\n"):
        mender.add(line)
    return "\n".join(mender.lines)


def _was_opened_by_prompt(text: str) -> bool:
    """Tell whether code comes before the first fence, and neither a language nor code after it."""
    before, fence, after = text.partition("```")
    if not fence or _PYTHON.match(after):
        return False
    return starts_as_code(before) and not starts_as_code(after.lstrip("`"))


class _Mender:
    """Copies a reply line by line, and knows which block it is in, if any."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._fence = ""  # that opened the present block
        self._indentation = 0
        self._is_in_string = False

    def open_block(self, fence: str, language: str, indentation: int) -> None:
        """Start a block. Its lines lose as much indentation as its fence had."""
        self.lines.append(fence + language)
        self._fence = fence
        self._indentation = indentation
        self._is_in_string = False

    def add(self, line: str) -> None:
        """Copy a line, as several if it has a fence and more."""
        rest: str | None = line
        while rest is not None:
            rest = self._add_code(rest) if self._fence else self._add_prose(rest)

    def _add_prose(self, line: str) -> str | None:
        """Copy a line outside any block, and return any part of it that is inside one."""
        match = _FENCE.search(line)
        if match is None or line.lstrip().startswith(">"):  # CommonMark knows quotations.
            self.lines.append(line)
            return None
        before, fence, after = line[: match.start()], match[0].strip(), line[match.end() :]
        if _MARKDOWN.match(after):  # What such a block holds is the reply itself.
            return None
        language = _PYTHON.match(after)
        is_first = not before.strip() or _MARKER_OF_LIST.fullmatch(before)
        is_announced = not after.strip() and before.rstrip().endswith(":")
        has_code = language and (after[language.end() :].strip() == "" or "```" in after)
        if not (is_first or is_announced or has_code):  # The sentence only mentions a fence.
            self.lines.append(line)
            return None

        indentation = len(before) if is_first else 0
        if not is_first:
            self.lines.append(before)
        code = after[language.end() :].strip() if language else after.strip()
        is_call = "(" in code and starts_as_code(code)  # `title="a.py"` is valid Python too.
        is_code = is_call or "```" in code or code.startswith(("import ", "from "))
        info = "python" if language else ""
        self.open_block(fence, info if is_code else after, indentation)
        return code if is_code else None

    def _add_code(self, line: str) -> str | None:
        """Copy a line inside a block, and return any part of it that is outside."""
        if line[: self._indentation].isspace():
            line = line[self._indentation :]
        before, fence, after = line.partition(self._fence[0] * 3)
        after = after.lstrip(self._fence[0])
        if not fence or not self._ends_block(before, after):
            if self.lines[-1] == self._fence and _PYTHON.fullmatch(line):
                self.lines[-1] += "python"  # Its language is on the next line.
            else:
                self.lines.append(line)
            self._is_in_string ^= toggles_long_string(line)
            return None

        if before.strip():
            self.lines.append(before)
        self.lines.append(self._fence)
        self._fence = ""
        opens_another = not before.strip() and _PYTHON.match(after)
        return fence + after if opens_another else after or None

    def _ends_block(self, before: str, after: str) -> bool:
        """Judge a fence in a block. It ends nothing if it is part of a string or a comment."""
        if not (before + after).strip() and len(before) <= _MOST_INDENTATION:
            return True
        is_quoted = before.count('"') % 2 == 1 or before.count("'") % 2 == 1
        is_mentioned = "#" in before and before.endswith(" ")
        is_operator = self._fence.startswith("~")
        return not (self._is_in_string or is_quoted or is_mentioned or is_operator)
