"""Finds the logs among a user's files, and has each read by its harness's reader.

A run is one model on one task, as the module `runs` describes. A skipped file is noted in the
`account` that a build prints, if it has one of `_LOG_SUFFIXES`.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

from irt import progress
from irt.errors import IrtError, command, notify
from irt.io import files, jsonfiles
from irt.io.paths import PathLike
from irt.readers import account
from irt.readers.logs.harnesses import HARNESSES
from irt.readers.logs.runs import Harness, Run

_LOG_SUFFIXES = (".json", ".jsonl", ".eval", ".parquet")


class Logs(NamedTuple):
    """The runs that were found, and the record of each file that was recognised as a log."""

    runs: list[Run]
    files: set[files.SourceFile]


def format_of(file: Path) -> Harness | None:
    """Return the first harness that recognises a file as its log, or None."""
    for harness in HARNESSES:
        if harness.recognises(file):
            return harness
    return None


def find_logs(paths: Sequence[PathLike]) -> Logs:
    """Read every log at or below the paths. A copy of a log is read once.

    Another kind of file is skipped if it was found in a folder, and refused if the user named it.
    A pointer that stands in for a log that was not downloaded, as in Git LFS, is always refused.
    """
    source_files = set()
    seen_runs: set[Hashable] = set()
    runs_by_harness: dict[Harness, list[Run]] = defaultdict(list)
    candidates = list(files.walk(paths))
    with progress.step("Reading logs", len(candidates)) as advance:
        for root, file in candidates:
            if file.suffix.lower() in _LOG_SUFFIXES:
                files.check_not_pointer(file)
            harness = format_of(file)
            if harness is None:
                _skip_or_refuse(file, root)
            else:
                source_file = files.record(root, file)
                source_files.add(source_file)
                runs = _unseen(harness.read(file), file, source_file.sha256, seen_runs)
                if runs:
                    runs_by_harness[harness] += runs
            advance(1)

    reconciled_runs = []
    for harness, runs in runs_by_harness.items():
        account.note_sources(
            subject=f"the model of each {harness.name} log", item="its samples' ids"
        )
        reconciled_runs += harness.reconcile(runs)
    return Logs(reconciled_runs, source_files)


def _skip_or_refuse(file: Path, named_path: Path) -> None:
    if file == named_path:
        raise IrtError(
            f"{file} is not a log of a known harness. If it is a summary beside the logs, "
            f"name their folder instead. If it has results, use {command('build table')}."
        )
    if file.suffix.lower() in _LOG_SUFFIXES and file.stat().st_size == 0:
        _report_empty(file)
    elif file.suffix.lower() == ".jsonl":
        account.note_skipped(file, "of no known harness")
    elif file.suffix.lower() in _LOG_SUFFIXES:
        if file.name in ("result.json", "results.json"):
            jsonfiles.load(file)  # This refuses one that was cut short before its telling keys.
        account.note_skipped(file, "with no samples of their own, such as summaries")


def _report_empty(file: Path) -> None:
    """A harness that is killed may leave its log empty. Only the name can show that it is one."""
    if file.name.lower().endswith(("result.json", "results.json")):
        raise IrtError(
            f"{file} is empty, so its results would be missing. Restore it, or remove it."
        )
    notify(f"Left out {file}: it is empty.")


def _unseen(runs: list[Run], file: Path, file_digest: str, seen: set[Hashable]) -> list[Run]:
    """Return a file's runs, less those that are copies. `seen` gains the identity of each."""
    new_runs = []
    for run in runs:
        identity = _identity(run, file_digest)
        if identity in seen:
            account.note_skipped(file, "the same as another log")
        else:
            seen.add(identity)
            new_runs.append(run)
    return new_runs


def _identity(run: Run, file_digest: str) -> Hashable:
    """Return a value that is equal for the same run in two copies of a log.

    Equal bytes are not enough. The model, the task, the settings and the ids of attempts may all
    come from the file's path, or from a file beside it.
    """
    first_attempt_id = run.samples[0].attempt_id if run.samples else None
    return (
        file_digest,
        run.model,
        run.variant,
        run.task,
        str(run.model_settings),
        str(run.task_settings),
        first_attempt_id,
    )
