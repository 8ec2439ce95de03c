"""The default fit beside its peers, and at scale."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import irt
from benchmarks.common import (
    Row,
    cost,
    isolated,
    log_loss,
    matrix_of,
    peak_megabytes,
    shape_of,
    simulate,
    timed,
)
from benchmarks.releases import earlier_commit, run_python
from irt.models.logistic import expit

Specification = tuple[int, int]
SPECIFICATIONS = [(18, 585), (30, 5000), (400, 14_000), (5000, 100)]

# It uses only what every release has.
_FIT = """
import dataclasses, sys, timeit, irt
matrix = irt.read(sys.argv[1])
fit = lambda: irt.fit(dataclasses.replace(matrix))
fit()
print(min(timeit.repeat(fit, number=1, repeat=3 + int(1 / timeit.timeit(fit, number=1)))))
"""


def beside_earlier() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for shape in SPECIFICATIONS:
            matrix_of(*simulate(*shape)[:2]).save(path := f"{scratch}/matrix")
            # In turns, so that a busy moment falls on both.
            turns = [
                [float(run_python("-c", _FIT, path, is_earlier=one)[2]) for one in (False, True)]
                for _ in range(3)
            ]
            now, earlier = np.min(turns, axis=0)
            yield {
                "Shape": shape_of(shape),
                "Now": f"{now:.3g} s",
                earlier_commit(): f"{earlier:.3g} s",
                "Times as fast": f"{earlier / now:.2f}",
            }


def beside_peers() -> Iterator[Row]:
    for shape in SPECIFICATIONS:
        ours, theirs = isolated(run_irt, shape), isolated(run_mirt, shape)
        yield {
            "Shape": shape_of(shape),
            "irt": cost(*ours[:2]),
            "mirt": cost(*theirs[:2]),
            "Times faster": f"{theirs[0] / ours[0]:.1f}",
            "irt log-loss": f"{ours[2]:.4f}",
            "mirt log-loss": f"{theirs[2]:.4f}",
        }


def run_irt(shape: Specification) -> tuple[float, float, float]:
    passed, hidden, _ = simulate(*shape)
    matrix = matrix_of(passed, hidden)
    seconds, fit = timed(lambda: irt.fit(replace(matrix)), budget=2)  # A copy has no cached sums.
    return seconds, peak_megabytes(), log_loss(passed, hidden, fit.predict())


def run_mirt(shape: Specification) -> tuple[float, float, float]:
    import mirt

    passed, hidden, _ = simulate(*shape)
    coded = np.where(hidden, -1, passed)
    seconds, fit = timed(
        lambda: mirt.fit_mirt(coded, model="2PL", compute_standard_errors=False), budget=2
    )
    megabytes, ability = peak_megabytes(), mirt.fscores(fit, coded).theta
    return (
        seconds,
        megabytes,
        log_loss(passed, hidden, fit.model.probability(ability.reshape(-1, 1))),
    )


def run_py_irt(shape: Specification) -> tuple[float, float] | None:
    if not (python := os.environ.get("PY_IRT_PYTHON")):
        return None
    passed, hidden, _ = simulate(*shape)
    with tempfile.TemporaryDirectory() as scratch:
        responses = irt.export(matrix_of(passed, hidden), "py-irt", f"{scratch}/in")
        result = Path(scratch, "out")
        script = Path(__file__).with_name("py_irt_peer.py")
        subprocess.run([python, script, responses, result], check=True, capture_output=True)
        found = json.loads(result.read_text())
    subjects, items = (
        np.argsort(list(found[f"{role}_ids"].values())) for role in ("subject", "item")
    )
    ability, slope, difficulty = (
        np.array(found["ability"])[subjects],
        *(np.array(found[name])[items] for name in ("disc", "diff")),
    )
    return found["seconds"], log_loss(
        passed, hidden, expit(slope * (ability[:, None] - difficulty))
    )


def at_scale() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for shape, per_subject in [
            ((30, 5000), None),
            ((30, 50_000), None),
            ((30, 500_000), None),
            ((5000, 28_000), None),
            ((100_000, 50_000), 50),
        ]:
            isolated(save_simulated, shape, per_subject, f"{scratch}/matrix")
            reading, fitting, megabytes, iterations = isolated(read_and_fit, f"{scratch}/matrix")
            yield {
                "Shape": shape_of(shape),
                "Responses": f"{shape[0] * (per_subject or shape[1]):,}",
                "Read": f"{reading:.2f} s",
                "Fit": f"{fitting:.2f} s",
                "Iterations": iterations,
                "Memory": f"{megabytes:,.0f} MB",
            }


def save_simulated(shape: Specification, per_subject: int | None, path: str) -> None:
    if per_subject is None:
        return matrix_of(simulate(*shape)[0]).save(path)
    random = np.random.default_rng(0)
    subject = np.arange(shape[0]).repeat(per_subject)
    item = np.concatenate(
        [random.choice(shape[1], per_subject, replace=False) for _ in range(shape[0])]
    )
    gap = random.normal(size=shape[0])[subject] - random.normal(0, 1.5, shape[1])[item]
    response = random.random(len(item)) < expit(random.lognormal(0, 0.4, shape[1])[item] * gap)
    return irt.ResponseMatrix.from_long(
        pd.DataFrame({"subject": subject, "item": item, "response": response})
    ).save(path)


def read_and_fit(path: str) -> tuple[float, float, float, int]:
    read, fit = irt.read, irt.fit
    reading, matrix = timed(lambda: read(path), budget=2)
    fitting, result = timed(lambda: fit(replace(matrix)), budget=3)
    assert result.converged
    return reading, fitting, peak_megabytes(), result.details["iterations"]
