"""Decides which of AppWorld's experiments go into a matrix, and says why any other does not.

An *experiment* is one agent's run on one split. There are two kinds:

- A *submission* is on the leaderboard, as a bundle or unpacked. It is taken only if the official
  figures confirm it. Any fault in it costs only itself, since the user cannot mend it.
- Any other is the user's *own*. It needs no entry, and a fault in it stops the build.

All must be on one version of AppWorld's data, since tasks differ between versions.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from irt import progress
from irt.errors import IrtError, notify
from irt.io import files
from irt.io.paths import PathLike
from irt.readers.appworld.data_versions import DataVersions
from irt.readers.appworld.evaluations import Results, read_results
from irt.readers.appworld.experiments import (
    SUBMISSION_FILE,
    TEST_SPLITS,
    Experiment,
    experiments_in_bundle,
    experiments_in_folders,
    name_of_bundle,
)
from irt.readers.appworld.leaderboard import OFFICIAL_FILE, Leaderboard, OfficialResult
from irt.text.phrases import count, listing

_N_ENTRIES_LISTED = 20


class Gathered(NamedTuple):
    """What goes into a matrix.

    Attributes:
        results: Those of each experiment that was taken. Each has verdicts.
        unconfirmed: The names of the submissions that were left out.
        n_lacking: How many agents of the leaderboard lack a submission that could be read.
        data_version: The version of the data, if any experiment records it.
    """

    results: list[Results]
    unconfirmed: list[str]
    n_lacking: int
    data_version: str | None


def gather_from_paths(
    paths: Sequence[PathLike], data_version: str | None, partial: bool
) -> Gathered:
    """Read the experiments at or below the paths.

    The first to be confirmed gets an entry. So a submission that was unpacked, and perhaps
    evaluated again, is read before its bundle, and any other folder, which may be a copy, is read
    after. Only one bundle is in memory at a time.
    """
    found = list(files.walk(paths))
    bundles = [(root, file) for root, file in found if file.suffix.lower() == ".bundle"]
    other_files = [(root, file) for root, file in found if file.suffix.lower() != ".bundle"]
    _check_clone_has_bundles([file for _, file in bundles])

    # A shell's pattern that names every bundle singles out none as the user's own.
    named = {files.absolute(Path(path)) for path in paths}
    if len(bundles) > len(TEST_SPLITS) and all(_is_among(file, named) for _, file in bundles):
        named = set()

    gatherer = _Gatherer(data_version, partial)
    folders = experiments_in_folders(other_files)
    unpacked = [folder for folder in folders if (folder / SUBMISSION_FILE).is_file()]
    for folder in unpacked:
        gatherer.add_folder(folder, folders.pop(folder))
    with progress.step("Reading bundles", len(bundles)) as advance:
        for root, file in bundles:
            gatherer.add_bundle(root, file, may_be_own=_is_among(file, named))
            advance(1)
    for folder, experiment in folders.items():
        gatherer.add_folder(folder, experiment)
    for _, file in other_files:
        if file.name == OFFICIAL_FILE:
            gatherer.report_entries_without_results(files.absolute(file))
    return gatherer.finish(listing(paths))


def gather_from_download(
    official_file: Path, bundles: Mapping[str, Path | IrtError], data_version: str | None
) -> Gathered:
    """Read the leaderboard. `bundles` has each submission's file, or why that could not be had."""
    gatherer = _Gatherer(data_version, partial=False)
    with progress.step("Reading bundles", len(bundles)) as advance:
        for name, file in bundles.items():
            if isinstance(file, IrtError):
                gatherer.refuse(name, file.message)
            else:
                gatherer.add_submitted_bundle(file, file, official_file)
            advance(1)
    gatherer.report_entries_without_results(official_file)
    return gatherer.finish("the leaderboard")


def _is_among(bundle: Path, full_paths: set[Path]) -> bool:
    full_path = files.absolute(bundle)
    return full_path in full_paths or full_path.parent in full_paths


