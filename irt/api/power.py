"""`irt.power` as users call it. The method is in `irt.subjects.planning`."""

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.suite import Weights
from irt.interface import public
from irt.present.subjects.power import power_frame
from irt.subjects.planning import plan_power


@public
def power(
    matrix: ResponseMatrix,
    baseline: str | None = None,
    candidate: str | None = None,
    *,
    drop: float = 0.02,
    max_drop: float = 0.0,
    weight: Weights = None,
) -> pd.DataFrame:
    """Give the chance that `compare`'s gate, set at `max_drop`, fails on a true drop of `drop`.

    The gate is the check that fails a candidate for falling more than `max_drop` below a baseline.
    The first row has this power for the matrix's own items and trials. The rows `needed` give the
    fewest items that reach 80% power with 1, 2, 4 and 8 trials of each. The last, `same items`,
    gives the fewest trials that do on the items as they are. If no number does, its `trials` is
    missing, and its `power` is the most that trials can give.

    The noise is how much `baseline` and `candidate` disagree, item by item. Without them, it is
    that of two neighbours in accuracy, whose difference has the median error among such pairs.
    `attrs["pair"]` names the two. If no item was run twice, what more trials would add is not
    known. It is then taken as nothing, and those rows are `assumed`.

    For a suite of several benchmarks, the drop is in their weighted mean, with `weight` as for
    `compare`, and items are added to the benchmarks in proportion. The power is then a lower bound,
    since a drop on a single benchmark may fail the gate too.

    >>> irt.power(irt.simulate(10, 400), drop=0.05).loc["needed", "trials"].tolist()
    [1, 2, 4, 8]
    """
    plan = plan_power(matrix, baseline, candidate, drop, max_drop, weight)
    frame = power_frame(plan)
    frame.attrs["pair"] = plan.pair
    return frame
