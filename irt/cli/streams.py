"""Standard streams on which a closed pipe is no failure."""

import io
import sys
from typing import Any


class _Pipe(io.FileIO):
    _is_lost = False

    def write(self, data: Any) -> int:
        """Any other failure is raised once, and not again when Python flushes at its exit."""
        try:
            return len(data) if self._is_lost else super().write(data)
        except OSError as error:
            self._is_lost = True
            if isinstance(error, BrokenPipeError):
                return len(data)
            raise


def ignore_closed_pipes() -> None:
    """After `| head`, a command runs to its end and exits with its own status, as a gate must.

    A pipe or file gets UTF-8, and not Windows's local code page.
    """
    for name in ("stdout", "stderr"):
        old = getattr(sys, name)
        if not old.isatty():
            raw = io.BufferedWriter(_Pipe(old.fileno(), "w", closefd=False))
            setattr(
                sys,
                name,
                io.TextIOWrapper(raw, "utf-8", newline="\n", line_buffering=name == "stderr"),
            )
        getattr(sys, name).reconfigure(errors="replace")
