"""The record that lets irt know its own output again: what it is, and what it held when written.

A folder has its receipt as a hidden file, and a page or a picture carries its own inside, so these
are known again after a move or a fresh checkout. A table has no room for one, so its receipt is
kept in the cache. Names and paths are recorded only as digests, since outputs get shared.
"""

import hashlib
import json
import re
import struct
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from irt.io.storage import cache_folder, files_below, replacing_file

FILE_NAME = ".irt-receipt.json"
_ITSELF = ""  # a single file's key in `Receipt.files`
_MARK = b"irt-receipt "
_EMBEDDED = re.compile(re.escape(_MARK) + rb'(\{"kind": [ -~]*?\}\})')


@dataclass(frozen=True)
class Receipt:
    """`kind` is a noun, such as "report". `command` is empty for what Python wrote.

    `name` is a digest of the benchmark's name, and `sources` has one of each input's path. `files`
    has one of each file that was written. `detail` is what a message should add about it.
    """

    kind: str
    name: str
    command: str
    sources: list[str]
    detail: str = ""
    files: dict[str, str] = field(default_factory=dict)

    def to_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def from_json(cls, content: bytes) -> Self | None:
        """None if it is damaged."""
        try:
            fields = json.loads(content)
            return cls(
                str(fields["kind"]),
                str(fields["name"]),
                str(fields["command"]),
                list(map(str, fields["sources"])),
                str(fields.get("detail", "")),
                dict(fields["files"]),
            )
        except (ValueError, KeyError, TypeError):
            return None


class Found(NamedTuple):
    """An earlier output's receipt, and the files that differ from it."""

    receipt: Receipt
    edited: list[Path]


def digest_of_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:12]


def add_to_folder(folder: Path, receipt: Receipt, shared: tuple[str, ...] = ()) -> None:
    """The `shared` files are left off it, since the user may write in them too."""
    names = [name for name in files_below(folder) if name not in shared]
    files = {name: _digest_of_file(folder / name) for name in names}
    (folder / FILE_NAME).write_bytes(replace(receipt, files=files).to_json() + b"\n")


def of_folder(folder: Path) -> Receipt | None:
    return _read(folder / FILE_NAME)


def edited_in(folder: Path, receipt: Receipt) -> list[Path]:
    """A file that is gone is no edit, since replacing it loses nothing."""
    return [
        folder / name
        for name, digest in receipt.files.items()
        if (folder / name).is_file() and _digest_of_file(folder / name) != digest
    ]


def add_to_file(scratch: Path, target: Path, receipt: Receipt) -> None:
    """`scratch` is about to become `target`."""
    receipt = replace(receipt, files={_ITSELF: _digest_of_file(scratch)})
    carrier = _CARRIERS.get(target.suffix.lower())
    if carrier:
        content = scratch.read_bytes()
        place = carrier.place(content)
        scratch.write_bytes(content[:place] + carrier.wrap(receipt.to_json()) + content[place:])
        return
    # With a read-only home the file is still written, and the next run has to ask.
    for cached in _places_in_cache(target, receipt.files[_ITSELF]):
        with suppress(OSError), replacing_file(cached) as file:
            file.write_bytes(receipt.to_json())


def of_file(file: Path) -> Found | None:
    carrier = _CARRIERS.get(file.suffix.lower())
    if carrier:
        content = file.read_bytes()
        match = _EMBEDDED.match(content, max(content.rfind(_MARK), 0))
        if not match:
            return None
        receipt = Receipt.from_json(match[1])
        digest = _digest([content.replace(carrier.wrap(match[1]), b"")])
    else:
        digest = _digest_of_file(file)
        receipt = next(filter(None, map(_read, _places_in_cache(file, digest))), None)
    if receipt is None:
        return None
    return Found(receipt, [] if receipt.files.get(_ITSELF) == digest else [file])


class _Carrier(NamedTuple):
    """How a format holds a comment, and where one can go."""

    wrap: Callable[[bytes], bytes]
    place: Callable[[bytes], int]


def _png_text_chunk(receipt: bytes) -> bytes:
    text = b"Comment\0" + _MARK + receipt
    chunk = b"tEXt" + text
    return struct.pack(">I", len(text)) + chunk + struct.pack(">I", zlib.crc32(chunk))


_MARKUP = _Carrier(
    wrap=lambda receipt: b"<!-- " + _MARK + receipt + b" -->",
    place=lambda content: len(content.rstrip()),
)
_CARRIERS = {
    ".html": _MARKUP,
    ".svg": _MARKUP,
    # After the table of offsets, which therefore stays right.
    ".pdf": _Carrier(
        wrap=lambda receipt: b"%" + _MARK + receipt + b"\n",
        place=lambda content: content.rfind(b"startxref"),
    ),
    # Before the closing chunk, which has 12 bytes.
    ".png": _Carrier(wrap=_png_text_chunk, place=lambda content: len(content) - 12),
}


def _read(file: Path) -> Receipt | None:
    return Receipt.from_json(file.read_bytes()) if file.is_file() else None


def _places_in_cache(file: Path, digest: str) -> list[Path]:
    """One by the file's path, and one by its name and content, which a copy of it has too."""
    keys = (str(file.resolve()), f"{file.name} {digest}")
    return [cache_folder() / "receipts" / f"{digest_of_text(key)}.json" for key in keys]


def _digest_of_file(file: Path) -> str:
    with file.open("rb") as stream:
        return _digest(iter(lambda: stream.read(1 << 22), b""))


def _digest(blocks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block.replace(b"\r", b""))  # Git may convert line ends, which is no edit.
    return digest.hexdigest()[:16]
