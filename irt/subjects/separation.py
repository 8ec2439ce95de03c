"""Which subjects surely differ in their overall figures.

Two subjects are paired on the items that both ran, by `irt.stats.paired.PairedTest`. On a benchmark
whose figure is predicted for either there are no items to pair, so the two figures are taken as
independent. Subjects are named by their positions in `matrix.subjects`.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from irt import limits
from irt.arrays import Bools, Ints, blocks
from irt.stats.all_pairs import Separated, count_apart, count_separated
from irt.stats.groups import degrees_of_freedom, independent_units, kish_count, student_quantile
from irt.stats.intervals import Intervals
from irt.stats.multiplicity import ALPHA
from irt.stats.pair_sums import DenseValues
from irt.stats.paired import NO_DIFFERENCE, Difference, Unpaired, paired_difference
from irt.subjects.estimator import Estimator, Subjects
from irt.subjects.metrics import Values
from irt.subjects.overall import Overall

MOST_PAIRED_WORK = 2e11  # subjects^2 x items, which takes about a quarter of a minute
_NO_UNIT = -1


def lead_of(estimator: Estimator, overall: Overall, first: int, second: int) -> Difference:
    """Return the first subject's overall figure less the second's, with its interval and p."""
    is_predicted = overall.figures.is_predicted[first] | overall.figures.is_predicted[second]
    observed_only = replace(estimator, weights=overall.weights.mask(is_predicted, 0))
    pair = observed_only.pair(baseline=second, candidate=first)
    if not (pair.values or overall.weights[is_predicted].any()):
        return NO_DIFFERENCE
    unpaired = _unpaired(estimator, overall, [first], [second]).of_one_pair()
    return paired_difference(pair.changes, pair.weights, unpaired)


def count_better_and_worse(estimator: Estimator, overall: Overall) -> Separated:
    """Count, for each subject, the others that are surely better and those surely worse.

    Each pair has the test of `lead_of`. By Bonferroni's rule its level is 5% over the number of
    other ranked subjects, so that a subject's counts hold no false claim at least 95% of the time.

    A matrix that is too large to pair is counted by intervals that do not overlap instead, which
    is more cautious.
    """
    is_ranked = ~np.isnan(overall.intervals.mean)
    alpha = ALPHA / max(int(is_ranked.sum()) - 1, 1)
    names = [name for name in estimator.values if overall.weights[name] > 0]
    if not names or _is_too_large_to_pair(estimator):
        counted = [estimator.values[name] for name in names]
        return _count_by_intervals(overall.intervals, counted, alpha)

    benchmarks = []
    for name in names:
        is_predicted = overall.figures.is_predicted[:, overall.weights.index.get_loc(name)]
        benchmarks.append(_dense(estimator.values[name], is_ranked & ~is_predicted))
    weights = overall.weights[names].to_numpy()
    unpaired_of = partial(_unpaired_among_ranked, estimator, overall, is_ranked)
    return count_separated(benchmarks, weights, unpaired_of, estimator.n_subjects, alpha)


def _is_too_large_to_pair(estimator: Estimator) -> bool:
    n_items = sum(len(benchmark.items) for benchmark in estimator.benchmarks.values())
    n_cells = estimator.n_subjects * n_items
    # Pairing holds several tables of subjects x items at once.
    return n_cells > limits.DENSE_CELLS / 4 or estimator.n_subjects * n_cells > MOST_PAIRED_WORK


def _unpaired(estimator: Estimator, overall: Overall, rows: Subjects, others: Subjects) -> Unpaired:
    """Return, as rows x others, what a lead has beside the changes of shared items.

    That is the uncertainty of any labels and, over the benchmarks k predicted for either a or b,

        lead = sum_k w_k (m_ak - m_bk),   variance = sum_k w_k^2 (v_ak + v_bk) + C_a + C_b

    w is a benchmark's weight, m a figure and v its variance. C is what the covariances among one
    subject's predictions add (`Figures.covariances`).
    """
    figures = overall.figures
    weights = overall.weights.to_numpy()
    of_labels = estimator.uncertainty_of_labels(weights, rows, others)
    if not figures.is_predicted.any():
        return of_labels

    means = figures.intervals.mean * weights
    variances = figures.variance * weights**2
    covariances = figures.covariances(weights).astype(np.float32)
    variance = of_labels.variance + covariances[rows, None] + covariances[others]
    lead = np.zeros_like(variance)
    weight = np.zeros_like(variance)
    for k in np.flatnonzero(figures.is_predicted.any(axis=0) & (weights > 0)):
        applies = figures.is_predicted[rows, k, None] | figures.is_predicted[others, k]
        lead += applies * (means[rows, k, None] - means[others, k])
        variance += applies * (variances[rows, k, None] + variances[others, k])
        weight += applies * weights[k]
    return of_labels._replace(weight=weight, lead=lead, variance=variance)


def _unpaired_among_ranked(
    estimator: Estimator, overall: Overall, is_ranked: Bools, rows: slice
) -> Unpaired:
    """Return `_unpaired` against all subjects, with a NaN lead where either has no figure."""
    unpaired = _unpaired(estimator, overall, rows, slice(None))
    if is_ranked.all():
        return unpaired
    are_ranked = is_ranked[rows, None] & is_ranked
    return unpaired._replace(lead=np.where(are_ranked, unpaired.lead, np.nan))


def _count_by_intervals(overall: Intervals, counted: list[Values], alpha: float) -> Separated:
    """Count by intervals that do not overlap, once they are stretched to the level `alpha`.

    Each arm of a 95% interval is multiplied by t(alpha) / t(0.05). These are two-sided Student's
    quantiles, with the degrees of freedom of the benchmark that has the fewest groups of items, by
    Kish's count.
    """
    fewest_groups = 1e9
    for values in counted:
        units = _unit_of_item(values)
        sizes = np.bincount(units[units != _NO_UNIT]).astype(float)
        fewest_groups = min(fewest_groups, float(kish_count(sizes)))
    degrees = degrees_of_freedom(fewest_groups)
    stretch = student_quantile(degrees, alpha) / student_quantile(degrees)
    lower = overall.mean + stretch * (overall.lower - overall.mean)
    upper = overall.mean + stretch * (overall.upper - overall.mean)
    return count_apart(lower, upper)


def _unit_of_item(values: Values) -> Ints:
    """Return each item's group, as `independent_units` has it, or `_NO_UNIT` if it has no value."""
    units = np.full(int(values.item.max(initial=0)) + 1, _NO_UNIT)
    units[values.item] = values.group
    has_unit = units != _NO_UNIT
    units[has_unit] = independent_units(units[has_unit])
    return units


def _dense(values: Values, is_paired: Bools) -> DenseValues:
    """Spread the marked subjects' values over a table, with each group's items side by side."""
    units = _unit_of_item(values)
    item_order = np.argsort(units, kind="stable")
    column_of_item = np.argsort(item_order)

    table = np.zeros((values.n_subjects, len(units)), np.float32)
    ran = np.zeros_like(table)
    for block in blocks(len(values.item)):
        subject = values.subject[block]
        column = column_of_item[values.item[block]]
        table[subject, column] = values.value[block] * is_paired[subject]
        ran[subject, column] = is_paired[subject]

    ordered_units = units[item_order]
    starts_unit = np.diff(ordered_units, prepend=_NO_UNIT) != 0
    # An item that nobody ran is a group of its own.
    starts = np.flatnonzero(starts_unit | (ordered_units == _NO_UNIT))
    return DenseValues(table, ran, starts, values.is_binary)
