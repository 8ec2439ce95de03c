"""The one estimator: each subject's figure with its interval, and paired differences.

A figure is the weighted mean, over benchmarks, of a metric's mean over items. Clusters of items are
the independent units. Rankings, comparisons and plans all come from here, so they cannot disagree.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from irt import limits
from irt.analysis.labels import corrected_values
from irt.analysis.metrics import Values, values_of
from irt.arrays import Z95, Bools, Floats, Ints, blocks, ratio, sum_by
from irt.errors import notify
from irt.matrix import cells_of
from irt.matrix.response_matrix import ResponseMatrix
from irt.matrix.suite import benchmarks_of, each_benchmark
from irt.models.design import ENOUGH_GROUPS
from irt.stats.all_pairs import Stratum, count_apart, count_separated
from irt.stats.intervals import (
    Intervals,
    effective_size,
    weighted_mean,
    wilson,
    wilson_for_variance,
)
from irt.stats.multiplicity import bonferroni_z
from irt.stats.paired import Changes, Difference, Unpaired, paired_difference
from irt.stats.power import VarianceComponents

FEW_GROUPS = (
    f"With under {ENOUGH_GROUPS} groups, they are taken as fixed and the items as independent, so "
    "the intervals say nothing of other groups."
)
_Some = slice | list[int]
_PAIRED_WORK = 2e11  # subjects^2 x items, about a quarter of a minute


class Figures(NamedTuple):
    """Subjects x benchmarks. `shared` is the sd that a subject's predictions have in common."""

    intervals: Intervals
    coverage: Floats
    is_predicted: Bools
    shared: Floats

    @property
    def variance(self) -> Floats:
        return np.asarray(((self.intervals.upper - self.intervals.lower) / 2 / Z95) ** 2)

    def covariances(self, weights: Floats) -> Floats:
        """What those shared parts add to the variance of each subject's overall figure."""
        shared = self.shared * weights
        return np.asarray(shared.sum(axis=1) ** 2 - (shared**2).sum(axis=1))

    def overall(self, weights: Floats) -> Intervals:
        return weighted_mean(self.intervals, weights, self.covariances(weights))


@dataclass(frozen=True, eq=False)
class Pair:
    """Two subjects' values on the items that both ran, by benchmark. `n_missing` the new lacks."""

    values: dict[str, tuple[Values, Values]]
    weights: Floats
    n_missing: int
    unseen: float = 0  # as that of `Values`, for the difference

    @cached_property
    def changes(self) -> list[Changes]:
        return [
            Changes(new.value.astype(float) - old.value, old.clusters, old.is_binary)
            for old, new in self.values.values()
        ]

    @property
    def means(self) -> Floats:
        own = [(old.value.mean(), new.value.mean()) for old, new in self.values.values()]
        return np.asarray(self.weights @ own)

    @property
    def difference(self) -> Difference:
        return paired_difference(self.changes, self.weights, Unpaired(variance=self.unseen))

    @cached_property
    def components(self) -> VarianceComponents:
        return VarianceComponents.of(self.changes, self.weights)

    @property
    def has_few_groups(self) -> bool:
        return any(old.has_few_groups for old, _ in self.values.values())


