"""Grades models' programs for APPS, a benchmark of programming problems.

A *subject* is a model or an agent, and its *run* is all of its programs. It may have several for
one problem, which are its *samples*. Each run gets a folder of results in the format of APPS's own
grading script, which `irt.read_apps` reads.
"""

import json
import platform
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from irt import progress
from irt.errors import IrtError, notify, option, without_notices
from irt.grading.checkers import Checker, digest_of, read_checkers
from irt.grading.generations import Generations, read_generations
from irt.grading.official.differences import Difference, difference_between, summary
from irt.grading.official.testing import OFFICIAL_TIMEOUT
from irt.grading.replies import program_in
from irt.grading.scheduling import Job, Workers, run_jobs
from irt.grading.settings import Settings
from irt.grading.testing import cases_under
from irt.grading.verdicts import Verdict
from irt.io.jsonfiles import write_json
from irt.io.outputs import Output, Request, check_folder, writing_folder
from irt.io.paths import PathLike
from irt.readers.apps.ids import Renumbering
from irt.readers.apps.problems import locate_problems, stream_problems
from irt.readers.apps.runs import (
    FAILURES_FILE,
    GRADER_FILE,
    PROGRAMS_FILE,
    REASONS_FILE,
    RESULTS_FILE,
)
from irt.text.phrases import count, listing
from irt.text.spreadsheet import save_csv

DIFFERENCES_FILE = "differences.csv"


class _Graded(NamedTuple):
    program: str
    verdict: Verdict


GradedRun = dict[int, list[_Graded]]  # the samples, by problem number


class _Attempt(NamedTuple):
    """Which program a job is for."""

    subject: str
    problem: int
    sample: int
    program: str


def grade_runs(
    generations_path: PathLike,
    problems_path: PathLike,
    folder: Path,
    *,
    split: str,
    true_ids: Path | None,
    checkers_folder: PathLike | None,
    settings: Settings,
    workers: Workers,
    force: bool,
) -> pd.DataFrame:
    """Grade every run into `folder`, and return each subject's counts, as `irt.grade` describes."""
    renumber = Renumbering(true_ids)
    problems = locate_problems(problems_path, split)
    generations = read_generations(generations_path, renumber, split, problems)
    output = Output("results", force=force, request=Request("grade", [generations_path, split]))
    for run in generations.values():
        check_folder(folder / run.folder, output)
    checkers = read_checkers(checkers_folder)
    _notice_unused(checkers, generations)

    def grade_under(rules: Settings, description: str) -> dict[str, GradedRun]:
        jobs = _jobs(generations, problems, split, checkers, rules)
        return _graded_runs(generations, run_jobs(jobs, rules, workers, folder), description)

    _notice_other_timeout(settings)
    runs = grade_under(settings, "Grading")
    differences = {}
    if settings.official:
        with without_notices():  # They would be the same again.
            default_runs = grade_under(
                replace(settings, official=False), "Grading by default rules"
            )
        differences = {
            subject: _differences(runs[subject], default_runs[subject]) for subject in runs
        }

    conditions = _conditions(settings, split, checkers, workers)
    for subject, graded_run in runs.items():
        name = generations[subject].folder
        with writing_folder(folder / name, output) as scratch:
            # The folder's name stands for the subject's, unless that had to be altered.
            record = conditions if name == subject else conditions | {"subject": subject}
            _write_run(scratch, graded_run, record)
            if settings.official:
                table = pd.DataFrame(differences[subject], columns=Difference._fields)
                save_csv(table, scratch / DIFFERENCES_FILE)

    counts = {subject: _counts(graded_run) for subject, graded_run in runs.items()}
    table = pd.DataFrame.from_dict(counts, orient="index").rename_axis("subject")
    if settings.official:
        table["n_differing"] = [len(differences[subject]) for subject in runs]
        notify(summary(list(chain(*differences.values())), table["n_responses"].sum()))
    return table


def _notice_unused(checkers: dict[int, Checker], generations: Generations) -> None:
    attempted = {number for run in generations.values() for number in run.replies}
    unused = [checker.name for number, checker in checkers.items() if number not in attempted]
    if unused:
        notify(f"No program is for the problem of {listing(unused)}.")


def _notice_other_timeout(settings: Settings) -> None:
    if settings.official and settings.timeout != OFFICIAL_TIMEOUT:
        notify(
            f"A test gets {settings.timeout:g} s, and not the official {OFFICIAL_TIMEOUT} s. The "
            "limit on all tests changes in proportion, so a slow program's verdict may differ from "
            "the official one."
        )


