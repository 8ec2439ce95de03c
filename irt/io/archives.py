"""Reads ZIP archives member by member, within the limits on size. A *member* is a file in one."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from irt import limits
from irt.errors import IrtError
from irt.text.phrases import size

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

ZIP_MAGIC = b"PK\x03\x04"  # the first bytes of an archive

_INDEX_ENTRY_MAGIC = b"PK\x01\x02"
_BLOCK_BYTES = 4 * limits.MIB
# Python unpacks the other methods, bzip2 and LZMA, without a bound on memory.
_SAFE_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ZstdError,
    EOFError,
    OSError,
    # `zipfile` raises these for a header that makes no sense, or asks for what it cannot do.
    ValueError,
    NotImplementedError,
    RuntimeError,
    OverflowError,
)


class Archive:
    """An open ZIP archive, whose members are read into memory and never written to disk.

    An archive is refused if it has too many members, and a member if it would unpack to too much,
    alone or with those that were read before. Both are checked before the memory is spent.

    Attributes:
        place: What messages call the archive, most often its path.
        names: The members' names, sorted. Folders are left out.
    """

    def __init__(self, stream: IO[bytes], place: object) -> None:
        self.place = place
        self._n_bytes_unpacked = 0
        with self._reporting_damage():
            self._check_number_of_members(stream)
            self._zip = zipfile.ZipFile(stream)
        self.names: list[str] = sorted(
            {name for name in self._zip.namelist() if not name.endswith("/")}
        )

    def read(self, name: str) -> bytes:
        """Unpack a member, and never more of it than the size that the archive states.

        One that is compressed with neither deflate nor zstd is refused.
        """
        self.check_size([name])
        member = self._zip.getinfo(name)
        self._n_bytes_unpacked += member.file_size
        with self._reporting_damage():
            if member.compress_type not in _SAFE_METHODS:
                raise NotImplementedError("compressed with neither deflate nor zstd")
            with self._zip.open(member) as stream:
                return bytes(stream.read(member.file_size))

    def check_size(self, names: list[str]) -> None:
        """Refuse members that would unpack to too much, alone or with those already read."""
        sizes = {name: self._zip.getinfo(name).file_size for name in names}
        for name, n_bytes in sizes.items():
            if n_bytes > limits.MEMBER_BYTES:
                raise IrtError(
                    f"{self.place}: {name} unpacks to more than the limit of "
                    f"{size(limits.MEMBER_BYTES)}. Check that it is the right file."
                )
        if self._n_bytes_unpacked + sum(sizes.values()) > limits.UNPACKED_BYTES:
            raise IrtError(
                f"{self.place} unpacks to more than the limit of {size(limits.UNPACKED_BYTES)}. "
                "Split it."
            )

    def _check_number_of_members(self, stream: IO[bytes]) -> None:
        """Refuse a huge index before it is loaded, since each entry costs about 500 bytes.

        The number is estimated by counting the four bytes that open an entry of the index, wherever
        in the file they occur.
        """
        stream.seek(0)
        n_members = 0
        while block := stream.read(_BLOCK_BYTES):
            n_members += block.count(_INDEX_ENTRY_MAGIC)
        if n_members > limits.ARCHIVE_MEMBERS:
            raise IrtError(
                f"{self.place} has more than the limit of {limits.ARCHIVE_MEMBERS:,} members. "
                "Unpack it and give the folder."
            )

    @contextmanager
    def _reporting_damage(self) -> Iterator[None]:
        try:
            yield
        except _SIGNS_OF_DAMAGE as error:
            raise IrtError(
                f"{self.place} is truncated or damaged ({error}). Fetch or write it again."
            ) from None
