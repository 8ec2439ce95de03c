"""Writes a review sheet: the most suspect items as a table, to be filled in with a spreadsheet.

A row has the evidence on an item, and then blank columns for the verdict on it. `irt revise` reads
the sheet back when it has been filled in.
"""

from pathlib import Path

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.contents import tests_of
from irt.data.privacy import notice_protected
from irt.data.versions.side_tables import VERDICTS_SHEET
from irt.data.versions.verdicts import VERDICTS
from irt.errors import IrtError, option
from irt.io.outputs import Output, writing_file
from irt.present.items.item_view import ItemView
from irt.present.opinions import opinions_in_words
from irt.present.study import Study
from irt.reviewing.queue import undecided
from irt.text.phrases import printable, shortened
from irt.text.secrets import without_credentials, without_credentials_in_code
from irt.text.spreadsheet import kept_as_typed, write_csv

_LONGEST_CELL = 32_000  # A cell of Excel holds 32,767 characters.
# The widths of a workbook's columns, in characters.
_USUAL_WIDTH = 11
_WIDTHS = {
    "item": 20,
    "text": 60,
    "choices": 45,
    "answers": 22,
    "reason": 40,
    "opinions": 40,
    "note": 30,
}


def write_sheet(study: Study, path: Path, n_items: int, reviewer: str, force: bool) -> None:
    """Write the next `n_items` that have no verdict to a CSV or xlsx file, as its name says.

    Items that nobody ran are left out, and a cell is cut at 32,000 characters. A sheet that has
    been written in is replaced only with `force`.
    """
    suffix = path.suffix.lower()
    if n_items < 1 or suffix not in (".csv", ".xlsx"):
        raise IrtError("A sheet has at least one item, and a name that ends in .csv or .xlsx.")
    items = undecided(study.audited).index[:n_items]
    if items.empty:
        raise IrtError("Every item has a verdict, so there is no sheet to write.")
    table = _sheet_table(study, items, reviewer)
    _notice_protected_text(study.matrix, table)

    advice = f"For the next items, name a new file and give this one as {option('verdicts')}"
    output = Output("review sheet", study.matrix.benchmark.name, force, instead=advice)
    with writing_file(path, output) as scratch:
        if suffix == ".xlsx":
            _write_workbook(table, scratch)
        else:
            _write_csv(table, scratch)


def _sheet_table(study: Study, items: "pd.Index[str]", reviewer: str) -> pd.DataFrame:
    table = pd.DataFrame([_evidence(study.view(item)) for item in items])
    if study.opinions.empty:
        table = table.drop(columns="opinions")
    table["verdict"] = ""
    if len(tests_of(study.matrix)):
        table["test"] = ""
    table["new_key"] = ""
    table["note"] = ""
    table["reviewer"] = reviewer
    return table.map(shortened, length=_LONGEST_CELL)


def _evidence(view: ItemView) -> dict[str, str]:
    """Return an item's cells. Those that quote the subjects' output have credentials masked."""
    return {
        "item": view.id,
        "text": view.text,
        "choices": "\n".join(answer.title for answer in view.answers if answer.is_choice),
        "key": view.key,
        "answers": without_credentials_in_code(view.tally),
        "reason": without_credentials(view.reason),
        "opinions": "\n".join(opinions_in_words(view.opinions)),
    }


def _notice_protected_text(matrix: ResponseMatrix, table: pd.DataFrame) -> None:
    """Warn if the sheet shows a column of the matrix that the benchmark's licence protects."""
    in_sheet = [*table.columns, "answer"]  # The sheet's `answers` counts the responses' `answer`.
    in_matrix = [*matrix.items.columns, *matrix.responses.columns]
    shown = [column for column in in_matrix if column in in_sheet]
    notice_protected(matrix.benchmark, shown, "The sheet")


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write for a spreadsheet, which must see that this is UTF-8, and not change an id like 007."""
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        write_csv(table.assign(item=table["item"].map(kept_as_typed)), stream)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    """Write a workbook in which every cell is text, and each verdict has a menu."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook = Workbook()
    [sheet] = workbook.worksheets
    sheet.title = VERDICTS_SHEET
    sheet.freeze_panes = "B2"  # The headings and the ids stay in sight.
    letters = {}
    for column, heading in enumerate(table.columns, start=1):
        letters[heading] = get_column_letter(column)
        sheet.column_dimensions[letters[heading]].width = _WIDTHS.get(heading, _USUAL_WIDTH)
        for row, text in enumerate([heading, *table[heading]], start=1):
            cell = sheet.cell(row, column, printable(text) or None)
            cell.data_type = "s"  # What is written here is never run as a formula.
            cell.number_format = "@"  # What is typed here never becomes a number or a date.
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            cell.font = Font(bold=row == 1)

    menu = DataValidation(type="list", formula1=f'"{",".join(VERDICTS)}"', allow_blank=True)
    menu.add(f"{letters['verdict']}2:{letters['verdict']}{len(table) + 1}")
    sheet.add_data_validation(menu)
    workbook.save(path)
