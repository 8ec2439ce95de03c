"""Finding, opening and decoding input files, within the size limits."""

import gzip
import hashlib
import math
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self, cast

from charset_normalizer import from_bytes

from irt import limits
from irt.errors import IrtError, notify
from irt.io import inputs
from irt.io.storage import PathLike
from irt.text.phrases import size

GZIP_MAGIC = b"\x1f\x8b"
_NARROW = ["utf_8", "utf_16", "cp1252", "latin_1"]  # Here utf_16 needs its byte-order mark.
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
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
        return "/".join(path.parts[-depth:])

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


def lines(path: Path) -> Iterator[bytes]:
    """The lines of a file of any size, one at a time."""
    with existing(path).open("rb") as stream, unpacked(stream, path) as content:
        is_wide = b"\0" in content.read(64)  # Then a byte that ends lines may be half a letter.
        content.seek(0)
        if is_wide:
            yield from decode(read_bytes(path, limits.JSON_BYTES), path).encode().splitlines()
            return
        while line := content.readline(limits.LINE_BYTES + 1):
            if len(line) > limits.LINE_BYTES:
                raise long_line(path)
            yield line


def long_line(place: object) -> IrtError:
    return IrtError(
        f"{place} has a line over the limit of {size(limits.LINE_BYTES)}. "
        "Check that it has one record on each line."
    )


def decode(data: bytes, place: object) -> str:
    encodings = _WIDE if b"\0" in data[:8] else _NARROW
    matches = from_bytes(
        data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False
    )
    # The library's own best would take a few ticks in sound UTF-8 for a sign of another encoding.
    match = min(matches, key=lambda one: "utf_8" not in one.could_be_from_charset, default=None)
    if match is None:
        raise IrtError(f"{place} is not text. Save it as UTF-8.")
    if not match.encoding.startswith("utf"):
        notify(f"{place} is not UTF-8, so it was read as Windows-1252. Check its accented letters.")
    return str(match)
