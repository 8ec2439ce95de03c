"""Columns as a page's script takes them.

Numbers are packed and deflated. Text never is, so that a search of the file shows what it holds.
"""

import base64
import zlib
from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Array
from irt.io.labels import codes_of

TEXT_LENGTH = 20_000
_CUT = "… (cut here, to keep this file small)"
_CHARACTERS_PER_COLUMN = 10_000_000


def packed(values: Array) -> dict[str, Any]:
    """Whole numbers from 0, in the narrowest type that holds them."""
    narrow = values.astype(
        np.min_scalar_type(int(values.max(initial=0))).newbyteorder("<"), order="C"
    )
    return {
        "bytes": narrow.itemsize,
        "packed": base64.b64encode(zlib.compress(narrow.tobytes(), 4)).decode(),
    }


def numbers(values: "Array | pd.Series[float]", places: int = 4) -> list[float | None]:
    return [
        value if value == value else None
        for value in np.round(np.asarray(values, float), places).tolist()
    ]


def coded(column: "pd.Series[Any]") -> dict[str, Any]:
    """Distinct texts, and each row's position among them from 1, or 0 for none."""
    kinds = column.astype("category")
    labels = [str(label) for label in kinds.cat.categories]
    length = TEXT_LENGTH
    while length > 40 and sum(min(len(label), length) for label in labels) > _CHARACTERS_PER_COLUMN:
        length //= 2
    return {
        "labels": [label if len(label) <= length else label[:length] + _CUT for label in labels],
        "codes": packed(codes_of(kinds).astype(np.int32) + 1),
    }
