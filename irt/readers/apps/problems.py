"""APPS problems, streamed from any of their forms."""

import reprlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from irt.errors import IrtError, option
from irt.io import files, inputs, jsonfiles
from irt.io.paths import PathLike
from irt.readers.apps.ids import problem_number
from irt.text.phrases import shortened

HUB_DATASET = "codeparrot/apps"
_KIND = "a file of APPS problems"
TEXT_KEPT = 200  # characters of a test's input, of its expected output and of a wrong one
_SHORT = reprlib.Repr()


@dataclass(frozen=True)
class Problem:
    """`tests` and `solutions` are as stored, JSON text or a file, and are parsed only on demand."""

    number: int
    place: str
    text: str | None
    tier: str | None
    url: str | None
    tests: Any = field(repr=False)
    solutions: Any = field(repr=False)

    def parsed(self, stored: Any) -> Any:
        if isinstance(stored, Path):
            stored = files.read_text(stored) if stored.is_file() else None
        if isinstance(stored, str):
            return jsonfiles.parse(stored, self.place) if stored.strip() else None
        return stored

    def described_tests(self) -> list[tuple[str, str]]:
        """The start of each test's input and of its expected output."""
        with jsonfiles.shaped_like(self.place, "an APPS problem"):
            tests = self.parsed(self.tests) or {}
            pairs = zip(tests.get("inputs") or [], tests.get("outputs") or [], strict=False)
            return [(_start_of(given), _start_of(expected)) for given, expected in pairs]


def _start_of(value: Any) -> str:
    is_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
    text = "\n".join(value) if is_lines else value if isinstance(value, str) else _SHORT.repr(value)
    return shortened(text[: 2 * TEXT_KEPT].rstrip(), TEXT_KEPT)


def locate_problems(source: PathLike, split: str) -> Path:
    """The file or folder of one split. The word `hub` downloads it."""
    if str(source) == "hub" and not Path(source).exists():
        from irt.io import hub

        return hub.download(HUB_DATASET, f"{split}.jsonl")
    path = files.existing(source)
    other = "train" if split == "test" else "test"
    for name in (split, f"APPS/{split}", f"{split}.jsonl", f"{split}.jsonl.gz", f"{split}.parquet"):
        if path.is_dir() and (path / name).exists():
            return path / name
    if files.absolute(path).name.partition(".")[0] == other or (path / other).is_dir():
        raise IrtError(
            f"{path} holds {other} problems, but the results are taken to be on the {split} "
            f"split. Pass {option('split', other)}, or give the {split} problems."
        )
    return path


def stream_problems(path: Path, wanted: Collection[int] | None = None) -> Iterator[Problem]:
    inputs.note(path)
    folders = sorted(path.glob("*/question.txt")) if path.is_dir() else []
    for folder in (question.parent for question in folders):
        number = problem_number(folder.name, folder)
        if wanted is None or number in wanted:
            yield _from_folder(folder, number)
    n_rows = 0
    for place, row in () if folders else _rows(path):
        n_rows += 1
        with jsonfiles.shaped_like(place, _KIND):
            number = problem_number(row["problem_id" if "problem_id" in row else "id"], place)
            if wanted is None or number in wanted:
                text = row["description" if "description" in row else "question"]
                tier, url = _text(row.get("difficulty")), _text(row.get("url"))
                tests, solutions = row.get("input_output"), row.get("solutions")
                yield Problem(number, place, _text(text), tier, url, tests, solutions)
    if not folders and not n_rows:
        raise IrtError(
            f"{path} holds no APPS problems. Give a JSON Lines or Parquet file, the archive's "
            "folder, or `hub`."
        )


def _text(value: object) -> str | None:
    return str(value) if value else None


def _from_folder(folder: Path, number: int) -> Problem:
    file = folder / "metadata.json"
    with jsonfiles.shaped_like(file, "APPS metadata"):
        facts = jsonfiles.load(file) if file.is_file() else {}
        tier, url = _text(facts.get("difficulty")), _text(facts.get("url"))
    text = files.read_text(folder / "question.txt")
    stored = folder / "input_output.json", folder / "solutions.json"
    return Problem(number, str(folder), text, tier, url, *stored)


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for file in sorted(path.glob("[!.]*.parquet")) if path.is_dir() else [path]:
        with file.open("rb") as stream:
            start = stream.read(64)
        if start.startswith(b"PAR1"):
            yield from _parquet_rows(file)
        elif start.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"["):
            yield from (
                (f"{file}, entry {n}", row) for n, row in enumerate(jsonfiles.load(file), 1)
            )
        else:
            yield from jsonfiles.rows(file)


def _parquet_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        with pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            rows = (row for batch in file.iter_batches(16) for row in batch.to_pylist())
            yield from ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))
    except (pa.ArrowException, OSError) as error:
        raise IrtError(f"{path} is a damaged Parquet file ({error}). Fetch it again.") from None
