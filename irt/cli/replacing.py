"""Gives `--force` to each command that writes, and tells the library whose output it is."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, get_args

from typer import Option
from typer.models import ArgumentInfo

_WRITING_OPTIONS = {"output", "plot", "plots", "dry_run"}
# The judge only adds rows to its file.
_NEVER_REPLACES = {"judge"}
# These choose which of a file's tables is read, so with another value it is another input.
_PARTS_OF_A_FILE = {"build table": ("sheet", "records")}

Force = Annotated[bool, Option("--force", help="Replace whatever is in the way of the output.")]


def with_force(name: str, function: Callable[..., None]) -> Callable[..., None]:
    """The command called `name`, with `--force` if it writes."""
    parameters = dict(inspect.signature(function).parameters)
    if _WRITING_OPTIONS.isdisjoint(parameters) or name in _NEVER_REPLACES:
        return function
    inputs = [key for key, parameter in parameters.items() if _is_argument(parameter)]
    inputs += _PARTS_OF_A_FILE.get(name, ())

    @functools.wraps(function)
    def run(force: bool = False, **arguments: Any) -> None:
        from irt.io import outputs

        sources = [source for key in inputs for source in _as_list(arguments[key])]
        with outputs.requested(outputs.Request(name, sources or ["no input"], force)):
            function(**arguments)

    parameters["force"] = inspect.Parameter(
        "force", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Force
    )
    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {key: parameter.annotation for key, parameter in parameters.items()}
    return run


def _is_argument(parameter: inspect.Parameter) -> bool:
    return any(isinstance(part, ArgumentInfo) for part in get_args(parameter.annotation))


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
