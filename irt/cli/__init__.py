"""The `irt` command. It parses, calls the library and prints, and holds no logic of its own."""

import importlib
import os
import signal
import sys
import traceback
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from irt import __version__
from irt.cli import console, repeats, replacing, streams
from irt.errors import IrtError
from irt.io import inputs

BAD_INPUT, OWN_FAULT = 2, 3


# By the job that they do. Each is `module.function`, and is imported only when it is asked for.
JOBS = {
    "Start": ("demo.demo", "building.build", "building.merge", "grading.grade"),
    "Rank": ("ranking.rank", "gates.compare", "ranking.label", "fitting.fit", "fitting.validate"),
    "Watch over time": ("watching.add", "watching.trend"),
    "Find and fix bad items": (
        "items.audit",
        "items.sample",
        "reviewing.judge",
        "reviewing.review",
        "reviewing.revise",
    ),
    "Ask why": ("explaining.explain", "explaining.similar", "explaining.dif"),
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
# What people type for a command that has another name. `dif` is only one letter from `diff`.
_MEANT = {"diff": "compare", "gate": "compare", "leaderboard": "rank", "upload": "publish"}
_MODULES = dict(place.split(".")[::-1] for places in JOBS.values() for place in places)
_STYLE: dict[str, Any] = {
    "rich_markup_mode": None,  # Plain help is twice as quick to appear.
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"]},
}


def _command(name: str) -> Any:
    return getattr(importlib.import_module(f"irt.cli.{_MODULES[name]}"), name)


class _Built(Mapping[str, Any]):
    """The commands by name, each built when it is looked up."""

    def __getitem__(self, name: str) -> Any:
        if not isinstance(own := _command(name), typer.Typer):
            function, own = own, typer.Typer(add_completion=False, **_STYLE)
            own.command(name, cls=repeats.Command)(replacing.with_force(name, function))
        return typer.main.get_command(own)

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


class _Commands(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands: Any = _Built()

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_MODULES)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in _MEANT and not ctx.resilient_parsing:
            ctx.fail(f"No such command {args[0]!r}. Did you mean {_MEANT[args[0]]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, _MODULES))
        for job, places in JOBS.items():
            commands = {name: _command(name) for _, name in (p.split(".") for p in places)}
            with formatter.section(job):
                formatter.write_dl(
                    [
                        (
                            name.ljust(width),
                            one.info.help if isinstance(one, typer.Typer) else one.__doc__,
                        )
                        for name, one in commands.items()
                    ]
                )

    def invoke(self, ctx: Any) -> Any:
        """Typer would end on these two with status 1, which is the gate's."""
        try:
            return super().invoke(ctx)
        except (BrokenPipeError, EOFError) as error:
            raise IrtError(f"A file or connection ended early ({error}). Try again.") from error


app = typer.Typer(
    cls=_Commands,
    help="Item response theory for AI benchmarks: rank models, audit items, share the evidence.",
    no_args_is_help=True,
    epilog="Start with `irt demo`, or with `irt build` for your own results.",
    **_STYLE,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"irt {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    """Exit status: 0 done, 1 the gate failed, 2 bad input or an outside failure, 3 a bug."""
    if arguments is None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up, as on Ctrl-C.
        streams.ignore_closed_pipes()
    try:
        with console.reporting(), inputs.guarded():
            try:
                app(arguments, prog_name="irt")
            finally:
                sys.stdout.flush()
    except IrtError as error:
        _fail(error.spelt(console.in_shell))
    except MemoryError:
        _fail("This needs more memory than there is. Narrow the input, or use a larger machine.")
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        _fail(
            f"{place}{error.strerror or error}. Check the path, its permissions and the free space."
        )
    except Exception:
        traceback.print_exc()
        console.say("This is a fault in irt. Please report it, with the lines above.", "Error")
        sys.exit(OWN_FAULT)


def _fail(message: str) -> None:
    console.say(message, "Error")
    sys.exit(BAD_INPUT)
