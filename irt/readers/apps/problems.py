"""Reads the problems of APPS: their text, tier, tests and reference solutions.

They come in two forms:

- The original archive has a folder for each problem, with `question.txt`, `metadata.json`,
  `input_output.json` and `solutions.json`.
- The Hub's dataset, and lists made from it, have a row for each problem, as JSON Lines, a JSON
  array or Parquet. The tests and the solutions are JSON text within the row.

The test split is over a gigabyte, nearly all of it tests. So problems are read one at a time, and
their tests are parsed only on demand.
"""

import reprlib
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from irt import limits
from irt.errors import IrtError, option
from irt.io import files, inputs, jsonfiles
from irt.io.paths import PathLike
from irt.readers.apps.ids import PROBLEMS_PER_SPLIT, problem_number
from irt.text.phrases import shortened

HUB_DATASET = "codeparrot/apps"
TEXT_KEPT = 200  # characters of a test's input, of its expected output and of a wrong one

_ALL_NUMBERS = range(PROBLEMS_PER_SPLIT)
_PARQUET_MAGIC = b"PAR1"
_BYTES_THAT_SHOW_FORMAT = 64
_BEFORE_JSON = b"\xef\xbb\xbf \r\n"  # A byte-order mark and white space.
_ROWS_PER_BATCH = 16  # These are few, since one problem's tests can take many megabytes.

_Row = tuple[str, dict[str, Any]]  # What a message should call the row, and its fields.


class TestExcerpt(NamedTuple):
    """The start of a test's input and of its expected output, for a reviewer to read."""

    input: str
    expected: str


@dataclass(frozen=True)
class Problem:
    """One problem. Its text, tier or url is None if the file lacks it.

    Attributes:
        number: Its number in its split.
        place: What a message should call it, such as "test.jsonl, line 5".
        stored_tests: Its tests, as JSON text, the path of a JSON file, or already parsed.
        stored_solutions: Its reference solutions, in any of the same forms.
        listed_tests: Its tests as MapCoder's list has them, each with an `input` and an `output`.
    """

    number: int
    place: str
    text: str | None
    tier: str | None
    url: str | None
    stored_tests: Any = field(repr=False)
    stored_solutions: Any = field(repr=False)
    listed_tests: Any = field(default=None, repr=False)

    def parse_tests(self) -> Any:
        """Return the tests, which should be an object with `inputs` and `outputs`, or be empty."""
        return self._parse(self.stored_tests) or {}

    def parse_solutions(self) -> Any:
        """Return the reference solutions, which should be a list of programs."""
        return self._parse(self.stored_solutions) or []

    def test_pairs(self) -> list[tuple[Any, Any]]:
        """Return the input and the output of each test that has both."""
        with jsonfiles.shaped_like(self.place, "an APPS problem"):
            tests = self.parse_tests()
            if not tests:
                return [(test["input"], test["output"]) for test in self.listed_tests or []]
            return list(zip(tests.get("inputs") or [], tests.get("outputs") or [], strict=False))

    def _parse(self, stored: Any) -> Any:
        if isinstance(stored, Path):
            stored = files.read_text(stored) if stored.is_file() else None
        if isinstance(stored, str):
            return jsonfiles.parse(stored, self.place) if stored.strip() else None
        return stored


def excerpts_of(tests: list[tuple[Any, Any]]) -> list[TestExcerpt]:
    """Return an excerpt of each of a problem's `test_pairs`."""
    return [TestExcerpt(_excerpt(test_input), _excerpt(output)) for test_input, output in tests]


def _excerpt(value: Any) -> str:
    """Write the start of an input or output, which is text, a list of lines or a call's values."""
    if isinstance(value, str):
        text = value
    elif isinstance(value, list) and all(isinstance(line, str) for line in value):
        text = "\n".join(value)
    else:
        text = reprlib.repr(value)
    start = text[: 2 * TEXT_KEPT]  # This spares copying all of a huge text to strip it.
    return shortened(start.rstrip(), TEXT_KEPT)


