"""The one estimator of subjects' figures and of their differences.

A subject's figure on a benchmark is the mean of a metric over the items that it ran. Its overall
figure is the weighted mean of those over benchmarks. Rankings, comparisons, trends and plans all
start here, so they cannot disagree.

Labels are trusted verdicts on some of the responses, by which `irt.subjects.labels` corrects an
automatic grader. Subjects are named by their codes, which are their positions in
`matrix.subjects`.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from irt.arrays import Z95, Bools, Floats, Ints, sum_by
from irt.data import ResponseMatrix, cells_of
from irt.data.suite import benchmarks_of, each_benchmark
from irt.stats.intervals import (
    Intervals,
    effective_size,
    weighted_mean,
    wilson,
    wilson_for_variance,
)
from irt.stats.paired import Unpaired
from irt.subjects.labels import correction_of
from irt.subjects.metrics import Values, cell_of_response, values_of
from irt.subjects.pair import Pair
from irt.subjects.sampling_error import SamplingError, sampling_error

Subjects = slice | list[int]  # some of the subjects' codes


class LabelErrors(NamedTuple):
    """The uncertainty that a correction by trusted labels adds, as subjects x benchmarks.

    Attributes:
        variance: What the corrected values' spread does not show of a figure's variance.
        below: How much lower the truth could be, since some kinds of response have no label.
        above: How much higher it could be.
    """

    variance: Floats
    below: Floats
    above: Floats


class Figures(NamedTuple):
    """Every subject's figure on every benchmark, as subjects x benchmarks.

    Attributes:
        intervals: The figures, with their 95% intervals for sampling; NaN where there is none.
        coverage: The share that the subject ran of the items that anyone ran.
        is_predicted: Whether the figure is wholly or partly predicted from other benchmarks.
        shared_sd: The part of a prediction's standard error that is due to the subject's ability,
            and 0 where the subject ran any of the benchmark.
        below: How much lower the truth could be, for lack of labels.
        above: How much higher it could be.
    """

    intervals: Intervals
    coverage: Floats
    is_predicted: Bools
    shared_sd: Floats
    below: Floats | float = 0.0
    above: Floats | float = 0.0

    @property
    def variance(self) -> Floats:
        """The variance of a normal estimate whose interval is as wide."""
        return np.asarray(((self.intervals.upper - self.intervals.lower) / 2 / Z95) ** 2)

    def covariances(self, weights: Floats) -> Floats:
        """Return what correlated predictions add to the variance of each overall figure.

            sum_{j != k} w_j w_k s_j s_k

        Predictions for one subject all come from its ability, so they err together. w_k is the
        weight of benchmark k, and s_k is `shared_sd`.
        """
        weighted = self.shared_sd * weights
        return np.asarray(weighted.sum(axis=1) ** 2 - (weighted**2).sum(axis=1))

    def overall(self, weights: Floats) -> Intervals:
        """Return each subject's weighted mean over benchmarks, with its 95% interval.

        `weighted_mean` combines the benchmarks' intervals. What is unknown for lack of labels is no
        matter of chance, so its weighted mean is added to the interval's ends, not in quadrature.
        The ends are kept within 0 to 1.
        """
        mean, lower, upper = weighted_mean(self.intervals, weights, self.covariances(weights))
        lower = lower - (self.below * weights).sum(axis=-1)
        upper = upper + (self.above * weights).sum(axis=-1)
        return Intervals(mean, np.maximum(lower, 0), np.minimum(upper, 1))


@dataclass(frozen=True, eq=False)
class Estimator:
    """One metric on one matrix.

    Attributes:
        benchmarks: By name, each benchmark that has responses, with all of the matrix's subjects.
        values: The metric's values on each of those.
        weights: The weight of every benchmark, with responses or not. Arrays of subjects x
            benchmarks have their columns in this order.
        n_subjects: How many subjects the matrix has.
        label_errors: The uncertainty of the correction, if labels corrected the values.
    """

    benchmarks: dict[str, ResponseMatrix]
    values: dict[str, Values]
    weights: "pd.Series[float]"
    n_subjects: int
    label_errors: LabelErrors | None = None

    @classmethod
    def of(
        cls,
        matrix: ResponseMatrix,
        metric: str,
        weights: "pd.Series[float]",
        by_labels: bool = False,
    ) -> Self:
        """Work out a metric's values. `by_labels` corrects them, by what `with_labels` attached."""
        benchmarks = benchmarks_of(matrix)
        values = each_benchmark(benchmarks, partial(values_of, name=metric))
        weights = weights[list(matrix.benchmark.benchmarks)]
        estimator = cls(benchmarks, values, weights, len(matrix.subjects))
        return estimator._corrected() if by_labels else estimator

    @property
    def counted(self) -> list[str]:
        """The benchmarks that have both responses and a weight."""
        return [name for name in self.values if self.weights[name] > 0]

    def figures(self) -> Figures:
        """Return each subject's figure on each benchmark as observed, with none predicted.

        Its interval is Wilson's, at an effective number of items (see `irt.stats.intervals`).
        """
        shape = (self.n_subjects, len(self.weights))
        means, lowers, uppers = np.full((3, *shape), np.nan)
        coverage = np.zeros(shape)
        for k, name in enumerate(self.weights.index):
            if name in self.values:
                cells = cells_of(self.benchmarks[name])
                means[:, k], lowers[:, k], uppers[:, k] = self._intervals(name, k)
                coverage[:, k] = cells.items_per_subject / np.count_nonzero(cells.subjects_per_item)
        figures = Figures(
            Intervals(means, lowers, uppers),
            coverage,
            is_predicted=np.zeros(shape, bool),
            shared_sd=np.zeros(shape),
        )
        if self.label_errors is None:
            return figures
        return figures._replace(below=self.label_errors.below, above=self.label_errors.above)

    def n_groups(self) -> Ints:
        """Count the groups of related items that each subject ran, on the benchmarks that count."""
        n_groups = np.zeros(self.n_subjects)
        for name in self.counted:
            n_groups += self._sampling_errors[name].n_groups
        return n_groups.astype(int)

    def pair(self, baseline: int, candidate: int) -> Pair:
        """Pair two subjects on the items that both ran, of the benchmarks that count.

        The weights are rescaled to add up to 1 over the benchmarks on which the two share an item.
        """
        shared = {}
        n_missing = 0
        for name in self.counted:
            old = self.values[name].of_subject(baseline)
            new = self.values[name].of_subject(candidate)
            _, in_old, in_new = np.intersect1d(
                old.item, new.item, assume_unique=True, return_indices=True
            )
            n_missing += len(old.item) - len(in_old)
            if len(in_old):
                shared[name] = (old.take(in_old), new.take(in_new))

        weights = self.weights[list(shared)].to_numpy()
        weights = weights / weights.sum()
        all_weights = np.zeros(len(self.weights))
        all_weights[self.weights.index.isin(shared)] = weights
        of_labels = self.uncertainty_of_labels(all_weights, [candidate], [baseline])
        return Pair(shared, weights, n_missing, of_labels.of_one_pair())

    def uncertainty_of_labels(self, weights: Floats, rows: Subjects, others: Subjects) -> Unpaired:
        """Return what the labels' errors add to each row's lead over each of the others.

        Two subjects have labels of their own, so their variances add. A lead could be lower by as
        much as the row's figure could be lower and the other's higher.
        """
        if self.label_errors is None:
            return Unpaired()
        variance = self.label_errors.variance @ weights**2
        below = self.label_errors.below @ weights
        above = self.label_errors.above @ weights
        return Unpaired(
            variance=variance[rows, None] + variance[others],
            below=below[rows, None] + above[others],
            above=above[rows, None] + below[others],
        )

    @cached_property
    def _sampling_errors(self) -> dict[str, SamplingError]:
        return {name: sampling_error(values) for name, values in self.values.items()}

    def _intervals(self, name: str, column: int) -> Intervals:
        sample = self._sampling_errors[name].sample
        if self.label_errors is not None:
            return wilson_for_variance(sample, self.label_errors.variance[:, column])
        return wilson(sample.mean, effective_size(sample, self.values[name].is_binary))

    def _corrected(self) -> Self:
        """Put in the values that the labels give. A subject with no label then has no value."""
        values = {}
        errors = LabelErrors(*np.zeros((3, self.n_subjects, len(self.weights))))
        for name, benchmark in self.benchmarks.items():
            correction = correction_of(benchmark)
            cells = cells_of(benchmark)
            totals = sum_by(cell_of_response(benchmark), len(cells), correction.values)
            means = totals / cells.trials
            values[name] = replace(self.values[name], value=means).take(~np.isnan(means))

            column = self.weights.index.get_loc(name)
            errors.variance[:, column] = correction.unseen
            errors.below[:, column] = correction.below
            errors.above[:, column] = correction.above
        return replace(self, values=values, label_errors=errors)
