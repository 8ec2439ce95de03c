"""What each item's own responses say of its difficulty, with no prior in it.

Items get one slope here, the fit's median, since the difficulty of an item whose own slope is near
zero can be anything. An item that all or none pass has a likelihood too, which is one-sided.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from irt.arrays import Floats, sum_by
from irt.data import Cells
from irt.models import Fit
from irt.models.fitted import predictor_of

_POINTS, _REACH = 161, 12.0  # the grid, and how many logits it goes past the subjects
_LEAST_LEARNT = 0.02  # the share of the prior's variance that a likelihood is taken to remove


class NormalApproximation(NamedTuple):
    """`value` and `variance` make the normal likelihood that would give the same posterior."""

    posterior: Floats
    posterior_variance: Floats
    value: Floats
    variance: Floats


@dataclass(frozen=True, eq=False)
class DifficultyLikelihood:
    abilities: Floats
    slope: float
    grid: Floats
    log_likelihood: Floats  # items x grid

    @classmethod
    def of(cls, cells: Cells, fit: Fit) -> Self:
        """log L(d) = sum over subjects of y z - log(1 + e^z), for z = slope (ability - d)."""
        predictor = predictor_of(fit)
        slope = max(float(fit.items["discrimination"].median()), 0.1)
        ability = predictor.ability.astype(float)
        grid = np.linspace(ability.min() - _REACH / slope, ability.max() + _REACH / slope, _POINTS)
        ran = sparse.csr_array((np.ones(len(cells)), cells.item, cells.row_starts), cells.shape)
        gained = sum_by(cells.item, cells.shape[1], cells.means)
        log_likelihood = -slope * np.outer(gained, grid) - ran.T @ np.logaddexp(
            0, slope * (ability[:, None] - grid)
        )
        log_likelihood /= np.reshape(predictor.curves.family.dispersion, (-1, 1))
        return cls(
            ability[cells.items_per_subject > 0],
            slope,
            grid,
            log_likelihood[cells.subjects_per_item > 0],
        )

    def approximation(self, mean: Floats | float, variance: float) -> NormalApproximation:
        """Under a normal prior, which may have a mean for each item."""
        gaps = self.grid - np.reshape(mean, (-1, 1))
        density = softmax(self.log_likelihood - gaps**2 / (2 * variance), axis=1)
        posterior = density @ self.grid
        left = density @ self.grid**2 - posterior**2 + (self.grid[1] - self.grid[0]) ** 2 / 12
        learnt = np.maximum(1 - left / variance, _LEAST_LEARNT)
        return NormalApproximation(
            posterior, left, mean + (posterior - mean) / learnt, variance * (1 / learnt - 1)
        )

    @cached_property
    def population(self) -> tuple[float, float]:
        """The mean and variance of the difficulties, by EM."""
        mean, variance = float(self.abilities.mean()), 4 / self.slope**2
        for _ in range(100):
            found, before = self.approximation(mean, variance), variance
            mean = float(found.posterior.mean())
            variance = float(found.posterior.var() + found.posterior_variance.mean())
            if abs(variance / before - 1) < 1e-3:
                break
        return mean, variance

    def solve_rate(self, difficulty: Floats, sd: float = 0) -> Floats:
        """Over these subjects, for a difficulty that is known to within `sd`."""
        rates = expit(self.slope * (self.abilities[:, None] - self.grid)).mean(axis=0)
        offsets, weights = np.polynomial.hermite_e.hermegauss(21)
        around = np.interp(np.add.outer(difficulty, sd * offsets), self.grid, rates)
        return np.asarray(around @ weights / weights.sum())
