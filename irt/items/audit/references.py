"""The verdicts on a benchmark's own reference solutions."""

from pathlib import Path

import pandas as pd

from irt.data.versions.side_tables import read_by_item
from irt.errors import IrtError, notify
from irt.io.storage import PathLike
from irt.text.phrases import count, listing


def reference_verdicts(references: pd.DataFrame | PathLike, items: "pd.Index[str]") -> pd.DataFrame:
    """Each item's `verdict` and `n_rejected`, from `grade_references` or its folder."""
    if not isinstance(references, pd.DataFrame) and Path(references).is_dir():
        references = Path(references) / "references.csv"
    table = read_by_item(references, "references", needed=["verdict"])
    table = table[~table.index.duplicated()].reindex(columns=["verdict", "n_rejected"])
    verdicts, n_rejected = (
        table["verdict"].str.lower(),
        pd.to_numeric(table["n_rejected"], "coerce"),
    )
    if not verdicts.index.isin(items).any():
        raise IrtError(
            f"No id among the references ({listing(verdicts.index, 3)}) is in the matrix. Check the"
            " split."
        )
    own = verdicts.reindex(items)
    if n_unknown := (~own.isin(["passes", "all fail", "no tests"])).sum():
        notify(f"References say nothing of {count(n_unknown, 'item')}.")
    return pd.DataFrame(
        {"verdict": own, "n_rejected": n_rejected.reindex(items).fillna(0).astype(int)}
    )
