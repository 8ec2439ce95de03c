"""Sampling by Pyro's No-U-Turn sampler (Hoffman and Gelman, 2014), and the chains' diagnostics.

The sampler moves one flat vector, in which 0 is the default fit and 1 about a standard error.
"""

from functools import partial

import numpy as np
import torch
from pyro.infer import MCMC, NUTS
from torch import Tensor

from irt import progress
from irt.arrays import Array, Bools, Floats
from irt.models.bayes.density import Density
from irt.models.details import Details

_LONGEST_WARM_UP = 200
_FIRST_STEP_SIZE = 0.1
_DEEPEST_TREE = 8
_JITTER = 0.7  # Chains start about a standard error apart, or R-hat could not see them disagree.

# Chains are sound if R-hat is under the first, and the other two are met.
_GOOD_R_HAT = 1.05
_GOOD_SAMPLE_SIZE = 100
_MOST_DIVERGENT_SHARE = 0.005

_CONSTANT_WITHIN = 1e-6  # A parameter whose draws span less has no diagnostics.


def sample(density: Density, n_chains: int, n_draws: int) -> tuple[Tensor, Bools]:
    """Return the draws (chains x draws x the vector's size), and which of them diverged."""
    n_warm_up = min(n_draws, _LONGEST_WARM_UP)
    chains = []
    diverged = np.zeros((n_chains, n_draws), bool)
    with progress.step("Sampling", n_chains * (n_warm_up + n_draws)) as advance:
        for chain in range(n_chains):
            kernel = NUTS(
                potential_fn=partial(_potential, density),
                step_size=_FIRST_STEP_SIZE,
                max_tree_depth=_DEEPEST_TREE,
            )
            run = MCMC(
                kernel,
                n_draws,
                n_warm_up,
                initial_params={"vector": _JITTER * torch.randn_like(density.zeros())},
                hook_fn=lambda *_: advance(1),
                disable_progbar=True,
            )
            run.run()
            chains.append(run.get_samples()["vector"])
            diverged[chain, run.diagnostics()["divergences"]["chain 0"]] = True
    return torch.stack(chains), diverged


def diagnose(variables: dict[str, Array], diverged: Bools) -> tuple[Details, str]:
    """Judge the chains of some variables, each chains x draws x any more axes.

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


def _potential(density: Density, position: dict[str, Tensor]) -> Tensor:
    return -density.log_joint(position["vector"])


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
