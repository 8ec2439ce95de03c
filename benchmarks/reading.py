"""Building a matrix from a long CSV, beside pandas reading the same file."""

import tempfile
from collections.abc import Iterator

import pandas as pd

import irt
from benchmarks.common import Row, cost, isolated, matrix_of, peak_megabytes, simulate, timed


def long_csv() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        for n_subjects in (50, 500):
            table = matrix_of(simulate(n_subjects, 10_000)[0]).responses.drop(columns="trial")
            for role, prefix in (("subject", "lab/model-"), ("item", "bench/task-")):
                table[role] = table[role].cat.rename_categories(
                    lambda name, prefix=prefix: prefix + name
                )
            table.sample(frac=1, random_state=0).to_csv(f"{scratch}/long.csv", index=False)
            ours, theirs = isolated(build, scratch), isolated(read_with_pandas, scratch)
            yield {
                "Rows, shuffled": f"{len(table):,}",
                "irt: read and save": cost(*ours),
                "pandas.read_csv": cost(*theirs),
                "Ratio": f"{ours[0] / theirs[0]:.2f}",
            }


def build(folder: str) -> tuple[float, float]:
    read = irt.read
    return timed(lambda: read(f"{folder}/long.csv").save(f"{folder}/matrix"), 4)[
        0
    ], peak_megabytes()


def read_with_pandas(folder: str) -> tuple[float, float]:
    return timed(lambda: pd.read_csv(f"{folder}/long.csv"), 4)[0], peak_megabytes()
