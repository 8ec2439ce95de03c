"""Items' attributes and text, as the columns of a regression."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats
from irt.data.columns import BENCHMARK, GROUP, GROUP_SIZE, ITEM_COLUMNS, Role, role_of
from irt.data.columns.ordering import as_ordered, ordered
from irt.errors import IrtError
from irt.io.labels import as_text

LEAST_ITEMS = 5  # with one value, for it to have an effect of its own
_MOST_VALUES = 200
_SKEWED = 1.5
_BLANK, _RARE = "(blank)", "(rare values)"
_NUMBER = r"[0-9]+(?:[.,][0-9]+)*"


@dataclass(frozen=True)
class Category:
    name: str
    values: tuple[str, ...]

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> Self | None:
        sizes = as_text(column).fillna(_BLANK).value_counts().sort_index()
        common = sizes[sizes >= LEAST_ITEMS].nlargest(_MOST_VALUES).sort_index()
        values = (*common.index, *[_RARE] * bool(len(column) - common.sum() >= LEAST_ITEMS))
        is_usable = len(values) > 1 and 2 * common.sum() >= len(column)
        return cls(str(column.name), values) if is_usable else None

    def columns(self, column: "pd.Series[Any]") -> Floats:
        codes = pd.Index(self.values).get_indexer(pd.Index(as_text(column).fillna(_BLANK)))
        if _RARE in self.values:
            codes[codes < 0] = len(self.values) - 1
        return np.asarray(codes[:, None] == np.arange(len(self.values)), float)

    def unfamiliar(self, column: "pd.Series[Any]") -> Bools:
        return ~as_text(column).fillna(_BLANK).isin(self.values).to_numpy()


@dataclass(frozen=True)
class Quantity:
    """A number or a date, counted in `step`s from its mean. A long tail is taken in doublings."""

    name: str
    values: tuple[str, ...]  # a step in words, and "(blank)" if enough are
    is_date: bool
    floor: float | None  # what is added before the logarithm, if one is taken
    step: float = 1.0
    mean: float = 0.0
    ends: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def of(cls, column: "pd.Series[Any]") -> Self | None:
        name, is_date = str(column.name), column.dtype.kind == "M"
        raw = cls(name, (), is_date, None)._numbers(column).dropna()
        if len(raw) - raw.value_counts().max() < LEAST_ITEMS or raw.empty:
            return None
        floor = None
        if not is_date and raw.min() >= 0 and raw.nunique() > 20 and raw.skew() > _SKEWED:  # type: ignore[operator]
            floor = 0.0 if raw.min() > 0 else float(raw[raw > 0].min())
            step, words = 1.0, "twice as large"
        elif is_date:
            step, words = (365.25, "a year later") if raw.std() > 180 else (30.0, "30 days later")
        else:
            step = max(_round(raw.std()), float((raw % 1 == 0).all()))
            words = f"+{step:,g}"
        known = cls(name, (), is_date, floor)._numbers(column).dropna()
        values = (words, *[_BLANK] * (len(column) - len(known) >= LEAST_ITEMS))
        return cls(name, values, is_date, floor, step, known.mean(), (known.min(), known.max()))

    def columns(self, column: "pd.Series[Any]") -> Floats:
        numbers = self._numbers(column)
        steps = ((numbers.clip(*self.ends) - self.mean) / self.step).fillna(0)
        return np.column_stack([steps, numbers.isna()]).astype(float)[:, : len(self.values)]

    def unfamiliar(self, column: "pd.Series[Any]") -> Bools:
        numbers = self._numbers(column)
        is_outside = ~numbers.between(*self.ends)
        return (is_outside & (numbers.notna() | (len(self.values) < 2))).to_numpy()

    def _numbers(self, column: "pd.Series[Any]") -> "pd.Series[float]":
        if column.isna().all():
            return pd.Series(np.nan, column.index)
        values = column if column.dtype.kind == "M" else ordered(column)
        if (values.dtype.kind == "M") != self.is_date:
            kind = "dates like 2025-01-31" if self.is_date else "numbers"
            raise IrtError(f"The column {self.name} holds {kind} in the matrix. Write it so here.")
        if self.is_date:
            return pd.Series(
                (values.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(1, "D"), column.index
            )
        values = values.where(np.isfinite(values))
        if self.floor is None:
            return values
        return pd.Series(np.log2((values + self.floor).clip(lower=1e-300)), column.index)


Attribute = Category | Quantity


def attribute_of(column: "pd.Series[Any]") -> Attribute | None:
    """None if too few items share a value, or differ in it, to learn from."""
    values = None if column.name in (*ITEM_COLUMNS, BENCHMARK) else as_ordered(column)
    return Category.of(column) if values is None else Quantity.of(values)


def candidate_columns(items: pd.DataFrame) -> list[str]:
    """All but the task's own words, and the groups, which are never on both sides of a fold."""
    return [
        name
        for name in items.columns
        if role_of(name) is not Role.CONTENT and name not in (GROUP, GROUP_SIZE, "url")
    ]


def has_text(items: pd.DataFrame) -> bool:
    return "text" in items and items["text"].nunique() >= LEAST_ITEMS


def text_measures(texts: "pd.Series[Any]") -> pd.DataFrame:
    known = as_text(texts)
    return pd.DataFrame(
        {
            "characters in the text": known.str.len(),
            "numbers in the text": known.str.count(_NUMBER),
        },
        dtype=float,
    )


def design_of(attributes: list[Attribute], items: pd.DataFrame) -> Floats:
    return np.hstack(
        [np.zeros((len(items), 0)), *(one.columns(items[one.name]) for one in attributes)]
    )


def unfamiliar_columns(attributes: list[Attribute], items: pd.DataFrame) -> list[str]:
    """For each item, the columns in which it is blank or unlike those learnt from."""
    is_odd = pd.DataFrame(
        {one.name: one.unfamiliar(items[one.name]) for one in attributes}, range(len(items))
    )
    return [", ".join(is_odd.columns[row]) for row in is_odd.to_numpy(bool)]


def _round(value: float) -> float:
    """The nearest of 1, 2, 5, 10 and so on."""
    steps = 10 ** np.floor(np.log10(value)) * np.array([1, 2, 5, 10])
    return float(steps[np.abs(np.log(steps / value)).argmin()])
