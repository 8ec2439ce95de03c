"""Times a trivial test beside a bare fork, and real programs beside an earlier commit."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import irt
from benchmarks.common import Row, real, timed
from benchmarks.releases import earlier_commit, run_python
from irt.grading.sandbox import Sandbox
from irt.grading.settings import Settings

N_TESTS = 500
_TIME_BARE_FORKS = f"""
import os, time
start = time.perf_counter()
for _ in range({N_TESTS}):
    if os.fork() == 0:
        os._exit(0)
    os.wait()
print(time.perf_counter() - start)
"""


class _Grading(NamedTuple):
    """How long a grading took, and each program's results on its tests."""

    seconds: float
    results: list[list[bool | int]]


def trivial() -> Iterator[Row]:
    """Measure what the grader adds to each test, beyond the fork that any grader needs."""
    request = json.dumps({"stdin": "4"})
    with Sandbox("print(sum(range(int(input()))))", Settings()) as sandbox:
        sandbox.ask(json.dumps({"compile_only": True}))
        test_seconds, replies = timed(lambda: [sandbox.ask(request) for _ in range(N_TESTS)], 5)
    assert {reply.stdout for reply in replies} == {"6\n"}
    fork_seconds = min(_time_bare_forks() for _ in range(3))
    start_seconds, _ = timed(lambda: Sandbox("", Settings()).close(), 2)
    yield {
        "A trivial test": f"{1000 * test_seconds / N_TESTS:.1f} ms",
        "A bare fork and wait": f"{1000 * fork_seconds / N_TESTS:.1f} ms",
        "Ratio": f"{test_seconds / fork_seconds:.1f}",
        "Starting a sandbox": f"{1000 * start_seconds:.0f} ms",
    }


def programs() -> Iterator[Row]:
    """Grade real programs with this commit and an earlier one, and compare time and results."""
    now = _grade_real_programs(is_earlier=False)
    earlier = _grade_real_programs(is_earlier=True)
    n_different = sum(new != old for new, old in zip(now.results, earlier.results, strict=True))
    yield {
        "Programs": f"{len(now.results):,}",
        "Now": f"{now.seconds:.0f} s",
        earlier_commit(): f"{earlier.seconds:.0f} s",
        "Times as fast": f"{earlier.seconds / now.seconds:.1f}",
        "With other results": str(n_different),
    }


def beside_official() -> Iterator[Row]:
    """Count the real programs on which APPS's own harness differs from our rules, by the cause."""
    source = real("apps/grading")
    with tempfile.TemporaryDirectory() as scratch:
        graded = Path(scratch, "graded")
        irt.grade(source / "programs", source / "train.jsonl", graded, split="train", official=True)
        differences = pd.concat(pd.read_csv(file) for file in graded.rglob("differences.csv"))
    counts = differences.value_counts(["passes_only", "cause"])
    for (passes_only, cause), n_programs in counts.items():
        yield {"Passes only": passes_only, "Cause": cause, "Programs": n_programs}


def _time_bare_forks() -> float:
    _, _, printed = run_python("-S", "-c", _TIME_BARE_FORKS)
    return float(printed)


def _grade_real_programs(is_earlier: bool) -> _Grading:
    source = real("apps/grading").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        command = ["-m", "irt", "grade", source / "programs", "-o", scratch]
        command += ["--problems", source / "train.jsonl", "--split", "train"]
        seconds, _, _ = run_python(*command, is_earlier=is_earlier)
        results = []
        for file in sorted(Path(scratch).rglob("all_results.json")):
            for samples in json.loads(file.read_text()).values():
                results += samples
    return _Grading(seconds, results)
