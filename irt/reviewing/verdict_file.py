"""The CSV file that the review page writes to, as one named reviewer sees it.

Nothing is kept in memory. Each call reads the file again, so the reviewer may edit it by hand, work
in a second tab, or share it with a colleague. A row is the reviewer's own if it has their name, or
no name.

A verdict is `keep`, `rekey` (give the item another key, the answer that counts as right) or `drop`.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import pandas as pd

from irt.data.benchmark import Erratum
from irt.data.columns.answers import KEY_JOINT, normal_form
from irt.data.versions.dropping_tests import checked_tests, tests_named
from irt.data.versions.new_keys import checked_key
from irt.data.versions.side_tables import read_by_item, with_ids_restored
from irt.data.versions.verdicts import VERDICTS, Verdicts, in_words, read_verdicts, tidied
from irt.errors import IrtError, without_notices
from irt.reviewing.shared_table import Rows, SharedTable
from irt.text.phrases import quoted

_ROW = "row_in_file"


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
    def in_words(self) -> str:
        """The verdict with its particulars, such as `rekey to C` or `drop test 3`."""
        return in_words(self.verdict, self.new_key, self.test)

    def with_note(self, note: str) -> Self:
        """Return the same verdict with another note."""
        return self._replace(note=note.strip())


class ChangedMeanwhileError(IrtError):
    """An item's row in the file is not what the reviewer saw, so their change was not made."""


@dataclass(frozen=True)
class VerdictFile:
    """A file of verdicts, and the name under which new ones are written to it."""

    table: SharedTable
    reviewer: str

    def verdicts(self) -> Verdicts:
        """Return every reviewer's verdicts, or raise an error if `irt revise` could not."""
        rows = self.table.read()
        return read_verdicts(rows.cells, rows.items, str(self.table.path))

    def entries(self) -> pd.DataFrame:
        """Return the file's rows by item, with the fields of `Entry`, `reviewer` and `is_own`."""
        return self._entries_in(self.table.read())

    def entry(self, item: str) -> Entry:
        """Return what the reviewer has written on an item, which is blank if nothing."""
        _, entry = self._own_row(self.table.read(), item)
        return entry

    def record(self, item: str, entry: Entry, seen: Entry) -> Entry:
        """Check `entry`, save it, and return it as the file then has it. A blank one is removed.

        `seen` is the entry that the reviewer was shown. If the file has neither that nor `entry`
        itself, nothing is saved, and `ChangedMeanwhileError` is raised. So making the same call
        twice is harmless, and a page that lost the reply can ask again.

        What a revision has applied stays in the row, so that the file still leads from the first
        version to the last. To `keep` such an item changes only its note.
        """
        if item not in self.table.matrix.items.index:
            raise IrtError(f"This matrix has no item {quoted(item)}.")
        try:
            entry = self._as_stored(item, entry, seen)
        except IrtError as error:
            raise IrtError(f"Nothing was saved. {error.message}") from None
        with self.table.editing() as rows:
            row, current = self._own_row(rows, item)
            if current not in (seen, entry):
                raise ChangedMeanwhileError(
                    f"Nothing was saved, because {item} has been changed in the file or in another "
                    f"tab. It now has {_in_words(current)}."
                )
            if current != entry:
                self._put(rows, row, item, entry)
        return self.entry(item)

    def was_applied(self, item: str, entry: Entry) -> bool:
        """Say whether an entry drops tests or changes the key, and a revision has done that."""
        if entry.test:
            gone = self._dropped_tests(item)
            return set(tests_named(entry.test, gone)) <= set(gone)
        new_keys = [erratum.new_key for erratum in self._errata(item) if erratum.new_key]
        return bool(new_keys) and normal_form(entry.new_key) == normal_form(new_keys[-1])

    def _put(self, rows: Rows, row: int | None, item: str, entry: Entry) -> None:
        fields = entry._asdict()
        fields["reviewer"] = self.reviewer if any(entry) else ""
        if not entry.test and not rows.has_column("test"):
            del fields["test"]  # A file gains that column only when it needs it.
        rows.put(row, item, fields)
        if row is not None:
            rows.remove_if_blank(row)

    def _entries_in(self, rows: Rows) -> pd.DataFrame:
        """Read the rows as `irt revise` does, so that `Drop` is `drop` and R's `NA` is a blank."""
        numbered = rows.cells.assign(**{_ROW: rows.cells.index})
        with without_notices():
            as_typed = read_by_item(numbered, "verdicts", ["verdict"])
        entries = tidied(with_ids_restored(as_typed, rows.items))
        entries[_ROW] = as_typed[_ROW].to_numpy(int)
        entries["is_own"] = entries["reviewer"].str.casefold().isin(["", self.reviewer.casefold()])
        return entries

    def _own_row(self, rows: Rows, item: str) -> tuple[int | None, Entry]:
        """Return the number and the entry of the reviewer's last row on an item, if it has one."""
        entries = self._entries_in(rows)
        own = entries[entries["is_own"] & (entries.index == item)]
        if own.empty:
            return None, Entry()
        last = own.iloc[-1]
        return int(last[_ROW]), Entry(*last[list(Entry._fields)])

    def _as_stored(self, item: str, entry: Entry, seen: Entry) -> Entry:
        """Return what the file should hold. Only a verdict that is new to the matrix is checked."""
        if entry.verdict == "keep" and self.was_applied(item, seen):
            return seen.with_note(entry.note)
        if entry.with_note("") == seen.with_note("") or self.was_applied(item, entry):
            return entry.with_note(entry.note)
        return self._checked(item, entry, seen)

    def _dropped_tests(self, item: str) -> list[str]:
        return [erratum.test for erratum in self._errata(item) if erratum.test]

    def _errata(self, item: str) -> list[Erratum]:
        return [erratum for erratum in self.table.matrix.benchmark.errata if erratum.item == item]

    def _checked(self, item: str, entry: Entry, seen: Entry) -> Entry:
        """Refuse an entry that `irt revise` cannot apply. Blank any field unused by its verdict."""
        matrix = self.table.matrix
        if entry.verdict not in ("", *VERDICTS):
            raise IrtError(f"{quoted(entry.verdict)} is not a verdict.")
        new_key = ""
        if entry.verdict == "rekey":
            new_key = checked_key(matrix, item, entry.new_key)
        if new_key and normal_form(new_key) == normal_form(str(matrix.items.loc[item, "key"])):
            raise IrtError(f"{new_key} is the key already. Give another, or keep the item.")
        tests = ""
        if entry.verdict == "drop" and entry.test:
            gone = self._dropped_tests(item)
            applied = [test for test in tests_named(seen.test, gone) if test in gone]
            tests = KEY_JOINT.join([*applied, *checked_tests(matrix, item, entry.test, gone)])
        return Entry(entry.verdict, new_key, entry.note.strip(), tests)


def _in_words(entry: Entry) -> str:
    verdict = f"the verdict {quoted(entry.in_words)}" if entry.verdict else "no verdict"
    return f"{verdict}, and the note {quoted(entry.note)}" if entry.note else verdict
