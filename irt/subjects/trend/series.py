"""The results of one model's runs on some items, laid out as the tests for changes need them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from irt.arrays import Bools, Floats, Ints, check_dense
from irt.data.scales import Scale
from irt.stats.change_points import Runs, Span
from irt.stats.completion import completed_means
from irt.stats.groups import independent_units
from irt.subjects.estimator import Estimator

DECIMALS = 6  # Further ones are noise, since the results are kept in single precision.


@dataclass(frozen=True, eq=False)
class Series:
    """Runs in order, on the items that any of them ran.

    Attributes:
        runs: The results, as arrays of runs x items. Each is a mean over trials, from 0 to 1.
        ids: The id of each run.
        items: A row for each item, by id. It has the item's `benchmark`, the code of its `group`
            of related items there, and its `weight`, which is an equal part of its benchmark's.
        scales: The scale of each benchmark.
        is_binary: For each benchmark, whether every response is a pass or a failure.
    """

    runs: Runs
    ids: "pd.Index[str]"
    items: pd.DataFrame
    scales: dict[str, Scale]
    is_binary: dict[str, bool]

    @property
    def n_runs(self) -> int:
        return len(self.ids)

    @property
    def last_run(self) -> Span:
        return Span(self.n_runs - 1, self.n_runs)

    @cached_property
    def levels(self) -> Floats:
        """What each run would get on all of the items, with those that it lacks predicted."""
        return completed_means(self.runs.values, self.runs.ran, self.runs.weights).round(DECIMALS)

    @cached_property
    def benchmark_weights(self) -> "pd.Series[float]":
        """The weight of each benchmark that has items here."""
        return self.items.groupby("benchmark")["weight"].sum()

    def take(self, keep: Bools) -> Self:
        """Keep the marked runs. If that is all of them, this very series is returned."""
        if keep.all():
            return self
        return replace(self, runs=self.runs.take(keep), ids=self.ids[keep])

    def without_groups(self) -> Self:
        """Take the items as independent, by making each a group of its own."""
        each_item = np.arange(len(self.items))
        return replace(
            self,
            runs=replace(self.runs, group_starts=each_item),
            items=self.items.assign(group=each_item),
        )


class _Columns(NamedTuple):
    """One benchmark's rows of `Series.items`, and its runs x items, with NaN where not run."""

    items: pd.DataFrame
    values: Floats


def series_of(estimator: Estimator, positions: Ints, subjects: "pd.Index[str]") -> Series | None:
    """Gather the runs at these `positions` among the `subjects`, or None if they ran nothing.

    `positions` must be in order of time. Benchmarks with no weight are left out, and so are runs
    that have no item here. Some benchmark must have both responses and a weight.
    """
    names = estimator.counted
    benchmarks = [_columns(estimator, name, positions) for name in names]
    items = pd.concat([benchmark.items for benchmark in benchmarks])
    if items.empty:
        return None

    values = np.hstack([benchmark.values for benchmark in benchmarks])
    has_items = ~np.isnan(values).all(axis=1)
    values = values[has_items]
    weights = items["weight"].to_numpy(np.float32) / items["weight"].max()
    runs = Runs(
        values=np.nan_to_num(values),
        ran=(~np.isnan(values)).astype(np.float32),
        weights=weights.astype(np.float32),
        group_starts=np.flatnonzero(~items.duplicated(["benchmark", "group"])),
    )
    return Series(
        runs=runs,
        ids=subjects[positions[has_items]],
        items=items,
        scales={name: estimator.benchmarks[name].benchmark.scale for name in names},
        is_binary={name: estimator.values[name].is_binary for name in names},
    )


def _columns(estimator: Estimator, benchmark: str, positions: Ints) -> _Columns:
    """Lay out the items of one benchmark that these runs ran, with each group's side by side."""
    item_ids = estimator.benchmarks[benchmark].items.index
    check_dense(len(positions), len(item_ids), "A series")
    row_of_subject = np.full(estimator.n_subjects, -1)
    row_of_subject[positions] = np.arange(len(positions))
    cells = estimator.values[benchmark]
    cells = cells.take(row_of_subject[cells.subject] >= 0)

    values = np.full((len(positions), len(item_ids)), np.nan, np.float32)
    values[row_of_subject[cells.subject], cells.item] = cells.value
    group_of_item = np.full(len(item_ids), -1)
    group_of_item[cells.item] = cells.group

    items_run = np.flatnonzero(group_of_item >= 0)
    groups = independent_units(group_of_item[items_run])
    by_group = np.argsort(groups, kind="stable")
    columns = items_run[by_group]
    weight = estimator.weights[benchmark] / max(len(columns), 1)
    items = pd.DataFrame(
        {"benchmark": benchmark, "group": groups[by_group], "weight": weight}, item_ids[columns]
    )
    return _Columns(items, values[:, columns])
