"""Finds the runs on APPS below some paths, and names their subjects.

A run is one subject's results, in one of two layouts:

- The official harness writes `all_results.json`, or shards named `<start>-<end>_results.json`. All
  such files in a folder are one run, which is named after the folder. `irt grade` writes this
  layout too, with four *side files* beside the results.
- MapCoder and its heirs write JSON Lines. Each file with the field `is_solved` is a run, which is
  named by its path below the folder that the user gave. If its rows name their models,
  `irt.readers.apps.subjects` divides and names it anew.

A file that the user names directly is a run whatever it is called.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from irt.data.versions.comparability import Grader
from irt.errors import IrtError, command
from irt.io import files, jsonfiles
from irt.io.paths import PathLike
from irt.readers import account
from irt.readers.apps.subjects import folder_name
from irt.text.phrases import quoted

RESULTS_FILE = "all_results.json"
GRADER_FILE = "grader.json"  # The split, and the settings under which the run was graded.
REASONS_FILE = "reasons.json"  # By problem, why each sample failed.
FAILURES_FILE = "failures.json"  # By problem, details of each sample's failed tests.
PROGRAMS_FILE = "programs.json"  # By problem, each sample as it was graded.

_SIDE_FILES = (GRADER_FILE, REASONS_FILE, FAILURES_FILE, PROGRAMS_FILE)
_NOT_SETTINGS = ("split", "subject")  # of the fields in `GRADER_FILE`
_OFFICIAL_NAME = re.compile(r"(all|\d+-\d+)_results\.json")


@dataclass(frozen=True)
class Run:
    """The files of one subject's results.

    Attributes:
        subject: The subject's id.
        root: The path that the user gave, under which the files were found.
        paths: The files. There are several only for the official layout, all in one folder.
    """

    subject: str
    root: Path
    paths: list[Path]

    @property
    def is_json_lines(self) -> bool:
        """Whether the run is a file of JSON Lines, and not in the official layout."""
        return files.suffix_of(self.paths[0]) == ".jsonl"

    @property
    def split(self) -> str | None:
        """The split that `irt grade` recorded. No other harness records it."""
        return self._grader_record.get("split")

    @property
    def grader(self) -> Grader:
        """The settings of `irt grade`. It is empty for a run from any other harness."""
        record = self._grader_record
        return {name: value for name, value in record.items() if name not in _NOT_SETTINGS}

    def with_recorded_subject(self) -> Self:
        """Take the model's name that `irt grade` recorded, if the folder is still named for it."""
        subject = self._grader_record.get("subject")
        if isinstance(subject, str) and folder_name(subject) == self.subject:
            return replace(self, subject=subject)
        return self

    def side_file(self, name: str) -> dict[str, Any]:
        """Read a side file. It is empty if it is missing, or if the run is in JSON Lines."""
        path = self.paths[0].with_name(name)
        if self.is_json_lines or not path.is_file():
            return {}
        with jsonfiles.shaped_like(path, f"a file that {command('grade')} wrote"):
            return dict(jsonfiles.load(path).items())

    @cached_property
    def _grader_record(self) -> dict[str, Any]:
        return self.side_file(GRADER_FILE)


def find_runs(paths: Iterable[PathLike]) -> list[Run]:
    """Return the runs at or below the paths. Other JSON, bar side files, is noted as skipped."""
    runs = []
    official_files: dict[Path, list[Path]] = defaultdict(list)  # by folder
    root_of_folder: dict[Path, Path] = {}
    for root, file in files.walk(paths):
        name = files.name_below(root, file).removesuffix(".gz")
        suffix = files.suffix_of(file)
        is_named_directly = file == root
        if _OFFICIAL_NAME.fullmatch(file.name):
            folder = files.absolute(file).parent
            official_files[folder].append(file)
            root_of_folder.setdefault(folder, root)
        elif suffix == ".jsonl" and (is_named_directly or _has_verdicts(file)):
            runs.append(Run(name[: -len(suffix)], root, [file]))
        elif is_named_directly:
            runs.append(Run(Path(name).stem, root, [file]))
        elif suffix in (".json", ".jsonl") and file.name not in _SIDE_FILES:
            account.note_skipped(file, "with no results")

    folders = list(official_files)
    for subject, folder in zip(files.distinct_names(folders), folders, strict=True):
        run = Run(subject, root_of_folder[folder], official_files[folder])
        runs.append(run.with_recorded_subject())
    _check_names_differ(runs)
    return runs


def _has_verdicts(json_lines: Path) -> bool:
    return jsonfiles.has_row_with(json_lines, "is_solved")


def _check_names_differ(runs: list[Run]) -> None:
    for subject, n_runs in Counter(run.subject for run in runs).items():
        if n_runs > 1:
            raise IrtError(
                f"Two runs would both be named {quoted(subject)}. "
                "Give the folder that holds both, so that their paths tell them apart."
            )