def locate_problems(source: PathLike, split: str) -> Path:
    """Return the file or folder with the problems of `split`, at or just below `source`.

    The word `hub` downloads them, unless a file has that name. If nothing below `source` is named
    for `split`, it is taken itself, but is refused if it or a folder in it is named for the other
    split: the numbers would match and the problems would not.
    """
    if str(source) == "hub" and not Path(source).exists():
        from irt.io import hub

        return hub.download(HUB_DATASET, f"{split}.jsonl")
    path = files.existing(source)
    for name in (split, f"APPS/{split}", f"{split}.jsonl", f"{split}.jsonl.gz", f"{split}.parquet"):
        if (path / name).exists():
            return path / name

    other_split = "train" if split == "test" else "test"
    stem, _, _ = files.absolute(path).name.partition(".")
    if stem == other_split or (path / other_split).is_dir():
        raise IrtError(
            f"{path} holds {other_split} problems, but the results are taken to be on the {split} "
            f"split. Pass {option('split', other_split)}, or give the {split} problems."
        )
    return path


def stream_problems(path: Path, wanted: Container[int] = _ALL_NUMBERS) -> Iterator[Problem]:
    """Yield the problems whose numbers are `wanted`, from a path that `locate_problems` gave."""
    inputs.note(path)
    questions = sorted(path.glob("*/question.txt")) if path.is_dir() else []
    if questions:
        yield from _from_folders([question.parent for question in questions], wanted)
    else:
        yield from _from_rows(path, wanted)


def _from_folders(folders: list[Path], wanted: Container[int]) -> Iterator[Problem]:
    for folder in folders:
        number = problem_number(folder.name, folder)
        if number not in wanted:
            continue
        metadata_file = folder / "metadata.json"
        with jsonfiles.shaped_like(metadata_file, "APPS metadata"):
            metadata = jsonfiles.load(metadata_file) if metadata_file.is_file() else {}
            tier = _text_or_none(metadata.get("difficulty"))
            url = _text_or_none(metadata.get("url"))
        yield Problem(
            number=number,
            place=str(folder),
            text=files.read_text(folder / "question.txt"),
            tier=tier,
            url=url,
            stored_tests=folder / "input_output.json",
            stored_solutions=folder / "solutions.json",
        )


def _from_rows(path: Path, wanted: Container[int]) -> Iterator[Problem]:
    has_rows = False
    for place, row in _rows_at(path):
        has_rows = True
        with jsonfiles.shaped_like(place, "a file of APPS problems"):
            # The Hub's Parquet form says `problem_id`, and MapCoder's list says `description`.
            id_field = "problem_id" if "problem_id" in row else "id"
            text_field = "description" if "description" in row else "question"
            number = problem_number(row[id_field], place)
            if number not in wanted:
                continue
            problem = Problem(
                number=number,
                place=place,
                text=_text_or_none(row[text_field]),
                tier=_text_or_none(row.get("difficulty")),
                url=_text_or_none(row.get("url")),
                stored_tests=row.get("input_output"),
                stored_solutions=row.get("solutions"),
                listed_tests=row.get("test_list"),
            )
        yield problem
    if not has_rows:
        raise IrtError(
            f"{path} holds no APPS problems. Give a JSON Lines or Parquet file, the archive's "
            "folder, or `hub`."
        )


def _text_or_none(value: object) -> str | None:
    return str(value) if value else None


def _rows_at(path: Path) -> Iterator[_Row]:
    """Yield the rows of a file in any of the three formats, or of a folder's Parquet files."""
    row_files = sorted(path.glob("[!.]*.parquet")) if path.is_dir() else [path]
    for file in row_files:
        with file.open("rb") as stream:
            start = stream.read(_BYTES_THAT_SHOW_FORMAT)
        if start.startswith(_PARQUET_MAGIC):
            yield from _parquet_rows(file)
        elif start.lstrip(_BEFORE_JSON).startswith(b"["):
            for number, row in enumerate(jsonfiles.load(file), 1):
                yield f"{file}, entry {number}", row
        else:
            yield from jsonfiles.rows(file)


def _parquet_rows(path: Path) -> Iterator[_Row]:
    try:
        # With these settings Arrow reads as it goes, and not a whole group of rows at once.
        with pq.ParquetFile(path, buffer_size=limits.MIB, pre_buffer=False) as file:
            batches = file.iter_batches(_ROWS_PER_BATCH)
            rows = (row for batch in batches for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                yield f"{path}, row {number}", row
    except (pa.ArrowException, OSError) as error:
        raise IrtError(f"{path} is a damaged Parquet file ({error}). Fetch it again.") from None
