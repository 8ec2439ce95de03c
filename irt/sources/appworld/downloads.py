"""Downloads the official leaderboard and task data, checked and cached."""

import logging
import os
import re
import tomllib
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pooch
import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from irt import limits, progress
from irt.errors import IrtError
from irt.phrases import quoted
from irt.sources import jsonfiles

_REPOSITORY = "StonyBrookNLP/appworld-leaderboard"
ADDRESSES = {
    "IRT_APPWORLD_MEDIA_URL": f"https://media.githubusercontent.com/media/{_REPOSITORY}",
    "IRT_APPWORLD_RAW_URL": f"https://raw.githubusercontent.com/{_REPOSITORY}",
    "IRT_APPWORLD_API_URL": f"https://api.github.com/repos/{_REPOSITORY}",
    "IRT_APPWORLD_TASKS_URL": "https://s3.us-west-2.amazonaws.com/appworld.dev",
}
RETRIES = 3
TIMEOUT = 30.0


@dataclass(frozen=True)
class Remote:
    url: str
    name: str
    sha256: str
    size: int


def download_leaderboard(revision: str | None = None) -> list[Path]:
    pinned = _pinned()["leaderboard"]
    commit, bundles = pinned["commit"], pinned["bundles"]
    if revision not in (None, commit):
        commit, bundles = _look_up(revision)
    base = f"{_address('IRT_APPWORLD_MEDIA_URL')}/{commit}"
    remotes = [
        # The name holds the hash, so that revisions share the files that they have in common.
        Remote(f"{base}/{quote(_path_of(name))}", f"{sha256[:16]}/{name}.bundle", sha256, size)
        for name, (sha256, size) in bundles.items()
    ]
    return _fetch(remotes, "Downloading the leaderboard")


def download_tasks() -> Path:
    pinned = _pinned()["tasks"]
    url = f"{_address('IRT_APPWORLD_TASKS_URL')}/{pinned['name']}"
    return _fetch([Remote(url, **pinned)], "Downloading the tasks")[0]


def _pinned() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("pinned.toml").read_text())


def _address(variable: str) -> str:
    return os.environ.get(variable, ADDRESSES[variable]).rstrip("/")


def _path_of(experiment: str) -> str:
    return f"experiments/outputs/{experiment}/leaderboard.bundle"


def _look_up(revision: str) -> tuple[str, dict[str, tuple[str, int]]]:
    """The commit of a revision, and each bundle's hash and size from its Git LFS pointer."""
    api, raw = _address("IRT_APPWORLD_API_URL"), _address("IRT_APPWORLD_RAW_URL")
    with jsonfiles.shaped_like(api, "GitHub's API"):
        commit = jsonfiles.parse(_get(f"{api}/commits/{quote(revision, safe='')}"), api)["sha"]
        tree = jsonfiles.parse(_get(f"{api}/git/trees/{commit}?recursive=1"), api)
        matches = [re.fullmatch(_path_of(r"([^/\\]+)"), entry["path"]) for entry in tree["tree"]]
    bundles = {}
    for match in filter(None, matches):
        url = f"{raw}/{commit}/{quote(match[0])}"
        if not (pointer := re.search(rb"oid sha256:([0-9a-f]{64})\s+size (\d+)", _get(url))):
            raise IrtError(
                f"{url} is not a Git LFS pointer. Clone the repository and give its path."
            )
        bundles[match[1]] = pointer[1].decode(), int(pointer[2])
    if not bundles or tree.get("truncated"):
        raise IrtError(
            f"Revision {quoted(revision)} lists no bundles, or too many files to list. "
            "Clone the repository and give its path."
        )
    return commit, bundles


def _get(url: str) -> bytes:
    retry = Retry(RETRIES, backoff_factor=0.5, status_forcelist=(500, 502, 503, 504))
    with requests.Session() as session:
        session.mount(url, HTTPAdapter(max_retries=retry))
        try:
            return _checked(session.get(url, timeout=TIMEOUT)).content
        except requests.RequestException as error:
            raise _unreachable(url, error) from None


def _fetch(remotes: list[Remote], description: str) -> list[Path]:
    cache = Path(os.environ.get("IRT_CACHE") or pooch.os_cache("irt")) / "appworld"
    store = pooch.create(
        cache,
        base_url="",
        registry={remote.name: remote.sha256 for remote in remotes},
        urls={remote.name: remote.url for remote in remotes},
        retry_if_failed=RETRIES,
    )
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with progress.step(description, sum(remote.size for remote in remotes)) as advance:
            return [_fetch_one(store, remote, advance) for remote in remotes]
    finally:
        logger.setLevel(level)


def _fetch_one(store: pooch.Pooch, remote: Remote, advance: progress.Advance) -> Path:
    shown = 0

    def download(url: str, target: str, _: object) -> None:
        nonlocal shown
        response = requests.get(url, stream=True, timeout=TIMEOUT)
        with response, Path(target).open("wb") as file:
            for block in _checked(response).iter_content(1 << 16):
                file.write(block)
                if file.tell() > min(remote.size, limits.ARCHIVE_BYTES):
                    raise ValueError("longer than recorded")
                advance(max(file.tell() - shown, 0))
                shown = max(shown, file.tell())

    try:
        path = Path(store.fetch(remote.name, downloader=download))
    except requests.RequestException as error:
        raise _unreachable(remote.url, error) from None
    except ValueError:
        raise IrtError(
            f"{remote.url} does not have the recorded SHA-256, so it was not used. "
            "A proxy may be altering it. Fetch it another way and give its path."
        ) from None
    advance(remote.size - shown)
    return path


def _checked(response: requests.Response) -> requests.Response:
    """Stop at once on an answer that a retry would not change."""
    if 400 <= response.status_code < 500 and response.status_code != 429:
        raise IrtError(
            f"{response.url} answered HTTP {response.status_code}. Check the revision, or clone "
            f"github.com/{_REPOSITORY} and give its path."
        )
    response.raise_for_status()
    return response


def _unreachable(url: str, error: requests.RequestException) -> IrtError:
    cause = type(error).__name__ if error.response is None else f"HTTP {error.response.status_code}"
    return IrtError(
        f"Could not download {url} in {RETRIES + 1} tries ({cause}). Check the connection and run "
        "the command again; finished files are kept."
    )
