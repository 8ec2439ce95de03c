"""What each item's own responses say of its difficulty, with no prior in it.

The fit's difficulties are shrunk toward their mean, so a regression on them would understate
every effect. Here each item enters by its likelihood instead. An item that all subjects pass, or
none, has one too, which is one-sided.

All items get one slope, the fit's median or 0.1 if that is more, since the difficulty of an item
whose own slope is near zero can be anything.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from irt.arrays import Floats
from irt.data import Cells
from irt.models import Fit
from irt.models.result import mean_floor_and_ceiling, predictor_of

_GRID_POINTS = 161
_GRID_REACH = 12.0  # logits past the weakest and the strongest subject
_LEAST_SLOPE = 0.1
_LEAST_LEARNT = 0.02  # the least share of the prior's variance that responses are taken to remove
_STARTING_SD = 2.0  # of the difficulties, in logits
_MOST_ITERATIONS = 100
_TOLERANCE = 1e-3
_QUADRATURE_POINTS = 21
_TINY = 1e-300


class Normal(NamedTuple):
    """A normal distribution of difficulty."""

    mean: float
    variance: float


class Measurements(NamedTuple):
    """Each item's likelihood, as a measurement with normal noise that gives the same posterior.

    Attributes:
        value: The measured difficulty, which is not shrunk.
        variance: The variance of its noise.
        posterior_mean: The difficulty's mean, given the responses and the prior.
        posterior_variance: Its variance, given the same.
    """

    value: Floats
    variance: Floats
    posterior_mean: Floats
    posterior_variance: Floats


@dataclass(frozen=True, eq=False)
class DifficultyLikelihood:
    """The likelihood of each item's difficulty, on a grid.

    Attributes:
        abilities: Those of the subjects with responses.
        slope: The discrimination that every item is given.
        floor, ceiling: The ends of every curve, which are the means of the fit's.
        grid: Evenly spaced difficulties.
        log_likelihood: Items with responses x the grid.
    """

    abilities: Floats
    slope: float
    floor: float
    ceiling: float
    grid: Floats
    log_likelihood: Floats

    @classmethod
    def of(cls, cells: Cells, fit: Fit) -> Self:
        """Work out log L(d) = sum_s [y_s log P_s + (1 - y_s) log (1 - P_s)] / dispersion.

        The sum is over the subjects that ran the item, with mean response y_s. P_s is the curve at
        slope (ability_s - d). The dispersion is the fit's, which is 1 for passes and failures.
        """
        predictor = predictor_of(fit)
        ability = predictor.ability.astype(float)
        slope = max(float(fit.items["discrimination"].median()), _LEAST_SLOPE)
        reach = _GRID_REACH / slope
        grid = np.linspace(ability.min() - reach, ability.max() + reach, _GRID_POINTS)

        floor, ceiling = mean_floor_and_ceiling(fit.items)
        z = slope * (ability[:, None] - grid)
        log_chances = (
            np.log(floor + (ceiling - floor) * expit(z) + _TINY),
            np.log(1 - ceiling + (ceiling - floor) * expit(-z) + _TINY),
        )
        means = cells.means.astype(float)
        log_likelihood = np.zeros((cells.shape[1], len(grid)))
        for shares, log_chance in zip((means, 1 - means), log_chances, strict=True):
            by_subject = sparse.csr_array((shares, cells.item, cells.row_starts), cells.shape)
            log_likelihood += by_subject.T @ log_chance
        log_likelihood /= np.reshape(predictor.curves.family.dispersion, (-1, 1))
        return cls(
            abilities=ability[cells.items_per_subject > 0],
            slope=slope,
            floor=floor,
            ceiling=ceiling,
            grid=grid,
            log_likelihood=log_likelihood[cells.subjects_per_item > 0],
        )

    def measure(self, prior_mean: Floats | float, prior_variance: float) -> Measurements:
        """Measure each difficulty under a normal prior, which may have a mean for each item.

        With k = 1 - posterior variance / prior variance, taken as at least 0.02:

            value = prior mean + (posterior mean - prior mean) / k
            variance = prior variance (1 / k - 1)

        The posterior variance includes (the grid's step)^2 / 12, for the spread within one step.
        """
        gaps = self.grid - np.reshape(prior_mean, (-1, 1))
        posterior = softmax(self.log_likelihood - gaps**2 / (2 * prior_variance), axis=1)
        posterior_mean = posterior @ self.grid
        within_a_step = (self.grid[1] - self.grid[0]) ** 2 / 12
        posterior_variance = posterior @ self.grid**2 - posterior_mean**2 + within_a_step
        learnt = np.maximum(1 - posterior_variance / prior_variance, _LEAST_LEARNT)
        return Measurements(
            value=prior_mean + (posterior_mean - prior_mean) / learnt,
            variance=prior_variance * (1 / learnt - 1),
            posterior_mean=posterior_mean,
            posterior_variance=posterior_variance,
        )

    @cached_property
    def population(self) -> Normal:
        """The distribution of all the items' difficulties, by EM."""
        population = Normal(float(self.abilities.mean()), _STARTING_SD**2 / self.slope**2)
        for _ in range(_MOST_ITERATIONS):
            previous = population
            measured = self.measure(previous.mean, previous.variance)
            population = Normal(
                float(measured.posterior_mean.mean()),
                float(measured.posterior_mean.var() + measured.posterior_variance.mean()),
            )
            if abs(population.variance / previous.variance - 1) < _TOLERANCE:
                break
        return population

    def solve_rate(self, difficulty: Floats, sd: float = 0) -> Floats:
        """Average the curve over the subjects, and over difficulties from N(difficulty, sd^2)."""
        rise = expit(self.slope * (self.abilities[:, None] - self.grid)).mean(axis=0)
        on_grid = self.floor + (self.ceiling - self.floor) * rise
        offsets, weights = np.polynomial.hermite_e.hermegauss(_QUADRATURE_POINTS)
        at_offsets = np.interp(np.add.outer(difficulty, sd * offsets), self.grid, on_grid)
        return np.asarray(at_offsets @ weights / weights.sum())
