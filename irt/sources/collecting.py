"""Gathers responses from many files, remembering where each came from."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from irt import limits
from irt.errors import IrtError, notify, option
from irt.io.files import SourceFile
from irt.matrix import ResponseMatrix
from irt.matrix.response_matrix import on_scale
from irt.matrix.scales import Scale
from irt.sources.testing import TestList, collected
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
        earlier_place, earlier = self._responses.setdefault(
            (subject, item, trial), (place, columns)
        )
        if tests:
            self._tests.setdefault((subject, item, trial), tests)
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
            notify(f"Counted once: {count(self._n_restated, 'response')} found in two files.")
        keys = pd.DataFrame(list(self._responses), columns=["subject", "item", "trial"])
        columns = pd.DataFrame([columns for _, columns in self._responses.values()])
        subjects, items = (
            pd.DataFrame(list(table.values()), list(table)).loc[keys[role].unique()]
            for role, table in (("subject", self.subjects), ("item", self.items))
        )
        matrix = ResponseMatrix.from_long(keys.join(columns), items=items, subjects=subjects)
        matrix = replace(matrix, _tests=collected(self._tests))
        return matrix.with_facts(files=tuple(sorted(self.files)), **facts)


def read_as(matrix: ResponseMatrix, given: Scale, threshold: float | None) -> ResponseMatrix:
    """For a reader that has turned raw values into shares: record the scale, and say so."""
    scaled = on_scale(matrix, given, threshold)
    if scaled.benchmark.scale == given:
        shares = scaled.responses["response"]
        notify(
            f"Took the responses as {given}; {((shares > 0) & (shares < 1)).sum():,} of "
            f"{len(shares):,} lie between the ends. For passes and failures, give "
            f"{option('threshold')}."
        )
    return scaled
