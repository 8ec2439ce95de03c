"""The one estimator: each subject's figure with its interval, and paired differences.

A figure is the weighted mean, over benchmarks, of a metric's mean over items. Groups of items are
the independent units. Rankings, comparisons and plans all come from here, so they cannot disagree.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from irt import limits
from irt.arrays import Z95, Bools, Floats, Ints, blocks, positions, ratio, sum_by
from irt.data import cells_of
from irt.data.response_matrix import ResponseMatrix
from irt.data.suite import benchmarks_of, each_benchmark
from irt.stats.all_pairs import DenseValues, count_apart, count_separated
from irt.stats.groups import (
    degrees_of_freedom,
    independent_units,
    kish_count,
    shifts_of_mean,
    student_quantile,
)
from irt.stats.intervals import (
    Intervals,
    Sample,
    effective_size,
    weighted_mean,
    wilson,
    wilson_for_variance,
)
from irt.stats.multiplicity import ALPHA
from irt.stats.paired import NO_DIFFERENCE, Changes, Difference, PairedTest, Unpaired
from irt.stats.power import VarianceComponents
from irt.subjects.labels import correction_of
from irt.subjects.metrics import Values, cell_of_response, values_of

_Some = slice | list[int]
_PAIRED_WORK = 2e11  # subjects^2 x items, about a quarter of a minute


class LabelErrors(NamedTuple):
    """Subjects x benchmarks: `unseen`, `below` and `above` of `Corrected`, or 0 without labels."""

    variance: Floats
    below: Floats
    above: Floats


class Figures(NamedTuple):
    """Subjects x benchmarks. `shared` is the sd that a subject's predictions have in common.

    `intervals` are of sampling alone. For lack of labels, the truth may lie a further `below` or
    `above`, which is no matter of chance and so does not average away.
    """

    intervals: Intervals
    coverage: Floats
    is_predicted: Bools
    shared: Floats
    below: Floats | float = 0.0
    above: Floats | float = 0.0

    @property
    def variance(self) -> Floats:
        return np.asarray(((self.intervals.upper - self.intervals.lower) / 2 / Z95) ** 2)

    def covariances(self, weights: Floats) -> Floats:
        """What those shared parts add to the variance of each subject's overall figure."""
        shared = self.shared * weights
        return np.asarray(shared.sum(axis=1) ** 2 - (shared**2).sum(axis=1))

    def overall(self, weights: Floats) -> Intervals:
        mean, lower, upper = weighted_mean(self.intervals, weights, self.covariances(weights))
        lower = lower - (self.below * weights).sum(axis=-1)
        upper = upper + (self.above * weights).sum(axis=-1)
        return Intervals(mean, np.maximum(lower, 0), np.minimum(upper, 1))


@dataclass(frozen=True, eq=False)
class Pair:
    """Two subjects' values on the items that both ran, by benchmark. `n_missing` the new lacks."""

    values: dict[str, tuple[Values, Values]]
    weights: Floats
    n_missing: int
    of_labels: Unpaired

    @cached_property
    def changes(self) -> list[Changes]:
        return [
            Changes(new.value.astype(float) - old.value, old.group, old.is_binary)
            for old, new in self.values.values()
        ]

    @property
    def means(self) -> Floats:
        own = [(old.value.mean(), new.value.mean()) for old, new in self.values.values()]
        return np.asarray(self.weights @ own)

    @cached_property
    def test(self) -> PairedTest:
        return PairedTest.of_changes(self.changes, self.weights, self.of_labels)

    @cached_property
    def difference(self) -> Difference:
        return self.test.result() if self.values else NO_DIFFERENCE

    @property
    def n_items(self) -> int:
        return sum(len(changes.values) for changes in self.changes)

    @property
    def n_groups(self) -> int:
        return sum(len(np.unique(changes.groups)) for changes in self.changes)

    @property
    def least_p(self) -> float:
        """What p would be if every value fell from the best to the worst."""
        total_failure = [
            changes._replace(values=np.full(len(changes.values), -1.0)) for changes in self.changes
        ]
        return PairedTest.of_changes(total_failure, self.weights).p()

    @cached_property
    def components(self) -> VarianceComponents:
        return VarianceComponents.of(self.changes, self.weights)


