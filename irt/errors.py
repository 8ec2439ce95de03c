"""The one error and the one warning that the library raises.

A message names options and commands through `option` and `command`, and each front end spells them:
`max_drop=` in Python, and `--max-drop` on the command line.
"""

import inspect
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

# Noncharacters, which Unicode keeps for a program's own use.
_MENTION = re.compile("\ufdd0(option|command)\ufdd1([\\w ]+)\ufdd1(.*?)\ufdd2", re.S)
_IN_PYTHON = {
    "label": "irt.label_sheet",
    "where": "matrix.where()",
    "rename": "matrix.rename()",
    "build": "irt.read_table and its relatives",
    "build table": "irt.read_table",
    "build logs": "irt.read_logs",
    "build apps": "irt.read_apps",
    "build appworld": "irt.read_appworld",
}

_OWN_FRAMES = ("irt", "functools")  # A cached property is called through the second.

_is_silent = ContextVar("is_silent", default=False)
_listeners: ContextVar[tuple[list["Notice"], ...]] = ContextVar("listeners", default=())


class Mention(NamedTuple):
    kind: str
    name: str
    value: str


def option(name: str, value: object = "") -> str:
    """For a message: a keyword argument, which is also a flag."""
    return f"\ufdd0option\ufdd1{name}\ufdd1{value}\ufdd2"


def command(name: str) -> str:
    """For a message: a function, which is also a command."""
    return f"\ufdd0command\ufdd1{name}\ufdd1\ufdd2"


def in_python(mention: Mention) -> str:
    kind, name, value = mention
    if name in _IN_PYTHON or kind == "command":
        return _IN_PYTHON.get(name, f"irt.{name}")
    is_literal = re.fullmatch(r"|True|[-\d.e]+|\".*\"", value)
    return f"{name}={value}" if is_literal else f'{name}="{value}"'


class _Message(Exception):  # noqa: N818
    """`message` has its options not yet spelt, so that it can be part of another message."""

    def __init__(self, message: object = "") -> None:
        self.message = str(message)
        super().__init__(self.spelt(in_python))

    @property
    def options(self) -> tuple[str, ...]:
        """The keyword arguments that it speaks of."""
        found = _MENTION.findall(self.message)
        return tuple(dict.fromkeys(name for kind, name, _ in found if kind == "option"))

    def spelt(self, spell: Callable[[Mention], str]) -> str:
        return _MENTION.sub(lambda match: spell(Mention(*match.groups())), self.message)


class IrtError(_Message):
    """Bad input or an outside failure. The message gives the place, the cause and the fix.

    >>> try:
    ...     irt.read_logs("logs", threshold=50)
    ... except irt.IrtError as error:
    ...     print(str(error)[:20])
    The threshold is 50.
    """


class ArgumentTypeError(IrtError, TypeError):
    """An argument is of the wrong type."""


class Notice(_Message, UserWarning):
    """Something was assumed, skipped or is less certain than it looks.

    >>> warnings.simplefilter("ignore", irt.Notice)
    >>> irt.rank(irt.simulate(1, 5)).attrs["notices"][0][:22]
    'Ability is left empty.'
    """


@contextmanager
def without_notices() -> Iterator[None]:
    """For work on parts of the user's data, whose notices would mislead or repeat."""
    silent, listeners = _is_silent.set(True), _listeners.set(())
    try:
        yield
    finally:
        _is_silent.reset(silent)
        _listeners.reset(listeners)


@contextmanager
def collecting_notices() -> Iterator[list[Notice]]:
    """Give a list that gains each notice. They are warned of as well."""
    notices: list[Notice] = []
    token = _listeners.set((*_listeners.get(), notices))
    try:
        yield notices
    finally:
        _listeners.reset(token)


def notify(message: str) -> None:
    """Warn in the name of the first caller outside this package."""
    notice = Notice(message)
    for notices in _listeners.get():
        notices.append(notice)
    if _is_silent.get():
        return
    level, frame = 1, inspect.currentframe()
    while (
        frame
        and frame.f_back
        and frame.f_globals.get("__name__", "").partition(".")[0] in _OWN_FRAMES
    ):
        level, frame = level + 1, frame.f_back
    warnings.warn(notice, stacklevel=level)