@dataclass(frozen=True, eq=False)
class Estimator:
    """`weights` has every benchmark, and the others only those with responses."""

    benchmarks: dict[str, ResponseMatrix]
    values: dict[str, Values]
    weights: "pd.Series[float]"
    n_subjects: int

    @classmethod
    def of(
        cls,
        matrix: ResponseMatrix,
        metric: str,
        weights: "pd.Series[float]",
        by_labels: bool = False,
    ) -> Self:
        """`by_labels` corrects the values by the labels that `with_labels` put in the matrix."""
        benchmarks = benchmarks_of(matrix)
        values = each_benchmark(benchmarks, lambda one: values_of(one, metric))
        if by_labels:
            values = {name: corrected_values(benchmarks[name], own) for name, own in values.items()}
        return cls(benchmarks, values, weights[list(matrix.benchmark.benchmarks)], matrix.shape[0])

    def figures(self) -> Figures:
        """As observed, with nothing predicted."""
        ends = np.full((3, self.n_subjects, len(self.weights)), np.nan)
        coverage, shared = np.zeros((2, *ends.shape[1:]))
        for k, name in enumerate(self.weights.index):
            if name in self.values:
                cells = cells_of(self.benchmarks[name])
                ends[:, :, k] = _intervals(self.values[name])
                coverage[:, k] = cells.items_per_subject / np.count_nonzero(cells.subjects_per_item)
        return Figures(Intervals(*ends), coverage, shared > 0, shared)

    def pair(self, baseline: int, candidate: int) -> Pair:
        """Over the benchmarks that have a weight, and that both ran."""
        shared, n_missing = {}, 0
        for name in filter(self.weights.get, self.values):
            old, new = map(self.values[name].of_subject, (baseline, candidate))
            _, in_old, in_new = np.intersect1d(old.item, new.item, True, return_indices=True)
            n_missing += len(old.item) - len(in_old)
            if len(in_old):
                shared[name] = old.take(in_old), new.take(in_new)
        weights = self.weights[list(shared)].to_numpy()
        weights = weights / weights.sum()
        unseen = (
            self._unseen[[baseline, candidate]][:, self.weights.index.isin(shared)] @ weights**2
        )
        return Pair(shared, weights, n_missing, float(unseen.sum()))

    def difference(self, figures: Figures, weights: Floats, first: int, second: int) -> Difference:
        """The first subject less the second, with the test that `separated` gives them."""
        is_predicted = figures.is_predicted[[first, second]].any(axis=0)
        paired = pd.Series(weights * ~is_predicted, self.weights.index)
        pair = replace(self, weights=paired).pair(second, first)
        if not (pair.values or weights[is_predicted].any()):
            return Difference(np.nan, np.nan, np.nan, 1, 1)
        lead, variance = (
            one[0, 1] for one in self._unpaired(figures, weights, [first], [first, second])
        )
        rest = Unpaired(weights[is_predicted].sum(), float(lead), float(variance))
        return paired_difference(pair.changes, pair.weights, rest)

    def separated(self, figures: Figures, weights: Floats, overall: Intervals) -> tuple[Ints, Ints]:
        """For each subject, how many others are surely better, and how many surely worse.

        Each pair has the test of `Pair.difference`, and Bonferroni's rule allows for a subject's
        many pairs. On a benchmark that is predicted for either, the two are taken as independent.
        """
        is_ranked, n = ~np.isnan(overall.mean), self.n_subjects
        critical_z = bonferroni_z(int(is_ranked.sum()) - 1)
        n_cells = n * sum(one.shape[1] for one in self.benchmarks.values())
        if n_cells > limits.DENSE_CELLS / 4 or n * n_cells > _PAIRED_WORK:
            notify(
                "The matrix is too large to pair every two subjects, so rank ranges are wider "
                "than they need be."
            )
            lower, upper = (
                overall.mean + (end - overall.mean) * critical_z / Z95 for end in overall[1:]
            )
            return count_apart(lower, upper)
        strata = [
            _stratum(self.values[name], is_ranked & ~figures.is_predicted[:, k], weights[k])
            for k, name in enumerate(self.weights.index)
            if weights[k] and name in self.values
        ]

        def unpaired(rows: slice) -> tuple[Floats, Floats]:
            lead, variance = self._unpaired(figures, weights, rows, slice(None))
            return lead, np.where(is_ranked[rows, None] & is_ranked, variance, np.nan)

        return count_separated(strata, unpaired, n, critical_z)

    def _unpaired(
        self, figures: Figures, weights: Floats, rows: _Some, others: _Some
    ) -> tuple[Floats, Floats]:
        """Rows x others: the difference on predicted benchmarks, and the unpaired variance."""
        means, variances = figures.intervals.mean * weights, figures.variance * weights**2
        own = (figures.covariances(weights) + self._unseen @ weights**2).astype(np.float32)
        variance = own[rows, None] + own[others]
        lead = np.zeros_like(variance)
        for k in np.flatnonzero(figures.is_predicted.any(axis=0) & (weights > 0)):
            applies = figures.is_predicted[rows, k, None] | figures.is_predicted[others, k]
            lead += applies * (means[rows, k, None] - means[others, k])
            variance += applies * (variances[rows, k, None] + variances[others, k])
        return lead, variance

    @cached_property
    def _unseen(self) -> Floats:
        """Subjects x benchmarks."""
        unseen = np.zeros((self.n_subjects, len(self.weights)))
        for k, name in enumerate(self.weights.index):
            if name in self.values and (own := self.values[name].unseen) is not None:
                unseen[:, k] = own
        return unseen


def _intervals(values: Values) -> Intervals:
    """Wilson's, at the effective number of clusters."""
    mean, n = values.means, values.n_subjects
    size, squared_size, squared_error = np.zeros((3, n))
    for subject, totals, sizes in _cluster_totals(values):
        size += sum_by(subject, n, sizes)
        squared_size += sum_by(subject, n, sizes**2)
        squared_error += sum_by(subject, n, (totals - sizes * mean[subject]) ** 2)
    if values.unseen is not None:
        return wilson_for_variance(
            mean.clip(0, 1),
            ratio(squared_error, size**2) + values.unseen,
            ratio(size**2, squared_size),
        )
    return wilson(mean, effective_size(mean, size, squared_size, squared_error, values.is_binary))


def _stratum(values: Values, is_paired: Bools, weight: float) -> Stratum:
    cluster_of_item = np.full(int(values.item.max(initial=0)) + 1, -1)
    cluster_of_item[values.item] = values.clusters
    order = np.argsort(cluster_of_item, kind="stable")
    dense, ran = np.zeros((2, values.n_subjects, len(order)), np.float32)
    column = np.argsort(order)
    for block in blocks(len(values.item)):
        subject = values.subject[block]
        cells, paired = (subject, column[values.item[block]]), is_paired[subject]
        dense[cells], ran[cells] = values.value[block] * paired, paired
    # An item that nobody ran is a cluster of its own.
    ordered = cluster_of_item[order]
    starts = np.flatnonzero((np.diff(ordered, prepend=-2) != 0) | (ordered < 0))
    return Stratum(dense, ran, starts, float(weight))


def _cluster_totals(values: Values) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Subject, total and count for each of its clusters, some subjects at a time."""
    starts = np.unique(np.searchsorted(values.subject, values.subject[:: 1 << 20]))
    for start, stop in zip(starts, [*starts[1:], len(values.subject)], strict=False):
        own = slice(start, stop)
        subject = values.subject[own]
        cluster = values.clusters[own]
        value = values.value[own].astype(float)
        if values.clusters is values.item:
            yield subject, value, np.ones(len(value))
        else:
            keys, codes = np.unique(subject.astype(np.int64) << 32 | cluster, return_inverse=True)
            yield (keys >> 32, sum_by(codes, len(keys), value), sum_by(codes, len(keys)))
