"""Prints a command's results on standard output.

`form` is the value of `--format`. People get `table` for a terminal, or `markdown` or `latex` for
a document: chosen columns, rounded, with sentences around them. Programs get `csv` or `json`:
every field, unrounded, and nothing else on standard output.
"""

import io
import shutil
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from irt.cli.console import say, wrapped
from irt.present import markdown
from irt.text.phrases import one_line, printable

if TYPE_CHECKING:
    import pandas as pd

    from irt.present.tables import Column, Table

# How many rows of a long list people see, in a command whose option -n can ask for more.
ROWS_SHOWN = 15

_GAP = "  "  # between two columns
_WIDTH_OUTSIDE_TERMINAL = 10_000  # characters: so many that no row of a file or pipe is folded


def show(text: str = "", indent: str = "", first: str | None = None) -> None:
    """Print a paragraph, wrapped to the terminal's width.

    Each line opens with `indent`, except that the first opens with `first` if that is given.
    """
    sys.stdout.write(wrapped(text, first or indent, indent) + "\n")


def remark(text: str, form: str) -> None:
    """Print a sentence about a table, in a way that leaves the table's format valid."""
    if form == "table":
        show(text)
    elif form == "markdown":
        sys.stdout.write(markdown.escape(text) + "\n\n")
    elif form == "latex":
        sys.stdout.write(f"% {one_line(text)}\n")
    else:
        say(text)  # CSV and JSON have no place for it, so it goes to standard error.


def show_table(table: "Table", form: str, n: int | None = None, most: int | None = None) -> None:
    """Print a table in any format, with the sentences that go before and after it.

    With CSV or JSON, those before it go to standard error, and those after it are left out.
    In the other formats, a table with no row to show gets only those before it.

    Args:
        n: The number of rows that the user asked for with -n. It holds for every format.
        most: Without `n`, the most rows that people see. Programs then get all.
    """
    for sentence in table.lead:
        remark(sentence, form)
    was_for_programs = emit(table.frame.iloc[:n], form)
    if was_for_programs or table.shown.empty:
        return

    n_rows = n or most
    _print_for_people(table, form, n_rows)
    if n_rows and n_rows < len(table.shown):
        advice = " For more, use -n." if most == ROWS_SHOWN else ""
        remark(f"The table shows {n_rows:,} of {len(table.shown):,} rows.{advice}", form)
    for sentence in [*_key_to_marks(table, form), *table.notes]:
        remark(sentence, form)


def emit(frame: "pd.DataFrame", form: str) -> bool:
    """Print a frame if the format is one for programs, and tell whether it was."""
    if form == "json":
        _print_json(frame)
        return True
    if form == "csv":
        _print_csv(frame)
        return True
    return False


def _print_json(frame: "pd.DataFrame") -> None:
    import json

    from irt.present.tables.table import rows_of

    sys.stdout.write(json.dumps(rows_of(frame, unknown=None), indent=1) + "\n")


def _print_csv(frame: "pd.DataFrame") -> None:
    """Print the columns, after the index if that has a name."""
    from irt.text.spreadsheet import write_csv

    flat = frame.reset_index(drop=frame.index.names == [None])
    for name in flat.columns[flat.dtypes == "object"]:
        flat[name] = flat[name].map(_joined_if_list)
    buffer = io.StringIO()
    write_csv(flat, buffer, line_end="\n")
    text = buffer.getvalue()
    # A file gets each id exactly. A terminal must not get one's control characters.
    sys.stdout.write(printable(text) if sys.stdout.isatty() else text)


def _joined_if_list(value: object) -> object:
    return "; ".join(value) if isinstance(value, list) else value


def _print_for_people(table: "Table", form: str, n_rows: int | None) -> None:
    """Print the headings and the first `n_rows` rows, or all, and then an empty line."""
    if form == "table":
        _draw(table, n_rows)
        show()
    elif form == "markdown":
        header = [f"{column.group} {column.label}" for column in table.columns]
        sys.stdout.write(table.to_markdown(n_rows, header) + "\n\n")
    else:
        sys.stdout.write(table.to_latex(n_rows) + "\n\n")


def _draw(table: "Table", n_rows: int | None) -> None:
    """Print aligned columns. On a narrow terminal names fold, and nothing is ever cut off."""
    from rich.cells import cell_len

    # Most columns have no group.
    headings = [
        printable(f"{column.group}\n{column.label}".lstrip("\n")) for column in table.columns
    ]
    rows = [[printable(cell) for cell in row] for row in table.cells(n_rows)]
    widths = [
        max(map(cell_len, [*heading.splitlines(), *cells, ""]))
        for heading, *cells in zip(headings, *rows, strict=True)
    ]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_OUTSIDE_TERMINAL
    is_too_wide = sum(widths) + len(_GAP) * (len(widths) - 1) > room
    are_plain_lines = all("".join(row).isprintable() for row in rows)
    if is_too_wide or not are_plain_lines:
        _draw_with_rich(table.columns, headings, rows, room)
        return

    # Rich takes seconds over thousands of rows, so here it draws only the headings. They are padded
    # by hand, since older versions of Rich add the gap to a `min_width`.
    padded_headings = [
        "\n".join(_padded(line, column, width) for line in heading.split("\n"))
        for heading, column, width in zip(headings, table.columns, widths, strict=True)
    ]
    _draw_with_rich(table.columns, padded_headings, [], room)
    for row in rows:
        sys.stdout.write(_GAP.join(map(_padded, row, table.columns, widths)) + "\n")


def _draw_with_rich(
    columns: Sequence["Column"], headings: list[str], rows: list[list[str]], room: int
) -> None:
    """Print a table at most `room` characters wide, folding its text where it must."""
    from rich import box
    from rich.console import Console
    from rich.table import Table as RichTable
    from rich.text import Text  # Rich would read a plain string such as "[red]" as markup.

    drawing = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column, heading in zip(columns, headings, strict=True):
        drawing.add_column(
            Text(heading),
            justify="left" if column.is_text else "right",
            overflow="fold",
            no_wrap=not column.is_text,
        )
    for row in rows:
        drawing.add_row(*map(Text, row))
    Console(width=room).print(drawing)


def _padded(cell: str, column: "Column", width: int) -> str:
    """Return a cell filled out to its column's width: text at the left, a number at the right."""
    from rich.cells import cell_len

    padding = " " * (width - cell_len(cell))
    return cell + padding if column.is_text else padding + cell


def _key_to_marks(table: "Table", form: str) -> list[str]:
    """Return the sentence, if one is needed, on how this format marks the best of a column."""
    from irt.present.tables.table import LATEX, MARKDOWN, PLAIN

    styles = {"markdown": MARKDOWN, "latex": LATEX}
    return table.key(styles.get(form, PLAIN))
