"""Finds APPS runs, and reads each into responses."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from irt.data.columns import WRONG_ANSWER
from irt.errors import IrtError, command, option
from irt.io import files, jsonfiles
from irt.io.paths import PathLike
from irt.readers import account
from irt.readers.apps.ids import Renumbering
from irt.readers.apps.samples import has_message, outcome_of, tests_in
from irt.readers.attempt_tests import stops_at_first_failure
from irt.text.phrases import count, quoted

RESULTS_FILE = "all_results.json"
GRADER_FILE = "grader.json"
REASONS_FILE = "reasons.json"
FAILURES_FILE = "failures.json"
_RESULTS = re.compile(r"(all|\d+-\d+)_results\.json")

EmptyRule = Literal["fail", "skip"]


@dataclass(frozen=True)
class Run:
    subject: str
    root: Path
    paths: list[Path]

    @property
    def is_lines(self) -> bool:
        return self.paths[0].name.removesuffix(".gz").endswith(".jsonl")

    def side_file(self, name: str) -> dict[str, Any]:
        """What `irt grade` wrote beside the results, if anything."""
        path = self.paths[0].with_name(name)
        if self.is_lines or not path.is_file():
            return {}
        with jsonfiles.shaped_like(path, f"a file that {command('grade')} wrote"):
            return dict(jsonfiles.load(path).items())


class Attempt(NamedTuple):
    path: Path
    number: int
    trial: int
    columns: dict[str, Any]
    stated_tier: str | None = None


def find_runs(paths: Iterable[PathLike]) -> list[Run]:
    folders: dict[Path, list[tuple[Path, Path]]] = defaultdict(list)
    runs = []
    for root, file in files.walk(paths):
        name = files.name_below(root, file).removesuffix(".gz")
        if _RESULTS.fullmatch(file.name):
            folders[files.absolute(file).parent].append((root, file))
        elif name.endswith(".jsonl") and (file == root or "is_solved" in jsonfiles.first_row(file)):
            runs.append(Run(name.removesuffix(".jsonl"), root, [file]))
        elif file == root:
            runs.append(Run(Path(name).stem, root, [file]))
        elif name.endswith((".json", ".jsonl")) and file.name not in (
            GRADER_FILE,
            REASONS_FILE,
            FAILURES_FILE,
        ):
            account.note_skipped(file, "with no results")
    for name, found in zip(files.distinct_names(list(folders)), folders.values(), strict=True):
        runs.append(Run(name, found[0][0], [file for _, file in found]))
    if repeated := [name for name, n in Counter(run.subject for run in runs).items() if n > 1]:
        raise IrtError(
            f"Two runs would both be named {quoted(repeated[0])}. "
            "Give the folder that holds both, so that their paths tell them apart."
        )
    return runs


def read_attempts(run: Run, renumber: Renumbering, empty: EmptyRule | None) -> list[Attempt]:
    if run.is_lines:
        return list(_from_lines(run, renumber, empty))
    reasons, failures = run.side_file(REASONS_FILE), run.side_file(FAILURES_FILE)
    attempts, n_empty, is_fork, is_by_test = [], 0, False, False
    for path, key, trial, sample in _samples(run):
        number, place = renumber(key, path), f"{path}, problem {key}"
        is_fork |= has_message(sample)
        is_by_test |= isinstance(sample, list) and not has_message(sample) and True in sample[1:]
        if is_fork and is_by_test:
            raise IrtError(
                f'{place}: this run mixes verdicts for each test with [verdict, "message"]. Write'
                " it in one form."
            )
        if sample == []:
            _check_decided(empty, f"{place}: a sample is empty")
            n_empty += 1
            if empty == "skip":
                continue
            columns: dict[str, Any] = {"response": False, "score": 0.0, "status": WRONG_ANSWER}
        else:
            columns = outcome_of(sample, place)
        if key in reasons:
            with jsonfiles.shaped_like(path.with_name(REASONS_FILE), "from the same run"):
                columns["reason"] = str(reasons[key][trial - 1] or "") or None
        if key in failures:
            with jsonfiles.shaped_like(path.with_name(FAILURES_FILE), "from the same run"):
                columns["tests"] = tests_in(sample, failures[key][trial - 1])
        else:
            columns["tests"] = tests_in(sample, {})
        attempts.append(Attempt(path, number, trial, columns))
    _account_for_empty(run, n_empty, empty)
    for attempt in attempts if is_fork else ():
        attempt.columns["score"] = None
    if not reasons:  # Other graders may give one verdict for all tests, or stop at a failure.
        lists = [one.columns["tests"].passed for one in attempts if one.columns["tests"]]
        is_overall, is_cut = (
            is_fork or max(map(len, lists), default=0) < 2,
            stops_at_first_failure(lists),
        )
        for columns in (
            one.columns for one in attempts if (is_overall or is_cut) and one.columns["tests"]
        ):
            columns["tests"] = None if is_overall else columns["tests"]._replace(may_be_cut=True)
    return attempts


def _samples(run: Run) -> Iterator[tuple[Path, str, int, Any]]:
    for path in run.paths:
        content = jsonfiles.load(path)
        if not isinstance(content, dict) or not all(isinstance(v, list) for v in content.values()):
            raise IrtError(
                f"{path} is not in APPS's results format, which maps each problem number to a "
                f"list of samples. For programs that are not yet graded, use {command('grade')}."
            )
        for key, samples in content.items():
            yield from ((path, key, trial, sample) for trial, sample in enumerate(samples, 1))


def _check_decided(empty: EmptyRule | None, finding: str) -> None:
    if empty is None:
        raise IrtError(
            f"{finding}, so no test was run on it. Pass {option('empty', 'fail')} to count such "
            f"samples as failures, or {option('empty', 'skip')} to leave them unobserved."
        )


def _account_for_empty(run: Run, n_empty: int, empty: EmptyRule | None) -> None:
    if n_empty:
        fate = "counted as failures" if empty == "fail" else "left unobserved"
        account.remark(f"{count(n_empty, 'empty sample')} of {run.subject}, {fate}")


def _from_lines(run: Run, renumber: Renumbering, empty: EmptyRule | None) -> Iterator[Attempt]:
    [path] = run.paths
    trials: Counter[int] = Counter()
    n_ungraded = 0
    for place, row in jsonfiles.rows(path):
        with jsonfiles.shaped_like(place, "APPS results with task_id and is_solved"):
            number, solved = renumber(row["task_id"], place), row["is_solved"]
        if solved is None:
            _check_decided(empty, f"{place}: is_solved is null")
            n_ungraded += 1
            if empty == "skip":
                continue
        elif solved not in (True, False):
            raise IrtError(f"{place}: is_solved is {quoted(solved)}. Use true or false.")
        trials[number] += 1
        tier = row.get("difficulty")
        columns = {"response": bool(solved)}
        yield Attempt(path, number, trials[number], columns, str(tier) if tier else None)
    _account_for_empty(run, n_ungraded, empty)
