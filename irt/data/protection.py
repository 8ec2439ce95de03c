"""Taking out the text of a protected benchmark.

A benchmark is protected if its items must not be made public. Of its items and their responses,
only the columns that `columns.known` marks as shareable are kept. In a suite, which is a matrix of
several benchmarks, some may be protected and others open.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from irt.arrays import Bools
from irt.data.benchmark import Benchmark
from irt.data.columns.known import (
    BENCHMARK,
    ITEM_COLUMNS,
    PROBABILITIES,
    RESPONSE_COLUMNS,
    shareable,
)
from irt.data.columns.secrets import text_columns
from irt.data.contents import Matrix, stored_tests, tests_of, with_tests
from irt.data.storage.responses import in_stored_form
from irt.data.storage.tests import NONE, OUTCOME_COLUMNS, Tests
from irt.io.ids import codes_of


def without_protected_text(matrix: Matrix) -> Matrix:
    """Return the matrix without any protected text in its items, responses, tests and errata.

    Errata are reviewers' verdicts on items. All lose their keys and notes, even in a suite's open
    benchmarks.
    """
    if not matrix.benchmark.protected:
        return matrix
    tests = tests_of(matrix)
    is_protected = protected_items(matrix.items, matrix.benchmark)
    if stored_tests(matrix) is not NONE:
        tests = _withheld(tests, is_protected[codes_of(tests["item"])], OUTCOME_COLUMNS)
        matrix = with_tests(matrix, Tests.of(tests))
    is_protected_response = is_protected[codes_of(matrix.responses["item"])]
    responses = _withheld(matrix.responses, is_protected_response, _shareable(matrix.responses))
    return replace(
        matrix,
        responses=in_stored_form(responses),
        items=public_items(matrix.items, matrix.benchmark),
        benchmark=matrix.benchmark.without_errata_text(),
    )


def protected_items(items: pd.DataFrame, facts: Benchmark) -> Bools:
    """Mark the protected items. In a suite, they are all but those of its open benchmarks."""
    if not facts.parts:
        return np.full(len(items), facts.protected)
    open_benchmarks = [part.name for part in facts.parts if not part.protected]
    return ~items[BENCHMARK].isin(open_benchmarks).to_numpy()


def public_items(items: pd.DataFrame, facts: Benchmark, also: Iterable[str] = ()) -> pd.DataFrame:
    """Return the items without their protected text. The columns in `also` are kept too."""
    kept = [*shareable_item_columns(facts), *also]
    return _withheld(items, protected_items(items, facts), kept)


def shareable_item_columns(facts: Benchmark) -> list[str]:
    """Return the columns that may be shared even of a protected item."""
    columns = shareable(ITEM_COLUMNS)
    # Outside a suite, a column of this name is the user's own, and may hold anything.
    return [*columns, BENCHMARK] if facts.parts else columns


def _shareable(responses: pd.DataFrame) -> list[str]:
    """Return the columns that may be shared. A `confidence` in words could quote the task."""
    in_words = set(text_columns(responses)).intersection(PROBABILITIES)
    return [name for name in shareable(RESPONSE_COLUMNS) if name not in in_words]


def _withheld(table: pd.DataFrame, is_protected: Bools, kept: list[str]) -> pd.DataFrame:
    """Blank all but the `kept` columns in the protected rows, and drop any column left empty."""
    if is_protected.all():
        return table.loc[:, table.columns.isin(kept)]
    blanked = {name: table[name].mask(is_protected) for name in table.columns if name not in kept}
    emptied = [name for name, column in blanked.items() if column.isna().all()]
    return table.assign(**blanked).drop(columns=emptied)
