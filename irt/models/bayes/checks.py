"""Posterior predictive checks: does the matrix look like those that the model would produce?"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from irt.arrays import Floats, Ints
from irt.data import Cells
from irt.models.bayes.observations import Observations
from irt.models.details import PredictiveCheck


def predictive_checks(
    data: Observations, probabilities: Iterable[Floats], seed: int
) -> list[PredictiveCheck]:
    """`p` is the share of simulated matrices above the real one; near 0 or 1, the model misses."""
    cells, random = data.cells, np.random.default_rng(seed)
    first_row = np.unique(data.cell_of_row, return_index=True)[1]
    testlet = None if data.testlet is None else data.testlet[first_row]
    copies = (
        replace(
            cells,
            successes=data.family.of_means.simulate(
                probability[first_row].clip(0, 1), cells.trials, random
            ),
        )
        for probability in probabilities
    )
    simulated = [_statistics(copy, testlet) for copy in copies]
    rows: list[PredictiveCheck] = []
    for name, observed in _statistics(cells, testlet).items():
        values = np.array([one[name] for one in simulated])
        lower, upper = np.quantile(values, [0.025, 0.975]).tolist()
        p = float(np.mean(values > observed) + np.mean(values == observed) / 2)
        rows.append(
            {"statistic": name, "observed": float(observed), "lower": lower, "upper": upper, "p": p}
        )
    return rows


def _statistics(cells: Cells, testlet: Ints | None) -> dict[str, float]:
    rates = cells.solve_rate
    statistics = {
        "items never solved": np.mean(rates == 0),
        "items always solved": np.mean(rates == 1),
        "spread of solve rates": rates.std(),
        "spread of accuracies": cells.accuracy.std(),
    }
    if testlet is not None:
        shares = np.bincount(testlet, cells.means) / np.bincount(testlet)
        statistics["groups passed or failed whole"] = np.mean((shares == 0) | (shares == 1))
    # Simulated scores are never exactly on a bound, so only their spreads can be compared.
    return {
        name: float(value)
        for name, value in statistics.items()
        if name.startswith("spread") or cells.is_binary
    }
