"""The default fit's speed: beside the last release, beside its peers, and at scale.

Each section yields the rows of one table. `isolated` runs a function in a process of its own, so
that its peak memory is that function's alone.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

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
from irt.arrays import Ints
from irt.models.logistic import expit
from irt.models.options import Model

Shape = tuple[int, int]  # subjects and items
SHAPES = [(18, 585), (30, 5000), (400, 14_000), (5000, 100)]

# Each shape, with the number of items that a subject runs, or None for all.
_LARGE_MATRICES = [
    ((30, 5000), None),
    ((30, 50_000), None),
    ((30, 500_000), None),
    ((5000, 28_000), None),
    ((100_000, 50_000), 50),
]
_N_TURNS = 3

# This program prints the least time of a fit. It uses only what every release has.
_TIME_A_FIT = """
import dataclasses, sys, timeit, irt, pandas
matrix = irt.ResponseMatrix.from_wide(pandas.read_pickle(sys.argv[1]))
fit = lambda: irt.fit(dataclasses.replace(matrix))
fit()
print(min(timeit.repeat(fit, number=1, repeat=3 + int(1 / timeit.timeit(fit, number=1)))))
"""


class Run(NamedTuple):
    """What one fit cost, and its log-loss on the cells that were hidden from it."""

    seconds: float
    megabytes: float
    log_loss: float


def beside_earlier() -> Iterator[Row]:
    """Time the fit here and at the earlier commit."""
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{scratch}/wide.pickle"  # An earlier version may not open this one's format.
        for shape in SHAPES:
            passed, hidden, _ = simulate(*shape)
            matrix_of(passed, hidden).wide().to_pickle(path)
            now = earlier = np.inf
            for _ in range(_N_TURNS):  # They take turns, so that a busy moment falls on both.
                now = min(now, _seconds_to_fit(path, is_earlier=False))
                earlier = min(earlier, _seconds_to_fit(path, is_earlier=True))
            yield {
                "Shape": shape_of(shape),
                "Now": f"{now:.3g} s",
                earlier_commit(): f"{earlier:.3g} s",
                "Times as fast": f"{earlier / now:.2f}",
            }


def beside_peers() -> Iterator[Row]:
    """Compare the cost and the predictions of the 2PL and the default with those of PyPI's mirt.

    The three that are compared take turns, so that a busy moment falls on all, and the least time
    of each counts.
    """
    for shape in SHAPES:
        turns = [
            (
                isolated(run_irt, shape, "2pl"),
                isolated(run_irt, shape, "auto"),
                isolated(run_mirt, shape, "2PL"),
            )
            for _ in range(_N_TURNS)
        ]
        ours, default, theirs = (min(runs) for runs in zip(*turns, strict=True))
        their_3pl = isolated(run_mirt, shape, "3PL")
        yield {
            "Shape": shape_of(shape),
            "2pl": cost(ours.seconds, ours.megabytes),
            "Default": cost(default.seconds, default.megabytes),
            "mirt 2PL": cost(theirs.seconds, theirs.megabytes),
            "mirt 3PL": cost(their_3pl.seconds, their_3pl.megabytes),
            "2pl, times as fast": f"{theirs.seconds / ours.seconds:.1f}",
            "Default, times as fast": f"{theirs.seconds / default.seconds:.1f}",
            "Log-loss: default, mirt 2PL, 3PL": ", ".join(
                f"{run.log_loss:.4f}" for run in (default, theirs, their_3pl)
            ),
        }


def at_scale() -> Iterator[Row]:
    """Time reading and fitting very large saved matrices."""
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{scratch}/matrix"
        for shape, per_subject in _LARGE_MATRICES:
            n_subjects, n_items = shape
            isolated(save_simulated, shape, per_subject, path)
            reading, fitting, megabytes, iterations = isolated(read_and_fit, path)
            yield {
                "Shape": shape_of(shape),
                "Responses": f"{n_subjects * (per_subject or n_items):,}",
                "Read": f"{reading:.2f} s",
                "Fit": f"{fitting:.2f} s",
                "Iterations": iterations,
                "Memory": f"{megabytes:,.0f} MB",
            }


def run_irt(shape: Shape, model: Model = "auto") -> Run:
    """Fit a simulated matrix by the default method."""
    passed, hidden, _ = simulate(*shape)
    matrix = matrix_of(passed, hidden)
    seconds, fit = timed(lambda: irt.fit(replace(matrix), model), 2)  # A copy has no cached sums.
    return Run(seconds, peak_megabytes(), log_loss(passed, hidden, fit.predict()))


def run_mirt(shape: Shape, model: str) -> Run:
    """Fit the same matrix by mirt, without its standard errors."""
    import mirt

    passed, hidden, _ = simulate(*shape)
    coded = np.where(hidden, -1, passed)
    seconds, fit = timed(
        lambda: mirt.fit_mirt(coded, model=model, compute_standard_errors=False), budget=2
    )
    megabytes = peak_megabytes()
    ability = mirt.fscores(fit, coded).theta
    predicted = fit.model.probability(ability.reshape(-1, 1))
    return Run(seconds, megabytes, log_loss(passed, hidden, predicted))


def run_py_irt(shape: Shape) -> tuple[float, float] | None:
    """Return py-irt's seconds and log-loss, or None unless PY_IRT_PYTHON names a Python with it."""
    python = os.environ.get("PY_IRT_PYTHON")
    if not python:
        return None
    passed, hidden, _ = simulate(*shape)
    with tempfile.TemporaryDirectory() as scratch:
        responses = irt.export(matrix_of(passed, hidden), "py-irt", f"{scratch}/in")
        output = Path(scratch, "out")
        script = Path(__file__).with_name("py_irt_peer.py")
        subprocess.run([python, script, responses, output], check=True, capture_output=True)
        result = json.loads(output.read_text())

    ability = np.array(result["ability"])[_order_by_id(result["subject_ids"])]
    item_order = _order_by_id(result["item_ids"])
    slope = np.array(result["disc"])[item_order]
    difficulty = np.array(result["diff"])[item_order]
    predicted = expit(slope * (ability[:, None] - difficulty))
    return result["seconds"], log_loss(passed, hidden, predicted)


