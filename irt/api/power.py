"""`irt.power`."""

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
    """The probability that `compare`'s gate, set at `max_drop`, fails on a true drop of `drop`.

    The first row is the matrix as it is. The rest give the fewest items that reach 80% at 1, 2, 4
    and 8 trials. The noise is that between the two subjects or, without them, between typical
    neighbours in the ranking. `attrs["pair"]` names the two. If no item was run twice, what more
    trials would add is not known. It is then taken as nothing, and those rows are `assumed`.

    Of a suite the drop is in the overall figure, with `weight` as for `compare`, and the benchmarks
    grow in proportion. The power is a floor, since a benchmark's own row may fail the gate too.

    >>> irt.power(irt.simulate(10, 400), drop=0.05)["trials"].tolist()
    [1, 1, 2, 4, 8]
    """
    plan = plan_power(matrix, baseline, candidate, drop, max_drop, weight)
    frame = power_frame(plan)
    frame.attrs["pair"] = plan.pair
    return frame
