"""`irt.read_appworld`, which makes a matrix from any number of AppWorld's experiments.

An *experiment* is one agent's run on one split, and an agent's experiments together are a subject.
Each task is an item. Tasks come in *scenarios* of three, which are the matrix's groups, and each
has a level from 1 to 3, which is its tier.
"""

import re
from collections import Counter
from pathlib import Path
from typing import Any

from irt.data import ResponseMatrix
from irt.data.columns import GROUP, GROUP_SIZE, TIER
from irt.data.versions.comparability import DATA_VERSION
from irt.errors import IrtError, option
from irt.interface import public
from irt.io import files
from irt.io.paths import PathLike
from irt.readers import account
from irt.readers.appworld.evaluations import Results, Verdict, scenario_of
from irt.readers.appworld.experiments import OFFICIAL_SPLITS
from irt.readers.appworld.gathering import Gathered, gather_from_download, gather_from_paths
from irt.readers.appworld.tasks import read_tasks
from irt.readers.collector import Collector
from irt.text.phrases import count, listing, quoted

TIERS = ("1", "2", "3")
TASKS_IN_SCENARIO = 3
OFFICIAL_ENTRY = "official_entry"  # The subjects' column for the id of an entry of the leaderboard.
FACTS: dict[str, Any] = {
    "name": "AppWorld",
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
        "bare pass/fail tables count. Its authors also ask that the test tasks be neither "
        "inspected nor tuned on, and be used only for aggregate scores."
    ),
}

_OFFICIAL_TASK_ID = re.compile(r"[0-9a-f]{7}_\d")


@public
def read_appworld(
    *paths: PathLike,
    tasks: PathLike | None = None,
    revision: str | None = None,
    data_version: str | None = None,
    partial: bool = False,
) -> ResponseMatrix:
    """Build a matrix from AppWorld results, or with no path from the official leaderboard.

    The leaderboard's bundles, downloaded or in a clone, are held against its official figures. One
    that they do not confirm is left out, with a notice. Your own runs need no entry there.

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
        return _build(gather_from_paths(paths, data_version, partial), tasks)

    from irt.readers.appworld import downloads  # The HTTP client is slow to import.

    download = downloads.download_leaderboard(revision)
    gathered = gather_from_download(download.official_file, download.bundles, data_version)
    matrix = _build(gathered, tasks or downloads.download_tasks(gathered.data_version))
    return matrix.with_facts(credit=f"{matrix.benchmark.credit} {download.origin}")


def _build(gathered: Gathered, tasks: PathLike | None) -> ResponseMatrix:
    official_entries = _official_entries(gathered.results)
    collector = Collector()
    for results in gathered.results:
        _add_experiment(collector, results)
    _mark_incomplete_scenarios(collector)
    if tasks is not None:
        _add_task_data(collector, Path(tasks))

    for subject, entry in official_entries.items():
        collector.subjects[subject][OFFICIAL_ENTRY] = entry
    n_confirmed = sum(bool(results.official_entry) for results in gathered.results)
    if n_confirmed:
        account.remark(f"the official figures confirm {count(n_confirmed, 'submission')}")

    tiers = {columns[TIER] for columns in collector.items.values() if TIER in columns}
    return collector.matrix(
        **FACTS,
        description=_description(bool(official_entries), gathered),
        tier_order=sorted({*TIERS, *tiers}),
    )


def _official_entries(all_results: list[Results]) -> dict[str, str]:
    """Return each confirmed agent's entry. No run of the user's own may count as that agent's."""
    entries = {
        results.subject: results.official_entry for results in all_results if results.official_entry
    }
    own_subjects = {results.subject for results in all_results if not results.official_entry}
    shared_names = sorted(own_subjects & entries.keys())
    if shared_names:
        raise IrtError(
            f"Runs of your own have the name of the leaderboard's {listing(shared_names)}, and "
            "would change its figures. Rename your experiments."
        )
    return entries


def _description(has_official_entries: bool, gathered: Gathered) -> str:
    """Describe the benchmark and the checks, in words that stay true after a merge or revision."""
    sentences = ["Everyday tasks that an agent carries out through the APIs of simulated apps."]
    if has_official_entries:
        sentences.append(
            f"When they were read, the results of each agent that has an {OFFICIAL_ENTRY} matched "
            "its figures on the official leaderboard."
        )
    if gathered.unconfirmed:
        names = listing(gathered.unconfirmed, most=len(gathered.unconfirmed))
        sentences.append(f"These could not be read or confirmed, and were left out: {names}.")
    if gathered.n_lacking:
        agents = count(gathered.n_lacking, "agent")
        sentences.append(f"One split or both are missing for {agents} of the leaderboard.")
    return " ".join(sentences)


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
