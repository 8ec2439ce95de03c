"""The files that a command has read, so that it never writes over one.

A file is known by its device and inode, which no link or spelling of its path changes.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from irt.errors import IrtError

_read: ContextVar[set[tuple[int, int]] | None] = ContextVar("read", default=None)


@contextmanager
def guarded() -> Iterator[None]:
    token = _read.set(set())
    try:
        yield
    finally:
        _read.reset(token)


def note(file: Path | int) -> None:
    if (read := _read.get()) is not None:
        with suppress(OSError):  # Reading it will say what is wrong.
            read.add(_identity(file))


def note_standard_input() -> None:
    with suppress(OSError, AttributeError):
        note(sys.stdin.fileno())


def check_not_read(file: Path) -> None:
    if file.exists() and _identity(file) in (_read.get() or ()):
        raise is_an_input(file)


def is_an_input(path: Path) -> IrtError:
    return IrtError(
        f"{path} is an input of this command, so it was left alone. Write somewhere else."
    )


def _identity(file: Path | int) -> tuple[int, int]:
    status = os.stat(file)  # noqa: PTH116
    return status.st_dev, status.st_ino
