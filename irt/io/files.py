"""Finds, names, opens and decodes input files.

Any file may be compressed with gzip, whatever its name. No file or line is read into memory if it
is over its limit in `irt.limits`. `place` is always what a message should call the input.
"""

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
from irt.io.ids import normal_id
from irt.io.paths import PathLike
from irt.text.phrases import size

GZIP_MAGIC = b"\x1f\x8b"  # the first bytes of a compressed file

_LFS_POINTER_START = b"version https://git-lfs"
_DATA_SUFFIXES = (".json", ".jsonl", ".eval", ".parquet", ".csv", ".xlsx", ".bundle", ".gz")
_UNICODE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# These are few, since each further one is another way to mistake a short table. Latin-1 stands in
# for Windows-1252 where a byte has no character there.
_LEGACY_ENCODINGS = ("cp1252", "latin-1", "cp1251", "gb18030", "cp932")
_BLOCK_BYTES = limits.MIB
_BYTES_THAT_SHOW_WIDE_TEXT = 64


@dataclass(frozen=True, order=True)
class SourceFile:
    """A file that a matrix was built from, as the matrix records it.

    Attributes:
        name: Its name below the path that the user gave. It is never an absolute path.
        sha256: The digest of its bytes, in hexadecimal.
    """

    name: str
    sha256: str

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        """Make the record of content that is already in memory."""
        return cls(name, hashlib.sha256(content).hexdigest())


def record(root: Path, file: Path) -> SourceFile:
    """Make the record of a file that was found under `root`, and note it as an input."""
    inputs.note(file)
    return SourceFile(name_below(root, file), sha256_of(file))


def sha256_of(file: Path) -> str:
    """Return the digest of a file's bytes, in hexadecimal."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


# Finding and naming


def existing(path: PathLike) -> Path:
    """Return the path, or raise if nothing is there or only a Git LFS pointer."""
    if not Path(path).exists():
        raise IrtError(f"{path} does not exist. Check the path.")
    check_not_pointer(Path(path))
    return Path(path)


def is_pointer(path: Path) -> bool:
    """Tell whether this is the small stand-in that a clone without Git LFS has for a large file."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return stream.read(len(_LFS_POINTER_START)) == _LFS_POINTER_START


def check_not_pointer(path: Path) -> None:
    """Refuse a Git LFS pointer."""
    if is_pointer(path):
        raise IrtError(
            f"{path} is a Git LFS pointer, not the file itself. Run `git lfs install && "
            "git lfs pull` in the clone."
        )


def walk(paths: Iterable[PathLike]) -> Iterator[tuple[Path, Path]]:
    """Yield `(root, file)` for each file at or below each path, once and in order of name.

    `root` is the path under which the file was found. Links are followed. Hidden entries, such as
    `.git` and macOS's `._` files, are passed over. So is a link to nothing, with a notice, but that
    is an error if it is named like a file of data.
    """
    seen: set[Path] = set()
    for path in paths:
        root = existing(path)
        for file in _unseen_files(root, seen):
            yield root, file


def _unseen_files(path: Path, seen: set[Path]) -> Iterator[Path]:
    """Yield the files at or below a path. `seen` gains the real path of all that is visited."""
    if not path.exists():
        _report_link_to_nothing(path)
        return
    real_path = path.resolve()
    if real_path in seen:
        return
    seen.add(real_path)
    if not path.is_dir():
        yield path
        return
    for entry in sorted(path.iterdir()):
        if not entry.name.startswith("."):
            yield from _unseen_files(entry, seen)


def _report_link_to_nothing(link: Path) -> None:
    if link.suffix.lower() in _DATA_SUFFIXES:
        raise IrtError(
            f"{link} is a link to nothing, so its results would be missing. Fetch the "
            "file, or remove the link."
        )
    notify(f"Skipped {link}: it is a link to nothing.")


def absolute(path: Path) -> Path:
    """Return the path in full, to take names from.

    Links keep the names that the user gave them, and bytes that are not UTF-8 are replaced.
    """
    full_path = os.path.abspath(path)  # noqa: PTH100 - `resolve` would follow links.
    return Path(os.fsencode(full_path).decode(errors="replace"))


def name_below(root: Path, file: Path) -> str:
    """Name a file by its path relative to `root`, or by its own name if it is `root`."""
    folder = root.parent if root == file else root
    return absolute(file).relative_to(absolute(folder)).as_posix()


