"""Lets long work report its progress, without knowing whether or how that is shown.

    with progress.step("Grading", len(programs)) as advance:
        for program in programs:
            ...
            advance(1)

Nothing is shown unless a caller installs a display with `shown_by`, as the command line does.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

# Is called with each further amount of work that is done.
Advance = Callable[[float], None]
# Takes the arguments of `step`, and shows that step while its context is open.
Display = Callable[[str, float | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def step(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """Open a step of `total` units of work, or of an unknown amount if that is None."""
    display = _display.get()
    if display is None:
        return nullcontext(_show_nothing)
    return display(description, total)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Show every step of the block on this display."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def _show_nothing(amount: float) -> None:
    pass
