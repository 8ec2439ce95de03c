"""People's decisions on items, from one table or from several reviewers'."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from irt.data.columns.answers import KEY_JOINT, normal_form
from irt.data.versions.side_tables import read_by_item, with_ids_restored
from irt.errors import IrtError, notify
from irt.io.labels import TEXT
from irt.io.storage import PathLike
from irt.text.phrases import count, listing, quoted

_LONE_BAR = re.compile(r"(?<!\|)\s*\|\s*(?!\|)")
Source = pd.DataFrame | PathLike
Sources = Source | Sequence[Source]
VERDICTS = ("keep", "rekey", "drop")
COLUMNS = ["verdict", "new_key", "note", "reviewer"]
TEST = "test"  # With drop, it names the tests that go in place of the item.


class Verdicts(NamedTuple):
    """Both are by item, with `COLUMNS` and `TEST`. `disputed` has a row for each reviewer."""

    decided: pd.DataFrame
    disputed: pd.DataFrame

    @property
    def is_flawed(self) -> "pd.Series[bool]":
        return self.decided["verdict"] != "keep"

    def notice_disagreements(self) -> None:
        disputes = [
            f"{item}: {describe(rows)}" for item, rows in self.disputed.groupby(level=0, sort=False)
        ]
        if disputes:
            notify(f"Left undecided, since reviewers disagree on {'; '.join(disputes)}.")


def describe(rows: pd.DataFrame) -> str:
    """`drop (ann) and rekey to C (bo)`."""
    return listing(
        (
            verdict
            + f" to {key}" * bool(key)
            + f" test {test}" * bool(test)
            + f" ({who})" * bool(who)
            for _, verdict, key, test, who in rows[
                ["verdict", "new_key", TEST, "reviewer"]
            ].itertuples()
        ),
        20,
    )


def each_source(sources: Sources | None) -> list[Source]:
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]  # type: ignore[list-item]


def read_verdicts(sources: Sources | None, items: "pd.Index[str]", place: str = "") -> Verdicts:
    """Rows with no verdict are not yet reviewed. Ids that `items` lacks are kept.

    `place` names a frame in messages.
    """
    given = each_source(sources)
    tables = [_checked(source, items, place, is_one_of_many=len(given) > 1) for source in given]
    empty = pd.DataFrame(
        columns=[*COLUMNS, TEST], index=pd.Index([], name="item", dtype=TEXT), dtype=TEXT
    )
    return combined(pd.concat([empty, *tables]))


def combined(rows: pd.DataFrame) -> Verdicts:
    """Reviewers who agree make one verdict. A disagreement is never resolved."""
    keys = rows["new_key"].map(lambda key: str(sorted(map(normal_form, key.split(KEY_JOINT)))))
    calls = rows["verdict"] + keys.astype(TEXT) + (rows[TEST] != "").astype(TEXT)
    is_disputed = calls.groupby(level=0).transform("nunique") > 1
    agreed = rows[~is_disputed]
    decided = agreed[~agreed.index.duplicated()].copy()
    for item, own in agreed[agreed.index.duplicated(keep=False)].groupby(level=0):
        for name, joint in (("note", " / "), ("reviewer", ", "), (TEST, KEY_JOINT)):
            decided.loc[str(item), name] = joint.join(filter(None, own[name].unique()))
    return Verdicts(decided, rows[is_disputed])


def _checked(
    source: Source, items: "pd.Index[str]", place: str, is_one_of_many: bool
) -> pd.DataFrame:
    is_file = not isinstance(source, pd.DataFrame)
    place = str(source) if is_file else place or "The frame of verdicts"
    table = with_ids_restored(read_by_item(source, "verdicts", ["verdict"]), items)
    table = table.reindex(columns=[*COLUMNS, TEST]).astype(TEXT).fillna("")
    table["verdict"] = table["verdict"].str.lower().str.replace(r"[\s-]", "", regex=True)
    table["new_key"] = (
        table["new_key"].map(lambda key: _LONE_BAR.sub(KEY_JOINT, key), "ignore").astype(TEXT)
    )
    table[TEST] = table[TEST].mask(table["verdict"] == "keep", "")
    verdict, has_key = table["verdict"], table["new_key"] != ""
    for is_bad, rule in (
        (
            ~verdict.isin(["", *VERDICTS]),
            f"Write {listing(VERDICTS, last='or')}, or leave it empty.",
        ),
        (
            (verdict == "rekey") & (table[TEST] != ""),
            "A test can only be dropped; or empty the test.",
        ),
        ((verdict == "rekey") & ~has_key, "Give its new_key too."),
        ((verdict != "rekey") & has_key, "With a new_key it must be rekey; or empty the new_key."),
    ):
        if is_bad.any():
            first, n_more = verdict[is_bad].head(1), int(is_bad.sum()) - 1
            more = f" So it is for {count(n_more, 'more item')}." if n_more else ""
            raise IrtError(
                f"{place}: the verdict on {first.index[0]} is {quoted(first.item())}. {rule}{more}"
            )
    if is_one_of_many and is_file:
        table["reviewer"] = table["reviewer"].replace("", Path(place).stem)
    return table[verdict != ""]
