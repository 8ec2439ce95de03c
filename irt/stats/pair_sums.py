"""Sums over the changes between every two subjects, by matrix products.

For subjects a and b, an item's change is d = y_a - y_b, on the items that both ran. Expanding a
square such as sum (y_a - y_b)^2 turns it into products of the subjects x items table with itself,
which give all pairs at once. `irt.stats.all_pairs` uses these sums to decide most pairs cheaply.

A method that takes `rows` returns an array of those subjects (a) x all subjects (b). Its `n` and
`mean` are each pair's number of shared items and mean change. The products are in single precision,
so a sum of squares is returned as bounds that allow for rounding.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from irt.arrays import Floats, Ints
from irt.stats.groups import totals_by_group
from irt.stats.paired import Stratum

_ROUNDING = 1e-5  # the relative error allowed for in a sum of products in single precision


class Bounds(NamedTuple):
    """The least and the most that a quantity can be."""

    least: Floats
    most: Floats


class _GroupTotals(NamedTuple):
    """Each subject's groups, told apart by whether it ran all of their items."""

    totals: Floats  # subjects x groups, and 0 for a group that was not run whole
    is_whole: Floats  # subjects x groups, 1 or 0
    partly_run: Floats  # by subject: the sum over its other groups of (items run)^2


@dataclass(frozen=True, eq=False)
class DenseValues:
    """One benchmark's values, as subjects x items.

    Attributes:
        values: Each subject's value on each item, and 0 where it has none.
        ran: 1 where it has one, and otherwise 0.
        starts: The first column of each group of related items, whose columns are adjacent.
        is_binary: Whether the values come from passes and failures.
    """

    values: Floats
    ran: Floats
    starts: Ints
    is_binary: bool

    def stratum(self, first: Ints, second: Ints) -> Stratum:
        """Return the exact sums of the pairs (first[k], second[k]), with no matrix product."""
        is_shared = self.ran[first] * self.ran[second]
        changes = (self.values[first] - self.values[second]) * is_shared
        return Stratum.of(
            changes.astype(float), is_shared.astype(float), self.starts, self.is_binary
        )

    def n_shared(self, rows: slice) -> Floats:
        """Return n, the number of items that both subjects ran."""
        if self._is_complete:
            return np.full((1, 1), self.ran.shape[1], np.float32)
        return self.ran[rows] @ self.ran.T

    def total_change(self, rows: slice) -> Floats:
        """Return sum d."""
        of_a, of_b = self._totals_on_shared_items(self.values, rows)
        return of_a - of_b

    def item_scatter(self, rows: slice, n: Floats, mean: Floats) -> Bounds:
        """Bound sum (d - mean)^2 = sum y_a^2 + sum y_b^2 - 2 sum y_a y_b - n mean^2."""
        of_a, of_b = self._totals_on_shared_items(self._squared_values, rows)
        squares = of_a + of_b
        scatter = squares - 2 * self.values[rows] @ self.values.T - n * mean**2
        rounding = _ROUNDING * squares
        return Bounds(np.maximum(scatter - rounding, 0), np.abs(scatter) + rounding)

    def group_scatter(self, rows: slice, n: Floats, mean: Floats) -> Bounds:
        """Bound sum_g (T_a - T_b - m mean)^2, where group g has m shared items and totals T.

        For the groups that both ran whole, the square is expanded:

            T_a^2 + T_b^2 + m^2 mean^2 - 2 (T_a T_b + m mean T_a - m mean T_b)

        Any other group adds from 0 to (items run)^2 (largest change + |mean|)^2.
        """
        if self.largest_group == 1:
            return self.item_scatter(rows, n, mean)
        totals, is_whole, partly_run = self._group_totals
        sized_totals = totals * self._group_sizes

        squares = totals[rows] ** 2 @ is_whole.T + is_whole[rows] @ (totals**2).T
        squares += mean**2 * ((is_whole[rows] * self._group_sizes**2) @ is_whole.T)
        products = totals[rows] @ totals.T + mean * (sized_totals[rows] @ is_whole.T)
        products -= mean * (is_whole[rows] @ sized_totals.T)
        scatter = squares - 2 * products

        rounding = _ROUNDING * squares
        largest_deviation = self.largest_change + np.abs(mean)
        of_partly_run = (partly_run[rows, None] + partly_run) * largest_deviation**2
        return Bounds(np.maximum(scatter - rounding, 0), np.abs(scatter) + rounding + of_partly_run)

    @cached_property
    def largest_change(self) -> float:
        """The most that |d| can be: 1, unless trusted labels moved values outside 0 to 1."""
        return max(float(np.ptp(self.values)), 1)

    @cached_property
    def largest_group(self) -> int:
        return int(self._group_sizes.max())

    @cached_property
    def smallest_group(self) -> int:
        return int(self._group_sizes.min())

    def _totals_on_shared_items(self, table: Floats, rows: slice) -> tuple[Floats, Floats]:
        """Return the totals of a's row of `table` and of b's, over the items that both ran."""
        if self._is_complete:
            totals = table.sum(axis=1)
            return totals[rows, None], totals
        return table[rows] @ self.ran.T, self.ran[rows] @ table.T

    @cached_property
    def _is_complete(self) -> bool:
        return bool(self.ran.all())

    @cached_property
    def _squared_values(self) -> Floats:
        return self.values**2

    @cached_property
    def _group_sizes(self) -> Floats:
        return np.diff(self.starts, append=self.values.shape[1]).astype(np.float32)

    @cached_property
    def _group_totals(self) -> _GroupTotals:
        n_run = totals_by_group(self.ran, self.starts)
        is_whole = (n_run == self._group_sizes).astype(np.float32)
        return _GroupTotals(
            totals=totals_by_group(self.values, self.starts) * is_whole,
            is_whole=is_whole,
            partly_run=(n_run**2 * (1 - is_whole)).sum(axis=1),
        )
