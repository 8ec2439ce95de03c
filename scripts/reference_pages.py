"""Writes what the site's pages of commands and of the API include: the help and the docstrings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

import irt
from irt.cli import JOBS, app


def _commands() -> Iterator[str]:
    commands = typer.main.get_command(app).commands
    for job, places in JOBS.items():
        yield f"## {job}"
        for name in (place.partition(".")[2] for place in places):
            yield from _helps(f"irt {name}", commands[name])


def _helps(name: str, command: Any) -> Iterator[str]:
    if inner := getattr(command, "commands", None):
        for own, one in inner.items():
            yield from _helps(f"{name} {own}", one)
    else:
        context = command.context_class(command, info_name=name, terminal_width=80)
        yield f"### {name}\n\n```text\n{command.get_help(context)}\n```"


def _api() -> Iterator[str]:
    for heading, is_class in (("Functions", False), ("Classes", True)):
        yield f"## {heading}"
        for name in sorted(irt.__all__):
            if isinstance(value := getattr(irt, name), type) == is_class:
                options = f"heading: irt.{name}, toc_label: {name}"
                yield f"::: {value.__module__}.{name}\n    options: {{{options}}}"


if __name__ == "__main__":
    Path("build").mkdir(exist_ok=True)
    for name, parts in (("commands", _commands()), ("api", _api())):
        Path(f"build/{name}.md").write_text("\n\n".join(parts), encoding="utf-8")
