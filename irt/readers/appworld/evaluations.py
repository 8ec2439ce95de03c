"""Reads an experiment's verdicts from its evaluation files and per-task reports."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from irt.errors import IrtError, notify, option
from irt.io import files, jsonfiles
from irt.readers import account
from irt.readers.appworld.experiments import Entry, Experiment
from irt.readers.attempt_tests import TestList
from irt.text.local_paths import without_paths
from irt.text.phrases import count, listing, quoted

_KIND = "an AppWorld evaluation file"
_TRACE_KEPT = 400  # characters, from its end, where the error is
_ROUNDING = 0.06  # percentage points; AppWorld rounds to four places and then to a tenth


@dataclass(frozen=True)
class Verdict:
    entry: Entry
    task: str
    success: bool
    score: float | None
    tier: str | None = None
    split: str | None = None
    tests: TestList | None = None


def scenario_of(task: str) -> str:
    return task.rpartition("_")[0] or task


def read_verdicts(experiment: Experiment, partial: bool) -> list[Verdict]:
    """Whole evaluations come first; single-task files and reports fill in what they lack."""
    verdicts: list[Verdict] = []
    single: list[Verdict] = []
    summaries = []
    for entry in experiment.evaluations:
        is_single = entry.stem.startswith("on_only_")
        named = is_single or entry.stem == experiment.parts[-1]
        found = _from_json(entry, experiment.split if named else entry.stem)
        (single if is_single else verdicts).extend(found)
        if not found:
            summaries.append(entry.place)
    evaluated = {verdict.task for verdict in verdicts}
    for verdict in single:
        if verdict.task in evaluated:
            account.note_skipped(Path(verdict.entry.place), "of tasks that a whole evaluation has")
        else:
            verdicts.append(verdict)
    if unread := sorted(experiment.reports.keys() - {verdict.task for verdict in verdicts}):
        verdicts += [_from_report(experiment.reports[t], t, experiment.split) for t in unread]
        account.remark(f"{count(len(unread), 'task')} of {experiment.subject}, from report.md")
    if verdicts and not evaluated and not partial:
        _check_all_evaluated(experiment, verdicts)
    if summaries and not verdicts:
        raise IrtError(
            f"{summaries[0]} holds only aggregates, and a matrix needs a result for each task. "
            "Run `appworld evaluate` again to write them, or leave this experiment out."
        )
    if summaries:
        notify(f"Left out, having only aggregates and no result by task: {listing(summaries)}.")
    return verdicts


def _check_all_evaluated(experiment: Experiment, verdicts: list[Verdict]) -> None:
    """A task that crashed is the likeliest to lack a report, so the rest flatter the agent."""
    unevaluated = experiment.tasks_run.difference(verdict.task for verdict in verdicts)
    if unevaluated:
        raise IrtError(
            f"{experiment.subject} ran {count(len(unevaluated), 'task')} with no evaluation: "
            f"{listing(sorted(unevaluated), 3)}. Run `appworld evaluate`, or pass "
            f"{option('partial', True)} to take only the tasks that were evaluated."
        )


def read_metadata(entry: Entry) -> dict[str, str]:
    content = jsonfiles.parse(entry.read(), entry.place)
    with jsonfiles.shaped_like(entry.place, "an AppWorld metadata file"):
        method, llm = content.get("method") or {}, content.get("llm") or {}
        # The tooltip is a model's id in early entries, and a provider or a sentence in later ones.
        tooltip = str(llm.get("tooltip") or "")
        is_id = re.fullmatch(r"[\w./:@-]+", tooltip) and re.search(r"[\d/-]", tooltip)
        columns = {"scaffold": method.get("name"), "llm": tooltip if is_id else llm.get("name")}
    return {name: str(value) for name, value in columns.items() if value}


def _from_json(entry: Entry, split: str | None) -> list[Verdict]:
    content = jsonfiles.parse(entry.read(), entry.place)
    with jsonfiles.shaped_like(entry.place, _KIND):
        is_summary = "aggregate" in content or "task_goal_completion" in content
        tasks = (content.get("individual") or {}) if is_summary else content["individual"]
        verdicts = [_verdict(entry, task.strip(), result, split) for task, result in tasks.items()]
        if verdicts:
            _check_aggregate(entry, content.get("aggregate") or {}, verdicts)
    return verdicts


def _verdict(entry: Entry, task: str, result: dict[str, Any], split: str | None) -> Verdict:
    success = result["passes_fully" if "passes_fully" in result else "success"]
    if success not in (True, False):
        raise IrtError(
            f"{entry.place}, task {task}: success is {quoted(success)}, not true or false. "
            "Evaluate the task again, or remove it."
        )
    passes, failures = result.get("passes"), result.get("failures")
    score = tests = None
    if isinstance(passes, list) and isinstance(failures, list):
        # A test that was never reached is in neither list.
        total = max(int(result.get("num_tests") or 0), len(passes) + len(failures))
        score = len(passes) / total if total else None
        tests = _requirements(passes, failures) if total == len(passes) + len(failures) else None
    tier = None if result.get("difficulty") is None else str(int(result["difficulty"]))
    return Verdict(entry, task, bool(success), score, tier, split, tests)


def _requirements(passes: list[Any], failures: list[Any]) -> TestList | None:
    """Each goes by a digest of its wording, which can be shared where the wording cannot."""
    found: dict[str, tuple[bool, dict[str, str | None]]] = {}
    for k, one in enumerate([*passes, *failures]):
        if not isinstance(one, dict) or not (wording := str(one.get("requirement") or "").strip()):
            return None
        digest = hashlib.sha256(wording.encode(errors="replace")).hexdigest()[:10]
        n_alike = sum(id_.startswith(digest) for id_ in found)
        trace = without_paths(str(one.get("trace") or "").strip())
        details = {"text": wording, "reason": trace[-_TRACE_KEPT:] or None}
        found[digest + f"-{n_alike + 1}" * bool(n_alike)] = k < len(passes), details
    ids = tuple(sorted(found))
    details_by_place = {k: found[id_][1] for k, id_ in enumerate(ids)}
    return TestList(ids, bytes(found[id_][0] for id_ in ids), details_by_place) if ids else None


def _check_aggregate(entry: Entry, stated: dict[str, Any], verdicts: list[Verdict]) -> None:
    scenarios = defaultdict(list)
    for verdict in verdicts:
        scenarios[scenario_of(verdict.task)].append(verdict.success)
    computed = {
        "task_goal_completion": 100 * fmean(verdict.success for verdict in verdicts),
        "scenario_goal_completion": 100 * fmean(map(all, scenarios.values())),
    }
    for name, value in computed.items():
        if isinstance(stated.get(name), int | float) and abs(stated[name] - value) > _ROUNDING:
            raise IrtError(
                f"{entry.place} states a {name} of {stated[name]}, but its tasks give "
                f"{value:.1f}. Run `appworld evaluate` again, or leave this experiment out."
            )


def _from_report(entry: Entry, task: str, split: str | None) -> Verdict:
    text = files.decode(entry.read(), entry.place)
    numbers = dict(re.findall(r"Num (Passed|Total) +Tests *: *(\d{1,9})\b", text)[1::-1])
    passed, total = int(numbers.get("Passed", -1)), int(numbers.get("Total", 0))
    if not 0 <= passed <= total or not total:
        raise IrtError(
            f"{entry.place} lacks sound counts of passed and total tests. "
            "Evaluate the task again, or delete the report."
        )
    return Verdict(entry, task, passed == total, passed / total, split=split)
