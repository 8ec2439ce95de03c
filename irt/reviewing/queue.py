"""One reviewer's way through the items: what comes next, and what they have decided."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from irt.data.columns.answers import KEY_JOINT, normal_form
from irt.data.versions.dropping_tests import checked_tests
from irt.data.versions.revisions import checked_key
from irt.data.versions.side_tables import with_ids_restored
from irt.data.versions.verdicts import VERDICTS, Verdicts, combined, read_verdicts
from irt.errors import IrtError
from irt.io.labels import TEXT
from irt.items.audit import reviewed, suspects_first, suspects_of
from irt.present.study import Study
from irt.reviewing.shared_table import Rows, SharedTable
from irt.text.phrases import quoted

RECENT = 20


class Entry(NamedTuple):
    """A reviewer's row. With no verdict, it may still hold a note."""

    verdict: str = ""
    new_key: str = ""
    note: str = ""
    test: str = ""

    @property
    def in_words(self) -> str:
        return " ".join(
            filter(
                None,
                (
                    self.verdict,
                    self.test and f"test {self.test}",
                    self.new_key and f"to {self.new_key}",
                ),
            )
        )


class Standing(NamedTuple):
    upcoming: "pd.Index[str]"
    n_suspects: int  # of those upcoming
    own: Verdicts
    everyone: Verdicts

    @property
    def recent_flaws(self) -> list[bool]:
        return self.own.is_flawed.tail(RECENT).tolist()


class ChangedMeanwhileError(IrtError):
    """The row is no longer what the reviewer saw."""


@dataclass(frozen=True)
class Queue:
    study: Study
    shared_table: SharedTable
    reviewer: str

    def standing(self) -> Standing:
        study = self.study
        own = read_verdicts(
            self.shared_table.read().cells, study.matrix.items.index, str(self.shared_table.path)
        )
        everyone = (
            combined(pd.concat([*study.verdicts, *own]))
            if study.given_verdicts is not None
            else own
        )
        audited = reviewed(study.first_audit, study.matrix, everyone, study.opinions)
        left = undecided(audited.drop(pd.concat(own).index, errors="ignore"))
        return Standing(left.index, len(suspects_of(left)), own, everyone)

    def entry(self, item: str) -> Entry:
        return self._found(self.shared_table.read(), item)[1]

    def find(self, query: str) -> pd.DataFrame:
        """The items that have all of these words, or with none, those that have an entry."""
        rows, items = self.shared_table.read(), self.study.matrix.items
        own = pd.DataFrame({name: rows.column(name) for name in Entry._fields}).set_axis(
            rows.column("item")
        )
        own = with_ids_restored(
            own[rows.column("reviewer").isin(["", self.reviewer]).to_numpy()], items.index
        )
        entries = {
            item: entry
            for item, *cells in own[::-1].itertuples()
            if any(entry := Entry(*cells)) and item in items.index
        }
        ids = pd.Index(
            [*entries, *(items.index.difference(pd.Index(list(entries))) if query.strip() else ())],
            dtype=TEXT,
            name="item",
        )
        table = pd.DataFrame(
            {"verdict": [entries.get(item, Entry()).in_words for item in ids]}, ids
        )
        notes = pd.Series([entries.get(item, Entry()).note for item in ids], ids, TEXT)
        table["text"] = (
            notes + " " + items.reindex(ids, columns=["text"])["text"].astype(TEXT).fillna("")
        ).str.strip()
        whole = (ids + " " + table["verdict"].astype(TEXT) + " " + table["text"]).str.casefold()
        for word in query.casefold().split():
            table = table[whole[table.index].str.contains(word, regex=False)]
        return table.iloc[np.argsort(table.index != query.strip(), kind="stable")]

    def record(self, item: str, entry: Entry, seen: Entry) -> Entry:
        """Put `entry` in the place of `seen`, and give it as it was stored."""
        matrix = self.study.matrix
        if item not in matrix.items.index or entry.verdict not in ("", *VERDICTS):
            raise IrtError(
                f"{quoted(entry.verdict)} on {quoted(item)} is no verdict on this matrix."
            )
        key = checked_key(matrix, item, entry.new_key) if entry.verdict == "rekey" else ""
        if key and normal_form(key) == normal_form(str(matrix.items.loc[item, "key"])):
            raise IrtError(f"{key} is the key already. Give another, or keep the item.")
        tests = (
            checked_tests(matrix, item, entry.test)
            if entry.test and entry.verdict == "drop"
            else []
        )
        with self.shared_table.editing() as rows:
            row, found = self._found(rows, item)
            stored = Entry(entry.verdict, key, entry.note.strip(), KEY_JOINT.join(tests))
            if found not in (seen, stored):  # The second is the same call again.
                raise ChangedMeanwhileError(
                    f"Nothing was saved, since {item} was changed elsewhere meanwhile. It now "
                    f"has {f'the verdict {found.verdict}' if found.verdict else 'no verdict'}."
                )
            fields = stored._asdict() | {"reviewer": self.reviewer * any(stored)}
            if not (tests or found.test):  # A file gains that column only when it needs it.
                del fields["test"]
            rows.put(row, item, fields)
        return self.entry(item)

    def _found(self, rows: Rows, item: str) -> tuple[int | None, Entry]:
        row = rows.find(item, "reviewer", ["", self.reviewer])
        return row, Entry(**rows.get(row, Entry._fields))


def undecided(audited: pd.DataFrame) -> pd.DataFrame:
    """An item that nobody ran has no evidence to show."""
    is_open = audited["verdict"].isna() if "verdict" in audited else True
    return suspects_first(audited[audited["solve_rate"].notna() & is_open])
