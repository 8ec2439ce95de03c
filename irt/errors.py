"""The error and the warning that the library raises: `IrtError` and `Notice`.

One message serves both Python and the command line, which spell an option differently: `max_drop=`
and `--max-drop`. So a message holds a *mention* of the option, and is spelt when it is shown:

    raise IrtError(f"Give {option('max_drop')} too.")

`str(error)` has Python's spelling. The command line and the pages call `error.spelt(in_shell)`.
"""

import inspect
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

# A mention is marked off by noncharacters, which Unicode keeps for a program's own use.
_START = "\ufdd0"
_SEPARATOR = "\ufdd1"
_END = "\ufdd2"
_MENTION = re.compile(
    rf"""
    {_START}     (?P<kind> option | command )
    {_SEPARATOR} (?P<name> [\w ]+ )
    {_SEPARATOR} (?P<value> .*? )
    {_END}
    """,
    re.VERBOSE | re.DOTALL,
)
# The options and commands that are something else in Python than `name=` or `irt.name`.
_PYTHON_SPELLINGS = {
    "label": "irt.label_sheet",
    "where": "matrix.where()",
    "rename": "matrix.rename()",
    "build": "irt.read_table and its relatives",
    "build table": "irt.read_table",
    "build logs": "irt.read_logs",
    "build apps": "irt.read_apps",
    "build appworld": "irt.read_appworld",
}
# A value that is shown without quotes: none at all, True, a number, or text that has them already.
_NEEDS_NO_QUOTES = re.compile(r'|True|[-\d.e]+|".*"')
# A warning is never blamed on these. A cached property is called through `functools`.
_OUR_PACKAGES = ("irt", "functools")

_is_silent = ContextVar("is_silent", default=False)
_collectors: ContextVar[tuple[list["Notice"], ...]] = ContextVar("collectors", default=())


class Mention(NamedTuple):
    """An option or a command that a message speaks of.

    Attributes:
        kind: "option" or "command".
        name: An option's name as a keyword argument, or a command's as it is typed.
        value: The value to give the option, or "" if the message names none.
    """

    kind: str
    name: str
    value: str


def option(name: str, value: object = "") -> str:
    """Return a mention of an option, and perhaps of a value for it, to put in a message."""
    return f"{_START}option{_SEPARATOR}{name}{_SEPARATOR}{value}{_END}"


def command(name: str) -> str:
    """Return a mention of a command, which in Python is a function, to put in a message."""
    return f"{_START}command{_SEPARATOR}{name}{_SEPARATOR}{_END}"


def in_python(mention: Mention) -> str:
    """Spell a mention for a Python user: `irt.rank`, `force=True` or `split="train"`.

    A name in `_PYTHON_SPELLINGS` is spelt as it is there, with no value.
    """
    if mention.name in _PYTHON_SPELLINGS:
        return _PYTHON_SPELLINGS[mention.name]
    if mention.kind == "command":
        return f"irt.{mention.name}"
    if _NEEDS_NO_QUOTES.fullmatch(mention.value):
        return f"{mention.name}={mention.value}"
    return f'{mention.name}="{mention.value}"'


def flag_of(keyword: str) -> str:
    """Spell a keyword argument as an option: `max_drop` gives `--max-drop`."""
    return "--" + keyword.replace("_", "-")


def in_shell(mention: Mention) -> str:
    """Spell a command or option that a message mentions: `irt rank`, `--force`, `--split train`."""
    if mention.kind == "command":
        return f"irt {mention.name}"
    if mention.value in ("", "True"):
        return flag_of(mention.name)
    return f"{flag_of(mention.name)} {mention.value}"


class _Message(Exception):  # noqa: N818
    """What an error and a notice share.

    Attributes:
        message: The text with its mentions not yet spelt, so that another message can include it.
    """

    def __init__(self, message: object = "") -> None:
        self.message = str(message)
        super().__init__(self.spelt(in_python))

    @property
    def options(self) -> tuple[str, ...]:
        """The keyword arguments that the message speaks of, each once."""
        mentions = _MENTION.finditer(self.message)
        names = [mention["name"] for mention in mentions if mention["kind"] == "option"]
        return tuple(dict.fromkeys(names))

    def spelt(self, spell: Callable[[Mention], str]) -> str:
        """Return the message with each mention as `spell` writes it."""
        return _MENTION.sub(lambda match: spell(Mention(**match.groupdict())), self.message)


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


def notify(message: str) -> None:
    """Warn with a `Notice`, and add it to the list of every enclosing `collecting_notices`.

    Within `without_notices` there is no warning, and only the lists opened inside it gain one.
    """
    notice = Notice(message)
    for notices in _collectors.get():
        notices.append(notice)
    if not _is_silent.get():
        warnings.warn(notice, stacklevel=_stack_level_of_user())


@contextmanager
def collecting_notices() -> Iterator[list[Notice]]:
    """Give a list that gains each notice of the block. The notices are still warned of."""
    notices: list[Notice] = []
    token = _collectors.set((*_collectors.get(), notices))
    try:
        yield notices
    finally:
        _collectors.reset(token)


@contextmanager
def without_notices() -> Iterator[None]:
    """Drop the notices of the block, unless they are collected inside it.

    This is for work on parts of the user's data, whose notices would mislead or repeat.
    """
    silence_token = _is_silent.set(True)
    collectors_token = _collectors.set(())
    try:
        yield
    finally:
        _is_silent.reset(silence_token)
        _collectors.reset(collectors_token)


def _stack_level_of_user() -> int:
    """Return the `stacklevel` at which `notify` blames the first caller outside this package."""
    level = 0  # This function's own frame. That of `notify` is 1.
    frame = inspect.currentframe()
    while frame and frame.f_back:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package not in _OUR_PACKAGES:
            break
        level += 1
        frame = frame.f_back
    return level
