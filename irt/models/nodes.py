"""Nodes: evenly spaced abilities at which curves are held, and interpolation between them.

A smooth function of ability is known well from a few dozen values. So a subject, however precisely
it is placed, becomes a row of weights on the nodes, and all work on the responses becomes matrix
products with those weights.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import ceil
from typing import Self

import numpy as np

from irt.arrays import Floats, Ints

# The trapezoid rule integrates a normal to 1e-5 on points this many standard deviations apart.
SPACING_IN_SDS = 1.2

_STENCIL_SIZE = 6  # A value is interpolated from this many neighbouring nodes.
_STENCIL = np.arange(_STENCIL_SIZE)
_CENTRE = (_STENCIL_SIZE - 1) / 2
# Column k has the coefficients of Lagrange's weight for node k, in the distance from the centre.
_LAGRANGE_POLYNOMIALS = np.linalg.inv(np.vander(_STENCIL - _CENTRE))
_FEWEST_NODES = 2 * _STENCIL_SIZE
_MOST_NODES = 128
_MOST_SUBDIVISIONS = 400  # of the step between two nodes

# New nodes are a little wider and finer than asked for, so that they serve for many iterations.
_SPARE_RANGE = 0.04
_SPARE_FINENESS = 0.9


@dataclass(frozen=True)
class Nodes:
    """The `count` abilities first, first + step and so on. Interpolation needs 6 or more."""

    first: float
    step: float
    count: int

    @classmethod
    def spanning(cls, low: float, high: float, step: float) -> Self:
        """Return 12 to 128 nodes from `low` to `high`, at most `step` apart if 128 can be."""
        count = min(max(ceil((high - low) / step) + 1, _FEWEST_NODES), _MOST_NODES)
        return cls(float(low), float(high - low) / (count - 1), count)

    @classmethod
    def amply_spanning(cls, low: float, high: float, step: float) -> Self:
        """Return nodes that span the range with a little to spare, in width and in fineness."""
        spare = _SPARE_RANGE * (high - low)
        return cls.spanning(low - spare, high + spare, _SPARE_FINENESS * step)

    @property
    def last(self) -> float:
        """The highest node."""
        return self.first + self.step * (self.count - 1)

    @cached_property
    def points(self) -> Floats:
        """The ability at each node."""
        return (self.first + self.step * np.arange(self.count)).astype(np.float32)

    @cached_property
    def differences(self) -> Floats:
        """D (nodes x nodes), such that D @ f(nodes) is close to the derivative of f there."""
        differences = np.eye(self.count, k=1, dtype=np.float32) / 2
        differences -= differences.T.copy()
        differences[0, :2] = differences[-1, -2:] = (-1, 1)  # The ends have one neighbour.
        return differences / np.float32(self.step)

    def covers(self, low: float, high: float, step: float) -> bool:
        """Whether these nodes span the range, and are as fine as `step` or as they can be."""
        is_fine = self.step <= step or self.count == _MOST_NODES
        return is_fine and self.first <= low and high <= self.last

    def finer_grid(self, step: float) -> Floats:
        """Return evenly spaced abilities, among which are the nodes.

        They are at most `step` apart, unless that takes over 400 steps from one node to the next.
        """
        subdivisions = min(max(ceil(self.step / step), 1), _MOST_SUBDIVISIONS)
        n_points = (self.count - 1) * subdivisions + 1
        return self.first + self.step / subdivisions * np.arange(n_points)

    def grid_weights(self, grid: Floats) -> Floats:
        """Return the `weights` of a `finer_grid`. They are cached, as each iteration needs them."""
        return _weights_of_even_grid(self, len(grid))

    def weights(self, abilities: Floats) -> Floats:
        """Return W (abilities x nodes), such that W @ f(nodes) is close to f(abilities)."""
        nodes, node_weights = self.stencil(abilities)
        weights = np.zeros((len(nodes), self.count), np.float32)
        weights[np.arange(len(nodes))[:, None], nodes] = node_weights
        return weights

    def stencil(self, abilities: Floats) -> tuple[Ints, Floats]:
        """Return the six nodes around each ability, and their weights (each abilities x 6).

        For an ability at position x, counted in steps from the first of its six, node k has
        Lagrange's weight prod_{m != k} (x - m) / (k - m). Past either end of the nodes, a function
        goes on along the straight line through its last two values.
        """
        position = (np.asarray(abilities, float) - self.first) / self.step
        inside = np.minimum(np.maximum(position, 0), self.count - 1)
        centred_start = inside.astype(np.intp) - (_STENCIL_SIZE // 2 - 1)
        start = np.minimum(np.maximum(centred_start, 0), self.count - _STENCIL_SIZE)
        weights = np.vander(inside - start - _CENTRE, _STENCIL_SIZE) @ _LAGRANGE_POLYNOMIALS

        steps_beyond = position - inside
        if steps_beyond.any():
            weights[:, :2] += np.outer(np.minimum(steps_beyond, 0), (-1, 1))
            weights[:, -2:] += np.outer(np.maximum(steps_beyond, 0), (-1, 1))
        weights[np.abs(weights) < 1e-12] = 0
        return start[:, None] + _STENCIL, weights


@lru_cache(maxsize=4)
def _weights_of_even_grid(nodes: Nodes, n_points: int) -> Floats:
    return nodes.weights(np.linspace(nodes.first, nodes.last, n_points))
