"""The engines of the extra `bayes`: NUTS and SVI, on Pyro and PyTorch. See docs/methods.md."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pyro
import torch

from irt.errors import IrtError
from irt.models.bayes import nuts, summary
from irt.models.bayes.checks import predictive_checks
from irt.models.bayes.density import Density
from irt.models.bayes.gradient import HandDensity
from irt.models.bayes.observations import Observations, observations
from irt.models.bayes.starts import start_from
from irt.models.bayes.svi import fit_svi
from irt.models.draws import Draws
from irt.models.estimates import Estimates
from irt.models.options import Sampling, Specification
from irt.text.phrases import quoted

__all__ = ["fit_bayesian", "observations"]

_EXPORTED = ("ability", "difficulty", "discrimination", "guess", "slip", "group_spread")
_DRAWS_CHECKED = 200
_ONE_THREAD_UP_TO = 100_000  # rows; below this, threads cost more than they save


def fit_bayesian(
    data: Observations,
    specification: Specification,
    method: str,
    sampling: Sampling,
    default: Estimates,
) -> Estimates:
    device, start = (
        _device(sampling.device),
        start_from(default, data, specification, sampling.dimensions),
    )
    with _isolated(sampling.seed, device, len(data.item)):
        density = Density(data, start, device, torch.float64 if method == "nuts" else torch.float32)
        by_hand = HandDensity.if_possible(data, start) if device.type == "cpu" else None
        if method == "nuts":
            sizes = sampling.chains, sampling.draws
            chains, diverged = (
                nuts.sample_by_hand(by_hand, len(density.zeros()), *sizes, sampling.seed)
                if by_hand
                else nuts.sample_nuts(density, *sizes)
            )
            vectors = chains.flatten(0, 1)
            draws = summary.resolved(density, vectors, data)
        else:
            mean, sd, details, advice = fit_svi(density, by_hand)
            # In mirrored pairs, so that the draws' mean is the approximation's.
            noises = (sd * torch.randn_like(sd) for _ in range(sampling.draws // 2))
            draws = summary.resolved(
                density, (mean + sign * noise for noise in noises for sign in (1, -1)), data
            )
    n_chains = sampling.chains if method == "nuts" else 1
    variables = {
        name: draws[name].reshape(n_chains, -1, *draws[name].shape[1:])
        for name in _EXPORTED
        if name in draws
    }
    if method == "nuts":
        details, advice = nuts.diagnose(variables, diverged)
        probabilities = (
            density.probability(density.resolve(v)[0]).cpu().numpy()
            for v in vectors[:: -(-len(vectors) // _DRAWS_CHECKED)]
        )
        details["predictive_checks"] = predictive_checks(data, probabilities, sampling.seed)
        variables["diverging"] = diverged
    details |= {
        "dimensions": sampling.dimensions,
        "draws": sampling.draws,
        "chains": n_chains,
        "seed": sampling.seed,
    }
    return replace(
        summary.estimates_from(draws, default, data.family),
        advice=advice,
        details=details,
        draws=Draws(variables),
    )


def _device(name: str) -> torch.device:
    if (
        name.partition(":")[0] not in ("cpu", "cuda")
        or not (name.partition(":")[2] or "0").isdecimal()
    ):
        raise IrtError(f"There is no device {quoted(name)}. Choose cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise IrtError(
            f"PyTorch finds no device {name}. Install a CUDA build of torch, or use cpu."
        )
    return device


@contextmanager
def _isolated(seed: int, device: torch.device, n_rows: int) -> Iterator[None]:
    """Seed this run, and give the caller's random state and settings back afterwards."""
    gpus, threads = [device.index or 0] if device.type == "cuda" else [], torch.get_num_threads()
    with torch.random.fork_rng(gpus), pyro.validation_enabled(False), torch.enable_grad():
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        torch.set_num_threads(1 if n_rows < _ONE_THREAD_UP_TO else threads)
        try:
            yield
        finally:
            torch.set_num_threads(threads)
