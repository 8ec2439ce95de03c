"""The command that makes a smaller or harder benchmark."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from irt.cli import options
from irt.cli.output import remark, show_table

if TYPE_CHECKING:
    from irt import ResponseMatrix


@options.takes_matrix
def select(
    matrix: "ResponseMatrix",
    n: Annotated[int, Option("-n", metavar="N", help="How many items.")],
    output: Annotated[Path, options.output("DIR", "The folder of the new version.")],
    target: Annotated[
        float | None,
        Option(metavar="X", help="The share that the strongest should get, such as 0.5."),
    ] = None,
    balance: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Give each value of this item column an equal share."),
    ] = None,
    include: Annotated[
        Path | None, Option(metavar="FILE", help="The ids of items that must stay.")
    ] = None,
    name: Annotated[str | None, Option(metavar="TEXT", help="The new version's name.")] = None,
    fit: options.SavedFit = None,
    form: options.Format = "table",
) -> None:
    """Make a smaller or harder benchmark, to be scored by its plain mean."""
    from irt.forms.selection import selection_of
    from irt.io import outputs

    outputs.check_folder(output, outputs.Output("matrix"))
    found = selection_of(matrix, n, target, balance, include, options.saved_fit(fit))
    (found.matrix.with_facts(name=name) if name else found.matrix).save(output)
    remark(" ".join([found.summary, *found.shortfalls, f"Wrote {output}."]), form)
    if found.trial:
        show_table(found.trial.table(matrix.benchmark.scale), form)
