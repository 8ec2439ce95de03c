"""Which items' text is protected, and tables without it."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data.benchmark import Benchmark
from irt.data.columns import BENCHMARK, ITEM_COLUMNS, shareable


def protected_items(items: pd.DataFrame, facts: Benchmark) -> Bools:
    if not facts.parts:
        return np.full(len(items), facts.protected)
    return (
        ~items[BENCHMARK].isin([part.name for part in facts.parts if not part.protected]).to_numpy()
    )


def public_items(items: pd.DataFrame, facts: Benchmark, also: Iterable[str] = ()) -> pd.DataFrame:
    kept = [*shareable(ITEM_COLUMNS), *also, *[BENCHMARK] * bool(facts.parts)]
    return withheld(items, protected_items(items, facts), kept)


def withheld(table: pd.DataFrame, is_protected: Bools, kept: list[str]) -> pd.DataFrame:
    """In the protected rows, only the `kept` columns. A column left empty goes."""
    if is_protected.all():
        return table.loc[:, table.columns.isin(kept)]
    others = {name: table[name].mask(is_protected) for name in table.columns if name not in kept}
    return table.assign(**others).drop(columns=[n for n, v in others.items() if v.isna().all()])
