"""The runs of one model, in order, and the changes among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from irt.arrays import Z95, Bools, Floats, Ints, check_dense
from irt.data.scales import Scale
from irt.stats.change_points import Runs, Span, Split
from irt.stats.groups import independent_units
from irt.stats.paired import Changes, Difference, PairedTest
from irt.subjects.estimator import Estimator

_ENOUGH_RUNS = 12


class Change(NamedTuple):
    """With the steady runs before it and after it."""

    split: Split
    before: Span
    after: Span


class Contrast(NamedTuple):
    before: float
    after: float
    difference: Difference
    changes: list[Changes]  # by benchmark
    test: PairedTest  # with no allowance for luck that all of a run's items share
    moves: "pd.Series[float]"  # of the items that plainly moved, largest first


@dataclass(frozen=True, eq=False)
class Series:
    """On one slice. `items` has each column's `benchmark` and `cluster`, and `ids` each row's."""

    runs: Runs
    ids: "pd.Index[str]"
    items: pd.DataFrame
    scales: dict[str, Scale]
    is_binary: dict[str, bool]

    @classmethod
    def of(cls, estimator: Estimator, subjects: Ints, ids: "pd.Index[str]") -> Self | None:
        """`subjects` are positions among `ids`, in order. None if they ran nothing here."""
        blocks, items, row_of = [], [], np.full(estimator.n_subjects, -1)
        row_of[subjects] = np.arange(len(subjects))
        names = [name for name in estimator.values if estimator.weights[name]]
        for name in names:
            labels, values = estimator.benchmarks[name].items.index, estimator.values[name]
            check_dense(len(subjects), len(labels), "A series")
            is_own, cluster = row_of[values.subject] >= 0, np.full(len(labels), -1)
            dense = np.full((len(subjects), len(labels)), np.nan, np.float32)
            dense[row_of[values.subject[is_own]], values.item[is_own]] = values.value[is_own]
            cluster[values.item[is_own]] = values.group[is_own]
            cluster[cluster >= 0] = independent_units(cluster[cluster >= 0])
            order = np.argsort(cluster, kind="stable")[np.count_nonzero(cluster < 0) :]
            weight = estimator.weights[name] / max(len(order), 1)
            blocks.append(dense[:, order])
            items.append(
                pd.DataFrame(
                    {"benchmark": name, "cluster": cluster[order], "weight": weight}, labels[order]
                )
            )
        table, dense = pd.concat(items), np.hstack(blocks)
        if table.empty:
            return None
        has_run, starts = (
            ~np.isnan(dense).all(axis=1),
            np.flatnonzero(~table.duplicated(["benchmark", "cluster"])),
        )
        dense, weights = (
            dense[has_run],
            table["weight"].to_numpy(np.float32) / table["weight"].max(),
        )
        runs = Runs(
            np.nan_to_num(dense),
            (~np.isnan(dense)).astype(np.float32),
            weights.astype(np.float32),
            starts,
        )
        scales = {name: estimator.benchmarks[name].benchmark.scale for name in names}
        return cls(
            runs,
            ids[subjects[has_run]],
            table,
            scales,
            {name: estimator.values[name].is_binary for name in names},
        )

    def take(self, rows: Bools) -> Self:
        return self if rows.all() else replace(self, runs=self.runs.take(rows), ids=self.ids[rows])

    def without_groups(self) -> Self:
        """With each item as a group of its own."""
        each = np.arange(len(self.items))
        runs = replace(self.runs, starts=each)
        return replace(self, runs=runs, items=self.items.assign(cluster=each))

    def changes(self, alpha: float) -> Iterator[Change]:
        splits, n = self.runs.splits(alpha), len(self.ids)
        ends = [(one.earliest, one.latest) if one.is_drift else (one.at, one.at) for one in splits]
        edges = [0, *(edge for pair in ends for edge in pair), n]
        for k, split in enumerate(splits):
            first, before, after, last = edges[2 * k : 2 * k + 4]
            yield Change(split, (min(first, before - 1), before), (after, max(last, after + 1)))

    def contrast(self, first: Span, second: Span) -> Contrast | None:
        """On the items that both ran, as `compare` would have it, widened for the runs' luck."""
        table = self.items.assign(
            old=self.runs.means(*first), new=self.runs.means(*second)
        ).dropna()
        if table.empty:
            return None
        strata, weights, means, moves = [], [], [], []
        for label, own in table.groupby("benchmark", sort=False):
            name, (old, new) = str(label), own[["old", "new"]].to_numpy().round(6).T
            is_single = self.is_binary[name] and first[1] - first[0] == second[1] - second[0] == 1
            strata.append(Changes(new - old, own["cluster"].to_numpy(), is_single))
            weights.append(self._shares[name])
            means.append((old.mean(), new.mean()))
            is_plain = np.abs(new - old) >= 0.5 * self.is_binary[name]
            moves.append(pd.Series(self.scales[name].moves(old, new) * is_plain, own.index))
        test = PairedTest.of_changes(strata, np.array(weights))
        if self.runs.has_groups and len(self.ids) > 2:
            test = replace(test, spreads=(self.runs.between_groups(first, second)[1],))
        found = test.result(widening=np.sqrt(self.runs.inflation(second[0])[0]))
        lower = found.lower
        upper = found.upper
        moved = pd.concat(moves).sort_values(key=abs, ascending=False, kind="stable")
        before, after = np.average(means, axis=0, weights=weights)
        is_run = self.runs.ran[np.r_[slice(*first), slice(*second)]].any(axis=0)
        if len(table) < is_run.sum() / 2 and len(self.ids) >= _ENOUGH_RUNS:
            # The few items on both sides say little, but the runs between link the rest.
            before, after = (self.levels[slice(*span)].mean() for span in (first, second))
            sizes = np.diff([first, second])
            half = Z95 * np.diff(self.levels).std() * np.sqrt(np.sum(0.5 / sizes))
            found = found._replace(difference=after - before)
            lower, upper = found.difference - half, found.difference + half
        return Contrast(
            before,
            after,
            found._replace(lower=max(lower, -1), upper=min(upper, 1)),
            strata,
            test,
            moved[moved != 0],
        )

    @property
    def levels(self) -> Floats:
        return self.runs.levels.clip(0, 1).round(6)

    @cached_property
    def _shares(self) -> "pd.Series[float]":
        return self.items.groupby("benchmark")["weight"].sum()
