"""The difference between two spans of runs in a series, such as those before and after a change.

It has the paired test of `Estimator.pair`, and in a series of two runs the same difference and
interval. It cannot come from there, since each side is a mean over runs and not one subject, and
since the other runs of the series show noise that no pair can.

A series is one model's runs in order, and a span is some consecutive ones. A run's level is the
mean that it would get on all of the series' items.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from irt.arrays import Z95, Floats, ratio
from irt.stats.change_points import Span, between_runs
from irt.stats.multiplicity import ALPHA
from irt.stats.paired import Changes, PairedTest
from irt.subjects.moved_items import BeforeAndAfter, MovedItems, moved_items
from irt.subjects.trend.series import DECIMALS, Series

_RUNS_TO_LINK = 12  # Fewer say too little of how much their levels vary.


class Contrast(NamedTuple):
    """Later runs against earlier ones. Figures are shares of the scale.

    Attributes:
        before: The figure of the earlier runs.
        after: That of the later runs.
        change: The later less the earlier.
        lower: The lower end of the change's 95% interval.
        upper: Its upper end.
        item_changes: For each benchmark, the change on each item that both sides ran.
        test: The paired test of those. It makes no allowance for the runs' luck.
        p_between_runs: That of the test between the runs, which is about these items alone.
        is_adjusted: Whether the figures are levels, which take in items that were not run.
    """

    before: float
    after: float
    change: float
    lower: float
    upper: float
    item_changes: list[Changes]
    test: PairedTest
    p_between_runs: float = 1.0
    is_adjusted: bool = False

    @property
    def excludes_zero(self) -> bool:
        return self.lower > 0 or self.upper < 0

    @property
    def shows_new_level(self) -> bool:
        """Whether the change is beyond noise, either among the items or between the runs."""
        return self.excludes_zero or self.p_between_runs <= ALPHA


def contrast(series: Series, before: Span, after: Span) -> Contrast | None:
    """Compare two spans on the items that both ran, or return None if there are none.

    An item's change is its mean over the later runs less its mean over the earlier ones. The
    interval is that of the paired test, with two allowances. Its margin among items is multiplied
    by the root of the inflation that is due to the runs' luck, which is noise that all of a run's
    items share (`Runs.luck`). If there are groups of related items and over two runs, its variance
    between groups is pooled with what the other runs show (`Runs.between_groups`).

    The changes count as passes and failures only between two single runs, and otherwise as scores.

    In a series of 12 runs or more, the figures and the interval may come from `_by_levels` instead.
    They do if the two sides share under half of the items that either ran, or the mean run has
    under half of those, unless the shared items change the other way.
    """
    runs = series.runs
    items = series.items.assign(old=runs.item_means(before), new=runs.item_means(after))
    shared = items.dropna()
    if shared.empty:
        return None

    are_single_runs = before.n_runs == after.n_runs == 1
    item_changes = []
    means = []
    weights = []
    for name, benchmark in shared.groupby("benchmark", sort=False):
        old = benchmark["old"].to_numpy().round(DECIMALS)
        new = benchmark["new"].to_numpy().round(DECIMALS)
        is_binary = series.is_binary[str(name)] and are_single_runs
        item_changes.append(Changes(new - old, benchmark["group"].to_numpy(), is_binary))
        means.append((old.mean(), new.mean()))
        weights.append(series.benchmark_weights[str(name)])
    mean_before, mean_after = np.average(means, axis=0, weights=weights)

    test = PairedTest.of_changes(item_changes, np.array(weights))
    if runs.has_groups and series.n_runs > 2:
        _, spread = runs.between_groups(before, after)
        test = replace(test, spreads=(spread,))
    paired = test.result(widening=np.sqrt(runs.luck(change_at=after.start).inflation))
    on_shared_items = Contrast(
        mean_before,
        mean_after,
        paired.difference,
        paired.lower,
        paired.upper,
        item_changes,
        test,
        between_runs(runs, before, after).p,
    )

    n_on_either_side = len(items.dropna(subset=["old", "new"], how="all"))
    n_in_mean_run = (runs.ran[before.rows].sum() + runs.ran[after.rows].sum()) / (
        before.n_runs + after.n_runs
    )
    if min(len(shared), n_in_mean_run) >= n_on_either_side / 2 or series.n_runs < _RUNS_TO_LINK:
        return on_shared_items
    adjusted = _by_levels(on_shared_items, series.levels, before, after)
    return adjusted if adjusted.change * on_shared_items.change >= 0 else on_shared_items


def _by_levels(on_shared_items: Contrast, levels: Floats, before: Span, after: Span) -> Contrast:
    """Take the figures from the runs' levels, where the two sides have few items in common.

    Those say little, but the runs between link the rest. With s the standard deviation of the
    differences between successive levels, and n1 and n2 runs on the two sides, the interval is
    this, kept within -1 to 1:

        change +- 1.96 s sqrt((1 / n1 + 1 / n2) / 2)
    """
    mean_before = levels[before.rows].mean()
    mean_after = levels[after.rows].mean()
    change = mean_after - mean_before
    margin = Z95 * np.diff(levels).std() * np.sqrt((1 / before.n_runs + 1 / after.n_runs) / 2)
    return on_shared_items._replace(
        before=mean_before,
        after=mean_after,
        change=change,
        lower=max(change - margin, -1),
        upper=min(change + margin, 1),
        is_adjusted=True,
    )


def turnover(series: Series, before: Span, after: Span) -> float:
    """Return how much the items changed, whichever way, beyond their noise from run to run.

        turnover = weighted mean of d_i^2 - s_i^2 (1 / n1 + 1 / n2)

    Item i changed by d_i between its n1 runs before and its n2 runs after, and s_i^2 is its
    variance within those two sides. So if one item in ten goes from always passing to always
    failing, or the reverse, the turnover is 0.1. It is at least 0.
    """
    runs = series.runs
    means = []
    n_runs = []
    squares = np.zeros(len(runs.weights))
    for side in (before, after):
        means.append(runs.item_means(side))
        n_runs.append(runs.ran[side.rows].sum(axis=0))
        squares += ((runs.values[side.rows] - means[-1]) ** 2 * runs.ran[side.rows]).sum(axis=0)
    n1, n2 = n_runs
    noise = squares / np.maximum(n1 + n2 - 2, 1) * ratio(n1 + n2, n1 * n2)
    excess = (means[1] - means[0]) ** 2 - noise
    is_shared = ~np.isnan(excess)
    return max(float(np.average(excess[is_shared], weights=runs.weights[is_shared])), 0)


def moved_between(series: Series, before: Span, after: Span) -> MovedItems:
    """List the items that were lost and gained from one span of runs to another."""
    runs = series.runs
    old = np.where(runs.ran[before.rows], runs.values[before.rows], np.nan)
    new = np.where(runs.ran[after.rows], runs.values[after.rows], np.nan)
    benchmarks = []
    for name, scale in series.scales.items():
        is_here = (series.items["benchmark"] == name).to_numpy()
        items = series.items.index[is_here]
        benchmarks.append(BeforeAndAfter(items, scale, old[:, is_here], new[:, is_here]))
    return moved_items(benchmarks)
