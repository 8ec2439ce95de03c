"""The grader: a trivial test beside a bare fork, and real programs beside an earlier commit."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import Row, real, timed
from benchmarks.releases import earlier_commit, run_python
from irt.grading.sandbox import Sandbox
from irt.grading.settings import Settings

N_TESTS = 500
_FORKS = f"""
import os, time
start = time.perf_counter()
for _ in range({N_TESTS}):
    os.fork() or os._exit(0)
    os.wait()
print(time.perf_counter() - start)
"""


def trivial() -> Iterator[Row]:
    def start() -> None:
        with Sandbox("", Settings()):
            pass

    with Sandbox("print(sum(range(int(input()))))", Settings()) as sandbox:
        sandbox.ask({"compile_only": True})
        seconds, replies = timed(lambda: [sandbox.ask({"stdin": "4"}) for _ in range(N_TESTS)], 5)
    assert {reply["stdout"] for reply in replies} == {"6\n"}
    fork = min(float(run_python("-S", "-c", _FORKS)[2]) for _ in range(3))
    yield {
        "A trivial test": f"{1000 * seconds / N_TESTS:.1f} ms",
        "A bare fork and wait": f"{1000 * fork / N_TESTS:.1f} ms",
        "Ratio": f"{seconds / fork:.1f}",
        "Starting a sandbox": f"{1000 * timed(start, 2)[0]:.0f} ms",
    }


def programs() -> Iterator[Row]:
    source, seconds, verdicts = real("apps/grading").resolve(), [], []
    for is_earlier in (False, True):
        with tempfile.TemporaryDirectory() as scratch:
            words = (
                "grade",
                source / "programs",
                "--problems",
                source / "train.jsonl",
                "--split",
                "train",
                "-o",
                scratch,
            )
            seconds.append(run_python("-m", "irt", *words, is_earlier=is_earlier)[0])
            files = sorted(Path(scratch).rglob("all_results.json"))
            verdicts.append(
                [
                    one
                    for file in files
                    for own in json.loads(file.read_text()).values()
                    for one in own
                ]
            )
    yield {
        "Programs": f"{len(verdicts[0]):,}",
        "Now": f"{seconds[0]:.0f} s",
        earlier_commit(): f"{seconds[1]:.0f} s",
        "Times as fast": f"{seconds[1] / seconds[0]:.1f}",
        "With other results": str(sum(new != old for new, old in zip(*verdicts, strict=True))),
    }
