"""Reading the files that stand beside a matrix: lists of item ids, and tables by item.

People edit these by hand, so they go through the general reader of tables, and it does not matter
what saved them last. That reader gives a `Grid`: a header, and cells of text.
"""

import re
from contextlib import suppress
from pathlib import Path

import pandas as pd
from pandas.api.types import is_integer_dtype

from irt import limits
from irt.errors import IrtError, notify, without_notices
from irt.io import files, jsonfiles
from irt.io.archives import ZIP_MAGIC
from irt.io.ids import TEXT, as_text, normal_ids
from irt.io.paths import PathLike
from irt.io.tables import names
from irt.io.tables.formats import PARQUET_MAGIC, read_grid, read_only_table
from irt.io.tables.grid import Grid
from irt.io.tables.headers import NoRowsError
from irt.text.phrases import count, listing

VERDICTS_SHEET = "verdicts"  # The sheet to fill in, in the workbook that a review writes.
_ID_HEADINGS = (*names.USUAL["item"], "id", "task", "problem")
# What spreadsheets, pandas and R write for an empty cell.
_BLANKS = ("", "NA", "N/A", "#N/A", "nan", "NaN", "<NA>", "NULL", "[]", "character(0)")
# An entry of a printed list. In quotes it may hold spaces, commas and brackets.
_LISTED_ID = re.compile(r"""(['"])(.+?)\1(?=\s*[,\]]|\s)|([^\s,'"\[\]]+)""")
_R_VECTOR_HEADING = '"x"'


def read_by_item(source: pd.DataFrame | PathLike, what: str, needed: list[str]) -> pd.DataFrame:
    """Return a table of text, indexed by item, with headings such as `New key` made `new_key`.

    It is refused if it lacks ids or one of the `needed` columns. `what` says in that message what
    the table should hold, such as "verdicts".
    """
    if isinstance(source, pd.DataFrame):
        place = f"The frame of {what}"
        table = _as_texts(source)
    else:
        place = str(source)
        table = read_as_typed(Path(source))
    table = _indexed_by_item(table, place)
    present = [name for name in (table.index.name, *table.columns) if name]
    lacking = [name for name in ("item", *needed) if name not in present]
    if lacking:
        raise IrtError(
            f"{place} has no column {listing(lacking, last='or')}, so it is not a table of {what}. "
            f"Its columns are {listing(present, 10)}."
        )
    return table


def read_as_typed(path: Path) -> pd.DataFrame:
    """Return a file's table as text, under its own headings. It may have no rows."""
    try:
        grid, _ = read_only_table(path, "the one to read", VERDICTS_SHEET)
    except NoRowsError as error:
        return pd.DataFrame(columns=list(error.header), dtype=TEXT)
    return _as_frame(grid)


def read_id_list(path: Path) -> pd.DataFrame:
    """Return a table indexed by the item ids in a file, in the file's order.

    The file may be a table with a column of ids, whose other columns are kept, or just the ids.
    """
    data = files.read_bytes(path, limits.MEMBER_BYTES)
    try:
        with without_notices():
            grid, *_ = read_grid(path)
    except IrtError as error:
        ids = _ids_outside_table(path, data, error)
    else:
        table = _indexed_by_item(_as_frame(grid), path)
        if table.index.name == "item":
            return table
        ids = _ids_without_heading(path, data, grid)
    return pd.DataFrame(index=normal_ids(pd.Index(ids, dtype=TEXT, name="item")))


def heading_of(name: str, headings: list[str]) -> str | None:
    """Return the heading that stands for a standard name, as `New key` does for `new_key`.

    For `item`, it is the first of `_ID_HEADINGS` that is there.
    """
    keys = [names.key_of(heading) for heading in headings]
    wanted_keys = _ID_HEADINGS if name == "item" else [names.key_of(name)]
    return next((headings[keys.index(key)] for key in wanted_keys if key in keys), None)


def with_ids_restored(table: pd.DataFrame, items: "pd.Index[str]") -> pd.DataFrame:
    """Take off the apostrophes that keep a spreadsheet from reading ids as numbers or dates.

    An id that is one of `items` with its apostrophe is left as it is.
    """
    ids = table.index.astype(TEXT)
    is_item = items.get_indexer(ids) >= 0
    return table.set_axis(ids.where(is_item, ids.str.removeprefix("'")))


