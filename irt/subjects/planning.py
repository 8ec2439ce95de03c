"""How many items and trials the gate needs to see a drop. `irt.power` calls this.

The power is the probability that a true drop of a given size fails the gate of `compare`. It rests
on how much two subjects disagree item by item, so it is worked out from a pair in the matrix. A
trial is one attempt at an item, and a cell is all of one subject's trials of one item.

The formula for the power is in `irt.stats.power`. It is that of the paired test on all of the
items, and does not count the gate's other ways to fail, such as a drop in one slice.
"""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.data import Cells, ResponseMatrix, cells_of
from irt.data.scales import Scale
from irt.data.suite import Weights, checked_weights, named_benchmarks
from irt.errors import IrtError, notify, option
from irt.stats.power import WANTED_POWER, VarianceComponents
from irt.subjects.comparison.analysis import subject_pair
from irt.subjects.estimator import Estimator
from irt.subjects.pair import Pair
from irt.text.phrases import listing

_TRIALS = (1, 2, 4, 8)
MOST_TRIALS = 1000  # More would change the power by next to nothing.
_MOST_PAIRS = 51  # No more pairs than this are tried, to find a typical one.
_LEAST_ITEMS = 2  # One item shows no variance.


class Design(NamedTuple):
    """A number of items and of trials of each, and the power that they give.

    `trials` is None where no number is enough, and `power` is then the most that any gives.
    """

    n_items: int
    trials: int | None
    power: float


@dataclass(frozen=True, eq=False)
class PowerPlan:
    """The power that a matrix has, and what it would take to reach 80%.

    Attributes:
        drop: The true drop to be seen, as a share of the `scale`.
        max_drop: The gate's limit, likewise.
        scale: The scale of the results.
        pair: The ids of the two subjects whose disagreement is the noise.
        is_typical_pair: Whether they were chosen as typical, and not named by the user.
        now: The design as it is. Its trials are the harmonic mean over the pair's cells, rounded.
        needed: The fewest items that reach 80%, at 1, 2, 4 and 8 trials.
        same_items: The fewest trials that reach 80% on the items as they are.
        at_best: The same if all of the pair's disagreement were luck, which trials average away.
        has_repeats: Whether any item was run twice. If not, more trials are taken to add nothing.
        benchmarks: The benchmarks of a suite. A single benchmark is not listed.
    """

    drop: float
    max_drop: float
    scale: Scale
    pair: tuple[str, str]
    is_typical_pair: bool
    now: Design
    needed: list[Design]
    same_items: Design
    at_best: Design
    has_repeats: bool
    benchmarks: list[str]


class _Cells(NamedTuple):
    """One benchmark's cells: the pair's on the items that both ran, and every subject's."""

    of_pair: Cells
    of_all: Cells


def plan_power(
    matrix: ResponseMatrix,
    baseline: str | None,
    candidate: str | None,
    drop: float,
    max_drop: float,
    weight: Weights,
) -> PowerPlan:
    """Measure the noise between two subjects, and find the power now and with other trials.

    Without a `baseline` and a `candidate`, a typical pair is taken.
    """
    _check_options(baseline, candidate, drop, max_drop)
    estimator = Estimator.of(matrix, "accuracy", checked_weights(matrix.benchmark, weight))
    if baseline is None or candidate is None:
        old, new = _typical_pair(matrix, estimator)
    else:
        old, new = _named_pair(matrix, baseline, candidate)
    pair = estimator.pair(old, new)
    if pair.n_items < _LEAST_ITEMS:
        raise _no_pair_error()
    _notify_of_unshared_benchmarks(estimator, pair)

    benchmarks = _cells_by_benchmark(estimator, pair, [old, new])
    trials_now = 1 / np.mean(1 / np.concatenate([cells.of_pair.trials for cells in benchmarks]))
    now = Design(pair.n_items, round(trials_now), pair.components.power(drop, max_drop))
    needed = []
    for trials in _TRIALS:
        noise = _noise_at(trials, pair, benchmarks)
        n_items = noise.items_needed(drop, max_drop)
        needed.append(Design(n_items, trials, replace(noise, n=n_items).power(drop, max_drop)))

    def power_as_measured(trials: int) -> float:
        return _noise_at(trials, pair, benchmarks).power(drop, max_drop)

    def power_if_all_luck(trials: int) -> float:
        return pair.components.averaged(trials / trials_now).power(drop, max_drop)

    return PowerPlan(
        drop=drop,
        max_drop=max_drop,
        scale=matrix.benchmark.scale,
        pair=(matrix.subjects.index[old], matrix.subjects.index[new]),
        is_typical_pair=baseline is None,
        now=now,
        needed=needed,
        same_items=_fewest_trials(pair.n_items, power_as_measured),
        at_best=_fewest_trials(pair.n_items, power_if_all_luck),
        has_repeats=any(cells.of_all.repeated for cells in benchmarks),
        benchmarks=named_benchmarks(matrix.benchmark),
    )


