"""Helpers with which the readers recognise a log, and look at what lies around it."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from irt.io import files, jsonfiles


class _Version(NamedTuple):
    """A file as it is now. The numbers keep a cache from giving another file's content."""

    path: Path
    inode: int
    changed: int
    size: int


def mentions(path: Path, *keys: str) -> bool:
    """Tell whether this is a `.json` file that has every key somewhere, at any depth."""
    return path.suffix.lower() == ".json" and _keys_in(_version(path)).issuperset(keys)


def has_keys(path: Path, *keys: str, under: str | None = None) -> bool:
    """Tell whether this is a `.json` file whose top object, or one in its top list, has every key.

    With `under`, they are looked for in the object under that key. The file is parsed only if it
    mentions them all. It is then refused if it is not valid JSON, since a log that was cut short
    must not be passed over.
    """
    if not mentions(path, *keys):
        return False
    content = _parsed(_version(path))
    if under is not None:
        content = content.get(under) if isinstance(content, dict) else None
    records = content if isinstance(content, list) else [content]
    return any(isinstance(record, dict) and record.keys() >= set(keys) for record in records)


def load(path: Path) -> Any:
    """Read a JSON file. If `has_keys` has just parsed it, take that content, and free its cache."""
    content = _parsed(_version(path))
    _parsed.cache_clear()
    return content


def _version(path: Path) -> _Version:
    status = path.stat()
    return _Version(path, status.st_ino, status.st_ctime_ns, status.st_size)


# Every reader asks about a file in turn, so the last file's answers are kept.


@lru_cache(maxsize=1)
def _keys_in(version: _Version) -> frozenset[str]:
    return jsonfiles.keys_in(version.path)


@lru_cache(maxsize=1)
def _parsed(version: _Version) -> Any:
    return jsonfiles.load(version.path)


def load_if_present(path: Path) -> Any:
    """Read a JSON file that a harness may not have written. A missing one gives `{}`."""
    return jsonfiles.load(path) if path.is_file() else {}


def folder_of(path: Path) -> Path:
    """Return the folder that holds a log, in full, so that it has a name even if it is `.`."""
    return files.absolute(path).parent


def with_slashes(name: str) -> str:
    """Undo the usual way of putting `org/model` in the name of a file, which is `org__model`."""
    return name.replace("__", "/")
