"""Finds AppWorld's experiments in folders and in bundles, and names their subjects.

An *experiment* is one agent's run on one split. It is a folder with some of these files:

    metadata.json                         the agent's scaffold and model
    evaluations/<split>.json              the verdicts on a whole split
    tasks/<task>/evaluation/report.md     the verdict on one task
    tasks/<task>/version/data.txt         the version of AppWorld's data
    tasks/<task>/dbs/ and logs/           what any task that ran leaves behind

A *bundle* is an encrypted archive of one or more such folders. For an evaluation file that lies in
no such folder, see `_locate_stray_evaluation`.

An experiment's name usually ends in its split, as `react_test_normal` and `react/gpt-4o/dev` do.
Its subject is the name without that split, so that one agent's experiments are one subject.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from irt import limits
from irt.errors import IrtError
from irt.io import files, jsonfiles
from irt.io.files import SourceFile
from irt.readers import account
from irt.readers.appworld.bundles import open_bundle
from irt.text.phrases import listing, shortened

TEST_SPLITS = ("test_normal", "test_challenge")  # The leaderboard has these, in this order.
OFFICIAL_SPLITS = (*TEST_SPLITS, "train", "dev")
SUBMISSION_FILE = "leaderboard.bundle"  # `appworld pack` writes it in the experiment's folder.

# The end of the path of a file in an experiment. The last group that matches names its kind.
_FILE_IN_EXPERIMENT = re.compile(
    r"""
    (?<![^/])  # It starts the path, or follows a slash.
    (?:
        (?P<metadata> metadata\.json )
        | (?P<evaluation> evaluations/[^/]+\.json )
        | tasks/(?P<task>[^/]+)/(?:
            (?P<report> evaluation/report\.md )
            | (?P<version> version/data\.txt )
            | (?P<trace> (?:dbs|logs)/.+ )
        )
    )$
    """,
    re.VERBOSE,
)
_OUTPUTS_FOLDER = ("experiments", "outputs")  # Where AppWorld keeps all experiments.
_VERSION_LENGTH = 20  # characters
_KEYS_OF_EVALUATION = {"aggregate", "individual"}

NameParts = tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """A file on disk or in a bundle, which has not been read yet.

    Attributes:
        place: What a message should call it.
        stem: Its name without the extension.
        read: Returns its content.
        source: Returns a matrix's record of the file on disk, which may be the bundle.
    """

    place: str
    stem: str
    read: Callable[[], bytes]
    source: Callable[[], SourceFile]


@dataclass
class Experiment:
    """The files of one experiment.

    Attributes:
        name_parts: The folders that make up its name, outermost first.
        evaluations: Its evaluation files.
        reports: Its reports, by task.
        metadata: Its metadata file, if it has one.
        version_files: Each task's record of the data's version.
        tasks_run: The tasks that left databases or logs, whether or not they were evaluated.
    """

    name_parts: NameParts = ()
    evaluations: list[Entry] = field(default_factory=list)
    reports: dict[str, Entry] = field(default_factory=dict)
    metadata: Entry | None = None
    version_files: list[Entry] = field(default_factory=list)
    tasks_run: set[str] = field(default_factory=set)

    @property
    def name(self) -> str:
        """Its whole name, such as `react_test_normal`."""
        return "/".join(self.name_parts)

    @property
    def was_run(self) -> bool:
        """Whether it has any file that may hold a verdict, or any sign that a task ran."""
        return bool(self.evaluations or self.reports or self.tasks_run)

    @property
    def split(self) -> str | None:
        """The split that its name ends in: an official one, or one that it has a file for."""
        name = "_" + "_".join(self.name_parts)
        splits_evaluated = [entry.stem for entry in self.evaluations]
        for split in (*OFFICIAL_SPLITS, *splits_evaluated):
            if name.endswith(f"_{split}"):
                return split
        return None

    @property
    def subject(self) -> str:
        """Its name without the split, or the whole name if that would leave nothing."""
        if not self.split:
            return self.name
        n_characters_cut = len(self.split) + 1  # A slash or an underscore goes too.
        return self.name[:-n_characters_cut] or self.name

    @cached_property
    def data_version(self) -> str | None:
        """The version of AppWorld's data that it ran on, if that is recorded. It must be one."""
        texts = (entry.read().decode(errors="replace").strip() for entry in self.version_files)
        versions = sorted({shortened(text, _VERSION_LENGTH) for text in texts if text})
        if len(versions) > 1:
            raise IrtError(
                f"{self.name} ran its tasks on different versions of AppWorld's data: "
                f"{listing(versions)}. Run it again on one, or leave this experiment out."
            )
        return versions[0] if versions else None


