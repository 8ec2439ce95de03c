"""What publishing would change in a dataset that already exists."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from irt.api.banks import ItemBank
from irt.data import ResponseMatrix
from irt.data.columns import KEY
from irt.data.storage.folder import FORMAT
from irt.errors import IrtError, option, without_notices
from irt.io import inputs
from irt.io.hub import UnreachableError
from irt.io.outputs import in_the_way
from irt.io.paths import PathLike
from irt.present.subjects.moves import rank_moves
from irt.text.phrases import count, listing

_Content = ResponseMatrix | ItemBank


def changes_since(earlier: PathLike, folder: Path, force: bool) -> str:
    """Say how the dataset in `folder` differs from the `earlier` one that it is to replace.

    The earlier dataset is a *version* of this one if both are matrices, or both item banks, and
    they share an item. The text is empty if it is no version, for a bank, and if no subject, item,
    key (an item's right answer) or response has changed.

    Raises:
        IrtError: Unless `force`, if the earlier dataset is no version of this one, or if it keeps
            back its items' text as protected and this one would publish it.
    """
    kind = ResponseMatrix if FORMAT.holds(folder) else ItemBank
    # irt notes each file that it reads, and refuses to write over it. The earlier dataset is meant
    # to be replaced, so it is read within `guarded`, whose notes are forgotten afterwards.
    with without_notices(), inputs.guarded():
        new = kind.load(folder)
        old = _opened(earlier, kind)
        is_version = old is not None and bool(old.items.index.isin(new.items.index).any())
        if not force:
            _check_replaceable(old, new, is_version, str(earlier))
        if is_version and isinstance(old, ResponseMatrix) and isinstance(new, ResponseMatrix):
            return " ".join(_differences(old, new))
    return ""


def _opened(place: PathLike, kind: type[_Content]) -> _Content | None:
    """Open a dataset, or return None if it is damaged or of the other kind."""
    try:
        return kind.load(place)
    except UnreachableError:
        raise  # That says nothing of what is there.
    except IrtError:
        return None


def _check_replaceable(old: _Content | None, new: _Content, is_version: bool, place: str) -> None:
    if old is None or not is_version:
        cause = "is of another kind, or damaged" if old is None else "shares no item with this"
        raise in_the_way(f"{place} holds a dataset that {cause}", "Publish under another name")
    if old.benchmark.protected and not new.benchmark.protected:
        raise in_the_way(
            f"{place} keeps its items' text back, and this version would publish it",
            f"Build it with {option('protected', True)}",
        )


def _differences(old: ResponseMatrix, new: ResponseMatrix) -> Iterator[str]:
    yield from _added_and_removed(old.subjects.index, new.subjects.index, "subject")
    yield from _added_and_removed(old.items.index, new.items.index, "item")

    keys = pd.DataFrame({"old": old.items.get("key"), "new": new.items.get("key")}, old.items.index)
    rekeyed = keys.dropna().query("old != new")
    if len(rekeyed):
        named = [f"{item} ({before} → {after})" for item, before, after in rekeyed.itertuples()]
        yield f"Changes {count(len(rekeyed), 'key')}: {listing(named)}."

    old_responses = old.responses[[*KEY, "response"]]
    new_responses = new.responses[[*KEY, "response"]]
    if old_responses.equals(new_responses):
        return
    shared = old_responses.merge(new_responses, on=KEY, suffixes=("_old", "_new"))
    n_changed = (shared["response_old"] != shared["response_new"]).sum()
    if n_changed:
        yield f"Changes {count(n_changed, 'response')}."
    if old.subjects.index.isin(new.subjects.index).any():
        yield rank_moves(old, new)


def _added_and_removed(old: "pd.Index[str]", new: "pd.Index[str]", noun: str) -> Iterator[str]:
    for verb, ids in (("Adds", new.difference(old)), ("Removes", old.difference(new))):
        if len(ids):
            yield f"{verb} {count(len(ids), noun)}: {listing(ids)}."
