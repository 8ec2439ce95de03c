"""Posterior predictive checks: does the matrix look like those that the model would produce?

A cell is the trials of one subject on one item. A testlet is one subject on one group of items.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from irt.arrays import Floats, Ints
from irt.data import Cells
from irt.models.bayes.observations import Observations
from irt.models.details import PredictiveCheck


def predictive_checks(
    data: Observations, expectations: Iterable[Floats], seed: int
) -> list[PredictiveCheck]:
    """Simulate a matrix from each posterior draw, and set its statistics beside the real ones.

    `expectations` gives, for each draw, the expected response on each row of `data`. The trials of
    a cell are simulated as independent.
    """
    random = np.random.default_rng(seed)
    _, row_of_cell = np.unique(data.cell_of_row, return_index=True)
    testlet = None if data.testlet is None else data.testlet[row_of_cell]

    simulated = []
    for expected in expectations:
        totals = data.family.simulate(expected[row_of_cell].clip(0, 1), data.cells.trials, random)
        simulated.append(_statistics(replace(data.cells, successes=totals), testlet))
    return [
        _check(name, observed, np.array([statistics[name] for statistics in simulated]))
        for name, observed in _statistics(data.cells, testlet).items()
    ]


def _check(name: str, observed: float, simulated: Floats) -> PredictiveCheck:
    """Give the middle 95% of the simulated values, and `p`, the share above the observed one.

    A tie counts as half.
    """
    lower, upper = np.quantile(simulated, [0.025, 0.975]).tolist()
    p = float(np.mean(simulated > observed) + np.mean(simulated == observed) / 2)
    return {"statistic": name, "observed": observed, "lower": lower, "upper": upper, "p": p}


def _statistics(cells: Cells, testlet: Ints | None) -> dict[str, float]:
    """Return the sds of the items' means (solve rates) and of the subjects' (accuracies).

    On passes and failures, add the shares of the items that are never and always solved, and the
    share of any testlets that have only passes or only failures.
    """
    spreads = {
        "spread of solve rates": float(cells.solve_rate.std()),
        "spread of accuracies": float(cells.accuracy.std()),
    }
    if not cells.is_binary:  # Simulated scores are never exactly at an end of the scale.
        return spreads
    statistics = {
        "items never solved": float(np.mean(cells.solve_rate == 0)),
        "items always solved": float(np.mean(cells.solve_rate == 1)),
        **spreads,
    }
    if testlet is not None:
        shares = np.bincount(testlet, cells.means) / np.bincount(testlet)
        statistics["groups passed or failed whole"] = float(np.mean((shares == 0) | (shares == 1)))
    return statistics
