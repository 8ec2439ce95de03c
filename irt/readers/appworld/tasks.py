"""Reads each task's instruction, level and split from AppWorld's data.

The data is a folder, or the same folder packed as the encrypted archive `data.bundle`. These files
of it are read:

    tasks/<task>/specs.json                    has the `instruction`
    tasks/<task>/ground_truth/metadata.json    has the level, as `difficulty`
    datasets/<split>.txt                       lists the tasks of one of the official splits
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from irt import limits
from irt.data.columns import TIER
from irt.errors import IrtError
from irt.io import files, jsonfiles
from irt.readers import account
from irt.readers.appworld.bundles import open_bundle
from irt.readers.appworld.experiments import OFFICIAL_SPLITS
from irt.text.phrases import count

# For each file of a task, the field that is read from it and the item column that this becomes.
_FIELD_AND_COLUMN = {
    "specs.json": ("instruction", "text"),
    "ground_truth/metadata.json": ("difficulty", TIER),
}
_FILE_OF_TASK = re.compile(r"(?:^|/)tasks/(?P<task>[^/]+)/(?P<file>[^/]+|ground_truth/[^/]+)$")
_LIST_OF_SPLIT = re.compile(r"(?:^|/)datasets/(?P<split>[^/]+)\.txt$")


class _DataFile(NamedTuple):
    """A file on disk or in the bundle. `place` is what a message should call it."""

    path: str
    place: str
    read: Callable[[], bytes]


def read_tasks(path: Path, wanted: Collection[str]) -> dict[str, dict[str, str]]:
    """Return the text, tier and split of each wanted task by its id, as far as they are known."""
    data_files = _files_in_folder(path) if files.existing(path).is_dir() else _files_in_bundle(path)
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for file in data_files:
        of_task = _FILE_OF_TASK.search(file.path)
        of_split = _LIST_OF_SPLIT.search(file.path)
        if of_task and of_task["task"] in wanted and of_task["file"] in _FIELD_AND_COLUMN:
            field, column = _FIELD_AND_COLUMN[of_task["file"]]
            value = _read_field(file, field)
            if value is not None:
                columns[of_task["task"]][column] = value
        elif of_split and of_split["split"] in OFFICIAL_SPLITS:
            for task in _read_task_list(file):
                columns[task]["split"] = of_split["split"]

    if not columns and not any(file.path.endswith("specs.json") for file in data_files):
        raise IrtError(
            f"{path} holds no AppWorld tasks. Give data.bundle, or AppWorld's data folder."
        )
    n_without_text = sum("text" not in columns[task] for task in wanted)
    if n_without_text:
        account.remark(f"{count(n_without_text, 'task')} with no instruction in {path.name}")
    return {task: columns[task] for task in wanted}


def _read_field(file: _DataFile, field: str) -> str | None:
    with jsonfiles.shaped_like(file.place, "AppWorld task data"):
        value = jsonfiles.parse(file.read(), file.place).get(field)
        return None if value is None else str(value)


def _read_task_list(file: _DataFile) -> list[str]:
    """Return the ids in a split's list, without any tag that follows a colon."""
    lines = files.decode(file.read(), file.place).split()
    return [line.partition(":")[0] for line in lines]


def _files_in_bundle(path: Path) -> list[_DataFile]:
    archive = open_bundle(path)
    return [
        _DataFile(member, f"{path}: {member}", partial(archive.read, member))
        for member in archive.names
    ]


def _files_in_folder(path: Path) -> list[_DataFile]:
    """List the files to read. `path` may be the data folder, the one above it, or its `tasks`."""
    folder = files.absolute(path)
    if folder.name == "tasks":
        folder = folder.parent
    elif (folder / "data").is_dir():
        folder = folder / "data"
    patterns = ["datasets/*.txt", *(f"tasks/*/{name}" for name in _FIELD_AND_COLUMN)]
    names = sorted(file.as_posix() for pattern in patterns for file in folder.glob(pattern))
    return [
        _DataFile(name, name, partial(files.read_bytes, Path(name), limits.MEMBER_BYTES))
        for name in names
    ]
