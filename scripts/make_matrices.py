"""Makes the real results in `matrices/`, which hold ids and outcomes and no task's text.

Usage: python scripts/make_matrices.py DATA [NAME...]

DATA is a folder of the public results. matrices/README.md says where each file comes from.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

import irt

MATRICES = Path(__file__).resolve().parents[1] / "matrices"

APPS_CREDIT = (
    "APPS is by Hendrycks et al. (2021). The {} are from the repositories "
    "Md-Ashraful-Pramanik/MapCoder and 10kH/SolidCoder, under the MIT licence."
)


def swebench_verified(data: Path) -> irt.ResponseMatrix:
    matrix = irt.read_table(data / "matrices/swebench-verified/responses.csv")
    # A submission's id starts with its date, and a task's id is <owner>__<repository>-<number>.
    submissions = matrix.subjects.index.to_series()
    dates = pd.to_datetime(submissions.str[:8]).dt.strftime("%Y-%m-%d")
    repos = matrix.items.index.to_series().str.extract(r"__(?P<repo>.+)-\d+$")
    matrix = matrix.with_columns(subjects=dates.to_frame("date"), items=repos)
    return matrix.with_facts(
        name="SWE-bench Verified",
        description=(
            "Coding agents on 500 issues from twelve Python repositories, as submitted to the "
            "SWE-bench leaderboard from October 2023 to December 2025."
        ),
        credit=(
            "SWE-bench is by Jimenez et al. (2024), and OpenAI's annotators chose the Verified "
            "tasks. The results are the submitters' own, as collected in the repository "
            "dariakryvosheieva/agent-psychometrics, under the MIT licence."
        ),
        licence="mit",
        subject_type="agent",
        domains=("coding",),
        links={"source": "https://github.com/SWE-bench/experiments"},
    )


def apps_tests(data: Path) -> irt.ResponseMatrix:
    matrix = _read_apps(data / "apps/per-test-runs", data / "apps/grading/train.jsonl")
    parts = {run: tuple(run.split("_")) for run in matrix.subjects.index}
    return _named_by(parts, matrix).with_facts(
        name="APPS tests",
        description=(
            "Five language models under several prompting methods, on 49 APPS train problems. "
            "Each program was run on each of its problem's tests by irt grade, with 2 s a test."
        ),
        credit=APPS_CREDIT.format("programs"),
        licence="mit",
    )


def apps_train(data: Path) -> irt.ResponseMatrix:
    matrix = _read_apps(data / "apps/train-runs", data / "apps/selected150.jsonl")
    parts = {run: _scaffold_and_llm(run) for run in matrix.subjects.index}
    return _named_by(parts, matrix).with_facts(
        name="APPS train",
        description=(
            "Five language models under several prompting methods, on 128 APPS train problems. "
            "The grader of these runs fails every answer to 60 of the problems, so the accuracies "
            "are too low."
        ),
        credit=APPS_CREDIT.format("runs"),
        licence="mit",
    )


def _read_apps(runs: Path, problems: Path) -> irt.ResponseMatrix:
    """Read the runs. Take only the tiers from the problems, and not their text or their tests."""
    tiers = irt.read_apps(runs, split="train", problems=problems).items[["tier"]]
    return replace(irt.read_apps(runs, split="train"), items=tiers)


def _scaffold_and_llm(run: str) -> tuple[str, ...]:
    """Read a run's name, which each of the two repositories writes in its own way."""
    match = re.fullmatch(r"(?P<llm>ChatGPT|GPT4-Turbo)-(?P<scaffold>[A-Za-z]+)-.*", run)
    if match:
        return match["scaffold"], match["llm"]
    scaffold, llm, *_ = run.split("/")
    return scaffold, llm


def _named_by(parts: dict[str, tuple[str, ...]], matrix: irt.ResponseMatrix) -> irt.ResponseMatrix:
    """Name each run by its `parts`: a scaffold and an llm."""
    new_ids = {run: "/".join(pair) for run, pair in parts.items()}
    subjects = pd.DataFrame(parts.values(), index=new_ids.values(), columns=["scaffold", "llm"])
    matrix = matrix.rename(new_ids)
    matrix = replace(matrix, subjects=matrix.subjects[[]])
    return matrix.with_columns(subjects=subjects)


MAKERS = {
    "swebench-verified": swebench_verified,
    "apps-tests": apps_tests,
    "apps-train": apps_train,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MAKERS))
    arguments = parser.parse_args()
    for name in arguments.names or MAKERS:
        MAKERS[name](arguments.data).save(MATRICES / name, force=True)
