"""Simulated data, and measuring in a fresh process."""

import multiprocessing
import os
import re
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import irt
from irt.arrays import Bools, Floats
from irt.models.logistic import expit

DATA = Path(os.environ.get("IRT_DATA", "../shared/data"))
Row = dict[str, object]


class MissingDataError(Exception):
    pass


def real(name: str) -> Path:
    if not (DATA / name).exists():
        raise MissingDataError
    return DATA / name


def real_wide(name: str) -> pd.DataFrame:
    return pd.read_csv(real(f"matrices/{name}"), index_col=0).rename(index=str)


def real_appworld() -> irt.ResponseMatrix:
    return irt.read_appworld(real("appworld/leaderboard"), tasks=real("appworld/data.bundle"))


def simulate(n_subjects: int, n_items: int, seed: int = 0) -> tuple[Bools, Bools, Floats]:
    """2PL responses, a tenth of the cells to hold out, and the true abilities."""
    random = np.random.default_rng(seed)
    ability, difficulty = random.normal(0, 1, n_subjects), random.normal(0, 1.5, n_items)
    slope = random.lognormal(0, 0.4, n_items)
    passed = np.array([random.random(n_items) < expit(slope * (a - difficulty)) for a in ability])
    return passed, np.array([random.random(n_items) < 0.1 for _ in ability]), ability


def matrix_of(passed: Bools, hidden: Bools | None = None) -> irt.ResponseMatrix:
    values = passed if hidden is None else np.where(hidden, np.nan, passed)
    return irt.ResponseMatrix.from_wide(
        pd.DataFrame(values, *([f"{k:06}" for k in range(n)] for n in passed.shape))
    )


def log_loss(passed: Bools, hidden: Bools, probability: Any) -> float:
    probability = np.asarray(probability)[hidden]
    return float(-np.log(np.where(passed[hidden], probability, 1 - probability).clip(1e-6)).mean())


def timed(action: Callable[[], Any], budget: float = 0) -> tuple[float, Any]:
    """The least time of as many runs as fit in the budget, and the result."""
    times: list[float] = []
    while not times or sum(times) < budget:
        start = time.perf_counter()
        result = action()
        times.append(time.perf_counter() - start)
    return min(times), result


def peak_megabytes() -> float:
    """Of this process alone; `getrusage` would include the peak of the one that started it."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def isolated(function: Callable[..., Any], *arguments: Any) -> Any:
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, warnings.simplefilter, ("ignore",)) as pool:
        return pool.submit(function, *arguments).result()


def shape_of(shape: tuple[int, int]) -> str:
    return "{:,} x {:,}".format(*shape)


def cost(seconds: float, megabytes: float) -> str:
    return f"{seconds:.3g} s, {megabytes:,.0f} MB"
