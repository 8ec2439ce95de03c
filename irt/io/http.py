"""Downloads over HTTP.

Every request has a time-out. A broken connection, a busy or failing server and altered content are
tried again, a few times. Any other refusal is reported at once, with the caller's `remedy`: a
sentence that tells the user what to do about it. A server that says that no calls remain under its
limit is not tried again, and raises `LimitedError`.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar

import httpx2

from irt import progress
from irt.errors import IrtError
from irt.io.atomic_writes import replacing_file
from irt.io.files import sha256_of
from irt.io.retrying import TransientError, with_retries

T = TypeVar("T")

PAUSES = (1.0, 2.0, 4.0)  # seconds before each retry
TIMEOUT = 30.0  # seconds of silence
_BLOCK_BYTES = 2**16


class LimitedError(IrtError):
    """The server's limit on calls is reached, so it takes no more for now."""


class BadFileError(IrtError):
    """The server works, but it lacks this file, or has other content for it than was recorded."""


def get(url: str, remedy: str, token: str = "") -> bytes:
    """Return the content at an address. `token` is sent as a bearer token."""
    return with_retries(partial(_request, url, httpx2.Response.read, remedy, token), PAUSES)


def download(
    url: str, target: Path, sha256: str, size: int, remedy: str, advance: progress.Advance
) -> Path:
    """Fetch a file of known digest and size to `target`, unless it is there already.

    The file is put in place only if it has that digest, and reading stops once it is over that
    size. `advance` is told of `size` bytes in all, however many attempts it takes.
    """
    transfer = _Transfer(url, target, sha256, size, advance)
    is_there = target.is_file() and sha256_of(target) == sha256
    if not is_there:
        with_retries(partial(_request, url, transfer.save, remedy), PAUSES)
    transfer.report(size)
    return target


@dataclass
class _Transfer:
    """One file's download, over all of its attempts. The fields are the arguments of `download`."""

    url: str
    target: Path
    sha256: str
    size: int
    advance: progress.Advance
    n_bytes_reported: int = 0

    def save(self, response: httpx2.Response) -> None:
        digest = hashlib.sha256()
        with replacing_file(self.target) as scratch, scratch.open("wb") as file:
            for block in response.iter_bytes(_BLOCK_BYTES):
                file.write(block)
                digest.update(block)
                if file.tell() > self.size:
                    break
                self.report(file.tell())
            if digest.hexdigest() != self.sha256:
                raise TransientError(
                    BadFileError(
                        f"{self.url} does not have the recorded SHA-256, so it was not used. A "
                        "proxy may be altering it. Fetch it another way and give its path."
                    )
                )

    def report(self, n_bytes: int) -> None:
        """Report the bytes that go beyond what an earlier attempt reached."""
        if n_bytes > self.n_bytes_reported:
            self.advance(n_bytes - self.n_bytes_reported)
            self.n_bytes_reported = n_bytes


def _request(url: str, read: Callable[[httpx2.Response], T], remedy: str, token: str = "") -> T:
    """Make one attempt, and return what `read` makes of a successful response."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with httpx2.stream(
            "GET", url, headers=headers, timeout=TIMEOUT, follow_redirects=True
        ) as response:
            if response.is_success:
                return read(response)
    except httpx2.HTTPError as error:
        raise _worth_retrying(url, type(error).__name__) from None

    cause = f"HTTP {response.status_code}"
    if response.headers.get("x-ratelimit-remaining") == "0":
        raise LimitedError(f"{url} answered {cause}, since its limit on calls is reached.")
    if response.status_code in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise BadFileError(f"{url} answered {cause}. {remedy}")
    if response.is_client_error and response.status_code != HTTPStatus.TOO_MANY_REQUESTS:
        raise IrtError(f"{url} answered {cause}. {remedy}")
    raise _worth_retrying(url, cause)


def _worth_retrying(url: str, cause: str) -> TransientError:
    return TransientError(
        IrtError(
            f"Could not download {url} in {len(PAUSES) + 1} tries ({cause}). Check the connection "
            "and try again; finished files are kept."
        )
    )
