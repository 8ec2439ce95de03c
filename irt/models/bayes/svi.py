"""Stochastic variational inference, with independent normals and minibatches of responses."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyro
import torch
from pyro import distributions
from pyro.infer import SVI, Trace_ELBO
from torch import Tensor

from irt import progress
from irt.models.bayes.density import Density
from irt.models.bayes.gradient import HandDensity
from irt.models.details import Details

MAX_ROUNDS = 200
_STEPS_PER_ROUND = 40
_LEARNING_RATES = (0.1, 0.04, 0.015)
_LEAST_GAIN = 2e-4  # in the evidence bound, for each response
_SMALLEST_BATCH, _MOST_BATCHES = 1 << 15, 20
_CHECKS = 3


class Approximation(NamedTuple):
    mean: Tensor
    sd: Tensor
    details: Details
    advice: str


def fit_svi(density: Density, by_hand: HandDensity | None) -> Approximation:
    """Maximise the evidence bound. Each rate is kept until a round gains little."""
    zeros = density.zeros()
    batch_size = min(max(_SMALLEST_BATCH, density.n_rows // _MOST_BATCHES), density.n_rows)

    def model(rows: Tensor | None) -> None:
        vector = pyro.sample("z", distributions.Normal(zeros, 1).to_event(1).mask(False))
        pyro.factor("joint", density.log_joint(vector, rows))

    def guide(_: Tensor | None) -> None:
        mean, log_sd = pyro.param("mean", zeros.clone), pyro.param("log_sd", zeros.clone)
        pyro.sample("z", distributions.Normal(mean, log_sd.exp()).to_event(1))

    def batch() -> Tensor | None:
        is_whole = batch_size == density.n_rows
        return (
            None
            if is_whole
            else torch.randint(density.n_rows, (batch_size,), device=zeros.device).sort().values
        )

    # The same noise at every check, so that a change in the bound is not chance.
    noise = torch.randn(_CHECKS, len(zeros), device=zeros.device)

    @torch.no_grad()
    def bound() -> float:
        mean, log_sd = pyro.param("mean"), pyro.param("log_sd")
        joint = sum(density.log_joint(mean + log_sd.exp() * one) for one in noise) / _CHECKS
        return float(joint + log_sd.sum()) / density.n_rows

    rounds, best = 0, -torch.inf
    with pyro.get_param_store().scope(), progress.step("Fitting", len(_LEARNING_RATES)) as advance:
        for rate in _LEARNING_RATES:
            svi = SVI(model, guide, pyro.optim.Adam({"lr": rate}), Trace_ELBO())
            own_steps = by_hand and batch_size == density.n_rows and _steps(by_hand, guide, rate)
            gain = torch.inf
            while gain > _LEAST_GAIN and rounds < MAX_ROUNDS:
                for _ in range(_STEPS_PER_ROUND):
                    if own_steps:
                        next(own_steps)
                    else:
                        svi.step(batch())
                gain, best = (latest := bound()) - best, latest
                rounds += 1
            advance(1)
        mean, sd = pyro.param("mean").detach(), pyro.param("log_sd").detach().exp()
    steps = rounds * _STEPS_PER_ROUND
    advice = (
        ""
        if gain <= _LEAST_GAIN
        else f"SVI had not settled after {steps:,} steps. Fit a simpler model, or use nuts."
    )
    return Approximation(mean, sd, {"iterations": steps}, advice)


def _steps(density: HandDensity, guide: Callable[[None], None], rate: float) -> Iterator[None]:
    """Adam's steps on the guide's parameters, in place, without Pyro's tracing.

    For z = mean + sd e and g the density's gradient there, the bound's is g and g sd e + 1.
    """
    guide(None)
    mean, log_sd = (pyro.param(name).detach().numpy() for name in ("mean", "log_sd"))
    first, second = np.zeros((2, 2, len(mean)))
    for k in itertools.count(1):
        offset = np.exp(log_sd) * torch.randn(len(mean)).numpy()
        by_mean = density(mean + offset)[1]
        gradient = np.array([by_mean, by_mean * offset + 1])
        first += 0.1 * (gradient - first)
        second += 0.001 * (gradient**2 - second)
        step = rate * first / (1 - 0.9**k) / (np.sqrt(second / (1 - 0.999**k)) + 1e-8)
        mean += step[0]
        log_sd += step[1]
        yield
