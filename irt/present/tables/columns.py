"""A result's columns: the field of each, its label, and how it is written and sorted."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import pandas as pd

from irt.data.benchmark import Benchmark
from irt.data.scales import Scale
from irt.data.suite import item_scales
from irt.text.phrases import BLANK, percent, span

Row = Mapping[str, Any]  # NaN is unknown
Kind = Literal["name", "item", "words", "number", "number main", "interval"]


BEST, TIED = "best", "tied"  # the second, for what may be the best


class Column(NamedTuple):
    """It sorts by the field `name`. An interval has that at its middle, and the fields `ends`."""

    name: str
    label: str
    text: Callable[[Row], str]
    kind: Kind = "number"
    ends: tuple[str, ...] = ()
    is_users_label: bool = False  # and so never given a capital
    group: str = ""  # a heading over it and its neighbours
    mark: Callable[[Row], str] | None = None  # gives BEST, TIED or anything else

    @property
    def heading(self) -> str:
        if self.group:
            return f"{self.group} {self.label}"
        return self.label if self.is_users_label else self.label[:1].upper() + self.label[1:]

    @property
    def is_text(self) -> bool:
        return self.kind in ("name", "item", "words")


class Unit(NamedTuple):
    """How a figure is written. Where `is_reversed`, a larger one is written as a smaller."""

    written: Callable[[float], str]
    is_reversed: bool = False

    def shown(self, value: float) -> str:
        return self.written(value) if value == value else BLANK

    def span(self, low: float, high: float) -> str:
        return span(*((high, low) if self.is_reversed else (low, high)), self.written)


Units = Unit | Callable[[Row], Unit]
WHOLE, DECIMAL, SIGNED = (Unit(form.format) for form in ("{:,.0f}", "{:z.2f}", "{:+.2f}"))
PERCENT = Unit(percent)


def share_of(scale: Scale, rough: bool = False) -> Unit:
    return Unit(partial(scale.shown, rough=rough), scale.lower_is_better)


def change_on(scale: Scale) -> Unit:
    return Unit(scale.shown_change, scale.lower_is_better)


_rough_share = partial(share_of, rough=True)


def item_shares(
    items: pd.DataFrame, facts: Benchmark, unit: Callable[[Scale], Unit] = _rough_share
) -> Callable[[Row], Unit]:
    """For rows by item, each on its own benchmark's scale."""
    scales = item_scales(items, facts)
    return lambda row: unit(scales.get(row["item"], facts.scale))


def figure(name: str, label: str, units: Units = DECIMAL) -> Column:
    return Column(name, label, lambda row: _unit(units, row).shown(row[name]))


def interval(
    name: str, units: Units = DECIMAL, ends: tuple[str, str] = ("lower", "upper")
) -> Column:
    def text(row: Row) -> str:
        return _unit(units, row).span(*(row[end] for end in ends))

    return Column(name, "95% interval", text, "interval", ends)


def words(name: str, label: str | None = None, kind: Kind = "words") -> Column:
    def text(row: Row) -> str:
        value = row[name]
        return ", ".join(value) if isinstance(value, list) else str(value) * (value == value)

    return Column(name, name if label is None else label, text, kind)


def mark(name: str, label: str, yes: str = "yes", no: str = "") -> Column:
    return Column(name, label, lambda row: yes if row[name] is True else no, "words")


def subject(names: Mapping[str, str], label: str = "subject", name: str = "subject") -> Column:
    """Under its name for display."""
    return Column(name, label, lambda row: names[row[name]], "name")


ITEM = words("item", kind="item")
RANKS = Column(
    "rank_best", "ranks", lambda row: span(row["rank_best"], row["rank_worst"], WHOLE.written, "–")
)


def _unit(units: Units, row: Row) -> Unit:
    return units if isinstance(units, Unit) else units(row)
