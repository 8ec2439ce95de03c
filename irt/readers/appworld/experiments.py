"""Finds AppWorld experiments in folders and bundles, and names their subjects."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from irt import limits, progress
from irt.io import files
from irt.io.files import SourceFile
from irt.io.paths import PathLike
from irt.readers.appworld.bundles import open_bundle

OFFICIAL_SPLITS = ("test_normal", "test_challenge", "train", "dev")
_REPORT = re.compile(r"(?:^|/)tasks/([^/]+)/evaluation/report\.md$")
_TRACE = re.compile(r"(?:^|/)tasks/([^/]+)/(?:dbs|logs)/[^/]+$")  # left by any task that ran
_VERSION = re.compile(r"(?:^|/)tasks/[^/]+/version/data\.txt$")

Parts = tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    """A file on disk or in a bundle, not yet read."""

    place: str
    stem: str
    read: Callable[[], bytes]
    source: Callable[[], SourceFile]


@dataclass
class Experiment:
    parts: Parts = ()
    evaluations: list[Entry] = field(default_factory=list)
    reports: dict[str, Entry] = field(default_factory=dict)
    metadata: Entry | None = None
    data_version: Entry | None = None
    tasks_run: set[str] = field(default_factory=set)

    @property
    def split(self) -> str | None:
        """The split that the experiment's name ends in."""
        own = [entry.stem for entry in self.evaluations]
        name = "_" + "_".join(self.parts)
        return next((s for s in (*OFFICIAL_SPLITS, *own) if name.endswith(f"_{s}")), None)

    @property
    def subject(self) -> str:
        """The name without its split, so that one agent's experiments are one subject."""
        name = "/".join(self.parts)
        return (name[: -len(self.split) - 1] if self.split else name) or name


def find_experiments(paths: Iterable[PathLike]) -> Iterator[Experiment]:
    """Experiments one bundle at a time, so that only one is ever held decrypted."""
    loose: dict[Path, Experiment] = defaultdict(Experiment)
    bundles = []
    for root, file in files.walk(paths):
        if file.suffix.lower() == ".bundle":
            bundles.append((root, file))
        else:
            _place_file(loose, root, file)
    yield from _told_apart(
        {folder: one for folder, one in loose.items() if one.evaluations or one.reports}
    )
    with progress.step("Reading bundles", len(bundles)) as advance:
        for root, file in bundles:
            yield from _in_bundle(root, file)
            advance(1)


def _told_apart(experiments: dict[Path, Experiment]) -> list[Experiment]:
    """Put more of the path into the names of like-named experiments from different places."""
    homed = [(one, folder.parents[len(one.parts) - 1]) for folder, one in experiments.items()]
    homes: dict[str, dict[Path, None]] = defaultdict(dict)
    for experiment, home in homed:
        homes[experiment.subject][home] = None
    for experiment, home in homed:
        if len(places := list(homes[experiment.subject])) > 1:
            prefix = files.distinct_names(places)[places.index(home)]
            experiment.parts = (prefix, *experiment.parts)
    return list(experiments.values())


def _place_file(experiments: dict[Path, Experiment], root: Path, file: Path) -> None:
    read = partial(files.read_bytes, file, limits.MEMBER_BYTES)
    entry = Entry(str(file), file.stem, read, partial(files.record, root, file))
    full, top = files.absolute(file), files.absolute(root)
    depth = _depth_in_experiment(full.as_posix())
    if depth is not None:
        folder = full.parents[depth]
        _attach(experiments[folder], full.as_posix(), entry)
    elif file == root or (file.suffix.lower() == ".json" and _looks_like_evaluation(file)):
        folder = full.parent if file.stem in OFFICIAL_SPLITS else full.with_suffix("")
        experiments[folder].evaluations.append(entry)
    else:
        return
    experiments[folder].parts = _name_of(folder, top)
    if file == root and (metadata := folder / "metadata.json").is_file():
        _place_file(experiments, folder, metadata)
        experiments[folder].parts = _name_of(folder, top)


def _in_bundle(root: Path, file: Path) -> Iterator[Experiment]:
    archive, source = open_bundle(file), files.record(root, file)
    experiments: dict[PurePosixPath, Experiment] = defaultdict(Experiment)
    for name in archive.names:
        path = PurePosixPath(name.replace("\\", "/"))
        if (depth := _depth_in_experiment(str(path))) is not None and path.name[0] != ".":
            entry = Entry(f"{file}: {name}", path.stem, partial(archive.read, name), lambda: source)
            _attach(experiments[path.parents[depth]], str(path), entry)
    full = files.absolute(file)
    own_name = full.parent.name if file.stem == "leaderboard" else full.stem
    for folder, experiment in experiments.items():
        experiment.parts = _below_outputs(folder.parts) or folder.parts or (own_name,)
    found = [one for one in experiments.values() if one.evaluations or one.reports]
    yield from found or [Experiment((str(file),))]


def _depth_in_experiment(path: str) -> int | None:
    if re.search(r"(^|/)evaluations/[^/]+\.json$", path):
        return 1
    if _REPORT.search(path) or _VERSION.search(path) or _TRACE.search(path):
        return 3
    return 0 if PurePosixPath(path).name == "metadata.json" else None


def _attach(experiment: Experiment, path: str, entry: Entry) -> None:
    if report := _REPORT.search(path):
        experiment.reports[report[1]] = entry
    elif trace := _TRACE.search(path):
        experiment.tasks_run.add(trace[1])
    elif _VERSION.search(path):
        experiment.data_version = entry
    elif _depth_in_experiment(path):
        experiment.evaluations.append(entry)
    else:
        experiment.metadata = entry


def _looks_like_evaluation(file: Path) -> bool:
    with file.open("rb") as stream:
        start = stream.read(4096).replace(b"\0", b"")
    return b'"aggregate"' in start or b'"individual"' in start


def _name_of(folder: Path, top: Path) -> Parts:
    parts = _below_outputs(folder.parts)
    if not parts:
        is_below = folder.is_relative_to(top) and folder != top
        parts = folder.relative_to(top).parts if is_below else (folder.name,)
    return (folder.parent.name, *parts) if parts[0] in OFFICIAL_SPLITS else parts


def _below_outputs(parts: Parts) -> Parts:
    starts = [k + 2 for k in range(len(parts)) if parts[k : k + 2] == ("experiments", "outputs")]
    return parts[starts[-1] :] if starts else ()
