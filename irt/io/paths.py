"""The type of a path, irt's cache folder, and what a folder holds."""

import os
from pathlib import Path

import platformdirs

PathLike = str | os.PathLike[str]

_LEFT_BY_FILE_BROWSERS = (".DS_Store", "Thumbs.db", "desktop.ini")


def cache_folder() -> Path:
    """Return the folder for downloads and receipts: `IRT_CACHE`, or else the system's usual one."""
    return Path(os.environ.get("IRT_CACHE") or platformdirs.user_cache_dir("irt"))


def files_below(folder: Path) -> list[str]:
    """Return the sorted names of the files at any depth in a folder, such as `plots/items.png`."""
    files = [entry for entry in folder.rglob("*") if entry.is_file()]
    return sorted(file.relative_to(folder).as_posix() for file in files)


def is_vacant(path: PathLike) -> bool:
    """Tell whether nothing is there, or a folder that is empty but for files like `.DS_Store`."""
    target = Path(path)
    if not target.is_dir():
        return not target.exists()
    return all(
        entry.name in _LEFT_BY_FILE_BROWSERS or entry.name.startswith("._")
        for entry in target.iterdir()
    )
