"""The files of each kind of saved folder. See docs/formats.md."""

from dataclasses import dataclass
from pathlib import Path

from irt.errors import IrtError


@dataclass(frozen=True)
class Layout:
    """A kind of folder, known by its manifest `<kind>.json`."""

    kind: str
    files: tuple[str, ...] = ()
    optional_files: tuple[str, ...] = ()

    @property
    def manifest(self) -> str:
        return f"{self.kind}.json"

    def is_ours(self, folder: Path) -> bool:
        """Whether its manifest begins as ours do, or stands beside all of the layout's files."""
        if not (folder / self.manifest).is_file():
            return False
        start = (folder / self.manifest).read_bytes()[:100]
        opening = f'{{\n  "kind": "{self.kind}",'.encode()
        has_files = bool(self.files) and all((folder / name).is_file() for name in self.files)
        return has_files or start[: len(opening)] == opening[: len(start)]


_TABLES = ("subjects.parquet", "items.parquet")
MATRIX = Layout(
    "matrix", ("responses.parquet", *_TABLES), ("errata.parquet", "history.json", "tests.parquet")
)
FIT = Layout(
    "fit",
    (*_TABLES, "posteriors.parquet", "curves.parquet"),
    ("effects.parquet", "draws.npz", "benchmarks"),
)
BANK = Layout("bank", (*_TABLES, "calibration.parquet", "form.txt"))


def files_in(folder: Path) -> list[str]:
    """The names that belong to the saved matrix, fit or bank in a folder, if it holds one."""
    layouts = [layout for layout in (MATRIX, FIT, BANK) if layout.is_ours(folder)]
    return [name for one in layouts for name in (one.manifest, *one.files, *one.optional_files)]


def check_not_part(file: Path) -> None:
    """Refuse to write a single file over one of a saved folder's, which would ruin the rest."""
    real = file.resolve()
    if real.name in files_in(real.parent):
        raise IrtError(
            f"{file} is part of a saved matrix, fit or bank, so it was left alone. Write "
            "somewhere else."
        )
