"""Saved folders whose format has a version.

A response matrix, a fitted model and an item bank are each saved as a folder of tables with a
manifest: a JSON file that gives the folder's `kind` and `format`, and then the fields of that kind.
Only the current format is written. A manifest in an older format is migrated as it is read, and a
newer one is refused.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from irt.errors import IrtError, option
from irt.io import inputs
from irt.io.jsonfiles import write_json
from irt.io.layouts import Layout
from irt.io.outputs import Output, writing_folder
from irt.io.paths import PathLike

Manifest = dict[str, Any]
# Given a manifest and its folder, a migration returns the manifest as the next format has it.
Migration = Callable[[Manifest, Path], Manifest]


@dataclass(frozen=True)
class FolderFormat(Layout):
    """How one kind of folder is read and written.

    Attributes:
        version: The current format.
        migrations: The step from each older format to the next, under the older one's number.
            A format has no step if its manifests are valid in the next one as they stand.
    """

    version: int = 1
    migrations: Mapping[int, Migration] = field(default_factory=dict)

    @classmethod
    def of(
        cls, layout: Layout, version: int, migrations: Mapping[int, Migration] | None = None
    ) -> Self:
        """Return the format of folders that have the files of `layout`."""
        return cls(layout.kind, layout.files, layout.optional_files, version, migrations or {})

    def holds(self, path: PathLike) -> bool:
        """Whether the folder has this kind's manifest."""
        return (Path(path) / self.manifest).is_file()

    def is_outdated(self, path: PathLike) -> bool:
        """Whether the folder is in an older format, so that its tables may need migrating too."""
        version, _ = self._read_as_saved(path)
        return version < self.version

    def read_manifest(self, path: PathLike) -> Manifest:
        """Return the manifest in the current format, without its `kind` and `format`."""
        saved_version, manifest = self._read_as_saved(path)
        with self._reporting_damage(path):
            for version in range(saved_version, self.version):
                if version in self.migrations:
                    manifest = self.migrations[version](manifest, Path(path))
        return manifest

    @contextmanager
    def reading(self, path: PathLike) -> Iterator[Manifest]:
        """Give the manifest to a block that reads the folder's other files.

        An error of the kinds that a damaged file raises in the block is reported as an `IrtError`.
        """
        manifest = self.read_manifest(path)
        for name in (self.manifest, *self.files, *self.optional_files):
            inputs.note(Path(path, name))
        with self._reporting_damage(path):
            yield manifest

    @contextmanager
    def writing(self, path: PathLike, manifest: Manifest, output: Output) -> Iterator[Path]:
        """Give a block a scratch folder for the tables, add the manifest, and move it to `path`."""
        with writing_folder(path, output) as folder:
            yield folder
            header = {"kind": self.kind, "format": self.version}
            write_json(folder / self.manifest, header | manifest)

    def _read_as_saved(self, path: PathLike) -> tuple[int, Manifest]:
        """Return the folder's format, and the other fields of its manifest."""
        file = Path(path) / self.manifest
        if not file.is_file():
            cause = f"has no {self.manifest}" if Path(path).exists() else "does not exist"
            raise IrtError(f"{path} {cause}. Give the folder of a saved {self.kind}.")
        try:
            manifest = json.loads(file.read_text(encoding="utf-8-sig"))
            kind = manifest.pop("kind")
            version = manifest.pop("format")
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            raise self._unreadable(file) from None
        if kind != self.kind or not isinstance(version, int) or version < 1:
            raise self._unreadable(file)
        if version > self.version:
            raise IrtError(
                f"{path} is in {self.kind} format {version}, and this irt reads up to format "
                f"{self.version}. Upgrade irt-toolkit to open it."
            )
        return version, manifest

    def _unreadable(self, manifest_file: Path) -> IrtError:
        """Return the error for a bad manifest. It suggests `force` only if the folder is irt's."""
        if self.is_ours(manifest_file.parent):
            return IrtError(
                f"{manifest_file} is damaged. Make the {self.kind} again, with "
                f"{option('force', True)}."
            )
        return IrtError(
            f"{manifest_file} is damaged or was not written by irt. Make the {self.kind} again, in "
            "another folder."
        )

    @contextmanager
    def _reporting_damage(self, path: PathLike) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, LookupError, TypeError, NotImplementedError) as error:
            cause = f" ({error})" if isinstance(error, OSError | ValueError) else ""
            raise IrtError(
                f"{path}: this {self.kind} is damaged{cause}. Restore it or make it again."
            ) from error
