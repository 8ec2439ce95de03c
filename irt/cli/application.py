"""The list of commands, and the Typer application that finds one by name or lists them as help.

To add a command, write its function in a module of `irt.cli` and put it in `JOBS`.
"""

import importlib
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from irt import __version__
from irt.cli.registering import add_command
from irt.errors import IrtError

# The commands as `module.function`, under the headings that they have in the help.
JOBS = {
    "Start": ("demo.demo", "building.build", "building.merge", "grading.grade"),
    "Rank": ("ranking.rank", "gates.compare", "ranking.label", "fitting.fit", "fitting.validate"),
    "Watch over time": ("watching.add", "watching.trend"),
    "Find and fix bad items": (
        "health.health",
        "items.audit",
        "items.sample",
        "reviewing.judge",
        "reviewing.review",
        "reviewing.revise",
    ),
    "Ask why": (
        "explaining.failures",
        "explaining.explain",
        "explaining.similar",
        "explaining.dif",
    ),
    "Share": (
        "sharing.report",
        "sharing.heatmap",
        "sharing.gallery",
        "sharing.export",
        "sharing.publish",
    ),
    "Run less": (
        "selecting.select",
        "banks.shorten",
        "banks.score",
        "banks.propose",
        "gates.power",
    ),
}

# What people type for a command that has another name. Typer's own guess goes by spelling, and
# would offer `dif` for `diff`.
_COMMAND_MEANT = {"diff": "compare", "gate": "compare", "leaderboard": "rank", "upload": "publish"}

_TYPER_SETTINGS: dict[str, Any] = {
    "rich_markup_mode": None,  # Plain help is twice as quick to appear.
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}


def _name_of(entry: str) -> str:
    """Return the command's name from an entry of `JOBS`: `ranking.rank` gives `rank`."""
    _, name = entry.split(".")
    return name


_ENTRY_BY_NAME = {_name_of(entry): entry for entries in JOBS.values() for entry in entries}


def _import_command(entry: str) -> Any:
    """Return the command's function or, if it has subcommands, its `typer.Typer`."""
    module, name = entry.split(".")
    return getattr(importlib.import_module(f"irt.cli.{module}"), name)


def _summary_of(entry: str) -> str | None:
    """Return the command's line in `irt --help`."""
    command = _import_command(entry)
    summary: str | None = command.info.help if isinstance(command, typer.Typer) else command.__doc__
    return summary


class _LazyCommands(Mapping[str, Any]):
    """The commands by name. One is imported and built only when it is looked up, to save time."""

    def __getitem__(self, name: str) -> Any:
        command = _import_command(_ENTRY_BY_NAME[name])
        if isinstance(command, typer.Typer):
            return typer.main.get_command(command)
        # Typer builds a command from a function only by way of an application that holds it.
        holder = typer.Typer(add_completion=False, **_TYPER_SETTINGS)
        add_command(holder, name, command)
        return typer.main.get_command(holder)

    def __iter__(self) -> Iterator[str]:
        return iter(_ENTRY_BY_NAME)

    def __len__(self) -> int:
        return len(_ENTRY_BY_NAME)


class _CommandGroup(TyperGroup):
    """`irt` itself, whose subcommands are those of `JOBS`. Typer calls these methods."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands: Any = _LazyCommands()

    def list_commands(self, ctx: Any) -> list[str]:
        """Return the commands' names, without building any."""
        return list(_ENTRY_BY_NAME)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Find the command that was typed. A common wrong name is answered with the right one."""
        typed = args[0]
        is_shell_completion = ctx.resilient_parsing
        if typed in _COMMAND_MEANT and not is_shell_completion:
            ctx.fail(f"No such command {typed!r}. Did you mean {_COMMAND_MEANT[typed]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands in the help, with a section for each heading of `JOBS`."""
        width = max(len(name) for name in _ENTRY_BY_NAME)  # so that all sections line up
        for job, entries in JOBS.items():
            rows = [(_name_of(entry).ljust(width), _summary_of(entry)) for entry in entries]
            with formatter.section(job):
                formatter.write_dl(rows)

    def invoke(self, ctx: Any) -> Any:
        """Run the command that was typed."""
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, EOFError) as error:
            # Typer would end on these with status 1, which is kept for a failed release check.
            raise IrtError(f"A file or connection ended early ({error}). Try again.") from error


app = typer.Typer(
    cls=_CommandGroup,
    help="Item response theory for AI benchmarks: rank models, audit items, share the evidence.",
    no_args_is_help=True,
    epilog="Start with `irt demo`, or with `irt build` for your own results.",
    **_TYPER_SETTINGS,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"irt {__version__}")
        raise typer.Exit


@app.callback()
def _options_of_irt_itself(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Declare the options that go before any command. Their callbacks do the work."""
