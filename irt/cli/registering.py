"""Makes a command of a function, with the two rules that hold for every command.

- Its words are checked for the slips in `irt.cli.mistakes`, such as an option given twice.
- A command that may replace files has `--force`. Without it, the command replaces only its own
  earlier, unedited output, and only if it is given all of the same inputs again. `irt.io.outputs`
  decides that, and is told here which command is running and what its inputs are.
"""

import functools
from inspect import Parameter
from typing import Annotated, Any

from typer import Option, Typer

from irt.cli.mistakes import CheckedCommand
from irt.cli.signatures import Command, is_positional, parameters_of, set_parameters

# A command writes if it has a parameter of one of these names.
_WRITING_OPTIONS = {"output", "plot", "plots", "dry_run"}
# `irt judge` only adds rows to its file.
_COMMANDS_THAT_NEVER_REPLACE = {"judge"}
# By command, the options that choose which of a file's tables is read. With another value of one
# of these, the same file is another input.
_OPTIONS_THAT_NAME_INPUT = {"build table": ("sheet", "records")}
# Stands for the inputs of a command that was given none. An empty list would mean a call from
# Python, which may replace any earlier output for a benchmark of the same name.
_NO_INPUT = "no input"

_FORCE = Parameter(
    "force",
    Parameter.KEYWORD_ONLY,
    default=False,
    annotation=Annotated[
        bool, Option("--force", help="Replace whatever is in the way of the output.")
    ],
)


def add_command(group: Typer, full_name: str, function: Command) -> None:
    """Add a function to a group of commands.

    `full_name` is all that is typed after `irt` to run it, such as "rank" or "build table".
    """
    if _may_replace_files(full_name, function):
        function = _with_force(full_name, function)
    name_in_group = full_name.split()[-1]
    group.command(name_in_group, cls=CheckedCommand)(function)


def _may_replace_files(full_name: str, function: Command) -> bool:
    writes = any(parameter.name in _WRITING_OPTIONS for parameter in parameters_of(function))
    return writes and full_name not in _COMMANDS_THAT_NEVER_REPLACE


def _with_force(full_name: str, function: Command) -> Command:
    """Add `--force`, and tell `irt.io.outputs` the command's name and inputs while it runs."""
    parameters = parameters_of(function)
    input_names = [parameter.name for parameter in parameters if is_positional(parameter)]
    input_names.extend(_OPTIONS_THAT_NAME_INPUT.get(full_name, ()))

    @functools.wraps(function)
    def run(force: bool = False, **arguments: Any) -> None:
        from irt.io import outputs

        request = outputs.Request(full_name, _inputs_among(arguments, input_names), force)
        with outputs.requested(request):
            function(**arguments)

    set_parameters(run, [*parameters, _FORCE])
    return run


def _inputs_among(arguments: dict[str, Any], input_names: list[str]) -> list[Any]:
    """Return the values of the named arguments, as one flat list that is never empty."""
    inputs = []
    for name in input_names:
        value = arguments[name]
        if isinstance(value, list):
            inputs.extend(value)
        elif value is not None:
            inputs.append(value)
    return inputs or [_NO_INPUT]