def _check_clone_has_bundles(bundles: list[Path]) -> None:
    """Stop if most bundles are only pointers. That is the clone's fault, and not each bundle's."""
    pointers = [file for file in bundles if files.is_pointer(file)]
    if len(pointers) > len(bundles) / 2:
        files.check_not_pointer(pointers[0])


class _Gatherer:
    """The experiments that have been read so far. A submission is known by its name."""

    def __init__(self, data_version: str | None, partial: bool) -> None:
        self._versions = DataVersions(data_version)
        self._partial = partial
        self._own: list[Results] = []
        self._own_folders: set[Path] = set()
        self._leaderboards: dict[Path, Leaderboard] = {}
        self._confirmed: dict[tuple[str, str], tuple[str, Results]] = {}  # by entry and split
        self._claimed: set[tuple[str, str]] = set()  # Each entry and split that had a submission.
        self._n_lacking = 0
        self._reasons: dict[str, str] = {}  # Why each submission was refused.

    def add_folder(self, folder: Path, experiment: Experiment) -> None:
        """Add an experiment on disk. It is a submission if it has the id of an entry beside it."""
        official_file = folder.parent / OFFICIAL_FILE
        if official_file.is_file():
            leaderboard = self._leaderboard(official_file)
            try:
                official = leaderboard.result_for(experiment)
            except IrtError as error:
                self.refuse(f"the folder {folder.name}", error.message)
                return
            if official:
                self._add_unpacked(folder, experiment, leaderboard, official)
                return
            if (folder / SUBMISSION_FILE).is_file():
                _notice_taken_as_own(experiment)
        self._add_own(experiment)
        self._own_folders.add(folder)

    def add_bundle(self, root: Path, file: Path, may_be_own: bool) -> None:
        """Add a bundle. It is a submission if it lies where a clone of the leaderboard has them."""
        folder = files.absolute(file).parent
        official_file = folder.parent / OFFICIAL_FILE
        if file.name != SUBMISSION_FILE or not official_file.is_file():
            for experiment in experiments_in_bundle(root, file):
                self._add_own(experiment)
        elif folder not in self._own_folders:  # Otherwise it is that same run, packed.
            self.add_submitted_bundle(root, file, official_file, may_be_own)

    def add_submitted_bundle(
        self, root: Path, file: Path, official_file: Path, may_be_own: bool = False
    ) -> None:
        """Add a bundle of the leaderboard. With no entry, it is taken only if it `may_be_own`."""
        leaderboard = self._leaderboard(official_file)
        try:
            experiment = _submission_in(root, file)
            official = leaderboard.result_for(experiment)
        except IrtError as error:
            self.refuse(name_of_bundle(file), error.message)
            return
        if official:
            try:
                self._add_submission(experiment, leaderboard, official)
            except IrtError as error:
                self.refuse(experiment.name, error.message)
        elif may_be_own:
            _notice_taken_as_own(experiment)
            self._add_own(experiment)
        else:
            self.refuse(
                name_of_bundle(file),
                "The leaderboard has no entry for it. If it is your own, give its bundle's path.",
            )

    def refuse(self, name: str, reason: str) -> None:
        """Leave out a submission, unless it is confirmed in another form."""
        self._reasons.setdefault(name, reason)

    def report_entries_without_results(self, official_file: Path) -> None:
        """Name the agents of the leaderboard that no submission was found for."""
        splits_by_agent = defaultdict(list)
        for official in self._leaderboard(official_file).results.values():
            if (official.entry, official.split) not in self._claimed:
                agent = " with ".join(official.agent.values()) or official.entry
                splits_by_agent[agent].append(official.split)
        agents = [
            f"{agent} (on {splits[0]})" if len(splits) == 1 else agent
            for agent, splits in splits_by_agent.items()
        ]
        self._n_lacking += len(agents)
        if agents:
            notify(
                f"Found no readable submission for {count(len(agents), 'agent')} of the "
                f"leaderboard: {listing(agents, _N_ENTRIES_LISTED)}."
            )

    def finish(self, place: str) -> Gathered:
        """Say what was left out, and return the rest. Stop if that is nothing."""
        confirmed = self._confirmed_on_whole_splits()
        reasons = {name: why for name, why in self._reasons.items() if name not in confirmed}
        taken = [results for results in self._own if results.verdicts]
        for results in confirmed.values():
            if self._versions.admits(results.subject, results.data_version):
                taken.append(results)
        data_version = self._versions.settle(taken)
        if not taken:
            raise _nothing_found(place, reasons)

        for name, reason in reasons.items():
            notify(f"Left out {name}. {reason}")
        unevaluated = [results.subject for results in self._own if not results.verdicts]
        if unevaluated:
            notify(f"Left out, having no evaluation inside: {listing(unevaluated)}.")
        return Gathered(taken, sorted(reasons), self._n_lacking, data_version)

    def _leaderboard(self, official_file: Path) -> Leaderboard:
        if official_file not in self._leaderboards:
            self._leaderboards[official_file] = Leaderboard(official_file)
        return self._leaderboards[official_file]

    def _add_own(self, experiment: Experiment) -> None:
        if self._versions.admits(experiment.subject, experiment.data_version):
            self._own.append(read_results(experiment, self._partial))

    def _add_unpacked(
        self,
        folder: Path,
        experiment: Experiment,
        leaderboard: Leaderboard,
        official: OfficialResult,
    ) -> None:
        named_as_in_bundle = replace(experiment, name_parts=(folder.name,))
        try:
            self._add_submission(named_as_in_bundle, leaderboard, official)
        except IrtError as error:
            advice = "If it is a run of your own, remove the id from its metadata.json."
            self.refuse(f"the folder {folder.name}", f"{error.message} {advice}")

    def _add_submission(
        self, experiment: Experiment, leaderboard: Leaderboard, official: OfficialResult
    ) -> None:
        """Take a submission if it is the first to be confirmed by its entry, or else raise."""
        key = (official.entry, official.split)
        self._claimed.add(key)
        if key in self._confirmed:
            original, _ = self._confirmed[key]
            raise IrtError(f"It has the id of {original}, so it seems to be a copy.")
        self._confirmed[key] = (experiment.name, leaderboard.confirmed(experiment, official))

    def _confirmed_on_whole_splits(self) -> dict[str, Results]:
        """Refuse a submission with another number of tasks than most. It agrees only by chance."""
        sizes: dict[str, Counter[int]] = defaultdict(Counter)
        for (_, split), (_, results) in self._confirmed.items():
            sizes[split][len(results.verdicts)] += 1
        whole = {}
        for (_, split), (name, results) in self._confirmed.items():
            _, usual = max((n_with_size, size) for size, n_with_size in sizes[split].items())
            if len(results.verdicts) == usual:
                whole[name] = results
            else:
                self.refuse(name, f"It has {len(results.verdicts)} tasks, and others have {usual}.")
        return whole


def _notice_taken_as_own(experiment: Experiment) -> None:
    notify(f"Took {experiment.name} as your own run, since the leaderboard has no entry for it.")


def _submission_in(root: Path, file: Path) -> Experiment:
    """Return the experiment that is named like the bundle or, failing that, the shortest-named.

    The name of anything else that `appworld pack` took along contains that of the submission.
    """
    experiments = experiments_in_bundle(root, file)
    name = name_of_bundle(file)
    named_alike = [experiment for experiment in experiments if experiment.name == name]
    submission = min(named_alike or experiments, key=lambda experiment: len(experiment.name))
    if not submission.was_run:
        raise IrtError("It holds no evaluation of its split.")
    return submission


def _nothing_found(place: str, reasons: Mapping[str, str]) -> IrtError:
    if reasons:
        name, reason = next(iter(reasons.items()))
        return IrtError(
            f"The official figures confirm no submission in {place}. The first is {name}. {reason}"
        )
    return IrtError(
        f"Found no AppWorld results in {place}. Looked for evaluations/*.json and "
        "tasks/*/evaluation/report.md, also inside .bundle files. Run `appworld evaluate` first."
    )
