"""For each subject, how many others are surely better, and how many surely worse.

`count_separated` gives every pair of subjects the test of `irt.stats.paired.PairedTest`, whose
symbols are used here. Running that on millions of pairs would be slow. So each pair's margin is
first bounded, from sums that matrix products give for all pairs at once. A lead over the upper
bound is sure, and one under the lower bound is not. Only the few in between get the exact test, so
every answer is the one that it would give.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from irt import threads
from irt.arrays import Bools, Floats, Ints, blocks
from irt.stats.groups import student_quantile
from irt.stats.pair_sums import Bounds, DenseValues
from irt.stats.paired import PairedTest, Unpaired, item_weights

_UNBOUNDED = 1e30
_MOST_DEGREES = 1000  # Past this, Student's t hardly changes.

# How much is held in memory at a time.
_PAIRS_SCREENED = 1 << 19
_CHANGES_TESTED = 1 << 18
_PAIRS_BY_Z = 1 << 22


class Separated(NamedTuple):
    """For each subject, how many others are surely better, and how many surely worse."""

    n_better: Ints
    n_worse: Ints


class _Paired(NamedTuple):
    """One benchmark's part in the differences. Each array is of some subjects x all subjects."""

    benchmark: DenseValues
    n_shared: Floats
    mean_change: Floats
    item_weight: Floats  # w / n


