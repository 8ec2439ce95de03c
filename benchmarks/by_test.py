"""What keeping each test's result costs, and how often the flags on tests are right."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import irt
from benchmarks.audits import precision_at
from benchmarks.common import Row, cost, isolated, real, simulate
from benchmarks.releases import earlier_commit, run_python

N_RUNS, N_PROBLEMS, N_TESTS = 30, 5000, 21


def _write_runs(folder: str) -> None:
    random = np.random.default_rng(0)
    for k, passed in enumerate(simulate(N_RUNS, N_PROBLEMS)[0]):
        rates = np.where(passed, 1, random.random(N_PROBLEMS))[:, None]
        results = (random.random((N_PROBLEMS, N_TESTS)) < rates).tolist()
        for row in np.flatnonzero(random.random(N_PROBLEMS) < 0.1 * ~passed):
            results[row] = [one or -1 for one in results[row]]
        Path(folder, f"run-{k}").mkdir(parents=True)
        Path(folder, f"run-{k}/all_results.json").write_text(
            json.dumps({number: [one] for number, one in enumerate(results)})
        )


def costs() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        isolated(_write_runs, f"{scratch}/runs")
        for words in (["build", "apps", f"{scratch}/runs", "-o"], ["audit"], ["rank"]):
            runs = [
                run_python("-m", "irt", *words, f"{scratch}/{old}", is_earlier=old)[:2]
                for old in (False, True) * 4
            ]
            now, then = min(runs[::2]), min(runs[1::2])
            yield {
                "Command": words[0],
                "With tests": cost(*now),
                earlier_commit(): cost(*then),
                "Ratios": f"{now[0] / then[0]:.2f}, {now[1] / then[1]:.2f}",
            }


def flags() -> Iterator[Row]:
    """The solve rate's list is as long as the flag's."""
    problems = real("apps/grading/train.jsonl")
    several = pd.read_csv(real("apps/grading/several-outputs.csv"), index_col="item")
    with tempfile.TemporaryDirectory() as scratch:
        irt.grade(real("apps/grading/programs"), problems, scratch, split="train", timeout=1)
        audited = irt.audit(irt.read_apps(scratch, problems=problems))
    yield _row("several_outputs", [(audited, several.index[several["several_outputs"] == 1])])
    sound = irt.read_apps(real("apps/per-test-runs"), split="train").tests
    yield _row("faulty_test", [_planted(sound, seed) for seed in range(10)])


def _planted(tests: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.Index]:
    """In seven problems, every attempt is made to fail one test."""
    pairs = tests[["item", "test"]].drop_duplicates().sample(frac=1, random_state=seed)
    chosen = pairs.drop_duplicates("item").sample(7, random_state=seed)
    is_faulty = pd.MultiIndex.from_frame(tests[["item", "test"]]).isin(
        list(chosen.itertuples(False))
    )
    with tempfile.TemporaryDirectory() as scratch:
        tests.assign(passed=tests["passed"] & ~is_faulty).to_parquet(path := f"{scratch}/t.parquet")
        return irt.audit(irt.read_table(path, test_column="test")), pd.Index(chosen["item"])


def _row(flag: str, trials: list[tuple[pd.DataFrame, pd.Index]]) -> Row:
    counts = np.zeros(4)
    for audited, flawed in trials:
        is_flagged = audited["findings"].map(lambda own: flag in own)
        is_flawed = pd.Series(audited.index.isin(flawed), audited.index)
        n = int(is_flagged.sum())
        by_rate = n * precision_at(n, is_flawed, -audited["solve_rate"])
        counts += len(flawed), n, (is_flagged & is_flawed).sum(), by_rate
    return {"Flag": flag} | dict(
        zip(
            ("Flawed", "Flagged", "Right", "Right, by solve rate"),
            counts.round().astype(int),
            strict=True,
        )
    )
