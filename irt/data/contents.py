"""What a matrix holds, and the arrays that are worked out from it.

`ResponseMatrix` is `Contents` with the public methods added. The modules that do those methods'
work know only `Contents`, and return whichever class they were given.

Users can edit a matrix's frames in place, so anything cached could go stale. The rule is that the
cache is kept with the ids and a checksum of the responses that it was made from, which are checked
at every use. If they have changed and still form a valid matrix, the cache is made again. If they
do not, the matrix is refused.
"""

import zlib
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from irt.arrays import Array
from irt.data.benchmark import Benchmark
from irt.data.cells import Cells
from irt.data.columns.known import KEY
from irt.data.history import Action, Size, Step
from irt.data.scales import SHARES
from irt.data.storage.responses import as_shares, is_ordered
from irt.data.storage.tests import NONE, Tests
from irt.errors import IrtError
from irt.io.ids import codes_of, is_number


@dataclass(eq=False)
class _Cache:
    """What has been worked out from one frame of `responses` and its `stored_tests`."""

    responses: pd.DataFrame
    stored_tests: Tests
    checksum: int | None
    subjects: "pd.Index[str]"
    items: "pd.Index[str]"
    cells: Cells | None = None
    tests: pd.DataFrame | None = None
    # The cells share the frame's memory. While this shallow copy lives, pandas 3 gives the frame
    # new memory on an edit, and so spares the cells that earlier results hold.
    shallow_copy: pd.DataFrame | None = None


class _Lineage(NamedTuple):
    """What some responses were selected from. It holds only while they are unchanged.

    Attributes:
        fingerprint: That of the responses themselves.
        wholes: The fingerprint of each matrix that they were selected from, in one step or several.
            Its value says whether only subjects were left out.
    """

    fingerprint: str
    wholes: dict[str, bool]


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    """A matrix's tables and facts. `ResponseMatrix` describes the public fields.

    The columns `subject` and `item` of `responses` are categorical, and their categories are the
    indexes of `subjects` and `items`. `_tests` holds any results of the tests inside items.
    """

    responses: pd.DataFrame
    subjects: pd.DataFrame
    items: pd.DataFrame
    benchmark: Benchmark = field(default_factory=Benchmark)
    notices: tuple[str, ...] = ()
    _tests: Tests = NONE
    _cache: _Cache | None = None
    _lineage: _Lineage | None = None

    def __post_init__(self) -> None:
        # `dataclasses.replace` hands the cache on. It holds good if these two were not replaced.
        cache = self._cache
        if not (cache and cache.responses is self.responses and cache.stored_tests is self._tests):
            checksum = _checksum(self.responses)
            cache = _Cache(
                self.responses, self._tests, checksum, self.subjects.index, self.items.index
            )
            object.__setattr__(self, "_cache", cache)


Matrix = TypeVar("Matrix", bound=Contents)


def cells_of(matrix: Contents) -> Cells:
    """Return the matrix's responses as arrays, summed for each subject and item."""
    cache = _checked_cache(matrix)
    if cache.cells is None:
        cache.shallow_copy = matrix.responses.copy(deep=False)
        columns = _columns_of(cache.shallow_copy)
        cache.cells = Cells.from_responses(
            columns.subject,
            columns.item,
            columns.trial,
            as_shares(columns.response, SHARES),
            shape=(len(matrix.subjects), len(matrix.items)),
        )
    return cache.cells


def tests_of(matrix: Contents) -> pd.DataFrame:
    """Return a row for each attempt's result on each test inside its item.

    It is `matrix.tests` with further columns: any details, such as why the test failed, and the
    number of the attempt's row in `responses`.
    """
    cache = _checked_cache(matrix)
    if cache.tests is None:
        # Callers use those row numbers as labels. If a user has removed rows in place, the labels
        # differ from the positions, and the wrong rows would be found.
        is_numbered = matrix.responses.index.equals(pd.RangeIndex(len(matrix.responses)))
        if matrix._tests is not NONE and not is_numbered:
            raise _edited_in_place()
        cache.tests = matrix._tests.on(matrix.responses)
    return cache.tests


def stored_tests(matrix: Contents) -> Tests:
    """Return the matrix's tests without working out their table."""
    return matrix._tests


def with_tests(matrix: Matrix, tests: Tests) -> Matrix:
    """Return the matrix with other results for the tests inside its items."""
    return replace(matrix, _tests=tests)


def replace_facts(matrix: Matrix, **facts: Any) -> Matrix:
    """Return the matrix with some fields of its `benchmark` replaced, without any check."""
    return replace(matrix, benchmark=replace(matrix.benchmark, **facts))


def recorded(
    matrix: Matrix, action: Action, detail: str = "", before: Contents | None = None
) -> Matrix:
    """Add to the matrix's history the step that made it from `before`.

    A selection or an exclusion that removed nothing is not recorded.
    """
    step = Step(action, detail, _size_of(before) if before else None, _size_of(matrix))
    if action in ("select", "exclude") and step.before == step.after:
        return matrix
    return replace_facts(matrix, history=(*matrix.benchmark.history, step))


