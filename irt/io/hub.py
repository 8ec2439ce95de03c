"""Calls to datasets on the Hugging Face Hub.

Every request to the Hub goes through `call`. That gives it a time-out and a bounded number of
retries, and turns its errors into messages that name the fix and never hold the user's token.
"""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Self, TypeVar
from urllib.parse import unquote

import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import httpx, validate_repo_id  # type: ignore[attr-defined]

from irt.errors import IrtError, notify
from irt.io import hub_session
from irt.io.retrying import TransientError, with_retries
from irt.text.phrases import one_line, quoted, shortened
from irt.text.secrets import MASK

T = TypeVar("T")

PAUSES = (1.0, 2.0, 4.0)  # seconds before each retry, unless the Hub names its own wait
LONGEST_WAIT = 300.0  # seconds. The Hub counts requests in windows of five minutes.

_LOG_IN = "Run `hf auth login`, or set HF_TOKEN"
_COMMIT_HASH = re.compile(r"[0-9a-f]{40}")
_ADDRESS = re.compile(
    r"""
    hf://
    (?: datasets/ (?=[^/]+/) )?             # as other tools write it, unless it is the owner
    (?P<repository> [^/@]+ / [^/@]+ )
    (?: @ (?P<revision> refs/pr/\d+ | refs/convert/[\w.-]+ | [^/]+ ) )?
    (?: / (?P<folder> .*? ) )?
    /?
    """,
    re.VERBOSE,
)


class UnreachableError(IrtError):
    """The Hub gave no answer at all."""


@dataclass(frozen=True)
class Address:
    """A place in a dataset, written `hf://OWNER/NAME[@revision][/folder]`.

    Attributes:
        repository: `OWNER/NAME`.
        revision: A branch, tag or commit, or None for the default branch.
        folder: A folder in the dataset, or "" for its top.
    """

    repository: str
    revision: str | None = None
    folder: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read an address, or raise an error that shows its form."""
        match = _ADDRESS.fullmatch(text)
        if not match:
            raise IrtError(f"{quoted(text)} is not a dataset. Write hf://OWNER/NAME[@revision].")
        check_name(match["repository"])
        # A slash in any other revision is written %2F, as in the Hub's own client.
        revision = unquote(match["revision"]) if match["revision"] else None
        return cls(match["repository"], revision, match["folder"] or "")

    @property
    def allows_old_copy(self) -> bool:
        """Whether a cached copy will do: the address names a commit, or the user works offline."""
        is_commit = _COMMIT_HASH.fullmatch(self.revision or "") is not None
        return is_commit or constants.HF_HUB_OFFLINE


def check_name(repository: str) -> None:
    """Refuse a name that is not `OWNER/NAME` in the characters that the Hub allows."""
    try:
        validate_repo_id(repository)
        is_valid = repository.count("/") == 1 and repository.isascii()
    except errors.HFValidationError:
        is_valid = False
    if not is_valid:
        raise IrtError(
            f"{quoted(repository)} is not a repository name. Write OWNER/NAME, in letters, "
            "digits, '-', '_' and '.', with at most 96 characters in the name."
        )


def list_files(address: Address) -> tuple[str, list[str]]:
    """Return the commit that an address stands for, and the paths of all files in that commit."""
    api = huggingface_hub.HfApi()

    def commit_and_files() -> tuple[str, list[str]]:
        commit = api.dataset_info(address.repository, revision=address.revision).sha or "main"
        return commit, api.list_repo_files(address.repository, repo_type="dataset", revision=commit)

    return call(address.repository, commit_and_files)


def download(repository: str, path: str, revision: str | None = None) -> Path:
    """Fetch one file of a dataset into the Hub's cache, unless it is there, and return its path."""

    def fetch() -> str:
        return huggingface_hub.hf_hub_download(
            repository, path, repo_type="dataset", revision=revision
        )

    return Path(call(repository, fetch))


def cached_file(address: Address, path: str) -> Path | None:
    """Return a file's copy from the last download at this address, if any. No request is made."""
    copy = huggingface_hub.try_to_load_from_cache(
        address.repository, path, revision=address.revision, repo_type="dataset"
    )
    return Path(copy) if isinstance(copy, str) else None


