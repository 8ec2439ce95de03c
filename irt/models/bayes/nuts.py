"""Sampling by Pyro's No-U-Turn sampler (Hoffman and Gelman, 2014), and the chains' diagnostics.

The sampler moves one flat vector, with an entry for each parameter. An entry of 0 stands for the
estimate of the default fit (by variational EM), and 1 for about a standard error more. A pilot
chain first measures how far each entry really varies. All chains take that as their unit, in place
of each learning a mass matrix, and so need only a short warm-up to find a step size.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from pyro.infer import MCMC, NUTS
from torch import Tensor

from irt import progress
from irt.arrays import Array, Bools, Floats
from irt.models.bayes.density import Density
from irt.models.details import Details

_LONGEST_WARM_UP = 50
_LONGEST_PILOT = 100
_WEIGHT_OF_START = 25  # The start's guess, that every sd is 1, counts as so many pilot draws.
_LEAST_SD = 0.01  # A pilot that is stuck would show an sd of 0, which cannot be a unit.

_ACCEPTANCE = 0.7  # Pyro's 0.8 takes shorter steps, for fewer effective draws a second.
_FIRST_STEP_SIZE = 0.1
_DEEPEST_TREE = 8
# A path across a standard normal turns back after a length of pi. Pyro can miss a turn that falls
# just after a doubling, and then circles many times, so a path this long is not doubled again.
_LONG_PATH = 1.5 * math.pi
_JITTER = 0.7  # Chains start about a standard error apart, or R-hat could not see them disagree.

# `diagnose` judges chains by these three.
_GOOD_R_HAT = 1.05
_GOOD_SAMPLE_SIZE = 100
_MOST_DIVERGENT_SHARE = 0.005

_CONSTANT_WITHIN = 1e-6  # A parameter whose draws span less has no diagnostics.


class _Tuning(NamedTuple):
    """How a chain moves: each entry's unit, its first step size, and a path's most doublings."""

    unit: Tensor
    step_size: float
    tree_depth: int


class _Chain(NamedTuple):
    """A chain's vectors after its warm-up, the positions of those that diverged, and its step."""

    vectors: Tensor
    divergences: list[int]
    step_size: float


def sample(density: Density, n_chains: int, n_draws: int) -> tuple[Tensor, Bools]:
    """Return the draws (chains x draws x the vector's size), and which of them diverged."""
    n_warm_up = min(n_draws, _LONGEST_WARM_UP)
    n_pilot = min(n_draws, _LONGEST_PILOT)
    n_iterations = n_warm_up + n_pilot + n_chains * (n_warm_up + n_draws)
    with progress.step("Sampling", n_iterations) as advance:
        untuned = _Tuning(torch.ones_like(density.zeros()), _FIRST_STEP_SIZE, _DEEPEST_TREE)
        tuning = _tuning_from(_run_chain(density, untuned, n_warm_up, n_pilot, advance))
        chains = [_run_chain(density, tuning, n_warm_up, n_draws, advance) for _ in range(n_chains)]

    diverged = np.zeros((n_chains, n_draws), bool)
    for number, chain in enumerate(chains):
        diverged[number, chain.divergences] = True
    return torch.stack([chain.vectors for chain in chains]), diverged


def diagnose(variables: dict[str, Array], diverged: Bools) -> tuple[Details, str]:
    """Judge the chains of some variables, each chains x draws x any more axes.

    They are sound if every R-hat is under 1.05, every effective sample size is at least 100, and at
    most 0.5% of the draws diverged. A parameter that never moves is left out.

    Returns:
        The largest R-hat, the smallest bulk effective sample size and the number of divergences;
        and advice, which is empty if the chains are sound.
    """
    from arviz_stats.base import array_stats  # It is slow to import.

    chains = _varying_parameters(variables)
    r_hat = float(array_stats.rhat(chains, chain_axis=0, draw_axis=1).max())
    sample_size = float(array_stats.ess(chains, chain_axis=0, draw_axis=1).min())
    details: Details = {
        "r_hat": r_hat,
        "effective_sample_size": sample_size,
        "divergences": int(diverged.sum()),
    }

    faults = []
    if np.isnan(r_hat) or r_hat >= _GOOD_R_HAT:
        faults.append(f"R-hat reaches {r_hat:.2f}")
    if sample_size < _GOOD_SAMPLE_SIZE:
        faults.append(f"the effective sample size falls to {sample_size:.0f}")
    if diverged.mean() > _MOST_DIVERGENT_SHARE:
        faults.append(f"{diverged.sum()} draws diverged")
    if not faults:
        return details, ""
    return details, (
        f"The chains are not yet sound: {'; '.join(faults)}. "
        "Ask for more draws, or a simpler model."
    )


def _run_chain(
    density: Density, tuning: _Tuning, n_warm_up: int, n_draws: int, advance: Callable[[int], None]
) -> _Chain:
    kernel = NUTS(
        potential_fn=partial(_potential, density, tuning.unit),
        step_size=tuning.step_size,
        adapt_mass_matrix=False,
        target_accept_prob=_ACCEPTANCE,
        max_tree_depth=tuning.tree_depth,
    )
    run = MCMC(
        kernel,
        n_draws,
        n_warm_up,
        initial_params={"in_units": _JITTER * torch.randn_like(tuning.unit)},
        hook_fn=lambda *_: advance(1),
        disable_progbar=True,
    )
    run.run()
    divergences = run.diagnostics()["divergences"]["chain 0"]
    return _Chain(tuning.unit * run.get_samples()["in_units"], divergences, kernel.step_size)


def _tuning_from(pilot: _Chain) -> _Tuning:
    """Take as each unit the pilot's sd, drawn towards 1 by a weighted geometric mean.

        unit = max(sd, 0.01)^(n / (n + 25)),   for a pilot of n draws

    The step size is the pilot's. A path may double until it is `_LONG_PATH` long, from 1 to 8
    times.
    """
    n_draws = len(pilot.vectors)
    sd = pilot.vectors.std(dim=0, correction=0).clamp(min=_LEAST_SD)
    unit = sd ** (n_draws / (n_draws + _WEIGHT_OF_START))
    doublings = math.ceil(math.log2(_LONG_PATH / pilot.step_size))
    return _Tuning(unit, pilot.step_size, min(max(doublings, 1), _DEEPEST_TREE))


def _potential(density: Density, unit: Tensor, position: dict[str, Tensor]) -> Tensor:
    """Return minus the log joint, in a form from which Pyro's autograd reads its known gradient."""
    vector = unit * position["in_units"]
    value, gradient = density.value_and_gradient(vector)
    displacement = vector.detach() - vector  # It is 0, and its derivative is -1.
    return gradient @ displacement - value


def _varying_parameters(variables: dict[str, Array]) -> Floats:
    """Return chains x draws x parameters. A single chain is cut into two halves."""
    flattened = [draws.reshape(*draws.shape[:2], -1) for draws in variables.values()]
    chains = np.concatenate(flattened, axis=2, dtype=float)
    chains = chains[:, :, np.ptp(chains, axis=(0, 1)) > _CONSTANT_WITHIN]
    n_chains, n_draws, n_parameters = chains.shape
    if n_chains > 1:
        return chains
    half = n_draws // 2
    return chains[0, : 2 * half].reshape(2, half, n_parameters)
