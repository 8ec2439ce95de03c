"""Turns a user's frame into a `Grid`, so that it is read just as the same table in a file is.

A cell's text is what `to_csv` would write, except that a float such as 7.0 is 7, and a list or a
dict is JSON.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype, is_integer_dtype

from irt.arrays import Ints
from irt.errors import ArgumentTypeError, IrtError
from irt.io.ids import as_text, is_number, text_of
from irt.io.tables import names
from irt.io.tables.grid import PADDING, Grid, check_shape
from irt.io.tables.headers import tidied
from irt.text.outcomes import OUTCOME_WORDS

_OTHER_ROLE = {"subject": "item", "item": "subject"}
# What `groupby(...).agg(["sum", "count"])` makes of passes and failures.
_COUNTS_OF_GROUPBY = {"sum": "successes", "count": "trials"}


@dataclass(frozen=True, eq=False)
class GivenFrame:
    """A frame that stands where a file could.

    Attributes:
        frame: The user's table.
        place: What a message should call it, such as "The frame".
        name: What it has in place of a file's name, for a subject that no column names.
    """

    frame: pd.DataFrame
    place: str = "The frame"
    name: str = "frame"


def is_frame(value: object) -> bool:
    """Tell whether a value is a table of pandas, Polars, Arrow or `datasets`."""
    if isinstance(value, pd.DataFrame):
        return True
    # Those libraries' single columns can be converted too, but have no columns of their own.
    kind = type(value)
    has_columns = hasattr(kind, "columns") or hasattr(kind, "column_names")
    return has_columns and (hasattr(kind, "to_pandas") or hasattr(kind, "__arrow_c_stream__"))


def as_pandas(table: Any) -> pd.DataFrame:
    """Return any library's table, a series, or a list of records, as a pandas frame."""
    if isinstance(table, pd.DataFrame):
        return table
    try:
        if hasattr(table, "to_pandas"):
            return pd.DataFrame(table.to_pandas())
        if hasattr(table, "__arrow_c_stream__") and not isinstance(table, pd.Series):
            return pd.DataFrame(pa.table(table).to_pandas())
        return pd.DataFrame(table)
    except (TypeError, ValueError):
        raise ArgumentTypeError(
            f"Expected a frame or a list of records, not {type(table).__name__}. For a file, use "
            "irt.read."
        ) from None


def grid_of_frame(given: GivenFrame, named_columns: Collection[str] = ()) -> Grid:
    """Return a frame as a tidied grid, with its index in front unless that only numbers the rows.

    `named_columns` are those to which the user gave a role. A message names a row by its label if
    the index is of distinct whole numbers, and otherwise by its position from 0.
    """
    frame = given.frame
    check_shape(given.place, *frame.shape)
    if frame.empty:
        raise IrtError(f"{given.place} is empty. Give one with rows and columns.")
    headings = _headings(frame.columns, given.place)
    levels = _levels_with_ids(frame, headings, named_columns)
    header = [_heading_of_level(frame, level) for level in levels] + headings
    if len(header) < 2:
        raise IrtError(
            f"{given.place} has only the column {header[0]}. Add the ids, as columns or as its "
            "index."
        )

    cells = np.empty((len(frame), len(header)), np.int32, order="F")
    texts = [""]
    for positions, values in _blocks_of_cells(frame, levels):
        codes, distinct = _coded(values)
        codes = np.where(codes < 0, 0, codes + len(texts))
        cells[:, positions] = codes.reshape(len(frame), -1)
        texts += distinct
    grid = replace(Grid.from_codes(given.place, cells, texts), header=tuple(header))
    if is_integer_dtype(frame.index) and frame.index.is_unique:
        grid = replace(grid, row_numbers=frame.index.to_numpy())
    else:
        grid = replace(grid, row_numbers=np.arange(len(frame)), row_word="position")
    return tidied(grid, named_columns)


def _headings(columns: "pd.Index[Any]", place: str) -> list[str]:
    """Return the headings as text. A level that is the same over all columns is dropped.

    `pivot` and `agg` leave such a level, with the name of the column that they were given.
    """
    while (
        isinstance(columns, pd.MultiIndex)
        and columns.nlevels > 1
        and (columns.get_level_values(0).nunique() == 1)
    ):
        columns = columns.droplevel(0)
    if columns.nlevels > 1:
        raise IrtError(
            f"{place} has {columns.nlevels} levels of headings. Choose one, as in "
            'frame["correct"], or move the others to the index with frame.stack().'
        )
    codes, distinct = _coded(pd.Series(columns))
    headings = [distinct[code].strip(PADDING) if code >= 0 else "" for code in codes]
    if set(headings) == set(_COUNTS_OF_GROUPBY):
        return [_COUNTS_OF_GROUPBY[heading] for heading in headings]
    return headings


