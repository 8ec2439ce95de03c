"""The CSV file in which a model judge's replies are kept, so that none is paid for twice.

A judge is asked twice about an item: first for its own `answer`, and then for its opinion, of which
`flawed` is the chance that the item has a flaw. The file has a row for each item and judge, whose
`status` says how far that got: "answered", "judged", or why a reply was unusable.
"""

import re
from collections import Counter
from pathlib import Path

import pandas as pd

from irt.data import ResponseMatrix
from irt.data.versions.side_tables import read_by_item, with_ids_restored
from irt.errors import notify
from irt.items.audit.opinions import COLUMNS
from irt.reviewing.shared_table import SharedTable
from irt.text.phrases import count, listing

ANSWERED = "answered"
JUDGED = "judged"

_UNFINISHED = ("", ANSWERED)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f]")  # apart from tab and line feed


class OpinionFile:
    """One judge's rows of the file. People and other processes may edit it meanwhile."""

    def __init__(self, path: Path, matrix: ResponseMatrix, judge: str) -> None:
        self._table = SharedTable(path, matrix, (*COLUMNS, "status"))
        self._table.check_is_csv()
        self._judge = judge

    def check_writable(self) -> None:
        """Write the file as it is, and so raise now if that cannot be done."""
        with self._table.editing():
            pass

    def still_to_judge(self, items: list[str]) -> dict[str, str]:
        """Return the items with no opinion and no unusable reply.

        Each has the answer that the judge gave to the first question, or "" if it has given none.
        """
        return {
            item: row["answer"]
            for item, row in self._rows_without_opinion(items).items()
            if row["status"] in _UNFINISHED
        }

    def save(self, item: str, **fields: str) -> None:
        """Set some fields of an item's row. They are on disk when this returns.

        Control characters become spaces, apart from tabs and line feeds.
        """
        fields = {name: _CONTROL_CHARACTER.sub(" ", text) for name, text in fields.items()}
        with self._table.editing() as rows:
            row = rows.find(item, "judge", self._judge)
            rows.put(row, item, {"judge": self._judge, **fields})

    def notice_blanks(self, items: list[str]) -> None:
        """Tell the user how many of the items have no opinion because a reply was unusable."""
        statuses = [row["status"] for row in self._rows_without_opinion(items).values()]
        causes = Counter(status for status in statuses if status not in _UNFINISHED)
        if causes:
            tally = listing(f"{n_items:,} {cause}" for cause, n_items in causes.most_common())
            notify(
                f"The opinion is blank for {count(causes.total(), 'item')}, where the reply was "
                f"unusable: {tally}. The column reason says why. To ask again, delete those rows."
            )

    def opinions_on(self, items: list[str]) -> pd.DataFrame:
        """Return the judge's last row for each item, with `flawed` as a number."""
        saved = read_by_item(self._table.read().cells, "opinions", ["judge", "flawed"])
        ours = saved[saved["judge"] == self._judge]
        ours = with_ids_restored(ours, self._table.matrix.items.index)
        opinions = ours[~ours.index.duplicated(keep="last")].reindex(items)
        flawed = opinions["flawed"].str.replace(",", ".")  # A spreadsheet may have saved 0,9.
        return opinions.assign(judge=self._judge, flawed=pd.to_numeric(flawed, errors="coerce"))

    def _rows_without_opinion(self, items: list[str]) -> dict[str, dict[str, str]]:
        """Return each item's row where `flawed` is blank. A missing row has every field blank."""
        rows = self._table.read()
        without_opinion = {}
        for item in items:
            row = rows.get(rows.find(item, "judge", self._judge), ["flawed", "answer", "status"])
            if not row["flawed"]:
                without_opinion[item] = row
        return without_opinion
