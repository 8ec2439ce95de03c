"""The health of a whole matrix, block by block. `irt.health`, the report and the card call this."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from irt.errors import IrtError, option
from irt.items.health.vitals import Vitals, vitals_of
from irt.items.health.worth import cost_column, cost_of_a_run, tau_without_each
from irt.subjects.leaders import Contests

SAME_ORDER = 0.9  # Kendall's tau, at which one pair of subjects in twenty changes places


@dataclass(frozen=True, eq=False)
class Worth:
    """What the blocks of a suite add and cost. Each series is by the block's name.

    Attributes:
        benchmark: The name of its benchmark.
        tau_without: Kendall's tau between the ranking with that benchmark and without it.
        cost: What one subject's run of the block costs.
        cost_column: The responses' column that gives the cost, or None if it counts attempts.
        could_go: The benchmark that is best dropped, or None if there is none.
    """

    benchmark: "pd.Series[str]"
    tau_without: "pd.Series[float]"
    cost: "pd.Series[float]"
    cost_column: str | None
    could_go: str | None


@dataclass(frozen=True, eq=False)
class Health:
    """The health of a matrix.

    Attributes:
        contests: Its blocks, and who leads on each.
        vitals: Each block's figures, under its name.
        worth: For a suite, what each adds and costs.
    """

    contests: Contests
    vitals: dict[str, Vitals]
    worth: Worth | None


def health_of(contests: Contests, top: int | None = None, cost: str | None = None) -> Health:
    """Measure each block and, in a suite, weigh it against the others."""
    if top is not None and not (isinstance(top, int | np.integer) and top >= 2):
        raise IrtError(
            f"{option('top')} is {top}, and it takes two leaders to tell any apart. Give a whole "
            "number of 2 or more."
        )
    vitals = {
        block.name: vitals_of(block, contests.by_block[block.name], top)
        for block in contests.blocks
    }
    if len({block.benchmark_name for block in contests.blocks}) > 1:
        return Health(contests, vitals, _worth(contests, vitals, cost))
    if cost is not None:
        raise IrtError(
            f"{option('cost')} weighs the benchmarks of a suite against each other, and this is "
            "one benchmark. Leave it out."
        )
    return Health(contests, vitals, worth=None)


def _worth(contests: Contests, vitals: dict[str, Vitals], cost: str | None) -> Worth:
    """Weigh the benchmarks of a suite.

    One could go if each of its blocks is saturated or has no clear leader, and the ranking without
    it has a tau of 0.9 or more. Of several, it is the one with the highest tau, to two decimals,
    and then the dearest. Only one is named, since two that repeat each other cannot both be spared.
    """
    blocks = contests.blocks
    column = cost_column(blocks, cost)
    benchmark = pd.Series({block.name: block.benchmark_name for block in blocks})
    taus = benchmark.map(tau_without_each(contests.ranking))
    costs = pd.Series({block.name: cost_of_a_run(block, column) for block in blocks})
    is_spent = pd.Series({name: _is_spent(vitals[name]) for name in vitals})
    by_block = pd.DataFrame({"tau": taus.round(2), "cost": costs, "is_spent": is_spent})
    spare = by_block.groupby(benchmark).agg({"tau": "first", "cost": "sum", "is_spent": "all"})
    spare = spare[spare["is_spent"] & (spare["tau"] >= SAME_ORDER)].sort_values(["tau", "cost"])
    return Worth(benchmark, taus, costs, column, could_go=spare.index[-1] if len(spare) else None)


def _is_spent(vitals: Vitals) -> bool:
    return vitals.is_saturated or vitals.condition == "no clear leader"
