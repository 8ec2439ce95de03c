"""Sampling by Pyro's No-U-Turn sampler (Hoffman and Gelman, 2014), and the chains' diagnostics.

A chain moves one flat vector, with an entry for each parameter. An entry of 0 stands for the
estimate of the default fit (by variational EM), and 1 for about a standard error more.

Pyro spends longer on a step than most gradients take, so all chains take each step together. The
sampler sees them as one position, whose density is the product of theirs:

    log density = sum over the chains c of log joint(vector_c)

Each chain has its own start and its own momenta, and its draws follow the posterior. The chains
share only the step size and where each path ends, so R-hat still sees them disagree. A path that
diverges is cut short for all of them, and counts against the chain that ran off.

There are three runs, each going on from the last. A pilot measures the posterior's shape, and so
gives coordinates that suit it (`preconditioning.py`). A warm-up finds a step size for those. The
main run makes the draws.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from pyro.infer import NUTS
from torch import Tensor

from irt import progress
from irt.arrays import Array, Bools, Floats
from irt.errors import option
from irt.models.bayes.density import Density
from irt.models.bayes.preconditioning import Preconditioner
from irt.models.details import Details

_LONGEST_WARM_UP = 30
_LONGEST_PILOT = 50

_ACCEPTANCE = 0.7  # Pyro's 0.8 takes shorter steps, for fewer effective draws a second.
_FIRST_STEP_SIZE = 0.1
_DEEPEST_TREE_IN_TUNING = 5
_DEEPEST_TREE = 8
# A path across a standard normal turns back after a length of pi. A much shorter path leaves the
# draws alike. A much longer one gains little, and Pyro can miss the turn and circle many times.
_SHORTEST_PATH = 0.8 * math.pi
_LONGEST_PATH = 1.15 * math.pi
_JITTER = 0.7  # Chains start about a standard error apart, or R-hat could not see them disagree.

# `diagnose` judges chains by these three.
_GOOD_R_HAT = 1.05
_GOOD_SAMPLE_SIZE = 100
_MOST_DIVERGENT_SHARE = 0.005

_CONSTANT_WITHIN = 1e-6  # A parameter whose draws span less has no diagnostics.


class _Tuning(NamedTuple):
    """How a run goes: its first vectors, its coordinates, its first step, its most doublings."""

    start: Tensor
    preconditioner: Preconditioner
    step_size: float
    tree_depth: int


class _Run(NamedTuple):
    """The vectors after the warm-up (chains x draws x size), which of them diverged, the step."""

    vectors: Tensor
    diverged: Bools
    step_size: float

    @property
    def end(self) -> Tensor:
        return self.vectors[:, -1]


def sample(density: Density, n_chains: int, n_draws: int) -> tuple[Tensor, Bools]:
    """Return the draws (chains x draws x the vector's size), and which of them diverged."""
    n_warm_up = min(n_draws, _LONGEST_WARM_UP)
    n_pilot = min(n_draws, _LONGEST_PILOT)
    start = _JITTER * torch.randn_like(density.zeros().repeat(n_chains, 1))
    unchanged = Preconditioner.identity(density.zeros())
    tuning = _Tuning(start, unchanged, _FIRST_STEP_SIZE, _DEEPEST_TREE_IN_TUNING)
    with progress.step("Sampling", 2 * n_warm_up + n_pilot + 1 + n_draws) as advance:
        pilot = _run(density, tuning, n_warm_up, n_pilot, advance)

        preconditioner = _preconditioner_from(pilot, density)
        tuning = _Tuning(pilot.end, preconditioner, pilot.step_size, _DEEPEST_TREE_IN_TUNING)
        warm_up = _run(density, tuning, n_warm_up, 1, advance)

        tuning = _Tuning(warm_up.end, preconditioner, *_path_for(warm_up.step_size))
        main = _run(density, tuning, 0, n_draws, advance)
    return main.vectors, main.diverged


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
        f"Ask for more draws with {option('draws')}, or fit a simpler model."
    )


def _run(
    density: Density, tuning: _Tuning, n_warm_up: int, n_draws: int, advance: Callable[[int], None]
) -> _Run:
    """Step Pyro's kernel. Its `MCMC` would add diagnostics that take as long as the sampling."""
    potential = _Potential(density, tuning.preconditioner)
    kernel = NUTS(
        potential_fn=potential,
        step_size=tuning.step_size,
        adapt_step_size=n_warm_up > 0,
        adapt_mass_matrix=False,
        target_accept_prob=_ACCEPTANCE,
        max_tree_depth=tuning.tree_depth,
    )
    state = {"positions": tuning.preconditioner.positions_of(tuning.start)}
    kernel.initial_params = state
    kernel.setup(n_warm_up)

    for _ in range(n_warm_up):
        state = kernel.sample(state)
        advance(1)

    n_chains, size = tuning.start.shape
    vectors = tuning.start.new_empty(n_chains, n_draws, size)
    diverged = np.zeros((n_chains, n_draws), bool)
    for draw in range(n_draws):
        state = kernel.sample(state)
        vectors[:, draw] = tuning.preconditioner.vectors_at(state["positions"])
        diverged[potential.steepest_chain(), draw] = draw in kernel.diagnostics()["divergences"]
        advance(1)
    return _Run(vectors, diverged, kernel.step_size)


def _preconditioner_from(pilot: _Run, density: Density) -> Preconditioner:
    by_draw = pilot.vectors.unbind(dim=1)
    gradients = [density.summed_value_and_gradient(vectors)[1] for vectors in by_draw]
    return Preconditioner.learn(torch.cat(by_draw), torch.cat(gradients), density.common_moves())


def _path_for(longest_step: float) -> tuple[float, int]:
    """Return the step size and the most doublings of a path. After k it has 2^k - 1 steps.

    It may double until it reaches `_SHORTEST_PATH`, and at most 8 times. If it would then pass
    `_LONGEST_PATH`, its steps are shortened. That costs nothing, and fewer of them diverge.
    """
    doublings = min(math.ceil(math.log2(_SHORTEST_PATH / longest_step + 1)), _DEEPEST_TREE)
    n_steps = 2**doublings - 1
    return min(longest_step, _LONGEST_PATH / n_steps), doublings


class _Potential:
    """Minus the log density, as the function of the chains' positions that Pyro calls."""

    def __init__(self, density: Density, preconditioner: Preconditioner) -> None:
        self._density = density
        self._preconditioner = preconditioner
        self._last_gradients = torch.empty(0)

    def __call__(self, state: dict[str, Tensor]) -> Tensor:
        """Return the plane that touches it here, so that autograd finds the gradient at once."""
        positions = state["positions"]
        vectors = self._preconditioner.vectors_at(positions.detach())
        value, by_vectors = self._density.summed_value_and_gradient(vectors)
        self._last_gradients = self._preconditioner.by_positions(by_vectors)
        plane = -self._last_gradients.flatten() @ positions.flatten()
        return plane - (plane.item() + value)

    def steepest_chain(self) -> int:
        """Return the chain whose gradient was the largest, or NaN, at the last step of a path.

        A path stops at the step that diverges, so if it did, that chain is the one that ran off.
        """
        return int(self._last_gradients.norm(dim=1).nan_to_num(torch.inf).argmax())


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
