"""Stochastic variational inference: the posterior as independent normals, fitted by Pyro.

With q(vector) = N(mean, diag(sd^2)), it maximises the evidence lower bound

    E_q[log joint(vector)] + sum log sd

by Adam's steps, each on one draw from q and, if there are many responses, a random batch of them.
In the vector, 0 is the default fit and 1 about a standard error, so q starts as N(0, 1).
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import pyro
import torch
from pyro import distributions
from pyro.infer import SVI, Trace_ELBO
from torch import Tensor

from irt import progress
from irt.models.bayes.density import Density

MAX_ROUNDS = 200
_STEPS_PER_ROUND = 40
_LEARNING_RATES = (0.1, 0.04, 0.015)
_LEAST_GAIN = 2e-4  # in the bound, for each row of responses
_DRAWS_FOR_BOUND = 3

SMALLEST_BATCH = 1 << 15  # rows of responses
_MOST_BATCHES = 20


class Approximation(NamedTuple):
    """The fitted normals, the number of steps taken, and whether the last round gained little."""

    mean: Tensor
    sd: Tensor
    n_steps: int
    has_settled: bool

    def draws(self, n_draws: int) -> Iterator[Tensor]:
        """Draw vectors in mirrored pairs, so that their mean is exactly the approximation's."""
        for _ in range(n_draws // 2):
            offset = self.sd * torch.randn_like(self.sd)
            yield self.mean + offset
            yield self.mean - offset


def approximate(density: Density) -> Approximation:
    """Maximise the bound. Each learning rate is kept until a round of steps gains little."""
    model = partial(_model, density)
    guide = partial(_guide, density)
    # Every check of the bound uses the same noise, so that a change in it is not chance.
    zeros = density.zeros()
    noise = torch.randn(_DRAWS_FOR_BOUND, len(zeros), device=zeros.device)

    n_rounds = 0
    bound = -torch.inf
    with pyro.get_param_store().scope(), progress.step("Fitting", len(_LEARNING_RATES)) as advance:
        for rate in _LEARNING_RATES:
            optimiser = SVI(model, guide, pyro.optim.Adam({"lr": rate}), Trace_ELBO())
            gain = torch.inf
            while gain > _LEAST_GAIN and n_rounds < MAX_ROUNDS:
                for _ in range(_STEPS_PER_ROUND):
                    optimiser.step(_random_batch(density.n_rows, zeros.device))
                n_rounds += 1
                previous_bound = bound
                bound = _bound_per_row(density, noise)
                gain = bound - previous_bound
            advance(1)
        mean = pyro.param("mean").detach()
        sd = pyro.param("log_sd").detach().exp()
    return Approximation(mean, sd, n_rounds * _STEPS_PER_ROUND, gain <= _LEAST_GAIN)


def _model(density: Density, rows: Tensor | None) -> None:
    # The density holds the prior too, so the one that Pyro asks for here is masked out.
    placeholder = distributions.Normal(density.zeros(), 1).to_event(1).mask(False)
    pyro.factor("joint", density.log_joint(pyro.sample("vector", placeholder), rows))


def _guide(density: Density, rows: Tensor | None) -> None:
    mean = pyro.param("mean", density.zeros)
    log_sd = pyro.param("log_sd", density.zeros)
    pyro.sample("vector", distributions.Normal(mean, log_sd.exp()).to_event(1))


def _random_batch(n_rows: int, device: torch.device) -> Tensor | None:
    """Draw the positions of some rows, with replacement, or give None for all of them."""
    size = max(SMALLEST_BATCH, n_rows // _MOST_BATCHES)
    if size >= n_rows:
        return None
    return torch.randint(n_rows, (size,), device=device).sort().values


@torch.no_grad()
def _bound_per_row(density: Density, noise: Tensor) -> float:
    log_sd = pyro.param("log_sd")
    vectors = pyro.param("mean") + log_sd.exp() * noise
    mean_log_joint = sum(density.log_joint(vector) for vector in vectors) / len(vectors)
    return float(mean_log_joint + log_sd.sum()) / density.n_rows
