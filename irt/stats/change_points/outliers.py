"""Single bad or odd runs, which are no lasting change.

They are set aside before changes are looked for. Otherwise they would serve as a baseline, and
would swell the estimate of luck (the noise that a run's items share) until no drop could be sure.
"""

import numpy as np

from irt.arrays import Bools, Floats
from irt.stats.change_points.outages import LONGEST_CRASH, blank_stretches
from irt.stats.change_points.runs import OUTLYING, Runs

_LEAST_PASSES = 3  # Where so many passes are expected, none has a chance under exp(-3), or 5%.
_STEADY = 2.0  # the most inflation by luck, of runs that count as steady
_RUNS_TO_FIND_DIPS = 4
_RUNS_TO_ALLOW_FOR_LUCK = 6


def find_outliers(runs: Runs) -> Bools:
    """Mark the outliers. The last run is never one, since it may be the start of a change.

    Three kinds are looked for, each among the runs that the kinds before it leave:

    1. A total crash is up to four runs that pass nothing, between runs that pass some.
    2. Partial crashes are deep dips among runs that are otherwise steady.
    3. An excursion is over 4 standard deviations from the runs on both sides, up or down, and the
       level then comes back. With 6 runs or more, that standard deviation includes their luck.
    """
    is_outlier = _total_crashes(runs)
    if is_outlier.any():
        is_outlier[~is_outlier] = find_outliers(runs.take(~is_outlier))
        return is_outlier

    is_outlier = _partial_crashes(runs)
    others = runs.take(~is_outlier) if is_outlier.any() else runs
    inflation = others.luck().inflation if len(runs) >= _RUNS_TO_ALLOW_FOR_LUCK else 1.0
    is_outlier[~is_outlier] = _excursions(others) > OUTLYING * np.sqrt(inflation)
    return is_outlier


def _total_crashes(runs: Runs) -> Bools:
    """Mark the runs with no pass that have a run of three passes or more somewhere on each side.

    If the median run that passes anything has fewer than three, a run with none may be luck, and
    nothing is marked. On scores, a run's passes are the sum of its values. More than four such runs
    in a row are an outage, which is a change.
    """
    passes = runs.values.sum(axis=1)
    if not passes.any() or np.median(passes[passes > 0]) < _LEAST_PASSES:
        return np.zeros(len(runs), bool)
    is_sound = passes >= _LEAST_PASSES
    follows_sound_run = np.logical_or.accumulate(is_sound)
    precedes_sound_run = np.logical_or.accumulate(is_sound[::-1])[::-1]
    is_brief = np.zeros(len(runs), bool)
    for stretch in blank_stretches(runs):
        is_brief[stretch.rows] = stretch.n_runs <= LONGEST_CRASH
    return np.asarray(is_brief & follows_sound_run & precedes_sound_run)


def _partial_crashes(runs: Runs) -> Bools:
    """Mark the low runs that hide by swelling the luck that they are judged against.

    Where they are many, they take part in most of the differences between runs. So they are looked
    for among 4 runs or more that are unsteady, meaning that luck more than doubles the variance.

    A dip is a run whose `_dip_depths` is over 4. A crash only lowers a run, so the dips are set
    aside, and the luck is estimated without them. They are all crashes if most runs are left, and
    the median dip is over 4 standard deviations deep by that luck, or over 8 if those runs are
    still unsteady. Luck leaves no such gap between the good runs and the bad.
    """
    no_runs = np.zeros(len(runs), bool)
    if len(runs) < _RUNS_TO_FIND_DIPS or runs.luck().inflation <= _STEADY:
        return no_runs
    depths = _dip_depths(runs)
    is_dip = depths > OUTLYING
    if not 0 < is_dip.sum() < len(runs) / 2:
        return no_runs

    inflation = _inflation_without_changes(runs.take(~is_dip))
    least_depth = OUTLYING * np.sqrt(inflation)
    if inflation > _STEADY:
        least_depth *= 2
    return is_dip if np.median(depths[is_dip]) > least_depth else no_runs


def _inflation_without_changes(runs: Runs) -> float:
    """Estimate the luck without the last run and the largest step, which may be true changes.

    The last run is kept if there are only four runs or fewer.
    """
    if len(runs) > _RUNS_TO_FIND_DIPS:
        runs = runs.take(slice(-1))
    largest_step = int(np.abs(np.nan_to_num(runs.successive.z)).argmax())
    return runs.luck(change_at=largest_step + 1).inflation


def _dip_depths(runs: Runs) -> Floats:
    """Say how far each run lies below its rim, in standard deviations of a difference of two runs.

    A run's rim is the lower of two runs on either side of it, with at most four runs between them,
    for the pair that makes it highest. The first run has only one side, so its rim is the lower of
    the next two. The last run's depth is 0. The standard deviation is that of the items' noise
    alone, without luck.
    """
    levels = runs.levels
    rims = levels.copy()
    rims[0] = levels[1:3].min()
    for length in range(1, min(LONGEST_CRASH, len(levels) - 2) + 1):
        lower_sides = np.minimum(levels[: -length - 1], levels[length + 1 :])
        for place in range(1, length + 1):
            inside = slice(place, place + len(lower_sides))
            rims[inside] = np.maximum(rims[inside], lower_sides)
    variances = runs.successive.variance
    # Where most runs repeat the one before, the least difference that occurs is taken as usual.
    item_noise = np.sqrt(max(np.nanmedian(variances), variances[variances > 0].min()))
    return np.asarray((rims - levels) / item_noise)


def _excursions(runs: Runs) -> Floats:
    """Say how far each run stands apart: the lesser |z| of the step into it and the step out.

    It is 0 unless the level comes back, so that the run's two neighbours differ by under half of
    the lesser step. It is 0 for the first run and the last.
    """
    levels = runs.levels
    z = np.abs(np.nan_to_num(runs.successive.z))
    steps = np.abs(np.diff(levels))
    comes_back = np.abs(levels[2:] - levels[:-2]) < np.minimum(steps[1:], steps[:-1]) / 2
    heights = np.zeros(len(levels))
    heights[1:-1] = np.where(comes_back, np.minimum(z[1:], z[:-1]), 0)
    return heights
