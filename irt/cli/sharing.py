"""The commands that share a matrix: `heatmap`, `report`, `gallery`, `export` and `publish`."""

import functools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

import irt
from irt.cli import options
from irt.cli.output import show
from irt.text.phrases import printable

if TYPE_CHECKING:
    from irt import ItemBank, ResponseMatrix


@options.takes_titled_matrix
def heatmap(
    matrix: "ResponseMatrix",
    output: Annotated[Path, options.output("FILE", "A .png, .svg or .pdf file.")],
    fold: Annotated[
        bool, Option("--fold", help="Fold the items that all or none pass into narrow bands.")
    ] = False,
) -> None:
    """Draw the sorted matrix."""
    irt.heatmap(matrix, output, fold=fold)
    show(f"Wrote {output}.")


@options.takes_titled_matrix
def report(
    matrix: "ResponseMatrix",
    output: Annotated[Path, options.output("FILE", "The HTML file.")],
    include_protected: options.IncludeProtected = False,
    verdicts: options.Verdicts = None,
    opinions: options.Opinions = None,
    fit: options.SavedFit = None,
) -> None:
    """Write an interactive report: one HTML file that works offline."""
    irt.report(
        matrix,
        output,
        include_protected=include_protected,
        verdicts=verdicts,
        opinions=opinions,
        fit=options.saved_fit(fit),
    )
    show(f"Wrote {output}.")


def gallery(
    sources: Annotated[list[str], Argument(metavar="MATRIX", help=options.MATRIX_HELP)],
    output: Annotated[Path, options.output("DIR", "The site's folder.")],
    title: Annotated[str, Option(metavar="TEXT", help="The site's heading.")] = "Response matrices",
    include_protected: options.IncludeProtected = False,
) -> None:
    """Write a static site with a report for each matrix."""
    index = irt.gallery(
        map(options.titled, sources), output, title=title, include_protected=include_protected
    )
    show(f"Wrote {index}.")


@options.takes_matrix
def export(
    matrix: "ResponseMatrix",
    to: Annotated[
        Literal[
            "csv",
            "wide-csv",
            "parquet",
            "py-irt",
            "torch-measure",
            "items",
            "ids",
            "lm-eval",
            "inspect",
        ],
        Option(
            "--to",
            metavar="FORMAT",
            help="csv or parquet (long), wide-csv, py-irt, torch-measure, items or ids; "
            "lm-eval or inspect, for a task that runs.",
        ),
    ],
    output: Annotated[Path, options.output("PATH", "The file, or for some a folder.")],
    lean: Annotated[
        bool,
        Option("--lean", help="In csv or parquet, leave out the columns of subjects and items."),
    ] = False,
) -> None:
    """Write the matrix in another tool's format."""
    from irt.publishing.exports import how_to_use

    irt.export(matrix, to, output, lean=lean)
    show(f"Wrote {output}.")
    next_step = how_to_use(matrix, to, output)
    if next_step:
        sys.stdout.write(f"{printable(next_step)}\n")  # on one line, to be copied


@functools.wraps(options.selected)
def _matrix_or_bank(source: str, **selection: Any) -> "ResponseMatrix | ItemBank":
    """Open a bank from `irt shorten`, or else a matrix, narrowed by the usual options."""
    from irt.forms.banks.folder import FORMAT

    if not FORMAT.holds(source):
        return options.selected(source, **selection)
    if any(selection.values()):
        raise irt.IrtError("A bank is published whole. Select with irt shorten, when making it.")
    return irt.ItemBank.load(source)


@options.taking("content", _matrix_or_bank)
def publish(
    content: "ResponseMatrix | ItemBank",
    repository: Annotated[str, Argument(metavar="OWNER/NAME", help="The dataset on the Hub.")],
    public: Annotated[
        bool, Option("--public", help="Make the dataset public; by default it is private.")
    ] = False,
    dry_run: Annotated[
        Path | None, Option(metavar="DIR", help="Write what would be sent here, and send nothing.")
    ] = None,
    fit: options.SavedFit = None,
) -> None:
    """Publish a matrix or a bank as a Hugging Face dataset."""
    from huggingface_hub import logging as hub_logging

    hub_logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    result = irt.publish(
        content, repository, public=public, dry_run=dry_run, fit=options.saved_fit(fit)
    )
    if dry_run:
        show(f"Wrote {dry_run}. Nothing was sent.")
        return
    if result.changed:
        show(f"Published {result.address}")
    else:
        show(f"Unchanged, so no commit was made: {result.address}")
    show(f"Revision {result.revision}")
