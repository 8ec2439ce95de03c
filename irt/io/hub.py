"""Calls to the Hugging Face Hub, with time-outs, bounded retries and errors that name the fix."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

import huggingface_hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from irt.errors import IrtError, notify
from irt.io import hub_session
from irt.text.phrases import one_line, quoted, shortened

T = TypeVar("T")

PAUSES = (1.0, 2.0, 4.0)  # seconds before each retry, unless the Hub names its own
LONGEST_PAUSE = 300.0  # the Hub counts requests in windows of five minutes
_LOG_IN = "Run `hf auth login`, or set HF_TOKEN"


@dataclass(frozen=True)
class Address:
    """`hf://OWNER/NAME[@revision][/folder]`, a place in a dataset repository."""

    repository: str
    revision: str | None = None
    folder: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        pattern = r"hf://(?:datasets/(?=[^/]+/))?([^/@]+/[^/@]+)(?:@([^/]+))?(?:/(.*?))?/?"
        if not (match := re.fullmatch(pattern, text)):
            raise IrtError(f"{quoted(text)} is not a dataset. Write hf://OWNER/NAME[@revision].")
        check_name(match[1])
        return cls(match[1], match[2], match[3] or "")

    @property
    def allows_old_copy(self) -> bool:
        """A commit never changes, and a user who works offline has asked for what is cached."""
        is_commit = re.fullmatch(r"[0-9a-f]{40}", self.revision or "") is not None
        return is_commit or constants.HF_HUB_OFFLINE


class UnreachableError(IrtError):
    """The Hub gave no answer at all."""


def check_name(repository: str) -> None:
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


def call(repository: str, action: Callable[[], T]) -> T:
    """Run `action`, again if the Hub is busy. It must be safe to repeat."""
    pauses = iter(PAUSES)
    refusals = (errors.OfflineModeIsEnabled, errors.EntryNotFoundError)
    refusals += hub_session.http_errors()  # type: ignore[assignment]
    while True:
        try:
            with hub_session.guarded():
                return action()
        except hub_session.BusyError as busy:
            pause = next(pauses, None)
            if pause is None or (busy.pause or 0) > LONGEST_PAUSE:
                cause = "is limiting requests" if busy.status == 429 else "is failing"
                when = f"in {busy.pause:.0f} seconds" if busy.pause else "in a few minutes"
                raise IrtError(
                    f"{repository}: the Hub {cause} (HTTP {busy.status}). Try again {when}."
                ) from None
            if (busy.pause or 0) > PAUSES[-1]:
                notify(f"The Hub asks for a wait of {busy.pause:.0f} seconds. Waiting.")
            time.sleep(pause if busy.pause is None else busy.pause)
        except hub_session.CutError as error:
            if (pause := next(pauses, None)) is None:
                raise _explained(repository, error.args[0]) from None
            time.sleep(pause)
        except refusals as error:
            raise _explained(repository, error) from None
        except (RuntimeError, ConnectionError) as error:
            raise _explained(repository, error.__cause__ or error) from None
        except ValueError as error:  # a card or a file that the Hub refuses
            reason = shortened(one_line(str(error)), 300)
            raise IrtError(
                f"{repository}: the Hub refused the request ({reason}). Correct that and try again."
            ) from None


def list_files(address: Address) -> tuple[str, list[str]]:
    """The commit that the address stands for, and the paths of its files."""

    def listed() -> tuple[str, list[str]]:
        api = huggingface_hub.HfApi()
        commit = api.dataset_info(address.repository, revision=address.revision).sha or "main"
        return commit, api.list_repo_files(address.repository, repo_type="dataset", revision=commit)

    return call(address.repository, listed)


def cached_file(address: Address, path: str) -> Path | None:
    """The copy from the last download at this address, with no request."""
    found = huggingface_hub.try_to_load_from_cache(
        address.repository, path, revision=address.revision, repo_type="dataset"
    )
    return Path(found) if isinstance(found, str) else None


def download(repository: str, path: str, revision: str | None = None) -> Path:
    """One file of a dataset, through the Hub's cache."""

    def fetched() -> str:
        return huggingface_hub.hf_hub_download(
            repository, path, repo_type="dataset", revision=revision
        )

    return Path(call(repository, fetched))


def _explained(repository: str, error: BaseException) -> IrtError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        cause = f"the dataset is gated. Ask for access on its page. Then: {_LOG_IN}."
    elif isinstance(error, errors.RevisionNotFoundError):
        cause = "there is no such revision. Give a branch, tag or commit of the dataset."
    elif isinstance(error, errors.EntryNotFoundError) and status:
        cause = "the dataset lacks a file that is needed. Check the address."
    elif isinstance(error, errors.RepositoryNotFoundError):
        cause = f"no such dataset, or it is private. Check the name. For a private one: {_LOG_IN}."
    elif status == 401:
        cause = f"the Hub refused the token. {_LOG_IN}, with a valid one."
    elif status == 403:
        cause = (
            f"the token has no write access here. Check the owner. {_LOG_IN}, with one that has."
        )
    elif status is not None:
        reason = shortened(getattr(error, "server_message", None) or "no reason given", 200)
        cause = f"the Hub answered HTTP {status} ({reason}). Check the dataset's page, and retry."
    elif constants.HF_HUB_OFFLINE:
        cause = "the Hub cannot be reached while HF_HUB_OFFLINE is set. Unset it."
    else:
        cause = f"the Hub cannot be reached ({type(error).__name__}). Check the connection."
    token = huggingface_hub.get_token()
    kind = UnreachableError if status is None else IrtError
    return kind(f"{repository}: {cause.replace(token, '***') if token else cause}")
