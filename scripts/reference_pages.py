"""Writes docs/commands.md from the commands' help, and docs/api.md from the docstrings.

Run it after changing either. A test fails while the pages are out of date.
"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer.main

import irt
from irt.cli import JOBS, app

DOCS = Path(__file__).resolve().parents[1] / "docs"
WIDTH = 100

GENERATED = "<!-- Written by scripts/reference_pages.py. Edit the source, and run that. -->"
ABOUT_COMMANDS = """# Commands

This page has each command's help, as `irt COMMAND --help` prints it. If you are new to `irt`, start
with [a recipe](index.md#pick-a-job).

`irt --install-completion` lets your shell complete the commands and their options."""
ABOUT_API = """# Python reference

This page has the docstring of every public name, as `help(irt.rank)` shows it. Anything that is not
here is internal, and may change. For a tour, read [Working in Python](python.md)."""


def commands_page() -> str:
    commands = typer.main.get_command(app).commands
    parts = [GENERATED, ABOUT_COMMANDS]
    for job, places in JOBS.items():
        parts.append(f"## {job}")
        for place in places:
            name = place.partition(".")[2]
            parts += _helps(f"irt {name}", commands[name])
    return "\n\n".join(parts) + "\n"


def _helps(name: str, command: Any) -> Iterator[str]:
    """Yield the help of a command or, for a group such as `irt build`, of each command in it."""
    if hasattr(command, "commands"):
        for inner_name, inner in command.commands.items():
            yield from _helps(f"{name} {inner_name}", inner)
        return
    context = command.context_class(command, info_name=name, terminal_width=80)
    yield f"### {name}\n\n```text\n{command.get_help(context)}\n```"


def api_page() -> str:
    public = {name: getattr(irt, name) for name in sorted(irt.__all__)}
    parts = [GENERATED, ABOUT_API, "## Functions"]
    for name, value in public.items():
        if not inspect.isclass(value):
            parts += [f"### irt.{name}", _signature(f"irt.{name}", value), _docstring(value)]
    parts.append("## Classes")
    for name, value in public.items():
        if inspect.isclass(value):
            parts += [f"### class irt.{name}", _docstring(value), *_members(value)]
    return "\n\n".join(parts) + "\n"


def _members(owner: type) -> Iterator[str]:
    """Yield the parts on each public method and property that irt itself defines."""
    for name, member in inspect.getmembers(owner):
        defined_in = next(base for base in owner.__mro__ if name in vars(base))
        is_ours = defined_in.__module__.startswith("irt.")
        is_function = inspect.isfunction(member) or inspect.ismethod(member)
        is_property = hasattr(member, "fget") or hasattr(member, "attrname")
        if name.startswith("_") or not is_ours or not (is_function or is_property):
            continue
        yield f"#### {owner.__name__}.{name}"
        if is_function:
            yield _signature(name, member)
        if member.__doc__:
            yield _docstring(member)


def _signature(name: str, function: Any) -> str:
    """Write a call with its arguments and their defaults. The types would crowd those out."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    call = f"{name}{inspect.Signature(parameters)}"
    return f"```text\n{textwrap.fill(call, WIDTH, subsequent_indent='    ')}\n```"


def _docstring(value: Any) -> str:
    """Turn a docstring into Markdown: each section into a list, and its example into code."""
    text = inspect.cleandoc(value.__doc__)
    text = re.sub(r"(?m)^(Args|Attributes|Returns|Raises):\n((?:    .*\n?)+)", _as_list, text)
    return re.sub(r"(?ms)^>>> .*", r"```pycon\n\g<0>\n```", text)


def _as_list(section: re.Match[str]) -> str:
    heading, body = section.groups()
    lines = []
    for line in textwrap.dedent(body).splitlines():
        names, colon, meaning = line.partition(":")
        if line.startswith(" "):
            lines.append(f"  {line.strip()}")
        elif colon and heading != "Returns":
            lines.append(f"- `{names}`:{meaning}")
        else:
            lines.append(line)
    return f"**{heading}**\n\n" + "\n".join(lines) + "\n"


PAGES = {"commands.md": commands_page, "api.md": api_page}

if __name__ == "__main__":
    for file_name, write in PAGES.items():
        (DOCS / file_name).write_text(write(), encoding="utf-8")
