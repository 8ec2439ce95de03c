"""How the default fit speeds up its iterations by leaping ahead.

An iteration takes a position x to g(x), and the fit is the x at which the residual g(x) - x is 0.
Plain iteration crawls along some directions and overshoots along others. Anderson's (1965) method
cures both. It goes on from the mixture of the last few results,

    sum_i w_i g(x_i),   with the weights w, adding up to 1, that minimise |sum_i w_i (g(x_i) - x_i)|

That is a secant estimate of the end, so it also says how far the end still is.
"""

from collections import deque

import numpy as np

from irt.arrays import Floats

MEMORY = 5  # results in a mixture
_RIDGE = 1e-4  # It keeps the weights modest where the residuals are nearly in line.
_SHARE_OF_EARLIER = 0.4
_SETBACK = 2.0  # A residual this many times the last shows that the earlier ones mislead.


class Extrapolation:
    """Anderson's weights for the latest results."""

    def __init__(self) -> None:
        self._residuals: deque[Floats] = deque(maxlen=MEMORY)
        self._results: deque[Floats] = deque(maxlen=MEMORY)

    def weights(self, position: Floats, result: Floats, errors: Floats, reach: Floats) -> Floats:
        """Record that `position` led to `result`, and weigh the last results, the oldest first.

        Residuals are measured in `errors`. The mixture lies within `reach` of `result` in every
        coordinate. If it would lie behind `position`, it is heading for a saddle. Then, as after a
        setback, the earlier results are forgotten.
        """
        self._residuals.append(result - position)
        self._results.append(result)
        residuals = np.array(self._residuals) / errors
        products = residuals @ residuals.T
        if len(products) == 1 or products[-1, -1] > _SETBACK**2 * products[-2, -2]:
            return self._restart()

        ridge = np.diag(_RIDGE * products.diagonal() + np.finfo(float).eps)
        weights = np.linalg.solve(products + ridge, np.ones(len(products)))
        weights /= weights.sum()
        leap = weights @ np.array(self._results) - result
        if (residuals[-1] + leap / errors) @ residuals[-1] < 0:
            return self._restart()

        share_taken = 1 / max(float(np.abs(leap / reach).max()), 1)
        weights *= share_taken
        weights[-1] += 1 - share_taken
        return weights

    def _restart(self) -> Floats:
        while len(self._results) > 1:
            self._residuals.popleft()
            self._results.popleft()
        return np.ones(1)


def way_to_go(estimates: list[float]) -> float:
    """Return how far the end is, given each iteration's estimate of that so far.

    One small estimate can be chance, and the more so the slower the fit has been. So this is the
    largest of the last quarter of them, and at least 0.4 of the one before the last.
    """
    latest = estimates[-max(len(estimates) // 4, 1) :]
    return max(*latest, *(_SHARE_OF_EARLIER * earlier for earlier in estimates[-2:]))
