"""Prints what is not a command's result: notices, errors and progress, all on standard error.

Standard output is left to results (`irt.cli.output`), so that they can be piped. A notice is the
library's warning that something was assumed or left out.
"""

import shutil
import sys
import textwrap
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from irt import progress
from irt.errors import Notice, in_shell
from irt.text.phrases import printable

_SECONDS_BEFORE_BAR = 0.5  # A shorter step shows no bar, which would only flicker.


def say(text: str, label: str = "") -> None:
    """Print a message, after its label if it has one: `Error: ...`.

    A terminal gets a wrapped paragraph, and a log gets a single line.
    """
    opening = f"{label}: " if label else ""
    if sys.stderr.isatty():
        message = wrapped(text, first=opening, indent="  ")
    else:
        message = opening + " ".join(printable(text).splitlines())
    sys.stderr.write(f"{message}\n")


def wrapped(text: str, first: str = "", indent: str = "") -> str:
    """Fit text to the terminal's width, and take out any character that a terminal would act on.

    `first` opens the first line, and `indent` each later one. No word is broken, so that an id or
    a path can be copied.
    """
    return textwrap.fill(
        printable(text),
        width=shutil.get_terminal_size().columns,
        initial_indent=first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


@contextmanager
def reporting() -> Iterator[None]:
    """Print each notice or other warning of the block once, and show its progress on a terminal."""
    with (
        warnings.catch_warnings(action="always", category=Notice),
        progress.shown_by(_ProgressBars().step),
    ):
        warnings.showwarning = _WarningPrinter().show  # type: ignore[assignment]
        yield


class _WarningPrinter:
    """Prints a warning as one message with no file and line, unless it has printed that text."""

    def __init__(self) -> None:
        self._printed: set[str] = set()

    def show(self, message: Warning | str, category: type[Warning], *_: Any) -> None:
        """Stand in for `warnings.showwarning`."""
        text = message.spelt(in_shell) if isinstance(message, Notice) else str(message)
        if text in self._printed:
            return
        self._printed.add(text)
        say(text, "Note" if issubclass(category, Notice) else "Warning")


class _ProgressBars:
    """Shows the library's steps of work on a terminal. A step within a step has no bar."""

    def __init__(self) -> None:
        self._is_in_step = False

    @contextmanager
    def step(self, description: str, total: float | None) -> Iterator[progress.Advance]:
        """Give the function by which a step reports the work that it has done."""
        if self._is_in_step or not sys.stderr.isatty():
            yield _show_no_progress
            return
        self._is_in_step = True
        try:
            with _delayed_bar(description, total) as advance:
                yield advance
        finally:
            self._is_in_step = False


def _show_no_progress(amount: float) -> None:
    pass


@contextmanager
def _delayed_bar(description: str, total: float | None) -> Iterator[progress.Advance]:
    """Give the function that advances a bar. The first advance after half a second shows it."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task(description, total=total)
    start = time.monotonic()

    def advance(amount: float) -> None:
        bar.advance(task, amount)
        if time.monotonic() - start > _SECONDS_BEFORE_BAR:
            bar.start()  # It does nothing to a bar that has started.

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
