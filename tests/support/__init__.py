"""What the tests share."""

import json
import os
import subprocess
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import irt

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("IRT_DATA", ROOT.parent / "shared/data"))
IRT = str(Path(sys.executable).with_name("irt"))
needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the real results are not in ../shared/data"
)


class Truth(NamedTuple):
    matrix: irt.ResponseMatrix
    ability: np.ndarray
    difficulty: np.ndarray
    slope: np.ndarray
    probability: np.ndarray


def frame(values):
    """Label a subjects x items array with ids that sort in array order."""
    values = np.asarray(values, float)
    rows, columns = (
        [f"{letter}{k:0{max(len(str(n - 1)), 4)}}" for k in range(n)]
        for letter, n in zip("sq", values.shape, strict=True)
    )
    return pd.DataFrame(values, rows, columns)


def matrix_of(values, **item_columns):
    wide = frame(values)
    return irt.ResponseMatrix.from_wide(
        wide, pd.DataFrame(item_columns, wide.columns) if item_columns else None
    )


def with_trials(outcomes):
    """A matrix from a subjects x items x trials array."""
    subject, item, trial = np.indices(outcomes.shape).reshape(3, -1)
    ids = frame(outcomes[:, :, 0])
    columns = {"subject": ids.index[subject], "item": ids.columns[item], "trial": trial + 1}
    return irt.ResponseMatrix.from_long(pd.DataFrame(columns | {"response": outcomes.ravel()}))


def long(*rows, columns=("subject", "item", "response"), **tables):
    return irt.ResponseMatrix.from_long(pd.DataFrame(rows, columns=columns), **tables)


def simulate(
    n_subjects, n_items, seed=0, *, slope_spread=0.4, floor=0.0, ceiling=1.0, group_spread=0.0
):
    """With `group_spread`, items come in groups of three."""
    random = np.random.default_rng(seed)
    ability, difficulty = random.normal(size=n_subjects), random.normal(0, 1.3, n_items)
    slope, groups = random.lognormal(0.2, slope_spread, n_items), np.arange(n_items) // 3
    effect = random.normal(0, group_spread, (n_subjects, groups.max() + 1))[:, groups]
    probability = floor + (ceiling - floor) * expit(
        slope * (ability[:, None] + effect - difficulty)
    )
    columns = {"group": groups} if group_spread else {}
    return Truth(
        matrix_of(random.random(probability.shape) < probability, **columns),
        ability,
        difficulty,
        slope,
        probability,
    )


def covered(fit, truth):
    """The shares of abilities and difficulties within their intervals, on the fit's scale."""
    stretch = fit.subjects["ability"].std(ddof=0) / truth.ability.std()
    shift = fit.subjects["ability"].mean() - stretch * truth.ability.mean()
    pairs = (fit.subjects, truth.ability), (fit.items, truth.difficulty)
    return [
        pd.Series(shift + stretch * true, table.index)
        .between(table["lower"], table["upper"])
        .mean()
        for table, true in pairs
    ]


def cells(matrix):
    return matrix.wide().stack().dropna().to_dict()


def totals(matrix):
    """Each subject's passes and responses."""
    counts = matrix.responses.groupby("subject", observed=True)["response"].agg(["sum", "size"])
    return {subject: (row["sum"], row["size"]) for subject, row in counts.iterrows()}


def assert_same(first, second):
    for name in ("responses", "subjects", "items"):
        pd.testing.assert_frame_equal(getattr(first, name), getattr(second, name))


def write(path, content):
    """Write text, bytes, or anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def write_lines(path, rows):
    return write(path, "".join(json.dumps(row) + "\n" for row in rows))


def contents(folder):
    """The files below it, apart from irt's receipts."""
    return {
        str(file.relative_to(folder)): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file() and file.name != ".irt-receipt.json"
    }


def refused(pattern):
    return pytest.raises(irt.IrtError, match=pattern)


@contextmanager
def noticed(pattern):
    """As pytest.warns, but other notices may come too."""
    with (
        warnings.catch_warnings(action="ignore", category=irt.Notice),
        pytest.warns(irt.Notice, match=pattern),
    ):
        yield


def run_irt(*arguments, **options):
    """The installed command, in a process of its own."""
    return subprocess.run(
        [IRT, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
