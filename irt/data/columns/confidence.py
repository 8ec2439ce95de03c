"""The responses' columns of probabilities, read as people write them.

`confidence` is a subject's own probability for the answer that it gave, and `key_probability` its
probability for the key, which is the official answer.
"""

from typing import Any

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats
from irt.data.columns.known import PROBABILITIES
from irt.data.columns.ordering import BLANKS
from irt.errors import IrtError, notify
from irt.io.ids import as_categories, is_number
from irt.text.phrases import quoted

_NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"
_ROUNDING_ERROR = 1e-6
_HIGHEST_RATING = 10  # Numbers that stay below it may be a rating, and not percentages.


def with_probabilities_read(responses: pd.DataFrame) -> pd.DataFrame:
    """Turn the columns of `PROBABILITIES` into numbers.

    One that holds something else becomes `<name> (as given)`, so that a merge cannot mix the two.
    """
    for name in responses.columns.intersection(list(PROBABILITIES)):
        probabilities = _read_probabilities(responses, name)
        if probabilities is None:
            example = quoted(str(responses[name].dropna().iloc[0]))
            notify(
                f'Kept {name} as "{name} (as given)", since it has values such as {example}. The '
                "audit needs probabilities, from 0 to 1."
            )
            responses = responses.rename(columns={name: f"{name} (as given)"})
        else:
            responses = responses.assign(**{name: probabilities})
    return responses


def stored_probabilities(responses: pd.DataFrame, name: str) -> Floats | None:
    """Return a column of a matrix's responses, if it is there and holds probabilities.

    In a matrix that an earlier version saved, the column is the user's own, and may hold anything.
    """
    if name not in responses or not is_number(responses[name]):
        return None
    values = responses[name].to_numpy(float, na_value=np.nan)
    return values if np.nanmin(values) >= 0 and np.nanmax(values) <= 1 else None


def _read_probabilities(responses: pd.DataFrame, name: str) -> Floats | None:
    """Return a column as probabilities, with NaN for a gap; None if it holds something else.

    `0.95`, `0,95` and `95%` are the same. So is `95`, if most of the numbers are over 10. A column
    in which at most half of the values are probabilities, such as one of words, of ratings or of
    logarithms, means something else. In any other, a value that is no probability is an error.
    """
    numbers, is_filled = _numbers_in(responses[name])
    if np.count_nonzero(numbers > _HIGHEST_RATING) > is_filled.sum() / 2:
        numbers = numbers / 100
    is_valid = (numbers >= 0) & (numbers <= 1 + _ROUNDING_ERROR)
    if is_filled.any() and is_valid.sum() <= is_filled.sum() / 2:
        return None
    is_invalid = is_filled & ~is_valid
    if is_invalid.any():
        row = responses.iloc[int(is_invalid.argmax())]
        raise IrtError(
            f"Subject {quoted(row['subject'])} on item {quoted(row['item'])}: {name} "
            f"{quoted(str(row[name]))} is not a probability. Write it as the others are, or leave "
            "it empty."
        )
    return np.asarray(np.minimum(numbers, 1))


def _numbers_in(column: "pd.Series[Any]") -> tuple[Floats, Bools]:
    """Return each cell's number or NaN, and whether it holds anything."""
    if is_number(column):
        numbers = column.to_numpy(float, na_value=np.nan)
        return numbers, ~np.isnan(numbers)
    texts = as_categories(column)
    labels = texts.categories.str.strip().str.lower()
    digits = labels.str.removesuffix("%").str.strip().str.replace(",", ".")
    numbers = digits.where(digits.str.fullmatch(_NUMBER), "nan").to_numpy(object).astype(float)
    numbers[labels.str.endswith("%")] /= 100
    # The added values are where the code -1 of a gap points.
    is_filled = np.append(~labels.isin(BLANKS), False)
    return np.append(numbers, np.nan)[texts.codes], is_filled[texts.codes]
