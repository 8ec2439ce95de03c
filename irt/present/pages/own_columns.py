"""The user's own columns of the responses, such as tokens or a cost, as a report embeds them."""

from typing import Any

import numpy as np
import pandas as pd

from irt.data.columns.known import RESPONSE_COLUMNS
from irt.io.ids import TEXT, as_categories, categorical, codes_of
from irt.present.pages.packing import coded
from irt.text.phrases import shortened

# Columns that irt knows, and that a cell's details show in their own way or do not need.
_NOT_OWN = [name for name in RESPONSE_COLUMNS if name != "false_pass"]
# These keep the file small. A column of whole transcripts would otherwise outweigh all the rest.
_MOST_DISTINCT_VALUES = 100_000
_LONGEST_TEXT = 200
_SIGNIFICANT_DIGITS = 4


def own_columns(responses: pd.DataFrame) -> list[dict[str, Any]]:
    """Return each column's `name`, and its `texts` by attempt.

    Fractions are rounded to four significant digits, and texts are cut at 200 characters. A column
    that still has over 100,000 distinct values is left out.
    """
    columns = []
    for name in responses.columns.difference(_NOT_OWN):
        column = responses[name]
        values = as_categories(_rounded(column) if column.dtype.kind == "f" else column)
        if len(values.categories) <= _MOST_DISTINCT_VALUES:
            columns.append({"name": name, "texts": coded(_cut(pd.Series(values)))})
    return columns


def _rounded(numbers: "pd.Series[float]") -> "pd.Series[float]":
    """Round to four significant digits, but never to less than a whole number."""
    values = numbers.to_numpy(float, na_value=np.nan)
    sizes = np.where(np.isfinite(values) & (values != 0), np.abs(values), 1)
    decimals = (_SIGNIFICANT_DIGITS - 1 - np.floor(np.log10(sizes))).clip(0, 15)
    return pd.Series((values * 10**decimals).round() / 10**decimals)


def _cut(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Shorten the labels of a categorical column. Some may then be the same."""
    short_labels = [shortened(label, _LONGEST_TEXT) for label in texts.cat.categories]
    new_codes, distinct = pd.factorize(pd.Index(short_labels, dtype=TEXT))
    code_of_row = np.append(new_codes, -1)[codes_of(texts)]  # A gap has the code -1.
    return pd.Series(categorical(code_of_row, distinct))
