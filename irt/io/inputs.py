"""Keeps a command from writing over a file that it has read, even if it is forced.

The command line runs each command within `guarded`. Readers `note` each file, and writers call
`check_not_read`. Outside `guarded`, nothing is noted and nothing refused.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from irt.errors import IrtError

# A file's device and inode, which no link to it and no spelling of its path changes.
_Identity = tuple[int, int]

_files_read: ContextVar[set[_Identity] | None] = ContextVar("files_read", default=None)


@contextmanager
def guarded() -> Iterator[None]:
    """Keep a fresh record of the files that the block reads, and forget it afterwards."""
    token = _files_read.set(set())
    try:
        yield
    finally:
        _files_read.reset(token)


def note(file: Path | int) -> None:
    """Note that a file, given by its path or its descriptor, is an input."""
    files_read = _files_read.get()
    if files_read is not None:
        with suppress(OSError):  # Reading it will say what is wrong.
            files_read.add(_identity(file))


def note_standard_input() -> None:
    """Note the file from which standard input is redirected, if there is one."""
    with suppress(OSError, AttributeError):
        note(sys.stdin.fileno())


def check_not_read(file: Path) -> None:
    """Refuse to write a file that was noted as an input."""
    files_read = _files_read.get()
    if files_read and file.exists() and _identity(file) in files_read:
        raise is_an_input(file)


def is_an_input(path: Path) -> IrtError:
    """Return the error for an output whose path is that of an input."""
    return IrtError(
        f"{path} is an input of this command, so it was left alone. Write somewhere else."
    )


def _identity(file: Path | int) -> _Identity:
    status = os.stat(file)  # noqa: PTH116 - It may be a descriptor.
    return status.st_dev, status.st_ino