def _levels_with_ids(
    frame: pd.DataFrame, headings: list[str], named_columns: Collection[str]
) -> list[int]:
    """Return the levels of the index, less any that repeats a column or only numbers the rows."""
    levels = []
    for level, name in enumerate(frame.index.names):
        if name is not None:
            is_kept = text_of(name) not in headings
        elif not is_integer_dtype(frame.index.get_level_values(level)):
            is_kept = True
        else:
            is_kept = frame.index.nlevels == 1 and _numbers_are_ids(frame, headings, named_columns)
        if is_kept:
            levels.append(level)
    return levels


def _numbers_are_ids(
    frame: pd.DataFrame, headings: list[str], named_columns: Collection[str]
) -> bool:
    """Tell whether an unnamed index of whole numbers holds ids, and is not left from a filter.

    It does not if a column has the ids. That is one which is headed or named so, or a first column
    of other text than words for outcomes. The default index holds ids only if any numbers in the
    first column are from 0 to 1.
    """
    keys = names.keys_of(headings)
    has_id_heading = any(names.likely_columns(role, keys) for role in _OTHER_ROLE)
    if has_id_heading or set(named_columns) & set(headings):
        return False
    first = frame.iloc[:, 0]
    if not is_number(first):
        return bool(as_text(first).dropna().str.lower().isin([*OUTCOME_WORDS]).all())
    if frame.index.equals(pd.RangeIndex(len(frame))):
        return bool(first.dropna().astype(float).between(0, 1).all())
    return True


def _heading_of_level(frame: pd.DataFrame, level: int) -> str:
    """Return the name of a level of the index. If only the columns are named, they tell it."""
    name = frame.index.names[level]
    if name is not None:
        return text_of(name).strip(PADDING)
    for role, other_role in _OTHER_ROLE.items():
        if names.is_usual_for(str(frame.columns.names[-1]), role):
            return other_role
    return ""


def _blocks_of_cells(
    frame: pd.DataFrame, levels: list[int]
) -> Iterator[tuple[list[int], "pd.Series[Any]"]]:
    """Yield the positions of some of the grid's columns, and their values row after row.

    Columns of one NumPy type of number go together, since a wide table may have 100,000 of them.
    """
    for position, level in enumerate(levels):
        yield [position], pd.Series(frame.index.get_level_values(level))
    columns_by_type = defaultdict(list)
    for column, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
            columns_by_type[dtype].append(column)
        else:
            yield [len(levels) + column], frame.iloc[:, column]
    for columns in columns_by_type.values():
        values = frame.iloc[:, columns].to_numpy().ravel()
        yield [len(levels) + column for column in columns], pd.Series(values, copy=False)


def _coded(values: "pd.Series[Any]") -> tuple[Ints, list[str]]:
    """Return a code for each value, which is -1 for a gap, and the text of each code."""
    is_nested = isinstance(values.dtype, pd.ArrowDtype) and pa.types.is_nested(
        values.dtype.pyarrow_dtype
    )
    if is_nested or (values.dtype == object and infer_dtype(values) != "string"):
        values = pd.Series([_cell_text(value) for value in values], dtype=object)
    codes, distinct = pd.factorize(values)
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.astype(distinct.categories.dtype)
    if distinct.dtype.kind == "M":  # A time of day is written only if some value has one.
        return codes, list(pd.DatetimeIndex(distinct).astype(str))
    # As NumPy's scalars, floats of single precision keep their short form.
    scalars = distinct.to_numpy() if distinct.dtype.kind == "f" else distinct.tolist()
    return codes, [_cell_text(value) for value in scalars]


def _cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(_as_json(value), ensure_ascii=False, default=str) if len(value) else ""
    return "" if pd.isna(value) is True else text_of(value)


def _as_json(value: Any) -> Any:
    """Return a value in Python's own types, with None for any kind of gap."""
    if isinstance(value, dict):
        return {text_of(key): _as_json(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_as_json(entry) for entry in value]
    if pd.isna(value) is True:
        return None
    return value.item() if isinstance(value, np.generic) else value