def suffix_of(path: Path) -> str:
    """Return a file's suffix in lower case, apart from any `.gz`: `a.JSONL.gz` gives `.jsonl`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def distinct_names(paths: list[Path]) -> list[str]:
    """Name each path by as few of its last parts as tell it from the others.

    `x/a/run`, `x/b/run` and `x/c` are named `a/run`, `b/run` and `c`.
    """
    names = []
    for path in paths:
        others = [other.parts for other in paths if other != path]
        n_parts = 1
        while any(parts[-n_parts:] == path.parts[-n_parts:] for parts in others):
            n_parts += 1
        names.append(normal_id("/".join(path.parts[-n_parts:])))
    return names


# Reading


def read_text(path: Path) -> str:
    """Read the whole of a text file, in Unicode or in one of `_LEGACY_ENCODINGS`."""
    return decode(read_bytes(path, limits.MEMBER_BYTES), path)


def read_bytes(path: Path, limit: int) -> bytes:
    """Read the whole of a file, unpacked, unless it has more than `limit` bytes."""
    with existing(path).open("rb") as stream:
        return read_bounded(stream, limit, path)


def read_bounded(stream: IO[bytes], limit: int, place: object) -> bytes:
    """Read the whole of a seekable stream, unpacked, unless it has more than `limit` bytes.

    The stream must be at its start. The bytes are counted first, so that a small file which unpacks
    to a huge one costs no memory.
    """
    with unpacked(stream, place) as content:
        is_compressed = content is not stream
        n_bytes = _count_bytes(content, limit) if is_compressed else stream.seek(0, os.SEEK_END)
        if n_bytes > limit:
            raise IrtError(f"{place} holds more than the limit of {size(limit)}. Split it.")
        content.seek(0)
        return content.read(n_bytes)


def _count_bytes(content: IO[bytes], limit: int) -> int:
    """Count by reading, and stop as soon as the count is over the limit."""
    n_bytes = 0
    while n_bytes <= limit:
        block = content.read(_BLOCK_BYTES)
        if not block:
            break
        n_bytes += len(block)
    return n_bytes


@contextmanager
def unpacked(stream: IO[bytes], place: object) -> Iterator[IO[bytes]]:
    """Give a seekable stream itself, or if it is compressed a stream of what it unpacks to.

    The stream must be at its start.
    """
    is_compressed = stream.read(len(GZIP_MAGIC)) == GZIP_MAGIC
    stream.seek(0)
    try:
        yield cast("IO[bytes]", gzip.GzipFile(fileobj=stream)) if is_compressed else stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise IrtError(f"{place} is a damaged gzip file ({error}). Fetch it again.") from None


def lines(path: Path) -> Iterator[str]:
    """Yield the lines of a file, without their line feeds.

    It is read in blocks, and the encoding of each is detected apart, so it may have any size. But a
    file in UTF-16 or UTF-32 is read whole, and must be within `limits.JSON_BYTES`.
    """
    for block in _blocks_of_whole_lines(path):
        check_line_lengths(block, path)
        yield from decode(block, path).removesuffix("\n").split("\n")


def _blocks_of_whole_lines(path: Path) -> Iterator[bytes]:
    with existing(path).open("rb") as stream, unpacked(stream, path) as content:
        is_wide_text = b"\0" in content.read(_BYTES_THAT_SHOW_WIDE_TEXT)
        content.seek(0)
        if is_wide_text:
            # In UTF-16 or UTF-32 the byte that ends a line may be half a letter, so it is not cut.
            yield read_bytes(path, limits.JSON_BYTES)
            return
        while block := content.read(_BLOCK_BYTES):
            yield block + content.readline(limits.LINE_BYTES + 1)


def check_line_lengths(data: bytes, place: object) -> None:
    """Refuse a line that is over the limit, without copying any of the data."""
    start = 0
    while len(data) - start > limits.LINE_BYTES:
        # A line that starts here must end within this window. Go on from the last that does.
        end = start + limits.LINE_BYTES + 1
        last_break = max(data.rfind(b"\n", start, end), data.rfind(b"\r", start, end))
        if last_break < 0:
            raise IrtError(
                f"{place} has a line over the limit of {size(limits.LINE_BYTES)}. "
                "Check that it has one record on each line."
            )
        start = last_break + 1


def decode(data: bytes, place: object) -> str:
    """Turn bytes into text. The encoding is detected from all of them, and not from a sample."""
    import chardet

    detected = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_UNICODE_ENCODINGS + _LEGACY_ENCODINGS,
        compat_names=False,
    )
    try:
        return data.decode(detected["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise IrtError(f"{place} is not text. Save it as UTF-8.") from None
