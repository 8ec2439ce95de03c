"""What model judges think of items. An opinion is evidence, and never a verdict."""

import numpy as np
import pandas as pd

from irt.data.versions.side_tables import read_by_item, with_ids_restored
from irt.data.versions.verdicts import Source, Sources, each_source
from irt.errors import IrtError, notify
from irt.io.labels import TEXT
from irt.text.phrases import count, listing, quoted

COLUMNS = ["judge", "flawed", "kind", "answer", "suggested_key", "reason"]
_WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def read_opinions(sources: Sources | None, items: "pd.Index[str]") -> pd.DataFrame:
    """By item, a row for each judge that gave `flawed`, a probability from 0 to 1."""
    empty = pd.DataFrame(columns=COLUMNS, index=items[:0], dtype=TEXT).astype({"flawed": float})
    table = pd.concat([empty, *(_checked(source, items) for source in each_source(sources))])
    if len(unknown := table.index.difference(items)):
        notify(
            f"Passed over opinions on {count(len(unknown), 'item')} that the matrix lacks: "
            f"{listing(unknown)}."
        )
    table = table[table.index.isin(items) & table["flawed"].notna()]
    if (is_older := table.set_index("judge", append=True).index.duplicated(keep="last")).any():
        notify(f"Took the last of a judge's opinions on {listing(table.index[is_older].unique())}.")
    return table[~is_older]


def _checked(source: Source, items: "pd.Index[str]") -> pd.DataFrame:
    table = with_ids_restored(read_by_item(source, "opinions", ["judge", "flawed"]), items)
    table = table.reindex(columns=COLUMNS).astype(TEXT)
    typed = table["flawed"].str.lower().str.replace(",", ".").replace(_WORDS)
    flawed = pd.to_numeric(typed, errors="coerce").astype(float)
    if (is_bad := typed.notna() & ~flawed.between(0, 1)).any():
        place = "The frame of opinions" if isinstance(source, pd.DataFrame) else source
        row = int(np.argmax(is_bad))
        raise IrtError(
            f"{place}: flawed is {quoted(table['flawed'].iloc[row])} for {table.index[row]}. Give "
            "a probability from 0 to 1, or leave it empty."
        )
    return table.fillna({"judge": "unnamed"}).fillna("").assign(flawed=flawed.to_numpy())
