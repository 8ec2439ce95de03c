"""What it costs to keep each test's result, and how often the audit's findings on tests are right.

Each public function yields the rows of one table of the manual.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import irt
from benchmarks.audits import precision_at
from benchmarks.common import Row, cost, isolated, real, simulate
from benchmarks.releases import earlier_commit, run_python

_N_RUNS = 30
_N_PROBLEMS = 5000
_N_TESTS = 21
_CRASHING_SHARE = 0.1  # of the failed attempts
_CRASH = -1  # as APPS writes it
_N_TIMINGS = 4
_N_PLANTED = 7
_N_PLANTINGS = 10


class _Trial(NamedTuple):
    """An audit, and the ids of the items that are known to have the fault that is looked for."""

    audited: pd.DataFrame
    flawed: pd.Index


def costs() -> Iterator[Row]:
    """Measure three commands on simulated APPS runs, here and at an earlier commit."""
    with tempfile.TemporaryDirectory() as scratch:
        isolated(_write_runs, f"{scratch}/runs")
        for command in (["build", "apps", f"{scratch}/runs", "-o"], ["audit"], ["rank"]):
            current = []
            earlier = []
            for _ in range(_N_TIMINGS):  # They take turns, so that both meet the same load.
                current.append(_measure(command, f"{scratch}/current", is_earlier=False))
                earlier.append(_measure(command, f"{scratch}/earlier", is_earlier=True))
            seconds, megabytes = min(current)
            earlier_seconds, earlier_megabytes = min(earlier)
            yield {
                "Command": command[0],
                "With tests": cost(seconds, megabytes),
                earlier_commit(): cost(earlier_seconds, earlier_megabytes),
                "Ratios": f"{seconds / earlier_seconds:.2f}, {megabytes / earlier_megabytes:.2f}",
            }


def _measure(command: list[str], matrix_folder: str, is_earlier: bool) -> tuple[float, float]:
    seconds, megabytes, *_ = run_python("-m", "irt", *command, matrix_folder, is_earlier=is_earlier)
    return seconds, megabytes


def _write_runs(folder: str) -> None:
    """Write simulated results in APPS's format. A failed attempt passes a random share of tests."""
    random = np.random.default_rng(0)
    outcomes, _, _ = simulate(_N_RUNS, _N_PROBLEMS)
    for run, passed in enumerate(outcomes):
        pass_rates = np.where(passed, 1, random.random(_N_PROBLEMS))
        results = (random.random((_N_PROBLEMS, _N_TESTS)) < pass_rates[:, None]).tolist()
        crashes = ~passed & (random.random(_N_PROBLEMS) < _CRASHING_SHARE)
        for problem in np.flatnonzero(crashes):
            results[problem] = [True if is_pass else _CRASH for is_pass in results[problem]]
        samples_by_problem = {problem: [sample] for problem, sample in enumerate(results)}
        path = Path(folder, f"run-{run}", "all_results.json")
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(samples_by_problem))


def findings() -> Iterator[Row]:
    """Hold `several_outputs` against labels, and `faulty_test` against planted faults."""
    problems = real("apps/grading/train.jsonl")
    labels = pd.read_csv(real("apps/grading/several-outputs.csv"), index_col="item")
    with tempfile.TemporaryDirectory() as scratch:
        irt.grade(real("apps/grading/programs"), problems, scratch, split="train", timeout=1)
        audited = irt.audit(irt.read_apps(scratch, problems=problems))
    yield _row("several_outputs", [_Trial(audited, labels.index[labels["several_outputs"] == 1])])

    sound = irt.read_apps(real("apps/per-test-runs"), split="train").tests
    yield _row("faulty_test", [_with_faults_planted(sound, seed) for seed in range(_N_PLANTINGS)])


def _with_faults_planted(results: pd.DataFrame, seed: int) -> _Trial:
    """Make every attempt fail one random test in each of seven random problems, and audit that."""
    tests = results[["item", "test"]]
    shuffled = tests.drop_duplicates().sample(frac=1, random_state=seed)
    faulty = shuffled.drop_duplicates("item").sample(_N_PLANTED, random_state=seed)
    is_faulty = pd.MultiIndex.from_frame(tests).isin(list(faulty.itertuples(index=False)))
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "tests.parquet")
        results.assign(passed=results["passed"] & ~is_faulty).to_parquet(path)
        audited = irt.audit(irt.read_table(path, test_column="test"))
    return _Trial(audited, pd.Index(faulty["item"]))


def _row(finding: str, trials: list[_Trial]) -> Row:
    """Add up the finding's hits, beside those of as many items with the lowest solve rate."""
    counts = []
    for audited, flawed in trials:
        is_flagged = audited["findings"].map(lambda item_findings: finding in item_findings)
        is_flawed = pd.Series(audited.index.isin(flawed), audited.index)
        n_flagged = int(is_flagged.sum())
        by_solve_rate = precision_at(n_flagged, is_flawed, -audited["solve_rate"])
        counts.append(
            {
                "Flawed": len(flawed),
                "Flagged": n_flagged,
                "Right": (is_flagged & is_flawed).sum(),
                "Right, by solve rate": n_flagged * by_solve_rate,
            }
        )
    return {"Finding": finding, **pd.DataFrame(counts).sum().round().astype(int).to_dict()}
