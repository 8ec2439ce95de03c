"""Makes matrices/apps-train. Usage: python scripts/make_apps_example.py RUNS PROBLEMS OUTPUT"""

import re
import sys
from dataclasses import replace

import pandas as pd

import irt

CREDIT = (
    "APPS is by Hendrycks et al. (2021). The runs are from the repositories "
    "Md-Ashraful-Pramanik/MapCoder and 10kH/SolidCoder, under the MIT licence."
)
DESCRIPTION = (
    "Five language models under several prompting methods, on 128 APPS train problems. The grader "
    "of these runs fails every answer to 60 of the problems, so the accuracies are too low."
)


def parts_of(run: str) -> tuple[str, str]:
    """The scaffold and the llm, from either repository's way of naming a run."""
    if match := re.fullmatch(r"(ChatGPT|GPT4-Turbo)-([A-Za-z]+)-.*", run):
        return match[2], match[1]
    scaffold, llm, *_ = run.split("/")
    return scaffold, llm


def main(runs: str, problems: str, output: str) -> None:
    matrix = irt.read_apps(runs, split="train", problems=problems)
    parts = {run: parts_of(run) for run in matrix.subjects.index}
    matrix = matrix.rename({run: "/".join(pair) for run, pair in parts.items()})
    subjects = pd.DataFrame(parts.values(), map("/".join, parts.values()), ["scaffold", "llm"])
    matrix = replace(matrix, subjects=matrix.subjects[[]], items=matrix.items[["tier"]])
    matrix.with_columns(subjects=subjects).with_facts(
        name="APPS train", description=DESCRIPTION, credit=CREDIT, licence="mit"
    ).save(output, force=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
