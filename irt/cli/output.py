"""Results, on standard output: for people as a table, and for programs as CSV or JSON."""

import io
import json
import shutil
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from irt.cli.console import say, wrapped
from irt.present import markdown
from irt.text.phrases import one_line, printable

if TYPE_CHECKING:
    import pandas as pd

    from irt.present.tables import Table

ROWS_SHOWN = 15


def emit(table: "pd.DataFrame", form: str) -> bool:
    """Print the table if it is asked for as CSV or JSON, and say whether it was."""
    if form == "json":
        from irt.present.tables.table import rows_of

        sys.stdout.write(json.dumps(rows_of(table, None), indent=1) + "\n")
    elif form == "csv":
        from irt.text.spreadsheet import write_csv

        flat = table.reset_index(drop=table.index.names == [None])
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


def show_table(table: "Table", form: str, n: int | None = None, most: int | None = None) -> None:
    """In any format. `n` rows, or for people at `most` so many."""
    for sentence in table.lead:
        remark(sentence, form)
    if emit(table.frame.iloc[:n], form) or table.shown.empty:
        return
    from irt.present.tables.table import LATEX, MARKDOWN, PLAIN

    most, more = n or most, " For more, use -n." * (most == ROWS_SHOWN)
    if form == "table":
        header = [f"{one.group}\n{one.label}".lstrip("\n") for one in table.columns]
        _draw(header, table.cells(most), [one.is_text for one in table.columns])
    elif form == "markdown":
        header = [f"{one.group} {one.label}" for one in table.columns]
        sys.stdout.write(table.to_markdown(most, header) + "\n\n")
    else:
        sys.stdout.write(table.to_latex(most) + "\n\n")
    if most and most < len(table.shown):
        remark(
            f"These are the first {most:,} of {len(table.shown):,}.{more}",
            form,
        )
    for sentence in (
        *table.key({"markdown": MARKDOWN, "latex": LATEX}.get(form, PLAIN)),
        *table.notes,
    ):
        remark(sentence, form)


def _draw(header: Sequence[str], cells: list[list[str]], is_text: Sequence[bool]) -> None:
    """And an empty line. On a narrow terminal names fold, and nothing is ever cut off."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading, is_left in zip(header, is_text, strict=True):
        table.add_column(
            Text("\n".join(map(printable, heading.split("\n")))),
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
