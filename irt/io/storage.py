"""Writing files and folders so that a failure leaves the old ones whole."""

import json
import os
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from irt.errors import IrtError
from irt.io import inputs, layouts

PathLike = str | os.PathLike[str]


_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


@contextmanager
def replacing_file(path: PathLike) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` if the block succeeds."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IrtError(f"{path} is a folder. Give the name of a file to write.")
    inputs.check_not_read(Path(path))
    layouts.check_not_part(Path(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = _beside(target)
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: PathLike, owned: Collection[str] = ()) -> Iterator[Path]:
    """Give a scratch folder that takes the place of `path` if the block succeeds.

    The old folder's files, at any depth, stay unless they were written anew or are `owned`.
    """
    target = Path(path).resolve()
    if Path.cwd().is_relative_to(target):
        raise IrtError(f"{path} is or holds the working folder. Name a folder inside it instead.")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch, old = _beside(target), _beside(target)
    scratch.mkdir()
    try:
        yield scratch
        written = [str(file.relative_to(scratch)) for file in scratch.rglob("*") if file.is_file()]
        for name in (*written, *owned):
            inputs.check_not_read(Path(path, name))
        kept = list(_entries_to_keep(target, scratch, owned)) if target.exists() else []
        if target.exists():
            target.rename(old)
        scratch.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(scratch, ignore_errors=True)
    for entry in kept:
        (old / entry).rename(target / entry)
    if old.exists():
        shutil.rmtree(old)


def _entries_to_keep(
    old: Path, new: Path, owned: Collection[str], below: Path = Path()
) -> Iterator[Path]:
    for entry in (below / child.name for child in (old / below).iterdir()):
        if entry.as_posix() in owned:
            continue
        if not (new / entry).exists():
            yield entry
        elif (old / entry).is_dir() != (new / entry).is_dir() or (
            (old / entry).is_dir() and (old / entry).is_symlink()
        ):
            raise IrtError(f"{old / entry} is in the way, so the folder was left alone. Move it.")
        elif (old / entry).is_dir():
            yield from _entries_to_keep(old, new, owned, entry)


def is_vacant(path: PathLike) -> bool:
    target = Path(path)
    return not target.exists() or (target.is_dir() and not entries_of(target))


def entries_of(folder: Path) -> set[str]:
    """Their names, without what a file browser leaves behind."""
    names = (entry.name for entry in folder.iterdir())
    return {name for name in names if name not in _LITTER and not name.startswith("._")}


def write_json(path: Path, content: object) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.stem[:100]}-{secrets.token_hex(4)}{target.suffix}")
