"""Downloads, with time-outs, bounded retries and checked hashes."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import httpx2

from irt import progress
from irt.errors import IrtError
from irt.io.files import sha256_of
from irt.io.storage import replacing_file

T = TypeVar("T")

PAUSES = (1.0, 2.0, 4.0)  # seconds before each retry
TIMEOUT = 30.0


class LimitedError(IrtError):
    """No more calls are taken for now."""


class _AlteredError(Exception):
    pass


def get(url: str, remedy: str, token: str = "") -> bytes:
    """`remedy` is what to do if the server refuses."""
    return _fetched(url, httpx2.Response.read, remedy, token)


def download(
    url: str, target: Path, sha256: str, size: int, remedy: str, advance: progress.Advance
) -> Path:
    """Fetch the file, unless `target` already has that hash. It is put in place only if it does."""
    shown = 0

    def save(response: httpx2.Response) -> None:
        nonlocal shown
        digest = hashlib.sha256()
        with replacing_file(target) as scratch, scratch.open("wb") as file:
            for block in response.iter_bytes(1 << 16):
                file.write(block)
                digest.update(block)
                if file.tell() > size:
                    break
                advance(max(file.tell() - shown, 0))
                shown = max(shown, file.tell())
            if digest.hexdigest() != sha256:
                raise _AlteredError

    if not (target.is_file() and sha256_of(target) == sha256):
        _fetched(url, save, remedy)
    advance(size - shown)
    return target


def _fetched(url: str, read: Callable[[httpx2.Response], T], remedy: str, token: str = "") -> T:
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    for pause in (0, *PAUSES):
        time.sleep(pause)
        try:
            with httpx2.stream(
                "GET", url, headers=headers, timeout=TIMEOUT, follow_redirects=True
            ) as response:
                if response.is_success:
                    return read(response)
        except httpx2.HTTPError as error:
            cause = type(error).__name__
        except _AlteredError:
            cause = ""
        else:
            cause = f"HTTP {response.status_code}"
            if response.headers.get("x-ratelimit-remaining") == "0":
                raise LimitedError(f"{url} answered {cause}, since its limit on calls is reached.")
            if response.is_client_error and response.status_code != 429:  # No retry would help.
                raise IrtError(f"{url} answered {cause}. {remedy}")
    if not cause:
        raise IrtError(
            f"{url} does not have the recorded SHA-256, so it was not used. A proxy may be "
            "altering it. Fetch it another way and give its path."
        )
    raise IrtError(
        f"Could not download {url} in {len(PAUSES) + 1} tries ({cause}). Check the connection and "
        "try again; finished files are kept."
    )
