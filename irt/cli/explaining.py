"""Commands about hard items, like subjects and differential item functioning."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import ROWS_SHOWN, show_table

if TYPE_CHECKING:
    from irt import ResponseMatrix

_HARDER_SHOWN = 5


@options.takes_matrix
def explain(
    matrix: "ResponseMatrix",
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="An item column; by default all. Repeat for more."),
    ] = None,
    text: Annotated[bool, Option("--text", help="Also use the items' text.")] = False,
    new: Annotated[
        Path | None,
        Option(metavar="ITEMS", help="Predict these items, from a table with the same columns."),
    ] = None,
    items: Annotated[
        bool, Option("--items", help="List items by how much harder they are than predicted.")
    ] = False,
    n: options.Most = None,
    plot: options.Plot = None,
    fit: options.SavedFit = None,
    form: options.Format = "table",
) -> None:
    """Say what makes items hard, and predict new ones."""
    from irt.items.explanation import wording
    from irt.readers.tables.attributes import read_attributes

    if new and items:
        raise irt.IrtError("--new and --items each print a table. Ask for one at a time.")
    unseen = read_attributes(new, "item", [])[0] if new else None
    found = irt.explain(matrix, by, text, options.saved_fit(fit))
    if unseen is not None:
        show_table(wording.predictions_table(found, found.predict(unseen)), form, n)
    elif items:
        show_table(wording.items_table(found, matrix), form, n, ROWS_SHOWN)
    else:
        show_table(wording.effects_table(found), form, n, ROWS_SHOWN)
        for table in wording.much_harder(found, matrix) * (form not in ("csv", "json")):
            show_table(replace(table, notes=["For all, use --items."]), form, most=_HARDER_SHOWN)
    if plot:
        irt.plot_effects(found, plot)
        say(f"Wrote {plot}.")


@options.takes_matrix
def similar(
    matrix: "ResponseMatrix",
    n: options.Most = None,
    plot: options.Plot = None,
    fit: options.SavedFit = None,
    form: options.Format = "table",
) -> None:
    """Find subjects that are alike, and near copies."""
    from irt.data.columns.naming import display_names
    from irt.items import similarity

    found = similarity.residual_correlations(matrix, options.saved_fit(fit))
    table = similarity.similarity_table(found, matrix)
    if form in ("csv", "json"):
        found.notice_cut()
    show_table(table, form, n, ROWS_SHOWN)
    if plot:
        from irt.present.plots.effects import draw_correlations

        draw_correlations(found, display_names(matrix.subjects), plot)
        say(f"Wrote {plot}.")


@options.takes_matrix
def dif(
    matrix: "ResponseMatrix",
    by: Annotated[
        str, Option(metavar="COLUMN", help="The subjects' column that gives their group.")
    ],
    focal: Annotated[
        str | None,
        Option(metavar="VALUE", help="The focal group: a value, or such as '>=2025-01-01'."),
    ] = None,
    across: Annotated[
        str | None,
        Option(
            metavar="COLUMN", help="Sum up by an item column, or by such as 'date>=2024-06-01'."
        ),
    ] = None,
    n: options.Most = None,
    plot: options.Plot = None,
    fit: options.SavedFit = None,
    form: options.Format = "table",
) -> None:
    """Find items that favour some subjects: differential item functioning."""
    from irt.items.dif import dif_table

    table = dif_table(matrix, by, focal, across, options.saved_fit(fit))
    show_table(table, form, n, ROWS_SHOWN)
    if plot:
        irt.plot_effects(table.frame, plot)
        say(f"Wrote {plot}.")
