"""Run every command that takes a matrix, on every matrix of the public data.

    scripts/sweep [WORD...]

It fails on a traceback, and on any fit that has not settled, even one that a command makes only for
its own use. A command may refuse a matrix, as `trend` does one without dates, and each reason is
counted. Words keep only the matrices whose name has one of them.

`judge` is left out, since it needs a provider, and `grade` takes programs and no matrix.
"""

import re
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import irt
from benchmarks.public_matrices import built_matrices
from benchmarks.record import run
from irt.models import estimation

_REFUSED = 2
_FAULT = 3


def commands_for(name: str) -> Iterator[str]:
    """Yield the commands for one matrix, which write only under `out`."""
    matrix = irt.read(name)
    subjects = matrix.subjects.index
    first = shlex.quote(subjects[0])
    last = shlex.quote(subjects[-1])
    n_chosen = max(len(matrix.items) // 5, 1) if len(matrix.items) < 250 else 50
    Path("out/verdicts.csv").write_text(f'item,verdict\n"{matrix.items.index[0]}",drop\n')
    matrix.subjects[[]].assign(half=[n % 2 for n in range(len(subjects))]).to_csv("out/halves.csv")

    yield f"fit {name} -o out/fit --plots out/plots"
    for model in ("rasch", "2pl", "3pl", "4pl"):
        yield f"fit {name} --model {model} --items"
    if matrix.benchmark.scale.has_scores:
        yield f"fit {name} --model graded"
    yield f"fit {name} --anchor out/fit"
    yield f"rank {name} --metric ability --fit out/fit"
    for command in (
        "rank",
        "validate",
        "health",
        "audit",
        "failures",
        "sample",
        "similar",
        "power",
        "trend",
    ):
        yield f"{command} {name}"
    yield f"explain {name}"
    yield f"compare {name} {first} {last}"
    yield f"label {name} -n 5 -o out/labels.csv"
    yield f"review {name} --sheet 5 -o out/review.csv"
    yield f"revise {name} out/verdicts.csv -o out/revised"
    yield f"merge {name} --subjects out/halves.csv -o out/halved"
    yield "dif out/halved --by half --focal 1"
    yield f"report {name} -o out/report.html"
    yield f"heatmap {name} -o out/heatmap.png"
    yield f"gallery {name} -o out/gallery"
    yield f"export {name} --where subject={first} --to csv -o out/one.csv"
    yield "add out/history out/one.csv --date 2025-01-31"
    yield f"publish {name} owner/name --dry-run out/dataset"
    yield f"select {name} -n {n_chosen} -o out/selected"
    yield f"shorten {name} -n {n_chosen} -o out/bank"
    yield "score out/bank out/one.csv"
    yield "propose out/bank -n 3"


def main(words: list[str]) -> int:
    """Print each fault and a count of the refusals, and return the exit status."""
    faults = []
    refusals: Counter[str] = Counter()
    are_settled: list[bool] = []
    fit_em = estimation.fit_em

    def watched_fit(*arguments: Any) -> Any:
        estimates = fit_em(*arguments)
        are_settled.append(not estimates.advice)
        return estimates

    n_commands = 0
    with built_matrices() as names, patch.object(estimation, "fit_em", watched_fit):
        chosen = [name for name in names if not words or any(word in name for word in words)]
        for name in chosen:
            shutil.rmtree("out", ignore_errors=True)
            Path("out").mkdir()
            for command in commands_for(name):
                n_commands += 1
                n_earlier_fits = len(are_settled)
                said = run(command)
                if f"\nstatus {_FAULT}\n" in said or "Traceback" in said or "Warning:" in said:
                    faults.append(said)
                elif not all(are_settled[n_earlier_fits:]):
                    faults.append(f"$ irt {command}\nA fit had not settled.")
                elif f"\nstatus {_REFUSED}\n" in said:
                    refusals[f"{command.split()[0]}: {_reason(said)}"] += 1
            print(f"{name}: {len(faults)} faults so far", file=sys.stderr, flush=True)

    print(*(f"{n:3} x {reason}" for reason, n in sorted(refusals.items())), *faults, sep="\n")
    print(
        f"{n_commands:,} commands on {len(chosen)} matrices made {len(are_settled):,} fits, with "
        f"{refusals.total()} refusals and {len(faults)} faults."
    )
    return int(bool(faults))


def _reason(said: str) -> str:
    """Return the start of the error, without the numbers in which like ones differ."""
    error = " ".join(said.partition("Error: ")[2].split())
    return re.sub(r"\d[\d,.]*", "N", error)[:90]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
