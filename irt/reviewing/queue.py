"""One reviewer's way through the items: what comes next, and what they have decided.

The review page's server calls this. It keeps no verdict in memory. Each call reads the file of
verdicts again, so the reviewer may edit that by hand or work in a second tab.

A verdict is `keep`, `rekey` (give the item another key, the answer that counts as right) or `drop`.
A row of the file is the reviewer's own if it has their name, or no name. The audit
(`irt.items.audit`) scores each item for signs of a flaw, and its *suspects* are shown first.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.data.columns.answers import KEY_JOINT, normal_form
from irt.data.versions.dropping_tests import checked_tests
from irt.data.versions.new_keys import checked_key
from irt.data.versions.side_tables import with_ids_restored
from irt.data.versions.verdicts import VERDICTS, Verdicts, combined, read_verdicts
from irt.errors import IrtError
from irt.io.ids import TEXT
from irt.items.audit import reviewed, suspects_first, suspects_of
from irt.present.study import Study
from irt.reviewing.shared_table import Rows, SharedTable
from irt.text.phrases import quoted

_N_RECENT_VERDICTS = 20


class Entry(NamedTuple):
    """A reviewer's row for one item. Any field may be blank.

    Attributes:
        verdict: What was decided. A row with none may still hold a note.
        new_key: For `rekey`, the answer that should pass.
        note: The reviewer's own words.
        test: For `drop`, the ids of some of the item's tests, as in "3 | 5". Only those are
            dropped, and the item stays. If it is blank, the whole item is dropped.
    """

    verdict: str = ""
    new_key: str = ""
    note: str = ""
    test: str = ""

    @property
    def is_blank(self) -> bool:
        """Whether nothing at all is written in it."""
        return self == Entry()

    @property
    def in_words(self) -> str:
        """The verdict with its particulars, such as `rekey to C` or `drop test 3`."""
        words = self.verdict
        if self.test:
            words += f" test {self.test}"
        if self.new_key:
            words += f" to {self.new_key}"
        return words.lstrip()


class Standing(NamedTuple):
    """How far a review has come.

    Attributes:
        upcoming: The items that were run and have no verdict yet, in the order of showing.
        n_suspects: How many of those the audit suspects of a flaw.
        in_file: The verdicts in this review's file.
        everyone: Those, together with the verdicts in any other reviewers' files.
    """

    upcoming: "pd.Index[str]"
    n_suspects: int
    in_file: Verdicts
    everyone: Verdicts

    @property
    def recent_flaws(self) -> list[bool]:
        """Whether each of the file's last 20 verdicts found a flaw. If few do, a review can end."""
        return self.in_file.is_flawed.tail(_N_RECENT_VERDICTS).tolist()


class ChangedMeanwhileError(IrtError):
    """An item's row in the file is not what the reviewer saw, so their change was not made."""