@dataclass(frozen=True, eq=False)
class Estimator:
    """`weights` has every benchmark, and the others only those with responses."""

    benchmarks: dict[str, ResponseMatrix]
    values: dict[str, Values]
    weights: "pd.Series[float]"
    n_subjects: int
    label_errors: LabelErrors
    by_labels: bool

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
        weights = weights[list(matrix.benchmark.benchmarks)]
        errors = np.zeros((3, matrix.shape[0], len(weights)))
        for k, name in enumerate(weights.index):
            if by_labels and name in values:
                correction = correction_of(benchmarks[name])
                values[name] = _corrected(values[name], benchmarks[name], correction.values)
                errors[:, :, k] = correction.unseen, correction.below, correction.above
        return cls(benchmarks, values, weights, matrix.shape[0], LabelErrors(*errors), by_labels)

    def figures(self) -> Figures:
        """As observed, with nothing predicted."""
        ends = np.full((3, self.n_subjects, len(self.weights)), np.nan)
        coverage, shared = np.zeros((2, *ends.shape[1:]))
        for k, name in enumerate(self.weights.index):
            if name in self.values:
                cells = cells_of(self.benchmarks[name])
                ends[:, :, k] = self._intervals(name, k)
                coverage[:, k] = cells.items_per_subject / np.count_nonzero(cells.subjects_per_item)
        _, below, above = self.label_errors
        return Figures(Intervals(*ends), coverage, shared > 0, shared, below, above)

    def n_groups(self) -> Ints:
        """By subject, over the benchmarks that have a weight."""
        counts = [self._samples[name][1] for name in filter(self.weights.get, self.values)]
        return np.asarray(sum(counts, np.zeros(self.n_subjects)), int)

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
        shares = np.zeros(len(self.weights))
        shares[self.weights.index.isin(shared)] = weights
        of_labels = self._of_labels(shares, [candidate], [baseline])
        return Pair(shared, weights, n_missing, _of_one_pair(of_labels))

    def difference(self, figures: Figures, weights: Floats, first: int, second: int) -> Difference:
        """The first subject less the second, with the test that `separated` gives them."""
        is_predicted = figures.is_predicted[[first, second]].any(axis=0)
        paired = pd.Series(weights * ~is_predicted, self.weights.index)
        pair = replace(self, weights=paired).pair(second, first)
        if not (pair.values or weights[is_predicted].any()):
            return NO_DIFFERENCE
        rest = _of_one_pair(self._unpaired(figures, weights, [first], [second]))
        return PairedTest.of_changes(pair.changes, pair.weights, rest).result()

    def separated(self, figures: Figures, weights: Floats, overall: Intervals) -> tuple[Ints, Ints]:
        """For each subject, how many others are surely better, and how many surely worse.

        Each pair has the test of `Pair.difference`, and Bonferroni's rule allows for a subject's
        many pairs. On a benchmark that is predicted for either, the two are taken as independent.
        """
        is_ranked = ~np.isnan(overall.mean)
        alpha = ALPHA / max(int(is_ranked.sum()) - 1, 1)
        is_counted = (weights > 0) & self.weights.index.isin(self.values)
        counted = {k: self.values[self.weights.index[k]] for k in positions(is_counted)}
        n_cells = self.n_subjects * sum(one.shape[1] for one in self.benchmarks.values())
        is_too_large = n_cells > limits.DENSE_CELLS / 4 or self.n_subjects * n_cells > _PAIRED_WORK
        if is_too_large or not counted:
            return _count_unpaired(overall, list(counted.values()), alpha)
        benchmarks = [
            _dense(values, is_ranked & ~figures.is_predicted[:, k]) for k, values in counted.items()
        ]

        def unpaired(rows: slice) -> Unpaired:
            rest = self._unpaired(figures, weights, rows, slice(None))
            if is_ranked.all():
                return rest
            return rest._replace(
                lead=np.where(is_ranked[rows, None] & is_ranked, rest.lead, np.nan)
            )

        return count_separated(benchmarks, weights[is_counted], unpaired, self.n_subjects, alpha)

    @cached_property
    def _samples(self) -> dict[str, tuple[Sample, Floats]]:
        return {name: _sample(values) for name, values in self.values.items()}

    def _intervals(self, name: str, k: int) -> Intervals:
        """Wilson's, at the effective size of the sample."""
        sample, _ = self._samples[name]
        if self.by_labels:
            return wilson_for_variance(sample, self.label_errors.variance[:, k])
        return wilson(sample.mean, effective_size(sample, self.values[name].is_binary))

    def _of_labels(self, weights: Floats, rows: _Some, others: _Some) -> Unpaired:
        """Rows x others: what the labels' errors add to a difference."""
        if not self.by_labels:
            return Unpaired()
        variance = self.label_errors.variance @ weights**2
        below = self.label_errors.below @ weights
        above = self.label_errors.above @ weights
        return Unpaired(
            variance=variance[rows, None] + variance[others],
            below=below[rows, None] + above[others],
            above=above[rows, None] + below[others],
        )

    def _unpaired(self, figures: Figures, weights: Floats, rows: _Some, others: _Some) -> Unpaired:
        """Rows x others: the same, and the difference on benchmarks that are predicted."""
        rest = self._of_labels(weights, rows, others)
        if not figures.is_predicted.any():
            return rest
        means = figures.intervals.mean * weights
        variances = figures.variance * weights**2
        covariances = figures.covariances(weights).astype(np.float32)
        variance = rest.variance + covariances[rows, None] + covariances[others]
        lead = np.zeros_like(variance)
        weight = np.zeros_like(variance)
        for k in np.flatnonzero(figures.is_predicted.any(axis=0) & (weights > 0)):
            applies = figures.is_predicted[rows, k, None] | figures.is_predicted[others, k]
            lead += applies * (means[rows, k, None] - means[others, k])
            variance += applies * (variances[rows, k, None] + variances[others, k])
            weight += applies * weights[k]
        return rest._replace(weight=weight, lead=lead, variance=variance)


