"""Runs APPS solutions against their hidden tests, in a sandbox."""

import json
import platform
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from irt import progress
from irt.errors import IrtError, notify, option
from irt.grading.cases import cases_of
from irt.grading.checkers import Checker, digest_of, read_checkers
from irt.grading.generations import Generations, read_generations
from irt.grading.judging import Verdict
from irt.grading.scheduling import Job, run_jobs
from irt.grading.settings import Settings
from irt.interface import public
from irt.io import jsonfiles
from irt.io.outputs import Output, Request, check_folder, writing_file, writing_folder
from irt.io.storage import PathLike, write_json
from irt.readers.apps import ids
from irt.readers.apps.problems import locate_problems, stream_problems
from irt.readers.apps.runs import FAILURES_FILE, GRADER_FILE, REASONS_FILE, RESULTS_FILE
from irt.text.phrases import count, listing
from irt.text.spreadsheet import save_csv

Graded = dict[int, dict[int, Verdict]]  # by problem, then by sample


@public
def grade(
    generations: PathLike,
    problems: PathLike,
    output: PathLike,
    *,
    split: ids.Split = "test",
    true_ids: PathLike | None = None,
    timeout: float = 4.0,
    memory: int = 2048,
    loose: bool = False,
    unsafe: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    checkers: PathLike | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Grade programs into `output`, a folder for each subject, which `read_apps` reads.

    Run it again with the same `output` to resume. Gives the counts of programs and passes.

    Args:
        generations: `all_codes.json`, a list of lists, JSON Lines, or a folder of such files.
        problems: The problems with their tests; `"hub"` downloads them.
        true_ids: For generations that count a subset from 0, a file of the true ids in that order;
            or the name of their tier; or `"as-given"` if their numbers are right.
        timeout, memory: CPU seconds for each test, and MiB for each process.
        loose: Compare outputs as the official harness does, which passes some wrong programs.
        unsafe: Run the programs with no sandbox, and so with full access to this machine.
        workers, scheduler: How many programs run at once, or the address of a Dask cluster.
        checkers: A folder of `<problem id>.py`, each of which decides on its problem's outputs.
        force: Replace results in `output` that are of other programs, or were edited.

    >>> tests = json.dumps({"inputs": ["2"], "outputs": ["4"]})
    >>> double = ["print(2 * int(input()))"]
    >>> problem = {"id": 0, "question": "", "input_output": tests, "solutions": double}
    >>> _ = Path("test.jsonl").write_text(json.dumps(problem))
    >>> _ = Path("a.json").write_text(json.dumps({"0": double}))
    >>> irt.grade("a.json", "test.jsonl", "graded")["n_successes"].item()
    1
    """
    ids.check_split(split)
    settings, folder = Settings(timeout, memory, loose, not unsafe), Path(output)
    renumber = ids.Renumbering(None if true_ids is None else Path(true_ids))
    source = locate_problems(problems, split)
    programs = read_generations(generations, renumber, split, source)
    results = Output("results", force=force, request=Request("grade", [generations, split]))
    for subject in programs:
        check_folder(folder / subject, results)
    own_checkers = read_checkers(checkers)
    if unused := [
        one.name
        for k, one in own_checkers.items()
        if not any(k in own for own in programs.values())
    ]:
        notify(f"No program is for the problem of {listing(unused)}.")
    jobs = _jobs(programs, source, split, own_checkers)
    graded: dict[str, Graded] = {subject: defaultdict(dict) for subject in programs}
    total = sum(len(samples) for own in programs.values() for samples in own.values())
    with progress.step("Grading", total) as advance:
        for (subject, number, sample), verdict in run_jobs(
            jobs, settings, folder, workers, scheduler
        ):
            graded[subject][number][sample] = verdict
            advance(1)
    recorded = _recorded_settings(settings, split, own_checkers, is_local=scheduler is None)
    rows = {}
    for subject, own in graded.items():
        with writing_folder(folder / subject, results) as scratch:
            _write_run(scratch, own, recorded)
        verdicts = [verdict for samples in own.values() for verdict in samples.values()]
        rows[subject] = {
            "n_items": len(own),
            "n_successes": sum(v.passed for v in verdicts),
            "n_responses": len(verdicts),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("subject")


@public
def grade_references(
    problems: PathLike,
    output: PathLike,
    *,
    split: ids.Split = "test",
    timeout: float = 4.0,
    memory: int = 2048,
    loose: bool = False,
    unsafe: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    checkers: PathLike | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Grade the data set's own solutions, and write `references.csv` into `output` for `audit`.

    Each problem's `verdict` is `passes`, `all fail`, `no tests`, `no reference`, or `cannot run`
    if a reference needs a module that the sandbox lacks. References are tried until one passes, and
    `n_rejected` counts those that gave another output than the expected one.
    The options are those of `grade`.

    >>> tests = json.dumps({"inputs": ["2"], "outputs": ["4"]})
    >>> double = ["print(2 * int(input()))"]
    >>> problem = {"id": 0, "question": "", "input_output": tests, "solutions": double}
    >>> _ = Path("test.jsonl").write_text(json.dumps(problem))
    >>> irt.grade_references("test.jsonl", "references")["verdict"].item()
    'passes'
    """
    ids.check_split(split)
    source, rows, own_checkers = locate_problems(problems, split), {}, read_checkers(checkers)

    def jobs() -> Iterator[Job]:
        for problem in stream_problems(source):
            with jsonfiles.shaped_like(problem.place, "an APPS problem with a list of solutions"):
                solutions = [
                    solution.replace("\r\n", "\n")
                    for solution in problem.parsed(problem.solutions) or []
                ]
            item, cases = (
                ids.item_id(split, problem.number),
                cases_of(problem, own_checkers.get(problem.number)),
            )
            rows[item] = {
                "verdict": "no reference" if cases else "no tests",
                "n_references": len(solutions),
                "reason": "",
                "n_rejected": 0,
            }
            if cases and solutions:
                yield Job(item, solutions, cases, thorough=False)

    with progress.step("Grading references") as advance:
        for item, verdict in run_jobs(
            jobs(), Settings(timeout, memory, loose, not unsafe), Path(output), workers, scheduler
        ):
            failure = "cannot run" if verdict.lacks_a_module else "all fail"
            rows[item] |= {
                "verdict": "passes" if verdict.passed else failure,
                "reason": verdict.reason,
                "n_rejected": verdict.n_rejected,
            }
            advance(1)
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("item").sort_index()
    if (table["verdict"] == "no tests").all():
        raise IrtError(f"No problem in {source} has tests. Give problems with input_output.")
    made = Output("table of references", force=force, request=Request("grade", [problems, split]))
    with writing_file(Path(output) / "references.csv", made) as scratch:
        save_csv(table.reset_index(), scratch)
    return table


def _recorded_settings(
    settings: Settings, split: str, checkers: dict[int, Checker], is_local: bool
) -> dict[str, object]:
    """All that could make one run's verdicts differ from another's."""
    recorded = asdict(settings)
    recorded["split"] = split
    recorded["python"] = ".".join(platform.python_version_tuple()[:2])
    if checkers:
        recorded["checkers"] = digest_of(checkers)
    if is_local and platform.system() == "Darwin":
        recorded["memory"] = None  # macOS enforces no limit.
    return recorded


def _jobs(
    programs: Generations, source: Path, split: str, checkers: dict[int, Checker]
) -> Iterator[Job]:
    missing = {number for own in programs.values() for number, samples in own.items() if samples}
    n_wanted, untested = len(missing), []
    for problem in stream_problems(source, missing):
        missing.remove(problem.number)
        if not (cases := cases_of(problem, checkers.get(problem.number))):
            untested.append(problem.number)
            continue
        for subject, own in programs.items():
            for sample, code in enumerate(own.get(problem.number, ())):
                yield Job((subject, problem.number, sample), [code], cases)
    if len(missing) + len(untested) == n_wanted:
        raise IrtError(
            f"{source} has tests for none of the generated {split} problems. Check it and "
            f"{option('split')}."
        )
    for numbers, cause in ((missing, f"not in {source}"), (untested, "with no tests")):
        if numbers:
            notify(
                f"Left unobserved {count(len(numbers), 'problem')} {cause}: "
                f"{listing(sorted(numbers))}."
            )


def _write_run(folder: Path, graded: Graded, settings: dict[str, object]) -> None:
    ordered = {
        str(number): [graded[number][k] for k in sorted(graded[number])]
        for number in sorted(graded)
    }
    reasons = {key: [verdict.reason for verdict in own] for key, own in ordered.items()}
    failures = {key: [verdict.failures for verdict in own] for key, own in ordered.items()}
    results = {key: [verdict.results for verdict in own] for key, own in ordered.items()}
    write_json(folder / GRADER_FILE, settings)
    write_json(folder / REASONS_FILE, reasons)
    (folder / FAILURES_FILE).write_text(json.dumps(failures))
    (folder / RESULTS_FILE).write_text(json.dumps(results))
