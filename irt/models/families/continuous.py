"""The quasi-binomial family, for scores anywhere between two bounds.

A cell is all the trials of one subject on one item. `family.py` says what each method is for.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from irt.arrays import Array, Floats, Ints
from irt.data import Cells
from irt.models.families.family import Family
from irt.models.families.pass_fail import PASS_FAIL, PassFail, gains_and_losses, trial_weights

# A beta distribution needs a precision above 0, and a mean strictly between 0 and 1.
_LEAST_PRECISION = 1e-3
_EDGE = 1e-6


@dataclass(frozen=True)
class Continuous(PassFail):
    """Q = [y log m + (1 - y) log (1 - m)] / dispersion, for a share y of the scale with mean m.

    This quasi-likelihood assumes only that y has the variance dispersion x m (1 - m), so scores may
    pile up on the bounds (Wedderburn, 1974). A score then counts as y / dispersion passes and
    (1 - y) / dispersion failures, and the formulas of `PassFail` apply.
    """

    counts_passes: ClassVar[bool] = False

    @property
    def learnt_dispersion(self) -> float | None:
        return float(np.mean(self.dispersion))

    def statistics(self, cells: Cells, correlation: float) -> tuple[Floats, ...]:
        return gains_and_losses(cells, self._response_weights(cells, correlation))

    def interior(self, cells: Cells, correlation: float) -> Floats:
        totals = cells.successes.astype(np.float32)
        if cells.squares is not None:
            squares = cells.squares.astype(np.float32)
        elif cells.is_binary:  # 0 and 1 are their own squares.
            squares = totals
        else:  # Each cell has one trial.
            squares = totals**2
        return (totals - squares) * self._response_weights(cells, correlation)

    def simulate(self, mean: Floats, trials: Ints | int, random: np.random.Generator) -> Array:
        """Draw each cell's total: its trials x an average score drawn from a beta distribution.

        That has the mean m and the variance dispersion x m (1 - m) / trials. A beta distribution's
        variance is m (1 - m) / (precision + 1), which gives the precision. That is taken as at
        least 0.001, and m is kept just inside 0 and 1.
        """
        precision = np.maximum(trials / self.dispersion - 1, _LEAST_PRECISION)
        mean = mean.clip(_EDGE, 1 - _EDGE)
        return np.asarray(trials * random.beta(mean * precision, (1 - mean) * precision))

    def _response_weights(self, cells: Cells, correlation: float) -> Floats:
        return trial_weights(cells, correlation) / np.float32(self.dispersion)


def family_with(dispersion: float | Floats | None) -> Family:
    """Return the family of scores with this dispersion or, given None, that of passes."""
    return PASS_FAIL if dispersion is None else Continuous(dispersion)
