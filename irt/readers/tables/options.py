"""What a user can say about a table that the table does not say itself."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Literal, Self, get_args

import numpy as np

from irt.data.scales import SHARES, Scale
from irt.errors import IrtError
from irt.io.tables import names
from irt.text.phrases import listing, quoted

Rows = Literal["responses", "subjects", "items"]
Blank = Literal["unobserved", "fail"]
Counts = Literal["trials", "tests"]
Repeats = Literal["trials", "last"]
Lookalikes = Literal["same", "distinct"]

_CHOICES = {
    "rows": Rows,
    "blank": Blank,
    "counts": Counts,
    "repeats": Repeats,
    "lookalikes": Lookalikes,
}
_NAMED_ROLES = ("subject", "item", "response", "trial", "test")
# The scale and the threshold are not among these, since a matrix keeps them in its scale.
_REMEMBERED = (
    *_CHOICES,
    *(f"{role}_column" for role in _NAMED_ROLES),
    *("columns", "pass_word", "fail_word", "missing", "sheet", "records", "path_pattern"),
)


@dataclass(frozen=True)
class TableOptions:
    """The arguments of `read_table`, and three that only the readers of later tables set.

    Attributes:
        adapts: The options were given for another table, so those that do not fit are dropped.
        is_of_suite: The table has several benchmarks, and `scale` may not be that of every row.
        skips_outside: Values that the scale excludes are another benchmark's, and no fault.
    """

    rows: Rows | None = None
    subject_column: str | Sequence[str] = ()
    item_column: str | Sequence[str] = ()
    response_column: str | None = None
    trial_column: str | None = None
    test_column: str | None = None
    threshold: float | None = None
    scale: Scale = SHARES
    blank: Blank | None = None
    counts: Counts | None = None
    repeats: Repeats | None = None
    lookalikes: Lookalikes | None = None
    columns: Sequence[str] = ()
    pass_word: Sequence[str] = ()
    fail_word: Sequence[str] = ()
    missing: Sequence[str] = ()
    sheet: str | None = None
    records: str | None = None
    path_pattern: str | None = None
    adapts: bool = False
    is_of_suite: bool = False
    skips_outside: bool = False

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            allowed = get_args(choices)
            if (value := getattr(self, name)) not in (None, *allowed):
                raise IrtError(f"{name} is {quoted(value)}. Choose {listing(allowed, last='or')}.")
        self.scale.check_threshold(self.threshold)

    @classmethod
    def from_reading(cls, reading: Mapping[str, Any]) -> Self:
        """From what `Benchmark.reading` holds."""
        given: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in reading.items()
            if name in _REMEMBERED
        }
        return cls(**given)

    def to_reading(self) -> dict[str, Any]:
        """For `Benchmark.reading`, which may be published, and so holds no local path."""
        given = {name: getattr(self, name) for name in _REMEMBERED}
        return given | {"reader": "table", "path_pattern": _without_root(self.path_pattern or "")}

    @property
    def words(self) -> dict[str, float]:
        """The user's own outcomes. NaN is a gap."""
        meant = ((self.pass_word, 1.0), (self.fail_word, 0.0), (self.missing, np.nan))
        return {word.strip().lower(): value for given, value in meant for word in given}

    @property
    def is_explicit(self) -> bool:
        return bool(self.item_column and self.response_column)

    @property
    def named_columns(self) -> list[str]:
        return [name for role in _NAMED_ROLES for name in self.named(role)]

    def named(self, role: str) -> list[str]:
        """The columns that the user gave for a role."""
        given = getattr(self, f"{role}_column", None) or []
        return [given] if isinstance(given, str) else list(given)

    def fitted_to(self, header: Sequence[str]) -> Self:
        """Without the options that describe another layout than this header's."""
        if not self.adapts:
            return self
        keys = set(map(names.key_of, header))
        dropped: dict[str, Any] = {
            f"{role}_column": None
            for role in _NAMED_ROLES
            if keys.isdisjoint(map(names.key_of, self.named(role)))
        }
        has_item = any(names.has_role(name, "item", weak=False) for name in header)
        is_long = has_item and any(map(names.names_an_outcome, header))
        names_its_rows = any(names.has_role(header[0], r, weak=False) for r in ("subject", "item"))
        if is_long or names_its_rows:
            dropped["rows"] = None
        if is_long or not any(fnmatchcase(n, pattern) for n in header for pattern in self.columns):
            dropped["columns"] = ()
        return replace(self, **dropped)


def _without_root(pattern: str) -> str:
    """A pattern matches the end of a path, so the folders of a full one are not needed."""
    parts = re.split(r"[/\\]", pattern)
    is_full = bool(re.match(r"[/\\~]|[A-Za-z]:", pattern))
    if not is_full:
        return pattern
    first = next((k for k, part in enumerate(parts) if "{" in part), len(parts) - 1)
    return "/".join(parts[first:])
