"""Coordinates in which the posterior is nearly a standard normal, learnt from a pilot's draws.

A sampler's steps must be short enough for the narrowest direction, and it needs many of them to
cross the widest. So it is fastest where all directions are equally wide. Choosing such coordinates
is the same as choosing its mass matrix.

A pilot is far too short to show the covariance of thousands of parameters. But the widest
directions are those in which a whole set of parameters moves as one, as when every slope grows.
There are about a dozen such common moves, and a pilot can show the covariance of those.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

_WEIGHT_OF_START = 25  # The start's guess, a standard normal, counts as so many pilot draws.


@dataclass(frozen=True, eq=False)
class Preconditioner:
    """A linear map from the sampler's positions to the model's vectors (each chains x size).

        vector = unit x S position,   S = I + axes diag(stretch - 1) axes'

    Attributes:
        unit: The width of the posterior along each entry of the vector.
        axes: Orthonormal directions (size x axes).
        stretch: The width of the posterior along each axis, measured in those units.
    """

    unit: Tensor
    axes: Tensor
    stretch: Tensor

    @classmethod
    def identity(cls, like: Tensor) -> "Preconditioner":
        """Return the map that changes nothing, for vectors like this one."""
        return cls(torch.ones_like(like), like.new_zeros(len(like), 0), like.new_zeros(0))

    @classmethod
    def learn(cls, draws: Tensor, gradients: Tensor, common_moves: Tensor) -> "Preconditioner":
        """Measure the posterior by some draws, and the log density's gradients at them.

            unit = (var(draws) / var(gradients))^(1/4)

        For a normal that is exactly the sd, however few the draws. The axes are the principal axes
        of the draws, in those units, within the span of `common_moves` (size x moves). A stretch is
        the sd along its axis. Every variance is first drawn towards the start's guess of 1.
        """
        trust = len(draws) / (len(draws) + _WEIGHT_OF_START)

        def towards_one(variance: Tensor) -> Tensor:
            return trust * variance + 1 - trust

        of_draws = towards_one(draws.var(dim=0, correction=0))
        of_gradients = towards_one(gradients.var(dim=0, correction=0))
        unit = (of_draws / of_gradients) ** 0.25

        basis, _ = torch.linalg.qr(common_moves / unit[:, None])
        along_basis = ((draws - draws.mean(dim=0)) / unit) @ basis
        covariance = along_basis.T @ along_basis / len(draws)
        variances, rotation = torch.linalg.eigh(covariance)
        return cls(unit, basis @ rotation, towards_one(variances).sqrt())

    def vectors_at(self, positions: Tensor) -> Tensor:
        """Return the vectors that some positions stand for."""
        return self.unit * self._stretched(positions, self.stretch)

    def positions_of(self, vectors: Tensor) -> Tensor:
        """Undo `vectors_at`."""
        return self._stretched(vectors / self.unit, 1 / self.stretch)

    def by_positions(self, by_vectors: Tensor) -> Tensor:
        """Turn derivatives by the vectors into those by the positions: S (unit x derivatives)."""
        return self._stretched(self.unit * by_vectors, self.stretch)

    def _stretched(self, rows: Tensor, factors: Tensor) -> Tensor:
        return torch.addmm(rows, rows @ self.axes * (factors - 1), self.axes.T)
