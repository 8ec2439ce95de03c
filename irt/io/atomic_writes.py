"""Replaces files and folders so that a failure, or a kill, leaves the old ones whole.

The new content is written to a hidden *scratch* path beside its target, and then renamed into
place. Writers of one target take turns, and each clears up after any that was killed.

Whether the old content may be replaced is decided in `irt.io.outputs`. Three things never are:
an input of the running command, a single file of a saved folder (a response matrix, a fitted model
or an item bank), and a folder that holds the working folder.
"""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from filelock import FileLock

from irt.errors import IrtError
from irt.io import inputs, layouts, paths

# The endings of the hidden names beside a target.
_SCRATCH = ".irt-new"
_SET_ASIDE = ".irt-old"
_LOCK = ".lock"
_LONGEST_NAME = 55  # With an ending, a longer one might be over a file system's 255 bytes.

_locks_held: ContextVar[frozenset[Path]] = ContextVar("locks_held", default=frozenset())


@contextmanager
def replacing_file(path: paths.PathLike) -> Iterator[Path]:
    """Give a scratch path, with the same suffix, that replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IrtError(f"{path} is a folder. Give the name of a file to write.")
    inputs.check_not_read(Path(path))
    layouts.check_not_part(Path(path))
    scratch = _hidden_beside(target, _SCRATCH + target.suffix)
    with locked(target):
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: paths.PathLike, stale: Collection[str] = ()) -> Iterator[Path]:
    """Give a scratch folder that replaces `path` if the block succeeds.

    The old folder's files, at any depth, stay unless they were written anew or are named in
    `stale`. No system swaps two folders in one step, so there are three: the old folder is set
    aside, the new one takes its name, and what stays is moved over.
    """
    target = Path(path).resolve()
    if Path.cwd().is_relative_to(target):
        raise IrtError(f"{path} is or holds the working folder. Name a folder inside it instead.")
    scratch = _hidden_beside(target, _SCRATCH)
    set_aside = _hidden_beside(target, _SET_ASIDE)
    with locked(target):
        # A killed writer may have left either folder, and the second may hold the user's files.
        shutil.rmtree(scratch, ignore_errors=True)
        _move_over_and_delete(set_aside, target, stale)
        scratch.mkdir()
        try:
            yield scratch
            for name in (*paths.files_below(scratch), *stale):
                inputs.check_not_read(Path(path, name))
            if target.exists():
                _entries_that_stay(target, scratch, stale)  # Let it raise before anything moves.
                target.rename(set_aside)
            scratch.rename(target)
        finally:
            _restore_if_half_replaced(target)
            shutil.rmtree(scratch, ignore_errors=True)
        _move_over_and_delete(set_aside, target, stale)


@contextmanager
def locked(path: paths.PathLike) -> Iterator[None]:
    """Keep irt's other writers away from a file or folder. Calls on one path may be nested."""
    target = Path(path).resolve()
    if target in _locks_held.get():
        yield
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    lock_file = _hidden_beside(target, _LOCK)
    with FileLock(lock_file):
        token = _locks_held.set(_locks_held.get() | {target})
        try:
            _restore_if_half_replaced(target)
            yield
        finally:
            _locks_held.reset(token)
            # A waiter sees that its file is gone, and tries again. On Windows filelock removes it.
            if os.name == "posix":
                lock_file.unlink(missing_ok=True)


def is_in_scratch(path: paths.PathLike) -> bool:
    """Tell whether a path is, or lies in, a folder that `replacing_folder` is filling."""
    real_path = Path(path).resolve()
    scratch_folders = [_hidden_beside(target, _SCRATCH) for target in _locks_held.get()]
    return any(real_path.is_relative_to(folder) for folder in scratch_folders)


def _restore_if_half_replaced(target: Path) -> None:
    """Put the old folder back, if a writer stopped after setting it aside."""
    set_aside = _hidden_beside(target, _SET_ASIDE)
    if set_aside.is_dir() and not target.exists():
        set_aside.rename(target)


def _move_over_and_delete(old: Path, new: Path, stale: Collection[str]) -> None:
    """Move what stays from a replaced folder into the new one, and delete the replaced folder."""
    if not old.exists():
        return
    for entry in _entries_that_stay(old, new, stale):
        (new / entry).parent.mkdir(parents=True, exist_ok=True)
        (old / entry).rename(new / entry)
    shutil.rmtree(old)


def _entries_that_stay(
    old: Path, new: Path, stale: Collection[str], subfolder: Path = Path()
) -> list[Path]:
    """Return the relative paths of what `old` has and `new` lacks, apart from the stale files.

    It raises if one has a folder where the other has a file, since both could not be kept.
    """
    staying = []
    for old_entry in (old / subfolder).iterdir():
        entry = subfolder / old_entry.name
        if entry.as_posix() in stale:
            continue
        new_entry = new / entry
        is_real_folder = old_entry.is_dir() and not old_entry.is_symlink()
        holds_stale = any(name.startswith(f"{entry.as_posix()}/") for name in stale)
        if is_real_folder and (holds_stale or new_entry.is_dir()):
            staying += _entries_that_stay(old, new, stale, entry)
        elif not new_entry.exists():
            staying.append(entry)
        elif old_entry.is_dir() or new_entry.is_dir():
            raise IrtError(f"{old_entry} is in the way, so the folder was left alone. Move it.")
    return staying


def _hidden_beside(target: Path, ending: str) -> Path:
    name = target.name
    if len(name) > _LONGEST_NAME:
        name = hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
    return target.with_name(f".{name}{ending}")
