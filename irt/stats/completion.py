"""What each run would get on all of the items, where it ran only some."""

import numpy as np
from scipy.special import expit

from irt.arrays import Floats

_ITEM_PRECISION = 1 / 9  # Items' effects have a standard deviation of 3 logits.
_RUN_PRECISION = 1e-3  # This only keeps a run that passes nothing from going to minus infinity.
_LONGEST_STEP = 2.0  # logits
_MOST_SWEEPS = 200
_SETTLED = 1e-5  # in any run's mean


def completed_means(values: Floats, ran: Floats, weights: Floats) -> Floats:
    """Return each run's weighted mean over all items, with those that it lacks predicted.

    `values` and `ran` are runs x items, and both are 0 where an item was not run. The prediction is

        p_ti = expit(a_t + b_i)

    where a and b maximise the binomial quasi-likelihood of what was run, with b_i ~ Normal(0, 3^2).
    Observed values count as they are, and p lies from 0 to 1. So a run never gets less than it has
    already scored, nor more than it still could. One with only the worst result gets 0. Items that
    no run has are left out.
    """
    was_run = ran.any(axis=0)
    values = values[:, was_run]
    ran = ran[:, was_run]
    shares = weights[was_run] / weights[was_run].sum(dtype=float)
    observed = values @ shares
    if ran.all():
        return np.asarray(observed)

    run_effects = np.zeros(len(values), values.dtype)
    item_effects = np.zeros(len(shares), values.dtype)
    means = observed
    for _ in range(_MOST_SWEEPS):
        expected = expit(run_effects[:, None] + item_effects)
        earlier = means
        means = observed + (expected * (1 - ran)) @ shares
        if np.abs(means - earlier).max() < _SETTLED:
            break
        run_effects += _newton_step(run_effects, _RUN_PRECISION, values, ran, expected)
        expected = expit(run_effects[:, None] + item_effects)
        item_effects += _newton_step(item_effects, _ITEM_PRECISION, values.T, ran.T, expected.T)
        # The likelihood is the same along this shift, on which sweeps alone would creep.
        shift = item_effects.mean()
        item_effects -= shift
        run_effects += shift
    return np.where(observed > 0, means, 0)


def _newton_step(
    effects: Floats, precision: float, values: Floats, ran: Floats, expected: Floats
) -> Floats:
    """Return the step for each row's effect, with the columns' held still."""
    slope = (values - ran * expected).sum(axis=1) - precision * effects
    curvature = (ran * expected * (1 - expected)).sum(axis=1) + precision
    return np.asarray((slope / curvature).clip(-_LONGEST_STEP, _LONGEST_STEP))
