"""Every matrix that the public data holds, built as a user would build it."""

import contextlib
import shlex
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.common import real
from benchmarks.record import run

# In a command, `data/` stands for the folder of the public data.
_TABLES = {
    "alpacaeval": "alpacaeval/scores.csv.gz",
    "autogpt-ci": "autogpt-ci/responses.csv.gz",
    "epoch": "epoch/scores.csv --subjects data/matrices/epoch/subjects.csv",
    "evouna-nq": "evouna-nq/responses.csv.gz --response-column response",
    "gsm8k": "gsm8k/counts.csv.gz --items data/matrices/gsm8k/items.csv",
    "gsm8k-answers": "gsm8k/answers.csv.gz --items data/matrices/gsm8k/items.csv",
    "gsm8k-openllm": "gsm8k-openllm/responses.csv",
    "humaneval-plus": "humaneval-plus/responses.csv.gz --response-column response",
    "llmdrift": "llmdrift/responses.csv.gz",
    "lsat6": "lsat6/responses.csv",
    "lsat7": "lsat7/responses.csv",
    "metabench": "metabench/responses.csv.gz",
    "mmlu": "mmlu/responses.csv.gz --items data/matrices/mmlu/items.csv.gz",
    "mmlu-confidence": "mmlu/confidence.csv.gz --items data/matrices/mmlu/items.csv.gz",
    "psn-irt-train": "psn-irt/train.csv.gz",
    "psn-irt-test": "psn-irt/test.csv.gz",
    "pythia": "pythia/responses.csv.gz",
    "swebench-lite": "swebench-lite/responses.csv",
    "swebench-verified": "swebench-verified/responses.csv",
    "terminal-bench": "terminal-bench/counts.csv",
    "terminal-bench-runs": "terminal-bench/ten-runs.csv",
    "wildbench": "wildbench/scores.csv.gz --min-score 1 --max-score 10",
}
_OTHERS = {
    "appworld": "build appworld data/appworld/leaderboard --tasks data/appworld/data.bundle",
    "appworld-own": "build appworld data/appworld/own-runs.bundle",
    "appworld-repeats": "build table data/appworld/repeats.csv",
    "appworld-later": "build table data/appworld/later-agents.csv.gz",
    "appworld-requirements": "build table data/appworld/requirements.csv.gz --test-column test",
    "appworld-both": "merge appworld appworld-later",
    "apps-train": "build apps data/apps/train-runs --split train",
    "apps-tests": "build apps data/apps/per-test-runs --split train",
    "apps-test": "build apps data/apps/test-runs",
    "science": "build table science.csv --min-score 1 --max-score 4",
    "verbal": "build table verbal.csv --subjects verbal-people.csv",
}
_SUITES = ("helm-lite", "medical")


@contextlib.contextmanager
def built_matrices() -> Iterator[list[str]]:
    """Build them all in a new working folder, and give their names."""
    data = real("matrices").parent.resolve()
    with TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        _name_the_people(data)
        commands = _commands(data)
        for name, command in commands.items():
            with_paths = command.replace(" data/", f" {shlex.quote(str(data))}/")
            said = run(f"{with_paths} -o {name}")
            if "\nstatus 0\n" not in said:
                raise RuntimeError(said)
        yield list(commands)


def _commands(data: Path) -> dict[str, str]:
    commands = {name: f"build table data/matrices/{table}" for name, table in _TABLES.items()}
    for suite in _SUITES:
        names = sorted(file.name for file in (data / "matrices" / suite).glob("*.csv.gz"))
        files = {name.partition(".")[0]: f"data/matrices/{suite}/{name}" for name in names}
        commands |= {f"{suite}-{name}": f"build table {file}" for name, file in files.items()}
        commands[suite] = f"merge --suite {' '.join(files.values())}"
    return commands | _OTHERS


def _name_the_people(data: Path) -> None:
    """Write copies of the two tables of people's answers, whose rows have no ids."""
    science = pd.read_csv(data / "matrices/science/responses.csv.gz")
    science.to_csv("science.csv", index_label="subject")
    verbal = pd.read_csv(data / "matrices/verbal/responses.csv.gz")
    is_item = verbal.columns.str.match(r"S\d")
    verbal.loc[:, is_item].to_csv("verbal.csv", index_label="subject")
    verbal.loc[:, ~is_item].to_csv("verbal-people.csv", index_label="subject")