def save_simulated(shape: Shape, per_subject: int | None, path: str) -> None:
    """Save a simulated matrix in which each subject ran all items, or so many random ones."""
    if per_subject is None:
        passed, _, _ = simulate(*shape)
        matrix_of(passed).save(path)
        return
    n_subjects, n_items = shape
    random = np.random.default_rng(0)
    subject = np.arange(n_subjects).repeat(per_subject)
    item = np.concatenate(
        [random.choice(n_items, per_subject, replace=False) for _ in range(n_subjects)]
    )
    lead = random.normal(size=n_subjects)[subject] - random.normal(0, 1.5, n_items)[item]
    uniform = random.random(len(item))
    slope = random.lognormal(0, 0.4, n_items)[item]
    responses = {"subject": subject, "item": item, "response": uniform < expit(slope * lead)}
    irt.ResponseMatrix.from_long(pd.DataFrame(responses)).save(path)


def read_and_fit(path: str) -> tuple[float, float, float, int]:
    """Return the seconds to read and to fit, the peak megabytes, and the fit's iterations."""
    read = irt.read  # Naming these imports them, which is then not timed.
    fit = irt.fit
    reading, matrix = timed(lambda: read(path), budget=2)
    fitting, result = timed(lambda: fit(replace(matrix)), budget=3)
    assert result.converged
    return reading, fitting, peak_megabytes(), result.details["iterations"]


def _seconds_to_fit(path: str, is_earlier: bool) -> float:
    *_, printed = run_python("-c", _TIME_A_FIT, path, is_earlier=is_earlier)
    return float(printed)


def _order_by_id(id_of_position: dict[str, str]) -> Ints:
    return np.argsort(list(id_of_position.values()))
