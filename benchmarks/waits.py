"""Where users wait: whole commands, each beside a peer."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import irt
from benchmarks.common import Row, real, real_appworld, timed
from benchmarks.public_matrices import built_matrices

IRT = Path(sys.executable).with_name("irt")
_SLOW_IN_IMPORTS = 5


def _run(*command: object, budget: float = 0) -> tuple[float, str]:
    words = list(map(str, command))
    seconds, done = timed(
        lambda: subprocess.run(words, check=True, capture_output=True, text=True), budget
    )
    return seconds, " ".join(done.stdout.split())


def _row(what: str, ours: float, peer: str, theirs: float) -> Row:
    return {
        "What": what,
        "Time": f"{ours:.3g} s",
        "Beside": f"{peer}: {theirs:.3g} s",
        "Ratio": f"{ours / theirs:.2f}",
    }


def waits() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        small, other = Path(scratch, "small"), Path(scratch, "other")
        (matrix := irt.simulate(18, 585)).save(small)
        irt.simulate(17, 713).save(other)
        bare = _run(sys.executable, "-c", "import pandas, pyarrow.parquet", budget=6)[0]
        yield _row(
            "rank, 18 x 585",
            _run(IRT, "rank", small, budget=10)[0],
            "importing pandas and Parquet",
            bare,
        )
        torch = _run(sys.executable, "-c", "import pyro", budget=5)[0]
        seconds = _run(IRT, "validate", other, "--model", "2pl-2d")[0]
        yield _row("validate in two dimensions, 17 x 713", seconds, "importing Pyro", torch)
        if python := os.environ.get("NUMPYRO_PYTHON"):
            np.save(passed := Path(scratch, "passed.npy"), matrix.wide().to_numpy(np.float32))
            ours, said = _run(IRT, "fit", small, "--method", "nuts")
            theirs, size = _run(python, Path(__file__).with_name("numpyro_peer.py"), passed)
            own = re.findall(r"effective sample size (\d+)", said)[0]
            yield _row(
                f"NUTS, 18 x 585, least effective draws {own}",
                ours,
                f"NumPyro, with {float(size):.0f}",
                theirs,
            )


def on_public_matrices() -> Iterator[Row]:
    """Time four commands on every public matrix, in starts of Python with pandas and Arrow.

    That start is timed again before each matrix, as the least of two runs. So is a slow command.
    """
    commands = {"rank": [], "audit": [], "report": ["-o", "out.html", "--force"], "validate": []}
    imports: dict[str, dict[str, float]] = {command: {} for command in commands}
    with built_matrices() as names:
        for name in names:
            start = (sys.executable, "-c", "import pandas, pyarrow.parquet")
            bare = min(_seconds(*start), _seconds(*start))
            for command, options in commands.items():
                seconds = _seconds(IRT, command, name, *options)
                if seconds > _SLOW_IN_IMPORTS * bare:
                    seconds = min(seconds, _seconds(IRT, command, name, *options))
                imports[command][name] = seconds / bare
    for command, by_name in imports.items():
        slowest = sorted(by_name, key=by_name.__getitem__, reverse=True)[:3]
        yield {
            "Command": command,
            "Least": f"{min(by_name.values()):.1f}",
            "Median": f"{np.median(list(by_name.values())):.1f}",
            "Most": ", ".join(f"{by_name[name]:.1f} ({name})" for name in slowest),
        }


def _seconds(*command: object) -> float:
    words = list(map(str, command))
    return timed(lambda: subprocess.run(words, capture_output=True))[0]


def real_fits() -> Iterator[Row]:
    import mirt

    matrices = {
        "AppWorld, with groups": real_appworld(),
        "MMLU": irt.read(real("matrices/mmlu/responses.csv.gz")),
    }
    for name, matrix in matrices.items():
        coded = matrix.wide().to_numpy(int)
        theirs = timed(
            lambda coded=coded: mirt.fit_mirt(coded, model="2PL", compute_standard_errors=False), 3
        )[0]
        for model in ("2pl", "auto"):
            ours, fit = timed(lambda matrix=matrix, model=model: irt.fit(replace(matrix), model), 3)
            what = f"{name}, {model}: {fit.details['iterations']} iterations"
            yield _row(what, ours, "mirt's 2PL", theirs)
