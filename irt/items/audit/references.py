"""Reading how a benchmark's own reference solutions did on its tests.

`irt.grade_references` runs them. The findings `broken` and `several_outputs` use the result.
"""

from pathlib import Path

import pandas as pd

from irt.data.versions.side_tables import read_by_item
from irt.errors import IrtError, notify
from irt.io.paths import PathLike
from irt.text.phrases import count, listing

# The verdicts that say something of an item. Having no reference solution says nothing.
PASSES = "passes"
ALL_FAIL = "all fail"
NO_TESTS = "no tests"


def read_references(source: pd.DataFrame | PathLike, items: "pd.Index[str]") -> pd.DataFrame:
    """Return a row for each of `items`, from the result of `grade_references` or its folder.

    `verdict` is "passes" if some reference solution passes, "all fail", "no tests", or other words
    that say nothing of the item. It is missing for an item that was not graded. `n_rejected` counts
    the reference solutions that were tried and gave another output than the expected one, and is 0
    if not known. If an item has several rows, the first counts.
    """
    if not isinstance(source, pd.DataFrame) and Path(source).is_dir():
        source = Path(source) / "references.csv"
    table = read_by_item(source, "references", needed=["verdict"])
    table = table[~table.index.duplicated()]
    if not table.index.isin(items).any():
        raise IrtError(
            f"No id among the references ({listing(table.index, 3)}) is in the matrix. Check the "
            "split."
        )

    table = table.reindex(index=items, columns=["verdict", "n_rejected"])
    verdicts = table["verdict"].str.lower()
    n_unknown = (~verdicts.isin([PASSES, ALL_FAIL, NO_TESTS])).sum()
    if n_unknown:
        notify(f"References say nothing of {count(n_unknown, 'item')}.")
    n_rejected = pd.to_numeric(table["n_rejected"], errors="coerce").fillna(0).astype(int)
    return pd.DataFrame({"verdict": verdicts, "n_rejected": n_rejected})
