"""What each run would get on all of the items, where it ran only some."""

import numpy as np
from scipy.special import expit

from irt.arrays import Floats

# Where the data cannot tell a change of items from a change of runs, it is put down to the items.
_RUN_PRECISION = 1 / 5**2
_ITEM_PRECISION = 1 / 20**2
_PASSES_EXPECTED = 2  # of a typical run, before it means anything that another has none
_LONGEST_STEP = 2.0  # logits
_MOST_SWEEPS = 200
_SETTLED = 1e-5  # in any run's mean


def completed_means(values: Floats, ran: Floats, weights: Floats) -> Floats:
    """Return each run's weighted mean over all items, with those that it lacks predicted.

    `values` and `ran` are runs x items, and both are 0 where an item was not run. The prediction is

        p_ti = expit(a_t + b_i)

    where a and b maximise the binomial quasi-likelihood of what was run, under the priors
    a_t ~ Normal(0, 5^2) and b_i ~ Normal(0, 20^2). Observed values count as they are, and p lies
    from 0 to 1. So a run never gets less than it has already scored, nor more than it still could.

    A run with only the worst result gets 0, if one with a = 0 would have passed two of its items.
    Items that no run has are left out.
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
        shift = run_effects.mean()
        item_effects += shift
        run_effects -= shift
    has_failed_all = (observed == 0) & (ran @ expit(item_effects) >= _PASSES_EXPECTED)
    return np.where(has_failed_all, 0, means)


def _newton_step(
    effects: Floats, precision: float, values: Floats, ran: Floats, expected: Floats
) -> Floats:
    """Return the step for each row's effect, with the columns' held still."""
    slope = (values - ran * expected).sum(axis=1) - precision * effects
    curvature = (ran * expected * (1 - expected)).sum(axis=1) + precision
    return np.asarray((slope / curvature).clip(-_LONGEST_STEP, _LONGEST_STEP))
