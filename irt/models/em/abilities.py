"""The default fit's ability step: each subject's posterior, under a standard normal prior.

    q(x)  is proportional to  exp(log_likelihood(x) - x^2 / 2)

The log-likelihood is given at the nodes, a few dozen evenly spaced abilities. It is smooth, so it
is interpolated to a finer grid, which is spaced to suit the narrowest posterior.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from irt.arrays import Bools, Floats, blocks
from irt.models.logistic import normalised_exp
from irt.models.nodes import SPACING_IN_SDS, Nodes

_MOST_VALUES_HELD = 1 << 24  # Densities with more values are worked out in blocks, and not kept.


@dataclass(frozen=True, eq=False)
class _Densities:
    """What the posteriors on the grid are made from."""

    log_likelihood: Floats  # nodes x subjects, since NumPy is slow along a short last axis
    interpolation: Floats  # grid x nodes
    log_prior: Floats  # grid x 1

    def blocks(self) -> list[slice]:
        return list(blocks(self.log_likelihood.shape[1], _MOST_VALUES_HELD // len(self.log_prior)))

    def of(self, subjects: slice) -> Floats:
        """Return the posteriors of some subjects (grid x subjects), each adding up to 1."""
        log_density = self.interpolation @ self.log_likelihood[:, subjects]
        log_density += self.log_prior
        density = normalised_exp(log_density, axis=0)
        density /= density.sum(axis=0)
        return density


@dataclass(frozen=True, eq=False)
class Abilities:
    """The subjects' posteriors.

    Attributes:
        mean, sd: The mean and standard deviation of each. An sd is at least that of a uniform over
            one step of the grid.
        grid: The abilities at which they are held.
        densities: What is needed to work them out on the grid.
        kept: All of them on the grid (grid x subjects), unless that is too large to hold.
    """

    mean: Floats
    sd: Floats
    grid: Floats
    densities: _Densities
    kept: Floats | None

    @classmethod
    def given(cls, log_likelihood: Floats, nodes: Nodes) -> Self:
        """Find the posteriors from the log-likelihoods (subjects x nodes)."""
        n_subjects = len(log_likelihood)
        log_likelihood = log_likelihood.T.copy()
        log_likelihood -= log_likelihood.max(axis=0)
        grid = nodes.finer_grid(SPACING_IN_SDS * _narrowest_sd(log_likelihood, nodes))
        log_prior = (-(grid[:, None] ** 2) / 2).astype(np.float32)
        densities = _Densities(log_likelihood, nodes.grid_weights(grid), log_prior)

        mean = np.empty(n_subjects)
        mean_square = np.empty(n_subjects)
        subject_blocks = densities.blocks()
        for subjects in subject_blocks:
            density = densities.of(subjects)
            mean[subjects], mean_square[subjects] = np.array([grid, grid**2]) @ density
        least_variance = (grid[1] - grid[0]) ** 2 / 12  # that of a uniform over one step
        sd = np.sqrt(np.maximum(mean_square - mean**2, least_variance))
        return cls(mean, sd, grid, densities, density if len(subject_blocks) == 1 else None)

    def population_mean_and_sd(self, is_counted: Bools) -> tuple[float, float]:
        """Return the mean and standard deviation of the marked posteriors taken together."""
        mean = self.mean[is_counted]
        sd = self.sd[is_counted]
        centre = mean.sum() / len(mean)
        return float(centre), float(np.sqrt((mean @ mean + sd @ sd) / len(mean) - centre**2))

    def rescaled(self, origin: float, unit: float) -> Self:
        """Return the posteriors on the scale where an ability x is (x - origin) / unit."""
        return replace(
            self,
            mean=(self.mean - origin) / unit,
            sd=self.sd / unit,
            grid=(self.grid - origin) / unit,
        )

    def weights(self, nodes: Nodes) -> Floats:
        """Return W (subjects x nodes), such that W @ f(nodes) is each posterior's mean of f."""
        interpolation = nodes.weights(self.grid)
        if self.kept is not None:
            return self.kept.T @ interpolation
        return np.concatenate(
            [self.densities.of(subjects).T @ interpolation for subjects in self.densities.blocks()]
        )


def _narrowest_sd(log_likelihood: Floats, nodes: Nodes) -> float:
    """Return 1 / sqrt(1 + c), where 1 is the prior's precision.

    c is the largest value of minus the second derivative of any log-likelihood, and at least 0.
    """
    sharpest_bend = -float(np.diff(log_likelihood, 2, axis=0).min()) / nodes.step**2
    return float((max(sharpest_bend, 0) + 1) ** -0.5)
