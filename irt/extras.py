"""Imports the optional dependencies, which pyproject.toml groups into extras such as `bayes`."""

from importlib import import_module
from types import ModuleType

from irt.errors import IrtError


def require(module: str, extra: str) -> ModuleType:
    """Import a module, or raise an error that says how to install the extra that brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise IrtError(
            f"This needs the extra `{extra}`, and {error.name} is not installed. "
            f"In the project's folder, run: pip install '.[{extra}]'"
        ) from None
