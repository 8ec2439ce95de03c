"""Downloads AppWorld's official leaderboard and its task data, into a cache.

The leaderboard is a repository on GitHub, with a *bundle* for each run of an agent on a split. A
bundle is an encrypted archive. Most are kept in Git LFS, and a few are plain files. A download has
two steps:

1. Get the *listing* of a revision: its commit, and the SHA-256 and size of each bundle. GitHub's
   API gives the commit and the files' names, and each file's Git LFS pointer gives the rest.
2. Fetch the official figures, and each bundle that is not in the cache, checked by the listing.

A bundle that its host lacks or has altered costs only itself. A failure of the connection stops the
download, since trying again may give the whole leaderboard. The listing of each finished download
is cached, and `pinned.toml` has one more. Those commits need no API.
"""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from irt import limits, progress
from irt.errors import IrtError, notify, option
from irt.io import http, jsonfiles
from irt.io.atomic_writes import replacing_file
from irt.io.paths import cache_folder
from irt.readers import account
from irt.readers.appworld.experiments import SUBMISSION_FILE
from irt.readers.appworld.leaderboard import OFFICIAL_FILE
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
_OUTPUTS = "experiments/outputs"
_BUNDLE_PATH = f"{_OUTPUTS}/{{experiment}}/{SUBMISSION_FILE}"
_BUNDLE_PATH_PATTERN = re.compile(_BUNDLE_PATH.format(experiment=r"(?P<experiment>[^/\\]+)"))
_LFS_POINTER = re.compile(rb"oid sha256:(?P<sha256>[0-9a-f]{64})\s+size (?P<size>\d+)")
_LONGEST_POINTER = 1024  # bytes, by the specification of Git LFS
_LISTINGS_FILE = "listings.json"
_DIGEST_LENGTH = 16  # hexadecimal digits, in the name of a cached bundle's folder
_REMEDY = f"Check the revision, or clone github.com/{_REPOSITORY} and give its path."
_TASKS_REMEDY = f"Run `appworld download data`, and give its folder as {option('tasks')}."


class Download(NamedTuple):
    """One commit of the leaderboard.

    Attributes:
        official_file: Its `_leaderboard.json`.
        bundles: By the experiment's name, its bundle, or else why that could not be had.
        origin: A sentence that says which commit this is.
    """

    official_file: Path
    bundles: dict[str, Path | IrtError]
    origin: str


class _Listing(NamedTuple):
    """What one commit of the leaderboard holds. It is cached as a JSON list of these fields.

    Attributes:
        commit: The commit's hash.
        date: Its day, or an empty text if that is not known.
        bundles: The SHA-256 and the size in bytes of each bundle, by its experiment's name.
        outside_lfs: The names of those that are plain files.
    """

    commit: str
    date: str
    bundles: dict[str, tuple[str, int]]
    outside_lfs: Sequence[str] = ()


def download_leaderboard(revision: str | None = None) -> Download:
    """Fetch a branch, tag or commit, or else the newest commit.

    If that fails, the error names a commit that may work. It is never taken unasked.
    """
    try:
        listing = _listing_of(revision or _NEWEST)
        official_file = _fetch_official_file(listing.commit)
        bundles = _fetch_bundles(listing)
    except IrtError as error:
        asked_for = f"Revision {quoted(revision)}" if revision else "The newest leaderboard"
        message = f"{asked_for} could not be fetched. {error.message} {_other_revision(revision)}"
        raise IrtError(message.strip()) from None
    _add_to_cache(listing)

    date = f", of {listing.date}" if listing.date else ""
    origin = f"The leaderboard is that of commit {listing.commit}{date}."
    account.remark(origin)
    return Download(official_file, bundles, origin)


def download_tasks(data_version: str | None) -> Path | None:
    """Fetch the `data.bundle` that `pinned.toml` names, unless the runs are on another version."""
    tasks = _pinned()["tasks"]
    if data_version not in (None, tasks["version"]):
        notify(
            f"The items have no text, since the download has only version {tasks['version']} of "
            f"the data. Give version {data_version} as {option('tasks')}."
        )
        return None
    url = f"{_address('IRT_APPWORLD_TASKS_URL')}/{tasks['name']}"
    target = _cache() / tasks["name"]
    with progress.step("Downloading the tasks", tasks["size"]) as advance:
        return http.download(url, target, tasks["sha256"], tasks["size"], _TASKS_REMEDY, advance)


def _fetch_official_file(commit: str) -> Path:
    target = _cache() / commit / OFFICIAL_FILE
    if not target.is_file():
        url = _url("IRT_APPWORLD_RAW_URL", commit, f"{_OUTPUTS}/{OFFICIAL_FILE}")
        content = http.get(url, _REMEDY)
        jsonfiles.parse(content, url)  # A proxy's page must not get into the cache.
        _save(target, content)
    return target


