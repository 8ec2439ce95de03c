"""The names of the files in a saved response matrix, fitted model and item bank.

Each is a folder of tables with a JSON file, its manifest. docs/formats.md says what each holds.
The names are kept apart from the code that reads the files, so that every writer can import them,
and tell a saved folder from the user's own files.
"""

from dataclasses import dataclass
from pathlib import Path

from irt.errors import IrtError


@dataclass(frozen=True)
class Layout:
    """A kind of folder. Each has the manifest `<kind>.json` and all of `files`."""

    kind: str
    files: tuple[str, ...] = ()
    optional_files: tuple[str, ...] = ()

    @property
    def manifest(self) -> str:
        """The name of the manifest's file."""
        return f"{self.kind}.json"

    def is_ours(self, folder: Path) -> bool:
        """Whether irt wrote the folder, though it may have been damaged since.

        It did if the manifest stands beside all of `files`, or begins as irt's manifests do. One
        that was cut short, even to nothing, still counts.
        """
        manifest = folder / self.manifest
        if not manifest.is_file():
            return False
        if self.files and all((folder / name).is_file() for name in self.files):
            return True
        our_opening = f'{{\n  "kind": "{self.kind}",'.encode()
        opening = manifest.read_bytes()[: len(our_opening)]
        return our_opening.startswith(opening)


_TABLES = ("subjects.parquet", "items.parquet")
OLD_HISTORY = "history.json"  # Only matrices in formats 1 and 2 have it.
MATRIX = Layout(
    "matrix",
    files=("responses.parquet", *_TABLES),
    optional_files=("errata.parquet", OLD_HISTORY, "tests.parquet"),
)
FIT = Layout(
    "fit",
    files=(*_TABLES, "posteriors.parquet", "curves.parquet"),
    optional_files=("effects.parquet", "draws.npz", "benchmarks"),
)
BANK = Layout("bank", files=(*_TABLES, "calibration.parquet", "form.txt"))


def files_in(folder: Path) -> list[str]:
    """Return the names that belong to the saved matrix, fit or bank in a folder, if it has one."""
    names: list[str] = []
    for layout in (MATRIX, FIT, BANK):
        if layout.is_ours(folder):
            names += [layout.manifest, *layout.files, *layout.optional_files]
    return names


def check_not_part(file: Path) -> None:
    """Refuse to write a single file over one of a saved folder's, which would ruin the rest."""
    real_path = file.resolve()
    if real_path.name in files_in(real_path.parent):
        raise IrtError(
            f"{file} is part of a saved matrix, fit or bank, so it was left alone. Write "
            "somewhere else."
        )
