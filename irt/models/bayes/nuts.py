"""Sampling by NUTS, and its diagnostics."""

import numpy as np
import torch
from pyro.infer import MCMC, NUTS
from torch import Tensor

from irt import progress
from irt.arrays import Array, Bools
from irt.models.bayes.density import Density
from irt.models.bayes.gradient import HandDensity
from irt.models.details import Details
from irt.stats import no_u_turn

_LONGEST_WARM_UP = 200
_JITTER = 0.7  # Chains start about a standard error apart, or R-hat could not see them disagree.
_GOOD_R_HAT, _GOOD_SAMPLE_SIZE, _FEW_DIVERGENCES = 1.05, 100, 0.005


def sample_nuts(density: Density, n_chains: int, n_draws: int) -> tuple[Tensor, Bools]:
    """The draws (chains x draws x size), and which of them diverged."""
    warm_up, chains = min(n_draws, _LONGEST_WARM_UP), []
    diverged = np.zeros((n_chains, n_draws), bool)
    with progress.step("Sampling", n_chains * (warm_up + n_draws)) as advance:
        for chain in range(n_chains):
            kernel = NUTS(
                potential_fn=lambda at: -density.log_joint(at["z"]), step_size=0.1, max_tree_depth=8
            )
            run = MCMC(
                kernel,
                n_draws,
                warm_up,
                initial_params={"z": _JITTER * torch.randn_like(density.zeros())},
                hook_fn=lambda *_: advance(1),
                disable_progbar=True,
            )
            run.run()
            chains.append(run.get_samples()["z"])
            diverged[chain, run._diagnostics[0]["divergences"]] = True
    return torch.stack(chains), diverged


def sample_by_hand(
    density: HandDensity, size: int, n_chains: int, n_draws: int, seed: int
) -> tuple[Tensor, Bools]:
    """As `sample_nuts`, with neither autograd nor Pyro in the loop."""
    warm_up = min(n_draws, _LONGEST_WARM_UP)
    chains, diverged = np.empty((n_chains, n_draws, size)), np.zeros((n_chains, n_draws), bool)
    with (
        progress.step("Sampling", n_chains * (warm_up + n_draws)) as advance,
        np.errstate(all="ignore"),
    ):
        for chain, random in enumerate(np.random.default_rng(seed).spawn(n_chains)):
            drawn = no_u_turn.draws(
                density, _JITTER * random.standard_normal(size), warm_up, random
            )
            for k, draw in zip(range(-warm_up, n_draws), drawn, strict=False):
                chains[chain, max(k, 0)], diverged[chain, max(k, 0)] = draw
                advance(1)
    return torch.from_numpy(chains), diverged


def diagnose(variables: dict[str, Array], diverged: Bools) -> tuple[Details, str]:
    """The worst R-hat and bulk effective sample size, the divergences, and any advice."""
    from arviz_stats.base import array_stats

    values = np.concatenate(
        [v.reshape(*v.shape[:2], -1) for v in variables.values()], axis=2, dtype=float
    )
    values = values[:, :, np.ptp(values, axis=(0, 1)) > 1e-6]
    if len(values) == 1:  # One chain is held against itself.
        values = values[0, : values.shape[1] // 2 * 2].reshape(2, -1, values.shape[2])
    r_hat = float(array_stats.rhat(values, chain_axis=0, draw_axis=1).max())
    size = float(array_stats.ess(values, chain_axis=0, draw_axis=1).min())
    faults = {
        f"R-hat reaches {r_hat:.2f}": not r_hat < _GOOD_R_HAT,
        f"the effective sample size falls to {size:.0f}": size < _GOOD_SAMPLE_SIZE,
        f"{diverged.sum()} draws diverged": diverged.mean() > _FEW_DIVERGENCES,
    }
    found = "; ".join(text for text, applies in faults.items() if applies)
    advice = (
        found and f"The chains are not yet sound: {found}. Ask for more draws, or a simpler model."
    )
    return {
        "r_hat": r_hat,
        "effective_sample_size": size,
        "divergences": int(diverged.sum()),
    }, advice
