"""The rules that the two gates, `compare` and `trend`, share."""

from collections.abc import Mapping

import numpy as np

from irt.analysis.estimator import Estimator
from irt.arrays import Ints
from irt.errors import IrtError, option
from irt.io.labels import text_of
from irt.matrix import cells_of
from irt.stats.paired import PairedTest
from irt.text.phrases import count, listing, quoted

OVERALL = "overall"
Limits = float | Mapping[str, float] | None
MISSING_ADVICE = "finish the run, or allow missing items"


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


def is_total_failure(test: PairedTest, after: float, limit: float, alpha: float) -> bool:
    """Whether a run has collapsed, and is surely down by more than the limit.

    It has collapsed if it has only the worst result, or has lost a quarter of the scale and three
    quarters of what it had. The luck of a few groups hardly does that, so it is judged among items.
    """
    drop = -float(test.difference)
    has_collapsed = after <= 0 or drop >= max(0.25, 3 * after)
    return has_collapsed and drop > limit + 1e-12 and test.item_p() <= alpha


def short_of_trials(estimator: Estimator, earlier: Ints, run: int, name: str) -> str:
    """A sentence, if a run lacks trials that `earlier` ones have.

    Fewer trials throughout a benchmark are a choice. Fewer on some items may be crashed failures.
    """
    n_short = 0
    for benchmark in filter(estimator.weights.get, estimator.benchmarks):
        cells = cells_of(estimator.benchmarks[benchmark])
        is_earlier = np.isin(cells.subject, earlier)
        expected = np.zeros(cells.shape[1], int)
        np.maximum.at(expected, cells.item[is_earlier], cells.trials[is_earlier])
        own = cells.row(run)
        expected = np.minimum(expected[cells.item[own]], cells.trials[own].max(initial=0))
        n_short += int((cells.trials[own] < expected).sum())
    if not n_short:
        return ""
    return (
        f"{name} is short of trials on {count(n_short, 'item')}, and looks too good if those were "
        "failures"
    )
