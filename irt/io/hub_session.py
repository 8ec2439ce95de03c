"""Guards on the HTTP session of the Hub's client.

The client has no time-out, and retries only some calls, for as long as the Hub asks. Its session is
of `requests` before version 1, of `httpx` in 1, and of `httpx2` since.
"""

import importlib
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from huggingface_hub import constants, get_session

TIMEOUT = 60.0
Kinds = tuple[type[Exception], ...]


class BusyError(Exception):
    def __init__(self, response: Any) -> None:
        self.status: int = response.status_code
        asked = response.headers.get("Retry-After", "")
        self.pause = float(asked) if asked.isdigit() else None
        if self.status == 429 and (
            reset := re.search(r"\bt=(\d+)", response.headers.get("RateLimit", ""))
        ):
            self.pause = float(reset[1])


class CutError(Exception):
    """A connection ended in the middle of a request."""


class _Switch:
    """On in the thread that made it. To any other, it is what it replaced."""

    def __init__(self, elsewhere: object = False) -> None:
        self._thread, self._elsewhere = threading.get_ident(), elsewhere

    def __bool__(self) -> bool:
        return threading.get_ident() == self._thread or bool(self._elsewhere)


class _Errors(NamedTuple):
    every: Kinds
    cut: Kinds


def http_errors() -> Kinds:
    return _errors().every


@contextmanager
def guarded() -> Iterator[None]:
    """For this thread alone, so that other uploads go on as they would.

    Xet is turned off, since its transfers pass no guard. The Hub takes Git LFS as well.
    """
    session: Any = get_session()
    was_off = constants.HF_HUB_DISABLE_XET
    constants.HF_HUB_DISABLE_XET = _Switch(was_off)  # type: ignore[assignment]
    try:
        with _hooked(session) if hasattr(session, "event_hooks") else _adapted(session):
            yield
    except Exception as error:
        is_wrapped = isinstance(error, RuntimeError | ConnectionError) and error.__cause__
        cause = error.__cause__ if is_wrapped else error  # The client wraps a failed transfer.
        if isinstance(cause, BusyError | CutError):
            raise cause from None
        if isinstance(cause, _errors().cut):
            raise CutError(cause) from None
        raise
    finally:
        constants.HF_HUB_DISABLE_XET = was_off


def _errors() -> _Errors:
    packages = (kind.__module__.partition(".")[0] for kind in type(get_session()).__mro__)
    library = importlib.import_module(
        next(p for p in packages if p in ("requests", "httpx", "httpx2"))
    )
    if library.__name__ == "requests":
        return _Errors((library.RequestException,), (library.exceptions.ChunkedEncodingError,))
    cut = (library.ReadError, library.WriteError, library.RemoteProtocolError)
    return _Errors((library.HTTPError,), cut)


def _stop_if_busy(response: Any) -> None:
    if response.status_code == 429 or response.status_code >= 500:
        raise BusyError(response)


@contextmanager
def _hooked(client: Any) -> Iterator[None]:
    is_ours = _Switch()

    def limit_time(request: Any) -> None:
        if is_ours:
            given = request.extensions.get("timeout", {})
            phases = ("connect", "read", "write", "pool")
            request.extensions["timeout"] = {phase: given.get(phase) or TIMEOUT for phase in phases}

    def stop_if_busy(response: Any) -> None:
        if is_ours:
            _stop_if_busy(response)

    client.event_hooks["request"].append(limit_time)
    client.event_hooks["response"].append(stop_if_busy)
    try:
        yield
    finally:
        client.event_hooks["request"].remove(limit_time)
        client.event_hooks["response"].remove(stop_if_busy)


class _Adapter:
    """Stands in front of one of a `requests` session's transport adapters."""

    def __init__(self, inner: Any) -> None:
        self._inner, self.close = inner, inner.close

    def send(self, request: Any, timeout: Any = None, **options: Any) -> Any:
        try:
            response = self._inner.send(request, timeout=timeout or TIMEOUT, **options)
        except OSError as error:
            # `requests` has one class for a connection that is refused and one that is cut.
            if error.args and type(error.args[0]).__name__ == "ProtocolError":
                raise CutError(error) from None
            raise
        try:
            _stop_if_busy(response)
        except BusyError:
            response.close()
            raise
        return response


@contextmanager
def _adapted(session: Any) -> Iterator[None]:
    """Each thread has its own session, so only this thread's requests are guarded."""
    adapters = dict(session.adapters)
    for prefix, adapter in adapters.items():
        session.mount(prefix, _Adapter(adapter))
    try:
        yield
    finally:
        for prefix, adapter in adapters.items():
            session.mount(prefix, adapter)
