"""Writing files and versioned folders so that a failure leaves the old ones whole."""

import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from irt.errors import IrtError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing_file(path: PathLike) -> Iterator[Path]:
    """Give a scratch path that takes the place of `path` if the block succeeds."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IrtError(f"{path} is a folder. Give the name of a file to write.")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = _beside(target)
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: PathLike, owned: frozenset[str] = frozenset()) -> Iterator[Path]:
    """Give a scratch folder that takes the place of `path` if the block succeeds.

    Entries of the old folder move to the new one, unless they were written anew or are `owned`.
    """
    target = Path(path).resolve()
    if Path.cwd().is_relative_to(target):
        raise IrtError(f"{path} is or holds the working folder. Name a folder inside it instead.")
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch, old = _beside(target), _beside(target)
    scratch.mkdir()
    try:
        yield scratch
        if target.exists():
            target.rename(old)
        scratch.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(scratch, ignore_errors=True)
    if old.exists():
        for entry in old.iterdir():
            if entry.name not in owned and not (target / entry.name).exists():
                entry.rename(target / entry.name)
        shutil.rmtree(old)


def is_vacant(path: PathLike) -> bool:
    target = Path(path)
    return not target.exists() or (target.is_dir() and not any(target.iterdir()))


def write_json(path: Path, content: object) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


@dataclass(frozen=True)
class FolderFormat:
    """A kind of folder, known by its manifest `<kind>.json`, which carries the format version."""

    kind: str
    version: int
    files: frozenset[str] = frozenset()

    @property
    def manifest(self) -> str:
        return f"{self.kind}.json"

    def holds(self, path: PathLike) -> bool:
        return (Path(path) / self.manifest).is_file()

    def read_manifest(self, path: PathLike) -> dict[str, Any]:
        file = Path(path) / self.manifest
        if not file.is_file():
            cause = f"has no {self.manifest}" if Path(path).exists() else "does not exist"
            raise IrtError(f"{path} {cause}. Give the folder of a saved {self.kind}.")
        try:
            content = json.loads(file.read_text(encoding="utf-8-sig"))
            kind, version = content.pop("kind"), content.pop("format")
            if kind != self.kind or not isinstance(version, int) or version < 1:
                raise ValueError
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise IrtError(
                f"{file} is damaged or was not written by irt. Make the {self.kind} again."
            ) from None
        if version > self.version:
            raise IrtError(
                f"{path} is in {self.kind} format {version}, and this irt reads up to format "
                f"{self.version}. Upgrade irt-toolkit to open it."
            )
        return dict(content)

    @contextmanager
    def reading(self, path: PathLike) -> Iterator[dict[str, Any]]:
        """Give the manifest, and report whatever a damaged file raises as our own error."""
        manifest = self.read_manifest(path)
        try:
            yield manifest
        except (OSError, ValueError, LookupError, TypeError, NotImplementedError) as error:
            raise IrtError(
                f"{path}: this {self.kind} is damaged ({error}). Restore it or make it again."
            ) from error

    def check_target(self, path: PathLike) -> None:
        if self.holds(path):
            self.read_manifest(path)
        elif not is_vacant(path):
            raise IrtError(
                f"{path} exists and is not a saved {self.kind}, so it was left alone. "
                "Name a new or empty folder."
            )

    @contextmanager
    def writing(self, path: PathLike, manifest: dict[str, Any]) -> Iterator[Path]:
        self.check_target(path)
        with replacing_folder(path, self.files) as folder:
            yield folder
            header = {"kind": self.kind, "format": self.version}
            write_json(folder / self.manifest, header | manifest)


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.stem[:100]}-{secrets.token_hex(4)}{target.suffix}")
