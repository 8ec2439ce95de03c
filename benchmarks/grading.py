"""The grader beside one that starts a fresh sandbox and interpreter for every test."""

import json
import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import irt
from benchmarks.common import Row, timed
from irt.grading.sandbox import Sandbox
from irt.grading.settings import Settings

N_PROGRAMS, N_TESTS = 40, 21  # APPS's test split averages 21 tests a problem.
PROGRAM = "print(sum(range(int(input()))))"


def rates() -> Iterator[Row]:
    tests = {
        "inputs": [f"{k}\n" for k in range(N_TESTS)],
        "outputs": [f"{sum(range(k))}\n" for k in range(N_TESTS)],
    }
    programs = [f"{PROGRAM}  # {k}" for k in range(N_PROGRAMS)]

    def alone(k: int) -> bool:
        with Sandbox(programs[k // N_TESTS], Settings()) as sandbox:
            return (
                sandbox.ask({"stdin": tests["inputs"][k % N_TESTS]})["stdout"]
                == tests["outputs"][k % N_TESTS]
            )

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        baseline, all_passed = timed(lambda: all(pool.map(alone, range(N_PROGRAMS * N_TESTS))))
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "p.jsonl").write_text(
            json.dumps({"id": 0, "question": "", "input_output": tests})
        )
        Path(scratch, "m.json").write_text(json.dumps({"0": programs}))
        grade = irt.grade
        seconds, table = timed(
            lambda: grade(f"{scratch}/m.json", f"{scratch}/p.jsonl", f"{scratch}/out")
        )
    assert all_passed
    assert table["n_successes"].item() == N_PROGRAMS
    yield {
        "irt, tests a second": f"{N_PROGRAMS * N_TESTS / seconds:.0f}",
        "A sandbox for each test": f"{N_PROGRAMS * N_TESTS / baseline:.0f}",
        "Times faster": f"{baseline / seconds:.1f}",
    }
