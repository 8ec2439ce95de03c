"""The one error and the one warning that the library raises."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_silent = ContextVar("is_silent", default=False)


class IrtError(Exception):
    """Bad input or an outside failure. The message gives the place, the cause and the fix."""


class Notice(UserWarning):
    """Something was assumed, skipped or is less certain than it looks."""


@contextmanager
def without_notices() -> Iterator[None]:
    """For work on parts of the user's data, whose notices would mislead or repeat."""
    token = _is_silent.set(True)
    try:
        yield
    finally:
        _is_silent.reset(token)


def notify(message: str) -> None:
    """Warn in the name of the first caller outside this package."""
    if _is_silent.get():
        return
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "irt":
        level, frame = level + 1, frame.f_back
    warnings.warn(message, Notice, stacklevel=level)