def _as_frame(grid: Grid) -> pd.DataFrame:
    columns = {name: grid.column(position) for position, name in enumerate(grid.header)}
    return pd.DataFrame(columns).astype(TEXT)


def _as_texts(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a user's frame as text. Its index becomes the column `item`, with two exceptions.

    A frame may have that column already. Or its index may be mere row numbers, beside a column of
    ids under a heading such as `item_id`.
    """
    frame = frame.rename(columns=str)
    may_be_row_numbers = frame.index.name is None and is_integer_dtype(frame.index)
    has_id_heading = heading_of("item", list(frame.columns)) is not None
    if "item" not in frame and not (may_be_row_numbers and has_id_heading):
        frame = frame.rename_axis("item").reset_index()
    return pd.DataFrame({name: as_text(column) for name, column in frame.items()})


def _indexed_by_item(table: pd.DataFrame, place: object) -> pd.DataFrame:
    """Give a table plain headings and, if it has a column of ids, make that its index `item`.

    With such a column, cells in `_BLANKS` become gaps, rows with no id go, and of two columns with
    one heading the first stays.
    """
    headings = list(table.columns)
    table = table.set_axis([names.plain(name).replace(" ", "_") for name in headings], axis=1)
    id_heading = heading_of("item", headings)
    if id_heading is None:
        return table
    position = headings.index(id_heading)
    ids = normal_ids(pd.Index(table.iloc[:, position], dtype=TEXT, name="item"))
    table = table.drop(columns=table.columns[position]).set_axis(ids)
    table = table.loc[:, ~table.columns.duplicated()]
    table = table.mask(table.isin(_BLANKS))
    has_content = table.notna().any(axis=1).to_numpy()
    n_without_id = int((has_content & ids.isna()).sum())
    if n_without_id:
        notify(f"{place}: passed over {count(n_without_id, 'row')} with no item.")
    return table.loc[ids.notna()]


def _is_text(data: bytes) -> bool:
    return not data.startswith((ZIP_MAGIC, PARQUET_MAGIC))


def _ids_outside_table(path: Path, data: bytes, error: IrtError) -> list[str]:
    """Return the ids in a file that could not be read as a table.

    The `error` is raised again for a text file that has both a heading for ids and rows, since it
    was meant as a table. It is also raised for a workbook or Parquet file, unless the only fault of
    that file was to lack rows.
    """
    if _is_text(data):
        text = files.decode(data, path)
    elif isinstance(error, NoRowsError):
        text = "\t".join(error.header)
    else:
        raise error
    first_line, *other_lines = re.split(r"[\r\n]+", text.strip())
    has_heading = any(names.key_of(word) in _ID_HEADINGS for word in re.split("[,;\t]", first_line))
    if not has_heading:
        return _bare_ids(text)
    if other_lines:
        raise error
    return []


def _ids_without_heading(path: Path, data: bytes, grid: Grid) -> list[str]:
    """Return the ids in a file that was read as a table, but has no heading for them."""
    is_saved_vector = len(grid.header) == 2 and not grid.header[0]  # By R or pandas, with an index.
    if is_saved_vector:
        return grid.texts(grid.cells[:, 1])
    if _is_text(data):
        return _bare_ids(files.decode(data, path))
    return [grid.header[0], *grid.texts(grid.cells[:, 0])]  # The first id was taken for a heading.


def _bare_ids(text: str) -> list[str]:
    """Return the ids in a JSON list, in a list as Python prints it, or one on each line."""
    if text.lstrip().startswith("[") and text.rstrip().endswith("]"):
        with suppress(IrtError):
            return [str(value) for value in jsonfiles.parse(text, "", numbers_as_text=True)]
        return [quoted or bare for _, quoted, bare in _LISTED_ID.findall(text)]
    cells = text.splitlines()
    if cells and cells[0] == _R_VECTOR_HEADING:
        cells = cells[1:]
    ids = (re.sub(r'^"(.*)"$', r"\1", cell.strip().rstrip(",;\t")) for cell in cells)
    return [id_ for id_ in ids if id_]
