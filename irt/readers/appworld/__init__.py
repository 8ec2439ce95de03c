"""AppWorld results: bundles, experiment folders and evaluation files."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from irt.data import ResponseMatrix
from irt.data.columns import GROUP_SIZE, TIER
from irt.data.versions.comparability import DATA_VERSION
from irt.errors import IrtError, notify, option
from irt.interface import public
from irt.io import files
from irt.io.paths import PathLike
from irt.readers.appworld.evaluations import Verdict, read_metadata, read_verdicts, scenario_of
from irt.readers.appworld.experiments import OFFICIAL_SPLITS, Experiment, find_experiments
from irt.readers.appworld.tasks import read_tasks
from irt.readers.collector import Collector
from irt.text.phrases import listing, quoted, shortened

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
    facts = FACTS
    if not paths:
        from irt.readers.appworld import downloads

        bundles, origin = downloads.download_leaderboard(revision)
        paths, facts = tuple(bundles), FACTS | {"credit": f"{FACTS['credit']} {origin}"}
        tasks = tasks or downloads.download_tasks()
    collector = Collector()
    unevaluated = []
    by_version: dict[str, set[str]] = defaultdict(set)
    for experiment in find_experiments(paths):
        version = _data_version(experiment)
        if version and data_version and version != data_version:
            by_version[version].add(experiment.subject)
        elif verdicts := read_verdicts(experiment, partial):
            if version:
                by_version[version].add(experiment.subject)
                collector.subjects[experiment.subject][DATA_VERSION] = version
            if not data_version:
                _check_one_version(by_version)
            _collect(collector, experiment, verdicts)
        else:
            unevaluated.append(experiment.subject)
    if data_version:
        _account_for_versions(by_version, data_version)
    if not collector:
        raise IrtError(
            f"Found no AppWorld results in {listing(paths)}. Looked for evaluations/*.json and "
            "tasks/*/evaluation/report.md, also inside .bundle files. Run `appworld evaluate` "
            "first."
        )
    if unevaluated:
        notify(f"Left out, having no evaluation inside: {listing(unevaluated)}.")
    _mark_incomplete_scenarios(collector)
    if tasks is not None:
        for task, columns in read_tasks(Path(tasks), collector.items).items():
            collector.items[task] = columns | collector.items[task]
        if Path(tasks).is_file():
            collector.files.add(files.record(Path(tasks), Path(tasks)))
    tiers = {columns[TIER] for columns in collector.items.values() if TIER in columns}
    return collector.matrix(**facts, tier_order=sorted({*TIERS, *tiers}))


def _data_version(experiment: Experiment) -> str | None:
    if experiment.data_version is None:
        return None
    return shortened(experiment.data_version.read().decode(errors="replace").strip(), 20)


def _versions_in_words(by_version: dict[str, set[str]]) -> str:
    return listing(
        f"{version} ({listing(sorted(subjects), 2)})"
        for version, subjects in sorted(by_version.items())
    )


def _check_one_version(by_version: dict[str, set[str]]) -> None:
    if len(by_version) > 1:
        raise IrtError(
            "These runs are on different versions of AppWorld's data, whose tasks differ: "
            f"{_versions_in_words(by_version)}. Choose one with {option('data_version')}."
        )


def _account_for_versions(by_version: dict[str, set[str]], chosen: str) -> None:
    others = {version: subjects for version, subjects in by_version.items() if version != chosen}
    if others and chosen not in by_version:
        raise IrtError(
            f"No run is on version {quoted(chosen)} of AppWorld's data. They are on "
            f"{_versions_in_words(others)}."
        )
    if others:
        notify(f"Left out the runs on other versions of the data: {_versions_in_words(others)}.")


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
                raise IrtError(
                    f"{experiment.metadata.place} gives {subject} the {name} {quoted(value)}, and "
                    f"its other experiment {quoted(kept)}. If they are two agents, rename one "
                    "experiment; if not, correct the metadata."
                )
    collector.files.update(entry.source() for entry in {verdict.entry for verdict in verdicts})
    for verdict in verdicts:
        place, task = verdict.entry.place, verdict.task
        collector.add(
            place, subject, task, 1, verdict.tests, response=verdict.success, score=verdict.score
        )
        columns = collector.items[task]
        columns["group"] = scenario_of(task)
        if verdict.tier and (kept := columns.setdefault(TIER, verdict.tier)) != verdict.tier:
            raise IrtError(
                f"{place} gives task {task} level {verdict.tier}, and another run gives it {kept}, "
                "so they are on different data. Build them separately."
            )
        if verdict.split and ("split" not in columns or verdict.split in OFFICIAL_SPLITS):
            columns["split"] = verdict.split
