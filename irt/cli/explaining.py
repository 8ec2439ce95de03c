"""The commands that look for the causes of results: `failures`, `explain`, `similar` and `dif`.

Each imports its analysis only when it runs, so that the help appears at once.
"""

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

_FOR_PROGRAMS = ("csv", "json")  # These formats print one table, with all of its rows.
_HARDER_SHOWN = 5  # items, below the effects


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
    from irt.items.explanation.analysis import explain_difficulty
    from irt.present.items import explanation
    from irt.readers.tables.attributes import read_attributes

    if new and items:
        raise irt.IrtError("--new and --items each print a table. Ask for one at a time.")
    new_items = None
    if new:  # A faulty file should be refused before the slow part.
        new_items, *_ = read_attributes(new, "item", [])
    explained = explain_difficulty(matrix, by, text, options.saved_fit(fit))

    if new_items is not None:
        predicted = explained.predictor.predict(new_items)
        show_table(explanation.predictions_table(explained, predicted), form, n)
    elif items:
        show_table(explanation.items_table(explained, matrix), form, n, ROWS_SHOWN)
    else:
        show_table(explanation.effects_table(explained), form, n, ROWS_SHOWN)
        much_harder = explanation.much_harder_table(explained, matrix)
        if much_harder and form not in _FOR_PROGRAMS:
            much_harder = replace(much_harder, notes=["To see every item, use --items."])
            show_table(much_harder, form, most=_HARDER_SHOWN)
    if plot:
        from irt.present.plots.effects import draw_effects

        draw_effects(explained, plot)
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
    from irt.items.alike_pairs import find_alike_pairs
    from irt.items.similarity import residual_correlations
    from irt.present.items.similarity import similarity_table

    residuals = residual_correlations(matrix, options.saved_fit(fit))
    alike = find_alike_pairs(residuals)
    if form in _FOR_PROGRAMS:
        alike.notice_unlisted()
    show_table(similarity_table(alike, matrix), form, n, ROWS_SHOWN)
    if plot:
        from irt.present.plots.correlations import draw_correlations

        draw_correlations(residuals, display_names(matrix.subjects), plot)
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
    from irt.items.dif.advantages import find_advantages
    from irt.present.items.dif import advantages_table

    advantages = find_advantages(matrix, by, focal, across, options.saved_fit(fit))
    show_table(advantages_table(advantages, matrix), form, n, ROWS_SHOWN)
    if plot:
        from irt.present.plots.effects import draw_advantages

        draw_advantages(advantages.table, advantages.focal_name, plot)
        say(f"Wrote {plot}.")


@options.takes_matrix
def failures(matrix: "ResponseMatrix", form: options.Format = "table") -> None:
    """Say why each model fails: by wrong answers, crashes, time-outs and so on."""
    from irt.present.subjects.failures import failures_table
    from irt.subjects.failures.breakdown import break_down

    show_table(failures_table(break_down(matrix), matrix), form)
