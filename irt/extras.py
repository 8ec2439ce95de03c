"""Imports of optional dependencies."""

from importlib import import_module
from types import ModuleType

from irt.errors import IrtError


def require(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise IrtError(
            f"This needs the extra `{extra}`, and {error.name} is not installed. "
            f"In the project's folder, run: pip install '.[{extra}]'"
        ) from None
