"""Results, on standard output: for people as a table, and for programs as CSV or JSON."""

import io
import json
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from irt.cli.console import say, wrapped
from irt.text import latex, markdown
from irt.text.phrases import one_line, printable

if TYPE_CHECKING:
    import pandas as pd

    from irt import ResponseMatrix
    from irt.matrix.scale import Scale

ROWS_SHOWN = 15
Row = dict[Any, Any]
Columns = Mapping[str, Callable[[Row], str]]
_TEXT_COLUMNS = {
    "subject",
    "other",
    "item",
    "name",
    "model",
    "part",
    "verdict",
    "meaning",
    "reason",
    "flags",
    "text",
    "statistic",
    "",
}


def is_known(value: Any) -> bool:
    return value is not None and value == value


def decimal(value: Any, places: int = 2) -> str:
    return f"{value:z.{places}f}" if is_known(value) else "-"


def amount(value: Any) -> str:
    """A user's own number, to three digits or more; or a date as it was written."""
    if not is_known(value) or isinstance(value, str):
        return value or "-"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def span(low: Any, high: Any, style: Callable[[Any], str] = str, joint: str = " to ") -> str:
    if not is_known(low):
        return "-"
    return style(low) if low == high else f"{style(low)}{joint}{style(high)}"


def mean_columns(scale: "Scale", metric: str, heading: str) -> dict[str, Callable[[Row], str]]:
    """A metric and its interval, in the scale's units."""
    return {
        heading: lambda row: scale.shown(row[metric]),
        "interval": lambda row: scale.shown_span(row["lower"], row["upper"], "-"),
    }


def rank_span(row: Row) -> str:
    return span(row["rank_best"], row["rank_worst"], joint="-")


def rows_of(table: "pd.DataFrame") -> list[Row]:
    flat = table.reset_index().astype(object)
    return flat.where(flat.notna(), None).to_dict("records")


def named_rows(table: "pd.DataFrame", matrix: "ResponseMatrix") -> list[Row]:
    """For people, with each subject under its name for display."""
    from irt.matrix.columns.naming import display_names

    is_by_subject = table.index.name == "subject"
    return rows_of(table.rename(index=display_names(matrix.subjects)) if is_by_subject else table)


def emit(table: "pd.DataFrame", form: str) -> bool:
    """Print the table if it is asked for as CSV or JSON, and say whether it was."""
    if form == "json":
        sys.stdout.write(json.dumps(rows_of(table), indent=1) + "\n")
    elif form == "csv":
        from irt.text.spreadsheet import write_csv

        flat = table.reset_index()
        for name in flat.columns[flat.dtypes == "object"]:
            flat[name] = flat[name].map(
                lambda value: "; ".join(value) if isinstance(value, list) else value
            )
        write_csv(flat, text := io.StringIO(), "\n")
        sys.stdout.write(printable(text.getvalue()) if sys.stdout.isatty() else text.getvalue())
    return form in ("json", "csv")


def show(text: str = "", indent: str = "", first: str | None = None) -> None:
    sys.stdout.write(wrapped(text, first or indent, indent) + "\n")


def remark(text: str, form: str) -> None:
    """A sentence about a table, in the table's form."""
    if form == "markdown":
        sys.stdout.write(markdown.escape(text) + "\n\n")
    elif form == "latex":
        sys.stdout.write(f"% {one_line(text)}\n")
    elif form == "table":
        show(text)
    else:
        say(text)


def first_rows(rows: Sequence[Row], n: int | None, columns: Columns, form: str) -> None:
    show_table(shown := rows[: n or ROWS_SHOWN], columns, form)
    if len(shown) < len(rows):
        remark(f"These are the first {len(shown):,} of {len(rows):,}. For more, use -n.", form)


def show_table(rows: Sequence[Row], columns: Columns, form: str = "table") -> None:
    """And an empty line. On a narrow terminal names fold, and nothing is ever cut off."""
    header = list(columns)
    is_text = [name in _TEXT_COLUMNS or (k == 0 and name != "#") for k, name in enumerate(header)]
    cells = [[cell(row) for cell in columns.values()] for row in rows]
    if form in ("markdown", "latex"):
        writer = markdown.table if form == "markdown" else latex.table
        sys.stdout.write(writer(header, cells, is_text) + "\n\n")
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading, is_left in zip(header, is_text, strict=True):
        table.add_column(
            Text(printable(heading)),
            justify="left" if is_left else "right",
            overflow="fold",
            no_wrap=not is_left,
        )
    for row in cells:
        table.add_row(*map(Text, map(printable, row)))
    Console(width=shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000).print(
        table
    )
    show()