def _of_one_pair(rest: Unpaired) -> Unpaired:
    return Unpaired(*(float(np.squeeze(part)) for part in rest))


def _corrected(graded: Values, benchmark: ResponseMatrix, by_response: Floats) -> Values:
    """Without the cells of subjects that have no label."""
    cells = cells_of(benchmark)
    means = sum_by(cell_of_response(benchmark), len(cells), by_response) / cells.trials
    return replace(graded, value=means).take(~np.isnan(means))


def _sample(values: Values) -> tuple[Sample, Floats]:
    """With each subject's number of groups."""
    mean = values.means
    n_items = sum_by(values.subject, values.n_subjects)
    items = _jackknife(values, mean, n_items, by_group=False)
    groups = items
    if values.group is not values.item:
        groups = _jackknife(values, mean, n_items, by_group=True)
    # As in `independent_units`, the items of a single group stand in for groups.
    units = _Jackknife(*np.where(groups.n_units == 1, items, groups))
    sample = Sample(mean, items.kish_count, items.variance, units.kish_count, units.variance)
    return sample, groups.n_units


class _Jackknife(NamedTuple):
    """By subject, as `stats.groups.jackknife` has it."""

    n_units: Floats
    kish_count: Floats
    variance: Floats


def _jackknife(values: Values, mean: Floats, n_items: Floats, by_group: bool) -> _Jackknife:
    n_units, squared_sizes, squared_shifts = np.zeros((3, values.n_subjects))
    for subject, totals, sizes in _totals(values, by_group):
        shifts = shifts_of_mean(totals, sizes, mean[subject], n_items[subject])
        n_units += sum_by(subject, values.n_subjects)
        squared_sizes += sum_by(subject, values.n_subjects, sizes**2)
        squared_shifts += sum_by(subject, values.n_subjects, shifts**2)
    variance = ratio(squared_shifts * (n_units - 1), n_units)
    return _Jackknife(n_units, ratio(n_items**2, squared_sizes), variance)


def _count_unpaired(overall: Intervals, counted: list[Values], alpha: float) -> tuple[Ints, Ints]:
    """By intervals alone, stretched to the level `alpha` as the fewest groups require."""
    units = [_unit_of_item(values) for values in counted]
    n_groups = [kish_count(np.bincount(own[own >= 0]).astype(float)) for own in units]
    degrees = degrees_of_freedom(float(np.min(n_groups, initial=1e9)))
    stretch = student_quantile(degrees, alpha) / student_quantile(degrees)
    lower = overall.mean + stretch * (overall.lower - overall.mean)
    upper = overall.mean + stretch * (overall.upper - overall.mean)
    return count_apart(lower, upper)


def _unit_of_item(values: Values) -> Ints:
    """Each item's independent unit, or -1 if it has no value."""
    units = np.full(int(values.item.max(initial=0)) + 1, -1)
    units[values.item] = values.group
    units[units >= 0] = independent_units(units[units >= 0])
    return units


def _dense(values: Values, is_paired: Bools) -> DenseValues:
    units = _unit_of_item(values)
    order = np.argsort(units, kind="stable")
    dense, ran = np.zeros((2, values.n_subjects, len(order)), np.float32)
    column = np.argsort(order)
    for block in blocks(len(values.item)):
        subject = values.subject[block]
        cells, paired = (subject, column[values.item[block]]), is_paired[subject]
        dense[cells], ran[cells] = values.value[block] * paired, paired
    # An item that nobody ran is a group of its own.
    ordered = units[order]
    starts = np.flatnonzero((np.diff(ordered, prepend=-2) != 0) | (ordered < 0))
    return DenseValues(dense, ran, starts, values.is_binary)


def _totals(values: Values, by_group: bool) -> Iterator[tuple[Ints, Floats, Floats]]:
    """Subject, total and count for each of its groups or items, some subjects at a time."""
    starts = np.unique(np.searchsorted(values.subject, values.subject[:: 1 << 20]))
    for start, stop in zip(starts, [*starts[1:], len(values.subject)], strict=False):
        own = slice(start, stop)
        subject = values.subject[own]
        value = values.value[own].astype(float)
        if not by_group:
            yield subject, value, np.ones(len(value))
        else:
            pairs = subject.astype(np.int64) << 32 | values.group[own]
            keys, codes = np.unique(pairs, return_inverse=True)
            yield (keys >> 32, sum_by(codes, len(keys), value), sum_by(codes, len(keys)))
