"""The one error and the one warning that the library raises."""

import warnings


class IrtError(Exception):
    """Bad input or an outside failure. The message gives the place, the cause and the fix."""


class Notice(UserWarning):
    """Something was assumed, skipped or is less certain than it looks."""


def notify(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=2)
