"""Gathers responses one at a time, from any number of files, and makes a matrix of them.

A response is the result of one attempt, which is known by its subject, item and trial. Files may
overlap, as a shard does with the file that it was merged into, so an attempt may be met twice.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import pandas as pd

from irt import limits
from irt.data import ResponseMatrix
from irt.data.columns import KEY
from irt.data.contents import with_tests
from irt.errors import IrtError
from irt.io.files import SourceFile
from irt.io.ids import normal_id
from irt.readers import account
from irt.readers.attempt_tests import AttemptKey, TestList, collect_tests
from irt.text.phrases import count, quoted

Columns = dict[str, Any]  # The values of one row, by the column's name.


class _Response(NamedTuple):
    place: object
    columns: Columns


class Collector:
    """The parts of a matrix that a reader has found so far. Its length is the number of responses.

    A reader calls `add` for each response, and writes to the attributes directly.

    Attributes:
        subjects: The columns of each subject, by id. One without a response is left out at the end.
        items: The same for the items.
        files: The files that were read.
    """

    def __init__(self) -> None:
        self.subjects: dict[str, Columns] = defaultdict(dict)
        self.items: dict[str, Columns] = defaultdict(dict)
        self.files: set[SourceFile] = set()
        self._responses: dict[AttemptKey, _Response] = {}
        self._tests: dict[AttemptKey, TestList] = {}
        self._n_repeats = 0

    def __len__(self) -> int:
        return len(self._responses)

    def add(
        self,
        place: object,
        subject: str,
        item: str,
        trial: int = 1,
        tests: TestList | None = None,
        **columns: Any,
    ) -> None:
        """Add one attempt. Its `columns` must include `response`, and `place` names it in errors.

        An attempt that was added before must have the same response again, and counts once. It
        keeps its first columns, and the first list of tests that was given for it.
        """
        if trial > limits.TRIALS:
            raise IrtError(
                f"{place}: {item} has more than the limit of {limits.TRIALS:,} trials. Keep fewer."
            )
        key = (normal_id(subject), normal_id(item), trial)
        earlier = self._responses.get(key)
        if earlier is None:
            self._responses[key] = _Response(place, columns)
            self.subjects.setdefault(subject, {})
            self.items.setdefault(item, {})
        elif earlier.columns["response"] == columns["response"]:
            self._n_repeats += 1
        else:
            raise IrtError(
                f"{earlier.place} and {place} give subject {quoted(subject)} different results on "
                f"{quoted(item)}. Leave one out, or put them in folders of different names."
            )
        if tests:
            self._tests.setdefault(key, tests)

    def matrix(self, **facts: Any) -> ResponseMatrix:
        """Make the matrix. `facts` are fields of its `Benchmark`, such as the name."""
        if self._n_repeats:
            account.remark(f"{count(self._n_repeats, 'response')} in two files, counted once")
        keys = pd.DataFrame(list(self._responses), columns=KEY)
        columns = pd.DataFrame([response.columns for response in self._responses.values()])
        subjects = _as_table(self.subjects).loc[keys["subject"].unique()]
        items = _as_table(self.items).loc[keys["item"].unique()]
        matrix = ResponseMatrix.from_long(keys.join(columns), items=items, subjects=subjects)
        matrix = with_tests(matrix, collect_tests(self._tests))
        return matrix.with_facts(files=tuple(sorted(self.files)), **facts)


def _as_table(columns_by_id: dict[str, Columns]) -> pd.DataFrame:
    """Make a row for each id. Two Unicode spellings of one id share a row."""
    rows: dict[str, Columns] = defaultdict(dict)
    for id_, columns in columns_by_id.items():
        rows[normal_id(id_)] |= columns
    return pd.DataFrame(list(rows.values()), index=list(rows))
