"""AppWorld results: bundles, experiment folders and evaluation files."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.io import files
from irt.io.storage import PathLike
from irt.matrix import ResponseMatrix
from irt.matrix.columns import GROUP_SIZE, TIER
from irt.sources.appworld.evaluations import Verdict, read_metadata, read_verdicts, scenario_of
from irt.sources.appworld.experiments import OFFICIAL_SPLITS, Experiment, find_experiments
from irt.sources.appworld.tasks import read_tasks
from irt.sources.collecting import Collector
from irt.text.phrases import listing, shortened

TIERS = ("1", "2", "3")
TASKS_IN_SCENARIO = 3
FACTS = {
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


@public
def read_appworld(
    *paths: PathLike, tasks: PathLike | None = None, revision: str | None = None
) -> ResponseMatrix:
    """Build a matrix from AppWorld results, or with no path from the official leaderboard.

    Args:
        paths: Bundles, experiment folders, evaluation files, or any tree of them.
        tasks: `data.bundle` or AppWorld's data folder, for the tasks' text.
        revision: The leaderboard's branch, tag or commit to download, if not the newest.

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
    facts = FACTS
    if not paths:
        from irt.sources.appworld import downloads

        bundles, origin = downloads.download_leaderboard(revision)
        paths, facts = tuple(bundles), FACTS | {"credit": f"{FACTS['credit']} {origin}"}
        tasks = tasks or downloads.download_tasks()
    collector, empty, names = Collector(), [], []
    by_version: dict[str, set[str]] = defaultdict(set)
    for experiment in find_experiments(paths):
        if verdicts := read_verdicts(experiment):
            _collect(collector, experiment, verdicts)
            names.append("/".join(experiment.parts))
            if experiment.data_version:
                version = experiment.data_version.read().decode(errors="replace").strip()
                by_version[shortened(version, 20)].add(experiment.subject)
        else:
            empty.append(experiment.subject)
    if not collector:
        raise IrtError(
            f"Found no AppWorld results in {listing(paths)}. Looked for evaluations/*.json and "
            "tasks/*/evaluation/report.md, also inside .bundle files. Run `appworld evaluate` "
            "first."
        )
    if repeated := [name for name, n in Counter(names).items() if n > 1]:
        notify(
            f"Joined experiments of one name from different places: {listing(repeated)}. "
            "If they are different agents, give the folder that holds them all."
        )
    if empty:
        notify(f"Skipped, with no evaluation inside: {listing(empty)}.")
    if len(by_version) > 1:
        versions = (
            f"{version} ({listing(sorted(own), 2)})" for version, own in sorted(by_version.items())
        )
        notify(
            "These runs are on different versions of AppWorld's data, and may not compare: "
            f"{listing(versions)}."
        )
    _mark_incomplete_scenarios(collector)
    if tasks is not None:
        for task, columns in read_tasks(Path(tasks), collector.items).items():
            collector.items[task] = columns | collector.items[task]
        if Path(tasks).is_file():
            collector.files.add(files.record(Path(tasks), Path(tasks)))
    tiers = {columns[TIER] for columns in collector.items.values() if TIER in columns}
    return collector.matrix(**facts, tier_order=sorted({*TIERS, *tiers}))


def _mark_incomplete_scenarios(collector: Collector) -> None:
    sizes = Counter(map(scenario_of, collector.items))
    for task, columns in collector.items.items():
        if sizes[scenario_of(task)] < TASKS_IN_SCENARIO and re.fullmatch(r"[0-9a-f]{7}_\d", task):
            columns[GROUP_SIZE] = TASKS_IN_SCENARIO


def _collect(collector: Collector, experiment: Experiment, verdicts: list[Verdict]) -> None:
    subject = experiment.subject
    if experiment.metadata:
        for name, value in read_metadata(experiment.metadata).items():
            if (kept := collector.subjects[subject].setdefault(name, value)) != value:
                notify(f"{experiment.metadata.place} gives the {name} {value}; kept {kept}.")
    collector.files.update(entry.source() for entry in {verdict.entry for verdict in verdicts})
    for verdict in verdicts:
        place, task = verdict.entry.place, verdict.task
        collector.add(
            place, subject, task, 1, verdict.tests, response=verdict.success, score=verdict.score
        )
        columns = collector.items[task]
        columns["group"] = scenario_of(task)
        if verdict.tier and (kept := columns.setdefault(TIER, verdict.tier)) != verdict.tier:
            notify(
                f"{place} gives task {task} level {verdict.tier}; kept {kept}, from another run."
            )
        if verdict.split and ("split" not in columns or verdict.split in OFFICIAL_SPLITS):
            columns["split"] = verdict.split
