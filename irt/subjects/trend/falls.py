"""The gate on one series of runs: is a drop over the limit still in force at its last run?

The limit is the largest drop that is accepted, as a share of the scale. A drop is sure if noise
cannot explain it. Where items come in related groups, that asks for it to be sure both among the
items and between the groups. `gate.py` calls `judge_series` for each model and slice.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from irt.stats.change_points import Span
from irt.subjects.gates import reasons
from irt.subjects.gates.limits import OVERALL
from irt.subjects.gates.outcome import Finding, Place
from irt.subjects.gates.rules import is_crash, is_plain_drop
from irt.subjects.trend.changes import Change, find_changes, is_unsteady
from irt.subjects.trend.contrast import Contrast, contrast
from irt.subjects.trend.series import Series

_ROUNDING = 1e-9  # A drop right at the limit is not over it.
_BRIEF = 2  # runs
_LASTING = 5


@dataclass(frozen=True, eq=False)
class GatedSeries:
    """A series before the gate.

    Attributes:
        place: The names of the series and the slice, and the slice's scale.
        series: Its runs, of which there are at least two. Outliers are left out.
        changes: The changes among those runs.
        limit: The largest drop that is accepted.
        alpha: The chance of a false alarm that this series and slice may take.
    """

    place: Place
    series: Series
    changes: list[Change]
    limit: float
    alpha: float

    def drop_over_limit(self, before: Span, after: Span) -> Contrast | None:
        """Return the contrast between two spans of runs, if it is a drop over the limit."""
        size = contrast(self.series, before, after)
        return size if size is not None and self.is_over_limit(size) else None

    def is_over_limit(self, size: Contrast) -> bool:
        return size.change < -self.limit - _ROUNDING


class _Drop(NamedTuple):
    """A fall, and the runs between which it is."""

    fall: reasons.Fall
    before: Span
    after: Span


def nightly_alpha(alpha: float, n_runs: int) -> float:
    """Return the level of one try of a gate, which is tried again after every run.

        alpha / max(4 m, m^1.5),   m = n + 8,   at the nth run

    From the first try, at the second run, these levels add up to under `alpha`, however many runs
    follow. The 8 and the 4 lower the early levels, since a few runs cannot show how much runs vary
    by luck. The sum is no strict bound on false alarms, as each try takes the best of many places
    for a change. docs/accuracy.md has the measured rates.
    """
    shifted = n_runs + 8
    return float(alpha / max(4 * shifted, shifted**1.5))


def judge_series(gated: GatedSeries) -> Finding | None:
    """Return the first of these that applies, or None if the series is ok.

    1. A sure drop is a regression.
    2. A drop that is sure only among the items is a regression if `is_plain_drop` says so, and is
       otherwise inconclusive.
    3. A drop that is likely, but not yet sure, is inconclusive. So is a sure drop from which the
       last run has recovered, while the latest steady runs as a whole are still down.
    4. Runs that go up and down so much as to hide a drop are inconclusive.
    """
    drop = _sure_drop(gated)
    if drop is not None:
        return Finding(gated.place, "regression", drop.fall)

    drop = _sure_drop(_without_groups(gated)) if gated.series.runs.has_groups else None
    if drop is not None:
        size = contrast(gated.series, drop.before, drop.after)
        if size and is_plain_drop(size.item_changes, size.test, size.after, gated.alpha):
            return Finding(gated.place, "regression", drop.fall)
        reason = reasons.UnsureBetweenGroups(drop.fall, _has_too_few_groups(gated))
        return Finding(gated.place, "inconclusive", reason)

    drop = _largest_drop_in_force(gated, gated.changes) or _low_latest_runs(gated)
    if drop is not None:
        return Finding(gated.place, "inconclusive", reasons.PossibleFall(drop.fall))

    if is_unsteady(gated.series, gated.changes):
        return Finding(gated.place, "inconclusive", reasons.Unsteady())
    return None


def _sure_drop(gated: GatedSeries) -> _Drop | None:
    """Return the first of these that is over the limit, or None.

    1. A drop from a change with p <= `nightly_alpha`, unless the last run has recovered from it.
    2. A crash of the last run to the worst result.
    3. A new low, if the runs are so unsteady that the search for changes could miss it.
    """
    level = nightly_alpha(gated.alpha, gated.series.n_runs)
    sure_changes = [change for change in gated.changes if change.split.p <= level]
    drop = _largest_drop_in_force(gated, sure_changes)
    if drop is not None and not _is_mended(gated, drop):
        return drop
    drop = _crash(gated)
    if drop is None and is_unsteady(gated.series, gated.changes):
        return _new_low(gated)
    return drop


def _without_groups(gated: GatedSeries) -> GatedSeries:
    series = gated.series.without_groups()
    return replace(gated, series=series, changes=find_changes(series, gated.alpha))


def _largest_drop_in_force(gated: GatedSeries, changes: list[Change]) -> _Drop | None:
    """Find the largest drop from the runs before one of these `changes` to the latest steady runs.

    The latest steady runs are those since the series' last change. Looking back over several
    changes makes small steps add up. A drop must be over the limit, and beyond noise at 5%. That is
    not asked of the last change, if the search found that it moved the mean, and not just which
    items pass.
    """
    largest = None
    for change in changes:
        latest = gated.changes[-1].after
        baseline = _baseline(gated, change)
        size = gated.drop_over_limit(baseline, latest)
        was_tested = change is gated.changes[-1] and baseline == change.before
        if size is None or not (size.shows_new_level or (was_tested and change.split.moves_level)):
            continue
        if largest is None or size.change < largest.fall.change:
            largest = _Drop(_fall_since(gated, baseline, size), baseline, latest)
    return largest


def _baseline(gated: GatedSeries, change: Change) -> Span:
    """Return the steady runs before a change.

    A lucky night or two is no baseline. So if there are only one or two such runs, and five steady
    ones came before them, it is those.
    """
    number = gated.changes.index(change)
    if number > 0 and change.before.n_runs <= _BRIEF:
        earlier = gated.changes[number - 1].before
        if earlier.n_runs >= _LASTING:
            return earlier
    return change.before


def _fall_since(gated: GatedSeries, baseline: Span, size: Contrast) -> reasons.FallSince:
    """Date a drop from the last steady runs that were within a quarter of it from the baseline."""
    later = [change for change in gated.changes if change.before.stop >= baseline.stop]
    first_step = later[0]
    for change in later[1:]:
        so_far = contrast(gated.series, baseline, change.before)
        if so_far is not None and so_far.change > size.change / 4:
            first_step = change
    first_low_run = gated.series.ids[first_step.before.stop]
    return reasons.FallSince(
        size.change,
        first_low_run,
        is_last_run=first_low_run == gated.series.ids[-1],
        has_several_steps=first_step is not later[-1],
    )


def _is_mended(gated: GatedSeries, drop: _Drop) -> bool:
    """Say whether the last one, two or three runs are within the limit, and above the low runs.

    Those are the other runs of `drop.after`. The rise from them must have a 95% interval above 0.
    """
    n_runs = gated.series.n_runs
    for n_latest in range(1, min(_BRIEF + 2, drop.after.n_runs)):
        latest = Span(n_runs - n_latest, n_runs)
        since_before = contrast(gated.series, drop.before, latest)
        since_low = contrast(gated.series, Span(drop.after.start, latest.start), latest)
        if since_before is None or since_low is None:
            return False
        if not gated.is_over_limit(since_before) and since_low.lower > 0:
            return True
    return False


def _crash(gated: GatedSeries) -> _Drop | None:
    """Find a last run that has only the worst result, where that is beyond luck.

    It is compared with all runs up to the latest that got anything more. The drop must be over the
    limit, and sure among the items. On the slice `overall` it need not be sure if `is_crash` says
    so, counting the items of every run since.
    """
    series = gated.series
    runs_above_worst = np.flatnonzero(series.runs.values.any(axis=1))
    if not len(runs_above_worst) or runs_above_worst[-1] == series.last_run.start:
        return None
    before = Span(0, int(runs_above_worst[-1]) + 1)
    size = gated.drop_over_limit(before, series.last_run)
    if size is None:
        return None

    n_attempts_since = float(series.runs.ran[before.stop :].sum())
    is_beyond_luck = is_crash(size.after, expected_passes=size.before * n_attempts_since)
    # A small slice often has only the worst result by luck, so there the drop must be sure.
    if (gated.place.slice == OVERALL and is_beyond_luck) or size.test.item_p() <= gated.alpha:
        return _Drop(reasons.FallToNothing(size.change, series.ids[-1]), before, series.last_run)
    return None


def _new_low(gated: GatedSeries) -> _Drop | None:
    """Find a last run that is surely below the worst run of the first half, by over the limit."""
    series = gated.series
    worst = int(series.levels[: series.n_runs // 2].argmin())
    worst_run = Span(worst, worst + 1)
    size = gated.drop_over_limit(worst_run, series.last_run)
    if size is None or size.test.p() > gated.alpha:
        return None
    fall = reasons.NewLow(size.change, series.ids[-1], worst_early_run=series.ids[worst])
    return _Drop(fall, worst_run, series.last_run)


def _low_latest_runs(gated: GatedSeries) -> _Drop | None:
    """Find a drop in the last few runs, against the others since the last change.

    The last 1, 2, 4, ... runs are tried, for as long as their drop is over the limit and they are
    at most half of the runs since the last change. The drop counts if its 95% interval lies below
    0, or if it is sure among the items, or between the runs at a fifth of the level.
    """
    series = gated.series
    start = gated.changes[-1].after.start if gated.changes else 0
    n_latest = 1
    while 2 * n_latest <= series.n_runs - start:
        steady = Span(start, series.n_runs - n_latest)
        latest = Span(steady.stop, series.n_runs)
        size = gated.drop_over_limit(steady, latest)
        if size is None:
            return None
        if size.upper < 0 or min(size.test.item_p(), 5 * size.p_between_runs) <= gated.alpha:
            fall = reasons.FallSince(size.change, series.ids[latest.start], n_latest == 1)
            return _Drop(fall, steady, latest)
        n_latest *= 2
    return None


def _has_too_few_groups(gated: GatedSeries) -> bool:
    """Say whether the last run could lose half of the earlier runs' mean, and that not be sure.

    The test is the one between groups, at `nightly_alpha`.
    """
    series = gated.series
    size = contrast(series, Span(0, series.last_run.start), series.last_run)
    if size is None:
        return False
    margin = size.test.group_margin(nightly_alpha(gated.alpha, series.n_runs))
    return bool(margin > size.before / 2)
