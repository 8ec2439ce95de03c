"""Run by an interpreter that has NumPyro: the 2PL with irt's priors, draws and warm-up."""

import sys

import numpyro

numpyro.set_host_device_count(4)  # Chains run side by side. This must come before JAX starts.

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402
from numpyro.diagnostics import effective_sample_size  # noqa: E402
from numpyro.distributions import Bernoulli, Normal  # noqa: E402
from numpyro.infer import MCMC, NUTS  # noqa: E402

passed = np.load(sys.argv[1])


def family(name: str, mean_sd: float, spread: float, spread_sd: float) -> tuple:
    mean = numpyro.sample(f"{name} mean", Normal(0, mean_sd))
    log_sd = numpyro.sample(f"{name} spread", Normal(np.log(spread), spread_sd))
    standard = numpyro.sample(name, Normal(0, 1).expand([passed.shape[1]]))
    return mean + jnp.exp(log_sd) * standard, mean


def model() -> None:
    ability = numpyro.sample("raw", Normal(0, 1).expand([passed.shape[0]]))
    log_slope, typical = family("log slope", 1.5, 0.35, 0.6)
    difficulty = family("hardness", 4.0, 2.0, 0.8)[0] * jnp.exp(-typical)
    logits = jnp.exp(log_slope) * (ability[:, None] - difficulty)
    numpyro.sample("passed", Bernoulli(logits=logits), obs=passed)
    origin, unit = ability.mean(), ability.std()  # irt reports on this scale
    reported = [(ability - origin) / unit, (difficulty - origin) / unit, jnp.exp(log_slope) * unit]
    numpyro.deterministic("reported", jnp.concatenate(reported))


run = MCMC(NUTS(model), num_warmup=200, num_samples=500, num_chains=4, progress_bar=False)
run.run(jax.random.key(0))
print(effective_sample_size(np.asarray(run.get_samples(True)["reported"])).min())
