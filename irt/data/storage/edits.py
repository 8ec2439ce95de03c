"""Keeps a matrix's arrays true to its frames, which users can edit in place."""

from functools import cached_property
from typing import Self

import pandas as pd

from irt.arrays import Array
from irt.data.columns import KEY
from irt.data.scales import SHARES, Scale
from irt.data.storage.cells import Cells
from irt.data.storage.responses import as_shares, is_ordered, response_type
from irt.errors import IrtError
from irt.io.labels import codes_of


class CellView:
    """It shares the frames' memory, so pandas copies on any write, and the address tells of it."""

    def __init__(
        self, responses: pd.DataFrame, subjects: pd.DataFrame, items: pd.DataFrame, scale: Scale
    ) -> None:
        self._type = response_type(scale)
        self._responses, self._ids = responses.copy(deep=False), (subjects.index, items.index)
        self._cells: Cells | None = None

    @cached_property
    def _own_places(self) -> list[tuple[int, int]]:
        return _places(self._responses)

    @property
    def cells(self) -> Cells:
        if self._cells is None:
            subject, item, trial, response = _arrays(self._responses)
            shape = len(self._ids[0]), len(self._ids[1])
            self._cells = Cells.from_responses(
                subject, item, trial, as_shares(response, SHARES), shape
            )
        return self._cells

    def follow(self, responses: pd.DataFrame, subjects: pd.DataFrame, items: pd.DataFrame) -> Self:
        """Take up any edit, or refuse one after which the frames are no longer a matrix."""
        ids = subjects.index, items.index
        has_form = all(name in responses for name in (*KEY, "response")) and all(
            isinstance(kind := responses[role].dtype, pd.CategoricalDtype)
            and kind.categories.equals(labels)
            for role, labels in zip(KEY, ids, strict=False)
        )
        if has_form and _places(responses) == self._own_places:
            return self
        if not (
            has_form
            and responses[KEY].notna().all(axis=None)
            and responses["trial"].dtype.kind == "i"
            and responses["response"].between(0, 1).all()
            and (responses["response"].astype(self._type) == responses["response"]).all()
            and is_ordered(responses, strictly=True)
        ):
            raise IrtError(
                "This matrix was edited in place, and its tables no longer agree. Make a new one "
                "from them, with irt.ResponseMatrix.from_long(responses, items, subjects)."
            )
        self._responses, self._ids, self._cells = responses.copy(deep=False), ids, None
        self._own_places = _places(self._responses)
        return self


def _arrays(responses: pd.DataFrame) -> list[Array]:
    codes = [codes_of(responses[role]) for role in ("subject", "item")]
    return [*codes, responses["trial"].to_numpy(), responses["response"].to_numpy()]


def _places(responses: pd.DataFrame) -> list[tuple[int, int]]:
    return [(array.ctypes.data, len(array)) for array in _arrays(responses)]
