"""Receipts, by which irt knows its own output again: what it is, and what it held when written.

`irt.io.outputs` goes by them to decide what may be replaced. Where a receipt is kept depends on
the output:

- A folder has it as a hidden file.
- An HTML, SVG, PDF or PNG file has it in a comment. Like a folder, it is known on any machine.
- Any other file, such as a table, has no room for one, so its receipt is kept in irt's cache.

Outputs get shared, so a receipt holds the benchmark's name and the inputs' paths only as digests.
"""

import hashlib
import json
import os
import re
import struct
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple, Self

from irt.io.atomic_writes import replacing_file
from irt.io.paths import PathLike, cache_folder, files_below

FILE_NAME = ".irt-receipt.json"

_THE_FILE_ITSELF = ""  # the one key of `Receipt.files`, where the output is a single file
_SUFFIXES_WITH_COMMENTS = (".html", ".svg", ".pdf", ".png")
_MARK = b"irt-receipt "  # It opens the comment, and the receipt follows as one line of JSON.
_MARKED_RECEIPT = re.compile(re.escape(_MARK) + rb'(?P<receipt>\{"kind": [ -~]*?\}\})')
_PNG_CLOSING_CHUNK_BYTES = 12
_BLOCK_BYTES = 2**22


@dataclass(frozen=True)
class Receipt:
    """The record of one output.

    Attributes:
        kind: What the output is, as a noun such as "report".
        name: A digest of the benchmark's name.
        command: The command that wrote it, or "" if a Python program did.
        sources: For each input, digests of its path, as `_digests_of_path` makes them.
        detail: What a message should add about the output, such as " as a revision".
        files: A digest of the content of each file that was written, by its name in the folder.
    """

    kind: str
    name: str
    command: str
    sources: list[str]
    detail: str = ""
    files: dict[str, str] = field(default_factory=dict)

    @classmethod
    def for_output(
        cls,
        target: Path,
        *,
        kind: str,
        benchmark: str,
        command: str,
        sources: Sequence[PathLike],
        detail: str,
    ) -> Self:
        """Make the receipt of an output at `target`. Its `files` are filled in when it is added."""
        source_digests = [_digests_of_path(source, target)[0] for source in sources]
        return cls(kind, _digest_of_text(benchmark), command, source_digests, detail)

    @classmethod
    def from_json(cls, content: bytes) -> Self | None:
        """Read a receipt, or return None if it is damaged."""
        try:
            fields = json.loads(content)
            return cls(
                kind=str(fields["kind"]),
                name=str(fields["name"]),
                command=str(fields["command"]),
                sources=[str(source) for source in fields["sources"]],
                detail=str(fields.get("detail", "")),
                files=dict(fields["files"]),
            )
        except (ValueError, KeyError, TypeError):
            return None

    def to_json(self) -> bytes:
        """Return the receipt as one line of ASCII."""
        return json.dumps(asdict(self)).encode()

    def is_for_benchmark(self, name: str) -> bool:
        """Tell whether the output was written for a benchmark of this name."""
        return self.name == _digest_of_text(name)

    def has_inputs_among(self, sources: Sequence[PathLike], target: Path) -> bool:
        """Tell whether every input of the output at `target` is among `sources`.

        One that no longer exists is excused if another of those inputs, from the same folder, is
        among them. So a pattern such as `runs/*.csv` still works after a file is renamed or
        deleted.
        """
        left_out = set(self.sources)
        folders_used_again = set()
        for source in sources:
            digests = _digests_of_path(source, target)
            left_out.difference_update(digests)
            if Path(source).exists() and any(digest in self.sources for digest in digests):
                folders_used_again.add(Path(source).parent)
        if not left_out:
            return True

        still_there = set()
        for folder in folders_used_again:
            for entry in folder.iterdir():
                still_there.update(_digests_of_path(entry, target))
        folders_searched = {_folder_part(digest) for digest in still_there}
        return all(
            _folder_part(digest) in folders_searched and digest not in still_there
            for digest in left_out
        )


class EarlierOutput(NamedTuple):
    """An output that irt wrote: its receipt, and those of its files that have changed since."""

    receipt: Receipt
    edited: list[Path]


# Folders


def add_to_folder(folder: Path, receipt: Receipt, shared: Collection[str] = ()) -> None:
    """Record the folder's files in the receipt, and write it into the folder.

    The `shared` files are left off it, since the user may write in them too.
    """
    names = [name for name in files_below(folder) if name not in shared]
    digests = {name: _digest_of_file(folder / name) for name in names}
    (folder / FILE_NAME).write_bytes(replace(receipt, files=digests).to_json() + b"\n")


def receipt_in(folder: Path) -> Receipt | None:
    """Return a folder's receipt, or None if it has none that can be read."""
    return _read_receipt(folder / FILE_NAME)


def recognise_folder(folder: Path) -> EarlierOutput | None:
    """Compare a folder with its receipt, or return None if it has none.

    A file that is gone is no edit, since replacing it loses nothing.
    """
    receipt = receipt_in(folder)
    if receipt is None:
        return None
    edited = [
        folder / name
        for name, digest in receipt.files.items()
        if (folder / name).is_file() and _digest_of_file(folder / name) != digest
    ]
    return EarlierOutput(receipt, edited)


