"""The quasi-binomial family, for scores anywhere between two bounds."""

from dataclasses import dataclass

import numpy as np

from irt.arrays import Array, Floats, Ints
from irt.data import Cells
from irt.models.families.pass_fail import PassFail, gains_and_losses, trial_weights


@dataclass(frozen=True)
class Continuous(PassFail):
    """Q = [y log m + (1 - y) log (1 - m)] / dispersion, for a share y with mean m.

    It assumes only that y has the variance dispersion x m (1 - m), so scores may pile up on the
    bounds (Wedderburn, 1974). A score then counts as 1 / dispersion passes and failures.
    """

    def statistics(self, cells: Cells, correlation: float) -> tuple[Floats, ...]:
        return gains_and_losses(cells, self._weights(cells, correlation))

    def interior(self, cells: Cells, correlation: float) -> Floats:
        totals = cells.successes.astype(np.float32)
        squares = (
            cells.squares if cells.squares is not None else totals if cells.is_binary else totals**2
        )
        return (totals - squares.astype(np.float32)) * self._weights(cells, correlation)

    def simulate(self, mean: Floats, trials: Ints | int, random: np.random.Generator) -> Array:
        """From the beta distribution with the mean and variance of a cell's mean."""
        precision = np.maximum(trials / self.dispersion - 1, 1e-3)
        mean = mean.clip(1e-6, 1 - 1e-6)
        return np.asarray(trials * random.beta(mean * precision, (1 - mean) * precision))

    def _weights(self, cells: Cells, correlation: float) -> Floats:
        return trial_weights(cells, correlation) / np.float32(self.dispersion)
