"""Replacing files and folders so that a failure, or a kill, leaves the old ones whole.

Whether something may be replaced at all is decided in `irt.io.outputs`.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import platformdirs
from filelock import FileLock

from irt.errors import IrtError
from irt.io import inputs, layouts

PathLike = str | os.PathLike[str]

_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")
_NEW = ".irt-new"
_OLD = ".irt-old"
_LONGEST_NAME = 55  # With an ending, a longer one might be over a file system's 255 bytes.

_locked: ContextVar[frozenset[Path]] = ContextVar("locked", default=frozenset())


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Keep every other writer away from a file or folder. It may be entered again."""
    target = Path(path).resolve()
    if target in _locked.get():
        yield
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    lock_file = _beside(target, ".lock")
    with FileLock(lock_file):
        token = _locked.set(_locked.get() | {target})
        try:
            if _beside(target, _OLD).is_dir() and not target.exists():
                # A writer was killed between its two renames.
                _beside(target, _OLD).rename(target)
            yield
        finally:
            _locked.reset(token)
            # A waiter sees that its file is gone, and tries again. On Windows filelock removes it.
            if os.name == "posix":
                lock_file.unlink(missing_ok=True)


@contextmanager
def replacing_file(path: PathLike) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` if the block succeeds."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IrtError(f"{path} is a folder. Give the name of a file to write.")
    inputs.check_not_read(Path(path))
    layouts.check_not_part(Path(path))
    scratch = _beside(target, _NEW + target.suffix)
    with locked(target):
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: PathLike, stale: Collection[str] = ()) -> Iterator[Path]:
    """Give a scratch folder that takes the place of `path` if the block succeeds.

    The old folder's files, at any depth, stay unless they were written anew or are `stale`.
    """
    target = Path(path).resolve()
    if Path.cwd().is_relative_to(target):
        raise IrtError(f"{path} is or holds the working folder. Name a folder inside it instead.")
    scratch = _beside(target, _NEW)
    old = _beside(target, _OLD)
    with locked(target):
        # A killed writer may have left either one, and the old one may hold the user's files.
        shutil.rmtree(scratch, ignore_errors=True)
        _retire(old, target, stale)
        scratch.mkdir()
        try:
            yield scratch
            for name in (*files_below(scratch), *stale):
                inputs.check_not_read(Path(path, name))
            if target.exists():
                _entries_to_keep(target, scratch, stale)  # It raises now if any is in the way.
                target.rename(old)
            scratch.rename(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)
            shutil.rmtree(scratch, ignore_errors=True)
        _retire(old, target, stale)


def is_in_scratch(path: PathLike) -> bool:
    """Whether it is, or lies in, a folder that `replacing_folder` is filling."""
    real = Path(path).resolve()
    return any(real.is_relative_to(_beside(target, _NEW)) for target in _locked.get())


def files_below(folder: Path) -> list[str]:
    files = (entry for entry in folder.rglob("*") if entry.is_file())
    return sorted(file.relative_to(folder).as_posix() for file in files)


def is_vacant(path: PathLike) -> bool:
    """Whether nothing is there, apart from what a file browser leaves in a folder."""
    target = Path(path)
    if not target.is_dir():
        return not target.exists()
    return all(entry.name in _LITTER or entry.name.startswith("._") for entry in target.iterdir())


def cache_folder() -> Path:
    return Path(os.environ.get("IRT_CACHE") or platformdirs.user_cache_dir("irt"))


def write_json(path: Path, content: object) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def _retire(old: Path, new: Path, stale: Collection[str]) -> None:
    """Move what the user keeps in a replaced folder into its successor, and delete the rest."""
    if not old.exists():
        return
    for entry in _entries_to_keep(old, new, stale):
        (new / entry).parent.mkdir(parents=True, exist_ok=True)
        (old / entry).rename(new / entry)
    shutil.rmtree(old)


def _entries_to_keep(
    old: Path, new: Path, stale: Collection[str], below: Path = Path()
) -> list[Path]:
    kept = []
    for child in (old / below).iterdir():
        entry = below / child.name
        if entry.as_posix() in stale:
            continue
        is_folder = child.is_dir() and not child.is_symlink()
        holds_stale = any(name.startswith(f"{entry.as_posix()}/") for name in stale)
        if is_folder and (holds_stale or (new / entry).is_dir()):
            kept += _entries_to_keep(old, new, stale, entry)
        elif not (new / entry).exists():
            kept.append(entry)
        elif child.is_dir() or (new / entry).is_dir():
            raise IrtError(f"{child} is in the way, so the folder was left alone. Move it.")
    return kept


def _beside(target: Path, ending: str) -> Path:
    name = target.name
    if len(name) > _LONGEST_NAME:
        name = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
    return target.with_name(f".{name}{ending}")
