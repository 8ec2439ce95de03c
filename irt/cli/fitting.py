"""The commands `irt fit` and `irt validate`.

Each imports what it needs when it runs, so that the help does not wait for pandas.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import remark, show_table

if TYPE_CHECKING:
    from irt import Fit, ResponseMatrix
    from irt.present.tables import Table


@options.takes_matrix
def fit(
    matrix: "ResponseMatrix",
    model: Annotated[
        Literal["auto", "rasch", "2pl", "3pl", "4pl", "partial", "graded"],
        Option(
            metavar="NAME",
            help=(
                "auto, which allows for any guessing and slips that it finds. Or rasch, 2pl, 3pl, "
                "4pl, partial (partial credit) or graded."
            ),
        ),
    ] = "auto",
    method: Annotated[
        Literal["auto", "em", "mml", "nuts", "svi"],
        Option(metavar="NAME", help="auto, em, mml (as in R), nuts or svi."),
    ] = "auto",
    output: Annotated[Path | None, options.output("DIR", "Save the fit in this folder.")] = None,
    plots: Annotated[
        Path | None,
        Option(metavar="DIR", help="Draw curves, information and scale into this folder."),
    ] = None,
    plot_format: Annotated[
        Literal["png", "pdf", "svg"],
        Option(metavar="FORMAT", help="With --plots: png, pdf or svg."),
    ] = "png",
    items: Annotated[bool, Option("--items", help="Print the items, not the subjects.")] = False,
    n: options.FirstRows = None,
    form: options.Format = "table",
    dimensions: Annotated[int, Option(metavar="K", help="Abilities for each subject.")] = 1,
    by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Print mean loadings by this column of the items."),
    ] = None,
    draws: Annotated[
        int, Option(metavar="N", help="For nuts and svi: draws for each chain.")
    ] = 500,
    chains: Annotated[int, Option(metavar="N", help="For nuts: the number of chains.")] = 4,
    seed: options.Seed = 0,
    device: Annotated[str, Option(metavar="NAME", help="For nuts and svi: cpu or cuda.")] = "cpu",
    anchor: Annotated[
        Path | None, Option(metavar="DIR", help="Take the scale of this earlier fit.")
    ] = None,
) -> None:
    """Estimate each subject's ability and each item's difficulty."""
    from irt.io import outputs
    from irt.models.result import in_one_line
    from irt.subjects.slices import check_column

    # A fit can take minutes, so what would stop the command afterwards is checked first.
    if output:
        outputs.check_folder(output, outputs.Output("fit"))
    if by:
        check_column(matrix, by)
        if dimensions < 2:
            raise irt.IrtError("--by summarises loadings, which need --dimensions 2 or more.")

    result = irt.fit(
        matrix,
        model,
        method,
        dimensions=dimensions,
        draws=draws,
        chains=chains,
        seed=seed,
        device=device,
        anchor=options.saved_fit(anchor),
    )
    if output:
        result.save(output)
    if plots:
        irt.plot_items(result, plots / f"curves.{plot_format}", matrix=matrix)
        irt.plot_information(result, plots / f"information.{plot_format}")
        irt.plot_scale(result, plots / f"scale.{plot_format}")

    remark(in_one_line(result) + ".", form)
    show_table(_fit_table(result, matrix, by, items, n), form, n)
    for folder in (output, plots):
        if folder:
            say(f"Wrote {folder}.")


@options.takes_matrix
def validate(
    matrix: "ResponseMatrix",
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help=(
                "A model to try. By default: auto, rasch, 2pl, and 3pl and 4pl or, on scores, "
                "graded. Also partial, or 2pl-2d for two dimensions. Repeat for more."
            ),
        ),
    ] = None,
    folds: Annotated[
        int, Option(metavar="N", help="How many folds the cells are divided into.")
    ] = 5,
    seed: options.Seed = 0,
    form: options.Format = "table",
) -> None:
    """Check on held-out cells whether IRT fits, and which model."""
    from irt.models.validation import cross_validate
    from irt.present.validation import validation_table

    show_table(validation_table(cross_validate(matrix, model or None, folds, seed)), form)


def _fit_table(
    result: "Fit", matrix: "ResponseMatrix", by: str | None, items: bool, n: int | None
) -> "Table":
    """Return the mean loadings by a column, or items easiest first, or subjects best first.

    A long table has only its two ends, unless the user asked for its first `n` rows.
    """
    from irt.data.columns.naming import display_names
    from irt.present.estimates import estimates_table, loadings_table, subjects_table

    if by:
        return loadings_table(result.loadings(matrix.items[by]), by)
    if items:
        return estimates_table(result.items.sort_values("difficulty"), {}, is_whole=bool(n))
    return subjects_table(result, display_names(matrix.subjects), is_whole=bool(n))
