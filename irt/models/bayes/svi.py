"""Stochastic variational inference, with independent normals and minibatches of responses."""

from typing import Any, NamedTuple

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
_LEAST_GAIN = 2e-4  # in the evidence bound, for each response
_SMALLEST_BATCH, _MOST_BATCHES = 1 << 15, 20
_CHECKS = 3


class Approximation(NamedTuple):
    mean: Tensor
    sd: Tensor
    details: dict[str, Any]
    advice: str


def fit_svi(density: Density) -> Approximation:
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
            gain = torch.inf
            while gain > _LEAST_GAIN and rounds < MAX_ROUNDS:
                for _ in range(_STEPS_PER_ROUND):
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
