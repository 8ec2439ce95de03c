"""Each subject's posterior, from its log-likelihood at the nodes and a standard normal prior."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from irt.arrays import Floats, blocks
from irt.models.logistic import normalised_exp
from irt.models.nodes import SPACING_IN_SDS, Nodes

_KEPT_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class Abilities:
    """Posteriors on a grid fine enough for the narrowest, so that none collapses onto a point."""

    mean: Floats
    sd: Floats
    grid: Floats
    log_likelihood: Floats  # subjects x nodes
    interpolation: Floats  # grid x nodes
    log_prior: Floats
    kept: Floats | None  # the densities (grid x subjects), unless too large to hold

    @classmethod
    def given(cls, log_likelihood: Floats, nodes: Nodes) -> Self:
        log_likelihood = log_likelihood - log_likelihood.max(axis=1, keepdims=True)
        grid = nodes.finer(SPACING_IN_SDS * narrowest(log_likelihood, nodes))
        mean, sd = np.empty((2, len(log_likelihood)))
        log_prior = (-(grid[:, None] ** 2) / 2).astype(np.float32)
        self = cls(mean, sd, grid, log_likelihood, nodes.interpolation(grid), log_prior, None)
        for block in self._blocks():
            density = self._density(block)
            mean[block], second = np.array([grid, grid**2]) @ density
            sd[block] = np.sqrt(
                np.maximum(second - mean[block] ** 2, (grid[1] - grid[0]) ** 2 / 12)
            )
        return replace(self, kept=density) if density.shape[1] == len(mean) else self

    def rescaled(self, origin: float, unit: float) -> Self:
        mean, grid = (self.mean - origin) / unit, (self.grid - origin) / unit
        return replace(self, mean=mean, sd=self.sd / unit, grid=grid)

    def weights(self, nodes: Nodes) -> Floats:
        """W (subjects x nodes), such that W @ f(nodes) is each subject's posterior mean of f."""
        interpolation = nodes.weights(self.grid)
        densities = map(self._density, self._blocks()) if self.kept is None else [self.kept]
        return np.concatenate([density.T @ interpolation for density in densities])

    def _blocks(self) -> list[slice]:
        return list(blocks(len(self.mean), _KEPT_CELLS // len(self.grid)))

    def _density(self, block: slice) -> Floats:
        log_density = self.interpolation @ self.log_likelihood[block].T
        log_density += self.log_prior
        density = normalised_exp(log_density, axis=0)
        density /= density.sum(axis=0)
        return density


def narrowest(log_likelihood: Floats, nodes: Nodes) -> float:
    """The least posterior width that these rows could have, from their sharpest bend."""
    bend = -float(np.diff(log_likelihood, 2, axis=1).min()) / nodes.step**2
    return float((max(bend, 0) + 1) ** -0.5)
