"""The review as a table to fill in with a spreadsheet."""

from pathlib import Path

import pandas as pd

from irt.data.privacy import notice_protected
from irt.data.response_matrix import tests_of
from irt.data.versions.side_tables import VERDICTS_SHEET
from irt.data.versions.verdicts import VERDICTS
from irt.errors import IrtError, option
from irt.io.outputs import Output, writing_file
from irt.items.audit.item_view import ItemView
from irt.present.study import Study
from irt.reviewing.queue import undecided
from irt.text.phrases import percent, printable, shortened
from irt.text.secrets import without_credentials, without_credentials_in_code
from irt.text.spreadsheet import kept_as_typed, write_csv

_CELL_LENGTH = 32_000  # A cell of Excel holds 32,767 characters.
_WIDTHS = {
    "item": 20,
    "text": 60,
    "choices": 45,
    "answers": 22,
    "reason": 40,
    "opinions": 40,
    "note": 30,
}


def write_sheet(study: Study, path: Path, n: int, reviewer: str, force: bool) -> None:
    if n < 1 or path.suffix.lower() not in (".csv", ".xlsx"):
        raise IrtError("A sheet has at least one item, and a name that ends in .csv or .xlsx.")
    views = [study.view(item) for item in undecided(study.audited).index[:n]]
    if not views:
        raise IrtError("Every item has a verdict, so there is no sheet to write.")
    table = pd.DataFrame(map(_row, views)).assign(
        verdict="", new_key="", note="", reviewer=reviewer
    )
    if len(tests_of(study.matrix)):
        table.insert(list(table).index("new_key"), "test", "")
    table = table.drop(columns="opinions") if study.opinions.empty else table
    table = table.map(lambda text: shortened(text, _CELL_LENGTH))
    shown = [*study.matrix.items.columns, *study.matrix.responses.columns]
    notice_protected(
        study.matrix.benchmark, [c for c in shown if c in (*table, "answer")], "The sheet"
    )
    instead = f"For the next items, name a new file and give this one as {option('verdicts')}"
    output = Output("review sheet", study.matrix.benchmark.name, force, instead=instead)
    with writing_file(path, output) as scratch:
        (_write_workbook if path.suffix.lower() == ".xlsx" else _write_csv)(table, scratch)


def _row(view: ItemView) -> dict[str, str]:
    return {
        "item": view.id,
        "text": view.text,
        "choices": "\n".join(one.title for one in view.answers if one.is_choice),
        "key": view.key,
        "answers": without_credentials_in_code(view.tally),
        "reason": without_credentials(view.reason),
        "opinions": "\n".join(
            f"Model-labelled by {one['judge']}: {percent(one['flawed'], 0)} likely flawed. "
            f"{one['reason']}"
            for one in view.opinions
        ),
    }


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        write_csv(table.assign(item=table["item"].map(kept_as_typed)), stream)


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook = Workbook()
    sheet = workbook.worksheets[0]
    sheet.title = VERDICTS_SHEET
    sheet.freeze_panes = "B2"
    for column, name in enumerate(table.columns, 1):
        letter = get_column_letter(column)
        sheet.column_dimensions[letter].width = _WIDTHS.get(name, 11)
        for row, text in enumerate([name, *table[name]], 1):
            cell = sheet.cell(row, column, printable(text) or None)
            cell.data_type, cell.number_format = "s", "@"  # never a formula, a number or a date
            cell.alignment, cell.font = (
                Alignment(wrap_text=True, vertical="top"),
                Font(bold=row == 1),
            )
        if name == "verdict":
            menu = DataValidation(type="list", formula1=f'"{",".join(VERDICTS)}"', allow_blank=True)
            menu.add(f"{letter}2:{letter}{len(table) + 1}")
            sheet.add_data_validation(menu)
    workbook.save(path)
