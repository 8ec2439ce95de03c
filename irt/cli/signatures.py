"""Lets commands share a set of options, by changing the signature that Typer sees.

Typer makes a command's arguments and options from its function's parameters, and has no way to
name a set of them once and use it in many commands. `taking` is that way.
"""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from inspect import Parameter
from typing import Any, get_args

from typer.models import ArgumentInfo

Command = Callable[..., None]


def taking(
    name: str, make: Callable[..., Any], without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """Return a decorator that gives a command the parameters of `make` in place of `name`.

    When the command is run, `make` is called with its share of the arguments, and the command gets
    the result as `name`. With

        def selected(source: str, pool: str | None = None) -> ResponseMatrix: ...

        @taking("matrix", selected)
        def sample(matrix: ResponseMatrix, n: int = 8) -> None: ...

    Typer sees `sample(*, source, n=8, pool=None)`, and `irt sample results.csv --pool llm` runs
    the function as it was written, with `matrix=selected(source="results.csv", pool="llm")`.

    Another `make` can offer the same options by `functools.wraps(selected)`, which lends it that
    signature. `without` names parameters of `make` that the command has in a sense of its own.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            for_make, for_command = split_arguments(arguments, make, without)
            for_command[name] = make(**for_make)
            command(**for_command)

        set_parameters(run, spliced_parameters(command, name, make, without))
        return run

    return decorate


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """Return the parameters that Typer would see in a function, in their order."""
    return list(inspect.signature(function).parameters.values())


def spliced_parameters(
    command: Command, name: str, make: Callable[..., Any], without: Collection[str] = ()
) -> list[Parameter]:
    """Return the command's parameters, with those of `make` in place of the one called `name`.

    Required ones take its very place, since arguments are typed in that order. Optional ones go
    last, so that the help lists a command's own options before those that it shares.
    """
    shared = [parameter for parameter in parameters_of(make) if parameter.name not in without]
    required = [parameter for parameter in shared if parameter.default is Parameter.empty]
    optional = [parameter for parameter in shared if parameter.default is not Parameter.empty]
    spliced = []
    for parameter in parameters_of(command):
        if parameter.name == name:
            spliced.extend(required)
        else:
            spliced.append(parameter)
    return spliced + optional


def split_arguments(
    arguments: dict[str, Any], make: Callable[..., Any], without: Collection[str] = ()
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the keyword arguments that `make` takes, and then the others."""
    names = set(inspect.signature(make).parameters).difference(without)
    for_make = {name: value for name, value in arguments.items() if name in names}
    others = {name: value for name, value in arguments.items() if name not in names}
    return for_make, others


def set_parameters(wrapper: Command, parameters: Iterable[Parameter]) -> None:
    """Make a function that takes `**arguments` look to Typer as if it had these parameters."""
    # Only among keyword-only parameters may a required one follow one that has a default.
    by_keyword = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    wrapper.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in by_keyword}


def is_positional(parameter: Parameter) -> bool:
    """Tell whether a parameter is annotated as a `typer.Argument`, and so is typed with no flag."""
    return any(isinstance(part, ArgumentInfo) for part in get_args(parameter.annotation))
