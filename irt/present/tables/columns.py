"""The columns of a table for people: the field of each, its label, and how its cells are written.

A result's figures are stored as shares of their scale, from 0 for the worst to 1 for the best. A
`Unit` writes one as people know it, such as `71.3%` or `7.42`.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import pandas as pd

from irt.data.benchmark import Benchmark
from irt.data.scales import Scale
from irt.data.suite import item_scales
from irt.text.phrases import BLANK, capitalised, percent, span

Row = Mapping[str, Any]  # by field, with NaN for what is unknown

# Text is set to the left and numbers to the right. In a report, a subject's "name" and an "item"
# lead to their details, and the "number main" stands out.
Kind = Literal["name", "item", "words", "number", "number main", "interval"]

# The marks that a cell can have.
BEST = "best"
TIED = "tied"  # It may be the best, since no other is surely better.


class Column(NamedTuple):
    """One column of a table.

    Attributes:
        name: The field by which it sorts. For an interval, that is the figure that it surrounds.
        label: Its heading, in lower case.
        text: Writes a row's cell.
        kind: How it is aligned and shown.
        ends: For an interval, the fields of its two ends.
        span: For an interval, it writes a row's two ends, with none of the marks that `text` adds.
        is_users_label: Whether the label is a user's own text, which must keep its case.
        group: A heading that stands over it and its neighbours.
        mark: Gives a row's mark, `BEST` or `TIED`. Any other text is no mark.
        tie_breaker: The field by which it sorts where `name` is equal.
    """

    name: str
    label: str
    text: Callable[[Row], str]
    kind: Kind = "number"
    ends: tuple[str, ...] = ()
    span: Callable[[Row], str] | None = None
    is_users_label: bool = False
    group: str = ""
    mark: Callable[[Row], str] | None = None
    tie_breaker: str = ""

    @property
    def heading(self) -> str:
        """The label on one line, after its group or else with a capital."""
        if self.group:
            return f"{self.group} {self.label}"
        if self.is_users_label:
            return self.label
        return capitalised(self.label)

    @property
    def is_text(self) -> bool:
        return self.kind in ("name", "item", "words")


class Unit(NamedTuple):
    """How a figure is written.

    Attributes:
        written: Writes a figure that is known.
        is_reversed: Whether a larger figure is written as a smaller number, as a share is on a
            scale where lower is better.
    """

    written: Callable[[float], str]
    is_reversed: bool = False

    def shown(self, value: float) -> str:
        """Write a figure, or a dash if it is unknown."""
        return BLANK if pd.isna(value) else self.written(value)

    def span(self, low: float, high: float) -> str:
        """Write an interval, with the smaller number first."""
        if self.is_reversed:
            return span(high, low, self.written)
        return span(low, high, self.written)


Units = Unit | Callable[[Row], Unit]  # one for all rows, or each row's own

WHOLE = Unit("{:,.0f}".format)
DECIMAL = Unit("{:z.2f}".format)
SIGNED = Unit("{:+.2f}".format)
PERCENT = Unit(percent)


def share_of(scale: Scale, rough: bool = False) -> Unit:
    """Return the unit that writes a share as a result on a scale. `rough` drops one decimal."""
    return Unit(partial(scale.shown, rough=rough), scale.lower_is_better)


def change_on(scale: Scale) -> Unit:
    """Return the unit of a difference on a scale, which is written with its sign."""
    return Unit(scale.shown_change, scale.lower_is_better)


def _rough_share_of(scale: Scale) -> Unit:
    return share_of(scale, rough=True)


def item_shares(
    items: pd.DataFrame, facts: Benchmark, unit: Callable[[Scale], Unit] = _rough_share_of
) -> Callable[[Row], Unit]:
    """Return the units for a table of items, each of which is on its own benchmark's scale."""
    scales = item_scales(items, facts)
    return lambda row: unit(scales.get(row["item"], facts.scale))


def figure(name: str, label: str, units: Units = DECIMAL) -> Column:
    """Make a column of numbers."""
    return Column(name, label, lambda row: _unit_of(row, units).shown(row[name]))


def interval(
    name: str, units: Units = DECIMAL, ends: tuple[str, str] = ("lower", "upper")
) -> Column:
    """Make a column for the 95% interval of the figure `name`."""
    lower, upper = ends

    def text(row: Row) -> str:
        return _unit_of(row, units).span(row[lower], row[upper])

    return Column(name, "95% interval", text, "interval", ends, span=text)


def words(name: str, label: str | None = None, kind: Kind = "words") -> Column:
    """Make a column of text, or of lists of texts. Its label is by default its name."""

    def text(row: Row) -> str:
        value = row[name]
        if isinstance(value, list):
            return ", ".join(value)
        return "" if pd.isna(value) else str(value)

    return Column(name, name if label is None else label, text, kind)


def mark(name: str, label: str, yes: str = "yes", no: str = "") -> Column:
    """Make a column for a field that is true or false."""
    return Column(name, label, lambda row: yes if row[name] is True else no, "words")


def subject(names: Mapping[str, str], label: str = "subject", name: str = "subject") -> Column:
    """Make a column of subjects, which shows each id under its name for display."""
    return Column(name, label, lambda row: names[row[name]], "name")


def _range_of_ranks(row: Row) -> str:
    return span(row["rank_best"], row["rank_worst"], WHOLE.written, "–")


def _unit_of(row: Row, units: Units) -> Unit:
    return units if isinstance(units, Unit) else units(row)


ITEM = words("item", kind="item")
RANKS = Column("rank_best", "ranks", _range_of_ranks, tie_breaker="rank_worst")
