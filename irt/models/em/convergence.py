"""When an iteration has gone far enough, and how a fit keeps from overshooting on the way."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from irt import progress

_SLOWEST_RATE = 0.9  # So a step that stalls or grows is taken as a tenth of the way still to go.
_START_OF_BAR = 100  # The progress bar is empty at so many standard errors from the end.
_RECOVERY = 1.2  # Damping eases by this factor after each step that does not overshoot.


class Outcome(NamedTuple):
    """How many iterations were made, and whether they reached the tolerance."""

    iterations: int
    converged: bool


def iterate_to(tolerance: float, most: int, iterate: Callable[[], float]) -> Outcome:
    """Call `iterate` until the way still to go is within `tolerance`, or `most` times.

    `iterate` returns the length of its step, which is above 0. Steps shrink geometrically, so after
    a step s that is r times the one before, s / (1 - r) is taken as what remains. r is capped at
    0.9, and is 0 for the first step.
    """
    previous_step = np.inf
    share_shown = 0.0
    with progress.step("Fitting", 1) as advance:
        for iteration in range(1, most + 1):
            step = iterate()
            rate = min(step / previous_step, _SLOWEST_RATE)
            remaining = step / (1 - rate)
            if remaining <= tolerance:
                return Outcome(iteration, converged=True)
            previous_step = step

            share_done = max(share_shown, 1 - np.log1p(remaining) / np.log1p(_START_OF_BAR))
            advance(share_done - share_shown)
            share_shown = share_done
    return Outcome(most, converged=False)


def next_damping(damping: float, overshot: bool) -> float:
    """Return the share of the next step to take, given the share `damping` taken of the last.

    It is halved after an overshoot. Otherwise it grows by a fifth, up to 1.
    """
    return damping / 2 if overshot else min(1.0, damping * _RECOVERY)
