"""One column of the items, coded as columns of numbers for a regression.

An attribute is such a column, with what was learnt about how to code it, so that new items can
be coded alike. It is a `Category`, such as a topic, or a `Quantity`, such as a length or a date.
Each has `values`, the labels of the regression's columns that it makes.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats
from irt.data.columns import BENCHMARK, ITEM_COLUMNS
from irt.data.columns.ordering import as_ordered, ordered
from irt.errors import IrtError
from irt.io.ids import as_text

LEAST_ITEMS = 5  # with a value, for it to have an effect of its own
_MOST_VALUES = 200  # of a category
_BLANK = "(blank)"
_RARE = "(rare values)"
# A column of numbers has a long tail if none is negative, and it has more distinct values and a
# greater skewness than these.
_FEW_VALUES = 20
_SKEWED = 1.5
_HALF_A_YEAR = 180  # days. Dates with a larger sd are counted in years.


@dataclass(frozen=True)
class Category:
    """A column of labels. Each common label gets a column that is 1 where an item has it.

    Attributes:
        name: The column's name.
        values: The common labels, which are those of at least 5 items, up to the 200 commonest.
            One may be "(blank)". Last comes "(rare values)", for all others together, if those
            are at least 5 items too.
    """

    name: str
    values: tuple[str, ...]

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> Self | None:
        """Learn the labels.

        Return None if they make under two `values`, or under half of the items have a common one.
        """
        sizes = _labels(column).value_counts().sort_index()
        common = sizes[sizes >= LEAST_ITEMS].nlargest(_MOST_VALUES).sort_index()
        n_rare = len(column) - common.sum()
        values = list(common.index)
        if n_rare >= LEAST_ITEMS:
            values.append(_RARE)
        if len(values) < 2 or n_rare > common.sum():
            return None
        return cls(str(column.name), tuple(values))

    def design(self, column: "pd.Series[Any]") -> Floats:
        """Code these items, as items x values."""
        codes = pd.Index(self.values).get_indexer(pd.Index(_labels(column)))
        if _RARE in self.values:
            codes[codes < 0] = self.values.index(_RARE)
        return np.asarray(codes[:, None] == np.arange(len(self.values)), float)

    def is_unfamiliar(self, column: "pd.Series[Any]") -> Bools:
        """Mark the items whose label has no effect of its own."""
        return ~_labels(column).isin(self.values).to_numpy()


@dataclass(frozen=True)
class Quantity:
    """A column of numbers or dates, coded as (x - mean) / step, with 0 for a blank.

    A date's x is in days. That of a number with a long tail is log2(number + log_offset), so that
    a step is a doubling. An x outside the range learnt from is taken as the nearer end.

    Attributes:
        name: The column's name.
        is_date: Whether it holds dates.
        log_offset: What is added before the logarithm, or None if none is taken. It is the column's
            least positive value if some are 0, and otherwise 0.
        step: The change in x that an effect is given for.
        step_label: That step as results name it, such as "+10" or "a year later".
        mean: The mean x of the items learnt from.
        lowest: Their least x.
        highest: Their greatest x.
        marks_blanks: Whether blanks get a second column, and so an effect of their own. They do if
            there are at least 5.
    """

    name: str
    is_date: bool
    log_offset: float | None
    step: float
    step_label: str
    mean: float
    lowest: float
    highest: float
    marks_blanks: bool

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> Self | None:
        """Learn the coding. Return None if under 5 items differ from the commonest value."""
        is_date = column.dtype.kind == "M"
        numbers = _numbers(column, is_date).dropna()
        if numbers.empty or len(numbers) - numbers.value_counts().max() < LEAST_ITEMS:
            return None

        log_offset = None
        if is_date:
            step, step_label = _step_of_dates(numbers)
        elif _has_long_tail(numbers):
            log_offset = 0.0 if numbers.min() > 0 else float(numbers[numbers > 0].min())
            numbers = _doublings(numbers, log_offset)
            step = 1.0
            step_label = "twice as large"
        else:
            step = _step_of_numbers(numbers)
            step_label = f"+{step:,g}"
        return cls(
            name=str(column.name),
            is_date=is_date,
            log_offset=log_offset,
            step=step,
            step_label=step_label,
            mean=numbers.mean(),
            lowest=numbers.min(),
            highest=numbers.max(),
            marks_blanks=len(column) - len(numbers) >= LEAST_ITEMS,
        )

    @property
    def values(self) -> tuple[str, ...]:
        return (self.step_label, _BLANK) if self.marks_blanks else (self.step_label,)

    def design(self, column: "pd.Series[Any]") -> Floats:
        """Code these items, as items x values."""
        x = self._x(column)
        steps = (x.clip(self.lowest, self.highest) - self.mean) / self.step
        columns = [steps.fillna(0).to_numpy(float)]
        if self.marks_blanks:
            columns.append(np.asarray(x.isna(), float))
        return np.column_stack(columns)

    def is_unfamiliar(self, column: "pd.Series[Any]") -> Bools:
        """Mark the items outside the range learnt from, and blanks that have no effect."""
        x = self._x(column)
        is_familiar = x.between(self.lowest, self.highest)
        if self.marks_blanks:
            is_familiar |= x.isna()
        return ~is_familiar.to_numpy()

    def _x(self, column: "pd.Series[Any]") -> "pd.Series[float]":
        numbers = _numbers(column, self.is_date)
        return numbers if self.log_offset is None else _doublings(numbers, self.log_offset)


Attribute = Category | Quantity


def attribute_of(column: "pd.Series[Any]") -> Attribute | None:
    """Learn how to code a column. Return None if too few items share a value, or differ in it.

    The columns that irt itself knows, such as `tier`, are categories even if they hold numbers.
    """
    if column.name in (*ITEM_COLUMNS, BENCHMARK):
        return Category.of(column)
    numbers_or_dates = as_ordered(column)
    if numbers_or_dates is None:
        return Category.of(column)
    return Quantity.of(numbers_or_dates)


def _labels(column: "pd.Series[Any]") -> "pd.Series[str]":
    return as_text(column).fillna(_BLANK)


def _numbers(column: "pd.Series[Any]", is_date: bool) -> "pd.Series[float]":
    """Read a column as numbers, or as dates in days since 1970. An infinity becomes a blank."""
    if column.isna().all():
        return pd.Series(np.nan, column.index)
    values = column if column.dtype.kind == "M" else ordered(column)
    if (values.dtype.kind == "M") != is_date:
        kind = "dates like 2025-01-31" if is_date else "numbers"
        raise IrtError(f"The column {column.name} holds {kind} in the matrix. Write it so here.")
    if is_date:
        days = (values.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D")
        return pd.Series(days, column.index)
    return values.where(np.isfinite(values))


def _has_long_tail(numbers: "pd.Series[float]") -> bool:
    if numbers.min() < 0 or numbers.nunique() <= _FEW_VALUES:
        return False
    return bool(numbers.skew() > _SKEWED)  # type: ignore[operator]


def _doublings(numbers: "pd.Series[float]", offset: float) -> "pd.Series[float]":
    return pd.Series(np.log2((numbers + offset).clip(lower=1e-300)), numbers.index)


def _step_of_dates(days: "pd.Series[float]") -> tuple[float, str]:
    """Return a step in days that suits the spread of the dates, and its label."""
    if days.std() > _HALF_A_YEAR:
        return 365.25, "a year later"
    return 30.0, "30 days later"


def _step_of_numbers(numbers: "pd.Series[float]") -> float:
    """Round the sd, on a log scale, to the nearest of 1, 2 or 5 times a power of ten.

    Whole numbers step by at least 1.
    """
    sd = numbers.std()
    round_steps = 10 ** np.floor(np.log10(sd)) * np.array([1, 2, 5, 10])
    step = float(round_steps[np.abs(np.log(round_steps / sd)).argmin()])
    are_whole = (numbers % 1 == 0).all()
    return max(step, 1.0) if are_whole else step
