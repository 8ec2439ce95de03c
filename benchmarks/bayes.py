"""NUTS as the check of the default fit, and SVI beside py-irt."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import irt
from benchmarks.common import Row, log_loss, matrix_of, real_appworld, simulate, timed
from benchmarks.fitting import run_py_irt
from irt.models.logistic import expit


def nuts() -> Iterator[Row]:
    for name, matrix in (
        ("AppWorld, 14 x 585", real_appworld()),
        ("Simulated, 18 x 585", matrix_of(simulate(18, 585)[0])),
    ):
        seconds, exact = timed(lambda matrix=matrix: irt.fit(matrix, method="nuts"))
        run = (
            f"{seconds:.0f} s, R-hat {exact.details['r_hat']:.3f}, {exact.details['divergences']} "
            "divergences"
        )
        for method in ("auto", "svi"):
            fit = irt.fit(matrix, method=method)
            ratios = fit.subjects["se"] / exact.subjects["se"]
            errors = ["se", "discrimination_se"]
            item_ratios = (fit.items[errors] / exact.items[errors]).mean()
            yield {
                "Matrix": name,
                "NUTS": run,
                "Method": method,
                "Ability r": f"{fit.subjects['ability'].corr(exact.subjects['ability']):.4f}",
                "Difficulty r": f"{fit.items['difficulty'].corr(exact.items['difficulty']):.4f}",
                "Ability se": f"{ratios.mean():.2f} ({ratios.min():.2f} to {ratios.max():.2f})",
                "Difficulty se": f"{item_ratios['se']:.2f}",
                "Slope se": f"{item_ratios['discrimination_se']:.2f}",
            }


def svi() -> Iterator[Row]:
    passed, hidden, _ = simulate(30, 5000)
    irt.fit(
        matrix_of(passed[:5, :20]), method="svi"
    )  # so that neither time includes importing torch
    seconds, fit = timed(lambda: irt.fit(matrix_of(passed, hidden), method="svi"))
    yield {
        "30 x 5,000": "irt, svi",
        "Time": f"{seconds:.1f} s",
        "Log-loss": f"{log_loss(passed, hidden, fit.predict()):.4f}",
    }
    if peer := run_py_irt((30, 5000)):
        yield {
            "30 x 5,000": "py-irt, default",
            "Time": f"{peer[0]:.1f} s",
            "Log-loss": f"{peer[1]:.4f}",
        }


def dimensions() -> Iterator[Row]:
    random = np.random.default_rng(0)
    skills, needed = random.normal(size=(100, 2)), np.arange(300) % 2
    passed = random.random((100, 300)) < expit(1.5 * (skills[:, needed] - random.normal(size=300)))
    hidden = random.random(passed.shape) < 0.1
    for n in (1, 2):
        fit = irt.fit(matrix_of(passed, hidden), dimensions=n)
        abilities = fit.subjects.filter(regex=r"ability_\d" if n > 1 else "ability")
        best = (abilities.corrwith(pd.Series(skill, abilities.index)).max() for skill in skills.T)
        yield {
            "Dimensions": n,
            "Log-loss": f"{log_loss(passed, hidden, fit.predict()):.4f}",
            "Correlation with each true skill": " and ".join(map("{:.3f}".format, best)),
        }