def _fetch_bundles(listing: _Listing) -> dict[str, Path | IrtError]:
    bundles: dict[str, Path | IrtError] = {}
    n_bytes = sum(size for _, size in listing.bundles.values())
    with progress.step("Downloading the leaderboard", n_bytes) as advance:
        for name, (sha256, size) in listing.bundles.items():
            is_plain = name in listing.outside_lfs
            host = "IRT_APPWORLD_RAW_URL" if is_plain else "IRT_APPWORLD_MEDIA_URL"
            url = _url(host, listing.commit, _BUNDLE_PATH.format(experiment=name))
            target = _cached_bundle(name, sha256)
            most_bytes = min(size, limits.ARCHIVE_BYTES)
            try:
                bundles[name] = http.download(url, target, sha256, most_bytes, _REMEDY, advance)
            except http.BadFileError as error:
                bundles[name] = error

    failures = [file for file in bundles.values() if isinstance(file, IrtError)]
    if len(failures) == len(bundles):  # Then the fault is the host's.
        raise failures[0]
    return bundles


def _cached_bundle(experiment: str, sha256: str) -> Path:
    """The path holds the digest, so that revisions share the files that they have in common."""
    return _cache() / sha256[:_DIGEST_LENGTH] / f"{experiment}.bundle"


def _save(target: Path, content: bytes) -> None:
    with replacing_file(target) as scratch:
        scratch.write_bytes(content)


def _url(variable: str, commit: str, path: str) -> str:
    return f"{_address(variable)}/{commit}/{quote(path)}"


def _address(variable: str) -> str:
    return os.environ.get(variable, ADDRESSES[variable]).rstrip("/")


def _cache() -> Path:
    return cache_folder() / "appworld"


def _pinned() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("pinned.toml").read_text())


# Listings


def _listing_of(revision: str) -> _Listing:
    """Return a known commit's listing, or look one up. A branch or tag is looked up every time."""
    for listing in (*_cached_listings(), _pinned_listing()):
        if listing.commit == revision:
            return listing
    return _look_up(revision)


def _other_revision(asked_for: str | None) -> str:
    """Offer the newest commit that was downloaded, or else the pinned one, if it is another."""
    cached = [listing for listing in _cached_listings() if listing.commit != asked_for]
    if cached:
        listing = max(reversed(cached), key=lambda listing: listing.date)
        which = f"the one of {listing.date}" if listing.date else "the one"
        which += " that is in the cache"
    else:
        listing = _pinned_listing()
        which = "an older one"
    if listing.commit == asked_for:
        return ""
    return f"For {which}, which may lack later agents, pass {option('revision', listing.commit)}."


def _pinned_listing() -> _Listing:
    leaderboard = _pinned()["leaderboard"]
    return _Listing(leaderboard["commit"], date="", bundles=leaderboard["bundles"])


def _cached_listings() -> list[_Listing]:
    try:
        content = json.loads((_cache() / _LISTINGS_FILE).read_bytes())
        return [_Listing(*fields) for fields in dict(content).values()]
    except (OSError, ValueError, TypeError):  # A missing or damaged cache only costs a look-up.
        return []


def _add_to_cache(new_listing: _Listing) -> None:
    listings = {listing.commit: listing for listing in (*_cached_listings(), new_listing)}
    with replacing_file(_cache() / _LISTINGS_FILE) as scratch:
        jsonfiles.write_json(scratch, listings)


def _look_up(revision: str) -> _Listing:
    api = _address("IRT_APPWORLD_API_URL")
    with jsonfiles.shaped_like(api, "GitHub's API"):
        answer = jsonfiles.parse(_call_api(f"{api}/commits/{quote(revision, safe='')}"), api)
        commit = answer["sha"]
        if not commit.isalnum():  # It becomes the name of a folder.
            raise ValueError(commit)
        date, _, _time = answer["commit"]["committer"]["date"].partition("T")
        tree = jsonfiles.parse(_call_api(f"{api}/git/trees/{commit}?recursive=1"), api)
        matches = [_BUNDLE_PATH_PATTERN.fullmatch(file["path"]) for file in tree["tree"]]
    names = [match["experiment"] for match in matches if match]
    listing = None if tree.get("truncated") else _list_bundles(commit, date, names)
    if listing is None or not listing.bundles:
        raise IrtError(
            "It lists no bundles, or too many files to list. Clone the repository and give its "
            "path."
        )
    return listing


def _list_bundles(commit: str, date: str, names: list[str]) -> _Listing:
    """Read what Git holds for each bundle. That is a small pointer, or else the bundle itself."""
    bundles = {}
    outside_lfs = []
    for name in names:
        url = _url("IRT_APPWORLD_RAW_URL", commit, _BUNDLE_PATH.format(experiment=name))
        try:
            content = http.get(url, _REMEDY)
        except http.BadFileError as error:
            notify(f"Left out {name}. {error.message}")
            continue
        pointer = _LFS_POINTER.search(content[:_LONGEST_POINTER])
        if pointer:
            bundles[name] = (pointer["sha256"].decode(), int(pointer["size"]))
        else:
            sha256 = hashlib.sha256(content).hexdigest()
            bundles[name] = (sha256, len(content))
            outside_lfs.append(name)
            _save(_cached_bundle(name, sha256), content)
    return _Listing(commit, date, bundles, outside_lfs)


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
