"""The Bayesian engines: NUTS as the check of the others, SVI beside py-irt, and two dimensions.

Each section yields the rows of one table. A log-loss is on cells that were hidden from the fit.
"""

import time
from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

import irt
from benchmarks.common import Row, log_loss, matrix_of, real_appworld, simulate, timed
from benchmarks.fitting import run_py_irt
from irt.models.logistic import expit


def nuts() -> Iterator[Row]:
    """Compare the estimates of the default fit and of SVI, and their errors, with those of NUTS."""
    _import_the_engines()
    passed, _, _ = simulate(18, 585)
    matrices = {"AppWorld, 14 x 585": real_appworld(), "Simulated, 18 x 585": matrix_of(passed)}
    for name, matrix in matrices.items():
        seconds, sampled = _fit_with_processor_time(matrix, "nuts")
        details = sampled.details
        run = (
            f"{seconds:.0f} s, R-hat {details['r_hat']:.3f}, {details['divergences']} divergences, "
            f"least effective draws {details['effective_sample_size']:.0f}"
        )
        for method in ("auto", "svi"):
            seconds, fit = _fit_with_processor_time(matrix, method)
            row = {"Matrix": name, "NUTS": run, "Method": method, "Time": f"{seconds:.2f} s"}
            yield {**row, **_agreement(fit, sampled)}


def svi() -> Iterator[Row]:
    """Compare the time and the predictions of SVI with py-irt's, if that is installed."""
    shape = (30, 5000)
    passed, hidden, _ = simulate(*shape)
    _import_the_engines()
    seconds, fit = timed(lambda: irt.fit(matrix_of(passed, hidden), method="svi"))
    runs = {"irt, svi": (seconds, log_loss(passed, hidden, fit.predict()))}
    peer = run_py_irt(shape)
    if peer:
        runs["py-irt, default"] = peer
    for name, (seconds, loss) in runs.items():
        yield {"30 x 5,000": name, "Time": f"{seconds:.1f} s", "Log-loss": f"{loss:.4f}"}


def dimensions() -> Iterator[Row]:
    """Fit one and two dimensions to items that each need one of two independent skills."""
    random = np.random.default_rng(0)
    skills = random.normal(size=(100, 2))
    skill_of_item = np.arange(300) % 2
    uniform = random.random((100, 300))
    passed = uniform < expit(1.5 * (skills[:, skill_of_item] - random.normal(size=300)))
    hidden = random.random(passed.shape) < 0.1
    for n_dimensions, columns in ((1, ["ability"]), (2, ["ability_1", "ability_2"])):
        fit = irt.fit(matrix_of(passed, hidden), dimensions=n_dimensions)
        abilities = fit.subjects[columns]
        best = [abilities.corrwith(pd.Series(skill, abilities.index)).max() for skill in skills.T]
        yield {
            "Dimensions": n_dimensions,
            "Log-loss": f"{log_loss(passed, hidden, fit.predict()):.4f}",
            "Correlation with each true skill": " and ".join(f"{r:.3f}" for r in best),
        }


def _import_the_engines() -> None:
    """Run a tiny fit, so that no time taken afterwards includes importing Torch."""
    passed, _, _ = simulate(5, 20)
    irt.fit(matrix_of(passed), method="svi")


def _fit_with_processor_time(
    matrix: irt.ResponseMatrix, method: Literal["auto", "nuts", "svi"]
) -> tuple[float, irt.Fit]:
    start = time.process_time()
    fit = irt.fit(matrix, method=method)
    return time.process_time() - start, fit


def _agreement(fit: irt.Fit, sampled: irt.Fit) -> Row:
    """Return the estimates' correlations with the sampled ones, and the ratios of their errors."""
    ratios = fit.subjects["se"] / sampled.subjects["se"]
    errors = ["se", "discrimination_se"]
    item_ratios = (fit.items[errors] / sampled.items[errors]).mean()
    return {
        "Ability r": f"{fit.subjects['ability'].corr(sampled.subjects['ability']):.4f}",
        "Difficulty r": f"{fit.items['difficulty'].corr(sampled.items['difficulty']):.4f}",
        "Ability se": f"{ratios.mean():.2f} ({ratios.min():.2f} to {ratios.max():.2f})",
        "Difficulty se": f"{item_ratios['se']:.2f}",
        "Slope se": f"{item_ratios['discrimination_se']:.2f}",
    }
