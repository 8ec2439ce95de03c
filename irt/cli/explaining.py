"""Commands that ask why: of hard items, of like subjects, and of items that favour some."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import irt
from irt.cli import options
from irt.cli.console import say
from irt.cli.output import (
    Columns,
    Row,
    decimal,
    emit,
    first_rows,
    remark,
    rows_of,
    show_table,
    span,
)
from irt.text.phrases import percent

if TYPE_CHECKING:
    from irt import Explanation, ResponseMatrix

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
    from irt.analysis.explanation import wording
    from irt.sources.tables.attributes import read_attributes

    if new and items:
        raise irt.IrtError("--new and --items each print a table. Ask for one at a time.")
    unseen = read_attributes(new, "item", [])[0] if new else None
    found = irt.explain(matrix, by, text, options.saved_fit(fit))
    remark(wording.verdict(found), form)
    if plot:
        irt.plot_effects(found, plot)
        say(f"Wrote {plot}.")
    scale = matrix.benchmark.scale
    if unseen is not None:
        if not emit((predicted := found.predict(unseen)).iloc[:n], form):
            columns: Columns = {
                "item": lambda row: row["item"],
                "difficulty": lambda row: decimal(row["difficulty"]),
                "95% interval": _interval,
                scale.item_mean: lambda row: scale.shown(row["solve_rate"], rough=True),
                "its interval": lambda row: " to ".join(
                    scale.shown(share, rough=True)
                    for share in sorted(
                        (row["solve_rate_lower"], row["solve_rate_upper"]), key=scale.scores
                    )
                ),
            }
            first_rows(rows_of(predicted), n or len(predicted), columns, form)
            remark(
                f"These are predictions, for the {len(matrix.subjects):,} subjects of the matrix.",
                form,
            )
    elif items:
        if not emit(found.items.iloc[:n], form):
            first_rows(rows_of(found.items), n, _item_columns(found), form)
    elif not emit(found.effects.sort_values("p", kind="stable").iloc[:n], form):
        _show_effects(found, n, form)


def _show_effects(found: "Explanation", n: int | None, form: str) -> None:
    from irt.analysis.explanation import wording

    columns: Columns = {
        "attribute": lambda row: row["label"],
        "items": lambda row: f"{row['n_items']:,}",
        "effect": lambda row: f"{row['effect']:+.2f}",
        "95% interval": _interval,
        "meaning": lambda row: row["meaning"],
    }
    first_rows(wording.effect_rows(found), n, columns, form)
    remark(
        "An effect is added difficulty, in standard deviations of ability, with the other "
        "attributes held equal: for a step of a number or date, or for a category against the "
        "average item. It need not be a cause.",
        form,
    )
    for sentence in wording.findings(found):
        remark(sentence, form)
    harder, sentence = wording.much_harder(found)
    if found.beats_chance and len(harder):
        remark(sentence + " For all, use --items." * (len(harder) > _HARDER_SHOWN), form)
        show_table(rows_of(harder.head(_HARDER_SHOWN)), _item_columns(found), form)


def _item_columns(found: "Explanation") -> Columns:
    scale = found.benchmark.scale
    return {
        "item": lambda row: row["item"],
        scale.item_mean: lambda row: scale.shown(row["solve_rate"], rough=True),
        "predicted": lambda row: scale.shown(row["predicted_solve_rate"], rough=True),
        "excess, in sds": lambda row: decimal(row["excess"], 1),
    }


def _interval(row: Row) -> str:
    return span(row["lower"], row["upper"], decimal)


@options.takes_matrix
def similar(
    matrix: "ResponseMatrix",
    n: options.Most = None,
    plot: options.Plot = None,
    fit: options.SavedFit = None,
    form: options.Format = "table",
) -> None:
    """Find subjects that are alike, and near copies."""
    from irt.analysis import similarity
    from irt.matrix.columns.naming import display_names

    found = similarity.residual_correlations(matrix, options.saved_fit(fit))
    names = display_names(matrix.subjects)
    for sentence in similarity.describe(found, names, matrix.benchmark.subject_noun):
        remark(sentence, form)
    if plot:
        from irt.render.plots.effects import draw_correlations

        draw_correlations(found, names, plot)
        say(f"Wrote {plot}.")
    if form in ("csv", "json"):
        emit(similarity.pairs_of(found).set_index("subject").iloc[:n], form)
    elif len(alike := found.pairs[found.pairs["alike"]]):
        columns: Columns = {
            "subject": lambda row: names[row["subject"]],
            "other": lambda row: names[row["other"]],
            "items": lambda row: f"{row['n_items']:,}",
            similarity.agreement_heading(matrix): lambda row: percent(row["agreement"]),
            "correlation": lambda row: decimal(row["correlation"]),
            "": lambda row: "near copy" * row["near_copy"],
        }
        first_rows(alike.to_dict("records"), n, columns, form)
        remark(
            "The correlation is of what ability leaves unexplained. That of near copies is "
            "surely above 0.5.",
            form,
        )


@options.takes_matrix
def dif(
    matrix: "ResponseMatrix",
    by: Annotated[
        str, Option(metavar="COLUMN", help="The subjects' column that gives their kind.")
    ],
    focal: Annotated[
        str | None,
        Option(metavar="VALUE", help="The kind in question: a value, or such as '>=2025-01-01'."),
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
    """Find items that favour one kind of subject."""
    table = irt.dif(matrix, by, focal, across=across, fit=options.saved_fit(fit))
    remark(table.attrs["findings"][0], form)
    if plot:
        irt.plot_effects(table, plot)
        say(f"Wrote {plot}.")
    if emit(table.iloc[:n], form) or not len(shown := table if across else table[table["flagged"]]):
        return
    scale = matrix.benchmark.scale
    columns = {
        str(table.index.name): lambda row: row[table.index.name],
        "advantage": lambda row: f"{row['advantage']:+.2f}",
        "95% interval": _interval,
    }
    if across:
        columns["items"] = lambda row: f"{row['n_items']:,}"
        columns["meaning"] = lambda row: "clear" if row["flagged"] else "could be chance"
    else:
        columns["focal"] = lambda row: scale.shown(row["focal_rate"], rough=True)
        columns["others"] = lambda row: scale.shown(row["other_rate"], rough=True)
    first_rows(rows_of(shown), n, columns, form)
    beside = (
        ", and against the items outside any clear set"
        if across
        else f"; the last two columns are plain {scale.item_mean}s"
    )
    remark(
        f"Advantage is in logits, for {table.attrs['focal']}{beside}. It may come from training "
        "data, a grader that favours a style, or a real skill.",
        form,
    )
