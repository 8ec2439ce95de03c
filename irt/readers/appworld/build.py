"""`irt.read_appworld`, which makes a matrix from any number of AppWorld's experiments.

An *experiment* is one agent's run on one split, and an agent's experiments together are a subject.
Each task is an item. Tasks come in *scenarios* of three, which are the matrix's groups, and each
has a level from 1 to 3, which is its tier.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from irt.data import ResponseMatrix
from irt.data.columns import GROUP, GROUP_SIZE, TIER
from irt.data.versions.comparability import DATA_VERSION
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.io import files
from irt.io.paths import PathLike
from irt.readers import account
from irt.readers.appworld.evaluations import Results, Verdict, read_results, scenario_of
from irt.readers.appworld.experiments import OFFICIAL_SPLITS, find_experiments
from irt.readers.appworld.tasks import read_tasks
from irt.readers.collector import Collector
from irt.text.phrases import listing, quoted

TIERS = ("1", "2", "3")
TASKS_IN_SCENARIO = 3
FACTS: dict[str, Any] = {
    "name": "AppWorld",
    "description": "Everyday tasks that an agent carries out through the APIs of simulated apps.",
    "licence": "apache-2.0",
    "credit": "AppWorld is by Trivedi et al. (2024). Results are by each agent's authors.",
    "subject_type": "agent",
    "domains": ("tool use", "coding"),
    "modalities": ("text",),
    "links": {
        "source": "https://github.com/StonyBrookNLP/appworld",
        "paper": "https://arxiv.org/abs/2407.18901",
    },
    "protected": True,
    "terms": (
        "AppWorld's licence lets its protected part (task text, tests and outputs), and whatever "
        "derives from it, be shared in public only in encrypted form. It does not say whether "
        "bare pass/fail tables count."
    ),
}

_OFFICIAL_TASK_ID = re.compile(r"[0-9a-f]{7}_\d")
_N_SUBJECTS_LISTED = 2  # for each version of the data

_SubjectsByVersion = dict[str, set[str]]


@public
def read_appworld(
    *paths: PathLike,
    tasks: PathLike | None = None,
    revision: str | None = None,
    data_version: str | None = None,
    partial: bool = False,
) -> ResponseMatrix:
    """Build a matrix from AppWorld results, or with no path from the official leaderboard.

    Args:
        paths: Bundles, experiment folders, evaluation files, or any tree of them.
        tasks: `data.bundle` or AppWorld's data folder, for the tasks' text.
        revision: The leaderboard's branch, tag or commit to download, if not the newest.
        data_version: Where runs are on several versions of AppWorld's data, the one to keep.
        partial: Take a run that has tasks with no evaluation, and leave those unobserved.

    >>> Path("agent/evaluations").mkdir(parents=True)
    >>> results = {"individual": {"abc1234_1": {"success": True, "difficulty": 1}}}
    >>> _ = Path("agent/evaluations/dev.json").write_text(json.dumps(results))
    >>> irt.read_appworld("agent").shape
    (1, 1)
    """
    if paths and revision:
        raise IrtError(
            f"A revision applies only to a download. Give a path or {option('revision')}, not both."
        )
    account.note_sources(
        subject="each experiment's name, less its split",
        item="the tasks' ids",
        response="each task's success",
    )
    if paths:
        return _build(paths, tasks, data_version, partial)

    from irt.readers.appworld import downloads  # The HTTP client is slow to import.

    leaderboard = downloads.download_leaderboard(revision)
    matrix = _build(leaderboard.bundles, tasks or downloads.download_tasks(), data_version, partial)
    return matrix.with_facts(credit=f"{matrix.benchmark.credit} {leaderboard.origin}")


def _build(
    paths: Sequence[PathLike], tasks: PathLike | None, data_version: str | None, partial: bool
) -> ResponseMatrix:
    all_results = _read_experiments(paths, data_version, partial)
    collector = Collector()
    for results in _evaluated_only(all_results, paths):
        _add_experiment(collector, results)
    _mark_incomplete_scenarios(collector)
    if tasks is not None:
        _add_task_data(collector, Path(tasks))
    tiers = {columns[TIER] for columns in collector.items.values() if TIER in columns}
    return collector.matrix(**FACTS, tier_order=sorted({*TIERS, *tiers}))


# Choosing the experiments


def _read_experiments(
    paths: Sequence[PathLike], chosen_version: str | None, partial: bool
) -> list[Results]:
    """Read the experiments on one version of AppWorld's data, since tasks differ between versions.

    An experiment that records no version is read with any. If no version was chosen, evaluated
    experiments on different versions are refused.
    """
    all_results = []
    subjects_by_version: _SubjectsByVersion = defaultdict(set)
    for experiment in find_experiments(paths):
        version = experiment.data_version
        if version and chosen_version and version != chosen_version:
            subjects_by_version[version].add(experiment.subject)
            continue
        results = read_results(experiment, partial)
        all_results.append(results)
        if version and results.verdicts:
            subjects_by_version[version].add(experiment.subject)
    if chosen_version:
        _report_other_versions(subjects_by_version, chosen_version)
    else:
        _check_one_version(subjects_by_version)
    return all_results


def _check_one_version(subjects_by_version: _SubjectsByVersion) -> None:
    if len(subjects_by_version) > 1:
        raise IrtError(
            "These runs are on different versions of AppWorld's data, whose tasks differ: "
            f"{_list_versions(subjects_by_version)}. Choose one with {option('data_version')}."
        )


def _report_other_versions(subjects_by_version: _SubjectsByVersion, chosen: str) -> None:
    others = {
        version: subjects for version, subjects in subjects_by_version.items() if version != chosen
    }
    if not others:
        return
    if chosen not in subjects_by_version:
        raise IrtError(
            f"No run is on version {quoted(chosen)} of AppWorld's data. They are on "
            f"{_list_versions(others)}."
        )
    notify(f"Left out the runs on other versions of the data: {_list_versions(others)}.")


def _list_versions(subjects_by_version: _SubjectsByVersion) -> str:
    return listing(
        f"{version} ({listing(sorted(subjects), _N_SUBJECTS_LISTED)})"
        for version, subjects in sorted(subjects_by_version.items())
    )


def _evaluated_only(all_results: list[Results], paths: Sequence[PathLike]) -> list[Results]:
    """Leave out the experiments that have no verdict, with a notice. Stop if that is all."""
    evaluated = [results for results in all_results if results.verdicts]
    if not evaluated:
        raise IrtError(
            f"Found no AppWorld results in {listing(paths)}. Looked for evaluations/*.json and "
            "tasks/*/evaluation/report.md, also inside .bundle files. Run `appworld evaluate` "
            "first."
        )
    unevaluated = [results.subject for results in all_results if not results.verdicts]
    if unevaluated:
        notify(f"Left out, having no evaluation inside: {listing(unevaluated)}.")
    return evaluated


# Filling the matrix


def _add_experiment(collector: Collector, results: Results) -> None:
    _describe_subject(collector.subjects[results.subject], results)
    collector.files.update(results.sources)
    for verdict in results.verdicts:
        collector.add(
            verdict.place,
            results.subject,
            verdict.task,
            tests=verdict.tests,
            response=verdict.success,
            score=verdict.score,
        )
        _describe_task(collector.items[verdict.task], verdict)


def _describe_subject(columns: dict[str, Any], results: Results) -> None:
    """Add what an experiment says of its agent, which must agree with its other experiments."""
    if results.data_version:
        columns[DATA_VERSION] = results.data_version
    if results.metadata is None:
        return
    for name, value in results.metadata.columns.items():
        earlier_value = columns.setdefault(name, value)
        if earlier_value != value:
            raise IrtError(
                f"{results.metadata.place} gives {results.subject} the {name} {quoted(value)}, and "
                f"its other experiment {quoted(earlier_value)}. If they are two agents, rename one "
                "experiment; if not, correct the metadata."
            )


def _describe_task(columns: dict[str, Any], verdict: Verdict) -> None:
    """Add what a verdict says of its task. Its level must agree with that of the other runs."""
    columns[GROUP] = scenario_of(verdict.task)
    if verdict.tier:
        earlier_tier = columns.setdefault(TIER, verdict.tier)
        if earlier_tier != verdict.tier:
            raise IrtError(
                f"{verdict.place} gives task {verdict.task} level {verdict.tier}, and another run "
                f"gives it {earlier_tier}, so they are on different data. Build them separately."
            )
    # Users may name any list of tasks as a split. One of AppWorld's own says more about the task.
    if verdict.split in OFFICIAL_SPLITS:
        columns["split"] = verdict.split
    elif verdict.split:
        columns.setdefault("split", verdict.split)


def _mark_incomplete_scenarios(collector: Collector) -> None:
    """Record the true size of an official scenario that lacks tasks, lest it count as solved."""
    n_tasks = Counter(scenario_of(task) for task in collector.items)
    for task, columns in collector.items.items():
        if _OFFICIAL_TASK_ID.fullmatch(task) and n_tasks[scenario_of(task)] < TASKS_IN_SCENARIO:
            columns[GROUP_SIZE] = TASKS_IN_SCENARIO


def _add_task_data(collector: Collector, path: Path) -> None:
    """Add each task's text. Its level and split are added only if the results did not give them."""
    for task, columns in read_tasks(path, collector.items).items():
        collector.items[task] = columns | collector.items[task]
    if path.is_file():
        collector.files.add(files.record(path, path))
