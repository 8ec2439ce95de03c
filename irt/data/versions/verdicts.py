"""Reading reviewers' decisions on items, from one table or from several.

A table of verdicts has a row for each item, with the columns `verdict` (keep, rekey or drop),
`new_key` (for rekey, the answer that should pass), `note`, `reviewer` and `test`. An item may
hold several tests, as a programming problem does. If a row says drop and names some in `test`,
only those tests are dropped, and the item stays.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from irt.data.columns.answers import KEY_JOINT, normal_form
from irt.data.versions.side_tables import read_by_item, with_ids_restored
from irt.errors import IrtError, notify
from irt.io.ids import TEXT
from irt.io.paths import PathLike
from irt.text.phrases import count, listing, quoted

Source = pd.DataFrame | PathLike
Sources = Source | Sequence[Source]

VERDICTS = ("keep", "rekey", "drop")
COLUMNS = ["verdict", "new_key", "note", "reviewer"]
TEST = "test"

# A single bar separates the answers that a key accepts. A double bar may be part of an answer.
_LONE_BAR = re.compile(r"(?<!\|)\s*\|\s*(?!\|)")
# What joins the values of reviewers who agree.
_JOINTS = {"note": " / ", "reviewer": ", ", TEST: KEY_JOINT}


class Verdicts(NamedTuple):
    """Reviewers' verdicts, in two tables by item that have the `COLUMNS` and `TEST`.

    Attributes:
        decided: A row for each item on which all who reviewed it agree.
        disputed: A row for each reviewer of any other item.
    """

    decided: pd.DataFrame
    disputed: pd.DataFrame

    @property
    def is_flawed(self) -> "pd.Series[bool]":
        """Whether each decided item needs a change."""
        return self.decided["verdict"] != "keep"

    @property
    def rows(self) -> pd.DataFrame:
        """The rows of both tables."""
        return pd.concat([self.decided, self.disputed])

    def notice_disagreements(self) -> None:
        """Give a notice of who said what on the disputed items, if there are any."""
        disputes = [
            f"{item}: {describe(rows)}" for item, rows in self.disputed.groupby(level=0, sort=False)
        ]
        if disputes:
            notify(f"Left undecided, since reviewers disagree on {'; '.join(disputes)}.")


def read_verdicts(sources: Sources | None, items: "pd.Index[str]", place: str = "") -> Verdicts:
    """Read, check and combine tables of verdicts. `place` names a frame in messages.

    Rows with no verdict are not yet reviewed, and are left out. Ids that `items` lacks are kept.
    If there are several sources, a file's name stands in for any reviewer that it leaves blank.
    """
    all_sources = each_source(sources)
    no_ids = pd.Index([], name="item", dtype=TEXT)
    tables = [pd.DataFrame(columns=[*COLUMNS, TEST], index=no_ids, dtype=TEXT)]
    for source in all_sources:
        table = tidied(with_ids_restored(read_by_item(source, "verdicts", ["verdict"]), items))
        if isinstance(source, pd.DataFrame):
            _check(table, place or "The frame of verdicts")
        else:
            _check(table, str(source))
            if len(all_sources) > 1:
                table["reviewer"] = table["reviewer"].replace("", Path(source).stem)
        tables.append(table[table["verdict"] != ""])
    return combined(pd.concat(tables))


def combined(rows: pd.DataFrame) -> Verdicts:
    """Make one verdict of the rows on each item that agree. A disagreement is never resolved.

    Rows agree if they have the same verdict, their new keys accept the same answers, and all or
    none of them name tests. Their notes, reviewers and tests are then listed together.
    """
    names_tests = (rows[TEST] != "").astype(TEXT)
    decisions = rows["verdict"] + rows["new_key"].map(_accepted_answers).astype(TEXT) + names_tests
    is_disputed = decisions.groupby(level=0).transform("nunique") > 1
    agreed = rows[~is_disputed]
    decided = agreed[~agreed.index.duplicated()].copy()
    reviewed_again = agreed[agreed.index.duplicated(keep=False)]
    for item, item_rows in reviewed_again.groupby(level=0):
        for name, joint in _JOINTS.items():
            values = [value for value in item_rows[name].unique() if value]
            decided.loc[str(item), name] = joint.join(values)
    return Verdicts(decided, rows[is_disputed])


def describe(rows: pd.DataFrame) -> str:
    """List rows of verdicts, as `drop (ann) and rekey to C (bo)`. A very long list is cut short."""
    columns = rows[["verdict", "new_key", TEST, "reviewer"]]
    phrases = []
    for verdict, new_key, test, reviewer in columns.itertuples(index=False):
        phrase = in_words(verdict, new_key, test)
        phrases.append(f"{phrase} ({reviewer})" if reviewer else phrase)
    return listing(phrases, 20)


def in_words(verdict: str, new_key: str, test: str) -> str:
    """Word a verdict with its particulars: `keep`, `rekey to C` or `drop test 3`."""
    if new_key:
        return f"{verdict} to {new_key}".lstrip()
    return f"{verdict} test {test}".lstrip() if test else verdict


def each_source(sources: Sources | None) -> list[Source]:
    """Return as a list an argument that may be no source, one, or several."""
    if sources is None:
        return []
    return list(sources) if isinstance(sources, list | tuple) else [sources]  # type: ignore[list-item]


def _accepted_answers(key: str) -> str:
    """Return a text that is the same for keys that list the same answers."""
    return str(sorted(normal_form(answer) for answer in key.split(KEY_JOINT)))


def tidied(table: pd.DataFrame) -> pd.DataFrame:
    """Give a table just the standard columns, with empty text for gaps.

    Verdicts lose their case, spaces and hyphens, and `A|C` becomes `A | C`. A row that says keep
    loses its `test`.
    """
    table = table.reindex(columns=[*COLUMNS, TEST]).astype(TEXT).fillna("")
    table["verdict"] = table["verdict"].str.lower().str.replace(r"[\s-]", "", regex=True)
    new_keys = [_LONE_BAR.sub(KEY_JOINT, key) for key in table["new_key"]]
    table["new_key"] = pd.array(new_keys, TEXT)
    table[TEST] = table[TEST].mask(table["verdict"] == "keep", "")
    return table


def _check(table: pd.DataFrame, place: str) -> None:
    """Refuse an unknown verdict, and one that does not go with its row's new key or test."""
    verdicts = table["verdict"]
    is_rekey = verdicts == "rekey"
    has_key = table["new_key"] != ""
    has_test = table[TEST] != ""
    is_unknown = ~verdicts.isin(["", *VERDICTS])
    faults = [
        (is_unknown, f"Write {listing(VERDICTS, last='or')}, or leave it empty."),
        (is_rekey & has_test, "A test has no key. Write drop, or leave the test empty."),
        (is_rekey & ~has_key, "Give its new_key too."),
        (~is_rekey & has_key, "It has a new_key, so write rekey, or leave new_key empty."),
    ]
    for is_faulty, advice in faults:
        faulty = verdicts[is_faulty]
        if faulty.empty:
            continue
        message = f"{place}: the verdict on {faulty.index[0]} is {quoted(faulty.iloc[0])}. {advice}"
        if len(faulty) > 1:
            message += f" The same goes for {count(len(faulty) - 1, 'more item')}."
        raise IrtError(message)
