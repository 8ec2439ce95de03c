"""Reads the verdict on each task of an AppWorld experiment, which is one agent's run on a split.

A task is checked against several *requirements*, and succeeds if it meets them all. There are three
sources of verdicts. A task's verdict comes from the first of these that has it:

1. `evaluations/<split>.json`, which `appworld evaluate` writes for a whole split. It has each
   task's result under `individual`, and the official figures under `aggregate`.
2. `evaluations/on_only_<task>.json`, which is the same for a single task.
3. `tasks/<task>/evaluation/report.md`, which has only counts. A crashed run leaves nothing else.
"""

import hashlib
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from irt.errors import IrtError, notify, option
from irt.io import files, jsonfiles
from irt.io.files import SourceFile
from irt.readers import account
from irt.readers.appworld.experiments import Entry, Experiment
from irt.readers.attempt_tests import TestList
from irt.text.local_paths import without_paths
from irt.text.phrases import count, listing, quoted

_SINGLE_TASK_PREFIX = "on_only_"
_TRACE_KEPT = 400  # characters, from its end, where the error is
_DIGEST_LENGTH = 10  # hexadecimal digits, in a requirement's id
ROUNDING = 0.06  # percentage points; AppWorld rounds to four places and then to a tenth
_N_TASKS_LISTED = 3
_PASSES_BY_DOING_NOTHING = "no_op_pass"  # a requirement's `label`


@dataclass(frozen=True)
class Verdict:
    """An agent's result on one task. A field is None where the file does not give it.

    Attributes:
        place: What a message should call the file that it is from.
        task: The task's id, which is `<scenario>_<n>`.
        success: Whether every requirement was met. An evaluation file's word is taken for it.
        score: The share of the requirements that were met.
        tier: The task's level of difficulty.
        split: The split that was evaluated.
        tests: The result on each requirement, if the file lists them all with their wording.
    """

    place: str
    task: str
    success: bool
    score: float | None
    tier: str | None = None
    split: str | None = None
    tests: TestList | None = None


class Metadata(NamedTuple):
    """The agent's `scaffold` and `llm`, as far as the metadata file at `place` gives them."""

    place: str
    columns: dict[str, str]


@dataclass(frozen=True)
class Results:
    """All that was read from an experiment. Unlike an `Experiment`, it keeps no bundle in memory.

    Attributes:
        subject: The agent's id.
        data_version: The version of AppWorld's data, if it is recorded.
        verdicts: One for each task that was evaluated. There may be none.
        metadata: What the experiment says of its agent, if anything.
        sources: The files on disk that the verdicts are from.
        official_entry: The id of the leaderboard's entry whose figures the verdicts give, if any.
    """

    subject: str
    data_version: str | None
    verdicts: list[Verdict]
    metadata: Metadata | None
    sources: set[SourceFile]
    official_entry: str | None = None


def scenario_of(task: str) -> str:
    """Return the part of a task's id before its last underscore, or all of an id without one."""
    scenario, _, _ = task.rpartition("_")
    return scenario or task


def read_results(experiment: Experiment, partial: bool) -> Results:
    """Read an experiment.

    One that has verdicts, but none from an evaluation of a whole split, is refused if it ran a task
    that has no verdict, unless `partial` is true.
    """
    verdicts = _read_verdicts(experiment, partial)
    metadata = None
    if verdicts and experiment.metadata:
        metadata = _read_metadata(experiment.metadata)
    places_used = {verdict.place for verdict in verdicts}
    entries = [*experiment.evaluations, *experiment.reports.values()]
    sources = {entry.source() for entry in entries if entry.place in places_used}
    return Results(experiment.subject, experiment.data_version, verdicts, metadata, sources)


def _read_verdicts(experiment: Experiment, partial: bool) -> list[Verdict]:
    of_whole_splits: list[Verdict] = []
    of_single_tasks: list[Verdict] = []
    places_without_tasks = []
    for entry in experiment.evaluations:
        verdicts = _read_evaluation(entry, _split_of(entry, experiment))
        if not verdicts:
            places_without_tasks.append(entry.place)
        elif entry.stem.startswith(_SINGLE_TASK_PREFIX):
            of_single_tasks += verdicts
        else:
            of_whole_splits += verdicts

    verdicts = of_whole_splits + _not_superseded(of_single_tasks, of_whole_splits)
    verdicts += _read_other_reports(experiment, verdicts)
    if verdicts:
        _report_unevaluated(experiment, verdicts, may_lack=partial or bool(of_whole_splits))
    if places_without_tasks:
        _report_only_aggregates(places_without_tasks, verdicts)
    return verdicts


