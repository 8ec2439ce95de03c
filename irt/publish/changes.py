"""What publishing would change in a dataset that exists."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.columns import KEY
from irt.data.storage.folder import FORMAT
from irt.errors import IrtError, option, without_notices
from irt.forms.bank import ItemBank
from irt.io import inputs
from irt.io.hub import UnreachableError
from irt.io.outputs import in_the_way
from irt.io.storage import PathLike
from irt.present.subjects.moves import rank_moves
from irt.text.phrases import count, listing


def changes_since(earlier: PathLike, folder: Path, force: bool) -> str:
    """In sentences, or none if both hold the same results. Both are as published.

    Raises if the earlier dataset is no version of this one, unless `force`.
    """
    kind = ResponseMatrix if FORMAT.holds(folder) else ItemBank
    with without_notices(), inputs.guarded():  # The earlier one is there to be replaced.
        new = kind.load(folder)
        try:
            old = kind.load(earlier)
        except UnreachableError:
            raise
        except IrtError:
            old = None
        if old is None or old.items.index.intersection(new.items.index).empty:
            if force:
                return ""
            cause = "is of another kind, or damaged" if old is None else "shares no item with this"
            raise in_the_way(
                f"{earlier} holds a dataset that {cause}", "Publish under another name"
            )
        if old.benchmark.protected and not new.benchmark.protected and not force:
            raise in_the_way(
                f"{earlier} keeps its items' text back, and this version would publish it",
                f"Build it with {option('protected', True)}",
            )
        if isinstance(old, ResponseMatrix) and isinstance(new, ResponseMatrix):
            return " ".join(_differences(old, new))
    return ""


def _differences(old: ResponseMatrix, new: ResponseMatrix) -> Iterator[str]:
    for noun, before, after in (
        ("subject", old.subjects, new.subjects),
        ("item", old.items, new.items),
    ):
        for verb, ids in (
            ("Adds", after.index.difference(before.index)),
            ("Removes", before.index.difference(after.index)),
        ):
            if len(ids):
                yield f"{verb} {count(len(ids), noun)}: {listing(ids)}."
    keys = pd.DataFrame({"old": old.items.get("key"), "new": new.items.get("key")}, old.items.index)
    if len(rekeyed := keys.dropna().query("old != new")):
        named = (f"{item} ({before} → {after})" for item, before, after in rekeyed.itertuples())
        yield f"Changes {count(len(rekeyed), 'key')}: {listing(named)}."
    first, second = (one.responses[[*KEY, "response"]] for one in (old, new))
    if not first.equals(second):
        both = first.merge(second, on=KEY)
        if n_changed := (both["response_x"] != both["response_y"]).sum():
            yield f"Changes {count(n_changed, 'response')}."
        if len(old.subjects.index.intersection(new.subjects.index)):
            yield rank_moves(old, new)
