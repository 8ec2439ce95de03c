"""The rules by which both gates fail a run that the paired test alone would let through.

That test calls a drop sure only if it is so both among the items and between groups of related
items. With few passes or few groups, even a disaster may not be sure. Results here are shares of
the scale, so 0 is the worst result and 1 the best.
"""

from collections.abc import Sequence

import numpy as np

from irt.arrays import Z95, Ints
from irt.data import cells_of
from irt.data.storage.trials import has_lost_trials
from irt.stats.groups import kish_count
from irt.stats.paired import Changes, PairedTest, paired_z
from irt.subjects.estimator import Estimator

_LEAST_PASSES = 3  # A run that should get this many gets none under 5% of the time.
_ROUNDING = 1e-6
_COLLAPSE = 0.25  # of the scale
_LOST_FOR_EACH_KEPT = 3  # A collapse takes three quarters of what there was.
_LARGE_DROP = 1 / 3  # of the scale
_LEAST_UNANIMOUS = 3  # groups. By luck alone, both of two are lower one time in four.
_ENOUGH_GROUPS = 6  # With fewer, not even a drop in all of them passes a two-sided sign test.


def is_crash(after: float, expected_passes: float) -> bool:
    """Say whether a run has only the worst result, where luck would have given it something more.

    `after` is its mean. `expected_passes` is the baseline's mean times the number of items run.
    That must be 3 or more. Independent items would then all fail under 5% of the time, exp(-3).
    """
    return after <= 0 and expected_passes >= _LEAST_PASSES - _ROUNDING


def is_plain_drop(
    benchmarks: Sequence[Changes], test: PairedTest, after: float, alpha: float
) -> bool:
    """Say whether a drop must fail a gate, even if it is not sure between the groups.

    `test` is that of the items' changes on the `benchmarks`, and `after` is the mean since the
    drop. The drop must be sure among the items, at the level `alpha`. Then it is plain if:

    - the run has collapsed. It has only the worst result, or it has lost both a quarter of the
      scale and three quarters of what it had; or
    - some benchmark has fewer than six groups by Kish's count, so that the test between groups has
      little power, and the drop is either large or unanimous. Large is a third of the scale or
      more. Unanimous is that every benchmark has three groups or more, and each group has a drop
      that is significant at 5% among its own items.
    """
    drop = -float(test.difference)
    if drop <= 0 or test.item_p() > alpha:
        return False
    if after <= 0 or drop >= max(_COLLAPSE, _LOST_FOR_EACH_KEPT * after):
        return True
    fewest_groups = min(
        kish_count(np.bincount(changes.groups).astype(float)) for changes in benchmarks
    )
    if fewest_groups >= _ENOUGH_GROUPS:
        return False
    return drop >= _LARGE_DROP or all(_drops_in_every_group(changes) for changes in benchmarks)


def _drops_in_every_group(changes: Changes) -> bool:
    groups = [changes.values[changes.groups == group] for group in np.unique(changes.groups)]
    if len(groups) < _LEAST_UNANIMOUS:
        return False
    return all(group.sum() < 0 and paired_z(group) > Z95 for group in groups)


def count_short_of_trials(estimator: Estimator, earlier: Ints, run: int) -> int:
    """Count the items on which a run has lost trials that the `earlier` runs have not.

    `has_lost_trials` has the rule: the run lacks a trial there that it has on other items, while an
    earlier run lacks none or has more. Such a run looks too good if what it lost, or tried again,
    were failures. Runs are positions among the subjects. Benchmarks with no weight are not counted.
    """
    n_short = 0
    for name in estimator.counted:
        benchmark = estimator.benchmarks[name]
        cells = cells_of(benchmark)
        is_short = has_lost_trials(benchmark.responses, cells, np.isin(cells.subject, earlier))
        n_short += int(is_short[cells.row(run)].sum())
    return n_short