def _split_of(entry: Entry, experiment: Experiment) -> str | None:
    """Return the file's stem, or the experiment's split if that names a task or the experiment."""
    if entry.stem.startswith(_SINGLE_TASK_PREFIX) or entry.stem == experiment.name_parts[-1]:
        return experiment.split
    return entry.stem


def _not_superseded(
    of_single_tasks: list[Verdict], of_whole_splits: list[Verdict]
) -> list[Verdict]:
    evaluated = {verdict.task for verdict in of_whole_splits}
    kept = []
    for verdict in of_single_tasks:
        if verdict.task in evaluated:
            account.note_skipped(Path(verdict.place), "of tasks that a whole evaluation has")
        else:
            kept.append(verdict)
    return kept


def _report_unevaluated(experiment: Experiment, verdicts: list[Verdict], may_lack: bool) -> None:
    """Refuse a run that has tasks with no verdict or, if it `may_lack` them, say which they are.

    A task that crashed is the likeliest to lack one, so the rest would flatter the agent.
    """
    unevaluated = experiment.tasks_run.difference(verdict.task for verdict in verdicts)
    if not unevaluated:
        return
    finding = (
        f"{experiment.subject} ran {count(len(unevaluated), 'task')} with no evaluation: "
        f"{listing(sorted(unevaluated), _N_TASKS_LISTED)}."
    )
    if not may_lack:
        raise IrtError(
            f"{finding} Run `appworld evaluate`, or pass {option('partial', True)} to take only "
            "the tasks that were evaluated."
        )
    notify(f"{finding} Its figures are over the other {len(verdicts):,}.")


def _report_only_aggregates(places: list[str], other_verdicts: list[Verdict]) -> None:
    """Give a notice of files with no result by task, or stop if the experiment has no others."""
    if not other_verdicts:
        raise IrtError(
            f"{places[0]} holds only aggregates, and a matrix needs a result for each task. "
            "Run `appworld evaluate` again to write them, or leave this experiment out."
        )
    notify(f"Left out, having only aggregates and no result by task: {listing(places)}.")


# Evaluation files


def _read_evaluation(entry: Entry, split: str | None) -> list[Verdict]:
    """Return the file's verdicts, which are none if it holds only the official figures."""
    content = jsonfiles.parse(entry.read(), entry.place)
    with jsonfiles.shaped_like(entry.place, "an AppWorld evaluation file"):
        has_figures = "aggregate" in content or "task_goal_completion" in content
        if has_figures and not content.get("individual"):
            return []
        verdicts = [
            _verdict_of(task.strip(), result, entry.place, split)
            for task, result in content["individual"].items()
        ]
        if verdicts:
            _check_aggregate(content.get("aggregate") or {}, verdicts, entry.place)
    return verdicts


def _verdict_of(task: str, result: dict[str, Any], place: str, split: str | None) -> Verdict:
    # Early versions of AppWorld wrote `passes_fully`.
    success = result["passes_fully"] if "passes_fully" in result else result["success"]
    if success not in (True, False):
        raise IrtError(
            f"{place}, task {task}: success is {quoted(success)}, not true or false. "
            "Evaluate the task again, or remove it."
        )
    score = None
    tests = None
    passes = result.get("passes")
    failures = result.get("failures")
    if isinstance(passes, list) and isinstance(failures, list):
        # A requirement that was never reached is in neither list, and counts as not met.
        n_listed = len(passes) + len(failures)
        n_requirements = max(int(result.get("num_tests") or 0), n_listed)
        if n_requirements:
            score = len(passes) / n_requirements
        if n_requirements == n_listed:
            tests = _as_tests(passes, failures)
    level = result.get("difficulty")
    tier = None if level is None else str(int(level))
    return Verdict(place, task, bool(success), score=score, tier=tier, split=split, tests=tests)


