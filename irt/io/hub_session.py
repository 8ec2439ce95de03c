"""Puts bounds on the Hugging Face Hub's client, for the length of a call by `irt.io.hub`.

Left alone, the client has no time-out, and it retries only some requests, for as long as the Hub
asks. Within `guarded`, every request has a time-out, and a busy Hub raises `BusyError` before the
client sees the answer. The caller then decides whether to wait.

The client's session and settings are shared by the whole process. So the bounds hold only in the
thread that asked for them, and a user's own uploads in other threads go on as they would. Guarded
calls in two threads take turns.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus

from huggingface_hub import constants, get_session
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

TIMEOUT = 60.0  # seconds

_PHASES_OF_A_REQUEST = ("connect", "read", "write", "pool")
_SECONDS_TO_RESET = re.compile(r"\bt=(\d+)")  # in the header `RateLimit: "api";r=0;t=55`
# Each guarded call puts back the settings that it found, which would go wrong if two overlapped.
_ONE_THREAD_AT_A_TIME = threading.RLock()


class BusyError(Exception):
    """The Hub is limiting requests, or is failing.

    Attributes:
        status: The HTTP status, 429 or from 500 up.
        asked_wait: The seconds that the Hub asks us to wait, or None if it does not say.
    """

    def __init__(self, response: httpx.Response) -> None:
        self.status = response.status_code
        self.asked_wait = _asked_wait(response)


@contextmanager
def guarded() -> Iterator[None]:
    """Give this thread's requests a time-out, and raise `BusyError` if the Hub is busy."""
    thread = threading.get_ident()

    def limit_time(request: httpx.Request) -> None:
        if threading.get_ident() == thread:
            timeouts = request.extensions.get("timeout", {})
            request.extensions["timeout"] = {
                phase: timeouts.get(phase) or TIMEOUT for phase in _PHASES_OF_A_REQUEST
            }

    def stop_if_busy(response: httpx.Response) -> None:
        status = response.status_code
        is_busy = status == HTTPStatus.TOO_MANY_REQUESTS or status >= 500
        if is_busy and threading.get_ident() == thread:
            raise BusyError(response)

    with _ONE_THREAD_AT_A_TIME, _without_xet():
        hooks = get_session().event_hooks
        hooks["request"].append(limit_time)
        hooks["response"].append(stop_if_busy)
        try:
            yield
        finally:
            hooks["request"].remove(limit_time)
            hooks["response"].remove(stop_if_busy)


@contextmanager
def _without_xet() -> Iterator[None]:
    """Make this thread transfer files by Git LFS, and not by Xet, the Hub's other protocol.

    Xet does not use the client's session, so the bounds would not hold for it.
    """
    users_setting = constants.HF_HUB_DISABLE_XET
    constants.HF_HUB_DISABLE_XET = _TrueInThisThread(users_setting)  # type: ignore[assignment]
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_XET = users_setting


class _TrueInThisThread:
    """A setting that is true in the thread that made it, and is `elsewhere` in any other."""

    def __init__(self, elsewhere: bool) -> None:
        self._thread = threading.get_ident()
        self._elsewhere = elsewhere

    def __bool__(self) -> bool:
        return threading.get_ident() == self._thread or bool(self._elsewhere)


def _asked_wait(response: httpx.Response) -> float | None:
    reset = _SECONDS_TO_RESET.search(response.headers.get("RateLimit", ""))
    if reset and response.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        return float(reset[1])
    retry_after = response.headers.get("Retry-After", "")
    return float(retry_after) if retry_after.isdigit() else None
