"""Downloads the official leaderboard and task data, checked and cached."""

import json
import os
import re
import tomllib
from contextlib import suppress
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from irt import limits, progress
from irt.errors import IrtError, option
from irt.io import http, jsonfiles
from irt.io.atomic_writes import replacing_file
from irt.io.jsonfiles import write_json
from irt.io.paths import cache_folder
from irt.readers import account
from irt.text.phrases import quoted

_REPOSITORY = "StonyBrookNLP/appworld-leaderboard"
ADDRESSES = {
    "IRT_APPWORLD_MEDIA_URL": f"https://media.githubusercontent.com/media/{_REPOSITORY}",
    "IRT_APPWORLD_RAW_URL": f"https://raw.githubusercontent.com/{_REPOSITORY}",
    "IRT_APPWORLD_API_URL": f"https://api.github.com/repos/{_REPOSITORY}",
    "IRT_APPWORLD_TASKS_URL": "https://s3.us-west-2.amazonaws.com/appworld.dev",
}
_LISTINGS = "listings.json"
_REMEDY = f"Check the revision, or clone github.com/{_REPOSITORY} and give its path."


class Remote(NamedTuple):
    url: str
    name: str
    sha256: str
    size: int


def download_leaderboard(revision: str | None = None) -> tuple[list[Path], str]:
    """The bundles of this revision, or else of the newest, and a sentence that says which it is."""
    pinned = _pinned()["leaderboard"]
    commit, date, bundles = pinned["commit"], "", pinned["bundles"]
    listings = _cached_listings()
    if revision in listings and revision != "main":
        commit, date, bundles = listings[revision]
    elif revision != commit:
        try:
            commit, date, bundles = found = _look_up(revision or "main")
        except IrtError as error:
            if revision is not None:
                raise
            known = listings["main"][0] if "main" in listings else commit
            which = "the last that was found" if "main" in listings else "an older one"
            raise IrtError(
                f"The newest leaderboard could not be found. {error.message} For {which}, which "
                f"may lack later agents, pass {option('revision', known)}."
            ) from None
        with replacing_file(_cache() / _LISTINGS) as scratch:
            keys = [commit] if revision else [commit, "main"]
            write_json(scratch, listings | dict.fromkeys(keys, found))
    origin = f"The leaderboard is that of commit {commit}{f', of {date}' if date else ''}."
    account.remark(origin)
    base = f"{_address('IRT_APPWORLD_MEDIA_URL')}/{commit}"
    remotes = [
        # The name holds the hash, so that revisions share the files that they have in common.
        Remote(f"{base}/{quote(_path_of(name))}", f"{sha256[:16]}/{name}.bundle", sha256, size)
        for name, (sha256, size) in bundles.items()
    ]
    return _fetch(remotes, "Downloading the leaderboard"), origin


def download_tasks() -> Path:
    pinned = _pinned()["tasks"]
    url = f"{_address('IRT_APPWORLD_TASKS_URL')}/{pinned['name']}"
    return _fetch([Remote(url, **pinned)], "Downloading the tasks")[0]


def _cache() -> Path:
    return cache_folder() / "appworld"


def _cached_listings() -> dict[str, Any]:
    """What `_look_up` gave, by commit; and under `main`, the last time that it was the newest."""
    with suppress(OSError, ValueError):
        return dict(json.loads((_cache() / _LISTINGS).read_bytes()))
    return {}


def _pinned() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("pinned.toml").read_text())


def _address(variable: str) -> str:
    return os.environ.get(variable, ADDRESSES[variable]).rstrip("/")


def _path_of(experiment: str) -> str:
    return f"experiments/outputs/{experiment}/leaderboard.bundle"


def _look_up(revision: str) -> tuple[str, str, dict[str, tuple[str, int]]]:
    """A revision's commit and date, and each bundle's hash and size from its Git LFS pointer."""
    api, raw = _address("IRT_APPWORLD_API_URL"), _address("IRT_APPWORLD_RAW_URL")
    with jsonfiles.shaped_like(api, "GitHub's API"):
        found = jsonfiles.parse(_ask(f"{api}/commits/{quote(revision, safe='')}"), api)
        commit, date = found["sha"], found["commit"]["committer"]["date"][:10]
        tree = jsonfiles.parse(_ask(f"{api}/git/trees/{commit}?recursive=1"), api)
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
    return commit, date, bundles


def _get(url: str) -> bytes:
    return http.get(url, _REMEDY)


def _ask(url: str) -> bytes:
    """Only GitHub's API gets the token. Without one, an office shares 60 calls an hour."""
    token = (os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise IrtError("GH_TOKEN or GITHUB_TOKEN holds characters that no token has. Set it again.")
    try:
        return http.get(url, "Check GH_TOKEN or GITHUB_TOKEN. " * bool(token) + _REMEDY, token)
    except http.LimitedError as error:
        raise IrtError(
            f"{error.message} Try in an hour{', or set GITHUB_TOKEN' * (not token)}."
        ) from None


def _fetch(remotes: list[Remote], description: str) -> list[Path]:
    with progress.step(description, sum(remote.size for remote in remotes)) as advance:
        return [
            http.download(
                url, _cache() / name, sha256, min(size, limits.ARCHIVE_BYTES), _REMEDY, advance
            )
            for url, name, sha256, size in remotes
        ]
