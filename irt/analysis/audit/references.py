"""The verdicts on a benchmark's own reference solutions."""

from pathlib import Path

import pandas as pd

from irt.errors import IrtError, notify
from irt.io.storage import PathLike
from irt.matrix.versions.side_tables import read_by_item
from irt.text.phrases import count, listing


def reference_verdicts(
    references: pd.DataFrame | PathLike, items: "pd.Index[str]"
) -> "pd.Series[str]":
    """Each item's verdict, from the result of `grade_references` or from its folder."""
    if not isinstance(references, pd.DataFrame) and Path(references).is_dir():
        references = Path(references) / "references.csv"
    table = read_by_item(references, "references", needed=["verdict"])
    verdicts = table["verdict"][~table.index.duplicated()].str.lower()
    if not verdicts.index.isin(items).any():
        raise IrtError(
            f"No id among the references ({listing(verdicts.index, 3)}) is in the matrix. Check the"
            " split."
        )
    own = verdicts.reindex(items)
    if n_unknown := (~own.isin(["passes", "all fail", "no tests"])).sum():
        notify(f"References say nothing of {count(n_unknown, 'item')}.")
    return own
