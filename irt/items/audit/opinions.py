"""Reading what model judges think of items, from the tables that `irt judge` writes.

A judge is a language model, and its opinion is a probability that an item is flawed. That is only
evidence: a decision on the item is left to a reviewer.
"""

import pandas as pd

from irt.data.versions.side_tables import read_by_item, with_ids_restored
from irt.data.versions.verdicts import Source, Sources, each_source
from irt.errors import IrtError, notify
from irt.io.ids import TEXT
from irt.text.phrases import count, listing, quoted

COLUMNS = ["judge", "flawed", "kind", "answer", "suggested_key", "reason"]
DOUBTED_FROM = 0.5  # A judge doubts an item if `flawed` is at least this.
_WORDS_AS_NUMBERS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def read_opinions(sources: Sources | None, items: "pd.Index[str]") -> pd.DataFrame:
    """Return the opinions on `items` in any number of files or frames, indexed by item.

    There is a row for each item and judge, with `COLUMNS`. `flawed` is a probability, and rows
    without one are left out. The other columns are text. Of repeated opinions, the last counts.
    """
    empty = pd.DataFrame(columns=COLUMNS, index=items[:0], dtype=TEXT).astype({"flawed": float})
    opinions = pd.concat([empty, *(_read_source(source, items) for source in each_source(sources))])

    unknown = opinions.index.difference(items)
    if len(unknown):
        notify(
            f"Passed over opinions on {count(len(unknown), 'item')} that the matrix lacks: "
            f"{listing(unknown)}."
        )
    opinions = opinions[~opinions.index.isin(unknown) & opinions["flawed"].notna()]

    is_superseded = opinions.set_index("judge", append=True).index.duplicated(keep="last")
    if is_superseded.any():
        repeated = opinions.index[is_superseded].unique()
        notify(f"Took the last of a judge's opinions on {listing(repeated)}.")
    return opinions[~is_superseded]


def _read_source(source: Source, items: "pd.Index[str]") -> pd.DataFrame:
    """Read one table, in which `flawed` may be a word such as yes, or have a decimal comma."""
    table = with_ids_restored(read_by_item(source, "opinions", ["judge", "flawed"]), items)
    table = table.reindex(columns=COLUMNS).astype(TEXT)
    as_written = table["flawed"]
    as_digits = as_written.str.lower().str.replace(",", ".").replace(_WORDS_AS_NUMBERS)
    flawed = pd.to_numeric(as_digits, errors="coerce").astype(float)

    invalid = as_written[as_written.notna() & ~flawed.between(0, 1)]
    if len(invalid):
        place = "The frame of opinions" if isinstance(source, pd.DataFrame) else source
        raise IrtError(
            f"{place}: flawed is {quoted(invalid.iloc[0])} for {invalid.index[0]}. Give a "
            "probability from 0 to 1, or leave it empty."
        )
    return table.fillna({"judge": "unnamed"}).fillna("").assign(flawed=flawed.to_numpy())
