"""Gathers responses from many files, remembering where each came from."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from irt import limits
from irt.data import ResponseMatrix
from irt.errors import IrtError
from irt.io.files import SourceFile
from irt.io.ids import normal_id
from irt.readers import account
from irt.readers.attempt_tests import TestList, collect_tests
from irt.text.phrases import count, quoted


@dataclass
class Collector:
    subjects: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    items: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    files: set[SourceFile] = field(default_factory=set)
    _responses: dict[tuple[str, str, int], tuple[object, dict[str, Any]]] = field(
        default_factory=dict
    )
    _tests: dict[tuple[str, str, int], TestList] = field(default_factory=dict)
    _n_restated: int = 0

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
        """Add one response. The same one from a second place counts once."""
        if trial > limits.TRIALS:
            raise IrtError(
                f"{place}: {item} has more than the limit of {limits.TRIALS:,} trials. Keep fewer."
            )
        key = (normal_id(subject), normal_id(item), trial)
        earlier_place, earlier = self._responses.setdefault(key, (place, columns))
        if tests:
            self._tests.setdefault(key, tests)
        if earlier is columns:
            self.subjects.setdefault(subject, {})
            self.items.setdefault(item, {})
        elif earlier["response"] == columns["response"]:
            self._n_restated += 1
        else:
            raise IrtError(
                f"{earlier_place} and {place} give subject {quoted(subject)} different results on "
                f"{quoted(item)}. Leave one out, or put them in folders of different names."
            )

    def matrix(self, **facts: Any) -> ResponseMatrix:
        if self._n_restated:
            account.remark(f"{count(self._n_restated, 'response')} in two files, counted once")
        keys = pd.DataFrame(list(self._responses), columns=["subject", "item", "trial"])
        columns = pd.DataFrame([columns for _, columns in self._responses.values()])
        subjects = _as_table(self.subjects).loc[keys["subject"].unique()]
        items = _as_table(self.items).loc[keys["item"].unique()]
        matrix = ResponseMatrix.from_long(keys.join(columns), items=items, subjects=subjects)
        matrix = replace(matrix, _tests=collect_tests(self._tests))
        return matrix.with_facts(files=tuple(sorted(self.files)), **facts)


def _as_table(columns_by_id: dict[str, dict[str, Any]]) -> pd.DataFrame:
    rows: dict[str, dict[str, Any]] = defaultdict(dict)
    for id_, columns in columns_by_id.items():
        rows[normal_id(id_)] |= columns
    return pd.DataFrame(list(rows.values()), list(rows))
