"""The `irt` command, which parses what was typed, calls the library and prints.

`running` is the entry point, and `application` lists the commands. A command is a function whose
parameters are its options and whose docstring is its help. It takes shared options from `options`,
prints results with `output`, and prints anything else with `console`.

`irt --help` imports every module of this folder. So that it is instant, whatever needs NumPy or
pandas is imported inside the function that uses it.
"""

from irt.cli.application import JOBS, app
from irt.cli.running import main

__all__ = ["JOBS", "app", "main"]