class _Location(NamedTuple):
    """Where a file lies in an experiment.

    Attributes:
        folder: The path of the experiment's folder.
        kind: "metadata", "evaluation", "report", "version" or "trace".
        task: The task that the file belongs to, for the last three kinds.
    """

    folder: str
    kind: str
    task: str = ""


def _locate(path: str) -> _Location | None:
    match = _FILE_IN_EXPERIMENT.search(path)
    if match is None:
        return None
    return _Location(path[: match.start()], str(match.lastgroup), match["task"] or "")


def _add_file(experiment: Experiment, location: _Location, entry: Entry) -> None:
    match location.kind:
        case "metadata":
            experiment.metadata = entry
        case "evaluation":
            experiment.evaluations.append(entry)
        case "report":
            experiment.reports[location.task] = entry
        case "version":
            experiment.version_files.append(entry)
        case "trace":
            experiment.tasks_run.add(location.task)


def _parts_below_outputs(parts: NameParts) -> NameParts:
    """Return what follows the last `experiments/outputs` in a path, or nothing if it has none."""
    for end in reversed(range(2, len(parts) + 1)):
        if parts[end - 2 : end] == _OUTPUTS_FOLDER:
            return parts[end:]
    return ()


# In folders


def experiments_in_folders(roots_and_files: Iterable[tuple[Path, Path]]) -> dict[Path, Experiment]:
    """Sort files into experiments, and return those by their folders.

    Each file comes with its *root*, the path that the user gave.
    """
    experiments: dict[Path, Experiment] = defaultdict(Experiment)
    for root, file in roots_and_files:
        location = _locate(files.absolute(file).as_posix()) or _locate_stray_evaluation(root, file)
        if location is None:
            continue
        folder = Path(location.folder)
        experiment = experiments[folder]
        experiment.name_parts = _name_of_folder(folder, files.absolute(root))
        _add_file(experiment, location, _entry_on_disk(root, file))
        # If the user named just this file, the walk does not come to the metadata beside it.
        if file == root and (folder / "metadata.json").is_file():
            experiment.metadata = _entry_on_disk(folder, folder / "metadata.json")

    were_run = {
        folder: experiment
        for folder, experiment in experiments.items()
        if experiment.was_run and not _is_task_data(folder, experiment)
    }
    _tell_namesakes_apart(were_run)
    return were_run


def _is_task_data(folder: Path, experiment: Experiment) -> bool:
    """Tell AppWorld's data folder from an experiment, since it has `tasks/<task>/dbs` too."""
    return any((folder / "tasks" / task / "specs.json").is_file() for task in experiment.tasks_run)


def _entry_on_disk(root: Path, file: Path) -> Entry:
    return Entry(
        place=str(file),
        stem=file.stem,
        read=partial(files.read_bytes, file, limits.MEMBER_BYTES),
        source=partial(files.record, root, file),
    )


def _locate_stray_evaluation(root: Path, file: Path) -> _Location | None:
    """Take a file for an evaluation if the user named it, or if it is JSON with the keys of one.

    One that is named for an official split belongs to the folder that it is in. Any other stands
    for a folder of its own name.
    """
    if file != root and not _is_evaluation(file):
        return None
    full_path = files.absolute(file)
    folder = full_path.parent if file.stem in OFFICIAL_SPLITS else full_path.with_suffix("")
    return _Location(str(folder), "evaluation")


