"""Turns an address such as `hf://OWNER/NAME` into a local folder, which is then read as any other.

The address names a dataset on the Hugging Face Hub. The Hub's client is slow to load, so it is
imported only when something is fetched.
"""

from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from irt.errors import IrtError
from irt.text.phrases import listing

if TYPE_CHECKING:
    from irt.io.hub import Address

_TABLES_FOLDER = "formatted_tables"  # where the dataset measurement-db keeps a benchmark's files
_MOST_FOLDERS_SUGGESTED = 8


def is_remote(path: object) -> bool:
    """Tell whether a path is an address on the Hub, even if `Path` has made `hf://` into `hf:/`."""
    return str(path).startswith("hf:/")


def fetch_folder(text: str, needed: Collection[str], optional: Collection[str] = ()) -> Path:
    """Return a local folder with the named files of the address `text`, all from one commit.

    The `needed` files, which must be at least one, are looked for in the address's folder, and then
    in its subfolder `formatted_tables`. The `optional` ones are fetched if they lie beside them.

    If the Hub cannot be reached, the copy last downloaded is used only where that cannot mislead:
    if the address names a commit, or the user has chosen to work offline.
    """
    from irt.io import hub

    address = hub.Address.parse(text)
    try:
        commit, names = hub.list_files(address)
    except hub.UnreachableError as error:
        old_copy = _cached_folder(address, needed)
        if old_copy is None:
            raise
        if address.allows_old_copy:
            return old_copy
        raise IrtError(
            f"{error.message} To use the copy last downloaded, which may be out of date, set "
            "HF_HUB_OFFLINE=1."
        ) from None

    present = {PurePosixPath(name) for name in names}
    for folder in _folders_to_try(address):
        if all(folder / name in present for name in needed):
            wanted = [
                str(folder / name) for name in (*needed, *optional) if folder / name in present
            ]
            fetched = [hub.download(address.repository, path, commit) for path in wanted]
            # Only a download by name makes the cache record what the branch or tag stands for.
            hub.download(address.repository, wanted[0], address.revision)
            return fetched[0].parent
    raise IrtError(f"{text} lacks {listing(needed, last='or')}. {_advice(present, needed)}")


def _folders_to_try(address: "Address") -> list[PurePosixPath]:
    return [PurePosixPath(address.folder), PurePosixPath(address.folder, _TABLES_FOLDER)]


def _cached_folder(address: "Address", needed: Collection[str]) -> Path | None:
    """Return the folder of the last download from this address, if it has every needed file."""
    from irt.io import hub

    for folder in _folders_to_try(address):
        copies = [hub.cached_file(address, str(folder / name)) for name in needed]
        if copies[0] and all(copies):
            return copies[0].parent
    return None


def _advice(present: set[PurePosixPath], needed: Collection[str]) -> str:
    """Say what to do about an address that lacks the files, which may lie in folders below it."""
    folders = {path.parts[0] for path in present if path.name in needed and len(path.parts) > 1}
    if not folders:
        return "Check the address."
    choices = listing(sorted(folders), _MOST_FOLDERS_SUGGESTED, "or")
    return f"Add one of its folders to the address: {choices}."