def _as_tests(passes: list[Any], failures: list[Any]) -> TestList | None:
    """Make a test of each requirement, or return None unless all have their wording.

    A test's id is a digest of the wording, since the licence does not let the wording itself be
    published. If two have one wording, the second is `<digest>-2`. The wording and the end of any
    trace are kept as the test's details.
    """
    requirements = [*passes, *failures]
    wordings = [_wording_of(requirement) for requirement in requirements]
    if not wordings or not all(wordings):
        return None

    n_with_digest: Counter[str] = Counter()
    position_of_id = {}
    for position, wording in enumerate(wordings):
        digest = hashlib.sha256(wording.encode(errors="replace")).hexdigest()[:_DIGEST_LENGTH]
        n_with_digest[digest] += 1
        id_ = digest if n_with_digest[digest] == 1 else f"{digest}-{n_with_digest[digest]}"
        position_of_id[id_] = position

    ids = tuple(sorted(position_of_id))  # Every attempt then has them in the same order.
    positions = [position_of_id[id_] for id_ in ids]
    passed = bytes(position < len(passes) for position in positions)
    details = [
        {"text": wordings[position], "reason": _end_of_trace(requirements[position])}
        for position in positions
    ]
    by_default = frozenset(
        id_
        for id_, position in position_of_id.items()
        if requirements[position].get("label") == _PASSES_BY_DOING_NOTHING
    )
    return TestList(ids, passed, dict(enumerate(details)), by_default=by_default)


def _wording_of(requirement: object) -> str:
    if not isinstance(requirement, dict):
        return ""
    return str(requirement.get("requirement") or "").strip()


def _end_of_trace(requirement: dict[str, Any]) -> str | None:
    trace = without_paths(str(requirement.get("trace") or "").strip())
    return trace[-_TRACE_KEPT:] or None


def _check_aggregate(aggregate: dict[str, Any], verdicts: list[Verdict], place: str) -> None:
    """Refuse a file whose stated figures are not those of its own tasks, to within rounding."""
    for name, figure in official_figures(verdicts).items():
        stated = aggregate.get(name)
        if isinstance(stated, int | float) and abs(stated - figure) > ROUNDING:
            raise IrtError(
                f"{place} states a {name} of {stated}, but its tasks give {figure:.1f}. "
                "Run `appworld evaluate` again, or leave this experiment out."
            )


def official_figures(verdicts: list[Verdict]) -> dict[str, float]:
    """Return AppWorld's two figures, under its names for them.

    They are the percentage of tasks that succeed, and of scenarios in which every task does.
    """
    successes_by_scenario = defaultdict(list)
    for verdict in verdicts:
        successes_by_scenario[scenario_of(verdict.task)].append(verdict.success)
    return {
        "task_goal_completion": 100 * fmean(verdict.success for verdict in verdicts),
        "scenario_goal_completion": 100 * fmean(map(all, successes_by_scenario.values())),
    }


# Reports and metadata


def _read_other_reports(experiment: Experiment, verdicts: list[Verdict]) -> list[Verdict]:
    """Read the report of each task that has none of these verdicts."""
    tasks = sorted(experiment.reports.keys() - {verdict.task for verdict in verdicts})
    if tasks:
        account.remark(f"{count(len(tasks), 'task')} of {experiment.subject}, from report.md")
    return [_read_report(experiment.reports[task], task, experiment.split) for task in tasks]


def _read_report(entry: Entry, task: str, split: str | None) -> Verdict:
    text = files.decode(entry.read(), entry.place)
    n_passed = _count_in_report(text, "Passed")
    n_tests = _count_in_report(text, "Total")
    if n_passed is None or not n_tests or n_passed > n_tests:
        raise IrtError(
            f"{entry.place} lacks sound counts of passed and total tests. "
            "Evaluate the task again, or delete the report."
        )
    return Verdict(entry.place, task, n_passed == n_tests, score=n_passed / n_tests, split=split)


def _count_in_report(text: str, kind: str) -> int | None:
    """Return the number in the first line like `Num Passed Tests : 3`. A trace may quote others."""
    match = re.search(rf"Num {kind} +Tests *: *(\d{{1,9}})\b", text)
    return int(match[1]) if match else None


def _read_metadata(entry: Entry) -> Metadata:
    content = jsonfiles.parse(entry.read(), entry.place)
    with jsonfiles.shaped_like(entry.place, "an AppWorld metadata file"):
        return Metadata(entry.place, columns_of_agent(content))


def columns_of_agent(record: dict[str, Any]) -> dict[str, str]:
    """Return the `scaffold` and `llm` in a metadata file, or in an entry of the leaderboard."""
    method = record.get("method") or {}
    llm = record.get("llm") or {}
    # The tooltip is a model's id in early entries, and a provider or a sentence in later ones.
    tooltip = str(llm.get("tooltip") or "")
    values = {
        "scaffold": method.get("name"),
        "llm": tooltip if _is_model_id(tooltip) else llm.get("name"),
    }
    return {name: str(value) for name, value in values.items() if value}


def _is_model_id(text: str) -> bool:
    """Whether the text is one word with a digit, a slash or a hyphen in it, as `gpt-4o` is."""
    return bool(re.fullmatch(r"[\w./:@-]+", text) and re.search(r"[\d/-]", text))
