"""Folders with a manifest that gives their kind and the version of their format."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from irt.errors import IrtError, option
from irt.io import inputs
from irt.io.layouts import Layout
from irt.io.outputs import Output, writing_folder
from irt.io.storage import PathLike, write_json


@dataclass(frozen=True)
class FolderFormat(Layout):
    """Reads and writes one kind of folder, up to a version of its format."""

    version: int = 1

    @classmethod
    def of(cls, layout: Layout, version: int) -> Self:
        return cls(**asdict(layout), version=version)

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
            if self.is_ours(Path(path)):
                raise IrtError(
                    f"{file} is damaged. Make the {self.kind} again, with {option('force', True)}."
                ) from None
            raise IrtError(
                f"{file} is damaged or was not written by irt. Make the {self.kind} again, in "
                "another folder."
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
        for name in (self.manifest, *self.files, *self.optional_files):
            inputs.note(Path(path, name))
        try:
            yield manifest
        except (OSError, ValueError, LookupError, TypeError, NotImplementedError) as error:
            cause = f" ({error})" if isinstance(error, OSError | ValueError) else ""
            raise IrtError(
                f"{path}: this {self.kind} is damaged{cause}. Restore it or make it again."
            ) from error

    @contextmanager
    def writing(
        self, path: PathLike, manifest: dict[str, Any], output: Output, version: int = 1
    ) -> Iterator[Path]:
        """`version` is the oldest format that holds the content, so that older releases open it."""
        with writing_folder(path, output) as folder:
            yield folder
            header = {"kind": self.kind, "format": version}
            write_json(folder / self.manifest, header | manifest)


def split_fields(
    manifest: dict[str, Any], names: Collection[str]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The named fields, and the rest, which a later version wrote and which are kept."""
    known = {name: value for name, value in manifest.items() if name in names}
    return known, {name: value for name, value in manifest.items() if name not in names}
