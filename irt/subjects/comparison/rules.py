"""The rules that the two gates, `compare` and `trend`, share."""

from collections.abc import Mapping, Sequence

import numpy as np

from irt.arrays import Z95, Ints
from irt.data import cells_of
from irt.data.storage.trials import has_lost_trials
from irt.errors import IrtError, option
from irt.io.labels import text_of
from irt.stats.groups import kish_count
from irt.stats.paired import Changes, PairedTest, paired_z
from irt.subjects.estimator import Estimator
from irt.text.phrases import count, listing, quoted

OVERALL = "overall"
Limits = float | Mapping[str, float] | None
MISSING_ADVICE = "finish the run, or allow missing items"
_LEAST_PASSES = 3  # A run that should get this many gets none under 5% of the time.
_COLLAPSE = 0.25  # of the scale
_LARGE_DROP = 1 / 3
_LEAST_UNANIMOUS = 3  # groups. By luck alone, both of two are lower one time in four.
_ENOUGH_GROUPS = 6  # With fewer, not even a drop in all of them passes the sign test.


def limits_of(given: Limits, labels: list[str]) -> dict[str, float]:
    """Each slice's limit, which is NaN if it is not gated."""
    limits = named_limits(given)
    if given is not None and not limits:
        raise IrtError(f"{option('max_drop')} has no limit in it. Give one, or leave it out.")
    for label, limit in limits.items():
        if label not in labels:
            raise IrtError(
                f"There is no slice {quoted(label)} to give a limit. Name "
                f"{listing(labels, 12, 'or')}, or slice with {option('by')}."
            )
        if not (isinstance(limit, int | float | np.number) and 0 <= limit < 1):
            raise IrtError(
                f"The largest drop is {limit}. Give a share of the scale, such as 0.02 for 2%."
            )
    return {label: limits.get(label, limits.get(OVERALL, np.nan)) for label in labels}


def named_limits(given: Limits) -> dict[str, float]:
    """Of the slices that were given a limit of their own. A bare limit is that of the whole."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        return {text_of(label): limit for label, limit in given.items()}
    return {OVERALL: given}


def check_gate_options(max_drop: Limits, fail_inconclusive: bool) -> None:
    if fail_inconclusive and max_drop is None:
        raise IrtError(f"Only a gate can be inconclusive. Give {option('max_drop')} too.")


def has_passed(max_drop: Limits, failures: tuple[str, ...]) -> bool:
    if max_drop is None:
        raise IrtError(
            f"No gate was set, so this has neither passed nor failed. Give {option('max_drop')}, "
            "the largest drop that you accept, or read the table."
        )
    return not failures


def families(limits: Mapping[str, float]) -> list[list[str]]:
    """The sets of slices that share one chance of a false alarm.

    They are the whole, the slices with a limit, and those without. So no slice blunts the test of
    the whole, and one that is only looked at blunts no gate.
    """
    slices = [label for label in limits if label != OVERALL]
    gated = [label for label in slices if not np.isnan(limits[label])]
    ungated = [label for label in slices if np.isnan(limits[label])]
    return [family for family in ([OVERALL], gated, ungated) if family]


def family_sizes(limits: Mapping[str, float]) -> dict[str, int]:
    """For each slice, how many share its chance of a false alarm."""
    return {label: len(family) for family in families(limits) for label in family}


def is_crash(after: float, expected_passes: float) -> bool:
    """Whether a run has only the worst result, where luck would have given it something more.

    `expected_passes` is what the baseline makes of the same attempts, with scores as shares.
    """
    return after <= 0 and expected_passes >= _LEAST_PASSES - 1e-6


def is_plain_drop(changes: Sequence[Changes], test: PairedTest, after: float, alpha: float) -> bool:
    """Whether a drop must fail a gate even if it is not sure between the groups.

    It must be sure among the items. Then it is plain if the run has collapsed: it has only the
    worst result, or has lost a quarter of the scale and three quarters of what it had.

    A handful of groups can show little else for sure. With those, it is also plain if it is a third
    of the scale, or if it is sure within each of three groups or more.
    """
    drop = -float(test.difference)
    if drop <= 0 or test.item_p() > alpha:
        return False
    if after <= 0 or drop >= max(_COLLAPSE, 3 * after):
        return True
    n_groups = min(kish_count(np.bincount(own.groups).astype(float)) for own in changes)
    if n_groups >= _ENOUGH_GROUPS:
        return False
    return drop >= _LARGE_DROP or all(map(_drops_in_every_group, changes))


def _drops_in_every_group(changes: Changes) -> bool:
    by_group = [changes.values[changes.groups == group] for group in np.unique(changes.groups)]
    if len(by_group) < _LEAST_UNANIMOUS:
        return False
    return all(own.sum() < 0 and paired_z(own) > Z95 for own in by_group)


def short_of_trials(estimator: Estimator, earlier: Ints, run: int, name: str) -> str:
    """A sentence, if a run has lost trials where `earlier` ones have not."""
    n_short = 0
    for benchmark in filter(estimator.weights.get, estimator.benchmarks):
        matrix = estimator.benchmarks[benchmark]
        cells = cells_of(matrix)
        is_short = has_lost_trials(matrix.responses, cells, np.isin(cells.subject, earlier))
        n_short += int(is_short[cells.row(run)].sum())
    if not n_short:
        return ""
    return (
        f"{name} is short of trials on {count(n_short, 'item')}, and looks too good if failures "
        "were lost or tried again"
    )
