"""Evenly spaced abilities at which curves are held, and interpolation between them.

A smooth function of ability is known well from a few dozen values. So a subject, however precisely
it is placed, becomes a row of weights on the nodes, and all work on the responses becomes matrix
products with those weights.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import factorial
from typing import Self

import numpy as np

from irt.arrays import Floats, Ints

# The trapezoid rule integrates a normal to 1e-5 on points this many sds apart.
SPACING_IN_SDS = 1.2
_ORDER = 6  # of the interpolation
_OFFSETS = np.arange(_ORDER)
_SCALES = [
    (-1) ** (_ORDER - 1 - k) / (factorial(k) * factorial(_ORDER - 1 - k)) for k in range(_ORDER)
]
_MOST = 128


@dataclass(frozen=True)
class Nodes:
    first: float
    step: float
    count: int

    @classmethod
    def spanning(cls, low: float, high: float, step: float) -> Self:
        count = int(np.clip(np.ceil((high - low) / step) + 1, 2 * _ORDER, _MOST))
        return cls(float(low), float(high - low) / (count - 1), count)

    @property
    def last(self) -> float:
        return self.first + self.step * (self.count - 1)

    @cached_property
    def points(self) -> Floats:
        return (self.first + self.step * np.arange(self.count)).astype(np.float32)

    def refitted(self, low: float, high: float, step: float) -> Self:
        """These nodes if they cover the range finely enough, or else new, roomier ones."""
        is_fine = self.step <= step or self.count == _MOST
        if is_fine and self.first <= low and high <= self.last:
            return self
        room = 0.04 * (high - low)
        return self.spanning(low - room, high + room, 0.9 * step)

    def finer(self, step: float) -> Floats:
        """Points no further apart than `step`, among them the nodes."""
        parts = int(np.clip(np.ceil(self.step / step), 1, 400))
        return np.linspace(self.first, self.last, (self.count - 1) * parts + 1)

    @lru_cache(maxsize=4)  # noqa: B019  (Nodes are three numbers.)
    def _between(self, n_points: int) -> Floats:
        return self.weights(np.linspace(self.first, self.last, n_points))

    def interpolation(self, finer: Floats) -> Floats:
        """The `weights` of those points, which iteration after iteration asks for."""
        return self._between(len(finer))

    def stencil(self, abilities: Floats) -> tuple[Ints, Floats]:
        """For each ability, six nodes and their Lagrange weights. Past the ends, a line."""
        position = (np.asarray(abilities, float) - self.first) / self.step
        inside = np.clip(position, 0, self.count - 1)
        start = np.clip(inside.astype(np.intp) - (_ORDER // 2 - 1), 0, self.count - _ORDER)
        gaps = (inside - start) - _OFFSETS[:, None]
        gaps[gaps == 0] = 1e-30
        weights = gaps.prod(axis=0) / gaps * np.array(_SCALES)[:, None]
        below, above = np.maximum(-position, 0), np.maximum(position - (self.count - 1), 0)
        weights[:2] += below, -below
        weights[-2:] += -above, above
        weights[np.abs(weights) < 1e-12] = 0
        return (start + _OFFSETS[:, None]).T, weights.T

    def weights(self, abilities: Floats) -> Floats:
        """W (abilities x nodes), such that W @ f(nodes) is f(abilities)."""
        columns, values = self.stencil(abilities)
        weights = np.zeros((len(columns), self.count), np.float32)
        weights[np.arange(len(columns))[:, None], columns] = values
        return weights
