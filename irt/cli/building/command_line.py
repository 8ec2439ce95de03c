"""Writes a command back as words, from the arguments that Typer made of it.

A new matrix keeps the command that made it, and may be published with it. So the output is left
out, and each input's path is cut to its last part, as is an absolute path in a renaming. Addresses
on the Hub, and all other texts, such as patterns, are kept as they were typed.
"""

import os
import shlex
from collections.abc import Collection
from inspect import Parameter
from pathlib import Path
from typing import Any, NamedTuple

from irt.cli.signatures import is_positional
from irt.errors import flag_of

_STANDARD_INPUT = Path("-")
_HUB_PREFIX = "hf:"  # An address on the Hugging Face Hub is public, and is kept whole.
_STARTS_OF_LOCAL_PATH = ("/", "~")


class CommandLine(NamedTuple):
    """A command as it was run.

    Attributes:
        name: Its full name, such as "irt build table".
        parameters: Its arguments and options, in the order of its help.
        arguments: The value of each of those by name, which is its default if none was typed.
    """

    name: str
    parameters: list[Parameter]
    arguments: dict[str, Any]

    @property
    def reads_standard_input(self) -> bool:
        """Whether `-` is among the files to read."""
        return _STANDARD_INPUT in (self.arguments.get("paths") or [])

    def text(self) -> str:
        """Return the command as one line, quoted for a shell, and without its output."""
        names = self.arguments.keys() - {"output"}
        return shlex.join([*self.name.split(), *self.words(names)])

    def words(self, names: Collection[str]) -> list[str]:
        """Return the words that set the named parameters. One at its default needs none."""
        words = []
        for parameter in self.parameters:
            argument = self.arguments[parameter.name]
            if parameter.name not in names or argument == parameter.default:
                continue
            values = argument if isinstance(argument, list) else [argument]
            for value in values:
                words.extend(_words_for(parameter, value))
        return words


def _words_for(parameter: Parameter, value: Any) -> list[str]:
    if is_positional(parameter):  # Those of these commands are all inputs.
        is_address = isinstance(value, str) and value.startswith(_HUB_PREFIX)
        return [value if is_address else _last_part(value)]
    flag = flag_of(parameter.name)
    if value is True:
        return [flag]
    if isinstance(value, Path):
        return [flag, _last_part(value)]
    if parameter.name == "rename":
        return [flag, _renaming_without_folders(value)]
    return [flag, str(value)]


def _renaming_without_folders(renaming: str) -> str:
    """Cut the ids in `OLD=NEW` that start with `/` or `~`, as that of a local model can."""
    old, _, new = renaming.rpartition("=")
    ids = [_last_part(id_) if id_.startswith(_STARTS_OF_LOCAL_PATH) else id_ for id_ in (old, new)]
    return "=".join(ids)


def _last_part(path: Path | str) -> str:
    # This gives `.` and `..` their folder's name. `Path.resolve` would also follow links.
    return Path(os.path.abspath(path)).name  # noqa: PTH100