def fingerprint_of(matrix: Contents) -> str:
    """Return a short text that changes with any id or response, but not with other columns.

    It guards against mistakes, and not against forgery.
    """
    cache = _checked_cache(matrix)
    ids = "\0".join([*cache.subjects.tolist(), "", *cache.items.tolist()])
    return f"{cache.checksum:08x}{zlib.crc32(ids.encode(errors='replace')):08x}"


def marked_as_selection(part: Matrix, whole: Contents, of_subjects_only: bool) -> Matrix:
    """Note that `part` has some of the responses of `whole`, so that a fit of that can serve it."""
    wholes = wholes_of(whole) | {fingerprint_of(whole): True}
    wholes = {source: was_so and of_subjects_only for source, was_so in wholes.items()}
    fingerprint = fingerprint_of(part)
    wholes.pop(fingerprint, None)  # Nothing was left out.
    return replace(part, _lineage=_Lineage(fingerprint, wholes))


def with_lineage_of(matrix: Matrix, original: Contents) -> Matrix:
    """Let a rebuilt matrix keep what the original was selected from, if its responses are those."""
    return replace(matrix, _lineage=original._lineage)


def wholes_of(matrix: Contents) -> dict[str, bool]:
    """Return the `wholes` of a matrix's `_Lineage`. One that was changed or saved has none."""
    lineage = matrix._lineage
    if lineage is None or lineage.fingerprint != fingerprint_of(matrix):
        return {}
    return lineage.wholes


def check_edits(matrix: Contents) -> None:
    """Refuse a matrix that edits in place have made invalid.

    Code that makes a new frame of responses calls this first, since a new frame is trusted.
    """
    _checked_cache(matrix)


def _size_of(matrix: Contents) -> Size:
    return Size(len(matrix.subjects), len(matrix.items), len(matrix.responses))


def _checked_cache(matrix: Contents) -> _Cache:
    """Return the matrix's cache, which is emptied first if the matrix has been edited."""
    cache = matrix._cache
    assert cache is not None
    checksum = _checksum(matrix.responses)
    if checksum is None or not _ids_agree(matrix):
        raise _edited_in_place()
    subjects = matrix.subjects.index
    items = matrix.items.index
    has_same_ids = subjects.equals(cache.subjects) and items.equals(cache.items)
    if checksum != cache.checksum or not has_same_ids:
        if not _are_responses_valid(matrix):
            raise _edited_in_place()
        cache.checksum = checksum
        cache.subjects = subjects
        cache.items = items
        cache.cells = None
        cache.tests = None
    return cache


class _Columns(NamedTuple):
    """The columns of responses from which cells are made. Subjects and items are codes."""

    subject: Array
    item: Array
    trial: Array
    response: Array


def _columns_of(responses: "pd.DataFrame | dict[str, pd.Series[Any]]") -> _Columns:
    return _Columns(
        codes_of(responses["subject"]),
        codes_of(responses["item"]),
        responses["trial"].to_numpy(),
        responses["response"].to_numpy(),
    )


def _checksum(responses: pd.DataFrame) -> int | None:
    """Return the CRC-32 of the `_Columns`, or None if one is missing or of the wrong type.

    It takes a few nanoseconds a response. A copy to compare with would double a matrix's memory.
    """
    # Each is taken from the frame once, which on a small matrix is most of the work.
    columns = {name: responses[name] for name in _Columns._fields if name in responses}
    has_columns = (
        len(columns) == len(_Columns._fields)
        and all(isinstance(columns[role].array, pd.Categorical) for role in ("subject", "item"))
        and all(is_number(columns[name]) for name in ("trial", "response"))
    )
    if not has_columns:
        return None
    checksum = 0
    for column in _columns_of(columns):
        checksum = zlib.crc32(np.ascontiguousarray(column).data, checksum)
    return checksum


def _ids_agree(matrix: Contents) -> bool:
    subjects = matrix.responses["subject"].cat.categories
    items = matrix.responses["item"].cat.categories
    return subjects.equals(matrix.subjects.index) and items.equals(matrix.items.index)


def _are_responses_valid(matrix: Contents) -> bool:
    """Whether every row is whole and on the scale, and the rows are in order with no repeat."""
    responses = matrix.responses
    shares = responses["response"]
    return bool(
        responses[[*KEY, "response"]].notna().all(axis=None)
        and responses["trial"].dtype.kind == "i"
        and shares.between(0, 1).all()
        and (shares.astype(matrix.benchmark.scale.response_type) == shares).all()
        and is_ordered(responses, strictly=True)
    )


def _edited_in_place() -> IrtError:
    return IrtError(
        "This matrix was edited in place, and its tables no longer agree. Make a new one "
        "from them, with irt.ResponseMatrix.from_long(responses, items, subjects)."
    )
