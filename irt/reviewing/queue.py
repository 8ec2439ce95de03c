"""One reviewer's way through the items: what comes next, and what has been decided.

The review page's server calls this. The audit (`irt.items.audit`) scores each item for signs of a
flaw, and its *suspects* are shown first. Verdicts and the opinions of model judges move that score,
and both may arrive while the page is open.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.data.versions.verdicts import Verdicts, combined, read_verdicts
from irt.io.ids import TEXT
from irt.items.audit import reviewed, suspects_first, suspects_of
from irt.items.audit.opinions import read_opinions
from irt.present.study import Study
from irt.reviewing.rereading import Rereader
from irt.reviewing.verdict_file import Entry, VerdictFile

_N_RECENT_VERDICTS = 20


class Standing(NamedTuple):
    """How far a review has come.

    Attributes:
        upcoming: The items that were run and have no verdict yet, in the order of showing.
        n_suspects: How many of those the audit suspects of a flaw.
        in_file: The verdicts in this review's file.
        everyone: Those, together with the verdicts in any other reviewers' files.
        opinions: The opinions of model judges so far.
    """

    upcoming: "pd.Index[str]"
    n_suspects: int
    in_file: Verdicts
    everyone: Verdicts
    opinions: pd.DataFrame

    @property
    def recent_flaws(self) -> list[bool]:
        """Whether each of the file's last 20 verdicts found a flaw. If few do, a review can end."""
        return self.in_file.is_flawed.tail(_N_RECENT_VERDICTS).tolist()


class Remark(NamedTuple):
    """What someone has written on an item. `reviewer` is "" for this page's own reviewer."""

    item: str
    reviewer: str
    entry: Entry


class Queue:
    """The items of a study, as one named reviewer decides on them in one file of verdicts."""

    def __init__(self, study: Study, file: VerdictFile) -> None:
        self.study = study
        self.file = file
        items = study.matrix.items.index
        self._other_verdicts = Rereader(study.given_verdicts, partial(read_verdicts, items=items))
        self._opinions = Rereader(study.given_opinions, partial(read_opinions, items=items))

    def standing(self) -> Standing:
        """Read the verdicts, and put the items that are `undecided` in order, most suspect first.

        The audit learns from the verdicts which kinds of item tend to be flawed, so each verdict
        may change the order.
        """
        in_file = self.file.verdicts()
        everyone = in_file
        if self.study.given_verdicts is not None:
            everyone = combined(pd.concat([self._other_verdicts.current().rows, in_file.rows]))
        opinions = self._opinions.current()
        audited = reviewed(self.study.first_audit, self.study.matrix, everyone, opinions)
        # An item of this file is done with, even if another reviewer's verdict leaves it undecided.
        remaining = undecided(audited.drop(in_file.rows.index, errors="ignore"))
        return Standing(remaining.index, len(suspects_of(remaining)), in_file, everyone, opinions)

    def remarks(self) -> list[Remark]:
        """Return all that anyone has written on the items, from the last row of this file up.

        The verdicts in other files follow. Of a reviewer's rows on one item, only the last counts.
        """
        in_file = self.file.entries()[::-1]
        in_file["reviewer"] = in_file["reviewer"].mask(in_file["is_own"], "")
        elsewhere = self._other_verdicts.current().rows
        elsewhere["reviewer"] = elsewhere["reviewer"].replace("", "another reviewer")
        rows = pd.concat([in_file, elsewhere])[["reviewer", *Entry._fields]]

        latest: dict[tuple[str, str], Remark] = {}
        for item, reviewer, *fields in rows.itertuples():
            if item in self.study.matrix.items.index and any(fields):
                latest.setdefault((item, reviewer), Remark(item, reviewer, Entry(*fields)))
        return list(latest.values())

    def find(self, query: str) -> pd.DataFrame:
        """Return the items that have all of a query's words, in any order and any case.

        The words are sought in an item's id and in the result's two columns: `verdict`, in words,
        and `text`, which is any notes and then the item's text. An item whose id is the query comes
        first, and then those with `remarks`. An empty query gives only those.
        """
        table = _verdicts_and_notes(self.remarks())
        items = self.study.matrix.items
        if query.strip():
            table = table.reindex([*table.index, *items.index.difference(table.index)]).fillna("")
        texts = items.reindex(table.index, columns=["text"])["text"].astype(TEXT).fillna("")
        notes = table.pop("note")
        table["text"] = (notes.mask(notes != "", "“" + notes + "” ") + texts).str.strip()

        searched = (table.index + " " + table["verdict"] + " " + table["text"]).str.casefold()
        for word in query.casefold().split():
            searched = searched[searched.str.contains(word, regex=False)]
        matches = table.loc[searched.index]
        is_other_id = matches.index != query.strip()
        return matches.iloc[np.argsort(is_other_id, kind="stable")]


def undecided(audited: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of an audit that are still to be reviewed, with the suspects first.

    They are those with no verdict. An item that nobody ran is left out, having no evidence to show.
    """
    is_open = audited["solve_rate"].notna()
    if "verdict" in audited:
        is_open &= audited["verdict"].isna()
    return suspects_first(audited[is_open])


def _verdicts_and_notes(remarks: list[Remark]) -> pd.DataFrame:
    """Return a row for each item, with its verdicts as in `keep, drop (ann)`, and its notes."""
    verdicts: dict[str, list[str]] = {remark.item: [] for remark in remarks}
    notes: dict[str, list[str]] = {item: [] for item in verdicts}
    for item, reviewer, entry in remarks:
        if entry.verdict:
            verdicts[item].append(f"{entry.in_words} ({reviewer})" if reviewer else entry.in_words)
        if entry.note:
            notes[item].append(entry.note)
    columns = {
        "verdict": [", ".join(phrases) for phrases in verdicts.values()],
        "note": [" / ".join(texts) for texts in notes.values()],
    }
    return pd.DataFrame(columns, pd.Index(list(verdicts), dtype=TEXT, name="item"), dtype=TEXT)
