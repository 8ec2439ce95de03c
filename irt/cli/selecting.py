"""The command `select`, which makes a smaller or harder benchmark.

It imports its analysis only when it runs, so that the help appears at once.
"""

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
    from irt.forms.selections.selecting import Aims, select_items
    from irt.io import outputs
    from irt.present.forms import selections

    outputs.check_folder(output, outputs.Output("matrix"))  # before the slow part
    selection = select_items(matrix, Aims(n, target, balance, include), options.saved_fit(fit))
    version = selections.described_version(selection)
    if name:
        version = version.with_facts(name=name)
    version.save(output)

    summary = selections.selection_summary(selection, version)
    remark(" ".join([summary, *selections.shortfalls(selection)]), form)
    if selection.trial:
        show_table(selections.trial_table(selection.trial, matrix.benchmark.scale), form)
    remark(f"Wrote {output}.", form)
