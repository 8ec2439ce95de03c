"""How the default fit speeds up its iterations by leaping ahead, and how far it still has to go.

An iteration takes a position x to g(x), and the fit is the x at which the residual g(x) - x is 0.
Plain iteration crawls along some directions and overshoots along others. Anderson's (1965) method
cures both. It goes on from the mixture of the last few results,

    sum_i w_i g(x_i),   with the weights w, adding up to 1, that minimise |sum_i w_i (g(x_i) - x_i)|

That is a secant estimate of the end, so the leap to it also says how far the end still is.
"""

from typing import NamedTuple

import numpy as np

from irt.arrays import Floats
from irt.models.nodes import Nodes

_MEMORY = 5  # results in a mixture
_RIDGE = 1e-4  # It keeps the weights modest where the residuals are nearly in line.
_SETBACK = 2.0  # A residual this many times the last shows that the earlier ones mislead.
# No coordinate leaps by more than the larger of these, past which nothing is near to linear.
_LONGEST_LEAP = 0.35
_LONGEST_LEAP_IN_ERRORS = 3.0
_STEPS_LEFT_IN_A_DRIFT = 5
_SHARE_OF_EARLIER = 1 / 3


class Result(NamedTuple):
    """Where an iteration ended.

    Attributes:
        position: The abilities, and the values of the priors.
        counts: The responses, counted at the nodes by those abilities (statistics x nodes x items).
        nodes: The abilities at which they are counted.
    """

    position: Floats
    counts: Floats
    nodes: Nodes

    def counts_at(self, nodes: Nodes) -> Floats:
        """Return the counts, moved to other nodes by interpolation."""
        if nodes == self.nodes:
            return self.counts
        return np.asarray(nodes.weights(self.nodes.points).T @ self.counts)


class Extrapolation:
    """The latest results, and the weights of the mixture to go on from."""

    def __init__(self) -> None:
        self._results: list[Result] = []
        self._residuals: list[Floats] = []
        self._weights: Floats | None = None
        self._distances: list[float] = []

    def record(self, start: Floats, result: Result, errors: Floats) -> None:
        """Note that the position `start` led to `result`. `errors` are its standard errors.

        The end is then taken to be as far off as the leap, but at least half of the residual. If
        there is no leap, it is the residual at first. Later it is five times that, since steps that
        do not shrink may go on for long.
        """
        self._results = [*self._results, result][-_MEMORY:]
        self._residuals = [*self._residuals, result.position - start][-_MEMORY:]
        residuals = np.array(self._residuals) / errors
        distance = float(np.abs(residuals[-1]).max())

        self._weights = self._best_weights(residuals, errors)
        if self._weights is None:
            if len(self._results) > 1:
                distance *= _STEPS_LEFT_IN_A_DRIFT
            del self._results[:-1], self._residuals[:-1]
        else:
            distance = max(distance / 2, float(np.abs(self._leap(self._weights) / errors).max()))
        self._distances.append(distance)

    @property
    def remaining(self) -> float:
        """How far the end still is, in standard errors.

        One small distance can be chance, and the more so the slower the fit has been. So this is
        the largest of the last third of them, up to five, and at least a third of the one before
        the last.
        """
        latest = self._distances[-min(max(len(self._distances) // 3, 1), _MEMORY) :]
        return max(*latest, *(_SHARE_OF_EARLIER * earlier for earlier in self._distances[-2:]))

    def mixture(self) -> Result | None:
        """Return the mixture to go on from, or None to go on from the last result."""
        if self._weights is None:
            return None
        last = self._results[-1]
        counts = np.zeros_like(last.counts)
        for weight, result in zip(self._weights.tolist(), self._results, strict=True):
            counts += weight * result.counts_at(last.nodes)
        return Result(last.position + self._leap(self._weights), counts, last.nodes)

    def _best_weights(self, residuals: Floats, errors: Floats) -> Floats | None:
        """Return Anderson's weights, drawn toward the last result if the leap would be too long.

        They are None at first and after a setback. They are None too if the mixture lies behind the
        last start, since it is then heading for a saddle.
        """
        products = residuals @ residuals.T
        if len(products) == 1 or products[-1, -1] > _SETBACK**2 * products[-2, -2]:
            return None
        ridge = np.diag(_RIDGE * products.diagonal() + 1e-15)
        weights = np.linalg.solve(products + ridge, np.ones(len(products)))
        weights /= weights.sum()
        leap = self._leap(weights)
        if (residuals[-1] + leap / errors) @ residuals[-1] < 0:
            return None

        reach = np.maximum(_LONGEST_LEAP, _LONGEST_LEAP_IN_ERRORS * errors)
        share_taken = 1 / max(float(np.abs(leap / reach).max()), 1)
        weights *= share_taken
        weights[-1] += 1 - share_taken
        return weights

    def _leap(self, weights: Floats) -> Floats:
        positions = np.array([result.position for result in self._results])
        return np.asarray(weights @ positions - positions[-1])