def count_separated(
    benchmarks: Sequence[DenseValues],
    weights: Floats,
    unpaired_of: Callable[[slice], Unpaired],
    n_subjects: int,
    alpha: float,
) -> Separated:
    """Count by the paired test of every two subjects, at the level `alpha`.

    `alpha` must be at most 0.05. `weights` are those of the benchmarks. `unpaired_of(rows)` gives
    the unpaired part of the differences between those subjects and all.
    """

    def count(rows: slice) -> Separated:
        is_ahead = _is_surely_ahead(benchmarks, weights, unpaired_of(rows), rows, alpha)
        return Separated(n_better=is_ahead.sum(axis=0), n_worse=is_ahead.sum(axis=1))

    with threads.taken_from_blas():
        n_better, n_worse = zip(
            *threads.each(count, blocks(n_subjects, _PAIRS_SCREENED // n_subjects)), strict=True
        )
    return Separated(np.sum(n_better, axis=0), np.concatenate(n_worse))


def count_apart(lower: Floats, upper: Floats) -> Separated:
    """Count by intervals that do not overlap. That needs no pairs, and is more cautious.

    A subject whose interval is NaN is in nobody's count, and its own counts mean nothing.
    """
    is_known = ~np.isnan(lower)
    n_not_above = np.searchsorted(np.sort(lower[is_known]), upper, "right")
    n_below = np.searchsorted(np.sort(upper[is_known]), lower)
    return Separated(n_better=is_known.sum() - n_not_above, n_worse=n_below)


def count_separated_by_z(
    mean: Floats, variance: Floats, critical_z: float, bound: Ints | None = None
) -> Separated:
    """Count by z = (m_a - m_b) / sqrt(v_a + v_b), for independent normal estimates.

    One whose `bound` is -1 may be any amount lower, so it is surely ahead of none. Likewise, one
    whose `bound` is 1 is surely behind none.
    """
    n_subjects = len(mean)
    bound = np.zeros(n_subjects, int) if bound is None else bound
    lowest = np.where(bound < 0, -np.inf, mean)
    highest = np.where(bound > 0, np.inf, mean)
    n_better = np.zeros(n_subjects, int)
    n_worse = np.zeros(n_subjects, int)
    for rows in blocks(n_subjects, _PAIRS_BY_Z // n_subjects):
        margin = critical_z * np.sqrt(variance[rows, None] + variance)
        n_better[rows] = (lowest > highest[rows, None] + margin).sum(axis=1)
        n_worse[rows] = (highest < lowest[rows, None] - margin).sum(axis=1)
    return Separated(n_better, n_worse)


def _is_surely_ahead(
    benchmarks: Sequence[DenseValues],
    weights: Floats,
    unpaired: Unpaired,
    rows: slice,
    alpha: float,
) -> Bools:
    """Mark, as `rows` x all subjects, where the row's subject is surely ahead."""
    is_ahead, may_be_ahead = _screen(benchmarks, weights, unpaired, rows, alpha)
    undecided_rows, undecided_others = np.nonzero(may_be_ahead & ~is_ahead)
    n_items = max(benchmark.ran.shape[1] for benchmark in benchmarks)
    for block in blocks(len(undecided_rows), _CHANGES_TESTED // n_items):
        row = undecided_rows[block]
        other = undecided_others[block]
        strata = [benchmark.stratum(rows.start + row, other) for benchmark in benchmarks]
        terms = [np.broadcast_to(term, is_ahead.shape)[row, other] for term in unpaired]
        test = PairedTest.of(strata, weights, Unpaired(*terms))
        is_ahead[row, other] = test.difference - test.unpaired.below > test.margin(alpha)
    return is_ahead


def _screen(
    benchmarks: Sequence[DenseValues],
    weights: Floats,
    unpaired: Unpaired,
    rows: slice,
    alpha: float,
) -> tuple[Bools, Bools]:
    """Return two marks for each lead: over its margin's upper bound, and over the lower bound."""
    n_shared = [benchmark.n_shared(rows) for benchmark in benchmarks]
    factors = item_weights(n_shared, weights, unpaired)
    parts = [
        _Paired(benchmark, n, benchmark.total_change(rows) / np.maximum(n, 1), factor)
        for benchmark, n, factor in zip(benchmarks, n_shared, factors, strict=True)
    ]
    paired_lead = np.asarray(
        sum(part.item_weight * part.n_shared * part.mean_change for part in parts)
    )
    lead = np.asarray(paired_lead + unpaired.lead - unpaired.below)

    margin = _item_margin(parts, unpaired, rows, lead, alpha)
    is_ahead = lead > margin.most
    may_be_ahead = lead > margin.least
    # On one benchmark with no groups, the test among items is the stricter, for alpha up to 0.05.
    if len(benchmarks) > 1 or benchmarks[0].largest_group > 1:
        margin = _group_margin(parts, unpaired, rows, paired_lead, alpha)
        is_ahead &= lead > margin.most
        may_be_ahead &= lead > margin.least
    return is_ahead, may_be_ahead


def _item_margin(
    parts: list[_Paired], unpaired: Unpaired, rows: slice, lead: Floats, alpha: float
) -> Bounds:
    """Bound the margin among items, c + z sqrt(S + V + D^2 / N).

    z is the normal critical value. A benchmark's w is its `item_weight`, and its scatter is the sum
    of squares of its changes about their mean. S = sum w^2 scatter is the variance of the paired
    part, and V that of the unpaired part. D is the lead, and 1 / N = sum w^2 n_shared. The
    continuity correction c lies from 0 to the largest change that one item can make. The square of
    that change also covers the floor that the test puts under S.
    """
    z = float(-ndtri(alpha / 2))
    inverse_size = sum(part.item_weight**2 * part.n_shared for part in parts)
    least = most = unpaired.variance + inverse_size * lead**2
    largest_change = np.zeros((), np.float32)
    for benchmark, n_shared, mean_change, item_weight in parts:
        scatter = benchmark.item_scatter(rows, n_shared, mean_change)
        least = least + item_weight**2 * scatter.least
        most = most + item_weight**2 * scatter.most
        largest_change = np.maximum(largest_change, item_weight * benchmark.largest_change)
    return Bounds(z * np.sqrt(least), largest_change + z * np.sqrt(most + largest_change**2))


def _group_margin(
    parts: list[_Paired], unpaired: Unpaired, rows: slice, paired_lead: Floats, alpha: float
) -> Bounds:
    """Bound the margin among groups, c' + sqrt(sum (t w)^2 v + z^2 V).

    For each benchmark, w is its `item_weight`, v the jackknife variance of its total change, and t
    the critical value of Student's t. z is the normal one, and V the variance of the unpaired part.

    For the groups' changes d, the correction c' lies from 0 to sum d^2 / |sum d|. By the triangle
    inequality, sqrt(sum d^2) is at most sqrt(scatter) + |mean change| sqrt(n M). There n counts the
    shared items, M is the size of the largest group, and scatter is as in
    `_squared_margin_of_total`.
    """
    z = float(-ndtri(alpha / 2))
    quantiles = student_quantile(np.arange(1.0, _MOST_DEGREES + 1), alpha).astype(np.float32)
    least = most = z**2 * unpaired.variance
    most_squares = np.zeros((), np.float32)
    for benchmark, n_shared, mean_change, item_weight in parts:
        scatter = benchmark.group_scatter(rows, n_shared, mean_change)
        squared_margin = _squared_margin_of_total(benchmark, scatter, n_shared, quantiles, z)
        least = least + item_weight**2 * squared_margin.least
        most = most + item_weight**2 * squared_margin.most
        of_mean = np.abs(mean_change) * np.sqrt(n_shared * benchmark.largest_group)
        most_squares = most_squares + (item_weight * (np.sqrt(scatter.most) + of_mean)) ** 2
    most_correction = most_squares / (np.abs(paired_lead) + 1e-12)
    return Bounds(np.sqrt(least), most_correction + np.sqrt(most))


def _squared_margin_of_total(
    benchmark: DenseValues, scatter: Bounds, n_shared: Floats, quantiles: Floats, z: float
) -> Bounds:
    """Bound t^2 times the jackknife variance of one benchmark's total change.

        t^2 (G - 1) / G sum_g (e_g / (1 - size_g / n))^2,   where sum_g e_g^2 is `scatter`

    e_g is group g's total change, less size_g times the mean change of the n shared items. The
    number G of shared groups, and Kish's count of them, lie from n / (the largest size) to the
    number of all groups. There is no upper bound where all shared items might be of one group.
    t has one degree of freedom less than Kish's count, but at least 1, and `quantiles[k - 1]` is t
    on k degrees.
    """
    n_groups = len(benchmark.starts)
    n = np.maximum(n_shared, 1)
    # The share of the items that is left when a group is left out.
    least_left = np.maximum(1 - benchmark.largest_group / n, 0)
    most_left = np.maximum(1 - benchmark.smallest_group / n, 1e-6)

    fewest_degrees = np.clip(n / benchmark.largest_group - 1, 1, _MOST_DEGREES).astype(np.int32)
    most = quantiles[fewest_degrees - 1] ** 2 * (1 - 1 / n_groups) * scatter.most
    most = np.where(least_left > 0, most / np.maximum(least_left, 1e-6) ** 2, _UNBOUNDED)

    least_quantile = quantiles[max(n_groups - 2, 0)] if n_groups <= _MOST_DEGREES else z
    # (G - 1) / G is at least `least_left`, since G is at least n / (the largest size).
    least = least_quantile**2 * least_left * scatter.least / most_left**2
    return Bounds(least, most)
