"""Fetches the files of a matrix, bank or measurement-db benchmark from the Hub."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from irt.errors import IrtError
from irt.phrases import listing


def is_remote(path: object) -> bool:
    return str(path).startswith("hf:/")


def fetch_folder(text: str, needed: Collection[str], optional: Collection[str] = ()) -> Path:
    """A local folder with the named files, all from one commit."""
    from irt import hub

    address = hub.Address.parse(text)
    commit, paths = hub.list_files(address)
    present = set(map(PurePosixPath, paths))
    top = PurePosixPath(address.folder)
    for folder in (top, top / "formatted_tables"):
        if all(folder / name in present for name in needed):
            wanted = [folder / name for name in (*needed, *optional) if folder / name in present]
            fetched = [hub.download(address.repository, str(path), commit) for path in wanted]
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
