"""Grades the *references* of APPS: the solutions that come with the benchmark.

APPS is a benchmark of programming problems. If every reference fails a problem's tests, the problem
may be broken. `irt audit` reads the table that is written here to find those.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from irt import progress
from irt.errors import IrtError
from irt.grading.checkers import Checker, read_checkers
from irt.grading.scheduling import Job, Workers, run_jobs
from irt.grading.settings import Settings
from irt.grading.testing import cases_under
from irt.grading.verdicts import Verdict
from irt.io import jsonfiles
from irt.io.outputs import Output, Request, writing_file
from irt.io.paths import PathLike
from irt.readers.apps.ids import item_id
from irt.readers.apps.problems import Problem, locate_problems, stream_problems
from irt.text.spreadsheet import save_csv


@dataclass
class _Row:
    """One problem's row of the table.

    Attributes:
        verdict: "passes" if some reference does. Otherwise "all fail", "cannot run" (one failed
            on an import, which may be no fault of the problem), "no reference" or "no tests".
        n_references: How many references the problem has.
        reason: Why a reference failed, if none passed.
        n_rejected: How many gave another output than the expected one. They are tried in turn
            until one passes, each up to its first failure.
    """

    verdict: str
    n_references: int
    reason: str = ""
    n_rejected: int = 0


def grade_reference_solutions(
    problems_path: PathLike,
    folder: Path,
    *,
    split: str,
    checkers_folder: PathLike | None,
    settings: Settings,
    workers: Workers,
    force: bool,
) -> pd.DataFrame:
    """Return a table with a `_Row` for each problem, and write it to `references.csv`."""
    problems = locate_problems(problems_path, split)
    checkers = read_checkers(checkers_folder)

    rows: dict[str, _Row] = {}
    jobs = _jobs(problems, split, checkers, settings, rows)
    with progress.step("Grading references") as advance:
        for item, verdict in run_jobs(jobs, settings, workers, folder):
            n_references = rows[item].n_references
            rows[item] = _Row(_in_words(verdict), n_references, verdict.reason, verdict.n_rejected)
            advance(1)
    if all(row.verdict == "no tests" for row in rows.values()):
        raise IrtError(f"No problem in {problems} has tests. Give problems with input_output.")

    fields = {item: asdict(row) for item, row in rows.items()}
    table = pd.DataFrame.from_dict(fields, orient="index").rename_axis("item").sort_index()
    request = Request("grade", [problems_path, split])
    output = Output("table of references", force=force, request=request)
    with writing_file(folder / "references.csv", output) as scratch:
        save_csv(table.reset_index(), scratch)
    return table


def _jobs(
    problems: Path,
    split: str,
    checkers: dict[int, Checker],
    settings: Settings,
    rows: dict[str, _Row],
) -> Iterator[Job[str]]:
    """Yield a job for each problem that has both tests and references.

    The problems are too large to read twice, so `rows` gains each one as it goes by, with the
    verdict that stands if it gets no job.
    """
    for problem in stream_problems(problems):
        item = item_id(split, problem.number)
        references = _references_of(problem)
        cases = cases_under(settings, problem, checkers.get(problem.number))
        rows[item] = _Row("no reference" if cases else "no tests", len(references))
        if cases and references:
            yield Job(item, references, cases, runs_every_test=False)


def _references_of(problem: Problem) -> list[str]:
    with jsonfiles.shaped_like(problem.place, "an APPS problem with a list of solutions"):
        solutions = problem.parse_solutions()
        return [solution.replace("\r\n", "\n") for solution in solutions]


def _in_words(verdict: Verdict) -> str:
    if verdict.passed:
        return "passes"
    return "cannot run" if verdict.lacks_a_module else "all fail"
