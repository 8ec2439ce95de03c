"""Files that stand beside a matrix: lists of item ids, and tables with a row for each item.

They are read like any table, so it does not matter what saved them last.
"""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from irt import limits
from irt.errors import IrtError, notify, without_notices
from irt.io import files, jsonfiles
from irt.io.archives import ZIP_MAGIC
from irt.io.labels import TEXT, as_text, normal_ids
from irt.io.storage import PathLike
from irt.io.tables import names
from irt.io.tables.containers import PARQUET_MAGIC, WhichSheetError, read_grid
from irt.io.tables.grid import Grid
from irt.io.tables.headers import NoRowsError
from irt.text.phrases import count, listing

VERDICTS_SHEET = "verdicts"
_ID_HEADINGS = (*names.SYNONYMS["item"], "id", "task", "problem")
_BLANKS = ("", "NA", "N/A", "#N/A", "nan", "NaN", "<NA>", "NULL", "[]", "character(0)")


def read_by_item(source: pd.DataFrame | PathLike, what: str, needed: list[str]) -> pd.DataFrame:
    """A table of text by item, under headings such as `new_key` however they were typed."""
    if isinstance(source, pd.DataFrame):
        place, table = f"The frame of {what}", source.rename(columns=str)
        table = table if "item" in table else table.rename_axis("item").reset_index()
        table = pd.DataFrame({name: as_text(column) for name, column in table.items()})
    else:
        place, table = str(source), read_as_typed(Path(source))
    table = _by_item(table, place)
    present = [table.index.name, *table.columns]
    if lacking := [name for name in ("item", *needed) if name not in present]:
        raise IrtError(
            f"{place} has no column {listing(lacking, last='or')}, so it is not a table of {what}. "
            f"Its columns are {listing(filter(None, present), 10)}."
        )
    return table


def read_as_typed(path: Path) -> pd.DataFrame:
    try:
        return _frame(_only_table(path))
    except NoRowsError as error:
        return pd.DataFrame(columns=list(error.header), dtype=TEXT)


def _only_table(path: Path) -> Grid:
    """Of a workbook with several sheets, the one that a review wrote."""
    for sheet in (None, VERDICTS_SHEET):
        with suppress(WhichSheetError):
            return read_grid(path, sheet)[0]
    raise IrtError(
        f"{path} has several sheets, or none. Save the one to read as a file of its own."
    )


def heading_of(name: str, headings: list[str]) -> str | None:
    """The heading that stands for a standard name, as `New key` does for `new_key`."""
    keys = [names.key_of(heading) for heading in headings]
    wanted = _ID_HEADINGS if name == "item" else [names.key_of(name)]
    return next((headings[keys.index(key)] for key in wanted if key in keys), None)


def with_ids_restored(table: pd.DataFrame, items: "pd.Index[str]") -> pd.DataFrame:
    """Without the apostrophes that keep a spreadsheet from taking an id as a number or a date."""
    ids = table.index.astype(TEXT)
    return table.set_axis(ids.where(items.get_indexer(ids) >= 0, ids.str.removeprefix("'")))


def read_id_list(path: Path) -> pd.DataFrame:
    """In the file's order: a table with a column of ids, or bare ids with no heading."""
    data = files.read_bytes(path, limits.MEMBER_BYTES)
    is_text = not data.startswith((ZIP_MAGIC, PARQUET_MAGIC))
    try:
        with without_notices():
            grid = read_grid(path)[0]
    except IrtError as error:
        text = files.decode(data, path) if is_text else ""
        if not is_text and isinstance(error, NoRowsError):
            text, is_text = "\t".join(error.header), True
        heading, *rest = re.split(r"[\r\n]+", text.strip())
        is_table = any(names.key_of(word) in _ID_HEADINGS for word in re.split("[,;\t]", heading))
        if not is_text or (is_table and rest):
            raise
        ids = [] if is_table else _bare_ids(text)
    else:
        if (table := _by_item(_frame(grid), path)).index.name == "item":
            return table
        if len(grid.header) == 2 and not grid.header[0]:  # a vector, as R or pandas saves it
            ids = grid.texts(grid.cells[:, 1])
        elif is_text:
            ids = _bare_ids(files.decode(data, path))
        else:
            ids = [grid.header[0], *grid.texts(grid.cells[:, 0])]
    return pd.DataFrame(index=normal_ids(pd.Index(ids, dtype=TEXT, name="item")))


def _bare_ids(text: str) -> list[str]:
    is_json = text.lstrip().startswith("[") and text.rstrip().endswith("]")
    if is_json:
        with suppress(IrtError):  # A list that Python printed is split below.
            return [str(value) for value in jsonfiles.parse(text, "", numbers_as_text=True)]
    cells = re.findall(r"[^\s,'\[\]]+", text) if is_json else text.splitlines()
    cells = cells[1:] if cells[:1] == ['"x"'] else cells  # R's heading for a vector
    ids = (re.sub(r'^"(.*)"$', r"\1", cell.strip().rstrip(",;\t")) for cell in cells)
    return list(filter(None, ids))


def _frame(grid: Grid) -> pd.DataFrame:
    return pd.DataFrame({name: grid.column(k) for k, name in enumerate(grid.header)}).astype(TEXT)


def _by_item(table: pd.DataFrame, place: object) -> pd.DataFrame:
    headings = list(table.columns)
    table = table.set_axis([names.plain(name).replace(" ", "_") for name in table.columns], axis=1)
    if (heading := heading_of("item", headings)) is None:
        return table
    found = headings.index(heading)
    ids = normal_ids(pd.Index(table.iloc[:, found], dtype=TEXT, name="item"))
    table = table.drop(columns=table.columns[found]).set_axis(ids)
    table = table.loc[:, ~table.columns.duplicated()]
    table = table.mask(table.isin(_BLANKS))
    if n_nameless := int((table.notna().any(axis=1).to_numpy() & ids.isna()).sum()):
        notify(f"{place}: passed over {count(n_nameless, 'row')} with no item.")
    return table.iloc[np.flatnonzero(ids.notna())]