def _fewest_trials(n_items: int, power_with: Callable[[int], float]) -> Design:
    """Bisect for the fewest trials that reach 80%, on a fixed set of items."""
    trials = bisect_left(range(MOST_TRIALS + 1), WANTED_POWER, lo=1, key=power_with)
    if trials > MOST_TRIALS:
        return Design(n_items, None, power_with(MOST_TRIALS))
    return Design(n_items, trials, power_with(trials))


def _check_options(
    baseline: str | None, candidate: str | None, drop: float, max_drop: float
) -> None:
    if not 0 <= max_drop < drop < 1:
        raise IrtError(
            f"Cannot plan for a drop of {drop:g} with a gate at {max_drop:g}. Set "
            f"{option('drop')}, the true loss to be seen, above {option('max_drop')}: a gate "
            "misses at least half of the drops that are right at its limit. Both are shares of "
            "the scale, such as 0.04 and 0.02."
        )
    if (baseline is None) != (candidate is None):
        raise IrtError("Name both the baseline and the candidate, or neither.")


def _no_pair_error() -> IrtError:
    return IrtError("Planning needs two subjects with two or more items in common. Add results.")


def _named_pair(matrix: ResponseMatrix, baseline: str, candidate: str) -> tuple[int, int]:
    """Return the positions of two subjects, given by id or name."""
    ids = subject_pair(matrix, baseline, candidate)
    matrix.where(subject=ids)  # This refuses an unknown id, and lists the known ones.
    old, new = matrix.subjects.index.get_indexer(pd.Index(ids))
    return int(old), int(new)


def _typical_pair(matrix: ResponseMatrix, estimator: Estimator) -> tuple[int, int]:
    """Return the positions of the neighbours in accuracy whose difference has the median error.

    Accuracy here is the plain mean over all items. In a suite that is not the ranking's figure,
    which may need a fit. But it is never shown, and serves only to pair subjects that are alike.

    At most 51 evenly spaced pairs are tried, and one with under two items in common is passed over.
    """
    accuracy = pd.Series(cells_of(matrix).accuracy).dropna()
    neighbours = list(pairwise(accuracy.sort_values(ascending=False, kind="stable").index))
    stride = 1 + len(neighbours) // _MOST_PAIRS
    variances = {}
    for better, worse in neighbours[::stride]:
        pair = estimator.pair(better, worse)
        if pair.n_items >= _LEAST_ITEMS:
            variances[better, worse] = pair.components.variance / pair.components.n
    if not variances:
        raise _no_pair_error()
    by_error = sorted(variances, key=lambda positions: variances[positions])
    return by_error[len(by_error) // 2]


def _notify_of_unshared_benchmarks(estimator: Estimator, pair: Pair) -> None:
    weighted = estimator.weights.index[estimator.weights > 0]
    unshared = [name for name in weighted if name not in pair.values]
    if unshared:
        notify(f"Left out of the plan, since the two did not both run them: {listing(unshared)}.")


def _cells_by_benchmark(estimator: Estimator, pair: Pair, positions: list[int]) -> list[_Cells]:
    benchmarks = []
    for name, (of_baseline, _) in pair.values.items():
        cells = cells_of(estimator.benchmarks[name])
        is_of_pair = np.isin(cells.subject, positions) & np.isin(cells.item, of_baseline.item)
        benchmarks.append(_Cells(of_pair=cells.take(is_of_pair), of_all=cells))
    return benchmarks


def _noise_at(trials: int, pair: Pair, benchmarks: list[_Cells]) -> VarianceComponents:
    """Return the noise that the pair's difference would have with so many trials of each item.

    Only the noise between trials of one item averages away. So n times the variance of the mean
    difference changes by

        sum_b w_b^2 (n / n_b) u_b (1 / trials - r_b)

    Benchmark b has the weight w_b, and n_b of the n items. r_b is the mean of 1 / trials over the
    pair's cells as they are. u_b is the variance, from trial to trial, of the difference between
    one trial of each subject on the same item. It is capped so that u_b r_b is no more than all of
    the benchmark's noise, which is n_b times the variance of its mean difference.
    """
    added_variance = 0.0
    for changes, weight, cells in zip(pair.changes, pair.weights, benchmarks, strict=True):
        noise = VarianceComponents.of([changes], np.ones(1))
        inverse_trials = float(np.mean(1 / cells.of_pair.trials))
        # What trials average away, u r, cannot be more than all of the noise.
        of_trials = min(_variance_of_trials(cells), noise.variance / inverse_trials)
        scaling = weight**2 * pair.components.n / noise.n
        added_variance += scaling * of_trials * (1 / trials - inverse_trials)
    return pair.components.with_added_variance(added_variance)


def _variance_of_trials(benchmark: _Cells) -> float:
    """Return u: twice the mean variance within a cell, since each subject adds its own.

    It is taken from the pair's repeated cells or, if there are none, from anyone's. With no repeats
    at all it is 0.
    """
    for cells in (benchmark.of_pair, benchmark.of_all):
        if cells.repeated:
            repeated = cells.take(cells.trials > 1)
            return 2 * float(np.mean(repeated.scatter / (repeated.trials - 1)))
    return 0.0