def _is_evaluation(file: Path) -> bool:
    if file.suffix.lower() != ".json" or _KEYS_OF_EVALUATION.isdisjoint(jsonfiles.keys_in(file)):
        return False
    content = jsonfiles.load(file)
    return isinstance(content, dict) and not _KEYS_OF_EVALUATION.isdisjoint(content)


def _name_of_folder(folder: Path, root: Path) -> NameParts:
    """Name a folder by its path below `experiments/outputs`, or else below `root`, or else alone.

    If that is only an official split, it names no agent, so the name of `folder`'s parent is put
    first. If it starts with one, as `dev/react` does, that is moved to the end.
    """
    parts = _parts_below_outputs(folder.parts)
    if not parts:
        is_below_root = root in folder.parents
        parts = folder.relative_to(root).parts if is_below_root else (folder.name,)
    first, *others = parts
    if first not in OFFICIAL_SPLITS:
        return parts
    if not others:
        return (folder.parent.name, first)
    return (*others[:-1], others[-1].removesuffix(f"_{first}"), first)


def _tell_namesakes_apart(experiments: dict[Path, Experiment]) -> None:
    """Put more of the path into the names of experiments that only happen to share a subject.

    An experiment's *home* is the folder in which its name starts. Those that share a subject and a
    home are one agent's runs on several splits. Those in different homes are different agents.
    """
    by_subject_and_home: dict[str, dict[Path, list[Experiment]]] = {}
    for folder, experiment in experiments.items():
        home = folder.parents[len(experiment.name_parts) - 1]
        if home.name in OFFICIAL_SPLITS:  # It sorts runs by split, and not by agent.
            home = home.parent
        by_home = by_subject_and_home.setdefault(experiment.subject, {})
        by_home.setdefault(home, []).append(experiment)

    for by_home in by_subject_and_home.values():
        if len(by_home) == 1:
            continue
        prefixes = files.distinct_names(list(by_home))
        for prefix, namesakes in zip(prefixes, by_home.values(), strict=True):
            for experiment in namesakes:
                experiment.name_parts = (prefix, *experiment.name_parts)


# In bundles


def experiments_in_bundle(root: Path, file: Path) -> list[Experiment]:
    """Return a bundle's experiments, which keep it in memory for as long as they are kept.

    A bundle with none gives one empty experiment, named by the bundle's path, so that the user can
    be told.
    """
    archive = open_bundle(file)
    source = files.record(root, file)
    experiments: dict[str, Experiment] = defaultdict(Experiment)
    for member in archive.names:
        path = PurePosixPath(member.replace("\\", "/"))  # It may have been packed on Windows.
        location = _locate(str(path))
        if location is None or path.name.startswith("."):
            continue
        entry = Entry(
            place=f"{file}: {member}",
            stem=path.stem,
            read=partial(archive.read, member),
            source=lambda: source,
        )
        _add_file(experiments[location.folder], location, entry)

    for folder, experiment in experiments.items():
        parts = PurePosixPath(folder).parts
        experiment.name_parts = _parts_below_outputs(parts) or parts or (name_of_bundle(file),)
    were_run = [experiment for experiment in experiments.values() if experiment.was_run]
    return _without_stowaways(were_run, file) or [Experiment(name_parts=(str(file),))]


def _without_stowaways(experiments: list[Experiment], file: Path) -> list[Experiment]:
    """Leave out what `appworld pack` took along with the experiment that the bundle is named for.

    It packs every folder whose path contains that experiment's name, such as `<name>_backup`.
    """
    name = name_of_bundle(file)
    if not name.endswith(TEST_SPLITS) or all(experiment.name != name for experiment in experiments):
        return experiments
    kept = []
    for experiment in experiments:
        if experiment.name != name and name in experiment.name:
            account.remark(f"{experiment.name} was only packed along with {name}, and is left out")
        else:
            kept.append(experiment)
    return kept


def name_of_bundle(file: Path) -> str:
    """Return the file's stem or, for a `leaderboard.bundle`, its folder's name."""
    full_path = files.absolute(file)
    return full_path.parent.name if file.name == SUBMISSION_FILE else full_path.stem
