"""Fetches the files of a matrix, bank or measurement-db benchmark from the Hub."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import cast

from irt.errors import IrtError
from irt.text.phrases import listing


def is_remote(path: object) -> bool:
    return str(path).startswith("hf:/")


def fetch_folder(text: str, needed: Collection[str], optional: Collection[str] = ()) -> Path:
    """A local folder with the named files, all from one commit."""
    from irt.io import hub

    address = hub.Address.parse(text)
    folders = (top := PurePosixPath(address.folder)), top / "formatted_tables"
    try:
        commit, paths = hub.list_files(address)
    except hub.UnreachableError as error:
        for folder in folders:
            cached = [hub.cached_file(address, str(folder / name)) for name in needed]
            if not all(cached):
                continue
            if address.allows_old_copy:
                return cast("Path", cached[0]).parent
            raise IrtError(
                f"{error.message} To use the copy last downloaded, which may be out of date, set "
                "HF_HUB_OFFLINE=1."
            ) from None
        raise
    present = set(map(PurePosixPath, paths))
    for folder in folders:
        if all(folder / name in present for name in needed):
            wanted = [folder / name for name in (*needed, *optional) if folder / name in present]
            fetched = [hub.download(address.repository, str(path), commit) for path in wanted]
            # Only a download by name makes the cache record what the branch or tag stands for.
            hub.download(address.repository, str(wanted[0]), address.revision)
            return fetched[0].parent
    below = sorted(
        {path.parts[0] for path in present if path.name in needed and len(path.parts) > 1}
    )
    fix = (
        f"Add one of its folders to the address: {listing(below, 8, 'or')}."
        if below
        else "Check the address."
    )
    raise IrtError(f"{text} lacks {listing(needed, last='or')}. {fix}")
