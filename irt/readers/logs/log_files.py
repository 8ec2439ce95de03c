"""Helpers with which the readers recognise a log, and look at what lies around it."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from irt import limits
from irt.io import files, jsonfiles

# This holds the first record of most logs, and is quick to read for every file in a folder.
_OPENING_BYTES = limits.MIB // 4


def mentions(path: Path, *keys: str) -> bool:
    """Tell whether this is a `.json` file with every key, in quotes, in its first 256 KiB."""
    if path.suffix.lower() != ".json":
        return False
    status = path.stat()
    opening = _opening(path.resolve(), version=(status.st_mtime_ns, status.st_size))
    return all(f'"{key}"'.encode() in opening for key in keys)


@lru_cache(maxsize=1)
def _opening(path: Path, version: tuple[int, int]) -> bytes:
    """Read a file's opening once, though every reader asks for it. `version` keys the cache."""
    with path.open("rb") as stream:
        # Without its zero bytes, ASCII text in UTF-16 or UTF-32 reads as it does in UTF-8.
        return stream.read(_OPENING_BYTES).replace(b"\0", b"")


def load_if_present(path: Path) -> Any:
    """Read a JSON file that a harness may not have written. A missing one gives `{}`."""
    return jsonfiles.load(path) if path.is_file() else {}


def folder_of(path: Path) -> Path:
    """Return the folder that holds a log, in full, so that it has a name even if it is `.`."""
    return files.absolute(path).parent


def with_slashes(name: str) -> str:
    """Undo the usual way of putting `org/model` in the name of a file, which is `org__model`."""
    return name.replace("__", "/")