@dataclass(frozen=True)
class Queue:
    """The items of a study, as one named reviewer decides on them in one file of verdicts."""

    study: Study
    shared_table: SharedTable
    reviewer: str

    def standing(self) -> Standing:
        """Read the verdicts, and put the items that are `undecided` in order, most suspect first.

        The audit learns from the verdicts which kinds of item tend to be flawed, so each verdict
        may change the order.
        """
        study = self.study
        cells = self.shared_table.read().cells
        in_file = read_verdicts(cells, study.matrix.items.index, str(self.shared_table.path))
        everyone = in_file
        if study.given_verdicts is not None:
            everyone = combined(pd.concat([_all_rows(study.verdicts), _all_rows(in_file)]))
        audited = reviewed(study.first_audit, study.matrix, everyone, study.opinions)
        # An item of this file is done with, even if another reviewer's verdict leaves it undecided.
        remaining = undecided(audited.drop(_all_rows(in_file).index, errors="ignore"))
        return Standing(remaining.index, len(suspects_of(remaining)), in_file, everyone)

    def entry(self, item: str) -> Entry:
        """Return what the reviewer has written on an item, which is blank if nothing."""
        rows = self.shared_table.read()
        return _entry_in(rows, self._own_row(rows, item))

    def record(self, item: str, entry: Entry, seen: Entry) -> Entry:
        """Check `entry`, save it, and return it as the file then has it.

        `seen` is the entry that the reviewer was shown. If the file has neither that nor `entry`
        itself, nothing is saved, and `ChangedMeanwhileError` is raised. So making the same call
        twice is harmless, and a page that lost the reply can ask again.
        """
        checked = self._checked(item, entry)
        with self.shared_table.editing() as rows:
            row = self._own_row(rows, item)
            current = _entry_in(rows, row)
            if current not in (seen, checked):
                has = f"the verdict {current.verdict}" if current.verdict else "no verdict"
                raise ChangedMeanwhileError(
                    f"Nothing was saved, since {item} was changed elsewhere meanwhile. "
                    f"It now has {has}."
                )
            fields = checked._asdict()
            fields["reviewer"] = "" if checked.is_blank else self.reviewer
            if not checked.test and not current.test:
                del fields["test"]  # A file gains that column only when it needs it.
            rows.put(row, item, fields)
        return self.entry(item)

    def find(self, query: str) -> pd.DataFrame:
        """Return the items that have all of a query's words, in any order and any case.

        The words are sought in an item's id and in the result's two columns: `verdict`, in words,
        and `text`, which is the reviewer's note and then the item's text. An item whose id is the
        query comes first, then those that the reviewer has written on, from the last row up. An
        empty query gives only those.
        """
        entries = self._own_entries()
        ids = list(entries)
        if query.strip():
            ids += list(self.study.matrix.items.index.difference(pd.Index(ids)))
        table = self._described(pd.Index(ids, dtype=TEXT, name="item"), entries)

        searched = (table.index + " " + table["verdict"] + " " + table["text"]).str.casefold()
        for word in query.casefold().split():
            searched = searched[searched.str.contains(word, regex=False)]
        matches = table.loc[searched.index]
        is_other_id = matches.index != query.strip()
        return matches.iloc[np.argsort(is_other_id, kind="stable")]

    @property
    def _own_names(self) -> list[str]:
        return ["", self.reviewer]

    def _own_row(self, rows: Rows, item: str) -> int | None:
        return rows.find(item, "reviewer", self._own_names)

    def _own_entries(self) -> dict[str, Entry]:
        """Return the reviewer's last entry on each item that has one, from the last row up."""
        rows = self.shared_table.read()
        item_ids = self.study.matrix.items.index
        table = pd.DataFrame({name: rows.column(name) for name in Entry._fields})
        table = table.set_axis(rows.column("item"))
        is_own = rows.column("reviewer").isin(self._own_names).to_numpy()
        own_rows = with_ids_restored(table[is_own], item_ids)
        entries: dict[str, Entry] = {}
        for item, *cells in own_rows[::-1].itertuples():
            entry = Entry(*cells)
            if item in item_ids and not entry.is_blank:
                entries.setdefault(item, entry)
        return entries

    def _described(self, ids: "pd.Index[str]", entries: dict[str, Entry]) -> pd.DataFrame:
        """Return the columns `verdict` and `text` of `find`, for these items."""
        entry_of_row = [entries.get(item, Entry()) for item in ids]
        verdicts = pd.Series([entry.in_words for entry in entry_of_row], ids, TEXT)
        notes = pd.Series([entry.note for entry in entry_of_row], ids, TEXT)
        texts = self.study.matrix.items.reindex(ids, columns=["text"])["text"]
        notes_and_texts = notes + " " + texts.astype(TEXT).fillna("")
        return pd.DataFrame({"verdict": verdicts, "text": notes_and_texts.str.strip()})

    def _checked(self, item: str, entry: Entry) -> Entry:
        """Refuse an entry that `irt revise` cannot apply. Blank any field unused by its verdict."""
        matrix = self.study.matrix
        if item not in matrix.items.index or entry.verdict not in ("", *VERDICTS):
            raise IrtError(
                f"{quoted(entry.verdict)} on {quoted(item)} is no verdict on this matrix."
            )
        new_key = ""
        if entry.verdict == "rekey":
            new_key = checked_key(matrix, item, entry.new_key)
        if new_key and normal_form(new_key) == normal_form(str(matrix.items.loc[item, "key"])):
            raise IrtError(f"{new_key} is the key already. Give another, or keep the item.")
        tests = ""
        if entry.verdict == "drop" and entry.test:
            tests = KEY_JOINT.join(checked_tests(matrix, item, entry.test))
        return Entry(entry.verdict, new_key, entry.note.strip(), tests)


def undecided(audited: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of an audit that are still to be reviewed, with the suspects first.

    They are those with no verdict. An item that nobody ran is left out, having no evidence to show.
    """
    is_open = audited["solve_rate"].notna()
    if "verdict" in audited:
        is_open &= audited["verdict"].isna()
    return suspects_first(audited[is_open])


def _entry_in(rows: Rows, row: int | None) -> Entry:
    return Entry(**rows.get(row, Entry._fields))


def _all_rows(verdicts: Verdicts) -> pd.DataFrame:
    """Return the verdicts that decide an item, and those on which reviewers disagree."""
    return pd.concat([verdicts.decided, verdicts.disputed])
