"""The commands that make a matrix: `irt build` with its four sources, and `irt merge`.

`commands` has what is particular to each, and `target` the options that all share. `saving` does
what all do once the results are read, and `command_line` notes in the matrix how it was made.
"""

from irt.cli.building.commands import build, merge

__all__ = ["build", "merge"]