# Single files


def add_to_file(scratch: Path, target: Path, receipt: Receipt) -> None:
    """Record the content of `scratch`, which is about to become `target`, and keep the receipt."""
    digest = _digest_of_file(scratch)
    as_json = replace(receipt, files={_THE_FILE_ITSELF: digest}).to_json()
    suffix = target.suffix.lower()
    if suffix in _SUFFIXES_WITH_COMMENTS:
        content = scratch.read_bytes()
        position = _position_for_comment(suffix, content)
        scratch.write_bytes(content[:position] + _comment(suffix, as_json) + content[position:])
        return
    for path_in_cache in _paths_in_cache(target, digest):
        # With a read-only cache the file is still written, and replacing it will need `force`.
        with suppress(OSError), replacing_file(path_in_cache) as file:
            file.write_bytes(as_json)


def recognise_file(file: Path) -> EarlierOutput | None:
    """Compare a file with its receipt, or return None if it has none."""
    suffix = file.suffix.lower()
    if suffix in _SUFFIXES_WITH_COMMENTS:
        content = file.read_bytes()
        last_mark = max(content.rfind(_MARK), 0)
        match = _MARKED_RECEIPT.match(content, last_mark)
        if not match:
            return None
        receipt = Receipt.from_json(match["receipt"])
        without_receipt = content.replace(_comment(suffix, match["receipt"]), b"")
        digest = _digest_of_content(BytesIO(without_receipt))
    else:
        digest = _digest_of_file(file)
        by_path, by_content = _paths_in_cache(file, digest)
        receipt = _read_receipt(by_path) or _read_receipt(by_content)
    if receipt is None:
        return None
    is_edited = receipt.files.get(_THE_FILE_ITSELF) != digest
    return EarlierOutput(receipt, [file] if is_edited else [])


def _comment(suffix: str, receipt: bytes) -> bytes:
    """Return a comment that holds the receipt, in the format of files with this suffix."""
    if suffix == ".png":
        # A chunk is the length of its data, its type, the data, and a checksum of the last two.
        data = b"Comment\0" + _MARK + receipt
        typed = b"tEXt" + data
        return struct.pack(">I", len(data)) + typed + struct.pack(">I", zlib.crc32(typed))
    if suffix == ".pdf":
        return b"%" + _MARK + receipt + b"\n"
    return b"<!-- " + _MARK + receipt + b" -->"


def _position_for_comment(suffix: str, content: bytes) -> int:
    if suffix == ".png":
        return len(content) - _PNG_CLOSING_CHUNK_BYTES
    if suffix == ".pdf":
        return content.rfind(b"startxref")  # after the table of offsets, which so stays right
    return len(content.rstrip())


def _paths_in_cache(file: Path, digest: str) -> tuple[Path, Path]:
    """Return the two places of a file's receipt.

    The first goes by the file's path, which an edit keeps. The second goes by its name and
    content, which a move or a copy keeps.
    """
    folder = cache_folder() / "receipts"
    by_path = _digest_of_text(str(file.resolve()))
    by_content = _digest_of_text(f"{file.name} {digest}")
    return folder / f"{by_path}.json", folder / f"{by_content}.json"


def _read_receipt(file: Path) -> Receipt | None:
    return Receipt.from_json(file.read_bytes()) if file.is_file() else None


# Digests


def _digests_of_path(source: PathLike, target: Path) -> list[str]:
    """Return the ways to name an input of `target`, with the one to record first.

    Each is `<digest of the folder>/<digest of the name>`. One is of the absolute path, and one of
    the path relative to the folder that holds `target`. The second is recorded if the user gave a
    relative path, so that a project can move. What is no existing path, such as an address, has a
    single digest.
    """
    # A link, such as `latest`, keeps its name, where `resolve` would follow it.
    absolute = Path(os.path.abspath(source))  # noqa: PTH100
    if not absolute.exists():
        return [_digest_of_text(str(source))]
    ways = [absolute]
    with suppress(ValueError):  # On Windows no way leads to another drive.
        ways.append(Path(os.path.relpath(absolute, target.absolute().parent)))
    if not Path(source).is_absolute():
        ways.reverse()
    return [f"{_digest_of_text(way.parent.as_posix())}/{_digest_of_text(way.name)}" for way in ways]


def _folder_part(digest_of_path: str) -> str:
    return digest_of_path.partition("/")[0]


def _digest_of_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:12]


def _digest_of_file(file: Path) -> str:
    with file.open("rb") as stream:
        return _digest_of_content(stream)


def _digest_of_content(stream: IO[bytes]) -> str:
    """Leave out carriage returns, since Git may convert line ends and that is no edit."""
    digest = hashlib.sha256()
    while block := stream.read(_BLOCK_BYTES):
        digest.update(block.replace(b"\r", b""))
    return digest.hexdigest()[:16]
