"""The command `health`, which says whether a benchmark is still worth running.

It imports its analysis only when it runs, so that the help appears at once.
"""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from irt.cli import options
from irt.cli.console import say
from irt.cli.output import show_table

if TYPE_CHECKING:
    from irt import ResponseMatrix


@options.taking("matrix", options.titled, without=["top"])
def health(
    matrix: "ResponseMatrix",
    top: Annotated[
        int | None,
        Option(metavar="N", help="How many are the leaders; by default the strongest quarter."),
    ] = None,
    cost: Annotated[
        str | None,
        Option(metavar="COLUMN", help="For a suite, the responses' column of costs or tokens."),
    ] = None,
    plot: options.Plot = None,
    fit: options.SavedFit = None,
    form: options.Format = "table",
) -> None:
    """Say whether a benchmark is saturated, and which of a suite could go."""
    from irt.items.health import health_of
    from irt.present.items.health import health_table
    from irt.subjects.leaders import contests_in

    result = health_of(contests_in(matrix, options.saved_fit(fit)), top, cost)
    if plot:  # It goes first, since it is refused if the subjects have no dates.
        from irt.present.plots.records import draw_records

        draw_records(result, plot)
    show_table(health_table(result), form)
    if plot:
        say(f"Wrote {plot}.")
