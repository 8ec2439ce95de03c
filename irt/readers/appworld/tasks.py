"""AppWorld's task data: instructions, levels and split lists."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from irt import limits
from irt.data.columns import TIER
from irt.errors import IrtError
from irt.io import files, jsonfiles
from irt.readers import account
from irt.readers.appworld.bundles import open_bundle
from irt.readers.appworld.experiments import OFFICIAL_SPLITS
from irt.text.phrases import count

_FIELDS = {
    "specs.json": ("text", "instruction"),
    "ground_truth/metadata.json": (TIER, "difficulty"),
}


def read_tasks(path: Path, wanted: Collection[str]) -> dict[str, dict[str, str]]:
    """Item columns by task id, from `data.bundle` or a folder that holds `tasks/`."""
    archive = None if files.existing(path).is_dir() else open_bundle(path)
    names = archive.names if archive else _names_below(path)

    def read(name: str) -> bytes:
        return archive.read(name) if archive else files.read_bytes(Path(name), limits.MEMBER_BYTES)

    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for name in names:
        place = f"{path}: {name}" if archive else name
        task = re.search(r"(?:^|/)tasks/([^/]+)/(specs\.json|ground_truth/metadata\.json)$", name)
        split = re.search(rf"(?:^|/)datasets/({'|'.join(OFFICIAL_SPLITS)})\.txt$", name)
        if task and task[1] in wanted:
            column, key = _FIELDS[task[2]]
            with jsonfiles.shaped_like(place, "AppWorld task data"):
                if (value := jsonfiles.parse(read(name), place).get(key)) is not None:
                    columns[task[1]][column] = str(value)
        elif split:
            for line in files.decode(read(name), place).split():
                columns[line.partition(":")[0]]["split"] = split[1]
    n_without_text = sum("text" not in columns[task] for task in wanted)
    if not any(columns.values()) and not any(name.endswith("specs.json") for name in names):
        raise IrtError(
            f"{path} holds no AppWorld tasks. Give data.bundle, or AppWorld's data folder."
        )
    if n_without_text:
        account.remark(f"{count(n_without_text, 'task')} with no instruction in {path.name}")
    return {task: columns[task] for task in wanted}


def _names_below(folder: Path) -> list[str]:
    top = files.absolute(folder)
    data = top.parent if top.name == "tasks" else top / "data" if (top / "data").is_dir() else top
    patterns = ("datasets/*.txt", *(f"tasks/*/{name}" for name in _FIELDS))
    return sorted(file.as_posix() for pattern in patterns for file in data.glob(pattern))
