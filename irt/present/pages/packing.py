"""Turns columns into the compact JSON that a page embeds. Its script shared/packing.js reads it.

Whole numbers are compressed. Text never is, so that a search of the file shows what it holds.
"""

import base64
import math
import zlib
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Array
from irt.io.ids import codes_of

TEXT_LENGTH = 20_000  # The most characters of any one text that a page holds.
_CHARACTERS_PER_COLUMN = 10_000_000
_SHORT_ENOUGH = 40
_SIGN_OF_CUT = "… (cut here, to keep this file small)"
_COMPRESSION_LEVEL = 4


def packed(values: Array) -> dict[str, Any]:
    """Compress an array of whole numbers, none of them negative, row by row.

    Each is stored little-endian in `bytes` bytes: the first of 1, 2, 4 and 8 that holds the
    largest. The field `packed` has them deflated, in base 64.
    """
    narrowest_type = np.min_scalar_type(int(values.max(initial=0))).newbyteorder("<")
    narrow_values = values.astype(narrowest_type, order="C")
    deflated = zlib.compress(narrow_values.tobytes(), _COMPRESSION_LEVEL)
    return {"bytes": narrow_values.itemsize, "packed": base64.b64encode(deflated).decode()}


def numbers(values: "Array | pd.Series[float]", places: int = 4) -> list[float | None]:
    """Round figures into a plain list, with None for NaN, which JSON lacks."""
    rounded = np.round(np.asarray(values, float), places).tolist()
    return [None if math.isnan(value) else value for value in rounded]


def coded(column: "pd.Series[Any]") -> dict[str, Any]:
    """Store a column of texts as its distinct `labels`, and the packed `codes` of its rows.

    A row's code is the place of its text among the labels, counted from 1, or 0 if it has none.
    Long labels are cut, and say so.
    """
    categorical = column.astype("category")
    labels = [str(label) for label in categorical.cat.categories]
    limit = _length_limit(labels)
    return {
        "labels": [_cut(label, limit) for label in labels],
        "codes": packed(codes_of(categorical).astype(np.int32) + 1),
    }


def _length_limit(labels: list[str]) -> int:
    """Return the length to which a column's labels are cut.

    It is `TEXT_LENGTH`, halved until the labels total at most `_CHARACTERS_PER_COLUMN`, or until it
    is at most `_SHORT_ENOUGH`.
    """
    limit = TEXT_LENGTH
    while limit > _SHORT_ENOUGH and _total_length(labels, limit) > _CHARACTERS_PER_COLUMN:
        limit //= 2
    return limit


def _total_length(labels: list[str], limit: int) -> int:
    return sum(min(len(label), limit) for label in labels)


def _cut(label: str, limit: int) -> str:
    return label if len(label) <= limit else label[:limit] + _SIGN_OF_CUT
