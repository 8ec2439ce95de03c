"""Downloads AppWorld's official leaderboard and its task data, into a cache.

The leaderboard is a repository on GitHub, with a *bundle* for each run of an agent on a split. A
bundle is an encrypted archive, kept in Git LFS. A download has two steps:

1. Get the *listing* of a revision: its commit, and the SHA-256 and size of each bundle. GitHub's
   API gives the commit and the files' names, and each file's Git LFS pointer gives the rest.
2. Fetch each bundle that is not in the cache, and check it against the listing.

Listings are cached by commit, and `pinned.toml` has one more. Those commits need no API.
"""

import json
import os
import re
import tomllib
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from irt import limits, progress
from irt.errors import IrtError, option
from irt.io import http, jsonfiles
from irt.io.atomic_writes import replacing_file
from irt.io.paths import cache_folder
from irt.readers import account
from irt.text.phrases import quoted

_REPOSITORY = "StonyBrookNLP/appworld-leaderboard"
# Each of these environment variables can name a mirror in place of the address.
ADDRESSES = {
    "IRT_APPWORLD_MEDIA_URL": f"https://media.githubusercontent.com/media/{_REPOSITORY}",
    "IRT_APPWORLD_RAW_URL": f"https://raw.githubusercontent.com/{_REPOSITORY}",
    "IRT_APPWORLD_API_URL": f"https://api.github.com/repos/{_REPOSITORY}",
    "IRT_APPWORLD_TASKS_URL": "https://s3.us-west-2.amazonaws.com/appworld.dev",
}
_NEWEST = "main"
_BUNDLE_PATH = "experiments/outputs/{experiment}/leaderboard.bundle"
_BUNDLE_PATH_PATTERN = re.compile(_BUNDLE_PATH.format(experiment=r"(?P<experiment>[^/\\]+)"))
_LFS_POINTER = re.compile(rb"oid sha256:(?P<sha256>[0-9a-f]{64})\s+size (?P<size>\d+)")
_LISTINGS_FILE = "listings.json"
_DIGEST_LENGTH = 16  # hexadecimal digits, in the name of a cached bundle's folder
_REMEDY = f"Check the revision, or clone github.com/{_REPOSITORY} and give its path."


class Leaderboard(NamedTuple):
    """The downloaded bundles, and a sentence that says which commit they are from."""

    bundles: list[Path]
    origin: str


class _Listing(NamedTuple):
    """What one commit of the leaderboard holds. It is cached as a JSON list of these fields.

    Attributes:
        commit: The commit's hash.
        date: Its day, or an empty text if that is not known.
        bundles: The SHA-256 and the size in bytes of each bundle, by its experiment's name.
    """

    commit: str
    date: str
    bundles: dict[str, tuple[str, int]]


class _RemoteFile(NamedTuple):
    """A file to download. Its `name` is its path in the cache."""

    url: str
    name: str
    sha256: str
    size: int


def download_leaderboard(revision: str | None = None) -> Leaderboard:
    """Fetch the bundles of a branch, tag or commit, or else of the newest commit."""
    listing = _newest_listing() if revision is None else _listing_of(revision)
    date = f", of {listing.date}" if listing.date else ""
    origin = f"The leaderboard is that of commit {listing.commit}{date}."
    account.remark(origin)

    remote_files = []
    for experiment, (sha256, size) in listing.bundles.items():
        path = _BUNDLE_PATH.format(experiment=experiment)
        url = f"{_address('IRT_APPWORLD_MEDIA_URL')}/{listing.commit}/{quote(path)}"
        # The name holds the digest, so that revisions share the files that they have in common.
        name = f"{sha256[:_DIGEST_LENGTH]}/{experiment}.bundle"
        remote_files.append(_RemoteFile(url, name, sha256, size))
    return Leaderboard(_fetch(remote_files, "Downloading the leaderboard"), origin)


def download_tasks() -> Path:
    """Fetch the version of AppWorld's `data.bundle` that `pinned.toml` names."""
    tasks = _pinned()["tasks"]
    url = f"{_address('IRT_APPWORLD_TASKS_URL')}/{tasks['name']}"
    remote_file = _RemoteFile(url, tasks["name"], tasks["sha256"], tasks["size"])
    [path] = _fetch([remote_file], "Downloading the tasks")
    return path


