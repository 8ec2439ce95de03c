"""A Bayesian fit from start to finish: set up the density, draw from it, and summarise the draws.

The methods are `nuts`, the No-U-Turn sampler, and `svi`, stochastic variational inference. Both
start from the default fit, the one by variational EM, and use its priors with some differences. The
default fit gives its own prior to each large set of items that only some subjects ran, and to each
number of choices, where here all items share one. And here runs that pass nothing count as any
others do. See docs/methods.md.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import pyro
import torch

from irt.arrays import Array
from irt.errors import IrtError
from irt.models.bayes import nuts, svi
from irt.models.bayes.checks import predictive_checks
from irt.models.bayes.density import Density
from irt.models.bayes.observations import Observations
from irt.models.bayes.starts import Start, start_from
from irt.models.bayes.summary import (
    ParameterDraws,
    collect_draws,
    estimates_from,
    subject_of_testlet,
)
from irt.models.bayes.widening import (
    with_abilities_as_wide,
    with_wider_abilities,
    with_wider_slope_errors,
)
from irt.models.details import Details
from irt.models.draws import Draws
from irt.models.engine_output import Estimates
from irt.models.options import Sampling, Specification
from irt.text.phrases import quoted

_DRAWS_CHECKED = 200  # Predictive checks simulate a matrix from about so many draws.
_ONE_THREAD_BELOW = 100_000  # rows of responses; on fewer, threads cost more than they save


class _Run(NamedTuple):
    """What either method gives."""

    draws: ParameterDraws
    by_chain: dict[str, Array]  # the variables that the fit keeps, each chains x draws x ...
    n_chains: int
    details: Details
    advice: str


def fit_bayesian(
    data: Observations,
    specification: Specification,
    method: str,
    sampling: Sampling,
    default_fit: Estimates,
) -> Estimates:
    """Fit by `nuts` or by `svi`. `default_fit` is the default engine's, of the same responses."""
    device = _checked_device(sampling.device)
    start = start_from(default_fit, data, specification, sampling.dimensions)
    # With partial credit or more dimensions, the default fit is of another model.
    is_same_model = sampling.dimensions == 1 and not specification.partial_credit
    with _isolated(sampling.seed, device, len(data.item)):
        if method == "nuts":
            run = _run_nuts(data, start, device, sampling)
        else:
            run = _run_svi(data, start, device, sampling, default_fit if is_same_model else None)

    settings: Details = {
        "dimensions": sampling.dimensions,
        "draws": sampling.draws,
        "chains": run.n_chains,
        "seed": sampling.seed,
    }
    estimates = estimates_from(run.draws, data, default_fit)
    if method == "svi":
        estimates = with_wider_slope_errors(estimates, default_fit)
    return replace(
        estimates,
        advice=run.advice,
        details=run.details | settings,
        draws=Draws(run.by_chain),
    )


def _run_nuts(data: Observations, start: Start, device: torch.device, sampling: Sampling) -> _Run:
    density = Density(data, start, device, torch.float64)
    chains, diverged = nuts.sample(density, sampling.chains, sampling.draws)
    vectors = chains.flatten(0, 1)
    draws = collect_draws(density, vectors, data)
    by_chain = draws.by_chain(sampling.chains)
    details, advice = nuts.diagnose(by_chain, diverged)

    checked = vectors[:: math.ceil(len(vectors) / _DRAWS_CHECKED)]
    expectations = (density.expected_responses(vector).cpu().numpy() for vector in checked)
    details["predictive_checks"] = predictive_checks(data, expectations, sampling.seed)
    return _Run(draws, by_chain | {"diverging": diverged}, sampling.chains, details, advice)


def _run_svi(
    data: Observations,
    start: Start,
    device: torch.device,
    sampling: Sampling,
    default_fit: Estimates | None,
) -> _Run:
    """Give no ability a smaller error than `default_fit` does, if there is one of this model."""
    density = Density(data, start, device, torch.float32)
    approximation = svi.approximate(density)
    draws = collect_draws(density, approximation.draws(sampling.draws), data)
    draws = with_wider_abilities(draws, subject_of_testlet(data))
    if default_fit:
        draws = with_abilities_as_wide(draws, default_fit)
    advice = ""
    if not approximation.has_settled:
        advice = (
            f"SVI had not settled after {approximation.n_steps:,} steps. Fit a simpler model, or "
            "use nuts."
        )
    return _Run(draws, draws.by_chain(1), 1, {"iterations": approximation.n_steps}, advice)


def _checked_device(name: str) -> torch.device:
    kind, _, number = name.partition(":")
    if kind not in ("cpu", "cuda") or (number and not number.isdecimal()):
        raise IrtError(f"There is no device {quoted(name)}. Choose cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise IrtError(
            f"PyTorch finds no device {name}. Install a CUDA build of torch, or use cpu."
        )
    return device


@contextmanager
def _isolated(seed: int, device: torch.device, n_rows: int) -> Iterator[None]:
    """Seed this run, and give the caller's random state and settings back afterwards.

    A run on under 100,000 rows of responses also gets just one thread.
    """
    gpus = [device.index or 0] if device.type == "cuda" else []
    callers_threads = torch.get_num_threads()
    with torch.random.fork_rng(gpus), pyro.validation_enabled(False), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        torch.set_num_threads(1 if n_rows < _ONE_THREAD_BELOW else callers_threads)
        try:
            yield
        finally:
            torch.set_num_threads(callers_threads)
