"""Finding, opening and decoding input files, within the size limits."""

import gzip
import hashlib
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self, cast

from irt import limits
from irt.errors import IrtError, notify
from irt.io import inputs
from irt.io.labels import normal_id
from irt.io.storage import PathLike
from irt.text.phrases import size

GZIP_MAGIC = b"\x1f\x8b"
# Few, since each further one is another way to mistake a short table. Latin-1 stands in for
# Windows-1252 where a byte has no character there.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "latin-1", "cp1251", "gb18030", "cp932"),
)
_BLOCK_BYTES = 1 << 20
_DATA_SUFFIXES = (".json", ".jsonl", ".eval", ".parquet", ".csv", ".xlsx", ".bundle", ".gz")
_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True, order=True)
class SourceFile:
    """A file that a matrix was built from. `name` is never an absolute path."""

    name: str
    sha256: str

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        return cls(name, hashlib.sha256(content).hexdigest())


def existing(path: PathLike) -> Path:
    if not Path(path).exists():
        raise IrtError(f"{path} does not exist. Check the path.")
    check_not_pointer(Path(path))
    return Path(path)


def check_not_pointer(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as stream:
            if stream.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise IrtError(
                    f"{path} is a Git LFS pointer, not the file itself. Run `git lfs install && "
                    "git lfs pull` in the clone."
                )


def walk(paths: Iterable[PathLike]) -> Iterator[tuple[Path, Path]]:
    """Each file at or below the paths, once and in order, with the path that it was found under.

    Links are followed. Hidden entries, such as `.git` and macOS's `._` files, are passed over.
    """
    seen: set[Path] = set()

    def below(path: Path) -> Iterator[Path]:
        if not path.exists():
            if path.suffix.lower() in _DATA_SUFFIXES:
                raise IrtError(
                    f"{path} is a link to nothing, so its results would be missing. Fetch the "
                    "file, or remove the link."
                )
            notify(f"Skipped {path}: it is a link to nothing.")
        elif (real := path.resolve()) not in seen:
            seen.add(real)
            if not path.is_dir():
                yield path
                return
            for entry in sorted(path.iterdir()):
                if not entry.name.startswith("."):
                    yield from below(entry)

    for root in map(existing, paths):
        yield from ((root, file) for file in below(root))


def absolute(path: Path) -> Path:
    """The path in full, with links left as the user named them and undecodable bytes replaced."""
    return Path(os.fsencode(os.path.abspath(path)).decode(errors="replace"))  # noqa: PTH100


def name_below(root: Path, file: Path) -> str:
    """A name for a file that tells nothing of where `root` is."""
    return absolute(file).relative_to(absolute(root.parent if root == file else root)).as_posix()


def distinct_names(paths: list[Path]) -> list[str]:
    """Each path's name, with as many of its parents as it takes to tell it from the others."""

    def name(path: Path) -> str:
        others = [other.parts for other in paths if other != path]
        depth = 1
        while any(parts[-depth:] == path.parts[-depth:] for parts in others):
            depth += 1
        return normal_id("/".join(path.parts[-depth:]))

    return [name(path) for path in paths]


def record(root: Path, file: Path) -> SourceFile:
    inputs.note(file)
    return SourceFile(name_below(root, file), sha256_of(file))


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@contextmanager
def unpacked(stream: IO[bytes], place: object) -> Iterator[IO[bytes]]:
    """A seekable stream, through gzip if it is compressed."""
    is_compressed = stream.read(2) == GZIP_MAGIC
    stream.seek(0)
    try:
        yield cast("IO[bytes]", gzip.GzipFile(fileobj=stream)) if is_compressed else stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise IrtError(f"{place} is a damaged gzip file ({error}). Fetch it again.") from None


def read_bounded(stream: IO[bytes], limit: int, place: object) -> bytes:
    """All of a stream, unpacked. Its size is counted first, so that a bomb costs no memory."""
    with unpacked(stream, place) as content:
        if content is stream:
            length = stream.seek(0, os.SEEK_END)
        else:
            length = 0
            while length <= limit and (block := content.read(1 << 22)):
                length += len(block)
        if length > limit:
            raise IrtError(f"{place} holds more than the limit of {size(limit)}. Split it.")
        content.seek(0)
        return content.read(length)


def read_bytes(path: Path, limit: int) -> bytes:
    with existing(path).open("rb") as stream:
        return read_bounded(stream, limit, path)


def read_text(path: Path) -> str:
    return decode(read_bytes(path, limits.MEMBER_BYTES), path)


def lines(path: Path) -> Iterator[str]:
    """The lines of a file of any size, one at a time and without their endings."""
    for block in _blocks_of_lines(path):
        yield from decode(block, path).removesuffix("\n").split("\n")


def _blocks_of_lines(path: Path) -> Iterator[bytes]:
    """About a megabyte of whole lines at a time."""
    with existing(path).open("rb") as stream, unpacked(stream, path) as content:
        is_wide = b"\0" in content.read(64)  # Then a byte that ends lines may be half a letter.
        content.seek(0)
        if is_wide:
            whole = read_bytes(path, limits.JSON_BYTES)
            check_line_lengths(whole, path)
            yield whole
            return
        while block := content.read(_BLOCK_BYTES):
            block += content.readline(limits.LINE_BYTES + 1)
            check_line_lengths(block, path)
            yield block


def check_line_lengths(data: bytes, place: object) -> None:
    """Refuse a line over the limit, without copying any of the data."""
    start = 0
    while len(data) - start > limits.LINE_BYTES:
        end = start + limits.LINE_BYTES + 1
        last_break = max(data.rfind(b"\n", start, end), data.rfind(b"\r", start, end))
        if last_break < 0:
            raise IrtError(
                f"{place} has a line over the limit of {size(limits.LINE_BYTES)}. "
                "Check that it has one record on each line."
            )
        start = last_break + 1


def decode(data: bytes, place: object) -> str:
    import chardet

    detected = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False
    )
    try:
        return data.decode(detected["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise IrtError(f"{place} is not text. Save it as UTF-8.") from None