def _fetch(remote_files: list[_RemoteFile], description: str) -> list[Path]:
    paths = []
    with progress.step(description, sum(file.size for file in remote_files)) as advance:
        for file in remote_files:
            target = _cache() / file.name
            size = min(file.size, limits.ARCHIVE_BYTES)
            paths.append(http.download(file.url, target, file.sha256, size, _REMEDY, advance))
    return paths


def _address(variable: str) -> str:
    return os.environ.get(variable, ADDRESSES[variable]).rstrip("/")


def _cache() -> Path:
    return cache_folder() / "appworld"


def _pinned() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("pinned.toml").read_text())


# Listings


def _newest_listing() -> _Listing:
    """Look up the newest commit. If that fails, name an older one, but never take it unasked."""
    try:
        listing = _look_up(_NEWEST)
    except IrtError as error:
        last_found = _cached_listings().get(_NEWEST)
        fallback = last_found or _pinned_listing()
        which = "the last that was found" if last_found else "an older one"
        raise IrtError(
            f"The newest leaderboard could not be found. {error.message} For {which}, which "
            f"may lack later agents, pass {option('revision', fallback.commit)}."
        ) from None
    _add_to_cache({listing.commit: listing, _NEWEST: listing})
    return listing


def _listing_of(revision: str) -> _Listing:
    """Return a known commit's listing, or look one up. A branch or tag is looked up every time."""
    for listing in (*_cached_listings().values(), _pinned_listing()):
        if listing.commit == revision:
            return listing
    listing = _look_up(revision or _NEWEST)
    _add_to_cache({listing.commit: listing})
    return listing


def _pinned_listing() -> _Listing:
    leaderboard = _pinned()["leaderboard"]
    return _Listing(leaderboard["commit"], date="", bundles=leaderboard["bundles"])


def _cached_listings() -> dict[str, _Listing]:
    """Return the listings by commit. Under `main` is the last one that was found as the newest."""
    try:
        content = json.loads((_cache() / _LISTINGS_FILE).read_bytes())
        return {key: _Listing(*fields) for key, fields in dict(content).items()}
    except (OSError, ValueError, TypeError):  # A missing or damaged cache only costs a look-up.
        return {}


def _add_to_cache(listings: dict[str, _Listing]) -> None:
    with replacing_file(_cache() / _LISTINGS_FILE) as scratch:
        jsonfiles.write_json(scratch, _cached_listings() | listings)


def _look_up(revision: str) -> _Listing:
    api = _address("IRT_APPWORLD_API_URL")
    with jsonfiles.shaped_like(api, "GitHub's API"):
        answer = jsonfiles.parse(_call_api(f"{api}/commits/{quote(revision, safe='')}"), api)
        commit = answer["sha"]
        date, _, _time = answer["commit"]["committer"]["date"].partition("T")
        tree = jsonfiles.parse(_call_api(f"{api}/git/trees/{commit}?recursive=1"), api)
        matches = [_BUNDLE_PATH_PATTERN.fullmatch(file["path"]) for file in tree["tree"]]
    bundles = {match["experiment"]: _read_pointer(commit, match[0]) for match in matches if match}
    if not bundles or tree.get("truncated"):
        raise IrtError(
            f"Revision {quoted(revision)} lists no bundles, or too many files to list. "
            "Clone the repository and give its path."
        )
    return _Listing(commit, date, bundles)


def _read_pointer(commit: str, path: str) -> tuple[str, int]:
    """Return a bundle's SHA-256 and size, from the small file that Git holds in its place."""
    url = f"{_address('IRT_APPWORLD_RAW_URL')}/{commit}/{quote(path)}"
    pointer = _LFS_POINTER.search(http.get(url, _REMEDY))
    if pointer is None:
        raise IrtError(f"{url} is not a Git LFS pointer. Clone the repository and give its path.")
    return pointer["sha256"].decode(), int(pointer["size"])


def _call_api(url: str) -> bytes:
    """Call GitHub's API, or its mirror, with the user's token. No other request carries that.

    Without a token, everyone behind one network address shares 60 calls an hour.
    """
    token = (os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN") or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise IrtError("GH_TOKEN or GITHUB_TOKEN holds characters that no token has. Set it again.")
    remedy = f"Check GH_TOKEN or GITHUB_TOKEN. {_REMEDY}" if token else _REMEDY
    try:
        return http.get(url, remedy, token)
    except http.LimitedError as error:
        advice = "Try in an hour." if token else "Try in an hour, or set GITHUB_TOKEN."
        raise IrtError(f"{error.message} {advice}") from None