def _graded_runs(
    generations: Generations, verdicts: Iterable[tuple[_Attempt, Verdict]], description: str
) -> dict[str, GradedRun]:
    """Wait for the verdicts, which come in any order, and sort them into runs."""
    finished = {}
    n_programs = sum(
        len(samples) for run in generations.values() for samples in run.replies.values()
    )
    with progress.step(description, n_programs) as advance:
        for attempt, verdict in verdicts:
            finished[attempt] = verdict
            advance(1)
    runs: dict[str, GradedRun] = {subject: defaultdict(list) for subject in generations}
    for attempt in sorted(finished):
        runs[attempt.subject][attempt.problem].append(_Graded(attempt.program, finished[attempt]))
    return runs


def _differences(official_run: GradedRun, default_run: GradedRun) -> list[Difference]:
    differences = []
    for number, samples in official_run.items():
        pairs = zip(samples, default_run[number], strict=True)
        for sample, (official, default) in enumerate(pairs, 1):
            difference = difference_between(official.verdict, default.verdict, number, sample)
            if difference:
                differences.append(difference)
    return differences


def _jobs(
    generations: Generations,
    problems: Path,
    split: str,
    checkers: dict[int, Checker],
    settings: Settings,
) -> Iterator[Job[_Attempt]]:
    """Yield a job for each program whose problem has tests. Problems are read one at a time."""
    wanted = {
        number for run in generations.values() for number, samples in run.replies.items() if samples
    }
    tested = set()
    untested = set()
    for problem in stream_problems(problems, wanted):
        if problem.number in tested or problem.number in untested:
            continue  # If the file has a problem twice, the first counts.
        cases = cases_under(settings, problem, checkers.get(problem.number))
        if not cases:
            untested.add(problem.number)
            continue
        tested.add(problem.number)
        for subject, run in generations.items():
            for sample, reply in enumerate(run.replies.get(problem.number, ())):
                program = program_in(reply, cases[0].function)
                yield Job(_Attempt(subject, problem.number, sample, program), [program], cases)

    if not tested:
        raise IrtError(
            f"{problems} has tests for none of the generated {split} problems. Check it and "
            f"{option('split')}."
        )
    _notice_unobserved(wanted - tested - untested, f"not in {problems}")
    _notice_unobserved(untested, "with no tests")


def _notice_unobserved(numbers: set[int], cause: str) -> None:
    if numbers:
        notify(
            f"Left unobserved {count(len(numbers), 'problem')} {cause}: {listing(sorted(numbers))}."
        )


def _conditions(
    settings: Settings, split: str, checkers: dict[int, Checker], workers: Workers
) -> dict[str, object]:
    """Return what is recorded of how a run was graded, since it can change the verdicts."""
    conditions = asdict(settings)
    if not settings.official:
        del conditions["official"]  # Saved gradings that do not mention it then still match.
    conditions["split"] = split
    conditions["python"] = ".".join(platform.python_version_tuple()[:2])
    if checkers:
        conditions["checkers"] = digest_of(checkers)
    if workers.scheduler is None and platform.system() == "Darwin":
        conditions["memory"] = None  # macOS enforces no limit.
    return conditions


def _write_run(folder: Path, run: GradedRun, conditions: dict[str, object]) -> None:
    results = {}
    reasons = {}
    failures = {}
    programs = {}
    for number, samples in run.items():
        verdicts = [sample.verdict for sample in samples]
        programs[number] = [sample.program for sample in samples]
        results[number] = [verdict.results for verdict in verdicts]
        reasons[number] = [verdict.reason for verdict in verdicts]
        failures[number] = [verdict.failures for verdict in verdicts]
    write_json(folder / GRADER_FILE, conditions)
    write_json(folder / PROGRAMS_FILE, programs)
    write_json(folder / REASONS_FILE, reasons)
    # These two have an entry for each test, so they are not indented.
    (folder / FAILURES_FILE).write_text(json.dumps(failures))
    (folder / RESULTS_FILE).write_text(json.dumps(results))


def _counts(run: GradedRun) -> dict[str, int]:
    verdicts = [sample.verdict for samples in run.values() for sample in samples]
    return {
        "n_items": len(run),
        "n_successes": sum(verdict.passed for verdict in verdicts),
        "n_responses": len(verdicts),
    }