def call(repository: str, action: Callable[[], T]) -> T:
    """Run an action of the Hub's client, and again if the Hub is busy or a connection is cut.

    Busy means HTTP 429, or 500 and up. The whole action is repeated, up to three times, so it must
    be safe to repeat. If the Hub asks for a wait of over `LONGEST_WAIT`, the call fails at once.
    `repository` opens any message.
    """
    attempt = partial(_attempt, repository, action)
    return with_retries(attempt, PAUSES, LONGEST_WAIT, sleep=_wait_with_notice)


def _attempt(repository: str, action: Callable[[], T]) -> T:
    try:
        with hub_session.guarded():
            return action()
    except (RuntimeError, ConnectionError) as error:
        # The client wraps a failed transfer in one of these.
        raise _our_error(repository, error.__cause__ or error) from None
    except errors.LocalEntryNotFoundError as error:
        # The client takes a refused download for a lost connection, and keeps the refusal as cause.
        cause = error.__cause__ if isinstance(error.__cause__, errors.HfHubHTTPError) else error
        raise _our_error(repository, cause) from None
    except (hub_session.BusyError, httpx.HTTPError, errors.EntryNotFoundError) as error:
        raise _our_error(repository, error) from None
    except ValueError as error:  # a dataset's README or another file that the Hub refuses
        reason = shortened(one_line(_without_token(str(error))), 300)
        raise IrtError(
            f"{repository}: the Hub refused the request ({reason}). Correct that and try again."
        ) from None


def _wait_with_notice(seconds: float) -> None:
    if seconds > max(PAUSES):
        notify(f"The Hub asks for a wait of {seconds:.0f} seconds. Waiting.")
    time.sleep(seconds)


def _our_error(repository: str, error: BaseException) -> IrtError | TransientError:
    """Return what to raise for the client's error: a `TransientError` if it is worth a retry."""
    if isinstance(error, hub_session.BusyError):
        return TransientError(IrtError(f"{repository}: {_busy_message(error)}"), error.asked_wait)
    response = getattr(error, "response", None)
    status = getattr(response, "status_code", None)
    message = f"{repository}: {_without_token(_cause_and_fix(error, status))}"
    explained = UnreachableError(message) if status is None else IrtError(message)
    was_cut = isinstance(error, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError)
    return TransientError(explained) if was_cut else explained


def _busy_message(busy: hub_session.BusyError) -> str:
    state = "is limiting requests" if busy.status == HTTPStatus.TOO_MANY_REQUESTS else "is failing"
    when = f"in {busy.asked_wait:.0f} seconds" if busy.asked_wait else "in a few minutes"
    return f"the Hub {state} (HTTP {busy.status}). Try again {when}."


def _cause_and_fix(error: BaseException, status: int | None) -> str:
    """Explain an error of the client. `status` is that of the Hub's answer, if it gave one."""
    if isinstance(error, errors.GatedRepoError):
        return f"the dataset is gated. Ask for access on its page. Then: {_LOG_IN}."
    if isinstance(error, errors.RevisionNotFoundError):
        return "there is no such revision. Give a branch, tag or commit of the dataset."
    if isinstance(error, errors.EntryNotFoundError) and status:
        return "the dataset lacks a file that is needed. Check the address."
    if isinstance(error, errors.RepositoryNotFoundError):
        return f"no such dataset, or it is private. Check the name. For a private one: {_LOG_IN}."
    if status == HTTPStatus.UNAUTHORIZED:
        return f"the Hub refused the token. {_LOG_IN}, with a valid one."
    if status is not None:
        reason = shortened(
            one_line(getattr(error, "server_message", None) or "no reason given"), 300
        )
        return f"the Hub answered HTTP {status} ({reason}). {_fix_for(error, status)}"
    if constants.HF_HUB_OFFLINE:
        return "the Hub cannot be reached while HF_HUB_OFFLINE is set. Unset it."
    return f"the Hub cannot be reached ({type(error).__name__}). Check the connection."


def _fix_for(error: BaseException, status: int) -> str:
    """A 403 has many causes, which the Hub's own reason names. Only a write needs write access."""
    if status != HTTPStatus.FORBIDDEN or not isinstance(error, errors.HfHubHTTPError):
        return "Check the dataset's page, and retry."
    if error.response.request.method in ("GET", "HEAD"):
        return f"If that reason is about the token: {_LOG_IN}, with one that may read this dataset."
    return f"If the token has no write access here, check the owner. {_LOG_IN}, with one that has."


def _without_token(text: str) -> str:
    token = huggingface_hub.get_token()
    return text.replace(token, MASK) if token else text
