"""Sets up standard output and standard error, once, when the `irt` process starts."""

import io
import sys
from typing import Any


def prepare_standard_streams() -> None:
    """Make `sys.stdout` and `sys.stderr` safe to write to, wherever they lead.

    - A closed pipe is no failure. After `| head`, a command runs to its end and exits with its
      own status, so that a pipeline still learns whether a check failed.
    - A pipe or a file gets UTF-8 with plain line feeds, and not Windows's local code page.
    - Each line is sent as it ends, so a log that gets both streams has them in order.
    - A character that cannot be encoded is replaced.
    """
    sys.stdout = _prepared(sys.stdout)
    sys.stderr = _prepared(sys.stderr)


def _prepared(stream: Any) -> Any:
    if stream.isatty():
        stream.reconfigure(errors="replace")
        return stream
    file = _ForgivingFile(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(
        io.BufferedWriter(file),
        encoding="utf-8",
        errors="replace",
        newline="\n",
        line_buffering=True,
    )


class _ForgivingFile(io.FileIO):
    """A file or pipe that discards all that is written to it after its first failure.

    A closed pipe raises nothing. Any other failure, such as a full disk, is raised once, and so
    not again when Python flushes the stream at its exit.
    """

    _has_failed = False

    def write(self, data: Any) -> int:
        if self._has_failed:
            return len(data)
        try:
            return super().write(data)
        except BrokenPipeError:
            self._has_failed = True
            return len(data)
        except OSError:
            self._has_failed = True
            raise
